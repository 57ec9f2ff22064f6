//! The lint rules, one file each with its documentation. `docs/rules.md` is generated from them.
//!
//! To add a rule, write its file and list it in [`ALL`].

mod always_true;
mod changed_locator;
mod force;
mod generated_name;
mod invalid_selector;
mod legacy_selector;
pub mod live;
mod missing_await;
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
use crate::syntax::source::ParsedModule;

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

pub const ALL: [&Rule; 19] = [
    &invalid_selector::RULE,
    &unknown_role::RULE,
    &unparsable::RULE,
    &missing_await::RULE,
    &always_true::RULE,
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

/// These say how a locator that works could be sturdier, which is no reason to interrupt a commit.
pub const ADVICE: [&Rule; 5] = [
    &xpath::RULE,
    &structural_css::RULE,
    &generated_name::RULE,
    &position::RULE,
    &legacy_selector::RULE,
];

/// Something that any one file of a suite may do, and that makes a rule's finding wrong.
#[derive(Debug)]
pub struct Exemption {
    /// A regex that every such file matches, so that other files need not be parsed.
    pub pattern: &'static str,
    pub applies: fn(&ParsedModule) -> bool,
}

pub const EXEMPTIONS: &[&Exemption] =
    &[&invalid_selector::REGISTERS_ENGINES, &legacy_selector::SETS_TEST_ID_ATTRIBUTE];

/// The name of a rule that exists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(pub &'static str);

impl<'de> serde::Deserialize<'de> for RuleName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = String::deserialize(deserializer)?;
        let names = ALL.map(|rule| rule.name);
        let unknown = || format!("there is no rule \"{given}\"; there are {}", names.join(", "));
        let name = names.into_iter().find(|name| *name == given);
        name.map(Self).ok_or_else(|| serde::de::Error::custom(unknown()))
    }
}

#[cfg(test)]
mod tests;
