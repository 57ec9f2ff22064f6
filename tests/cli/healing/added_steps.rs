//! Elements that now need another step, which `heal` suggests and never writes by itself.

use super::quick_project;
use crate::support::{Site, assert_has, assert_lacks};

const TESTS: &str = "import { test, expect } from '@playwright/test';
const remove = async (page, name) => {
  await page.getByRole('row', { name }).getByRole('button', { name: 'Delete' }).click();
};
test('menu', async ({ page }) => {
  await page.goto('/menu');
  await remove(page, 'Oak');
});
test('list and tab', async ({ page }) => {
  const size = 'Large';
  await page.goto('/form');
  await page.getByLabel('Size').selectOption(size);
  await page.getByLabel('Nickname').fill('Bo');
  await expect(page.getByRole('combobox')).toHaveText(size);
});
test('error', async ({ page }) => {
  await page.goto('/error');
  await page.getByRole('button', { name: 'Save' }).click();
});
test('sends', async ({ page }) => {
  await page.goto('/sends');
  await page.getByRole('button', { name: 'Export' }).click();
});
";

#[test]
fn a_menu_a_tab_a_banner_and_a_list_are_explored_with_requests_held_and_wait_for_a_person() {
    let row = |name: &str| {
        format!(
            "<tr><td>{name}<td><button aria-haspopup=menu onclick=\"row = '{name}'; menu.hidden = false\">More</button>"
        )
    };
    let cover = |text: &str| {
        format!(
            "<div role=dialog style='position: fixed; inset: 0; background: white'>{text}</div>"
        )
    };
    let site = Site::new("");
    site.page(
        "/menu",
        &format!(
            "<table>{}{}</table><div id=menu role=menu hidden><button role=menuitem onclick=hit(row)>Delete</button></div>",
            row("Ash"),
            row("Oak")
        ),
    );
    site.page(
        "/form",
"<span id=label>Size</span><button id=size role=combobox aria-labelledby=label onclick='list.hidden = false'>Small</button>
             <ul id=list role=listbox hidden onclick='size.textContent = event.target.textContent'><li role=option>Small<li role=option>Large</ul>
             <button role=tab>Billing</button><button role=tab onclick=\"panel.innerHTML = '<input aria-label=Nickname>'\">Profile</button><div id=panel></div>",
    );
    site.page(
        "/error",
        &format!(
            "<button>Save</button>{}",
            cover("Saving failed <button onclick=parentNode.remove()>Close</button>")
        ),
    );
    site.page(
        "/sends",
        &format!("<button>Export</button>{}", cover("We use cookies <button onclick=\"hit('consent'); parentNode.remove()\">Accept</button>")),
    );
    let project = quick_project(&site);
    project.write("tests/flow.spec.ts", TESTS);

    let report = project.tenure(&["heal", "--write"]).exits(1);
    assert_eq!(project.test(), TESTS, "{report}");
    assert_has(&report, "the select is now the \"Size\" combobox");
    assert_has(&report, "which sends POST");
    assert_lacks(&report, "'Close'");
    assert!(site.received().iter().all(|it| it == "Oak"), "{:?}", site.received());

    project.tenure(&["review", "--accept-all"]).exits(0);
    for lines in [
        "  await page.getByRole('row', { name }).getByRole('button', { name: 'More' }).click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();",
        "  await page.getByLabel('Size').click();
  await page.getByRole('option', { name: size, exact: true }).click();
  await page.getByRole('tab', { name: 'Profile' }).click();
  await page.getByLabel('Nickname').fill('Bo');",
        "  await page.getByRole('button', { name: 'Accept' }).click();
  await page.getByRole('button', { name: 'Export' }).click();",
    ] {
        assert_has(&project.test(), lines);
    }
}
