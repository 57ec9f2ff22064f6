use tenure_core::dom::roles;
use tenure_core::locator::anatomy::{Syntax, Trait};
use tenure_core::text::quoted;

use super::{Reading, Remark, Rule, Severity};
use crate::syntax::source::By;

pub const RULE: Rule = Rule {
    name: "unknown-role",
    severity: Severity::Error,
    about: "No element has this role, so the locator finds nothing: an action waits in vain, and an \
        assertion that it is hidden always passes.",
    help: "Use an ARIA role; `locator.ariaSnapshot()` shows those of a page.",
    bad: "await page.getByRole('input', { name: 'Email' }).fill('ada@example.com');",
    good: "await page.getByRole('textbox', { name: 'Email' }).fill('ada@example.com');",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    reading.remarks(|seek, steps| {
        let own = Some(seek.spelling.certain()?).filter(|_| seek.by == By::Role);
        let of_engine = steps
            .iter()
            .filter(|step| step.syntax == Syntax::Engine)
            .flat_map(|step| step.traits());
        let of_engine = of_engine
            .filter_map(|asks| if let Trait::Role(role) = asks { Some(&**role) } else { None });
        let role = own
            .into_iter()
            .chain(of_engine)
            .find(|role| !roles::all().any(|known| known.eq_ignore_ascii_case(role)))?;
        let hint = nearest(role).map(|known| format!("; did you mean \"{known}\"?"));
        Some(Remark::about(
            seek,
            format!("there is no role {}{}", quoted(role), hint.unwrap_or_default()),
        ))
    })
}

fn nearest(role: &str) -> Option<&'static str> {
    Some(match role {
        "a" | "anchor" => "link",
        "input" | "textarea" | "textfield" => "textbox",
        "select" | "dropdown" => "combobox",
        "image" => "img",
        "modal" => "dialog",
        "nav" => "navigation",
        _ => {
            return similar::get_close_matches(role, &roles::all().collect::<Vec<_>>(), 1, 0.7)
                .pop();
        }
    })
}
