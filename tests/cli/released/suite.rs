//! A suite's baseline, repairs and shards.

use super::project::{Project, parse};
use crate::support::{assert_has, assert_lacks};

const TEST: &str = "tests/shop.spec.ts";
const BASELINE: &str = ".tenure/baseline/tests/shop.spec.ts.json";
const RECORD_SHARD: &str = ".tenure/shards/record-1-of-1.json";
const HEAL_SHARD: &str = ".tenure/shards/heal-1-of-1.json";

fn project() -> Project {
    let project = Project::new();
    project.restore("inputs/shop.spec.ts.txt", TEST);
    project
}

#[test]
fn step_1_record_writes_the_same_shard() {
    let project = project();
    project.assert_report("record-shard", "record --shard 1/1");
    project.assert_file("stored/record-shard.json", RECORD_SHARD);
}

#[test]
fn step_2_the_old_record_shard_merges_into_the_same_baseline() {
    let project = project();
    project.restore("stored/record-shard.json", RECORD_SHARD);
    project.assert_report("merge-record", "merge");
    project.assert_file("stored/suite-baseline.json", BASELINE);
}

#[test]
fn step_3_the_old_baseline_heals_and_suggests_a_rewording() {
    let project = project();
    project.restore("stored/suite-baseline.json", BASELINE);
    project.redesign();
    let report = parse(&project.tenure("heal --write --format json").stdout);
    let outcomes = [0, 1].map(|index| &report["repairs"][index]["outcome"]);
    assert_eq!(outcomes, ["suggested", "safe"], "{report:#}");
    assert_has(report["repairs"][0]["new"].as_str().unwrap(), "Send out");
    assert_has(&project.workspace.read(TEST), "Log in");
}

#[test]
fn step_3_a_new_baseline_gives_the_same_report_and_repairs() {
    let project = project();
    project.tenure("record").exits(0);
    project.redesign();
    let report = project.assert_report("heal", "heal");
    assert_has(report["repairs"][0]["new"].as_str().unwrap(), "Send out");
    project.assert_folder("stored/pending", ".tenure/local/pending");
    project.assert_folder("stored/heals", ".tenure/local/heals");
}

#[test]
fn step_4_the_old_pending_repairs_are_listed_accepted_and_rejected() {
    let project = project();
    project.restore("stored/suite-baseline.json", BASELINE);
    project.restore_folder("stored/pending", ".tenure/local/pending");
    let listed = project.assert_report("review-list", "review");
    let id = |index: usize| listed["repairs"][index]["id"].as_str().unwrap();
    project.assert_report("review", &format!("review --accept {} --reject {}", id(0), id(1)));
    assert_has(&project.workspace.read(TEST), "Send out");
    assert_lacks(&project.workspace.read(TEST), "Log in");
    assert_has(&project.workspace.read(BASELINE), "name: 'Send out'");
    project.assert_folder("stored/accepted", ".tenure/accepted");
    project.assert_folder("stored/rejected", ".tenure/rejected");
}

#[test]
fn step_4_the_old_heals_are_on_the_dashboard() {
    let project = project();
    project.restore_folder("stored/heals", ".tenure/local/heals");
    project.assert_report("report-heals", "report");
    let dashboard = project.workspace.read("tenure-report.html");
    for part in ["Send out", "Log in", "data:image/jpeg;base64,"] {
        assert_has(&dashboard, part);
    }
}

#[test]
fn step_5_the_old_acceptance_and_rejection_hold_without_a_baseline() {
    let project = project();
    project.restore_folder("stored/accepted", ".tenure/accepted");
    project.restore_folder("stored/rejected", ".tenure/rejected");
    project.redesign();
    let report = project.assert_report("heal-shard", "heal --shard 1/1 --modernize");
    assert_has(report["repairs"][0]["new"].as_str().unwrap(), "Send out");
    assert_eq!(report["leftovers"][0]["cause"], "repair rejected");
    project.assert_file("stored/heal-shard.json", HEAL_SHARD);
}

#[test]
fn step_6_the_old_heal_shard_is_merged_and_written() {
    let project = project();
    project.restore("stored/heal-shard.json", HEAL_SHARD);
    project.redesign();
    // Only the repaired test: the other would spend its timeout on the rejected repair.
    project.assert_output("merge-heal", "merge --write --format json -- --grep ships");
    assert_has(&project.workspace.read(TEST), "Send out");
}
