//! Merges several runs into one flow. Steps that all runs share are kept, and what varied becomes
//! an optional step, a parameter or a pattern.

use std::collections::BTreeSet;

use tenure_core::flow::{
    Action, Certainty, Check, ElementAction, Flow, FlowSource, Op, Parameter, Step, Target,
};
use tenure_core::locator::{JsRegex, Locator, LocatorPart, TextMatch};
use tenure_core::oracle::OracleFlags;
use tenure_core::refusal::Refusal;
use tenure_core::secrets;
use tenure_core::text::{self, js, pattern, pluralize};

use super::route::{self, KeyStep};
use super::{History, RunSummary, StabilityState};
use crate::sys::error::Result;

/// Only this many of the latest qualifying runs are compared.
const MAX_RUNS: usize = 60;

/// A shorter value would appear in other texts by chance.
const MIN_PARAMETER_LENGTH: usize = 4;

struct AlignedRun {
    steps: Vec<Step>,
    key_steps: Vec<KeyStep>,
    /// For each key step that all runs share, its index in `steps`.
    common: Vec<usize>,
}

/// Builds a flow from its stored runs. Also returns the oracle that those runs were judged by.
pub fn build_flow(
    history: &History,
    name: &str,
    takes_unripe: bool,
) -> Result<(Flow, OracleFlags)> {
    let runs = history.runs(name)?;
    let stability = super::Stability::evaluate(&runs, &history.rule, jiff::Timestamp::now(), false);
    if stability.state != StabilityState::Ready && !takes_unripe {
        let reason = format!("it is {}: {}", stability.state.as_str(), stability.reason);
        return Err(Refusal::new(
            "unripe",
            reason,
            "Add more verified runs, or pass --unripe to graduate it anyway.",
        )
        .into());
    }
    let has_steps = |run: &&RunSummary| !run.route.is_empty();
    let mut chosen: Vec<&RunSummary> =
        stability.qualifying_runs.iter().map(|index| &runs[*index]).filter(has_steps).collect();
    if chosen.is_empty() {
        chosen.extend(runs.iter().filter(has_steps).filter(|run| run.verdict.passed));
    }
    chosen.drain(..chosen.len().saturating_sub(MAX_RUNS));
    // The base is the run with the fewest key steps; on a tie, the latest.
    let Some(base) =
        (0..chosen.len()).rev().min_by_key(|index| chosen[*index].step_digests().len())
    else {
        return Err(Refusal::new(
            "run-failed",
            "it has no passing run with recorded steps",
            "Ingest a recording of a run that reached its goal.",
        )
        .into());
    };
    let details =
        chosen.iter().map(|run| history.details(name, run)).collect::<Result<Vec<_>>>()?;
    let courses = align_runs(details.iter().map(super::RunDetails::steps).collect());
    let mut flow = merge_runs(&courses, base);
    flow.source = FlowSource {
        format: "history",
        calls: flow.steps.len(),
        history: Some(describe_provenance(&chosen, &flow, stability.state)),
        ..FlowSource::default()
    };
    let oracle =
        details.iter().rev().map(|each| each.oracle.clone()).find(|oracle| !oracle.is_empty());
    Ok((
        Flow {
            name: Some(name.to_owned()),
            storage_state: details[base].storage_state.clone(),
            ..flow
        },
        oracle.unwrap_or_default(),
    ))
}

fn align_runs(all: Vec<Vec<Step>>) -> Vec<AlignedRun> {
    let stops: Vec<Vec<KeyStep>> = all.iter().map(|steps| route::key_steps(steps)).collect();
    let routes: Vec<Vec<&str>> =
        stops.iter().map(|stops| stops.iter().map(|stop| &*stop.digest).collect()).collect();
    let common = route::common_steps(&routes);
    let places = routes.iter().zip(&stops).map(|(route, stops)| {
        route::matching_indices(&common, route)
            .into_iter()
            .map(|(_, own)| stops[own].step)
            .collect()
    });
    let places: Vec<Vec<usize>> = places.collect();
    all.into_iter()
        .zip(stops)
        .zip(places)
        .map(|((steps, key_steps), common)| AlignedRun { steps, key_steps, common })
        .collect()
}

