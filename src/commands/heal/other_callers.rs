//! A filter selects the tests to heal, but an edit to shared code changes other tests too. So those
//! are run as well, to try the repairs on every caller. What else is broken in them is left alone.

use std::collections::BTreeSet;

use tenure_core::text::pluralize;

use super::healer::Healer;
use super::reach::Reach;
use super::run_healing_passes;
use super::state::Repair;
use crate::runtime::playwright::TestStatus::Skipped;
use crate::runtime::playwright::{RunPlan, SuiteResults, TestResult};
use crate::runtime::suite::Suite;
use crate::sys::error::Result;

/// Every test of the project, whether or not the filter selects it.
pub struct WholeSuite {
    listed: SuiteResults,
    reach: Reach,
}

impl WholeSuite {
    /// `None` if there is no filter. The shards of a run are [proven together](super::merge).
    pub async fn list(suite: &Suite<'_>, healer: &Healer<'_>) -> Result<Option<Self>> {
        if suite.options.is_unfiltered() || suite.options.shard.is_some() {
            return Ok(None);
        }
        let listed = suite.list_all().await?;
        // This also reads their files, so that every use of a constant is known before it is edited.
        Ok(Some(Self { reach: healer.reach(suite, &listed), listed }))
    }

    /// The tests that a repair's edits can reach. An edit inside a test reaches only that test.
    fn reached_by(&self, repair: &Repair, healer: &Healer) -> Vec<&TestResult> {
        let mut all = Vec::new();
        for splice in repair.changes().iter().map(|change| &change.splice) {
            let source = healer.context.sources.get(&splice.file);
            let lines = source.and_then(|file| file.enclosing_test_lines(splice.range.start));
            let files = BTreeSet::from_iter(self.reach.test_files(&splice.file));
            let is_own = |test: &&TestResult| {
                test.place.file == splice.file
                    && lines.as_ref().is_some_and(|it| it.contains(&test.place.line))
            };
            let own = Vec::from_iter(self.listed.tests.iter().filter(is_own));
            let importers = self.listed.tests.iter().filter(|test| files.contains(&test.file));
            all.extend(if own.is_empty() { importers.collect() } else { own });
        }
        all.retain(|test| test.status != Skipped && !test.is_setup);
        all
    }

    /// Runs the tests that the repairs reach and that are not yet in `swapped`, and adds them. A
    /// repair waits for review if one of them cannot be run.
    pub async fn try_other_callers(
        &self,
        suite: &Suite<'_>,
        healer: &Healer<'_>,
        swapped: &mut SuiteResults,
    ) -> Result<()> {
        let repairs = healer.state().repairs.clone();
        let active = repairs.iter().filter(|repair| repair.withdrawn_by.is_none());
        let mut others = Vec::from_iter(active.flat_map(|repair| self.reached_by(repair, healer)));
        others.retain(|test| !swapped.has_in_any_project(test));
        let files = BTreeSet::from_iter(others.iter().map(|test| test.file.clone()));
        if !files.is_empty() {
            let count = pluralize(files.len(), "file");
            suite.ui.announce(&format!(
                "Running other tests in {count}, since they can reach the edited code"
            ));
            let ids = BTreeSet::from_iter(
                others.iter().copied().chain(&swapped.tests).map(|it| it.id.clone()),
            );
            healer.person.iter().for_each(|person| person.is_done.set(true));
            suite.select_instead(&self.listed, &ids);
            let runs_again =
                |id: &str| swapped.get(id).is_some_and(|test| files.contains(&test.file));
            healer.state_mut().reset_tests(runs_again);
            let plan = RunPlan {
                files: Some(files.into_iter().collect()),
                may_be_empty: true,
                ..RunPlan::default()
            };
            let more = run_healing_passes(suite, healer, plan).await?;
            let added = Vec::from_iter(
                more.tests.iter().filter(|it| swapped.get(&it.id).is_none()).cloned(),
            );
            swapped.update(more);
            let mut state = healer.state_mut();
            state.unselected_tests.extend(added.iter().map(|test| test.id.clone()));
            state.repairs[repairs.len()..].iter_mut().for_each(Repair::discard);
            swapped.tests.extend(added);
        }
        for index in 0..repairs.len() {
            let repair = healer.state().repairs[index].clone();
            if let Some(reason) = self.why_untried(&repair, healer, swapped) {
                healer.state_mut().repairs[index].held_because.get_or_insert(reason);
            }
        }
        Ok(())
    }

    fn why_untried(
        &self,
        repair: &Repair,
        healer: &Healer,
        swapped: &SuiteResults,
    ) -> Option<String> {
        if let Some(error) = self.listed.errors.first() {
            let error = error.lines().next().unwrap_or_default();
            return Some(format!(
                "other tests may use it, and Playwright could not list them: {error}"
            ));
        }
        let left_out = self
            .reached_by(repair, healer)
            .into_iter()
            .find(|test| !swapped.has_in_any_project(test))?;
        Some(format!(
            "{} may use it, and the arguments after -- leave that test out",
            left_out.name
        ))
    }
}

impl Healer<'_> {
    pub fn reach(&self, suite: &Suite, results: &SuiteResults) -> Reach {
        let setups = results.tests.iter().filter(|test| test.is_setup).map(|test| &test.file);
        let files = results.tests.iter().map(|test| &test.file);
        Reach::new(&self.context.sources, files, setups.chain(&suite.env.project.config_file))
    }
}
