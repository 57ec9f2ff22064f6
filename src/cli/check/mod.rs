//! `tenure check` and `tenure locators`. Their results can be very long, so they are streamed to
//! standard output.

mod github;
mod json;
mod locators;
mod sarif;
mod text;

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

pub use locators::locators;

use super::args::{CheckArguments, Format};
use super::console::Console;
use super::output::Output;
use super::{interruptible, settings};
use crate::commands::check::{self, CheckOptions, CheckReport};
use crate::lint::{Finding, Severity};
use crate::runtime::project::RunnerArguments;
use crate::sys::error::Result;
use crate::sys::files;

fn default_options(paths: &[PathBuf], folder: &Path) -> CheckOptions {
    CheckOptions {
        folder: folder.to_owned(),
        paths: paths.to_vec(),
        is_staged: false,
        apply_fixes: false,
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
        apply_fixes: flags.fix,
        accept_findings: flags.accept,
        deny_warnings: flags.deny_warnings,
        ..default_options(&flags.paths, folder)
    };
    let names_config = RunnerArguments::parse(&flags.playwright).config.is_some();
    let suite = |root: &Path| {
        settings::for_test_run(
            &flags.playwright,
            &flags.reset,
            if names_config { folder } else { root },
        )
    };
    let report = match flags.live {
        true => interruptible(check::check_live(&options, &suite, console)).await?,
        false => check::check(&options)?,
    };
    let shown: Vec<&Finding> = report
        .findings
        .iter()
        .filter(|element_match| !flags.quiet || element_match.severity == Severity::Error)
        .collect();
    let mut out = buffered_stdout();
    // A closed pipe ends the output quietly.
    let _ = console.suspend_spinner(|| {
        match format {
            Format::Text | Format::Markdown => text::write(&mut out, &shown, &report, flags),
            Format::Json => json::write(&mut out, &shown, &report),
            Format::Sarif => sarif::write(&mut out, &shown, &RepositoryPaths::from_report(&report)),
            Format::Github => {
                github::write(&mut out, &shown, &RepositoryPaths::from_report(&report))
                    .and_then(|()| writeln!(out, "{}", text::format_summary(&report, flags)))
            }
        }?;
        out.flush()
    });
    Ok(Output {
        exit_code: u8::from(report.count(Severity::Error) > 0),
        is_printed: true,
        ..Output::default()
    })
}

/// Runs the check and returns its JSON, for a caller that cannot write to standard output.
pub fn run_to_json(paths: &[PathBuf], folder: &Path, root: &Path) -> Result<serde_json::Value> {
    let (report, mut document) = (check::check(&default_options(paths, folder))?, Vec::new());
    // A nested symlink may point outside the project, and a finding quotes its file.
    let is_own = |element_match: &&Finding| {
        let file = folder.join(&*element_match.file);
        crate::sys::files::is_inside(&file, root) || crate::sys::files::is_inside(&file, folder)
    };
    let _ = json::write(
        &mut document,
        &report.findings.iter().filter(is_own).collect::<Vec<_>>(),
        &report,
    );
    Ok(serde_json::from_slice(&document).unwrap_or_default())
}

fn buffered_stdout() -> BufWriter<std::io::StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, std::io::stdout().lock())
}

/// Much of the output comes from source files, which must not inject terminal escape codes.
fn strip_control_chars(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| byte >= b' ' && byte != 0x7f && byte != 0xc2);
    if is_plain { text.into() } else { text.replace(char::is_control, " ").into() }
}

/// The finding's message, followed by its related locations and suggestions.
fn full_message(element_match: &Finding, show: impl Fn(&Path) -> String) -> String {
    let related = element_match
        .related()
        .iter()
        .map(|each| format!("\n{}:{}: {}", show(&each.file), each.line, each.message));
    let suggested = element_match.suggestions().iter().map(|code| format!("\nSuggested: {code}"));
    element_match.message.to_string() + &related.chain(suggested).collect::<String>()
}

/// Makes paths relative to the repository's root, as code hosts such as GitHub expect.
struct RepositoryPaths<'a> {
    root: &'a Path,
    folder: &'a Path,
}

impl<'a> RepositoryPaths<'a> {
    fn from_report(report: &'a CheckReport) -> Self {
        let top = crate::sys::files::repository_root(&report.folder);
        Self { root: top.unwrap_or(&report.folder), folder: &report.folder }
    }

    fn relative_path(&self, file: &Path) -> String {
        files::relative(file, self.root)
    }

    fn finding_path<'f>(&self, element_match: &'f Finding) -> Cow<'f, str> {
        if self.root == self.folder {
            return (*element_match.file).into();
        }
        let inside = element_match.file.trim_start_matches("../");
        let above = self.folder.ancestors().nth((element_match.file.len() - inside.len()) / 3);
        self.relative_path(&above.unwrap_or(self.root).join(inside)).into()
    }
}
