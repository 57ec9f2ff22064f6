//! Finds the element that a broken locator targeted, or reports that it cannot.
//!
//! Similarity and layout only rank and veto. An element is accepted if it keeps something specific
//! from the old one (evidence), nothing rules it out (a veto), and no other element comes close.

mod assisted;
mod attributes;
mod baseline_entry;
pub mod benchmark;
mod candidate;
mod decision;
mod evidence;
mod fingerprint;
mod form_function;
pub mod identify;
mod intent;
mod layout;
mod layout_rules;
mod layout_score;
mod locator_probe;
mod normalized_label;
mod precedent;
mod relax;
mod search;
mod similarity;
mod stored;
#[cfg(test)]
mod tests;
mod thesaurus;
mod veto;
mod weights;
mod words;

use std::collections::BTreeSet;

pub use assisted::is_risk_requested;
pub use baseline_entry::{BaselineEntry, page_path};
pub use fingerprint::Fingerprinter;
pub use intent::{ActionKind, LocatorIntent};
pub use locator_probe::LocatorProbe;
pub use precedent::Precedent;
pub use relax::{ConstraintChange, Relaxation, relaxations};
pub use search::{ElementMatch, MatchOutcome};

use crate::dom::NodeId;

/// A broken locator and all that is known about it.
pub struct MatchContext<'a> {
    pub intent: &'a LocatorIntent,
    pub fingerprinter: &'a Fingerprinter<'a>,
    pub baseline_entry: Option<&'a BaselineEntry>,
    /// How many steps still work, and what the last of them finds. The target must be inside.
    pub working_steps: usize,
    pub scope: &'a [NodeId],
    /// The elements that the test's other locators match.
    pub claimed: &'a BTreeSet<NodeId>,
    /// Each relaxation that finds anything, with what it finds.
    pub relaxed: &'a [(Relaxation, Vec<NodeId>)],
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

    /// Finds the locator's element: among `ambiguous` if it matches too many, or else anywhere in
    /// its scope.
    pub fn find_element(&'a self, ambiguous: Option<&[NodeId]>) -> MatchOutcome {
        let outcome = match ambiguous {
            _ if self.is_scope_hidden() => MatchOutcome::Gone(None),
            Some(matches) => self.disambiguate(matches),
            None => self.relocate(),
        };
        let has_baseline = self.baseline_entry.is_some();
        tracing::debug!(locator = self.fingerprinter.locator, has_baseline, ?outcome, "matched");
        outcome
    }
}
