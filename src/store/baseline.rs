//! `.tenure/baseline/`: for each source file, what its locators pointed at in each test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tenure_core::matcher::Sighting;

use super::{VERSION, file_about, json_files, read, remove};
use crate::sys::error::Result;
use crate::sys::files;

const FOLDER: &str = ".tenure/baseline";
const FIX: &str = "Restore the file from version control, or delete it and run `tenure record` on a version of the app where the tests pass.";

/// One locator, as one test used it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Observation {
    /// The source file that makes the locator, relative to the project.
    pub file: String,
    pub locator: String,
    pub test: String,
    pub sighting: Sighting,
}

impl Observation {
    /// With every text passed through `scrub`.
    pub fn scrubbed(&self, scrub: impl Fn(&str) -> String) -> Self {
        let sighting = self.sighting.scrubbed(&scrub);
        Self {
            file: self.file.clone(),
            locator: scrub(&self.locator),
            test: scrub(&self.test),
            sighting,
        }
    }
}

#[derive(Deserialize)]
struct Stored {
    source: String,
    locators: Vec<StoredEntry>,
}

#[derive(Deserialize)]
struct StoredEntry {
    locator: String,
    tests: Vec<String>,
    #[serde(flatten)]
    sighting: Sighting,
}

/// Each element on one line, so that a diff shows which one changed.
#[derive(Serialize)]
struct Written<'a> {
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
pub struct Verified {
    pub locator: String,
    pub tests: Vec<String>,
}

pub fn baseline_file(root: &Path, source: &str) -> PathBuf {
    file_about(&root.join(FOLDER), source)
}

pub fn baseline_files(root: &Path) -> Vec<PathBuf> {
    json_files(&root.join(FOLDER))
}

/// Reads one file of a baseline, without its elements. One that is missing has none.
pub fn verified_in(file: &Path) -> Result<Vec<Verified>> {
    #[derive(Deserialize)]
    struct Lean {
        locators: Vec<Verified>,
    }
    Ok(if file.exists() { read::<Lean>(file, FIX)?.locators } else { Vec::new() })
}

pub struct Baseline {
    folder: PathBuf,
    observations: BTreeSet<Observation>,
    /// As they were read.
    stored: BTreeSet<Observation>,
}

impl Baseline {
    pub fn load(root: &Path) -> Result<Self> {
        let folder = root.join(FOLDER);
        let mut observations = BTreeSet::new();
        for path in json_files(&folder) {
            let Stored { source, locators } = read(&path, FIX)?;
            for StoredEntry { locator, tests, sighting } in locators {
                let each = |test| Observation {
                    file: source.clone(),
                    locator: locator.clone(),
                    test,
                    sighting: sighting.clone(),
                };
                observations.extend(tests.into_iter().map(each));
            }
        }
        Ok(Self { folder, stored: observations.clone(), observations })
    }

    pub fn is_empty(&self) -> bool {
        self.observations.is_empty()
    }

    pub fn knows(&self, file: &str) -> bool {
        self.observations.iter().any(|each| each.file == file)
    }

    pub fn locators(&self) -> usize {
        self.observations
            .iter()
            .map(|each| (&each.file, &each.locator))
            .collect::<BTreeSet<_>>()
            .len()
    }

    pub fn of(&self, locator: &str) -> impl Iterator<Item = &Observation> {
        self.observations.iter().filter(move |each| each.locator == locator)
    }

    /// Replaces all that is known of the tests that `is_renewed` picks. What has not really
    /// changed keeps its stored form.
    pub fn renew(&mut self, is_renewed: impl Fn(&str) -> bool, mut fresh: Vec<Observation>) {
        let (old, kept): (BTreeSet<_>, _) = std::mem::take(&mut self.observations)
            .into_iter()
            .partition(|each| is_renewed(&each.test));
        self.observations = kept;
        let mut earlier: BTreeMap<_, Vec<&Observation>> = BTreeMap::new();
        old.iter().for_each(|each| {
            earlier.entry((&each.file, &each.locator, &each.test)).or_default().push(each)
        });
        fresh.sort();
        // An element that has only shifted between uses or tests is stored once.
        let mut layouts = BTreeMap::new();
        for each in &mut fresh {
            let layout = each.sighting.layout.take();
            let key = (each.file.clone(), each.locator.clone(), each.sighting.clone());
            each.sighting.layout = layouts.entry(key).or_insert(layout).clone();
        }
        for each in &fresh {
            let stored = earlier
                .get(&(&each.file, &each.locator, &each.test))
                .into_iter()
                .flatten()
                .copied();
            let same: Vec<&Observation> =
                stored.filter(|stored| each.sighting.repeats(&stored.sighting)).collect();
            self.observations
                .extend(if same.is_empty() { vec![each] } else { same }.into_iter().cloned());
        }
    }

    /// Files what a test knew of a locator under its repaired form, with `fresh` if there is one.
    pub fn follow(&mut self, test: &str, old: &str, new: &str, fresh: Option<&Sighting>) {
        let moved: Vec<Observation> =
            self.of(old).filter(|each| each.test == test).cloned().collect();
        for each in moved {
            self.observations.remove(&each);
            let sighting = fresh.cloned().unwrap_or(each.sighting.clone());
            self.observations.insert(Observation { locator: new.to_owned(), sighting, ..each });
        }
    }

    /// `respell` gives the new code of a locator that finds what it found before.
    pub fn respell(&mut self, respell: impl Fn(&Observation) -> String) {
        let all = std::mem::take(&mut self.observations).into_iter();
        self.observations =
            all.map(|each| Observation { locator: respell(&each), ..each }).collect();
    }

    /// Returns the files that changed.
    pub fn save(&self) -> Result<Vec<PathBuf>> {
        let changed: BTreeSet<&str> =
            self.observations.symmetric_difference(&self.stored).map(|each| &*each.file).collect();
        let mut paths = Vec::new();
        for source in changed {
            let path = file_about(&self.folder, source);
            match self.spell(source) {
                Some(text) => files::write(&path, text)?,
                None => remove(&path)?,
            }
            paths.push(path);
        }
        Ok(paths)
    }

    fn spell(&self, source: &str) -> Option<String> {
        let mut tests: BTreeMap<(&str, &Sighting), Vec<&str>> = BTreeMap::new();
        for each in self.observations.iter().filter(|each| each.file == source) {
            tests.entry((&each.locator, &each.sighting)).or_default().push(&each.test);
        }
        let written = tests.into_iter().map(|((locator, sighting), tests)| {
            Some(Written {
                locator,
                tests,
                page: &sighting.page,
                element: to_raw_value(&sighting.element).ok()?,
                distinct: to_raw_value(&sighting.distinct).ok()?,
                rivals: sighting
                    .rivals
                    .iter()
                    .map(|rival| to_raw_value(rival).ok())
                    .collect::<Option<_>>()?,
                layout: sighting.layout.as_ref().map(to_raw_value).transpose().ok()?,
            })
        });
        #[derive(Serialize)]
        struct File<'a> {
            version: u32,
            source: &'a str,
            locators: Vec<Written<'a>>,
        }
        let locators: Vec<Written> =
            written.collect::<Option<_>>().filter(|all: &Vec<_>| !all.is_empty())?;
        serde_json::to_string_pretty(&File { version: VERSION, source, locators })
            .ok()
            .map(|text| text + "\n")
    }
}
