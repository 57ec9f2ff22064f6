//! Builds a locator from the calls that make it, given the values of their arguments.

use super::{Attribute, Locator, Match, Part, Pattern, RoleOption};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `page` is the empty locator.
    Locator(Locator),
    Text(String),
    Number(f64),
    Bool(bool),
    Pattern(Pattern),
    List(Vec<Value>),
    Object(Options),
}

pub type Options = Vec<(String, Value)>;

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub fn matcher(&self, exact: bool) -> Option<Match> {
        match self {
            Value::Text(text) if exact => Some(Match::Exact(text.clone())),
            Value::Text(text) => Some(Match::Loose(text.clone())),
            Value::Pattern(pattern) => Some(Match::Pattern(pattern.clone())),
            _ => None,
        }
    }

    pub fn interpolated(&self) -> Option<String> {
        match self {
            Value::Text(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

/// The options object at the end of a call's arguments, if there is one.
pub fn options(argument: Option<&Value>) -> Option<&[(String, Value)]> {
    match argument {
        None => Some(&[]),
        Some(Value::Object(options)) => Some(options),
        Some(_) => None,
    }
}

/// `base.method(arguments)`, for the methods that make a locator.
pub fn extend(base: Locator, method: &str, arguments: &[Value]) -> Option<Locator> {
    let is_exact =
        |options: &[(String, Value)]| options.contains(&("exact".into(), Value::Bool(true)));
    if let Some(by) = Attribute::ALL.into_iter().find(|by| by.method() == method) {
        let text = arguments.first()?.matcher(is_exact(options(arguments.get(1))?))?;
        return Some(base.with(Part::By(by, text)));
    }
    Some(match (method, arguments) {
        ("getByRole", [Value::Text(role), rest @ ..]) => {
            let options = options(rest.first())?;
            base.with(role_part(role, options, is_exact(options))?)
        }
        ("getByTestId", [id]) => base.with(Part::TestId(id.matcher(true)?)),
        ("locator", [Value::Text(selector), rest @ ..]) => {
            filtered(base.with(Part::Selector(selector.clone())), options(rest.first())?)?
        }
        ("locator", [Value::Locator(inner)]) => base.join(inner),
        ("frameLocator", [Value::Text(selector)]) => {
            base.with(Part::Selector(selector.clone())).with(Part::ContentFrame)
        }
        _ if base.0.is_empty() => return None,
        ("filter", [Value::Object(options)]) => filtered(base, options)?,
        ("visible", []) => base.with(Part::Visible(true)),
        ("and", [Value::Locator(other)]) => base.with(Part::And(other.clone())),
        ("or", [Value::Locator(other)]) => base.with(Part::Or(other.clone())),
        ("first", []) => at(base, 0),
        ("last", []) => at(base, -1),
        ("nth", [Value::Number(index)]) => at(base, *index as i64),
        ("contentFrame", []) => base.with(Part::ContentFrame),
        ("describe", [_]) => base,
        _ => return None,
    })
}

/// On a frame locator, a position picks among the iframes.
fn at(mut base: Locator, index: i64) -> Locator {
    let end = base.0.len() - usize::from(base.0.last() == Some(&Part::ContentFrame));
    base.0.insert(end, Part::Nth(index.clamp(-1, 1 << 32)));
    base
}

fn role_part(role: &str, given: &[(String, Value)], exact: bool) -> Option<Part> {
    let (mut name, mut options) = (None, Vec::new());
    for (key, value) in given {
        match (key.as_str(), value) {
            ("exact", _) => {}
            ("name", value) => name = Some(value.matcher(exact)?),
            ("description", value) => options.push(RoleOption::Description(value.matcher(exact)?)),
            ("level", Value::Number(level)) => options.push(RoleOption::Level(*level as u32)),
            (
                "checked" | "disabled" | "expanded" | "includeHidden" | "pressed" | "selected",
                Value::Bool(on),
            ) => {
                options.push(RoleOption::State(key.clone(), *on));
            }
            _ => return None,
        }
    }
    Some(Part::Role { role: role.to_owned(), name, options })
}

fn filtered(base: Locator, options: &[(String, Value)]) -> Option<Locator> {
    options.iter().try_fold(base, |base, (key, value)| {
        let negated = key.starts_with("hasNot");
        Some(base.with(match (key.as_str(), value) {
            ("hasText" | "hasNotText", text) => {
                Part::HasText { text: text.matcher(false)?, negated }
            }
            ("has" | "hasNot", Value::Locator(inner)) => {
                Part::Has { inner: inner.clone(), negated }
            }
            ("visible", Value::Bool(visible)) => Part::Visible(*visible),
            _ => return None,
        }))
    })
}
