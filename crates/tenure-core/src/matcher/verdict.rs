//! Gathers the candidates for a locator that finds nothing, or too much.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::Candidate;
use super::decision::place;
use super::grounds::{Ground, Kind};
use super::intent::{Purpose, trait_words};
use super::marks::mark_words;
use super::resemblance::Resemblance;
use super::vocabulary::Words;
use super::weights::{LEAST_LIKENESS, MARGIN, Weights};
use super::{Case, likeness};
use crate::dom::NodeId;
use crate::locator::anatomy::Step;

#[derive(Clone, Debug)]
pub struct Finding {
    /// One, or the members of a list.
    pub elements: Vec<NodeId>,
    pub reason: String,
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Found(Finding),
    /// These fit equally.
    Ambiguous(Vec<String>),
    /// What came nearest, and why it will not do.
    Gone(Option<String>),
}

pub(super) struct Entry<'a> {
    pub candidate: Candidate<'a>,
    pub elements: Vec<NodeId>,
    pub ground: Option<Ground>,
    pub objection: Option<String>,
    pub score: f64,
    /// Only where layout counts, and for the elements that could matter.
    pub resemblance: Option<Resemblance>,
}

impl Entry<'_> {
    pub fn is_fit(&self) -> bool {
        self.ground.is_some() && self.objection.is_none()
    }
}

impl<'a> Case<'a> {
    /// For a locator that finds nothing.
    pub fn relocate(&'a self) -> Verdict {
        self.decide(&self.entries(), &Weights::SHIPPED).0
    }

