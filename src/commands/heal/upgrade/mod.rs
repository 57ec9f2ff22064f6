//! Respells working CSS and XPath by role or wording.
//!
//! The tests go on with their own locators. An upgrade is only compared with them, at every use,
//! and becomes a repair if it found the same elements each time.

mod meaning;
mod propose;
mod vet;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tenure_core::locator::anatomy::Syntax;
use tenure_core::locator::{Locator, Part};

use super::healer::Healer;
use super::repair::{Repair, use_key};
use crate::runtime::playwright::{Line, Usage};

/// A file of the project, and the offset where a selector is defined.
type Definition = (String, usize);

/// A selector that stays as it is.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Kept {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub selector: String,
    pub reason: String,
}

struct Met {
    kept: Kept,
    /// Its elements were looked at, so that it need not be tried again.
    was_tried: bool,
    upgrade: Option<Repair>,
}

#[derive(Default)]
pub struct Upgrades {
    met: BTreeMap<Definition, Met>,
    /// Each locator of each test, with the upgrades that were compared at every use of it.
    visits: BTreeMap<(String, String), (Usage, BTreeSet<Definition>)>,
    /// The tests are being run again, for the upgrades that are known.
    is_closed: bool,
}

pub fn is_css_or_xpath(selector: &str) -> bool {
    let steps = Locator::from(Part::Selector(selector.to_owned())).steps();
    steps.iter().any(|step| matches!(step.syntax, Syntax::Css | Syntax::XPath))
}

/// It waits for a state, so the moment that counts is when it ends.
fn awaits(line: &Line, usage: &Usage) -> bool {
    usage.is_assertion || line.method().starts_with("waitFor")
}

impl Upgrades {
    fn touching(&self, usage: &Usage) -> Vec<Definition> {
        let touches = |met: &Met| met.upgrade.as_ref().is_some_and(|each| each.touches(usage));
        self.met.iter().filter(|(_, met)| touches(met)).map(|(place, _)| place.clone()).collect()
    }

    fn visit(&mut self, usage: &Usage, compared: BTreeSet<Definition>) {
        let known =
            self.visits.entry(use_key(usage)).or_insert_with(|| (usage.clone(), compared.clone()));
        known.1.retain(|place| compared.contains(place));
    }

    /// Each upgrade with each use at which it was not compared.
    fn gaps(&self) -> Vec<(Definition, &Usage)> {
        let each = self.visits.values().flat_map(|(usage, compared)| {
            let missed = self.touching(usage).into_iter().filter(|place| !compared.contains(place));
            missed.map(move |place| (place, usage))
        });
        each.collect()
    }

    fn give_up(&mut self, place: &Definition, reason: String) {
        if let Some(met) = self.met.get_mut(place) {
            (met.upgrade, met.was_tried, met.kept.reason) = (None, true, reason);
        }
    }

    /// The tests that used a selector before its upgrade was known. They get one more run.
    pub fn unsettled_tests(&mut self) -> BTreeSet<String> {
        if self.is_closed {
            return BTreeSet::new();
        }
        let tests: BTreeSet<String> =
            self.gaps().into_iter().map(|(_, usage)| usage.test.clone()).collect();
        self.is_closed = !tests.is_empty();
        tests
    }

    /// Before these tests run again. A global setup runs with any of them.
    pub fn forget(&mut self, runs_again: impl Fn(&str) -> bool) {
        self.visits.retain(|key, _| !key.0.is_empty() && !runs_again(&key.0));
    }
}

impl Healer<'_> {
    /// `is_wanted` picks the selectors to respell. Returns the time that this took from the test.
    pub async fn upgrade_before(
        &self,
        line: &mut Line,
        usage: &Usage,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Duration {
        let began = Instant::now();
        self.propose_upgrades(line, usage, is_wanted).await;
        let compared = self.compare_upgrades(line, usage, !awaits(line, usage)).await;
        if !awaits(line, usage) {
            self.upgrades.borrow_mut().visit(usage, compared);
        }
        began.elapsed()
    }

    pub async fn upgrade_after(
        &self,
        line: &mut Line,
        usage: &Usage,
        is_wanted: &dyn Fn(&str) -> bool,
    ) {
        if awaits(line, usage) {
            self.propose_upgrades(line, usage, is_wanted).await;
            let compared = self.compare_upgrades(line, usage, true).await;
            self.upgrades.borrow_mut().visit(usage, compared);
        }
    }

    /// Makes repairs of the upgrades that held. Returns the selectors that stay.
    pub fn adopt_upgrades(&self, has_passed: impl Fn(&str) -> bool) -> Vec<Kept> {
        let (mut upgrades, mut findings) = (self.upgrades.take(), self.findings.borrow_mut());
        let gaps: Vec<(Definition, String)> = upgrades
            .gaps()
            .into_iter()
            .map(|(place, usage)| (place, usage.test_name.clone()))
            .collect();
        for (place, test) in gaps {
            upgrades.give_up(&place, format!("one of its uses in {test} could not be compared"));
        }
        let mut all = Vec::new();
        for Met { mut kept, upgrade, .. } in upgrades.met.into_values() {
            if let Some(upgrade) = upgrade {
                let made = findings.changes(None);
                let mut users = upgrades
                    .visits
                    .values()
                    .map(|visit| &visit.0)
                    .filter(|usage| upgrade.touches(usage));
                if upgrade
                    .changes()
                    .iter()
                    .any(|own| made.iter().any(|other| other.splice.overlaps(&own.splice)))
                {
                    continue;
                }
                if users.any(|usage| usage.test.is_empty() || has_passed(&usage.test)) {
                    findings.repairs.push(upgrade);
                    continue;
                }
                kept.reason = "every test that uses it fails".to_owned();
            }
            let scrub = |text: &str| self.witness.scrub(text);
            all.push(Kept { selector: scrub(&kept.selector), reason: scrub(&kept.reason), ..kept });
        }
        all
    }
}
