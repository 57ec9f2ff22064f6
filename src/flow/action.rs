//! What a step does. `T` is its element: as recorded, or as located on the live page.

#[derive(Clone, Debug, PartialEq)]
pub enum Action<T> {
    Goto(String),
    Back,
    Forward,
    Reload,
    Resize {
        width: u32,
        height: u32,
    },
    On(T, Gesture),
    /// A key for whatever has the focus.
    Press(String),
    /// Text for whatever has the focus.
    Type(String),
    /// Playwright code that could not be lowered to any of the above.
    Code(String),
}

/// Typed text may hold `<secret>NAME</secret>`; see [`super::secrets`].
#[derive(Clone, Debug, PartialEq)]
pub enum Gesture {
    Click(Click),
    Hover,
    Focus,
    Fill(String),
    Type(String),
    Press(String),
    Select(Vec<Choice>),
    SetChecked(bool),
    /// A function that runs in the page with the element.
    Evaluate(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Click {
    pub double: bool,
    /// `right` or `middle`.
    pub button: Option<String>,
    pub modifiers: Vec<String>,
}

/// An option of a `<select>`, in the shape that Playwright's engine takes.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    ValueOrLabel(String),
    Value(String),
    Label(String),
    Index(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub accept: bool,
    pub text: Option<String>,
}

impl Click {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

impl Gesture {
    /// It leaves a field in a state that does not depend on the state before.
    pub fn sets_value(&self) -> bool {
        matches!(self, Self::Fill(_) | Self::Select(_) | Self::SetChecked(_))
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Click(click) if click.double => "Double-click",
            Self::Click(Click { button: Some(button), .. }) if button == "right" => "Right-click",
            Self::Click(Click { button: Some(_), .. }) => "Middle-click",
            Self::Click(_) => "Click",
            Self::Hover => "Hover over",
            Self::Focus => "Focus",
            Self::Fill(_) => "Fill",
            Self::Type(_) => "Type into",
            Self::Press(_) => "Press a key in",
            Self::Select(_) => "Select in",
            Self::SetChecked(true) => "Check",
            Self::SetChecked(false) => "Uncheck",
            Self::Evaluate(_) => "Run a recorded script on",
        }
    }
}

impl<T> Action<T> {
    pub fn is_navigation(&self) -> bool {
        matches!(self, Self::Goto(_) | Self::Back | Self::Forward | Self::Reload)
    }

    /// A few words without any typed value, so safe to print before secrets are known.
    pub fn summary(&self, phrase: impl Fn(&T) -> String) -> String {
        match self {
            Self::Goto(url) => format!("Open {}", super::url::path(url)),
            Self::Back => "Go back".to_owned(),
            Self::Forward => "Go forward".to_owned(),
            Self::Reload => "Reload the page".to_owned(),
            Self::Resize { width, height } => format!("Resize the window to {width} by {height}"),
            Self::On(target, gesture) => format!("{} {}", gesture.verb(), phrase(target)),
            Self::Press(_) => "Press a key".to_owned(),
            Self::Type(_) => "Type text".to_owned(),
            Self::Code(_) => "Run the recorded code".to_owned(),
        }
    }
}
