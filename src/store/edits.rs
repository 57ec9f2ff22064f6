//! Converts splices to stored edits, locates them again in files that have changed, and writes
//! them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;

use crate::formats::spec::Spec;
use crate::store::{Manifest, PendingRepair, RepairStore, StoredEdit};
use crate::syntax::source::{self, Splice};
use crate::sys::error::Result;
use crate::sys::files;

/// A file's bytes, and where the code of each line starts, after its indentation.
struct Lines<'a> {
    bytes: &'a [u8],
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut starts = Vec::new();
        let mut offset = 0;
        for line in bytes.split(|byte| *byte == b'\n') {
            starts.push(offset + line.len() - line.trim_ascii_start().len());
            offset += line.len() + 1;
        }
        Self { bytes, starts }
    }

    /// From 1.
    fn line(&self, at: usize) -> usize {
        self.starts.partition_point(|start| *start <= at).max(1)
    }

    fn column(&self, at: usize) -> usize {
        at.saturating_sub(self.starts[self.line(at) - 1])
    }

    /// A digest of the code before `at` on its line. It omits strings, which other repairs change.
    fn anchor(&self, at: usize) -> String {
        let before = String::from_utf8_lossy(&self.bytes[at - self.column(at)..at]);
        let code = pattern!(r#"'[^']*'|"[^"]*"|`[^`]*`|\s"#).replace_all(&before, "");
        files::digest(&code)[..8].to_owned()
    }
}

pub fn to_stored_edit(splice: &Splice, bytes: &[u8], file: String) -> StoredEdit {
    let lines = Lines::new(bytes);
    let start = splice.range.start;
    let anchor = lines.anchor(start);
    let old = bytes.get(splice.range.clone()).unwrap_or_default();
    let next = bytes.get(splice.range.end);
    let is_twin =
        |at| at != start && bytes.get(at + old.len()) == next && lines.anchor(at) == anchor;
    StoredEdit {
        has_twin: !old.is_empty() && memchr::memmem::find_iter(bytes, old).any(is_twin),
        file,
        line: lines.line(start),
        column: lines.column(start),
        anchor,
        next: next.copied(),
        old: String::from_utf8_lossy(old).into_owned(),
        new: splice.text.clone(),
        is_prose: false,
    }
}

/// Locates an edit in the file as it is now: at its old position, or at the only other position
/// that has the same text after the same code.
pub fn locate_edit(edit: &StoredEdit, path: &Path, bytes: &[u8]) -> Option<Splice> {
    let lines = Lines::new(bytes);
    let old = edit.old.as_bytes();
    let has_text = |at: &usize| {
        let rest = bytes.get(*at..).and_then(|rest| rest.strip_prefix(old));
        rest.is_some_and(|rest| rest.first().copied() == edit.next)
    };
    let fits = |at: &usize| has_text(at) && lines.anchor(*at) == edit.anchor;
    let same =
        lines.starts.get(edit.line.checked_sub(1)?).map(|start| start + edit.column).filter(fits);
    let sole = |test: &dyn Fn(&usize) -> bool| {
        let all: Vec<usize> = (0..bytes.len()).filter(|at| !old.is_empty() && test(at)).collect();
        <[usize; 1]>::try_from(all).ok().map(|[at]| at)
    };
    // Another repair may have replaced an earlier call on the line. The edit's text must then still
    // be a whole call or a whole string.
    let is_intact =
        |at: &usize| edit.old.ends_with(')') || bytes[..*at].last().copied() == edit.next;
    let on_its_line =
        || sole(&|at| lines.line(*at) == edit.line && has_text(at) && (fits(at) || is_intact(at)));
    let at = same.or_else(on_its_line).or_else(|| sole(&fits).filter(|_| !edit.has_twin))?;
    Some(Splice { file: path.to_owned(), range: at..at + old.len(), text: edit.new.clone() })
}

/// Locates a stored repair's edits in the current files. `None` if its code has changed.
pub fn locate_repair(root: &Path, repair: &PendingRepair) -> Option<Vec<Splice>> {
    let find = |edit: &StoredEdit| {
        let path = root.join(&edit.file);
        let found =
            files::read_utf8_bytes(&path).and_then(|bytes| locate_edit(edit, &path, &bytes));
        // Skip a sentence that the user has reworded. It must not block the locator's repair.
        if found.is_none() && edit.is_prose { None } else { Some(found) }
    };
    repair.edits.iter().filter_map(find).collect()
}

/// Drops each splice that overlaps an earlier one. Two repairs to one locator make the same edit to
/// its sentence.
pub fn without_overlaps(splices: impl Iterator<Item = Splice>) -> Vec<Splice> {
    let mut kept: Vec<Splice> = Vec::new();
    for splice in splices {
        if !kept.iter().any(|other| other.overlaps(&splice)) {
            kept.push(splice);
        }
    }
    kept
}

