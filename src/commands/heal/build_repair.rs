//! Builds a repair: source edits that make a locator find the element that the matcher chose.

use tenure_core::locator::{Locator, LocatorRevision};
use tenure_core::locator_gen::distinct;
use tenure_core::locator_gen::revise::{LocatorReviser, VerifiedRevision};
use tenure_core::matcher::{ElementMatch, LocatorIntent};
use tenure_core::page::Page;

use super::assist::Assistant;
use super::diagnose::{BreakContext, Diagnosis};
use super::healer::Healer;
use super::state::{Choice, Repair, call_key};
use super::{Cause, PageResult, Unresolved};
use crate::runtime::playwright::{LocatorCall, PageError, WorkerConnection};
use crate::syntax::source::{LocatorEdit, Splice};
use crate::sys::{files, secrets};

/// Each choice is validated for every other caller, so more of them only cost time.
pub const MAX_CHOICES: usize = 12;

fn explain_no_revision(intent: &LocatorIntent, element: &str) -> (Cause, String) {
    if intent.asserts_own_text() {
        let detail = format!("the test asserts this text, and the page now has {element}");
        return (Cause::Expectation, detail);
    }
    let detail = format!("it may be {element}, but no repair keeps the locator's constraints");
    (Cause::NoSafeEdit, detail)
}

pub enum Plan {
    Repair(Box<Repair>),
    /// This locator finds the element, but no edit produces it.
    Unwritable(Locator, Unresolved),
    Declined(Unresolved),
}

