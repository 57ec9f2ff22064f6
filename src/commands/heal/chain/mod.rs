//! `tenure heal CHAIN`: one pass finds every break, and a plain replay of the edited text proves
//! the repairs.

mod mender;
mod races;
mod redescribe;
mod waits;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use mender::Mender;
use tenure_core::refusal::Refusal;
use tenure_core::text::counted;

use super::delivery::Delivery;
use super::healer::Healer;
use super::settle::merge_alike;
use super::{Cause, Healed, Leftover, Mode};
use crate::runtime::chain::{self, Class, Failure, Options, Plain, Played, Stage};
use crate::store::Pending;
use crate::store::edits::{self, Rewrites};
use crate::syntax::source::{Place, Splice, spliced};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::ui::Audience;

#[derive(Debug, Default)]
pub struct HealedChain {
    pub healed: Healed,
    /// The last run: the proof, if there was one.
    pub played: Played,
    /// The time spent waiting for elements that did not come.
    pub confirming: Duration,
}

/// A repair of something other than a locator: a wait, or a step's description.
struct Amendment {
    step: usize,
    splice: Splice,
    old: String,
    new: String,
    element: String,
    reason: String,
    confidence: f64,
}

pub async fn heal(
    path: &Path,
    options: &Options,
    mode: Mode,
    audience: &dyn Audience,
) -> Result<HealedChain> {
    let run = async || {
        let stage = Stage::open(path, options, audience).await?;
        run(&stage, mode.clone())
            .await
            .map_err(|error| error.scrubbed(|text| stage.witness.scrub(text)))
    };
    chain::attempt(path, options, audience, run, |healed| &mut healed.played).await
}

/// A chain with its breaks mended and its `verbatim` code upgraded, which only the caller proves.
pub struct Improved {
    pub text: String,
    /// Those of locators that were broken, and of waits, each with its step.
    pub repairs: Vec<(usize, Pending)>,
}

/// `None` if the chain does not get through.
pub async fn improve(
    path: &Path,
    verbatim: &[&str],
    options: &Options,
    audience: &dyn Audience,
) -> Result<Option<Improved>> {
    let stage = &Stage::open(path, options, audience).await?;
    let mut healer = Healer::new(&stage.witness, &stage.baseline)?;
    (healer.is_brisk, healer.prefers_roles) = (true, true);
    let mender = Mender { verbatim, ..Mender::new(&healer, stage) };
    let played = stage
        .play(&mender)
        .await
        .map_err(|error| error.scrubbed(|text| stage.witness.scrub(text)))?;
    if let Some(failure) = played.failure.as_ref().filter(|failure| failure.is_submit) {
        let refusal = Refusal::new(
            "step-failed",
            format!("the replay stopped at step {} of the recording", failure.step),
            "Check what the app did with that request.",
        );
        return Err(Refusal {
            evidence: failure.evidence.clone().into(),
            ..refusal.with_details([failure.reason.clone()])
        }
        .into());
    }
    healer.adopt_upgrades(|_| true);
    let (splices, repairs) = repairs(stage, &healer, mender.amendments.take());
    let text = spliced(stage.script.chain.as_bytes(), &splices)
        .filter(|_| leftovers(stage, &healer, played.failure.as_ref()).is_empty());
    let step = |repair: &Pending| {
        (1..=stage.script.steps.len())
            .find(|step| repair.tests.contains(&stage.step_name(*step)))
            .unwrap_or_default()
    };
    let repairs = repairs
        .into_iter()
        .filter(|repair| repair.confidence < 1.0)
        .map(|repair| (step(&repair), repair))
        .collect();
    Ok(text.map(|text| Improved { text: String::from_utf8_lossy(&text).into_owned(), repairs }))
}

