//! `tenure generate`. One bad spec does not stop the others.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::refusal::Refusal;
use tenure_core::text::counted;

use super::arguments::GenerateArguments;
use super::console::Console;
use super::output::{Output, join, shown};
use super::suite::{self, Paths};
use super::{model, settings};
use crate::commands::generate::{self, Drift, Generated, Test};
use crate::commands::graduate::Options;
use crate::runtime::project::Project;
use crate::store::Standing;
use crate::sys::error::{Error, Result};

pub async fn run(flags: &GenerateArguments, folder: &Path, console: &Console) -> Result<Output> {
    let options = settings::for_generate(flags, folder)?;
    let root = Project::find(folder, options.runner.config.as_deref())?.root;
    let given = if flags.specs.is_empty() { vec![root.join("specs")] } else { flags.specs.clone() };
    let each = given.iter().flat_map(|path| {
        if path.is_dir() || flags.specs.is_empty() {
            generate::specs_in(path)
        } else {
            vec![path.clone()]
        }
    });
    let specs: Vec<PathBuf> = each.map(|path| shown(&path, folder).into()).collect();
    let orphans =
        if flags.check && flags.specs.is_empty() { Drift::orphans(&root)? } else { Vec::new() };
    if specs.is_empty() && orphans.is_empty() {
        let places: Vec<String> = given.iter().map(|path| shown(path, folder)).collect();
        return Err(Error::Usage(format!(
            "there is no Markdown spec with a scenario in {}",
            places.join(" or ")
        )));
    }
    if flags.check {
        return Ok(check(&specs, orphans, &options, folder));
    }
    let model = settings::for_model(&flags.model, &flags.flow, folder)?;
    let (mut output, mut blocks, mut all) = (Output::default(), Vec::new(), Vec::new());
    for spec in &specs {
        let is_in_step = || {
            generate::drift(spec, &options)
                .is_ok_and(|all| all.iter().all(|each| each.standing == Standing::InStep))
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
                let paths = Paths { root: &generated.root, folder };
                let is_done = generated.tests.iter().all(|test| test.problems.is_empty() && test.proposals.is_empty());
                output.code = output.code.max(u8::from(!is_done));
                blocks.extend(generated.tests.iter().map(|test| text(spec, test, &generated, &paths)));
                blocks.push(closing(&generated, &paths));
                all.push(document(spec, &generated, is_done, &paths));
            }
            Err(error) => all.push(json!({ "spec": spec, "status": "error", "tests": [], "error": output.absorb(&error) })),
        }
    }
    Ok(model::with_usage(
        Output { text: join(&blocks), json: json!({ "specs": all }), ..output },
        model.as_deref(),
    ))
}

