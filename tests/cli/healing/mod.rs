//! `record`, `heal` and `review`. Starting Playwright is what costs, so each test runs one suite
//! of many small cases. The matcher's own decisions are in `crates/tenure-core/tests/cases`.

mod added_steps;
mod choosing;
mod declining;
mod modernizing;
mod projects;
mod recording;
mod repairing;
mod reviewing;
mod sharding;
mod sources;
mod trials;

use serde_json::Value;

use crate::support::{Site, Workspace};

/// A page before and after a change, and a test that passes before it.
struct Case {
    name: &'static str,
    old: &'static str,
    new: &'static str,
    test: &'static str,
}

impl Case {
    /// The same case, for [`record_tagged`] to give it a baseline.
    fn tagged(self) -> Self {
        Self { name: format!("{} @recorded", self.name).leak(), ..self }
    }
}

/// Records only the tagged cases, so that one heal has cases with and without a baseline.
fn record_tagged(project: &Workspace) {
    project.tenure(&["record", "--", "--grep", "@recorded"]).exits(0);
}

/// A project whose broken locators are confirmed within a second.
pub fn quick_project(site: &Site) -> Workspace {
    let project = Workspace::new(site);
    project.configure("workers: 1, expect: { timeout: 1000 }", "actionTimeout: 1500");
    project
}

/// One spec file with a test for each case, against the old pages.
fn suite(cases: &[Case]) -> (Site, Workspace) {
    let site = Site::new("");
    let project = quick_project(&site);
    project.configure(
        "workers: 2, fullyParallel: true, expect: { timeout: 1000 }",
        "actionTimeout: 1500",
    );
    let mut source = "import { expect, test } from '@playwright/test';\n".to_owned();
    for (index, Case { name, old, test, .. }) in cases.iter().enumerate() {
        site.page(&format!("/case{}", letters(index)), old);
        source += &format!(
            "test('{name}', async ({{ page }}) => {{ await page.goto('/case{}'); {test} }});\n",
            letters(index)
        );
    }
    project.write("tests/flow.spec.ts", source);
    (site, project)
}

/// A baseline would take a number in a path for an id.
fn letters(index: usize) -> String {
    format!("-{}{}", char::from(b'a' + (index / 26) as u8), char::from(b'a' + (index % 26) as u8))
}

fn redesign(site: &Site, cases: &[Case]) {
    for (index, case) in cases.iter().enumerate() {
        site.page(&format!("/case{}", letters(index)), case.new);
    }
    site.reset();
}

#[track_caller]
pub fn report(project: &Workspace, arguments: &[&str], code: i32) -> Value {
    let run = project.tenure(&[&["--format", "json"], arguments].concat());
    let report = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.text));
    run.exits(code);
    report
}

/// The entries of a report's list that name this test.
fn about<'a>(report: &'a Value, list: &str, name: &str) -> Vec<&'a Value> {
    let names = |entry: &&Value| {
        entry["tests"]
            .as_array()
            .unwrap()
            .iter()
            .any(|test| test.as_str().unwrap().ends_with(&format!("› {name}")))
    };
    report[list].as_array().unwrap().iter().filter(names).collect()
}

/// The line of a case's test.
fn line_of(project: &Workspace, name: &str) -> String {
    project
        .test()
        .lines()
        .find(|line| line.starts_with(&format!("test('{name}'")))
        .unwrap()
        .to_owned()
}
