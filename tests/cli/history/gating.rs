//! `tenure gate`, with real oracles and agents as small Node scripts.

use serde_json::{Value, json};

use super::{status, stored};
use crate::support::{Reply, Run, Site, Workspace, assert_has};

const ORACLE: &str = "const { QA_RUN_ID: runId, QA_TARGET: target, QA_BUILD_ID: buildId, QA_ORACLE_EVIDENCE: file } = process.env;
const check = { id: 'saved', status: 'passed', observed: true, evidence: 'one row' };
const evidence = { schemaVersion: 1, runId, target, buildId, checks: [check] };
eval(process.argv[2]);
require('fs').writeFileSync(file, JSON.stringify(evidence));";

fn with(mut document: Value, changes: Value) -> Value {
    changes.as_object().unwrap().iter().for_each(|(key, value)| document[key] = value.clone());
    document
}

fn bound(project: &Workspace, rest: Value) -> Value {
    with(
        json!({ "schemaVersion": 1, "runId": "r1", "target": project.origin, "buildId": "b1" }),
        rest,
    )
}

fn gate(project: &Workspace, config: Value, result: Value, flags: &[&str]) -> (Run, Value) {
    project.write(
        "ci/checkout.json",
        bound(project, with(json!({ "maxSteps": 20 }), config)).to_string(),
    );
    project.write(
        "agent.json",
        bound(project, with(json!({ "completed": true, "steps": 5 }), result)).to_string(),
    );
    project.write("out.json", r#"{ "passed": true }"#);
    let run = project.tenure(
        &[
            &[
                "gate",
                "--config",
                "ci/checkout.json",
                "--agent-result",
                "agent.json",
                "--output",
                "out.json",
            ],
            flags,
        ]
        .concat(),
    );
    (
        run,
        std::fs::read(project.path("out.json"))
            .map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap()),
    )
}

fn oracle(script: &str) -> Value {
    json!({ "oracle": { "command": "node", "args": ["oracle.js", script], "timeoutMs": 60_000, "requiredChecks": ["saved"] } })
}

#[test]
fn only_the_oracles_evidence_passes_a_run() {
    let project = Workspace::new(&Site::new(""));
    project.write("ci/oracle.js", ORACLE);
    let none = || json!({});
    for (script, result, expected) in [
        ("", none(), "passed"),
        ("check.status = 'failed'", json!({ "passed": true }), "failed"),
        ("evidence.checks.push({ ...check, id: 'extra', status: 'failed' })", none(), "failed"),
        ("process.exitCode = 3", none(), "failed"),
        ("check.observed = false; process.exitCode = 1", none(), "blocked"),
        ("check.id = 'other'", none(), "blocked"),
        ("check.evidence = ' '", none(), "blocked"),
        ("evidence.checks.push(check)", none(), "blocked"),
        ("evidence.buildId = 'b0'", none(), "blocked"),
        ("process.exit()", none(), "blocked"),
        ("process.kill(process.pid)", none(), "blocked"),
        ("", json!({ "completed": "true", "passed": true }), "blocked"),
        ("", json!({ "runId": "r0" }), "blocked"),
        ("", json!({ "steps": 21 }), "blocked"),
        ("", json!({ "usage": { "input_tokens": 90, "output_tokens": 11 } }), "blocked"),
    ] {
        let (run, outcome) =
            gate(&project, with(oracle(script), json!({ "maxTokens": 100 })), result.clone(), &[]);
        assert_eq!(
            (&outcome["status"], &outcome["passed"]),
            (&json!(expected), &json!(expected == "passed")),
            "{script} {result}"
        );
        assert_eq!(outcome["execution"].is_object(), !script.is_empty() || result == none());
        run.exits(i32::from(expected != "passed"));
    }
    assert_eq!(
        (stored(&project).len(), &status(&project, "checkout")["status"]),
        (2, &json!("flaky"))
    );

    let mut hung = oracle("for (;;);");
    hung["oracle"]["timeoutMs"] = json!(300);
    assert_eq!(gate(&project, hung, none(), &[]).1["execution"]["timedOut"], true);
    for invalid in [
        json!({ "maxSteps": 0 }),
        json!({ "target": "http://a:b@localhost" }),
        json!({ "oracle": { "command": "node" } }),
    ] {
        let (run, outcome) = gate(&project, with(oracle(""), invalid), none(), &[]);
        assert_has(&run.exits(2), "checkout.json: ");
        assert_eq!(outcome, Value::Null);
    }
    project
        .tenure(&[
            "gate",
            "--config",
            "ci/checkout.json",
            "--agent-result",
            "agent.json",
            "--output",
            "./agent.json",
        ])
        .exits(2);
    assert!(project.path("agent.json").exists());
}

#[test]
fn the_gate_runs_the_agent_once_and_looks_at_the_app_itself() {
    let site = Site::new("<h1>Shop</h1>");
    site.route("/orders", |visit| {
        Reply::page(format!("<h1>Shop</h1><p>{}</p>", visit.earlier.join(" ")))
    });
    let project = Workspace::new(&site);
    let goal = |success: &str| {
        project.write("kettle.md", format!("GOAL: Order a kettle.\nSTART: /\nSUCCESS: {success}\nNEGATIVE: \"Declined\" is shown\n"))
    };
    let agent = |order: &str| {
        let script = format!(
            "const {{ QA_RUN_ID: runId, QA_TARGET: target, QA_BUILD_ID: buildId, QA_AGENT_RESULT: file }} = process.env;
             require('fs').writeFileSync(file, JSON.stringify({{ schemaVersion: 1, runId, target, buildId, completed: true, steps: 2, model: 'small-1' }}));
             fetch(target + '/hit', {{ method: 'POST', body: '{order}' }});"
        );
        site.reset();
        gate(
            &project,
            json!({ "model": "large-latest" }),
            json!({}),
            &["--goal", "kettle.md", "--", "node", "-e", &script],
        )
    };
    goal("/orders shows \"Kettle ordered\"");
    let (run, outcome) = agent("Kettle ordered");
    let text = run.exits(0);
    assert_eq!(
        (&outcome["model"], outcome["warnings"].as_array().unwrap().len()),
        (&json!("small-1"), 2),
        "{text}"
    );
    assert_has(&text, "is not pinned");
    assert_has(&agent("Kettle ordered, Declined").0.exits(1), "Declined");
    assert_eq!((site.received().len(), &status(&project, "kettle")["runs"]), (1, &json!(2)));
    goal("the heading \"Shop\" is shown");
    assert_has(&agent("").0.exits(0), "already holds on the start page");

    let by_role = json!({ "oracle": { "browser": { "timeoutMs": 1, "expect": [{ "role": "button", "name": "Shop" }] } } });
    assert_eq!(gate(&project, by_role, json!({}), &[]).1["status"], "failed");
    goal("no errors");
    let (run, outcome) = gate(
        &project,
        oracle(""),
        json!({}),
        &[
            "--goal",
            "kettle.md",
            "--time-budget",
            "0.3",
            "--",
            "node",
            "-e",
            "setInterval(() => {}, 9)",
        ],
    );
    assert_has(&run.exits(1), "over its time budget");
    assert_has(&outcome["warnings"].to_string(), "also holds when nothing happened");
}
