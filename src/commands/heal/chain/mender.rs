//! Stands between each operation of a chain and Playwright, and mends what would fail.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use tenure_core::dom::roles;
use tenure_core::locator::{Attribute, Locator, Part};
use tenure_core::matcher::Purpose;

use super::Amendment;
use crate::commands::heal::Cause;
use crate::commands::heal::diagnose::Diagnosis;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::repair::Trouble;
use crate::commands::heal::upgrade::is_css_or_xpath;
use crate::runtime::chain::{Class, Manner, Objection, Play, Stage};
use crate::runtime::playwright::{Line, Resume, Usage};
use crate::syntax::snippet;
use crate::syntax::source::Place;

/// How long a still page is watched for a missing element.
const CONFIRMATION: Duration = Duration::from_millis(4500);

pub struct Mender<'a> {
    pub healer: &'a Healer<'a>,
    pub stage: &'a Stage<'a>,
    /// The pieces of code whose selectors are to be upgraded.
    pub verbatim: &'a [&'a str],
    pub amendments: RefCell<Vec<Amendment>>,
    /// The callers of the sleep that has just ended.
    pub sleep: RefCell<Option<Vec<Place>>>,
}

impl Manner for Mender<'_> {
    async fn attend(&self, play: &Play<'_>, line: &mut Line, usage: &Usage) -> bool {
        if line.method() == "slept" {
            self.sleep.replace(Some(usage.stack.clone()));
            return play.proceed(line, usage, Resume::default()).await;
        }
        let limit = self.stage.options.timeout;
        // A short timeout is set aside, to see how long the page really takes.
        let short = usage.timeout.filter(|given| {
            usage.is_timeout_given && *given < limit && !usage.is_tolerated && !usage.is_retried
        });
        let mut taken = self.outlast_race(play, line, usage, short).await;
        let lifted = short.map(|_| limit);
        let is_healable = !usage.locator.0.is_empty()
            && usage.alias.is_none()
            && self.stage.script.names_element(&usage.made_at);
        let has_passed = if is_healable {
            self.steer(play, line, usage, lifted, &mut taken).await
        } else if let Some(objection) = play.objection(line, usage, &usage.locator).await {
            play.stop(line, objection.reason(), Some(Class::Dom)).await
        } else {
            timed(
                &mut taken,
                play.proceed(line, usage, Resume { timeout: lifted, ..Resume::default() }),
            )
            .await
        };
        if has_passed && short.is_some_and(|short| taken > short) {
            self.drop_timeout(line, usage, taken);
        }
        has_passed
    }

    async fn redescribe(&self, play: &Play<'_>, line: &mut Line, usage: &Usage) -> Option<Locator> {
        self.describe_anew(play, line, usage).await
    }
}

async fn timed(taken: &mut Duration, work: impl Future<Output = bool>) -> bool {
    let started = Instant::now();
    let outcome = work.await;
    *taken += started.elapsed();
    outcome
}

impl<'a> Mender<'a> {
    pub fn new(healer: &'a Healer<'a>, stage: &'a Stage<'a>) -> Self {
        Self {
            healer,
            stage,
            verbatim: &[],
            amendments: RefCell::default(),
            sleep: RefCell::default(),
        }
    }

    /// A loop meets the same place again. Returns false if a person has turned it down.
    pub fn amend(&self, amendment: Amendment) -> bool {
        let is_rejected = self.healer.rejected.contains(&amendment.id(&self.stage.file));
        let mut all = self.amendments.borrow_mut();
        if !is_rejected && !all.iter().any(|known| known.splice.overlaps(&amendment.splice)) {
            all.push(amendment);
        }
        !is_rejected
    }

    pub fn trouble(&self, usage: &Usage, cause: Cause, detail: String, was_passed_over: bool) {
        let leftover = self.healer.leftover(usage, cause, detail);
        self.healer.findings.borrow_mut().troubles.push(Trouble {
            usage: usage.clone(),
            leftover,
            was_passed_over,
        });
    }

    /// `taken` grows by the time that the use would have needed with no repair to make.
    async fn steer(
        &self,
        play: &Play<'_>,
        line: &mut Line,
        given: &Usage,
        lifted: Option<Duration>,
        taken: &mut Duration,
    ) -> bool {
        let (healer, limit) = (self.healer, lifted.or(given.timeout));
        let is_patient = given.is_timeout_given && lifted.is_none() || given.is_retried;
        let mut usage = given.clone();
        if !is_patient {
            (usage.timeout, usage.is_timeout_given) =
                (limit.map(|limit| limit.min(CONFIRMATION)), false);
        }
        if self.only_awaits_a_control(line, &usage) {
            usage.purpose = Some(Purpose::State);
        }
        let confirming = || healer.findings.borrow().confirming;
        let before = confirming();
        let mut steering = healer.steer(line, &usage).await;
        if confirming() == before && steering.resume.swap.is_none() {
            *taken += steering.waited;
        }
        match play.objection(line, &usage, &steering.locator).await {
            Some(objection @ Objection::Astray(_)) => {
                let count = line
                    .count(std::slice::from_ref(&steering.locator))
                    .await
                    .map_or(1, |counts| counts[0].max(1));
                let diagnosis = healer.diagnose(line, &usage, &steering.locator, count).await;
                if !matches!(diagnosis, Ok(Diagnosis::Repaired)) {
                    self.trouble(&usage, Cause::Gone, objection.reason().to_owned(), false);
                    return play.stop(line, objection.reason(), Some(Class::Dom)).await;
                }
                steering = healer.steer(line, &usage).await;
            }
            Some(objection) => {
                self.trouble(&usage, Cause::Gone, objection.reason().to_owned(), false);
                return play.stop(line, objection.reason(), Some(Class::Dom)).await;
            }
            None => {}
        }
        let upgrades = healer.modernizes || !self.verbatim.is_empty();
        let is_wanted = |selector: &str| {
            let mut literals = self.verbatim.iter().flat_map(|code| snippet::literals(code));
            literals.any(|literal| literal.value == selector)
                || healer.modernizes && is_css_or_xpath(selector)
        };
        if upgrades {
            healer.upgrade_before(line, &usage, &is_wanted).await;
        }
        let mut resume = steering.resume.clone();
        if steering.has_element() {
            resume.timeout = lifted;
            // Only the confirmation was cut short, not the use's own wait.
            steering.forgive_lateness(limit);
        }
        let has_passed = timed(taken, play.proceed(line, &usage, resume)).await;
        if upgrades {
            healer.upgrade_after(line, &usage, &is_wanted).await;
        }
        healer.picture_outcome(line, &usage).await;
        healer.note(usage, steering, has_passed);
        has_passed
    }

    /// Waiting for a button before going on claims nothing about its wording, as a check would.
    fn only_awaits_a_control(&self, line: &Line, usage: &Usage) -> bool {
        let is_control = match usage.locator.subject() {
            Some(Part::Role { role, .. }) => roles::is_control(role) && !roles::is_item(role),
            Some(Part::By(by, _)) => matches!(by, Attribute::Label | Attribute::Placeholder),
            _ => false,
        };
        let goes_on = usage.stack.first().is_some_and(|place| self.stage.script.acts_after(place));
        line.method() == "waitFor" && usage.purpose.is_some() && is_control && goes_on
    }
}
