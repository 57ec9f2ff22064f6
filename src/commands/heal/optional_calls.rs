//! Calls that may match nothing: queries such as `count()`, and checks that an element is absent.
//! They start no repair, unless the test shows which element they are about.

use tenure_core::locator::{Locator, LocatorRevision};
use tenure_core::matcher::ActionKind;
use tenure_core::timeouts;

use super::healer::Healer;
use super::state::{Choice, call_key};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

/// An absence check that is repaired along with an earlier call.
pub struct RepairedAbsence {
    repair: usize,
    /// How many other elements the old locator matched at that call.
    others: usize,
}

/// A query that would fail its test becomes a check for its element, which can be repaired.
pub async fn require_element(worker: &mut WorkerConnection, call: LocatorCall) -> LocatorCall {
    if !call.is_query() {
        return call;
    }
    let count = worker.count(std::slice::from_ref(&call.locator)).await.map(|counts| counts[0]);
    let would_fail = count.is_ok_and(|count| match count {
        0 => call.expects_match,
        _ => !call.accepts_count(count),
    });
    if !would_fail {
        return call;
    }
    let timeout = Some(timeouts::MIN_ELEMENT_WAIT);
    LocatorCall { action_kind: Some(ActionKind::Presence), timeout, ..call }
}

/// The revision that turns `old` into `new`, if they differ in one of the old parts.
fn difference(old: &Locator, new: &Locator) -> Option<LocatorRevision> {
    let part = old.0.iter().zip(&new.0).position(|(was, is)| was != is).unwrap_or(old.0.len() - 1);
    let parts = new.0.get(part..)?.strip_suffix(&old.0[part + 1..])?;
    Some(LocatorRevision::new(part, Locator(parts.to_vec())))
}

impl Healer<'_> {
    /// `await apply.click(); await expect(apply).toBeHidden()` is about one element, even if the
    /// locator is written twice on one page. Left as it is, the check would fail, or could never fail again.
    pub fn repair_absence(&self, call: &LocatorCall) -> Option<RepairedAbsence> {
        let mut state = self.state_mut();
        let is_about_same = |it: &&LocatorCall| {
            (&it.test, &it.locator, &it.page) == (&call.test, &call.locator, &call.page)
                && it.action_kind.is_some()
        };
        let (earlier, (index, repair)) =
            state.calls.values().filter(is_about_same).find_map(|earlier| {
                let mut repairs = state.active_repairs();
                Some((
                    earlier,
                    repairs
                        .find(|(_, it)| it.affects(earlier) && it.needed_by.contains(&call.test))?,
                ))
            })?;
        let with_check = |choice: &Choice| {
            let new = state.locator_with(earlier, index, choice)?;
            let made = [&state.changes()[..], choice].concat();
            let edits = self.edits_for(call, &difference(&call.locator, &new)?, &made)?;
            let both = [&choice[..], &edits].concat();
            (state.locator_with(call, index, &both)? == new).then_some(both)
        };
        let choices = match repair.affects(call) {
            true => repair.choices.clone(),
            false => repair.choices.iter().filter_map(with_check).collect(),
        };
        if choices.is_empty() {
            return None;
        }
        let matched = state.misses.get(&call_key(&repair.call)).map_or(0, |miss| miss.count);
        state.repairs[index].choices = choices;
        state.repairs[index].validated.insert(call_key(call));
        Some(RepairedAbsence { repair: index, others: matched.saturating_sub(1) })
    }

    /// Call after the check. If the old locator has gained a match, the element may still be there
    /// under another name, such as "Applying…".
    pub async fn review_absence(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        absence: RepairedAbsence,
    ) {
        let both = [call.locator.clone(), self.repaired_locator(call)];
        if worker.count(&both).await.is_ok_and(|counts| counts[0] > counts[1] + absence.others) {
            let reason = format!("{} is expected to go, and has a new match instead", call.locator);
            self.state_mut().repairs[absence.repair].held_because.get_or_insert(reason);
        }
    }
}
