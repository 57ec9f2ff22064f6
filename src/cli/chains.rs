//! `tenure replay`, and `record` and `heal` on chains. One chain that cannot run does not stop
//! the others.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::text::{capitalize, pluralize};

use super::args::{FlowArguments, HealArguments, ReplayArguments};
use super::console::Console;
use super::output::{Output, display_paths, evidence_lines, indented, join_blocks, round_seconds};
use super::{heal, settings};
use crate::commands::heal::chain::heal as heal_chain;
use crate::commands::heal::{HealMode, HealReport};
use crate::commands::ingest;
use crate::commands::record::{RecordReport, record_chain};
use crate::runtime::chain::{self, ChainFailure, ChainRunResult};
use crate::sys::error::{Error, Result};

/// The arguments as paths of chains, or `None` if they are test filters for a suite.
pub fn parse_chain_paths(arguments: &[String]) -> Result<Option<Vec<PathBuf>>> {
    let (chains, filters): (Vec<PathBuf>, Vec<_>) =
        arguments.iter().map(PathBuf::from).partition(|path| chain::is_chain(path));
    match (chains.first(), filters.first()) {
        (Some(chain), Some(filter)) => Err(Error::Usage(format!(
            "{} is a chain and {} is not; give chains and test filters to separate commands",
            chain.display(),
            filter.display()
        ))),
        (first, _) => Ok(first.is_some().then_some(chains)),
    }
}

/// Collects the result of each chain's run.
#[derive(Default)]
struct ChainResults {
    blocks: Vec<Vec<String>>,
    entries: Vec<Value>,
    /// The errors and the exit code. Its JSON is the first error.
    output: Output,
}

impl ChainResults {
    /// `headline` is printed if the run passed. `entry` holds extra fields for its JSON.
    fn add_run(
        &mut self,
        path: &Path,
        run: &ChainRunResult,
        headline: Option<String>,
        mut entry: Value,
        folder: &Path,
    ) {
        let failure = run.failure.as_ref();
        let mut lines =
            failure.map_or(Vec::from_iter(headline), |each| failure_lines(path, each, folder));
        lines.extend(run.notes.iter().map(|note| format!("Note: {note}.")));
        self.blocks.push(lines);
        self.output.exit_code = self.output.exit_code.max(failure.is_some().into());
        entry["chain"] = json!(path);
        entry["status"] = json!(if failure.is_some() { "failed" } else { "passed" });
        entry["failure"] = json!(failure.map(|failure| json!({
            "step": failure.step,
            "line": failure.line,
            "class": failure.class.label(),
            "reason": failure.reason,
            "locator": failure.locator,
            "submit_failed": failure.is_submit,
            "evidence": display_paths(&failure.evidence, folder),
        })));
        entry["notes"] = json!(run.notes);
        self.entries.push(entry);
    }

    fn add_error(&mut self, path: &Path, error: Error) {
        let is_refusal = matches!(error, Error::Refused(_));
        self.entries.push(json!({
            "chain": path,
            "status": if is_refusal { "refused" } else { "error" },
            "kind": error.kind(),
            "reason": error.to_string(),
            "next_step": error.next_step(),
        }));
        if is_refusal {
            self.output.exit_code = self.output.exit_code.max(error.exit_code());
            self.blocks
                .push(vec![format!("{} was not run: {error}", path.display()), error.next_step()]);
        } else {
            let json = self.output.add_error(&error);
            if self.output.json.is_null() {
                self.output.json["error"] = json;
            }
        }
    }

    /// `summary` is the command's report on the chains that ran, if any did.
    fn into_output(self, summary: Option<Output>) -> Output {
        let Output { json, errors, exit_code, .. } = self.output;
        let mut output = summary.unwrap_or(Output { json, ..Output::default() });
        output.json["chains"] = self.entries.into();
        let own = join_blocks(&self.blocks);
        let gap = if own.is_empty() || output.text.is_empty() { "" } else { "\n" };
        let text = format!("{own}{gap}{}", output.text);
        Output { text, errors, exit_code: exit_code.max(output.exit_code), ..output }
    }
}

fn failure_lines(path: &Path, failure: &ChainFailure, folder: &Path) -> Vec<String> {
    let ChainFailure { step, line, class, .. } = failure;
    let mut lines =
        vec![format!("{}:{line}: step {step} failed: {}", path.display(), class.label())];
    lines.extend(indented(failure.locator.iter().chain([&capitalize(&failure.reason)])));
    lines.extend(indented(evidence_lines(&failure.evidence, folder)));
    lines
}

pub async fn replay(flags: &ReplayArguments, folder: &Path, console: &Console) -> Result<Output> {
    let options = settings::for_chain(&flags.flow, &flags.chain, folder)?;
    let history = settings::for_history_with_config(&flags.history, &flags.flow, folder)?;
    let mut results = ChainResults::default();
    for path in &flags.chains {
        match chain::replay(path, &options, console).await {
            Ok(mut replayed) => {
                if let Err(error) = ingest::add_replay(&replayed, &options.oracle, &history) {
                    replayed
                        .run_result
                        .notes
                        .push(format!("The run is not in the history: {error}"));
                }
                let chain::ChainReplayReport { origin, steps, duration, run_result, .. } = replayed;
                let seconds = round_seconds(duration.as_secs_f64());
                let entry = json!({ "origin": origin, "steps": steps, "seconds": seconds });
                let steps = pluralize(steps, "step");
                let headline =
                    format!("{} passed: {steps} in {seconds} s on {origin}", path.display());
                results.add_run(path, &run_result, Some(headline), entry, folder);
            }
            Err(error) => results.add_error(path, error),
        }
    }
    Ok(results.into_output(None))
}

pub async fn record(
    paths: &[PathBuf],
    flags: &FlowArguments,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let options = settings::for_chain(flags, &Default::default(), folder)?;
    let mut results = ChainResults::default();
    let mut all: Option<RecordReport> = None;
    for path in paths {
        match record_chain(path, &options, console).await {
            Ok((recorded, run_result)) => {
                results.add_run(path, &run_result, None, json!({}), folder);
                let all = all.get_or_insert_default();
                all.passed += recorded.passed;
                all.locators = recorded.locators;
                all.failed.extend(recorded.failed);
                all.changed_files.extend(recorded.changed_files);
            }
            Err(error) => results.add_error(path, error),
        }
    }
    Ok(results.into_output(all.map(|all| heal::record_output(&all, "chain", folder))))
}

pub async fn heal(
    paths: &[PathBuf],
    flags: &HealArguments,
    mode: &HealMode,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let options = settings::for_chain(&flags.suite.flow, &flags.chain, folder)?;
    let mut results = ChainResults::default();
    let mut reports = Vec::new();
    let mut confirming = 0.0_f64;
    for path in paths {
        match heal_chain(path, &options, mode.clone(), console).await {
            Ok(chain) => {
                results.add_run(path, &chain.last_run, None, json!({}), folder);
                // The chain finished only with a repair that cannot be written.
                if let Some(last) = results.entries.last_mut().filter(|_| chain.report.failed > 0) {
                    last["status"] = json!("failed");
                }
                confirming += chain.confirm_time.as_secs_f64();
                reports.push(chain.report);
            }
            Err(error) => results.add_error(path, error),
        }
    }
    let mut summary =
        reports.into_iter().reduce(HealReport::merge).map(|all| heal::heal_output(&all, folder));
    if let Some(summary) = &mut summary {
        summary.json["confirming_seconds"] = json!((confirming * 100.0).round() / 100.0);
    }
    Ok(results.into_output(summary))
}
