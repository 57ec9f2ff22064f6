//! `check`, `locators` and `init`.

mod formats;
mod hooks;
mod listing;
mod live;
mod renames;
mod selectors;
mod staged;
mod suites;
mod workflows;

use std::path::Path;

use serde_json::Value;

use crate::healing::report;
use crate::support::{Run, Site, Workspace};

fn project() -> Workspace {
    Workspace::new(&Site::new(""))
}

/// Its statements start on line 3.
fn spec(statements: &str) -> String {
    format!(
        "import {{ expect, test }} from '@playwright/test';\ntest('flow', async ({{ page }}) => {{\n{statements}\nawait expect(page).toHaveURL(/./);\n}});\n"
    )
}

/// Each as `file:line rule`.
fn places(report: &Value) -> Vec<String> {
    let each = report["findings"].as_array().unwrap().iter();
    each.map(|finding| {
        format!(
            "{}:{} {}",
            finding["file"].as_str().unwrap(),
            finding["line"],
            finding["rule"].as_str().unwrap()
        )
    })
    .collect()
}

#[track_caller]
fn found(project: &Workspace, arguments: &[&str], code: i32) -> Vec<String> {
    places(&report(project, &[&["check"], arguments].concat(), code))
}

fn run(project: &Workspace, program: &str, arguments: &[&str]) -> Run {
    project.command(Path::new(program)).args(arguments).output().unwrap().into()
}

#[track_caller]
fn git(project: &Workspace, arguments: &str) -> String {
    run(project, "git", &arguments.split(' ').collect::<Vec<_>>()).exits(0)
}

/// An empty repository that no config of this machine reaches, with tenure on its `PATH`.
fn repository(mut project: Workspace) -> Workspace {
    let tools = crate::support::repository();
    let own = [
        Path::new(env!("CARGO_BIN_EXE_tenure")).parent().unwrap().to_owned(),
        tools.join("node_modules/.bin"),
        tools.join("target/pre-commit/bin"),
    ];
    let path = std::env::var_os("PATH").unwrap();
    project.set(
        "PATH",
        std::env::join_paths(own.into_iter().chain(std::env::split_paths(&path)))
            .unwrap()
            .to_str()
            .unwrap(),
    );
    for (name, file) in
        [("GIT_CONFIG_GLOBAL", ".git/global"), ("PRE_COMMIT_HOME", ".git/pre-commit")]
    {
        project.set(name, project.path(file).to_str().unwrap());
    }
    project.set("GIT_CONFIG_NOSYSTEM", "1");
    project.write(".gitignore", "node_modules\n");
    for command in ["init -q", "config user.name Tester", "config user.email tester@example.com"] {
        git(&project, command);
    }
    project
}

fn commit(project: &Workspace) -> Run {
    git(project, "add -A");
    run(project, "git", &["commit", "-m", "Change"])
}
