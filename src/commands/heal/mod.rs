//! `tenure heal`: finds a suite's broken locators, repairs them, and proves the repairs.
//!
//! The suite runs with each broken locator swapped where it fails, so that one pass finds them
//! all. Only safe repairs are swapped in, and reworded elements that are on trial. The edits are
//! then proven in a plain run, and only then written.

mod assist;
mod build_repair;
pub mod chain;
mod commit;
mod contradictions;
mod diagnose;
mod drift;
mod dump_cases;
mod finish;
mod healer;
pub mod live_check;
pub mod merge;
mod missing;
mod modernize;
mod optional_calls;
mod other_callers;
mod proof;
mod reach;
pub mod review;
mod screenshots;
mod state;
mod steps;
mod suggest;
mod summary;
mod sync_spec;
mod trials;
mod unresolved;
mod validate;
mod wait;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use assist::{AgentSubmission, Assistance};
use healer::Healer;
pub use modernize::KeptSelector;
use tenure_core::text::pluralize;
pub use unresolved::{Cause, Unresolved};

use crate::runtime::playwright::{PageError, RunContext, RunPlan, SuiteOptions, SuiteResults};
use crate::runtime::suite::Suite;
use crate::store::{Baseline, PendingRepair, RepairStore};
use crate::sys::error::Result;
use crate::sys::ui::Ui;

type PageResult<T> = std::result::Result<T, PageError>;

/// Later passes rerun only the tests that used a locator before its repair was known.
const MAX_PASSES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct HealMode {
    pub assistance: std::rc::Rc<Assistance>,
    pub writes: bool,
    /// Working CSS and XPath become role locators too.
    pub modernizes: bool,
    /// A person decides on each break that is not safe.
    pub is_interactive: bool,
    /// Where to save each break as a case.
    pub case_folder: Option<PathBuf>,
}

/// The result of `tenure heal`.
#[derive(Debug, Default)]
pub struct HealReport {
    pub root: PathBuf,
    pub shard_file: Option<PathBuf>,
    /// For a suite, the time spent confirming breaks, reading their pages and matching.
    pub times: [std::time::Duration; 3],
    /// For a suite, each test's status with the proven repairs applied.
    pub tests: Vec<merge::TestSummary>,
    pub playwright: String,
    pub has_baseline: bool,
    /// The counts below are of chains, not tests.
    pub is_of_chains: bool,
    pub repairs: Vec<ReportedRepair>,
    /// A unified diff for each file that the proven repairs change.
    pub diffs: Vec<(String, String)>,
    pub unresolved: Vec<Unresolved>,
    /// The selectors that were not modernized.
    pub kept: Vec<KeptSelector>,
    /// Playwright reported errors outside any test.
    pub has_errors: bool,
    /// Counted with the proven repairs applied.
    pub passed: usize,
    pub failed: usize,
    pub blocked: usize,
    /// Tests that passed once, then failed both with and without the repairs.
    pub flaky: Vec<String>,
    pub projects: Vec<String>,
    pub projects_not_run: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct ReportedRepair {
    pub repair: PendingRepair,
    pub is_written: bool,
}

impl HealReport {
    /// Adds the results of another chain.
    pub fn merge(mut self, more: Self) -> Self {
        self.has_baseline &= more.has_baseline;
        self.passed += more.passed;
        self.failed += more.failed;
        self.repairs.extend(more.repairs);
        self.diffs.extend(more.diffs);
        self.unresolved.extend(more.unresolved);
        self.kept.extend(more.kept);
        self.notes.extend(more.notes);
        self
    }

    pub fn is_fully_healed(&self) -> bool {
        self.failed + self.blocked == 0
            && !self.has_errors
            && self.unresolved.is_empty()
            && self.repairs.iter().all(|each| each.is_written)
    }
}

pub async fn heal(options: &SuiteOptions, mode: HealMode, ui: &dyn Ui) -> Result<HealReport> {
    let suite = &Suite::open(options, ui).await?;
    let context = &RunContext::new(suite.root(), &options.environment, &options.anchors);
    let baseline = Baseline::load(suite.root())?;
    let mut healer = Healer::new(context, &baseline)?.with_mode(&mode);
    if mode.is_interactive {
        let is_headed = options.runner.rest.iter().any(|it| it == "--headed");
        healer.person = Some(assist::Person::new(ui, is_headed, &RepairStore::new(suite.root()))?);
    }
    let how = if baseline.is_empty() { "without a baseline" } else { "with the recorded baseline" };
    let version = &suite.installation.version;
    ui.announce(&format!("Running the suite with Playwright {version}, {how}"));
    let whole = other_callers::WholeSuite::list(suite, &healer).await?;
    let mut swapped = run_healing_passes(suite, &healer, RunPlan::default()).await?;
    healer.save_cases()?.iter().for_each(|note| suite.ui.announce(note));
    let kept = healer.adopt_replacements(|test| swapped.has_passed(test));
    if let Some(whole) = whole {
        whole.try_other_callers(suite, &healer, &mut swapped).await?;
    }
    let proof = proof::Prover { healer: &healer, suite, swapped: &swapped }.prove().await?;
    healer.state_mut().forget_unselected_tests(&swapped);
    let healed = HealReport { kept, ..healer.finish(suite, &swapped, &proof, mode.writes)? };
    let saved = options.shard.map(|shard| shard.save_result(suite.root(), "heal", &healed));
    Ok(HealReport { shard_file: saved.transpose()?, ..healed })
}

/// Runs the suite with broken locators swapped, rerunning tests as needed. Returns the results.
async fn run_healing_passes(
    suite: &Suite<'_>,
    healer: &Healer<'_>,
    plan: RunPlan,
) -> Result<SuiteResults> {
    let mut plan = RunPlan { watches_pages: true, has_one_worker: healer.person.is_some(), ..plan };
    let observe = async |worker| healer.handle_call(worker).await;
    let run = async |plan: &RunPlan| {
        let results = suite.run_observed(plan, healer.context, &observe).await;
        healer.end_trials();
        healer.context.traffic.clear();
        results
    };
    let mut results = run(&plan).await?;
    let has_tried = !results.tests.is_empty() || healer.state().blocked_calls.is_empty();
    if has_tried && !plan.may_be_empty && !results.is_empty_shard(suite.options) {
        results.ensure_tests_ran()?;
    }
    for _ in 1..MAX_PASSES {
        let mut again = healer.state_mut().take_tests_to_rerun(&results);
        again.extend(healer.modernizations.borrow_mut().take_tests_to_rerun());
        let files: BTreeSet<PathBuf> =
            again.iter().filter_map(|id| Some(results.get(id)?.file.clone())).collect();
        if files.is_empty() {
            break;
        }
        let count = pluralize(files.len(), "file");
        suite.ui.announce(&format!("Running {count} again, to try the repairs on every caller"));
        let runs_again = |id: &str| results.get(id).is_some_and(|test| files.contains(&test.file));
        healer.state_mut().reset_tests(runs_again);
        healer.modernizations.borrow_mut().reset_tests(runs_again);
        plan.files = Some(files.into_iter().collect());
        results.update(run(&plan).await?);
    }
    Ok(results)
}
