//! `tenure replay`, and `record` and `heal` on chains. One chain that cannot run does not stop
//! the others.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::text::{capitalize, counted};

use super::arguments::{FlowArguments, HealArguments, ReplayArguments};
use super::console::Console;
use super::output::{Output, join, shown};
use super::{settings, suite};
use crate::commands::heal::Healed;
use crate::commands::record::Recorded;
use crate::runtime::chain::{self, Failure, Played};
use crate::sys::error::{Error, Result};

/// `None` if the arguments are filters for a suite.
pub fn among(arguments: &[String]) -> Result<Option<Vec<PathBuf>>> {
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

/// How each chain's run ended.
struct Endings<'a> {
    folder: &'a Path,
    blocks: Vec<Vec<String>>,
    errors: Vec<Error>,
    json: Vec<Value>,
    code: u8,
}

impl<'a> Endings<'a> {
    fn new(folder: &'a Path) -> Self {
        Self { folder, blocks: Vec::new(), errors: Vec::new(), json: Vec::new(), code: 0 }
    }

    /// `headline` is for a run that passed, and `more` are further fields of its JSON.
    fn played(&mut self, path: &Path, played: &Played, headline: Option<String>, mut more: Value) {
        let mut lines: Vec<String> = match &played.failure {
            Some(failure) => self.failure_lines(path, failure),
            None => headline.into_iter().collect(),
        };
        lines.extend(played.notes.iter().map(|note| format!("Note: {note}.")));
        self.blocks.push(lines);
        self.code = self.code.max(u8::from(played.failure.is_some()));
        more["chain"] = json!(path);
        more["status"] = json!(if played.failure.is_some() { "failed" } else { "passed" });
        more["failure"] = json!(played.failure.as_ref().map(|failure| json!({
            "step": failure.step,
            "line": failure.line,
            "class": failure.class.words(),
            "reason": failure.reason,
            "locator": failure.locator,
            "submit_failed": failure.is_submit,
            "evidence": failure.evidence.iter().map(|file| shown(file, self.folder)).collect::<Vec<_>>(),
        })));
        more["notes"] = json!(played.notes);
        self.json.push(more);
    }

    fn failure_lines(&self, path: &Path, failure: &Failure) -> Vec<String> {
        let Failure { step, line, class, .. } = failure;
        let details = failure.locator.iter().cloned().chain([capitalize(&failure.reason)]);
        let kept = failure.evidence.iter().map(|file| format!("Kept {}", shown(file, self.folder)));
        let headline = format!("{}:{line}: step {step} failed: {}", path.display(), class.words());
        [headline]
            .into_iter()
            .chain(details.chain(kept).map(|detail| format!("  {detail}")))
            .collect()
    }

    fn not_run(&mut self, path: &Path, error: Error) {
        self.code = self.code.max(error.exit_code());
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
    fn output(self, summary: Option<Output>) -> Output {
        let errors: Vec<Output> = self.errors.iter().map(Output::of_error).collect();
        let nothing = || Output {
            json: errors.first().map_or(json!({}), |first| first.json.clone()),
            ..Output::default()
        };
        let Output { text, markdown, mut json, code, .. } = summary.unwrap_or_else(nothing);
        json["chains"] = json!(self.json);
        let own = join(&self.blocks);
        let gap = if own.is_empty() || text.is_empty() { "" } else { "\n" };
        let errors = errors.into_iter().map(|error| error.errors).collect();
        Output {
            text: format!("{own}{gap}{text}"),
            errors,
            json,
            code: code.max(self.code),
            markdown,
            is_printed: false,
        }
    }
}

pub async fn replay(flags: &ReplayArguments, folder: &Path, console: &Console) -> Result<Output> {
    let (options, mut endings) =
        (settings::for_chain(&flags.flow, &flags.chain, folder)?, Endings::new(folder));
    let history = settings::for_flows_history(&flags.history, &flags.flow, folder)?;
    for path in &flags.chains {
        match chain::replay(path, &options, console).await {
            Ok(mut replayed) => {
                let unkept =
                    crate::commands::ingest::add_replay(&replayed, &options.oracle, &history).err();
                replayed
                    .played
                    .notes
                    .extend(unkept.map(|error| format!("The run is not in the history: {error}")));
                let chain::Replayed { origin, steps, duration, played, .. } = replayed;
                let seconds = (duration.as_secs_f64() * 10.0).round() / 10.0;
                let headline = format!(
                    "{} passed: {} in {seconds} s on {origin}",
                    path.display(),
                    counted(steps, "step")
                );
                endings.played(
                    path,
                    &played,
                    Some(headline),
                    json!({ "origin": origin, "steps": steps, "seconds": seconds }),
                );
            }
            Err(error) => endings.not_run(path, error),
        }
    }
    Ok(endings.output(None))
}

pub async fn record(
    paths: &[PathBuf],
    flags: &FlowArguments,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let (options, mut endings) =
        (settings::for_chain(flags, &Default::default(), folder)?, Endings::new(folder));
    let mut all: Option<Recorded> = None;
    for path in paths {
        match crate::commands::record::record_chain(path, &options, console).await {
            Ok((recorded, played)) => {
                endings.played(path, &played, None, json!({}));
                let all = all.get_or_insert_default();
                (all.passed, all.locators) = (all.passed + recorded.passed, recorded.locators);
                all.failed.extend(recorded.failed);
                all.changed_files.extend(recorded.changed_files);
            }
            Err(error) => endings.not_run(path, error),
        }
    }
    Ok(endings.output(all.map(|all| suite::recorded(&all, "chain", folder))))
}

pub async fn heal(
    paths: &[PathBuf],
    flags: &HealArguments,
    mode: &crate::commands::heal::Mode,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let (options, mut endings) =
        (settings::for_chain(&flags.suite.flow, &flags.chain, folder)?, Endings::new(folder));
    let (mut all, mut confirming): (Option<Healed>, f64) = (None, 0.0);
    for path in paths {
        match crate::commands::heal::chain::heal(path, &options, mode.clone(), console).await {
            Ok(chain) => {
                endings.played(path, &chain.played, None, json!({}));
                // It got through only with a repair that cannot be written.
                if let Some(last) = endings.json.last_mut().filter(|_| chain.healed.failed > 0) {
                    last["status"] = json!("failed");
                }
                confirming += chain.confirming.as_secs_f64();
                all = Some(match all {
                    Some(earlier) => earlier.and(chain.healed),
                    None => chain.healed,
                });
            }
            Err(error) => endings.not_run(path, error),
        }
    }
    let mut summary = all.map(|all| suite::healed(&all, folder));
    summary.iter_mut().for_each(|summary| {
        summary.json["confirming_seconds"] = json!((confirming * 100.0).round() / 100.0)
    });
    Ok(endings.output(summary))
}
