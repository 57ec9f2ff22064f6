//! `tenure heal CHAIN`: one pass finds every break, and a plain replay of the edited text proves
//! the repairs.

mod chain_healer;
mod races;
mod redescribe;
mod waits;

use std::path::Path;
use std::time::Duration;

use chain_healer::ChainHealer;
use tenure_core::matcher::Safety;
use tenure_core::page::failure::FailureClass;
use tenure_core::refusal::Refusal;
use tenure_core::text::pluralize;

use super::commit::RepairBatch;
use super::finish::{NOT_PROVEN, SAME_EFFECT, merge_duplicates};
use super::healer::Healer;
use super::proof::{DOES_NOT_PARSE, RESET_ADVICE};
use super::summary::diffs;
use super::{Cause, HealMode, HealReport, Unresolved};
use crate::runtime::chain::{
    self, ChainFailure, ChainOptions, ChainRunResult, LoadedChain, PassThrough,
};
use crate::runtime::playwright::{LocatorCall, TrialId};
use crate::store::{PendingRepair, edits};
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
    safety: Safety,
    /// For a reworded element.
    trial: Option<TrialId>,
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
    healer.is_for_chain = true;
    healer.prefers_roles = true;
    let chain_healer = ChainHealer { verbatim, ..ChainHealer::new(&healer, loaded) };
    let result = loaded.run(&chain_healer).await?;
    healer.end_trials();
    if let Some(failure) = result.failure.as_ref().filter(|failure| failure.is_submit) {
        let refusal = Refusal::new(
            "step-failed",
            format!("the replay stopped at step {} of the recording", failure.step),
            "Check what the app did with that request.",
        );
        let refusal = refusal.with_details([failure.reason.clone()]);
        return Err(Refusal { evidence: failure.evidence.clone().into(), ..refusal }.into());
    }
    healer.adopt_replacements(|_| true);
    let (splices, repairs) = collect_repairs(loaded, &healer, chain_healer.step_edits.take());
    let has_suggestions = repairs.iter().any(|repair| repair.doubt.is_some());
    if has_suggestions || !collect_unresolved(loaded, &healer, result.failure.as_ref()).is_empty() {
        return Ok(None);
    }
    let step = |repair: &PendingRepair| {
        let mut steps = 1..=loaded.script.steps.len();
        steps.find(|step| repair.tests.contains(&loaded.step_name(*step))).unwrap_or_default()
    };
    let repairs = repairs.into_iter().filter(|repair| repair.confidence < 1.0);
    let repairs = repairs.map(|repair| (step(&repair), repair)).collect();
    let text = apply_splices(loaded.script.chain_text.as_bytes(), &splices);
    Ok(text.map(|text| ImprovedChain { text: String::from_utf8_lossy(&text).into(), repairs }))
}

