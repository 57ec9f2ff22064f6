//! Merges flags, environment and `tenure.toml`, in that order of precedence, and validates them.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use tenure_core::anchors::Anchors;
use tenure_core::flow::url;
use tenure_core::flow::url::UrlMatch;
use tenure_core::history::StabilityRule;
use tenure_core::oracle::OracleFlags;
use tenure_core::text::pattern;

use super::args::{
    ChainArguments, FlowArguments, GenerateArguments, GraduateArguments, HistoryArguments,
    ModelArguments, OracleArguments, ProofArguments, SuiteArguments,
};
use crate::commands::check;
use crate::commands::graduate::GraduateOptions;
use crate::runtime::environment::EnvironmentOptions;
use crate::runtime::environment::Project;
use crate::runtime::llm::Model;
use crate::runtime::playwright::RunnerArguments;
use crate::runtime::{chain, playwright};
use crate::store::history::History;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::ui::Ui;

const VERSION: u32 = 1;
const MAX_REPEAT: usize = 100;
const DEFAULT_RETRY_DELAYS: [f64; 3] = [1.0, 3.0, 10.0];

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
    allow_origins: Vec<String>,
    templates: Option<PathBuf>,
    timeout: Option<f64>,
    repeat: Option<usize>,
    #[serde(alias = "on_failure")]
    on_failure: Option<String>,
    #[serde(alias = "retry_after")]
    retry_after: Option<Vec<f64>>,
    anchors: Anchors,
    check: check::CheckSettings,
    history: Option<PathBuf>,
    stability: StabilityRule,
    model: super::model::ModelSection,
    /// The folder that its paths are relative to.
    #[serde(skip)]
    home: PathBuf,
}

pub fn usage_error(problem: &str) -> Error {
    Error::Usage(problem.to_owned())
}

pub fn for_graduate(flags: &GraduateArguments, folder: &Path) -> Result<GraduateOptions> {
    if flags.name.is_some() && flags.recordings.len() != 1 {
        return Err(usage_error("--name takes one recording at a time"));
    }
    let options =
        for_test_generation(&flags.flow, &flags.proof, &flags.templates, flags.force, folder)?;
    Ok(GraduateOptions {
        name: flags.name.clone(),
        accept_derived: flags.accept_derived,
        shares_sign_in: flags.share_sign_in,
        ..options
    })
}

pub fn for_generate(flags: &GenerateArguments, folder: &Path) -> Result<GraduateOptions> {
    if !oracle_flags(&flags.flow.oracle).is_empty() {
        return Err(usage_error(
            "--expect and --forbid are for recordings; a spec states its own expectations",
        ));
    }
    for_test_generation(&flags.flow, &flags.proof, &flags.templates, flags.force, folder)
}

fn for_test_generation(
    flow: &FlowArguments,
    proof: &ProofArguments,
    templates: &Option<PathBuf>,
    force: bool,
    folder: &Path,
) -> Result<GraduateOptions> {
    let (options, file) = for_flow(flow, folder)?;
    let templates = resolve_path(templates, folder, &file.templates, &file);
    if let Some(missing) = templates.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(usage_error(&format!("there is no templates folder {}", missing.display())));
    }
    let repeat = proof.repeat.as_ref().map(|given| given.trim().parse().unwrap_or(0));
    let repeat = repeat.or(file.repeat).unwrap_or(options.repeat);
    if !(1..=MAX_REPEAT).contains(&repeat) {
        return Err(Error::Usage(format!(
            "--repeat must be a whole number from 1 to {MAX_REPEAT}"
        )));
    }
    let faults = if proof.no_faults { &[] } else { options.faults };
    Ok(GraduateOptions {
        templates,
        force,
        repeat,
        faults,
        unique: proof.unique.clone(),
        ..options
    })
}

pub fn for_model(
    flags: &ModelArguments,
    flow: &FlowArguments,
    folder: &Path,
) -> Result<Option<Rc<Model>>> {
    let root = project_root(&flow.playwright, folder).unwrap_or(folder.to_owned());
    super::model::from_settings(flags, read_settings_file(folder, &root)?.model)
}

/// The root of the Playwright project that these arguments select, which must exist.
pub fn project_root(playwright: &[String], folder: &Path) -> Result<PathBuf> {
    let config = RunnerArguments::parse(playwright).config;
    Ok(Project::find_existing(folder, config.as_deref())?.root)
}

