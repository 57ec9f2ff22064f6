//! Reads the selector that Playwright's client sends to its engine, as a trace has it.

use super::selector::links;
use super::{Attribute, Locator, Match, Part, Pattern, RoleOption};
use crate::text::pattern;

const DEEPEST: usize = 16;

impl Locator {
    /// `None` if it has an internal engine that is not known.
    pub fn from_selector(selector: &str) -> Option<Self> {
        parse(selector, 0)
    }
}

fn parse(selector: &str, depth: usize) -> Option<Locator> {
    let parts = links(selector)
        .into_iter()
        .map(|link| selector[link].trim())
        .filter(|part| !part.starts_with("internal:describe="));
    parts
        .map(|each| part(each, depth).filter(|_| depth < DEEPEST))
        .collect::<Option<_>>()
        .map(Locator)
}

fn part(spelled: &str, depth: usize) -> Option<Part> {
    let (engine, body) = spelled.split_once('=').unwrap_or_default();
    let nested = || parse(&serde_json::from_str::<String>(body).ok()?, depth + 1);
    let text = || matcher(body, |quoted| serde_json::from_str(quoted).ok());
    Some(match engine {
        "nth" => Part::Nth(body.parse().ok()?),
        "visible" => Part::Visible(body.parse().ok()?),
        "internal:control" if body == "enter-frame" => Part::ContentFrame,
        "internal:role" => role(body)?,
        "internal:label" => Part::By(Attribute::Label, text()?),
        "internal:text" => Part::By(Attribute::Text, text()?),
        "internal:has-text" | "internal:has-not-text" => {
            Part::HasText { text: text()?, negated: engine.contains("not") }
        }
        "internal:has" | "internal:has-not" => {
            Part::Has { inner: nested()?, negated: engine.contains("not") }
        }
        "internal:and" => Part::And(nested()?),
        "internal:or" => Part::Or(nested()?),
        "internal:testid" => Part::TestId(attribute_value(attributes(body).first()?.1)?),
        "internal:attr" => {
            let (name, value) = *attributes(body).first()?;
            let known = [
                ("placeholder", Attribute::Placeholder),
                ("alt", Attribute::AltText),
                ("title", Attribute::Title),
            ];
            Part::By(known.into_iter().find(|each| each.0 == name)?.1, attribute_value(value)?)
        }
        _ if engine.starts_with("internal:") => return None,
        _ => Part::Selector(spelled.to_owned()),
    })
}

fn role(body: &str) -> Option<Part> {
    let (mut name, mut options) = (None, Vec::new());
    for (key, value) in attributes(body) {
        match key {
            "name" => name = Some(attribute_value(value)?),
            "description" => options.push(RoleOption::Description(attribute_value(value)?)),
            "level" => options.push(RoleOption::Level(value.parse().ok()?)),
            "include-hidden" => {
                options.push(RoleOption::State("includeHidden".into(), value.parse().ok()?))
            }
            _ => options.push(RoleOption::State(key.into(), value.parse().ok()?)),
        }
    }
    Some(Part::Role { role: body.split('[').next()?.to_owned(), name, options })
}

fn attributes(body: &str) -> Vec<(&str, &str)> {
    let one = pattern!(
        r#"(?s)\[([\w,-]+)=("(?:[^"\\]|\\.)*"[is]?|/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])*/[a-z]*|\w+)\]"#
    );
    one.captures_iter(body).map(|found| found.extract().1.into()).collect()
}

fn attribute_value(spelled: &str) -> Option<Match> {
    matcher(spelled, |quoted| {
        Some(
            pattern!(r"(?s)\\(.)").replace_all(quoted.get(1..quoted.len() - 1)?, "$1").into_owned(),
        )
    })
}

fn matcher(spelled: &str, unquote: fn(&str) -> Option<String>) -> Option<Match> {
    if let Some((source, flags)) = spelled.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))
    {
        let unescape = |found: &regex::Captures| {
            if "\"'`>".contains(&found[1]) { found[1].to_owned() } else { found[0].to_owned() }
        };
        return Some(Match::Pattern(Pattern {
            source: pattern!(r"\\(.)").replace_all(source, unescape).into_owned(),
            flags: flags.to_owned(),
        }));
    }
    let quoted = Some(spelled.trim_end_matches(['i', 's']))
        .filter(|quoted| quoted.len() > 1 && quoted.starts_with('"'))?;
    Some(if spelled.ends_with('i') {
        Match::Loose(unquote(quoted)?)
    } else {
        Match::Exact(unquote(quoted)?)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_part() -> impl Strategy<Value = Part> {
        let text = r#"[a-cé "'\\/\[\]=>]{0,8}"#;
        let pattern = r#"[a-c"'>]{1,4}(\\d|\[a\]|\\/)?"#
            .prop_map(|source| Match::Pattern(Pattern::new(source)));
        let matcher =
            prop_oneof![text.prop_map(Match::Loose), text.prop_map(Match::Exact), pattern];
        (matcher, 0..6).prop_map(|(text, kind)| match kind {
            0 => Part::Role {
                role: "row".into(),
                name: Some(text),
                options: vec![RoleOption::Level(2)],
            },
            1 => Part::By(Attribute::Label, text),
            2 => Part::By(Attribute::Title, text),
            3 => Part::TestId(text),
            4 => Part::Has { inner: Locator::text(text), negated: true },
            _ => Part::has_text(text),
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_selector_reads_back_as_its_locator(parts in prop::collection::vec(any_part(), 1..4)) {
            let locator = Locator(parts).with(Part::Selector("a > b".into())).with(Part::Nth(-1));
            prop_assert_eq!(Locator::from_selector(&locator.selector("data-testid")), Some(locator));
        }
    }
}