async fn run(loaded: &LoadedChain<'_>, mode: HealMode) -> Result<ChainHealReport> {
    let has_baseline = loaded.baseline.has_file(&loaded.file);
    let how = if has_baseline { "with the recorded baseline" } else { "without a baseline" };
    loaded.ui.announce(&format!("Replaying {} on {}, {how}", loaded.file, loaded.origin()));
    let mut healer = Healer::new(&loaded.context, &loaded.baseline)?.with_mode(&mode);
    healer.is_for_chain = true;
    let chain_healer = ChainHealer::new(&healer, loaded);
    let mut result = loaded.run(&chain_healer).await?;
    healer.end_trials();
    healer.save_cases()?.iter().for_each(|note| loaded.ui.announce(note));
    let mut kept = healer.adopt_replacements(|_| result.failure.is_none());
    for each in &mut kept {
        let place = SourceLocation { line: each.line, column: each.column, ..Default::default() };
        each.line = loaded.script.line_at(&place);
        each.file = loaded.file.clone();
    }

    let (splices, repairs) = collect_repairs(loaded, &healer, chain_healer.step_edits.take());
    let (suggestions, mut repairs): (Vec<_>, Vec<_>) =
        repairs.into_iter().partition(|it| it.doubt.is_some());
    let mut unresolved = collect_unresolved(loaded, &healer, result.failure.as_ref());
    let text = &loaded.script.chain_text;
    let rewrites = edits::apply_splices(&splices, |_| Some(text.clone().into_bytes()));
    let doubt = match rewrites.as_ref().map(|rewrites| rewrites.values().next()) {
        None => Some(DOES_NOT_PARSE.to_owned()),
        Some(None) => None,
        Some(Some(_)) if !unresolved.is_empty() || !suggestions.is_empty() => {
            Some("the chain still fails, at another step".to_owned())
        }
        Some(Some((_, edited))) => {
            let doubt = prove(loaded, edited, repairs.len(), &mut result).await?;
            unresolved.extend(result.failure.as_ref().map(|it| explain_failure(loaded, it)));
            doubt
        }
    };
    // A chain is proven as a whole, so if one repair needs review, all do.
    let is_held = repairs.iter().any(|repair| repair.held.is_some());
    for repair in &mut repairs {
        repair.doubt = doubt.clone();
        if is_held && repair.held.is_none() {
            repair.held = Some("it was proven together with a repair that waits for review".into());
        }
    }
    let is_writable = doubt.is_none() && !is_held;
    let rewrites = rewrites.filter(|_| is_writable).unwrap_or_default();
    let proven = healer.state().active_repairs().filter(|_| is_writable).map(|it| it.0).collect();
    let has_passed = unresolved.is_empty() && suggestions.is_empty() && !is_held;
    unresolved.retain(|each| each.cause != Cause::Suggested);
    let batch = RepairBatch {
        repairs: merge_duplicates([repairs, suggestions].concat()),
        screenshots: &|repair| healer.screenshots_for(repair),
        rewrites: &rewrites,
        write: mode.writes,
        supersedes: &|earlier| earlier.file == loaded.file,
    };
    let report = HealReport {
        playwright: loaded.playwright_version().to_owned(),
        is_of_chains: true,
        diffs: diffs(&rewrites, |_| loaded.file.clone()),
        passed: usize::from(has_passed),
        failed: usize::from(!has_passed),
        has_baseline,
        unresolved,
        kept,
        ..batch.commit(loaded.root(), |_| healer.update_baseline(&proven, |_| true))?
    };
    Ok(ChainHealReport { report, last_run: result, confirm_time: healer.state().confirm_time })
}

/// Replays the `edited` chain, which becomes the `last_run`. Returns why it is unproven, if it is.
async fn prove(
    loaded: &LoadedChain<'_>,
    edited: &[u8],
    repairs: usize,
    last_run: &mut ChainRunResult,
) -> Result<Option<String>> {
    loaded.ui.announce(&format!("Proving {} in a fresh browser", pluralize(repairs, "repair")));
    let needs_reset = last_run.has_submitted && loaded.options.environment.reset.is_none();
    let advice = if needs_reset { RESET_ADVICE } else { "" };
    *last_run = loaded.with_text(String::from_utf8_lossy(edited).into())?.run(&PassThrough).await?;
    let doubt =
        format!("the chain passed while healing, but failed with the edits applied{advice}");
    Ok(last_run.failure.is_some().then_some(doubt))
}

