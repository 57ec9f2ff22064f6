//! How alike two elements are, from 0 to 1. It ranks candidates, and never accepts one.

use std::collections::BTreeSet;

use super::marks::{is_identifier, mark_words, split};
use super::portrait::{Look, Portrait};
use super::vocabulary::{Words, dice};
use super::weights::{
    CONTAINERS, IDENTIFIER, NEIGHBOUR, OTHER_MARKS, RECORD, ROLE, SECTION, TAG, WORDING,
};
use crate::text;

/// Whether an element's text may speak for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Counts,
    /// The text is the value under test. Only the words around a number, as in "Total: 30", count.
    IsAsserted,
}

impl Look {
    pub fn wordings(&self, text: Text) -> Vec<Words> {
        let has_number = self.text.contains(|c: char| c.is_ascii_digit() || c == '…')
            && text::has_letters(&self.text);
        let own = match text {
            Text::Counts => self.text.clone(),
            Text::IsAsserted if has_number => self.text.replace(|c: char| c.is_ascii_digit(), ""),
            Text::IsAsserted => String::new(),
        };
        [&own, &self.name, &self.label, &self.hint]
            .into_iter()
            .map(|each| Words::of(each))
            .filter(|words| !words.is_empty())
            .collect()
    }
}

#[derive(Default)]
struct Tally {
    earned: f64,
    possible: f64,
}

impl Tally {
    /// A feature counts if the recorded element had it.
    fn add(&mut self, was_there: bool, weight: f64, share: f64) {
        if was_there {
            self.earned += weight * share;
            self.possible += weight;
        }
    }
}

fn best(shares: impl Iterator<Item = f64>) -> f64 {
    shares.fold(0.0, f64::max)
}

fn looks(old: &Look, new: &Look, text: Text) -> Tally {
    let mut tally = Tally::default();
    let (was, is) = (old.wordings(text), new.wordings(text));
    // A shared label or placeholder must not make up for different text.
    let each = was.iter().map(|old| best(is.iter().map(|new| old.likeness(new))));
    let shares: Vec<f64> = each.collect();
    let mean = shares.iter().sum::<f64>() / shares.len().max(1) as f64;
    tally.add(!was.is_empty(), WORDING, (best(shares.iter().copied()) + mean) / 2.0);
    for mark in old.marks.iter().filter(|mark| is_identifier(mark)) {
        let like = |other: &String| match (mark_words(mark), mark_words(other)) {
            _ if mark == other => 1.0,
            (old, new) if old.spell(&new) => 0.85,
            (old, new) => 0.5 * old.likeness(&new),
        };
        tally.add(
            true,
            IDENTIFIER,
            best(new.marks.iter().filter(|other| split(other).0 == split(mark).0).map(like)),
        );
    }
    let others = |look: &'_ Look| -> BTreeSet<String> {
        look.marks.iter().filter(|mark| !is_identifier(mark)).cloned().collect()
    };
    tally.add(!others(old).is_empty(), OTHER_MARKS, dice(&others(old), &others(new)));
    tally.add(true, ROLE, f64::from(old.role == new.role));
    tally.add(true, TAG, f64::from(old.tag == new.tag));
    tally
}

pub fn of_looks(old: &Look, new: &Look, text: Text) -> f64 {
    let tally = looks(old, new, text);
    tally.earned / tally.possible
}

pub fn of_portraits(old: &Portrait, new: &Portrait, text: Text) -> f64 {
    let mut tally = looks(&old.look, &new.look, text);
    let texts = [
        (RECORD, &old.record, &new.record),
        (SECTION, &old.section, &new.section),
        (NEIGHBOUR, &old.before, &new.before),
        (NEIGHBOUR, &old.after, &new.after),
    ];
    for (weight, old, new) in texts {
        let share = if old == new { 1.0 } else { Words::of(old).likeness(&Words::of(new)).powi(2) };
        tally.add(!old.is_empty(), weight, share);
    }
    // An id that became a class, or the other way round, still names the container.
    let names = |portrait: &'_ Portrait| -> BTreeSet<String> {
        portrait.containers.iter().map(|mark| split(mark).1.to_owned()).collect()
    };
    tally.add(
        true,
        CONTAINERS,
        if names(old) == names(new) { 1.0 } else { dice(&names(old), &names(new)) },
    );
    tally.earned / tally.possible
}
