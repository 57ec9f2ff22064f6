use tenure_core::locator::anatomy::Syntax;

use super::{Reading, Remark, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "xpath",
    severity: Severity::Warning,
    about: "An XPath follows the page's markup, which changes when nothing that a user sees does. \
        It also stops at a shadow root.",
    help: "Find the element by its role and name; `tenure heal --modernize` does that for a suite.",
    bad: "await page.locator('//form/div/button').click();",
    good: "await page.getByRole('button', { name: 'Save' }).click();",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    reading.remarks(|seek, steps| {
        steps
            .iter()
            .any(|step| step.syntax == Syntax::XPath)
            .then(|| Remark::about(seek, "this XPath depends on the page's markup"))
    })
}
