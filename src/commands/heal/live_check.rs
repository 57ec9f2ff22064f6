//! `check --live`: finds broken locators as `heal` does, without proving or saving repairs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::locator::Locator;
use tenure_core::locator_gen::LocatorGenerator;
use tenure_core::text::{self, pluralize};

use super::diagnose::BreakContext;
use super::healer::Healer;
use super::state::{HealState, call_key};
use super::{UnresolvedCause, run_healing_passes};
use crate::runtime::playwright::{
    LocatorCall, PageError, RunContext, RunPlan, SuiteOptions, SuiteResults, TestStatus,
    WorkerConnection,
};
use crate::runtime::suite::Suite;
use crate::store::Baseline;
use crate::syntax::source::SourceLocation;
use crate::sys::error::Result;
use crate::sys::ui::Ui;

const MAX_ALTERNATIVES: usize = 3;
const MAX_CANDIDATES: usize = 40;

/// A broken locator, or a test that failed for another reason.
pub struct LiveFailure {
    pub is_locator_failure: bool,
    /// Where the locator is created, or where the test failed.
    pub place: SourceLocation,
    pub message: String,
    /// Each was seen to find one element on that page.
    pub suggestions: Vec<String>,
    pub used_at: Option<SourceLocation>,
    pub tests: BTreeSet<String>,
}

/// Returns the failures and the number of tests that ran.
pub async fn find_failures(
    options: &SuiteOptions,
    plan: RunPlan,
    ui: &dyn Ui,
) -> Result<(Vec<LiveFailure>, usize)> {
    let suite = Suite::open(options, ui).await?;
    let context = RunContext::new(suite.root(), &options.environment, &options.anchors);
    plan.overlay.iter().for_each(|(file, bytes)| context.sources.set_contents(file, bytes.clone()));
    let baseline = Baseline::load(suite.root())?;
    let healer = Healer::new(&context, &baseline)?;
    ui.announce(&format!(
        "Running the affected tests with Playwright {}",
        suite.installation.version
    ));
    let results = run_healing_passes(&suite, &healer, plan).await?;

    let mut merged: BTreeMap<(SourceLocation, bool), LiveFailure> = BTreeMap::new();
    let config: PathBuf = suite.env.project.config_file.clone().unwrap_or_default();
    for mut fail in collect_failures(&healer.state.borrow(), &results, config) {
        let tests = std::mem::take(&mut fail.tests);
        merged
            .entry((fail.place.clone(), fail.is_locator_failure))
            .or_insert(fail)
            .tests
            .extend(tests);
    }
    Ok((
        merged.into_values().collect(),
        results.count(TestStatus::Passed) + results.count(TestStatus::Failed),
    ))
}

fn collect_failures(
    state: &HealState,
    results: &SuiteResults,
    config: PathBuf,
) -> Vec<LiveFailure> {
    let of_locator = |call: &LocatorCall, detail: &str, suggestions: Vec<String>| {
        let found = match state.misses.get(&call_key(call)).map_or(0, |miss| miss.count) {
            0 => "nothing".to_owned(),
            count => pluralize(count, "element"),
        };
        let detail = detail
            .strip_prefix(&format!("it finds {found}"))
            .map_or(format!("; {detail}"), str::to_owned);
        LiveFailure {
            is_locator_failure: true,
            place: call.created_at.clone(),
            message: format!("this locator matches {found}{}", detail.trim_end_matches("; ")),
            used_at: call
                .stack
                .first()
                .filter(|at| (&at.file, at.line) != (&call.created_at.file, call.created_at.line))
                .cloned(),
            tests: [call.test_name.clone()].into(),
            suggestions,
        }
    };
    let (changes, mut all) = (state.changes(None), Vec::new());
    for repair in &state.repairs {
        let suggestion = repair
            .call
            .chain
            .locator(&[repair.changes(), &changes].concat())
            .map(|each| each.to_string());
        let mut fail = of_locator(
            &repair.call,
            &format!("it probably means {}", repair.element),
            Vec::from_iter(suggestion),
        );
        fail.tests
            .extend(repair.needed_by.iter().filter_map(|id| Some(results.get(id)?.name.clone())));
        all.push(fail);
    }
    for blocked in &state.blocked_calls {
        let (unresolved, miss) = (&blocked.unresolved, state.misses.get(&call_key(&blocked.call)));
        let alternatives = miss.iter().flat_map(|miss| &miss.alternatives).map(Locator::to_string);
        let mut fail = of_locator(
            &blocked.call,
            &unresolved.detail,
            unresolved.suggestion.iter().cloned().chain(alternatives).collect(),
        );
        if matches!(unresolved.cause, UnresolvedCause::Timing | UnresolvedCause::NetworkOrSession) {
            (fail.is_locator_failure, fail.message) = (
                false,
                format!("the test fails ({}): {}", unresolved.cause.label(), unresolved.detail),
            );
        }
        all.push(fail);
    }
    let of_test = |place: SourceLocation, error: &str, tests| {
        let message = format!(
            "the test fails: {}",
            text::excerpt(&UnresolvedCause::classify_error(error).1, 300)
        );
        LiveFailure {
            is_locator_failure: false,
            place,
            message,
            suggestions: Vec::new(),
            used_at: None,
            tests,
        }
    };
    let is_stuck = |id: &str| {
        state.blocked_calls.iter().any(|blocked| blocked.call.test == id && !blocked.was_bypassed)
    };
    let failed = results
        .tests
        .iter()
        .filter(|test| test.status == TestStatus::Failed && !is_stuck(&test.id));
    all.extend(
        failed.map(|test| of_test(test.place.clone(), &test.error, [test.name.clone()].into())),
    );
    let outside = SourceLocation { file: config, line: 1, column: 1 };
    all.extend(
        results
            .errors
            .iter()
            .filter(|_| !is_stuck(""))
            .map(|error| of_test(outside.clone(), error, BTreeSet::new())),
    );
    all
}

impl Healer<'_> {
    /// Records a unique locator for each of the first few matches of an ambiguous locator.
    pub(super) async fn record_alternatives(
        &self,
        worker: &mut WorkerConnection,
        break_context: &BreakContext<'_>,
    ) -> std::result::Result<(), PageError> {
        let BreakContext { call, segment, snapshot, .. } = *break_context;
        let generator = LocatorGenerator {
            page: &snapshot.page,
            test_id_attribute: &call.test_id_attribute,
            typed_values: &[],
        };
        let mut alternatives = Vec::new();
        for id in snapshot.found.iter().take(MAX_ALTERNATIVES).filter(|_| snapshot.found.len() > 1)
        {
            let candidates: Vec<Locator> = generator
                .for_action(*id)
                .into_iter()
                .take(MAX_CANDIDATES)
                .map(|each| each.locator)
                .collect();
            let own = worker.first_unique(snapshot, &candidates, *id).await?;
            alternatives.extend(own.map(|local| segment.before.join(&local).join(&segment.after)));
        }
        self.state.borrow_mut().misses.entry(call_key(call)).or_default().alternatives =
            alternatives;
        Ok(())
    }
}
