//! Merges flags, environment and `tenure.toml`, in that order, and checks the result once.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use tenure_core::anchors::Anchors;
use tenure_core::flow::url;
use tenure_core::oracle::OracleFlags;
use tenure_core::text::pattern;

use super::arguments::{
    ChainArguments, FlowArguments, GenerateArguments, GraduateArguments, HistoryArguments,
    ModelArguments, OracleArguments, SuiteArguments,
};
use crate::commands::check;
use crate::commands::graduate::Options;
use crate::runtime::llm::Model;
use crate::runtime::project::{Project, RunnerArguments};
use crate::runtime::{chain, playwright};
use crate::store::history::{History, Rule};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::ui::Audience;

const VERSION: u32 = 1;
const RETRY_AFTER: [f64; 3] = [1.0, 3.0, 10.0];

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
    #[serde(alias = "on_failure")]
    on_failure: Option<String>,
    #[serde(alias = "retry_after")]
    retry_after: Option<Vec<f64>>,
    anchors: Anchors,
    check: check::Settings,
    history: Option<PathBuf>,
    stability: Rule,
    model: super::model::Section,
    /// The folder that its paths are relative to.
    #[serde(skip)]
    home: PathBuf,
}

fn usage(problem: &str) -> Error {
    Error::Usage(problem.to_owned())
}

pub fn for_graduate(flags: &GraduateArguments, folder: &Path) -> Result<Options> {
    if flags.name.is_some() && flags.recordings.len() != 1 {
        return Err(usage("--name takes one recording at a time"));
    }
    let options = for_writing(&flags.flow, &flags.templates, flags.force, folder)?;
    Ok(Options { name: flags.name.clone(), accept_derived: flags.accept_derived, ..options })
}

pub fn for_generate(flags: &GenerateArguments, folder: &Path) -> Result<Options> {
    if !oracle(&flags.flow.oracle).is_empty() {
        return Err(usage(
            "a spec says for itself what to expect; --expect and --forbid are for recordings",
        ));
    }
    for_writing(&flags.flow, &flags.templates, flags.force, folder)
}

fn for_writing(
    flow: &FlowArguments,
    templates: &Option<PathBuf>,
    force: bool,
    folder: &Path,
) -> Result<Options> {
    let (options, file) = for_flow(flow, folder)?;
    let templates = path(templates, folder, &file.templates, &file);
    if let Some(missing) = templates.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(usage(&format!("there is no templates folder {}", missing.display())));
    }
    Ok(Options { templates, force, ..options })
}

pub fn for_model(
    flags: &ModelArguments,
    flow: &FlowArguments,
    folder: &Path,
) -> Result<Option<Rc<Model>>> {
    let config = RunnerArguments::parse(&flow.playwright).config;
    let project = Project::find_existing(folder, config.as_deref());
    super::model::configured(
        flags,
        read(home(folder, &project.map_or(folder.to_owned(), |project| project.root)))?.model,
    )
}

pub fn for_chain(
    flags: &FlowArguments,
    own: &ChainArguments,
    folder: &Path,
) -> Result<chain::Options> {
    let (
        Options {
            folder,
            base_url,
            cdp,
            reset,
            storage_state,
            timeout,
            runner,
            anchors,
            oracle,
            ..
        },
        file,
    ) = for_flow(flags, folder)?;
    let pauses = file.retry_after.unwrap_or(RETRY_AFTER.to_vec());
    let retry_after = pauses
        .into_iter()
        .map(|pause| seconds(Some(pause), "each of retry-after"))
        .collect::<Result<_>>()?;
    Ok(chain::Options {
        cdp,
        folder,
        base_url,
        reset,
        storage_state,
        timeout,
        runner,
        anchors,
        oracle,
        retry_after,
        on_failure: setting(&own.on_failure, file.on_failure),
        is_unattended: own.unattended,
        keeps_crops: own.crops,
    })
}

fn for_flow(flags: &FlowArguments, folder: &Path) -> Result<(Options, SettingsFile)> {
    let oracle = checked_oracle(&flags.oracle)?;
    let runner = RunnerArguments::parse(&flags.playwright);
    let file = read(home(folder, &Project::find(folder, runner.config.as_deref())?.root))?;
    let base_url = setting(&flags.base_url, file.base_url.clone()).map(|address| {
        url::origin(address.trim()).map(|origin| origin + &url::path(address.trim())).ok_or_else(
            || usage("--base-url must be an http or https URL, such as http://localhost:3000"),
        )
    });
    let timeout = flags.timeout.as_ref().map(|given| given.parse().ok()).or(file.timeout.map(Some));
    let defaults = Options::new(folder);
    let options = Options {
        base_url: base_url.transpose()?,
        cdp: match setting(&flags.cdp, None) {
            Some(address) if !pattern!("^(https?|ws)://.").is_match(&address) => {
                return Err(usage(
                    "--cdp must be an http, https or ws address, such as http://localhost:9222",
                ));
            }
            address => address,
        },
        reset: setting(&flags.reset, file.reset.clone()),
        storage_state: path(&flags.storage_state, folder, &file.storage_state, &file),
        timeout: timeout
            .map(|given| seconds(given, "--timeout"))
            .transpose()?
            .unwrap_or(defaults.timeout),
        anchors: file.anchors.clone(),
        oracle,
        runner,
        ..defaults
    };
    Ok((options, file))
}

