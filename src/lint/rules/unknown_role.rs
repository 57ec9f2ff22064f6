use tenure_core::dom::roles;
use tenure_core::locator::structure::{Constraint, StepSyntax};
use tenure_core::text::quoted;

use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::QueryKind;

pub const RULE: Rule = Rule {
    name: "unknown-role",
    severity: Severity::Error,
    about: "No element has this role, so the locator finds nothing: an action times out, and an \
        assertion that it is hidden always passes.",
    help: "Use an ARIA role; `locator.ariaSnapshot()` lists the roles on a page.",
    bad: "await page.getByRole('input', { name: 'Email' }).fill('ada@example.com');",
    good: "await page.getByRole('textbox', { name: 'Email' }).fill('ada@example.com');",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    context.check_queries(|query, steps| {
        let own = Some(query.value.as_constant()?).filter(|_| query.kind == QueryKind::Role);
        let engines = steps.iter().filter(|step| step.syntax == StepSyntax::Engine);
        let of_engines = engines.flat_map(|step| step.constraints()).filter_map(|constraint| {
            if let Constraint::Role(role) = constraint { Some(&**role) } else { None }
        });
        let is_unknown = |role: &&str| !roles::all().any(|known| known.eq_ignore_ascii_case(role));
        let role = own.into_iter().chain(of_engines).find(is_unknown)?;
        let hint = closest_role(role).map(|known| format!("; did you mean \"{known}\"?"));
        let message = format!("there is no role {}{}", quoted(role), hint.unwrap_or_default());
        Some(Violation::for_query(query, message))
    })
}

fn closest_role(role: &str) -> Option<&'static str> {
    Some(match role {
        "a" | "anchor" => "link",
        "input" | "textarea" | "textfield" => "textbox",
        "select" | "dropdown" => "combobox",
        "image" => "img",
        "modal" => "dialog",
        "nav" => "navigation",
        _ => similar::get_close_matches(role, &Vec::from_iter(roles::all()), 1, 0.7).pop()?,
    })
}
