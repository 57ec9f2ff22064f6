//! The stored form of what a shard of `record` or `heal` leaves for `tenure merge`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tenure_core::matcher::BaselineEntry;

use super::heal::merge::TestSummary;
use super::heal::{Cause, HealReport, KeptSelector, ReportedRepair, Unresolved};
use super::record::RecordedRun;
use crate::runtime::playwright::TestStatus;
use crate::store::v1::{V1, stored_as};
use crate::store::{LocatorObservation, PendingRepair};

stored_as! {
    RecordedRun => RecordedRunV1,
    LocatorObservation => LocatorObservationV1,
    HealReport => HealReportV1,
    ReportedRepair => ReportedRepairV1,
    TestSummary => TestSummaryV1,
    TestStatus => TestStatusV1,
    Unresolved => UnresolvedV1,
    Cause => CauseV1,
    KeptSelector => KeptSelectorV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RecordedRun")]
struct RecordedRunV1 {
    #[serde(with = "V1")]
    tests: Vec<(String, TestStatus)>,
    #[serde(with = "V1")]
    observations: Vec<LocatorObservation>,
    is_unfiltered: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LocatorObservation")]
struct LocatorObservationV1 {
    file: String,
    locator: String,
    test: String,
    #[serde(rename = "sighting")]
    baseline_entry: BaselineEntry,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HealReport")]
struct HealReportV1 {
    #[serde(skip)]
    root: PathBuf,
    #[serde(skip)]
    shard_file: Option<PathBuf>,
    #[serde(skip)]
    times: [Duration; 3],
    #[serde(with = "V1")]
    tests: Vec<TestSummary>,
    playwright: String,
    has_baseline: bool,
    is_of_chains: bool,
    #[serde(with = "V1")]
    repairs: Vec<ReportedRepair>,
    diffs: Vec<(String, String)>,
    #[serde(with = "V1", rename = "leftovers")]
    unresolved: Vec<Unresolved>,
    #[serde(with = "V1")]
    kept: Vec<KeptSelector>,
    has_errors: bool,
    passed: usize,
    failed: usize,
    blocked: usize,
    flaky: Vec<String>,
    projects: Vec<String>,
    projects_not_run: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ReportedRepair")]
struct ReportedRepairV1 {
    #[serde(with = "V1")]
    repair: PendingRepair,
    is_written: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestSummary")]
struct TestSummaryV1 {
    name: String,
    file: String,
    #[serde(with = "V1")]
    status: TestStatus,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestStatus", rename_all = "camelCase")]
enum TestStatusV1 {
    Passed,
    Failed,
    Skipped,
    Blocked,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Unresolved")]
struct UnresolvedV1 {
    file: String,
    line: usize,
    #[serde(with = "V1")]
    cause: Cause,
    detail: String,
    locator: Option<String>,
    defined_at: Option<(String, usize)>,
    suggestion: Option<String>,
    tests: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cause")]
enum CauseV1 {
    Suggested,
    DifferentElement,
    Gone,
    Ambiguous,
    BehindMenu,
    Expectation,
    Timing,
    NetworkOrSession,
    NotALocator,
    NoSafeEdit,
    Rejected,
    Conflict,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "KeptSelector")]
struct KeptSelectorV1 {
    file: String,
    line: usize,
    column: usize,
    selector: String,
    reason: String,
}

#[cfg(test)]
#[test]
fn released_shards_keep_their_bytes() {
    use crate::store::shard::ShardFile;
    use crate::store::tests::assert_round_trips;
    use crate::store::v1::Stored;

    assert_round_trips::<ShardFile<Stored<RecordedRun>>>("record-shard.json", &[]);
    assert_round_trips::<ShardFile<Stored<HealReport>>>("heal-shard.json", &[]);
}
