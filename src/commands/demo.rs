//! `tenure demo`: serves the example shop, graduates its recording, redesigns the shop and heals
//! the test, with nothing else to start.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tenure_core::text::pattern;
use tenure_core::timeouts;

use crate::commands::dashboard;
use crate::commands::graduate::{GraduateOptions, GraduateReport, graduate};
use crate::commands::heal::{HealMode, HealReport, heal};
use crate::commands::ingest::{IngestOverrides, ingest};
use crate::runtime::playwright::{self, RunPlan, RunnerArguments, TestStatus};
use crate::runtime::suite::Suite;
use crate::store::history::{History, Stability, TestTiming};
use crate::sys::error::{Error, Result};
use crate::sys::process::{OutputLog, ProcessGroup, node_command};
use crate::sys::ui::Ui;
use crate::sys::{files, temp};

const FILES: [(&str, &str); 3] = [
    ("shop/server.mjs", include_str!("../../examples/shop/server.mjs")),
    ("shop/pages.mjs", include_str!("../../examples/shop/pages.mjs")),
    (RECORDING, include_str!("../../examples/shop/order-a-kettle/session.md")),
];
const RECORDING: &str = "shop/order-a-kettle/session.md";

const REPORT: &str = "tenure-report.html";
const PASSWORD: (&str, &str) = ("ADA_PASSWORD", "tea-at-four-1843");

pub enum DemoEvent {
    Message(String),
    Graduated(Box<GraduateReport>),
    Healed(Box<HealReport>),
}

pub async fn run(
    folder: Option<&Path>,
    ui: &dyn Ui,
    mut tell: impl FnMut(DemoEvent),
) -> Result<()> {
    let folder = &create_demo_folder(folder)?;
    for (name, content) in FILES {
        files::write(&folder.join(name), content)?;
    }
    let history = History {
        folder: folder.join(".tenure/history"),
        root: folder.clone(),
        ..History::default()
    };
    seed_history(&folder.join(RECORDING), &history, &mut tell)?;
    let (_shop, origin) = serve_shop(folder).await?;
    ui.announce(&format!(
        "Serving the example shop on {origin}, and graduating {}",
        folder.join(RECORDING).display()
    ));
    let reset = |edition: &str| Some(format!("node shop/server.mjs --reset {origin} {edition}"));
    let mut options = GraduateOptions::new(folder);
    options.environment.base_url = Some(origin.clone());
    options.environment.reset = reset("first");
    let graduated = graduate(&folder.join(RECORDING), &options, &[], ui).await?;
    history.save_test_timing(
        &graduated.name,
        TestTiming { seconds: (graduated.seconds * 10.0).round() / 10.0 },
    )?;
    tell(DemoEvent::Graduated(graduated.into()));

    // A missing button fails its own step, so the test as a whole may take long on a busy machine.
    let config = folder.join("playwright.config.ts");
    files::write(
        &config,
        files::read_text(&config)?.replace("use: {", "use: {\n    actionTimeout: 7000,"),
    )?;
    let on = |edition: &str| playwright::SuiteOptions {
        folder: folder.clone(),
        reset: reset(edition),
        runner: RunnerArguments::parse(&["--timeout=120000".to_owned()]),
        environment: vec![
            (PASSWORD.0.to_owned(), PASSWORD.1.to_owned()),
            ("BASE_URL".to_owned(), origin.clone()),
        ],
        ..playwright::SuiteOptions::default()
    };
    let redesigned = on("redesigned");
    ui.announce("Redesigning the shop, and running the test");
    let results = Suite::open(&redesigned, ui).await?.run(&RunPlan::default()).await?;
    let red = results.tests.iter().find(|test| test.status == TestStatus::Failed);
    let sought = red.and_then(|test| pattern!("waiting for (.*)").captures(&test.error));
    let sought = sought.ok_or_else(|| demo_error("the redesign did not break a locator"))?;
    tell(DemoEvent::Message(format!(
        "The shop is redesigned, and the test fails: it waits for {}.\n\n$ tenure heal --write",
        &sought[1]
    )));
    let healed = heal(&redesigned, HealMode { writes: true, ..HealMode::default() }, ui).await?;
    let is_green = healed.is_fully_healed();
    tell(DemoEvent::Healed(healed.into()));
    is_green.then_some(()).ok_or_else(|| demo_error("the test was not healed"))?;

    tell(DemoEvent::Message(
        "Now a real bug: the \"Place order\" button is gone.\n\n$ tenure heal --write".to_owned(),
    ));
    let healed = heal(&on("broken"), HealMode { writes: true, ..HealMode::default() }, ui).await?;
    let is_red = healed.failed == 1 && healed.repairs.iter().all(|each| each.repair.held.is_some());
    tell(DemoEvent::Healed(healed.into()));
    is_red.then_some(()).ok_or_else(|| demo_error("the test did not stay red"))?;
    files::write(&folder.join(REPORT), dashboard::render(&history)?.html)?;
    tell(DemoEvent::Message(next_steps(folder, &origin)));
    Ok(())
}

