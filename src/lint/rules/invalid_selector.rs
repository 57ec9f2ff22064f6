use tenure_core::locator::validate::{self, InvalidSelector};
use tenure_core::text::pattern;

use super::{Exemption, LintContext, Rule, Severity, Violation};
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

pub const REGISTERS_ENGINES: Exemption = Exemption {
    pattern: r"selectors\.register",
    applies: |module| {
        let mut calls = module.calls().iter().filter(|call| call.name == "register");
        calls.any(|call| module.receiver_code(call).ends_with("selectors"))
    },
};

fn check(context: &LintContext) -> Vec<Violation> {
    context.check_queries(|query, _| {
        let is_selector = query.kind == QueryKind::Selector && query.pattern.is_none();
        let selector = query.value.as_constant().filter(|_| is_selector)?;
        if let Some(engine) = pattern!(r"(?:^|>>)\s*(_react|_vue)=").captures(selector)
            && context.playwright_minor_version >= Some(58)
        {
            return Some(Violation::for_query(
                query,
                format!("Playwright 1.58 removed the {} engine", &engine[1]),
            ));
        }
        Some(match validate::check(selector).err()? {
            InvalidSelector::Syntax(problem) => {
                Violation::for_query(query, format!("this selector is invalid: {problem}"))
            }
            InvalidSelector::UnknownEngine(name) => {
                Violation::new(&query.span, format!("Playwright has no selector engine \"{name}\""))
                    .unless(CrossFileCondition::Exempt(&REGISTERS_ENGINES))
            }
        })
    })
}
