//! `ingest`, `capture`, `excuse`, `status`, `gate`, `report`, and graduating from the history.

mod capturing;
mod dashboard;
mod gating;
mod ripening;

use serde_json::Value;

use crate::healing::report;
use crate::support::Workspace;

fn days_ago(days: i64) -> String {
    (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days)).to_string()
}

#[track_caller]
fn status(project: &Workspace, flow: &str) -> Value {
    report(project, &["status", flow], 0)["flows"][0].take()
}

/// The text of every file in the history.
fn stored(project: &Workspace) -> Vec<String> {
    project
        .files()
        .iter()
        .filter(|file| file.starts_with(".tenure/history/"))
        .map(|file| project.read(file))
        .collect()
}