impl Healer<'_> {
    /// Adds a repair to the first of the `ranked` elements, for the test to go on with.
    pub async fn build_repair(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        ranked: &[ElementMatch],
        assistant: Option<Assistant>,
    ) -> PageResult<Diagnosis> {
        let (call, matched) = (broken.call, &ranked[0]);
        let made = self.state().changes();
        let is_safe = matched.safety.is_safe();
        let mut repair = match self.plan_repair(worker, broken, matched, assistant.clone()).await? {
            Plan::Repair(repair) => *repair,
            Plan::Unwritable(locator, it) if is_safe => {
                return Ok(Diagnosis::Unwritable(locator, it));
            }
            Plan::Declined(it) if it.cause == Cause::Rejected && !is_safe => {
                return self.suggest(worker, broken, ranked, assistant).await;
            }
            Plan::Unwritable(_, it) | Plan::Declined(it) => return Ok(Diagnosis::Declined(it)),
        };
        let withdrawn =
            self.state_mut().affecting(call).find(|it| it.withdrawn_by.is_some()).cloned();
        if let Some(withdrawn) = withdrawn {
            let best = call.chain.locator(&[&made, repair.changes()].concat()).unwrap_or_default();
            let cause = if withdrawn.suggested_because.is_some() {
                Cause::Suggested
            } else {
                Cause::NoSafeEdit
            };
            let detail = format!("it is {}, but no edit works for every caller", repair.element);
            let unresolved =
                self.unresolved(call, cause, detail).with_suggestion(Some(best.clone()));
            return Ok(if is_safe {
                Diagnosis::Unwritable(best, unresolved)
            } else {
                Diagnosis::Declined(unresolved)
            });
        }
        repair.alternatives = self.alternative_repairs(worker, broken, &ranked[1..]).await?;
        let mut state = self.state_mut();
        if state.changes() != made {
            return Err(PageError::Transient);
        }
        state.note_element(call, broken.case, &matched.elements);
        state.repairs.push(repair);
        Ok(Diagnosis::Repaired)
    }

    /// Works out the edits for an element, and changes nothing.
    pub async fn plan_repair(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        matched: &ElementMatch,
        assistant: Option<Assistant>,
    ) -> PageResult<Plan> {
        let BreakContext { call, segment, snapshot, case, .. } = *broken;
        let (parameters, elements) = (&call.chain.parameter_values(), &matched.elements);
        let reviser = broken.reviser(elements, parameters);
        // The assistant's locator goes first, unless it would drop a parameter.
        let preferred = assistant.as_ref().and_then(|assistant| assistant.locator.clone());
        let preferred = preferred.filter(|_| parameters.is_empty());
        let features = case.fingerprinter.features(elements[0]);
        let element = features.describe();
        let page = &mut worker.frame(snapshot);
        let verified = reviser.verified(page, preferred, self.prefers_roles).await?;
        let Some(best) = verified.first().map(|best| segment.with_local(&best.locator)) else {
            let suggestion = reviser.suggestion(page).await?.map(|it| segment.with_local(&it));
            let (cause, detail) = explain_no_revision(case.intent, &element);
            return Ok(Plan::Declined(
                self.unresolved(call, cause, detail).with_suggestion(suggestion),
            ));
        };

        let made = self.state().changes();
        let choices = self.source_edits(page, broken, &reviser, &verified, &made).await?;
        let Some(first) = choices.first().and_then(|choice| choice.first()) else {
            let verb = if matched.safety.is_safe() { "is" } else { "may be" };
            let detail = format!(
                "it {verb} {element}, but an edit would lose a parameter or change something else"
            );
            let unresolved = self.unresolved(call, Cause::NoSafeEdit, detail);
            return Ok(Plan::Unwritable(best.clone(), unresolved.with_suggestion(Some(best))));
        };
        let id = self.repair_id(first, &element, parameters);
        let old = segment.with_local(&segment.local);
        if let Some(id) = self.rejected.find(&id, &old.to_string(), &element) {
            let detail = format!(
                "a repair to {element} was rejected; delete .tenure/rejected/{id}.json to have it offered again"
            );
            return Ok(Plan::Declined(self.unresolved(call, Cause::Rejected, detail)));
        }
        Ok(Plan::Repair(Box::new(Repair {
            old,
            element,
            safety: matched.safety,
            role: features.role,
            reason: matched.reason.clone(),
            confidence: matched.confidence,
            runner_up: matched.runner_up.clone(),
            precedent: Some(case.precedent(elements[0])),
            screenshots: [self.take_screenshot(worker, Some(&best)).await, None],
            needed_by: [call.test.clone()].into(),
            validated: [call_key(call)].into(),
            held_because: assistant.as_ref().and_then(|it| it.review_reason.clone()),
            ..Repair::new(id, choices, call)
        })))
    }

    /// The edits that apply a revision to the call's locator, in the project's Playwright's calls.
    pub fn edits_for(
        &self,
        call: &LocatorCall,
        revision: &LocatorRevision,
        made: &[LocatorEdit],
    ) -> Option<Choice> {
        let mut edits = call.chain.rewrite(revision, made, &self.context.sources)?;
        for LocatorEdit { splice, .. } in &mut edits {
            splice.text = self.context.playwright.get().adapt_code(&splice.text);
        }
        Some(edits)
    }

    /// The edits that produce the `verified` locators, given the edits already `made`.
    async fn source_edits<P: Page>(
        &self,
        page: &mut P,
        broken: &BreakContext<'_>,
        reviser: &LocatorReviser<'_>,
        verified: &[VerifiedRevision],
        made: &[LocatorEdit],
    ) -> Result<Vec<Choice>, P::Error> {
        let BreakContext { call, segment, .. } = *broken;
        let rewrite = |revision: &LocatorRevision| {
            let part = revision.part + segment.before.0.len();
            self.edits_for(call, &LocatorRevision { part, ..revision.clone() }, made)
        };
        let all = distinct(verified.iter().filter_map(|each| {
            Some(each.revisions.iter().map(rewrite).collect::<Option<Vec<_>>>()?.concat())
        }));
        // Check the locator that the edited source evaluates to, not the intended one.
        let depth = segment.before.split_by_frame().len() - 1;
        let local = |choice: &Choice| {
            let edited = call.chain.locator(&[made, choice].concat()).unwrap_or_default();
            edited.split_by_frame().get(depth).cloned().unwrap_or_default()
        };
        let found = page.query(&all.iter().map(local).collect::<Vec<_>>()).await?;
        // A page may show a secret, and an edit must not carry it into the source.
        let leaks = |edit: &LocatorEdit| {
            secrets::appear_in(&edit.splice.text) && !secrets::appear_in(&call.code)
        };
        let unique = reviser.unique_among(&found).into_iter().map(|index| all[index].clone());
        Ok(unique.filter(|choice| !choice.iter().any(leaks)).take(MAX_CHOICES).collect())
    }

    /// An id from the locator's source text and its element. It stays the same if the code moves
    /// within its file.
    pub fn repair_id(&self, change: &LocatorEdit, element: &str, parameters: &[String]) -> String {
        let Splice { file, range, .. } = &change.splice;
        let source = self.context.sources.get(file);
        let old = source.map(|source| source.locator_text(range.start)).unwrap_or_default();
        let element = parameters
            .iter()
            .fold(element.to_lowercase(), |text, value| text.replace(&value.to_lowercase(), ""));
        files::digest(&format!("{}\n{old}\n{element}", self.context.relative(file)))[..8].to_owned()
    }
}
