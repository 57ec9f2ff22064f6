//! Heals a step that has only a ref and a description, by writing a new description.

use tenure_core::locator::{Locator, TextMatch};
use tenure_core::matcher::{MatchContext, MatchOutcome, identify};
use tenure_core::text::quoted;

use super::StepEdit;
use super::chain_healer::ChainHealer;
use crate::commands::heal::UnresolvedCause;
use crate::runtime::chain::ChainRun;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

impl ChainHealer<'_> {
    pub async fn heal_description(
        &self,
        chain_run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> Option<Locator> {
        let (old, script) = (call.description()?, &self.loaded.script);
        let snapshot = worker.snapshot(&Locator::default()).await?;
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let intent = call.intent(
            &Locator::text(TextMatch::Exact(identify::name_from_description(old))),
            0,
            false,
            &[],
        );
        let baseline_entry = self.healer.baseline_entry(call, &fingerprinter);
        let case = MatchContext::new(&intent, &fingerprinter, baseline_entry);
        let (cause, detail) = match case.relocate() {
            MatchOutcome::Found(element_match) => {
                let (id, features) =
                    (element_match.elements[0], fingerprinter.features(element_match.elements[0]));
                let (new, locator) = (
                    format!("{} {}", snapshot.page.label(id), features.role),
                    chain_run.locator_for(worker, call, &snapshot, id).await,
                );
                let step = script.step_at(&call.created_at)?;
                let splice = script.replace_description(step, old, &new).filter(|_| {
                    locator.is_some() && call.find_by_description(&snapshot, &new) == Some(id)
                });
                let step_edit = splice.map(|splice| StepEdit {
                    step: step.number,
                    splice,
                    old: quoted(old),
                    new: quoted(&new),
                    element: features.describe(),
                    reason: element_match.reason,
                    confidence: (element_match.confidence * 100.0).round() / 100.0,
                });
                match step_edit.map(|step_edit| self.add_step_edit(step_edit)) {
                    Some(true) => return locator,
                    Some(false) => (
                        UnresolvedCause::Rejected,
                        format!("a repair to {} was rejected", features.describe()),
                    ),
                    None => (
                        UnresolvedCause::NoSafeEdit,
                        format!(
                            "it is {}, but no description identifies it uniquely",
                            features.describe()
                        ),
                    ),
                }
            }
            MatchOutcome::Ambiguous(rivals) => (UnresolvedCause::Ambiguous, rivals.join("; ")),
            MatchOutcome::Gone(nearest) => (
                UnresolvedCause::Gone,
                nearest.unwrap_or("no similar element is on the page".to_owned()),
            ),
        };
        self.record_blocked_call(call, cause, detail, false);
        None
    }
}
