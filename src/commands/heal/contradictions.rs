//! A repair to shared code must hold for every caller. Where another caller's locator is still
//! broken at the very step that the repair edits, the repair fitted its first caller by chance.

use tenure_core::locator::Locator;

use super::healer::Healer;
use super::state::call_key;
use super::{Cause, Unresolved};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

/// `repaired`, up to the end of the last step in which it differs from `old`.
fn edited_scope(old: &Locator, repaired: &Locator) -> Locator {
    let unchanged =
        old.0.iter().rev().zip(repaired.0.iter().rev()).take_while(|(a, b)| a == b).count();
    let edited = repaired.0.len() - unchanged;
    let mut ends = repaired.steps().into_iter().map(|step| step.parts.end);
    repaired.prefix(ends.find(|end| *end >= edited).unwrap_or(repaired.0.len()))
}

impl Healer<'_> {
    /// Notes the repairs that `call` contradicts, if it fails as `unresolved` says.
    pub async fn find_contradictions(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        unresolved: &Unresolved,
    ) {
        // With a baseline it is known that the element itself is not there, whatever the locator.
        let is_absent =
            matches!(unresolved.cause, Cause::Gone | Cause::BehindMenu | Cause::Expectation)
                && self.is_recorded(call);
        if is_absent || unresolved.cause.is_page_problem() {
            return;
        }
        let repaired = self.repaired_locator(call);
        let scopes = {
            let state = self.state();
            let others = state.active_repairs().filter(|(_, repair)| {
                repair.affects(call) && call_key(&repair.call) != call_key(call)
            });
            let scope =
                |index| Some(edited_scope(&state.locator_with(call, index, &[])?, &repaired));
            Vec::from_iter(others.filter_map(|(index, _)| Some((index, scope(index)?))))
        };
        let mut contradicted = Vec::new();
        for (index, scope) in scopes {
            let is_empty =
                worker.count(std::slice::from_ref(&scope)).await.is_ok_and(|counts| counts[0] == 0);
            // The element was found, and only the repair stands in the way of an edit.
            if is_empty || scope == repaired || unresolved.cause == Cause::NoSafeEdit {
                contradicted.push(index);
            }
        }
        self.state_mut().contradictions.insert(call_key(call), contradicted);
    }

    /// Call when `call` has failed. The repairs that it contradicts become suggestions.
    pub fn demote_contradicted(&self, call: &LocatorCall) {
        let mut state = self.state_mut();
        for index in state.contradictions.remove(&call_key(call)).unwrap_or_default() {
            let reason =
                format!("it does not work for {}, which uses the same code", call.test_name);
            state.demote(index, call, reason);
        }
    }
}
