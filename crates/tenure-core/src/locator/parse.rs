//! Parses Playwright's internal selector syntax, as found in traces, into a locator.

use super::reader::engines::{Attribute, is_quoted, unquote, without_case_flag};
use super::reader::{MAX_DEPTH, Reader, Segment};
use super::{GetBy, JsRegex, Locator, LocatorPart, RoleOption, TextMatch};
use crate::text::pattern;

impl Locator {
    /// `None` if it has an internal part that is malformed or not known.
    pub fn from_selector(selector: &str) -> Option<Self> {
        parse(selector, 0)
    }
}

fn parse(selector: &str, depth: usize) -> Option<Locator> {
    if depth > MAX_DEPTH {
        return None;
    }
    let mut reader = Reader::new(selector);
    let segments = reader.segments().into_iter().filter(|each| each.engine != "internal:describe");
    let parts = segments.map(|each| parse_part(&mut reader, each, depth)).collect::<Option<_>>()?;
    reader.problem.is_none().then_some(Locator(parts))
}

fn parse_part(reader: &mut Reader, segment: Segment, depth: usize) -> Option<LocatorPart> {
    let engine = segment.engine;
    let body = reader.text(&segment.body);
    let nested = || parse(&serde_json::from_str::<String>(body).ok()?, depth + 1);
    let text = || parse_match(body, |quoted| serde_json::from_str(quoted).ok());
    Some(match engine {
        "nth" => LocatorPart::Nth(body.parse().ok()?),
        "visible" => LocatorPart::Visible(body.parse().ok()?),
        "internal:control" if body == "enter-frame" => LocatorPart::ContentFrame,
        "internal:role" => parse_role(reader.attribute_list(segment.body)?)?,
        "internal:label" => LocatorPart::By(GetBy::Label, text()?),
        "internal:text" => LocatorPart::By(GetBy::Text, text()?),
        "internal:has-text" | "internal:has-not-text" => {
            LocatorPart::HasText { text: text()?, negated: engine.contains("not") }
        }
        "internal:has" | "internal:has-not" => {
            LocatorPart::Has { inner: nested()?, negated: engine.contains("not") }
        }
        "internal:and" => LocatorPart::And(nested()?),
        "internal:or" => LocatorPart::Or(nested()?),
        "internal:testid" | "internal:attr" => {
            let (_, attributes) = reader.attribute_list(segment.body)?;
            let Attribute { name, value, .. } = *attributes.first()?;
            let value = parse_attribute_value(value)?;
            match name {
                _ if engine == "internal:testid" => LocatorPart::TestId(value),
                "placeholder" => LocatorPart::By(GetBy::Placeholder, value),
                "alt" => LocatorPart::By(GetBy::AltText, value),
                "title" => LocatorPart::By(GetBy::Title, value),
                _ => return None,
            }
        }
        _ if engine.starts_with("internal:") => return None,
        _ => LocatorPart::Selector(reader.text(&segment.span).to_owned()),
    })
}

fn parse_role((role, attributes): (&str, Vec<Attribute>)) -> Option<LocatorPart> {
    let (mut name, mut options) = (None, Vec::new());
    for Attribute { name: key, operator, value } in attributes {
        match key {
            _ if operator != "=" => return None,
            "name" => name = Some(parse_attribute_value(value)?),
            "description" => options.push(RoleOption::Description(parse_attribute_value(value)?)),
            "level" => options.push(RoleOption::Level(value.parse().ok()?)),
            "include-hidden" => {
                options.push(RoleOption::State("includeHidden".into(), value.parse().ok()?))
            }
            _ => options.push(RoleOption::State(key.into(), value.parse().ok()?)),
        }
    }
    Some(LocatorPart::Role { role: role.to_owned(), name, options })
}

fn parse_attribute_value(value: &str) -> Option<TextMatch> {
    parse_match(value, |quoted| Some(unquote(quoted)))
}

fn parse_match(value: &str, unquote: fn(&str) -> Option<String>) -> Option<TextMatch> {
    if let Some(mut regex) = JsRegex::from_literal(value) {
        // Quotes and `>` were escaped only to keep the selector in one piece.
        let escape = pattern!(r#"\\(["'`>])|(\\.)"#);
        regex.source = escape.replace_all(&regex.source, "$1$2").into_owned();
        return Some(TextMatch::Pattern(regex));
    }
    let text = unquote(Some(without_case_flag(value)).filter(|text| is_quoted(text))?)?;
    Some(if value.ends_with('i') { TextMatch::Loose(text) } else { TextMatch::Exact(text) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_part() -> impl Strategy<Value = LocatorPart> {
        let text = r#"[a-cé "'\\/\[\]=>]{0,8}"#;
        let pattern = r#"[a-c"'>]{1,4}(\\d|\[a\]|\\/)?"#
            .prop_map(|source| TextMatch::Pattern(JsRegex::new(source)));
        let matcher =
            prop_oneof![text.prop_map(TextMatch::Loose), text.prop_map(TextMatch::Exact), pattern];
        (matcher, 0..6).prop_map(|(text, kind)| match kind {
            0 => LocatorPart::Role {
                role: "row".into(),
                name: Some(text),
                options: vec![RoleOption::Level(2)],
            },
            1 => LocatorPart::By(GetBy::Label, text),
            2 => LocatorPart::By(GetBy::Title, text),
            3 => LocatorPart::TestId(text),
            4 => LocatorPart::Has { inner: Locator::text(text), negated: true },
            _ => LocatorPart::has_text(text),
        })
    }

    #[test]
    fn a_list_of_test_id_attributes_is_written_as_playwright_writes_it() {
        let locator = Locator::from(LocatorPart::TestId(TextMatch::Exact("pay".into())));
        let selector = r#"internal:testid=["data-pw,data-qa"="pay"s]"#;
        assert_eq!(locator.to_selector("data-pw,data-qa"), selector);
        assert_eq!(Locator::from_selector(selector), Some(locator));
        let css = crate::locator::css::test_id("data-pw,data-qa", "pay");
        assert_eq!(css, r#":is([data-pw="pay"], [data-qa="pay"])"#);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_selector_reads_back_as_its_locator(parts in prop::collection::vec(any_part(), 1..4)) {
            let locator = Locator(parts).with(LocatorPart::Selector("a > b".into())).with(LocatorPart::Nth(-1));
            prop_assert_eq!(Locator::from_selector(&locator.to_selector("data-testid")), Some(locator));
        }
    }
}
