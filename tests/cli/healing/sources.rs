//! Where edits land, in a TypeScript suite that spells its locators in every way.

use super::{quick_project, report};
use crate::support::{Site, Workspace, assert_has};

const PAGE: &str = "<nav><button>Alpha</button><button>Beta</button><button>Gamma</button><button>Delta (2)</button></nav>\
    <p id=item-7 class=entry>Seven</p><p id=item-8 class=entry>Eight</p><b class=total>9</b><i class=tax>1</i>\
    <div class=box><em class=note>Note</em></div><u class=one>1</u><u class=two>2</u><s class=passed>P</s>\
    <button data-qa=okButton>OK</button><q class=either>Q</q><button onclick=hit('x')>Log out</button>";

/// `«old|new»` marks each edit. Every other byte must stay.
const FILES: [(&str, &str); 5] = [
    (
        "lib/selectors.ts",
        "\u{feff}// セレクタ 😀\r\nexport const SEL = { total: \"«span|».total\", leave: '«a#logout|button:has-text(\"Log out\")»' } as const;\r\n\
         export enum Extra { Tax = `«span|».tax` }\r\nexport const item = (id: number) => `«div|»#item-${id}`;\r\n",
    ),
    ("lib/index.ts", "export * from './selectors.js';\n"),
    (
        "lib/home.ts",
        "import type { Locator, Page } from '@playwright/test';
export class Home {
  later!: Locator;
  constructor(readonly page: Page, readonly ok = page.getByTestId('«ok|okButton»'), private root = '«section|».box') {}
  open() { this.later = this.page.getByRole(\"«link|button»\", { name: \"Gamma\" }); }
  tab = (name: string) => this.page.getByRole('«link|button»', { name });
  note(within?: Locator) { /* é😀 */ return (within ?? this.page).locator(this.root).locator('«span|».note'); }
  read(selector: string) { return this.page.textContent(selector); }
}
",
    ),
    (
        "tests/flow.spec.ts",
        "import { expect, test } from '@playwright/test';
import { Home } from '../lib/home.js';
import { Extra, item, SEL } from '@lib/index';
const { describe } = test;
describe('forms', () => {
  test(`all ${1 + 1}`, async ({ page }) => {
    await page.goto('/');
    const home = new Home(page);
    home.open();
    for (const name of ['Alpha', 'Beta']) await home.tab(name).click();
    await home.later.click();
    await home.ok.click();
    await expect(home.note()).toHaveText('Note');
    expect(await home.read('«span|».passed')).toBe('P');
    await expect(page.locator(SEL.total)).toHaveText('9');
    await expect(async () => {
      await expect(page.locator(Extra.Tax)).toHaveText('1', { timeout: 300 });
    }).toPass({ timeout: 9000 });
    await expect(page.locator(item(7))).toHaveText('Seven');
    await expect(page.locator(item(8))).toHaveText('Eight');
    for (const first of [true, false]) await page.locator(first ? '«b|».one' : '«i|».two').hover();
    const count = 'Delta \\\\(\\\\d\\\\)';
    await page
      .locator('nav')
      // It has a counter.
      .getByRole('«link|button»', { name: new RegExp(count) })
      .click();
    await page.locator('«span|».either').or(page.locator('.none')).hover();
    await page.click(SEL.leave);
  });
});
",
    ),
    (
        "tests/shared.spec.ts",
        "import { test } from '@playwright/test';
import { Home } from '@lib/home';
test('the same field', async ({ page }) => { await page.goto('/'); await new Home(page).ok.click(); });
test('and again', async ({ page }) => { await page.goto('/'); await new Home(page).ok.hover(); });
",
    ),
];

fn version(source: &str, side: &str) -> String {
    regex::Regex::new("«(.*?)\\|(.*?)»").unwrap().replace_all(source, side).into_owned()
}

#[test]
fn each_edit_lands_once_where_its_selector_is_defined() {
    let site = Site::new(PAGE);
    let project = quick_project(&site);
    project.configure(
        "workers: 1, expect: { timeout: 1000 }",
        "actionTimeout: 1000, testIdAttribute: 'data-qa'",
    );
    project.write(
        "tsconfig.json",
        r#"{ "compilerOptions": { "baseUrl": ".", "paths": { "@lib/*": ["lib/*"] } } }"#,
    );
    FILES.iter().for_each(|(file, source)| project.write(file, version(source, "$1")));
    let report = report(&project, &["heal", "--write"], 0);
    for (file, source) in FILES {
        assert_eq!(project.read(file), version(source, "$2"));
    }
    let shared = report["repairs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|repair| repair["old"] == "page.getByTestId('ok')");
    assert_eq!(shared.unwrap()["tests"].as_array().unwrap().len(), 3);
}

#[test]
fn an_edit_that_fails_a_caller_or_loses_a_parameter_is_only_suggested() {
    let site = Site::new("<a href=#>Export</a>");
    site.page("/new", "<button>Export</button>").page("/rows", "<button id=k9>Open alpha</button>");
    let project = quick_project(&site);
    let source = "import { test } from '@playwright/test';
const exporter = (page) => page.getByRole('link', { name: 'Export' });
test('old page', async ({ page }) => { await page.goto('/'); await exporter(page).click(); });
test('new page', async ({ page }) => { await page.goto('/new'); await exporter(page).click(); });
test('computed', async ({ page }) => { await page.goto('/rows'); await page.locator(['#open', 'alpha'].join('-')).click(); });
";
    project.write("tests/flow.spec.ts", source);
    let text = project.tenure(&["heal", "--write"]).exits(1);
    assert_has(&text, "Suggested: page.getByRole('button', { name: 'Open alpha' })");
    assert_has(&text, "tests/flow.spec.ts:5: no safe edit");
    assert_has(&project.test(), "(page) => page.getByText('Export');");
    assert_has(&text, "2 tests passed and 1 failed");
}

#[test]
fn a_shared_edit_is_tried_on_the_callers_that_the_filter_leaves_out_under_an_old_playwright() {
    let cell = |class: &str, name: &str| {
        format!("<div class='{class}'><button onclick=hit('{name}')>Run</button></div>")
    };
    let site = Site::new("<button class=saveButton>Save</button><b class=cartCount>3</b>");
    site.page(
        "/other",
        "<button class=saveButton onclick=hit('other')>Save</button><i class=helpText>Help</i>",
    );
    site.page("/one", &cell("noteCell", "one")).page("/two", &cell("panel", "two"));
    let project = Workspace::with_old_playwright(&site);
    project.configure("workers: 1", "actionTimeout: 1500");
    let shared = "export const SAVE = '.save-button';\nexport const run = (page) => page.locator('.note-cell');\n";
    project.write("tests/shared.ts", shared);
    let spec = |tests: &[(&str, &str)]| {
        let test = |(path, code): &(&str, &str)| {
            format!(
                "test('{path}', async ({{ page }}) => {{ await page.goto('{path}'); {code} }});\n"
            )
        };
        let imports =
            "import { test } from '@playwright/test';\nimport { SAVE, run } from './shared';\n";
        imports.to_owned() + &String::from_iter(tests.iter().map(test))
    };
    let (save, run) = ("await page.locator(SAVE).click();", "await run(page).click();");
    project.write("tests/a.spec.ts", spec(&[("/", save), ("/one", run)]));
    let other = spec(&[
        ("/other", &format!("{save} await page.locator('.help-text').click();")),
        ("/two", run),
    ]);
    project.write("tests/b.spec.ts", &other);
    project.write("tests/c.spec.ts", "import { test } from '@playwright/test';\ntest('apart', ({ request }) => request.post('/hit', { data: 'apart' }));\n");

    let text = project.tenure(&["heal", "a.spec", "--write"]).exits(1);
    assert_eq!(
        project.read("tests/shared.ts"),
        shared.replace(".save-button", ".saveButton"),
        "{text}"
    );
    assert_has(&text, "proven, for 1 test\n");
    assert_has(&text, "it does not work for tests/b.spec.ts › /two");
    assert_has(&text, "1 test passed and 1 failed");
    assert_eq!(project.read("tests/b.spec.ts"), other);
    let received = site.received();
    assert!(received.contains(&"other".to_owned()) && !received.contains(&"apart".to_owned()));
}
