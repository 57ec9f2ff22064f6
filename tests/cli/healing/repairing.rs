//! Changes that must be healed, onto which element, and with which edit. The server's log is the judge.

use tenure_core::saved_case::SavedCase;

use super::{Case, about, line_of, record_tagged, redesign, suite};
use crate::support::{Workspace, assert_has, assert_lacks};

const PASSWORDS: [&str; 2] = ["pl4nted-s3cret", "keyed-s3cret"];

/// Each with a part of the repaired test.
const WITHOUT_A_BASELINE: [(Case, &str); 8] = [
    (
        Case {
            name: "one of two pagers",
            old: "<div id=orders><a href=# id=orders_next onclick=hit('next')>Next</a></div><div id=bills><a href=#>Next</a></div>",
            new: "<div id=orders><button onclick=hit('next')>Next</button></div><div id=bills><button onclick=hit('wrong')>Next</button></div>",
            test: "await page.click('#orders_next'); await page.getByText('Done: next').waitFor();",
        },
        "page.click('#orders button:has-text(\"Next\")')",
    ),
    (
        Case {
            name: "promotion beside the cart button",
            old: "<button id=add-to-cart onclick=hit('cart')>Add to cart</button>",
            new: "<button onclick=hit('wrong')>Add gift wrap to cart</button><button id=b7 onclick=hit('cart')>Add to cart</button>",
            test: "await page.click('#add-to-cart'); await page.getByText('Done: cart').waitFor();",
        },
        "page.click('#b7')",
    ),
    (
        Case {
            name: "three breaks in one test",
            old: "<label>E-mail: <input></label><div class=bar><a href=# onclick=hit('sent')>Send</a></div><span class=note>Hi</span>",
            new: "<label>Email address <input></label><div><button onclick=hit('sent')>Send</button></div><p class=note>Hi</p>",
            test: "await page.getByLabel('E-mail:').fill('a@b.c'); await page.getByRole('link', { name: 'Send' }).click(); await expect(page.locator('span.note')).toHaveText('Hi'); await page.getByText('Done: sent').waitFor();",
        },
        "getByLabel('Email address').fill('a@b.c'); await page.getByRole('button', { name: 'Send' }).click(); await expect(page.locator('.note'))",
    ),
    (
        Case {
            name: "list",
            old: "<ul id=todos><li class=todo-item>Milk<li class=todo-item>Tea</ul>",
            new: "<div id=todos><div class=todoItem>Milk</div><div class=todoItem>Tea</div></div>",
            test: "await expect(page.locator('#todos li.todo-item')).toHaveText(['Milk', 'Tea']);",
        },
        "locator('#todos .todoItem')",
    ),
    (
        Case {
            name: "inside has",
            old: "<div class=plan><h3>Pro</h3><button onclick=hit('pro')>Choose</button></div><div class=plan><h3>Free</h3><button onclick=hit('wrong')>Choose</button></div>",
            new: "<div class=plan><h2>Pro</h2><button onclick=hit('pro')>Choose</button></div><div class=plan><h2>Free</h2><button onclick=hit('wrong')>Choose</button></div>",
            test: "await page.locator('.plan').filter({ has: page.locator('h3', { hasText: 'Pro' }) }).getByRole('button').click(); await page.getByText('Done: pro').waitFor();",
        },
        "has: page.locator('h2', { hasText: 'Pro' })",
    ),
    (
        Case {
            name: "preferred text",
            old: "",
            new: "<section><h2>Yearly</h2><button onclick=hit('wrong')>Choose plan</button></section><section><h2>Monthly</h2><button onclick=hit('monthly')>Choose plan</button></section>",
            test: "await page.locator('#choose-plan').click(); await page.getByText('Done: monthly').waitFor();",
        },
        "Monthly' })",
    ),
    (
        Case {
            name: "echoed password",
            old: "",
            new: "<label>Password <input type=password oninput=\"document.querySelector('h2').textContent = 'Unlock with ' + value\"></label><h2></h2><button>Unlock</button>",
            test: "await page.getByLabel('Password').fill('pl4nted-s3cret'); await page.getByRole('link', { name: 'Unlock' }).click();",
        },
        "getByRole('button', { name: 'Unlock' })",
    ),
    (
        Case {
            name: "password typed on the keyboard",
            old: "",
            new: "<input type=password oninput=\"document.querySelector('h2').textContent = 'Enter with ' + value\"><h2></h2><button>Enter</button>",
            test: "await page.locator('input').click(); await page.keyboard.type('keyed-s3cret'); await page.getByRole('link', { name: 'Enter' }).click();",
        },
        "getByRole('button', { name: 'Enter' })",
    ),
];