impl AlignedRun {
    fn extra_steps(&self) -> impl Iterator<Item = usize> {
        self.key_steps.iter().map(|stop| stop.step).filter(|step| !self.common.contains(step))
    }
}

fn merge_runs(courses: &[AlignedRun], base: usize) -> Flow {
    let mut steps = courses[base].steps.clone();
    let mut optional: Vec<Target> = Vec::new();
    for target in courses.iter().flat_map(|course| {
        course.extra_steps().filter_map(|index| dismissal_target(&course.steps[index]))
    }) {
        optional.extend(
            (!optional.iter().any(|known| {
                route::target_label(known).eq_ignore_ascii_case(&route::target_label(&target))
            }))
            .then_some(target),
        );
    }
    for index in courses[base].extra_steps() {
        steps[index].certainty = Certainty::LikelyRedundant("is not in every run");
    }
    let parameters = find_parameters(courses, base);
    for step in &mut steps {
        generalize_numbers(&mut step.op, courses, &parameters);
    }
    steps.retain(|step| step.certainty == Certainty::Done || dismissal_target(step).is_none());
    Flow {
        placeholders: crate::formats::recording::placeholders(&steps),
        steps,
        optional,
        parameters,
        ..Flow::default()
    }
}

/// The target of a click that dismisses a banner. It is located by name, since its position varies.
fn dismissal_target(step: &Step) -> Option<Target> {
    let Op::Act(Action::On(target, ElementAction::Click(_))) = &step.op else { return None };
    let (label, all) = (
        route::target_label(target),
        format!("{:?} {:?}", target.description, target.locator.as_ref().map(ToString::to_string)),
    );
    let is_dismissal = pattern!(r"(?i)^((accept|allow|reject|decline)( all)?|(i )?agree|got it|dismiss|no,? thanks|not now|maybe later|同意する)\W*$").is_match(&label)
        || pattern!(r"(?i)cookie|consent|newsletter|banner").is_match(&format!("{label} {all}")) && pattern!(r"(?i)accept|allow|agree|reject|decline|close|dismiss|necessary|essential|\bok").is_match(&label);
    let role = target.witnesses.as_ref().and_then(|each| each.role.clone());
    is_dismissal.then(|| match (role, target.locator.as_ref().and_then(Locator::subject)) {
        (Some(role), _) => {
            Locator::from(LocatorPart::role(&role, Some(TextMatch::Exact(label)))).into()
        }
        (None, Some(LocatorPart::Role { .. })) => {
            Target::from(target.locator.clone().unwrap_or_default())
        }
        (None, Some(LocatorPart::Selector(css))) if pattern!(r"^#[\w-]+$").is_match(css) => {
            Target::from(target.locator.clone().unwrap_or_default())
        }
        _ => Target { description: Some(label), ..Target::default() },
    })
}

fn find_parameters(courses: &[AlignedRun], base: usize) -> Vec<Parameter> {
    let mut all: Vec<Parameter> = Vec::new();
    for (place, index) in courses[base].common.iter().enumerate() {
        let step = &courses[base].steps[*index];
        let Some(value) = route::typed_text(step).filter(|value| {
            value.chars().count() >= MIN_PARAMETER_LENGTH
                && secrets::placeholders(value).next().is_none()
        }) else {
            continue;
        };
        let values: BTreeSet<&String> = courses
            .iter()
            .filter_map(|course| route::typed_text(&course.steps[*course.common.get(place)?]))
            .collect();
        if values.len() > 1 && all.iter().all(|known| known.value != *value) {
            let field = if let Op::Act(Action::On(target, _)) = &step.op {
                route::target_label(target)
            } else {
                String::new()
            };
            let words: Vec<&str> = field
                .split(|c: char| !c.is_ascii_alphanumeric())
                .filter(|word| !word.is_empty())
                .take(3)
                .collect();
            let mut name = secrets::variable_name(&format!(
                "FLOW {}",
                if words.is_empty() { "value".to_owned() } else { words.join(" ") }
            ));
            if all.iter().any(|known| known.name == name) {
                name += &format!("_{}", all.len() + 1);
            }
            let is_around = |range: &std::ops::Range<usize>| {
                values.iter().all(|other| {
                    other.starts_with(&value[..range.start]) && other.ends_with(&value[range.end..])
                })
            };
            let is_a_date = pattern!(r"\d[-/.]\d\d?[-/.]\d").is_match(value);
            let serial = pattern!(r"[0-9]{4,13}")
                .find_iter(value)
                .map(|found| found.range())
                .find(is_around);
            let serial = serial.filter(|range| {
                values.len() == courses.len() && range.len() < value.len() && !is_a_date
            });
            all.push(Parameter { name, value: value.clone(), serial });
        }
    }
    all
}

