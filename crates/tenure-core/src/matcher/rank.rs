//! Collects the candidates for a locator, and ranks them by the table of features.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::features::{Feature, FeatureValues, Rarity};
use super::intent::ElementFamily;
use super::{BaselineEntry, MatchContext};
use crate::dom::NodeId;

/// Surroundings are slow to read, so they are compared only for the best so far, for those in the
/// recorded row, and for those with the old wording.
const MAX_SHORTLISTED: usize = 40;
const MAX_WITH_SAME_WORDING: usize = 300;

/// The candidates, best first.
pub struct Ranking<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub rarity: Rarity,
}

impl<'a> MatchContext<'a> {
    /// Ranks the elements `among`, or else all that the action applies to.
    pub(super) fn rank(&'a self, among: Option<&[NodeId]>) -> Ranking<'a> {
        let (page, action) = (self.fingerprinter.page, self.intent.action_kind);
        let is_usable = |id: &NodeId| {
            let node = &page[*id];
            !node.is_text()
                && node.tag != "body"
                && (!node.unseen || action.accepts_hidden())
                && action.applies_to(node)
                // Only a baseline can tell an element that has moved from another one.
                && (self.baseline_entry.is_some() || self.is_in_scope(*id))
        };
        let ids = among.map_or_else(|| page.ids().collect(), <[NodeId]>::to_vec);
        let mut all: Vec<Candidate> =
            ids.into_iter().filter(is_usable).map(|id| Candidate::new(self, id)).collect();
        let mut rarity = Rarity::default();
        all.iter().for_each(|candidate| rarity.count(&candidate.features));

        let described = self.intent.described_element();
        let old = self.baseline_entry.map_or(&described, |entry| &entry.element.features);
        let relaxed = among
            .map_or_else(|| self.closest_relaxed_matches(), |all| all.iter().copied().collect());
        let is_of_sort = |it: &Candidate| {
            !self.scope.is_empty()
                && it.family() == old.family()
                && it.family() != ElementFamily::Other
                && self.is_in_scope(it.id)
        };
        let share = 1.0 / all.iter().filter(|it| is_of_sort(it)).count().max(1) as f64;
        for candidate in &mut all {
            let mut values = FeatureValues::compare_elements(old, &candidate.features, &rarity);
            let is_known = |entry: &BaselineEntry| entry.knew_wording_of(&candidate.features);
            let is_other = !candidate.features.wording_since(old).is_kept();
            values.set(
                Feature::KnownLookalike,
                is_other && self.baseline_entry.is_some_and(is_known),
            );
            values.set(Feature::RareInScope, f64::from(is_of_sort(candidate)) * share);
            let layout = self.baseline_entry.and_then(|entry| entry.layout.as_ref());
            if let Some((old, new)) = layout.zip(candidate.node().bounds) {
                values.compare_bounds(old.bounds, new);
            }
            candidate.compare_with_test(&mut values, &relaxed);
            candidate.values = values;
        }
        self.sort(&mut all);
        let has_wording = |each: &&Candidate| each.values.get(Feature::SameWording) > 0.0;
        let twins = all.iter().filter(has_wording).take(MAX_WITH_SAME_WORDING);
        let rows = self.rows_with_recorded_title();
        let is_in_row =
            |each: &&Candidate| rows.iter().any(|row| page.subtree(*row).contains(&each.id));
        let in_row = all.iter().filter(is_in_row).take(MAX_SHORTLISTED);
        let kept: BTreeSet<NodeId> = all
            .iter()
            .take(MAX_SHORTLISTED)
            .chain(twins)
            .chain(in_row)
            .map(|each| each.id)
            .collect();
        all.retain(|candidate| kept.contains(&candidate.id));

        all.iter_mut().for_each(|candidate| candidate.compare_surroundings());
        self.sort(&mut all);
        let candidates = if self.intent.is_list { self.group_into_lists(all) } else { all };
        Ranking { candidates, rarity }
    }

    /// Of an element and a wrapper that score alike, a control comes first, or else the inner one.
    fn sort(&self, all: &mut [Candidate]) {
        let preference =
            |each: &Candidate| (each.family() != ElementFamily::Other, each.node().depth);
        all.sort_by(|a, b| b.score().total_cmp(&a.score()).then(preference(b).cmp(&preference(a))));
    }

    fn rows_with_recorded_title(&self) -> Vec<NodeId> {
        let Some(entry) = self.baseline_entry else { return Vec::new() };
        let (fingerprinter, page) = (self.fingerprinter, self.fingerprinter.page);
        let titles = page.ids().filter(|id| {
            page[*id].is_text() && fingerprinter.has_title(*id, &entry.element.row_title)
        });
        titles.filter_map(|title| fingerprinter.enclosing_row(title)).collect()
    }

    /// What the relaxations with the fewest changes find. Looser ones only add similar matches.
    fn closest_relaxed_matches(&self) -> BTreeSet<NodeId> {
        let sound = || self.relaxed.iter().filter(|(each, _)| each.is_specific(&self.intent.steps));
        let fewest = sound().map(|(each, _)| each.changes.len()).min();
        let closest = sound().filter(|(each, _)| Some(each.changes.len()) == fewest);
        closest.flat_map(|(_, found)| found).copied().collect()
    }
}

impl Candidate<'_> {
    fn compare_surroundings(&mut self) {
        let mut values = self.values;
        self.compare_surroundings_with_test(&mut values);
        if let Some(entry) = self.case.baseline_entry {
            self.compare_surroundings_with(&entry.element, &mut values);
            if let Some(old) = &entry.layout
                && let Some(new) = self.case.fingerprinter.layout(self.id)
            {
                values.compare_layouts(old, &new);
            }
        }
        self.values = values;
    }
}
