//! `tenure check` and `tenure locators`. Their results can be far longer than any other command's,
//! so they are written as they are made.

mod github;
mod json;
mod locators;
mod sarif;
mod snippets;

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

pub use locators::locators;

use super::arguments::{CheckArguments, Format};
use super::console::Console;
use super::output::Output;
use super::{interruptible, settings};
use crate::commands::check::{self, Options, Report};
use crate::lint::{Finding, Severity};
use crate::runtime::project::RunnerArguments;
use crate::sys::error::Result;
use crate::sys::files;

fn options(paths: &[PathBuf], folder: &Path) -> Options {
    Options {
        folder: folder.to_owned(),
        paths: paths.to_vec(),
        is_staged: false,
        fixes: false,
        accepts: false,
        denies_warnings: false,
        read_settings: settings::for_check,
    }
}

pub async fn run(
    flags: &CheckArguments,
    format: Format,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let options = Options {
        is_staged: flags.staged,
        fixes: flags.fix,
        accepts: flags.accept,
        denies_warnings: flags.deny_warnings,
        ..options(&flags.paths, folder)
    };
    let names_config = RunnerArguments::parse(&flags.playwright).config.is_some();
    let suite = |root: &Path| {
        settings::for_run(&flags.playwright, &flags.reset, if names_config { folder } else { root })
    };
    let report = match flags.live {
        true => interruptible(check::check_live(&options, &suite, console)).await?,
        false => check::check(&options)?,
    };
    let shown: Vec<&Finding> = report
        .findings
        .iter()
        .filter(|finding| !flags.quiet || finding.severity == Severity::Error)
        .collect();
    let mut out = stdout();
    // A closed pipe ends the output quietly.
    let _ = console.aside(|| {
        match format {
            Format::Text | Format::Markdown => snippets::write(&mut out, &shown, &report, flags),
            Format::Json => json::write(&mut out, &shown, &report),
            Format::Sarif => sarif::write(&mut out, &shown, &Repository::around(&report)),
            Format::Github => github::write(&mut out, &shown, &Repository::around(&report))
                .and_then(|()| writeln!(out, "{}", snippets::summary(&report, flags))),
        }?;
        out.flush()
    });
    Ok(Output {
        code: u8::from(report.count(Severity::Error) > 0),
        is_printed: true,
        ..Output::default()
    })
}

/// For a caller that does not own standard output.
pub fn as_json(paths: &[PathBuf], folder: &Path, root: &Path) -> Result<serde_json::Value> {
    let (report, mut document) = (check::check(&options(paths, folder))?, Vec::new());
    // A link deep in a folder may lead out of the project, and a finding quotes its file.
    let is_own = |finding: &&Finding| {
        let file = folder.join(&*finding.file);
        crate::sys::files::is_inside(&file, root) || crate::sys::files::is_inside(&file, folder)
    };
    let _ = json::write(
        &mut document,
        &report.findings.iter().filter(is_own).collect::<Vec<_>>(),
        &report,
    );
    Ok(serde_json::from_slice(&document).unwrap_or_default())
}

fn stdout() -> BufWriter<std::io::StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, std::io::stdout().lock())
}

/// Source files choose much of this text, and must not get to send a terminal their own codes.
fn printable(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| byte >= b' ' && byte != 0x7f && byte != 0xc2);
    if is_plain { text.into() } else { text.replace(char::is_control, " ").into() }
}

/// The message, with the places and the suggestions that go with it.
fn in_full(finding: &Finding, show: impl Fn(&Path) -> String) -> String {
    let related = finding
        .related()
        .iter()
        .map(|each| format!("\n{}:{}: {}", show(&each.file), each.line, each.message));
    let suggested = finding.suggestions().iter().map(|code| format!("\nSuggested: {code}"));
    finding.message.to_string() + &related.chain(suggested).collect::<String>()
}

/// Code hosts place a finding by its path from the top of the repository.
struct Repository<'a> {
    top: &'a Path,
    folder: &'a Path,
}

impl<'a> Repository<'a> {
    fn around(report: &'a Report) -> Self {
        let top = crate::sys::files::repository_of(&report.folder);
        Self { top: top.unwrap_or(&report.folder), folder: &report.folder }
    }

    fn path(&self, file: &Path) -> String {
        files::relative(file, self.top)
    }

    fn path_of<'f>(&self, finding: &'f Finding) -> Cow<'f, str> {
        if self.top == self.folder {
            return (*finding.file).into();
        }
        let inside = finding.file.trim_start_matches("../");
        let above = self.folder.ancestors().nth((finding.file.len() - inside.len()) / 3);
        self.path(&above.unwrap_or(self.top).join(inside)).into()
    }
}
