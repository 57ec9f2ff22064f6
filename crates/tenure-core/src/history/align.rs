//! Merges several runs into one flow. Steps that all runs share are kept, and a banner that only
//! some had to dismiss becomes an optional step.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::generalize::{find_parameters, generalize_numbers};
use super::route::{self, KeyStep, target_label};
use super::{RunSummary, Stability, StabilityRule, StabilityState};
use crate::flow::{Action, Certainty, ElementAction, Flow, FlowSource, Op, Step, Target};
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::refusal::Refusal;
use crate::text::lexicon::{BANNER_ANSWER, BANNER_TOPIC, DISMISSAL};
use crate::text::{pattern, pluralize};

/// Only this many of the latest qualifying runs are compared.
const MAX_RUNS: usize = 60;

/// The runs that a flow is built from.
pub struct SelectedRuns<'a> {
    pub runs: Vec<&'a RunSummary>,
    /// The index of the run whose steps are used: the latest of those with the fewest key steps.
    pub base: usize,
    is_ready: bool,
    /// The failures since the first of `runs` that were set aside.
    excused: Vec<&'a RunSummary>,
}

impl<'a> SelectedRuns<'a> {
    pub fn select(
        all: &'a [RunSummary],
        rule: &StabilityRule,
        now: Timestamp,
        allow_unripe: bool,
    ) -> Result<Self, Box<Refusal>> {
        let stability = Stability::evaluate(all, rule, now, false);
        let is_ready = stability.state == StabilityState::Ready;
        if !is_ready && !allow_unripe {
            let reason = format!("it is {}: {}", stability.state.as_str(), stability.reason);
            let next = "Add more verified runs, or pass --unripe to graduate it anyway.";
            return Err(Refusal::new("unripe", reason, next).into());
        }
        let is_usable = |run: &&RunSummary| run.verdict.passed && !run.route.is_empty();
        let qualifying = stability.qualifying_runs.iter().map(|index| &all[*index]);
        let mut runs: Vec<&RunSummary> = qualifying.filter(is_usable).collect();
        if runs.is_empty() {
            runs.extend(all.iter().filter(is_usable));
        }
        runs.drain(..runs.len().saturating_sub(MAX_RUNS));
        let base = (0..runs.len()).rev().min_by_key(|index| runs[*index].step_digests().len());
        let Some(base) = base else {
            let reason = "it has no passing run with recorded steps";
            let next = "Ingest a recording of a run that reached its goal.";
            return Err(Refusal::new("run-failed", reason, next).into());
        };
        let excused = all.iter().filter(|run| run.excuse.is_some() && run.time >= runs[0].time);
        Ok(Self { excused: excused.collect(), runs, base, is_ready })
    }

    /// `steps` has the steps of each selected run.
    pub fn merge(&self, steps: &[Vec<Step>]) -> Flow {
        let mut flow = merge_runs(&align_runs(steps), self.base);
        flow.source = FlowSource {
            format: "history",
            calls: flow.steps.len(),
            history: Some(self.describe_provenance(&flow)),
            ..FlowSource::default()
        };
        flow
    }

    fn describe_provenance(&self, flow: &Flow) -> String {
        let runs = &self.runs;
        let list = |items: BTreeSet<&str>| Vec::from_iter(items).join(" and ");
        let models: BTreeSet<&str> = runs.iter().filter_map(|run| run.model.as_deref()).collect();
        let by = if models.is_empty() { String::new() } else { format!(" by {}", list(models)) };
        let mut text = format!(
            "{}{by} from {} to {}, judged by {}. Its steps are those that all of them took",
            pluralize(runs.len(), "green run"),
            runs[0].date(),
            runs[runs.len() - 1].date(),
            list(runs.iter().map(|run| run.verdict.by.description()).collect())
        );
        if !flow.optional.is_empty() {
            text += ", and what only some had to dismiss is optional";
        }
        if !flow.parameters.is_empty() {
            text += ". Values that varied can be set as ";
            text += &list(flow.parameters.iter().map(|each| &*each.name).collect());
        }
        for run in &self.excused {
            let why = crate::text::quoted(run.excuse.as_deref().unwrap_or_default());
            text += &format!(". A failure on {} was excused: {why}", run.date());
        }
        if !self.is_ready {
            text += ". It was graduated with --unripe, before it met the stability rule";
        }
        text
    }
}

struct AlignedRun<'a> {
    steps: &'a [Step],
    /// The indices of the key steps that all runs share.
    common: Vec<usize>,
    /// The indices of its other key steps.
    extra: Vec<usize>,
}

