//! What layout may decide: it separates elements that words cannot, and it doubts one that has
//! nothing but its wording or address to show. It never overrules what anchors an element.

use super::Case;
use super::grounds::Kind;
use super::intent::Purpose;
use super::layout::Layout;
use super::marks::{mark_words, split};
use super::resemblance::{Drawn, Resemblance};
use super::verdict::Entry;
use super::weights::{MARGIN, Weights};

/// How many elements without a ground are compared in full, which takes a walk of the page each.
const SHORTLIST: usize = 40;

impl<'a> Case<'a> {
    /// The recorded layout, where it counts. What a test reads has the size and place that its
    /// value gives it, and a list has no one place.
    pub(super) fn layout(&self) -> Option<&'a Layout> {
        let purpose = self.intent.purpose;
        let is_read = purpose.is_assertion() || purpose == Purpose::State;
        self.sighting?.layout.as_ref().filter(|_| !is_read && !self.intent.is_list)
    }

    pub(super) fn with_resemblance(&self, mut entries: Vec<Entry<'a>>) -> Vec<Entry<'a>> {
        let Some((sighting, layout)) = self.sighting.zip(self.layout()) else { return entries };
        let promise = |entry: &Entry| {
            let drawn = entry.candidate.node().bounds.map(|new| Drawn::of(layout.bounds, new));
            entry.score + drawn.map_or(0.0, |drawn| drawn.mean())
        };
        let (grounded, others): (Vec<_>, Vec<_>) =
            entries.iter_mut().partition(|entry| entry.ground.is_some());
        let mut others: Vec<_> = others.into_iter().map(|entry| (promise(entry), entry)).collect();
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        for entry in
            grounded.into_iter().chain(others.into_iter().take(SHORTLIST).map(|each| each.1))
        {
            entry.resemblance = Resemblance::of(&sighting.element, layout, &entry.candidate);
        }
        entries
    }

    /// Those that lead once layout counts, if it may. `alike` are those of the `fit` that lead by
    /// likeness alone.
    pub(super) fn leaders_by_layout<'e>(
        &self,
        alike: &[&'e Entry<'e>],
        fit: &[&'e Entry<'e>],
        weights: &Weights,
    ) -> Option<Vec<&'e Entry<'e>>> {
        let is_anchored = alike.iter().any(|entry| entry.is_anchored());
        if fit.iter().any(|entry| entry.resemblance.is_none())
            || is_anchored && self.break_tie(alike).is_some()
        {
            return None;
        }
        // It chooses between copies. Other words, or a weaker ground, gain nothing by their place.
        let mut pool = if is_anchored { alike } else { fit }.to_vec();
        pool.retain(|entry| {
            alike.iter().any(|leader| leader.reads_like(entry) && entry.kind() >= leader.kind())
        });
        let score = |entry: &Entry| entry.resembles(weights).unwrap_or_default();
        let mut close = self.leaders(&pool, score, weights.margin);
        let best = *close.first()?;
        if best.kind() < Some(Kind::Wording) && !alike.iter().all(|other| other.reads_like(best)) {
            return None;
        }
        // Rows move up and down, so the place says nothing about which of them is meant.
        if close.len() == 1 {
            let is_as_alike = |other: &Entry| best.score - other.score < MARGIN;
            close.extend(pool.iter().filter(|other| is_as_alike(other) && other.repeats(best)));
        }
        Some(close)
    }
}

impl Entry<'_> {
    pub fn resembles(&self, weights: &Weights) -> Option<f64> {
        self.resemblance.as_ref().map(|resemblance| resemblance.score(weights))
    }

    /// Why it is not taken though it is the best that could be, when nothing anchors it or only
    /// layout put it first.
    pub fn doubt(&self, all: &[Entry], weights: &Weights) -> Option<&'static str> {
        let own = self.resembles(weights)?;
        let others = all.iter().filter(|other| !other.is_fit() && !other.is_nested_with(self));
        let mut theirs = others.filter_map(|other| other.resembles(weights));
        if own < weights.bar {
            Some("its place, size and surroundings are not those of the recorded element")
        } else if theirs.any(|theirs| own - theirs < weights.lead) {
            Some("other elements resemble the recorded one as much")
        } else {
            None
        }
    }

    /// Whether something that a copy elsewhere on the page would lack ties it to the recorded
    /// element: the locator, a name that a developer gave, or the text beside or above it.
    pub fn is_anchored(&self) -> bool {
        let case = self.candidate.case;
        let Some(sighting) = case.sighting else { return false };
        let (old, new) = (&sighting.element, self.candidate.portrait());
        let is_name = |mark: &&String| matches!(split(mark).0, "id" | "name" | "testid" | "labels");
        let is_kept = |old: &String| {
            let mut names = new.look.marks.iter().filter(is_name);
            names.any(|new| new == old || mark_words(old).spell(&mark_words(new)))
        };
        let is_by_ground = match self.kind() {
            Some(Kind::Relaxed | Kind::Name | Kind::Disclosure) => true,
            // Any number of links may lead to one address.
            Some(Kind::Identifier) => {
                sighting.distinct.iter().filter(is_name).any(is_kept)
                    || self.candidate.shares_a_container_with(old)
                    || self.candidate.vouched_for().is_some()
            }
            _ => false,
        };
        let texts = [
            (&old.record, &new.record),
            (&old.section, &new.section),
            (&old.before, &new.before),
            (&old.after, &new.after),
        ];
        let is_named = || self.candidate.grounds().iter().any(|ground| ground.kind == Kind::Name);
        let keeps_its_form =
            sighting.distinct.intersection(&new.look.marks).any(|mark| split(mark).0 == "submits");
        is_by_ground
            || is_named()
            || keeps_its_form
            || case.working_steps > 0
            || texts.iter().any(|(old, new)| !old.is_empty() && old == new)
    }

    pub fn reads_like(&self, other: &Entry) -> bool {
        let (own, other) = (&self.candidate.wordings, &other.candidate.wordings);
        own.first() == other.first()
    }

    /// Whether it is the same control in another of a run of like structures.
    pub fn repeats(&self, other: &Entry) -> bool {
        let page = self.candidate.case.painter.page;
        let tags = |entry: &Entry| page.lineage(entry.candidate.id).map(|id| &page[id].tag);
        self.candidate.id != other.candidate.id
            && self.reads_like(other)
            && tags(self).eq(tags(other))
    }
}
