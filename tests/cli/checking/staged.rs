//! `--staged`, on real repositories.

use super::{commit, found, git, places, project, report, repository, spec};
use crate::support::assert_has;

#[test]
fn the_index_is_read_and_not_the_working_tree() {
    let project = repository(project());
    let importing =
        |statements: &str| format!("import {{ SAVE }} from './names'; {}", spec(statements));
    project.write("tests/names.ts", "export const SAVE = '#save';\n");
    project.write("tests/old.spec.ts", spec("page.locator('[');"));
    project.write("tests/flow.spec.ts", importing("page.locator(SAVE);"));
    git(&project, "add -A");
    assert_eq!(found(&project, &["--staged"], 1), ["tests/old.spec.ts:3 invalid-selector"]);
    commit(&project).exits(0);

    project.write("tests/flow.spec.ts", importing("await page.locator(SAVE).click();"));
    git(&project, "add -A");
    project.write("tests/flow.spec.ts", importing("page.locator('[');"));
    project.write("tests/names.ts", "export const SAVE = '#save[';\n");
    assert_eq!(found(&project, &["--staged"], 0), [""; 0]);

    git(&project, "reset -q");
    git(&project, "add tests/names.ts");
    std::fs::remove_file(project.path("tests/flow.spec.ts")).unwrap();
    assert_eq!(found(&project, &["--staged"], 1), ["tests/flow.spec.ts:3 invalid-selector"]);
    assert_has(&super::project().tenure(&["check", "--staged"]).exits(2), "git");
}

#[test]
fn a_commit_that_takes_a_locators_last_occurrence_out_of_the_app_is_named() {
    let project = repository(project());
    let form = "export const Form = () => (\n  <form>\n    <input id=\"coupon\" />\n    <b data-testid=\"cart-total\">{total}</b>\n    \
        <button onClick={pay}>Place order</button>\n    <a>Help</a>\n    <a>Go back</a>\n    <p>Sold out</p>\n    <i>Nobody asks</i>\n  </form>\n);\n";
    project.write("src/Form.jsx", form);
    project.write("src/footer.html", "<a>Help</a>");
    project.write("README.md", "Press Place order.");
    project.write("tests/names.ts", "export const TOTAL = 'cart-total';\n");
    let statements = "await page.fill('#coupon', 'x');\nawait page.getByTestId(TOTAL).click();\nawait page.getByRole('button', { name: 'Place order' }).click();\n\
        await page.getByText('Help').click();\nawait page.getByText('Go back').click();\nawait expect(page.getByText('Sold out')).toBeHidden();";
    let flow = format!("import {{ TOTAL }} from './names'; {}", spec(statements));
    project.write("tests/flow.spec.ts", &flow);
    commit(&project).exits(0);

    let removed = [
        "    <input id=\"coupon\" />\n",
        "<a>Help</a>",
        "<a>Go back</a>",
        "Sold out",
        "Nobody asks",
    ];
    let changed = removed.iter().fold(
        form.replace("cart-total", "basket-sum").replace("Place order", "Buy now"),
        |form, part| form.replace(part, ""),
    );
    project.write("src/Form.jsx", changed);
    project.write("src/en.json", r#"{ "back": "Go back" }"#);
    assert_eq!(found(&project, &["--staged"], 0), [""; 0]);
    git(&project, "add -A");
    let checked = report(&project, &["check", "--staged"], 1);
    assert_eq!(
        places(&checked),
        [3, 4, 5, 6].map(|line| format!("tests/flow.spec.ts:{line} removed-from-app"))
    );
    // The footer has "Help" too, but the test's other locators are in the form.
    assert_eq!(checked["findings"][3]["severity"], "warning");
    let new_values: Vec<_> =
        (0..3).map(|index| checked["findings"][index]["new_value"].as_str()).collect();
    assert_eq!(new_values, [None, Some("basket-sum"), Some("Buy now")]);
    assert_has(
        checked["findings"][2]["message"].as_str().unwrap(),
        "\"Place order\", at src/Form.jsx:4",
    );

    project.write("tests/names.ts", "export const TOTAL = 'basket-sum';\n");
    project.write(
        "tests/flow.spec.ts",
        flow.replace("Place order", "Buy now").replace("await page.fill('#coupon', 'x');", ""),
    );
    git(&project, "add -A");
    assert_eq!(found(&project, &["--staged", "--quiet"], 0), [""; 0]);
    commit(&project).exits(0);
    git(&project, "rm -q src/footer.html");
    assert_eq!(found(&project, &["--staged"], 1), ["tests/flow.spec.ts:6 removed-from-app"]);
}

#[test]
fn only_what_the_commit_brings_is_reported_and_advice_only_on_request() {
    let project = repository(project());
    let old = "page.locator('[');\nawait page.waitForTimeout(5);";
    project.write("tests/flow.spec.ts", spec(old));
    commit(&project).exits(0);
    let new = "await page.waitForTimeout(9);\nawait page.locator('//tr').click();";
    project.write("tests/flow.spec.ts", spec(&format!("{new}\n{old}")));
    git(&project, "add -A");
    assert_eq!(found(&project, &["--staged"], 0), ["tests/flow.spec.ts:3 sleep"]);
    let both = ["tests/flow.spec.ts:3 sleep", "tests/flow.spec.ts:4 xpath"];
    assert_eq!(found(&project, &["--staged", "--deny-warnings"], 1), both);
    project.write("tenure.toml", "[check.rules]\nxpath = 'warning'");
    assert_eq!(found(&project, &["--staged"], 0), both);
}

#[test]
fn many_findings_are_counted_by_rule() {
    let project = project();
    project.write("tests/flow.spec.ts", spec(&"await page.waitForTimeout(5);\n".repeat(21)));
    assert!(project.tenure(&["check"]).stdout.starts_with("    21 warning sleep\n"));
    let log = project.tenure(&["check", "--format", "github"]).stdout;
    assert_has(&log, "::tests/flow.spec.ts:23: ");
    assert_has(&log, "21 warning sleep");
}
