//! Specs, tests and their ledgers, and the values that a template sees.

use sha2::{Digest, Sha256};

use super::project::{Project, golden, parse};
use crate::support::{assert_has, assert_lacks, repository};

/// Each golden file, and its place in a project.
const GRADUATED: [(&str, &str); 3] = [
    ("stored/graduated/ledger.json", ".tenure/graduated/order.json"),
    ("stored/graduated/test.ts.txt", "tests/order.spec.ts"),
    ("stored/graduated/script.json", "nightly/order/script.json"),
];
const GENERATED: [(&str, &str); 2] = [
    ("stored/generated/ledger.json", ".tenure/graduated/ship.json"),
    ("stored/generated/test.ts.txt", "tests/ship.spec.ts"),
];
const SPEC: &str = "stored/graduated/spec.md";

fn restore_written_spec(project: &Project) {
    project.restore("inputs/ship.md", "specs/ship.md");
    project.restore("inputs/waits.yaml", "specs/waits.yaml");
}

/// Today's test also checks the status of a response that it waits for.
fn without_status(text: &str) -> String {
    text.replace("expect((await answered).ok()).toBe(true);", "await answered;")
}

/// That check also gives the test another digest.
#[track_caller]
fn assert_as_released(project: &Project, files: &[(&str, &str)]) {
    let digest = |text: &str| {
        String::from_iter(Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")))
    };
    let test = project.workspace.read(files[1].1);
    for (name, path) in files {
        let today = without_status(&project.workspace.read(path));
        project
            .assert_matches(name, &today.replace(&digest(&test), &digest(&without_status(&test))));
    }
}

/// The overview above them is prose.
fn scenarios(spec: &str) -> &str {
    spec.split_once("## Test Scenarios").unwrap().1
}

/// The names in the first column of the reference's table of template values.
fn documented_values() -> Vec<String> {
    let reference = std::fs::read_to_string(repository().join("docs/reference.md")).unwrap();
    let section = reference.split_once("## Templates").unwrap().1.split("\n## ").next().unwrap();
    let cells = section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let names = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    // The released templates cannot know a value that came after them.
    names.filter(|name| *name != "helpers").map(str::to_owned).collect()
}

#[test]
fn step_1_ingest_writes_the_same_runs() {
    let project = Project::with_settings();
    project.inputs(&["order-1.json", "order-2.json"]);
    project.tenure("ingest order-1.json --time 2024-03-01T02:00:00Z").exits(0);
    project.assert_report("graduate-refused", "graduate order");
    project.tenure("ingest order-2.json --time 2024-03-02T02:00:00Z").exits(0);
    project.assert_folder("stored/history/order", "nightly/order");
    project.assert_report("status-ready", "status");
}

#[test]
fn step_1_generate_writes_the_same_test_and_ledger() {
    let project = Project::with_settings();
    restore_written_spec(&project);
    project.workspace.write("specs/vague.md", "# Vague\n\n## Vague\n\n1. Go to /\n2. Ponder\n");
    project.assert_report("generate", "generate");
    assert_as_released(&project, &GENERATED);
}

/// The templates are the released ones, and end in a line for each value.
#[test]
fn step_2_the_old_runs_graduate_through_templates_that_see_every_value() {
    let project = Project::with_settings();
    project.restore_folder("stored/history/order", "nightly/order");
    for template in ["spec.md.jinja", "test.spec.ts.jinja"] {
        project.restore(&format!("inputs/{template}"), &format!("own-templates/{template}"));
    }
    project.assert_report("graduate", "graduate order");
    assert_as_released(&project, &GRADUATED);
    let spec = without_status(&project.workspace.read("specs/order.md"));
    assert_eq!(scenarios(&spec), scenarios(&golden(SPEC, &spec)));

    let (test, values) = (project.workspace.read("tests/order.spec.ts"), documented_values());
    assert!(values.len() >= 18, "{values:?}");
    for value in values {
        assert_has(&test, &format!("// value {value}"));
    }
    // An undefined value prints as nothing.
    assert_lacks(&test, ": \n");
}

#[test]
fn step_3_the_old_ledgers_are_in_step_and_notice_edits() {
    let project = Project::with_settings();
    restore_written_spec(&project);
    project.restore(SPEC, "specs/order.md");
    project.restore_folder("stored/history/order", "nightly/order");
    for (name, path) in GRADUATED.into_iter().chain(GENERATED) {
        project.restore(name, path);
    }
    let report = project.assert_report("generate-check", "generate --check");
    assert_eq!(report["tests"][0]["status"], "in-step");
    assert_eq!(report["tests"][1]["status"], "in-step");
    project.assert_report("status-graduated", "status");

    // The dashboard is the one reader of the script's time.
    project.tenure("report").exits(0);
    let seconds = &parse(&project.workspace.read("nightly/order/script.json"))["seconds"];
    assert_has(&project.workspace.read("tenure-report.html"), &format!(">{seconds} s<"));

    let waits = project.workspace.read("specs/waits.yaml");
    project.workspace.write("specs/waits.yaml", waits.replace("Declined", "Refused"));
    project.workspace.write("tests/order.spec.ts", "// edited\n");
    project.assert_report("generate-check-drifted", "generate --check");
}
