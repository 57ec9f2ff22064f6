//! `check --live`: finds broken locators as `heal` does, without proving or saving repairs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::text::pluralize;

use super::healer::Healer;
use super::state::{BlockedCall, HealState, call_key};
use super::summary::short_error;
use super::{Cause, Unresolved, run_healing_passes};
use crate::runtime::playwright::TestStatus::{Failed, Passed};
use crate::runtime::playwright::{LocatorCall, RunContext, RunPlan, SuiteOptions, SuiteResults};
use crate::runtime::suite::Suite;
use crate::store::Baseline;
use crate::syntax::source::SourceLocation;
use crate::sys::error::Result;
use crate::sys::ui::Ui;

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
    let version = &suite.installation.version;
    ui.announce(&format!("Running the affected tests with Playwright {version}"));
    let results = run_healing_passes(&suite, &healer, plan).await?;

    let mut merged: BTreeMap<(SourceLocation, bool), LiveFailure> = BTreeMap::new();
    let config: PathBuf = suite.env.project.config_file.clone().unwrap_or_default();
    let state = healer.state();
    let all = locator_failures(&state, &results).into_iter();
    for mut failure in all.chain(other_failures(&state, &results, config)) {
        let tests = std::mem::take(&mut failure.tests);
        let key = (failure.place.clone(), failure.is_locator_failure);
        merged.entry(key).or_insert(failure).tests.extend(tests);
    }
    Ok((merged.into_values().collect(), results.count(Passed) + results.count(Failed)))
}

fn locator_failures(state: &HealState, results: &SuiteResults) -> Vec<LiveFailure> {
    let failure_at = |call: &LocatorCall, detail: &str| {
        let found = match state.misses.get(&call_key(call)).map_or(0, |miss| miss.count) {
            0 => "nothing".to_owned(),
            count => pluralize(count, "element"),
        };
        let rest = detail.strip_prefix(&format!("it finds {found}"));
        let detail = rest.map_or(format!("; {detail}"), str::to_owned);
        let place = call.created_at.clone();
        let used_at =
            call.stack.first().filter(|at| at.file != place.file || at.line != place.line).cloned();
        LiveFailure {
            is_locator_failure: true,
            place,
            message: format!("this locator matches {found}{}", detail.trim_end_matches("; ")),
            suggestions: Vec::new(),
            used_at,
            tests: [call.test_name.clone()].into(),
        }
    };
    let changes = state.changes();
    let mut all = Vec::new();
    for repair in &state.repairs {
        let detail = match &repair.suggested_because {
            Some(reason) => format!("it may be {}: {reason}", repair.element),
            None => format!("it means {}", repair.element),
        };
        let mut failure = failure_at(&repair.call, &detail);
        let repaired = repair.call.chain.locator(&[repair.changes(), &changes].concat());
        failure.suggestions.extend(repaired.map(|each| each.to_string()));
        let tests = repair.needed_by.iter().filter_map(|id| results.get(id));
        failure.tests.extend(tests.map(|test| test.name.clone()));
        all.push(failure);
    }
    for BlockedCall { call, unresolved, .. } in &state.blocked_calls {
        let Unresolved { cause, detail, suggestion, .. } = unresolved;
        let mut failure = failure_at(call, detail);
        failure.suggestions.extend(suggestion.clone());
        if let Some(miss) = state.misses.get(&call_key(call)) {
            failure.suggestions.extend(miss.alternatives.clone());
        }
        if let Some(suggested) =
            state.suggestions.get(&call_key(call)).filter(|_| *cause == Cause::Suggested)
        {
            failure
                .suggestions
                .extend(suggested.alternatives.iter().map(|(it, _)| it.locator.clone()));
        }
        if *cause == Cause::DifferentElement {
            failure.message = format!("this locator matches a different element: {detail}");
        }
        if cause.is_page_problem() {
            failure.is_locator_failure = false;
            failure.message = format!("the test fails ({}): {detail}", cause.label());
        }
        all.push(failure);
    }
    all
}

/// Errors outside any test are placed in the `config`.
fn other_failures(state: &HealState, results: &SuiteResults, config: PathBuf) -> Vec<LiveFailure> {
    let failure = |place: &SourceLocation, error: &str, test: Option<&String>| LiveFailure {
        is_locator_failure: false,
        place: place.clone(),
        message: format!("the test fails: {}", short_error(error)),
        suggestions: Vec::new(),
        used_at: None,
        tests: test.into_iter().cloned().collect(),
    };
    let failed = results.tests.iter().filter(|it| it.status == Failed && !state.is_stuck(&it.id));
    let mut all: Vec<_> = failed.map(|it| failure(&it.place, &it.error, Some(&it.name))).collect();
    if !state.is_stuck("") {
        let outside = SourceLocation { file: config, line: 1, column: 1 };
        all.extend(results.errors.iter().map(|error| failure(&outside, error, None)));
    }
    all
}
