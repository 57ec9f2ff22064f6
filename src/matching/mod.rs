//! Decides which element a broken locator meant, or that it cannot be told.
//!
//! Likeness and layout only rank and veto. An element is accepted when something specific about the old one
//! persists in it (a ground), nothing speaks against it (an objection), and no other comes close.

mod candidate;
mod decision;
mod grounds;
mod intent;
mod layout;
mod likeness;
mod objections;
mod portrait;
mod relax;
mod resemblance;
mod sighting;
mod standing;
mod survey;
#[cfg(test)]
mod tests;
pub mod trial;
mod verdict;
mod vocabulary;
mod weights;

pub use intent::{Intent, Purpose};
pub use portrait::Painter;
pub use relax::{Loosening, Relaxation, relaxations};
pub use sighting::{Sighting, page_of};
pub use survey::{Found, Survey};
pub use verdict::{Finding, Verdict};

use std::collections::BTreeSet;

use crate::snapshot::NodeId;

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
