//! `tenure capture`, `ingest`, `status`, `excuse`, `gate` and `report`.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenure_core::history::{RunSummary, StabilityState, VerdictSource};
use tenure_core::text::{self, pluralize};

use super::args::{
    CaptureArguments, ExcuseArguments, GateArguments, IngestArguments, ReportArguments,
    StatusArguments,
};
use super::console::Console;
use super::output::{Output, display_path, indented};
use super::settings;
use crate::commands::capture::{self, CaptureOptions, CaptureReport};
use crate::commands::dashboard::{self, Dashboard};
use crate::commands::ingest::{self, IngestOverrides};
use crate::commands::{excuse, gate};
use crate::formats::recording;
use crate::store::history::AddedRun;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const MAX_LISTED_FAILURES: usize = 20;

fn verdict_label(run: &RunSummary) -> &'static str {
    match run.verdict.passed {
        false => "failed",
        true if run.verdict.is_verified() => "passed",
        true => "unverified",
    }
}

fn run_json(run: &RunSummary) -> Value {
    let verdict = &run.verdict;
    let judge = match verdict.by {
        VerdictSource::Agent => "agent",
        VerdictSource::Checks => "checks",
        VerdictSource::Expectations => "expectations",
        VerdictSource::Replay => "replay",
        VerdictSource::Gate => "gate",
    };
    json!({
        "id": run.id, "time": run.time, "verdict": verdict_label(run), "judge": judge,
        "cause": verdict.cause, "detail": verdict.detail, "excuse": run.excuse,
        "model": run.model, "steps": run.steps, "seconds": run.seconds, "tokens": run.tokens,
    })
}

fn parse_time(given: &str) -> Result<Timestamp> {
    let in_utc = || ["Z", "T00:00Z"].iter().find_map(|rest| format!("{given}{rest}").parse().ok());
    let from_seconds = || Timestamp::from_second(given.parse().ok()?).ok();
    let problem =
        "--time must be a date such as 2026-03-14, or a time such as 2026-03-14T02:00:00Z";
    given.parse().ok().or_else(in_utc).or_else(from_seconds).ok_or(Error::Usage(problem.into()))
}

/// Also adds the run's text to `lines`.
fn added_run_json(
    AddedRun { flow, run, is_new, notes }: AddedRun,
    lines: &mut Vec<String>,
) -> Value {
    let (status, verb) = if is_new { ("added", "Added") } else { ("known", "Already had") };
    let judge = run.verdict.by.description();
    let detail = run.verdict.detail.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
    let verdict = format!("{}, by {judge}{detail}", verdict_label(&run));
    lines.push(format!("{verb} a run of {flow} from {}: {verdict}", run.date()));
    lines.extend(notes.iter().map(|note| format!("  Note: {note}")));
    let mut entry = run_json(&run);
    entry["flow"] = json!(flow);
    entry["status"] = json!(status);
    entry["notes"] = json!(notes);
    entry
}

/// In text, the result goes to standard error: the command may be a server that owns standard output.
pub async fn capture(
    flags: &CaptureArguments,
    is_text: bool,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let history = settings::for_history(&flags.history, folder)?;
    let options = CaptureOptions {
        name: flags.name.clone(),
        command: flags.command.clone(),
        oracle: settings::validate_oracle(&flags.oracle)?,
        goal: flags.goal.clone(),
        model: flags.model.clone(),
        start_url: flags.start_url.clone(),
        is_headed: flags.headed,
        keeps_stdout: !is_text,
    };
    console.stop_spinner();
    let CaptureReport { added, exit_code, unset_variables } =
        capture::capture(&options, folder, &history, console).await?;
    let (flow, verdict) = (added.flow.clone(), added.run.verdict.clone());
    let mut lines = Vec::new();
    let mut json = added_run_json(AddedRun { is_new: true, ..added }, &mut lines);
    json["unset_variables"] = json!(unset_variables);
    if verdict.passed && !verdict.is_verified() {
        lines.push(
            "  Note: pass --expect-text or --expect-url for a run to count toward stability"
                .to_owned(),
        );
    }
    if verdict.passed {
        let set = Some(unset_variables.join(" and ")).filter(|names| !names.is_empty());
        let first = set.map(|names| format!("set {names}, and ")).unwrap_or_default();
        lines.push(format!("For a test now, {first}run `tenure graduate {flow} --unripe`."));
    }
    let errors = if is_text { lines.join("\n") + "\n" } else { String::new() };
    Ok(Output { errors, json, exit_code, ..Output::default() }.failing_if(!verdict.passed))
}

