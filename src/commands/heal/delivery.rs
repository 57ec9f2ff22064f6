//! The one way in which a run's repairs reach the project: kept for review, and the proven written.

use std::path::Path;

use super::Proposed;
use crate::store::edits::{self, Rewrites};
use crate::store::{Heal, Heals, Lock, Pending, Picture, Repairs};
use crate::sys::error::Result;
use crate::sys::files;

pub struct Delivery<'a> {
    pub repairs: Vec<Pending>,
    /// Of the proven ones.
    pub rewrites: &'a Rewrites,
    pub write: bool,
    /// Whether this run says all there is to say about a repair that is pending from an earlier one.
    pub supersedes: &'a dyn Fn(&Pending) -> bool,
    /// For the dashboard.
    pub pictures: &'a dyn Fn(&Pending) -> [Option<Picture>; 2],
}

impl Delivery<'_> {
    /// `follow` is done once the files are written. Returns the repairs, and any notes.
    pub fn make(
        self,
        root: &Path,
        follow: impl FnOnce(&[&Pending]) -> Result<()>,
    ) -> Result<(Vec<Proposed>, Vec<String>)> {
        let (store, mut notes, mut is_written) = (Repairs::of(root), Vec::new(), false);
        if !self.repairs.is_empty() || root.join(".tenure/local").exists() {
            let _lock = Lock::take(root)?;
            if self.write {
                notes = self.changed_meanwhile(root);
                is_written = notes.is_empty();
            }
            store.release_each(self.supersedes)?;
            // Held first, so that a write that fails loses nothing.
            for repair in &self.repairs {
                store.hold(repair)?;
                let (time, pictures) = (jiff::Timestamp::now(), (self.pictures)(repair));
                Heals(root).add(&Heal { time, repair: repair.clone(), pictures })?;
            }
            if is_written {
                let written: Vec<&Pending> =
                    self.repairs.iter().filter(|repair| repair.needs_no_review()).collect();
                edits::write(root, self.rewrites)?;
                follow(&written)?;
                written.iter().try_for_each(|repair| store.accept(repair))?;
                edits::move_pending(root, &written, self.rewrites)?;
            }
        }
        let proposed = |repair: Pending| Proposed {
            is_written: is_written && repair.needs_no_review(),
            repair,
        };
        Ok((self.repairs.into_iter().map(proposed).collect(), notes))
    }

    fn changed_meanwhile(&self, root: &Path) -> Vec<String> {
        let changed = self.rewrites.iter().filter(|(file, (old, new))| {
            ![old, new].contains(&&files::editable(file).unwrap_or_default())
        });
        let names = changed.map(|(file, _)| files::in_project(file, root));
        names
            .map(|name| {
                format!(
                    "{name} changed during the run, so nothing was written. Run tenure heal again."
                )
            })
            .collect()
    }
}
