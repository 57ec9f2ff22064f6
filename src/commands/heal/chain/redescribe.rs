//! Heals a step that has only a ref and a description, by writing a new description.

use tenure_core::locator::{Locator, TextMatch};
use tenure_core::matcher::{MatchContext, MatchOutcome, Safety, identify};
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
        let outcome = MatchContext::new(&intent, &fingerprinter, entry.as_ref()).find_element(None);
        let Some(matched) = outcome.best().filter(|_| !outcome.is_tie()) else {
            let (cause, detail) = match outcome {
                MatchOutcome::Gone(nearest) => (Cause::Gone, nearest),
                _ => (Cause::Ambiguous, outcome.best().map(|best| best.reason.clone())),
            };
            self.block(
                call,
                cause,
                detail.unwrap_or("no similar element is on the page".to_owned()),
                false,
            );
            return None;
        };
        let id = matched.elements[0];
        let features = fingerprinter.features(id);
        let element = features.describe();
        let new = format!("{} {}", snapshot.page.label(id), features.role);
        let locator = run.locator_for(worker, call, &snapshot, id).await;
        let step = script.step_at(&call.created_at)?;
        let is_unique = call.find_by_description(&snapshot, &new) == Some(id);
        let splice = script.replace_description(step, old, &new).filter(|_| is_unique);
        let Some((locator, splice)) = locator.zip(splice) else {
            let detail = format!("it may be {element}, but no description identifies it uniquely");
            self.block(call, Cause::NoSafeEdit, detail, false);
            return None;
        };
        let mut edit = StepEdit {
            step: step.number,
            splice,
            old: quoted(old),
            new: quoted(&new),
            element: element.clone(),
            reason: matched.reason.clone(),
            confidence: round_score(matched.confidence).min(0.99),
            safety: matched.safety,
            trial: None,
        };
        if self.healer.rejected.contains(&edit.id(&self.loaded.file)) {
            self.block(call, Cause::Rejected, format!("a repair to {element} was rejected"), false);
            return None;
        }
        let effect = entry
            .and_then(|it| it.effect_for(&snapshot.page[id]).cloned())
            .filter(|_| matched.safety == Safety::Reworded);
        if let Some(effect) = effect {
            let change = (matched.reason.clone(), Cause::Suggested);
            edit.trial = Some(
                self.healer.start_trial(worker, call, &locator, effect, Vec::new(), change).await,
            );
        } else if !matched.safety.is_safe() {
            self.block(call, Cause::Suggested, matched.reason.clone(), false);
        }
        let is_usable = matched.safety.is_safe() || edit.trial.is_some();
        self.add_step_edit(edit);
        (is_usable && self.healer.check_trials(&call.test).is_ok()).then_some(locator)
    }
}