pub fn for_chain(
    flags: &FlowArguments,
    own: &ChainArguments,
    folder: &Path,
) -> Result<chain::ChainOptions> {
    let (flow, file) = for_flow(flags, folder)?;
    let delays = file.retry_after.unwrap_or(DEFAULT_RETRY_DELAYS.to_vec());
    let delays = delays.into_iter().map(|delay| validate_seconds(delay, "each of retry-after"));
    Ok(chain::ChainOptions {
        environment: flow.environment,
        timeout: flow.timeout,
        anchors: flow.anchors,
        oracle: flow.oracle,
        retry_after: delays.collect::<Result<_>>()?,
        on_failure: flag_or_setting(&own.on_failure, file.on_failure),
        is_unattended: own.unattended,
        saves_crops: own.crops,
    })
}

fn for_flow(flags: &FlowArguments, folder: &Path) -> Result<(GraduateOptions, SettingsFile)> {
    let oracle = validate_oracle(&flags.oracle)?;
    let runner = RunnerArguments::parse(&flags.playwright);
    let file = read_settings_file(folder, &Project::find(folder, runner.config.as_deref())?.root)?;
    let base_url = flag_or_setting(&flags.base_url, file.base_url.clone());
    let timeout = flags.timeout.as_ref().map(|given| given.parse().unwrap_or(0.0)).or(file.timeout);
    let origins =
        if flags.allow_origin.is_empty() { &file.allow_origins } else { &flags.allow_origin };
    let defaults = GraduateOptions::new(folder);
    let environment = EnvironmentOptions {
        folder: folder.to_owned(),
        base_url: base_url.map(|address| validate_base_url(address.trim())).transpose()?,
        cdp: flag_or_setting(&flags.cdp, None).map(validate_cdp).transpose()?,
        reset: flag_or_setting(&flags.reset, file.reset.clone()),
        storage_state: resolve_path(&flags.storage_state, folder, &file.storage_state, &file),
        allowed_origins: origins
            .iter()
            .map(|given| validate_origin(given))
            .collect::<Result<_>>()?,
        runner,
    };
    let options = GraduateOptions {
        environment,
        timeout: timeout
            .map_or(Ok(defaults.timeout), |given| validate_seconds(given, "--timeout"))?,
        anchors: file.anchors.clone(),
        oracle,
        ..defaults
    };
    Ok((options, file))
}

pub fn for_suite(
    SuiteArguments { filters, flow, shard }: &SuiteArguments,
    own: &ChainArguments,
    folder: &Path,
    ui: &dyn Ui,
) -> Result<playwright::SuiteOptions> {
    if !oracle_flags(&flow.oracle).is_empty() || own.unattended || own.crops {
        return Err(usage_error(
            "--expect, --forbid, --unattended and --crops are for chains, not for a suite",
        ));
    }
    if flow.base_url.is_some() {
        ui.announce("--base-url is ignored: a suite's own config says where the app runs");
    }
    if flow.cdp.is_some() {
        ui.announce("--cdp is ignored: a suite's own config says which browser it uses, as with connectOptions");
    }
    let mut playwright = flow.playwright.clone();
    playwright.extend(shard.iter().map(|shard| format!("--shard={shard}")));
    Ok(playwright::SuiteOptions {
        filters: filters.clone(),
        ..for_test_run(&playwright, &flow.reset, folder)?
    })
}

/// Checks that `tenure.toml` is valid, and returns whether it exists.
pub fn validate_file(root: &Path, folder: &Path) -> Result<bool> {
    read_settings_file(folder, root).map(|file| file.home != Path::new(""))
}

pub fn for_check(folder: &Path) -> Result<check::CheckSettings> {
    read_settings_file(folder, folder).map(|file| file.check)
}

/// The options for running a whole suite, with no test filter.
pub fn for_test_run(
    playwright: &[String],
    reset: &Option<String>,
    folder: &Path,
) -> Result<playwright::SuiteOptions> {
    let mut runner = RunnerArguments::parse(playwright);
    let shard =
        runner.take("--shard").map(|given| given.parse().map_err(usage_error)).transpose()?;
    let file = read_settings_file(folder, &project_root(playwright, folder)?)?;
    Ok(playwright::SuiteOptions {
        folder: folder.to_owned(),
        filters: Vec::new(),
        reset: flag_or_setting(reset, file.reset),
        runner,
        shard,
        environment: Vec::new(),
        anchors: file.anchors,
    })
}

pub fn for_history(flags: &HistoryArguments, folder: &Path) -> Result<History> {
    open_history(flags, None, folder)
}

