//! The steps of a run that matter, in a form that can be compared between runs and between tools.

use similar::{Algorithm, DiffOp, capture_diff_slices};
use tenure_core::flow::{Action, Certainty, Gesture, Op, Step, Target, url};
use tenure_core::matcher::identify;
use tenure_core::text::{self, volatile};

use crate::sys::files;

/// One step on a route.
pub struct Stop {
    /// Its index among the run's steps.
    pub step: usize,
    pub digest: String,
}

/// What a person would call the element.
pub fn label(target: &Target) -> String {
    let named = target.witnesses.as_ref().and_then(|witnesses| witnesses.name.clone());
    let sought = || Some(target.locator.as_ref()?.subject()?.text()?.literal()?.to_owned());
    let described = || target.description.as_deref().map(identify::name_in);
    named.or_else(sought).or_else(described).unwrap_or_else(|| target.phrase())
}

pub fn typed(step: &Step) -> Option<&String> {
    match &step.op {
        Op::Act(Action::Type(text) | Action::On(_, Gesture::Fill(text) | Gesture::Type(text))) => {
            Some(text)
        }
        _ => None,
    }
}

/// Without what an agent does on one night and not on the next: looks, wrong turns and corrections.
pub fn of(steps: &[Step]) -> Vec<Stop> {
    let mut values: Vec<String> = steps
        .iter()
        .filter_map(typed)
        .filter(|value| value.len() > 3)
        .map(|value| value.to_lowercase())
        .collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let lasting = |said: &str| {
        let (said, own) = (said.to_lowercase(), |text: &str| {
            volatile::masked(text).replace(|c: char| c.is_ascii_digit(), "")
        });
        Vec::from_iter(text::words(&own(&values
            .iter()
            .fold(said, |said, value| said.replace(value, "")))))
        .join(" ")
    };
    let mut stops: Vec<(usize, &str, String)> = Vec::new();
    for (index, step) in
        steps.iter().enumerate().filter(|(_, step)| !matches!(step.certainty, Certainty::Spare(_)))
    {
        let Op::Act(action) = &step.op else { continue };
        let (verb, object) = match action {
            Action::Back
                if stops
                    .last()
                    .is_some_and(|last| stops.len() > 1 && matches!(last.1, "click" | "open")) =>
            {
                stops.pop();
                continue;
            }
            Action::Resize { .. }
            | Action::Reload
            | Action::Back
            | Action::On(_, Gesture::Hover | Gesture::Focus) => continue,
            // Tools differ on whether the start is the address asked for or the one it led to.
            Action::Goto(_) if stops.is_empty() => ("start", String::new()),
            Action::Goto(address) => ("open", lasting(&url::path(address))),
            Action::Press(key) | Action::On(_, Gesture::Press(key)) => ("press", key.clone()),
            Action::On(target, Gesture::Click(_) | Gesture::SetChecked(_)) => {
                ("click", lasting(&label(target)))
            }
            Action::On(target, _) => ("set", lasting(&label(target))),
            other => ("do", lasting(&other.summary(label))),
        };
        stops.pop_if(|last| {
            verb == "set"
                && matches!(last.1, "set" | "click")
                && last.2 == object
                && !object.is_empty()
        });
        stops.push((index, verb, object));
    }
    stops
        .into_iter()
        .map(|(step, verb, object)| Stop {
            step,
            digest: files::digest(&format!("{verb} {object}"))[..6].to_owned(),
        })
        .collect()
}

/// The places in `route` of the stops that `other` has too, each with its place there.
pub fn shared(route: &[&str], other: &[&str]) -> Vec<(usize, usize)> {
    let each =
        capture_diff_slices(Algorithm::Myers, route, other).into_iter().flat_map(|stretch| {
            match stretch {
                DiffOp::Equal { old_index, new_index, len } => {
                    (old_index..old_index + len).zip(new_index..)
                }
                _ => (0..0).zip(0..),
            }
        });
    each.collect()
}

/// The stops that all routes have, in order.
pub fn common<'a>(routes: &[Vec<&'a str>]) -> Vec<&'a str> {
    let shortest = routes.iter().min_by_key(|route| route.len()).cloned().unwrap_or_default();
    routes.iter().fold(shortest, |common, route| {
        shared(&common, route).into_iter().map(|(own, _)| common[own]).collect()
    })
}
