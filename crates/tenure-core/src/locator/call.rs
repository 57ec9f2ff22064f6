//! Builds a locator from Playwright method calls and their evaluated arguments.

use super::{GetBy, JsRegex, Locator, LocatorPart, RoleOption, TextMatch};

#[derive(Clone, Debug, PartialEq)]
pub enum ArgValue {
    /// `page` is the empty locator.
    Locator(Locator),
    Text(String),
    Number(f64),
    Bool(bool),
    Pattern(JsRegex),
    List(Vec<ArgValue>),
    Object(ArgOptions),
}

pub type ArgOptions = Vec<(String, ArgValue)>;

impl ArgValue {
    pub fn as_text(&self) -> Option<&str> {
        if let ArgValue::Text(text) = self { Some(text) } else { None }
    }

    pub fn to_match(&self, exact: bool) -> Option<TextMatch> {
        match self {
            ArgValue::Text(text) if exact => Some(TextMatch::Exact(text.clone())),
            ArgValue::Text(text) => Some(TextMatch::Loose(text.clone())),
            ArgValue::Pattern(pattern) => Some(TextMatch::Pattern(pattern.clone())),
            _ => None,
        }
    }

    pub fn to_template_text(&self) -> Option<String> {
        match self {
            ArgValue::Text(text) => Some(text.clone()),
            ArgValue::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

/// The options object at the end of a call's arguments, if there is one.
pub fn options(argument: Option<&ArgValue>) -> Option<&[(String, ArgValue)]> {
    match argument {
        None => Some(&[]),
        Some(ArgValue::Object(options)) => Some(options),
        Some(_) => None,
    }
}

/// `base.method(arguments)`, for the methods that make a locator.
pub fn apply_call(base: Locator, method: &str, arguments: &[ArgValue]) -> Option<Locator> {
    let is_exact =
        |options: &[(String, ArgValue)]| options.contains(&("exact".into(), ArgValue::Bool(true)));
    if let Some(by) = GetBy::ALL.into_iter().find(|by| by.method() == method) {
        let text = arguments.first()?.to_match(is_exact(options(arguments.get(1))?))?;
        return Some(base.with(LocatorPart::By(by, text)));
    }
    Some(match (method, arguments) {
        ("getByRole", [ArgValue::Text(role), rest @ ..]) => {
            let options = options(rest.first())?;
            base.with(role_part(role, options, is_exact(options))?)
        }
        ("getByTestId", [id]) => base.with(LocatorPart::TestId(id.to_match(true)?)),
        ("locator", [ArgValue::Text(selector), rest @ ..]) => with_filters(
            base.with(LocatorPart::Selector(selector.clone())),
            options(rest.first())?,
        )?,
        ("locator", [ArgValue::Locator(inner)]) => base.join(inner),
        ("frameLocator", [ArgValue::Text(selector)]) => {
            base.with(LocatorPart::Selector(selector.clone())).with(LocatorPart::ContentFrame)
        }
        _ if base.0.is_empty() => return None,
        ("filter", [ArgValue::Object(options)]) => with_filters(base, options)?,
        ("visible", []) => base.with(LocatorPart::Visible(true)),
        ("and", [ArgValue::Locator(other)]) => base.with(LocatorPart::And(other.clone())),
        ("or", [ArgValue::Locator(other)]) => base.with(LocatorPart::Or(other.clone())),
        ("first", []) => with_nth(base, 0),
        ("last", []) => with_nth(base, -1),
        ("nth", [ArgValue::Number(index)]) => with_nth(base, *index as i64),
        ("contentFrame", []) => base.with(LocatorPart::ContentFrame),
        ("owner", []) if base.0.last() == Some(&LocatorPart::ContentFrame) => {
            base.prefix(base.0.len() - 1)
        }
        ("describe", [_]) => base,
        _ => return None,
    })
}

/// On a frame locator, a position picks among the iframes.
fn with_nth(mut base: Locator, index: i64) -> Locator {
    let end = base.0.len() - usize::from(base.0.last() == Some(&LocatorPart::ContentFrame));
    base.0.insert(end, LocatorPart::Nth(index.clamp(-1, 1 << 32)));
    base
}

fn role_part(role: &str, given: &[(String, ArgValue)], exact: bool) -> Option<LocatorPart> {
    let (mut name, mut options) = (None, Vec::new());
    for (key, value) in given {
        match (key.as_str(), value) {
            ("exact", _) => {}
            ("name", value) => name = Some(value.to_match(exact)?),
            ("description", value) => options.push(RoleOption::Description(value.to_match(exact)?)),
            ("level", ArgValue::Number(level)) => options.push(RoleOption::Level(*level as u32)),
            (
                "checked" | "disabled" | "expanded" | "includeHidden" | "pressed" | "selected",
                ArgValue::Bool(on),
            ) => {
                options.push(RoleOption::State(key.clone(), *on));
            }
            _ => return None,
        }
    }
    Some(LocatorPart::Role { role: role.to_owned(), name, options })
}

fn with_filters(base: Locator, options: &[(String, ArgValue)]) -> Option<Locator> {
    options.iter().try_fold(base, |base, (key, value)| {
        let negated = key.starts_with("hasNot");
        Some(base.with(match (key.as_str(), value) {
            ("hasText" | "hasNotText", text) => {
                LocatorPart::HasText { text: text.to_match(false)?, negated }
            }
            ("has" | "hasNot", ArgValue::Locator(inner)) => {
                LocatorPart::Has { inner: inner.clone(), negated }
            }
            ("visible", ArgValue::Bool(visible)) => LocatorPart::Visible(*visible),
            _ => return None,
        }))
    })
}