/// Like `for_history`, for a command that accepts Playwright's `--config`.
pub fn for_history_with_config(
    flags: &HistoryArguments,
    flow: &FlowArguments,
    folder: &Path,
) -> Result<History> {
    let config = RunnerArguments::parse(&flow.playwright).config;
    open_history(flags, config.as_deref(), folder)
}

fn open_history(flags: &HistoryArguments, config: Option<&Path>, folder: &Path) -> Result<History> {
    let root = Project::find(folder, config)?.root;
    let file = read_settings_file(folder, &root)?;
    if !(0.0..=1.0).contains(&file.stability.agreement) {
        let path = &file.home.join("tenure.toml");
        let fix = "Write it as a fraction, such as 0.7.";
        return Err(Error::input(path, None, "agreement is not between 0 and 1", fix));
    }
    let named = resolve_path(&flags.history, folder, &file.history, &file);
    Ok(History {
        folder: named.unwrap_or(root.join(".tenure/history")),
        root,
        rule: file.stability,
    })
}

pub fn validate_oracle(flags: &OracleArguments) -> Result<OracleFlags> {
    let given = [&flags.expect_text, &flags.expect_url, &flags.forbid_text, &flags.forbid_url];
    if given.into_iter().flatten().any(|value| value.trim().is_empty()) {
        return Err(usage_error("an --expect or --forbid flag is empty, and would match any page"));
    }
    for given in flags.expect_url.iter().chain(&flags.forbid_url) {
        UrlMatch::try_parse(given).map_err(Error::Usage)?;
    }
    Ok(oracle_flags(flags))
}

fn oracle_flags(flags: &OracleArguments) -> OracleFlags {
    OracleFlags {
        expect_text: flags.expect_text.clone(),
        expect_url: flags.expect_url.clone(),
        forbid_text: flags.forbid_text.clone(),
        forbid_url: flags.forbid_url.clone(),
    }
}

fn validate_seconds(seconds: f64, name: &str) -> Result<Duration> {
    if seconds > 0.0 && seconds <= 3600.0 {
        return Ok(Duration::from_secs_f64(seconds));
    }
    Err(Error::Usage(format!("{name} must be more than 0 and at most 3600 seconds")))
}

fn validate_base_url(address: &str) -> Result<String> {
    let problem = "--base-url must be an http or https URL, such as http://localhost:3000";
    Ok(url::origin(address).ok_or(usage_error(problem))? + &url::path(address))
}

fn validate_origin(address: &str) -> Result<String> {
    let problem = "--allow-origin must be an http or https URL, such as https://login.example.com";
    url::origin(address.trim()).filter(|origin| !origin.contains('*')).ok_or(usage_error(problem))
}

fn validate_cdp(address: String) -> Result<String> {
    if pattern!("^(https?|ws)://.").is_match(&address) {
        return Ok(address);
    }
    Err(usage_error("--cdp must be an http, https or ws address, such as http://localhost:9222"))
}

fn resolve_path(
    flag: &Option<PathBuf>,
    folder: &Path,
    stored: &Option<PathBuf>,
    file: &SettingsFile,
) -> Option<PathBuf> {
    flag.as_ref().map(|path| folder.join(path)).or(stored.as_ref().map(|path| file.home.join(path)))
}

pub fn flag_or_setting(flag: &Option<String>, stored: Option<String>) -> Option<String> {
    flag.clone().or(stored).filter(|value| !value.trim().is_empty())
}

/// Reads the `tenure.toml` in `folder`, or else the one in `root`.
fn read_settings_file(folder: &Path, root: &Path) -> Result<SettingsFile> {
    let home = if folder.join("tenure.toml").exists() { folder } else { root };
    let path = &home.join("tenure.toml");
    if !path.exists() {
        return Ok(SettingsFile::default());
    }
    let text = files::read_text(path)?;
    let version = toml::from_str::<toml::Table>(&text)
        .ok()
        .and_then(|table| table.get("version")?.as_integer());
    if let Some(newer) = version.filter(|version| *version > i64::from(VERSION)) {
        return Err(Error::unsupported_format(path, newer));
    }
    let file: SettingsFile = toml::from_str(&text).map_err(|error| {
        let line = error
            .span()
            .map(|span| 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
        let fix = "Fix that line; docs/reference.md lists the settings.";
        Error::input(path, line, error.message(), fix)
    })?;
    if file.anchors.has_empty_text() {
        let fix = "Give it a text, or remove it.";
        return Err(Error::input(path, None, "an anchor is empty", fix));
    }
    Ok(SettingsFile { home: home.to_owned(), ..file })
}
