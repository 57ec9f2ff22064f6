//! `tenure heal CHAIN`: one pass finds every break, and a plain replay of the edited text proves
//! the repairs.

mod chain_healer;
mod races;
mod redescribe;
mod waits;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use chain_healer::ChainHealer;
use tenure_core::page::failure::FailureClass;
use tenure_core::refusal::Refusal;
use tenure_core::text::pluralize;

use super::commit::RepairBatch;
use super::finish::merge_duplicates;
use super::healer::Healer;
use super::{HealMode, HealReport, Unresolved, UnresolvedCause};
use crate::runtime::chain::{
    self, ChainFailure, ChainOptions, ChainRunResult, LoadedChain, PassThrough,
};
use crate::store::PendingRepair;
use crate::store::edits::{self, FileRewrites};
use crate::syntax::source::{SourceLocation, Splice, apply_splices};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::ui::Ui;

#[derive(Debug, Default)]
pub struct ChainHealReport {
    pub report: HealReport,
    /// The last run, which is the proof if there was one.
    pub last_run: ChainRunResult,
    /// The time spent waiting for elements that never appeared.
    pub confirm_time: Duration,
}

/// A repair of something other than a locator: a wait, or a step's description.
struct StepEdit {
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
    options: &ChainOptions,
    mode: HealMode,
    ui: &dyn Ui,
) -> Result<ChainHealReport> {
    let run = async || {
        let loaded = LoadedChain::open(path, options, ui).await?;
        run(&loaded, mode.clone()).await
    };
    chain::run_attempt(path, options, ui, run, |healed| &mut healed.last_run).await
}

/// A chain with its breaks healed and its `verbatim` code modernized. The caller must prove it.
pub struct ImprovedChain {
    pub text: String,
    /// The repairs of broken locators and of waits, each with its step number.
    pub repairs: Vec<(usize, PendingRepair)>,
}

