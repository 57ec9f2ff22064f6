//! The rule for when a page has settled: no requests, no spinner, no timers and no changes.
//!
//! A page that gets no CPU time looks idle. So one idle sample is never enough, and a long gap
//! between samples counts only towards [`WaitLimits::max`].

use std::collections::BTreeSet;
use std::time::Duration;

use super::activity::PageActivity;
use crate::timeouts::{self, WaitLimits};

/// The page runs its queued tasks between two samples.
const IDLE_SAMPLES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettleState {
    /// Take another sample after this pause.
    Wait(Duration),
    Settled,
    TimedOut,
}

/// The state of one wait.
#[derive(Debug, Default)]
pub struct SettleWait {
    elapsed: Duration,
    /// The time for which the page was responsive. The times below are on this clock.
    clock: Duration,
    last_traffic: Duration,
    last_change: Duration,
    /// For each document, its counts of content changes and attribute changes.
    changes: Vec<(u64, u64)>,
    /// By document and id.
    awaited_timers: BTreeSet<(usize, i64)>,
    idle_samples: usize,
    was_busy: bool,
}

impl SettleWait {
    /// Takes the sample from `elapsed` after the start of the wait.
    pub fn update(
        &mut self,
        elapsed: Duration,
        sample: &PageActivity,
        limits: &WaitLimits,
    ) -> SettleState {
        let gap = elapsed.saturating_sub(self.elapsed);
        self.elapsed = elapsed;
        self.clock += gap.min(timeouts::MAX_SAMPLE_GAP);
        if sample.has_traffic(limits) {
            self.last_traffic = self.clock;
        }
        let has_changed = self.track_changes(sample, limits);
        self.track_timers(sample, limits);

        let busy_with = self.busy_with(sample, limits);
        self.was_busy |= busy_with.is_some();
        let is_idle = busy_with.is_none() && !has_changed;
        self.idle_samples = if is_idle { self.idle_samples + 1 } else { 0 };
        let due = limits.min.max(self.last_change + limits.quiet);
        if self.idle_samples >= IDLE_SAMPLES && self.clock >= due {
            tracing::debug!(?elapsed, "the page has settled");
            return SettleState::Settled;
        }
        if elapsed >= limits.max {
            tracing::debug!(?elapsed, busy_with, "the page did not settle");
            return SettleState::TimedOut;
        }
        let mut pause = timeouts::poll_interval(elapsed).min(limits.max - elapsed);
        if is_idle {
            pause = pause.min(due.saturating_sub(self.clock).max(timeouts::POLL));
        }
        SettleState::Wait(pause)
    }

    /// Whether any sample showed work in progress.
    pub fn was_busy(&self) -> bool {
        self.was_busy
    }

