//! `capture`, with real tools driving the browser.

use serde_json::json;

use super::{status, stored};
use crate::healing::report;
use crate::support::{Site, Workspace, assert_has, assert_lacks, repository};

const ORDER: &str = r#"<label>Name <input id=n></label><label>Password <input id=p type=password></label>
<label>Size <select id=s><option>Small<option>Large</select></label>
<button hidden id=inner onclick="hit([n.value, p.value.length, s.value].join())"></button>
<button onclick="inner.click()">Order</button>"#;

fn capture(project: &Workspace, flags: &[&str], script: &str) -> crate::support::Run {
    let source = format!(
        "const {{ chromium }} = require('@playwright/test'); (async () => {{
        const browser = await chromium.connectOverCDP(process.argv[1]);
        const page = browser.contexts()[0].pages()[0];
        await page.goto('{}/'); {script}; await browser.close(); }})()",
        project.origin
    );
    project.tenure(
        &[&["capture", "--name", "flow"], flags, &["--", "node", "-e", &source, "{cdp}"]].concat(),
    )
}

#[test]
fn every_tool_gives_the_same_test() {
    let others = ["puppeteer", "agent-browser", "chrome-devtools-mcp", "browser-use"];
    let others = std::env::var_os("TENURE_TEST_TOOLS").map_or(&[][..], |_| &others[..]);
    let site = Site::new(ORDER);
    let driver = repository().join("tests/cli/support/drive.mjs");
    let mut tests = Vec::new();
    for tool in ["playwright"].iter().chain(others) {
        let mut project = Workspace::new(&site);
        let steps = json!([
            ["open", format!("{}/", site.origin)],
            ["fill", "textbox", "Name", "Ada"],
            ["fill", "textbox", "Password", "pl4nted-9"],
            ["selectOption", "combobox", "Size", "Large"],
            ["click", "button", "Order"],
        ]);
        project.write("steps.json", steps.to_string());
        project.set("SHOP_PASSWORD", "pl4nted-9");
        let flags = ["capture", "--name", "flow", "--expect-text", "Done: Ada,9,Large", "--"];
        let command = ["node", driver.to_str().unwrap(), tool, "steps.json"];
        project.tenure(&[&flags[..], &command[..]].concat()).exits(0);
        assert_lacks(&stored(&project).concat(), "pl4nted-9");
        project.graduate_file("flow", &["--unripe"]).exits(0);
        tests.push(project.test());
    }
    assert_eq!(tests[0].matches(".click(").count(), 1, "{}", tests[0]);
    assert_has(&tests[0], "process.env.SHOP_PASSWORD");
    assert_lacks(&tests[0], ".locator(");
    tests.iter().for_each(|test| assert_eq!(test, &tests[0]));
}

#[test]
fn scripts_coordinates_dialogs_uploads_frames_and_tabs_are_recorded() {
    let site = Site::new(
        r#"<button style="display: block; width: 200px; height: 60px" onclick="hit(prompt('Why?') + t.value + f.files[0].name)">Ask</button>
        <label>Town <input id=t></label><label>File <input id=f type=file></label>
        <iframe src=/frame></iframe><a href=/tab target=_blank>More</a>"#,
    );
    site.page("/frame", "<label><input type=checkbox onchange=hit(checked)>Gift</label>");
    site.page("/tab", "<input aria-label=Note onkeydown=\"event.key == 'Enter' && hit(value)\">");
    let project = Workspace::new(&site);
    project.write("a.txt", "a");
    let script = "await page.evaluate(() => { t.value = 'Rye'; });
        await page.setInputFiles('#f', 'a.txt');
        page.once('dialog', (dialog) => dialog.accept('so'));
        await page.mouse.click(60, 30);
        await page.getByText('Done').waitFor();
        await page.frameLocator('iframe').getByLabel('Gift').evaluate((box) => box.click());
        const [tab] = await Promise.all([page.waitForEvent('popup'), page.click('a')]);
        await tab.getByLabel('Note').pressSequentially('bye');
        await tab.keyboard.press('Enter')";
    capture(&project, &["--expect-text", "Done: bye"], script).exits(0);
    project.graduate_file("flow", &["--unripe"]).exits(0);
    assert_eq!(site.received(), ["soRyea.txt", "true", "bye"], "{}", project.test());
    assert_has(&project.test(), "getByRole('button', { name: 'Ask' }).click()");
}

#[test]
fn a_failed_run_ends_the_streak_until_it_is_excused() {
    let site = Site::new(ORDER);
    let project = Workspace::new(&site);
    // The text is only in the field.
    let typed = "await page.fill('#n', 'Kettle'); await page.close()";
    capture(&project, &["--expect-text", "Kettle"], typed).exits(1);
    assert_eq!(status(&project, "flow")["status"], "flaky");
    assert_has(&capture(&project, &[], "console.log('said'); process.exit(7)").exits(7), "said");
    let killed = status(&project, "flow")["last_run"].take();
    assert_eq!(killed["verdict"], "failed");

    project
        .tenure(&["excuse", killed["id"].as_str().unwrap(), "--why", "<b>staging was down"])
        .exits(0);
    project.tenure(&["excuse", "flow", "--why", "the same"]).exits(0);
    assert_eq!(status(&project, "flow")["status"], "ripening");
    assert_has(&project.tenure(&["status", "flow"]).exits(0), "<b>staging was down");
    report(&project, &["report"], 0);
    assert_has(&project.read("tenure-report.html"), "&lt;b&gt;staging was down");
    project.tenure(&["excuse", killed["id"].as_str().unwrap(), "--undo"]).exits(0);
    assert_eq!(status(&project, "flow")["status"], "flaky");
}
