//! What `check` makes of a whole suite: its helpers, settings, accepted findings and fixes.

use super::{found, project, report, spec};
use crate::support::{Site, Workspace, assert_has};

#[test]
fn helpers_and_other_tests_count_even_when_one_file_is_checked() {
    let project = project();
    project.write("pages/base.ts", "import { expect } from '@playwright/test';\nexport const settled = (page) => expect(page).toHaveTitle('A');\n");
    project.write(
        "pages/cart.ts",
        "import { settled } from './base';\nexport class Cart {\n  constructor(page) { this.page = page; this.toast = page.getByText('Added'); this.gone = page.getByText('Typo'); }\n  \
         async pay() { await settled(this.page); }\n  async open() { await this.page.goto('/'); }\n}\n",
    );
    project.write("tests/other.spec.ts", spec("await expect(cart.toast).toBeVisible();"));
    project.write(
        "tests/flow.spec.ts",
        "import { expect, test } from './fixtures';\ntest('a', async ({ cart }) => { await cart.pay(); });\ntest('b', async ({ cart }) => { await cart.open(); });\n\
         test('c', async ({ cart }) => {\n  await expect(cart.toast).toBeHidden();\n  await expect(cart.gone).toBeHidden();\n});\n",
    );
    let expected = ["tests/flow.spec.ts:3 no-assertion", "tests/flow.spec.ts:6 never-matched"];
    assert_eq!(found(&project, &[], 0), expected);
    assert_eq!(found(&project, &["tests/flow.spec.ts"], 0), expected);
}

#[test]
fn what_one_thread_learns_excuses_what_another_finds() {
    let project = project();
    (0..250).for_each(|index| project.write(&format!("tests/m{index}.spec.ts"), spec("")));
    project.write("tests/a.spec.ts", spec("await expect(page.getByText('Far')).toBeHidden();\nawait expect(page.getByText('Nowhere')).toBeHidden();"));
    project.write("tests/z.spec.ts", spec("await page.getByText('Far').click({ force: true });"));
    assert_eq!(
        found(&project, &[], 0),
        ["tests/a.spec.ts:4 never-matched", "tests/z.spec.ts:3 force"]
    );
}

#[test]
fn only_errors_fail_and_the_settings_say_which_those_are() {
    let project = project();
    project.write(
        "tests/flow.spec.ts",
        spec("await page.locator('//a').click();\nawait page.waitForTimeout(1);"),
    );
    project.write("tests/vendor/a.spec.ts", spec("page.locator('[');"));
    assert_eq!(found(&project, &["--quiet"], 1), ["tests/vendor/a.spec.ts:3 invalid-selector"]);
    assert_eq!(found(&project, &["tests/flow.spec.ts"], 0).len(), 2);
    assert_eq!(found(&project, &["tests/flow.spec.ts", "--deny-warnings"], 1).len(), 2);

    project.write(
        "tenure.toml",
        "[check]\nexclude = ['vendor/']\n[check.rules]\nxpath = 'error'\nsleep = 'off'\n",
    );
    assert_eq!(found(&project, &[], 1), ["tests/flow.spec.ts:3 xpath"]);
    project.write("tenure.toml", "[check.rules]\nxpaht = 'error'\n");
    assert_has(&project.tenure(&["check"]).exits(2), "tenure.toml:2: there is no rule \"xpaht\"");
}

#[test]
fn accepted_findings_may_move_and_only_new_ones_fail() {
    let (project, old) = (project(), "page.locator('[');\npage.locator('//a');");
    project.write("tests/flow.spec.ts", spec(old));
    assert_has(&project.tenure(&["check", "--accept"]).exits(0), "accepted 2 findings");
    assert_has(&project.read(".tenure/known/tests/flow.spec.ts.json"), "\"version\": 1");

    project.write("tests/flow.spec.ts", spec(&format!("\n\n  {}", old.replace('\'', "\""))));
    assert_eq!(found(&project, &[], 0), [""; 0]);
    std::fs::rename(project.path("tests/flow.spec.ts"), project.path("tests/moved.spec.ts"))
        .unwrap();
    assert_eq!(found(&project, &[], 0), [""; 0]);
    project.write("tests/moved.spec.ts", spec(&format!("{old}\npage.locator('[');")));
    assert_eq!(found(&project, &[], 1), ["tests/moved.spec.ts:5 invalid-selector"]);
}

#[test]
fn a_fix_keeps_the_meaning_and_the_baseline_and_an_edit_by_hand_is_noticed() {
    let site = Site::new(
        "<button data-testid=save data-qa=go onclick=hit('save')>Save</button><b onclick=hit('b')>It's on</b>",
    );
    let project = Workspace::new(&site);
    let kept = "await page.locator('text=\"Save\"').hover();\nawait page.locator('[data-qa=go]').hover();\nawait page.getByRole('button', { name: 'Save' }).hover();";
    let source = |test_id: &str, text: &str| {
        let statements = format!(
            "await page.goto('/');\nawait page.{test_id}.click(); // é\nawait page.{text}.click();\n{kept}"
        );
        format!("\u{feff}{}", spec(&statements).replace('\n', "\r\n"))
    };
    project.write(
        "tests/flow.spec.ts",
        source("locator('[data-testid=save]')", "locator(\"text=it's\")"),
    );
    project.tenure(&["record"]).exits(0);
    assert_eq!(report(&project, &["check", "--fix"], 0)["summary"]["fixed"], 2);
    assert_eq!(project.test(), source("getByTestId('save')", "getByText(\"it's\")"));
    assert_eq!(found(&project, &[], 0), [""; 0]);
    site.reset();
    project.playwright().exits(0);
    assert_eq!(site.received(), ["save", "b"]);

    project.write("tests/flow.spec.ts", project.test().replace("name: 'Save'", "name: 'Save all'"));
    assert_eq!(found(&project, &[], 0), ["tests/flow.spec.ts:8 changed-locator"]);
    project.configure("", "testIdAttribute: 'data-qa'");
    project.write("tests/flow.spec.ts", source("locator('[data-testid=save]')", "getByText('on')"));
    project.tenure(&["check", "--fix"]).exits(0);
    assert_has(&project.test(), "locator('[data-testid=save]')");
    assert_has(&project.test(), "getByTestId('go')");
}
