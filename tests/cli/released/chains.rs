//! Chains with their baseline, named waits, attempts and runs, under every setting.

use super::project::{Project, parse};
use crate::support::assert_has;

const BASELINE: &str = ".tenure/baseline/ship.json.json";
const ATTEMPTS: &str = ".tenure/local/attempts";

fn project() -> Project {
    let project = Project::with_settings();
    project.inputs(&["ship.json", "close-account.json"]);
    project.restore("inputs/waits.yaml", "specs/waits.yaml");
    project
}

#[test]
fn step_1_record_writes_the_same_baseline() {
    let project = project();
    project.assert_report("record-chain", "record ship.json");
    project.assert_file("stored/chain-baseline.json", BASELINE);
    assert_has(&project.workspace.read("reset.log"), "reset");
}

#[test]
fn step_1_replay_writes_the_same_run_and_attempts() {
    let project = project();
    project.assert_report("replay", "replay close-account.json --unattended");
    assert!(project.site.received().is_empty(), "the avoided button is not clicked");
    assert_has(&project.workspace.read("failure.log"), "failed");
    project.assert_folder("stored/attempts", ATTEMPTS);

    // Each replay has an id of its own.
    let file = project.names_in("nightly/close-account").remove(0);
    let run = project.workspace.read(&format!("nightly/close-account/{file}"));
    let run = run.replace(file.trim_end_matches(".json"), "0000000000000000");
    project.assert_matches("stored/history/close-account/0000000000000000.json", &run);
}

#[test]
fn step_2_a_renewed_baseline_heals_a_renamed_button() {
    let project = project();
    project.restore("stored/chain-baseline.json", BASELINE);
    project.tenure("record ship.json").exits(0);
    project.redesign();
    let chain = project.workspace.read("ship.json");
    project.assert_report("heal-chain", "heal ship.json");
    project.assert_folder("stored/chain-pending", ".tenure/local/pending");

    project.restore_folder("stored/chain-pending", ".tenure/local/pending");
    project.tenure("review --accept-proven").exits(0);
    assert_eq!(project.workspace.read("ship.json"), chain.replace("Dispatch", "Send out"));
}

#[test]
fn step_2_the_old_attempts_and_run_are_counted() {
    let project = project();
    project.restore_folder("stored/history/close-account", "nightly/close-account");
    // The rest of this report depends on how long ago the run failed.
    let status = parse(&project.tenure("status --format json").stdout);
    assert_eq!(status["flows"][0]["last_run"]["judge"], "replay");
    assert_eq!(status["flows"][0]["last_run"]["verdict"], "failed");

    // A count holds for its own day alone, and ends the attempts at three.
    project.restore_folder("stored/attempts", ATTEMPTS);
    let path = format!("{ATTEMPTS}/{}", project.names_in(ATTEMPTS)[0]);
    let mut count = parse(&project.workspace.read(&path));
    count["day"] = jiff::ZonedDateTime::now().date().to_string().into();
    count["failures"] = 3.into();
    project.workspace.write(&path, count.to_string());
    let report = project.assert_report("replay-refused", "replay close-account.json --unattended");
    assert_eq!(report["chains"][0]["kind"], "attempts-ended");
}
