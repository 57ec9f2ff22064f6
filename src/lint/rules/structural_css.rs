use tenure_core::locator::structure::{Constraint, LocatorStep, StepSyntax};

use super::{LintContext, Rule, Severity, Violation};

pub const RULE: Rule = Rule {
    name: "structural-css",
    severity: Severity::Warning,
    about: "A CSS selector breaks when a wrapper is added if it counts children, uses a child or \
        sibling combinator, goes through a bare `div` or `span`, or has more than three levels.",
    help: "Find the element by its role and name, within a row, dialog or form if needed.",
    bad: "await page.locator('#cart > div:nth-child(2) > button').click();",
    good: "await page.getByRole('row', { name: 'Kettle' }).getByRole('button', { name: 'Remove' }).click();",
    check: Some(check),
};

const MAX_LEVELS: usize = 3;

fn check(context: &LintContext) -> Vec<Violation> {
    context.check_queries(|query, steps| {
        let selector = &query.value.text;
        let css = || steps.iter().filter(|step| step.syntax == StepSyntax::Css);
        let combinator = |step: &LocatorStep| selector[step.combinator_span.clone()].trim();
        let counts = |step: &LocatorStep| {
            step.atoms
                .iter()
                .any(|atom| atom.constraint == Constraint::Position && !atom.span.is_empty())
        };
        let is_wrapper =
            |step: &LocatorStep| matches!(&selector[step.span.clone()], "div" | "span");
        let is_path = css().nth(1).is_some() && css().all(|step| combinator(step) != ",");
        let what = if css().any(counts) {
            "the element's place among its siblings"
        } else if css().any(|step| matches!(combinator(step), "+" | "~")) {
            "the order of siblings"
        } else if css().any(|step| combinator(step) == ">") {
            "how elements are nested"
        } else if is_path && (css().any(is_wrapper) || css().count() > MAX_LEVELS) {
            "the wrappers around the element"
        } else {
            return None;
        };
        Some(Violation::for_query(query, format!("this selector depends on {what}")))
    })
}
