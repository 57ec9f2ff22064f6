use super::{LintContext, Rule, Severity, Violation};
use crate::lint::CrossFileCondition;
use crate::lint::helpers::{helper_calls, is_assertion};

pub const RULE: Rule = Rule {
    name: "no-assertion",
    severity: Severity::Warning,
    about: "A test that asserts nothing passes as long as its actions succeed. An `expect` or \
        `assert` in a helper, a fixture's function or a page object counts, at any depth. A function \
        defined outside the suite counts if its name starts with a word such as `verify` or \
        `assert`. Skipped tests and files named `*.setup.*` or `*.teardown.*` are not reported.",
    help: "Assert what the user should see at the end.",
    bad: "test('saves', async ({ page }) => {\n  await page.getByRole('button', { name: 'Save' }).click();\n});",
    good: "test('saves', async ({ page }) => {\n  await page.getByRole('button', { name: 'Save' }).click();\n  \
        await expect(page.getByText('Saved')).toBeVisible();\n});",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let name = module.file.path.file_name().unwrap_or_default().to_string_lossy();
    if name.contains("setup.") || name.contains("teardown.") {
        return Vec::new();
    }
    let mut all = Vec::new();
    for test in module.tests().filter(|test| !test.is_skipped) {
        if !test.calls.iter().any(|call| is_assertion(module, call)) {
            let span = test.call.start..test.title.span.end;
            let condition = CrossFileCondition::HelperAsserts(helper_calls(module, test.calls, ""));
            all.push(Violation::new(&span, "this test asserts nothing").unless(condition));
        }
    }
    all
}
