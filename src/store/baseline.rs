//! `.tenure/baseline/`: for each source file, the elements that its locators matched in each test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};
use tenure_core::matcher::BaselineEntry;

use super::file::{StoredFile, json_files, read};
use super::path_for_source;
use crate::sys::error::Result;
use crate::sys::secrets::redact;

const FOLDER: &str = ".tenure/baseline";

/// One locator, as one test used it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocatorObservation {
    /// The source file that creates the locator, relative to the project.
    pub file: String,
    pub locator: String,
    pub test: String,
    pub baseline_entry: BaselineEntry,
}

impl LocatorObservation {
    /// Entries are redacted as they come in, so that they compare equal to stored ones.
    fn redacted(&self) -> Self {
        let baseline_entry = self.baseline_entry.map_texts(redact).with_digests(&self.locator);
        Self {
            file: self.file.clone(),
            locator: redact(&self.locator),
            test: redact(&self.test),
            baseline_entry,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct BaselineFile {
    source: String,
    locators: Vec<StoredLocator>,
}

impl StoredFile for BaselineFile {
    /// Version 2 added effects, a list's items, dialogs' titles, prices, other wordings and digests.
    const VERSION: u32 = 2;
    const FIX_HINT: &str = "Restore the file from version control, or delete it and run `tenure record` on a version of the app where the tests pass.";
    /// Each element is on one line, so that a diff shows which one changed.
    const ONE_LINE: &[&str] = &["element", "distinct", "rivals[]", "layout", "items", "effect"];
}

#[derive(Serialize, Deserialize)]
struct StoredLocator {
    locator: String,
    tests: Vec<String>,
    #[serde(flatten, serialize_with = "without_nulls")]
    entry: BaselineEntry,
}

fn without_nulls<S: Serializer>(
    entry: &BaselineEntry,
    to: S,
) -> std::result::Result<S::Ok, S::Error> {
    let json = serde_json::json!(entry);
    to.collect_map(json.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()))
}

/// A locator that was seen to work, as code, and the tests in which it did.
#[derive(Clone, Debug)]
pub struct VerifiedLocator {
    pub locator: String,
    pub tests: Vec<String>,
}

pub fn baseline_file(root: &Path, source: &str) -> PathBuf {
    path_for_source(&root.join(FOLDER), source)
}

pub fn baseline_files(root: &Path) -> Vec<PathBuf> {
    json_files(&root.join(FOLDER))
}

/// Reads the locators of one baseline file, without their elements. Empty if the file is missing.
pub fn read_verified_locators(file: &Path) -> Result<Vec<VerifiedLocator>> {
    #[derive(Deserialize)]
    struct File {
        locators: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        locator: String,
        tests: Vec<String>,
    }
    if !file.exists() {
        return Ok(Vec::new());
    }
    let entries =
        read::<File>(file, BaselineFile::VERSION, BaselineFile::FIX_HINT)?.locators.into_iter();
    Ok(entries.map(|Entry { locator, tests }| VerifiedLocator { locator, tests }).collect())
}

pub struct Baseline {
    folder: PathBuf,
    observations: BTreeSet<LocatorObservation>,
    /// The observations as loaded, to detect changes on save.
    stored: BTreeSet<LocatorObservation>,
}

impl Baseline {
    pub fn load(root: &Path) -> Result<Self> {
        let folder = root.join(FOLDER);
        let mut observations = BTreeSet::new();
        for BaselineFile { source, locators } in BaselineFile::read_all(&folder)? {
            for StoredLocator { locator, tests, entry } in locators {
                let each = |test| LocatorObservation {
                    file: source.clone(),
                    locator: locator.clone(),
                    test,
                    baseline_entry: entry.clone(),
                };
                observations.extend(tests.into_iter().map(each));
            }
        }
        Ok(Self { folder, stored: observations.clone(), observations })
    }

    pub fn is_empty(&self) -> bool {
        self.observations.is_empty()
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.observations.iter().any(|each| each.file == file)
    }

    pub fn locator_count(&self) -> usize {
        BTreeSet::from_iter(self.observations.iter().map(|each| (&each.file, &each.locator))).len()
    }

    pub fn for_locator(&self, locator: &str) -> impl Iterator<Item = &LocatorObservation> {
        let locator = redact(locator);
        self.observations.iter().filter(move |each| each.locator == locator)
    }

    /// What a locator found in one test.
    pub fn for_test(&self, test: &str, locator: &str) -> Vec<&BaselineEntry> {
        let test = redact(test);
        self.for_locator(locator)
            .filter(|each| each.test == test)
            .map(|each| &each.baseline_entry)
            .collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = &BaselineEntry> {
        self.observations.iter().map(|each| &each.baseline_entry)
    }

    /// Replaces all observations of the tests that `is_renewed` selects. Entries that have not
    /// really changed keep their stored form.
    pub fn replace_tests(
        &mut self,
        is_renewed: impl Fn(&str) -> bool,
        fresh: Vec<LocatorObservation>,
    ) {
        let mut fresh: Vec<_> = fresh.iter().map(LocatorObservation::redacted).collect();
        let fresh_tests: BTreeSet<&String> = fresh.iter().map(|each| &each.test).collect();
        let (old, kept): (BTreeSet<_>, _) = std::mem::take(&mut self.observations)
            .into_iter()
            .partition(|each| is_renewed(&each.test) || fresh_tests.contains(&each.test));
        self.observations = kept;
        // Version 1 has no digests.
        let old: Vec<_> = old.iter().map(LocatorObservation::redacted).collect();
        let mut earlier: BTreeMap<_, Vec<&LocatorObservation>> = BTreeMap::new();
        for each in &old {
            earlier.entry((&each.file, &each.locator, &each.test)).or_default().push(each);
        }
        fresh.sort();
        // An element that has only shifted between uses or tests is stored once.
        let mut layouts = BTreeMap::new();
        for each in &mut fresh {
            let layout = each.baseline_entry.layout.take();
            let key = (each.file.clone(), each.locator.clone(), each.baseline_entry.clone());
            each.baseline_entry.layout = layouts.entry(key).or_insert(layout).clone();
        }
        for each in &fresh {
            let mut same =
                earlier.get(&(&each.file, &each.locator, &each.test)).cloned().unwrap_or_default();
            same.retain(|stored| each.baseline_entry.is_covered_by(&stored.baseline_entry));
            if same.is_empty() {
                same.push(each);
            }
            self.observations.extend(same.into_iter().cloned());
        }
    }

    /// Moves a test's entries from the `old` locator to `new`, replacing them with `fresh` if
    /// given.
    pub fn rename_locator(
        &mut self,
        test: &str,
        old: &str,
        new: &str,
        fresh: Option<&BaselineEntry>,
    ) {
        let moved: Vec<LocatorObservation> =
            self.for_locator(old).filter(|each| each.test == redact(test)).cloned().collect();
        for each in moved {
            self.observations.remove(&each);
            let mut baseline_entry = fresh.unwrap_or(&each.baseline_entry).clone();
            baseline_entry.effect = each.baseline_entry.effect.clone();
            let locator = new.to_owned();
            self.observations
                .insert(LocatorObservation { locator, baseline_entry, ..each }.redacted());
        }
    }

    /// Changes each observation's locator code. The new locator must match the same element.
    pub fn rewrite_locators(&mut self, rewrite: impl Fn(&LocatorObservation) -> String) {
        let all = std::mem::take(&mut self.observations).into_iter();
        self.observations =
            all.map(|each| LocatorObservation { locator: rewrite(&each), ..each }).collect();
    }

    /// Returns the files that changed.
    pub fn save(&self) -> Result<Vec<PathBuf>> {
        let changed: BTreeSet<&str> =
            self.observations.symmetric_difference(&self.stored).map(|each| &*each.file).collect();
        let mut paths = Vec::new();
        for source in changed {
            let path = path_for_source(&self.folder, source);
            let locators = self.stored_locators(source);
            if locators.is_empty() {
                BaselineFile::remove(&path)?;
            } else {
                BaselineFile { source: source.to_owned(), locators }.write(&path)?;
            }
            paths.push(path);
        }
        Ok(paths)
    }

    fn stored_locators(&self, source: &str) -> Vec<StoredLocator> {
        let mut tests: BTreeMap<(&String, &BaselineEntry), Vec<String>> = BTreeMap::new();
        for each in self.observations.iter().filter(|each| each.file == source) {
            tests.entry((&each.locator, &each.baseline_entry)).or_default().push(each.test.clone());
        }
        let stored = tests.into_iter().map(|((locator, entry), tests)| StoredLocator {
            locator: locator.clone(),
            tests,
            entry: entry.clone(),
        });
        stored.collect()
    }
}

#[cfg(test)]
#[test]
fn released_baselines_keep_their_bytes() {
    for name in ["suite-baseline.json", "chain-baseline.json"] {
        super::tests::assert_round_trips::<BaselineFile>(name, BaselineFile::ONE_LINE);
    }
}
