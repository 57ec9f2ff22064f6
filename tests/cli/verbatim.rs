//! Code that cannot be lowered.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_lacks, script};

#[test]
fn code_page_scripts_and_checks_are_kept_and_the_steps_between_are_still_located() {
    let site = Site::new("");
    site.page("/list", r#"<input type="password" id="pin"><p><input type="checkbox"><input type="checkbox"></p>
        <button id="go" onclick="hit(document.querySelectorAll(':checked').length + ' ' + pin.value.length)">Archive</button>"#);
    site.page(
        "/volume",
        r#"<input type="range" id="r" aria-label="Volume"><button onclick="hit(r.value + window.mode).then(() => say('Set'))">Apply</button>"#,
    );
    let project = Workspace::new(&site).with_faults();
    let code = "async (page) => {
  try {
    await page.goto('http://localhost:9/list');
    await page.locator('#pin').fill('pl4nted');
  } finally {}
  for (const box of await page.getByRole('checkbox').all()) {
    await box.check();
  }
  await page.click('#go');
}";
    project.chain(json!([
        ["run_code", { "code": code }],
        ["navigate", { "url": "/volume" }],
        ["evaluate", { "function": "() => { window.mode = 'dB'; }" }],
        ["evaluate", { "function": "(slider) => { slider.value = 7; }", "target": "#r" }],
        ["evaluate", { "function": "document.title" }],
        ["click", { "target": "button" }],
        // The only oracle.
        ["run_code", { "code": "await expect(page.locator('p')).toHaveText(['Done: 7dB', 'Set']);" }],
    ]));
    assert_has(&project.graduate(&[]).exits(0), "kept verbatim");
    assert_eq!(site.received(), ["2 7", "7dB"]);
    let test = project.test();
    assert_has(
        &test,
        "      // Kept verbatim from the recording.\n      for (const box of await page.getByRole('checkbox').all()) {\n        await box.check();",
    );
    assert_has(&test, "page.goto('/list')");
    assert_has(&test, "fill(userPassword)");
    assert_has(&test, "getByRole('button', { name: 'Archive' })");
    assert_lacks(&test, "http");
    assert_has(&test, "getByRole('slider', { name: 'Volume' }).evaluate(");
    assert_lacks(&test, "document.title");
    assert_has(&test, "toHaveText(['Done: 7dB', 'Set'])");
}

#[test]
fn a_verbatim_check_can_fail() {
    let site = Site::new(r#"<button onclick="say('a'); say('b')">List</button>"#);
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.click('button'); await expect(page.locator('p')).toHaveText(['a', 'c']);",
    ));
    assert_has(&project.graduate(&[]).exits(1), "a check failed");
}

#[test]
fn it_has_the_tests_base_url_and_cookies_even_before_the_first_page() {
    let site = Site::new(
        r#"<button onclick="setTimeout(() => note.textContent = 'Stored', 900)">Save</button><p id="note"></p>"#,
    );
    site.route("/api", |visit| {
        crate::support::Reply::page(if visit.headers.contains("team=red") {
            "known"
        } else {
            "stranger"
        })
    });
    let project = Workspace::new(&site);
    let code = "const base = 'http://localhost:9';
        await page.context().addCookies([{ name: 'team', value: 'red', domain: '127.0.0.1', path: '/' }]);
        await page.goto(base + '/');
        if (!(await (await page.request.post(base + '/api')).text()).includes('known')) throw new Error('no cookie');
        await page.click('button');
        await page.waitForTimeout(1500);
        if ((await page.textContent('#note')) !== 'Stored') throw new Error('too early');";
    project.chain(json!([["run_code", { "code": code }]])).graduate(&[]).exits(0);
    assert_lacks(&project.test(), "waitForTimeout");
}
