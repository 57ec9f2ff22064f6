//! `tenure check` and `tenure locators`: lints a suite's files and lists its locators. Only
//! `--live` needs a browser.

mod accepted;
mod cross_file;
mod file_tree;
mod fix;
mod introduced;
mod linting;
pub mod listing;
mod live;
mod project_scope;
mod removals;
mod suite_files;
mod workspace;

use std::path::PathBuf;

pub use fix::{AppliedFix, fix};
pub use project_scope::CheckSettings;
use workspace::Workspace;

use crate::lint::{Finding, Severity};
use crate::sys::error::Result;
use crate::sys::ui::Ui;

#[derive(Clone)]
pub struct CheckOptions {
    pub folder: PathBuf,
    pub paths: Vec<PathBuf>,
    pub is_staged: bool,
    pub accept_findings: bool,
    pub deny_warnings: bool,
    pub read_settings: project_scope::ReadSettings,
}

#[derive(Default)]
pub struct CheckReport {
    /// The working folder, as a real path.
    pub folder: PathBuf,
    /// Sorted by file, then by position.
    pub findings: Vec<Finding>,
    pub files: usize,
    pub locators: usize,
    /// Findings that were accepted earlier, or with `--accept` now.
    pub accepted: usize,
    pub fixed: Vec<AppliedFix>,
    /// How many tests `--live` ran.
    pub tests_run: Option<usize>,
}

/// One file's findings.
struct FileFindings {
    path: PathBuf,
    findings: Vec<Finding>,
}

impl CheckReport {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    fn add(
        &mut self,
        all: Vec<FileFindings>,
        workspace: &Workspace,
        options: &CheckOptions,
    ) -> Result<()> {
        self.findings.reserve_exact(all.iter().map(|file| file.findings.len()).sum());
        for FileFindings { path, mut findings } in all {
            let settings = &workspace.projects.for_file(&path)?.settings;
            if options.deny_warnings || settings.deny_warnings {
                findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
            } else if options.is_staged {
                findings.retain(|finding| !settings.rules.is_unasked_advice(finding.rule));
            }
            self.findings.append(&mut findings);
        }
        self.findings.sort_unstable_by(|a, b| {
            (&a.file, a.start, a.rule.name, a.end).cmp(&(&b.file, b.start, b.rule.name, b.end))
        });
        Ok(())
    }
}

pub fn check(options: &CheckOptions) -> Result<CheckReport> {
    let workspace = Workspace::open(options)?;
    let linting::LintOutput { files: mut checked, locators, facts } =
        linting::lint(&workspace, options)?;
    let files = checked.len();
    workspace.ensure_tests_found(files)?;
    introduced::drop_old_findings(&workspace, &mut checked)?;
    cross_file::drop_false_positives(&workspace, facts, &mut checked)?;
    checked.extend(introduced::check_changed_constants(&workspace)?);
    let accepted = if options.accept_findings {
        accepted::accept(&workspace, &mut checked)?
    } else {
        accepted::remove_accepted(&workspace, &mut checked)?
    };
    checked.extend(removals::find(&workspace)?);
    let folder = workspace.folder.clone();
    let mut report = CheckReport { folder, files, locators, accepted, ..CheckReport::default() };
    report.add(checked, &workspace, options).map(|()| report)
}

/// Like `check`, and also runs the tests affected by the selected files.
pub async fn check_live(
    options: &CheckOptions,
    suite: live::SuiteOptionsFn<'_>,
    ui: &dyn Ui,
) -> Result<CheckReport> {
    let mut report = check(options)?;
    let workspace = Workspace::open(options)?;
    let (checked, tests) = live::run(&workspace, suite, ui).await?;
    report.add(checked, &workspace, options)?;
    Ok(CheckReport { tests_run: Some(tests), ..report })
}
