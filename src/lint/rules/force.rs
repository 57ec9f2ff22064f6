use super::{Reading, Remark, Rule, Severity};
use crate::syntax::source::takes_selector;

pub const RULE: Rule = Rule {
    name: "force",
    severity: Severity::Warning,
    about: "`force: true` acts on an element that a user could not reach, because it is covered, \
        disabled or still moving. The test stays green when the app has that bug.",
    help: "Wait for whatever is in the way to go, or close it as a user would.",
    bad: "await page.getByRole('button', { name: 'Pay' }).click({ force: true });",
    good: "await page.getByRole('button', { name: 'Pay' }).click();",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    let module = reading.module;
    let actions = module.calls().iter().filter(|call| {
        takes_selector(&call.name) || matches!(&*call.name, "clear" | "dragTo" | "selectText")
    });
    let forced = actions.filter(|call| module.is_given(call, "force", "true"));
    forced
        .map(|call| Remark::new(&call.span, "force skips the checks that a user could do this"))
        .collect()
}
