//! Takes the agent's mess out of a replayed flow, going by what each move was seen to do.
//!
//! A move that wrote something, or that the run checked, stays. The proof then runs what is left,
//! and falls back to the whole flow if that was too little.

use std::ops::Range;

use super::course::{Effect, Expectation, Move, typed_texts};
use super::{Action, Dropped, Gesture, url};
use crate::dom::changes::{self, Kind, Message};
use crate::dom::{Snapshot, roles};
use crate::locator::{Locator, Match};
use crate::text::{pattern, volatile};

/// Finds the first stretch of moves that the flow does not need.
type Rule = fn(&[Move], usize) -> Option<Range<usize>>;

const RULES: [(Rule, &str); 6] = [
    (detour, "a wrong turn and the way back"),
    (abandoned_page, "another page was opened straight after"),
    (rejected_submit, "the page rejected it, and it was corrected and sent again"),
    (overwritten, "the field was set again"),
    (approach, "the next step does this anyway"),
    (repeated_navigation, "the page was already open"),
];

pub fn tidy(mut moves: Vec<Move>) -> (Vec<Move>, Vec<Dropped>) {
    let mut dropped = Vec::new();
    let next = |moves: &[Move]| {
        let find = |rule: Rule| (0..moves.len()).find_map(|start| rule(moves, start));
        RULES.iter().find_map(|(rule, why)| Some((find(*rule)?, *why)))
    };
    while let Some((range, why)) = next(&moves) {
        dropped.extend(moves.drain(range).map(|gone| gone.dropped(why)));
    }
    (moves, dropped)
}

/// How many moves at the end only looked around after the run's last check.
pub fn trailing_looks(moves: &[Move]) -> usize {
    let checks = |step: &Move| step.expectations.iter().any(Expectation::is_recorded);
    let looks =
        |step: &&Move| !checks(step) && (only_travels(step) || is_hover(step) && is_idle(step));
    let count = moves.iter().rev().take_while(looks).count();
    // After a mere page load or a wait for one, the clicks that follow are the flow.
    let concludes = |step: &Move| checks(step) && !step.effect.writes.is_empty();
    let ends_in_check = moves[..moves.len() - count].last().is_some_and(concludes);
    if ends_in_check { count } else { 0 }
}

impl Move {
    pub fn dropped(&self, why: &'static str) -> Dropped {
        Dropped { call: self.call, what: self.summary(), why }
    }

    /// The name or text of its element.
    fn name(&self) -> String {
        self.on()
            .and_then(|(locator, _)| locator.subject()?.text())
            .map(Match::phrase)
            .unwrap_or_default()
    }

    fn on(&self) -> Option<(&Locator, &Gesture)> {
        match &self.action {
            Action::On(target, gesture) => Some((&target.locator, gesture)),
            _ => None,
        }
    }
}

fn is_idle(step: &Move) -> bool {
    step.effect.is_harmless()
        && !step.has_run_check()
        && step.dialogs.is_empty()
        && step.chosen_files.is_none()
        && !matches!(step.action, Action::Tab(_))
}

fn is_hover(step: &Move) -> bool {
    matches!(step.on(), Some((_, Gesture::Hover)))
}

fn only_travels(step: &Move) -> bool {
    let follows_link = matches!(step.on(), Some((_, Gesture::Click(_)))) && step.effect.moved();
    is_idle(step) && (follows_link && !may_have_acted(step) || step.action.is_navigation())
}

/// Plain links add to carts and mark as read. Unless it leads to a form, a link that says so is
/// believed, and so is a page that announces something.
fn may_have_acted(step: &Move) -> bool {
    let Effect { before, after, .. } = &step.effect;
    let verbs = pattern!(
        r"(?i)\b(add|remove|delete|buy|like|vote|mark|toggle|accept|approve|(un)?subscribe|archive)\b"
    );
    let says_so = verbs.is_match(&step.name()) || verbs.is_match(&url::relative(&after.url));
    let is_form =
        after.ids().any(|id| roles::takes_input(&after[id].role) && !before.has_like(after, id));
    let announces =
        changes::appeared(before, after).iter().any(|news| news.kind == Kind::Announcement);
    (says_so && !is_form) || announces
}

/// The page says what it said, apart from its clocks.
fn reads_the_same(then: &Snapshot, now: &Snapshot) -> bool {
    let is_clock =
        |text: &str| volatile::tokens(text).iter().any(|token| token.kind == volatile::Kind::Date);
    changes::appeared(then, now).iter().all(|news| is_clock(&news.text))
}

