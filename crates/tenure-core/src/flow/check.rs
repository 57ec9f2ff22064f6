//! The conditions that a step can assert. `T` is the element: as recorded, or as located live.

use super::url::UrlMatch;
use crate::locator::TextMatch;
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Check<T> {
    That(T, State),
    Url {
        url: UrlMatch,
        negated: bool,
    },
    Title(TextMatch),
    /// The action before it downloaded a file of this name.
    Download(TextMatch),
    /// Playwright code that asserts or waits and could not be converted to any of the above.
    Code(String),
    Page(PageCheck),
}

/// What a spec says of the page as a whole.
#[derive(Clone, Debug, PartialEq)]
pub enum PageCheck {
    /// "The Orders page". The replay turns it into a check of the address, a heading or the title.
    Named(String),
    /// The last action did not lead to another page. It becomes a check of the address.
    Same,
    /// The latest response from an address with `path` in it.
    Response {
        method: Option<String>,
        path: String,
        status: u16,
    },
    NoConsoleErrors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    AtLeast,
    AtMost,
    More,
    Fewer,
}

impl Comparison {
    pub fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Self::Equal => (left - right).abs() < 0.005,
            Self::AtLeast => left >= right,
            Self::AtMost => left <= right,
            Self::More => left > right,
            Self::Fewer => left < right,
        }
    }

    /// Its words, and Playwright's matcher.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Equal => ("equal to", "toBeCloseTo"),
            Self::AtLeast => ("at least", "toBeGreaterThanOrEqual"),
            Self::AtMost => ("at most", "toBeLessThanOrEqual"),
            Self::More => ("greater than", "toBeGreaterThan"),
            Self::Fewer => ("less than", "toBeLessThan"),
        }
    }
}

/// A state of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Focused,
    Filled,
    Valid,
    /// The page or the browser has said so to the user.
    Invalid,
    /// Its value breaks a rule of the field, whether or not the user was told.
    Unacceptable,
    Required,
    ReadOnly,
}

impl Condition {
    /// The CSS that a field in this state matches. `None` for one that is filled.
    pub fn selector(self) -> Option<&'static str> {
        Some(match self {
            Self::Focused => ":focus",
            Self::Filled => return None,
            Self::Valid => ":valid:not([aria-invalid=true])",
            Self::Invalid => ":user-invalid, [aria-invalid=true]",
            Self::Unacceptable => ":invalid",
            Self::Required => ":required, [aria-required=true]",
            Self::ReadOnly => "[readonly], [aria-readonly=true]",
        })
    }

    fn words(self) -> &'static str {
        match self {
            Self::Focused => "focused",
            Self::Filled => "not empty",
            Self::Valid => "valid",
            Self::Invalid | Self::Unacceptable => "invalid",
            Self::Required => "required",
            Self::ReadOnly => "read-only",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Visible,
    /// At least one of several matches is visible.
    SomeVisible,
    Hidden,
    Count(usize),
    /// The whole text, or a pattern.
    Text(TextMatch),
    ContainsText(String),
    Value(String),
    Checked(bool),
    Enabled(bool),
    /// Not `aria-busy`.
    Idle,
    Is(Condition),
    AtLeast(usize),
    AtMost(usize),
    /// Each match has one of these texts. The replay turns it into a count.
    Only(Vec<String>),
    /// Matches with these texts come in this order.
    InOrder(Vec<String>),
    /// The first number in its text, against `operand` plus `offset`. The operand may be a placeholder.
    Number {
        comparison: Comparison,
        operand: String,
        offset: f64,
    },
    /// No check: its text goes into the variable of this name.
    Remember(String),
}

impl State {
    pub fn count(comparison: Comparison, count: usize) -> Self {
        match comparison {
            Comparison::Equal => Self::Count(count),
            Comparison::AtLeast => Self::AtLeast(count),
            Comparison::More => Self::AtLeast(count.saturating_add(1)),
            Comparison::AtMost => Self::AtMost(count),
            Comparison::Fewer => Self::AtMost(count.saturating_sub(1)),
        }
    }

