//! Each kind of action reaches the server the same way in the replay and in the test.

pub mod tour;

use serde_json::json;
use tour::{Case, code};

use crate::support::{Reply, Site, Workspace, assert_has, assert_plain, script};

#[test]
fn clicks_keys_dialogs_and_frames_send_the_same_in_the_replay_and_the_test() {
    let cases = [
        Case {
            name: "stale-refs",
            html: r#"<label>Town <input id="town"></label><button onclick="hit(town.value)">Save</button><button>Save all</button>"#,
            calls: json!([
                ["type", { "element": "Town field", "ref": "e41", "text": "Leeds" }],
                ["click", { "element": "Save button", "ref": "e42" }],
                ["wait_for", { "text": "Done: Leeds" }],
            ]),
            sends: &["Leeds"],
            ..Case::default()
        },
        Case {
            name: "clicks",
            html: r#"<style>nav a { display: none } nav:hover a { display: inline } header { position: sticky; top: 0; height: 200px; background: white }</style>
                <header></header>
                <button id="a" ondblclick="hit('double')"><span>Twice</span></button>
                <button id="b" oncontextmenu="hit('right'); return false">Menu</button>
                <button id="c" onclick="hit('shift ' + event.shiftKey)">Range</button>
                <div style="height: 3000px"></div>
                <div id="card" onclick="hit('card')"><h3>Blue kettle</h3><p>Boils water</p></div>
                <nav><b>More</b> <a href="javascript:" onclick="hit('hidden')">Archive</a></nav>"#,
            calls: json!([
                ["click", { "target": "#card" }],
                ["click", { "target": "#a span", "doubleClick": true }],
                ["click", { "target": "#b", "button": "right" }],
                ["click", { "target": "#c", "modifiers": ["Shift"] }],
                ["hover", { "target": "nav b" }],
                ["click", { "target": "nav a" }],
            ]),
            sends: &["card", "double", "right", "shift true", "hidden"],
            ..Case::default()
        },
        Case {
            name: "fields",
            html: r#"<form onsubmit="hit(new URLSearchParams(new FormData(this)) + '&' + notes.textContent + keys); return false">
                  <input name="a" id="a" placeholder="First" value="old" onkeydown="keys++"><input name="b" aria-label="Second">
                  <input name="day" type="date" id="day" aria-label="Day"><div id="notes" contenteditable role="textbox" aria-label="Notes">x</div>
                  <select name="size" id="size" multiple aria-label="Sizes"><option>S<option>M<option>L</select>
                  <label><input type="checkbox" name="gift" id="gift" checked>Gift</label>
                  <label><input type="radio" name="ship" value="air" id="air">Air</label><button>Send</button>
                </form><script>let keys = 0</script>"#,
            calls: code(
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
            ),
            sends: &["a=N%C3%A9+1&b=ok&day=2026-05-02&size=S&size=L&ship=air&メモ6"],
            has: &["getByRole('checkbox', { name: 'Gift' }).uncheck()"],
            ..Case::default()
        },
        Case {
            name: "dialogs",
            html: r#"<button onclick="hit('kept ' + !confirm('Delete?'))">Delete</button>
                <button onclick="confirm('Rename?') && hit(prompt('Name'))">Rename</button>
                <button onclick="hit('left ' + confirm('Leave?'))">Leave</button>"#,
            calls: json!([
                ["click", { "target": "text=Delete" }],
                ["handle_dialog", { "accept": false }],
                ["click", { "target": "text=Rename" }],
                ["handle_dialog", { "accept": true }],
                ["handle_dialog", { "accept": true, "promptText": "Q3 plan" }],
                ["run_code", { "code": "async (page) => { page.once('dialog', (d) => d.accept()); await page.click('text=Leave'); }" }],
            ]),
            sends: &["kept true", "Q3 plan", "left true"],
            ..Case::default()
        },
        Case {
            name: "nested-frames",
            html: r#"<h1>Editor</h1><iframe id="outer" title="Outer" src="/outer" style="margin: 900px 40px; height: 300px"></iframe>"#,
            calls: code(
                "const inner = page.frameLocator('#outer').frameLocator('iframe');
                 await inner.locator('input').fill('urgent');
                 await inner.locator('button').click();",
            ),
            sends: &["urgent"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    site.page("/outer", r#"<p>Tools</p><iframe title="Inner" src="/inner"></iframe>"#).page(
        "/inner",
        r#"<tag-field><template shadowrootmode="open"><label>Tag <input></label>
           <button onclick="hit(previousElementSibling.control.value)">Add</button></template></tag-field>"#,
    );
    let mut calls = tour::serve(&site, &cases);
    // It was recorded on another origin.
    calls[0][1]["url"] = json!("http://localhost:9/stale-refs");
    let project = Workspace::new(&site).with_faults();
    project.chain(calls);

    // Without a reset, so the server has what the first replay sent first, and the test's last.
    project.tenure(&["graduate", "flow/chain.json", "--expect-text", "Done: urgent"]).exits(0);
    let (received, count) = (site.received(), cases.iter().map(|case| case.sends.len()).sum());
    let (replayed, proven) = (&received[..count], &received[received.len() - count..]);
    tour::assert_done(&cases, replayed, &project.test());
    assert_eq!(proven, replayed, "{}", project.test());
    project.tenure(&["check", "--quiet"]).exits(0);
}

#[test]
fn a_stored_sign_in_is_used_and_assertions_keep_their_meaning_and_lose_their_css() {
    let site = Site::new("");
    let serve_cart = |total: u32| {
        let cart = format!(
            r#"<title>Cart</title><button onclick="draft.remove(); bill.hidden = false; hit(localStorage.team)">Buy</button><p id="draft">Not ordered yet</p>
               <div id="bill" hidden><h1>Receipt</h1><ul><li>Tea<li>Mug</ul><output id="total">{total}</output><span>30</span>
               <p class="ok">Your order was placed.</p></div>"#
        );
        site.route("/", move |visit| match visit.headers.contains("sid=cookie-value") {
            true => Reply::page(&cart),
            false => Reply::page("<h1>Sign in</h1>"),
        });
    };
    serve_cart(30);
    let project = Workspace::new(&site);
    let cookie = json!({ "name": "sid", "value": "cookie-value", "domain": "127.0.0.1", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax" });
    let origin =
        json!({ "origin": site.origin, "localStorage": [{ "name": "team", "value": "red" }] });
    project
        .write("auth/user.json", json!({ "cookies": [cookie], "origins": [origin] }).to_string());
    project.chain(script(
        "await page.click('button');
         await expect(page.locator('#draft')).toBeHidden();
         await expect(page.locator('#bill li')).toHaveCount(2);
         await expect(page.locator('.ok')).toContainText('was placed');
         await expect(page).toHaveTitle(/Cart/);
         await expect(page.locator('#total')).toHaveText('30');",
    ));
    project.graduate(&["--storage-state", "auth/user.json", "--expect-text", "Done: red"]).exits(0);
    assert_has(&project.test(), "test.use({ storageState: 'auth/user.json' });");
    assert_plain(&project.test());

    // Plain Playwright is signed in too, and gets as far as the wrong total.
    serve_cart(25);
    site.reset();
    assert_has(&project.playwright().exits(1), "\"25\"");
    assert_eq!(site.received(), ["red"]);
}
