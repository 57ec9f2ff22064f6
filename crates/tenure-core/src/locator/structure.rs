//! Splits a locator of any syntax into steps, each with the constraints it puts on an element.
//! It never fails: unknown syntax becomes a `Constraint::Condition`, which must be preserved.

use std::ops::Range;

use super::reader::Reader;
use super::{GetBy, Locator, LocatorPart, RoleOption, TextMatch};

/// One element on the way to the target, as in `form`, `.row` or `getByRole('link')`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LocatorStep {
    /// The range of locator parts that it covers: its own part and that part's filters.
    pub parts: Range<usize>,
    pub syntax: StepSyntax,
    /// The byte range in the part's selector.
    pub span: Range<usize>,
    pub combinator: Combinator,
    pub combinator_span: Range<usize>,
    pub atoms: Vec<SelectorAtom>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepSyntax {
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
pub enum Combinator {
    #[default]
    Descendant,
    Child,
    /// A sibling, a parent, or another alternative in a selector list.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectorAtom {
    /// The byte range in the part's selector; empty for a call or a filter.
    pub span: Range<usize>,
    pub constraint: Constraint,
}

impl From<Constraint> for SelectorAtom {
    fn from(constraint: Constraint) -> Self {
        Self { span: 0..0, constraint }
    }
}

impl SelectorAtom {
    /// The classes that it names in `selector`, as in `:has(.icon)`.
    pub fn classes(&self, selector: &str) -> Vec<SelectorAtom> {
        Reader::new(selector).classes(self.span.clone())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    Tag(String),
    Role(String),
    Level,
    /// An id, a class or another attribute that users do not see.
    Attribute {
        attribute: String,
        value: String,
    },
    /// Text that users see: a name, a label or text content.
    Wording(TextMatch),
    /// Text or elements somewhere inside.
    Content(Option<TextMatch>),
    Position,
    Condition,
}

impl Constraint {
    pub(super) fn from_attribute(name: &str, value: &str) -> Self {
        match name {
            "role" => Constraint::Role(value.to_owned()),
            "aria-label" | "placeholder" | "title" | "alt" => {
                Constraint::Wording(TextMatch::Loose(value.into()))
            }
            "checked" | "disabled" | "selected" | "hidden" | "open" | "style" => {
                Constraint::Condition
            }
            _ if name.starts_with("aria-") || value.is_empty() && !name.starts_with("data-") => {
                Constraint::Condition
            }
            _ => Constraint::Attribute { attribute: name.to_owned(), value: value.to_owned() },
        }
    }
}

impl LocatorStep {
    pub fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.atoms.iter().map(|atom| &atom.constraint)
    }

    /// The text that it matches on the element itself, or else inside it.
    pub fn wording(&self) -> Option<&TextMatch> {
        let own = self
            .constraints()
            .find_map(|each| if let Constraint::Wording(text) = each { Some(text) } else { None });
        own.or(self.constraints().find_map(|each| {
            if let Constraint::Content(text) = each { text.as_ref() } else { None }
        }))
    }

    pub fn has_position(&self) -> bool {
        self.constraints().any(|each| *each == Constraint::Position)
    }

    /// Whether it constrains more than the tag and the position.
    pub fn is_named(&self) -> bool {
        self.constraints().any(|each| {
            !matches!(each, Constraint::Tag(_) | Constraint::Position | Constraint::Condition)
        })
    }
}

impl Locator {
    pub fn steps(&self) -> Vec<LocatorStep> {
        let mut steps: Vec<LocatorStep> = Vec::new();
        for (index, part) in self.0.iter().enumerate() {
            let atoms = part_constraints(part).into_iter().map(SelectorAtom::from);
            let parts = index..index + 1;
            match (part, steps.last_mut()) {
                (LocatorPart::Selector(selector), _) => {
                    for step in Reader::new(selector).steps() {
                        steps.push(LocatorStep { parts: parts.clone(), ..step });
                    }
                }
                (part, Some(last)) if part.is_filter() => {
                    last.parts.end = index + 1;
                    last.atoms.extend(atoms);
                }
                _ => steps.push(LocatorStep {
                    parts,
                    atoms: atoms.collect(),
                    ..LocatorStep::default()
                }),
            }
        }
        steps
    }

    /// The locator up to and including `step` and that step's filters.
    pub fn up_to_step(&self, step: &LocatorStep) -> Locator {
        match &self.0[step.parts.start] {
            LocatorPart::Selector(selector) if step.span.end < selector.trim_end().len() => self
                .prefix(step.parts.start)
                .with(LocatorPart::Selector(selector[..step.span.end].to_owned())),
            _ => self.prefix(step.parts.end),
        }
    }
}

fn part_constraints(part: &LocatorPart) -> Vec<Constraint> {
    match part {
        LocatorPart::Role { role, name, options } => {
            let option = |each: &RoleOption| match each {
                RoleOption::Level(_) => Constraint::Level,
                _ => Constraint::Condition,
            };
            let own = [Constraint::Role(role.clone())]
                .into_iter()
                .chain(name.clone().map(Constraint::Wording));
            own.chain(options.iter().map(option)).collect()
        }
        LocatorPart::By(GetBy::AltText, text) => {
            vec![Constraint::Role("img".into()), Constraint::Wording(text.clone())]
        }
        LocatorPart::By(_, text) => vec![Constraint::Wording(text.clone())],
        LocatorPart::TestId(id) => {
            vec![
                id.literal().map_or(Constraint::Condition, |id| {
                    Constraint::from_attribute("data-testid", id)
                }),
            ]
        }
        LocatorPart::HasText { text, negated: false } => {
            vec![Constraint::Content(Some(text.clone()))]
        }
        LocatorPart::Has { inner, negated: false } => {
            vec![Constraint::Content(inner.steps().last().and_then(LocatorStep::wording).cloned())]
        }
        LocatorPart::Nth(_) => vec![Constraint::Position],
        LocatorPart::Visible(true) | LocatorPart::ContentFrame | LocatorPart::Selector(_) => {
            Vec::new()
        }
        _ => vec![Constraint::Condition],
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::locator::css;

    fn steps(selector: &str) -> Vec<LocatorStep> {
        Reader::new(selector).steps()
    }

    fn constraints(selector: &str) -> Vec<Vec<Constraint>> {
        steps(selector).iter().map(|step| step.constraints().cloned().collect()).collect()
    }

    fn atom_texts(selector: &str) -> Vec<Vec<&str>> {
        let steps = steps(selector);
        steps
            .iter()
            .map(|step| step.atoms.iter().map(|atom| &selector[atom.span.clone()]).collect())
            .collect()
    }

    #[test]
    fn css_is_cut_at_its_combinators_and_not_inside_strings() {
        assert_eq!(
            atom_texts(r#"div#a.b > h3:has-text("x > y >> z") + ul [href$="] ."]"#),
            [
                vec!["div", "#a", ".b"],
                vec!["h3", r#":has-text("x > y >> z")"#],
                vec!["ul"],
                vec![r#"[href$="] ."]"#]
            ]
        );
    }

    #[test]
    fn each_language_has_its_own_escapes() {
        for (selector, name, value) in [
            (r"#\31 23", "id", "123"),
            (r"#ssl\.enabled", "id", "ssl.enabled"),
            (r".md\:w-1\/2", "class", "md:w-1/2"),
            (r#"[wire\:model="a\"\a b" i]"#, "wire:model", "a\"\nb"),
            (r#"//*[@name="a\31"]"#, "name", r"a\31"),
        ] {
            let expected = vec![Constraint::from_attribute(name, value)];
            assert_eq!(constraints(selector), [expected], "{selector}");
        }
        assert_eq!(steps(r#"text="\31 \"""#)[0].wording(), Some(&TextMatch::Exact("31 \"".into())));
    }

    #[test]
    fn nested_classes_are_found_outside_strings() {
        let selector = r#"li:has(:is(.a\.b) > [href="c.pdf"])"#;
        let classes = steps(selector)[0].atoms[1].classes(selector);
        let constraint = Constraint::from_attribute("class", "a.b");
        assert_eq!(classes, [SelectorAtom { span: 11..16, constraint }]);
    }

    #[test]
    fn xpath_has_steps_too() {
        let selector = r#"xpath=.//div[contains(@class,"a/b")]/following-sibling::p[2]"#;
        assert_eq!(
            atom_texts(selector),
            [vec!["div", r#"[contains(@class,"a/b")]"#], vec!["p", "[2]"]]
        );
        assert_eq!(steps(selector)[1].combinator, Combinator::Other);
    }

    #[test]
    fn an_apostrophe_in_plain_text_opens_no_string() {
        assert_eq!(steps("text=Don't go >> button").len(), 2);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_written_attribute_reads_back(
            name in "id|class|[x1@:.]{1,4}",
            value in r#"[a1é"'\\\]>. \n\r\t\x0c-]{1,8}"#,
        ) {
            let selector = css::attribute(&name, &value);
            prop_assert_eq!(crate::locator::validate::check(&selector), Ok(()));
            prop_assert_eq!(constraints(&selector), [[Constraint::from_attribute(&name, &value)]]);
        }

        #[test]
        fn any_selector_is_cut_between_characters(
            selector in r#"(xpath=|text=|role=|//)?([a-zé注#.:\[\]()"'\\/@=*,+~> ]|>>|::|nth=){0,24}"#
        ) {
            let locator = Locator::from(LocatorPart::Selector(selector.clone()));
            for step in locator.steps() {
                locator.up_to_step(&step);
                let atoms = step.atoms.iter().map(|atom| atom.span.clone());
                for span in atoms.chain([step.span.clone(), step.combinator_span.clone()]) {
                    prop_assert!(selector.get(span).is_some());
                }
            }
        }
    }
}
