//! Parses Playwright's internal selector syntax, as found in traces, into a locator.

use super::selector::split_segments;
use super::{GetBy, JsRegex, Locator, LocatorPart, RoleOption, TextMatch};
use crate::text::pattern;

const MAX_DEPTH: usize = 16;

impl Locator {
    /// `None` if it has an internal engine that is not known.
    pub fn from_selector(selector: &str) -> Option<Self> {
        parse(selector, 0)
    }
}

fn parse(selector: &str, depth: usize) -> Option<Locator> {
    let parts = split_segments(selector)
        .into_iter()
        .map(|link| selector[link].trim())
        .filter(|part| !part.starts_with("internal:describe="));
    parts
        .map(|each| parse_part(each, depth).filter(|_| depth < MAX_DEPTH))
        .collect::<Option<_>>()
        .map(Locator)
}

fn parse_part(spelled: &str, depth: usize) -> Option<LocatorPart> {
    let (engine, body) = spelled.split_once('=').unwrap_or_default();
    let nested = || parse(&serde_json::from_str::<String>(body).ok()?, depth + 1);
    let text = || parse_match(body, |quoted| serde_json::from_str(quoted).ok());
    Some(match engine {
        "nth" => LocatorPart::Nth(body.parse().ok()?),
        "visible" => LocatorPart::Visible(body.parse().ok()?),
        "internal:control" if body == "enter-frame" => LocatorPart::ContentFrame,
        "internal:role" => parse_role(body)?,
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
        "internal:testid" => {
            LocatorPart::TestId(parse_attribute_value(parse_attributes(body).first()?.1)?)
        }
        "internal:attr" => {
            let (name, value) = *parse_attributes(body).first()?;
            let known = [
                ("placeholder", GetBy::Placeholder),
                ("alt", GetBy::AltText),
                ("title", GetBy::Title),
            ];
            LocatorPart::By(
                known.into_iter().find(|each| each.0 == name)?.1,
                parse_attribute_value(value)?,
            )
        }
        _ if engine.starts_with("internal:") => return None,
        _ => LocatorPart::Selector(spelled.to_owned()),
    })
}

fn parse_role(body: &str) -> Option<LocatorPart> {
    let (mut name, mut options) = (None, Vec::new());
    for (key, value) in parse_attributes(body) {
        match key {
            "name" => name = Some(parse_attribute_value(value)?),
            "description" => options.push(RoleOption::Description(parse_attribute_value(value)?)),
            "level" => options.push(RoleOption::Level(value.parse().ok()?)),
            "include-hidden" => {
                options.push(RoleOption::State("includeHidden".into(), value.parse().ok()?))
            }
            _ => options.push(RoleOption::State(key.into(), value.parse().ok()?)),
        }
    }
    Some(LocatorPart::Role { role: body.split('[').next()?.to_owned(), name, options })
}

fn parse_attributes(body: &str) -> Vec<(&str, &str)> {
    let one = pattern!(
        r#"(?s)\[([\w,-]+)=("(?:[^"\\]|\\.)*"[is]?|/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])*/[a-z]*|\w+)\]"#
    );
    one.captures_iter(body).map(|found| found.extract().1.into()).collect()
}

fn parse_attribute_value(spelled: &str) -> Option<TextMatch> {
    parse_match(spelled, |quoted| {
        Some(
            pattern!(r"(?s)\\(.)").replace_all(quoted.get(1..quoted.len() - 1)?, "$1").into_owned(),
        )
    })
}

fn parse_match(spelled: &str, unquote: fn(&str) -> Option<String>) -> Option<TextMatch> {
    if let Some((source, flags)) = spelled.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))
    {
        let unescape = |found: &regex::Captures| {
            if "\"'`>".contains(&found[1]) { found[1].to_owned() } else { found[0].to_owned() }
        };
        return Some(TextMatch::Pattern(JsRegex {
            source: pattern!(r"\\(.)").replace_all(source, unescape).into_owned(),
            flags: flags.to_owned(),
        }));
    }
    let quoted = Some(spelled.trim_end_matches(['i', 's']))
        .filter(|quoted| quoted.len() > 1 && quoted.starts_with('"'))?;
    Some(if spelled.ends_with('i') {
        TextMatch::Loose(unquote(quoted)?)
    } else {
        TextMatch::Exact(unquote(quoted)?)
    })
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

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_selector_reads_back_as_its_locator(parts in prop::collection::vec(any_part(), 1..4)) {
            let locator = Locator(parts).with(LocatorPart::Selector("a > b".into())).with(LocatorPart::Nth(-1));
            prop_assert_eq!(Locator::from_selector(&locator.to_selector("data-testid")), Some(locator));
        }
    }
}
