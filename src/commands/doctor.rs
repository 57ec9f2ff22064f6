//! Tries each thing that the commands depend on, in the way that they use it. It changes nothing.

use std::path::Path;

use tenure_core::flow::url;
use tenure_core::text::counted;

use crate::formats::spec::waits;
use crate::runtime::cdp::{Browser, Page, find_executable};
use crate::runtime::project::{
    self, Config, Installation, Project, Runner, RunnerArguments, Selected,
};
use crate::store::{self, Baseline, Ledger, Repairs};
use crate::sys::error::{Error, Result};
use crate::sys::process::node_tool;

const OLDEST_NODE: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Fine,
    /// Some commands can do without it.
    Doubtful,
    Broken,
}

pub struct Verdict {
    pub subject: &'static str,
    pub health: Health,
    pub detail: String,
    pub next_step: Option<String>,
}

impl Verdict {
    pub fn of(subject: &'static str, found: Result<String>) -> Self {
        match found {
            Ok(detail) => Self { subject, health: Health::Fine, detail, next_step: None },
            Err(error) => Self {
                subject,
                health: Health::Broken,
                detail: error.to_string(),
                next_step: Some(error.next_step()),
            },
        }
    }

    fn doubt(subject: &'static str, detail: String, next_step: &str) -> Self {
        Self { subject, health: Health::Doubtful, detail, next_step: Some(next_step.to_owned()) }
    }
}

pub async fn examine(project: &Project, arguments: &RunnerArguments) -> Vec<Verdict> {
    let mut all = vec![
        Verdict::of("stored files", stored_files(&project.root)),
        Verdict::of("node", node().await),
    ];
    if all[1].health == Health::Broken {
        return all;
    }
    let (mut selected, installation) =
        (Selected::default(), Installation::find(&project.root).await.ok().flatten());
    match &project.config_file {
        None => all.push(Verdict::doubt(
            "playwright",
            "there is no Playwright config here".to_owned(),
            "`tenure graduate` sets up a project; `record` and `heal` need your own.",
        )),
        Some(file) => match configured(file, arguments).await {
            Ok((detail, own, has_web_server)) => {
                all.push(Verdict::of("playwright", Ok(detail)));
                all.push(app(&own, has_web_server));
                selected = own;
            }
            Err(error) => all.push(Verdict::of("playwright", Err(error))),
        },
    }
    all.extend(
        browser(&project.root, &selected, installation.as_ref())
            .await
            .unwrap_or_else(|error| vec![Verdict::of("browser", Err(error))]),
    );
    all
}

async fn node() -> Result<String> {
    let output =
        node_tool("node")?.arg("--version").output().await.map_err(|_| Error::NoNode("node"))?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let major: Option<u32> =
        version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok());
    major
        .filter(|major| *major >= OLDEST_NODE)
        .map(|_| version)
        .ok_or(Error::NoNode("a recent node"))
}

async fn configured(file: &Path, arguments: &RunnerArguments) -> Result<(String, Selected, bool)> {
    let runner = Runner::new(file).await?;
    let config = Config::load(&runner, "any.spec.ts").await?;
    let detail = format!(
        "{}, and {} loads",
        runner.installation.version,
        file.file_name().unwrap_or_default().display()
    );
    Ok((detail, config.for_chains(&arguments.projects)?, config.has_web_server))
}

fn app(selected: &Selected, has_web_server: bool) -> Verdict {
    let Some(origin) = selected.options.base_url.as_deref().and_then(url::origin) else {
        return Verdict::doubt(
            "app",
            "the config has no baseURL".to_owned(),
            "Set one: generated tests have relative URLs.",
        );
    };
    match project::check_listening(&origin) {
        _ if has_web_server => {
            Verdict::of("app", Ok(format!("the config's webServer starts it at {origin}")))
        }
        _ if !url::is_local(&origin) => {
            Verdict::of("app", Ok(format!("{origin}, which was not contacted")))
        }
        Ok(()) => Verdict::of("app", Ok(format!("{origin} listens"))),
        Err(error) => Verdict::doubt("app", error.to_string(), "Start it before a run."),
    }
}

async fn browser(
    root: &Path,
    selected: &Selected,
    installation: Option<&Installation>,
) -> Result<Vec<Verdict>> {
    let options = &selected.options.launch_options;
    let executable =
        find_executable(options.executable_path.as_deref(), Installation::browser(root)).await?;
    let browser = Browser::launch(&executable, options).await?;
    let mut all = vec![Verdict::of("browser", Ok(format!("{} starts", executable.path.display())))];
    let Some(installation) = installation else { return Ok(all) };
    if !executable.is_playwrights
        && options.executable_path.is_none()
        && !selected.all_options.contains_key("connectOptions")
        && !selected.all_options.contains_key("channel")
        && !Installation::browser(root).await.is_some_and(|path| path.exists())
    {
        let next_step =
            "Run `npx playwright install chromium`, or set launchOptions.executablePath.";
        all.push(Verdict::doubt(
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
            Verdict::of("selectors", Ok("Playwright's own engine passes its self-test".to_owned()))
        }
        Err(_) => {
            let detail = format!(
                "this Playwright's engine is unknown, so that of {} will be installed and used",
                Installation::PINNED
            );
            Verdict::doubt("selectors", detail, "Upgrade tenure.")
        }
    });
    Ok(all)
}

fn stored_files(root: &Path) -> Result<String> {
    let (baseline, repairs) = (Baseline::load(root)?, Repairs::of(root));
    let pending = repairs.rejected().and(repairs.precedents()).and(repairs.pending())?.len();
    Ledger::names(root).iter().try_for_each(|name| Ledger::open(root, name, false).map(drop))?;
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
        counted(baseline.locators(), "locator"),
        counted(pending, "pending repair")
    ))
}
