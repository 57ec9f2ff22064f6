use super::{Reading, Remark, Rule, Severity};
use crate::lint::{Excuse, helpers};

pub const RULE: Rule = Rule {
    name: "no-assertion",
    severity: Severity::Warning,
    about: "A test that asserts nothing passes as long as its clicks land. An `expect` or `assert` \
        in a helper, a fixture's function or a page object counts, however deep. A function whose \
        source is not in the suite counts if its name starts like `verify…` or `assert…`. Skipped \
        tests and files named `*.setup.*` or `*.teardown.*` are left alone.",
    help: "Assert what the user should see at the end.",
    bad: "test('saves', async ({ page }) => {\n  await page.getByRole('button', { name: 'Save' }).click();\n});",
    good: "test('saves', async ({ page }) => {\n  await page.getByRole('button', { name: 'Save' }).click();\n  \
        await expect(page.getByText('Saved')).toBeVisible();\n});",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    let module = reading.module;
    let name = module.file.path.file_name().unwrap_or_default().to_string_lossy();
    let is_a_setup = name.contains("setup.") || name.contains("teardown.");
    let bare = module.tests().filter(|test| {
        !is_a_setup
            && !test.is_skipped
            && !test.calls.iter().any(|call| helpers::asserts(module, call))
    });
    bare.map(|test| {
        Remark::new(&(test.call.start..test.title.span.end), "this test asserts nothing")
            .unless(Excuse::Asserts(helpers::callees(module, test.calls, "")))
    })
    .collect()
}
