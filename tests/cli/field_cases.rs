//! Pages on which recorders and healers are known to choose bad locators.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_lacks, assert_plain, script};

/// Records `steps` after opening the page, graduates the run, and checks what the proof did.
fn graduate_run(site: &Site, steps: serde_json::Value, hits: &[&str]) -> (Workspace, String) {
    let project = Workspace::new(site);
    let mut calls = vec![json!(["navigate", { "url": "/" }])];
    calls.extend(steps.as_array().unwrap().clone());
    calls.push(
        json!(["verify_text_visible", { "text": format!("Done: {}", hits.last().unwrap()) }]),
    );
    let summary = project.record(calls.into()).graduate(&[]).exits(0);
    assert_eq!(site.received(), hits, "{}", project.test());
    (project, summary)
}

/// The test still does the same on a page that has changed to `html`.
fn assert_survives(site: &Site, project: &Workspace, html: &str) {
    let expected = site.received();
    site.page("/", html).reset();
    project.playwright().exits(0);
    assert_eq!(site.received(), expected);
}

#[test]
fn icon_font_glyphs_stay_out_of_locators() {
    let site = Site::new(
        r#"<style>.icon::before { content: "\f0c7" }</style>
           <button class="icon" onclick="hit('save')"> Save</button>
           <button class="icon" onclick="hit('copy')"> Save a copy</button>
           <button class="icon" title="Print" onclick="hit('print')"></button>
           <button class="icon" title="Print all" onclick="hit('all')"></button>"#,
    );
    let steps = json!([["click", { "on": "Save\"" }], ["click", { "target": "[title=Print]" }], ["click", { "target": "[title='Print all']" }]]);
    let (project, _) = graduate_run(&site, steps, &["save", "print", "all"]);
    assert_plain(&project.test());
    assert_has(&project.test(), "getByTitle('Print', { exact: true })");
    for text in [project.test(), project.spec()] {
        assert!(text.is_ascii() && !text.contains("f0c7"), "{text}");
    }
}

#[test]
fn no_break_spaces_leave_no_invisible_characters() {
    let site = Site::new(
        "<label>Prix&nbsp;: <select onchange=\"hit(value)\"><option>-<option value=big>10&#8239;000&nbsp;pièces</select></label>
         <button onclick=\"hit('pay').then(() => say('Merci&#8239;! C&nbsp;est payé'))\">Payer&nbsp;maintenant&#8239;!</button>",
    );
    let steps = json!([
        ["select_option", { "on": "combobox", "values": ["big"] }],
        ["click", { "on": "Payer" }],
        ["verify_text_visible", { "text": "Merci\u{202f}! C\u{a0}est payé" }],
    ]);
    let (project, _) = graduate_run(&site, steps, &["big", "pay"]);
    assert_has(&project.test(), "name: 'Payer maintenant !'");
    assert!(!(project.test() + &project.spec()).contains(['\u{a0}', '\u{202f}']));
}

#[test]
fn ids_that_change_on_each_load_are_not_used() {
    let site = Site::new(
        r#"<input name="town" onchange="hit(value)"><input name="street">
           <div class="go" onclick="hit('go')" style="width:9px;height:9px;cursor:pointer"></div>
           <script>
             document.querySelector('input').id = 'combo-' + Math.floor(1000 + Math.random() * 9000);
             document.querySelector('.go').id = ':r' + Math.floor(Math.random() * 90) + ':';
           </script>"#,
    );
    let steps = json!([["type", { "on": "textbox", "text": "Leeds", "submit": true }], ["click", { "target": ".go" }]]);
    let (project, summary) = graduate_run(&site, steps, &["Leeds", "go"]);
    assert_lacks(&project.test(), "combo-");
    assert_lacks(&project.test(), ":r");
    assert_has(&summary, "relies on the CSS");
}

