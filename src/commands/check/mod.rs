//! `tenure check` and `tenure locators`: puts a suite's files to the rules, with no browser.

mod context;
mod fix;
mod homes;
mod known;
mod linting;
pub mod listing;
mod live;
mod membership;
mod removals;
mod tree;
mod workspace;

use std::path::PathBuf;

pub use homes::Settings;
use workspace::Workspace;

use crate::lint::{Finding, Severity};
use crate::sys::error::Result;
use crate::sys::ui::Audience;

#[derive(Clone)]
pub struct Options {
    pub folder: PathBuf,
    pub paths: Vec<PathBuf>,
    pub is_staged: bool,
    pub fixes: bool,
    pub accepts: bool,
    pub denies_warnings: bool,
    pub read_settings: homes::ReadSettings,
}

#[derive(Default)]
pub struct Report {
    /// The working folder, as a real path.
    pub folder: PathBuf,
    /// By file, then by place.
    pub findings: Vec<Finding>,
    pub files: usize,
    pub locators: usize,
    /// Findings that were accepted earlier, or with `--accept` now.
    pub accepted: usize,
    pub fixed: usize,
    /// How many tests `--live` ran.
    pub tests_run: Option<usize>,
}

/// One file's findings.
struct Checked {
    path: PathBuf,
    findings: Vec<Finding>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    fn add(&mut self, all: Vec<Checked>, workspace: &Workspace, options: &Options) -> Result<()> {
        self.findings.reserve_exact(all.iter().map(|file| file.findings.len()).sum());
        for Checked { path, mut findings } in all {
            if options.denies_warnings || workspace.homes.of(&path)?.settings.deny_warnings {
                findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
            }
            self.findings.append(&mut findings);
        }
        self.findings.sort_unstable_by(|a, b| {
            (&a.file, a.start, a.rule.name, a.end).cmp(&(&b.file, b.start, b.rule.name, b.end))
        });
        Ok(())
    }
}

pub fn check(options: &Options) -> Result<Report> {
    let workspace = Workspace::open(options)?;
    let linting::Linted { files: mut checked, locators, evidence } =
        linting::lint(&workspace, options)?;
    let mut report = Report {
        folder: workspace.folder.clone(),
        files: checked.len(),
        locators,
        ..Report::default()
    };
    workspace.check_found(report.files)?;
    context::withdraw_excused(&workspace, evidence, &mut checked)?;
    if options.fixes
        && let fixed @ 1.. = fix::apply(&workspace, &checked)?
    {
        return Ok(Report { fixed, ..check(&Options { fixes: false, ..options.clone() })? });
    }
    checked.extend(removals::through_constants(&workspace)?);
    report.accepted = match options.accepts {
        true => known::accept(&workspace, &mut checked)?,
        false => known::set_aside(&workspace, &mut checked)?,
    };
    checked.extend(removals::find(&workspace)?);
    report.add(checked, &workspace, options).map(|()| report)
}

/// Also runs the tests that the chosen files bear on.
pub async fn check_live(
    options: &Options,
    suite: live::OptionsFor<'_>,
    audience: &dyn Audience,
) -> Result<Report> {
    let (mut report, workspace) = (check(options)?, Workspace::open(options)?);
    let (checked, tests) = live::run(&workspace, suite, audience).await?;
    report.add(checked, &workspace, options)?;
    Ok(Report { tests_run: Some(tests), ..report })
}
