//! Scores the similarity of two elements, from 0 to 1. The score ranks candidates, but is never
//! enough to accept one.

use std::collections::BTreeSet;

use super::attributes::{attribute_words, is_identifier, split_attribute};
use super::fingerprint::{ElementFeatures, Fingerprint};
use super::weights::{
    CONTAINERS, IDENTIFIER, LABEL, NEIGHBOUR, OTHER_ATTRIBUTES, ROLE, ROW, SECTION, TAG,
};
use super::words::{Words, dice_coefficient};
use crate::text;

/// Whether an element's text may be used to identify it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextMode {
    Identifying,
    /// The text is the value under test. Only the words around a number, as in "Total: 30", count.
    Asserted,
}

impl ElementFeatures {
    pub fn labels(&self, text: TextMode) -> Vec<Words> {
        let has_number = self.text.contains(|c: char| c.is_ascii_digit() || c == '…')
            && text::has_letters(&self.text);
        let own = match text {
            TextMode::Identifying => self.text.clone(),
            TextMode::Asserted if has_number => self.text.replace(|c: char| c.is_ascii_digit(), ""),
            TextMode::Asserted => String::new(),
        };
        [&own, &self.name, &self.label, &self.hint]
            .into_iter()
            .map(|each| Words::from_text(each))
            .filter(|words| !words.is_empty())
            .collect()
    }
}

#[derive(Default)]
struct WeightedScore {
    earned: f64,
    possible: f64,
}

impl WeightedScore {
    /// A feature counts if the recorded element had it.
    fn add(&mut self, was_there: bool, weight: f64, share: f64) {
        if was_there {
            self.earned += weight * share;
            self.possible += weight;
        }
    }
}

fn max_score(shares: impl Iterator<Item = f64>) -> f64 {
    shares.fold(0.0, f64::max)
}

fn score_features(old: &ElementFeatures, new: &ElementFeatures, text: TextMode) -> WeightedScore {
    let mut score = WeightedScore::default();
    let (was, is) = (old.labels(text), new.labels(text));
    // A shared label or placeholder must not make up for different text.
    let each = was.iter().map(|old| max_score(is.iter().map(|new| old.similarity(new))));
    let shares: Vec<f64> = each.collect();
    let mean = shares.iter().sum::<f64>() / shares.len().max(1) as f64;
    score.add(!was.is_empty(), LABEL, (max_score(shares.iter().copied()) + mean) / 2.0);
    for mark in old.attributes.iter().filter(|mark| is_identifier(mark)) {
        let like = |other: &String| match (attribute_words(mark), attribute_words(other)) {
            _ if mark == other => 1.0,
            (old, new) if old.matches_identifier(&new) => 0.85,
            (old, new) => 0.5 * old.similarity(&new),
        };
        score.add(
            true,
            IDENTIFIER,
            max_score(
                new.attributes
                    .iter()
                    .filter(|other| split_attribute(other).0 == split_attribute(mark).0)
                    .map(like),
            ),
        );
    }
    let others = |features: &'_ ElementFeatures| -> BTreeSet<String> {
        features.attributes.iter().filter(|mark| !is_identifier(mark)).cloned().collect()
    };
    score.add(
        !others(old).is_empty(),
        OTHER_ATTRIBUTES,
        dice_coefficient(&others(old), &others(new)),
    );
    score.add(true, ROLE, f64::from(old.role == new.role));
    score.add(true, TAG, f64::from(old.tag == new.tag));
    score
}

pub fn between_features(old: &ElementFeatures, new: &ElementFeatures, text: TextMode) -> f64 {
    let score = score_features(old, new, text);
    score.earned / score.possible
}

pub fn between_fingerprints(old: &Fingerprint, new: &Fingerprint, text: TextMode) -> f64 {
    let mut score = score_features(&old.features, &new.features, text);
    let texts = [
        (ROW, &old.row_title, &new.row_title),
        (SECTION, &old.section, &new.section),
        (NEIGHBOUR, &old.before, &new.before),
        (NEIGHBOUR, &old.after, &new.after),
    ];
    for (weight, old, new) in texts {
        let share = if old == new {
            1.0
        } else {
            Words::from_text(old).similarity(&Words::from_text(new)).powi(2)
        };
        score.add(!old.is_empty(), weight, share);
    }
    // An id that became a class, or the reverse, still identifies the container.
    let names = |fingerprint: &'_ Fingerprint| -> BTreeSet<String> {
        fingerprint.containers.iter().map(|mark| split_attribute(mark).1.to_owned()).collect()
    };
    score.add(
        true,
        CONTAINERS,
        if names(old) == names(new) { 1.0 } else { dice_coefficient(&names(old), &names(new)) },
    );
    score.earned / score.possible
}
