//! `tenure report` and `review --open`, in a real browser.

use std::path::Path;

use serde_json::{Value, json};

use super::days_ago;
use crate::healing::{quick_project, report};
use crate::support::{Run, Site, Workspace, assert_has};

const HOSTILE: &str = "</p><img src=x onerror=document.title='owned'>{{ 7 * 7 }}";

const LOOK: &str = "const { chromium } = require('@playwright/test');
(async () => {
  const browser = await chromium.launch({ executablePath: process.env.CHROME_PATH });
  const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
  await page.goto(require('url').pathToFileURL(process.argv[1]).href);
  console.log(JSON.stringify(await page.evaluate(() => ({
    title: document.title,
    text: document.body.innerText,
    days: [...document.querySelectorAll('[role=img]')].map((day) => day.title).join('; '),
    pictures: [...document.images].map((image) => image.naturalWidth),
    overflows: document.documentElement.scrollWidth > innerWidth,
  }))));
  await browser.close();
})()";

fn look(project: &Workspace, file: &str) -> Value {
    let output = project.command(Path::new("node")).args(["-e", LOOK, file]).output();
    serde_json::from_str(&Run::from(output.unwrap()).exits(0)).unwrap()
}

#[test]
fn one_rename_in_two_files_is_shown_once_and_its_other_candidate_can_be_picked() {
    let site = Site::new("<button>Export &lt;b&gt;all</button><button>Export page</button>");
    let mut project = quick_project(&site);
    let source = "import { test } from '@playwright/test';
test('a', async ({ page }) => { await page.goto('/'); await page.getByRole('button', { name: 'Export all rows' }).click(); });\n";
    let files = ["tests/a.spec.ts", "tests/b.spec.ts"];
    files.iter().for_each(|file| project.write(file, source));
    let healed = report(&project, &["heal", "--write"], 1);
    let [repair] = &healed["repairs"].as_array().unwrap()[..] else { panic!("{healed}") };
    let id = repair["id"].as_str().unwrap();

    // Whoever runs the tests wants no window.
    let path = std::env::var("PATH").unwrap();
    project.set("PATH", "");
    assert_has(&project.tenure(&["review", "--open"]).exits(1), "Also at tests/b.spec.ts:2");
    project.set("PATH", &path);
    let seen = look(&project, ".tenure/local/review.html");
    assert_eq!((&seen["pictures"], &seen["overflows"]), (&json!([1280]), &json!(false)));
    for part in [
        "+ page.getByRole('button', { name: 'Export <b>all' })",
        &format!("--pick {id} 2"),
        "is now",
    ] {
        assert_has(seen["text"].as_str().unwrap(), part);
    }

    assert_has(&project.tenure(&["review", "--pick", id, "3"]).exits(2), "no such candidate");
    project.tenure(&["review", "--pick", id, "2"]).exits(0);
    for file in files {
        assert_eq!(project.read(file), source.replace("all rows", "page"));
    }
}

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

    let seen = look(&project, "tenure-report.html");
    assert_eq!(
        (&seen["title"], &seen["pictures"], &seen["overflows"]),
        (&json!("tenure report"), &json!([1280, 1280]), &json!(false))
    );
    for part in [
        HOSTILE,
        "Green days: 0 (14 needed)",
        "41.5 s\t9000",
        "+ page.getByRole('button', { name: 'Save' })",
        "written",
    ] {
        assert_has(seen["text"].as_str().unwrap(), part);
    }
    assert_has(seen["days"].as_str().unwrap(), "0 of 1 green");
}