const WITH_A_BASELINE: [(Case, &str); 8] = [
    (
        Case {
            name: "a hidden copy, a second dialog and a longer title",
            old: "<p>Berth 1</p><div role=dialog aria-label=Moor><button title=Apply onclick=this.remove()>A</button></div>",
            new: "<p hidden>Berth 1</p><p>Berth 1</p><div role=dialog aria-label=Tip><button title='Apply all'>B</button></div><div role=dialog aria-label=Moor><button title=Apply onclick=this.remove()>A</button></div>",
            test: "await expect(page.getByText('Berth 1').first()).toBeVisible(); expect(await page.locator('[role=dialog]').isVisible()).toBe(true); await page.getByTitle('Apply').click(); await expect(page.getByTitle('Apply')).toBeHidden();",
        },
        "getByTitle('Apply', { exact: true }).click(); await expect(page.getByTitle('Apply', { exact: true })).toBeHidden();",
    ),
    (
        Case {
            name: "a count, within, any frame and the target of a drag",
            old: "<ul><li class=crew-row>Ann <a href=#>Edit</a><li class=crew-row>Bo <a href=#>Edit</a></ul><iframe srcdoc='<a href=#>Sign</a>'></iframe><p id=card>Card</p><p id=done-lane>Done</p>",
            new: "<ul><li class=crewRow>Ann <button>Edit</button><li class=crewRow>Bo <button>Edit</button></ul><iframe srcdoc='<button>Sign</button>'></iframe><p id=card>Card</p><p id=doneLane>Done</p>",
            test: "expect(await page.locator('.crew-row').count()).toBe(2); await page.getByRole('link', { name: 'Edit' }).within(page.getByRole('listitem').filter({ hasText: 'Bo' })).click(); await page.frameLocator().getByRole('link', { name: 'Sign' }).click(); await page.dragAndDrop('#card', '#done-lane');",
        },
        "'.crewRow').count()).toBe(2); await page.getByRole('button', { name: 'Edit' }).within(page.getByRole('listitem').filter({ hasText: 'Bo' })).click(); await page.frameLocator().getByRole('button', { name: 'Sign' }).click(); await page.dragAndDrop('#card', '#doneLane');",
    ),
    (
        Case {
            name: "a price, an owner and a drop",
            old: "<button id=pay-now>Pay $30.00</button><iframe id=card-frame></iframe><p id=drop-zone ondragover=event.preventDefault()>Receipts</p>",
            new: "<button>Pay $30.00</button><iframe id=cardFrame></iframe><p id=dropZone ondragover=event.preventDefault()>Receipts</p>",
            test: "await page.locator('#pay-now').click(); await page.frameLocator('#card-frame').owner().waitFor(); await page.locator('#drop-zone').drop({ data: { 'text/plain': 'a' } });",
        },
        "{ name: 'Pay $30.00', exact: true }).click(); await page.frameLocator('#cardFrame').owner().waitFor(); await page.locator('#dropZone')",
    ),
    (
        Case {
            name: "twins change places",
            old: "<main><h1>Fleet</h1><section id=vans><h2>Vans</h2><button onclick=hit('vans')>Wash</button></section><section><h2>Buses</h2><button>Wash</button></section></main>",
            new: "<main><h1>Fleet</h1><section class=card><h2>Buses</h2><button onclick=hit('wrong')>Wash</button></section><section class=card><h2>Vans</h2><button onclick=hit('vans')>Wash</button></section></main>",
            test: "await page.locator('#vans button').click(); await page.getByText('Done: vans').waitFor();",
        },
        "'Vans'",
    ),
    (
        Case {
            name: "scope gone",
            old: "<div class=legacy-shell><button onclick=hit('report')>Download report</button></div>",
            new: "<button onclick=hit('report')>Download report</button>",
            test: "await page.locator('.legacy-shell').getByRole('button', { name: 'Download report' }).click(); await page.getByText('Done: report').waitFor();",
        },
        "await page.getByRole('button', { name: 'Download report' })",
    ),
    (
        Case {
            name: "new sidebar",
            old: "<main><a href=#a onclick=hit('main')>Reports</a></main>",
            new: "<aside><a href=#b onclick=hit('wrong')>Reports</a></aside><main><a href=#a onclick=hit('main')>Reports</a></main>",
            test: "await page.getByRole('link', { name: 'Reports' }).click(); await page.getByText('Done: main').waitFor();",
        },
        "getByRole('main').getByRole('link', { name: 'Reports' })",
    ),
    (
        Case {
            name: "container renamed",
            old: "<section id=billing><h2>Billing</h2><button onclick=hit('billing')>Edit</button></section><section id=shipping><h2>Shipping</h2><button onclick=hit('wrong')>Edit</button></section>",
            new: "<section id=post><h2>Shipping</h2><button onclick=hit('wrong')>Edit</button></section><section id=invoices><h2>Billing</h2><button onclick=hit('billing')>Edit</button></section>",
            test: "const part = page.locator('#billing'); await part.getByRole('button', { name: 'Edit' }).click(); await page.getByText('Done: billing').waitFor();",
        },
        "const part = page.locator('#invoices');",
    ),
    (
        Case {
            name: "list renamed",
            old: "<h2>Queue</h2><ul><li class=job>Print<li class=job>Scan</ul><h2>Log</h2><ul><li>Fax</ul>",
            new: "<h2>Queue</h2><ul><li class=task>Print<li class=task>Scan</ul><h2>Log</h2><ul><li>Fax</ul>",
            test: "await expect(page.locator('.job')).toHaveCount(2);",
        },
        "locator('.task')",
    ),
];

