//! Stands between each use of a locator and Playwright, and swaps what is broken.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::diagnose::Diagnosis;
use super::patience::{Waited, wait};
use super::repair::{Findings, Trouble, use_key};
use super::{Cause, Leftover};
use crate::flow::url;
use crate::locator::Locator;
use crate::store::Baseline;
use crate::suite::{Fault, Line, Resume, Suite, Usage, Witness};

/// Each try may repair one frame of a locator, or find that the page has changed under it.
const MOST_TRIES: usize = 4;

pub struct Healer<'a> {
    pub suite: &'a Suite<'a>,
    pub witness: &'a Witness,
    pub baseline: &'a Baseline,
    /// The ids of the repairs that a person has turned down.
    pub rejected: Vec<String>,
    pub findings: RefCell<Findings>,
}

/// How a use is to go on.
enum Course {
    /// With this locator, which works.
    With(Locator),
    /// It works, but only after a longer wait than the test allows.
    Late(Locator),
    /// With a locator that finds the element, but that no edit can bring about.
    Around(Locator, Leftover),
    /// Nothing was found. `confirms` is the break that its failure would confirm.
    Stuck {
        leftover: Leftover,
        confirms: (String, String),
    },
    Unwatched,
}

impl<'a> Healer<'a> {
    pub fn new(
        suite: &'a Suite<'a>,
        witness: &'a Witness,
        baseline: &'a Baseline,
        rejected: Vec<String>,
    ) -> Self {
        Self { suite, witness, baseline, rejected, findings: RefCell::default() }
    }

    /// With the repairs known so far.
    pub fn current(&self, usage: &Usage) -> Locator {
        usage.chain.locator(&self.findings.borrow().changes(None)).unwrap_or(usage.locator.clone())
    }

    pub async fn watch(&self, mut line: Line) {
        let Some(usage) = self.witness.understand(&line) else { return };
        self.findings.borrow_mut().uses.entry(use_key(&usage)).or_insert_with(|| usage.clone());
        let started = Instant::now();
        let course = match usage.purpose {
            Some(_) => self.course(&mut line, &usage).await,
            None => Course::Unwatched,
        };
        let locator = match &course {
            Course::With(locator) | Course::Late(locator) | Course::Around(locator, _) => {
                locator.clone()
            }
            // Whether an absence still holds once its locator is repaired is for the proof to say.
            Course::Unwatched if usage.is_assertion && usage.purpose.is_none() => {
                usage.locator.clone()
            }
            Course::Stuck { .. } | Course::Unwatched => self.current(&usage),
        };
        self.witness.guard(&mut line, &usage, &locator).await;

        let (waited, is_swapped) = (started.elapsed(), locator != usage.locator);
        let remaining = usage.timeout.map(|timeout| timeout.saturating_sub(waited));
        let (timeout, refund) = match &course {
            Course::Stuck { confirms, .. }
                if self.findings.borrow().confirmed.contains(confirms) && !usage.is_retried =>
            {
                (Some(Duration::ZERO), waited)
            }
            // It gets the rest of its time, in which a slow element may yet come.
            Course::Stuck { .. } => (remaining, Duration::ZERO),
            Course::With(_) if !is_swapped => (None, Duration::ZERO),
            _ => (None, waited),
        };
        let has_passed =
            line.resume(Resume { swap: is_swapped.then_some(locator), timeout, refund }).await;

        let mut findings = self.findings.borrow_mut();
        let is_same = |trouble: &Trouble| use_key(&trouble.usage) == use_key(&usage);
        findings.troubles.retain(|trouble| !is_same(trouble) || trouble.was_passed_over);
        let (leftover, was_passed_over) = match course {
            Course::Stuck { leftover, confirms } if !has_passed => {
                findings.confirmed.extend((!usage.is_retried).then_some(confirms));
                (leftover, false)
            }
            Course::Around(_, leftover) => (leftover, true),
            Course::Late(_) => {
                let detail = format!(
                    "it came after {:.1} s, which is later than the test waits",
                    waited.as_secs_f64()
                );
                (self.leftover(&usage, Cause::Timing, detail), true)
            }
            _ => return,
        };
        findings.troubles.push(Trouble { usage, leftover, was_passed_over });
    }

    async fn course(&self, line: &mut Line, usage: &Usage) -> Course {
        let started = Instant::now();
        for attempt in 0..MOST_TRIES {
            let locators = self.readings(usage);
            let place = |page: &str| (usage.key(&locators[0]), url::path(page));
            let is_known =
                |page: &str| attempt > 0 || self.findings.borrow().confirmed.contains(&place(page));
            let (counts, pulse, is_still) = match wait(line, usage, &locators, is_known).await {
                Waited::Closed => break,
                Waited::Settled { counts, pulse, is_still } => (counts, pulse, is_still),
                Waited::Works(counts) => {
                    let is_late = attempt == 0
                        && !usage.is_retried
                        && usage.timeout.is_some_and(|limit| started.elapsed() > limit);
                    match self.vet(line, usage, &locators, &counts).await {
                        Ok(Some(locator)) if is_late => return Course::Late(locator),
                        Ok(Some(locator)) => return Course::With(locator),
                        Err(Fault::Closed) => break,
                        Ok(None) | Err(Fault::Passing) => continue,
                    }
                }
            };
            // Another worker may have repaired it meanwhile.
            if self.readings(usage) != locators {
                continue;
            }
            self.note_tried(usage);
            let confirms = place(&pulse.url);
            match self.diagnose(line, usage, &locators[0], counts[0]).await {
                Ok(Diagnosis::Repaired) => {
                    let mut findings = self.findings.borrow_mut();
                    findings.confirmed.insert(confirms);
                    findings.disturbed.extend(usage.is_retried.then(|| usage.test.clone()));
                }
                Ok(Diagnosis::Unwritable(locator, leftover)) => {
                    self.findings.borrow_mut().confirmed.insert(confirms);
                    return Course::Around(locator, leftover);
                }
                Ok(Diagnosis::Declined(leftover)) => {
                    let leftover = self.in_light_of(leftover, usage, &pulse, is_still, line).await;
                    return Course::Stuck { leftover, confirms };
                }
                Err(Fault::Passing) => {}
                Err(Fault::Closed) => break,
            }
        }
        Course::Unwatched
    }

    /// The locator with the known repairs, as written, and with each other choice of each repair.
    fn readings(&self, usage: &Usage) -> Vec<Locator> {
        let findings = self.findings.borrow();
        let mut all = vec![self.current(usage)];
        for (index, repair) in findings.standing().filter(|(_, repair)| repair.touches(usage)) {
            let choices = repair.choices.iter().skip(1).map(Vec::as_slice).chain([&[][..]]);
            all.extend(choices.filter_map(|changes| {
                usage.chain.locator(&findings.changes(Some((index, changes))))
            }));
            all.push(usage.locator.clone());
        }
        let mut seen = Vec::new();
        all.retain(|locator| {
            !seen.contains(locator) && {
                seen.push(locator.clone());
                true
            }
        });
        all
    }

    /// No choice of the repairs on this locator finds anything here, so there is nothing to vet.
    fn note_tried(&self, usage: &Usage) {
        for repair in
            self.findings.borrow_mut().repairs.iter_mut().filter(|repair| repair.touches(usage))
        {
            repair.vetted.insert(use_key(usage));
            repair.needed_by.insert(usage.test.clone());
        }
    }
}
