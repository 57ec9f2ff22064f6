//! Combines the ranking and the policy into one of three outcomes.

use super::MatchContext;
use super::candidate::Candidate;
use super::features::Feature;
use super::intent::ActionKind;
use super::policy::{Safety, TWIN_LEAD, Verdict};
use super::rank::Ranking;
use crate::dom::NodeId;

const MAX_SUGGESTIONS: usize = 5;

#[derive(Clone, Debug)]
pub enum MatchOutcome {
    /// The same element to a user.
    Safe(ElementMatch),
    /// Plausible elements, best first. Never empty.
    Suggested(Vec<ElementMatch>),
    /// Nothing is plausible. Says which element came closest, if one did.
    Gone(Option<String>),
}

#[derive(Clone, Debug)]
pub struct ElementMatch {
    /// One, or the members of a list.
    pub elements: Vec<NodeId>,
    /// `the "Edit" link by "Orders"`
    pub description: String,
    pub safety: Safety,
    /// What is kept, or else what has changed.
    pub reason: String,
    /// Its share of the ranking, from 0 to 1.
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
}

impl MatchOutcome {
    /// The safe element, or the first suggestion.
    pub fn best(&self) -> Option<&ElementMatch> {
        match self {
            Self::Safe(found) => Some(found),
            Self::Suggested(all) => all.first(),
            Self::Gone(_) => None,
        }
    }

    /// Whether nothing puts the first suggestion before the second.
    pub fn is_tie(&self) -> bool {
        matches!(self, Self::Suggested(all) if all.len() > 1 && all[0].confidence == all[1].confidence)
    }
}

type Judged<'c, 'a> = (&'c Candidate<'a>, Verdict);

impl<'a> MatchContext<'a> {
    /// Finds the locator's element: among `ambiguous` if it matches too many, or else on the page.
    pub fn find_element(&'a self, ambiguous: Option<&[NodeId]>) -> MatchOutcome {
        // The recorded element may have stopped matching when the others began to.
        let reads_as_recorded = |id: &NodeId| {
            self.baseline_entry.is_none_or(|entry| {
                self.fingerprinter.features(*id).wording_since(&entry.element.features).is_kept()
            })
        };
        if ambiguous.is_some_and(|all| !all.iter().any(reads_as_recorded))
            && let MatchOutcome::Safe(found) = self.decide(&self.rank(None), None)
            && reads_as_recorded(&found.elements[0])
        {
            return MatchOutcome::Safe(found);
        }
        let outcome = match self.is_scope_hidden() {
            true => MatchOutcome::Gone(None),
            false => self.decide(&self.rank(ambiguous), ambiguous),
        };
        let has_baseline = self.baseline_entry.is_some();
        tracing::debug!(locator = self.fingerprinter.locator, has_baseline, ?outcome, "matched");
        outcome
    }

    pub(super) fn decide(&self, ranking: &Ranking, ambiguous: Option<&[NodeId]>) -> MatchOutcome {
        let none = self.weights.get(Feature::NoneOfThem);
        let mut judged: Vec<Judged> = Vec::new();
        for candidate in &ranking.candidates {
            let verdict = candidate.judge(ranking, ambiguous);
            if candidate.score() > none || verdict.safety.is_safe() {
                let (element, score) = (candidate.features.describe(), candidate.score());
                tracing::debug!(element, score = format_args!("{score:.2}"), ?verdict, "candidate");
                judged.push((candidate, verdict));
            }
        }
        let closest = judged.first().map(|(candidate, verdict)| {
            format!(
                "the closest match is {}, but {}",
                candidate.features.describe(),
                verdict.reason
            )
        });
        judged.retain(|(_, verdict)| verdict.safety != Safety::RuledOut);
        judged.sort_by_key(|(_, verdict)| !verdict.safety.is_safe());
        let mut distinct: Vec<Judged> = Vec::new();
        for (candidate, verdict) in judged {
            if !distinct.iter().any(|(other, _)| other.is_nested_with(candidate.id)) {
                distinct.push((candidate, verdict));
            }
        }
        self.doubt_close_calls(&mut distinct, ranking);

        let odds = |candidate: &Candidate| (candidate.score() - none).exp();
        let total = 1.0 + distinct.iter().map(|(candidate, _)| odds(candidate)).sum::<f64>();
        let matches =
            distinct.into_iter().take(MAX_SUGGESTIONS).map(|(candidate, verdict)| ElementMatch {
                elements: candidate.elements.clone(),
                description: self.fingerprinter.describe_in_context(candidate.id),
                safety: verdict.safety,
                reason: verdict.reason,
                confidence: odds(candidate) / total,
                runner_up: None,
            });
        let mut matches: Vec<ElementMatch> = matches.collect();
        let second = matches.get(1).map(|next| (next.description.clone(), next.confidence));
        let Some(first) = matches.first_mut() else { return MatchOutcome::Gone(closest) };
        first.runner_up = second;
        if first.safety.is_safe() {
            MatchOutcome::Safe(matches.swap_remove(0))
        } else {
            MatchOutcome::Suggested(matches)
        }
    }

    /// An element is not safe, nor worth trying, while another is about as good.
    fn doubt_close_calls(&self, all: &mut [Judged], ranking: &Ranking) {
        let [(best, verdict), others @ ..] = all else { return };
        let fit = |candidate: &Candidate| {
            let by_baseline = self.baseline_entry.map(|entry| {
                candidate.resemblance_to(&entry.element, &ranking.rarity)
                    + candidate.values.get(Feature::Relaxed)
            });
            by_baseline.unwrap_or_default() + candidate.values.get(Feature::Preferred)
        };
        let is_as_good = |(other, own): &&Judged| {
            // A trial tells it from any element but one that reads the same.
            let is_rival = match verdict.safety {
                Safety::Reworded => best.features.title() == other.features.title(),
                safety => safety.is_safe() && own.safety.is_safe(),
            };
            is_rival && !self.is_interchangeable(best, other) && fit(best) - fit(other) < TWIN_LEAD
        };
        if let Some((other, _)) = others.iter().find(is_as_good) {
            let other = self.fingerprinter.describe_in_context(other.id);
            *verdict = Verdict::doubtful(format!("{other} fits about as well"));
            let still_safe = others.iter_mut().filter(|(_, own)| own.safety.is_safe());
            still_safe.for_each(|(_, own)| {
                *own = Verdict::doubtful("another element fits about as well")
            });
        }
    }

    /// Two links to one address are, and so are the matches of a locator that takes the first.
    fn is_interchangeable(&self, best: &Candidate, other: &Candidate) -> bool {
        let address = |each: &Candidate<'_>| {
            each.node()
                .attribute("href")
                .filter(|it| !it.starts_with(['#', 'j']))
                .map(str::to_owned)
        };
        let is_one_link = self.intent.action_kind == ActionKind::Click
            && address(best).is_some_and(|own| address(other) == Some(own));
        let takes_first = self.intent.takes_first || !self.intent.is_strict;
        is_one_link
            || takes_first
                && self.baseline_entry.is_none()
                && best.id < other.id
                && best.features.attributes == other.features.attributes
    }
}