/// Fills the history by ingesting the same recording once for each recent night.
fn seed_history(
    recording: &Path,
    history: &History,
    tell: &mut impl FnMut(DemoEvent),
) -> Result<()> {
    let nights = i64::from(history.rule.days);
    tell(DemoEvent::Message(format!(
        "An agent orders a kettle every night. Here one recording stands in for {nights} of them."
    )));
    for night in 1..=nights {
        let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * (nights - night));
        let flow = ingest(
            recording,
            &IngestOverrides { time: Some(time), ..IngestOverrides::default() },
            history,
        )?
        .flow;
        if night % 7 == 0 || night == 1 {
            let stability = Stability::evaluate(&history.runs(&flow)?, &history.rule, time, false);
            tell(DemoEvent::Message(format!(
                "Night {night}: {flow} is {}: {}",
                stability.state.as_str(),
                stability.reason
            )));
        }
    }
    Ok(())
}

fn demo_error(how: &str) -> Error {
    Error::Playwright(format!("the demo failed: {how}"))
}

fn next_steps(folder: &Path, origin: &str) -> String {
    let port = origin.rsplit(':').next().unwrap_or_default();
    let (server, variable) = (format!("node shop/server.mjs {port} redesigned"), PASSWORD.0);
    let commands = match cfg!(windows) {
        true => format!("start {server}\n  set {variable}=...\n  npx playwright test"),
        false => format!("{server} &\n  {variable}=... npx playwright test"),
    };
    format!(
        "The test stays red, as it should. It is a plain Playwright project; to run it yourself, \
        with the password in shop/server.mjs:\n  cd {}\n  {commands}\nThe dashboard is {REPORT} there.",
        folder.display(),
    )
}

/// Creates the demo's folder. Its package.json stops the project search from going higher.
fn create_demo_folder(named: Option<&Path>) -> Result<PathBuf> {
    let folder = match named {
        Some(folder) if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(Error::Usage(format!(
                "{} is not empty; the demo needs a folder of its own",
                folder.display()
            )));
        }
        Some(folder) => std::path::absolute(folder).map_err(Error::file("create", folder))?,
        None => temp::kept_folder("tenure-demo-")?,
    };
    files::write(&folder.join("package.json"), "{\n  \"private\": true\n}\n")?;
    Ok(folder)
}

async fn serve_shop(folder: &Path) -> Result<(ProcessGroup, String)> {
    let mut node = node_command("node")?;
    let log = OutputLog::attach(node.args(["shop/server.mjs", "0"]).current_dir(folder))?;
    let mut shop = ProcessGroup::spawn(&mut node, Duration::ZERO)
        .map_err(Error::file("run node in", folder))?;
    let deadline = Instant::now() + timeouts::PROGRAM_START;
    while matches!(shop.child.try_wait(), Ok(None)) && Instant::now() < deadline {
        if let Some(announced) = pattern!(r"(http://[\d.:]+)\n").captures(&log.text()) {
            return Ok((shop, announced[1].to_owned()));
        }
        tokio::time::sleep(timeouts::POLL).await;
    }
    Err(Error::Unreachable { origin: "the example shop".to_owned(), cause: log.tail() })
}
