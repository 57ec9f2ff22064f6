//! Converts splices to stored edits, locates them again in files that have changed, and writes
//! them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::formats::spec::Spec;
use crate::store::{Manifest, PendingRepair, RepairStore, StoredEdit};
use crate::syntax::source::{self, Splice};
use crate::sys::error::Result;
use crate::sys::files;

/// The start of each line's code, after its indentation.
fn line_starts(bytes: &[u8]) -> Vec<usize> {
    let mut start = 0;
    let each = bytes.split(|byte| *byte == b'\n').map(|line| {
        let code = start + line.len() - line.trim_ascii_start().len();
        start += line.len() + 1;
        code
    });
    each.collect()
}

/// A digest of the code before an edit on its line. It omits strings, which other repairs change.
fn prefix_digest(before: &[u8]) -> String {
    let code = tenure_core::text::pattern!(r#"'[^']*'|"[^"]*"|`[^`]*`|\s"#)
        .replace_all(&String::from_utf8_lossy(before), "")
        .into_owned();
    files::digest(&code)[..8].to_owned()
}

pub fn to_stored_edit(splice: &Splice, bytes: &[u8], file: String) -> StoredEdit {
    let starts = line_starts(bytes);
    let line = starts.partition_point(|start| *start <= splice.range.start).max(1);
    let start = starts[line - 1].min(splice.range.start);
    let (code_before, old) = (
        prefix_digest(&bytes[start..splice.range.start]),
        bytes.get(splice.range.clone()).unwrap_or_default(),
    );
    let is_twin = |at: usize| {
        let line = starts.partition_point(|start| *start <= at).max(1);
        at != splice.range.start
            && bytes.get(at + old.len()) == bytes.get(splice.range.end)
            && prefix_digest(&bytes[starts[line - 1].min(at)..at]) == code_before
    };
    StoredEdit {
        has_twin: !old.is_empty() && memchr::memmem::find_iter(bytes, old).any(is_twin),
        file,
        line,
        column: splice.range.start - start,
        anchor: code_before,
        next: bytes.get(splice.range.end).copied(),
        old: String::from_utf8_lossy(old).into_owned(),
        new: splice.text.clone(),
        is_prose: false,
    }
}

/// Locates an edit in the file as it is now: at its old position, or at the only other position
/// that has the same text after the same code.
pub fn locate_edit(edit: &StoredEdit, path: &Path, bytes: &[u8]) -> Option<Splice> {
    let (starts, old) = (line_starts(bytes), edit.old.as_bytes());
    let line_of = |at: usize| starts.partition_point(|start| *start <= at).max(1);
    let has_text = |at: &usize| {
        bytes
            .get(*at..)
            .and_then(|rest| rest.strip_prefix(old))
            .is_some_and(|rest| rest.first().copied() == edit.next)
    };
    let fits = |at: &usize| {
        has_text(at) && prefix_digest(&bytes[starts[line_of(*at) - 1].min(*at)..*at]) == edit.anchor
    };
    let same = starts.get(edit.line.checked_sub(1)?).map(|start| start + edit.column).filter(fits);
    let sole = |test: &dyn Fn(&usize) -> bool| {
        let all: Vec<usize> = (0..bytes.len()).filter(|at| !old.is_empty() && test(at)).collect();
        <[usize; 1]>::try_from(all).ok().map(|[at]| at)
    };
    // Another repair may have replaced an earlier call on the line. The edit's text must then still
    // be a whole call or a whole string.
    let is_intact =
        |at: &usize| edit.old.ends_with(')') || bytes[..*at].last().copied() == edit.next;
    let on_its_line =
        || sole(&|at| line_of(*at) == edit.line && has_text(at) && (fits(at) || is_intact(at)));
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
            (file.extension().is_some_and(|extension| extension == "md")
                || source::still_parses(file, &old, &new))
            .then_some(())?;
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
    let (made, store): (Vec<Splice>, _) =
        (edits().filter_map(find).collect(), RepairStore::new(root));
    for mut repair in store.pending()? {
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
            rewrites
                .iter()
                .take(index)
                .for_each(|(file, (old, _))| drop(files::write_preserving_encoding(file, old)));
            return Err(error);
        }
    }
    for (file, (old, new)) in rewrites {
        let text = |bytes| String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned();
        let meaning = |text: &str| Spec::digest_from_text(file, &text.replace("\r\n", "\n"));
        // If only the spec is rewritten, its test is now out of date.
        let with_its_test = (rewrites.len() > 1).then_some(&meaning as &dyn Fn(&str) -> String);
        Manifest::record_repair(
            root,
            &files::relative(file, root),
            [&text(old), &text(new)],
            with_its_test,
        )?;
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
        let mended_by_hand = text.replacen("#a", "#c", 1);
        assert_eq!(locate_edit(&edit, &splice.file, mended_by_hand.as_bytes()), None);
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
