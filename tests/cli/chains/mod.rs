//! `replay`, and `record`, `heal` and `graduate` on chains that have drifted.

mod anchors;
mod graduating;
mod healing;
mod racing;
mod replaying;

use serde_json::{Value, json};

use crate::support::{Site, Workspace};

const CHAIN: &str = "flow/chain.json";

/// A project with no Playwright config, whose steps fail within a second.
fn project(site: &Site, calls: Value) -> Workspace {
    let project = Workspace::bare(site);
    project.link("@playwright/test", "@playwright/test");
    configure(&project, "");
    project.chain(calls);
    project
}

fn configure(project: &Workspace, more: &str) {
    let settings = "timeout = 1\nretry-after = [0.1, 0.1]";
    project.write("tenure.toml", format!("base-url = '{}'\n{settings}\n{more}", project.origin));
}

fn clicking(target: &str) -> Value {
    json!([["navigate", { "url": "/" }], ["click", { "target": target }]])
}

/// The JSON report of a command on the chain.
#[track_caller]
fn run(project: &Workspace, arguments: &[&str], code: i32) -> Value {
    let run = project.tenure(&[arguments, &[CHAIN, "--format", "json"]].concat());
    let report = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.text));
    run.exits(code);
    report
}

#[track_caller]
fn failure(project: &Workspace, arguments: &[&str]) -> Value {
    run(project, arguments, 1)["chains"][0]["failure"].take()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}
