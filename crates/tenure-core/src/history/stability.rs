//! Decides from a flow's runs whether it is stable enough to graduate.

use jiff::Timestamp;
use serde::Deserialize;

use super::{RunSummary, route, utc_day};
use crate::text::pluralize;

/// `[stability]` in `tenure.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct StabilityRule {
    pub days: u16,
    pub runs: u16,
    /// The last green run is at most this many days old.
    pub recent_days: u16,
    /// More days than this without a run end a streak.
    pub longest_gap: u16,
    /// The fraction of a typical run's steps that all runs must have.
    pub agreement: f64,
    /// Whether an agent's unverified claim of success counts as green.
    pub allow_claims: bool,
}

impl Default for StabilityRule {
    fn default() -> Self {
        Self {
            days: 14,
            runs: 10,
            recent_days: 3,
            longest_gap: 7,
            agreement: 0.7,
            allow_claims: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StabilityState {
    Ready,
    Ripening,
    Flaky,
    Graduated,
}

#[derive(Clone, Debug)]
pub struct Stability {
    pub state: StabilityState,
    pub reason: String,
    /// Counted over the current streak, as is `green_days`.
    pub green_runs: usize,
    pub green_days: usize,
    pub runs_to_go: usize,
    pub days_to_go: usize,
    /// The number of passes that only the agent's claim supports.
    pub unverified: usize,
    /// The indices of the latest green runs, as many as the rule asks for.
    pub qualifying_runs: Vec<usize>,
}

impl StabilityState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Ripening => "ripening",
            Self::Flaky => "flaky",
            Self::Graduated => "graduated",
        }
    }
}

impl Stability {
    /// `runs` are in order of time. Any failure ends a streak, whoever reported it, unless it is excused.
    pub fn evaluate(
        runs: &[RunSummary],
        rule: &StabilityRule,
        now: Timestamp,
        is_graduated: bool,
    ) -> Self {
        let failure = runs.iter().rposition(RunSummary::counts_as_failed);
        let counts = |index: &usize| {
            let verdict = &runs[*index].verdict;
            verdict.passed && (rule.allow_claims || verdict.is_verified())
        };
        let mut streak: Vec<usize> =
            (failure.map_or(0, |index| index + 1)..runs.len()).filter(counts).collect();
        let gap = streak
            .windows(2)
            .rposition(|pair| runs[pair[1]].day() - runs[pair[0]].day() > rule.longest_gap.into());
        streak.drain(..gap.map_or(0, |gap| gap + 1));
        let days_from = |first: usize| match (streak.get(first), streak.last()) {
            (Some(first), Some(last)) => (runs[*last].day() - runs[*first].day() + 1) as usize,
            _ => 0,
        };
        let days = usize::from(rule.days);
        let wanted = usize::from(rule.runs).max(1);
        let passes = runs.iter().filter(|run| run.verdict.passed);
        let first = (0..streak.len())
            .rfind(|first| streak.len() - first >= wanted && days_from(*first) >= days)
            .unwrap_or(0);
        let mut stability = Self {
            state: StabilityState::Graduated,
            reason: "it has a test".to_owned(),
            green_runs: streak.len(),
            green_days: days_from(0),
            runs_to_go: wanted.saturating_sub(streak.len()),
            days_to_go: days.saturating_sub(days_from(0)),
            unverified: passes.filter(|run| !run.verdict.is_verified()).count(),
            qualifying_runs: streak[first..].to_vec(),
        };
        if !is_graduated {
            let failure = failure.map(|index| &runs[index]);
            (stability.state, stability.reason) =
                stability.classify(runs, failure, rule, utc_day(now));
        }
        stability
    }

    /// The command that moves the flow on.
    pub fn next_command(&self, flow: &str, runs: &[RunSummary]) -> String {
        let failure = runs.iter().rfind(|run| run.counts_as_failed());
        match (self.state, failure) {
            (StabilityState::Ready, _) => format!("tenure graduate {flow}"),
            (StabilityState::Graduated, _) => format!("npx playwright test {flow}"),
            (StabilityState::Flaky, Some(_)) if self.runs_to_go + self.days_to_go > 0 => {
                format!("tenure status {flow}")
            }
            _ => format!("tenure capture --name {flow} --expect-text TEXT -- COMMAND"),
        }
    }

