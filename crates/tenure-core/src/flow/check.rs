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
}

impl State {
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
        }
    }
    pub fn is_absence(&self) -> bool {
        match self {
            Self::That(_, state) => state.is_absence(),
            Self::Url { negated, .. } => *negated,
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
            Self::Code(code) => {
                let verbatim = || "The recorded check, kept verbatim, passes".to_owned();
                return super::named_wait::name(code)
                    .map_or_else(verbatim, |name| format!("Wait for {name}"));
            }
        };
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
        };
        format!("{} {claim}", text::capitalize(&phrase(target)))
    }
}
