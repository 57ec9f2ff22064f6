//! Runs a chain under real Playwright, and intercepts each operation before it reaches the page.
//!
//! The chain's steps become one script, whose locators map back to the chain's bytes. That script
//! is observed like a suite, so chains are recorded and healed by the same code as tests.

mod by_description;
mod failure;
mod guard;
mod inspector;
mod loaded;
mod player;
mod replay;
mod request_log;
mod run;

use std::path::Path;
use std::time::Duration;

pub use failure::ChainFailure;
pub use guard::ActionVeto;
pub use inspector::PageInspector;
pub use loaded::LoadedChain;
pub use replay::{ChainReplayReport, replay, run_attempt};
pub use run::{ChainRun, ChainRunResult, Interceptor, PassThrough};
use tenure_core::anchors::Anchors;
use tenure_core::text::pattern;

pub use crate::formats::chain::ChainScript;
use crate::runtime::environment::EnvironmentOptions;
use crate::sys::files;

/// Validated settings for running chains.
#[derive(Clone, Debug, Default)]
pub struct ChainOptions {
    pub environment: EnvironmentOptions,
    pub timeout: Duration,
    pub anchors: Anchors,
    /// Extra checks to run after the last step.
    pub oracle: tenure_core::oracle::OracleFlags,
    /// The delay before each retry of a step.
    pub retry_after: Vec<Duration>,
    pub on_failure: Option<String>,
    pub is_unattended: bool,
    pub saves_crops: bool,
}

/// Whether an argument of `record` or `heal` names a chain rather than a filter for test files.
pub fn is_chain(argument: &Path) -> bool {
    let name = argument.to_string_lossy();
    let is_json = |text: String| text.trim_start().starts_with(['{', '[']);
    pattern!(r"(?i)\.json$").is_match(&name)
        || argument.is_file()
            && !pattern!(r"\.[cm]?[jt]sx?$").is_match(&name)
            && files::read_text(argument).is_ok_and(is_json)
}