fn align_runs(runs: &[Vec<Step>]) -> Vec<AlignedRun<'_>> {
    let mut key_steps: Vec<_> = runs.iter().map(|steps| route::key_steps(steps)).collect();
    // A form is the same in whichever order its fields are filled.
    let are_fields = |a: &KeyStep, b: &KeyStep| a.sets_field() && b.sets_field();
    for form in key_steps.iter_mut().flat_map(|run| run.chunk_by_mut(are_fields)) {
        form.sort_by(|a, b| a.key.cmp(&b.key));
    }
    let routes: Vec<Vec<&str>> =
        key_steps.iter().map(|run| run.iter().map(|step| &*step.key).collect()).collect();
    let common_route = route::common_steps(&routes);
    let mut aligned = Vec::new();
    for ((steps, key_steps), route) in runs.iter().zip(&key_steps).zip(&routes) {
        let shared = route::matching_indices(&common_route, route);
        let common: Vec<usize> = shared.iter().map(|(_, index)| key_steps[*index].step).collect();
        let extra = key_steps.iter().map(|key| key.step).filter(|step| !common.contains(step));
        aligned.push(AlignedRun { steps, extra: extra.collect(), common });
    }
    aligned
}

fn merge_runs(runs: &[AlignedRun], base: usize) -> Flow {
    let mut optional: Vec<Target> = Vec::new();
    let extra = runs.iter().flat_map(|run| run.extra.iter().map(|index| &run.steps[*index]));
    for target in extra.filter_map(dismissal_target) {
        let label = target_label(&target);
        if !optional.iter().any(|known| target_label(known).eq_ignore_ascii_case(&label)) {
            optional.push(target);
        }
    }
    let common: Vec<Vec<&Step>> =
        runs.iter().map(|run| run.common.iter().map(|step| &run.steps[*step]).collect()).collect();
    let parameters = find_parameters(&common, base);
    let mut steps = runs[base].steps.to_vec();
    for index in &runs[base].extra {
        steps[*index].certainty = Certainty::LikelyRedundant("is not in every run");
    }
    for step in &mut steps {
        generalize_numbers(&mut step.op, runs.iter().map(|run| run.steps), &parameters);
    }
    steps.retain(|step| step.certainty == Certainty::Done || dismissal_target(step).is_none());
    Flow { steps, optional, parameters, ..Flow::default() }
}

/// The target of a click that dismisses a banner. It is located by name, since its position varies.
fn dismissal_target(step: &Step) -> Option<Target> {
    let Op::Act(Action::On(target, ElementAction::Click(_))) = &step.op else { return None };
    let label = target_label(target);
    let locator = target.locator.clone().unwrap_or_default();
    let context = format!("{label} {:?} {locator}", target.description);
    let dismisses_anything = pattern!(&format!(r"(?i)^{DISMISSAL}\W*$"));
    let dismisses_banner = pattern!(&format!("(?i){BANNER_ANSWER}"));
    let is_banner = pattern!(&format!("(?i){BANNER_TOPIC}")).is_match(&context);
    if !(dismisses_anything.is_match(&label) || is_banner && dismisses_banner.is_match(&label)) {
        return None;
    }
    if let Some(role) = target.selectors.as_ref().and_then(|recorded| recorded.role.as_ref()) {
        return Some(Locator::from(LocatorPart::role(role, Some(TextMatch::Exact(label)))).into());
    }
    Some(match locator.subject() {
        Some(LocatorPart::Role { .. }) => locator.into(),
        Some(LocatorPart::Selector(css)) if pattern!(r"^#[\w-]+$").is_match(css) => locator.into(),
        _ => Target { description: Some(label), ..Target::default() },
    })
}

#[cfg(test)]
#[test]
fn what_varied_between_runs_becomes_optional_or_a_parameter() {
    let on = |text: &str, action| Step {
        call: 1,
        op: Op::Act(Action::On(Locator::text(TextMatch::Loose(text.into())).into(), action)),
        certainty: Certainty::Done,
        snapshot_before: None,
    };
    let click = |text| on(text, ElementAction::Click(Default::default()));
    let fill = |value: &str| on("Title", ElementAction::Fill(value.into()));
    let town = || on("Town", ElementAction::Fill("Leith".into()));
    let runs = [
        vec![click("Accept all"), fill("Order 1001"), town(), click("Save")],
        vec![town(), fill("Order 2002"), click("Save")],
    ];
    let flow = merge_runs(&align_runs(&runs), 0);
    assert_eq!(flow.steps.len(), 3);
    assert_eq!(target_label(&flow.optional[0]), "Accept all");
    assert_eq!(flow.parameters[0].name, "FLOW_TITLE");
    assert_eq!(flow.parameters[0].serial, Some(6..10));
}
