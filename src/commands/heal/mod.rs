//! `tenure heal`: finds a suite's broken locators, repairs them, and proves the repairs.
//!
//! The suite runs with each broken locator swapped where it fails, so that one pass finds them
//! all. The edits are then proven in a plain run, and only then written.

mod absence;
mod advice;
pub mod chain;
mod delivery;
mod diagnose;
mod follow;
mod healer;
mod leftover;
mod mend;
pub mod merge;
mod patience;
mod pictures;
mod proof;
mod repair;
pub mod review;
mod settle;
mod summary;
pub mod survey;
mod upgrade;
mod vet;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use advice::{Advice, Submission};
use healer::Healer;
pub use leftover::{Cause, Leftover};
use tenure_core::text::counted;
pub use upgrade::Kept;

use crate::runtime::playwright::{Options, Plan, Results, Suite, Witness};
use crate::store::{Baseline, Pending};
use crate::sys::error::Result;
use crate::sys::ui::Audience;

/// A later pass is only for tests that met a locator before its repair was known.
const MOST_PASSES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Mode {
    pub advice: std::rc::Rc<Advice>,
    pub writes: bool,
    /// Working CSS and XPath become role locators too.
    pub modernizes: bool,
}

/// A shard's result file holds it as it serializes.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Healed {
    #[serde(skip)]
    pub root: PathBuf,
    #[serde(skip)]
    pub shard_file: Option<PathBuf>,
    /// For a suite, the time spent confirming breaks, reading their pages and matching.
    #[serde(skip)]
    pub times: [std::time::Duration; 3],
    /// Of a suite, each with the proven repairs made.
    pub tests: Vec<merge::Tested>,
    pub playwright: String,
    pub has_baseline: bool,
    /// What is counted below is chains, not tests.
    pub is_of_chains: bool,
    pub repairs: Vec<Proposed>,
    /// A unified diff for each file that the proven repairs change.
    pub diffs: Vec<(String, String)>,
    pub leftovers: Vec<Leftover>,
    /// The selectors that were not modernized.
    pub kept: Vec<Kept>,
    /// Playwright reported errors outside any test.
    pub has_errors: bool,
    /// With the proven repairs made.
    pub passed: usize,
    pub failed: usize,
    pub blocked: usize,
    /// They failed with the repairs and without, after passing once.
    pub flaky: Vec<String>,
    pub projects: Vec<String>,
    pub projects_not_run: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Proposed {
    pub repair: Pending,
    pub is_written: bool,
}

impl Healed {
    /// With the results of a further chain.
    pub fn and(mut self, more: Self) -> Self {
        self.has_baseline &= more.has_baseline;
        (self.passed, self.failed) = (self.passed + more.passed, self.failed + more.failed);
        self.repairs.extend(more.repairs);
        self.diffs.extend(more.diffs);
        self.leftovers.extend(more.leftovers);
        self.kept.extend(more.kept);
        self.notes.extend(more.notes);
        self
    }
    pub fn leaves_nothing(&self) -> bool {
        self.failed + self.blocked == 0
            && !self.has_errors
            && self.leftovers.is_empty()
            && self.repairs.iter().all(|each| each.is_written)
    }
}

pub async fn heal(options: &Options, mode: Mode, audience: &dyn Audience) -> Result<Healed> {
    let suite = Suite::open(options, audience).await?;
    let witness = Witness::new(suite.root(), &options.environment, &options.anchors);
    run(&suite, &witness, mode).await.map_err(|error| error.scrubbed(|text| witness.scrub(text)))
}

async fn run(suite: &Suite<'_>, witness: &Witness, mode: Mode) -> Result<Healed> {
    let baseline = Baseline::load(suite.root())?;
    let healer = Healer::new(witness, &baseline)?.in_mode(&mode);
    let how = if baseline.is_empty() { "without a baseline" } else { "with the recorded baseline" };
    suite.audience.announce(&format!(
        "Running the suite with Playwright {}, {how}",
        suite.installation.version
    ));
    let swapped = explore(suite, &healer, Plan::default()).await?;
    let kept = healer.adopt_upgrades(|test| swapped.has_passed(test));
    let proof = healer.prove(suite, &swapped).await?;
    let healed = Healed { kept, ..healer.settle(suite, &swapped, &proof, mode.writes)? };
    let shard_file =
        suite.options.shard.map(|shard| shard.keep(suite.root(), "heal", &healed)).transpose()?;
    Ok(Healed { shard_file, ..healed })
}

/// Returns how the tests went with their broken locators swapped.
async fn explore(suite: &Suite<'_>, healer: &Healer<'_>, plan: Plan) -> Result<Results> {
    let mut plan = Plan { watches_pages: true, ..plan };
    let mut results =
        suite.observe(&plan, healer.witness, async |line| healer.watch(line).await).await?;
    let has_tried = !results.tests.is_empty() || healer.findings.borrow().troubles.is_empty();
    if has_tried && !results.is_idle_shard(suite.options) {
        results.check_ran()?;
    }
    for _ in 1..MOST_PASSES {
        let mut again = healer.findings.borrow_mut().unsettled_tests(&results);
        again.extend(healer.upgrades.borrow_mut().unsettled_tests());
        let files: BTreeSet<PathBuf> =
            again.iter().filter_map(|id| Some(results.get(id)?.file.clone())).collect();
        if files.is_empty() {
            break;
        }
        suite.audience.announce(&format!(
            "Running {} again, to try the repairs on every caller",
            counted(files.len(), "file")
        ));
        let runs_again = |id: &str| results.get(id).is_some_and(|test| files.contains(&test.file));
        healer.findings.borrow_mut().forget(runs_again);
        healer.upgrades.borrow_mut().forget(runs_again);
        plan.files = Some(files.into_iter().collect());
        results.update(
            suite.observe(&plan, healer.witness, async |line| healer.watch(line).await).await?,
        );
    }
    Ok(results)
}
