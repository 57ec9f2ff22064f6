//! Finds the files of the app that could still show a value after the commit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use regex::bytes::RegexSetBuilder;

use super::app_changes::{AppChanges, Source, may_be_app_source, words};
use super::need::{Fit, Need};
use super::pieces::{HOLE, Piece, Use};
use super::translations;
use crate::commands::check::workspace::Workspace;
use crate::sys::files;

/// A value that this many files have is not worth looking for in more.
const ENOUGH_FILES: usize = 12;

pub struct Remains<'a> {
    changes: &'a AppChanges,
    unchanged: Vec<Source>,
    /// The keys that only a catalogue has.
    unused_keys: HashSet<String>,
}

impl<'a> Remains<'a> {
    /// Reads only the files that have a needed value's longest word. `suite` are the test files.
    pub fn read(
        workspace: &Workspace,
        top: &Path,
        changes: &'a AppChanges,
        needs: &[&Need],
        suite: &[PathBuf],
    ) -> Self {
        let known: HashSet<&PathBuf> =
            suite.iter().chain(changes.new_sources().map(|it| &it.path)).collect();
        let mut paths = workspace.tree.files_in(top);
        paths.retain(|path| {
            !needs.is_empty()
                && may_be_app_source(&files::relative(path, top))
                && !known.contains(path)
        });
        let (catalogues, code): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .partition(|path| translations::is_catalogue(&files::relative(path, top)));
        let mut remains = Self { changes, unchanged: Vec::new(), unused_keys: HashSet::new() };
        let mut counts = vec![0; needs.len()];
        let longest = |need: &&Need| {
            regex::escape(words(&need.value).max_by_key(|word| word.len()).unwrap_or_default())
        };
        let finder = |patterns: Vec<String>| {
            RegexSetBuilder::new(patterns)
                .case_insensitive(true)
                .unicode(false)
                .build()
                .unwrap_or_default()
        };
        let phrase =
            |need: &&Need| Vec::from_iter(words(&need.value).map(regex::escape)).join(r"\W{1,8}");
        let (by_word, by_phrase) = (
            finder(needs.iter().map(longest).collect()),
            finder(needs.iter().map(phrase).collect()),
        );
        for path in &catalogues {
            let bytes = workspace.tree.read(path).unwrap_or_default();
            // Other languages quote the first one where they are not translated.
            let is_wanted = translations::is_main_catalogue(&files::relative(path, top))
                || needs.iter().any(|it| !it.value.is_ascii());
            remains.unchanged.extend(
                (is_wanted && by_phrase.is_match(&bytes)).then(|| Source::new(path, top, &bytes)),
            );
        }
        let all_keys = remains
            .sources()
            .filter(|it| it.is_catalogue && !it.path.to_string_lossy().contains(".po"))
            .flat_map(|source| {
                let giving = source
                    .pieces
                    .iter()
                    .filter(|piece| needs.iter().any(|need| need.fit(piece).is_some()));
                giving.map(|piece| translations::key_of(piece, &source.text).to_owned())
            });
        let mut unused: HashMap<String, memchr::memmem::Finder> = all_keys
            .map(|key| (key.clone(), memchr::memmem::Finder::new(&key).into_owned()))
            .collect();
        let mut note_keys = |bytes: &[u8]| {
            unused.retain(|key, finder| {
                !finder.find_iter(bytes).any(|at| is_quoted_key(bytes, at, key.len()))
            })
        };
        changes
            .new_sources()
            .filter(|it| !it.is_catalogue)
            .for_each(|source| note_keys(source.text.as_bytes()));
        for path in &code {
            let bytes = workspace.tree.read(path).unwrap_or_default();
            note_keys(&bytes);
            if by_word.matches(&bytes).iter().any(|index| counts[index] < ENOUGH_FILES) {
                let mut source = Source::new(path, top, &bytes);
                changes.translations.translate(&mut source.pieces);
                let held = needs.iter().map(|need| {
                    source.pieces.iter().any(|piece| need.fit(piece) == Some(Fit::Whole))
                });
                counts
                    .iter_mut()
                    .zip(held)
                    .for_each(|(count, is_held)| *count += usize::from(is_held));
                remains.unchanged.push(source);
            }
        }
        remains.unused_keys = unused.into_keys().collect();
        remains
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.changes.new_sources().chain(&self.unchanged)
    }

    /// The files that give the value, each with how well. `lost` is the piece that used to.
    pub fn holders(&self, need: &Need, lost: &Piece) -> Vec<(&Source, Fit)> {
        let best_fit = |source: &Source| {
            let is_used = |piece: &&Piece| {
                !source.is_catalogue
                    || !self.unused_keys.contains(translations::key_of(piece, &source.text))
            };
            let fits = source.pieces.iter().filter_map(|piece| {
                let fit = if piece.text == lost.text && piece.usage == lost.usage {
                    Fit::Whole
                } else {
                    need.fit(piece)?
                };
                let is_shown = piece.usage != Use::Error || fit == Fit::Whole;
                // A hole alone could be anything.
                let has_words =
                    piece.text.chars().filter(|c| c.is_alphanumeric() && *c != HOLE).count() > 2
                        || fit > Fit::Barely;
                Some(fit).filter(|_| is_shown && has_words && is_used(&piece))
            });
            fits.max()
        };
        self.sources().filter_map(|source| Some((source, best_fit(source)?))).collect()
    }
}

/// How many of a test's other values a file has, which shows whether the test is about that file.
pub fn affinity(source: &Source, neighbours: &BTreeSet<String>) -> usize {
    let own: HashSet<String> = source
        .pieces
        .iter()
        .filter(|it| it.usage != Use::Unknown)
        .map(|it| it.text.to_lowercase())
        .collect();
    neighbours.iter().filter(|value| own.contains(*value)).count()
}

/// Whether the match is all of a string, or the end of a path such as `form.save`.
fn is_quoted_key(bytes: &[u8], at: usize, length: usize) -> bool {
    let (before, after) = (at.checked_sub(1).and_then(|it| bytes.get(it)), bytes.get(at + length));
    before.is_some_and(|it| b"\"'`.:".contains(it))
        && after.is_none_or(|it| {
            !it.is_ascii_alphanumeric() && !b"_- ".contains(it)
                || before == Some(&b'.') && *it == b' '
        })
}
