//! Takes a locator apart into steps and the traits that each asks for, whatever its syntax.
//! Nothing is rejected: what is not understood is a condition that must stay as it is.

mod css;
mod scan;
mod xpath;

use std::ops::Range;

use super::{Attribute, Locator, Match, Part, Pattern, RoleOption};
use crate::text::pattern;

/// One element on the way to the target, as in `form`, `.row` or `getByRole('link')`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// The part that it is in, and the end of that part's filters.
    pub parts: Range<usize>,
    pub syntax: Syntax,
    /// In the part's selector.
    pub span: Range<usize>,
    pub joint: Joint,
    pub joint_span: Range<usize>,
    pub atoms: Vec<Atom>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// A whole part, such as `getByRole`.
    #[default]
    Call,
    Css,
    XPath,
    /// Another of Playwright's engines, such as `text=`.
    Engine,
}

/// How a step is reached from the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Joint {
    #[default]
    Inside,
    Child,
    /// A sibling, a parent, or another choice of a list.
    Aside,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atom {
    /// In the part's selector; empty for a call or a filter.
    pub span: Range<usize>,
    pub asks: Trait,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trait {
    Tag(String),
    Role(String),
    Level,
    /// An id, a class or another attribute that programs read.
    Mark {
        attribute: String,
        value: String,
    },
    /// What people read: a name, a label, a text.
    Wording(Match),
    /// Text or elements somewhere inside.
    Content(Option<Match>),
    Position,
    Condition,
}

impl Trait {
    fn attribute(name: &str, value: &str) -> Self {
        match name {
            "role" => Trait::Role(value.to_owned()),
            "aria-label" | "placeholder" | "title" | "alt" => {
                Trait::Wording(Match::Loose(value.into()))
            }
            "checked" | "disabled" | "selected" | "hidden" | "open" | "style" => Trait::Condition,
            _ if name.starts_with("aria-") || value.is_empty() && !name.starts_with("data-") => {
                Trait::Condition
            }
            _ => Trait::Mark { attribute: name.to_owned(), value: value.to_owned() },
        }
    }
}

impl Step {
    pub fn traits(&self) -> impl Iterator<Item = &Trait> {
        self.atoms.iter().map(|atom| &atom.asks)
    }

    /// The text that it seeks on the element itself, or failing that inside it.
    pub fn wording(&self) -> Option<&Match> {
        let own = self
            .traits()
            .find_map(|each| if let Trait::Wording(text) = each { Some(text) } else { None });
        own.or(self
            .traits()
            .find_map(|each| if let Trait::Content(text) = each { text.as_ref() } else { None }))
    }

    pub fn has_position(&self) -> bool {
        self.traits().any(|each| *each == Trait::Position)
    }

    /// Whether it asks for more than a tag and a position.
    pub fn is_named(&self) -> bool {
        self.traits()
            .any(|each| !matches!(each, Trait::Tag(_) | Trait::Position | Trait::Condition))
    }
}

impl Locator {
    pub fn steps(&self) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        for (index, part) in self.0.iter().enumerate() {
            let atoms = || traits(part).into_iter().map(|asks| Atom { span: 0..0, asks });
            let parts = index..index + 1;
            match (part, steps.last_mut()) {
                (Part::Selector(selector), _) => {
                    steps.extend(
                        of_selector(selector)
                            .into_iter()
                            .map(|step| Step { parts: parts.clone(), ..step }),
                    );
                }
                (part, Some(last)) if part.is_filter() => {
                    last.parts.end = index + 1;
                    last.atoms.extend(atoms());
                }
                _ => steps.push(Step { parts, atoms: atoms().collect(), ..Step::default() }),
            }
        }
        steps
    }

    /// The locator as far as one of its steps, with that step's filters.
    pub fn through(&self, step: &Step) -> Locator {
        match &self.0[step.parts.start] {
            Part::Selector(selector) if step.span.end < selector.trim_end().len() => self
                .prefix(step.parts.start)
                .with(Part::Selector(selector[..step.span.end].to_owned())),
            _ => self.prefix(step.parts.end),
        }
    }
}

fn traits(part: &Part) -> Vec<Trait> {
    match part {
        Part::Role { role, name, options } => {
            let option = |each: &RoleOption| match each {
                RoleOption::Level(_) => Trait::Level,
                _ => Trait::Condition,
            };
            let own =
                [Trait::Role(role.clone())].into_iter().chain(name.clone().map(Trait::Wording));
            own.chain(options.iter().map(option)).collect()
        }
        Part::By(Attribute::AltText, text) => {
            vec![Trait::Role("img".into()), Trait::Wording(text.clone())]
        }
        Part::By(_, text) => vec![Trait::Wording(text.clone())],
        Part::TestId(id) => {
            vec![id.literal().map_or(Trait::Condition, |id| Trait::attribute("data-testid", id))]
        }
        Part::HasText { text, negated: false } => vec![Trait::Content(Some(text.clone()))],
        Part::Has { inner, negated: false } => {
            vec![Trait::Content(inner.steps().last().and_then(Step::wording).cloned())]
        }
        Part::Nth(_) => vec![Trait::Position],
        Part::Visible(true) | Part::ContentFrame | Part::Selector(_) => Vec::new(),
        _ => vec![Trait::Condition],
    }
}

