//! The repairs and troubles that the passes over a suite have found so far.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tenure_core::locator::Locator;
use tenure_core::matcher::{Precedent, Sighting};

use super::Leftover;
use super::advice::Adviser;
use crate::runtime::playwright::{Results, Status, Usage};
use crate::syntax::source::Change;

#[derive(Clone)]
pub struct Repair {
    pub id: String,
    /// Ways to make it, best first. Each use of the locator rules out those that fail there.
    pub choices: Vec<Vec<Change>>,
    /// The use at which it was found, and the locator as it then was.
    pub usage: Usage,
    pub old: Locator,
    pub element: String,
    /// What the element read, if it must read the same for every caller.
    pub title: Option<String>,
    pub role: String,
    pub reason: String,
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
    /// `None` for a locator that was not broken, and is only spelled better.
    pub precedent: Option<Precedent>,
    pub pictures: [Option<crate::store::Picture>; 2],
    pub needed_by: BTreeSet<String>,
    /// The tests and locators that it has been tried on.
    pub vetted: BTreeSet<(String, String)>,
    /// No choice holds for every caller. The test that showed it.
    pub withdrawn_by: Option<String>,
    pub adviser: Option<Adviser>,
    /// It leaves the locator as it is, and has this clicked first.
    pub opener: Option<Locator>,
}

impl Repair {
    pub fn new(id: String, choices: Vec<Vec<Change>>, usage: &Usage) -> Self {
        Self {
            id,
            choices,
            usage: usage.clone(),
            old: usage.locator.clone(),
            element: String::new(),
            title: None,
            role: String::new(),
            reason: String::new(),
            confidence: 1.0,
            runner_up: None,
            precedent: None,
            pictures: [None, None],
            needed_by: BTreeSet::new(),
            vetted: BTreeSet::new(),
            withdrawn_by: None,
            adviser: None,
            opener: None,
        }
    }

    /// Why it waits for a person even once it is proven.
    pub fn held(&self) -> Option<&String> {
        self.adviser.as_ref()?.held.as_ref()
    }
    pub fn changes(&self) -> &[Change] {
        &self.choices[0]
    }

    pub fn touches(&self, usage: &Usage) -> bool {
        self.choices.iter().flatten().any(|change| usage.chain.is_touched_by(change))
    }
}

/// A locator that a test could not get past without a person.
pub struct Trouble {
    pub usage: Usage,
    pub leftover: Leftover,
    /// The test went on all the same, so it may have passed here and will not in a plain run.
    pub was_passed_over: bool,
}

/// What a locator found where it broke.
#[derive(Clone, Default)]
pub struct Miss {
    pub count: usize,
    /// If it is not clear which of them is meant, a locator for each of the first few.
    pub alternatives: Vec<Locator>,
}

#[derive(Default)]
pub struct Findings {
    pub misses: BTreeMap<(String, String), Miss>,
    pub repairs: Vec<Repair>,
    pub troubles: Vec<Trouble>,
    /// Each locator of each test, once.
    pub uses: BTreeMap<(String, String), Usage>,
    /// What the repaired locators found, by test and locator.
    pub sightings: BTreeMap<(String, String), Sighting>,
    /// Locators, each with a page, that were waited for in vain.
    pub confirmed: BTreeSet<(String, String)>,
    /// Tests that may have run out of time while a break was confirmed, or used a withdrawn repair.
    pub disturbed: BTreeSet<String>,
    /// Those of them that are being run again.
    pub repeated: BTreeSet<String>,
    /// When a locator in `toPass` or `poll` first found nothing.
    pub first_missed: BTreeMap<(String, String), Instant>,
    /// The time spent waiting for elements that did not come.
    pub confirming: Duration,
    /// That spent on taking the pages at which locators broke, and on finding their elements there.
    pub reading: Duration,
    pub matching: Duration,
}

pub fn use_key(usage: &Usage) -> (String, String) {
    (
        usage.test.clone(),
        format!("{} {:?} {}", usage.locator, usage.made_at, usage.purpose.is_some()),
    )
}

impl Findings {
    pub fn standing(&self) -> impl Iterator<Item = (usize, &Repair)> {
        self.repairs.iter().enumerate().filter(|(_, repair)| repair.withdrawn_by.is_none())
    }

    /// Those of all standing repairs, but for one that is given `instead`.
    pub fn changes(&self, instead: Option<(usize, &[Change])>) -> Vec<Change> {
        let each = self.standing().flat_map(|(index, repair)| match instead {
            Some((replaced, changes)) if replaced == index => changes,
            _ => repair.changes(),
        });
        each.cloned().collect()
    }

    pub fn withdraw(&mut self, index: usize, by: &Usage) {
        self.repairs[index].withdrawn_by = Some(by.test_name.clone());
        self.disturbed.extend(self.repairs[index].needed_by.clone());
    }

    /// The tests whose result does not yet say how they fare with the repairs as they now are.
    pub fn unsettled_tests(&mut self, results: &Results) -> BTreeSet<String> {
        let is_untried = |(key, usage): &(&(String, String), &Usage)| {
            // A repair that fails a green test's probe shows in the proof.
            (usage.purpose.is_some() || !results.has_passed(&usage.test))
                && self
                    .standing()
                    .any(|(_, repair)| repair.touches(usage) && !repair.vetted.contains(*key))
        };
        let mut tests: BTreeSet<String> =
            self.uses.iter().filter(is_untried).map(|(key, _)| key.0.clone()).collect();
        let is_stuck = |id: &String| {
            self.troubles
                .iter()
                .any(|trouble| trouble.usage.test == *id && !trouble.was_passed_over)
        };
        let is_red =
            |id: &String| results.get(id).is_some_and(|test| test.status == Status::Failed);
        let has_failed_by_waiting = |id: &&String| is_red(id) && !is_stuck(id);
        tests.extend(self.disturbed.iter().filter(has_failed_by_waiting).cloned());
        self.repeated.extend(std::mem::take(&mut self.disturbed).into_iter().filter(is_red));
        self.first_missed.clear();
        tests
    }

    /// Before these tests run again.
    pub fn forget(&mut self, runs_again: impl Fn(&str) -> bool) {
        self.troubles.retain(|trouble| !runs_again(&trouble.usage.test));
        self.uses.retain(|key, _| !runs_again(&key.0));
    }

    /// Whether a test got through the pass only with help that no edit would give it.
    pub fn was_helped(&self, test: &str) -> bool {
        self.troubles.iter().any(|trouble| trouble.usage.test == test && trouble.was_passed_over)
            || self
                .repairs
                .iter()
                .any(|repair| repair.withdrawn_by.is_some() && repair.needed_by.contains(test))
    }

    /// The tests that need a repair, or that use an upgrade.
    pub fn served_by(&self, repair: &Repair) -> BTreeSet<String> {
        let users =
            self.uses.values().filter(|usage| repair.precedent.is_none() && repair.touches(usage));
        users.map(|usage| &usage.test).chain(&repair.needed_by).cloned().collect()
    }

    pub fn is_used_by(&self, repair: &Repair, test: &str) -> bool {
        self.uses.values().any(|usage| usage.test == test && repair.touches(usage))
    }
}
