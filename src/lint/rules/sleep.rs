use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::{OutlineCall, ParsedModule};

pub const RULE: Rule = Rule {
    name: "sleep",
    severity: Severity::Warning,
    about: "A fixed wait is too long on a fast machine and too short on a busy one. This covers \
        `waitForTimeout`, a promise around `setTimeout`, and helpers such as `sleep(500)`. A delay \
        in a route handler simulates a slow server, and is not reported.",
    help: "Wait for what the page will show, with an assertion.",
    bad: "await page.waitForTimeout(2000);",
    good: "await expect(page.getByText('Saved')).toBeVisible();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let runs_elsewhere = |call: &OutlineCall| {
        let mut around = module.calls().iter().filter(|each| each.span.contains(&call.span.start));
        around.any(|outer| matches!(&*outer.name, "route" | "routeWebSocket" | "addInitScript"))
    };
    let sleeps =
        module.calls().iter().filter(|call| is_sleep(module, call) && !runs_elsewhere(call));
    sleeps.map(|call| Violation::new(&call.span, "the test waits for a fixed time")).collect()
}

fn is_sleep(module: &ParsedModule, call: &OutlineCall) -> bool {
    let is_number = |code: &str| code.starts_with(|c: char| c.is_ascii_digit());
    match (&*call.name, &call.arguments[..]) {
        ("waitForTimeout", _) => true,
        ("setTimeout", [_]) => module.receiver_code(call).is_empty(),
        ("sleep" | "delay" | "wait", [time]) => is_number(module.code(&time.span)),
        ("Promise", [executor]) => matches!(module.calls_in(&executor.span), [timer, rest @ ..]
            if timer.name == "setTimeout" && rest.len() <= 1 && !module.code(&timer.span).contains("rej")),
        _ => false,
    }
}
