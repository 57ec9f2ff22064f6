//! Checks a locator that still finds an element against the baseline, before its action is sent.

use tenure_core::locator::Locator;

use super::Cause;
use super::diagnose::{FrameSegment, new_locators};
use super::healer::Healer;
use super::state::BlockedCall;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

impl Healer<'_> {
    /// The error says why the action must not run. Nothing is ever written for such a locator: the
    /// test passes with it, so a proof would show nothing.
    pub(super) async fn check_drift(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
    ) -> Result<(), String> {
        let recorded = self.baseline.for_test(&call.test_name, &call.baseline_key(&call.locator));
        if recorded.is_empty() || self.is_for_chain {
            return Ok(());
        }
        let Some(snapshot) = worker.snapshot(locator).await else { return Ok(()) };
        let [id] = *call.used_elements(&snapshot.found) else { return Ok(()) };
        let Some((drift, entry)) = call.drift(&snapshot.page, id, &recorded, &self.precedents)
        else {
            return Ok(());
        };
        if let Some(effect) =
            entry.effect_for(&snapshot.page[id]).cloned().filter(|_| drift.is_reworded)
        {
            let change = (drift.reason, Cause::DifferentElement);
            self.start_trial(worker, call, locator, effect, Vec::new(), change).await;
            return self.check_trials(&call.test);
        }
        let mut suggestion = None;
        if let Some(id) = drift.recorded {
            let own =
                worker.first_unique(&snapshot, &new_locators(call, &snapshot, id, &[]), id).await;
            suggestion = own.ok().flatten().map(|own| FrameSegment::last(locator).with_local(&own));
        }
        let detail = format!("{}; if that is intended, run `tenure record`", drift.reason);
        let unresolved =
            self.unresolved(call, Cause::DifferentElement, detail).with_suggestion(suggestion);
        let mut state = self.state_mut();
        if !drift.is_by_chance {
            state.drifted.push(unresolved);
            return Ok(());
        }
        state.blocked_calls.push(BlockedCall {
            call: call.clone(),
            unresolved,
            was_bypassed: false,
        });
        Err(drift.reason)
    }
}
