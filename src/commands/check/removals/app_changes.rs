//! Reads the staged changes to the app, and judges what they do to a value that a test needs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;
use tenure_core::timeouts;

use super::need::{Fit, Kind, Need, fill_holes};
use super::pieces::{self, HOLE, Piece, Use};
use super::replacement::{self, Side};
use super::translations::{self, Translations};
use crate::commands::check::workspace::Workspace;
use crate::sys::error::Result;
use crate::sys::files;

/// A word may be removed from a generated file thousands of times.
const MAX_LOSSES: usize = 8;

/// A file of the app, at one time.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    pub pieces: Vec<Piece>,
    pub is_catalogue: bool,
}

struct ChangedFile {
    old: Source,
    new: Source,
    /// The indices of the pieces that the other version has fewer of, each with the number of its hunk.
    removed: Vec<(usize, usize)>,
    added: Vec<(usize, usize)>,
}

pub struct AppChanges {
    files: Vec<ChangedFile>,
    pub translations: Translations,
    /// The words of the removed pieces, in lower case, each with its files' and pieces' indices.
    by_word: HashMap<String, Vec<(usize, usize)>>,
}

/// A value that a changed file gave and no longer does.
pub struct Loss<'a> {
    pub source: &'a Source,
    pub piece: &'a Piece,
    pub fit: Fit,
    /// The file and line of the new value if there is one, or else of the old value.
    pub place: (&'a Path, usize),
    successor: Option<&'a Piece>,
    pub new_value: Option<String>,
    /// One whole value became one other.
    pub is_plain_rename: bool,
}

