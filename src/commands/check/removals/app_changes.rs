//! Reads the staged changes to the app, and finds the values that they remove from it entirely.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use regex::Regex;
use tenure_core::text::pattern;
use tenure_core::timeouts;

use super::occurrence::{self, Likelihood, Occurrence, PageValueKind};
use super::replacement::find_replacement;
use crate::commands::check::workspace::Workspace;
use crate::sys::error::Result;
use crate::sys::files;

/// A larger hunk counts as a rewrite, and is not searched for a replacement value.
const MAX_COMPARED_BYTES: usize = 8 << 10;

pub struct Removal {
    pub file: PathBuf,
    /// The line of the new value if there is one, or else of the old value.
    pub line: usize,
    pub new_value: Option<String>,
}

struct ChangedFile {
    path: PathBuf,
    old: String,
    new: String,
    /// Byte ranges of the changed lines in `old` and `new`, with one line of context on each side.
    hunks: Vec<[Range<usize>; 2]>,
}

pub struct AppChanges {
    files: Vec<ChangedFile>,
    /// The hunks' old lines, in lower case.
    text: String,
    words: HashSet<String>,
    /// The words of `text` in order, once as written and once without tags and entities.
    word_sequences: String,
}

/// Docs, styles, unit tests, recordings and build output may mention what the page no longer has.
fn may_be_app_source(path: &Path, top: &Path) -> bool {
    !pattern!(
        r"(?x-u) (^|/) (\.[\w-]+ | node_modules | dist | coverage | __tests__ | __snapshots__ | [\w.-]+-snapshots | test-results | playwright-report | cypress) /
        | \.(spec|test|stories|cy|min|d)\.\w+$ | (^|/)(package(-lock)?\.json|tenure\.toml|CHANGELOG\w*)$
        | \.(md|rst|txt|css|scss|sass|less|styl|lock|map|har|snap|log|feature|png|jpe?g|gif|webp|avif|ico|pdf|zip|gz|woff2?|ttf|otf|mp[34]|webm|wasm)$"
    )
    .is_match(&files::relative(path, top))
}

/// `None` for a binary file, and for a chain file, which is a test and not part of the app.
fn decode_app_source(bytes: Vec<u8>, path: &Path) -> Option<String> {
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    let is_a_chain = path.extension().is_some_and(|each| each == "json" || each == "jsonl")
        && text.contains("browser_");
    (!is_a_chain && !text.contains('\0')).then_some(text)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

fn diff_hunks(old: &str, new: &str) -> Vec<[Range<usize>; 2]> {
    let diff = similar::TextDiff::configure().timeout(timeouts::DIFF).diff_lines(old, new);
    let starts = |text: &str| {
        Vec::from_iter([0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)))
    };
    let (old_starts, new_starts) = (starts(old), starts(new));
    let bytes = |starts: &[usize], lines: Range<usize>, end: usize| {
        *starts.get(lines.start).unwrap_or(&end)..*starts.get(lines.end).unwrap_or(&end)
    };
    let each = diff.grouped_ops(1).into_iter().filter_map(|group| {
        let (first, last) = (group.first()?, group.last()?);
        Some([
            bytes(&old_starts, first.old_range().start..last.old_range().end, old.len()),
            bytes(&new_starts, first.new_range().start..last.new_range().end, new.len()),
        ])
    });
    each.collect()
}

/// A value that the changed files no longer contain, with each kind of use that was removed.
struct RemovalCandidate<'a> {
    value: &'a str,
    regex: Regex,
    removals: Vec<(PageValueKind, Removal)>,
}

impl RemovalCandidate<'_> {
    /// Drops the removals whose value `text` still provides. In the newly written `fresh` ranges, a
    /// possible match is enough.
    fn drop_if_present_in(&mut self, text: &str, fresh: &[[Range<usize>; 2]]) {
        for found in self.regex.find_iter(text) {
            let is_fresh = fresh.iter().any(|[_, new]| new.contains(&found.start()));
            let (occurrence, least) = (
                Occurrence::new(self.value, text, found.range()),
                if is_fresh { Likelihood::Maybe } else { Likelihood::Yes },
            );
            self.removals.retain(|(kind, _)| occurrence.likelihood_as(*kind) < least);
            if self.removals.is_empty() {
                break;
            }
        }
    }
}

