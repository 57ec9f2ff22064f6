//! Saves a run's repairs to the project: stores them for review, and writes the proven ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{HealReport, ReportedRepair};
use crate::store::edits::{self, FileRewrites};
use crate::store::{HealLog, HealLogEntry, PendingRepair, RepairStore, Screenshot, StoreLock};
use crate::sys::error::Result;
use crate::sys::files;

pub struct RepairBatch<'a> {
    pub repairs: Vec<PendingRepair>,
    /// The file contents with the proven repairs applied.
    pub rewrites: &'a FileRewrites,
    pub write: bool,
    /// Whether this run replaces a pending repair from an earlier run.
    pub supersedes: &'a dyn Fn(&PendingRepair) -> bool,
    /// For the dashboard, and for a suggestion's picture.
    pub screenshots: &'a dyn Fn(&PendingRepair) -> [Option<Screenshot>; 2],
}

/// The new contents of each file, for a run that leaves the files on disk as they are.
pub fn overlay(rewrites: &FileRewrites) -> BTreeMap<PathBuf, Vec<u8>> {
    rewrites.iter().map(|(file, (_, new))| (file.clone(), new.clone())).collect()
}

impl RepairBatch<'_> {
    /// Calls `follow` after the files are written. Returns a report of the repairs and any notes.
    pub fn commit(
        mut self,
        root: &Path,
        follow: impl FnOnce(&[&PendingRepair]) -> Result<()>,
    ) -> Result<HealReport> {
        let store = RepairStore::new(root);
        let mut notes = Vec::new();
        let mut is_written = false;
        if !self.repairs.is_empty() || root.join(".tenure/local").exists() {
            let _lock = StoreLock::acquire(root)?;
            if self.write {
                notes = self.changed_file_notes(root);
                is_written = notes.is_empty();
            }
            for error in store.remove_pending_if(self.supersedes)? {
                notes.push(format!("{error}. {}", error.next_step()));
            }
            // Save them as pending first, so that a failed write loses nothing.
            for repair in &mut self.repairs {
                let screenshots = (self.screenshots)(repair);
                let jpeg =
                    screenshots[0].as_ref().and_then(|it| BASE64_STANDARD.decode(&it.jpeg).ok());
                let jpeg = jpeg.filter(|_| repair.held.is_some());
                repair.picture =
                    jpeg.map(|jpeg| store.save_picture(&repair.id, jpeg)).transpose()?;
                store.save_pending(repair)?;
                HealLog(root).add(HealLogEntry {
                    time: jiff::Timestamp::now(),
                    repair: repair.clone(),
                    screenshots,
                })?;
            }
            if is_written {
                let written: Vec<&PendingRepair> =
                    self.repairs.iter().filter(|repair| repair.is_auto_writable()).collect();
                edits::write(root, self.rewrites)?;
                follow(&written)?;
                written.iter().try_for_each(|repair| store.accept(repair))?;
                edits::update_pending_positions(root, &written, self.rewrites)?;
            }
        }
        let proposed = |repair: PendingRepair| ReportedRepair {
            is_written: is_written && repair.is_auto_writable(),
            repair,
        };
        let repairs = self.repairs.into_iter().map(proposed).collect();
        Ok(HealReport { root: root.to_owned(), repairs, notes, ..HealReport::default() })
    }

    fn changed_file_notes(&self, root: &Path) -> Vec<String> {
        let changed = self.rewrites.iter().filter(|(file, (old, new))| {
            ![old, new].contains(&&files::read_utf8_bytes(file).unwrap_or_default())
        });
        let note = |name| {
            format!("{name} changed during the run, so nothing was written. Run tenure heal again.")
        };
        changed.map(|(file, _)| note(files::project_relative(file, root))).collect()
    }
}
