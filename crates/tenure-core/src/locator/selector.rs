//! Spells a locator as the selector that Playwright's client would send to its engine.

use std::ops::Range;

use super::{Attribute, Locator, Match, Part, Pattern, RoleOption};
use crate::text::pattern;

impl Locator {
    /// For a locator within one frame; see [`Locator::by_frame`].
    pub fn selector(&self, test_id_attribute: &str) -> String {
        let parts: Vec<String> = self.0.iter().map(|part| spell(part, test_id_attribute)).collect();
        parts.join(" >> ")
    }
}

/// The stretches between `>>`. As in Playwright, brackets do not protect it and quotes do.
pub(super) fn links(selector: &str) -> Vec<Range<usize>> {
    let (bytes, mut all) = (selector.as_bytes(), Vec::new());
    let (mut start, mut quote) = (0, None);
    let mut at = if selector.contains(">>") { 0 } else { bytes.len() };
    while let Some(byte) = bytes.get(at) {
        match (*byte, quote) {
            (b'\\', _) => at += 1,
            (byte, Some(open)) => quote = quote.filter(|_| byte != open),
            (b'"' | b'\'' | b'`', _)
                if !pattern!(r"^\s*text\s*=.").is_match(&selector[start..at]) =>
            {
                quote = Some(*byte);
            }
            (b'>', _) if bytes.get(at + 1) == Some(&b'>') => {
                all.push(start..at);
                (start, at) = (at + 2, at + 1);
            }
            _ => {}
        }
        at += 1;
    }
    all.push(start..selector.len());
    all
}

fn spell(part: &Part, test_id: &str) -> String {
    let nested = |inner: &Locator| json(&inner.selector(test_id));
    let not = |negated: &bool| if *negated { "-not" } else { "" };
    match part {
        Part::Role { role, name, options } => {
            let options: String = options.iter().map(role_option).collect();
            let name = name.as_ref().map(|name| format!("[name={}]", attribute(name)));
            format!("internal:role={role}{options}{}", name.unwrap_or_default())
        }
        Part::By(Attribute::Label, value) => format!("internal:label={}", text(value)),
        Part::By(Attribute::Text, value) => format!("internal:text={}", text(value)),
        Part::By(Attribute::Placeholder, value) => named_attribute("placeholder", value),
        Part::By(Attribute::AltText, value) => named_attribute("alt", value),
        Part::By(Attribute::Title, value) => named_attribute("title", value),
        Part::TestId(value) => format!("internal:testid=[{test_id}={}]", attribute(value)),
        Part::Selector(selector) => selector.clone(),
        Part::HasText { text: value, negated } => {
            format!("internal:has{}-text={}", not(negated), text(value))
        }
        Part::Has { inner, negated } => format!("internal:has{}={}", not(negated), nested(inner)),
        Part::Visible(visible) => format!("visible={visible}"),
        Part::And(inner) => format!("internal:and={}", nested(inner)),
        Part::Or(inner) => format!("internal:or={}", nested(inner)),
        Part::Nth(index) => format!("nth={index}"),
        Part::ContentFrame => "internal:control=enter-frame".to_owned(),
    }
}

fn role_option(option: &RoleOption) -> String {
    match option {
        RoleOption::State(name, on) if name == "includeHidden" => format!("[include-hidden={on}]"),
        RoleOption::State(name, on) => format!("[{name}={on}]"),
        RoleOption::Level(level) => format!("[level={level}]"),
        RoleOption::Description(value) => format!("[description={}]", attribute(value)),
    }
}

fn named_attribute(name: &str, value: &Match) -> String {
    format!("internal:attr=[{name}={}]", attribute(value))
}

fn text(value: &Match) -> String {
    spell_match(value, json)
}

fn attribute(value: &Match) -> String {
    spell_match(value, |text| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

fn spell_match(value: &Match, quote: fn(&str) -> String) -> String {
    match value {
        Match::Loose(text) => quote(text) + "i",
        Match::Exact(text) => quote(text) + "s",
        Match::Pattern(pattern) => regex(pattern),
    }
}

/// Quotes and `>>` would end the selector part, so they get a backslash unless they have one.
fn regex(pattern: &Pattern) -> String {
    if pattern.flags.contains(['u', 'v']) {
        return pattern.to_string();
    }
    let (mut out, mut escaped) = (String::new(), false);
    for c in pattern.to_string().chars() {
        if !escaped && "\"'`>".contains(c) && !(c == '>' && pattern.source.contains("(?<")) {
            out.push('\\');
        }
        escaped = !escaped && c == '\\';
        out.push(c);
    }
    out
}

fn json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
