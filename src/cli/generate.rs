//! `tenure generate`. One bad spec does not stop the others.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::refusal::Refusal;
use tenure_core::text::pluralize;

use super::args::GenerateArguments;
use super::console::Console;
use super::heal::{self, PathDisplay};
use super::output::{Output, display_path, display_paths, evidence_lines, indented, json_array};
use super::{model, settings};
use crate::commands::generate::{self, GenerateReport, GeneratedTest, LineReading, SpecDrift};
use crate::commands::graduate::GraduateOptions;
use crate::runtime::environment::Project;
use crate::store::SyncStatus;
use crate::sys::error::{Error, Result};

pub async fn run(
    flags: &GenerateArguments,
    is_verbose: bool,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let options = settings::for_generate(flags, folder)?;
    let root = Project::find(folder, options.environment.runner.config.as_deref())?.root;
    let given = if flags.specs.is_empty() { vec![root.join("specs")] } else { flags.specs.clone() };
    let mut specs = Vec::new();
    for path in &given {
        let is_folder = path.is_dir() || flags.specs.is_empty();
        let found = if is_folder { generate::find_specs(path) } else { vec![path.clone()] };
        specs.extend(found.iter().map(|path| PathBuf::from(display_path(path, folder))));
    }
    let checks_all = flags.check && flags.specs.is_empty();
    let orphans = if checks_all { SpecDrift::find_orphans(&root)? } else { Vec::new() };
    if specs.is_empty() && orphans.is_empty() {
        let places = display_paths(&given, folder).join(" or ");
        return Err(Error::Usage(format!("there is no Markdown spec with a scenario in {places}")));
    }
    if flags.check {
        return Ok(check_drift(&specs, orphans, &options, folder));
    }
    if flags.lint {
        return Ok(lint(&specs, is_verbose));
    }
    let model = settings::for_model(&flags.model, &flags.flow, folder)?;
    let mut output = Output::default();
    let mut blocks = Vec::new();
    let mut all = Vec::new();
    for spec in &specs {
        let is_in_sync = || {
            generate::check_drift(spec, &options)
                .is_ok_and(|all| all.iter().all(|each| each.sync_status == SyncStatus::InSync))
        };
        if flags.specs.is_empty() && !flags.force && is_in_sync() {
            let line =
                format!("{} has not changed; name it to verify its test again.", spec.display());
            blocks.push(vec![line]);
            all.push(json!({ "spec": spec, "status": "skipped", "tests": [] }));
            continue;
        }
        match generate::generate(spec, &options, model.clone(), console).await {
            Ok(generated) => {
                let paths = PathDisplay { root: &generated.root, folder };
                let is_done = generated
                    .tests
                    .iter()
                    .all(|test| test.problems.is_empty() && test.proposals.is_empty());
                output = output.failing_if(!is_done);
                blocks.extend(
                    generated.tests.iter().map(|test| test_lines(spec, test, &generated, &paths)),
                );
                blocks.push(footer_lines(&generated, &paths));
                all.push(spec_json(spec, &generated, is_done, &paths));
            }
            Err(error) => {
                let error = output.add_error(&error);
                all.push(json!({ "spec": spec, "status": "error", "tests": [], "error": error }));
            }
        }
    }
    Ok(model::append_usage(output.with_result(&blocks, json!({ "specs": all })), model.as_deref()))
}

