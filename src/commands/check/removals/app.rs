//! The staged changes to the application, and which values they take out of it for good.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use regex::Regex;
use tenure_core::text::pattern;

use super::occurrence::{self, Kind, Occurrence, Odds};
use super::successor::successor;
use crate::commands::check::workspace::Workspace;
use crate::sys::error::Result;
use crate::sys::files;

/// A larger change is a rewrite, in which nothing stands in anything's place.
const LARGEST_COMPARED: usize = 8 << 10;

pub struct Loss {
    pub file: PathBuf,
    /// Of the new value if there is one, or else where the old one was.
    pub line: usize,
    pub new_value: Option<String>,
}

struct Changed {
    path: PathBuf,
    old: String,
    new: String,
    /// The lines that differ in each, with one more on either side.
    hunks: Vec<[Range<usize>; 2]>,
}

pub struct AppChanges {
    files: Vec<Changed>,
    /// Of the hunks' old lines, in lower case.
    text: String,
    words: HashSet<String>,
    /// Those words in their order, once as they stand and once without tags and entities.
    runs: String,
}

/// Docs, styles, unit tests, recordings and build output may mention what the page no longer has.
fn may_make_pages(path: &Path, top: &Path) -> bool {
    !pattern!(
        r"(?x-u) (^|/) (\.[\w-]+ | node_modules | dist | coverage | __tests__ | __snapshots__ | [\w.-]+-snapshots | test-results | playwright-report | cypress) /
        | \.(spec|test|stories|cy|min|d)\.\w+$ | (^|/)(package(-lock)?\.json|tenure\.toml|CHANGELOG\w*)$
        | \.(md|rst|txt|css|scss|sass|less|styl|lock|map|har|snap|log|feature|png|jpe?g|gif|webp|avif|ico|pdf|zip|gz|woff2?|ttf|otf|mp[34]|webm|wasm)$"
    )
    .is_match(&files::relative(path, top))
}

/// `None` for a binary file, and for a chain, which is a test.
fn as_app(bytes: Vec<u8>, path: &Path) -> Option<String> {
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    let is_a_chain = path.extension().is_some_and(|each| each == "json" || each == "jsonl")
        && text.contains("browser_");
    (!is_a_chain && !text.contains('\0')).then_some(text)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

fn hunks(old: &str, new: &str) -> Vec<[Range<usize>; 2]> {
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_millis(500))
        .diff_lines(old, new);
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

/// A value that the changed files have lost, in these senses.
struct Suspect<'a> {
    value: &'a str,
    finder: Regex,
    losses: Vec<(Kind, Loss)>,
}

impl Suspect<'_> {
    /// Drops the losses that `text` makes good. In `fresh` stretches of it, a doubtful match will do.
    fn clear_by(&mut self, text: &str, fresh: &[[Range<usize>; 2]]) {
        for found in self.finder.find_iter(text) {
            let is_fresh = fresh.iter().any(|[_, new]| new.contains(&found.start()));
            let (occurrence, least) = (
                Occurrence::new(self.value, text, found.range()),
                if is_fresh { Odds::Perhaps } else { Odds::Yes },
            );
            self.losses.retain(|(kind, _)| occurrence.gives(*kind) < least);
            if self.losses.is_empty() {
                break;
            }
        }
    }
}

