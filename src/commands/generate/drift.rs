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
    let manifest = source.open_manifest(false)?;
    let meaning = source.spec.semantic_digest(&source.waits);
    let mut tests: Vec<_> = source.spec.scenarios.iter().map(SpecSource::named_file).collect();
    let recorded = manifest.tests();
    // Without the config, only the manifest knows the file of a scenario with no File line.
    if recorded.iter().any(|test| !tests.contains(&Some(test.clone()))) {
        tests.retain(Option::is_some);
    }
    tests.extend(recorded.into_iter().map(Some));
    tests.sort();
    tests.dedup();
    let drift = |test: Option<String>| {
        let status = test.as_ref().map(|test| manifest.sync_status(test, &meaning));
        let sync_status = status.unwrap_or(SyncStatus::Missing);
        SpecDrift {
            spec: path.to_owned(),
            test: test.map(|test| source.root.join(test)),
            sync_status,
        }
    };
    Ok(tests.into_iter().map(drift).collect())
}

impl SpecDrift {
    /// The tests whose spec is gone, or has no scenario left.
    pub fn find_orphans(root: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for name in Manifest::names(root) {
            let manifest = Manifest::open(root, &name, false)?;
            let Some(spec) = manifest.spec().map(|spec| root.join(spec)) else { continue };
            if spec.exists() && super::may_have_scenarios(&spec) {
                continue;
            }
            let tests = manifest.tests().into_iter().map(|test| root.join(test));
            for test in tests.filter(|test| test.exists()) {
                let sync_status = SyncStatus::Orphaned;
                all.push(Self { spec: spec.clone(), test: Some(test), sync_status });
            }
        }
        Ok(all)
    }
}
