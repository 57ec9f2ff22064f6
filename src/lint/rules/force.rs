use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::takes_selector;

pub const RULE: Rule = Rule {
    name: "force",
    severity: Severity::Warning,
    about: "`force: true` acts on an element that a user could not reach, because it is covered, \
        disabled or still moving. The test stays green when the app has that bug.",
    help: "Wait for the blocking element to disappear, or close it as a user would.",
    bad: "await page.getByRole('button', { name: 'Pay' }).click({ force: true });",
    good: "await page.getByRole('button', { name: 'Pay' }).click();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let actions = module.calls().iter().filter(|call| {
        takes_selector(&call.name) || matches!(&*call.name, "clear" | "dragTo" | "selectText")
    });
    let forced = actions.filter(|call| module.has_resolved_option(call, "force", "true"));
    forced
        .map(|call| Violation::new(&call.span, "force skips Playwright's actionability checks"))
        .collect()
}