/// A baseline must not change when a locator counts as broken.
const EITHER_WAY: [(Case, &str); 5] = [
    (
        Case {
            name: "retried until it is there",
            old: "<b class=done>Ok</b>",
            new: "<i class=done>Ok</i><script>sessionStorage.seen += 'x'; if (sessionStorage.seen.endsWith('xxx')) document.write('<b class=done>Ok</b>')</script>",
            test: "await expect(async () => { await page.reload(); await expect(page.locator('b.done')).toBeVisible({ timeout: 200 }); }).toPass();",
        },
        "locator('b.done')",
    ),
    (
        Case {
            name: "inside a frame",
            old: "<iframe id=editor srcdoc=\"<a href=about:srcdoc# onclick=parent.eval('hit(`framed`)')>Publish</a>\"></iframe>",
            new: "<iframe id=editorBox srcdoc=\"<button onclick=parent.eval('hit(`framed`)')>Publish</button>\"></iframe>",
            test: "await page.frameLocator('#editor').getByRole('link', { name: 'Publish' }).click(); await page.getByText('Done: framed').waitFor();",
        },
        "frameLocator('#editorBox').getByRole('button', { name: 'Publish' })",
    ),
    (
        Case {
            name: "a response is awaited meanwhile",
            old: "<a href=# onclick=hit('awaited')>Refresh</a>",
            new: "<button onclick=hit('awaited')>Refresh</button>",
            test: "const answer = page.waitForResponse('**/hit'); await page.getByRole('link', { name: 'Refresh' }).click(); await answer;",
        },
        "getByRole('button', { name: 'Refresh' })",
    ),
    (
        Case {
            name: "slow skeleton",
            old: "<button id=save onclick=hit('real')>Save</button>",
            new: "<p><button onclick=hit('wrong')>Save</button></p><script>setTimeout(() => document.querySelector('p').innerHTML = `<button id=save onclick=hit('real')>Save</button>`, 3000)</script>",
            test: "await page.locator('#save').click({ timeout: 15000 }); await page.getByText('Done: real').waitFor();",
        },
        "locator('#save')",
    ),
    (
        Case {
            name: "negatives and probes",
            old: "<p>Fine</p>",
            new: "<p class=error-help>Errors are shown here</p><button id=cookie-accept-btn onclick=hit('wrong')>Accept</button>",
            test: "await expect(page.locator('.error')).toBeHidden(); await expect(page.locator('.error')).toHaveCount(0); expect(await page.locator('.error').isVisible()).toBe(false); try { await page.click('#cookie-accept', { timeout: 100 }); } catch {} await page.locator('#cookie-accept').click({ timeout: 100 }).catch(() => {});",
        },
        "locator('.error')).toBeHidden(); await expect(page.locator('.error')).toHaveCount(0); expect(await page.locator('.error').isVisible()).toBe(false); try { await page.click('#cookie-accept',",
    ),
];

