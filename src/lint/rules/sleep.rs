use super::{Reading, Remark, Rule, Severity};
use crate::syntax::source::{Call, Module};

pub const RULE: Rule = Rule {
    name: "sleep",
    severity: Severity::Warning,
    about: "A fixed wait is too long on a fast machine and too short on a busy one. This covers \
        `waitForTimeout`, a promise around `setTimeout`, and helpers such as `sleep(500)`. A delay \
        in a route handler plays a slow server, and is left alone.",
    help: "Wait for what the page will show, with an assertion.",
    bad: "await page.waitForTimeout(2000);",
    good: "await expect(page.getByText('Saved')).toBeVisible();",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    let module = reading.module;
    let is_outside_the_test = |call: &Call| {
        let runs_elsewhere =
            |outer: &Call| matches!(&*outer.name, "route" | "routeWebSocket" | "addInitScript");
        module
            .calls()
            .iter()
            .any(|outer| runs_elsewhere(outer) && outer.span.contains(&call.span.start))
    };
    let sleeps =
        module.calls().iter().filter(|call| sleeps(module, call) && !is_outside_the_test(call));
    sleeps.map(|call| Remark::new(&call.span, "the test waits for a fixed time")).collect()
}

fn sleeps(module: &Module, call: &Call) -> bool {
    let is_number = |code: &str| code.starts_with(|c: char| c.is_ascii_digit());
    match (&*call.name, &call.arguments[..]) {
        ("waitForTimeout", _) => true,
        ("setTimeout", [_]) => module.owner(call).is_empty(),
        ("sleep" | "delay" | "wait", [time]) => is_number(module.code(&time.span)),
        ("Promise", [executor]) => matches!(module.calls_in(&executor.span), [timer, rest @ ..]
            if timer.name == "setTimeout" && rest.len() <= 1 && !module.code(&timer.span).contains("rej")),
        _ => false,
    }
}
