//! `tenure ingest`, `status`, `gate` and `report`.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenure_core::text::pluralize;

use super::args::{GateArguments, IngestArguments, ReportArguments, StatusArguments};
use super::console::Console;
use super::output::{Output, display_path, join_blocks};
use super::settings;
use crate::commands::ingest::IngestOverrides;
use crate::commands::{dashboard, gate};
use crate::formats::recording;
use crate::store::history::{AddedRun, History, RunSummary, StabilityState};
use crate::sys::error::{Error, Result};
use crate::sys::files;

fn verdict_label(run: &RunSummary) -> &'static str {
    match run.verdict.passed {
        false => "failed",
        true if run.verdict.is_verified() => "passed",
        true => "unverified",
    }
}

fn run_json(run: &RunSummary) -> Value {
    let verdict = &run.verdict;
    json!({
        "id": run.id, "time": run.time, "verdict": verdict_label(run), "judge": verdict.by, "cause": verdict.cause, "detail": verdict.detail,
        "model": run.model, "steps": run.steps, "seconds": run.seconds, "tokens": run.tokens,
    })
}

fn parse_time(given: &str) -> Result<Timestamp> {
    let in_utc = || ["Z", "T00:00Z"].iter().find_map(|rest| format!("{given}{rest}").parse().ok());
    let time = given
        .parse()
        .ok()
        .or_else(in_utc)
        .or_else(|| Timestamp::from_second(given.parse().ok()?).ok());
    time.ok_or_else(|| {
        Error::Usage(
            "--time must be a date such as 2026-03-14, or a time such as 2026-03-14T02:00:00Z"
                .to_owned(),
        )
    })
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
    let (mut lines, mut runs, mut output) = (Vec::new(), Vec::new(), Output::default());
    for path in &flags.paths {
        // If a folder has no recordings, read it anyway: the error says what is missing.
        let found = Some(recording::find_recordings(path, 8))
            .filter(|found| !found.is_empty())
            .unwrap_or(vec![path.clone()]);
        for recording in found {
            let mut entry = match crate::commands::ingest::ingest(&recording, &overrides, &history)
            {
                Ok(AddedRun { flow, run, is_new, notes }) => {
                    let detail = run.verdict.detail.as_ref().map(|detail| format!(": {detail}"));
                    let verb = if is_new { "Added" } else { "Already had" };
                    lines.push(format!(
                        "{verb} a run of {flow} from {}: {}, by {}{}",
                        run.date(),
                        verdict_label(&run),
                        run.verdict.by.description(),
                        detail.unwrap_or_default()
                    ));
                    lines.extend(notes.iter().map(|note| format!("  Note: {note}")));
                    let mut entry = run_json(&run);
                    (entry["flow"], entry["status"], entry["notes"]) =
                        (json!(flow), json!(if is_new { "added" } else { "known" }), json!(notes));
                    entry
                }
                Err(error) => json!({ "status": "error", "error": output.add_error(&error) }),
            };
            entry["recording"] = json!(recording.display().to_string());
            runs.push(entry);
        }
    }
    Ok(Output { text: join_blocks(&[lines]), json: json!({ "runs": runs }), ..output })
}

pub fn status(flags: &StatusArguments, folder: &Path) -> Result<Output> {
    let history = settings::for_history(&flags.history, folder)?;
    if let Some(unknown) = flags.flows.iter().find(|flow| !history.has_flow(flow)) {
        return Err(history.unknown_flow_error(unknown));
    }
    Ok(status_output(
        &history,
        &if flags.flows.is_empty() { history.flows() } else { flags.flows.clone() },
    ))
}

/// An unreadable run may be a failed one, so its flow gets an error instead of a status.
pub fn status_output(history: &History, names: &[String]) -> Output {
    let (mut lines, mut flows, mut output) = (Vec::new(), Vec::new(), Output::default());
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
        let standing = history.stability(name, &runs);
        let is_uncounted = standing.unverified > 0
            && !history.rule.allow_claims
            && standing.state != StabilityState::Graduated;
        let unverified = is_uncounted.then(|| {
            format!(" ({} not counted)", pluralize(standing.unverified, "unverified run"))
        });
        let padded = console::pad_str(name, width, console::Alignment::Left, None);
        lines.push(format!(
            "{padded}  {:9}  {}{}",
            standing.state.as_str(),
            standing.reason,
            unverified.unwrap_or_default()
        ));
        flows.push(json!({
            "name": name, "status": standing.state.as_str(), "reason": standing.reason, "runs": runs.len(),
            "green_runs": standing.green_runs, "green_days": standing.green_days, "runs_to_go": standing.runs_to_go, "days_to_go": standing.days_to_go,
            "unverified": standing.unverified, "last_run": runs.last().map(run_json),
        }));
    }
    lines.extend(names.is_empty().then(|| {
        format!("{} has no runs yet. Add some with `tenure ingest`.", history.folder.display())
    }));
    Output { text: join_blocks(&[lines]), json: json!({ "flows": flows }), ..output }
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
    let json = json!(outcome);
    let mut lines =
        vec![format!("Run {}: {}", outcome.run_id, json["status"].as_str().unwrap_or_default())];
    lines.extend(outcome.reasons.iter().map(|reason| format!("  {reason}")));
    lines.extend(outcome.warnings.iter().map(|warning| format!("warning: {warning}")));
    Ok(Output {
        text: join_blocks(&[lines]),
        json,
        exit_code: u8::from(!outcome.passed),
        ..Output::default()
    })
}

pub fn report(flags: &ReportArguments, folder: &Path) -> Result<Output> {
    let dashboard = dashboard::render(&settings::for_history(&flags.history, folder)?)?;
    files::write(&folder.join(&flags.output), &dashboard.html)?;
    let file = display_path(&folder.join(&flags.output), folder);
    Ok(Output {
        text: format!(
            "Wrote {file}: {} and {}.\n",
            pluralize(dashboard.flows, "flow"),
            pluralize(dashboard.heals, "heal")
        ),
        json: json!({ "file": file, "flows": dashboard.flows, "heals": dashboard.heals }),
        ..Output::default()
    })
}
