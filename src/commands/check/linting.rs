//! Runs the lint rules on the selected files, on several threads if there are many.

use std::path::PathBuf;

use super::workspace::Workspace;
use super::{CheckOptions, FileFindings};
use crate::lint::{LintContext, SuiteFacts};
use crate::store;
use crate::syntax::source::STACK_BYTES;
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Fewer files are not worth a thread.
const MIN_FILES_PER_THREAD: usize = 100;

/// Each thread caches its own parsed imports, so more threads cost memory.
const MAX_THREADS: usize = 4;

#[derive(Default)]
pub struct LintOutput {
    pub files: Vec<FileFindings>,
    pub locators: usize,
    pub facts: SuiteFacts,
}

pub fn lint(workspace: &Workspace, options: &CheckOptions) -> Result<LintOutput> {
    let paths = workspace.selected_scripts();
    tracing::info!(scripts = paths.len(), "linting");
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut shares = paths.chunks(paths.len().div_ceil(threads).max(MIN_FILES_PER_THREAD));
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
            all.facts.merge(more.facts);
        }
        Ok(all)
    })
}

fn lint_files(workspace: &Workspace, paths: &[PathBuf]) -> Result<LintOutput> {
    let mut all = LintOutput::default();
    for path in paths {
        let Some(mut file) = workspace.open_file(path)? else { continue };
        let mut findings = Vec::from_iter(file.parse_finding.take());
        if let Some(module) = &file.module {
            let root = &file.project.root;
            let baseline = store::baseline_file(root, &files::relative(path, root));
            let verified = store::read_verified_locators(&baseline)?;
            let context = LintContext { verified: &verified, ..file.project.lint_context(module) };
            findings.extend(file.linter(module).run_rules(&context));
            all.facts.add_module(&context);
            all.locators += module.sites.len();
        }
        findings.shrink_to_fit();
        all.files.push(FileFindings { path: path.clone(), findings });
    }
    Ok(all)
}
