//! Makes one flow of several runs: what all did is the flow, and what varied is left open.

use std::collections::BTreeSet;

use tenure_core::flow::{
    Action, Certainty, Check, Flow, Gesture, Op, Parameter, Source, Step, Target,
};
use tenure_core::locator::{Locator, Match, Part, Pattern};
use tenure_core::oracle::OracleFlags;
use tenure_core::refusal::Refusal;
use tenure_core::secrets;
use tenure_core::text::{self, counted, js, pattern};

use super::route::{self, Stop};
use super::{History, Run, State};
use crate::sys::error::Result;

/// Of the runs that the rule rests on, the latest so many are compared.
const MOST_RUNS: usize = 60;

/// A shorter value turns up in other texts by chance.
const SHORTEST_PARAMETER: usize = 4;

struct Course {
    steps: Vec<Step>,
    stops: Vec<Stop>,
    /// For each stop that all runs have, the index of its step here.
    common: Vec<usize>,
}

/// With the oracle that its runs were judged by.
pub fn flow(history: &History, name: &str, takes_unripe: bool) -> Result<(Flow, OracleFlags)> {
    let runs = history.runs(name)?;
    let standing = super::Standing::of(&runs, &history.rule, jiff::Timestamp::now(), false);
    if standing.state != State::Ready && !takes_unripe {
        let reason = format!("it is {}: {}", standing.state.word(), standing.reason);
        return Err(Refusal::new(
            "unripe",
            reason,
            "Add more verified runs, or pass --unripe to graduate it all the same.",
        )
        .into());
    }
    let has_steps = |run: &&Run| !run.route.is_empty();
    let mut chosen: Vec<&Run> =
        standing.evidence.iter().map(|index| &runs[*index]).filter(has_steps).collect();
    if chosen.is_empty() {
        chosen.extend(runs.iter().filter(has_steps).filter(|run| run.verdict.passed));
    }
    chosen.drain(..chosen.len().saturating_sub(MOST_RUNS));
    // The plainest run, and of those the latest.
    let Some(base) = (0..chosen.len()).rev().min_by_key(|index| chosen[*index].stops().len())
    else {
        return Err(Refusal::new(
            "run-failed",
            "none of its runs both passed and came with its steps",
            "Ingest a recording of a run that reached its goal.",
        )
        .into());
    };
    let details =
        chosen.iter().map(|run| history.details(name, run)).collect::<Result<Vec<_>>>()?;
    let courses = courses(details.iter().map(super::Details::steps).collect());
    let mut flow = aligned(&courses, base);
    flow.source = Source {
        format: "history",
        calls: flow.steps.len(),
        history: Some(provenance(&chosen, &flow, standing.state)),
        ..Source::default()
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

fn courses(all: Vec<Vec<Step>>) -> Vec<Course> {
    let stops: Vec<Vec<Stop>> = all.iter().map(|steps| route::of(steps)).collect();
    let routes: Vec<Vec<&str>> =
        stops.iter().map(|stops| stops.iter().map(|stop| &*stop.digest).collect()).collect();
    let common = route::common(&routes);
    let places = routes.iter().zip(&stops).map(|(route, stops)| {
        route::shared(&common, route).into_iter().map(|(_, own)| stops[own].step).collect()
    });
    let places: Vec<Vec<usize>> = places.collect();
    all.into_iter()
        .zip(stops)
        .zip(places)
        .map(|((steps, stops), common)| Course { steps, stops, common })
        .collect()
}

impl Course {
    fn extras(&self) -> impl Iterator<Item = usize> {
        self.stops.iter().map(|stop| stop.step).filter(|step| !self.common.contains(step))
    }
}

fn aligned(courses: &[Course], base: usize) -> Flow {
    let mut steps = courses[base].steps.clone();
    let mut optional: Vec<Target> = Vec::new();
    for target in courses
        .iter()
        .flat_map(|course| course.extras().filter_map(|index| dismissal(&course.steps[index])))
    {
        optional.extend(
            (!optional
                .iter()
                .any(|known| route::label(known).eq_ignore_ascii_case(&route::label(&target))))
            .then_some(target),
        );
    }
    for index in courses[base].extras() {
        steps[index].certainty = Certainty::Spare("is not in every run");
    }
    let parameters = parameters(courses, base);
    for step in &mut steps {
        loosen(&mut step.op, courses, &parameters);
    }
    steps.retain(|step| step.certainty == Certainty::Done || dismissal(step).is_none());
    Flow {
        placeholders: crate::formats::recording::placeholders(&steps),
        steps,
        optional,
        parameters,
        ..Flow::default()
    }
}

/// A click that gets a banner out of the way, known by its name alone: its place may be another's on the next run.
fn dismissal(step: &Step) -> Option<Target> {
    let Op::Act(Action::On(target, Gesture::Click(_))) = &step.op else { return None };
    let (label, all) = (
        route::label(target),
        format!("{:?} {:?}", target.description, target.locator.as_ref().map(ToString::to_string)),
    );
    let is_dismissal = pattern!(r"(?i)^((accept|allow|reject|decline)( all)?|(i )?agree|got it|dismiss|no,? thanks|not now|maybe later|同意する)\W*$").is_match(&label)
        || pattern!(r"(?i)cookie|consent|newsletter|banner").is_match(&format!("{label} {all}")) && pattern!(r"(?i)accept|allow|agree|reject|decline|close|dismiss|necessary|essential|\bok").is_match(&label);
    let role = target.witnesses.as_ref().and_then(|each| each.role.clone());
    is_dismissal.then(|| match (role, target.locator.as_ref().and_then(Locator::subject)) {
        (Some(role), _) => Locator::from(Part::role(&role, Some(Match::Exact(label)))).into(),
        (None, Some(Part::Role { .. })) => Target::from(target.locator.clone().unwrap_or_default()),
        (None, Some(Part::Selector(css))) if pattern!(r"^#[\w-]+$").is_match(css) => {
            Target::from(target.locator.clone().unwrap_or_default())
        }
        _ => Target { description: Some(label), ..Target::default() },
    })
}

fn parameters(courses: &[Course], base: usize) -> Vec<Parameter> {
    let mut all: Vec<Parameter> = Vec::new();
    for (place, index) in courses[base].common.iter().enumerate() {
        let step = &courses[base].steps[*index];
        let Some(value) = route::typed(step).filter(|value| {
            value.chars().count() >= SHORTEST_PARAMETER
                && secrets::placeholders(value).next().is_none()
        }) else {
            continue;
        };
        let values: BTreeSet<&String> = courses
            .iter()
            .filter_map(|course| route::typed(&course.steps[*course.common.get(place)?]))
            .collect();
        if values.len() > 1 && all.iter().all(|known| known.value != *value) {
            let field = if let Op::Act(Action::On(target, _)) = &step.op {
                route::label(target)
            } else {
                String::new()
            };
            let words: Vec<&str> = field
                .split(|c: char| !c.is_ascii_alphanumeric())
                .filter(|word| !word.is_empty())
                .take(3)
                .collect();
            let mut name = secrets::variable(&format!(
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
fn expected(op: &mut Op) -> Option<&mut Match> {
    let (Op::Expect(Check::That(target, state)) | Op::Await(Check::That(target, state))) = op
    else {
        return None;
    };
    match (state, target.locator.as_mut().and_then(|locator| locator.0.last_mut())) {
        (tenure_core::flow::State::Text(text), _)
        | (_, Some(Part::By(_, text) | Part::Role { name: Some(text), .. })) => Some(text),
        _ => None,
    }
}

/// An expected text whose numbers differed between the runs gets a pattern for those numbers.
fn loosen(op: &mut Op, courses: &[Course], parameters: &[Parameter]) {
    let Some(sought) = expected(op) else { return };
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
    let alike = |course: &Course| -> Vec<String> {
        let texts = course
            .steps
            .iter()
            .filter_map(|step| Some(expected(&mut step.op.clone())?.literal()?.to_owned()));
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
            js::regex_text(plain)
                + own.get(place).map_or("", |number| if varies(place) { r"\d+" } else { number })
        });
        *sought = Match::Pattern(Pattern::new(spelled.collect::<String>()));
    }
}

fn provenance(runs: &[&Run], flow: &Flow, state: State) -> String {
    let judges: BTreeSet<&str> = runs.iter().map(|run| run.verdict.by.words()).collect();
    let models: BTreeSet<&str> = runs.iter().filter_map(|run| run.model.as_deref()).collect();
    let listed = |items: BTreeSet<&str>| Vec::from_iter(items).join(" and ");
    let by = if models.is_empty() { String::new() } else { format!(" by {}", listed(models)) };
    let (first, last) = (runs[0].date(), runs[runs.len() - 1].date());
    let mut text = format!(
        "{}{by} from {first} to {last}, judged by {}. Its steps are those that all of them took",
        counted(runs.len(), "green run"),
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
    if state != State::Ready {
        text += ". It was graduated with --unripe, before it met the stability rule";
    }
    text
}
