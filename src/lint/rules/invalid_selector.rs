use tenure_core::locator::validate::{self, InvalidSelector};

use super::{LintContext, Rule, Severity, Violation};
use crate::lint::CrossFileCondition;
use crate::syntax::source::QueryKind;

pub const RULE: Rule = Rule {
    name: "invalid-selector",
    severity: Severity::Error,
    about: "Playwright or the browser rejects this selector, so the test fails whenever it reaches \
        it. Selectors with a part that is known only at run time are not checked. An unknown engine \
        is not reported if the suite registers its own engines.",
    help: "Correct the selector, or find the element by its role and name.",
    bad: "await page.locator('button:contains(\"Save\")').click();",
    good: "await page.locator('button:has-text(\"Save\")').click();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    context.check_queries(|query, _| {
        let selector = query
            .value
            .as_constant()
            .filter(|_| query.kind == QueryKind::Selector && !query.is_pattern)?;
        Some(match validate::check(selector).err()? {
            InvalidSelector::Syntax(problem) => {
                Violation::for_query(query, format!("this selector is invalid: {problem}"))
            }
            InvalidSelector::UnknownEngine(name) => {
                Violation::new(&query.span, format!("Playwright has no selector engine \"{name}\""))
                    .unless(CrossFileCondition::RegistersEngines)
            }
        })
    })
}
