//! Collects and scores the candidates for a locator that matches no element, or too many.

use std::collections::{BTreeMap, BTreeSet};

use super::attributes::attribute_words;
use super::candidate::Candidate;
use super::decision::describe_candidate;
use super::evidence::{Evidence, EvidenceKind};
use super::intent::{ActionKind, constraint_words};
use super::layout_score::LayoutScore;
use super::weights::{MARGIN, MIN_SIMILARITY, Weights};
use super::words::Words;
use super::{MatchContext, similarity};
use crate::dom::NodeId;
use crate::locator::structure::LocatorStep;

#[derive(Clone, Debug)]
pub struct ElementMatch {
    /// One, or the members of a list.
    pub elements: Vec<NodeId>,
    pub reason: String,
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
}

#[derive(Clone, Debug)]
pub enum MatchOutcome {
    Found(ElementMatch),
    /// These elements match equally well.
    Ambiguous(Vec<String>),
    /// The closest element, and why it was rejected.
    Gone(Option<String>),
}

pub(super) struct ScoredCandidate<'a> {
    pub candidate: Candidate<'a>,
    pub elements: Vec<NodeId>,
    pub evidence: Option<Evidence>,
    pub veto: Option<String>,
    pub score: f64,
    /// Only set if layout is relevant, and only for shortlisted elements.
    pub layout_score: Option<LayoutScore>,
}

impl ScoredCandidate<'_> {
    pub fn is_eligible(&self) -> bool {
        self.evidence.is_some() && self.veto.is_none()
    }
}

impl ActionKind {
    /// A styled checkbox or upload field hides the real one.
    pub(super) fn accepts_hidden(self) -> bool {
        matches!(self, Self::Check | Self::Upload)
    }
}

impl<'a> MatchContext<'a> {
    /// Finds the target of a locator that matches nothing.
    pub fn relocate(&'a self) -> MatchOutcome {
        self.decide(&self.score_candidates(), &Weights::DEFAULT).0
    }

