//! Stands between each use of a locator and Playwright, and swaps what is broken.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::matcher::Precedent;
use tenure_core::text::volatile;

use super::advice::Advice;
use super::diagnose::Diagnosis;
use super::patience::{Prior, Waited, wait};
use super::repair::{Findings, Trouble, use_key};
use super::upgrade::{Upgrades, is_css_or_xpath};
use super::{Cause, Leftover};
use crate::runtime::playwright::{Fault, Line, Resume, Usage, Witness};
use crate::store::{Baseline, Repairs};
use crate::sys::error::Result;

/// Each try may repair one frame of a locator, or find that the page has changed under it.
const MOST_TRIES: usize = 6;

/// How long a locator in `toPass` or `poll` may find nothing before that is taken for a break.
const RETRYING: Duration = Duration::from_secs(5);

/// This many repairs in one run are no accident.
const REDESIGN: usize = 5;

pub struct Healer<'a> {
    pub witness: &'a Witness,
    pub baseline: &'a Baseline,
    /// The ids of the repairs that a person has turned down.
    pub rejected: Vec<String>,
    pub precedents: Rc<[Precedent]>,
    pub findings: RefCell<Findings>,
    /// Once one break has been confirmed, a page on which nothing is under way is given only a second.
    pub is_brisk: bool,
    /// A broken selector becomes a role locator, even where a smaller edit would do.
    pub prefers_roles: bool,
    /// A working selector becomes one too.
    pub modernizes: bool,
    pub upgrades: RefCell<Upgrades>,
    pub advice: Rc<Advice>,
    /// By use, a menu that was opened for it and has yet to prove its worth.
    pub openings: RefCell<std::collections::BTreeMap<(String, String), super::repair::Repair>>,
    /// The test of each action that is being held.
    held: RefCell<Vec<String>>,
}

/// A locator and a page.
type Break = (String, String);

fn break_of(usage: &Usage, locator: &Locator, page: &str) -> Break {
    (usage.key(locator), volatile::masked(&url::path(page)))
}

/// How a use is to go on.
enum Course {
    /// With this locator, which works.
    With(Locator),
    /// It works, but only after a wait that the test does not make.
    Late(Locator),
    /// With a locator that finds the element, but that no edit can bring about.
    Around(Locator, Leftover),
    /// Nothing was found. Its failure confirms the break.
    Stuck(Leftover, Break),
    /// The element may yet come. If the test fails, it runs again.
    Undecided(Option<Break>),
    Unwatched,
}

/// What was decided about a use, which has not gone on yet.
pub struct Steering {
    course: Course,
    /// The locator that it is to go on with.
    pub locator: Locator,
    pub resume: Resume,
    pub waited: Duration,
}

impl Steering {
    /// For a use that would itself have waited until `limit`.
    pub fn forgive_lateness(&mut self, limit: Option<Duration>) {
        if let Course::Late(locator) = &self.course
            && limit.is_none_or(|limit| self.waited <= limit)
        {
            self.course = Course::With(locator.clone());
        }
    }
    pub fn has_element(&self) -> bool {
        matches!(self.course, Course::With(_) | Course::Late(_) | Course::Around(..))
    }
}

impl<'a> Healer<'a> {
    pub fn new(witness: &'a Witness, baseline: &'a Baseline) -> Result<Self> {
        let store = Repairs::of(witness.root());
        let (rejected, precedents) = (store.rejected()?, store.precedents()?.into());
        Ok(Self {
            witness,
            baseline,
            rejected,
            precedents,
            findings: RefCell::default(),
            is_brisk: false,
            prefers_roles: false,
            modernizes: false,
            upgrades: RefCell::default(),
            advice: Rc::default(),
            openings: RefCell::default(),
            held: RefCell::default(),
        })
    }

    pub fn in_mode(self, mode: &super::Mode) -> Self {
        Self {
            modernizes: mode.modernizes,
            prefers_roles: mode.modernizes,
            advice: mode.advice.clone(),
            ..self
        }
    }

    /// With the repairs known so far.
    pub fn current(&self, usage: &Usage) -> Locator {
        usage.chain.locator(&self.findings.borrow().changes(None)).unwrap_or(usage.locator.clone())
    }

