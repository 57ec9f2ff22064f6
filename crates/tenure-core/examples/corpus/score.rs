//! Counts the matcher's outcomes on one app's cases.

use tenure_core::matcher::benchmark::{self, FeatureValues, MatchOutcome, Safety, Snapshot};

use crate::labels::App;

#[derive(Default)]
pub struct Score {
    cases: usize,
    /// The cases whose element has kept its wording. No other can be safe without a trial.
    same_wording: usize,
    safe: usize,
    /// Reworded, with the same address or field name, so that its trial would make it safe.
    safe_by_trial: usize,
    wrongly_safe: usize,
    /// Safe, or the first suggestion.
    right: usize,
    safe_negatives: usize,
    suggested_negatives: usize,
    pub misses: Vec<String>,
}

impl Score {
    pub const HEADING: &str = "| App | Elements | Same wording | Safe | Safe after a trial | Safe but wrong | Right, with the first suggestion \
        | Negatives: safe | Negatives: suggested |\n|---|---|---|---|---|---|---|---|---|";

    pub fn of(app: &App, weights: &FeatureValues) -> Self {
        let mut score = Self { cases: app.cases.len(), ..Self::default() };
        for case in &app.cases {
            let decide = |page: &Snapshot| {
                benchmark::relocate(page, &case.entry, case.action, weights).outcome
            };
            let (outcome, negative) = (decide(&case.page), decide(&case.negative()));
            let is_right = outcome.best().is_some_and(|best| case.is_right(best.elements[0]))
                && !outcome.is_tie();
            let is_safe = matches!(outcome, MatchOutcome::Safe(_));
            let is_masked = matches!(negative, MatchOutcome::Safe(_));
            let new =
                benchmark::capture(&case.page, case.answer).unwrap_or_default().element.features;
            let old = &case.entry.element.features;
            score.same_wording +=
                usize::from(!old.title().is_empty() && new.wording_since(old).is_kept());
            score.safe += usize::from(is_safe && is_right);
            let is_tried = outcome.best().is_some_and(|best| best.safety == Safety::Reworded);
            score.safe_by_trial += usize::from(is_tried && is_right && case.is_sent);
            score.wrongly_safe += usize::from(is_safe && !is_right);
            score.right += usize::from(is_right);
            score.safe_negatives += usize::from(is_masked);
            score.suggested_negatives +=
                usize::from(matches!(negative, MatchOutcome::Suggested(_)));
            let mut note = |what: &str, outcome: &MatchOutcome| {
                let chosen = match outcome {
                    MatchOutcome::Gone(closest) => closest.clone(),
                    _ => {
                        outcome.best().map(|best| format!("{}: {}", best.description, best.reason))
                    }
                };
                score.misses.push(format!(
                    "{what} {} | {}",
                    case.describe(),
                    chosen.unwrap_or_default()
                ));
            };
            match (is_right, is_safe) {
                (true, true) => {}
                (true, false) => note("suggested", &outcome),
                (false, true) => note("WRONGLY SAFE", &outcome),
                (false, false) => note("missed", &outcome),
            }
            if is_masked {
                note("SAFE NEGATIVE", &negative);
            }
        }
        score
    }

    pub fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.same_wording += other.same_wording;
        self.safe += other.safe;
        self.safe_by_trial += other.safe_by_trial;
        self.wrongly_safe += other.wrongly_safe;
        self.right += other.right;
        self.safe_negatives += other.safe_negatives;
        self.suggested_negatives += other.suggested_negatives;
    }

    pub fn row(&self, name: &str) -> String {
        let counts = [
            self.same_wording,
            self.safe,
            self.safe_by_trial,
            self.wrongly_safe,
            self.right,
            self.safe_negatives,
            self.suggested_negatives,
        ];
        let cells = counts.map(|count| {
            format!("{count} ({:.1}%)", 100.0 * count as f64 / self.cases.max(1) as f64)
        });
        format!("| {name} | {} | {} |", self.cases, cells.join(" | "))
    }
}
