//! `tenure review`: a person's decisions on the repairs that wait for one.

use std::path::{Path, PathBuf};

use crate::store::{Baseline, Lock, Pending, Repairs, edits};
use crate::sys::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    Reject,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Accepted,
    Rejected,
    Pending,
    /// The code that it would edit has changed, so it was dropped.
    Stale,
}

pub struct Review {
    root: PathBuf,
    store: Repairs,
}

impl Review {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned(), store: Repairs::of(root) }
    }

    pub fn pending(&self) -> Result<Vec<Pending>> {
        self.store.pending()
    }

    /// Each decision takes effect at once, so that a review can stop halfway.
    pub fn decide(&self, repair: &Pending, decision: Decision) -> Result<Outcome> {
        if decision == Decision::Skip {
            return Ok(Outcome::Pending);
        }
        let _lock = Lock::take(&self.root)?;
        if decision == Decision::Reject {
            return self.store.reject(repair).map(|()| Outcome::Rejected);
        }
        // An earlier decision may have moved its code.
        let repair = &self.store.pending_by(&repair.id).unwrap_or_else(|| repair.clone());
        let splices = edits::splices(&self.root, repair);
        match splices.and_then(|splices| edits::rewrites(&splices, crate::sys::files::editable)) {
            Some(rewrites) => self.write(repair, &rewrites).map(|()| Outcome::Accepted),
            None => self.store.release(&repair.id).map(|()| Outcome::Stale),
        }
    }

    fn write(&self, repair: &Pending, rewrites: &edits::Rewrites) -> Result<()> {
        let baseline = Baseline::load(&self.root)?;
        edits::write(&self.root, rewrites)?;
        follow_renames(baseline, &[repair])?;
        self.store.accept(repair)?;
        edits::move_pending(&self.root, &[repair], rewrites)
    }
}

/// A repaired locator keeps its baseline, under its new text.
pub(super) fn follow_renames(mut baseline: Baseline, repairs: &[&Pending]) -> Result<()> {
    let renames = repairs.iter().flat_map(|repair| &repair.renames);
    renames.for_each(|[test, old, new]| baseline.follow(test, old, new, None));
    baseline.save().map(drop)
}