    fn busy_with(&self, sample: &PageActivity, limits: &WaitLimits) -> Option<&'static str> {
        if sample.has_traffic(limits) {
            Some("a request")
        } else if sample.has_other_call && self.clock < limits.other_call {
            Some("another call")
        } else if sample.shows_spinner() && self.clock - self.last_traffic < limits.spinner {
            Some("a spinner")
        } else if !self.awaited_timers.is_empty() {
            Some("a timer")
        } else {
            None
        }
    }

    /// Whether new activity of a kind with this limit still counts.
    fn is_within(&self, limit: Duration, limits: &WaitLimits) -> bool {
        self.clock < limit && self.clock - self.last_traffic < limits.after_requests
    }

    /// Returns whether the DOM has changed since the last sample, in a way that counts.
    fn track_changes(&mut self, sample: &PageActivity, limits: &WaitLimits) -> bool {
        let documents = sample.documents.iter();
        let counts: Vec<_> =
            documents.map(|each| (each.content_changes, each.attribute_changes)).collect();
        let has_changed = self.changes.iter().zip(&counts).any(|(old, new)| {
            old.0 != new.0 && self.is_within(limits.content_changes, limits)
                || old.1 != new.1 && self.is_within(limits.attribute_changes, limits)
        });
        self.changes = counts;
        if has_changed {
            self.last_change = self.clock;
        } else if !self.is_within(limits.content_changes, limits) {
            self.last_change = Duration::ZERO;
        }
        has_changed
    }

    /// A timer that is awaited stays so until it fires.
    fn track_timers(&mut self, sample: &PageActivity, limits: &WaitLimits) {
        let mut awaited = BTreeSet::new();
        for (index, document) in sample.documents.iter().enumerate() {
            for timer in &document.timers {
                let limit =
                    if timer.is_polling { limits.polling_timers } else { limits.new_timers };
                let counts = timer.delay() <= limits.longest_timer && self.is_within(limit, limits);
                if counts || self.awaited_timers.contains(&(index, timer.id)) {
                    awaited.insert((index, timer.id));
                }
            }
        }
        self.awaited_timers = awaited;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::activity::{DocumentActivity, Timer};
    use crate::page::requests::{RecentRequest, RequestClass};

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn replay() -> WaitLimits {
        WaitLimits::after_action(ms(30_000))
    }

    fn heal() -> WaitLimits {
        WaitLimits::for_element(ms(5000), ms(15_000))
    }

    fn page(document: DocumentActivity) -> PageActivity {
        PageActivity { documents: vec![document], ..PageActivity::default() }
    }

    fn idle(_: u64) -> PageActivity {
        page(DocumentActivity::default())
    }

    fn timer(id: u64, delay: u64, is_polling: bool) -> PageActivity {
        let timers = vec![Timer { id: id as i64, delay, is_polling, after_input: None }];
        page(DocumentActivity { timers, ..DocumentActivity::default() })
    }

    fn request(class: RequestClass, age: u64) -> RecentRequest {
        RecentRequest {
            url: "http://localhost/data".to_owned(),
            class,
            is_submit: false,
            age: ms(age),
            since_response: None,
            since_end: None,
        }
    }

    /// A page with one request from the start until `end`.
    fn requesting(class: RequestClass, end: u64) -> impl Fn(u64) -> PageActivity {
        move |now| idle(now).with_requests(Vec::from_iter((now < end).then(|| request(class, now))))
    }

    /// When the page settles, in tenths of a second. `None` if the wait times out.
    fn settles(limits: WaitLimits, page: impl Fn(u64) -> PageActivity) -> Option<u64> {
        let (mut wait, mut now) = (SettleWait::default(), 0);
        loop {
            match wait.update(ms(now), &page(now), &limits) {
                SettleState::Wait(pause) => now += pause.as_millis().max(1) as u64,
                SettleState::Settled => return Some(now / 100),
                SettleState::TimedOut => return None,
            }
        }
    }

    #[test]
    fn an_idle_page_takes_the_minimum() {
        assert_eq!(settles(replay(), idle), Some(0));
        assert_eq!(settles(heal(), idle), Some(50));
        assert_eq!(settles(WaitLimits::between_steps(ms(500), ms(0)), idle), Some(5));
    }

    #[test]
    fn each_class_of_request_has_its_limit() {
        use RequestClass::{Background, OtherSite, Read, Write};
        for (class, in_replay, in_heal) in [
            (Read, 50..53, 90..93),
            (Write, 90..93, 90..93),
            (OtherSite, 0..1, 90..93),
            (Background, 0..1, 50..51),
        ] {
            let page = requesting(class, 9000);
            assert!(in_replay.contains(&settles(replay(), &page).unwrap()), "{class:?}");
            assert!(in_heal.contains(&settles(heal(), &page).unwrap()), "{class:?}");
        }
        assert_eq!(settles(heal(), requesting(Read, u64::MAX)), None);
    }

    #[test]
    fn a_shared_workers_script_is_not_waited_for() {
        let page = |now| {
            let script = request(RequestClass::Read, now);
            let shared_workers = vec![script.url.clone()];
            page(DocumentActivity { shared_workers, ..DocumentActivity::default() })
                .with_requests(vec![script])
        };
        assert_eq!(settles(heal(), page), Some(50));
    }

    #[test]
    fn a_timer_is_awaited_until_it_fires() {
        let until = |end| move |now| if now < end { timer(1, end, false) } else { idle(now) };
        assert!(matches!(settles(replay(), until(800)), Some(8..=9)));
        assert_eq!(settles(replay(), until(9000)), Some(0));
        assert!(matches!(settles(heal(), until(9000)), Some(90..=92)));
        assert_eq!(settles(heal(), until(60_000)), Some(50));
    }

    #[test]
    fn polling_gets_one_more_round_from_heal_and_none_from_a_replay() {
        let polling = |now| timer(now / 700, 700, true);
        assert_eq!(settles(replay(), polling), Some(0));
        assert!(matches!(settles(heal(), polling), Some(56..=58)));
    }

    #[test]
    fn clocks_animations_and_spinners_are_waited_for_only_so_long() {
        let quiet = DocumentActivity::default;
        let clock = |now| page(DocumentActivity { content_changes: now / 20, ..quiet() });
        assert!(matches!(settles(replay(), clock), Some(21..=23)));
        assert!(matches!(settles(heal(), clock), Some(75..=77)));
        let animation = |now| page(DocumentActivity { attribute_changes: now, ..quiet() });
        assert!(matches!(settles(replay(), animation), Some(21..=23)));
        assert_eq!(settles(heal(), animation), Some(50));
        let spinner = |_| page(DocumentActivity { shows_spinner: true, ..quiet() });
        assert!(matches!(settles(replay(), spinner), Some(100..=102)));
        assert_eq!(settles(heal(), spinner), None);
    }

    #[test]
    fn a_starved_page_is_not_taken_for_an_idle_one() {
        // The first answer comes long after the quiet period.
        let verdict = SettleWait::default().update(ms(3000), &idle(0), &replay());
        assert!(matches!(verdict, SettleState::Wait(_)));

        // A stall uses up neither the minimum wait nor the time in which timers count.
        let mut wait = SettleWait::default();
        for (now, sample) in [(0, idle(0)), (6000, idle(0)), (6100, timer(1, 9000, false))] {
            assert!(matches!(wait.update(ms(now), &sample, &heal()), SettleState::Wait(_)));
        }
        assert!(wait.was_busy());
    }

    #[test]
    fn the_gap_between_two_requests_is_not_the_end() {
        let (mut wait, limits) = (SettleWait::default(), WaitLimits::for_last_action(ms(0)));
        let busy = requesting(RequestClass::Read, u64::MAX);
        for (now, sample) in [(0, busy(0)), (100, idle(0)), (200, busy(0)), (300, idle(0))] {
            assert!(matches!(wait.update(ms(now), &sample, &limits), SettleState::Wait(_)));
        }
        assert_eq!(wait.update(ms(400), &idle(0), &limits), SettleState::Settled);
    }
}
