use tenure_core::locator::anatomy::{Step, Syntax, Trait};

use super::{Reading, Remark, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "structural-css",
    severity: Severity::Warning,
    about: "CSS that counts children, names a direct child or a sibling, goes through a bare `div` \
        or `span`, or has more than three levels breaks when a wrapper is added.",
    help: "Find the element by its role and name, within a row, dialog or form if need be.",
    bad: "await page.locator('#cart > div:nth-child(2) > button').click();",
    good: "await page.getByRole('row', { name: 'Kettle' }).getByRole('button', { name: 'Remove' }).click();",
    check: Some(check),
};

const MOST_LEVELS: usize = 3;

fn check(reading: &Reading) -> Vec<Remark> {
    reading.remarks(|seek, steps| {
        let selector = &seek.spelling.text;
        let css = || steps.iter().filter(|step| step.syntax == Syntax::Css);
        let joint = |step: &Step| selector[step.joint_span.clone()].trim();
        let counts = |step: &Step| {
            step.atoms.iter().any(|atom| atom.asks == Trait::Position && !atom.span.is_empty())
        };
        let is_wrapper = |step: &Step| matches!(&selector[step.span.clone()], "div" | "span");
        let is_path = css().nth(1).is_some() && css().all(|step| joint(step) != ",");
        let what = match () {
            () if css().any(counts) => "the element's place among its siblings",
            () if css().any(|step| matches!(joint(step), "+" | "~")) => "the order of siblings",
            () if css().any(|step| joint(step) == ">") => "how elements are nested",
            () if is_path && (css().any(is_wrapper) || css().count() > MOST_LEVELS) => {
                "the wrappers around the element"
            }
            () => return None,
        };
        Some(Remark::about(seek, format!("this selector depends on {what}")))
    })
}