    fn classify(
        &self,
        runs: &[RunSummary],
        failure: Option<&RunSummary>,
        rule: &StabilityRule,
        today: i64,
    ) -> (StabilityState, String) {
        use StabilityState::{Flaky, Ready, Ripening};
        let days = pluralize(self.green_days, "day");
        let green = match self.green_runs {
            0 => "no verified green run".to_owned(),
            count => format!("{} in {days}", pluralize(count, "green run")),
        };
        if self.runs_to_go + self.days_to_go > 0 {
            let days = pluralize(self.days_to_go, "day");
            let to_go = format!("{days} and {} to go", pluralize(self.runs_to_go, "run"));
            let Some(run) = failure.filter(|run| today - run.day() <= rule.days.into()) else {
                return (Ripening, format!("{green}; {to_go}"));
            };
            let date = run.date();
            let cause = run.verdict.cause.as_deref().unwrap_or_default();
            return (Flaky, format!("it failed on {date} ({cause}), with {green} since; {to_go}"));
        }
        let routes = self.qualifying_runs.iter().map(|index| runs[*index].step_digests());
        let mut routes: Vec<Vec<&str>> = routes.filter(|route| !route.is_empty()).collect();
        routes.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let typical = routes.get(routes.len() / 2).map_or(0, Vec::len);
        routes.dedup();
        let common = route::common_steps(&routes).len();
        let idle = self.qualifying_runs.last().map_or(0, |last| today - runs[*last].day());
        if idle > rule.recent_days.into() {
            let age = pluralize(idle as usize, "day");
            (Ripening, format!("{green}, but the last is {age} old; it needs a recent one"))
        } else if typical == 0 {
            (Ripening, format!("{green}, but none has recorded steps; give the gate a recording"))
        } else if (common as f64) < rule.agreement * typical as f64 {
            let share = format!("{common} of {typical} steps are in all runs");
            (Flaky, format!("{green}, but they do not agree on the path: {share}"))
        } else {
            (Ready, green)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::{RunVerdict, VerdictSource};

    /// One character for each day up to today: green, a claim, a failure, an excused one, another path, or no run.
    fn evaluate(days: &str, rule: &StabilityRule) -> (StabilityState, usize, usize) {
        let time = |day: usize| Timestamp::from_second(day as i64 * 86_400 + 60).unwrap();
        let each =
            days.chars().enumerate().filter(|each| each.1 != ' ').map(|(day, kind)| RunSummary {
                time: time(day),
                verdict: RunVerdict {
                    passed: !matches!(kind, 'x' | 'e'),
                    ..RunVerdict::passed(if kind == 'c' {
                        VerdictSource::Agent
                    } else {
                        VerdictSource::Gate
                    })
                },
                excuse: (kind == 'e').then(String::new),
                route: if kind == 'p' { "a x y d" } else { "a b c d" }.to_owned(),
                ..RunSummary::default()
            });
        let stability =
            Stability::evaluate(&each.collect::<Vec<_>>(), rule, time(days.len() - 1), false);
        (stability.state, stability.days_to_go, stability.runs_to_go)
    }

    #[test]
    fn only_a_long_recent_verified_streak_on_one_path_is_ready() {
        use StabilityState::{Flaky, Ready, Ripening};
        for (days, expected) in [
            ("gggggggggggggg", (Ready, 0, 0)),
            ("ggggggggggggg", (Ripening, 1, 0)),
            ("g g g g g g g g", (Ripening, 0, 2)),
            ("ggggg  ggggg  g", (Ready, 0, 0)),
            ("gggggggggggggg    ", (Ripening, 0, 0)),
            ("g            gggggggggg", (Ripening, 4, 0)),
            ("ggggggggggggggxgg", (Flaky, 12, 8)),
            ("ggggggeggggggg", (Ready, 0, 0)),
            ("gggggeeeeeeeeg", (Ripening, 13, 9)),
            ("xgggggggggggggg", (Ready, 0, 0)),
            ("cccccccccccccc", (Ripening, 14, 10)),
            ("gggggggpgggggg", (Flaky, 0, 0)),
            ("pgggggggggggggg", (Ready, 0, 0)),
        ] {
            assert_eq!(evaluate(days, &StabilityRule::default()), expected, "{days:?}");
        }
        let rule = StabilityRule { days: 3, runs: 3, allow_claims: true, ..Default::default() };
        assert_eq!(evaluate("ccc", &rule).0, Ready);
    }
}
