//! Projects of other shapes, which need no change to be healed.

use std::net::TcpListener;

use super::{quick_project, report};
use crate::support::{Site, Workspace, assert_has, assert_lacks, repository};

#[test]
fn a_broken_sign_in_setup_hides_nothing_in_an_esm_monorepo_under_an_old_playwright() {
    let site = Site::new(
        "<input type=password id=user_pw><button onclick=\"document.cookie = 'in=1'\">Log in</button>",
    );
    site.page(
        "/inbox",
        "<script>if (document.cookie) document.write('<button>Compose</button>')</script>",
    );
    let project = Workspace::with_old_playwright(&site);
    std::fs::remove_file(project.path("playwright.config.ts")).unwrap();
    project.write("apps/e2e/package.json", r#"{ "type": "module" }"#);
    let config = format!(
        "export default {{ workers: 2, fullyParallel: true,
          use: {{ baseURL: '{}', actionTimeout: 1500, launchOptions: {{ executablePath: process.env.CHROME_PATH }} }},
          projects: [{{ name: 'setup', testMatch: /setup/ }},
            {{ name: 'desktop', dependencies: ['setup'], use: {{ storageState: 'state.json' }} }}, {{ name: 'phone' }}] }};",
        site.origin
    );
    project.write("apps/e2e/playwright.config.js", config);
    project.write(
        "apps/e2e/auth.setup.js",
        "import { test } from '@playwright/test';
test('sign in', async ({ page }) => {
  await page.goto('/');
  await page.fill('#userPw', 'hunter-2000'); await page.getByRole('button', { name: 'Sign in' }).click();
  await page.context().storageState({ path: 'state.json' });
});",
    );
    project.write(
        "apps/e2e/fixtures.js",
        "import { test as base } from '@playwright/test';
export const test = base.extend({ compose: async ({ page }, use) => {
  await page.goto('/inbox');
  await use(page.getByRole('link', { name: 'Compose' }));
} });",
    );
    project.write(
        "apps/e2e/inbox.spec.js",
        "import { test } from './fixtures.js';
test.beforeAll(async ({ browser, baseURL }) => {
  const page = await browser.newPage({ baseURL });
  await page.setContent('<script>setTimeout(() => document.write(`<p>Late</p>`), 300)</script>');
  await page.getByText('Late').click();
});
for (const n of [1, 2]) test(`t${n}`, ({ compose }) => compose.click());",
    );
    let text = project.tenure(&["heal", "--write", "--", "--project", "desktop"]).exits(0);
    assert_has(
        &text,
        &format!(
            "Wrote 3 proven repairs. With them, 3 tests passed and 0 failed under Playwright {}",
            project.playwright_version()
        ),
    );
    assert_has(&text, "Projects not run: phone");
    assert_has(&text, "at apps/e2e/fixtures.js:4");
    assert_lacks(&text, "hunter-2000");
    assert_has(&project.read("apps/e2e/fixtures.js"), "getByRole('button', { name: 'Compose' })");
}

#[test]
fn commonjs_with_a_web_server_a_reset_and_a_global_setup() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut project = Workspace::new(&Site::new(""));
    project.origin = format!("http://{address}");
    let (server, origin) = (
        format!("node \"{}\"", repository().join("examples/shop/server.mjs").display()),
        &project.origin,
    );
    let command = serde_json::json!(format!("{server} {}", address.port()));
    project.configure(&format!("globalSetup: './setup.js', webServer: {{ command: {command}, url: '{origin}/sign-in' }}"), "actionTimeout: 1000");
    project.write("selectors.json", r#"{ "email": "input#email" }"#);
    project.write("words.js", "module.exports = { SUBMIT: 'Sign in' };");
    project.write(
        "setup.js",
        "const { chromium } = require('@playwright/test');
const { email } = require('./selectors.json');
module.exports = async (config) => {
  const { launchOptions, baseURL } = config.projects[0].use;
  const browser = await chromium.launch(launchOptions);
  const page = await browser.newPage({ baseURL });
  await page.goto('/sign-in');
  await page.fill(email, 'ada@example.com', { timeout: 1000 });
  await browser.close();
};",
    );
    project.write(
        "tests/shop.spec.js",
        "const { test } = require('@playwright/test');
const words = require('../words');
test('submit', async ({ page }) => { await page.goto('/sign-in'); await page.getByRole('button', { name: words.SUBMIT }).click(); });",
    );
    project
        .tenure(&["heal", "--write", "--reset", &format!("{server} --reset {origin} redesigned")])
        .exits(0);
    assert_eq!(project.read("selectors.json"), r#"{ "email": "input[name='email']" }"#);
    assert_eq!(project.read("words.js"), "module.exports = { SUBMIT: 'Log in' };");
}

#[test]
fn what_keeps_a_suite_from_running_is_exit_2() {
    let site = Site::new("");
    assert_has(
        &Workspace::bare(&site).tenure(&["heal"]).exits(2),
        "there is no Playwright project",
    );
    let mut project = quick_project(&site);
    project.write("tests/flow.spec.ts", "import { test } from '@playwright/test';\ntest('a', async ({ page }) => { await page.goto('/'); ");
    assert_has(&project.tenure(&["record"]).exits(2), "flow.spec.ts");
    project.write("tests/flow.spec.ts", project.test() + "});");
    project.origin =
        format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    project.configure("", "");
    assert_eq!(report(&project, &["heal"], 2)["error"]["kind"], "unreachable");
}