/// Converts the repairs to edits of the chain's JSON file. A suggestion has a `doubt`, and its edits
/// are not among the splices.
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
    let active: Vec<_> = healer.state().active_repairs().map(|(_, it)| it.clone()).collect();
    for repair in &[active, healer.suggestions()].concat() {
        let changes = repair.changes().iter().map(|change| &change.splice);
        let own: Vec<_> =
            changes.filter_map(|it| script.to_chain_edit(&it.range, &it.text)).collect();
        let pending = healer.pending_repair(repair, own.iter().map(stored).collect());
        let tests = [repair.call.test_name.clone()].into();
        all.push(PendingRepair { is_of_chain: true, tests, ..pending });
        splices.extend(own.into_iter().filter(|_| repair.suggested_because.is_none()));
    }
    for step_edit in step_edits {
        let edit = stored(&step_edit.splice);
        let trial = step_edit.trial.map(|id| healer.context.traffic.trial(id).clone());
        let is_safe =
            step_edit.safety.is_safe() || trial.as_ref().is_some_and(|it| it.has_passed());
        let result =
            trial.and_then(|it| if is_safe { Some(SAME_EFFECT.to_owned()) } else { it.failure });
        let reason =
            result.map_or(step_edit.reason.clone(), |it| format!("{}, and {it}", step_edit.reason));
        all.push(PendingRepair {
            id: step_edit.id(&loaded.file),
            file: loaded.file.clone(),
            line: edit.line,
            old: step_edit.old,
            new: step_edit.new,
            element: step_edit.element,
            doubt: (!is_safe).then(|| NOT_PROVEN.to_owned()),
            held: (!is_safe).then(|| reason.clone()),
            is_reworded: matches!(step_edit.safety, Safety::Equivalent | Safety::Reworded),
            reason,
            confidence: step_edit.confidence,
            tests: [loaded.step_name(step_edit.step)].into(),
            edits: vec![edit],
            is_of_chain: true,
            ..PendingRepair::default()
        });
        splices.extend(is_safe.then_some(step_edit.splice));
    }
    (splices, all)
}

impl StepEdit {
    fn id(&self, file: &str) -> String {
        let Self { old, new, element, .. } = self;
        files::digest(&format!("{file}\n{old}\n{new}\n{element}"))[..8].to_owned()
    }
}

fn collect_unresolved(
    loaded: &LoadedChain,
    healer: &Healer,
    failure: Option<&ChainFailure>,
) -> Vec<Unresolved> {
    let state = healer.state();
    let placed = |call: &LocatorCall, unresolved: Unresolved| {
        let line = loaded.script.line_at(call.stack.first().unwrap_or(&call.created_at));
        Unresolved { line, defined_at: None, ..unresolved }
    };
    // If the chain continued after a failed call, its code handled the failure.
    let has_stopped = failure.is_some_and(|failure| !failure.is_submit);
    let blocked = state.blocked_calls.iter().filter(|each| each.was_bypassed || has_stopped);
    let mut all: Vec<_> = blocked.map(|each| placed(&each.call, each.unresolved.clone())).collect();
    for repair in &state.repairs {
        all.extend(healer.explain_withdrawn(repair).map(|each| placed(&repair.call, each)));
    }
    let Some(failure) = failure else { return all };
    let is_reported = has_stopped && state.blocked_calls.iter().any(|each| !each.was_bypassed);
    if !is_reported {
        all.push(explain_failure(loaded, failure));
    } else if let (FailureClass::Network, Some(last)) = (failure.class, all.last_mut()) {
        // A network failure explains the missing element, so report that instead.
        *last = explain_failure(loaded, failure);
    }
    all
}

fn explain_failure(loaded: &LoadedChain, failure: &ChainFailure) -> Unresolved {
    let step = loaded.script.steps.get(failure.step.wrapping_sub(1));
    let cause = match (failure.class, Cause::of_error(&failure.reason)) {
        (FailureClass::Network, _) => Cause::NetworkOrSession,
        (FailureClass::Timing, _) => Cause::Timing,
        (FailureClass::Dom, _) if step.is_some_and(|step| !step.has_action) => Cause::Expectation,
        (FailureClass::Dom, Cause::Timing) => Cause::Gone,
        (FailureClass::Dom, cause) => cause,
    };
    Unresolved {
        locator: failure.locator.clone(),
        tests: [loaded.step_name(failure.step)].into(),
        ..Unresolved::new((failure.file.clone(), failure.line), cause, failure.reason.clone())
    }
}
