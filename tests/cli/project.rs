//! The user's Playwright project, or the lack of one.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, script};

const PAGE: &str = r#"<button onclick="hit('go')">Go</button>"#;
const CLICK: &str = "await page.click('button');";

#[test]
fn an_empty_folder_gets_a_minimal_project_that_runs_by_itself() {
    let site = Site::new(PAGE);
    let project = Workspace::bare(&site);
    project.write(".gitignore", "dist\r\nnode_modules");
    let summary = project
        .chain(script(CLICK))
        .graduate(&["--base-url", &site.origin, "--expect-text", "Done: go"])
        .exits(0);
    assert_has(&summary, "Set up a minimal Playwright project");
    assert_eq!(project.read(".gitignore"), "dist\r\nnode_modules\r\ntest-results/\r\n");
    project.playwright().exits(0);
}

#[test]
fn an_old_playwright_graduates_in_an_es_module_project_with_the_calls_that_it_has() {
    let site = Site::new("<p hidden>Done: M Ada</p><iframe title=Order src=/order></iframe>");
    site.page(
        "/order",
        r#"<label>Size <select id=size><option>S<option>M</select></label><input id=who aria-label="Name">
           <button onclick="hit(size.value + ' ' + who.value)">Go</button>"#,
    );
    let project = Workspace::with_old_playwright(&site).with_faults();
    project.write("package.json", r#"{ "type": "module" }"#);
    project.chain(script(
        "const order = page.frameLocator('iframe');
         await order.locator('select').selectOption('M'); await order.locator('input').fill('Ada'); await order.locator('button').click();",
    ));
    let summary =
        project.graduate(&["--expect-text", "Done: M Ada", "--forbid-text", "Oops"]).exits(0);
    assert_has(&summary, &format!("Playwright {}", project.playwright_version()));
    assert_lacks(&summary, "selector engine");
    assert_eq!(site.received(), ["M Ada"]);
}

#[test]
fn a_selector_engine_that_fails_its_self_test_is_replaced_by_the_pinned_one() {
    let site = Site::new(PAGE);
    let mut project = Workspace::bare(&site);
    project.link("@playwright/test", "real");
    for (file, content) in [
        ("@playwright/test/package.json", r#"{ "version": "9.0.0" }"#),
        ("@playwright/test/cli.js", "require('../../real/cli.js');"),
        ("@playwright/test/index.js", "module.exports = require('real');"),
        ("playwright/package.json", "{}"),
        ("playwright-core/package.json", "{}"),
        (
            "playwright-core/lib/generated/injectedScriptSource.js",
            "exports.source = 'module.exports = {}';",
        ),
    ] {
        project.write(&format!("node_modules/{file}"), content);
    }
    project.configure("", "");
    let cache = tempfile::tempdir().unwrap();
    project.set("XDG_CACHE_HOME", cache.path().to_str().unwrap());
    let summary = project.chain(script(CLICK)).graduate(&["--expect-text", "Done: go"]).exits(0);
    assert_has(&summary, "Playwright 9.0.0's selector engine is not supported");
}

#[test]
fn the_configs_options_hold_for_the_replay_too() {
    // Only the config's proxy can reach the app.
    let proxy = Site::new("");
    proxy.page("http://app.localhost:8123/hit", "").route("http://app.localhost:8123/", |visit| {
        let headers = visit.headers.to_lowercase();
        match headers.contains("authorization: basic") && headers.contains("x-team: red") {
            true => Reply::page(r#"<i data-qa="send" style="padding: 9px" onclick="send()"></i><script>
                const send = () => navigator.geolocation.getCurrentPosition(async ({ coords }) => {
                  const worker = await navigator.serviceWorker.register('/none.js').then(() => 'blocked', () => 'fetched');
                  hit([navigator.language, innerWidth, new Date(0).getHours(), coords.latitude, worker].join());
                });</script>"#),
            false => Reply { status: 401, headers: vec![("WWW-Authenticate", "Basic".to_owned())], ..Reply::default() },
        }
    });
    let mut project = Workspace::new(&proxy);
    project.origin = "http://app.localhost:8123".to_owned();
    project.configure(
        "testDir: 'e2e', projects: [{ name: 'production', default: false, use: { baseURL: 'http://127.0.0.1:1' } }, { name: 'firefox', use: { browserName: 'firefox' } }, { name: 'narrow', use: { viewport: { width: 500, height: 600 } } }]",
        &format!(
            "locale: 'ja-JP', timezoneId: 'Asia/Tokyo', testIdAttribute: 'data-qa', extraHTTPHeaders: {{ 'X-Team': 'red' }}, httpCredentials: {{ username: 'a', password: 'b' }}, \
             permissions: ['geolocation', 'clipboard-read', 'local-network-access'], geolocation: {{ latitude: 35, longitude: 139 }}, serviceWorkers: 'block', proxy: {{ server: '{}' }}",
            proxy.origin
        ),
    );
    let seen = "ja-JP,500,9,35,blocked";
    let summary = project
        .chain(script("await page.click('i');"))
        .tenure(&["graduate", "flow/chain.json", "--expect-text", &format!("Done: {seen}")])
        .exits(0);
    assert_eq!(proxy.received().iter().filter(|body| *body == seen).count(), 3);
    project.tenure(&["check", "--quiet"]).exits(0);
    assert_has(&project.read("e2e/flow.spec.ts"), "getByTestId('send')");
    assert_has(&summary, "(narrow)");
    assert_has(
        &summary,
        "Not proven in these projects (select one with -- --project NAME):\n  firefox",
    );
}

#[test]
fn a_channel_or_a_client_certificate_that_a_replay_cannot_use_is_an_error() {
    let site = Site::new(PAGE);
    let mut project = Workspace::new(&site);
    project.chain(script(CLICK));
    let certificate = format!("{{ origin: '{}', pfx: Buffer.from('a') }}", site.origin);
    project.configure("", &format!("clientCertificates: [{certificate}]"));
    assert_has(&project.graduate(&[]).exits(2), "cannot present the config's clientCertificates");

    project.set("CHROME_PATH", "");
    project.configure("", "launchOptions: {}, channel: 'msedge-canary'");
    assert_has(&project.graduate(&[]).exits(2), "channel \"msedge-canary\" is not installed");
    assert_eq!(site.requests(), 0);
}

#[test]
fn web_servers_give_the_base_url_and_variables_to_a_suite_that_is_reset() {
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [shared, own] = listeners.map(|listener| listener.local_addr().unwrap().port());
    let project = Workspace::bare(&Site::new(""));
    project.link("playwright", "playwright");
    project.write(
        "server.cjs",
        "const [, , name, port] = process.argv;
         console.log(`serving ${name}.`);
         require('http').createServer((_, reply) => reply.end(name)).listen(port, '127.0.0.1');",
    );
    project.write(
        "playwright-ct.config.ts",
        format!(
            "export default {{
               webServer: {{ command: 'node server.cjs shared {shared}', port: {shared}, wait: {{ stdout: /serving (?<app_name>\\w+)\\./ }} }},
               use: {{ launchOptions: {{ executablePath: process.env.CHROME_PATH }} }},
               projects: [
                 {{ name: 'production', default: false, webServer: {{ command: 'exit 1', port: 1 }} }},
                 {{ name: 'shared' }},
                 {{ name: 'own', webServer: {{ command: 'node server.cjs own {own}', port: {own} }} }},
               ],
             }};"
        ),
    );
    project.write(
        "tests/a.spec.ts",
        "import { expect, test } from 'playwright/test';
         test('a', async ({ page }, { project }) => {
           expect(process.env.APP_NAME).toBe('shared');
           await page.goto('/');
           await expect(page.getByText(project.name)).toBeVisible();
         });",
    );
    let reset = format!("node -e \"fetch('http://127.0.0.1:{own}')\"");
    assert_has(&project.tenure(&["record", "--reset", &reset]).exits(0), "Recorded 2 green tests");
    assert!([shared, own].iter().all(|port| TcpStream::connect(("127.0.0.1", *port)).is_err()));
}

#[test]
fn a_chain_runs_on_the_address_that_the_web_server_prints() {
    let project = Workspace::new(&Site::new(""));
    project.write(
        "server.cjs",
        "const app = require('http').createServer((_, reply) => reply.end('<!doctype html><button>Go</button>'));
         app.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${app.address().port}`));",
    );
    project.configure(
        r"webServer: { command: 'node server.cjs', wait: { stdout: /(?<playwright_test_base_url>http\S+)\n/ } }",
        "baseURL: undefined",
    );
    let reset = "node -e \"fetch(process.env.PLAYWRIGHT_TEST_BASE_URL)\"";
    project.chain(script(CLICK)).tenure(&["replay", "flow/chain.json", "--reset", reset]).exits(0);
}

#[test]
fn a_flow_that_signs_in_itself_starts_without_the_setup_projects_sign_in() {
    let site = Site::new("");
    site.route("/", |visit| {
        Reply::page(if visit.headers.contains("sid=1") {
            PAGE
        } else {
            r#"<a href="/in">Sign in</a>"#
        })
    });
    site.route("/in", |_| Reply {
        headers: vec![("Set-Cookie", "sid=1".to_owned())],
        ..Reply::page("Welcome")
    });
    let project = Workspace::new(&site);
    project.configure("projects: [{ name: 'setup', testMatch: /setup/ }, { name: 'main', dependencies: ['setup'], use: { storageState: 'auth.json' } }]", "");
    project.write(
        "tests/auth.setup.ts",
        "import { test } from '@playwright/test';
         test('sign in', async ({ page }) => { await page.goto('/in'); await page.context().storageState({ path: 'auth.json' }); });",
    );
    project
        .chain(script("await page.click('text=Sign in');"))
        .graduate(&["--expect-text", "Welcome"])
        .exits(0);
    assert_has(&project.test(), "storageState: { cookies: [], origins: [] }");
}

#[test]
fn a_proof_runs_on_the_given_base_url_and_asks_for_a_reset_if_it_fails_on_leftovers() {
    let form = r#"<form method="post" action="/add"><button name="n">Add</button></form>"#;
    let (configured, asked) = (Site::new(form), Site::new(form));
    asked.route("/add", |visit| {
        Reply::page(if visit.earlier.is_empty() { "Added" } else { "That name is taken" })
    });
    // This project has only the `playwright` package.
    let project = Workspace::bare(&configured);
    project.link("playwright", "playwright");
    project.configure("", "");
    project.chain(script(CLICK));
    let graduate =
        ["graduate", "flow/chain.json", "--base-url", &asked.origin, "--expect-text", "Added"];
    assert_has(&project.tenure(&graduate).exits(1), "Pass --reset");
    assert_eq!(asked.received().len(), 3);
    assert_has(&project.read(".tenure/evidence/flow/snapshot.txt"), "That name is taken");
    project.assert_nothing_written();

    project
        .write("tenure.toml", format!("version = 1\nreset = {}\n", json!(asked.reset_command())));
    let summary = project.tenure(&graduate).exits(0);
    assert!(!project.path(".tenure/evidence/flow").exists());
    assert_has(&summary, &format!("the config's baseURL is {}", configured.origin));
    assert_eq!(configured.requests(), 0);
    assert_has(&project.test(), "from 'playwright/test';");
}