pub fn for_suite(
    SuiteArguments { filters, flow, shard }: &SuiteArguments,
    own: &ChainArguments,
    folder: &Path,
    audience: &dyn Audience,
) -> Result<playwright::Options> {
    if !oracle(&flow.oracle).is_empty() || own.unattended || own.crops {
        return Err(usage(
            "--expect, --forbid, --unattended and --crops are for chains, not for a suite",
        ));
    }
    if flow.base_url.is_some() {
        audience.announce("--base-url is ignored: a suite's own config says where the app runs");
    }
    if flow.cdp.is_some() {
        audience.announce("--cdp is ignored: a suite's own config says which browser it uses, as with connectOptions");
    }
    let playwright: Vec<String> = flow
        .playwright
        .iter()
        .cloned()
        .chain(shard.iter().map(|shard| format!("--shard={shard}")))
        .collect();
    Ok(playwright::Options {
        filters: filters.clone(),
        ..for_run(&playwright, &flow.reset, folder)?
    })
}

/// Reads the file only to see that it can be read.
pub fn verify(root: &Path, folder: &Path) -> Result<bool> {
    read(home(folder, root)).map(|file| file.home != Path::new(""))
}

pub fn for_check(folder: &Path) -> Result<check::Settings> {
    read(folder).map(|file| file.check)
}

/// For all of a suite's tests.
pub fn for_run(
    playwright: &[String],
    reset: &Option<String>,
    folder: &Path,
) -> Result<playwright::Options> {
    let mut runner = RunnerArguments::parse(playwright);
    let shard = runner.take("--shard").map(|given| given.parse().map_err(usage)).transpose()?;
    let file = read(home(folder, &Project::find_existing(folder, runner.config.as_deref())?.root))?;
    Ok(playwright::Options {
        folder: folder.to_owned(),
        filters: Vec::new(),
        reset: setting(reset, file.reset),
        runner,
        shard,
        environment: Vec::new(),
        anchors: file.anchors,
    })
}

pub fn for_history(flags: &HistoryArguments, folder: &Path) -> Result<History> {
    in_project(flags, &Project::find(folder, None)?.root, folder)
}

/// For a command that may name its Playwright config.
pub fn for_flows_history(
    flags: &HistoryArguments,
    flow: &FlowArguments,
    folder: &Path,
) -> Result<History> {
    in_project(
        flags,
        &Project::find(folder, RunnerArguments::parse(&flow.playwright).config.as_deref())?.root,
        folder,
    )
}

fn in_project(flags: &HistoryArguments, root: &Path, folder: &Path) -> Result<History> {
    let file = read(home(folder, root))?;
    if !(0.0..=1.0).contains(&file.stability.agreement) {
        return Err(Error::input(
            &file.home.join("tenure.toml"),
            None,
            "agreement is not between 0 and 1",
            "Write it as a share, such as 0.7.",
        ));
    }
    let named = path(&flags.history, folder, &file.history, &file);
    Ok(History {
        folder: named.unwrap_or(root.join(".tenure/history")),
        root: root.to_owned(),
        rule: file.stability,
    })
}

pub fn checked_oracle(flags: &OracleArguments) -> Result<OracleFlags> {
    let given = [&flags.expect_text, &flags.expect_url, &flags.forbid_text, &flags.forbid_url];
    if given.into_iter().flatten().any(|value| value.trim().is_empty()) {
        return Err(usage("an --expect or --forbid flag is empty, and would match any page"));
    }
    Ok(oracle(flags))
}

fn oracle(flags: &OracleArguments) -> OracleFlags {
    OracleFlags {
        expect_text: flags.expect_text.clone(),
        expect_url: flags.expect_url.clone(),
        forbid_text: flags.forbid_text.clone(),
        forbid_url: flags.forbid_url.clone(),
    }
}

fn seconds(given: Option<f64>, name: &str) -> Result<Duration> {
    let usable = given.filter(|seconds| *seconds > 0.0 && *seconds <= 3600.0);
    usable
        .map(Duration::from_secs_f64)
        .ok_or_else(|| usage(&format!("{name} must be more than 0 and at most 3600 seconds")))
}

fn path(
    flag: &Option<PathBuf>,
    folder: &Path,
    stored: &Option<PathBuf>,
    file: &SettingsFile,
) -> Option<PathBuf> {
    flag.as_ref().map(|path| folder.join(path)).or(stored.as_ref().map(|path| file.home.join(path)))
}

/// Where `tenure.toml` is looked for.
fn home<'a>(folder: &'a Path, root: &'a Path) -> &'a Path {
    if folder.join("tenure.toml").exists() { folder } else { root }
}

fn setting(flag: &Option<String>, stored: Option<String>) -> Option<String> {
    flag.clone().or(stored).filter(|value| !value.trim().is_empty())
}

fn read(home: &Path) -> Result<SettingsFile> {
    let path = &home.join("tenure.toml");
    if !path.exists() {
        return Ok(SettingsFile::default());
    }
    let text = files::read_text(path)?;
    let version = toml::from_str::<toml::Table>(&text)
        .ok()
        .and_then(|table| table.get("version")?.as_integer());
    if let Some(newer) = version.filter(|version| *version > i64::from(VERSION)) {
        return Err(Error::newer(path, newer));
    }
    let file: SettingsFile = toml::from_str(&text).map_err(|error| {
        let line = error
            .span()
            .map(|span| 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
        Error::input(
            path,
            line,
            error.message(),
            "Repair that line; docs/reference.md lists the settings.",
        )
    })?;
    if file.anchors.has_blank() {
        return Err(Error::input(
            path,
            None,
            "an anchor is empty",
            "Give it a text, or take it out.",
        ));
    }
    Ok(SettingsFile { home: home.to_owned(), ..file })
}
