use tenure_core::flow::sign_in::MADE_UP_PASSWORD;
use tenure_core::secrets::{is_password_field_code, is_password_identifier, is_password_label};
use tenure_core::text::pattern;

use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::{Expr, OutlineCall, ParsedModule, Span};

pub const RULE: Rule = Rule {
    name: "password-literal",
    severity: Severity::Warning,
    about: "A password in the source is in every clone, and stays in the git history. This covers a \
        string that is typed into a password field, one that is named `…password`, and the last \
        argument of `login(user, password)`. The value is never printed.",
    help: "Read it from an environment variable.",
    bad: "await page.getByLabel('Password').fill('correct-horse-42');",
    good: "await page.getByLabel('Password').fill(process.env.PASSWORD!);",
    check: Some(check),
};

const PASSWORD_SETTERS: &[&str] = &["fillpassword", "enterpassword", "typepassword", "setpassword"];

fn check(context: &LintContext) -> Vec<Violation> {
    let spans = find_passwords(context.module);
    spans.iter().map(|span| Violation::new(span, "a password is hard-coded here")).collect()
}

/// The span of each password literal, including its quotes, in source order.
pub fn find_passwords(module: &ParsedModule) -> Vec<Span> {
    let typed = module.calls().iter().filter_map(|call| password_argument(module, call));
    let typed =
        typed.flat_map(|value| module.resolved_string_spans(value)).filter(|span| span.len() > 2);
    let named = module.named_strings().filter(|(name, string)| {
        is_password_identifier(name) && is_password_value(module.code(string))
    });
    let mut all: Vec<Span> = typed.chain(named.map(|each| each.1.clone())).collect();
    all.retain(|span| module.code(span).trim_matches(['\'', '"', '`']) != MADE_UP_PASSWORD);
    all.sort_by_key(|span| span.start);
    all.dedup();
    all
}

fn password_argument<'a>(module: &ParsedModule, call: &'a OutlineCall) -> Option<&'a Expr> {
    match (&*call.name, &call.arguments[..]) {
        ("fill" | "type", [field, value, ..]) if module.is_shorthand(call) => {
            is_password_field_code(module.code(&field.span)).then_some(value)
        }
        ("fill" | "type" | "pressSequentially", [value, ..]) => {
            let declared = module.local_locator(&call.receiver).map(|span| module.code(span));
            // Only the last name identifies the field: `passwordForm.email` is not a password.
            let field = module
                .calls_in(&(call.start..call.receiver_end))
                .get(1)
                .filter(|_| call.receiver.is_locator());
            let field =
                field.filter(|last| !last.arguments.is_empty()).map(|last| module.code(&last.span));
            let field = field.or(call.receiver.name()).unwrap_or(module.receiver_code(call));
            (is_password_field_code(field) || declared.is_some_and(is_password_field_code))
                .then_some(value)
        }
        (name, [.., user, value]) if starts_with_any(name, &["login", "logon", "signin"]) => {
            (value.text().is_some_and(|text| !text.starts_with('/') && !text.contains("://"))
                && module.code(&user.span) != "page")
                .then_some(value)
        }
        (name, [value]) if starts_with_any(name, PASSWORD_SETTERS) => Some(value),
        _ => None,
    }
}

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts
        .iter()
        .any(|start| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
}

/// A variable named like a password may instead hold the field's selector, label or a message.
fn is_password_value(quoted: &str) -> bool {
    let text = &quoted[1..quoted.len() - 1];
    let is_a_selector =
        pattern!(r"(?-u)^([#.][a-zA-Z][\w-]*$|[\[/]|[a-z-]+=|input\b)|\[[\w-]+[*^]?=")
            .is_match(text);
    let is_wording = is_password_label(text)
        && !text.contains(|c: char| c.is_ascii_digit() || "!@$%&".contains(c));
    !text.is_empty() && !is_a_selector && !is_wording
}
