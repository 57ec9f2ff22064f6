//! Tries a reworded element with its requests held. Its repair stands only if they agree with the
//! effect that the baseline recorded.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::json;
use tenure_core::dom::NodeId;
use tenure_core::locator::Locator;
use tenure_core::matcher::{ActionKind, BaselineEntry, KnownTexts, Safety};
use tenure_core::page::effect::Effect;
use tenure_core::page::settle::{SettleState, SettleWait};
use tenure_core::page::trial::Trial;
use tenure_core::timeouts::{self, WaitLimits};

use super::Cause;
use super::diagnose::{BreakContext, FrameSegment};
use super::healer::Healer;
use super::state::{BlockedCall, Repair};
use crate::runtime::playwright::{LocatorCall, TrialId, WorkerConnection};

/// A trial that has neither passed nor failed yet.
pub struct OpenTrial {
    id: TrialId,
    pub call: LocatorCall,
    /// The repairs that stand or fall with it, by index.
    repairs: Vec<usize>,
    /// For an opener, the page's wordings before it, until the next call.
    shown_before: Option<BTreeSet<String>>,
    /// What has changed, and the cause to report if the trial fails.
    change: String,
    cause: Cause,
}

impl Healer<'_> {
    /// Whether a trial could show that a reworded element is the right one. A call that only looks
    /// at a control, or puts the focus in a field, goes on if a later action on it can be tried.
    pub fn can_be_tried(&self, broken: &BreakContext<'_>, id: NodeId) -> bool {
        let (call, Some(own)) = (broken.call, broken.case.baseline_entry) else { return false };
        let known = LazyCell::new(|| KnownTexts::of_page(broken.case.fingerprinter));
        let is_tried_later = |other: &BaselineEntry| {
            other.effect.is_some()
                && other.page == own.page
                && other.with_texts(&known).element.features == own.element.features
        };
        let only_prepares = match call.acts_on_element() {
            true => only_focuses(call, own),
            false => broken.case.intent.action_kind == ActionKind::State,
        };
        call.acts_on_element() && own.effect_for(&broken.snapshot.page[id]).is_some()
            || only_prepares && self.baseline.entries().any(is_tried_later)
    }

    /// Call before every call that has an element. The error says why it must not run.
    pub async fn before_action(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
    ) -> Result<(), String> {
        self.check_revealed(worker, call, locator).await;
        self.check_trials(&call.test)?;
        if !call.acts_on_element() {
            return Ok(());
        }
        let is_needed =
            |(_, it): &(usize, &Repair)| it.affects(call) && it.needed_by.contains(&call.test);
        let mut needed: Vec<usize> =
            self.state().active_repairs().filter(is_needed).map(|it| it.0).collect();
        if needed.is_empty() {
            return self.check_drift(worker, call, locator).await;
        }
        needed.retain(|index| self.state().repairs[*index].safety == Safety::Reworded);
        let Some(first) = needed.first().map(|index| self.state().repairs[*index].clone()) else {
            return Ok(());
        };
        let recorded = worker.snapshot(locator).await.and_then(|it| {
            let entry = self.baseline_entry(call, &call.fingerprinter(&it.page))?;
            let effect = entry.effect_for(&it.page[*it.found.first()?]).cloned();
            Some((entry, effect))
        });
        let (effect, repairs) = match recorded {
            // It must send nothing, which proves nothing.
            Some((entry, _)) if only_focuses(call, &entry) => (Effect::default(), Vec::new()),
            Some((_, Some(effect))) => (effect, needed),
            _ if first.has_passed_trial => return Ok(()),
            _ => {
                self.state_mut().disturbed_tests.insert(call.test.clone());
                return Err(format!("{}, and no other test has tried that yet", first.reason));
            }
        };
        self.start_trial(worker, call, locator, effect, repairs, (first.reason, Cause::Suggested))
            .await;
        self.check_trials(&call.test)
    }

    /// Holds the page's requests from now on. The trial fails at once if that cannot be done.
    pub async fn start_trial(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
        effect: Effect,
        repairs: Vec<usize>,
        (change, cause): (String, Cause),
    ) -> TrialId {
        tracing::info!(change, ?effect, "trying an element with its requests held");
        let mut shown_before = None;
        if effect.reveals.is_some() {
            let snapshot = worker.snapshot(&FrameSegment::last(locator).before).await;
            shown_before = snapshot.map(|it| call.fingerprinter(&it.page).shown_wordings());
        }
        let traffic = &self.context.traffic;
        let values = self.context.test_values(call);
        let id =
            traffic.start_trial(&call.test, |idle| Trial::new(effect, call.step, values, idle));
        self.state_mut().trials.push(OpenTrial {
            id,
            call: call.clone(),
            repairs,
            shown_before,
            change,
            cause,
        });
        if !worker.hold_requests().await {
            let failure = "it could not be tried: this page's requests cannot be held";
            traffic.trial(id).failure = Some(failure.to_owned());
        }
        id
    }

    /// Call once a call has run. If it is on trial, waits until its requests have been ruled on.
    pub async fn await_trial(&self, worker: &mut WorkerConnection, call: &LocatorCall) {
        let own = self.state().trials.iter().find(|it| it.call.step == call.step).map(|it| it.id);
        let Some(id) = own else { return };
        let trial = || self.context.traffic.trial(id);
        let (started, mut wait) = (Instant::now(), SettleWait::default());
        while trial().failure.is_none() && !trial().has_passed() {
            let Ok(activity) = worker.activity().await else { break };
            let min = if trial().has_sent_main() {
                2 * timeouts::HELD_BATCH
            } else {
                timeouts::TRIAL_REQUEST
            };
            let limits = WaitLimits { min, ..WaitLimits::after_action(timeouts::BUSY_PAGE) };
            match wait.update(started.elapsed(), &activity, &limits) {
                SettleState::Wait(pause) => {
                    tokio::time::sleep(pause.min(timeouts::HELD_BATCH)).await
                }
                SettleState::Settled | SettleState::TimedOut => break,
            }
        }
        trial().end_step();
        self.await_release(worker, call).await;
    }

    /// Tells an opener's trial whether this call's element is one that it brought onto the page.
    async fn check_revealed(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
    ) {
        let is_waiting =
            |it: &&mut OpenTrial| it.call.test == call.test && it.shown_before.is_some();
        let waiting = self
            .state_mut()
            .trials
            .iter_mut()
            .find(is_waiting)
            .map(|it| (it.id, it.shown_before.take()));
        let Some((id, Some(shown))) = waiting else { return };
        let is_revealed = worker.snapshot(locator).await.is_some_and(|it| {
            it.found
                .first()
                .is_some_and(|id| call.fingerprinter(&it.page).is_new_since(*id, &shown))
        });
        self.context.traffic.trial(id).set_revealed(is_revealed);
        self.await_release(worker, call).await;
    }

    /// If all of the test's trials have passed, waits until its page is no longer held.
    pub async fn await_release(&self, worker: &mut WorkerConnection, call: &LocatorCall) {
        // The next step may open a socket, which a page cannot do while it is held.
        let is_last = || {
            self.state().trials.iter().all(|it| {
                it.call.test != call.test || self.context.traffic.trial(it.id).has_passed()
            })
        };
        while is_last()
            && !self.state().failed_trials.contains_key(&call.test)
            && worker.request(json!({ "type": "isHolding" })).await == Ok(true)
        {
            tokio::time::sleep(timeouts::POLL).await;
        }
    }

    /// Applies the results of the trials that have ended. The error is that of this `test`'s.
    pub fn check_trials(&self, test: &str) -> Result<(), String> {
        let open = std::mem::take(&mut self.state_mut().trials);
        for each in open {
            let trial = self.context.traffic.trial(each.id).clone();
            let mut state = self.state_mut();
            if let Some(failure) = &trial.failure {
                let reason = format!("{}, and {failure}", each.change);
                each.repairs
                    .iter()
                    .for_each(|index| state.demote(*index, &each.call, reason.clone()));
                state.failed_trials.insert(each.call.test.clone(), reason.clone());
                let unresolved = self.unresolved(&each.call, each.cause, reason);
                state.blocked_calls.push(BlockedCall {
                    call: each.call,
                    unresolved,
                    was_bypassed: false,
                });
            } else if trial.has_passed() {
                // A wait for the same control, or a click into it, may have a locator of its own.
                for (index, repair) in state.repairs.iter_mut().enumerate() {
                    let only_looks = repair.reason == each.change
                        && !each.repairs.is_empty()
                        && repair.call.test == each.call.test
                        && (!repair.call.acts_on_element() || repair.role.ends_with("box"));
                    repair.has_passed_trial |= each.repairs.contains(&index) || only_looks;
                }
            } else {
                state.trials.push(each);
            }
        }
        self.state().failed_trials.get(test).cloned().map_or(Ok(()), Err)
    }

    /// Call after each run of the tests. A rewording that no trial has passed is only suggested.
    pub fn end_trials(&self) {
        let _ = self.check_trials("");
        let mut state = self.state_mut();
        state.trials.clear();
        state.failed_trials.clear();
        let is_untried =
            |(_, it): &(usize, &Repair)| it.safety == Safety::Reworded && !it.has_passed_trial;
        let untried: Vec<usize> =
            state.active_repairs().filter(is_untried).map(|it| it.0).collect();
        for index in untried {
            let Repair { call, reason, .. } = state.repairs[index].clone();
            state.demote(
                index,
                &call,
                format!("{reason}, and its test ended before the request that would confirm it"),
            );
        }
    }
}

/// Whether it clicks or clears a text field, which sent nothing when it was recorded.
fn only_focuses(call: &LocatorCall, entry: &BaselineEntry) -> bool {
    matches!(&*entry.element.features.role, "textbox" | "searchbox" | "spinbutton")
        && !call.enters_value()
        && !call.is_key_press
        && entry.effect.as_ref().is_none_or(Effect::enters_value)
}
