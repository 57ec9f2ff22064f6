//! `tenure review`: applies the user's decisions on pending repairs.

use std::path::{Path, PathBuf};

use crate::store::{Baseline, PendingRepair, RepairStore, StoreLock, edits};
use crate::sys::error::Result;
use crate::sys::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewDecision {
    /// Accepts the [candidate](PendingRepair::with_candidate) with this number.
    Accept(usize),
    Reject,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewOutcome {
    Accepted,
    Rejected,
    Pending,
    /// The code that it would edit has changed, so it was dropped.
    Stale,
}

pub struct Review {
    root: PathBuf,
    store: RepairStore,
}

impl Review {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), store: RepairStore::new(root) }
    }

    pub fn pending(&self) -> Result<Vec<PendingRepair>> {
        self.store.pending()
    }

    /// Each decision takes effect at once, so that a review can stop halfway.
    pub fn decide(
        &self,
        repair: &PendingRepair,
        decision: ReviewDecision,
    ) -> Result<ReviewOutcome> {
        if decision == ReviewDecision::Skip {
            return Ok(ReviewOutcome::Pending);
        }
        let _lock = StoreLock::acquire(&self.root)?;
        let ReviewDecision::Accept(candidate) = decision else {
            return self.store.reject(repair).map(|()| ReviewOutcome::Rejected);
        };
        // An earlier decision may have moved its code.
        let stored = self.store.find_pending(&repair.id)?;
        let Some(repair) = &stored.as_ref().unwrap_or(repair).with_candidate(candidate) else {
            return Ok(ReviewOutcome::Pending);
        };
        let splices = edits::locate_repair(&self.root, repair);
        match splices.and_then(|splices| edits::apply_splices(&splices, files::read_utf8_bytes)) {
            Some(rewrites) => self.write(repair, &rewrites).map(|()| ReviewOutcome::Accepted),
            None => self.store.remove_pending(&repair.id).map(|()| ReviewOutcome::Stale),
        }
    }

    fn write(&self, repair: &PendingRepair, rewrites: &edits::FileRewrites) -> Result<()> {
        let baseline = Baseline::load(&self.root)?;
        edits::write(&self.root, rewrites)?;
        rename_in_baseline(baseline, &[repair])?;
        self.store.accept(repair)?;
        edits::update_pending_positions(&self.root, &[repair], rewrites)
    }
}

/// Moves each repaired locator's baseline entries to its new code.
pub fn rename_in_baseline(mut baseline: Baseline, repairs: &[&PendingRepair]) -> Result<()> {
    let renames = repairs.iter().flat_map(|repair| &repair.renames);
    renames.for_each(|[test, old, new]| baseline.rename_locator(test, old, new, None));
    baseline.save().map(drop)
}
