//! The stored form of a run, and of its test's timing.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenure_core::flow::{Certainty, Op, Step};
use tenure_core::history::{RunSummary, RunVerdict, VerdictSource};
use tenure_core::oracle::OracleFlags;

use crate::store::file::StoredFile;
use crate::store::v1::{V1, stored_as};

#[derive(Serialize, Deserialize)]
pub struct RunFile {
    #[serde(with = "V1")]
    pub run: RunSummary,
    pub details: RunDetails,
}

/// The part of a [`RunFile`] that `status` needs.
#[derive(Deserialize)]
pub struct RunHead {
    #[serde(with = "V1")]
    pub run: RunSummary,
    #[serde(default)]
    pub details: HeadDetails,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HeadDetails {
    pub format: Option<String>,
    pub start_url: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ExcuseFile {
    pub why: String,
}

impl StoredFile for ExcuseFile {
    const FIX_HINT: &str = "Delete the file, and run `tenure excuse` again.";
}

#[derive(Serialize, Deserialize)]
pub struct StoredWrite {
    pub step: usize,
    pub request: String,
    pub status: Option<u16>,
}

impl StoredFile for RunFile {
    const FIX_HINT: &str = "Restore the file, or delete it to forget that run.";
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunDetails {
    pub flow: String,
    pub format: Option<String>,
    pub goal: Option<String>,
    pub start_url: Option<String>,
    pub final_url: Option<String>,
    /// The text of the last page.
    pub outline: Option<String>,
    pub evidence: Vec<String>,
    #[serde(with = "V1")]
    pub oracle: OracleFlags,
    pub storage_state: Option<PathBuf>,
    pub steps: Vec<StoredStep>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<StoredWrite>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredStep {
    #[serde(with = "V1")]
    op: Op,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    doubt: Option<Doubt>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Doubt {
    Threw,
    Spare,
}

impl From<Step> for StoredStep {
    fn from(step: Step) -> Self {
        let doubt = match step.certainty {
            Certainty::Done => None,
            Certainty::MayHaveActed => Some(Doubt::Threw),
            Certainty::LikelyRedundant(_) => Some(Doubt::Spare),
        };
        Self { op: step.op, doubt }
    }
}

impl StoredStep {
    pub fn to_step(&self, call: usize) -> Step {
        let certainty = match self.doubt {
            None => Certainty::Done,
            Some(Doubt::Threw) => Certainty::MayHaveActed,
            Some(Doubt::Spare) => Certainty::LikelyRedundant("was probably not needed"),
        };
        Step { call, op: self.op.clone(), certainty, snapshot_before: None }
    }
}

#[derive(Serialize, Deserialize)]
pub struct TimingFile {
    pub seconds: f64,
}

impl StoredFile for TimingFile {
    const FIX_HINT: &str = "Delete the file.";
}

stored_as! {
    RunSummary => RunSummaryV1,
    RunVerdict => RunVerdictV1,
    VerdictSource => VerdictSourceV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunSummary")]
struct RunSummaryV1 {
    id: String,
    time: Timestamp,
    #[serde(with = "V1")]
    verdict: RunVerdict,
    model: Option<String>,
    steps: Option<usize>,
    seconds: Option<f64>,
    tokens: Option<u64>,
    #[serde(default)]
    route: String,
    /// It has a file of its own.
    #[serde(skip)]
    excuse: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunVerdict")]
struct RunVerdictV1 {
    passed: bool,
    #[serde(with = "V1")]
    by: VerdictSource,
    cause: Option<String>,
    detail: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "VerdictSource", rename_all = "lowercase")]
enum VerdictSourceV1 {
    Agent,
    Checks,
    Expectations,
    Replay,
    Gate,
}

#[cfg(test)]
#[test]
fn released_runs_keep_their_bytes() {
    crate::store::tests::assert_round_trips::<RunFile>("history", &[]);
}
