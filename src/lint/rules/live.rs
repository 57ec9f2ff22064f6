use super::{Rule, Severity};

pub const LOCATOR: Rule = Rule {
    name: "broken-locator",
    severity: Severity::Error,
    about: "With `--live`: when the test ran, this locator matched nothing, or matched several \
        elements where it must match one. Any suggested locator was tried on that page. In the \
        example, a second \"Save\" button has appeared.",
    help: "Run `tenure heal` to find and verify a repair, or edit the locator.",
    bad: "await page.getByRole('button', { name: 'Save' }).click();",
    good: "await page.getByRole('dialog').getByRole('button', { name: 'Save' }).click();",
    check: None,
};

pub const TEST: Rule = Rule {
    name: "failed-test",
    severity: Severity::Error,
    about: "With `--live`: a test failed for a reason other than a locator, so its later locators \
        were not tried. In the example, the page shows a total of 60.",
    help: "Run the test with `npx playwright test`; it may have found a real bug.",
    bad: "await expect(page.getByTestId('total')).toHaveText('50');",
    good: "await expect(page.getByTestId('total')).toHaveText('60');",
    check: None,
};