    /// All that speaks for and against each element within the locator's reach.
    pub(super) fn entries(&'a self) -> Vec<Entry<'a>> {
        let page = self.painter.page;
        let mut entries = self.relaxed_entries();
        let within: BTreeSet<NodeId> = match self.scope {
            [] => page.ids().collect(),
            scope => scope.iter().flat_map(|id| page.subtree(*id).skip(1)).collect(),
        };
        // A styled checkbox or upload field hides the real one.
        let may_be_unseen = matches!(self.intent.purpose, Purpose::Tick | Purpose::Upload);
        let is_open = |id: &NodeId| {
            let node = &page[*id];
            !node.is_text()
                && node.tag != "body"
                && (!node.unseen || may_be_unseen)
                && self.intent.purpose.fits(node)
        };
        let mut listed: BTreeSet<NodeId> = entries
            .values()
            .filter(|entry| entry.is_fit())
            .flat_map(|entry| entry.elements.clone())
            .collect();
        for id in within.iter().copied().filter(is_open) {
            if listed.contains(&id) {
                continue;
            }
            let candidate = Candidate::new(self, id);
            let grounds = candidate.grounds();
            if grounds.is_empty() && entries.contains_key(&id) {
                continue;
            }
            let elements = if self.intent.is_list && !grounds.is_empty() {
                self.list_of(id, &within)
            } else {
                vec![id]
            };
            listed.extend(&elements);
            entries.insert(id, self.entry(candidate, elements, grounds));
        }
        self.with_resemblance(entries.into_values().collect())
    }

    /// For a locator that finds several elements where it must find one.
    pub fn disambiguate(&'a self, found: &[NodeId]) -> Verdict {
        let entry = |id: &NodeId| {
            let candidate = Candidate::new(self, *id);
            let mut grounds = candidate.grounds();
            if self.sighting.is_none() {
                grounds = vec![Ground { kind: Kind::Relaxed, reason: String::new() }];
            }
            let mut entry = self.entry(candidate, vec![*id], grounds);
            entry.objection =
                entry.objection.or(self.painter.page[*id].unseen.then(|| "it is not shown".into()));
            entry
        };
        let entries: Vec<Entry> = found.iter().map(entry).collect();
        let all = entries.iter().take(4).map(|entry| place(&entry.candidate)).collect();
        match self.decide(&self.with_resemblance(entries), &Weights::SHIPPED).0 {
            Verdict::Found(finding) => {
                let why = if finding.reason.is_empty() {
                    "only this one can be meant"
                } else {
                    finding.reason.trim_start_matches("; ")
                };
                let reason = format!("the locator now finds {} elements; {why}", found.len());
                Verdict::Found(Finding { reason, confidence: finding.confidence - 0.1, ..finding })
            }
            _ => Verdict::Ambiguous(all),
        }
    }

    /// What rules out an element that a repair finds at another of its uses.
    pub fn objection_to(&'a self, id: NodeId) -> Option<String> {
        Candidate::new(self, id).groundless_objection()
    }

    /// Whether a container has a name like the one that a step asked for.
    pub fn recalls(&self, container: NodeId, step: &Step) -> bool {
        let asked: Words = step.traits().map(trait_words).collect();
        let name = Words::of(&self.painter.page[container].name);
        self.painter
            .marks(container)
            .iter()
            .map(|mark| mark_words(mark))
            .chain([name])
            .any(|own| own.overlap(&asked))
    }

    /// The relaxations that find exactly these elements and gave up nothing that matters.
    pub fn relaxations_for(&'a self, elements: &[NodeId]) -> Vec<&'a super::Relaxation> {
        let Some(candidate) = elements.first().map(|first| Candidate::new(self, *first)) else {
            return Vec::new();
        };
        let finds = |found: &[NodeId]| {
            found == elements || !self.intent.is_strict && found.first() == elements.first()
        };
        let sound = self.relaxed.iter().filter(|(relaxation, found)| {
            finds(found) && candidate.bears_out(relaxation).is_some()
        });
        sound.map(|(relaxation, _)| relaxation).collect()
    }

    /// Only the relaxations with the fewest changes count: looser ones find more of the same.
    fn relaxed_entries(&'a self) -> BTreeMap<NodeId, Entry<'a>> {
        let mut entries: BTreeMap<NodeId, Entry> = BTreeMap::new();
        let mut fewest = usize::MAX;
        for (relaxation, found) in self.relaxed {
            let choices: Vec<Vec<NodeId>> = match () {
                () if relaxation.loosenings.len() > fewest => break,
                () if self.intent.is_list => vec![found.clone()],
                () => found
                    .iter()
                    .take(if self.intent.is_strict || self.sighting.is_some() { 30 } else { 1 })
                    .map(|id| vec![*id])
                    .collect(),
            };
            for elements in choices {
                let first = elements[0];
                if entries.contains_key(&first)
                    || !self.intent.purpose.fits(&self.painter.page[first])
                {
                    continue;
                }
                let candidate = Candidate::new(self, first);
                let mut others = elements.iter().skip(1).take(50);
                let ground = candidate.bears_out(relaxation).filter(|_| {
                    others.all(|id| Candidate::new(self, *id).bears_out(relaxation).is_some())
                });
                if let Some(ground) = ground {
                    let grounds = [ground].into_iter().chain(candidate.grounds()).collect();
                    let mut entry = self.entry(candidate, elements, grounds);
                    if self.sighting.is_none() {
                        // The locator's own finds go first, and of those the ones that give up nothing.
                        entry.score += MARGIN * if relaxation.only_respells() { 2.2 } else { 1.1 };
                    }
                    fewest = if entry.is_fit() { relaxation.loosenings.len() } else { fewest };
                    entries.insert(first, entry);
                }
            }
        }
        entries
    }

    fn entry(
        &'a self,
        candidate: Candidate<'a>,
        elements: Vec<NodeId>,
        grounds: Vec<Ground>,
    ) -> Entry<'a> {
        let text = self.intent.purpose.text();
        let mut objections: Vec<Option<String>> =
            grounds.iter().map(|ground| candidate.objection(ground.kind)).collect();
        let standing = objections.iter().position(Option::is_none).unwrap_or(0);
        let ground = grounds.into_iter().nth(standing);
        let score = match (self.sighting, &ground) {
            (Some(sighting), Some(_)) => {
                likeness::of_portraits(&sighting.element, candidate.portrait(), text)
            }
            (Some(sighting), None) => {
                0.7 * likeness::of_looks(&sighting.element.look, &candidate.look, text)
            }
            (None, Some(ground)) => ground.kind.weight(),
            (None, None) => {
                let sought = self.intent.subject_words();
                let is_kin = self.intent.family().is_none_or(|family| family == candidate.family());
                let words = candidate
                    .wordings
                    .iter()
                    .cloned()
                    .chain(candidate.look.marks.iter().map(|mark| mark_words(mark)));
                words.map(|own| sought.likeness(&own)).fold(0.0, f64::max)
                    * if is_kin { 0.6 } else { 0.3 }
            }
        };
        let objection = objections.get_mut(standing).and_then(Option::take);
        let objection = objection.or((ground.is_some() && score < LEAST_LIKENESS)
            .then(|| "little else about it is the same".into()));
        Entry { candidate, elements, ground, objection, score, resemblance: None }
    }

    /// The elements that are built like this one and stand in the same list.
    fn list_of(&self, member: NodeId, within: &BTreeSet<NodeId>) -> Vec<NodeId> {
        let page = self.painter.page;
        let shape = |id: NodeId| -> Vec<(&str, Option<&str>)> {
            let class = |above: NodeId| {
                page[above].attribute("class").and_then(|all| all.split_whitespace().next())
            };
            page.lineage(id).take(3).map(|above| (&*page[above].tag, class(above))).collect()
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
                    && self.painter.column(*id) == self.painter.column(member)
            })
            .collect()
    }
}
