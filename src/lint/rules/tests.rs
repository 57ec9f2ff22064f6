use std::path::Path;

use proptest::prelude::*;

use crate::lint::{FileLinter, Finding, LintContext, PasswordMask, Severities, SuiteFacts, rules};
use crate::syntax::source::SourceCache;

/// Lints `code`. Bare statements are first wrapped in a test that has an assertion.
fn findings(code: &str) -> Vec<Finding> {
    let source = match code.contains("test(") {
        true => code.to_owned(),
        false => format!(
            "test('t', async ({{ page }}) => {{\n{code}\nawait expect(page).toHaveURL('/');\n}});"
        ),
    };
    let sources = SourceCache::on_demand(|_| None);
    let severities = Severities::default();
    let mut facts = SuiteFacts::default();
    let Ok(module) = sources.parse_module(Path::new("/a.spec.ts"), source.into()) else {
        return Vec::new();
    };
    let context =
        LintContext { test_id_attribute: Some("data-testid"), ..LintContext::new(&module) };
    let mut all =
        FileLinter::new(PasswordMask::new(&module), "a.spec.ts", &severities).run_rules(&context);
    facts.add_module(&context);
    facts.propagate_matches();
    all.retain(|finding| finding.condition().is_none_or(|condition| !facts.satisfies(condition)));
    all
}

fn broken_rules(code: &str) -> Vec<&'static str> {
    let mut names: Vec<_> = findings(code).iter().map(|finding| finding.rule.name).collect();
    names.dedup();
    names
}

#[test]
fn each_bad_example_breaks_its_rule_and_no_good_one_breaks_any() {
    for rule in rules::ALL {
        if rule.check.is_some() && rule.name != "changed-locator" {
            assert_eq!(broken_rules(rule.bad), [rule.name], "{}", rule.bad);
        }
        assert_eq!(broken_rules(rule.good), [""; 0], "{}", rule.good);
    }
}

#[test]
fn other_spellings_of_a_fault_are_found() {
    let cases: [(&str, &[&str]); _] = [
        (
            "xpath",
            &[
                "await page.click('xpath=//a');",
                "const X = '//a'; page.locator(X);",
                "page.locator(`//tr[${n}]`);",
                "row.locator('..');",
                "page.locator('(//a)[2]');",
                "page.locator('form >> //a');",
            ],
        ),
        (
            "structural-css",
            &[
                "page.locator('ul li:nth-of-type(3)');",
                "page.locator('label + input');",
                "page.locator('.a .b .c .d');",
                "page.locator(`tr:nth-child(${n}) td`);",
            ],
        ),
        (
            "generated-name",
            &[
                "page.locator('#ember412');",
                "page.locator('.Button_root__a8Fk2');",
                "page.locator('[id=\":r1:\"]');",
                "page.locator('#\\\\:r1\\\\:');",
                "page.locator('.sc-bdVaJa');",
                "page.locator('#react-select-3-input');",
            ],
        ),
        (
            "position",
            &[
                "page.getByText('Edit').nth(2);",
                "page.locator('button').last();",
                "page.locator('button >> nth=0');",
            ],
        ),
        (
            "invalid-selector",
            &[
                "page.locator('div[');",
                "page.locator('#1st');",
                "page.locator('tag=a');",
                "page.locator('');",
                "await page.fill('input[name=a', 'x');",
            ],
        ),
        (
            "unknown-role",
            &[
                "page.getByRole('buton');",
                "page.locator('role=buton');",
                "const ROLE = 'text'; page.getByRole(ROLE);",
            ],
        ),
        (
            "sleep",
            &[
                "await new Promise((done) => setTimeout(done, 500));",
                "await this.page.waitForTimeout(WAIT);",
                "await sleep(100);",
            ],
        ),
        (
            "force",
            &[
                "await page.click('#a', { force: true });",
                "const HARD = { force: true }; await save.check(HARD);",
            ],
        ),
        (
            "password-literal",
            &[
                "const ADMIN_PASSWORD = 'hunter-22';",
                "await page.fill('#pwd', 'hunter-22');",
                "await login('ada', 'hunter-22');",
                "const user = { password: 'hunter-22' };",
            ],
        ),
        (
            "never-matched",
            &[
                "await expect(page.locator('#eror')).not.toBeVisible();",
                "const row = page.getByTestId('row'); await expect(row).toHaveCount(0);",
            ],
        ),
    ];
    for (rule, examples) in cases {
        for code in examples {
            assert_eq!(broken_rules(code), [rule], "{code}");
        }
    }
}