/// Leaves a page, does nothing but look, and returns: by going back, by a link that says so, or by its URL.
fn detour(moves: &[Move], start: usize) -> Option<Range<usize>> {
    let home = &moves[start].effect.before.url;
    let leaves = start > 0 && only_travels(&moves[start]) && moves[start].effect.moved();
    let mut away = (start + 1..moves.len()).take_while(|index| leaves && is_idle(&moves[*index]));
    let end = away.find(|index| moves[*index].effect.after.url == *home)?;
    let says_back =
        pattern!(r"(?i)\b(back|return|cancel|home)\b|戻る").is_match(&moves[end].name());
    let returns = says_back || matches!(moves[end].action, Action::Back | Action::Goto(_));
    // In a single-page app a field or button on the way may change state that no request shows.
    let looks = moves[start..end].iter().all(|step| only_travels(step) || is_hover(step));
    let is_unchanged = || reads_the_same(&moves[start].effect.before, &moves[end].effect.after);
    (returns && looks && is_unchanged()).then_some(start..end + 1)
}

fn abandoned_page(moves: &[Move], start: usize) -> Option<Range<usize>> {
    let opens = |step: &Move| matches!(step.action, Action::Goto(_));
    let returned_to = moves[start..].iter().any(|step| step.action == Action::Back);
    let replaced = opens(&moves[start]) && moves.get(start + 1).is_some_and(opens);
    (replaced && is_idle(&moves[start]) && !returned_to).then_some(start..start + 1)
}

fn repeated_navigation(moves: &[Move], start: usize) -> Option<Range<usize>> {
    let step = &moves[start];
    let just_arrived = moves[..start]
        .last()
        .is_some_and(|last| last.effect.moved() && last.effect.writes.is_empty());
    let reopens = matches!(step.action, Action::Goto(_)) && !step.effect.moved();
    (reopens && just_arrived && is_idle(step)).then_some(start..start + 1)
}

/// A submit that brought an error, followed only by corrections and the same submit.
fn rejected_submit(moves: &[Move], start: usize) -> Option<Range<usize>> {
    let step = &moves[start];
    let (locator, gesture) =
        step.on().filter(|(_, g)| matches!(g, Gesture::Click(_) | Gesture::Press(_)))?;
    let corrects = |next: &&Move| next.on().is_some_and(|(_, gesture)| gesture.sets_value());
    let corrections = moves[start + 1..].iter().take_while(corrects).count();
    let again = moves.get(start + 1 + corrections)?.on()? == (locator, gesture);
    let rejected = || {
        let errors =
            changes::new_errors(&step.effect.before, &step.effect.after, &typed_texts(moves));
        let afterwards = changes::messages(&moves[start + 1 + corrections].effect.after);
        let was_cleared = |error: &Message| afterwards.iter().all(|later| later.text != error.text);
        step.effect.status >= 400 || errors.iter().any(was_cleared)
    };
    (corrections > 0 && again && !step.has_run_check() && rejected()).then_some(start..start + 1)
}

/// A value that is replaced before anything could use it.
fn overwritten(moves: &[Move], start: usize) -> Option<Range<usize>> {
    let edits = |step: &Move| {
        step.on()
            .is_some_and(|(_, gesture)| gesture.sets_value() || matches!(gesture, Gesture::Type(_)))
    };
    let (field, _) =
        moves[start].on().filter(|_| edits(&moves[start]) && is_idle(&moves[start]))?;
    for (index, next) in moves.iter().enumerate().skip(start + 1) {
        let (locator, gesture) = next.on().filter(|_| edits(next))?;
        if locator == field && gesture.sets_value() {
            return Some(start..start + 1);
        }
        // Fields set in between may exist only because of the first value.
        let revealed = || {
            !changes::appeared(&moves[start].effect.before, &moves[start].effect.after).is_empty()
        };
        if !is_idle(&moves[index]) || revealed() {
            return None;
        }
    }
    None
}

/// A hover before a click on the same element, or a click into a field before filling it.
fn approach(moves: &[Move], start: usize) -> Option<Range<usize>> {
    let (step, next) = (&moves[start], moves.get(start + 1)?);
    let ((first, gesture), (second, then)) = (step.on()?, next.on()?);
    let unchanged = || step.effect.before.has_same_nodes(&step.effect.after);
    let implied = match (gesture, then) {
        (Gesture::Hover, Gesture::Click(_) | Gesture::SetChecked(_)) => true,
        (Gesture::Click(click), Gesture::Fill(_)) => click.is_plain() && unchanged(),
        (Gesture::Focus, Gesture::Fill(_) | Gesture::Press(_)) => true,
        _ => false,
    };
    (first == second && implied && is_idle(step)).then_some(start..start + 1)
}
