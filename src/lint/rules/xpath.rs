use tenure_core::locator::structure::StepSyntax;

use super::{LintContext, Rule, Severity, Violation};

pub const RULE: Rule = Rule {
    name: "xpath",
    severity: Severity::Warning,
    about: "An XPath depends on the page's markup, which can change even when the page looks the \
        same. It also cannot enter a shadow root.",
    help: "Find the element by its role and name; `tenure heal --modernize` does that for a suite.",
    bad: "await page.locator('//form/div/button').click();",
    good: "await page.getByRole('button', { name: 'Save' }).click();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    context.check_queries(|query, steps| {
        let is_xpath = steps.iter().any(|step| step.syntax == StepSyntax::XPath);
        is_xpath.then(|| Violation::for_query(query, "this XPath depends on the page's markup"))
    })
}
