//! Merges flags, environment and `tenure.toml`, in that order, and checks the result once.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::arguments::{GraduateArguments, SuiteArguments};
use crate::audience::Audience;
use crate::error::{Error, Result};
use crate::files;
use crate::flow::url;
use crate::graduate::Options;
use crate::oracle::OracleFlags;
use crate::project::{Project, RunnerArguments};
use crate::suite;

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct SettingsFile {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(alias = "base_url")]
    base_url: Option<String>,
    reset: Option<String>,
    #[serde(alias = "storage_state")]
    storage_state: Option<PathBuf>,
    templates: Option<PathBuf>,
    timeout: Option<f64>,
}

pub fn for_graduate(flags: &GraduateArguments, folder: &Path) -> Result<Options> {
    let usage = |problem: &str| Error::Usage(problem.to_owned());
    if flags.name.is_some() && flags.recordings.len() > 1 {
        return Err(usage("--name takes one recording at a time"));
    }
    let oracle = OracleFlags {
        expect_text: flags.expect_text.clone(),
        expect_url: flags.expect_url.clone(),
        forbid_text: flags.forbid_text.clone(),
        forbid_url: flags.forbid_url.clone(),
    };
    let given = [&oracle.expect_text, &oracle.expect_url, &oracle.forbid_text, &oracle.forbid_url];
    if given.into_iter().flatten().any(|value| value.trim().is_empty()) {
        return Err(usage("an --expect or --forbid flag is empty, and would match any page"));
    }
    let runner = RunnerArguments::parse(&flags.playwright);
    let root = Project::find(folder, runner.config.as_deref())?.root;
    let home = home(folder, &root);
    let file = read(&home.join("tenure.toml"))?;

    let path = |flag: &Option<PathBuf>, stored: Option<PathBuf>| {
        flag.as_ref().map(|path| folder.join(path)).or(stored.map(|path| home.join(path)))
    };
    let base_url = setting(&flags.base_url, file.base_url).map(|address| {
        url::origin(address.trim()).map(|origin| origin + &url::path(address.trim())).ok_or_else(
            || usage("--base-url must be an http or https URL, such as http://localhost:3000"),
        )
    });
    let templates = path(&flags.templates, file.templates);
    if let Some(missing) = templates.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(usage(&format!("there is no templates folder {}", missing.display())));
    }
    let timeout = flags.timeout.or(file.timeout).map(|seconds| {
        (seconds > 0.0 && seconds <= 3600.0)
            .then(|| Duration::from_secs_f64(seconds))
            .ok_or_else(|| usage("--timeout must be more than 0 and at most 3600 seconds"))
    });
    let defaults = Options::new(folder);
    Ok(Options {
        name: flags.name.clone(),
        base_url: base_url.transpose()?,
        reset: setting(&flags.reset, file.reset),
        storage_state: path(&flags.storage_state, file.storage_state),
        templates,
        oracle,
        accept_derived: flags.accept_derived,
        force: flags.force,
        timeout: timeout.transpose()?.unwrap_or(defaults.timeout),
        runner,
        ..defaults
    })
}

pub fn for_suite(
    flags: &SuiteArguments,
    folder: &Path,
    audience: &dyn Audience,
) -> Result<suite::Options> {
    if flags.base_url.is_some() {
        audience.announce("--base-url is ignored: a suite's own config says where the app runs");
    }
    let runner = RunnerArguments::parse(&flags.playwright);
    let root = Project::find_existing(folder, runner.config.as_deref())?.root;
    let file = read(&home(folder, &root).join("tenure.toml"))?;
    let (filters, reset) = (flags.filters.clone(), setting(&flags.reset, file.reset));
    Ok(suite::Options {
        folder: folder.to_owned(),
        filters,
        reset,
        runner,
        environment: Vec::new(),
    })
}

/// Where `tenure.toml` is looked for.
fn home<'a>(folder: &'a Path, root: &'a Path) -> &'a Path {
    if folder.join("tenure.toml").exists() { folder } else { root }
}

fn setting(flag: &Option<String>, stored: Option<String>) -> Option<String> {
    flag.clone().or(stored).filter(|value| !value.trim().is_empty())
}

fn read(path: &Path) -> Result<SettingsFile> {
    if !path.exists() {
        return Ok(SettingsFile::default());
    }
    let text = files::read_text(path)?;
    let version = toml::from_str::<toml::Table>(&text)
        .ok()
        .and_then(|table| table.get("version")?.as_integer());
    if let Some(newer) = version.filter(|version| *version > i64::from(VERSION)) {
        return Err(Error::input(
            path,
            None,
            format!("format {newer} is newer than this tenure reads"),
            "Upgrade tenure.",
        ));
    }
    toml::from_str(&text).map_err(|error| {
        let line = error
            .span()
            .map(|span| 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
        Error::input(
            path,
            line,
            error.message(),
            "Repair that line; docs/reference.md lists the settings.",
        )
    })
}