    /// It is about all the matches of a locator.
    pub fn is_of_list(&self) -> bool {
        matches!(
            self,
            Self::Count(_) | Self::AtLeast(_) | Self::AtMost(_) | Self::Only(_) | Self::InOrder(_)
        )
    }

    /// It holds on a blank page too, so it proves nothing unless it once did not hold.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::Hidden | Self::Count(0))
    }

    pub fn is_visible(&self) -> bool {
        matches!(self, Self::Visible | Self::SomeVisible)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::ContainsText(_))
    }

    pub fn is_field_state(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Checked(_) | Self::Enabled(_))
    }
}

impl<T> Check<T> {
    pub fn map<U>(&self, element: impl Fn(&T) -> U) -> Check<U> {
        match self {
            Self::That(target, state) => Check::That(element(target), state.clone()),
            Self::Url { url, negated } => Check::Url { url: url.clone(), negated: *negated },
            Self::Title(title) => Check::Title(title.clone()),
            Self::Download(name) => Check::Download(name.clone()),
            Self::Code(code) => Check::Code(code.clone()),
            Self::Page(check) => Check::Page(check.clone()),
        }
    }
    pub fn is_absence(&self) -> bool {
        match self {
            Self::That(_, state) => state.is_absence(),
            Self::Url { negated, .. } => *negated,
            Self::Page(check) => *check == PageCheck::NoConsoleErrors,
            Self::Title(_) | Self::Download(_) | Self::Code(_) => false,
        }
    }

    /// One plain sentence, without a full stop.
    pub fn sentence(&self, phrase: impl Fn(&T) -> String) -> String {
        let (target, state) = match self {
            Self::That(target, state) => (target, state),
            Self::Url { url, negated } => return url.sentence(*negated),
            Self::Title(title) => return format!("The page title is {}", title.describe()),
            Self::Download(name) => return format!("The file {} is downloaded", name.describe()),
            Self::Page(PageCheck::Named(name)) => {
                return format!("The {} page is shown", text::quoted(name));
            }
            Self::Page(PageCheck::Same) => return "The page does not change".to_owned(),
            Self::Page(PageCheck::NoConsoleErrors) => {
                return "There are no console errors".to_owned();
            }
            Self::Page(PageCheck::Response { method, path, status }) => {
                let method = method.as_ref().map(|it| format!("{it} ")).unwrap_or_default();
                return format!("The {method}request to {path} returns {status}");
            }
            Self::Code(code) => {
                let verbatim = || "The recorded check, kept verbatim, passes".to_owned();
                return super::named_wait::name(code)
                    .map_or_else(verbatim, |name| format!("Wait for {name}"));
            }
        };
        let list =
            |texts: &[String]| Vec::from_iter(texts.iter().map(|it| text::quoted(it))).join(", ");
        let claim = match state {
            State::Visible | State::SomeVisible => "is visible".to_owned(),
            State::Hidden | State::Count(0) => "is not shown".to_owned(),
            State::Count(count) => format!("appears {}", text::pluralize(*count, "time")),
            State::Text(whole) => format!("reads {}", whole.describe()),
            State::ContainsText(part) => format!("contains {}", text::quoted(part)),
            State::Value(value) => format!("has the value {}", text::quoted(value)),
            State::Checked(true) => "is checked".to_owned(),
            State::Checked(false) => "is not checked".to_owned(),
            State::Enabled(true) => "is enabled".to_owned(),
            State::Enabled(false) => "is disabled".to_owned(),
            State::Idle => "is no longer busy".to_owned(),
            State::Is(condition) => format!("is {}", condition.words()),
            State::AtLeast(count) => {
                format!("appears at least {}", text::pluralize(*count, "time"))
            }
            State::AtMost(count) => format!("appears at most {}", text::pluralize(*count, "time")),
            State::Only(texts) => format!("show only {}", list(texts)),
            State::InOrder(texts) => format!("show {} in this order", list(texts)),
            State::Number { comparison, operand, offset } => {
                let offset = if *offset == 0.0 { String::new() } else { format!(" {offset:+}") };
                format!("is {} {operand}{offset}", comparison.names().0)
            }
            State::Remember(name) => return format!("Remember {} as {name}", phrase(target)),
        };
        format!("{} {claim}", text::capitalize(&phrase(target)))
    }
}