async fn run(stage: &Stage<'_>, mode: Mode) -> Result<HealedChain> {
    let has_baseline = stage.baseline.knows(&stage.file);
    let how = if has_baseline { "with the recorded baseline" } else { "without a baseline" };
    stage.audience.announce(&format!("Replaying {} on {}, {how}", stage.file, stage.origin()));
    let mut healer = Healer::new(&stage.witness, &stage.baseline)?.in_mode(&mode);
    healer.is_brisk = true;
    let mender = Mender::new(&healer, stage);
    let mut played = stage.play(&mender).await?;
    let mut kept = healer.adopt_upgrades(|_| played.failure.is_none());
    for each in &mut kept {
        (each.file, each.line) = (
            stage.file.clone(),
            stage.script.line_at(&Place {
                line: each.line,
                column: each.column,
                ..Place::default()
            }),
        );
    }

    let (splices, mut repairs) = repairs(stage, &healer, mender.amendments.take());
    let mut leftovers = leftovers(stage, &healer, played.failure.as_ref());
    let mut rewrites = edits::rewrites(&splices, |_| Some(stage.script.chain.clone().into_bytes()));
    let doubt = match rewrites.as_ref().map(|rewrites| rewrites.values().next()) {
        None => Some("the edited file does not parse".to_owned()),
        Some(None) => None,
        Some(Some(_)) if !leftovers.is_empty() => {
            Some("the chain still fails, at another step".to_owned())
        }
        Some(Some((_, edited))) => {
            stage.audience.announce(&format!(
                "Proving {} in a fresh browser",
                counted(repairs.len(), "repair")
            ));
            let needs_reset = played.has_submitted && stage.options.reset.is_none();
            played =
                stage.edited(String::from_utf8_lossy(edited).into_owned())?.play(&Plain).await?;
            leftovers.extend(played.failure.as_ref().map(|failure| of_failure(stage, failure)));
            let advice =
                if needs_reset { "; if a run changes the app's data, pass --reset" } else { "" };
            played.failure.is_some().then(|| {
                format!("the chain passed with its locators swapped, but not as edited{advice}")
            })
        }
    };
    // A chain is proven whole, so its repairs wait for each other.
    let is_held = repairs.iter().any(|repair| repair.held.is_some());
    for repair in &mut repairs {
        repair.doubt = doubt.clone();
        repair.held = repair.held.take().or(is_held
            .then(|| "it was proven together with a repair that waits for review".to_owned()));
    }
    let is_written_whole = doubt.is_none() && !is_held;
    let rewrites: Rewrites = rewrites.take_if(|_| is_written_whole).unwrap_or_default();
    let proven: BTreeSet<usize> = healer
        .findings
        .borrow()
        .standing()
        .map(|(index, _)| index)
        .filter(|_| is_written_whole)
        .collect();
    let delivery = Delivery {
        repairs: merge_alike(repairs),
        pictures: &|repair| healer.pictures_of(repair),
        rewrites: &rewrites,
        write: mode.writes,
        supersedes: &|earlier| earlier.file == stage.file,
    };
    let (repairs, notes) =
        delivery.make(stage.root(), |_| healer.follow_in_baseline(&proven, |_| true))?;
    let healed = Healed {
        root: stage.root().to_owned(),
        playwright: stage.playwright().to_owned(),
        is_of_chains: true,
        diffs: rewrites
            .values()
            .map(|(old, new)| {
                (stage.file.clone(), super::summary::diff(&stage.witness, &stage.file, old, new))
            })
            .collect(),
        passed: usize::from(leftovers.is_empty() && !is_held),
        failed: usize::from(!leftovers.is_empty() || is_held),
        has_baseline,
        repairs,
        leftovers,
        notes,
        kept,
        ..Healed::default()
    };
    let confirming = healer.findings.borrow().confirming;
    Ok(HealedChain { healed, played, confirming })
}

