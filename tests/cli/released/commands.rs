//! The command line itself, `init`, and the reports of commands that could not run.

use std::collections::BTreeSet;

use regex::Regex;

use super::project::{Project, golden};

/// The first group of each match.
fn found(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|each| each[1].to_owned()).collect()
}

#[test]
fn every_released_command_flag_and_variable_is_still_offered() {
    let project = Project::new();
    let mut today = Vec::new();
    for command in found(r"(?m)^  ([a-z]+)  ", &project.tenure("--help").exits(0)) {
        today.push(command.clone());
        if command == "help" {
            continue;
        }
        let help = project.tenure(&format!("{command} --help")).exits(0);
        let long = found(r"(?m)^ {2,6}(?:-\w, )?(--[a-z-]+)", &help);
        let others = found(r"(?m)((?:^  -\w\b)|TENURE_[A-Z_]+)", &help);
        let words = long.iter().chain(&others).map(|word| word.trim());
        today.extend(words.map(|word| format!("{command} {word}")));
    }
    let mut seen = BTreeSet::new();
    today.retain(|line| seen.insert(line.clone()));
    let released = golden("commands.txt", &(today.join("\n") + "\n"));
    let gone: Vec<&str> =
        released.lines().filter(|line| !today.iter().any(|each| each == line)).collect();
    assert!(gone.is_empty(), "no longer in --help: {gone:?}");
}

#[test]
fn init_reports_the_same_and_its_old_settings_open() {
    let project = Project::new();
    project.assert_report("init", "init");
    let settings = golden("stored/init.toml", &project.workspace.read("tenure.toml"));
    project.workspace.write("tenure.toml", settings);
    project.assert_report("status-empty", "status");
}

#[test]
fn a_command_that_could_not_run_reports_the_same() {
    let project = Project::new();
    project.assert_report("error-usage", "status no-such-flow");
    project.assert_report("graduate-error", "graduate missing.json");
    project.assert_report("replay-error", "replay missing.json");
    project.workspace.write(".tenure/local/pending/newer.json", r#"{ "version": 999 }"#);
    project.assert_report("error-newer", "review");
}
