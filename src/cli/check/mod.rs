//! `tenure check` and `tenure locators`. Their results can be very long, so they are streamed to
//! standard output.

mod github;
mod json;
mod locators;
mod sarif;
mod text;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub use locators::locators;
use serde_json::Value;

use super::args::{CheckArguments, Format};
use super::console::Console;
use super::output::{Output, Printer, VERSION, json_array};
use super::{interruptible, settings};
use crate::commands::check::{self, CheckOptions, CheckReport};
use crate::lint::{Finding, Severity};
use crate::runtime::playwright::RunnerArguments;
use crate::sys::error::Result;
use crate::sys::files;

/// More findings than this do not fit on a screen, so a count of each rule comes first.
const MAX_UNSUMMARIZED: usize = 20;

fn default_options(paths: &[PathBuf], folder: &Path) -> CheckOptions {
    CheckOptions {
        folder: folder.to_owned(),
        paths: paths.to_vec(),
        is_staged: false,
        accept_findings: false,
        deny_warnings: false,
        read_settings: settings::for_check,
    }
}

pub async fn run(
    flags: &CheckArguments,
    format: Format,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let options = CheckOptions {
        is_staged: flags.staged,
        accept_findings: flags.accept,
        deny_warnings: flags.deny_warnings,
        ..default_options(&flags.paths, folder)
    };
    let names_config = RunnerArguments::parse(&flags.playwright).config.is_some();
    let suite = |root: &Path| {
        let folder = if names_config { folder } else { root };
        settings::for_test_run(&flags.playwright, &flags.reset, folder)
    };
    let fixed = if flags.fix { interruptible(check::fix(&options)).await? } else { Vec::new() };
    let report = match flags.live {
        true => interruptible(check::check_live(&options, &suite, console)).await?,
        false => check::check(&options)?,
    };
    let report = CheckReport { fixed, ..report };
    let output = Output::default().failing_if(report.count(Severity::Error) > 0);
    Ok(console.suspend_spinner(|| print(&report, flags, format).finish(output)))
}

fn print(report: &CheckReport, flags: &CheckArguments, format: Format) -> Printer {
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.retain(|finding| !flags.quiet || finding.severity == Severity::Error);
    let repository = &RepositoryPaths::from_report(report);
    let summary = text::format_summary(report, flags) + "\n";
    let mut out = Printer::new();
    match format {
        Format::Json => json::print(&mut out, &findings, report),
        Format::Sarif => sarif::print(&mut out, &findings, repository),
        Format::Github => {
            findings.iter().for_each(|each| out.text(&github::format_finding(each, repository)));
            out.text(&text::format_counts(&findings, github::MAX_ANNOTATIONS));
            out.text(&summary);
        }
        Format::Text | Format::Markdown => {
            out.text(&text::format_counts(&findings, MAX_UNSUMMARIZED));
            // Errors come last, so that they do not scroll out of view.
            findings.sort_by_key(|finding| finding.severity == Severity::Error);
            findings.iter().for_each(|each| out.text(&text::format_finding(each, &report.folder)));
            report
                .fixed
                .iter()
                .filter(|_| flags.staged)
                .for_each(|each| out.text(&text::format_fix(each)));
            out.text(&summary);
        }
    }
    out
}

/// Runs the check and returns its JSON, for a caller that cannot write to standard output.
pub fn run_to_json(paths: &[PathBuf], folder: &Path, root: &Path) -> Result<Value> {
    let report = check::check(&default_options(paths, folder))?;
    // A nested symlink may point outside the project, and a finding quotes its file.
    let own = report.findings.iter().filter(|finding| {
        let file = folder.join(&*finding.file);
        files::is_inside(&file, root) || files::is_inside(&file, folder)
    });
    let findings = json_array(own, |finding| json::finding_json(finding, &report.folder));
    let summary = json::summary_json(&report);
    Ok(serde_json::json!({ "version": VERSION, "findings": findings, "summary": summary }))
}

/// Much of the output comes from source files, which must not inject terminal escape codes.
fn sanitize(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| byte >= b' ' && byte != 0x7f && byte != 0xc2);
    if is_plain { text.into() } else { text.replace(char::is_control, " ").into() }
}

/// The finding's message, followed by its related locations and suggestions.
fn full_message(finding: &Finding, repository: &RepositoryPaths) -> String {
    let mut text = finding.message.to_string();
    for each in finding.related() {
        text +=
            &format!("\n{}:{}: {}", repository.relative_path(&each.file), each.line, each.message);
    }
    for code in finding.suggestions() {
        text += &format!("\nSuggested: {code}");
    }
    text
}

/// Makes paths relative to the repository's root, as code hosts such as GitHub expect.
struct RepositoryPaths<'a> {
    root: &'a Path,
    folder: &'a Path,
}

impl<'a> RepositoryPaths<'a> {
    fn from_report(report: &'a CheckReport) -> Self {
        let top = files::repository_root(&report.folder);
        Self { root: top.unwrap_or(&report.folder), folder: &report.folder }
    }

    fn relative_path(&self, file: &Path) -> String {
        files::relative(file, self.root)
    }

    fn finding_path<'f>(&self, finding: &'f Finding) -> Cow<'f, str> {
        if self.root == self.folder {
            return (*finding.file).into();
        }
        let inside = finding.file.trim_start_matches("../");
        let above = self.folder.ancestors().nth((finding.file.len() - inside.len()) / 3);
        self.relative_path(&above.unwrap_or(self.root).join(inside)).into()
    }
}
