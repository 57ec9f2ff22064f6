//! Formats a locator as the selector that Playwright's client would send to its engine.

use super::{GetBy, JsRegex, Locator, LocatorPart, RoleOption, TextMatch};

impl Locator {
    /// For a locator within one frame; see [`Locator::split_by_frame`].
    pub fn to_selector(&self, test_id_attribute: &str) -> String {
        let parts: Vec<String> =
            self.0.iter().map(|part| format_part(part, test_id_attribute)).collect();
        parts.join(" >> ")
    }
}

fn format_part(part: &LocatorPart, test_id: &str) -> String {
    let nested = |inner: &Locator| json_string(&inner.to_selector(test_id));
    let not = |negated: &bool| if *negated { "-not" } else { "" };
    match part {
        LocatorPart::Role { role, name, options } => {
            let options: String = options.iter().map(format_role_option).collect();
            let name = name.as_ref().map(|name| format!("[name={}]", format_attribute(name)));
            format!("internal:role={role}{options}{}", name.unwrap_or_default())
        }
        LocatorPart::By(GetBy::Label, value) => format!("internal:label={}", format_text(value)),
        LocatorPart::By(GetBy::Text, value) => format!("internal:text={}", format_text(value)),
        LocatorPart::By(GetBy::Placeholder, value) => format_named_attribute("placeholder", value),
        LocatorPart::By(GetBy::AltText, value) => format_named_attribute("alt", value),
        LocatorPart::By(GetBy::Title, value) => format_named_attribute("title", value),
        LocatorPart::TestId(value) => {
            let name = if test_id.contains(',') { &json_string(test_id) } else { test_id };
            format!("internal:testid=[{name}={}]", format_attribute(value))
        }
        LocatorPart::Selector(selector) => selector.clone(),
        LocatorPart::HasText { text: value, negated } => {
            format!("internal:has{}-text={}", not(negated), format_text(value))
        }
        LocatorPart::Has { inner, negated } => {
            format!("internal:has{}={}", not(negated), nested(inner))
        }
        LocatorPart::Visible(visible) => format!("visible={visible}"),
        LocatorPart::And(inner) => format!("internal:and={}", nested(inner)),
        LocatorPart::Or(inner) => format!("internal:or={}", nested(inner)),
        LocatorPart::Nth(index) => format!("nth={index}"),
        LocatorPart::ContentFrame => "internal:control=enter-frame".to_owned(),
    }
}

fn format_role_option(option: &RoleOption) -> String {
    match option {
        RoleOption::State(name, on) if name == "includeHidden" => format!("[include-hidden={on}]"),
        RoleOption::State(name, on) => format!("[{name}={on}]"),
        RoleOption::Level(level) => format!("[level={level}]"),
        RoleOption::Description(value) => format!("[description={}]", format_attribute(value)),
    }
}

fn format_named_attribute(name: &str, value: &TextMatch) -> String {
    format!("internal:attr=[{name}={}]", format_attribute(value))
}

fn format_text(value: &TextMatch) -> String {
    format_match(value, json_string)
}

fn format_attribute(value: &TextMatch) -> String {
    format_match(value, |text| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

fn format_match(value: &TextMatch, quote: fn(&str) -> String) -> String {
    match value {
        TextMatch::Loose(text) => quote(text) + "i",
        TextMatch::Exact(text) => quote(text) + "s",
        TextMatch::Pattern(pattern) => format_regex(pattern),
    }
}

/// Quotes and `>>` would end the selector part, so they get a backslash unless they have one.
fn format_regex(pattern: &JsRegex) -> String {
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

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
