//! `generate --check`: whether each test is still what its spec generated. It needs no browser.

use std::path::{Path, PathBuf};

use super::Source;
use crate::commands::graduate::Options;
use crate::store::{Ledger, Standing};
use crate::sys::error::Result;

#[derive(Debug)]
pub struct Drift {
    pub spec: PathBuf,
    /// `None` if the spec has never had one.
    pub test: Option<PathBuf>,
    pub standing: Standing,
}

/// How each test of a spec stands.
pub fn drift(path: &Path, options: &Options) -> Result<Vec<Drift>> {
    let source = Source::read(path, options)?;
    if source.spec.scenarios.is_empty() {
        return Err(source.no_scenario());
    }
    let (ledger, meaning) = (source.ledger(false)?, source.spec.meaning(&source.waits));
    let named: Vec<Option<String>> = source.spec.scenarios.iter().map(Source::named_file).collect();
    let recorded = ledger.tests();
    // Without the config, only the record knows where the scenarios with no File went.
    let has_own = recorded.iter().any(|test| !named.contains(&Some(test.clone())));
    let mut tests: Vec<Option<String>> = named
        .into_iter()
        .filter(|file| file.is_some() || !has_own)
        .chain(recorded.into_iter().map(Some))
        .collect();
    tests.sort();
    tests.dedup();
    let each = tests.into_iter().map(|test| Drift {
        spec: path.to_owned(),
        standing: test.as_ref().map_or(Standing::Missing, |test| ledger.standing(test, &meaning)),
        test: test.map(|test| source.root.join(test)),
    });
    Ok(each.collect())
}

impl Drift {
    /// The tests whose spec is gone, or has no scenario left.
    pub fn orphans(root: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for name in Ledger::names(root) {
            let ledger = Ledger::open(root, &name, false)?;
            let Some(spec) = ledger
                .spec()
                .map(|spec| root.join(spec))
                .filter(|spec| !spec.exists() || !super::may_have_scenarios(spec))
            else {
                continue;
            };
            let tests =
                ledger.tests().into_iter().map(|test| root.join(test)).filter(|test| test.exists());
            all.extend(tests.map(|test| Self {
                spec: spec.clone(),
                test: Some(test),
                standing: Standing::Orphaned,
            }));
        }
        Ok(all)
    }
}