pub fn excuse(flags: &ExcuseArguments, folder: &Path) -> Result<Output> {
    let history = settings::for_history(&flags.history, folder)?;
    let why = flags.why.as_deref().map(text::normalize);
    if why.as_ref().is_some_and(String::is_empty) {
        return Err(Error::Usage("--why is empty".to_owned()));
    }
    let (flow, run) = excuse::excuse(&history, &flags.run, why.as_deref())?;
    let stability = history.stability(&flow, &history.runs(&flow)?);
    let counts = if flags.undo { "counts again" } else { "is excused" };
    let lines = vec![
        format!("The failure of {flow} on {} ({}) {counts}.", run.date(), run.id),
        format!("The flow is {}: {}.", stability.state.as_str(), stability.reason),
    ];
    let json = json!({ "flow": flow, "run": run_json(&run), "status": stability.state.as_str() });
    Ok(Output::new(&[lines], json))
}

fn failure_line(run: &RunSummary) -> String {
    let cause = run.verdict.cause.as_deref().unwrap_or_default();
    match &run.excuse {
        Some(why) => format!("  {} {} {cause}; excused: {why}", run.id, run.date()),
        None => format!(
            "  {} {} {cause}: {}",
            run.id,
            run.date(),
            run.verdict.detail.as_deref().unwrap_or_default()
        ),
    }
}

pub fn ingest(flags: &IngestArguments, folder: &Path) -> Result<Output> {
    let history = settings::for_history(&flags.history, folder)?;
    let overrides = IngestOverrides {
        name: flags.name.clone(),
        time: flags.time.as_deref().map(parse_time).transpose()?,
        goal: flags.goal.clone(),
        model: flags.model.clone(),
        start_url: flags.start_url.clone(),
        seconds: flags.duration,
        tokens: flags.tokens,
        oracle: settings::validate_oracle(&flags.oracle)?,
    };
    let mut output = Output::default();
    let mut lines = Vec::new();
    let mut runs = Vec::new();
    for path in &flags.paths {
        let mut found = recording::find_recordings(path, 8);
        if found.is_empty() {
            // Read it anyway: the error says what is missing.
            found.push(path.clone());
        }
        for recording in found {
            let mut entry = match ingest::ingest(&recording, &overrides, &history) {
                Ok(added) => added_run_json(added, &mut lines),
                Err(error) => json!({ "status": "error", "error": output.add_error(&error) }),
            };
            entry["recording"] = json!(recording.display().to_string());
            runs.push(entry);
        }
    }
    Ok(output.with_result(&[lines], json!({ "runs": runs })))
}