fn text(spec: &Path, test: &Test, generated: &Generated, paths: &Paths) -> Vec<String> {
    let file = paths.of(&test.file);
    let problem = |problem: &Refusal| {
        let place = problem
            .line
            .map_or(spec.display().to_string(), |line| format!("{}:{line}", spec.display()));
        let kept =
            problem.evidence.iter().map(|file| format!("Kept {}", shown(file, paths.folder)));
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
            .flat_map(|each| suite::with_locators(each, paths))
            .chain([next])
            .collect();
    }
    let headline = format!(
        "{} {file}: {}, passed under Playwright {} on {}",
        if test.is_unchanged { "Verified the unchanged" } else { "Generated" },
        counted(test.scenarios.len(), "test"),
        generated.playwright,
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

fn closing(generated: &Generated, paths: &Paths) -> Vec<String> {
    let listed = |label: &str, items: &[&str]| {
        (!items.is_empty()).then(|| format!("{label}: {}", items.join(", ")))
    };
    let removed = generated
        .removed
        .iter()
        .map(|file| format!("Removed {}, whose scenario is gone.", paths.of(file)));
    let unproven: Vec<&str> = generated.unproven_projects.iter().map(String::as_str).collect();
    removed
        .chain(listed(
            "Not proven in these projects (select one with -- --project NAME)",
            &unproven,
        ))
        .chain(listed("Set up a minimal Playwright project", &generated.set_up))
        .collect()
}

/// A contract with users' scripts, so it is spelled out apart from the types that it is made from.
fn document(spec: &Path, generated: &Generated, is_done: bool, paths: &Paths) -> Value {
    let problem = |problem: &Refusal| {
        json!({
            "line": problem.line,
            "kind": problem.kind,
            "reason": problem.reason,
            "details": problem.details,
            "evidence": problem.evidence.iter().map(|file| shown(file, paths.folder)).collect::<Vec<_>>(),
            "next_step": problem.next_step,
        })
    };
    let test = |test: &Test| {
        let status = match () {
            () if !test.problems.is_empty() => "refused",
            () if !test.proposals.is_empty() => "pending",
            () if test.is_unchanged => "unchanged",
            () => "written",
        };
        json!({
            "test": paths.of(&test.file),
            "status": status,
            "scenarios": test.scenarios,
            "problems": test.problems.iter().map(problem).collect::<Vec<_>>(),
            "repairs": test.proposals.iter().map(|each| suite::repair_json(each, "pending", paths)).collect::<Vec<_>>(),
            "variables": test.variables,
            "notes": test.notes,
        })
    };
    json!({
        "spec": spec,
        "status": if is_done { "generated" } else { "refused" },
        "origin": generated.origin,
        "tests": generated.tests.iter().map(test).collect::<Vec<_>>(),
        "removed": generated.removed.iter().map(|file| paths.of(file)).collect::<Vec<_>>(),
        "proof": { "playwright": generated.playwright, "projects": generated.proven_projects, "projects_not_run": generated.unproven_projects },
        "set_up": generated.set_up,
    })
}

fn check(specs: &[PathBuf], orphans: Vec<Drift>, options: &Options, folder: &Path) -> Output {
    let (mut output, mut all) = (Output::default(), orphans);
    let errors: Vec<Value> = specs
        .iter()
        .filter_map(|spec| generate::drift(spec, options).map(|drifts| all.extend(drifts)).err())
        .map(|error| output.absorb(&error))
        .collect();
    let (mut lines, mut entries) = (Vec::new(), Vec::new());
    for Drift { spec, test, standing } in &all {
        let (spec, test) = (shown(spec, folder), test.as_ref().map(|test| shown(test, folder)));
        let (name, again) =
            (test.as_deref().unwrap_or("its test"), format!("Run `tenure generate {spec}"));
        let (status, line) = match standing {
            Standing::InStep => ("in-step", None),
            Standing::Missing => ("missing", Some(format!("{name} does not exist. {again}`."))),
            Standing::Unknown => (
                "unknown",
                Some(format!(
                    "nothing records that {name} was made from it. {again}`, and commit .tenure/graduated."
                )),
            ),
            Standing::SpecEdited => (
                "spec-edited",
                Some(format!(
                    "it, or a wait that it uses, has changed since {name} was made. {again}`."
                )),
            ),
            Standing::TestEdited => (
                "test-edited",
                Some(format!("{name} was edited. Put that change in the spec. {again} --force`.")),
            ),
            Standing::Orphaned => (
                "orphaned",
                Some(format!(
                    "its scenarios are gone, and {name} is still there. Delete that, or its record in .tenure/graduated."
                )),
            ),
        };
        lines.extend(line.map(|line| format!("{spec}: {line}")));
        entries.push(json!({ "spec": spec, "test": test, "status": status }));
    }
    output.code = output.code.max(u8::from(!lines.is_empty()));
    lines.push(format!("{} checked; {} drifted.", counted(all.len(), "test"), lines.len()));
    Output { text: join(&[lines]), json: json!({ "tests": entries, "errors": errors }), ..output }
}
