//! Fits the matcher's weights: draws many tables at random, and averages those that do best.

use tenure_core::matcher::benchmark::Weights;

use crate::folds::Tally;

const DRAWN: usize = 2000;
/// The single best table owes much to luck with a few targets.
const AVERAGED: usize = 40;

/// A table whose every entry is what `value` makes of the entry's range and its accessor.
fn table(mut value: impl FnMut((f64, f64), fn(&Weights) -> f64) -> f64) -> Weights {
    let mut entry = |range, of| (value(range, of) * 100.0).round() / 100.0;
    // No one feature may weigh nearly as much as likeness.
    let feature = (0.0, 0.7);
    Weights {
        horizontal: entry(feature, |each| each.horizontal),
        vertical: entry(feature, |each| each.vertical),
        size: entry(feature, |each| each.size),
        path: entry(feature, |each| each.path),
        nearby: entry(feature, |each| each.nearby),
        address: entry(feature, |each| each.address),
        names: entry(feature, |each| each.names),
        threshold: entry((0.4, 0.65), |each| each.threshold),
        lead: entry((-0.05, 0.1), |each| each.lead),
        margin: entry((0.02, 0.1), |each| each.margin),
        evidence_bonus: entry((0.0, 0.2), |each| each.evidence_bonus),
    }
}

/// The same on every run.
pub fn drawn() -> Vec<Weights> {
    let mut state = 1_u64;
    let mut share = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        f64::from((state >> 32) as u32) / f64::from(u32::MAX)
    };
    (0..DRAWN).map(|_| table(|(low, high), _| low + (high - low) * share())).collect()
}

/// `tallies` says how each of `tables` did on the sites that may be learnt from.
pub fn fitted(tables: &[Weights], tallies: &[Tally]) -> Weights {
    let mut ranked: Vec<_> = tallies.iter().map(merit).zip(tables).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate(AVERAGED);
    table(|_, of| ranked.iter().map(|(_, each)| of(each)).sum::<f64>() / ranked.len() as f64)
}

/// A wrong repair costs four right ones. Taking another element for a deleted one costs half of
/// one, as that element mostly is a link to the same place.
fn merit(tally: &Tally) -> f64 {
    let wrong = tally.accepted - tally.accepted_right;
    f64::from(tally.right + tally.accepted_right)
        - 4.0 * f64::from(wrong)
        - 0.5 * f64::from(tally.false_accepts)
}