/// The text that a check expects.
fn expected_text(op: &mut Op) -> Option<&mut TextMatch> {
    let (Op::Expect(Check::That(target, state)) | Op::Await(Check::That(target, state))) = op
    else {
        return None;
    };
    match (state, target.locator.as_mut().and_then(|locator| locator.0.last_mut())) {
        (tenure_core::flow::State::Text(text), _)
        | (_, Some(LocatorPart::By(_, text) | LocatorPart::Role { name: Some(text), .. })) => {
            Some(text)
        }
        _ => None,
    }
}

/// Replaces an expected text with a pattern if its numbers differed between runs.
fn generalize_numbers(op: &mut Op, courses: &[AlignedRun], parameters: &[Parameter]) {
    let Some(sought) = expected_text(op) else { return };
    let Some(text) = sought
        .literal()
        .filter(|text| parameters.iter().all(|each| !text.contains(&each.value)))
        .map(str::to_owned)
    else {
        return;
    };
    let numbers = pattern!("[0-9]+");
    let own: Vec<&str> = numbers.find_iter(&text).map(|found| found.as_str()).collect();
    // A run may check the same sentence twice, with other numbers.
    let alike = |course: &AlignedRun| -> Vec<String> {
        let texts = course
            .steps
            .iter()
            .filter_map(|step| Some(expected_text(&mut step.op.clone())?.literal()?.to_owned()));
        texts.filter(|other| numbers.split(other).eq(numbers.split(&text))).collect()
    };
    let others: Vec<String> =
        courses.iter().map(alike).filter(|texts| texts.len() == 1).flatten().collect();
    let varies = |place: usize| {
        others.iter().any(|other| {
            numbers.find_iter(other).nth(place).is_some_and(|found| found.as_str() != own[place])
        })
    };
    if (0..own.len()).any(varies) && text::has_letters(&text) {
        let spelled = numbers.split(&text).enumerate().map(|(place, plain)| {
            js::escape_regex(plain)
                + own.get(place).map_or("", |number| if varies(place) { r"\d+" } else { number })
        });
        *sought = TextMatch::Pattern(JsRegex::new(spelled.collect::<String>()));
    }
}

fn describe_provenance(runs: &[&RunSummary], flow: &Flow, state: StabilityState) -> String {
    let judges: BTreeSet<&str> = runs.iter().map(|run| run.verdict.by.description()).collect();
    let models: BTreeSet<&str> = runs.iter().filter_map(|run| run.model.as_deref()).collect();
    let listed = |items: BTreeSet<&str>| Vec::from_iter(items).join(" and ");
    let by = if models.is_empty() { String::new() } else { format!(" by {}", listed(models)) };
    let (first, last) = (runs[0].date(), runs[runs.len() - 1].date());
    let mut text = format!(
        "{}{by} from {first} to {last}, judged by {}. Its steps are those that all of them took",
        pluralize(runs.len(), "green run"),
        listed(judges)
    );
    if !flow.optional.is_empty() {
        text += ", and what only some had to dismiss is optional";
    }
    if !flow.parameters.is_empty() {
        text += &format!(
            ". Values that varied can be set as {}",
            listed(flow.parameters.iter().map(|each| &*each.name).collect())
        );
    }
    if state != StabilityState::Ready {
        text += ". It was graduated with --unripe, before it met the stability rule";
    }
    text
}
