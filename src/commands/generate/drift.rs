//! `generate --check`: reports whether each test is in sync with its spec. It needs no browser.

use std::path::{Path, PathBuf};

use super::SpecSource;
use crate::commands::graduate::GraduateOptions;
use crate::store::{Manifest, SyncStatus};
use crate::sys::error::Result;

#[derive(Debug)]
pub struct SpecDrift {
    pub spec: PathBuf,
    /// `None` if no test was ever generated from the spec.
    pub test: Option<PathBuf>,
    pub sync_status: SyncStatus,
}

/// The sync status of each of a spec's tests.
pub fn check_drift(path: &Path, options: &GraduateOptions) -> Result<Vec<SpecDrift>> {
    let source = SpecSource::read(path, options)?;
    if source.spec.scenarios.is_empty() {
        return Err(source.no_scenario_error());
    }
    let (manifest, meaning) =
        (source.open_manifest(false)?, source.spec.semantic_digest(&source.waits));
    let named: Vec<Option<String>> =
        source.spec.scenarios.iter().map(SpecSource::named_file).collect();
    let recorded = manifest.tests();
    // Without the config, only the manifest knows the file of a scenario with no File line.
    let has_own = recorded.iter().any(|test| !named.contains(&Some(test.clone())));
    let mut tests: Vec<Option<String>> = named
        .into_iter()
        .filter(|file| file.is_some() || !has_own)
        .chain(recorded.into_iter().map(Some))
        .collect();
    tests.sort();
    tests.dedup();
    let each = tests.into_iter().map(|test| SpecDrift {
        spec: path.to_owned(),
        sync_status: test
            .as_ref()
            .map_or(SyncStatus::Missing, |test| manifest.sync_status(test, &meaning)),
        test: test.map(|test| source.root.join(test)),
    });
    Ok(each.collect())
}

impl SpecDrift {
    /// The tests whose spec is gone, or has no scenario left.
    pub fn find_orphans(root: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for name in Manifest::names(root) {
            let manifest = Manifest::open(root, &name, false)?;
            let Some(spec) = manifest
                .spec()
                .map(|spec| root.join(spec))
                .filter(|spec| !spec.exists() || !super::may_have_scenarios(spec))
            else {
                continue;
            };
            let tests = manifest
                .tests()
                .into_iter()
                .map(|test| root.join(test))
                .filter(|test| test.exists());
            all.extend(tests.map(|test| Self {
                spec: spec.clone(),
                test: Some(test),
                sync_status: SyncStatus::Orphaned,
            }));
        }
        Ok(all)
    }
}
