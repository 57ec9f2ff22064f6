//! Stores splices so that they can be found again, and writes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::formats::spec::Spec;
use crate::store::{Edit, Ledger, Pending, Repairs};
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

/// Of the code before an edit on its line. Strings are left out, since other repairs change them.
fn anchor(before: &[u8]) -> String {
    let code = tenure_core::text::pattern!(r#"'[^']*'|"[^"]*"|`[^`]*`|\s"#)
        .replace_all(&String::from_utf8_lossy(before), "")
        .into_owned();
    files::digest(&code)[..8].to_owned()
}

pub fn stored(splice: &Splice, bytes: &[u8], file: String) -> Edit {
    let starts = line_starts(bytes);
    let line = starts.partition_point(|start| *start <= splice.range.start).max(1);
    let start = starts[line - 1].min(splice.range.start);
    let (code_before, old) = (
        anchor(&bytes[start..splice.range.start]),
        bytes.get(splice.range.clone()).unwrap_or_default(),
    );
    let is_twin = |at: usize| {
        let line = starts.partition_point(|start| *start <= at).max(1);
        at != splice.range.start
            && bytes.get(at + old.len()) == bytes.get(splice.range.end)
            && anchor(&bytes[starts[line - 1].min(at)..at]) == code_before
    };
    Edit {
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

/// Where an edit belongs in the file as it is now: at its old place, or at the only other that
/// has the same text after the same code.
pub fn found_again(edit: &Edit, path: &Path, bytes: &[u8]) -> Option<Splice> {
    let (starts, old) = (line_starts(bytes), edit.old.as_bytes());
    let line_of = |at: usize| starts.partition_point(|start| *start <= at).max(1);
    let has_text = |at: &usize| {
        bytes
            .get(*at..)
            .and_then(|rest| rest.strip_prefix(old))
            .is_some_and(|rest| rest.first().copied() == edit.next)
    };
    let fits = |at: &usize| {
        has_text(at) && anchor(&bytes[starts[line_of(*at) - 1].min(*at)..*at]) == edit.anchor
    };
    let same = starts.get(edit.line.checked_sub(1)?).map(|start| start + edit.column).filter(fits);
    let sole = |test: &dyn Fn(&usize) -> bool| {
        let all: Vec<usize> = (0..bytes.len()).filter(|at| !old.is_empty() && test(at)).collect();
        <[usize; 1]>::try_from(all).ok().map(|[at]| at)
    };
    // Another repair may have replaced a call earlier on its line. A string then still opens it.
    let is_intact =
        |at: &usize| edit.old.ends_with(')') || bytes[..*at].last().copied() == edit.next;
    let on_its_line =
        || sole(&|at| line_of(*at) == edit.line && has_text(at) && (fits(at) || is_intact(at)));
    let at = same.or_else(on_its_line).or_else(|| sole(&fits).filter(|_| !edit.has_twin))?;
    Some(Splice { file: path.to_owned(), range: at..at + old.len(), text: edit.new.clone() })
}

/// A stored repair in the files as they are now. `None` if its code has changed.
pub fn splices(root: &Path, repair: &Pending) -> Option<Vec<Splice>> {
    let find = |edit: &Edit| {
        let path = root.join(&edit.file);
        let found = files::editable(&path).and_then(|bytes| found_again(edit, &path, &bytes));
        // A sentence that somebody has reworded is theirs, and does not hold the locator back.
        if found.is_none() && edit.is_prose { None } else { Some(found) }
    };
    repair.edits.iter().filter_map(find).collect()
}

/// The bytes of a file before and after.
pub type Rewrites = BTreeMap<PathBuf, (Vec<u8>, Vec<u8>)>;

/// `None` if two splices overlap, or a source file would no longer parse.
pub fn rewrites(splices: &[Splice], read: impl Fn(&Path) -> Option<Vec<u8>>) -> Option<Rewrites> {
    let mut all = Rewrites::new();
    for file in splices.iter().map(|splice| &splice.file) {
        if !all.contains_key(file) {
            let old = read(file)?;
            let new = source::spliced(&old, splices.iter().filter(|splice| splice.file == *file))?;
            (file.extension().is_some_and(|extension| extension == "md")
                || source::still_parses(file, &old, &new))
            .then_some(())?;
            all.insert(file.clone(), (old, new));
        }
    }
    Some(all)
}

/// A new statement may read, at the old one's place, just as the old one did. So the repairs that
/// still wait are told where their code has gone. The caller holds the lock.
pub fn move_pending(root: &Path, written: &[&Pending], rewrites: &Rewrites) -> Result<()> {
    let edits = || written.iter().flat_map(|repair| &repair.edits);
    if !edits().any(|edit| edit.old == "await") {
        return Ok(());
    }
    let find = |edit: &Edit| {
        let path = root.join(&edit.file);
        found_again(edit, &path, &rewrites.get(&path)?.0)
    };
    let (made, store): (Vec<Splice>, _) = (edits().filter_map(find).collect(), Repairs::of(root));
    for mut repair in store.pending()? {
        for edit in &mut repair.edits {
            let Some(mut own) = find(edit) else { continue };
            let earlier = made
                .iter()
                .filter(|other| other.file == own.file && other.range.end <= own.range.start);
            let start = earlier
                .fold(own.range.start, |start, other| start + other.text.len() - other.range.len());
            own.range = start..start + own.range.len();
            *edit = Edit {
                is_prose: edit.is_prose,
                old: edit.old.clone(),
                ..stored(&own, &rewrites[&own.file].1, edit.file.clone())
            };
        }
        store.hold(&repair)?;
    }
    Ok(())
}

/// The caller has seen that each file still has its old bytes.
pub fn write(root: &Path, rewrites: &Rewrites) -> Result<()> {
    // Repairs are proven together, so a file that cannot be written takes the others back.
    for (index, (file, (_, new))) in rewrites.iter().enumerate() {
        if let Err(error) = files::rewrite(file, new) {
            rewrites
                .iter()
                .take(index)
                .for_each(|(file, (old, _))| drop(files::rewrite(file, old)));
            return Err(error);
        }
    }
    for (file, (old, new)) in rewrites {
        let text = |bytes| String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned();
        let meaning = |text: &str| Spec::meaning_of(file, &text.replace("\r\n", "\n"));
        // A spec that is reworded alone has left its test behind.
        let with_its_test = (rewrites.len() > 1).then_some(&meaning as &dyn Fn(&str) -> String);
        Ledger::follow_repair(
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
        let edit = stored(&splice, text.as_bytes(), "a.ts".into());
        let mended_by_hand = text.replacen("#a", "#c", 1);
        assert_eq!(found_again(&edit, &splice.file, mended_by_hand.as_bytes()), None);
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
            let edit = stored(&splice, text.as_bytes(), "a.ts".into());
            let moved = format!("{}\n{text}", added.join("\n"));
            let found = found_again(&edit, &splice.file, moved.as_bytes()).unwrap();
            prop_assert_eq!(source::spliced(moved.as_bytes(), [&found]).unwrap(), moved.replace("#old", "#new").into_bytes());
            prop_assert_eq!(found_again(&edit, &splice.file, moved.replace("#old", "#older").as_bytes()), None);
        }
    }
}
