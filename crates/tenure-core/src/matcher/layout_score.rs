//! Combines similarity and layout into one score, from 0 to 1. It is never evidence, because
//! whatever replaces a removed element also scores well.

use std::collections::BTreeSet;

use super::attributes::split_attribute;
use super::candidate::Candidate;
use super::fingerprint::{ElementFeatures, Fingerprint};
use super::layout::Layout;
use super::similarity::{self, TextMode};
use super::weights::{HEADER_HEIGHT, HORIZONTAL_SCALE, Weights};
use super::words::{Words, dice_coefficient};
use crate::dom::Bounds;

/// How well each feature matches. One that the recorded element lacked is `None` and is ignored.
pub struct LayoutScore {
    similarity: f64,
    bounds: BoxSimilarity,
    path: f64,
    nearby: Option<f64>,
    link_target: Option<f64>,
    names: Option<f64>,
}

/// How well two bounding boxes match.
pub struct BoxSimilarity {
    horizontal: f64,
    vertical: f64,
    size: f64,
}

impl BoxSimilarity {
    pub fn new(old: Bounds, new: Bounds) -> Self {
        let (old, new) = (old.map(f64::from), new.map(f64::from));
        let ratio = |a: f64, b: f64| a.min(b) / a.max(b).max(1.0);
        let sideways = (old[0] + old[2] / 2.0 - new[0] - new[2] / 2.0).abs();
        Self {
            horizontal: HORIZONTAL_SCALE / (HORIZONTAL_SCALE + sideways),
            vertical: ratio(old[1].max(0.0) + HEADER_HEIGHT, new[1].max(0.0) + HEADER_HEIGHT),
            size: (ratio(old[2], new[2]) + ratio(old[3], new[3])) / 2.0,
        }
    }

    pub fn mean(&self) -> f64 {
        (self.horizontal + self.vertical + self.size) / 3.0
    }
}

impl LayoutScore {
    pub fn new(old: &Fingerprint, was: &Layout, candidate: &Candidate) -> Option<Self> {
        let (is, new) = (candidate.case.fingerprinter.layout(candidate.id)?, &candidate.features);
        let own = Words::from_text(old.features.title());
        let nearby = |layout: &Layout| -> BTreeSet<String> {
            let words = Words::from_text(&layout.nearby.join(" "));
            words.iter().filter(|word| !own.contains(word)).map(str::to_owned).collect()
        };
        let shared =
            |old: BTreeSet<String>, new| (!old.is_empty()).then(|| dice_coefficient(&old, &new));
        let marked = |kinds| {
            shared(attribute_word_set(&old.features, kinds), attribute_word_set(new, kinds))
        };
        Some(Self {
            similarity: similarity::between_fingerprints(
                old,
                candidate.fingerprint(),
                TextMode::Identifying,
            ),
            bounds: BoxSimilarity::new(was.bounds, is.bounds),
            path: path_similarity(&was.path, &is.path),
            nearby: shared(nearby(was), nearby(&is)),
            link_target: marked(&["to"]),
            names: marked(&["id", "name", "testid", "class"]),
        })
    }

    pub fn score(&self, weights: &Weights) -> f64 {
        let features = [
            (1.0, Some(self.similarity)),
            (weights.horizontal, Some(self.bounds.horizontal)),
            (weights.vertical, Some(self.bounds.vertical)),
            (weights.size, Some(self.bounds.size)),
            (weights.path, Some(self.path)),
            (weights.nearby, self.nearby),
            (weights.address, self.link_target),
            (weights.names, self.names),
        ];
        let known = || features.iter().filter_map(|(weight, share)| Some((weight, (*share)?)));
        known().map(|(weight, share)| weight * share).sum::<f64>()
            / known().map(|(weight, _)| weight).sum::<f64>()
    }
}

/// The words in the attributes of these kinds. A URL's query is ignored.
fn attribute_word_set(features: &ElementFeatures, kinds: &[&str]) -> BTreeSet<String> {
    let attributes = features
        .attributes
        .iter()
        .map(|mark| split_attribute(mark))
        .filter(|(kind, _)| kinds.contains(kind));
    let words: Words = attributes
        .map(|(_, value)| Words::from_text(value.split('?').next().unwrap_or_default()))
        .collect();
    words.iter().filter(|word| crate::text::has_letters(word)).map(str::to_owned).collect()
}

/// The fraction of steps that two paths have in common, in the same order.
fn path_similarity(old: &str, new: &str) -> f64 {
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
