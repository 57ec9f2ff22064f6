//! The baseline's files.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::quick_project;
use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks};

fn baseline(project: &Workspace) -> Vec<(String, String)> {
    let files = project.files().into_iter().filter(|file| file.starts_with(".tenure/baseline/"));
    files.map(|file| (file.clone(), project.read(&file))).collect()
}

/// Its ids, numbers and times differ on every visit, and it repeats what is typed.
fn restless_site() -> Site {
    static VISITS: AtomicUsize = AtomicUsize::new(0);
    let site = Site::new("");
    site.page("/other", "<button>Other</button>").route("/", |_| {
        let n = VISITS.fetch_add(1, Ordering::Relaxed) + 1;
        Reply::page(format!(
            "<h1>Order #{n}417 at 09:{n}0</h1><label>Name <input id=field-{n}931></label>
             <label>Secret <input type=password onchange=say(this.value)></label>
             <a class=css-{n}a9x2 href=/orders/{n}?token=ab{n}9fe3 onclick=\"say(document.querySelector('input').value); return false\">Inbox ({n})</a>"
        ))
    });
    site
}

#[test]
fn recording_again_changes_no_byte_and_a_partial_or_red_run_loses_nothing() {
    let site = restless_site();
    let mut project = quick_project(&site);
    project.write(
        "tests/flow.spec.ts",
        "import { expect, test } from '@playwright/test';
test('restless', async ({ page }) => {
  const name = Math.random().toString(36).slice(2).replace(/\\d/g, 'x');
  await page.goto('/');
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Secret').fill('opensesame');
  await page.getByRole('link', { name: 'Inbox' }).click();
  await expect(page.getByText(name)).toBeVisible();
  await expect(page.locator('p').first()).toHaveText(/^open/);
});",
    );
    project.write("tests/other.spec.ts", "import { test } from '@playwright/test';\ntest('other', async ({ page }) => { await page.goto('/other'); await page.click('button'); });");
    assert_has(&project.tenure(&["record"]).exits(0), "the baseline has 6 locators");
    let first = baseline(&project);
    for (_, text) in &first {
        ["opensesame", "127.0.0.1", "css-", "9fe3"]
            .iter()
            .for_each(|part| assert_lacks(text, part));
    }

    let elsewhere = restless_site();
    elsewhere.page("/other", "");
    project.origin = elsewhere.origin.clone();
    project.configure("workers: 1", "actionTimeout: 1500");
    assert_has(&project.tenure(&["record"]).exits(1), "other.spec.ts › other");
    assert_eq!(baseline(&project), first);

    std::fs::remove_file(project.path("tests/other.spec.ts")).unwrap();
    project.tenure(&["record", "flow"]).exits(0);
    assert_eq!(baseline(&project), first);
    project.tenure(&["record"]).exits(0);
    assert_eq!(baseline(&project), first[..1]);
}
