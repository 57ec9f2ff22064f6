//! `tenure replay`, and `record` and `heal` on chains. One chain that cannot run does not stop
//! the others.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::text::{capitalize, pluralize};

use super::args::{FlowArguments, HealArguments, ReplayArguments};
use super::console::Console;
use super::output::{Output, display_path, join_blocks};
use super::{heal, settings};
use crate::commands::heal::HealReport;
use crate::commands::record::RecordReport;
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
struct ChainResults<'a> {
    folder: &'a Path,
    blocks: Vec<Vec<String>>,
    errors: Vec<Error>,
    json: Vec<Value>,
    exit_code: u8,
}

impl<'a> ChainResults<'a> {
    fn new(folder: &'a Path) -> Self {
        Self { folder, blocks: Vec::new(), errors: Vec::new(), json: Vec::new(), exit_code: 0 }
    }

    /// `headline` is printed if the run passed. `more` holds extra fields for its JSON.
    fn add_run(
        &mut self,
        path: &Path,
        run_result: &ChainRunResult,
        headline: Option<String>,
        mut more: Value,
    ) {
        let mut lines: Vec<String> = match &run_result.failure {
            Some(failure) => self.failure_lines(path, failure),
            None => headline.into_iter().collect(),
        };
        lines.extend(run_result.notes.iter().map(|note| format!("Note: {note}.")));
        self.blocks.push(lines);
        self.exit_code = self.exit_code.max(u8::from(run_result.failure.is_some()));
        more["chain"] = json!(path);
        more["status"] = json!(if run_result.failure.is_some() { "failed" } else { "passed" });
        more["failure"] = json!(run_result.failure.as_ref().map(|failure| json!({
            "step": failure.step,
            "line": failure.line,
            "class": failure.class.label(),
            "reason": failure.reason,
            "locator": failure.locator,
            "submit_failed": failure.is_submit,
            "evidence": failure.evidence.iter().map(|file| display_path(file, self.folder)).collect::<Vec<_>>(),
        })));
        more["notes"] = json!(run_result.notes);
        self.json.push(more);
    }

    fn failure_lines(&self, path: &Path, failure: &ChainFailure) -> Vec<String> {
        let ChainFailure { step, line, class, .. } = failure;
        let details = failure.locator.iter().cloned().chain([capitalize(&failure.reason)]);
        let kept =
            failure.evidence.iter().map(|file| format!("Kept {}", display_path(file, self.folder)));
        let headline = format!("{}:{line}: step {step} failed: {}", path.display(), class.label());
        [headline]
            .into_iter()
            .chain(details.chain(kept).map(|detail| format!("  {detail}")))
            .collect()
    }

    fn add_error(&mut self, path: &Path, error: Error) {
        self.exit_code = self.exit_code.max(error.exit_code());
        let is_refusal = matches!(error, Error::Refused(_));
        self.json.push(json!({
            "chain": path,
            "status": if is_refusal { "refused" } else { "error" },
            "kind": error.kind(),
            "reason": error.to_string(),
            "next_step": error.next_step(),
        }));
        if is_refusal {
            self.blocks
                .push(vec![format!("{} was not run: {error}", path.display()), error.next_step()]);
        } else {
            self.errors.push(error);
        }
    }

    /// `summary` is the command's report on the chains that ran, if any did.
    fn into_output(self, summary: Option<Output>) -> Output {
        let errors: Vec<Output> = self.errors.iter().map(Output::from_error).collect();
        let nothing = || Output {
            json: errors.first().map_or(json!({}), |first| first.json.clone()),
            ..Output::default()
        };
        let Output { text, markdown, mut json, exit_code, .. } = summary.unwrap_or_else(nothing);
        json["chains"] = json!(self.json);
        let own = join_blocks(&self.blocks);
        let gap = if own.is_empty() || text.is_empty() { "" } else { "\n" };
        let errors = errors.into_iter().map(|error| error.errors).collect();
        Output {
            text: format!("{own}{gap}{text}"),
            errors,
            json,
            exit_code: exit_code.max(self.exit_code),
            markdown,
            is_printed: false,
        }
    }
}

pub async fn replay(flags: &ReplayArguments, folder: &Path, console: &Console) -> Result<Output> {
    let (options, mut results) =
        (settings::for_chain(&flags.flow, &flags.chain, folder)?, ChainResults::new(folder));
    let history = settings::for_history_with_config(&flags.history, &flags.flow, folder)?;
    for path in &flags.chains {
        match chain::replay(path, &options, console).await {
            Ok(mut replayed) => {
                let unkept =
                    crate::commands::ingest::add_replay(&replayed, &options.oracle, &history).err();
                replayed
                    .run_result
                    .notes
                    .extend(unkept.map(|error| format!("The run is not in the history: {error}")));
                let chain::ChainReplayReport { origin, steps, duration, run_result, .. } = replayed;
                let seconds = (duration.as_secs_f64() * 10.0).round() / 10.0;
                let headline = format!(
                    "{} passed: {} in {seconds} s on {origin}",
                    path.display(),
                    pluralize(steps, "step")
                );
                results.add_run(
                    path,
                    &run_result,
                    Some(headline),
                    json!({ "origin": origin, "steps": steps, "seconds": seconds }),
                );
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
    let (options, mut results) =
        (settings::for_chain(flags, &Default::default(), folder)?, ChainResults::new(folder));
    let mut all: Option<RecordReport> = None;
    for path in paths {
        match crate::commands::record::record_chain(path, &options, console).await {
            Ok((recorded, run_result)) => {
                results.add_run(path, &run_result, None, json!({}));
                let all = all.get_or_insert_default();
                (all.passed, all.locators) = (all.passed + recorded.passed, recorded.locators);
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
    mode: &crate::commands::heal::HealMode,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let (options, mut results) =
        (settings::for_chain(&flags.suite.flow, &flags.chain, folder)?, ChainResults::new(folder));
    let (mut all, mut confirming): (Option<HealReport>, f64) = (None, 0.0);
    for path in paths {
        match crate::commands::heal::chain::heal(path, &options, mode.clone(), console).await {
            Ok(chain) => {
                results.add_run(path, &chain.last_run, None, json!({}));
                // The chain finished only with a repair that cannot be written.
                if let Some(last) = results.json.last_mut().filter(|_| chain.report.failed > 0) {
                    last["status"] = json!("failed");
                }
                confirming += chain.confirm_time.as_secs_f64();
                all = Some(match all {
                    Some(earlier) => earlier.merge(chain.report),
                    None => chain.report,
                });
            }
            Err(error) => results.add_error(path, error),
        }
    }
    let mut summary = all.map(|all| heal::heal_output(&all, folder));
    summary.iter_mut().for_each(|summary| {
        summary.json["confirming_seconds"] = json!((confirming * 100.0).round() / 100.0)
    });
    Ok(results.into_output(summary))
}
