//! Adds runs to the history: recorded ones for `tenure ingest`, and replays.

use std::path::Path;

use jiff::Timestamp;
use tenure_core::flow::{Action, Flow, Op, url};
use tenure_core::oracle::OracleFlags;
use tenure_core::text::pattern;

use crate::commands::graduate::FlowName;
use crate::formats::recording;
use crate::runtime::chain::{ChainFailure, ChainReplayReport};
use crate::store::history::{AddedRun, History, NewRun, RunVerdict, VerdictSource};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Values from the command line, which override those in the recordings.
#[derive(Clone, Debug, Default)]
pub struct IngestOverrides {
    pub name: Option<String>,
    pub time: Option<Timestamp>,
    pub goal: Option<String>,
    pub model: Option<String>,
    pub start_url: Option<String>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    pub oracle: OracleFlags,
}

pub fn ingest(
    recording: &Path,
    overrides: &IngestOverrides,
    history: &History,
) -> Result<AddedRun> {
    let flow = recording::read(recording)?;
    let time = overrides.time.or(flow.metadata.started);
    if time.is_some_and(|time| time.duration_since(Timestamp::now()).as_hours() >= 24) {
        let fix = "Check the clock, or pass the right --time.";
        return Err(Error::input(recording, None, "the run's time is in the future", fix));
    }
    // Nightly runs tend to be named after their flow and their date or number.
    let date_or_number =
        pattern!(r"^\d{4}-?\d\d-?\d\d[\dT:Z-]*[-_ ]|[-_ ](run[-_]?)?\d[\dT:Z_-]*$");
    let suggested = flow.name.as_deref().map(|name| date_or_number.replace_all(name, ""));
    let modified = recording.metadata().and_then(|metadata| metadata.modified()).ok();
    let mut name = FlowName::choose(overrides.name.as_deref(), suggested.as_deref())?.stem;
    if overrides.name.is_none() {
        name = name_apart(name, &flow, history)?;
    }
    let mut added = history.add(NewRun {
        flow: name,
        // Two runs without timestamps may produce identical files, so include `--time`.
        identity: files::digest_file(recording)?
            + &overrides.time.map(|time| time.to_string()).unwrap_or_default(),
        recording: Some(&flow),
        oracle: overrides.oracle.clone(),
        time: overrides.time,
        fallback_time: modified.and_then(|time| time.try_into().ok()),
        goal: overrides.goal.clone(),
        model: overrides.model.clone(),
        start_url: overrides.start_url.clone(),
        seconds: overrides.seconds,
        tokens: overrides.tokens,
        evidence: vec![files::project_relative(recording, &history.root)],
        ..NewRun::default()
    })?;
    if added.is_new && time.is_none() {
        added.notes.push(
            "the recording has no time, so the file's modification time was used; pass --time to set it".to_owned(),
        );
    }
    Ok(added)
}

/// Another app may have a flow of the same name. A preview or a test server also has another
/// address each time, so the run is kept apart only if its steps are different too.
fn name_apart(name: String, flow: &Flow, history: &History) -> Result<String> {
    let start = flow.steps.iter().find_map(|step| match &step.op {
        Op::Act(Action::Goto(address)) => url::origin(address),
        _ => None,
    });
    let Some(origin) = start.filter(|it| history.other_app(&name, Some(it)).is_some()) else {
        return Ok(name);
    };
    if history.has_similar_run(&name, flow)? {
        return Ok(name);
    }
    let host = origin.rsplit('/').next().unwrap_or_default().replace(['.', ':'], "-");
    Ok(FlowName::choose(None, Some(&format!("{name}-{host}")))?.stem)
}

pub fn add_replay(
    replayed: &ChainReplayReport,
    oracle: &OracleFlags,
    history: &History,
) -> Result<AddedRun> {
    let failure = replayed.run_result.failure.as_ref();
    let failed = |failure: &ChainFailure| {
        let detail = format!("step {}: {}", failure.step, failure.reason);
        RunVerdict::failed(VerdictSource::Replay, failure.class.label(), detail)
    };
    let evidence = failure.iter().flat_map(|failure| &failure.evidence);
    history.add(NewRun {
        flow: FlowName::choose(None, replayed.flow.name.as_deref())?.stem,
        identity: format!("{} {}", Timestamp::now(), std::process::id()),
        recording: Some(&replayed.flow),
        verdict: Some(failure.map_or(RunVerdict::passed(VerdictSource::Replay), failed)),
        oracle: oracle.clone(),
        start_url: Some(replayed.origin.clone()),
        seconds: Some(replayed.duration.as_secs_f64()),
        evidence: evidence.map(|file| files::project_relative(file, &history.root)).collect(),
        ..NewRun::default()
    })
}
