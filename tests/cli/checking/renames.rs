//! `--staged` on commits that change what the app shows, and `--fix` for them.

use super::{commit, git, project, repository, run, spec};
use crate::support::{Workspace, assert_has};

/// Each file, before and after.
type Change<'a> = [(&'a str, &'a str, &'a str)];

fn stage(statements: &str, change: &Change) -> Workspace {
    let project = repository(project());
    project.write("tests/flow.spec.ts", spec(statements));
    change.iter().for_each(|(file, old, _)| project.write(file, old));
    commit(&project).exits(0);
    change.iter().for_each(|(file, _, new)| project.write(file, new));
    git(&project, "add -A");
    project
}

/// Each finding's severity and new value.
fn verdicts(statements: &str, change: &Change) -> Vec<String> {
    let output =
        stage(statements, change).tenure(&["check", "--staged", "--format", "json"]).stdout;
    let report: serde_json::Value = serde_json::from_str(&output).unwrap();
    let verdict = |it: &serde_json::Value| {
        format!("{} {}", it["severity"].as_str().unwrap(), it["new_value"].as_str().unwrap_or("-"))
    };
    report["findings"].as_array().unwrap().iter().map(verdict).collect()
}

const SEND: &str = "await page.getByRole('button', { name: 'Send invoice' }).click();";
const FORM: &str = "<form><button type=\"submit\">Send invoice</button></form>";
const REWORDED: &str = "<form><button type=\"submit\">Bill now</button></form>";

#[test]
fn a_copy_that_no_page_shows_hides_no_break() {
    for (file, text) in [
        ("src/api.js", "throw new Error('Could not send invoice');"),
        ("src/log.js", "console.log('Send invoice'); // Send invoice"),
        ("po/fr.po", "msgid \"Send invoice\"\nmsgstr \"Envoyer\"\n"),
        ("site/billing.mdx", "Press <b>Send invoice</b>."),
        ("locales/en.json", r#"{ "unused": "Send invoice" }"#),
    ] {
        let change = [("src/form.html", FORM, REWORDED), (file, text, text)];
        assert_eq!(verdicts(SEND, &change), ["error Bill now"], "{file}");
    }
}

#[test]
fn keys_templates_and_composed_ids_are_followed() {
    let keyed = "export const A = () => <button>{t('billing.send')}</button>;";
    let texts = r#"{ "billing": { "send": "Send invoice", "bill": "Bill now" } }"#;
    let titled = REWORDED.replace("<form>", "<form><h2>Send invoice by mail</h2>");
    let cases: [(&str, &Change, &str); 8] = [
        (SEND, &[("src/form.html", FORM, &titled)], "warning Bill now"),
        (
            SEND,
            &[
                ("src/A.jsx", keyed, &keyed.replace("send", "bill")),
                ("locales/en.json", texts, texts),
            ],
            "error Bill now",
        ),
        (
            SEND,
            &[
                ("src/A.jsx", keyed, keyed),
                ("locales/en.json", texts, &texts.replace("Send invoice", "Mail it")),
            ],
            "error Mail it",
        ),
        (
            "await page.getByTestId('line-item-7').click();",
            &[(
                "src/A.jsx",
                "<li data-testid={`line-item-${id}`} />",
                "<li data-testid={`entry-${id}`} />",
            )],
            "entry-7",
        ),
        (
            "await page.getByTitle('Tap to hide drafts').click();",
            &[(
                "src/A.jsx",
                "<a title={`Tap to ${verb} drafts`} />",
                "<a title={`List ${what}`} />",
            )],
            "List hide",
        ),
        (
            "await page.getByText('Chart Options').click();",
            &[("src/A.jsx", "<h2>Chart Options</h2>", "<h2>{`Panel ${id} Options`}</h2>")],
            "error",
        ),
        (
            "await expect(page.locator('p')).toContainText('Nothing is due');",
            &[("src/a.html", "<main><p>Nothing is due</p></main>", "<main><p>All paid</p></main>")],
            "error All paid",
        ),
        (
            r"await page.locator('#mail\\.port').fill('25');",
            &[("src/a.html", "<p><input id=\"mail.port\"></p>", "<p></p>")],
            "error -",
        ),
    ];
    for (statements, change, expected) in cases {
        let found = verdicts(statements, change);
        assert!(found.len() == 1 && found[0].contains(expected), "{statements}: {found:?}");
    }
}

#[test]
fn a_value_that_moves_or_was_never_the_apps_is_no_break() {
    let moved = "<form><button type=\"submit\">{{ texts.send }}</button></form>";
    let cases: [(&str, &Change); 5] = [
        (SEND, &[("src/form.html", FORM, &FORM.replace("invoice", "invoice now"))]),
        (
            SEND,
            &[
                ("src/form.html", FORM, moved),
                ("src/texts.json", "{}", r#"{"send": "Send invoice", "browser_hint": "x"}"#),
            ],
        ),
        (
            "await page.getByText('\"Next\" text').click();",
            &[
                ("src/a.html", "<b>\"Next\" text</b>", ""),
                ("src/texts.json", "{}", r#"{"next": "\"Next\" text"}"#),
            ],
        ),
        (
            "await page.getByTestId('new-note').click();",
            &[("src/a.js", "showPanel('new-note');", "")],
        ),
        (
            "await addNote(page, 'Call Ada');\nawait page.getByText('Call Ada').click();",
            &[("src/a.html", "<input placeholder=\"Call Ada\">", "<input>")],
        ),
    ];
    for (statements, change) in cases {
        assert_eq!(verdicts(statements, change), [""; 0], "{statements}");
    }
}

#[test]
fn a_fix_follows_a_rename_at_its_definition_and_leaves_expected_values_and_the_index() {
    let page = "<form>\n<button type=\"submit\">Send invoice</button>\n<p class=\"note\">Invoice sent</p>\n<b data-testid=\"sum\"></b>\n</form>";
    let renamed = page
        .replace("Send invoice", "Send it to the customer's accounts department")
        .replace("Invoice sent", "Invoice lost")
        .replace("sum", "total");
    let project = repository(project());
    project.link("prettier-3", "prettier");
    let source = r#"import { expect, test } from "@playwright/test";
import { SUM } from "./names";

test("bills", async ({ page }) => {
  await page.getByRole("button", { name: "Send invoice" }).click();
  await expect(page.getByText("Invoice sent")).toBeVisible();
  await expect(page.getByTestId(SUM)).toBeVisible();
});
"#;
    for (file, text) in [
        ("src/a.html", page),
        (".prettierrc", "{}"),
        ("tests/a.spec.ts", source),
        ("tests/names.ts", "export const SUM = \"sum\";\n"),
    ] {
        project.write(file, text);
    }
    commit(&project).exits(0);
    project.write("src/a.html", renamed);
    git(&project, "add -A");

    let output = project.tenure(&["check", "--staged", "--fix"]).exits(1);
    assert_has(&output, "+ \"total\"");
    assert_has(&output, "has \"Invoice lost\" in its place");
    assert_eq!(project.read("tests/names.ts"), "export const SUM = \"total\";\n");
    let fixed = project.read("tests/a.spec.ts");
    assert_has(&fixed, "name: \"Send it to the customer's accounts department\"");
    assert_has(&fixed, "getByText(\"Invoice sent\")");
    run(&project, "node", &["node_modules/prettier/bin/prettier.cjs", "--check", "tests"]).exits(0);
    assert_eq!(git(&project, "diff --cached --name-only"), "src/a.html\n");
}
