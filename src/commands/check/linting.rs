//! Puts the chosen files to the rules, on several threads if they are many.

use std::path::PathBuf;

use super::workspace::Workspace;
use super::{Checked, Options};
use crate::lint::{Evidence, Reading};
use crate::store;
use crate::syntax::source::STACK_BYTES;
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Fewer are not worth a thread.
const LEAST_SHARE: usize = 100;

/// Each keeps its own parsed imports, so more would cost memory.
const MOST_THREADS: usize = 4;

#[derive(Default)]
pub struct Linted {
    pub files: Vec<Checked>,
    pub locators: usize,
    pub evidence: Evidence,
}

pub fn lint(workspace: &Workspace, options: &Options) -> Result<Linted> {
    let paths = workspace.chosen();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut shares = paths.chunks(paths.len().div_ceil(threads).max(LEAST_SHARE));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let spawn = |share| {
            let work = move || lint_files(&Workspace::open(options)?, share);
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread
                .spawn_scoped(scope, work)
                .map_err(Error::file("start a thread for", &options.folder))
        };
        let others: Vec<_> = shares.map(spawn).collect::<Result<_>>()?;
        let mut all = lint_files(workspace, own)?;
        for other in others {
            let more = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            all.files.extend(more.files);
            all.locators += more.locators;
            all.evidence.absorb(more.evidence);
        }
        Ok(all)
    })
}

fn lint_files(workspace: &Workspace, paths: &[PathBuf]) -> Result<Linted> {
    let mut all = Linted::default();
    for path in paths {
        let Some(mut file) = workspace.file(path)? else { continue };
        let mut findings = Vec::from_iter(file.flaw.take());
        if let Some(module) = &file.module {
            let root = &file.home.root;
            let verified =
                store::verified_in(&store::baseline_file(root, &files::relative(path, root)))?;
            let reading = Reading {
                verified: &verified,
                test_id_attribute: file.home.test_id_attribute.as_deref(),
                ..Reading::new(module)
            };
            findings.extend(file.registrar(module).findings(&reading));
            all.evidence.learn(&reading);
            all.locators += module.sites.len();
        }
        findings.shrink_to_fit();
        all.files.push(Checked { path: path.clone(), findings });
    }
    Ok(all)
}