#[test]
fn sound_code_raises_no_alarm() {
    let sound = [
        "await page.goto('//example.com/a'); // page.locator('//a')",
        "const note = \"page.locator('//a').first()\";",
        "await page.locator('a[href=\"//cdn/a > b\"]').click();",
        "await page.locator('button:has-text(\"a > b\")').click();",
        "await page.locator('#address2, .col-md-6, #oauth2Login, .card__title2, #h1-2024').click();",
        "await page.getByText('//').click();",
        "await page.getByRole('row').nth(index).click(); rows.first(); list.filter(Boolean);",
        "await page.getByText('A').or(page.getByText('B')).first().click();",
        "await fs.rm(folder, { force: true }); await save.click({ force: false });",
        "test.setTimeout(5000); await page.route('**', async (route) => { await sleep(100); });",
        "await page.getByLabel('Password').fill(''); await page.getByLabel('Password hint').click();",
        "const password = '#password'; const labels = { password: 'Password' };",
        "await page.locator(`#row-${id} [data-a=${value}]`).click(); page.locator(selector); page.getByRole(role);",
        "await expect(page.getByRole('dialog')).toBeHidden();",
        "await page.getByText('Close').click(); await expect(page.getByText('Close')).not.toBeVisible();",
        "function deep(page) { expect(page).toBeTruthy(); } const shallow = (page) => deep(page); test('t', async ({ page }) => { await shallow(page); });",
        "test('t', async ({ page }) => { await test.step('s', async () => { await expect.poll(() => 1).toBe(1); }); });",
        "selectors.register('tag', engine); page.locator('tag=a');",
        "selectors.setTestIdAttribute('data-qa'); page.locator('[data-testid=a]');",
        "test.skip('t', async () => {}); test.beforeEach(async () => {}); /a/.test('a');",
    ];
    for code in sound {
        assert_eq!(broken_rules(code), [""; 0], "{code}");
    }
}

#[test]
fn a_comment_silences_its_rule_on_its_statement_only() {
    let code = "// tenure-ignore xpath -- a vendor's widget\nawait page\n  .locator('//a')\n  .click({ force: true });\n\
        page.locator('//b'); // tenure-ignore\npage.locator('//c'); const text = 'tenure-ignore';";
    let left: Vec<_> =
        findings(code).iter().map(|finding| (finding.rule.name, finding.start.0)).collect();
    assert_eq!(left, [("xpath", 7), ("force", 5)]);
    assert_eq!(broken_rules(&format!("/* tenure-ignore-file xpath, force */\n{code}")), [""; 0]);
}

#[test]
fn the_manual_has_every_rule_as_it_is() {
    let each = rules::ALL.map(|rule| {
        format!("\n## {}\n\nDefault: {}.\n\n{}", rule.name, rule.severity.as_str(), rule.manual())
    });
    let manual = format!(
        "# Rules\n\n[Checking a suite](check.md) says how to set, silence and accept them.\n{}",
        each.concat()
    );
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rules.md");
    if std::env::var_os("WRITE_RULES").is_some() {
        std::fs::write(&file, &manual).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == manual,
        "run WRITE_RULES=1 cargo test --lib manual"
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_finding_shows_a_password_whatever_the_selector(selector in r#"(//|text=|role=)?[a-cé😀1#.:\[\]()"'\\/=*,+~> -]{0,20}"#) {
        let code = format!("await page.locator({}).first().getByLabel('Password').fill('pl4nted-é');", tenure_core::text::js::string(&selector));
        let all = findings(&code);
        prop_assert!(all.iter().any(|finding| finding.rule.name == "password-literal"));
        prop_assert!(all.iter().all(|finding| !finding.snippet.contains("pl4nted") && finding.snippet.contains(finding.code())));
    }
}
