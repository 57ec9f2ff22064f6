//! `heal --modernize`.

use serde_json::json;

use super::{quick_project, report};
use crate::support::{Site, assert_has};

const PAGE: &str = "<h1 id=title>Cart</h1><form id=form onsubmit='return false'><label>Email <input name=email></label><div><button id=save onclick=hit('save')>Save</button></div>\
    <button class=send onclick=hit('send')>Send</button><button id=next onclick=\"this.textContent='Finish'\">Next</button></form>\
    <table><tr><td>Ada<td><button class=drop onclick=hit('ada')>Delete</button><tr><td>Bob<td><button class=drop onclick=hit('bob')>Delete</button></table>\
    <ul aria-label=Items><li class=item>Kettle<li class=item>Teapot</ul><a href=# class='tab active'>All</a><b id=sum>50</b>\
    <button id=open onclick='help.hidden=false'>Open</button><button id=help hidden>Help</button><p class=note onclick=this.remove()>Too short</p>\
    <iframe id=pay srcdoc='<button id=card>Add card</button>'></iframe>";

/// `«old|new»` marks each edit. Every other byte must stay.
const FILES: [(&str, &str); 2] = [
    (
        "pages/cart.ts",
        "export const SEND = '«.send|role=button[name=\"Send\"]»';\r\nexport class Cart {\r\n  constructor(page) {\r\n    \
         this.save = page.«locator('#form > div > button')|getByRole('button', { name: 'Save' })»;\r\n    \
         this.next = page.locator('#next');\r\n    this.help = page.locator('#help');\r\n    this.note = page.locator('.note');\r\n    \
         this.row = (name) => page.locator(`tr:has-text(\"${name}\") .drop`);\r\n  }\r\n}\r\n",
    ),
    (
        "tests/flow.spec.ts",
        "import { expect, test } from '@playwright/test';
import { Cart, SEND } from '../pages/cart';
test.beforeEach(({ page }) => page.goto('/'));
test('earlier uses count too', async ({ page }) => {
  await expect(new Cart(page).help).toBeHidden();
});
test('actions', async ({ page }) => {
  const cart = new Cart(page);
  await page.«fill('input[name=email]', |getByRole('textbox', { name: 'Email' }).fill(»'ada@example.com');
  await cart.save.click();
  await page.locator(SEND).click();
  await page.«locator('//tr[td=\"Bob\"]//button')|getByRole('row', { name: 'Bob' }).getByRole('button', { name: 'Delete', exact: true })».click();
  await page.«click('button:has-text(\"Open\")'|getByRole('button', { name: 'Open' }).click(»);
  await cart.help.click();
  await cart.next.click();
  await cart.next.click();
  await cart.note.click();
  await expect(cart.note).toHaveCount(0);
  await page.frameLocator('#pay').«locator('#card')|getByRole('button', { name: 'Add card' })».click();
});
test('claims', async ({ page }) => {
  await expect(page.«locator('#title')|getByRole('heading', { level: 1 })»).toHaveText('Cart');
  await expect(page.«locator('li.item')|getByRole('list', { name: 'Items' }).getByRole('listitem')»).toHaveCount(2);
  await expect(page.locator('.tab.active')).toHaveText('All');
  await expect(page.locator('#sum')).toHaveText('50');
  await expect(page.locator('li:first-child')).toBeVisible();
  await expect(new Cart(page).save).toBeEnabled();
});
",
    ),
];

fn side(marked: &str, side: usize) -> String {
    let each = marked.split(['«', '»']).enumerate();
    each.map(|(index, part)| if index % 2 == 0 { part } else { part.split('|').nth(side).unwrap() })
        .collect()
}

#[test]
fn a_selector_is_respelled_only_if_it_means_the_same_at_every_use() {
    let site = Site::new(PAGE);
    let project = quick_project(&site);
    FILES.iter().for_each(|(file, marked)| project.write(file, side(marked, 0)));
    let healed =
        report(&project, &["heal", "--modernize", "--write", "--reset", &site.reset_command()], 0);
    for (file, marked) in FILES {
        assert_eq!(project.read(file), side(marked, 1), "{:#}", healed["kept"]);
    }
    assert_eq!(site.received(), ["save", "send", "bob"]);
    let kept: Vec<_> =
        healed["kept"].as_array().unwrap().iter().map(|each| &each["selector"]).collect();
    assert_eq!(
        json!(kept),
        json!(["#next", "#help", ".note", ".tab.active", "#sum", "li:first-child"])
    );
}

#[test]
fn a_chain_is_modernized_in_place() {
    let site = Site::new(PAGE);
    let project = quick_project(&site);
    project.chain(crate::support::script(
        "await page.locator('#save').click(); await page.locator('.active').click();",
    ));
    let text = project.tenure(&["heal", "flow/chain.json", "--modernize", "--write"]).exits(0);
    assert_has(&text, "flow/chain.json:1: \".active\": it asks for a state");
    assert_has(
        &project.read("flow/chain.json"),
        "page.getByRole('button', { name: 'Save' }).click()",
    );
}