/// As edits of the chain's own file.
fn repairs(
    stage: &Stage,
    healer: &Healer,
    amendments: Vec<Amendment>,
) -> (Vec<Splice>, Vec<Pending>) {
    let (script, scrub) = (&stage.script, |text: &str| stage.witness.scrub(text));
    let stored =
        |splice: &Splice| edits::stored(splice, script.chain.as_bytes(), stage.file.clone());
    let (mut splices, mut all) = (Vec::new(), Vec::new());
    for (_, repair) in healer.findings.borrow().standing() {
        let changes = repair.changes().iter().map(|change| &change.splice);
        let own: Vec<Splice> =
            changes.filter_map(|splice| script.to_chain(&splice.range, &splice.text)).collect();
        let step = [repair.usage.test_name.clone()].into();
        all.push(Pending {
            is_of_chain: true,
            ..healer.describe(repair, own.iter().map(stored).collect(), step, None)
        });
        splices.extend(own);
    }
    for amendment in amendments {
        let edit = stored(&amendment.splice);
        all.push(Pending {
            id: amendment.id(&stage.file),
            file: stage.file.clone(),
            line: edit.line,
            old: scrub(&amendment.old),
            new: scrub(&amendment.new),
            element: scrub(&amendment.element),
            reason: scrub(&amendment.reason),
            confidence: amendment.confidence,
            tests: [stage.step_name(amendment.step)].into(),
            edits: vec![edit],
            is_of_chain: true,
            ..Pending::default()
        });
        splices.push(amendment.splice);
    }
    (splices, all)
}

impl Amendment {
    fn id(&self, file: &str) -> String {
        files::digest(&format!("{file}\n{}\n{}\n{}", self.old, self.new, self.element))[..8]
            .to_owned()
    }
}

fn leftovers(stage: &Stage, healer: &Healer, failure: Option<&Failure>) -> Vec<Leftover> {
    let findings = healer.findings.borrow();
    // Code that goes on after a failure has dealt with it.
    let troubles = findings.troubles.iter().filter(|trouble| {
        trouble.was_passed_over || failure.is_some_and(|failure| !failure.is_submit)
    });
    let troubles = troubles.map(|trouble| (&trouble.usage, trouble.leftover.clone()));
    let withdrawn = findings
        .repairs
        .iter()
        .filter_map(|repair| Some((&repair.usage, healer.withdrawn(repair)?)));
    let placed = troubles.chain(withdrawn).map(|(usage, leftover)| {
        let line = stage.script.line_at(usage.stack.first().unwrap_or(&usage.made_at));
        Leftover { line, defined_at: None, ..leftover }.scrubbed(|text| stage.witness.scrub(text))
    });
    let mut all: Vec<Leftover> = placed.collect();
    let is_told = |failure: &&Failure| {
        !failure.is_submit && findings.troubles.iter().any(|trouble| !trouble.was_passed_over)
    };
    match (failure, all.last_mut()) {
        (Some(failure), _) if !is_told(&failure) => all.push(of_failure(stage, failure)),
        // An element is not gone if its page never came.
        (Some(failure), Some(last)) if failure.class == Class::Network => {
            *last = of_failure(stage, failure)
        }
        _ => {}
    }
    all
}

fn of_failure(stage: &Stage, failure: &Failure) -> Leftover {
    let is_check =
        stage.script.steps.get(failure.step.wrapping_sub(1)).is_some_and(|step| !step.acts);
    Leftover {
        file: failure.file.clone(),
        line: failure.line,
        cause: match (failure.class, Cause::of_error(&failure.reason).0) {
            (Class::Network, _) => Cause::NetworkOrSession,
            (Class::Timing, _) => Cause::Timing,
            (Class::Dom, _) if is_check => Cause::Expectation,
            (Class::Dom, Cause::Timing) => Cause::Gone,
            (Class::Dom, cause) => cause,
        },
        detail: failure.reason.clone(),
        locator: failure.locator.clone(),
        defined_at: None,
        suggestion: None,
        tests: [stage.step_name(failure.step)].into(),
    }
}
