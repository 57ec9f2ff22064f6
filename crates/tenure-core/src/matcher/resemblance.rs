//! Likeness together with layout, from 0 to 1. It is never a ground: whatever takes a removed
//! element's place resembles it.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::layout::Layout;
use super::likeness::{self, Text};
use super::marks::split;
use super::portrait::{Look, Portrait};
use super::vocabulary::{Words, dice};
use super::weights::{HEADER, SIDEWAYS, Weights};
use crate::dom::Bounds;

/// How far each feature agrees. One that the recorded element lacked is `None`, and does not count.
pub struct Resemblance {
    likeness: f64,
    drawn: Drawn,
    path: f64,
    nearby: Option<f64>,
    address: Option<f64>,
    names: Option<f64>,
}

/// How far two boxes agree.
pub struct Drawn {
    across: f64,
    down: f64,
    size: f64,
}

impl Drawn {
    pub fn of(old: Bounds, new: Bounds) -> Self {
        let (old, new) = (old.map(f64::from), new.map(f64::from));
        let ratio = |a: f64, b: f64| a.min(b) / a.max(b).max(1.0);
        let sideways = (old[0] + old[2] / 2.0 - new[0] - new[2] / 2.0).abs();
        Self {
            across: SIDEWAYS / (SIDEWAYS + sideways),
            down: ratio(old[1].max(0.0) + HEADER, new[1].max(0.0) + HEADER),
            size: (ratio(old[2], new[2]) + ratio(old[3], new[3])) / 2.0,
        }
    }

    pub fn mean(&self) -> f64 {
        (self.across + self.down + self.size) / 3.0
    }
}

impl Resemblance {
    pub fn of(old: &Portrait, was: &Layout, candidate: &Candidate) -> Option<Self> {
        let (is, new) = (candidate.case.painter.layout(candidate.id)?, &candidate.look);
        let own = Words::of(old.look.title());
        let nearby = |layout: &Layout| -> BTreeSet<String> {
            let words = Words::of(&layout.nearby.join(" "));
            words.iter().filter(|word| !own.contains(word)).map(str::to_owned).collect()
        };
        let shared = |old: BTreeSet<String>, new| (!old.is_empty()).then(|| dice(&old, &new));
        let marked = |kinds| shared(words_of(&old.look, kinds), words_of(new, kinds));
        Some(Self {
            likeness: likeness::of_portraits(old, candidate.portrait(), Text::Counts),
            drawn: Drawn::of(was.bounds, is.bounds),
            path: shared_steps(&was.path, &is.path),
            nearby: shared(nearby(was), nearby(&is)),
            address: marked(&["to"]),
            names: marked(&["id", "name", "testid", "class"]),
        })
    }

    pub fn score(&self, weights: &Weights) -> f64 {
        let features = [
            (1.0, Some(self.likeness)),
            (weights.across, Some(self.drawn.across)),
            (weights.down, Some(self.drawn.down)),
            (weights.size, Some(self.drawn.size)),
            (weights.path, Some(self.path)),
            (weights.nearby, self.nearby),
            (weights.address, self.address),
            (weights.names, self.names),
        ];
        let known = || features.iter().filter_map(|(weight, share)| Some((weight, (*share)?)));
        known().map(|(weight, share)| weight * share).sum::<f64>()
            / known().map(|(weight, _)| weight).sum::<f64>()
    }
}

/// The words in a look's marks of these kinds. An address counts without its query.
fn words_of(look: &Look, kinds: &[&str]) -> BTreeSet<String> {
    let marks = look.marks.iter().map(|mark| split(mark)).filter(|(kind, _)| kinds.contains(kind));
    let words: Words =
        marks.map(|(_, value)| Words::of(value.split('?').next().unwrap_or_default())).collect();
    words.iter().filter(|word| crate::text::has_letters(word)).map(str::to_owned).collect()
}

/// The share of two paths' steps that both have, in the same order.
fn shared_steps(old: &str, new: &str) -> f64 {
    let new: Vec<&str> = new.split('/').collect();
    let mut longest = vec![0; new.len() + 1];
    for step in old.split('/') {
        let earlier = longest.clone();
        for (at, other) in new.iter().enumerate() {
            longest[at + 1] =
                if step == *other { earlier[at] + 1 } else { longest[at].max(earlier[at + 1]) };
        }
    }
    2.0 * f64::from(longest[new.len()]) / (old.split('/').count() + new.len()) as f64
}
