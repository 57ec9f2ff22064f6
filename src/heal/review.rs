//! `tenure review`: a person's decisions on the repairs that wait for one.

use std::path::{Path, PathBuf};

use super::edits;
use crate::error::Result;
use crate::source::Splice;
use crate::store::{Baseline, Lock, Pending, Repairs};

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
        let read = crate::files::editable;
        let find = |edit: &crate::store::Edit| {
            let path = self.root.join(&edit.file);
            let found = read(&path).and_then(|bytes| edits::found_again(edit, &path, &bytes));
            // A sentence that somebody has reworded is theirs, and does not hold the locator back.
            if found.is_none() && edit.is_prose { None } else { Some(found) }
        };
        let splices: Option<Vec<Splice>> = repair.edits.iter().filter_map(find).collect();
        let rewrites = splices.and_then(|splices| edits::rewrites(&splices, read));
        if let Some(rewrites) = &rewrites {
            let mut baseline = Baseline::load(&self.root)?;
            edits::write(&self.root, rewrites)?;
            repair
                .renames
                .iter()
                .for_each(|[test, old, new]| baseline.follow(test, old, new, None));
            baseline.save()?;
            self.store.accept(repair)?;
        }
        self.store.release(&repair.id)?;
        Ok(if rewrites.is_some() { Outcome::Accepted } else { Outcome::Stale })
    }
}
