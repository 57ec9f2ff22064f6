//! Plays a chain as it stands, under real Playwright, with tenure between it and the page.
//!
//! The chain's steps become one script, whose locators map back to the chain's bytes. That script
//! is observed like a suite, so chains are recorded and healed by the same code as tests.

mod described;
mod excerpt;
mod failure;
mod guard;
mod play;
mod replay;
mod script;
mod spelling;
mod stage;
mod tour;
mod traffic;
mod venue;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use failure::{Class, Failure};
pub use guard::Objection;
pub use play::{Manner, Plain, Play, Played};
pub use replay::{Replayed, attempt, replay};
pub use script::Script;
pub use stage::Stage;
use tenure_core::anchors::Anchors;
use tenure_core::text::pattern;
pub use tour::Tour;

use crate::runtime::project::RunnerArguments;

/// Checked settings for playing chains.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where the command was started.
    pub folder: PathBuf,
    pub base_url: Option<String>,
    /// The DevTools address of a browser to use.
    pub cdp: Option<String>,
    pub reset: Option<String>,
    pub storage_state: Option<PathBuf>,
    pub timeout: Duration,
    pub runner: RunnerArguments,
    pub anchors: Anchors,
    /// Further checks, for the end of the chain.
    pub oracle: tenure_core::oracle::OracleFlags,
    /// The pause before each further try of a step.
    pub retry_after: Vec<Duration>,
    pub on_failure: Option<String>,
    pub is_unattended: bool,
    pub keeps_crops: bool,
}

/// Whether an argument of `record` or `heal` names a chain rather than a filter for test files.
pub fn is_chain(argument: &Path) -> bool {
    let name = argument.to_string_lossy();
    let reads_as_json = || {
        crate::sys::files::read_text(argument)
            .is_ok_and(|text| text.trim_start().starts_with(['{', '[']))
    };
    pattern!(r"(?i)\.json$").is_match(&name)
        || argument.is_file() && !pattern!(r"\.[cm]?[jt]sx?$").is_match(&name) && reads_as_json()
}