/// For each file, its bytes before and after the edits.
pub type FileRewrites = BTreeMap<PathBuf, (Vec<u8>, Vec<u8>)>;

/// `None` if two splices overlap, or a source file would no longer parse.
pub fn apply_splices(
    splices: &[Splice],
    read: impl Fn(&Path) -> Option<Vec<u8>>,
) -> Option<FileRewrites> {
    let mut all = FileRewrites::new();
    for file in splices.iter().map(|splice| &splice.file) {
        if !all.contains_key(file) {
            let old = read(file)?;
            let new =
                source::apply_splices(&old, splices.iter().filter(|splice| splice.file == *file))?;
            let is_spec = file.extension().is_some_and(|extension| extension == "md");
            if !is_spec && !source::still_parses(file, &old, &new) {
                return None;
            }
            all.insert(file.clone(), (old, new));
        }
    }
    Some(all)
}

/// Updates the positions of pending repairs after a statement was inserted. Otherwise the new
/// statement could be mistaken for the one that it moved. The caller must hold the lock.
pub fn update_pending_positions(
    root: &Path,
    written: &[&PendingRepair],
    rewrites: &FileRewrites,
) -> Result<()> {
    let edits = || written.iter().flat_map(|repair| &repair.edits);
    if !edits().any(|edit| edit.old == "await") {
        return Ok(());
    }
    let find = |edit: &StoredEdit| {
        let path = root.join(&edit.file);
        locate_edit(edit, &path, &rewrites.get(&path)?.0)
    };
    let made: Vec<Splice> = edits().filter_map(find).collect();
    let store = RepairStore::new(root);
    for mut repair in store.read_pending().flatten() {
        for edit in &mut repair.edits {
            let Some(mut own) = find(edit) else { continue };
            let earlier = made
                .iter()
                .filter(|other| other.file == own.file && other.range.end <= own.range.start);
            let start = earlier
                .fold(own.range.start, |start, other| start + other.text.len() - other.range.len());
            own.range = start..start + own.range.len();
            *edit = StoredEdit {
                is_prose: edit.is_prose,
                old: edit.old.clone(),
                ..to_stored_edit(&own, &rewrites[&own.file].1, edit.file.clone())
            };
        }
        store.save_pending(&repair)?;
    }
    Ok(())
}

/// Writes all files or none. The caller has checked that each file still has its old bytes.
pub fn write(root: &Path, rewrites: &FileRewrites) -> Result<()> {
    // Repairs are proven together, so a failed write rolls back the earlier ones.
    for (index, (file, (_, new))) in rewrites.iter().enumerate() {
        if let Err(error) = files::write_preserving_encoding(file, new) {
            for (file, (old, _)) in rewrites.iter().take(index) {
                let _ = files::write_preserving_encoding(file, old);
            }
            return Err(error);
        }
    }
    for (file, (old, new)) in rewrites {
        let text = |bytes| String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned();
        let meaning = |text: &str| Spec::digest_from_text(file, &text.replace("\r\n", "\n"));
        // If only the spec is rewritten, its test is now out of date.
        let with_its_test = (rewrites.len() > 1).then_some(&meaning as &dyn Fn(&str) -> String);
        let file = files::relative(file, root);
        Manifest::record_repair(root, &file, [&text(old), &text(new)], with_its_test)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_edit_does_not_move_to_the_same_code_elsewhere() {
        let text = "click('#a');\nopen();\nclick('#a');\n";
        let splice = Splice { file: "a.ts".into(), range: 7..9, text: "#b".into() };
        let edit = to_stored_edit(&splice, text.as_bytes(), "a.ts".into());
        let fixed_by_hand = text.replacen("#a", "#c", 1);
        assert_eq!(locate_edit(&edit, &splice.file, fixed_by_hand.as_bytes()), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn an_edit_is_found_again_after_lines_are_added_above(
            lines in prop::collection::vec("[ \t]{0,3}[a-cé(). ]{0,12}\r?", 0..6),
            added in prop::collection::vec("[a-c/ ]{0,9}", 0..4),
        ) {
            let before = lines.join("\n") + "\n  await page.click('";
            let text = format!("{before}#old');\n");
            let splice = Splice { file: "a.ts".into(), range: before.len()..before.len() + 4, text: "#new".into() };
            let edit = to_stored_edit(&splice, text.as_bytes(), "a.ts".into());
            let moved = format!("{}\n{text}", added.join("\n"));
            let found = locate_edit(&edit, &splice.file, moved.as_bytes()).unwrap();
            prop_assert_eq!(source::apply_splices(moved.as_bytes(), [&found]).unwrap(), moved.replace("#old", "#new").into_bytes());
            prop_assert_eq!(locate_edit(&edit, &splice.file, moved.replace("#old", "#older").as_bytes()), None);
        }
    }
}
