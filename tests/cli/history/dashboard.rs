//! `tenure report`, in a real browser.

use std::path::Path;

use serde_json::{Value, json};

use super::days_ago;
use crate::healing::quick_project;
use crate::support::{Run, Site, assert_has};

const HOSTILE: &str = "</p><img src=x onerror=document.title='owned'>{{ 7 * 7 }}";

const LOOK: &str = "const { chromium } = require('@playwright/test');
(async () => {
  const browser = await chromium.launch({ executablePath: process.env.CHROME_PATH });
  const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
  await page.goto(require('url').pathToFileURL('tenure-report.html').href);
  console.log(JSON.stringify(await page.evaluate(() => ({
    title: document.title,
    text: document.body.innerText,
    days: [...document.querySelectorAll('[role=img]')].map((day) => day.title).join('; '),
    pictures: [...document.images].map((image) => image.naturalWidth),
    overflows: document.documentElement.scrollWidth > innerWidth,
  }))));
  await browser.close();
})()";

#[test]
fn it_shows_runs_and_heals_and_what_pages_said_stays_text() {
    let site = Site::new("<button>Save</button>");
    site.page(
        "/secret",
        "<input type=password aria-label=Password oninput=say(value)><button>Next</button>",
    );
    let project = quick_project(&site);
    project
        .chain(json!([["navigate", { "url": "/" }], ["verify_text_visible", { "text": "Save" }]]));
    project
        .tenure(&[
            "ingest",
            "flow/chain.json",
            "--time",
            &days_ago(1),
            "--duration",
            "41.5",
            "--tokens",
            "9000",
            "--goal",
            HOSTILE,
        ])
        .exits(0);
    project.write(
        "tests/flow.spec.ts",
        "import { test } from '@playwright/test';\ntest('a', async ({ page }) => {\nawait page.goto('/');\nawait page.getByRole('link', { name: 'Save' }).click();\n\
         await page.goto('/secret');\nawait page.getByLabel('Password').fill('pl4nted-9');\nawait page.getByRole('link', { name: 'Next' }).click();\n});\n",
    );
    project.tenure(&["heal", "--write"]).exits(0);
    assert_has(&project.tenure(&["report"]).exits(0), "1 flow and 2 heals");

    let looked =
        Run::from(project.command(Path::new("node")).args(["-e", LOOK]).output().unwrap()).exits(0);
    let seen: Value = serde_json::from_str(&looked).unwrap();
    assert_eq!(
        (&seen["title"], &seen["pictures"], &seen["overflows"]),
        (&json!("tenure report"), &json!([1280, 1280]), &json!(false))
    );
    for part in [
        HOSTILE,
        "Green days: 1 (14 needed)",
        "41.5 s\t9000",
        "+ page.getByRole('button', { name: 'Save' })",
        "written",
    ] {
        assert_has(seen["text"].as_str().unwrap(), part);
    }
    assert_has(seen["days"].as_str().unwrap(), "1 of 1 green");
}
