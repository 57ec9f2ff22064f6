//! `tenure doctor`: checks each dependency by using it as the commands do. It changes nothing.

use std::path::Path;

use tenure_core::flow::url;
use tenure_core::text::pluralize;

use crate::formats::spec::waits;
use crate::runtime::cdp::{Browser, Page, find_executable};
use crate::runtime::project::{
    self, PlaywrightConfig, PlaywrightInstallation, PlaywrightRunner, Project, ProjectConfig,
    RunnerArguments,
};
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
    pub fn from_result(subject: &'static str, found: Result<String>) -> Self {
        match found {
            Ok(detail) => Self { subject, health: Health::Ok, detail, next_step: None },
            Err(error) => Self {
                subject,
                health: Health::Broken,
                detail: error.to_string(),
                next_step: Some(error.next_step()),
            },
        }
    }

    fn warning(subject: &'static str, detail: String, next_step: &str) -> Self {
        Self { subject, health: Health::Warning, detail, next_step: Some(next_step.to_owned()) }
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
    let (mut selected, installation) = (
        ProjectConfig::default(),
        PlaywrightInstallation::find(&project.root).await.ok().flatten(),
    );
    match &project.config_file {
        None => all.push(DoctorCheck::warning(
            "playwright",
            "there is no Playwright config here".to_owned(),
            "`tenure graduate` sets up a project; `record` and `heal` need your own.",
        )),
        Some(file) => match check_config(file, arguments).await {
            Ok((detail, own, has_web_server)) => {
                all.push(DoctorCheck::from_result("playwright", Ok(detail)));
                all.push(check_app(&own, has_web_server));
                selected = own;
            }
            Err(error) => all.push(DoctorCheck::from_result("playwright", Err(error))),
        },
    }
    all.extend(
        check_browser(&project.root, &selected, installation.as_ref())
            .await
            .unwrap_or_else(|error| vec![DoctorCheck::from_result("browser", Err(error))]),
    );
    all
}

async fn check_node() -> Result<String> {
    let output =
        node_command("node")?.arg("--version").output().await.map_err(|_| Error::NoNode("node"))?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let major: Option<u32> =
        version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok());
    major
        .filter(|major| *major >= MIN_NODE_VERSION)
        .map(|_| version)
        .ok_or(Error::NoNode("a recent node"))
}

async fn check_config(
    file: &Path,
    arguments: &RunnerArguments,
) -> Result<(String, ProjectConfig, bool)> {
    let runner = PlaywrightRunner::new(file).await?;
    let config = PlaywrightConfig::load(&runner, "any.spec.ts").await?;
    let detail = format!(
        "{}, and {} loads",
        runner.installation.version,
        file.file_name().unwrap_or_default().display()
    );
    Ok((detail, config.select_for_chain(&arguments.projects)?, config.has_web_server))
}

fn check_app(selected: &ProjectConfig, has_web_server: bool) -> DoctorCheck {
    let Some(origin) = selected.options.base_url.as_deref().and_then(url::origin) else {
        return DoctorCheck::warning(
            "app",
            "the config has no baseURL".to_owned(),
            "Set one: generated tests have relative URLs.",
        );
    };
    match project::check_listening(&origin) {
        _ if has_web_server => DoctorCheck::from_result(
            "app",
            Ok(format!("the config's webServer starts it at {origin}")),
        ),
        _ if !url::is_local(&origin) => {
            DoctorCheck::from_result("app", Ok(format!("{origin}, which was not contacted")))
        }
        Ok(()) => DoctorCheck::from_result("app", Ok(format!("{origin} listens"))),
        Err(error) => DoctorCheck::warning("app", error.to_string(), "Start it before a run."),
    }
}

async fn check_browser(
    root: &Path,
    selected: &ProjectConfig,
    installation: Option<&PlaywrightInstallation>,
) -> Result<Vec<DoctorCheck>> {
    let options = &selected.options.launch_options;
    let executable =
        find_executable(options.executable_path.as_deref(), PlaywrightInstallation::browser(root))
            .await?;
    let browser = Browser::launch(&executable, options).await?;
    let mut all = vec![DoctorCheck::from_result(
        "browser",
        Ok(format!("{} starts", executable.path.display())),
    )];
    let Some(installation) = installation else { return Ok(all) };
    if !executable.is_playwright_default
        && options.executable_path.is_none()
        && !selected.all_options.contains_key("connectOptions")
        && !selected.all_options.contains_key("channel")
        && !PlaywrightInstallation::browser(root).await.is_some_and(|path| path.exists())
    {
        let next_step =
            "Run `npx playwright install chromium`, or set launchOptions.executablePath.";
        all.push(DoctorCheck::warning(
            "browser",
            "your own tests may not find it: Playwright has not downloaded Chromium".to_owned(),
            next_step,
        ));
    }
    let page = Page::open(
        &browser,
        &Default::default(),
        installation.engine.as_deref().unwrap_or_default(),
        "http://localhost",
    )
    .await?;
    all.push(match page.self_test().await {
        Ok(()) => {
            DoctorCheck::from_result("selectors", Ok("Playwright's own engine passes its self-test".to_owned()))
        }
        Err(_) => {
            let detail = format!(
                "this Playwright's selector engine is not supported, so the engine of {} will be installed and used",
                PlaywrightInstallation::PINNED_VERSION
            );
            DoctorCheck::warning("selectors", detail, "Upgrade tenure.")
        }
    });
    Ok(all)
}

fn check_stored_files(root: &Path) -> Result<String> {
    let (baseline, repairs) = (Baseline::load(root)?, RepairStore::new(root));
    let pending = repairs.rejected_ids().and(repairs.precedents()).and(repairs.pending())?.len();
    Manifest::names(root)
        .iter()
        .try_for_each(|name| Manifest::open(root, name, false).map(drop))?;
    waits::load_near(&root.join("specs"))?;
    let others = ["history", "known"]
        .iter()
        .flat_map(|folder| store::json_files(&root.join(".tenure").join(folder)));
    for file in others {
        store::read::<serde::de::IgnoredAny>(
            &file,
            "Restore the file from version control, or delete it.",
        )?;
    }
    Ok(format!(
        "a baseline of {}, and {}",
        pluralize(baseline.locator_count(), "locator"),
        pluralize(pending, "pending repair")
    ))
}