    pub async fn watch(&self, mut line: Line) {
        let Some(usage) = self.witness.understand(&line) else { return };
        let mut steering = self.steer(&mut line, &usage).await;
        self.witness.guard(&mut line, &usage, &steering.locator).await;
        if self.modernizes {
            steering.resume.refund +=
                self.upgrade_before(&mut line, &usage, &is_css_or_xpath).await;
        }
        let has_passed = line.resume(steering.resume.clone()).await;
        if self.modernizes {
            self.upgrade_after(&mut line, &usage, &is_css_or_xpath).await;
        }
        self.picture_outcome(&mut line, &usage).await;
        self.note(usage, steering, has_passed);
    }

    /// Waits for the use's element, and repairs its locator if that is broken.
    pub async fn steer(&self, line: &mut Line, usage: &Usage) -> Steering {
        self.findings.borrow_mut().uses.entry(use_key(usage)).or_insert_with(|| usage.clone());
        let (began, mut clock) = (Instant::now(), Instant::now());
        let is_action = !usage.only_waits();
        self.held.borrow_mut().extend(is_action.then(|| usage.test.clone()));
        let course = match usage.purpose {
            Some(_) => self.course(line, usage, &mut clock).await,
            None => {
                self.vet_probe(line, usage).await;
                Course::Unwatched
            }
        };
        let own = self.held.borrow().iter().position(|test| is_action && *test == usage.test);
        if let Some(own) = own {
            self.held.borrow_mut().remove(own);
        }
        let locator = match &course {
            Course::With(locator) | Course::Late(locator) | Course::Around(locator, _) => {
                locator.clone()
            }
            // Whether an absence still holds once its locator is repaired is for the proof to say.
            _ if usage.is_assertion && usage.purpose.is_none() => usage.locator.clone(),
            _ => self.current(usage),
        };

        let (waited, is_swapped) = (clock.elapsed(), locator != usage.locator);
        let remaining = usage.timeout.map(|timeout| timeout.saturating_sub(waited));
        let (timeout, refund) = match &course {
            Course::Stuck(_, found)
                if self.findings.borrow().confirmed.contains(found) && !usage.is_retried =>
            {
                (Some(Duration::ZERO), waited)
            }
            // It gets the rest of its time, in which a slow element may yet come.
            Course::Stuck(..) | Course::Undecided(_) => (remaining, Duration::ZERO),
            Course::With(_)
                if !is_swapped && !self.openings.borrow().contains_key(&use_key(usage)) =>
            {
                (
                    remaining
                        .filter(|_| waited > RETRYING / 10)
                        .map(|left| left.max(RETRYING / 10)),
                    clock - began,
                )
            }
            _ => (None, began.elapsed()),
        };
        let resume = Resume { swap: is_swapped.then(|| locator.clone()), timeout, refund };
        Steering { course, locator, resume, waited }
    }

    /// After the use has ended.
    pub fn note(&self, usage: Usage, Steering { course, waited, .. }: Steering, has_passed: bool) {
        self.settle_opening(&usage, has_passed);
        let mut findings = self.findings.borrow_mut();
        let is_same = |trouble: &Trouble| use_key(&trouble.usage) == use_key(&usage);
        findings.troubles.retain(|trouble| !is_same(trouble) || trouble.was_passed_over);
        let (leftover, was_passed_over) = match course {
            Course::Stuck(leftover, found) if !has_passed => {
                findings.confirmed.extend((!usage.is_retried).then_some(found));
                (leftover, false)
            }
            Course::Undecided(found) if !has_passed => {
                findings.confirmed.extend(found);
                findings.disturbed.insert(usage.test);
                return;
            }
            Course::Around(_, leftover) => (leftover, true),
            Course::Late(_) => {
                let detail = format!(
                    "it resolved only after {:.1} s, which the test does not wait for",
                    waited.as_secs_f64()
                );
                (self.leftover(&usage, Cause::Timing, detail), true)
            }
            _ => return,
        };
        findings.troubles.push(Trouble { usage, leftover, was_passed_over });
    }

    /// Code that is run until it passes expects to find nothing at first.
    async fn is_still_trying(&self, line: &mut Line, usage: &Usage) -> bool {
        if !usage.is_retried || self.findings.borrow().repeated.contains(&usage.test) {
            return false;
        }
        let counts = line.count(&self.readings(usage)).await.unwrap_or_default();
        !counts.iter().any(|count| usage.works_with(*count))
            && self
                .findings
                .borrow_mut()
                .first_missed
                .entry(use_key(usage))
                .or_insert_with(Instant::now)
                .elapsed()
                < RETRYING
    }

