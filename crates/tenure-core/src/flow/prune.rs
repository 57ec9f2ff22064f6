//! Removes an agent's unnecessary steps from a replayed flow, based on their observed effects.
//!
//! A step that wrote something, or that the run checked, stays. The proof then runs the remaining
//! steps, and falls back to the whole flow if too much was removed.

use std::ops::Range;

use super::executed::{ExecutedStep, Expectation, StepEffect, typed_texts};
use super::{Action, DroppedStep, ElementAction, url};
use crate::dom::changes::{self, MessageKind, PageMessage};
use crate::dom::{Snapshot, roles};
use crate::locator::{Locator, TextMatch};
use crate::text::lexicon::RETURNING;
use crate::text::risk::Risk;
use crate::text::{pattern, volatile};

/// Returns the range of unnecessary steps that starts at the given index, if there is one.
type PruneRule = fn(&[ExecutedStep], usize) -> Option<Range<usize>>;

/// A page that was only visited may have changed the app's data all the same. Whether the flow
/// needs it shows only in a run that starts without what the replay left behind.
const RULES_FOR_FRESH_STATE: [(PruneRule, &str); 2] = [
    (find_detour, "a wrong turn and the way back"),
    (find_abandoned_page, "another page was opened straight after"),
];
const RULES: [(PruneRule, &str); 4] = [
    (find_rejected_submit, "the page rejected it, and it was corrected and sent again"),
    (find_overwritten_value, "the field was set again"),
    (find_implied_step, "the next step does this anyway"),
    (find_repeated_navigation, "the page was already open"),
];

/// `has_fresh_state` says that the proof will run on reset data.
pub fn prune(
    mut steps: Vec<ExecutedStep>,
    has_fresh_state: bool,
) -> (Vec<ExecutedStep>, Vec<DroppedStep>) {
    let mut dropped = Vec::new();
    let next = |steps: &[ExecutedStep]| {
        let find = |rule: PruneRule| (0..steps.len()).find_map(|start| rule(steps, start));
        let rules = RULES_FOR_FRESH_STATE.iter().filter(|_| has_fresh_state).chain(&RULES);
        rules.into_iter().find_map(|(rule, why)| Some((find(*rule)?, *why)))
    };
    while let Some((range, why)) = next(&steps) {
        dropped.extend(steps.drain(range).map(|gone| gone.to_dropped(why)));
    }
    (steps, dropped)
}

/// How many steps at the end only navigated or hovered after the run's last check.
pub fn count_trailing_browsing(steps: &[ExecutedStep]) -> usize {
    let checks = |step: &ExecutedStep| step.expectations.iter().any(Expectation::is_recorded);
    let looks = |step: &&ExecutedStep| {
        !checks(step) && (only_navigates(step) || is_hover(step) && is_inert(step))
    };
    let count = steps.iter().rev().take_while(looks).count();
    // After a mere page load or a wait for one, the clicks that follow are the flow.
    let concludes = |step: &ExecutedStep| checks(step) && !step.effect.writes.is_empty();
    let ends_in_check = steps[..steps.len() - count].last().is_some_and(concludes);
    if ends_in_check { count } else { 0 }
}

impl ExecutedStep {
    pub fn to_dropped(&self, reason: &'static str) -> DroppedStep {
        DroppedStep { call: self.call, summary: self.summary(), reason }
    }

    /// The name or text of its element.
    fn element_name(&self) -> String {
        self.element_action()
            .and_then(|(locator, _)| locator.subject()?.text())
            .map(TextMatch::describe)
            .unwrap_or_default()
    }

    fn element_action(&self) -> Option<(&Locator, &ElementAction)> {
        match &self.action {
            Action::On(target, action) => Some((&target.locator, action)),
            _ => None,
        }
    }
}

fn is_inert(step: &ExecutedStep) -> bool {
    step.effect.is_read_only()
        && !step.has_recorded_check()
        && step.dialogs.is_empty()
        && step.chosen_files.is_none()
        && !matches!(step.action, Action::Tab(_))
}

fn is_hover(step: &ExecutedStep) -> bool {
    matches!(step.element_action(), Some((_, ElementAction::Hover)))
}

fn only_navigates(step: &ExecutedStep) -> bool {
    let follows_link = matches!(step.element_action(), Some((_, ElementAction::Click(_))))
        && step.effect.navigated();
    is_inert(step) && (follows_link && !may_have_acted(step) || step.action.is_navigation())
}

/// Even a plain link can change data, such as "Add to cart". Assumes that it did if its name or URL
/// has such a verb and it does not lead to a form, or if the page announces something.
fn may_have_acted(step: &ExecutedStep) -> bool {
    let StepEffect { before, after, .. } = &step.effect;
    let says_so =
        Risk::of(&step.element_name()).max(Risk::of(&url::relative(&after.url))) >= Risk::Writes;
    let is_form = after
        .ids()
        .any(|id| roles::takes_input(&after[id].role) && !before.has_equivalent(after, id));
    let announces = changes::new_messages(before, after)
        .iter()
        .any(|message| message.kind == MessageKind::Announcement);
    (says_so && !is_form) || announces
}

/// Whether the page shows no new text, apart from dates and times.
fn has_same_text(then: &Snapshot, now: &Snapshot) -> bool {
    let is_clock = |text: &str| {
        volatile::tokens(text).iter().any(|token| token.kind == volatile::VolatileKind::Date)
    };
    changes::new_messages(then, now).iter().all(|message| is_clock(&message.text))
}

