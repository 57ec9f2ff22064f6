//! Adds runs to the history: recorded ones for `tenure ingest`, and replays.

use std::path::Path;

use jiff::Timestamp;
use tenure_core::oracle::OracleFlags;
use tenure_core::text::pattern;

use crate::commands::graduate::Name;
use crate::formats::recording;
use crate::runtime::chain::{Failure, Replayed};
use crate::store::history::{self, Added, Entry, History, Judge, Verdict};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// What the user says of the runs, over what their recordings do.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub name: Option<String>,
    pub time: Option<Timestamp>,
    pub goal: Option<String>,
    pub model: Option<String>,
    pub start_url: Option<String>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    pub oracle: OracleFlags,
}

pub fn ingest(recording: &Path, given: &Given, history: &History) -> Result<Added> {
    let flow = recording::read(recording)?;
    if given
        .time
        .or(flow.facts.started)
        .is_some_and(|time| time.duration_since(Timestamp::now()).as_hours() >= 24)
    {
        return Err(Error::input(
            recording,
            None,
            "the run's time is in the future",
            "Check the clock, or pass the right --time.",
        ));
    }
    // Nightly runs tend to be named after their flow and their date or number.
    let suggested = flow.name.as_deref().map(|name| {
        pattern!(r"^\d{4}-?\d\d-?\d\d[\dT:Z-]*[-_ ]|[-_ ](run[-_]?)?\d[\dT:Z_-]*$")
            .replace_all(name, "")
    });
    let modified = recording.metadata().and_then(|metadata| metadata.modified()).ok();
    let mut added = history.add(Entry {
        flow: Name::choose(given.name.as_deref(), suggested.as_deref())?.stem,
        // A recording without times may be the very same file on another night.
        identity: history::identity_of(recording)?
            + &given.time.map(|time| time.to_string()).unwrap_or_default(),
        recording: Some(&flow),
        oracle: given.oracle.clone(),
        time: given.time,
        fallback_time: modified.and_then(|time| time.try_into().ok()),
        goal: given.goal.clone(),
        model: given.model.clone(),
        start_url: given.start_url.clone(),
        seconds: given.seconds,
        tokens: given.tokens,
        evidence: vec![files::in_project(recording, &history.root)],
        ..Entry::default()
    })?;
    if added.is_new && given.time.or(flow.facts.started).is_none() {
        added.notes.push(
            "the recording has no time, so the file's was taken; pass --time to set it".to_owned(),
        );
    }
    Ok(added)
}

pub fn add_replay(replayed: &Replayed, oracle: &OracleFlags, history: &History) -> Result<Added> {
    let failure = replayed.played.failure.as_ref();
    let failed = |failure: &Failure| {
        Verdict::failed(
            Judge::Replay,
            failure.class.words(),
            format!("step {}: {}", failure.step, failure.reason),
        )
    };
    history.add(Entry {
        flow: Name::choose(None, replayed.flow.name.as_deref())?.stem,
        identity: format!("{} {}", Timestamp::now(), std::process::id()),
        recording: Some(&replayed.flow),
        verdict: Some(failure.map_or(Verdict::passed(Judge::Replay), failed)),
        oracle: oracle.clone(),
        start_url: Some(replayed.origin.clone()),
        seconds: Some(replayed.duration.as_secs_f64()),
        evidence: failure
            .iter()
            .flat_map(|failure| &failure.evidence)
            .map(|file| files::in_project(file, &history.root))
            .collect(),
        secrets: replayed.secrets.clone(),
        ..Entry::default()
    })
}