impl AppChanges {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let (tree, mut files) = (&workspace.tree, Vec::new());
        for staged in tree
            .staged()
            .iter()
            .filter(|staged| tree.top().is_some_and(|top| may_make_pages(&staged.path, top)))
        {
            let [old, new] = [&staged.old, &staged.new].map(|blob| {
                blob.as_ref().and_then(|blob| tree.blob(blob).ok()).unwrap_or_default()
            });
            if !workspace.holds(&staged.path, if new.is_empty() { &old } else { &new })?
                && let (Some(old), Some(new)) =
                    (as_app(old, &staged.path), as_app(new, &staged.path))
            {
                let (old, new) = (old.replace('\r', ""), new.replace('\r', ""));
                files.push(Changed {
                    path: staged.path.clone(),
                    hunks: hunks(&old, &new),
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
        let runs = words(&text).chain(words(&plain)).collect::<Vec<_>>().join(" ");
        Ok(Self { runs, words: words(&text).map(str::to_owned).collect(), text, files })
    }

    pub fn exist(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn remove_any(&self) -> bool {
        !self.text.is_empty()
    }

    /// A quick test, which every value passes that is really removed.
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
            && self.runs.contains(&words(value).collect::<Vec<_>>().join(" ").to_ascii_lowercase())
            && (value.is_ascii() || is_in_text())
    }

    /// Those of these values that the app had in the changed lines and now has nowhere.
    pub fn losses<'a>(
        &self,
        workspace: &Workspace,
        values: impl Iterator<Item = &'a str>,
        suite: &[PathBuf],
    ) -> HashMap<(String, Kind), Loss> {
        let mut suspects: Vec<Suspect> = values.filter_map(|value| self.suspect(value)).collect();
        let known: HashSet<&Path> = suite
            .iter()
            .chain(self.files.iter().map(|file| &file.path))
            .map(PathBuf::as_path)
            .collect();
        let top = workspace.tree.top().unwrap_or(&workspace.folder);
        let rest = if suspects.is_empty() { Vec::new() } else { workspace.tree.files_in(top) };
        for path in
            rest.iter().filter(|path| !known.contains(path.as_path()) && may_make_pages(path, top))
        {
            let Some(text) = workspace.tree.read(path).ok().and_then(|bytes| as_app(bytes, path))
            else {
                continue;
            };
            suspects.iter_mut().for_each(|suspect| suspect.clear_by(&text, &[]));
            suspects.retain(|suspect| !suspect.losses.is_empty());
            if suspects.is_empty() {
                break;
            }
        }
        let each = suspects.into_iter().flat_map(|Suspect { value, losses, .. }| {
            losses.into_iter().map(move |(kind, loss)| ((value.to_owned(), kind), loss))
        });
        each.collect()
    }

    fn suspect<'a>(&self, value: &'a str) -> Option<Suspect<'a>> {
        let mut suspect = Suspect { value, finder: occurrence::finder(value)?, losses: Vec::new() };
        for (file, [old, new]) in
            self.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)))
        {
            for found in suspect.finder.find_iter(&file.old[old.clone()]) {
                let occurrence = Occurrence::new(
                    value,
                    &file.old,
                    old.start + found.start()..old.start + found.end(),
                );
                for kind in Kind::ALL {
                    if occurrence.gives(kind) == Odds::Yes
                        && !suspect.losses.iter().any(|(known, _)| *known == kind)
                    {
                        suspect.losses.push((kind, file.loss(old, found.range(), new)));
                    }
                }
            }
        }
        self.files.iter().for_each(|file| suspect.clear_by(&file.new, &file.hunks));
        let is_composed = || {
            self.files.iter().any(|file| {
                file.hunks
                    .iter()
                    .any(|[_, new]| occurrence::may_compose(&file.new[new.clone()], value))
            })
        };
        (!suspect.losses.is_empty() && !is_composed()).then_some(suspect)
    }
}

impl Changed {
    /// `lost` is within the hunk's old lines.
    fn loss(&self, old: &Range<usize>, lost: Range<usize>, new: &Range<usize>) -> Loss {
        let line_at = |text: &str, offset: usize| 1 + text[..offset].matches('\n').count();
        let (before, after) = (&self.old[old.clone()], &self.new[new.clone()]);
        let found = (before.len() + after.len() <= LARGEST_COMPARED)
            .then(|| successor(before, lost.clone(), after))
            .flatten();
        Loss {
            file: self.path.clone(),
            line: found.as_ref().map_or_else(
                || line_at(&self.old, old.start + lost.start),
                |range| line_at(&self.new, new.start + range.start),
            ),
            new_value: found.map(|range| after[range].to_owned()),
        }
    }
}
