//! Each kind of action reaches the server the same way in the replay and in the test.

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has, assert_plain, script};

/// Without a reset, so the server has what the replay sent and then what the test sent.
fn assert_sends(site: &Site, project: &Workspace, expected: &[&str]) {
    let last = format!("Done: {}", expected.last().unwrap());
    project.tenure(&["graduate", "flow/chain.json", "--expect-text", &last]).exits(0);
    assert_eq!(site.received(), [expected, expected].concat(), "{}", project.test());
    assert_plain(&project.test());
}

#[test]
fn clicks_in_all_their_forms_and_hovering() {
    let site = Site::new(
        r#"<style>nav a { display: none } nav:hover a { display: inline } header { position: sticky; top: 0; height: 200px; background: white }</style>
           <header></header>
           <button id="a" ondblclick="hit('double')"><span>Twice</span></button>
           <button id="b" oncontextmenu="hit('right'); return false">Menu</button>
           <button id="c" onclick="hit('shift ' + event.shiftKey)">Range</button>
           <div style="height: 3000px"></div>
           <div id="card" onclick="hit('card')"><h3>Blue kettle</h3><p>Boils water</p></div>
           <nav><b>More</b> <a href="javascript:" onclick="hit('hidden')">Archive</a></nav>"#,
    );
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["click", { "target": "#card" }],
        ["click", { "target": "#a span", "doubleClick": true }],
        ["click", { "target": "#b", "button": "right" }],
        ["click", { "target": "#c", "modifiers": ["Shift"] }],
        ["hover", { "target": "nav b" }],
        ["click", { "target": "nav a" }],
    ]));
    assert_sends(&site, &project, &["card", "double", "right", "shift true", "hidden"]);
}

#[test]
fn typing_keys_choices_and_ticks() {
    let site = Site::new(
        r#"<form onsubmit="hit(new URLSearchParams(new FormData(this)) + '&' + notes.textContent + keys); return false">
             <input name="a" id="a" placeholder="First" value="old" onkeydown="keys++"><input name="b" aria-label="Second">
             <input name="day" type="date" id="day" aria-label="Day"><div id="notes" contenteditable role="textbox" aria-label="Notes">x</div>
             <select name="size" id="size" multiple aria-label="Sizes"><option>S<option>M<option>L</select>
             <label><input type="checkbox" name="gift" id="gift" checked>Gift</label>
             <label><input type="radio" name="ship" value="air" id="air">Air</label><button>Send</button>
           </form><script>let keys = 0</script>"#,
    );
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.fill('#day', '2026-05-02');
         await page.locator('#notes').fill('メモ');
         await page.selectOption('#size', ['S', 'L']);
         await page.click('#gift');
         await page.check('#air');
         await page.press('#a', 'ControlOrMeta+a');
         await page.keyboard.type('Né 1');
         await page.keyboard.press('Tab');
         await page.keyboard.press('o');
         await page.keyboard.press('k');
         await page.keyboard.press('Enter');",
    ));
    assert_sends(
        &site,
        &project,
        &["a=N%C3%A9+1&b=ok&day=2026-05-02&size=S&size=L&ship=air&メモ6"],
    );
    assert_has(&project.test(), "getByRole('checkbox', { name: 'Gift' }).uncheck()");
}

#[test]
fn dialogs_are_answered_as_the_run_answered_them() {
    let site = Site::new(
        r#"<button onclick="hit('kept ' + !confirm('Delete?'))">Delete</button>
           <button onclick="confirm('Rename?') && hit(prompt('Name'))">Rename</button>
           <button onclick="hit('left ' + confirm('Leave?'))">Leave</button>"#,
    );
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["click", { "target": "text=Delete" }],
        ["handle_dialog", { "accept": false }],
        ["click", { "target": "text=Rename" }],
        ["handle_dialog", { "accept": true }],
        ["handle_dialog", { "accept": true, "promptText": "Q3 plan" }],
        ["run_code", { "code": "async (page) => { page.once('dialog', (d) => d.accept()); await page.click('text=Leave'); }" }],
    ]));
    assert_sends(&site, &project, &["kept true", "Q3 plan", "left true"]);
}

#[test]
fn nested_frames_and_shadow_roots() {
    let site = Site::new(
        r#"<h1>Editor</h1><iframe id="outer" title="Outer" src="/outer" style="margin: 900px 40px; height: 300px"></iframe>"#,
    );
    site.page("/outer", r#"<p>Tools</p><iframe title="Inner" src="/inner"></iframe>"#).page(
        "/inner",
        r#"<tag-field><template shadowrootmode="open"><label>Tag <input></label>
           <button onclick="hit(previousElementSibling.control.value)">Add</button></template></tag-field>"#,
    );
    let project = Workspace::new(&site);
    project.chain(script(
        "const inner = page.frameLocator('#outer').frameLocator('iframe');
         await inner.locator('input').fill('urgent');
         await inner.locator('button').click();",
    ));
    assert_sends(&site, &project, &["urgent"]);
}

#[test]
fn stored_sign_in_state_is_used_and_not_copied() {
    let site = Site::new("");
    site.route("/", |visit| match visit.headers.contains("sid=cookie-value") {
        true => Reply::page(r#"<button onclick="hit(localStorage.team)">Publish</button>"#),
        false => Reply::page("<h1>Sign in</h1>"),
    });
    let project = Workspace::new(&site);
    let cookie = json!({ "name": "sid", "value": "cookie-value", "domain": "127.0.0.1", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax" });
    let origin =
        json!({ "origin": site.origin, "localStorage": [{ "name": "team", "value": "red" }] });
    project
        .write("auth/user.json", json!({ "cookies": [cookie], "origins": [origin] }).to_string());
    project.chain(script("await page.click('button');"));
    project.graduate(&["--storage-state", "auth/user.json", "--expect-text", "Done: red"]).exits(0);
    assert_has(&project.test(), "test.use({ storageState: 'auth/user.json' });");
    project.playwright().exits(0);
}

#[test]
fn assertions_in_code_keep_their_meaning_and_lose_their_css() {
    let page = |total: u32| {
        format!(
            r#"<title>Cart</title><button onclick="draft.remove(); bill.hidden = false">Buy</button><p id="draft">Not ordered yet</p>
               <div id="bill" hidden><h1>Receipt</h1><ul><li>Tea<li>Mug</ul><output id="total">{total}</output><span>30</span>
               <p class="ok">Your order was placed.</p></div>"#
        )
    };
    let site = Site::new(&page(30));
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.click('button');
         await expect(page.locator('#draft')).toBeHidden();
         await expect(page.locator('#bill li')).toHaveCount(2);
         await expect(page.locator('.ok')).toContainText('was placed');
         await expect(page).toHaveTitle(/Cart/);
         await expect(page.locator('#total')).toHaveText('30');",
    ));
    project.graduate(&[]).exits(0);
    assert_plain(&project.test());
    site.page("/", &page(25));
    assert_has(&project.playwright().exits(1), "\"25\"");
}
