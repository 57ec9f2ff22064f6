//! `--live`.

use serde_json::json;

use super::{commit, git, places, report, repository, spec};
use crate::healing::quick_project;
use crate::support::{Site, assert_has};

#[test]
fn locators_that_match_nothing_or_too_much_are_reported_with_what_was_seen_to_work() {
    let site = Site::new(
        "<button>Save</button><section aria-label=Kettle><button>Edit</button></section><section aria-label=Teapot><button>Edit</button></section><b id=sum>60</b>",
    );
    let project = quick_project(&site);
    let test = |name: &str, body: &str| {
        format!(
            "test('{name}', async ({{ page }}) => {{ await page.goto('/'); {body}; await expect(page).toHaveURL('/'); }});\n"
        )
    };
    project.write(
        "pages/home.ts",
        "export const save = (page) => page.getByRole('link', { name: 'Save' });\n",
    );
    let tests = [
        test("moved", "await save(page).click()"),
        test("doubled", "await page.getByRole('button', { name: 'Edit' }).click()"),
        test("gone", "await page.getByRole('checkbox', { name: 'Gift wrap' }).check()"),
        test("bug", "await expect(page.locator('#sum')).toHaveText('50')"),
        test("absent", "await expect(page.getByRole('dialog')).toBeHidden()"),
    ];
    project.write("tests/flow.spec.ts", format!("import {{ expect, test }} from '@playwright/test';\nimport {{ save }} from '../pages/home';\n{}", tests.concat()));
    project.write(
        "tests/other.spec.ts",
        spec("await page.goto('/'); await page.evaluate(() => hit('other'));"),
    );
    let before = project.files();

    let checked = report(&project, &["check", "--live", "pages"], 1);
    let expected = [
        "pages/home.ts:1 broken-locator",
        "tests/flow.spec.ts:4 broken-locator",
        "tests/flow.spec.ts:5 broken-locator",
        "tests/flow.spec.ts:6 failed-test",
    ];
    assert_eq!(places(&checked), expected);
    let [moved, doubled, gone] = [0, 1, 2].map(|index| &checked["findings"][index]);
    assert_eq!(moved["suggestion"], "page.getByRole('button', { name: 'Save' })");
    assert_has(doubled["message"].as_str().unwrap(), "matches 2 elements");
    assert_has(doubled["suggestion"].as_str().unwrap(), "Kettle");
    assert_has(doubled["alternatives"][0].as_str().unwrap(), "Teapot");
    assert_has(gone["message"].as_str().unwrap(), "matches nothing");
    assert_eq!((&gone["suggestion"], &checked["summary"]["tests_run"]), (&json!(null), &json!(5)));
    assert_eq!((site.received(), project.files()), (vec![], before));
}

#[test]
fn the_staged_text_is_what_runs_and_a_commit_that_affects_no_test_runs_none() {
    let site = Site::new("<button onclick=hit('staged')>Save</button>");
    let project = repository(quick_project(&site));
    let clicking = |name: &str| {
        spec(&format!(
            "await page.goto('/'); await page.getByText('{name}').click(); await expect(page.getByText('Done')).toBeVisible();"
        ))
    };
    project.write("tests/other.spec.ts", clicking("Nothing"));
    commit(&project).exits(0);
    project.write("README.md", "A shop.");
    git(&project, "add -A");
    assert_has(&project.tenure(&["check", "--staged", "--live"]).exits(0), "ran 0 tests");

    project.write("tests/flow.spec.ts", clicking("Save"));
    git(&project, "add -A");
    project.write("tests/flow.spec.ts", clicking("Unsaved"));
    assert_has(
        &project.tenure(&["check", "--staged", "--live"]).exits(0),
        "ran 1 test: no findings",
    );
    assert_eq!(site.received(), ["staged"]);
}
