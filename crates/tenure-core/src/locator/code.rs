//! Spells a locator as the code of a test.

use super::{Attribute, Locator, Match, Part, RoleOption};
use crate::text::js;

/// Turns text into a JavaScript expression. The emitter's version swaps secrets for variables.
pub type Quote<'a> = &'a dyn Fn(&str) -> String;

impl Attribute {
    pub const ALL: [Self; 5] =
        [Self::Label, Self::Placeholder, Self::Text, Self::AltText, Self::Title];

    pub fn method(self) -> &'static str {
        match self {
            Self::Label => "getByLabel",
            Self::Placeholder => "getByPlaceholder",
            Self::Text => "getByText",
            Self::AltText => "getByAltText",
            Self::Title => "getByTitle",
        }
    }
}

impl Match {
    pub fn code(&self, quote: Quote) -> String {
        match self {
            Match::Loose(text) | Match::Exact(text) => quote(text),
            Match::Pattern(pattern) => pattern.to_string(),
        }
    }
}

impl Locator {
    pub fn code(&self, quote: Quote) -> String {
        let calls = self.calls(quote, &js::string);
        if calls.is_empty() { "page".to_owned() } else { format!("page.{calls}") }
    }

    /// Without `page.` in front. `quote_role` spells the names of roles.
    pub fn calls(&self, quote: Quote, quote_role: Quote) -> String {
        self.0.iter().map(|part| call(part, quote, quote_role)).collect::<Vec<_>>().join(".")
    }
}

impl std::fmt::Display for Locator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.code(&js::string))
    }
}

fn call(part: &Part, quote: Quote, quote_role: Quote) -> String {
    let not = |negated: &bool| if *negated { "Not" } else { "" };
    match part {
        Part::Role { role, name, options } => {
            role_call(&quote_role(role), name.as_ref(), options, quote)
        }
        Part::By(by, text @ Match::Exact(_)) => {
            format!("{}({}, {{ exact: true }})", by.method(), text.code(quote))
        }
        Part::By(by, text) => format!("{}({})", by.method(), text.code(quote)),
        Part::TestId(id) => format!("getByTestId({})", id.code(quote)),
        Part::Selector(selector) => format!("locator({})", quote(selector)),
        Part::HasText { text, negated } => {
            format!("filter({{ has{}Text: {} }})", not(negated), text.code(quote))
        }
        Part::Has { inner, negated } => {
            format!("filter({{ has{}: {} }})", not(negated), inner.code(quote))
        }
        Part::Visible(visible) => format!("filter({{ visible: {visible} }})"),
        Part::And(inner) => format!("and({})", inner.code(quote)),
        Part::Or(inner) => format!("or({})", inner.code(quote)),
        Part::Nth(0) => "first()".to_owned(),
        Part::Nth(-1) => "last()".to_owned(),
        Part::Nth(index) => format!("nth({index})"),
        Part::ContentFrame => "contentFrame()".to_owned(),
    }
}

fn role_call(role: &str, name: Option<&Match>, options: &[RoleOption], quote: Quote) -> String {
    let mut fields: Vec<String> =
        name.iter().map(|name| format!("name: {}", name.code(quote))).collect();
    let mut exact = matches!(name, Some(Match::Exact(_)));
    for option in options {
        fields.push(match option {
            RoleOption::State(state, on) => format!("{state}: {on}"),
            RoleOption::Level(level) => format!("level: {level}"),
            RoleOption::Description(text) => {
                exact |= matches!(text, Match::Exact(_));
                format!("description: {}", text.code(quote))
            }
        });
    }
    if exact {
        fields.push("exact: true".to_owned());
    }
    if fields.is_empty() {
        return format!("getByRole({role})");
    }
    format!("getByRole({role}, {{ {} }})", fields.join(", "))
}
