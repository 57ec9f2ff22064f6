//! Pages on which recorders and healers are known to choose bad locators.

use serde_json::json;

use crate::actions::tour::{self, Case, code};
use crate::support::{Site, Workspace, assert_has, assert_lacks};

/// The test still does the same on pages that have changed.
#[track_caller]
fn assert_survives(site: &Site, project: &Workspace, cases: &[Case]) {
    site.reset();
    project.playwright().exits(0);
    tour::assert_done(cases, &site.received(), &project.test());
}

#[test]
fn a_recorded_run_gets_good_locators_on_awkward_pages() {
    let menu = |list: &str, item: &str| {
        format!(
            r#"<div style="cursor:pointer" onclick="menu.hidden = false">Open</div>
               <{list} id=menu hidden><{item} onclick="hit('closed')">Closed<{item} onclick="hit('open')">Open</ul>"#
        )
    };
    let pick_open = json!([["click", { "on": "Open" }], ["click", { "on": ["Closed", "Open"] }]]);
    let days =
        ["2 May", "12 May", "22 May"].map(|day| format!("<td onclick=\"hit('{day}')\">{day}"));
    let tasks = ["Milk", "Eggs"].map(|name| {
        format!(
            r#"<li><input type=checkbox aria-label=Tick><span>{name}</span><span>high</span><button onclick="hit('{name}')">Remove</button>"#
        )
    });
    let slots = [("Attic", "Noon"), ("Attic", "Dusk"), ("Cellar", "Noon"), ("Cellar", "Dusk")];
    let slots = slots.map(|(room, hour)| {
        format!(
            r#"<tr><td>{room}<td>{hour}<td><button onclick="hit('{room} {hour}')">Book</button>"#
        )
    });
    let orders = [1001, 1002].map(|number| {
        format!(r#"<div>注文番号{number}<button onclick="hit('{number}')">詳細</button></div>"#)
    });
    let cases = [
        Case {
            name: "frames-with-one-test-id",
            html: r#"<iframe data-testid="panel" title="Shipping" src="/panel"></iframe><iframe data-testid="panel" title="Billing" src="/panel"></iframe>"#,
            calls: json!([["snapshot", {}], ["click", { "on": ["[ref=f2", "Confirm"] }]]),
            sends: &["Billing"],
            has: &[
                "page.goto('/frames-with-one-test-id')",
                "page.getByTitle('Billing').contentFrame().getByRole('button', { name: 'Confirm' })",
            ],
            ..Case::default()
        },
        Case {
            name: "icon-font",
            html: r#"<style>.icon::before { content: "\f0c7" }</style>
                <button class="icon" onclick="hit('save')"> Save</button>
                <button class="icon" onclick="hit('copy')"> Save a copy</button>
                <button class="icon" title="Print" onclick="hit('print')"></button>
                <button class="icon" title="Print all" onclick="hit('all')"></button>"#,
            calls: json!([["click", { "on": "Save\"" }], ["click", { "target": "[title=Print]" }], ["click", { "target": "[title='Print all']" }]]),
            sends: &["save", "print", "all"],
            has: &["getByTitle('Print', { exact: true })"],
            ..Case::default()
        },
        Case {
            name: "no-break-spaces",
            html: "<label>Prix&nbsp;: <select onchange=\"hit(value)\"><option>-<option value=big>10&#8239;000&nbsp;pièces</select></label>
                <button onclick=\"hit('pay').then(() => say('Merci&#8239;! C&nbsp;est payé'))\">Payer&nbsp;maintenant&#8239;!</button>",
            calls: json!([
                ["select_option", { "on": "combobox", "values": ["big"] }],
                ["click", { "on": "Payer" }],
                ["verify_text_visible", { "text": "Merci\u{202f}! C\u{a0}est payé" }],
            ]),
            sends: &["big", "pay"],
            has: &["name: 'Payer maintenant !'"],
            ..Case::default()
        },
        Case {
            name: "ids-that-change",
            html: r#"<input name="town" onchange="hit(value)"><input name="street">
                <div class="go" onclick="hit('go')" style="width:9px;height:9px;cursor:pointer"></div>
                <script>
                  document.querySelector('input').id = 'combo-' + Math.floor(1000 + Math.random() * 9000);
                  document.querySelector('.go').id = ':r' + Math.floor(Math.random() * 90) + ':';
                </script>"#,
            calls: json!([["type", { "on": "textbox", "text": "Leeds", "submit": true }], ["click", { "target": ".go" }]]),
            sends: &["Leeds", "go"],
            lacks: &["combo-", ":r"],
            needs_css: true,
            ..Case::default()
        },
        Case {
            name: "cell-whose-text-is-part-of-others",
            html: &format!("<table role=grid><tr>{}</table>", days.concat()),
            calls: json!([["click", { "on": "\"2 May\"" }]]),
            sends: &["2 May"],
            has: &["{ name: '2 May', exact: true }"],
            ..Case::default()
        },
        Case {
            name: "option-named-like-its-select",
            html: &menu("ul role=listbox", "li role=option"),
            calls: pick_open.clone(),
            sends: &["open"],
            ..Case::default()
        },
        Case {
            name: "list-item-named-like-its-select",
            html: &menu("ul", "li"),
            calls: pick_open,
            sends: &["open"],
            ..Case::default()
        },
        Case {
            name: "slotted-button",
            html: r#"<button onclick="hit('outside')">OK</button>
                <confirm-box><template shadowrootmode="open"><div role="dialog" aria-label="Sure?"><slot></slot></div></template>
                  <button onclick="hit('inside')">OK</button></confirm-box>"#,
            calls: json!([["click", { "on": ["dialog", "OK"] }]]),
            sends: &["inside"],
            has: &["page.locator('confirm-box').getByRole('button', { name: 'OK' })"],
            needs_css: true,
            ..Case::default()
        },
        Case {
            name: "rows-by-joined-text-two-cells-and-japanese",
            html: &format!(
                "<ul>{}</ul><table>{}</table>{}",
                tasks.concat(),
                slots.concat(),
                orders.concat()
            ),
            calls: json!([
                ["hover", { "on": ["Milk", "listitem"] }],
                ["click", { "on": ["Eggs", "Remove"] }],
                ["click", { "on": ["Cellar", "Dusk", "Book"] }],
                ["click", { "on": ["1002", "詳細"] }],
            ]),
            sends: &["Eggs", "Cellar Dusk", "1002"],
            needs_css: true,
            ..Case::default()
        },
        Case {
            name: "call-that-threw-after-it-acted",
            html: r#"<button onclick="hit('armed').then(() => fire.hidden = false)">Arm</button><button id="fire" hidden onclick="hit('fired')">Fire</button>"#,
            calls: json!([
                ["run_code_unsafe", { "code": "async (page) => { await page.click('text=Arm'); await page.click('text=Launch', { timeout: 500 }); }", "fails": true }],
                ["snapshot", {}],
                ["click", { "on": "Fire" }],
                ["verify_text_visible", { "text": "Done: fired" }],
            ]),
            sends: &["armed", "fired"],
            lacks: &["Launch"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    site.page("/panel", r#"<button onclick="hit(frameElement.title)">Confirm</button>"#);
    let project = Workspace::new(&site);
    project.record(tour::serve(&site, &cases));

    // The log loses its first navigation, which must be supplied.
    let log = project.read("flow/jsonrpc.jsonl");
    let is_later =
        |line: &&str| serde_json::from_str::<serde_json::Value>(line).unwrap()["id"] != 2;
    project
        .write("flow/jsonrpc.jsonl", log.lines().filter(is_later).collect::<Vec<_>>().join("\n"));

    let summary = project.graduate(&[]).exits(0);
    assert_has(&summary, "no first navigation");
    assert_has(&summary, "relies on the CSS");
    tour::assert_done(&cases, &site.received(), &project.test());
    for text in [project.test(), project.spec()] {
        assert!(tour::section(&text, &cases, "icon-font").is_ascii(), "{text}");
        for invisible in ["f0c7", "\u{f0c7}", "\u{a0}", "\u{202f}"] {
            assert_lacks(&text, invisible);
        }
    }
}

#[test]
fn like_items_counters_order_numbers_and_dates_survive_other_data_or_are_flagged() {
    let site = Site::new("");
    let serve_lists = |names: [&str; 5]| {
        for (path, item) in [("/items", "li"), ("/cards", "div class=card"), ("/divs", "div")] {
            let tag = item.split(' ').next().unwrap();
            let items = names.map(|name| {
                format!(
                    "<{item}><b>{name}</b> <button onclick=\"hit('{name}')\">Pick</button></{tag}>"
                )
            });
            site.page(path, &items.concat());
        }
    };
    let counters = |unread: u32, order: u32, day: &str| {
        format!(
            r##"<a href="#" onclick="hit('inbox')">Inbox ({unread})</a> <a href="#" onclick="hit('order')">Order #{order}</a>
               <button onclick="hit('report')">Report for {day}</button>
               <button onclick="hit('first')">Invoice 7001</button><button>Invoice 7002</button>"##
        )
    };
    let pick_ash = || Case {
        calls: json!([["click", { "on": ["Ash", "Pick"] }]]),
        sends: &["Ash"],
        ..Case::default()
    };
    let cases = [
        Case { name: "items", ..pick_ash() },
        Case { name: "cards", has: &[".locator("], needs_css: true, ..pick_ash() },
        Case { name: "divs", has: &[".locator("], needs_css: true, ..pick_ash() },
        Case {
            name: "counters",
            html: &counters(3, 1042, "25 December 2026"),
            calls: json!([
                ["click", { "on": "Inbox" }],
                ["click", { "on": "Order" }],
                ["click", { "on": "Report" }],
                ["click", { "on": "7001" }],
                ["verify_text_visible", { "text": "Done: first" }],
            ]),
            sends: &["inbox", "order", "report", "first"],
            ..Case::default()
        },
    ];
    let calls = tour::serve(&site, &cases);
    serve_lists(["Oak", "Elm", "Ash", "Fir", "Yew"]);
    let project = Workspace::new(&site);
    project.record(calls);

    serve_lists(["Ash", "Yew", "Oak", "Elm", "Fir"]);
    assert_has(&project.graduate(&[]).exits(0), r#""Invoice 7001" holds a generated number"#);
    tour::assert_done(&cases, &site.received(), &project.test());

    serve_lists(["Fir", "Oak", "Elm", "Yew", "Ash"]);
    site.page("/counters", &counters(12, 2077, "1 January 2027"));
    assert_survives(&site, &project, &cases);
}

#[test]
fn an_unnamed_field_and_a_step_recorded_as_xpath_survive_new_neighbours() {
    let field = |caption: &str| {
        format!(
            r#"<div><div>* {caption} :</div><input role="combobox" onchange="hit('{caption} ' + value)"></div>"#
        )
    };
    let form = r#"<div><button onclick="hit('send')">Send</button></div>"#;
    let cases = [
        Case {
            name: "unnamed-field",
            html: &(field("Region") + &field("Store")),
            calls: code(
                "const store = page.getByRole('combobox', { name: 'Store' }); await store.fill('Leeds'); await store.press('Enter');",
            ),
            sends: &["Store Leeds"],
            needs_css: true,
            ..Case::default()
        },
        Case {
            name: "absolute-path",
            html: form,
            calls: json!([["click", { "target": "/html/body/div[1]/button" }]]),
            sends: &["send"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    let project = Workspace::new(&site);
    project.chain(tour::serve(&site, &cases));
    let summary = project.graduate(&["--expect-text", "Done: send"]).exits(0);
    tour::assert_done(&cases, &site.received(), &project.test());
    assert_has(&summary, "has no accessible name");
    assert_has(&project.spec(), r#"Fill the unnamed combobox next to "\* Store :" with "Leeds""#);

    site.page("/unnamed-field", &(field("Store") + &field("Aisle") + &field("Region")));
    let banner = r#"<div><button onclick="hit('banner')">Accept</button></div>"#;
    site.page("/absolute-path", &format!("{banner}{form}"));
    assert_survives(&site, &project, &cases);
}
