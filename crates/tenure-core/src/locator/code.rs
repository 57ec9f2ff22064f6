//! Formats a locator as Playwright test code.

use super::{GetBy, Locator, LocatorPart, RoleOption, TextMatch};
use crate::text::js;

/// Turns text into a JavaScript expression. The emitter's version swaps secrets for variables.
pub type Quote<'a> = &'a dyn Fn(&str) -> String;

impl GetBy {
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

impl TextMatch {
    pub fn to_code(&self, quote: Quote) -> String {
        match self {
            TextMatch::Loose(text) | TextMatch::Exact(text) => quote(text),
            TextMatch::Pattern(pattern) => pattern.to_string(),
        }
    }
}

impl Locator {
    pub fn to_code(&self, quote: Quote) -> String {
        let calls = self.to_call_chain(quote, &js::string);
        if calls.is_empty() { "page".to_owned() } else { format!("page.{calls}") }
    }

    /// The calls without the leading `page.`. `quote_role` quotes role names.
    pub fn to_call_chain(&self, quote: Quote, quote_role: Quote) -> String {
        self.0
            .iter()
            .map(|part| part_to_code(part, quote, quote_role))
            .collect::<Vec<_>>()
            .join(".")
    }
}

impl std::fmt::Display for Locator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.to_code(&js::string))
    }
}

fn part_to_code(part: &LocatorPart, quote: Quote, quote_role: Quote) -> String {
    let not = |negated: &bool| if *negated { "Not" } else { "" };
    match part {
        LocatorPart::Role { role, name, options } => {
            role_call(&quote_role(role), name.as_ref(), options, quote)
        }
        LocatorPart::By(by, text @ TextMatch::Exact(_)) => {
            format!("{}({}, {{ exact: true }})", by.method(), text.to_code(quote))
        }
        LocatorPart::By(by, text) => format!("{}({})", by.method(), text.to_code(quote)),
        LocatorPart::TestId(id) => format!("getByTestId({})", id.to_code(quote)),
        LocatorPart::Selector(selector) => format!("locator({})", quote(selector)),
        LocatorPart::HasText { text, negated } => {
            format!("filter({{ has{}Text: {} }})", not(negated), text.to_code(quote))
        }
        LocatorPart::Has { inner, negated } => {
            format!("filter({{ has{}: {} }})", not(negated), inner.to_code(quote))
        }
        LocatorPart::Visible(visible) => format!("filter({{ visible: {visible} }})"),
        LocatorPart::And(inner) => format!("and({})", inner.to_code(quote)),
        LocatorPart::Or(inner) => format!("or({})", inner.to_code(quote)),
        LocatorPart::Nth(0) => "first()".to_owned(),
        LocatorPart::Nth(-1) => "last()".to_owned(),
        LocatorPart::Nth(index) => format!("nth({index})"),
        LocatorPart::ContentFrame => "contentFrame()".to_owned(),
    }
}

fn role_call(role: &str, name: Option<&TextMatch>, options: &[RoleOption], quote: Quote) -> String {
    let mut fields: Vec<String> =
        name.iter().map(|name| format!("name: {}", name.to_code(quote))).collect();
    let mut exact = matches!(name, Some(TextMatch::Exact(_)));
    for option in options {
        fields.push(match option {
            RoleOption::State(state, on) => format!("{state}: {on}"),
            RoleOption::Level(level) => format!("level: {level}"),
            RoleOption::Description(text) => {
                exact |= matches!(text, TextMatch::Exact(_));
                format!("description: {}", text.to_code(quote))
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
