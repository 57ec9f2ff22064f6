use tenure_core::locator::validity::{self, Invalid};

use super::{Reading, Remark, Rule, Severity};
use crate::lint::Excuse;
use crate::syntax::source::By;

pub const RULE: Rule = Rule {
    name: "invalid-selector",
    severity: Severity::Error,
    about: "Playwright or the browser refuses this selector, so the test fails whenever it gets \
        there. A selector with a part that only a run knows is not judged, nor is an unknown engine \
        in a suite that registers its own.",
    help: "Correct the selector, or find the element by its role and name.",
    bad: "await page.locator('button:contains(\"Save\")').click();",
    good: "await page.locator('button:has-text(\"Save\")').click();",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    reading.remarks(|seek, _| {
        let selector =
            seek.spelling.certain().filter(|_| seek.by == By::Selector && !seek.is_pattern)?;
        Some(match validity::check(selector).err()? {
            Invalid::Syntax(problem) => {
                Remark::about(seek, format!("this selector is invalid: {problem}"))
            }
            Invalid::Engine(name) => {
                Remark::new(&seek.span, format!("Playwright has no selector engine \"{name}\""))
                    .unless(Excuse::RegistersEngines)
            }
        })
    })
}