    /// On a page where a repaired locator was not yet seen to be broken, it may only be slower than
    /// whatever its repair finds. An assertion does not wait, since its message may soon be gone.
    async fn has_awaited_original(
        &self,
        line: &mut Line,
        usage: &Usage,
        readings: &[Locator],
        counts: &[usize],
    ) -> bool {
        let is_missing =
            readings.iter().zip(counts).any(|(each, count)| *each == usage.locator && *count == 0);
        if !is_missing || usage.only_waits() {
            return false;
        }
        let Ok(pulse) = line.pulse().await else { return false };
        let found = break_of(usage, &usage.locator, &pulse.url);
        if self.findings.borrow().confirmed.contains(&found) {
            return false;
        }
        let original = std::slice::from_ref(&usage.locator);
        if let Waited::Settled { .. } =
            wait(line, usage, original, &mut Instant::now(), |_| Prior::Confirmed, || false).await
        {
            self.findings.borrow_mut().confirmed.insert(found);
        }
        true
    }

    /// A suite that has needed several repairs is in a redesign, and waiting in full for each
    /// further break would take longer than its tests. A long timeout says that an element is slow.
    fn is_in_a_redesign(&self, usage: &Usage) -> bool {
        let is_slow =
            usage.is_timeout_given && usage.timeout.is_none_or(|timeout| timeout > RETRYING);
        self.findings.borrow().repairs.len() >= REDESIGN && !is_slow
    }

    fn expects_breaks(&self, usage: &Usage) -> bool {
        self.is_brisk && !self.findings.borrow().confirmed.is_empty()
            || self.is_in_a_redesign(usage)
    }

    async fn course(&self, line: &mut Line, usage: &Usage, clock: &mut Instant) -> Course {
        if self.is_still_trying(line, usage).await {
            return Course::Undecided(None);
        }
        for attempt in 0..MOST_TRIES {
            let locators = self.readings(usage);
            let place = |page: &str| break_of(usage, &locators[0], page);
            let is_known =
                |page: &str| attempt > 0 || self.findings.borrow().confirmed.contains(&place(page));
            let prior = |page: &str| match is_known(page) {
                true => Prior::Confirmed,
                false if self.expects_breaks(usage) => Prior::Likely,
                false => Prior::None,
            };
            let is_behind = || usage.only_waits() && self.held.borrow().contains(&usage.test);
            let mut started = Instant::now();
            let waited = wait(line, usage, &locators, &mut started, prior, is_behind).await;
            *clock = if attempt == 0 { started } else { *clock };
            let is_overdue = usage.timeout.is_some_and(|limit| clock.elapsed() > limit);
            let (counts, pulse, is_still) = match waited {
                Waited::Closed => break,
                Waited::Settled { counts, pulse, is_still } => {
                    self.findings.borrow_mut().confirming += started.elapsed();
                    (counts, pulse, is_still)
                }
                Waited::Works { counts, was_doubled } => {
                    if self.has_awaited_original(line, usage, &locators, &counts).await {
                        continue;
                    }
                    let is_late = attempt == 0 && !usage.is_retried && (is_overdue || was_doubled);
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
            let found = place(&pulse.url);
            if !is_still && !is_overdue && !is_known(&pulse.url) && counts[0] == 0 {
                return Course::Undecided(Some(found));
            }
            self.note_tried(usage);
            match self.diagnose(line, usage, &locators[0], counts[0]).await {
                Ok(Diagnosis::Repaired) => {
                    let mut findings = self.findings.borrow_mut();
                    findings.confirmed.insert(found);
                    findings.disturbed.extend(usage.is_retried.then(|| usage.test.clone()));
                }
                Ok(Diagnosis::Unwritable(locator, leftover)) => {
                    self.findings.borrow_mut().confirmed.insert(found);
                    return Course::Around(locator, leftover);
                }
                Ok(Diagnosis::Declined(leftover)) => {
                    // Otherwise it would wait out the test's whole timeout for nothing.
                    if self.is_in_a_redesign(usage) && pulse.is_idle() && !usage.is_retried {
                        self.findings.borrow_mut().confirmed.insert(found.clone());
                    }
                    return Course::Stuck(
                        self.in_light_of(leftover, usage, &pulse, is_still, line).await,
                        found,
                    );
                }
                Err(Fault::Passing) => {}
                Err(Fault::Closed) => break,
            }
        }
        Course::Unwatched
    }

    /// The locator with the known repairs, as written, and with each other choice of each repair.
    pub fn readings(&self, usage: &Usage) -> Vec<Locator> {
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
