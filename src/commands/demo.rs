//! `tenure demo`: serves the example shop, graduates its recording, redesigns the shop and heals
//! the test, with nothing else to start.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tenure_core::text::pattern;

use crate::commands::dashboard;
use crate::commands::graduate::{Graduated, Options, graduate};
use crate::commands::heal::{Healed, Mode, heal};
use crate::commands::ingest::{Given, ingest};
use crate::runtime::playwright::{self, Plan, Status, Suite};
use crate::runtime::project::RunnerArguments;
use crate::store::history::{History, Script, Standing};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{Group, Log, node_tool};
use crate::sys::ui::Audience;

const FILES: [(&str, &str); 3] = [
    ("shop/server.mjs", include_str!("../../examples/shop/server.mjs")),
    ("shop/pages.mjs", include_str!("../../examples/shop/pages.mjs")),
    (RECORDING, include_str!("../../examples/shop/order-a-kettle/session.md")),
];
const RECORDING: &str = "shop/order-a-kettle/session.md";

const REPORT: &str = "tenure-report.html";
const PASSWORD: (&str, &str) = ("ADA_PASSWORD", "tea-at-four-1843");

pub enum Act {
    Told(String),
    Graduated(Box<Graduated>),
    Healed(Box<Healed>),
}

pub async fn run(
    folder: Option<&Path>,
    audience: &dyn Audience,
    mut tell: impl FnMut(Act),
) -> Result<()> {
    let folder = &workplace(folder)?;
    for (name, content) in FILES {
        files::write(&folder.join(name), content)?;
    }
    let history = History {
        folder: folder.join(".tenure/history"),
        root: folder.clone(),
        ..History::default()
    };
    ripen(&folder.join(RECORDING), &history, &mut tell)?;
    let (_shop, origin) = serve(folder).await?;
    audience.announce(&format!(
        "Serving the example shop on {origin}, and graduating {}",
        folder.join(RECORDING).display()
    ));
    let reset = |edition: &str| Some(format!("node shop/server.mjs --reset {origin} {edition}"));
    let options =
        Options { base_url: Some(origin.clone()), reset: reset("first"), ..Options::new(folder) };
    let graduated = graduate(&folder.join(RECORDING), &options, &[], audience).await?;
    history.note_script(
        &graduated.name,
        Script { seconds: (graduated.seconds * 10.0).round() / 10.0 },
    )?;
    tell(Act::Graduated(graduated.into()));

    // The steps of a small shop need less than Playwright's 30 s.
    let on = |edition: &str| playwright::Options {
        folder: folder.clone(),
        reset: reset(edition),
        runner: RunnerArguments::parse(&["--timeout=9000".to_owned()]),
        environment: vec![
            (PASSWORD.0.to_owned(), PASSWORD.1.to_owned()),
            ("BASE_URL".to_owned(), origin.clone()),
        ],
        ..playwright::Options::default()
    };
    let redesigned = on("redesigned");
    audience.announce("Redesigning the shop, and running the test");
    let results = Suite::open(&redesigned, audience).await?.run(&Plan::default()).await?;
    let red = results.tests.iter().find(|test| test.status == Status::Failed);
    let sought = red.and_then(|test| pattern!("waiting for (.*)").captures(&test.error));
    let sought = sought.ok_or_else(|| astray("the redesign did not break a locator"))?;
    tell(Act::Told(format!(
        "The shop is redesigned, and the test fails: it waits for {}.\n\n$ tenure heal --write",
        &sought[1]
    )));
    let healed = heal(&redesigned, Mode { writes: true, ..Mode::default() }, audience).await?;
    let is_green = healed.leaves_nothing();
    tell(Act::Healed(healed.into()));
    is_green.then_some(()).ok_or_else(|| astray("the test was not healed"))?;

    tell(Act::Told(
        "Now a real bug: the \"Place order\" button is gone.\n\n$ tenure heal --write".to_owned(),
    ));
    let healed = heal(&on("broken"), Mode { writes: true, ..Mode::default() }, audience).await?;
    let is_red = healed.failed == 1 && healed.repairs.is_empty();
    tell(Act::Healed(healed.into()));
    is_red.then_some(()).ok_or_else(|| astray("the test did not stay red"))?;
    files::write(&folder.join(REPORT), dashboard::render(&history)?.html)?;
    tell(Act::Told(next_steps(folder, &origin)));
    Ok(())
}

/// The one recording stands in for a run on each of the last nights.
fn ripen(recording: &Path, history: &History, tell: &mut impl FnMut(Act)) -> Result<()> {
    let nights = i64::from(history.rule.days);
    tell(Act::Told(format!(
        "An agent orders a kettle every night. Here one recording stands in for {nights} of them."
    )));
    for night in 1..=nights {
        let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * (nights - night));
        let flow =
            ingest(recording, &Given { time: Some(time), ..Given::default() }, history)?.flow;
        if night % 7 == 0 || night == 1 {
            let standing = Standing::of(&history.runs(&flow)?, &history.rule, time, false);
            tell(Act::Told(format!(
                "Night {night}: {flow} is {}: {}",
                standing.state.word(),
                standing.reason
            )));
        }
    }
    Ok(())
}

fn astray(how: &str) -> Error {
    Error::Playwright(format!("the demo went astray: {how}"))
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

/// The package.json keeps the search for a Playwright project from going above it.
fn workplace(named: Option<&Path>) -> Result<PathBuf> {
    let folder = match named {
        Some(folder) if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(Error::Usage(format!(
                "{} is not empty; the demo needs a folder of its own",
                folder.display()
            )));
        }
        Some(folder) => std::path::absolute(folder).map_err(Error::file("create", folder))?,
        None => {
            let created = tempfile::Builder::new().prefix("tenure-demo-").tempdir();
            created.map_err(Error::file("write in", &std::env::temp_dir()))?.keep()
        }
    };
    files::write(&folder.join("package.json"), "{\n  \"private\": true\n}\n")?;
    Ok(folder)
}

async fn serve(folder: &Path) -> Result<(Group, String)> {
    let mut node = node_tool("node")?;
    let log = Log::attach(node.args(["shop/server.mjs", "0"]).current_dir(folder))?;
    let mut shop =
        Group::spawn(&mut node, Duration::ZERO).map_err(Error::file("run node in", folder))?;
    let deadline = Instant::now() + Duration::from_secs(30);
    while matches!(shop.child.try_wait(), Ok(None)) && Instant::now() < deadline {
        if let Some(announced) = pattern!(r"(http://[\d.:]+)\n").captures(&log.text()) {
            return Ok((shop, announced[1].to_owned()));
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Err(Error::Unreachable { origin: "the example shop".to_owned(), cause: log.tail() })
}