#[test]
fn a_cell_whose_text_is_part_of_others_is_matched_exactly() {
    let cells =
        ["2 May", "12 May", "22 May"].map(|day| format!("<td onclick=\"hit('{day}')\">{day}"));
    let site = Site::new(&format!("<table role=grid><tr>{}</table>", cells.concat()));
    let (project, _) = graduate_run(&site, json!([["click", { "on": "\"2 May\"" }]]), &["2 May"]);
    assert_has(&project.test(), "{ name: '2 May', exact: true }");
    assert_plain(&project.test());
}

#[test]
fn an_option_is_told_from_the_select_that_shows_the_same_word() {
    for (list, item) in [("ul role=listbox", "li role=option"), ("ul", "li")] {
        let site = Site::new(&format!(
            r#"<div style="cursor:pointer" onclick="menu.hidden = false">Open</div>
               <{list} id=menu hidden><{item} onclick="hit('closed')">Closed<{item} onclick="hit('open')">Open</ul>"#
        ));
        let steps = json!([["click", { "on": "Open" }], ["click", { "on": ["Closed", "Open"] }]]);
        let (project, _) = graduate_run(&site, steps, &["open"]);
        assert_plain(&project.test());
    }
}

#[test]
fn a_field_without_a_name_is_found_by_its_caption_and_pointed_out() {
    let field = |caption: &str| {
        format!(
            r#"<div><div>* {caption} :</div><input role="combobox" onchange="hit('{caption} ' + value)"></div>"#
        )
    };
    let site = Site::new(&(field("Region") + &field("Store")));
    let project = Workspace::new(&site);
    let code = "const store = page.getByRole('combobox', { name: 'Store' }); await store.fill('Leeds'); await store.press('Enter');";
    let summary =
        project.chain(script(code)).graduate(&["--expect-text", "Done: Store Leeds"]).exits(0);
    assert_has(&summary, "has no accessible name");
    assert_has(&project.spec(), r#"Fill the unnamed combobox next to "\* Store :" with "Leeds""#);
    assert_survives(&site, &project, &(field("Store") + &field("Aisle") + &field("Region")));
}

#[test]
fn frames_with_one_test_id_are_told_by_their_titles() {
    let frame = |title: &str| {
        format!(r#"<iframe data-testid="panel" title="{title}" src="/panel"></iframe>"#)
    };
    let site = Site::new(&(frame("Shipping") + &frame("Billing")));
    site.page("/panel", r#"<button onclick="hit(frameElement.title)">Confirm</button>"#);
    let steps = json!([["snapshot", {}], ["click", { "on": ["[ref=f2", "Confirm"] }]]);
    let (project, _) = graduate_run(&site, steps, &["Billing"]);
    assert_has(
        &project.test(),
        "page.getByTitle('Billing').contentFrame().getByRole('button', { name: 'Confirm' })",
    );
}

#[test]
fn a_slotted_button_is_scoped_by_its_host() {
    let site = Site::new(
        r#"<button onclick="hit('outside')">OK</button>
           <confirm-box><template shadowrootmode="open"><div role="dialog" aria-label="Sure?"><slot></slot></div></template>
             <button onclick="hit('inside')">OK</button></confirm-box>"#,
    );
    let (project, _) =
        graduate_run(&site, json!([["click", { "on": ["dialog", "OK"] }]]), &["inside"]);
    assert_has(&project.test(), "page.locator('confirm-box').getByRole('button', { name: 'OK' })");
}

#[test]
fn counters_order_numbers_and_dates_survive_other_data_or_are_flagged() {
    let page = |unread: u32, order: u32, day: &str| {
        format!(
            r##"<a href="#" onclick="hit('inbox')">Inbox ({unread})</a> <a href="#" onclick="hit('order')">Order #{order}</a>
               <button onclick="hit('report')">Report for {day}</button>
               <button onclick="hit('first')">Invoice 7001</button><button>Invoice 7002</button>"##
        )
    };
    let site = Site::new(&page(3, 1042, "25 December 2026"));
    let steps = json!([["click", { "on": "Inbox" }], ["click", { "on": "Order" }], ["click", { "on": "Report" }], ["click", { "on": "7001" }]]);
    let (project, summary) = graduate_run(&site, steps, &["inbox", "order", "report", "first"]);
    assert_has(&summary, r#""Invoice 7001" holds a generated number"#);
    assert_survives(&site, &project, &page(12, 2077, "1 January 2027"));
}

#[test]
fn the_third_of_five_like_items_is_known_by_its_text() {
    for (item, is_semantic) in [("li", true), ("div class=card", false), ("div", false)] {
        let list = |names: [&str; 5]| {
            let tag = item.split(' ').next().unwrap();
            names.map(|name| format!("<{item}><b>{name}</b> <button onclick=\"hit('{name}')\">Pick</button></{tag}>")).concat()
        };
        let site = Site::new(&list(["Oak", "Elm", "Ash", "Fir", "Yew"]));
        let project = Workspace::new(&site);
        project.record(json!([["navigate", { "url": "/" }], ["click", { "on": ["Ash", "Pick"] }]]));
        site.page("/", &list(["Ash", "Yew", "Oak", "Elm", "Fir"]));
        project.graduate(&["--expect-text", "Done"]).exits(0);
        assert_eq!(site.received(), ["Ash"]);
        assert_eq!(project.test().contains(".locator("), !is_semantic);
        assert_survives(&site, &project, &list(["Fir", "Oak", "Elm", "Yew", "Ash"]));
    }
}

#[test]
fn a_history_without_a_first_navigation_gets_one() {
    let site = Site::new("");
    site.page("/start", r#"<button onclick="hit('go')">Go</button>"#);
    let project = Workspace::new(&site);
    project.record(
        json!([["navigate", { "url": "/start" }], ["snapshot", {}], ["click", { "on": "Go" }]]),
    );
    let log = project.read("flow/jsonrpc.jsonl");
    let later: Vec<&str> = log.lines().filter(|line| !line.contains(r#""id":2"#)).collect();
    project.write("flow/jsonrpc.jsonl", later.join("\n"));
    assert_has(&project.graduate(&["--expect-text", "Done: go"]).exits(0), "no first navigation");
    assert_has(&project.test(), "page.goto('/start')");
}

#[test]
fn a_step_recorded_as_xpath_survives_a_new_banner() {
    let form = r#"<div><button onclick="hit('send')">Send</button></div>"#;
    let site = Site::new(form);
    let project = Workspace::new(&site);
    project.chain(
        json!([["navigate", { "url": "/" }], ["click", { "target": "/html/body/div[1]/button" }]]),
    );
    project.graduate(&["--expect-text", "Done: send"]).exits(0);
    assert_plain(&project.test());
    assert_survives(
        &site,
        &project,
        &format!(r#"<div><button onclick="hit('banner')">Accept</button></div>{form}"#),
    );
}

#[test]
fn rows_are_known_by_run_together_text_by_two_cells_and_in_japanese() {
    let task = |name: &str| {
        format!(
            r#"<li><input type=checkbox aria-label=Tick><span>{name}</span><span>high</span><button onclick="hit('{name}')">Remove</button>"#
        )
    };
    let slot = |(room, hour): (&str, &str)| {
        format!(
            r#"<tr><td>{room}<td>{hour}<td><button onclick="hit('{room} {hour}')">Book</button>"#
        )
    };
    let order = |number: u32| {
        format!(r#"<div>注文番号{number}<button onclick="hit('{number}')">詳細</button></div>"#)
    };
    let slots = [("Attic", "Noon"), ("Attic", "Dusk"), ("Cellar", "Noon"), ("Cellar", "Dusk")]
        .map(slot)
        .concat();
    let site = Site::new(&format!(
        "<ul>{}{}</ul><table>{slots}</table>{}{}",
        task("Milk"),
        task("Eggs"),
        order(1001),
        order(1002)
    ));
    let steps = json!([
        ["hover", { "on": ["Milk", "listitem"] }],
        ["click", { "on": ["Eggs", "Remove"] }],
        ["click", { "on": ["Cellar", "Dusk", "Book"] }],
        ["click", { "on": ["1002", "詳細"] }],
    ]);
    let (project, _) = graduate_run(&site, steps, &["Eggs", "Cellar Dusk", "1002"]);
    assert_lacks(&project.test(), ".nth(");
}