#[test]
fn breaks_are_healed_with_and_without_a_baseline_and_are_logged_and_saved() {
    let recorded = EITHER_WAY.into_iter().chain(WITH_A_BASELINE);
    let (cases, parts): (Vec<Case>, Vec<&str>) = recorded
        .map(|(case, part)| (case.tagged(), part))
        .chain(EITHER_WAY)
        .chain(WITHOUT_A_BASELINE)
        .unzip();
    let (site, project) = suite(&cases);
    project.write("tenure.toml", "[anchors]\nprefer = ['Monthly']");
    record_tagged(&project);
    redesign(&site, &cases);
    let run = project.tenure(&[
        "heal",
        "--write",
        "--format",
        "json",
        "--verbose",
        "--dump-cases",
        "saved",
    ]);
    let report = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.text));
    for (case, part) in cases.iter().zip(parts) {
        assert_has(&line_of(&project, case.name), part);
        assert_eq!(
            about(&report, "repairs", case.name).is_empty(),
            case.test.contains(part),
            "{}",
            case.name
        );
    }
    assert!(!site.received().contains(&"wrong".to_owned()), "{:?}", site.received());
    assert_log_explains(&run.exits(0));
    assert_saved_cases_replay(&project);
}

fn assert_log_explains(log: &str) {
    for (what, pattern) in [
        ("phase", "INFO .* Proving"),
        ("wait", "DEBUG .* the page has settled"),
        ("request's class", r#"DEBUG .* path="/case-.*class=Read"#),
        ("matching decision", "DEBUG .* matched locator=.*#orders_next.*outcome=Safe"),
        ("redacted echo", r"DEBUG .*Unlock with \*\*\*"),
    ] {
        assert!(regex::Regex::new(pattern).unwrap().is_match(log), "no {what} in:\n{log}");
    }
    PASSWORDS.iter().for_each(|password| assert_lacks(log, password));
}

fn assert_saved_cases_replay(project: &Workspace) {
    let mut all = String::new();
    for file in project.files().iter().filter(|file| file.starts_with("saved/")) {
        let text = project.read(file);
        let case = SavedCase::parse(&text).unwrap_or_else(|problem| panic!("{file}: {problem}"));
        let replayed = case.replay().outcome;
        assert!(replayed.agrees_with(&case.outcome), "{file}: {replayed:?}\n{text}");
        all += &text;
    }
    assert_has(&all, "Unlock with ***");
    PASSWORDS.iter().for_each(|password| assert_lacks(&all, password));
}
