//! `tenure generate`. One bad spec does not stop the others.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::refusal::Refusal;
use tenure_core::text::pluralize;

use super::args::GenerateArguments;
use super::console::Console;
use super::heal::{self, PathDisplay};
use super::output::{Output, display_path, join_blocks};
use super::{model, settings};
use crate::commands::generate::{self, GenerateReport, GeneratedTest, SpecDrift};
use crate::commands::graduate::GraduateOptions;
use crate::runtime::project::Project;
use crate::store::SyncStatus;
use crate::sys::error::{Error, Result};

pub async fn run(flags: &GenerateArguments, folder: &Path, console: &Console) -> Result<Output> {
    let options = settings::for_generate(flags, folder)?;
    let root = Project::find(folder, options.runner.config.as_deref())?.root;
    let given = if flags.specs.is_empty() { vec![root.join("specs")] } else { flags.specs.clone() };
    let each = given.iter().flat_map(|path| {
        if path.is_dir() || flags.specs.is_empty() {
            generate::find_specs(path)
        } else {
            vec![path.clone()]
        }
    });
    let specs: Vec<PathBuf> = each.map(|path| display_path(&path, folder).into()).collect();
    let orphans = if flags.check && flags.specs.is_empty() {
        SpecDrift::find_orphans(&root)?
    } else {
        Vec::new()
    };
    if specs.is_empty() && orphans.is_empty() {
        let places: Vec<String> = given.iter().map(|path| display_path(path, folder)).collect();
        return Err(Error::Usage(format!(
            "there is no Markdown spec with a scenario in {}",
            places.join(" or ")
        )));
    }
    if flags.check {
        return Ok(check_drift(&specs, orphans, &options, folder));
    }
    let model = settings::for_model(&flags.model, &flags.flow, folder)?;
    let (mut output, mut blocks, mut all) = (Output::default(), Vec::new(), Vec::new());
    for spec in &specs {
        let is_in_step = || {
            generate::check_drift(spec, &options)
                .is_ok_and(|all| all.iter().all(|each| each.sync_status == SyncStatus::InSync))
        };
        if flags.specs.is_empty() && !flags.force && is_in_step() {
            blocks.push(vec![format!(
                "{} has not changed; name it to verify its test again.",
                spec.display()
            )]);
            all.push(json!({ "spec": spec, "status": "skipped", "tests": [] }));
            continue;
        }
        match generate::generate(spec, &options, model.clone(), console).await {
            Ok(generated) => {
                let paths = PathDisplay { root: &generated.root, folder };
                let is_done = generated.tests.iter().all(|test| test.problems.is_empty() && test.proposals.is_empty());
                output.exit_code = output.exit_code.max(u8::from(!is_done));
                blocks.extend(generated.tests.iter().map(|test| test_lines(spec, test, &generated, &paths)));
                blocks.push(footer_lines(&generated, &paths));
                all.push(spec_json(spec, &generated, is_done, &paths));
            }
            Err(error) => all.push(json!({ "spec": spec, "status": "error", "tests": [], "error": output.add_error(&error) })),
        }
    }
    Ok(model::append_usage(
        Output { text: join_blocks(&blocks), json: json!({ "specs": all }), ..output },
        model.as_deref(),
    ))
}

fn test_lines(
    spec: &Path,
    test: &GeneratedTest,
    generated: &GenerateReport,
    paths: &PathDisplay,
) -> Vec<String> {
    let file = paths.relative(&test.file);
    let problem = |problem: &Refusal| {
        let place = problem
            .line
            .map_or(spec.display().to_string(), |line| format!("{}:{line}", spec.display()));
        let kept = problem
            .evidence
            .iter()
            .map(|file| format!("Kept {}", display_path(file, paths.folder)));
        let more = problem.details.iter().cloned().chain(kept).chain([problem.next_step.clone()]);
        [format!("{place}: {}", problem.reason)]
            .into_iter()
            .chain(more.filter(|line| !line.is_empty()).map(|line| format!("  {line}")))
            .collect::<Vec<_>>()
    };
    if !test.problems.is_empty() {
        return test
            .problems
            .iter()
            .flat_map(problem)
            .chain([format!("{file} was not written.")])
            .collect();
    }
    if !test.proposals.is_empty() {
        let next = format!(
            "{file} passes with these rewordings. Accept them with `tenure review`, then generate again."
        );
        return test
            .proposals
            .iter()
            .flat_map(|each| heal::repair_lines_with_locators(each, paths))
            .chain([next])
            .collect();
    }
    let headline = format!(
        "{} {file}: {}, passed under Playwright {} on {}",
        if test.is_unchanged { "Verified the unchanged" } else { "Generated" },
        pluralize(test.scenarios.len(), "test"),
        generated.playwright_version,
        generated.origin
    );
    let variables = (!test.variables.is_empty())
        .then(|| format!("Set {} in the environment to run it.", test.variables.join(" and ")));
    [headline]
        .into_iter()
        .chain(test.notes.iter().map(|note| format!("  {note}")))
        .chain(variables)
        .collect()
}

