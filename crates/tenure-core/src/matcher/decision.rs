//! Picks the best of the scored candidates, or reports that the element is ambiguous or gone.

use super::MatchContext;
use super::attributes::attribute_words;
use super::candidate::Candidate;
use super::evidence::EvidenceKind;
use super::identify::only;
use super::intent::{ActionKind, ElementFamily, text_match_words};
use super::search::{ElementMatch, MatchOutcome, ScoredCandidate};
use super::weights::{MARGIN, MIN_REPORTED_SIMILARITY, Weights};
use super::words::Words;
use crate::dom::NodeId;

impl ScoredCandidate<'_> {
    pub fn evidence_kind(&self) -> Option<EvidenceKind> {
        self.evidence.as_ref().map(|evidence| evidence.kind)
    }

    pub fn is_relaxed(&self) -> bool {
        self.evidence_kind() == Some(EvidenceKind::Relaxed)
    }

    pub fn is_nested_with(&self, other: &ScoredCandidate) -> bool {
        let (page, a, b) =
            (self.candidate.case.fingerprinter.page, self.candidate.id, other.candidate.id);
        page.subtree(a).contains(&b) || page.subtree(b).contains(&a)
    }
}

impl MatchContext<'_> {
    /// Also returns the accepted element, or else the closest one.
    pub(super) fn decide(
        &self,
        entries: &[ScoredCandidate],
        weights: &Weights,
    ) -> (MatchOutcome, Option<NodeId>) {
        let mut fit: Vec<&ScoredCandidate> =
            entries.iter().filter(|entry| entry.is_eligible()).collect();
        for entry in entries.iter().filter(|entry| entry.evidence.is_some()) {
            tracing::debug!(
                element = describe_candidate(&entry.candidate),
                score = format_args!("{:.2}", entry.score),
                evidence = entry.evidence.as_ref().map(|evidence| &evidence.reason),
                veto = entry.veto,
                "candidate"
            );
        }
        let strongest = fit.iter().filter_map(|entry| entry.evidence_kind()).max();
        fit.retain(|entry| {
            entry.evidence_kind() == strongest
                || !entry.evidence_kind().is_some_and(EvidenceKind::is_rewording)
        });
        // Similarity cannot decide between two different rewordings.
        let is_open = strongest == Some(EvidenceKind::ExplainedRewording)
            && !fit.iter().all(|each| each.has_same_label(fit[0]));
        let alike =
            self.top_candidates(&fit, |entry| entry.score, if is_open { f64::MAX } else { MARGIN });
        let by_layout = self.top_candidates_by_layout(&alike, &fit, weights);
        let close = by_layout.as_ref().unwrap_or(&alike);
        if close.is_empty() {
            let nearest = closest_candidate(entries, weights);
            let why = nearest.filter(|entry| entry.score >= MIN_REPORTED_SIMILARITY).map(|entry| {
                let why = entry.veto.as_deref();
                rejection_message(
                    entry,
                    why.unwrap_or("there is too little evidence that it is the same element"),
                )
            });
            return (MatchOutcome::Gone(why), nearest.map(|entry| entry.candidate.id));
        }
        let nearest_id = || closest_candidate(entries, weights).map(|entry| entry.candidate.id);
        let Some((best, tiebreak)) = self.break_tie(close) else {
            let all =
                close.iter().take(4).map(|entry| describe_candidate(&entry.candidate)).collect();
            return (MatchOutcome::Ambiguous(all), nearest_id());
        };
        let is_sure = by_layout.is_none() && best.is_corroborated();
        let is_by_layout = !matches!(alike[..], [leader] if leader.is_nested_with(best));
        let tiebreak = tiebreak.or(is_by_layout
            .then_some("among similar elements, this one matches the recorded position and size"));
        match if is_sure { None } else { best.layout_veto(entries, weights) } {
            Some(doubt) => (MatchOutcome::Gone(Some(rejection_message(best, doubt))), nearest_id()),
            None => (self.accept(best, tiebreak, entries), Some(best.candidate.id)),
        }
    }

    /// The candidates within `margin` of the best, best first. An element and its wrapper count as
    /// one.
    pub(super) fn top_candidates<'e>(
        &self,
        among: &[&'e ScoredCandidate<'e>],
        score: impl Fn(&ScoredCandidate) -> f64,
        margin: f64,
    ) -> Vec<&'e ScoredCandidate<'e>> {
        // Between an element and its wrapper, prefer the control for an action, else the inner one.
        let depth = |entry: &ScoredCandidate| {
            let is_control = entry.candidate.family() != ElementFamily::Other
                && !self.intent.action_kind.is_assertion();
            (entry.is_relaxed(), is_control, entry.candidate.node().depth)
        };
        let mut ranked = among.to_vec();
        ranked.sort_by(|a, b| score(b).total_cmp(&score(a)).then(depth(b).cmp(&depth(a))));
        let mut close: Vec<&ScoredCandidate> = Vec::new();
        for entry in ranked.iter().filter(|entry| score(ranked[0]) - score(entry) < margin) {
            match close.iter_mut().find(|other| other.is_nested_with(entry)) {
                Some(other) if entry.is_relaxed() && !other.is_relaxed() => *other = entry,
                Some(_) => {}
                None => close.push(entry),
            }
        }
        close
    }

    fn accept(
        &self,
        best: &ScoredCandidate,
        tiebreak: Option<&str>,
        entries: &[ScoredCandidate],
    ) -> MatchOutcome {
        let others = entries.iter().filter(|entry| {
            !entry.is_nested_with(best) && !best.elements.contains(&entry.candidate.id)
        });
        let runner_up =
            others.max_by(|a, b| a.score.total_cmp(&b.score)).filter(|entry| entry.score >= 0.1);
        let Some(evidence) = &best.evidence else { return MatchOutcome::Gone(None) };
        let weight = evidence.kind.base_confidence();
        let confidence = if self.baseline_entry.is_some() {
            weight + (1.0 - weight) * best.score.min(0.9)
        } else {
            weight - 0.05
        };
        MatchOutcome::Found(ElementMatch {
            elements: best.elements.clone(),
            reason: tiebreak
                .map_or(evidence.reason.clone(), |why| format!("{}; {why}", evidence.reason)),
            confidence,
            runner_up: runner_up.map(|entry| {
                (describe_candidate(&entry.candidate), entry.score.min(confidence - 0.15))
            }),
        })
    }

    /// Picks one of several equally good candidates, using the test's own words or the page's
    /// layout.
    pub(super) fn break_tie<'e>(
        &self,
        close: &[&'e ScoredCandidate<'e>],
    ) -> Option<(&'e ScoredCandidate<'e>, Option<&'static str>)> {
        if let [best] = close {
            return Some((best, None));
        }
        let sole = |test: &dyn Fn(&Candidate) -> bool| {
            only(close.iter().copied().filter(|entry| test(&entry.candidate)))
        };
        let wanted = self.intent.subject().wording().map(text_match_words);
        let exact = sole(&|candidate| {
            wanted.as_ref().is_some_and(|words| words.matches_text(&candidate.title()))
        });
        let address = |entry: &ScoredCandidate| {
            self.fingerprinter.page[entry.candidate.id]
                .attribute("href")
                .filter(|href| !href.starts_with(['#', 'j']))
        };
        let is_one_link = self.intent.action_kind == ActionKind::Click
            && address(close[0]).is_some()
            && close.iter().all(|entry| address(entry) == address(close[0]));
        let told: Words = [Words::from_text(&self.intent.test_title), self.intent.variable_words()]
            .into_iter()
            .collect();
        let named = |candidate: &Candidate| {
            candidate
                .fingerprint()
                .containers
                .iter()
                .take(3)
                .any(|mark| attribute_words(mark).overlaps(&told))
        };
        let in_content = || sole(&|candidate| !candidate.is_in_page_chrome());
        let is_a_list = self.intent.takes_first
            && self.baseline_entry.is_none()
            && close[1..].iter().all(|entry| entry.is_repetition_of(close[0]));
        let first = close.iter().min_by_key(|entry| entry.candidate.id).filter(|_| is_a_list);
        let plainly_named = sole(&|candidate| !candidate.is_named_for_other_topic());
        let preferred = &self.intent.anchors.prefer;
        let by_anchor = sole(&|candidate| candidate.has_any_text(preferred))
            .or_else(|| sole(&|candidate| candidate.is_near_any_text(preferred)));
        let choices = [
            (by_anchor, "only this one has a preferred text"),
            (exact, "only this one matches the locator's text exactly"),
            (first.copied(), "the locator takes the first"),
            (plainly_named, "the others are named for a different purpose"),
            (
                is_one_link.then(|| sole(&named).or_else(in_content).unwrap_or(close[0])),
                "they all lead to the same address",
            ),
            (
                in_content().filter(|_| {
                    self.baseline_entry.is_none()
                        && close
                            .iter()
                            .all(|entry| entry.candidate.family() != ElementFamily::Field)
                }),
                "the others are in the page's menus, header or footer",
            ),
        ];
        choices.into_iter().find_map(|(entry, why)| Some((entry?, Some(why))))
    }
}

fn closest_candidate<'e>(
    entries: &'e [ScoredCandidate<'e>],
    weights: &Weights,
) -> Option<&'e ScoredCandidate<'e>> {
    let nearness = |entry: &ScoredCandidate| {
        let has_evidence = entry.evidence.is_some();
        let bonus = if has_evidence { weights.evidence_bonus } else { 0.0 };
        (entry.score_with_layout(weights).map(|score| score + bonus), has_evidence, entry.score)
    };
    let all = entries.iter().map(|entry| (nearness(entry), entry));
    all.max_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal)).map(|each| each.1)
}

fn rejection_message(nearest: &ScoredCandidate, why: &str) -> String {
    format!("the closest match is {}, but {why}", nearest.candidate.features.describe())
}

pub fn describe_candidate(candidate: &Candidate) -> String {
    candidate.case.fingerprinter.describe_in_context(candidate.id)
}
