//! Heals a step that has only a ref and a description, by writing a new description.

use tenure_core::locator::{Locator, TextMatch};
use tenure_core::matcher::{MatchContext, MatchOutcome, identify};
use tenure_core::text::quoted;

use super::StepEdit;
use super::chain_healer::ChainHealer;
use crate::commands::heal::Cause;
use crate::commands::heal::finish::round_score;
use crate::runtime::chain::ChainRun;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

impl ChainHealer<'_> {
    pub async fn heal_description(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> Option<Locator> {
        let (old, script) = (call.description()?, &self.loaded.script);
        let snapshot = worker.snapshot(&Locator::default()).await?;
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let name = Locator::text(TextMatch::Exact(identify::name_from_description(old)));
        let intent = call.intent(&name, 0, false, &[]);
        let entry = self.healer.baseline_entry(call, &fingerprinter);
        let (cause, detail) = match MatchContext::new(&intent, &fingerprinter, entry).relocate() {
            MatchOutcome::Found(matched) => {
                let id = matched.elements[0];
                let features = fingerprinter.features(id);
                let element = features.describe();
                let new = format!("{} {}", snapshot.page.label(id), features.role);
                let locator = run.locator_for(worker, call, &snapshot, id).await;
                let step = script.step_at(&call.created_at)?;
                let is_unique =
                    locator.is_some() && call.find_by_description(&snapshot, &new) == Some(id);
                let splice = script.replace_description(step, old, &new).filter(|_| is_unique);
                let edit = splice.map(|splice| StepEdit {
                    step: step.number,
                    splice,
                    old: quoted(old),
                    new: quoted(&new),
                    element: element.clone(),
                    reason: matched.reason,
                    confidence: round_score(matched.confidence),
                });
                match edit.map(|edit| self.add_step_edit(edit)) {
                    Some(true) => return locator,
                    Some(false) => (Cause::Rejected, format!("a repair to {element} was rejected")),
                    None => (
                        Cause::NoSafeEdit,
                        format!("it is {element}, but no description identifies it uniquely"),
                    ),
                }
            }
            MatchOutcome::Ambiguous(lookalikes) => (Cause::Ambiguous, lookalikes.join("; ")),
            MatchOutcome::Gone(nearest) => {
                (Cause::Gone, nearest.unwrap_or("no similar element is on the page".to_owned()))
            }
        };
        self.block(call, cause, detail, false);
        None
    }
}
