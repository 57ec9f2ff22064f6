//! `tenure excuse`: sets aside a failure that was not the flow's, so that it ends no streak.

use tenure_core::history::RunSummary;

use crate::store::history::History;
use crate::sys::error::{Error, Result};

/// Shorter starts of an id could be meant as something else.
const MIN_ID_LENGTH: usize = 4;

/// `given` is a run's id or the start of one, or a flow for its latest such run. Without `why`, the
/// excuse is taken back. Returns the flow and the run.
pub fn excuse(history: &History, given: &str, why: Option<&str>) -> Result<(String, RunSummary)> {
    let (flow, mut run) = find_run(history, given, why.is_some())?;
    if run.verdict.passed {
        return Err(Error::Usage(format!("run {} of {flow} did not fail", run.id)));
    }
    history.set_excuse(&flow, &run, why)?;
    run.excuse = why.map(str::to_owned);
    Ok((flow, run))
}

fn find_run(history: &History, given: &str, is_to_excuse: bool) -> Result<(String, RunSummary)> {
    if history.has_flow(given) {
        let is_meant =
            |run: &RunSummary| !run.verdict.passed && run.excuse.is_none() == is_to_excuse;
        let lacks = if is_to_excuse { "failure left to excuse" } else { "excused failure" };
        let run = history.runs(given)?.into_iter().rfind(is_meant);
        return Ok((given.to_owned(), run.ok_or(Error::Usage(format!("{given} has no {lacks}")))?));
    }
    let mut found = Vec::new();
    for flow in history.flows().into_iter().filter(|_| given.len() >= MIN_ID_LENGTH) {
        let runs = history.runs(&flow)?.into_iter().filter(|run| run.id.starts_with(given));
        found.extend(runs.map(|run| (flow.clone(), run)));
    }
    match found.len() {
        1 => Ok(found.remove(0)),
        0 => Err(Error::Usage(format!(
            "there is no run or flow {given}; `tenure status FLOW` lists a flow's failures with their ids"
        ))),
        count => Err(Error::Usage(format!("{count} runs have an id that starts with {given}"))),
    }
}