fn lint(specs: &[PathBuf], is_verbose: bool) -> Output {
    let mut output = Output::default();
    let (mut lines, mut entries, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for spec in specs {
        let readings = generate::lint(spec).map_err(|error| errors.push(output.add_error(&error)));
        for LineReading { line, text, steps, nearest } in readings.unwrap_or_default() {
            let place = format!("{}:{line}", spec.display());
            match &nearest {
                Some(nearest) => lines
                    .extend([format!("{place}: unclear: {text}"), format!("  Nearest: {nearest}")]),
                None if is_verbose => {
                    lines.extend([format!("{place}: {text}")].into_iter().chain(indented(&steps)))
                }
                None => {}
            }
            entries.push(json!({ "spec": spec, "line": line, "text": text, "steps": steps, "nearest": nearest }));
        }
    }
    let unclear = entries.iter().filter(|entry| entry["nearest"].is_string()).count();
    lines.push(format!("{} read; {unclear} unclear.", pluralize(entries.len() - unclear, "line")));
    output
        .with_result(&[lines], json!({ "lines": entries, "errors": errors }))
        .failing_if(unclear > 0)
}

fn test_lines(
    spec: &Path,
    test: &GeneratedTest,
    generated: &GenerateReport,
    paths: &PathDisplay,
) -> Vec<String> {
    let file = paths.relative(&test.file);
    let mut lines = Vec::new();
    if !test.problems.is_empty() {
        for problem in &test.problems {
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            lines.push(format!("{}{line}: {}", spec.display(), problem.reason));
            let evidence = evidence_lines(&problem.evidence, paths.folder);
            let more = problem.details.iter().chain(&evidence).chain([&problem.next_step]);
            lines.extend(indented(more.filter(|line| !line.is_empty())));
        }
        lines.push(format!("{file} was not written."));
    } else if !test.proposals.is_empty() {
        for proposal in &test.proposals {
            lines.extend(heal::repair_lines_with_locators(proposal, paths));
        }
        lines.push(format!("{file} passes with these rewordings. Accept them with `tenure review`, then generate again."));
    } else {
        lines.push(format!(
            "{} {file}: {}, passed {} under Playwright {} on {}",
            if test.is_unchanged { "Verified the unchanged" } else { "Generated" },
            pluralize(test.scenarios.len(), "test"),
            pluralize(test.passes, "time"),
            generated.playwright_version,
            generated.origin
        ));
        lines.extend(indented(test.catches.iter().map(|each| format!("Seen to fail when {each}"))));
        lines.extend(indented(&test.notes));
        if !test.variables.is_empty() {
            lines.push(format!(
                "Set {} in the environment to run it.",
                test.variables.join(" and ")
            ));
        }
    }
    lines
}

fn footer_lines(generated: &GenerateReport, paths: &PathDisplay) -> Vec<String> {
    let removed =
        |file: &String| format!("Removed {}, whose scenario is gone.", paths.relative(file));
    let mut lines: Vec<String> = generated.removed.iter().map(removed).collect();
    if !generated.unproven_projects.is_empty() {
        let title = "Not proven in these projects (select one with -- --project NAME)";
        lines.push(format!("{title}: {}", generated.unproven_projects.join(", ")));
    }
    if !generated.setup_files.is_empty() {
        let files = generated.setup_files.join(", ");
        lines.push(format!("Set up a minimal Playwright project: {files}"));
    }
    lines
}

fn spec_json(spec: &Path, generated: &GenerateReport, is_done: bool, paths: &PathDisplay) -> Value {
    let problem = |problem: &Refusal| {
        json!({
            "line": problem.line,
            "kind": problem.kind,
            "reason": problem.reason,
            "details": problem.details,
            "evidence": display_paths(&problem.evidence, paths.folder),
            "next_step": problem.next_step,
        })
    };
    let test = |test: &GeneratedTest| {
        let status = if !test.problems.is_empty() {
            "refused"
        } else if !test.proposals.is_empty() {
            "pending"
        } else if test.is_unchanged {
            "unchanged"
        } else {
            "written"
        };
        json!({
            "test": paths.relative(&test.file),
            "status": status,
            "scenarios": test.scenarios,
            "problems": json_array(&test.problems, problem),
            "repairs": json_array(&test.proposals, |each| heal::repair_json(each, "pending", paths)),
            "variables": test.variables,
            "catches": test.catches,
            "notes": test.notes,
        })
    };
    json!({
        "spec": spec,
        "status": if is_done { "generated" } else { "refused" },
        "origin": generated.origin,
        "tests": json_array(&generated.tests, test),
        "removed": generated.removed.iter().map(|file| paths.relative(file)).collect::<Vec<_>>(),
        "proof": { "playwright": generated.playwright_version, "projects": generated.proven_projects, "projects_not_run": generated.unproven_projects },
        "set_up": generated.setup_files,
    })
}

/// `all` starts with the orphaned tests.
fn check_drift(
    specs: &[PathBuf],
    mut all: Vec<SpecDrift>,
    options: &GraduateOptions,
    folder: &Path,
) -> Output {
    let mut output = Output::default();
    let mut errors = Vec::new();
    for spec in specs {
        match generate::check_drift(spec, options) {
            Ok(drifts) => all.extend(drifts),
            Err(error) => errors.push(output.add_error(&error)),
        }
    }
    let mut lines = Vec::new();
    let mut entries = Vec::new();
    for SpecDrift { spec, test, sync_status } in &all {
        let spec = display_path(spec, folder);
        let test = test.as_ref().map(|test| display_path(test, folder));
        let name = test.as_deref().unwrap_or("its test");
        let again = format!("Run `tenure generate {spec}");
        let (status, problem) = match sync_status {
            SyncStatus::InSync => ("in-step", String::new()),
            SyncStatus::Missing => ("missing", format!("{name} does not exist. {again}`.")),
            SyncStatus::Unknown => (
                "unknown",
                format!(
                    "there is no record that {name} was generated from it. {again}`, and commit .tenure/graduated."
                ),
            ),
            SyncStatus::SpecEdited => (
                "spec-edited",
                format!(
                    "the spec, or a wait that it uses, has changed since {name} was generated. {again}`."
                ),
            ),
            SyncStatus::TestEdited => (
                "test-edited",
                format!("{name} was edited. Put that change in the spec. {again} --force`."),
            ),
            SyncStatus::Orphaned => (
                "orphaned",
                format!(
                    "its scenarios are gone, but {name} still exists. Delete the test, or its record in .tenure/graduated."
                ),
            ),
        };
        if !problem.is_empty() {
            lines.push(format!("{spec}: {problem}"));
        }
        entries.push(json!({ "spec": spec, "test": test, "status": status }));
    }
    let drifted = lines.len();
    lines.push(format!("{} checked; {drifted} drifted.", pluralize(all.len(), "test")));
    output
        .with_result(&[lines], json!({ "tests": entries, "errors": errors }))
        .failing_if(drifted > 0)
}
