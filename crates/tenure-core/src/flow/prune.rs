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

const RULES: [(PruneRule, &str); 6] = [
    (find_detour, "a wrong turn and the way back"),
    (find_abandoned_page, "another page was opened straight after"),
    (find_rejected_submit, "the page rejected it, and it was corrected and sent again"),
    (find_overwritten_value, "the field was set again"),
    (find_implied_step, "the next step does this anyway"),
    (find_repeated_navigation, "the page was already open"),
];

pub fn prune(mut moves: Vec<ExecutedStep>) -> (Vec<ExecutedStep>, Vec<DroppedStep>) {
    let mut dropped = Vec::new();
    let next = |moves: &[ExecutedStep]| {
        let find = |rule: PruneRule| (0..moves.len()).find_map(|start| rule(moves, start));
        RULES.iter().find_map(|(rule, why)| Some((find(*rule)?, *why)))
    };
    while let Some((range, why)) = next(&moves) {
        dropped.extend(moves.drain(range).map(|gone| gone.to_dropped(why)));
    }
    (moves, dropped)
}

/// How many steps at the end only navigated or hovered after the run's last check.
pub fn count_trailing_browsing(moves: &[ExecutedStep]) -> usize {
    let checks = |step: &ExecutedStep| step.expectations.iter().any(Expectation::is_recorded);
    let looks = |step: &&ExecutedStep| {
        !checks(step) && (only_navigates(step) || is_hover(step) && is_inert(step))
    };
    let count = moves.iter().rev().take_while(looks).count();
    // After a mere page load or a wait for one, the clicks that follow are the flow.
    let concludes = |step: &ExecutedStep| checks(step) && !step.effect.writes.is_empty();
    let ends_in_check = moves[..moves.len() - count].last().is_some_and(concludes);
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
            Action::On(target, gesture) => Some((&target.locator, gesture)),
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
        .any(|news| news.kind == MessageKind::Announcement);
    (says_so && !is_form) || announces
}

/// Whether the page shows no new text, apart from dates and times.
fn has_same_text(then: &Snapshot, now: &Snapshot) -> bool {
    let is_clock = |text: &str| {
        volatile::tokens(text).iter().any(|token| token.kind == volatile::VolatileKind::Date)
    };
    changes::new_messages(then, now).iter().all(|news| is_clock(&news.text))
}

/// Steps that leave a page, only browse, and return by going back, by a "back" link or by URL.
fn find_detour(moves: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let home = &moves[start].effect.before.url;
    let leaves = start > 0 && only_navigates(&moves[start]) && moves[start].effect.navigated();
    let mut away = (start + 1..moves.len()).take_while(|index| leaves && is_inert(&moves[*index]));
    let end = away.find(|index| moves[*index].effect.after.url == *home)?;
    let says_back =
        pattern!(&format!("(?i){}", RETURNING.whole_words())).is_match(&moves[end].element_name());
    let returns = says_back || matches!(moves[end].action, Action::Back | Action::Goto(_));
    // In a single-page app a field or button on the way may change state that no request shows.
    let looks = moves[start..end].iter().all(|step| only_navigates(step) || is_hover(step));
    let is_unchanged = || has_same_text(&moves[start].effect.before, &moves[end].effect.after);
    (returns && looks && is_unchanged()).then_some(start..end + 1)
}

fn find_abandoned_page(moves: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let opens = |step: &ExecutedStep| matches!(step.action, Action::Goto(_));
    let returned_to = moves[start..].iter().any(|step| step.action == Action::Back);
    let replaced = opens(&moves[start]) && moves.get(start + 1).is_some_and(opens);
    (replaced && is_inert(&moves[start]) && !returned_to).then_some(start..start + 1)
}

fn find_repeated_navigation(moves: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let step = &moves[start];
    let just_arrived = moves[..start]
        .last()
        .is_some_and(|last| last.effect.navigated() && last.effect.writes.is_empty());
    let reopens = matches!(step.action, Action::Goto(_)) && !step.effect.navigated();
    (reopens && just_arrived && is_inert(step)).then_some(start..start + 1)
}

/// A submit that brought an error, followed only by corrections and the same submit.
fn find_rejected_submit(moves: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let step = &moves[start];
    let (locator, gesture) = step
        .element_action()
        .filter(|(_, g)| matches!(g, ElementAction::Click(_) | ElementAction::Press(_)))?;
    let corrects = |next: &&ExecutedStep| {
        next.element_action().is_some_and(|(_, gesture)| gesture.sets_value())
    };
    let corrections = moves[start + 1..].iter().take_while(corrects).count();
    let again = moves.get(start + 1 + corrections)?.element_action()? == (locator, gesture);
    let rejected = || {
        let errors =
            changes::new_errors(&step.effect.before, &step.effect.after, &typed_texts(moves));
        let afterwards = changes::messages(&moves[start + 1 + corrections].effect.after);
        let was_cleared =
            |error: &PageMessage| afterwards.iter().all(|later| later.text != error.text);
        step.effect.status >= 400 || errors.iter().any(was_cleared)
    };
    (corrections > 0 && again && !step.has_recorded_check() && rejected())
        .then_some(start..start + 1)
}

/// A value that is replaced before anything could use it.
fn find_overwritten_value(moves: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let edits = |step: &ExecutedStep| {
        step.element_action().is_some_and(|(_, gesture)| {
            gesture.sets_value() || matches!(gesture, ElementAction::Type(_))
        })
    };
    let (field, _) = moves[start]
        .element_action()
        .filter(|_| edits(&moves[start]) && is_inert(&moves[start]))?;
    for (index, next) in moves.iter().enumerate().skip(start + 1) {
        let (locator, gesture) = next.element_action().filter(|_| edits(next))?;
        if locator == field && gesture.sets_value() {
            return Some(start..start + 1);
        }
        // Fields set in between may exist only because of the first value.
        let revealed = || {
            !changes::new_messages(&moves[start].effect.before, &moves[start].effect.after)
                .is_empty()
        };
        if !is_inert(&moves[index]) || revealed() {
            return None;
        }
    }
    None
}

/// A hover before a click on the same element, or a click into a field before filling it.
fn find_implied_step(moves: &[ExecutedStep], start: usize) -> Option<Range<usize>> {
    let (step, next) = (&moves[start], moves.get(start + 1)?);
    let ((first, gesture), (second, then)) = (step.element_action()?, next.element_action()?);
    let unchanged = || step.effect.before.has_same_nodes(&step.effect.after);
    let implied = match (gesture, then) {
        (ElementAction::Hover, ElementAction::Click(_) | ElementAction::SetChecked(_)) => true,
        (ElementAction::Click(click), ElementAction::Fill(_)) => click.is_plain() && unchanged(),
        (ElementAction::Focus, ElementAction::Fill(_) | ElementAction::Press(_)) => true,
        _ => false,
    };
    (first == second && implied && is_inert(step)).then_some(start..start + 1)
}
