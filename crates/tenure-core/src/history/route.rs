//! Reduces a run to its route: its key steps, in a form that is comparable across runs and agents.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::flow::{Action, Certainty, ElementAction, Op, Step, Target, url};
use crate::matcher::identify;
use crate::text::{self, volatile};

/// One step of a route.
pub struct KeyStep {
    /// Its index among the run's steps.
    pub step: usize,
    /// A verb and its object. Stored routes hold digests of these, so the wording must not change.
    pub key: String,
}

impl KeyStep {
    pub(super) fn sets_field(&self) -> bool {
        self.key.starts_with("set ")
    }
}

/// What a person would call the element.
pub(super) fn target_label(target: &Target) -> String {
    let described = || target.description.as_deref().map(identify::name_from_description);
    target.name().or_else(described).unwrap_or_else(|| target.describe())
}

pub(super) fn typed_text(step: &Step) -> Option<&String> {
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
    let typed = steps.iter().filter_map(typed_text).filter(|value| value.len() > 3);
    let mut typed: Vec<String> = typed.map(|value| value.to_lowercase()).collect();
    typed.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let stable = |text: &str| {
        let text = typed.iter().fold(text.to_lowercase(), |text, value| text.replace(value, ""));
        let text = volatile::mask(&text).replace(|c: char| c.is_ascii_digit(), "");
        Vec::from_iter(text::words(&text)).join(" ")
    };
    let mut route: Vec<(usize, &str, String)> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let Op::Act(action) = &step.op else { continue };
        if matches!(step.certainty, Certainty::LikelyRedundant(_)) {
            continue;
        }
        let (verb, object) = match action {
            Action::Back => {
                if route.len() > 1 {
                    route.pop_if(|last| matches!(last.1, "click" | "open"));
                }
                continue;
            }
            Action::Resize { .. }
            | Action::Reload
            | Action::On(_, ElementAction::Hover | ElementAction::Focus) => continue,
            // Agents record either the requested start URL or the one after redirects.
            Action::Goto(_) if route.is_empty() => ("start", String::new()),
            Action::Goto(address) => ("open", stable(&url::path(address))),
            Action::Press(key) | Action::On(_, ElementAction::Press(key)) => ("press", key.clone()),
            Action::On(target, ElementAction::Click(_) | ElementAction::SetChecked(_)) => {
                ("click", stable(&target_label(target)))
            }
            Action::On(target, _) => ("set", stable(&target_label(target))),
            other => ("do", stable(&other.summary(target_label))),
        };
        if verb == "set" && !object.is_empty() {
            route.pop_if(|last| matches!(last.1, "set" | "click") && last.2 == object);
        }
        route.push((index, verb, object));
    }
    let key_step = |(step, verb, object)| KeyStep { step, key: format!("{verb} {object}") };
    route.into_iter().map(key_step).collect()
}

/// For each key step that both routes have, its index in `route` and its index in `other`.
pub(super) fn matching_indices(route: &[&str], other: &[&str]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, route, other) {
        if let DiffOp::Equal { .. } = change {
            pairs.extend(change.old_range().zip(change.new_range()));
        }
    }
    pairs
}

/// The key steps that all routes have, in order.
pub(super) fn common_steps<'a>(routes: &[Vec<&'a str>]) -> Vec<&'a str> {
    let shortest = routes.iter().min_by_key(|route| route.len()).cloned().unwrap_or_default();
    routes.iter().fold(shortest, |common, route| {
        matching_indices(&common, route).into_iter().map(|(index, _)| common[index]).collect()
    })
}

#[cfg(test)]
#[test]
fn routes_share_the_steps_that_all_have_in_order() {
    let route = |text: &'static str| Vec::from_iter(text.split(' '));
    assert_eq!(common_steps(&["a b c d", "a x b d", "c a b d"].map(route)), route("a b d"));
    assert_eq!(matching_indices(&route("a b"), &route("x a y b")), [(0, 1), (1, 3)]);
}
