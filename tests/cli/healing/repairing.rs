//! Changes that must be healed, and onto which element. The server's log is the judge.

use super::{Case, about, line_of, redesign, report, suite};
use crate::support::assert_has;

/// Each with a part of the repaired test. These need no baseline.
const TOLD_BY_THE_LOCATOR: [(Case, &str); 19] = [
    (
        Case {
            name: "another framework",
            old: "<nav class=bar><a class=brand>Home</a></nav><button><i class=icon-pen>/</i></button><table><tr><th>Name<th>Stock<tr><td>A<td data-title=Stock>1<tr><td>B<td data-title=Stock>2</table>",
            new: "<nav class=bar><a class=bar-brand>Home</a></nav><button><i class=fa-pen>/</i></button><table><tr><th>Name<th>Stock<tr><td>A<td class=amounts>1<tr><td>B<td class=amounts>2</table>",
            test: "await page.click('.bar a.brand'); await page.click('button:has(.icon-pen)'); await expect(page.locator('td[data-title=Stock]')).toHaveText(['1', '2']);",
        },
        "'.bar a.bar-brand'); await page.click('button:has(.fa-pen)'); await expect(page.locator('.amounts'))",
    ),
    (
        Case {
            name: "variable and value",
            old: "<label>City <input id=f1></label><label>E-mail <input id=user></label>",
            new: "<label>City <input></label><label>Email <input type=email></label>",
            test: "const city = page.locator('#f1'); await city.fill('Oslo'); await page.locator('#user').fill('a@b.co');",
        },
        "{ name: 'City' }); await city.fill('Oslo'); await page.getByRole('textbox', { name: 'Email' })",
    ),
    (
        Case {
            name: "library prefix",
            old: "<p class=gridView_empty>None</p>",
            new: "<div class='gv-wrap gv-body gv-top gv-left gv-wide'><p class=gv-empty>None</p></div>",
            test: "await expect(page.locator('p.gridView_empty')).toHaveText('None');",
        },
        "locator('p.gv-empty')",
    ),
    (
        Case {
            name: "css module",
            old: "<b class=Cart_total__3xY7z>9</b>",
            new: "<b class=Cart_total__9aB2c>9</b>",
            test: "await expect(page.locator('.Cart_total__3xY7z')).toHaveText('9');",
        },
        "[class*=\"Cart_total__\"]",
    ),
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
            name: "retried until it is there",
            old: "<b class=done>Ok</b>",
            new: "<i class=done>Ok</i><script>sessionStorage.seen += 'x'; if (sessionStorage.seen.endsWith('xxx')) document.write('<b class=done>Ok</b>')</script>",
            test: "await expect(async () => { await page.reload(); await expect(page.locator('b.done')).toBeVisible({ timeout: 200 }); }).toPass();",
        },
        "locator('b.done')",
    ),
    (
        Case {
            name: "pay",
            old: "<button id=pay onclick=hit('pay')>Pay</button><button id=payAll onclick=hit('wrong')>Pay all</button>",
            new: "<button id=go onclick=hit('pay')>Pay</button><button id=payAll onclick=hit('wrong')>Pay all</button>",
            test: "await page.locator('#pay').click(); await page.getByText('Done: pay').waitFor();",
        },
        "getByRole('button', { name: 'Pay', exact: true })",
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
            name: "rows become cards",
            old: "<table><tr><td>Ada<td><button onclick=hit('wrong')>Invite</button><tr><td>Bo<td><button onclick=hit('bo')>Invite</button></table>",
            new: "<ul><li>Ada <button onclick=hit('wrong')>Invite</button><li>Bo <button onclick=hit('bo')>Invite</button></ul>",
            test: "await page.getByRole('row').filter({ hasText: 'Bo' }).getByRole('button', { name: 'Invite' }).click(); await page.getByText('Done: bo').waitFor();",
        },
        "getByRole('listitem').filter({ hasText: 'Bo' }).getByRole('button', { name: 'Invite' })",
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
            name: "inside has",
            old: "<div class=plan><h3>Pro</h3><button onclick=hit('pro')>Choose</button></div><div class=plan><h3>Free</h3><button onclick=hit('wrong')>Choose</button></div>",
            new: "<div class=plan><h2>Pro</h2><button onclick=hit('pro')>Choose</button></div><div class=plan><h2>Free</h2><button onclick=hit('wrong')>Choose</button></div>",
            test: "await page.locator('.plan').filter({ has: page.locator('h3', { hasText: 'Pro' }) }).getByRole('button').click(); await page.getByText('Done: pro').waitFor();",
        },
        "has: page.locator('h2', { hasText: 'Pro' })",
    ),
    (
        Case {
            name: "test id respelled",
            old: "<output data-testid=cart-count>2</output>",
            new: "<output data-testid=basketCount>2</output>",
            test: "await expect(page.getByTestId('cart-count')).toHaveText('2');",
        },
        "getByTestId('basketCount')",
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

const TOLD_BY_THE_BASELINE: [(Case, &str); 6] = [
    (
        Case {
            name: "street",
            old: "<label>Street <input id=addr-1 oninput=hit('street')></label><label>City <input id=addr_1 oninput=hit('wrong')></label>",
            new: "<label>Street <input id=line oninput=hit('street')></label><label>City <input id=addr_1 oninput=hit('wrong')></label>",
            test: "await page.locator('#addr-1').fill('1 Main St'); await page.getByText('Done: street').waitFor();",
        },
        "getByRole('textbox', { name: 'Street' })",
    ),
    (
        Case {
            name: "no shared word",
            old: "<button name=ship onclick=hit('ship')>Dispatch</button><button name=hold onclick=hit('wrong')>Hold</button>",
            new: "<button name=hold onclick=hit('wrong')>Hold</button><button name=ship onclick=hit('ship')>Send out</button>",
            test: "await page.getByRole('button', { name: 'Dispatch' }).click(); await page.getByText('Done: ship').waitFor();",
        },
        "{ name: 'Send out' }",
    ),
    (
        Case {
            name: "absolute path",
            old: "<div><button onclick=hit('path')>Archive</button></div>",
            new: "<div><p>Sale</p></div><div><span><button onclick=hit('path')>Archive</button></span></div>",
            test: "await page.locator('xpath=/html/body/div[1]/button').click(); await page.getByText('Done: path').waitFor();",
        },
        "page.getByRole('button', { name: 'Archive' })",
    ),
    (
        Case {
            name: "value by its label",
            old: "<dl><dt>Owner<dd id=a1>Ada<dt>Reviewer<dd>Ada</dl>",
            new: "<dl><dt>Reviewer<dd class=second>Ada<dt>Owner<dd class=keeper>Ada</dl>",
            test: "await expect(page.locator('#a1')).toHaveText('Ada');",
        },
        "locator('.keeper')",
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

fn heals(expected: Vec<(Case, &str)>, with_baseline: bool) {
    let (cases, parts): (Vec<Case>, Vec<&str>) = expected.into_iter().unzip();
    let (site, project) = suite(&cases);
    if with_baseline {
        project.tenure(&["record"]).exits(0);
    }
    redesign(&site, &cases);
    let report = report(&project, &["heal", "--write"], 0);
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
}

#[test]
fn what_the_locator_itself_tells_is_healed_without_a_baseline() {
    heals(TOLD_BY_THE_LOCATOR.into(), false);
}

#[test]
fn a_baseline_heals_that_and_more() {
    heals(TOLD_BY_THE_LOCATOR.into_iter().chain(TOLD_BY_THE_BASELINE).collect(), true);
}