fn footer_lines(generated: &GenerateReport, paths: &PathDisplay) -> Vec<String> {
    let listed = |label: &str, items: &[&str]| {
        (!items.is_empty()).then(|| format!("{label}: {}", items.join(", ")))
    };
    let removed = generated
        .removed
        .iter()
        .map(|file| format!("Removed {}, whose scenario is gone.", paths.relative(file)));
    let unproven: Vec<&str> = generated.unproven_projects.iter().map(String::as_str).collect();
    removed
        .chain(listed(
            "Not proven in these projects (select one with -- --project NAME)",
            &unproven,
        ))
        .chain(listed("Set up a minimal Playwright project", &generated.setup_files))
        .collect()
}

/// Users' scripts rely on this JSON, so it is built by hand and not derived from internal types.
fn spec_json(spec: &Path, generated: &GenerateReport, is_done: bool, paths: &PathDisplay) -> Value {
    let problem = |problem: &Refusal| {
        json!({
            "line": problem.line,
            "kind": problem.kind,
            "reason": problem.reason,
            "details": problem.details,
            "evidence": problem.evidence.iter().map(|file| display_path(file, paths.folder)).collect::<Vec<_>>(),
            "next_step": problem.next_step,
        })
    };
    let test = |test: &GeneratedTest| {
        let status = match () {
            () if !test.problems.is_empty() => "refused",
            () if !test.proposals.is_empty() => "pending",
            () if test.is_unchanged => "unchanged",
            () => "written",
        };
        json!({
            "test": paths.relative(&test.file),
            "status": status,
            "scenarios": test.scenarios,
            "problems": test.problems.iter().map(problem).collect::<Vec<_>>(),
            "repairs": test.proposals.iter().map(|each| heal::repair_json(each, "pending", paths)).collect::<Vec<_>>(),
            "variables": test.variables,
            "notes": test.notes,
        })
    };
    json!({
        "spec": spec,
        "status": if is_done { "generated" } else { "refused" },
        "origin": generated.origin,
        "tests": generated.tests.iter().map(test).collect::<Vec<_>>(),
        "removed": generated.removed.iter().map(|file| paths.relative(file)).collect::<Vec<_>>(),
        "proof": { "playwright": generated.playwright_version, "projects": generated.proven_projects, "projects_not_run": generated.unproven_projects },
        "set_up": generated.setup_files,
    })
}

fn check_drift(
    specs: &[PathBuf],
    orphans: Vec<SpecDrift>,
    options: &GraduateOptions,
    folder: &Path,
) -> Output {
    let (mut output, mut all) = (Output::default(), orphans);
    let errors: Vec<Value> = specs
        .iter()
        .filter_map(|spec| {
            generate::check_drift(spec, options).map(|drifts| all.extend(drifts)).err()
        })
        .map(|error| output.add_error(&error))
        .collect();
    let (mut lines, mut entries) = (Vec::new(), Vec::new());
    for SpecDrift { spec, test, sync_status } in &all {
        let (spec, test) =
            (display_path(spec, folder), test.as_ref().map(|test| display_path(test, folder)));
        let (name, again) =
            (test.as_deref().unwrap_or("its test"), format!("Run `tenure generate {spec}"));
        let (status, line) = match sync_status {
            SyncStatus::InSync => ("in-step", None),
            SyncStatus::Missing => ("missing", Some(format!("{name} does not exist. {again}`."))),
            SyncStatus::Unknown => (
                "unknown",
                Some(format!(
                    "there is no record that {name} was generated from it. {again}`, and commit .tenure/graduated."
                )),
            ),
            SyncStatus::SpecEdited => (
                "spec-edited",
                Some(format!(
                    "the spec, or a wait that it uses, has changed since {name} was generated. {again}`."
                )),
            ),
            SyncStatus::TestEdited => (
                "test-edited",
                Some(format!("{name} was edited. Put that change in the spec. {again} --force`.")),
            ),
            SyncStatus::Orphaned => (
                "orphaned",
                Some(format!(
                    "its scenarios are gone, but {name} still exists. Delete the test, or its record in .tenure/graduated."
                )),
            ),
        };
        lines.extend(line.map(|line| format!("{spec}: {line}")));
        entries.push(json!({ "spec": spec, "test": test, "status": status }));
    }
    output.exit_code = output.exit_code.max(u8::from(!lines.is_empty()));
    lines.push(format!("{} checked; {} drifted.", pluralize(all.len(), "test"), lines.len()));
    Output {
        text: join_blocks(&[lines]),
        json: json!({ "tests": entries, "errors": errors }),
        ..output
    }
}
