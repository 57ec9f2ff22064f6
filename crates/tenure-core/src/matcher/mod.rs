//! Decides which element a broken locator meant, or that it cannot be told.
//!
//! Likeness and layout only rank and veto. An element is accepted when something specific about the old one
//! persists in it (a ground), nothing speaks against it (an objection), and no other comes close.

mod advised;
mod candidate;
mod decision;
mod gist;
mod grounds;
pub mod identify;
mod intent;
mod job;
mod layout;
mod likeness;
mod marks;
mod objections;
mod portrait;
mod precedent;
mod relax;
mod resemblance;
mod sighting;
mod standing;
mod survey;
#[cfg(test)]
mod tests;
mod thesaurus;
pub mod trial;
mod verdict;
mod vocabulary;
mod weights;

use std::collections::BTreeSet;

pub use advised::is_asked_for;
pub use intent::{Intent, Purpose};
pub use portrait::Painter;
pub use precedent::Precedent;
pub use relax::{Loosening, Relaxation, relaxations};
pub use sighting::{Sighting, page_of};
pub use survey::{Found, Survey};
pub use verdict::{Finding, Verdict};

use crate::dom::NodeId;

/// A broken locator and all that is known about it.
pub struct Case<'a> {
    pub intent: &'a Intent,
    pub painter: &'a Painter<'a>,
    pub sighting: Option<&'a Sighting>,
    /// How many steps still work, and what the last of them finds. The target must be inside.
    pub working_steps: usize,
    pub scope: &'a [NodeId],
    /// What the test's other locators find.
    pub taken: &'a BTreeSet<NodeId>,
    /// Each relaxation that finds anything, with what it finds.
    pub relaxed: &'a [(Relaxation, Vec<NodeId>)],
}

impl<'a> Case<'a> {
    /// With nothing known of how much of the locator still works, or of other locators.
    pub fn new(
        intent: &'a Intent,
        painter: &'a Painter<'a>,
        sighting: Option<&'a Sighting>,
    ) -> Self {
        static NONE: BTreeSet<NodeId> = BTreeSet::new();
        Self { intent, painter, sighting, working_steps: 0, scope: &[], taken: &NONE, relaxed: &[] }
    }

    pub fn with(self, survey: &'a Survey, taken: &'a BTreeSet<NodeId>) -> Self {
        Self {
            working_steps: survey.working_steps,
            scope: &survey.scope,
            relaxed: &survey.relaxed,
            taken,
            ..self
        }
    }
}
