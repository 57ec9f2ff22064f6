//! `tenure doctor`: checks each dependency by using it as the commands do. It changes nothing.

use std::path::Path;

use tenure_core::flow::url;
use tenure_core::text::pluralize;

use crate::formats::spec::waits;
use crate::runtime::cdp::{Browser, find_executable};
use crate::runtime::environment::{
    Environment, EnvironmentOptions, Project, ProjectConfig, check_listening,
};
use crate::runtime::playwright::{PlaywrightInstallation, RunnerArguments};
use crate::store::{self, Baseline, Manifest, RepairStore};
use crate::sys::error::{Error, Result};
use crate::sys::process::node_command;

const MIN_NODE_VERSION: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Ok,
    /// A problem that affects only some commands.
    Warning,
    Broken,
}

pub struct DoctorCheck {
    pub subject: &'static str,
    pub health: Health,
    pub detail: String,
    pub next_step: Option<String>,
}

impl DoctorCheck {
    pub fn from_result(subject: &'static str, result: Result<String>) -> Self {
        result.map_or_else(|error| Self::broken(subject, error), |detail| Self::ok(subject, detail))
    }

    fn broken(subject: &'static str, error: Error) -> Self {
        Self { health: Health::Broken, ..Self::warning(subject, &error, &error.next_step()) }
    }

    fn ok(subject: &'static str, detail: impl ToString) -> Self {
        Self { subject, health: Health::Ok, detail: detail.to_string(), next_step: None }
    }

    fn warning(subject: &'static str, detail: impl ToString, next_step: &str) -> Self {
        let next_step = Some(next_step.to_owned());
        Self { health: Health::Warning, next_step, ..Self::ok(subject, detail) }
    }
}

pub async fn run_checks(project: &Project, arguments: &RunnerArguments) -> Vec<DoctorCheck> {
    let mut all = vec![
        DoctorCheck::from_result("stored files", check_stored_files(&project.root)),
        DoctorCheck::from_result("node", check_node().await),
    ];
    if all[1].health == Health::Broken {
        return all;
    }
    let (selected, installation) = match check_config(project, arguments, &mut all).await {
        Some(env) => (env.selected[0].clone(), Some(env.runner.installation)),
        None => {
            let installation = PlaywrightInstallation::find(&project.root).await;
            (ProjectConfig::default(), installation.ok().flatten())
        }
    };
    if let Err(error) = check_browser(&selected, installation.as_ref(), &mut all).await {
        all.push(DoctorCheck::broken("browser", error));
    }
    all
}

async fn check_node() -> Result<String> {
    let output = node_command("node")?.arg("--version").output().await;
    let output = output.map_err(|_| Error::NoNode("node"))?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let major = version.trim_start_matches('v').split('.').next().unwrap_or_default();
    let is_recent = major.parse().is_ok_and(|major: u32| major >= MIN_NODE_VERSION);
    is_recent.then_some(version).ok_or(Error::NoNode("a recent node"))
}

async fn check_config(
    project: &Project,
    arguments: &RunnerArguments,
    all: &mut Vec<DoctorCheck>,
) -> Option<Environment> {
    let Some(file) = &project.config_file else {
        let next_step = "`tenure graduate` sets up a project; `record` and `heal` need your own.";
        all.push(DoctorCheck::warning(
            "playwright",
            "there is no Playwright config here",
            next_step,
        ));
        return None;
    };
    let options = EnvironmentOptions { runner: arguments.clone(), ..EnvironmentOptions::default() };
    match Environment::for_project(project.clone(), options).await {
        Ok(env) => {
            let name = file.file_name().unwrap_or_default().display();
            let detail = format!("{}, and {name} loads", env.runner.installation.version);
            all.extend([DoctorCheck::ok("playwright", detail), check_app(&env)]);
            Some(env)
        }
        Err(error) => {
            all.push(DoctorCheck::broken("playwright", error));
            None
        }
    }
}

fn check_app(env: &Environment) -> DoctorCheck {
    let Some(origin) = env.selected[0].options.base_url.as_deref().and_then(url::origin) else {
        let next_step = "Set one: generated tests have relative URLs.";
        return DoctorCheck::warning("app", "the config has no baseURL", next_step);
    };
    if env.has_web_server() {
        return DoctorCheck::ok("app", format!("the config's webServer starts it at {origin}"));
    }
    if !url::is_local(&origin) {
        return DoctorCheck::ok("app", format!("{origin}, which was not contacted"));
    }
    match check_listening(&origin) {
        Ok(()) => DoctorCheck::ok("app", format!("{origin} listens")),
        Err(error) => DoctorCheck::warning("app", error, "Start it before a run."),
    }
}

async fn check_browser(
    selected: &ProjectConfig,
    installation: Option<&PlaywrightInstallation>,
    all: &mut Vec<DoctorCheck>,
) -> Result<()> {
    let download = async || installation?.downloaded_browser().await;
    let executable = find_executable(&selected.options, download()).await?;
    let launch = &selected.options.launch_options;
    let browser = Browser::launch(&executable, launch).await?;
    all.push(DoctorCheck::ok("browser", format!("{} starts", executable.path.display())));
    let Some(installation) = installation else { return Ok(()) };

    let uses_download = launch.executable_path.is_none()
        && launch.channel.is_none()
        && !selected.all_options.contains_key("connectOptions");
    if let Some(note) = &executable.note {
        let next_step = "Install it with `npx playwright install`; your own tests need it.";
        all.push(DoctorCheck::warning("browser", note, next_step));
    } else if uses_download
        && executable.path_for_playwright().is_some()
        && !download().await.is_some_and(|path| path.exists())
    {
        let detail = "your own tests may not find it: Playwright has not downloaded Chromium";
        let next_step =
            "Run `npx playwright install chromium`, or set launchOptions.executablePath.";
        all.push(DoctorCheck::warning("browser", detail, next_step));
    }
    if installation.tested_engine(&browser).await?.is_some() {
        all.push(DoctorCheck::ok("selectors", "Playwright's own engine passes its self-test"));
    } else {
        let detail = format!(
            "this Playwright's selector engine is not supported, so the engine of {} will be installed and used",
            PlaywrightInstallation::PINNED_VERSION
        );
        all.push(DoctorCheck::warning("selectors", detail, "Upgrade tenure."));
    }
    Ok(())
}

fn check_stored_files(root: &Path) -> Result<String> {
    let (baseline, repairs) = (Baseline::load(root)?, RepairStore::new(root));
    let pending = repairs.rejections().and(repairs.precedents()).and(repairs.pending())?.len();
    for name in Manifest::names(root) {
        Manifest::open(root, &name, false)?;
    }
    waits::load_near(&root.join("specs"))?;
    let fix = "Restore the file from version control, or delete it.";
    for folder in ["history", "known"] {
        for file in store::json_files(&root.join(".tenure").join(folder)) {
            store::read::<serde::de::IgnoredAny>(&file, 1, fix)?;
        }
    }
    let locators = pluralize(baseline.locator_count(), "locator");
    Ok(format!("a baseline of {locators}, and {}", pluralize(pending, "pending repair")))
}