    /// The evidence, veto and score of each element in the locator's scope.
    pub(super) fn score_candidates(&'a self) -> Vec<ScoredCandidate<'a>> {
        let page = self.fingerprinter.page;
        let mut entries = self.score_relaxed_candidates();
        let within: BTreeSet<NodeId> = match self.scope {
            [] => page.ids().collect(),
            scope => scope.iter().flat_map(|id| page.subtree(*id).skip(1)).collect(),
        };
        let is_open = |id: &NodeId| {
            let node = &page[*id];
            !node.is_text()
                && node.tag != "body"
                && (!node.unseen || self.intent.action_kind.accepts_hidden())
                && self.intent.action_kind.applies_to(node)
        };
        let mut listed: BTreeSet<NodeId> = entries
            .values()
            .filter(|entry| entry.is_eligible())
            .flat_map(|entry| entry.elements.clone())
            .collect();
        for id in within.iter().copied().filter(is_open) {
            if listed.contains(&id) {
                continue;
            }
            let candidate = Candidate::new(self, id);
            let all_evidence = candidate.collect_evidence();
            if all_evidence.is_empty() && entries.contains_key(&id) {
                continue;
            }
            let elements = if self.intent.is_list && !all_evidence.is_empty() {
                self.list_members(id, &within)
            } else {
                vec![id]
            };
            listed.extend(&elements);
            entries.insert(id, self.score_candidate(candidate, elements, all_evidence));
        }
        self.with_layout_scores(entries.into_values().collect())
    }

    /// Picks the target of a locator that matches several elements but must match one.
    pub fn disambiguate(&'a self, found: &[NodeId]) -> MatchOutcome {
        let entry = |id: &NodeId| {
            let candidate = Candidate::new(self, *id);
            let mut all_evidence = candidate.collect_evidence();
            if self.baseline_entry.is_none() {
                all_evidence =
                    vec![Evidence { kind: EvidenceKind::Relaxed, reason: String::new() }];
            }
            let mut entry = self.score_candidate(candidate, vec![*id], all_evidence);
            entry.veto = entry
                .veto
                .or(self.fingerprinter.page[*id].unseen.then(|| "it is not visible".into()));
            entry
        };
        let entries: Vec<ScoredCandidate> = found.iter().map(entry).collect();
        let all =
            entries.iter().take(4).map(|entry| describe_candidate(&entry.candidate)).collect();
        match self.decide(&self.with_layout_scores(entries), &Weights::DEFAULT).0 {
            MatchOutcome::Found(element_match) => {
                let why = if element_match.reason.is_empty() {
                    "only this one can be the target"
                } else {
                    element_match.reason.trim_start_matches("; ")
                };
                let reason = format!("the locator now finds {} elements; {why}", found.len());
                MatchOutcome::Found(ElementMatch {
                    reason,
                    confidence: element_match.confidence - 0.1,
                    ..element_match
                })
            }
            _ => MatchOutcome::Ambiguous(all),
        }
    }

    /// The veto, if any, on an element that a repair matches at another locator call.
    pub fn veto_for(&'a self, id: NodeId) -> Option<String> {
        Candidate::new(self, id).veto_without_evidence()
    }

    /// Whether a container has a name like the one that a step asked for.
    pub fn container_matches_step(&self, container: NodeId, step: &LocatorStep) -> bool {
        let asked: Words = step.constraints().map(constraint_words).collect();
        let name = Words::from_text(&self.fingerprinter.page[container].name);
        self.fingerprinter
            .attributes(container)
            .iter()
            .map(|mark| attribute_words(mark))
            .chain([name])
            .any(|own| own.overlaps(&asked))
    }

    /// The relaxations that match exactly these elements and drop nothing important.
    pub fn relaxations_for(&'a self, elements: &[NodeId]) -> Vec<&'a super::Relaxation> {
        let Some(candidate) = elements.first().map(|first| Candidate::new(self, *first)) else {
            return Vec::new();
        };
        let finds = |found: &[NodeId]| {
            found == elements || !self.intent.is_strict && found.first() == elements.first()
        };
        let sound = self.relaxed.iter().filter(|(relaxation, found)| {
            finds(found) && candidate.by_relaxation(relaxation).is_some()
        });
        sound.map(|(relaxation, _)| relaxation).collect()
    }

    /// Only the relaxations with the fewest changes count: looser ones only add similar matches.
    fn score_relaxed_candidates(&'a self) -> BTreeMap<NodeId, ScoredCandidate<'a>> {
        let mut entries: BTreeMap<NodeId, ScoredCandidate> = BTreeMap::new();
        let mut fewest = usize::MAX;
        for (relaxation, found) in self.relaxed {
            if relaxation.changes.len() > fewest {
                break;
            }
            let limit = if self.intent.is_strict || self.baseline_entry.is_some() { 30 } else { 1 };
            let choices: Vec<Vec<NodeId>> = if self.intent.is_list {
                vec![found.clone()]
            } else {
                found.iter().take(limit).map(|id| vec![*id]).collect()
            };
            for elements in choices {
                let first = elements[0];
                if entries.contains_key(&first)
                    || !self.intent.action_kind.applies_to(&self.fingerprinter.page[first])
                {
                    continue;
                }
                let candidate = Candidate::new(self, first);
                let mut others = elements.iter().skip(1).take(50);
                let evidence = candidate.by_relaxation(relaxation).filter(|_| {
                    others.all(|id| Candidate::new(self, *id).by_relaxation(relaxation).is_some())
                });
                if let Some(evidence) = evidence {
                    let all_evidence =
                        [evidence].into_iter().chain(candidate.collect_evidence()).collect();
                    let mut entry = self.score_candidate(candidate, elements, all_evidence);
                    if self.baseline_entry.is_none() {
                        // Rank the locator's own matches first, and pure rewrites first among
                        // those.
                        entry.score += MARGIN * if relaxation.only_rewrites() { 2.2 } else { 1.1 };
                    }
                    fewest = if entry.is_eligible() { relaxation.changes.len() } else { fewest };
                    entries.insert(first, entry);
                }
            }
        }
        entries
    }

    fn score_candidate(
        &'a self,
        candidate: Candidate<'a>,
        elements: Vec<NodeId>,
        all_evidence: Vec<Evidence>,
    ) -> ScoredCandidate<'a> {
        let text = self.intent.action_kind.text_mode();
        let mut vetoes: Vec<Option<String>> =
            all_evidence.iter().map(|evidence| candidate.veto(evidence.kind)).collect();
        let standing = vetoes.iter().position(Option::is_none).unwrap_or(0);
        let evidence = all_evidence.into_iter().nth(standing);
        let score = match (self.baseline_entry, &evidence) {
            (Some(baseline), Some(_)) => {
                similarity::between_fingerprints(&baseline.element, candidate.fingerprint(), text)
            }
            (Some(baseline), None) => {
                0.7 * similarity::between_features(
                    &baseline.element.features,
                    &candidate.features,
                    text,
                )
            }
            (None, Some(evidence)) => evidence.kind.base_confidence(),
            (None, None) => {
                let wanted = self.intent.subject_words();
                let is_related_kind =
                    self.intent.family().is_none_or(|family| family == candidate.family());
                let words =
                    candidate.labels.iter().cloned().chain(
                        candidate.features.attributes.iter().map(|mark| attribute_words(mark)),
                    );
                words.map(|own| wanted.similarity(&own)).fold(0.0, f64::max)
                    * if is_related_kind { 0.6 } else { 0.3 }
            }
        };
        let veto = vetoes.get_mut(standing).and_then(Option::take);
        let veto = veto.or((evidence.is_some() && score < MIN_SIMILARITY)
            .then(|| "little else about it is the same".into()));
        ScoredCandidate { candidate, elements, evidence, veto, score, layout_score: None }
    }

    /// The elements in the same list that have the same structure as this one.
    fn list_members(&self, member: NodeId, within: &BTreeSet<NodeId>) -> Vec<NodeId> {
        let page = self.fingerprinter.page;
        let shape = |id: NodeId| -> Vec<(&str, Option<&str>)> {
            let class = |above: NodeId| {
                page[above].attribute("class").and_then(|all| all.split_whitespace().next())
            };
            page.self_and_ancestors(id)
                .take(3)
                .map(|above| (&*page[above].tag, class(above)))
                .collect()
        };
        let list = |id: NodeId| {
            page.ancestors(id).find(|above| {
                matches!(
                    &*page[*above].role,
                    "list" | "table" | "grid" | "listbox" | "region" | "main"
                )
            })
        };
        within
            .iter()
            .copied()
            .filter(|id| {
                !page[*id].is_text()
                    && shape(*id) == shape(member)
                    && list(*id) == list(member)
                    && self.fingerprinter.column_header(*id)
                        == self.fingerprinter.column_header(member)
            })
            .collect()
    }
}