fn of_selector(selector: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for segment in super::selector::links(selector) {
        let span = scan::trim(selector, segment);
        let named = Some(&selector[span.clone()])
            .filter(|text| !text.starts_with(['#', '.', '[']) && text.contains('='));
        let engine = named.and_then(|text| pattern!(r"^([a-zA-Z_][\w:-]*)\s*=\s*").captures(text));
        let body = span.start + engine.as_ref().map_or(0, |found| found[0].len())..span.end;
        let text = &selector[body.clone()];
        let single = |asks: Vec<Trait>| {
            let atoms = asks.into_iter().map(|asks| Atom { span: 0..0, asks }).collect();
            vec![Step { syntax: Syntax::Engine, span: span.clone(), atoms, ..Step::default() }]
        };
        match (engine.as_ref().map_or("", |found| &found[1]), steps.last_mut()) {
            (name @ ("nth" | "visible"), Some(last)) => {
                last.span.end = span.end;
                last.atoms
                    .extend((name == "nth").then_some(Atom { span: 0..0, asks: Trait::Position }));
            }
            ("xpath", _) => steps.extend(xpath::steps(selector, body)),
            ("", _) if pattern!(r"^(\(*//|\.\.)").is_match(text) => {
                steps.extend(xpath::steps(selector, body))
            }
            ("text", _) => steps.extend(single(vec![Trait::Wording(sought(text))])),
            ("", _) if text.starts_with(['"', '\'']) => {
                steps.extend(single(vec![Trait::Wording(sought(text))]))
            }
            ("" | "css", _) => steps.extend(css::steps(selector, body)),
            ("role", _) => steps.extend(single(role_traits(text))),
            (name, _) if name == "id" || name.starts_with("data-") => {
                steps.extend(single(vec![Trait::attribute(name, &scan::unquote(text))]));
            }
            _ => steps.extend(single(vec![Trait::Condition])),
        }
    }
    steps
}

/// The argument of `text=` or `:has-text()`.
fn sought(text: &str) -> Match {
    match pattern!(r"(?s)^/(.+)/([a-z]*)$").captures(text) {
        Some(found) => Match::Pattern(Pattern { source: found[1].into(), flags: found[2].into() }),
        None if text.starts_with(['"', '\'']) => Match::Exact(scan::unquote(text)),
        None => Match::Loose(text.to_owned()),
    }
}

fn role_traits(text: &str) -> Vec<Trait> {
    let role = text.split('[').next().unwrap_or_default().trim();
    let options = pattern!(r#"\[\s*([\w-]+)\s*(?:=\s*("(?:\\.|[^"])*"|'(?:\\.|[^'])*'|[^\]]*))?"#);
    let option = |found: regex::Captures| match (&found[1], found.get(2)) {
        ("name", Some(name)) => Trait::Wording(sought(name.as_str())),
        ("level", _) => Trait::Level,
        _ => Trait::Condition,
    };
    [Trait::Role(role.to_owned())]
        .into_iter()
        .chain(options.captures_iter(text).map(option))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sketch(selector: &str) -> Vec<Vec<&str>> {
        let steps = of_selector(selector);
        steps
            .iter()
            .map(|step| step.atoms.iter().map(|atom| &selector[atom.span.clone()]).collect())
            .collect()
    }

    #[test]
    fn css_is_cut_at_its_combinators_and_not_inside_strings() {
        assert_eq!(
            sketch(r#"div#a.b > h3:has-text("x > y >> z") + ul [href$="] ."]"#),
            [
                vec!["div", "#a", ".b"],
                vec!["h3", r#":has-text("x > y >> z")"#],
                vec!["ul"],
                vec![r#"[href$="] ."]"#]
            ]
        );
    }

    #[test]
    fn xpath_has_steps_too() {
        let selector = r#"xpath=.//div[contains(@class,"a/b")]/following-sibling::p[2]"#;
        assert_eq!(
            sketch(selector),
            [vec!["div", r#"[contains(@class,"a/b")]"#], vec!["p", "[2]"]]
        );
        assert_eq!(of_selector(selector)[1].joint, Joint::Aside);
    }

    #[test]
    fn an_apostrophe_in_plain_text_opens_no_string() {
        assert_eq!(of_selector("text=Don't go >> button").len(), 2);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_selector_is_cut_between_characters(
            selector in r#"(xpath=|text=|role=|//)?([a-zé注#.:\[\]()"'\\/@=*,+~> ]|>>|::|nth=){0,24}"#
        ) {
            let locator = Locator::from(Part::Selector(selector.clone()));
            for step in locator.steps() {
                locator.through(&step);
                let atoms = step.atoms.iter().map(|atom| atom.span.clone());
                for span in atoms.chain([step.span.clone(), step.joint_span.clone()]) {
                    prop_assert!(selector.get(span).is_some());
                }
            }
        }
    }
}