/// Docs, styles, unit tests, recordings and build output may mention what the page no longer has.
pub fn may_be_app_source(path: &str) -> bool {
    !pattern!(
        r"(?x-u) (^|/) (\.[\w-]+ | node_modules | dist | coverage | docs? | documentation | __\w+__ | [\w.-]+-snapshots | test-results | playwright-report | cypress | tests? | fixtures) /
        | \.(spec|test|stories|cy|min|d)\.\w+$ | (^|/)(package(-lock)?\.json|pnpm-lock\.yaml|tenure\.toml|CHANGELOG\w*)$
        | \.(mdx?|rst|txt|css|scss|sass|less|styl|lock|map|har|snap|log|feature|svg|png|jpe?g|gif|webp|avif|ico|pdf|zip|gz|woff2?|ttf|otf|mp[34]|webm|wasm)$"
    )
    .is_match(path)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Source {
    /// It has no pieces if it is binary, or is a chain, which is a test and not part of the app.
    pub fn new(path: &Path, top: &Path, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes).into_owned();
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_chain = extension.starts_with("json")
            && pattern!(r#""(tool|name)"\s*:\s*"\w*browser_"#).is_match(&text);
        let mut pieces = if is_chain || text.contains('\0') {
            Vec::new()
        } else {
            pieces::find_all(&text, &extension)
        };
        let is_catalogue = translations::is_catalogue(&files::relative(path, top));
        if extension.starts_with("po") {
            translations::drop_untranslated(&mut pieces);
        }
        pieces.iter_mut().filter(|_| is_catalogue).for_each(|piece| piece.usage = Use::Text);
        Self { path: path.to_owned(), text, pieces, is_catalogue }
    }

    fn place_of(&self, piece: &Piece) -> (&Path, usize) {
        (&self.path, 1 + self.text[..piece.range.start].matches('\n').count())
    }
}

impl ChangedFile {
    fn new(old: Source, new: Source) -> Self {
        let diff =
            similar::TextDiff::configure().timeout(timeouts::DIFF).diff_lines(&old.text, &new.text);
        let hunks = diff.grouped_ops(3);
        let lacking =
            |own: &Source,
             other: &Source,
             lines: fn(&similar::DiffOp) -> std::ops::Range<usize>| {
                let mut spare: HashMap<(&str, Use), isize> = HashMap::new();
                own.pieces
                    .iter()
                    .for_each(|it| *spare.entry((&it.text, it.usage)).or_default() += 1);
                other
                    .pieces
                    .iter()
                    .for_each(|it| *spare.entry((&it.text, it.usage)).or_default() -= 1);
                let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', own.text.as_bytes()));
                let hunk_of = |piece: &Piece| {
                    let [first, last] = [piece.range.start, piece.range.end]
                        .map(|at| line_ends.partition_point(|end| *end < at));
                    let index = hunks
                        .partition_point(|ops| ops.last().is_some_and(|op| lines(op).end <= first));
                    let changed =
                        hunks.get(index)?.iter().filter(|op| op.tag() != similar::DiffTag::Equal);
                    changed
                        .map(lines)
                        .any(|own| own.start <= last && first < own.end)
                        .then_some(index)
                };
                let spared = own
                    .pieces
                    .iter()
                    .enumerate()
                    .filter(|(_, it)| spare[&(&*it.text, it.usage)] > 0);
                Vec::from_iter(spared.filter_map(|(index, piece)| Some((index, hunk_of(piece)?))))
            };
        let (removed, added) = (
            lacking(&old, &new, similar::DiffOp::old_range),
            lacking(&new, &old, similar::DiffOp::new_range),
        );
        Self { old, new, removed, added }
    }

    fn sides(&self) -> [Side<'_>; 2] {
        [(&self.old, &self.removed), (&self.new, &self.added)].map(|(source, own)| Side {
            source: &source.text,
            pieces: own.iter().map(|(index, hunk)| (&source.pieces[*index], *hunk)).collect(),
        })
    }
}

/// A file's bytes before and after the commit.
type Versions = [Vec<u8>; 2];

pub fn staged_app_files(workspace: &Workspace) -> Result<Vec<(&Path, Versions)>> {
    let (tree, mut all) = (&workspace.tree, Vec::new());
    let is_of_app = |path: &Path| {
        tree.repo_root().is_some_and(|top| may_be_app_source(&files::relative(path, top)))
    };
    for staged in tree.staged().iter().filter(|staged| is_of_app(&staged.path)) {
        let [old, new] = [&staged.old, &staged.new]
            .map(|blob| blob.as_ref().and_then(|blob| tree.blob(blob).ok()).unwrap_or_default());
        if !workspace.is_in_suite(&staged.path, if new.is_empty() { &old } else { &new })? {
            all.push((&*staged.path, [old, new]));
        }
    }
    Ok(all)
}

impl AppChanges {
    pub fn read(workspace: &Workspace, top: &Path) -> Result<Self> {
        let mut staged = staged_app_files(workspace)?;
        let is_main = |path: &Path| translations::is_main_catalogue(&files::relative(path, top));
        // A nightly sync rewrites every language, and few suites run in more than the first.
        let others = staged
            .iter()
            .filter(|it| translations::is_catalogue(&files::relative(it.0, top)) && !is_main(it.0))
            .count();
        staged.retain(|(path, _)| {
            others < 3 || is_main(path) || !translations::is_catalogue(&files::relative(path, top))
        });
        let mut sources = Vec::from_iter(
            staged
                .iter()
                .map(|(path, both)| both.each_ref().map(|bytes| Source::new(path, top, bytes))),
        );
        let mut both = [Translations::default(), Translations::default()];
        for path in workspace.tree.files_in(top).iter().filter(|path| {
            !sources.is_empty() && is_main(path) && may_be_app_source(&files::relative(path, top))
        }) {
            let changed = sources.iter().find(|it| it[0].path == *path);
            let unchanged = changed
                .is_none()
                .then(|| Source::new(path, top, &workspace.tree.read(path).unwrap_or_default()));
            for (index, translations) in both.iter_mut().enumerate() {
                changed
                    .map(|it| &it[index])
                    .or(unchanged.as_ref())
                    .into_iter()
                    .for_each(|it| translations.add(&it.pieces, &it.text));
            }
        }
        for versions in sources.iter_mut().filter(|it| !it[0].is_catalogue) {
            versions
                .iter_mut()
                .zip(&both)
                .for_each(|(source, translations)| translations.translate(&mut source.pieces));
        }
        let files =
            Vec::from_iter(sources.into_iter().map(|[old, new]| ChangedFile::new(old, new)));
        let mut by_word: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
        for (number, file) in files.iter().enumerate() {
            for (index, _) in &file.removed {
                let lower = file.old.pieces[*index].text.to_lowercase();
                // A language with no spaces is looked up by its characters.
                let own = words(&lower).map(str::to_owned).chain(
                    lower.chars().filter(|c| c.len_utf8() > 2 && *c != HOLE).map(String::from),
                );
                HashSet::<String>::from_iter(own)
                    .into_iter()
                    .for_each(|word| by_word.entry(word).or_default().push((number, *index)));
            }
        }
        let [_, translations] = both;
        Ok(Self { files, translations, by_word })
    }

    pub fn removes_anything(&self) -> bool {
        !self.by_word.is_empty()
    }

    pub fn new_sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().map(|file| &file.new)
    }

    /// The removed pieces that give this value, the best first, by their files' and their own indices.
    fn givers(&self, need: &Need) -> Vec<(Fit, usize, usize)> {
        let lower = need.value.to_lowercase();
        let first = lower.chars().next().filter(|c| c.len_utf8() > 2).map(String::from);
        let lists = words(&lower).chain(first.as_deref()).filter_map(|word| self.by_word.get(word));
        let fit = |&(file, index): &(usize, usize)| {
            let piece = &self.files[file].old.pieces[index];
            // A removed `open('add-item')` was no element's id.
            let is_named = piece.usage != Use::Unknown
                || need.kind == Kind::TestId
                    && pattern!("(?i)test.?ids?")
                        .is_match(&self.files[file].old.path.to_string_lossy());
            Some((need.fit(piece).filter(|fit| *fit > Fit::Barely && is_named)?, file, index))
        };
        let mut all = Vec::from_iter(
            lists.min_by_key(|list| list.len()).into_iter().flatten().filter_map(fit),
        );
        all.sort_by_key(|each| std::cmp::Reverse(each.0));
        all
    }

    /// A fast prefilter: true for every value that is removed, and for some that are not.
    pub fn may_remove(&self, value: &str) -> bool {
        let is_known = |word: &str| self.by_word.contains_key(&word.to_lowercase());
        value.len() > 1
            && (!value.is_ascii() || words(value).any(is_known))
            && [Kind::Text, Kind::Id, Kind::TestId]
                .into_iter()
                .any(|kind| !self.givers(&Need::new(value, kind)).is_empty())
    }

    /// Empty if the value only moves, or is now put together at run time.
    pub fn losses(&self, need: &Need) -> Vec<Loss<'_>> {
        let givers = self.givers(need);
        if givers.is_empty() || self.gives_again(need, &givers) {
            return Vec::new();
        }
        let loss = |&(fit, number, index): &(Fit, usize, usize)| {
            let file: &ChangedFile = &self.files[number];
            let (piece, [old, new]) = (&file.old.pieces[index], file.sides());
            let found = replacement::find(
                (piece, file.removed.iter().find(|it| it.0 == index)?.1),
                &old,
                &new,
            );
            let is_plain =
                found.as_ref().is_some_and(|it| it.is_plain && !it.piece.text.contains(HOLE));
            let successor = found
                .map(|it| (&file.new, it.piece))
                .or_else(|| self.distant_successor(file, piece));
            Some(Loss {
                place: successor.map_or_else(|| file.old.place_of(piece), |it| it.0.place_of(it.1)),
                new_value: successor.map(|it| new_value(need, piece, it.1)),
                is_plain_rename: fit == Fit::Whole && is_plain,
                successor: successor.map(|it| it.1),
                source: &file.old,
                piece,
                fit,
            })
        };
        let all = Vec::from_iter(givers.iter().take(MAX_LOSSES).filter_map(loss));
        // "Save" still finds the button that became "Save changes".
        let is_still_found =
            |loss: &Loss| loss.successor.is_some_and(|it| need.fit(it) >= Some(Fit::Part));
        if all.iter().any(is_still_found) { Vec::new() } else { all }
    }

    /// Whether the commit adds the value anywhere, or a template for it where it was.
    fn gives_again(&self, need: &Need, givers: &[(Fit, usize, usize)]) -> bool {
        let was_whole = givers[0].0 == Fit::Whole;
        self.files.iter().enumerate().any(|(number, file)| {
            file.added.iter().any(|(index, hunk)| {
                let piece = &file.new.pieces[*index];
                let Some(fit) = need.fit(piece) else { return false };
                let is_in_place = || {
                    givers.iter().any(|it| it.1 == number && file.removed.contains(&(it.2, *hunk)))
                };
                let is_template =
                    piece.text.contains(HOLE) && (fit > Fit::Barely || !need.kind.is_text());
                fit == Fit::Whole
                    || !was_whole && fit >= givers[0].0
                    || is_template && is_in_place()
            })
        })
    }

    /// The same text in another case, or a similar one that the commit adds to any file.
    fn distant_successor<'a>(
        &'a self,
        file: &'a ChangedFile,
        lost: &Piece,
    ) -> Option<(&'a Source, &'a Piece)> {
        let is_recased = |it: &&Piece| {
            it.usage == lost.usage
                && it.text != lost.text
                && it.text.eq_ignore_ascii_case(&lost.text)
        };
        if let Some(piece) = file.new.pieces.iter().find(is_recased) {
            return Some((&file.new, piece));
        }
        let others = self.files.iter().filter(|other| other.new.path != file.new.path);
        let added = others
            .flat_map(|it| it.added.iter().map(|(index, _)| (&it.new, &it.new.pieces[*index])));
        let (sources, pieces): (Vec<_>, Vec<_>) = added.unzip();
        replacement::find_elsewhere(lost, &pieces).map(|index| (sources[index], pieces[index]))
    }
}

/// What `need` becomes when `was` turns into `is`. Holes keep what they had, if they can.
fn new_value(need: &Need, was: &Piece, is: &Piece) -> String {
    if let Some(added) = need.value.strip_prefix(&was.text).filter(|_| !need.kind.is_text()) {
        return format!("{}{added}", is.text).replace(HOLE, "…");
    }
    let holes = fill_holes(&was.text, &need.value)
        .filter(|holes| holes.len() == is.text.matches(HOLE).count());
    let mut holes = holes.into_iter().flatten();
    is.text
        .chars()
        .map(|c| if c == HOLE { holes.next().unwrap_or("…").to_owned() } else { c.to_string() })
        .collect()
}
