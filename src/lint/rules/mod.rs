//! The lint rules, one file each with its documentation. `docs/rules.md` is generated from them.

mod changed_locator;
mod force;
mod generated_name;
mod invalid_selector;
mod legacy_selector;
pub mod live;
mod never_matched;
mod no_assertion;
pub(super) mod password_literal;
mod position;
pub mod removed_from_app;
mod sleep;
mod structural_css;
mod unknown_role;
pub mod unparsable;
mod xpath;

use super::{LintContext, Severity, Violation};

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// The default, which a project can override. Only a definite bug is an error.
    pub severity: Severity,
    /// What it finds and why that matters, in Markdown.
    pub about: &'static str,
    /// The next step, for each finding.
    pub help: &'static str,
    /// Example test statements that break the rule. `good` is the corrected version.
    pub bad: &'static str,
    pub good: &'static str,
    /// `None` if the rule needs more than the parsed source.
    pub(super) check: Option<fn(&LintContext) -> Vec<Violation>>,
}

impl Rule {
    /// In Markdown.
    pub fn manual(&self) -> String {
        let Self { about, help, bad, good, .. } = self;
        format!("{about}\n\n{help}\n\n```ts\n// Bad\n{bad}\n\n// Good\n{good}\n```\n")
    }
}

pub const ALL: [&Rule; 17] = [
    &invalid_selector::RULE,
    &unknown_role::RULE,
    &unparsable::RULE,
    &xpath::RULE,
    &structural_css::RULE,
    &generated_name::RULE,
    &position::RULE,
    &legacy_selector::RULE,
    &sleep::RULE,
    &force::RULE,
    &no_assertion::RULE,
    &password_literal::RULE,
    &never_matched::RULE,
    &changed_locator::RULE,
    &removed_from_app::RULE,
    &live::LOCATOR,
    &live::TEST,
];

/// The name of a rule that exists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(pub &'static str);

impl<'de> serde::Deserialize<'de> for RuleName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (given, names) = (String::deserialize(deserializer)?, ALL.map(|rule| rule.name));
        let unknown = || format!("there is no rule \"{given}\"; there are {}", names.join(", "));
        names
            .into_iter()
            .find(|name| *name == given)
            .map(Self)
            .ok_or_else(|| serde::de::Error::custom(unknown()))
    }
}
