//! The rules for using layout. It separates elements that text cannot, and vetoes one that matches
//! only by text or link target. It never overrules a corroborated match.

use super::MatchContext;
use super::attributes::{attribute_words, split_attribute};
use super::evidence::EvidenceKind;
use super::intent::ActionKind;
use super::layout::Layout;
use super::layout_score::{BoxSimilarity, LayoutScore};
use super::search::ScoredCandidate;
use super::weights::{MARGIN, Weights};

/// How many elements without evidence are fully scored. Each costs a walk of the page.
const SHORTLIST_SIZE: usize = 40;

impl<'a> MatchContext<'a> {
    /// The recorded layout, if it is relevant. The size and position of an element that a test
    /// reads depend on its value, and a list has no single position.
    pub(super) fn recorded_layout(&self) -> Option<&'a Layout> {
        let action_kind = self.intent.action_kind;
        let is_read = action_kind.is_assertion() || action_kind == ActionKind::State;
        self.baseline_entry?.layout.as_ref().filter(|_| !is_read && !self.intent.is_list)
    }

    pub(super) fn with_layout_scores(
        &self,
        mut entries: Vec<ScoredCandidate<'a>>,
    ) -> Vec<ScoredCandidate<'a>> {
        let Some((baseline, layout)) = self.baseline_entry.zip(self.recorded_layout()) else {
            return entries;
        };
        let promise = |entry: &ScoredCandidate| {
            let box_similarity =
                entry.candidate.node().bounds.map(|new| BoxSimilarity::new(layout.bounds, new));
            entry.score + box_similarity.map_or(0.0, |box_similarity| box_similarity.mean())
        };
        let (with_evidence, others): (Vec<_>, Vec<_>) =
            entries.iter_mut().partition(|entry| entry.evidence.is_some());
        let mut others: Vec<_> = others.into_iter().map(|entry| (promise(entry), entry)).collect();
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        for entry in with_evidence
            .into_iter()
            .chain(others.into_iter().take(SHORTLIST_SIZE).map(|each| each.1))
        {
            entry.layout_score = LayoutScore::new(&baseline.element, layout, &entry.candidate);
        }
        entries
    }

    /// The best candidates once layout is included, or `None` if layout may not decide. `alike` are
    /// those of `fit` that lead by similarity alone.
    pub(super) fn top_candidates_by_layout<'e>(
        &self,
        alike: &[&'e ScoredCandidate<'e>],
        fit: &[&'e ScoredCandidate<'e>],
        weights: &Weights,
    ) -> Option<Vec<&'e ScoredCandidate<'e>>> {
        let is_anchored = alike.iter().any(|entry| entry.is_corroborated());
        if fit.iter().any(|entry| entry.layout_score.is_none())
            || is_anchored && self.break_tie(alike).is_some()
        {
            return None;
        }
        // Layout only chooses between copies. It never favors different text or weaker evidence.
        let mut pool = if is_anchored { alike } else { fit }.to_vec();
        pool.retain(|entry| {
            alike.iter().any(|leader| {
                leader.has_same_label(entry) && entry.evidence_kind() >= leader.evidence_kind()
            })
        });
        let score = |entry: &ScoredCandidate| entry.score_with_layout(weights).unwrap_or_default();
        let mut close = self.top_candidates(&pool, score, weights.margin);
        let best = *close.first()?;
        if best.evidence_kind() < Some(EvidenceKind::SameText)
            && !alike.iter().all(|other| other.has_same_label(best))
        {
            return None;
        }
        // Rows can be reordered, so position does not say which one is meant.
        if close.len() == 1 {
            let is_as_alike = |other: &ScoredCandidate| best.score - other.score < MARGIN;
            close.extend(
                pool.iter().filter(|other| is_as_alike(other) && other.is_repetition_of(best)),
            );
        }
        Some(close)
    }
}

impl ScoredCandidate<'_> {
    pub fn score_with_layout(&self, weights: &Weights) -> Option<f64> {
        self.layout_score.as_ref().map(|layout_score| layout_score.score(weights))
    }

    /// Why the best candidate is still rejected. Applies if it is not corroborated, or if only
    /// layout put it first.
    pub fn layout_veto(&self, all: &[ScoredCandidate], weights: &Weights) -> Option<&'static str> {
        let own = self.score_with_layout(weights)?;
        let others = all.iter().filter(|other| !other.is_eligible() && !other.is_nested_with(self));
        let mut theirs = others.filter_map(|other| other.score_with_layout(weights));
        if own < weights.threshold {
            Some("its position, size and surroundings differ from the recorded element's")
        } else if theirs.any(|theirs| own - theirs < weights.lead) {
            Some("other elements are just as similar to the recorded one")
        } else {
            None
        }
    }

    /// Whether it is tied to the recorded element by something that a copy elsewhere on the page
    /// would lack: the locator, an identifier, or the text next to or above it.
    pub fn is_corroborated(&self) -> bool {
        let case = self.candidate.case;
        let Some(baseline) = case.baseline_entry else { return false };
        let (old, new) = (&baseline.element, self.candidate.fingerprint());
        let is_name =
            |mark: &&String| matches!(split_attribute(mark).0, "id" | "name" | "testid" | "labels");
        let is_kept = |old: &String| {
            let mut names = new.features.attributes.iter().filter(is_name);
            names.any(|new| {
                new == old || attribute_words(old).matches_identifier(&attribute_words(new))
            })
        };
        let is_by_evidence = match self.evidence_kind() {
            Some(EvidenceKind::Relaxed | EvidenceKind::LocatorWords | EvidenceKind::Disclosure) => {
                true
            }
            // Any number of links may lead to one address.
            Some(EvidenceKind::Identifier) => {
                baseline.distinct.iter().filter(is_name).any(is_kept)
                    || self.candidate.shares_container_with(old)
                    || self.candidate.user_confirmation().is_some()
            }
            _ => false,
        };
        let texts = [
            (&old.row_title, &new.row_title),
            (&old.section, &new.section),
            (&old.before, &new.before),
            (&old.after, &new.after),
        ];
        let is_named = || {
            self.candidate
                .collect_evidence()
                .iter()
                .any(|evidence| evidence.kind == EvidenceKind::LocatorWords)
        };
        let keeps_its_form = baseline
            .distinct
            .intersection(&new.features.attributes)
            .any(|mark| split_attribute(mark).0 == "submits");
        is_by_evidence
            || is_named()
            || keeps_its_form
            || case.working_steps > 0
            || texts.iter().any(|(old, new)| !old.is_empty() && old == new)
    }

    pub fn has_same_label(&self, other: &ScoredCandidate) -> bool {
        let (own, other) = (&self.candidate.labels, &other.candidate.labels);
        own.first() == other.first()
    }

    /// Whether it is the same control in another item of a repeated structure, such as another row.
    pub fn is_repetition_of(&self, other: &ScoredCandidate) -> bool {
        let page = self.candidate.case.fingerprinter.page;
        let tags = |entry: &ScoredCandidate| {
            page.self_and_ancestors(entry.candidate.id).map(|id| &page[id].tag)
        };
        self.candidate.id != other.candidate.id
            && self.has_same_label(other)
            && tags(self).eq(tags(other))
    }
}
