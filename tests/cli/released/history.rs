//! Stored runs, from `ingest` and from the gate.

use super::project::Project;

/// Each flow, and what `ingest` is given for it.
const FLOWS: [(&str, &str); 3] = [
    ("every-step", "every-step.json --goal Everything --model mock-1 --duration 12 --tokens 900"),
    (
        "browser-use",
        "browser-use.json --expect-text Done --expect-url / --forbid-text Declined --forbid-url /login",
    ),
    ("threw", "threw.jsonl"),
];

fn project() -> Project {
    let project = Project::new();
    project.inputs(&["every-step.json", "browser-use.json", "threw.jsonl"]);
    project.inputs(&["gate.json", "agent-result.json", "oracle.cjs"]);
    project.workspace.write("note.txt", "A note");
    project.workspace.write("state.json", r#"{ "cookies": [], "origins": [] }"#);
    project
}

fn ingest(arguments: &str) -> String {
    format!("ingest {arguments} --time 2024-03-01T02:00:00Z")
}

fn restore_runs(project: &Project, flow: &str) {
    project.restore_folder(&format!("stored/history/{flow}"), &format!(".tenure/history/{flow}"));
}

#[test]
fn step_1_ingest_writes_the_same_runs() {
    let project = project();
    for (flow, arguments) in FLOWS {
        project.assert_report(&format!("ingest-{flow}"), &ingest(arguments));
        project
            .assert_folder(&format!("stored/history/{flow}"), &format!(".tenure/history/{flow}"));
    }
    project.workspace.write("empty.json", "{}");
    project.assert_report("ingest-error", "ingest empty.json");
}

#[test]
fn step_1_the_gate_writes_the_same_result_and_run() {
    let project = project();
    let gate = "gate --config gate.json --agent-result agent-result.json --output result.json";
    project.assert_report("gate", gate);
    project.assert_file("stored/gate-result.json", "result.json");
    project.assert_folder("stored/history/nightly", ".tenure/history/nightly");

    let result = project.workspace.read("agent-result.json");
    project.workspace.write("agent-result.json", result.replace("true", "false"));
    project.assert_report("gate-blocked", gate);
}

#[test]
fn step_2_the_old_runs_are_counted_and_open_with_all_their_steps() {
    let project = project();
    for flow in ["every-step", "browser-use", "threw", "nightly"] {
        restore_runs(&project, flow);
    }
    project.assert_report("status", "status");
    project.assert_report("report", "report");
    // `status` reads only the head of a run. Adding the run again reads all of it.
    for (flow, arguments) in FLOWS {
        let report = project.assert_report(&format!("ingest-{flow}-again"), &ingest(arguments));
        assert_eq!(report["runs"][0]["status"], "known");
    }
}