/// An unreadable run may be a failed one, so its flow gets an error instead of a status.
pub fn status(flags: &StatusArguments, folder: &Path) -> Result<Output> {
    let history = settings::for_history(&flags.history, folder)?;
    let place = history.folder.display();
    if let Some(unknown) = flags.flows.iter().find(|flow| !history.has_flow(flow)) {
        return Err(Error::Usage(format!("{place} has no runs of the flow {unknown}")));
    }
    let names = &if flags.flows.is_empty() { history.flows() } else { flags.flows.clone() };
    let mut output = Output::default();
    let mut lines = Vec::new();
    let mut flows = Vec::new();
    let width =
        names.iter().map(|name| console::measure_text_width(name)).max().unwrap_or_default();
    for name in names {
        let runs = match history.runs(name) {
            Ok(runs) => runs,
            Err(error) => {
                output.add_error(&error);
                flows.push(json!({ "name": name, "status": "error", "reason": error.to_string() }));
                continue;
            }
        };
        let stability = history.stability(name, &runs);
        let status = stability.state.as_str();
        let padded = console::pad_str(name, width, console::Alignment::Left, None);
        let mut line = format!("{padded}  {status:9}  {}", stability.reason);
        let is_graduated = stability.state == StabilityState::Graduated;
        if stability.unverified > 0 && !history.rule.allow_claims && !is_graduated {
            line +=
                &format!(" ({} not counted)", pluralize(stability.unverified, "unverified run"));
        }
        let failures = Vec::from_iter(runs.iter().filter(|run| !run.verdict.passed));
        let excused = failures.iter().filter(|run| run.excuse.is_some()).count();
        if excused > 0 {
            line += &format!(" ({} excused)", pluralize(excused, "failure"));
        }
        lines.push(line);
        // A flow that is asked for by name gets its details.
        let latest = &failures[failures.len().saturating_sub(MAX_LISTED_FAILURES)..];
        if !flags.flows.is_empty() {
            lines.extend(latest.iter().map(|run| failure_line(run)));
            if stability.state == StabilityState::Flaky && excused < failures.len() {
                lines.push(
                    "  If one was not the flow's fault: tenure excuse ID --why TEXT".to_owned(),
                );
            }
        }
        flows.push(json!({
            "name": name, "status": status, "reason": stability.reason, "runs": runs.len(),
            "green_runs": stability.green_runs, "green_days": stability.green_days,
            "runs_to_go": stability.runs_to_go, "days_to_go": stability.days_to_go,
            "unverified": stability.unverified, "last_run": runs.last().map(run_json),
            "excused": excused, "failures": Vec::from_iter(latest.iter().map(|run| run_json(run))),
        }));
    }
    if names.is_empty() {
        lines.push(format!("{place} has no runs yet. Add some with `tenure ingest`."));
    }
    Ok(output.with_result(&[lines], json!({ "flows": flows })))
}

pub async fn gate(flags: &GateArguments, folder: &Path, console: &Console) -> Result<Output> {
    let time_budget = Duration::try_from_secs_f64(flags.time_budget)
        .ok()
        .filter(|time| (0.001..=86_400.0).contains(&time.as_secs_f64()));
    let options = gate::GateOptions {
        config: flags.config.clone(),
        agent_result: folder.join(&flags.agent_result),
        output: flags.output.clone(),
        goal: flags.goal.as_ref().map(|goal| folder.join(goal)),
        recording: flags.recording.clone(),
        name: flags.name.clone(),
        agent: flags.agent.clone(),
        time_budget: time_budget.ok_or(Error::Usage(
            "--time-budget must be more than 0 and at most 86400 seconds".to_owned(),
        ))?,
        history: settings::for_history(&flags.history, folder)?,
    };
    let outcome = gate::gate(&options, console).await?;
    let json = outcome.to_json();
    let mut lines =
        vec![format!("Run {}: {}", outcome.run_id, json["status"].as_str().unwrap_or_default())];
    lines.extend(indented(&outcome.reasons));
    lines.extend(outcome.warnings.iter().map(|warning| format!("warning: {warning}")));
    Ok(Output::new(&[lines], json).failing_if(!outcome.passed))
}

pub fn report(flags: &ReportArguments, folder: &Path) -> Result<Output> {
    let dashboard = dashboard::render(&settings::for_history(&flags.history, folder)?)?;
    files::write(&folder.join(&flags.output), &dashboard.html)?;
    let file = display_path(&folder.join(&flags.output), folder);
    let Dashboard { flows, heals, .. } = dashboard;
    let line =
        format!("Wrote {file}: {} and {}.", pluralize(flows, "flow"), pluralize(heals, "heal"));
    Ok(Output::new(&[vec![line]], json!({ "file": file, "flows": flows, "heals": heals })))
}
