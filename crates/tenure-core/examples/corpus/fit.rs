//! Fits the weights as a multinomial logit over each case's candidates and "none of them".

use tenure_core::matcher::benchmark::{
    self, BaselineEntry, Feature, FeatureValues, Snapshot, WEIGHTS,
};

use crate::labels::App;

const ROUNDS: usize = 200;
const STEP_SIZE: f64 = 2.0;
/// How strongly each weight is pulled towards its first guess.
const PULL: f64 = 0.01;
/// A needless suggestion costs a glance, and a missing one a search. So a negative counts for little.
const NEGATIVE_SHARE: f64 = 0.05;

/// The features that are fitted, each with a first guess, whose sign it keeps. Identifiers and link
/// targets are not among them: the labels hide them. Nor are the script and being off the page,
/// which no app changes.
const GUESSES: [(Feature, f64); 25] = [
    (Feature::NoneOfThem, 3.0),
    (Feature::SameWording, 3.0),
    (Feature::SimilarWording, 3.0),
    (Feature::ChangedWording, -0.5),
    (Feature::ExtendedWording, 1.0),
    (Feature::TextOrIcon, -1.0),
    (Feature::KnownLookalike, -3.0),
    (Feature::SharedAttributes, 1.5),
    (Feature::SharedIconWords, 2.5),
    (Feature::SameRole, 1.5),
    (Feature::SameTag, 0.5),
    (Feature::OtherFamily, -2.0),
    (Feature::SameRow, 1.5),
    (Feature::OtherRow, -1.5),
    (Feature::SameSection, 0.7),
    (Feature::OtherSection, -0.5),
    (Feature::SameTextBefore, 0.7),
    (Feature::SameTextAfter, 0.7),
    (Feature::SameLandmark, 0.7),
    (Feature::OtherLandmark, -0.7),
    (Feature::SharedContainers, 1.0),
    (Feature::SharedNearbyWords, 1.0),
    (Feature::SamePlace, 1.0),
    (Feature::SameSize, 0.5),
    (Feature::SimilarPath, 0.7),
];

/// Each candidate's features, and whether it is right. "None of them" is last.
pub type Example = Vec<(FeatureValues, bool)>;

pub fn examples(app: &App) -> Vec<Example> {
    let mut none = FeatureValues::default();
    none.set(Feature::NoneOfThem, 1.0);
    let mut all = Vec::new();
    for case in &app.cases {
        let candidates = |page: &Snapshot, entry: &BaselineEntry| {
            benchmark::relocate(page, entry, case.action, &WEIGHTS).candidates.into_iter()
        };
        for entry in [&case.entry, &reworded(&case.entry)] {
            let present: Example = candidates(&case.page, entry)
                .map(|(id, values)| (values, case.is_right(id)))
                .collect();
            if present.iter().any(|(_, is_right)| *is_right) {
                all.push([present, vec![(none, false)]].concat());
            }
        }
        let absent = candidates(&case.negative(), &case.entry).map(|(_, values)| (values, false));
        all.push(absent.chain([(none, true)]).collect());
    }
    all
}

/// Few real elements change their wording entirely, and those are the ones that need a ranking.
fn reworded(entry: &BaselineEntry) -> BaselineEntry {
    let mut entry = entry.clone();
    let features = &mut entry.element.features;
    for text in [&mut features.text, &mut features.name, &mut features.label, &mut features.hint] {
        *text = text
            .chars()
            .map(|c| if c.is_alphabetic() { char::from_u32(c as u32 ^ 2).unwrap_or(c) } else { c })
            .collect();
    }
    entry
}

/// Each app counts alike, however many cases it has.
pub fn fit<'a>(apps: impl Iterator<Item = &'a [Example]>) -> FeatureValues {
    let apps: Vec<&[Example]> = apps.filter(|examples| !examples.is_empty()).collect();
    let mut weights = WEIGHTS;
    GUESSES.iter().for_each(|(feature, guess)| weights.set(*feature, *guess));
    for _ in 0..ROUNDS {
        let mut gradient = FeatureValues::default();
        for examples in &apps {
            let share = 1.0 / (apps.len() * examples.len()) as f64;
            examples
                .iter()
                .for_each(|example| add_gradient(&mut gradient, example, &weights, share));
        }
        for (feature, guess) in GUESSES {
            let weight = weights.get(feature);
            let next = weight + STEP_SIZE * (gradient.get(feature) - PULL * (weight - guess));
            weights.set(feature, if next * guess > 0.0 { next } else { 0.0 });
        }
    }
    weights
}

/// Of the log of the probability that a right candidate is chosen.
fn add_gradient(
    gradient: &mut FeatureValues,
    example: &Example,
    weights: &FeatureValues,
    share: f64,
) {
    let is_negative = example.last().is_some_and(|(_, is_right)| *is_right);
    let share = if is_negative { share * NEGATIVE_SHARE } else { share };
    let odds: Vec<f64> = example.iter().map(|(values, _)| values.score(weights).exp()).collect();
    let right: f64 =
        example.iter().zip(&odds).filter(|((_, is_right), _)| *is_right).map(|it| it.1).sum();
    let all: f64 = odds.iter().sum();
    for ((values, is_right), odds) in example.iter().zip(odds) {
        let pull = share * (f64::from(*is_right) * odds / right - odds / all);
        if pull.abs() > 1e-9 {
            gradient.0.iter_mut().zip(values.0).for_each(|(slope, value)| *slope += pull * value);
        }
    }
}
