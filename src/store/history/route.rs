//! Reduces a run to its route: its key steps, in a form that is comparable across runs and agents.

use similar::{Algorithm, DiffOp, capture_diff_slices};
use tenure_core::flow::{Action, Certainty, ElementAction, Op, Step, Target, url};
use tenure_core::matcher::identify;
use tenure_core::text::{self, volatile};

use crate::sys::files;

/// One step of a route.
pub struct KeyStep {
    /// Its index among the run's steps.
    pub step: usize,
    pub digest: String,
}

/// What a person would call the element.
pub fn target_label(target: &Target) -> String {
    let named = target.witnesses.as_ref().and_then(|witnesses| witnesses.name.clone());
    let sought = || Some(target.locator.as_ref()?.subject()?.text()?.literal()?.to_owned());
    let described = || target.description.as_deref().map(identify::name_from_description);
    named.or_else(sought).or_else(described).unwrap_or_else(|| target.describe())
}

pub fn typed_text(step: &Step) -> Option<&String> {
    match &step.op {
        Op::Act(
            Action::Type(text)
            | Action::On(_, ElementAction::Fill(text) | ElementAction::Type(text)),
        ) => Some(text),
        _ => None,
    }
}

/// Leaves out what varies from run to run: inspection, wrong turns and corrections.
pub fn key_steps(steps: &[Step]) -> Vec<KeyStep> {
    let mut values: Vec<String> = steps
        .iter()
        .filter_map(typed_text)
        .filter(|value| value.len() > 3)
        .map(|value| value.to_lowercase())
        .collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let lasting = |said: &str| {
        let (said, own) = (said.to_lowercase(), |text: &str| {
            volatile::mask(text).replace(|c: char| c.is_ascii_digit(), "")
        });
        Vec::from_iter(text::words(&own(&values
            .iter()
            .fold(said, |said, value| said.replace(value, "")))))
        .join(" ")
    };
    let mut stops: Vec<(usize, &str, String)> = Vec::new();
    for (index, step) in steps
        .iter()
        .enumerate()
        .filter(|(_, step)| !matches!(step.certainty, Certainty::LikelyRedundant(_)))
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
            | Action::On(_, ElementAction::Hover | ElementAction::Focus) => continue,
            // Agents record either the requested start URL or the one after redirects.
            Action::Goto(_) if stops.is_empty() => ("start", String::new()),
            Action::Goto(address) => ("open", lasting(&url::path(address))),
            Action::Press(key) | Action::On(_, ElementAction::Press(key)) => ("press", key.clone()),
            Action::On(target, ElementAction::Click(_) | ElementAction::SetChecked(_)) => {
                ("click", lasting(&target_label(target)))
            }
            Action::On(target, _) => ("set", lasting(&target_label(target))),
            other => ("do", lasting(&other.summary(target_label))),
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
        .map(|(step, verb, object)| KeyStep {
            step,
            digest: files::digest(&format!("{verb} {object}"))[..6].to_owned(),
        })
        .collect()
}

/// For each key step that both routes have, its index in `route` and its index in `other`.
pub fn matching_indices(route: &[&str], other: &[&str]) -> Vec<(usize, usize)> {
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

/// The key steps that all routes have, in order.
pub fn common_steps<'a>(routes: &[Vec<&'a str>]) -> Vec<&'a str> {
    let shortest = routes.iter().min_by_key(|route| route.len()).cloned().unwrap_or_default();
    routes.iter().fold(shortest, |common, route| {
        matching_indices(&common, route).into_iter().map(|(own, _)| common[own]).collect()
    })
}
