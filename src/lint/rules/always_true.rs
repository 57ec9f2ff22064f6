use super::{LintContext, Rule, Severity, Violation};

pub const RULE: Rule = Rule {
    name: "always-true",
    severity: Severity::Error,
    about: "A locator is an object whether or not the page has its element, so this assertion cannot fail.",
    help: "Assert something of the element, such as `await expect(locator).toBeVisible()`.",
    bad: "expect(page.getByText('Saved')).toBeTruthy();",
    good: "await expect(page.getByText('Saved')).toBeVisible();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let always_true = module.assertions.iter().filter_map(|assertion| {
        let (matcher, subject) = (
            &module.calls()[assertion.matcher],
            module.calls()[assertion.expect].arguments.first()?,
        );
        let is_negated = module.receiver_call(assertion.matcher)?.1.contains(".not");
        let holds_of_any_object = matches!(
            (&*matcher.name, is_negated),
            ("toBeTruthy" | "toBeDefined", false)
                | ("toBeNull" | "toBeUndefined" | "toBeFalsy", true)
        );
        (holds_of_any_object && module.is_surely_locator(subject)).then_some(matcher)
    });
    always_true
        .map(|matcher| Violation::new(&matcher.span, "this holds of every locator"))
        .collect()
}
