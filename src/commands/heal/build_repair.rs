//! Builds a repair: source edits that make a locator find the element that the matcher chose.

use tenure_core::locator::{Locator, LocatorRevision};
use tenure_core::locator_gen::revise::LocatorReviser;
use tenure_core::matcher::{ActionKind, BaselineEntry, ElementMatch};
use tenure_core::page::Page;

use super::UnresolvedCause;
use super::assist::Assistant;
use super::diagnose::{BreakContext, Diagnosis};
use super::healer::Healer;
use super::state::{Repair, call_key};
use crate::runtime::playwright::{PageError, WorkerConnection};
use crate::syntax::source::LocatorEdit;
use crate::sys::{files, secrets};

/// Each choice is validated for every other caller, so more of them only cost time.
pub const MAX_CHOICES: usize = 12;

impl Healer<'_> {
    pub async fn build_repair(
        &self,
        worker: &mut WorkerConnection,
        break_context: &BreakContext<'_>,
        element_match: ElementMatch,
        first_empty: Option<usize>,
        assistant: Option<Assistant>,
    ) -> Result<Diagnosis, PageError> {
        let BreakContext { call, segment, snapshot, case } = *break_context;
        let parameters = call.chain.parameter_values();
        let reviser = LocatorReviser {
            case,
            locator: &segment.local,
            elements: &element_match.elements,
            first_empty,
            parameters: &parameters,
        };
        // The assistant's locator goes first, unless it would drop a parameter.
        let preferred = assistant
            .as_ref()
            .and_then(|assistant| assistant.locator.clone())
            .filter(|_| parameters.is_empty());
        let whole = |local: &Locator| segment.before.join(local).join(&segment.after);
        let features = case.fingerprinter.features(element_match.elements[0]);
        let page = &mut worker.frame(snapshot);
        let verified = reviser.verified(page, preferred, self.prefers_roles).await?;
        let Some(best) = verified.first().map(|best| whole(&best.locator)) else {
            let suggestion = reviser.suggestion(page).await?.map(|local| whole(&local));
            let element = features.describe();
            let (cause, detail) = if case.intent.asserts_own_text() {
                (
                    UnresolvedCause::Expectation,
                    format!("the test asserts this text, and the page now has {element}"),
                )
            } else {
                (
                    UnresolvedCause::NoSafeEdit,
                    format!(
                        "it is probably {element}, but no repair keeps the locator's constraints"
                    ),
                )
            };
            return Ok(Diagnosis::Declined(
                self.unresolved(call, cause, detail).with_suggestion(suggestion),
            ));
        };

        let made = self.state.borrow().changes(None);
        let shifted = |revision: &LocatorRevision| LocatorRevision {
            part: revision.part + segment.before.0.len(),
            ..revision.clone()
        };
        let edits = |revisions: &[LocatorRevision]| -> Option<Vec<LocatorEdit>> {
            let each = revisions.iter().map(|revision| {
                call.chain.rewrite(&shifted(revision), &made, &self.context.sources)
            });
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        };
        let mut choices: Vec<Vec<LocatorEdit>> = Vec::new();
        for choice in verified.iter().filter_map(|each| edits(&each.revisions)) {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        // Check the locator that the edited source evaluates to, not the intended one.
        let local = |choice: &Vec<LocatorEdit>| {
            let edited = call.chain.locator(&[&made[..], choice].concat()).unwrap_or_default();
            edited
                .split_by_frame()
                .get(segment.before.split_by_frame().len() - 1)
                .cloned()
                .unwrap_or_default()
        };
        let found = page.query(&choices.iter().map(local).collect::<Vec<_>>()).await?;
        choices =
            reviser.unique_among(&found).into_iter().map(|index| choices[index].clone()).collect();
        // A page may show a secret, and an edit must not carry it into the source.
        let is_clean = |text: &str| !secrets::appear_in(text);
        if is_clean(&call.code) {
            choices.retain(|choice| choice.iter().all(|change| is_clean(&change.splice.text)));
        }
        choices.truncate(MAX_CHOICES);

        let is_withdrawn = self
            .state
            .borrow()
            .repairs
            .iter()
            .any(|repair| repair.withdrawn_by.is_some() && repair.affects(call));
        let Some(first) =
            choices.first().and_then(|choice| choice.first()).filter(|_| !is_withdrawn)
        else {
            let why = if is_withdrawn {
                "no edit works for every caller"
            } else {
                "an edit would lose a parameter or change something else"
            };
            let unresolved = self.unresolved(
                call,
                UnresolvedCause::NoSafeEdit,
                format!("it is {}, but {why}", features.describe()),
            );
            return Ok(Diagnosis::Unwritable(best.clone(), unresolved.with_suggestion(Some(best))));
        };
        let id = self.repair_id(first, &features.describe(), &parameters);
        if self.rejected.contains(&id) {
            let detail = format!(
                "a repair to {} was rejected; delete .tenure/rejected/{id}.json to have it offered again",
                features.describe()
            );
            return Ok(Diagnosis::Declined(self.unresolved(
                call,
                UnresolvedCause::Rejected,
                detail,
            )));
        }

        let subject = case.intent.subject().parts.start;
        let is_same_for_all = parameters.is_empty()
            && subject == 0
            && case.intent.action_kind == ActionKind::Click
            && verified[0].is_new;
        let before = self.take_screenshot(worker, Some(&best)).await;
        let mut state = self.state.borrow_mut();
        if state.changes(None) != made {
            return Err(PageError::Transient);
        }
        state.new_entries.extend(
            BaselineEntry::capture(case.fingerprinter, &element_match.elements)
                .map(|seen| (call_key(call), seen)),
        );
        state.repairs.push(Repair {
            old: whole(&segment.local),
            element: features.describe(),
            title: is_same_for_all.then(|| features.title().to_owned()),
            role: features.role,
            reason: element_match.reason,
            confidence: element_match.confidence,
            runner_up: element_match.runner_up,
            precedent: Some(case.precedent(element_match.elements[0])),
            screenshots: [before, None],
            needed_by: [call.test.clone()].into(),
            validated: [call_key(call)].into(),
            assistant,
            ..Repair::new(id, choices, call)
        });
        Ok(Diagnosis::Repaired)
    }

    /// An id from the locator's source text and its element. It stays the same if the code moves
    /// within its file.
    pub fn repair_id(&self, change: &LocatorEdit, element: &str, parameters: &[String]) -> String {
        let old = self
            .context
            .sources
            .get(&change.splice.file)
            .map(|file| file.locator_text(change.splice.range.start))
            .unwrap_or_default();
        let element = parameters
            .iter()
            .fold(element.to_lowercase(), |text, value| text.replace(&value.to_lowercase(), ""));
        files::digest(&format!("{}\n{old}\n{element}", self.context.relative(&change.splice.file)))
            [..8]
            .to_owned()
    }
}
