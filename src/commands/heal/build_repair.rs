//! Builds a repair: source edits that make a locator find the element that the matcher chose.

use tenure_core::locator::LocatorRevision;
use tenure_core::locator_gen::distinct;
use tenure_core::locator_gen::revise::{LocatorReviser, VerifiedRevision};
use tenure_core::matcher::{ActionKind, BaselineEntry, ElementMatch, LocatorIntent};
use tenure_core::page::Page;

use super::assist::Assistant;
use super::diagnose::{BreakContext, Diagnosis};
use super::healer::Healer;
use super::state::{Choice, Repair, call_key};
use super::{Cause, PageResult};
use crate::runtime::playwright::{PageError, WorkerConnection};
use crate::syntax::source::{LocatorEdit, Splice};
use crate::sys::{files, secrets};

/// Each choice is validated for every other caller, so more of them only cost time.
pub const MAX_CHOICES: usize = 12;

const FAILS_A_CALLER: &str = "no edit works for every caller";
const CHANGES_MORE: &str = "an edit would lose a parameter or change something else";

fn explain_no_revision(intent: &LocatorIntent, element: &str) -> (Cause, String) {
    if intent.asserts_own_text() {
        let detail = format!("the test asserts this text, and the page now has {element}");
        return (Cause::Expectation, detail);
    }
    let detail = format!("it is probably {element}, but no repair keeps the locator's constraints");
    (Cause::NoSafeEdit, detail)
}

impl Healer<'_> {
    pub async fn build_repair(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        matched: ElementMatch,
        assistant: Option<Assistant>,
    ) -> PageResult<Diagnosis> {
        let BreakContext { call, segment, snapshot, case, first_empty } = *broken;
        let (parameters, elements) = (&call.chain.parameter_values(), &matched.elements);
        let reviser =
            LocatorReviser { case, locator: &segment.local, elements, first_empty, parameters };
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
            let unresolved = self.unresolved(call, cause, detail);
            return Ok(Diagnosis::Declined(unresolved.with_suggestion(suggestion)));
        };

        let made = self.state().changes();
        let choices = self.source_edits(page, broken, &reviser, &verified, &made).await?;
        let is_withdrawn = self.state_mut().affecting(call).any(|it| it.withdrawn_by.is_some());
        let first = choices.first().and_then(|choice| choice.first());
        let Some(first) = first.filter(|_| !is_withdrawn) else {
            let why = if is_withdrawn { FAILS_A_CALLER } else { CHANGES_MORE };
            let detail = format!("it is {element}, but {why}");
            let unresolved = self.unresolved(call, Cause::NoSafeEdit, detail);
            return Ok(Diagnosis::Unwritable(best.clone(), unresolved.with_suggestion(Some(best))));
        };
        let id = self.repair_id(first, &element, parameters);
        if self.rejected.contains(&id) {
            let detail = format!(
                "a repair to {element} was rejected; delete .tenure/rejected/{id}.json to have it offered again"
            );
            return Ok(self.decline(call, Cause::Rejected, detail));
        }

        let is_same_for_all = parameters.is_empty()
            && case.intent.subject().parts.start == 0
            && case.intent.action_kind == ActionKind::Click
            && verified[0].is_new;
        let before = self.take_screenshot(worker, Some(&best)).await;
        let mut state = self.state_mut();
        if state.changes() != made {
            return Err(PageError::Transient);
        }
        let entry = BaselineEntry::capture(case.fingerprinter, elements);
        state.new_entries.extend(entry.map(|entry| (call_key(call), entry)));
        state.repairs.push(Repair {
            old: segment.with_local(&segment.local),
            element,
            title: is_same_for_all.then(|| features.title().to_owned()),
            role: features.role,
            reason: matched.reason,
            confidence: matched.confidence,
            runner_up: matched.runner_up,
            precedent: Some(case.precedent(elements[0])),
            screenshots: [before, None],
            needed_by: [call.test.clone()].into(),
            validated: [call_key(call)].into(),
            assistant,
            ..Repair::new(id, choices, call)
        });
        Ok(Diagnosis::Repaired)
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
            let shifted = LocatorRevision { part, ..revision.clone() };
            call.chain.rewrite(&shifted, made, &self.context.sources)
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
