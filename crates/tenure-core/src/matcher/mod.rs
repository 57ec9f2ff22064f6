//! Finds the element that a broken locator meant, with one of three outcomes: safe, suggested or
//! gone.
//!
//! A table of features ranks the page's elements (`features`, `rank`). Whether one is safe does not
//! depend on its score, but on whether it is the same to a user (`policy`).

mod assisted;
pub mod attributes;
mod baseline_entry;
pub mod benchmark;
mod candidate;
mod digests;
mod drift;
mod features;
mod fingerprint;
pub mod identify;
mod intent;
mod layout;
mod lists;
mod locator_probe;
pub mod openers;
mod outcome;
mod policy;
mod precedent;
mod rank;
mod relax;
mod stored;
mod surroundings;
#[cfg(test)]
mod tests;
pub mod wording;
mod words;

use std::collections::BTreeSet;

pub use assisted::is_risk_requested;
use attributes::attribute_words;
pub use baseline_entry::{BaselineEntry, page_path};
pub use digests::KnownTexts;
pub use drift::Drift;
use features::{FeatureValues, WEIGHTS};
pub use fingerprint::Fingerprinter;
use intent::constraint_words;
pub use intent::{ActionKind, LocatorIntent};
pub use locator_probe::LocatorProbe;
pub use outcome::{ElementMatch, MatchOutcome};
pub use policy::Safety;
pub use precedent::Precedent;
pub use relax::{ConstraintChange, Relaxation, relaxations};
use words::Words;

use crate::dom::NodeId;
use crate::locator::Locator;
use crate::locator::structure::LocatorStep;

/// A broken locator and all that is known about it.
pub struct MatchContext<'a> {
    pub intent: &'a LocatorIntent,
    pub fingerprinter: &'a Fingerprinter<'a>,
    pub baseline_entry: Option<&'a BaselineEntry>,
    /// How many steps still work, and what the last of them finds.
    pub working_steps: usize,
    pub scope: &'a [NodeId],
    /// The elements that the test's other locators match.
    pub claimed: &'a BTreeSet<NodeId>,
    /// Each relaxation that finds anything, with what it finds.
    pub relaxed: &'a [(Relaxation, Vec<NodeId>)],
    weights: &'a FeatureValues,
}

impl<'a> MatchContext<'a> {
    /// A context with no information on which steps still work, or on other locators.
    pub fn new(
        intent: &'a LocatorIntent,
        fingerprinter: &'a Fingerprinter<'a>,
        baseline_entry: Option<&'a BaselineEntry>,
    ) -> Self {
        static NONE: BTreeSet<NodeId> = BTreeSet::new();
        Self {
            intent,
            fingerprinter,
            baseline_entry,
            working_steps: 0,
            scope: &[],
            claimed: &NONE,
            relaxed: &[],
            weights: &WEIGHTS,
        }
    }

    pub fn with_probe(self, probe: &'a LocatorProbe) -> Self {
        Self {
            working_steps: probe.working_steps,
            scope: &probe.scope,
            relaxed: &probe.relaxed,
            claimed: &probe.claimed,
            ..self
        }
    }

    /// Whether the element's container is on the page, but hidden.
    pub fn is_scope_hidden(&self) -> bool {
        self.working_steps > 0 && self.scope.is_empty()
    }

    /// Whether it is inside what the working steps find, or in a popup of a control there.
    pub fn is_in_scope(&self, id: NodeId) -> bool {
        let page = self.fingerprinter.page;
        self.scope.is_empty() || page.owners(id).any(|above| self.scope.contains(&above))
    }

    /// Whether a container has a name like the one that a step asked for.
    pub fn container_matches_step(&self, container: NodeId, step: &LocatorStep) -> bool {
        let asked: Words = step.constraints().map(constraint_words).collect();
        let name = Words::from_text(&self.fingerprinter.page[container].name);
        let attributes = self.fingerprinter.attributes(container);
        let mut names = attributes.iter().map(|each| attribute_words(each)).chain([name]);
        names.any(|own| own.overlaps(&asked))
    }

    /// Whether one step of `new` has all the words of the `old` step, however common they are.
    pub fn has_words_of(&self, new: &Locator, old: &LocatorStep) -> bool {
        let words =
            |step: &LocatorStep| step.constraints().map(constraint_words).collect::<Words>();
        let wanted = words(old);
        !wanted.is_empty()
            && new.steps().iter().map(words).any(|own| wanted.iter().all(|it| own.contains(it)))
    }

    /// The relaxations that match exactly these elements, and still say what they are.
    pub fn relaxations_for(&self, elements: &[NodeId]) -> Vec<&'a Relaxation> {
        let finds = |found: &[NodeId]| {
            found == elements || !self.intent.is_strict && found.first() == elements.first()
        };
        let sound = self.relaxed.iter().filter(|(relaxation, found)| {
            finds(found) && relaxation.is_specific(&self.intent.steps)
        });
        sound.map(|(relaxation, _)| relaxation).collect()
    }
}