/// Steps that leave a page, only browse, and return by going back, by a "back" link or by URL.
fn find_detour(steps: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let home = &steps[start].effect.before.url;
    let leaves = start > 0 && only_navigates(&steps[start]) && steps[start].effect.navigated();
    let mut away = (start + 1..steps.len()).take_while(|index| leaves && is_inert(&steps[*index]));
    let end = away.find(|index| steps[*index].effect.after.url == *home)?;
    let says_back =
        pattern!(&format!("(?i){}", RETURNING.whole_words())).is_match(&steps[end].element_name());
    let returns = says_back || matches!(steps[end].action, Action::Back | Action::Goto(_));
    // In a single-page app a field or button on the way may change state that no request shows.
    let looks = steps[start..end].iter().all(|step| only_navigates(step) || is_hover(step));
    let is_unchanged = || has_same_text(&steps[start].effect.before, &steps[end].effect.after);
    (returns && looks && is_unchanged()).then_some(start..end + 1)
}

fn find_abandoned_page(steps: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let opens = |step: &ExecutedStep| matches!(step.action, Action::Goto(_));
    let returned_to = steps[start..].iter().any(|step| step.action == Action::Back);
    let replaced = opens(&steps[start]) && steps.get(start + 1).is_some_and(opens);
    (replaced && is_inert(&steps[start]) && !returned_to).then_some(start..start + 1)
}

fn find_repeated_navigation(steps: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let step = &steps[start];
    let just_arrived = steps[..start]
        .last()
        .is_some_and(|last| last.effect.navigated() && last.effect.writes.is_empty());
    let reopens = matches!(step.action, Action::Goto(_)) && !step.effect.navigated();
    (reopens && just_arrived && is_inert(step)).then_some(start..start + 1)
}

/// A submit that brought an error, followed only by corrections and another submit, by any means.
fn find_rejected_submit(steps: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let step = &steps[start];
    (!step.has_recorded_check() && is_corrected_submit(steps, start)).then_some(start..start + 1)
}

pub(super) fn is_corrected_submit(steps: &[ExecutedStep], index: usize) -> bool {
    let submits = |step: &ExecutedStep| match &step.action {
        Action::Press(key) | Action::On(_, ElementAction::Press(key)) => key == "Enter",
        action => matches!(action, Action::On(_, ElementAction::Click(_))),
    };
    let (step, later) = (&steps[index], &steps[index + 1..]);
    let corrects =
        |next: &&ExecutedStep| next.element_action().is_some_and(|(_, it)| it.sets_value());
    let corrections = &later[..later.iter().take_while(corrects).count()];
    let Some(again) = later.get(corrections.len()).filter(|it| submits(it)) else { return false };
    if corrections.is_empty() || !submits(step) {
        return false;
    }
    // Another button may lead elsewhere, and Enter presses the form's own.
    let is_click = |it: &ExecutedStep| matches!(it.action, Action::On(_, ElementAction::Click(_)));
    if is_click(step) && is_click(again) && step.element_action() != again.element_action() {
        return false;
    }
    let (before, after) = (&step.effect.before, &step.effect.after);
    let afterwards = changes::messages(&again.effect.after);
    let was_cleared = |error: &PageMessage| afterwards.iter().all(|it| it.text != error.text);
    let typed = typed_texts(steps);
    let mut errors = changes::new_errors(before, after, &typed);
    errors.extend(changes::new_messages(before, after).into_iter().filter(|message| {
        changes::is_rejection_text(&changes::strip_typed(&message.text, &typed))
    }));
    // A form that asks for its password again has rejected it, in whatever words.
    let retypes_password = |fix: &ExecutedStep| {
        let field = |it: &ExecutedStep| it.element_action().map(|(field, _)| field.clone());
        let earlier = steps[..index].iter().rfind(|it| it.effect.typed_password);
        fix.effect.typed_password
            && earlier.is_some_and(|it| field(it) == field(fix) && it.action != fix.action)
    };
    step.effect.status >= 400
        || errors.iter().any(was_cleared)
        || corrections.iter().any(retypes_password)
}

/// A value that is replaced before anything could use it.
fn find_overwritten_value(steps: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let edits = |step: &ExecutedStep| {
        step.element_action().is_some_and(|(_, action)| {
            action.sets_value() || matches!(action, ElementAction::Type(_))
        })
    };
    let (field, _) = steps[start]
        .element_action()
        .filter(|_| edits(&steps[start]) && is_inert(&steps[start]))?;
    for (index, next) in steps.iter().enumerate().skip(start + 1) {
        let (locator, action) = next.element_action().filter(|_| edits(next))?;
        if locator == field && action.sets_value() {
            return Some(start..start + 1);
        }
        // Fields set in between may exist only because of the first value.
        let revealed = || {
            !changes::new_messages(&steps[start].effect.before, &steps[start].effect.after)
                .is_empty()
        };
        if !is_inert(&steps[index]) || revealed() {
            return None;
        }
    }
    None
}

/// A hover before a click on the same element, or a click into a field before filling it.
fn find_implied_step(steps: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let (step, next) = (&steps[start], steps.get(start + 1)?);
    let ((first, action), (second, then)) = (step.element_action()?, next.element_action()?);
    let unchanged = || step.effect.before.has_same_nodes(&step.effect.after);
    let implied = match (action, then) {
        (ElementAction::Hover, ElementAction::Click(_) | ElementAction::SetChecked(_)) => true,
        (ElementAction::Click(click), ElementAction::Fill(_)) => click.is_plain() && unchanged(),
        (ElementAction::Focus, ElementAction::Fill(_) | ElementAction::Press(_)) => true,
        _ => false,
    };
    (first == second && implied && is_inert(step)).then_some(start..start + 1)
}