/// Heals and modernizes a chain in memory. `None` if it still fails.
pub async fn improve(
    path: &Path,
    verbatim: &[&str],
    options: &ChainOptions,
    ui: &dyn Ui,
) -> Result<Option<ImprovedChain>> {
    let loaded = &LoadedChain::open(path, options, ui).await?;
    let mut healer = Healer::new(&loaded.context, &loaded.baseline)?;
    (healer.shortens_waits, healer.prefers_roles) = (true, true);
    let chain_healer = ChainHealer { verbatim, ..ChainHealer::new(&healer, loaded) };
    let run_result = loaded.run(&chain_healer).await?;
    if let Some(failure) = run_result.failure.as_ref().filter(|failure| failure.is_submit) {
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
    healer.adopt_replacements(|_| true);
    let (splices, repairs) = collect_repairs(loaded, &healer, chain_healer.step_edits.take());
    let text = apply_splices(loaded.script.chain_text.as_bytes(), &splices)
        .filter(|_| collect_unresolved(loaded, &healer, run_result.failure.as_ref()).is_empty());
    let step = |repair: &PendingRepair| {
        (1..=loaded.script.steps.len())
            .find(|step| repair.tests.contains(&loaded.step_name(*step)))
            .unwrap_or_default()
    };
    let repairs = repairs
        .into_iter()
        .filter(|repair| repair.confidence < 1.0)
        .map(|repair| (step(&repair), repair))
        .collect();
    Ok(text
        .map(|text| ImprovedChain { text: String::from_utf8_lossy(&text).into_owned(), repairs }))
}

async fn run(loaded: &LoadedChain<'_>, mode: HealMode) -> Result<ChainHealReport> {
    let has_baseline = loaded.baseline.has_file(&loaded.file);
    let how = if has_baseline { "with the recorded baseline" } else { "without a baseline" };
    loaded.ui.announce(&format!("Replaying {} on {}, {how}", loaded.file, loaded.origin()));
    let mut healer = Healer::new(&loaded.context, &loaded.baseline)?.with_mode(&mode);
    healer.shortens_waits = true;
    let chain_healer = ChainHealer::new(&healer, loaded);
    let mut run_result = loaded.run(&chain_healer).await?;
    healer.save_cases()?.iter().for_each(|note| loaded.ui.announce(note));
    let mut kept = healer.adopt_replacements(|_| run_result.failure.is_none());
    for each in &mut kept {
        (each.file, each.line) = (
            loaded.file.clone(),
            loaded.script.line_at(&SourceLocation {
                line: each.line,
                column: each.column,
                ..SourceLocation::default()
            }),
        );
    }

    let (splices, mut repairs) = collect_repairs(loaded, &healer, chain_healer.step_edits.take());
    let mut unresolved = collect_unresolved(loaded, &healer, run_result.failure.as_ref());
    let mut rewrites =
        edits::apply_splices(&splices, |_| Some(loaded.script.chain_text.clone().into_bytes()));
    let doubt = match rewrites.as_ref().map(|rewrites| rewrites.values().next()) {
        None => Some("the edited file does not parse".to_owned()),
        Some(None) => None,
        Some(Some(_)) if !unresolved.is_empty() => {
            Some("the chain still fails, at another step".to_owned())
        }
        Some(Some((_, edited))) => {
            loaded.ui.announce(&format!(
                "Proving {} in a fresh browser",
                pluralize(repairs.len(), "repair")
            ));
            let needs_reset = run_result.has_submitted && loaded.options.reset.is_none();
            run_result = loaded
                .with_text(String::from_utf8_lossy(edited).into_owned())?
                .run(&PassThrough)
                .await?;
            unresolved.extend(
                run_result.failure.as_ref().map(|failure| unresolved_from_failure(loaded, failure)),
            );
            let advice =
                if needs_reset { "; if a run changes the app's data, pass --reset" } else { "" };
            run_result.failure.is_some().then(|| {
                format!("the chain passed while healing, but failed with the edits applied{advice}")
            })
        }
    };
    // A chain is proven as a whole, so if one repair needs review, all do.
    let is_held = repairs.iter().any(|repair| repair.held.is_some());
    for repair in &mut repairs {
        repair.doubt = doubt.clone();
        repair.held = repair.held.take().or(is_held
            .then(|| "it was proven together with a repair that waits for review".to_owned()));
    }
    let is_written_whole = doubt.is_none() && !is_held;
    let rewrites: FileRewrites = rewrites.take_if(|_| is_written_whole).unwrap_or_default();
    let proven: BTreeSet<usize> = healer
        .state
        .borrow()
        .active_repairs()
        .map(|(index, _)| index)
        .filter(|_| is_written_whole)
        .collect();
    let batch = RepairBatch {
        repairs: merge_duplicates(repairs),
        screenshots: &|repair| healer.screenshots_for(repair),
        rewrites: &rewrites,
        write: mode.writes,
        supersedes: &|earlier| earlier.file == loaded.file,
    };
    let (repairs, notes) =
        batch.commit(loaded.root(), |_| healer.update_baseline(&proven, |_| true))?;
    let report = HealReport {
        root: loaded.root().to_owned(),
        playwright: loaded.playwright_version().to_owned(),
        is_of_chains: true,
        diffs: rewrites
            .values()
            .map(|(old, new)| {
                (loaded.file.clone(), super::summary::redacted_diff(&loaded.file, old, new))
            })
            .collect(),
        passed: usize::from(unresolved.is_empty() && !is_held),
        failed: usize::from(!unresolved.is_empty() || is_held),
        has_baseline,
        repairs,
        leftovers: unresolved,
        notes,
        kept,
        ..HealReport::default()
    };
    let confirm_time = healer.state.borrow().confirm_time;
    Ok(ChainHealReport { report, last_run: run_result, confirm_time })
}

/// Converts the repairs to edits of the chain's JSON file.
fn collect_repairs(
    loaded: &LoadedChain,
    healer: &Healer,
    step_edits: Vec<StepEdit>,
) -> (Vec<Splice>, Vec<PendingRepair>) {
    let script = &loaded.script;
    let stored = |splice: &Splice| {
        edits::to_stored_edit(splice, script.chain_text.as_bytes(), loaded.file.clone())
    };
    let (mut splices, mut all) = (Vec::new(), Vec::new());
    for (_, repair) in healer.state.borrow().active_repairs() {
        let changes = repair.changes().iter().map(|change| &change.splice);
        let own: Vec<Splice> = changes
            .filter_map(|splice| script.to_chain_edit(&splice.range, &splice.text))
            .collect();
        let step = [repair.call.test_name.clone()].into();
        all.push(PendingRepair {
            is_of_chain: true,
            ..healer.pending_repair(repair, own.iter().map(stored).collect(), step, None)
        });
        splices.extend(own);
    }
    for step_edit in step_edits {
        let edit = stored(&step_edit.splice);
        all.push(PendingRepair {
            id: step_edit.id(&loaded.file),
            file: loaded.file.clone(),
            line: edit.line,
            old: step_edit.old.clone(),
            new: step_edit.new.clone(),
            element: step_edit.element.clone(),
            reason: step_edit.reason.clone(),
            confidence: step_edit.confidence,
            tests: [loaded.step_name(step_edit.step)].into(),
            edits: vec![edit],
            is_of_chain: true,
            ..PendingRepair::default()
        });
        splices.push(step_edit.splice);
    }
    (splices, all)
}

impl StepEdit {
    fn id(&self, file: &str) -> String {
        files::digest(&format!("{file}\n{}\n{}\n{}", self.old, self.new, self.element))[..8]
            .to_owned()
    }
}

fn collect_unresolved(
    loaded: &LoadedChain,
    healer: &Healer,
    failure: Option<&ChainFailure>,
) -> Vec<Unresolved> {
    let state = healer.state.borrow();
    // If the chain continued after a failed call, its code handled the failure.
    let blocked_calls = state.blocked_calls.iter().filter(|blocked| {
        blocked.was_bypassed || failure.is_some_and(|failure| !failure.is_submit)
    });
    let blocked_calls = blocked_calls.map(|blocked| (&blocked.call, blocked.unresolved.clone()));
    let withdrawn = state
        .repairs
        .iter()
        .filter_map(|repair| Some((&repair.call, healer.explain_withdrawn(repair)?)));
    let placed = blocked_calls.chain(withdrawn).map(|(call, unresolved)| {
        let line = loaded.script.line_at(call.stack.first().unwrap_or(&call.created_at));
        Unresolved { line, defined_at: None, ..unresolved }
    });
    let mut all: Vec<Unresolved> = placed.collect();
    let is_reported = |failure: &&ChainFailure| {
        !failure.is_submit && state.blocked_calls.iter().any(|blocked| !blocked.was_bypassed)
    };
    match (failure, all.last_mut()) {
        (Some(failure), _) if !is_reported(&failure) => {
            all.push(unresolved_from_failure(loaded, failure))
        }
        // A network failure explains the missing element, so report that instead.
        (Some(failure), Some(last)) if failure.class == FailureClass::Network => {
            *last = unresolved_from_failure(loaded, failure)
        }
        _ => {}
    }
    all
}

fn unresolved_from_failure(loaded: &LoadedChain, failure: &ChainFailure) -> Unresolved {
    let is_check =
        loaded.script.steps.get(failure.step.wrapping_sub(1)).is_some_and(|step| !step.has_action);
    Unresolved {
        file: failure.file.clone(),
        line: failure.line,
        cause: match (failure.class, UnresolvedCause::classify_error(&failure.reason).0) {
            (FailureClass::Network, _) => UnresolvedCause::NetworkOrSession,
            (FailureClass::Timing, _) => UnresolvedCause::Timing,
            (FailureClass::Dom, _) if is_check => UnresolvedCause::Expectation,
            (FailureClass::Dom, UnresolvedCause::Timing) => UnresolvedCause::Gone,
            (FailureClass::Dom, cause) => cause,
        },
        detail: failure.reason.clone(),
        locator: failure.locator.clone(),
        defined_at: None,
        suggestion: None,
        tests: [loaded.step_name(failure.step)].into(),
    }
}
