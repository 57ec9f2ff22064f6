use super::{LintContext, Rule, Severity, Violation};

pub const RULE: Rule = Rule {
    name: "missing-await",
    severity: Severity::Error,
    about: "Nothing waits for this action or navigation, so the test goes on while it runs, and may \
        end before it fails.",
    help: "Put `await` before it.",
    bad: "page.getByRole('button', { name: 'Save' }).click();",
    good: "await page.getByRole('button', { name: 'Save' }).click();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let alone =
        module.calls().iter().filter(|call| module.is_statement(&(call.start..call.span.end)));
    let unawaited = alone.filter(|call| match &*call.name {
        "goto" | "reload" | "goBack" | "goForward" => {
            module.receiver_code(call).rsplit('.').next() == Some("page")
        }
        "click" | "dblclick" | "tap" | "fill" | "press" | "pressSequentially" | "check"
        | "uncheck" | "hover" | "selectOption" | "setInputFiles" | "dragTo" => {
            module.is_shorthand(call) || module.is_surely_locator(&call.receiver)
        }
        _ => false,
    });
    unawaited
        .map(|call| Violation::new(&call.span, format!("{}() is not awaited", call.name)))
        .collect()
}