impl AppChanges {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let (tree, mut files) = (&workspace.tree, Vec::new());
        for staged in tree.staged().iter().filter(|staged| {
            tree.repo_root().is_some_and(|top| may_be_app_source(&staged.path, top))
        }) {
            let [old, new] = [&staged.old, &staged.new].map(|blob| {
                blob.as_ref().and_then(|blob| tree.blob(blob).ok()).unwrap_or_default()
            });
            if !workspace.is_in_suite(&staged.path, if new.is_empty() { &old } else { &new })?
                && let (Some(old), Some(new)) =
                    (decode_app_source(old, &staged.path), decode_app_source(new, &staged.path))
            {
                let (old, new) = (old.replace('\r', ""), new.replace('\r', ""));
                files.push(ChangedFile {
                    path: staged.path.clone(),
                    hunks: diff_hunks(&old, &new),
                    old,
                    new,
                });
            }
        }
        let text = files
            .iter()
            .flat_map(|file| file.hunks.iter().map(|[old, _]| &file.old[old.clone()]))
            .collect::<String>()
            .to_lowercase();
        let plain = pattern!(r"</?[a-z][^<>]*>|&#?[a-z0-9]+;").replace_all(&text, " ");
        let word_sequences = words(&text).chain(words(&plain)).collect::<Vec<_>>().join(" ");
        Ok(Self { word_sequences, words: words(&text).map(str::to_owned).collect(), text, files })
    }

    pub fn has_changes(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn has_old_lines(&self) -> bool {
        !self.text.is_empty()
    }

    /// A fast prefilter: true for every value that is removed, and for some that are not.
    pub fn may_remove(&self, value: &str) -> bool {
        let is_among = |word: &str| match word.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => self.words.contains(&word.to_ascii_lowercase()),
            false => self.words.contains(word),
        };
        let is_in_text = || {
            value
                .to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .all(|run| self.text.contains(run))
        };
        value.len() > 1
            && words(value).all(is_among)
            && tenure_core::text::has_letters(value)
            && self
                .word_sequences
                .contains(&words(value).collect::<Vec<_>>().join(" ").to_ascii_lowercase())
            && (value.is_ascii() || is_in_text())
    }

    /// The values that occurred in the changed lines and now occur nowhere in the app.
    pub fn find_removals<'a>(
        &self,
        workspace: &Workspace,
        values: impl Iterator<Item = &'a str>,
        suite: &[PathBuf],
    ) -> HashMap<(String, PageValueKind), Removal> {
        let mut candidates: Vec<RemovalCandidate> =
            values.filter_map(|value| self.removal_candidate(value)).collect();
        let known: HashSet<&Path> = suite
            .iter()
            .chain(self.files.iter().map(|file| &file.path))
            .map(PathBuf::as_path)
            .collect();
        let top = workspace.tree.repo_root().unwrap_or(&workspace.folder);
        let rest = if candidates.is_empty() { Vec::new() } else { workspace.tree.files_in(top) };
        for path in rest
            .iter()
            .filter(|path| !known.contains(path.as_path()) && may_be_app_source(path, top))
        {
            let Some(text) =
                workspace.tree.read(path).ok().and_then(|bytes| decode_app_source(bytes, path))
            else {
                continue;
            };
            candidates.iter_mut().for_each(|candidate| candidate.drop_if_present_in(&text, &[]));
            candidates.retain(|candidate| !candidate.removals.is_empty());
            if candidates.is_empty() {
                break;
            }
        }
        let each =
            candidates.into_iter().flat_map(|RemovalCandidate { value, removals, .. }| {
                removals.into_iter().map(move |(kind, removal)| ((value.to_owned(), kind), removal))
            });
        each.collect()
    }

    fn removal_candidate<'a>(&self, value: &'a str) -> Option<RemovalCandidate<'a>> {
        let mut candidate = RemovalCandidate {
            value,
            regex: occurrence::value_regex(value)?,
            removals: Vec::new(),
        };
        for (file, [old, new]) in
            self.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)))
        {
            for found in candidate.regex.find_iter(&file.old[old.clone()]) {
                let occurrence = Occurrence::new(
                    value,
                    &file.old,
                    old.start + found.start()..old.start + found.end(),
                );
                for kind in PageValueKind::ALL {
                    if occurrence.likelihood_as(kind) == Likelihood::Yes
                        && !candidate.removals.iter().any(|(known, _)| *known == kind)
                    {
                        candidate
                            .removals
                            .push((kind, file.describe_removal(old, found.range(), new)));
                    }
                }
            }
        }
        self.files.iter().for_each(|file| candidate.drop_if_present_in(&file.new, &file.hunks));
        let is_composed = || {
            self.files.iter().any(|file| {
                file.hunks.iter().any(|[_, new]| {
                    occurrence::may_build_dynamically(&file.new[new.clone()], value)
                })
            })
        };
        (!candidate.removals.is_empty() && !is_composed()).then_some(candidate)
    }
}

impl ChangedFile {
    /// `lost` is relative to the start of the hunk's old lines.
    fn describe_removal(
        &self,
        old: &Range<usize>,
        lost: Range<usize>,
        new: &Range<usize>,
    ) -> Removal {
        let line_at = |text: &str, offset: usize| 1 + text[..offset].matches('\n').count();
        let (before, after) = (&self.old[old.clone()], &self.new[new.clone()]);
        let found = (before.len() + after.len() <= MAX_COMPARED_BYTES)
            .then(|| find_replacement(before, lost.clone(), after))
            .flatten();
        Removal {
            file: self.path.clone(),
            line: found.as_ref().map_or_else(
                || line_at(&self.old, old.start + lost.start),
                |range| line_at(&self.new, new.start + range.start),
            ),
            new_value: found.map(|range| after[range].to_owned()),
        }
    }
}
