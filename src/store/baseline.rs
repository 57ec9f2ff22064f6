//! `.tenure/baseline/`: for each source file, the elements that its locators matched in each test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tenure_core::matcher::BaselineEntry;

use super::{VERSION, json_files, path_for_source, read, remove};
use crate::sys::error::Result;
use crate::sys::files;

const FOLDER: &str = ".tenure/baseline";
const FIX_HINT: &str = "Restore the file from version control, or delete it and run `tenure record` on a version of the app where the tests pass.";

/// One locator, as one test used it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LocatorObservation {
    /// The source file that creates the locator, relative to the project.
    pub file: String,
    pub locator: String,
    pub test: String,
    #[serde(rename = "sighting")]
    pub baseline_entry: BaselineEntry,
}

impl LocatorObservation {
    /// A copy with secrets redacted from every text.
    pub fn redacted(&self, scrub: impl Fn(&str) -> String) -> Self {
        let baseline_entry = self.baseline_entry.redacted(&scrub);
        Self {
            file: self.file.clone(),
            locator: scrub(&self.locator),
            test: scrub(&self.test),
            baseline_entry,
        }
    }
}

#[derive(Deserialize)]
struct BaselineFile {
    source: String,
    locators: Vec<StoredEntry>,
}

#[derive(Deserialize)]
struct StoredEntry {
    locator: String,
    tests: Vec<String>,
    #[serde(flatten)]
    sighting: BaselineEntry,
}

/// Each element on one line, so that a diff shows which one changed.
#[derive(Serialize)]
struct SerializedEntry<'a> {
    locator: &'a str,
    tests: Vec<&'a str>,
    page: &'a str,
    element: Box<RawValue>,
    distinct: Box<RawValue>,
    rivals: Vec<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<Box<RawValue>>,
}

/// A locator that was seen to work, as code, and the tests in which it did.
#[derive(Clone, Debug, Deserialize)]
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
    struct Lean {
        locators: Vec<VerifiedLocator>,
    }
    Ok(if file.exists() { read::<Lean>(file, FIX_HINT)?.locators } else { Vec::new() })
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
        for path in json_files(&folder) {
            let BaselineFile { source, locators } = read(&path, FIX_HINT)?;
            for StoredEntry { locator, tests, sighting: baseline_entry } in locators {
                let each = |test| LocatorObservation {
                    file: source.clone(),
                    locator: locator.clone(),
                    test,
                    baseline_entry: baseline_entry.clone(),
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
        self.observations
            .iter()
            .map(|each| (&each.file, &each.locator))
            .collect::<BTreeSet<_>>()
            .len()
    }

    pub fn for_locator(&self, locator: &str) -> impl Iterator<Item = &LocatorObservation> {
        self.observations.iter().filter(move |each| each.locator == locator)
    }

    /// Replaces all observations of the tests that `is_renewed` selects. Entries that have not
    /// really changed keep their stored form.
    pub fn replace_tests(
        &mut self,
        is_renewed: impl Fn(&str) -> bool,
        mut fresh: Vec<LocatorObservation>,
    ) {
        let (old, kept): (BTreeSet<_>, _) = std::mem::take(&mut self.observations)
            .into_iter()
            .partition(|each| is_renewed(&each.test));
        self.observations = kept;
        let mut earlier: BTreeMap<_, Vec<&LocatorObservation>> = BTreeMap::new();
        old.iter().for_each(|each| {
            earlier.entry((&each.file, &each.locator, &each.test)).or_default().push(each)
        });
        fresh.sort();
        // An element that has only shifted between uses or tests is stored once.
        let mut layouts = BTreeMap::new();
        for each in &mut fresh {
            let layout = each.baseline_entry.layout.take();
            let key = (each.file.clone(), each.locator.clone(), each.baseline_entry.clone());
            each.baseline_entry.layout = layouts.entry(key).or_insert(layout).clone();
        }
        for each in &fresh {
            let stored = earlier
                .get(&(&each.file, &each.locator, &each.test))
                .into_iter()
                .flatten()
                .copied();
            let same: Vec<&LocatorObservation> = stored
                .filter(|stored| each.baseline_entry.is_covered_by(&stored.baseline_entry))
                .collect();
            self.observations
                .extend(if same.is_empty() { vec![each] } else { same }.into_iter().cloned());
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
            self.for_locator(old).filter(|each| each.test == test).cloned().collect();
        for each in moved {
            self.observations.remove(&each);
            let baseline_entry = fresh.cloned().unwrap_or(each.baseline_entry.clone());
            self.observations.insert(LocatorObservation {
                locator: new.to_owned(),
                baseline_entry,
                ..each
            });
        }
    }

    /// Changes each observation's locator code. The new locator must match the same element.
    pub fn rewrite_locators(&mut self, respell: impl Fn(&LocatorObservation) -> String) {
        let all = std::mem::take(&mut self.observations).into_iter();
        self.observations =
            all.map(|each| LocatorObservation { locator: respell(&each), ..each }).collect();
    }

    /// Returns the files that changed.
    pub fn save(&self) -> Result<Vec<PathBuf>> {
        let changed: BTreeSet<&str> =
            self.observations.symmetric_difference(&self.stored).map(|each| &*each.file).collect();
        let mut paths = Vec::new();
        for source in changed {
            let path = path_for_source(&self.folder, source);
            match self.serialize_file(source) {
                Some(text) => files::write(&path, text)?,
                None => remove(&path)?,
            }
            paths.push(path);
        }
        Ok(paths)
    }

    fn serialize_file(&self, source: &str) -> Option<String> {
        let mut tests: BTreeMap<(&str, &BaselineEntry), Vec<&str>> = BTreeMap::new();
        for each in self.observations.iter().filter(|each| each.file == source) {
            tests.entry((&each.locator, &each.baseline_entry)).or_default().push(&each.test);
        }
        let written = tests.into_iter().map(|((locator, baseline_entry), tests)| {
            Some(SerializedEntry {
                locator,
                tests,
                page: &baseline_entry.page,
                element: to_raw_value(&baseline_entry.element).ok()?,
                distinct: to_raw_value(&baseline_entry.distinct).ok()?,
                rivals: baseline_entry
                    .rivals
                    .iter()
                    .map(|rival| to_raw_value(rival).ok())
                    .collect::<Option<_>>()?,
                layout: baseline_entry.layout.as_ref().map(to_raw_value).transpose().ok()?,
            })
        });
        #[derive(Serialize)]
        struct File<'a> {
            version: u32,
            source: &'a str,
            locators: Vec<SerializedEntry<'a>>,
        }
        let locators: Vec<SerializedEntry> =
            written.collect::<Option<_>>().filter(|all: &Vec<_>| !all.is_empty())?;
        serde_json::to_string_pretty(&File { version: VERSION, source, locators })
            .ok()
            .map(|text| text + "\n")
    }
}
