use super::{PASSWORD, pantry};
use crate::support::{Run, Workspace, assert_has, assert_lacks};

const FIXTURES: &str = r##"import { test as base } from "@playwright/test";
export { expect } from "@playwright/test";
export const test = base.extend({
  page: async ({ page }, use) => {
    await page.goto("/");
    await page.fill("[name=p]", process.env.PANTRY_KEY);
    await page.click("#enter");
    await use(page);
  },
});"##;

const PAGES: &str = r#"export class PantryPage {
  constructor(readonly page) {}
  get keep() { return this.page.getByTestId("keep"); }
}
export class CartPage {
  constructor(page) { this.pay = page.locator("select"); this.total = page.locator(".total"); }
}"#;

#[test]
fn a_test_takes_the_projects_fixtures_page_objects_and_formatter() {
    let site = pantry();
    let mut project = Workspace::new(&site);
    project.set("PANTRY_KEY", PASSWORD);
    project.configure("testDir: 'e2e'", "testIdAttribute: 'data-qa'");
    project.link("prettier-3", "prettier");
    project.write(".prettierrc", r#"{ "tabWidth": 4, "printWidth": 60 }"#);
    project.write("support/fixtures.ts", FIXTURES);
    project.write("support/pages.ts", PAGES);
    project.write(
        "e2e/seed.spec.ts",
        "import { test, expect } from \"../support/fixtures\";\ntest(\"seed\", async () => {});\n",
    );
    let spec = "# Keep\n**File:** `e2e/deep/keep.spec.ts`\n1. Select \"2\" in \"数量\"\n2. Click \"保存\"\n   - expect: \"Done: keep 2\" is shown\n";
    project.write("specs/keep.md", spec);
    project.generate(&[]).exits(0);
    let test = project.read("e2e/deep/keep.spec.ts");
    for part in [
        r#"import { expect, test } from "../../support/fixtures";"#,
        r#"import { PantryPage } from "../../support/pages";"#,
        "await pantryPage.keep.click();",
        r#"page.goto("/list")"#,
    ] {
        assert_has(&test, part);
    }
    assert_lacks(&test, "CartPage");
    let mut node = project.command("node".as_ref());
    let formatted = node.args(["node_modules/prettier/bin/prettier.cjs", "--check", "e2e/deep"]);
    Run::from(formatted.output().unwrap()).exits(0);
}

#[test]
fn a_test_starts_from_the_setup_project_in_its_neighbours_style() {
    let site = pantry();
    let project = Workspace::new(&site);
    project.configure("projects: [{ name: 'setup', testMatch: /setup/ }, { name: 'main', dependencies: ['setup'], use: { storageState: 'state.json' } }]", "");
    let setup = format!(
        "import {{ test }} from '@playwright/test';\ntest('in', async ({{ request }}) => {{
         await request.post('/in', {{ data: '{PASSWORD}' }}); await request.storageState({{ path: 'state.json' }}); }});"
    );
    project.write("tests/auth.setup.ts", setup);
    project.write(
        "tests/other.spec.ts",
        "import { test } from \"@playwright/test\"\n\ntest(\"a\", () => {\n\ttest.skip()\n})\n",
    );
    project.write(
        "specs/flow.md",
        "1. Go to /list\n2. Click \"保存\"\n3. Verify that \"Done: keep 1\" appears\n",
    );
    project.generate(&[]).exits(0);
    assert_has(&project.test(), "\n\t\t\tawait page.goto(\"/list\")\n");
    assert_lacks(&project.test(), "'");
    assert_lacks(&project.test(), "storageState");
}
