//! The actions that a step can perform. `T` is the element: as recorded, or as located live.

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
    On(T, ElementAction),
    Drag(T, T),
    /// A click at a point of the window. It is only ever done to a canvas.
    ClickAt(Point, Click),
    Tab(TabAction),
    /// A key for whatever has the focus.
    Press(String),
    /// Text for whatever has the focus.
    Type(String),
    /// Playwright code that could not be converted to any of the above.
    Code(String),
}

/// In CSS pixels.
pub type Point = (f64, f64);

/// Tabs count from 0, in the order in which they opened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TabAction {
    New,
    Select(usize),
    /// `None` is the current tab.
    Close(Option<usize>),
    /// The current tab closed itself, and the flow continues in this one.
    Return(usize),
}

/// Typed text may hold `<secret>NAME</secret>`; see [`super::secrets`].
#[derive(Clone, Debug, PartialEq)]
pub enum ElementAction {
    Click(Click),
    Hover,
    Focus,
    Fill(String),
    Type(String),
    Press(String),
    Select(Vec<OptionChoice>),
    SetChecked(bool),
    /// The paths of the files for a file input.
    Upload(Vec<String>),
    /// The paths of files that are dragged onto the element from outside the page.
    DropFiles(Vec<String>),
    /// A function that runs in the page with the element.
    Evaluate(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Click {
    pub double: bool,
    /// `right` or `middle`.
    pub button: Option<String>,
    pub modifiers: Vec<String>,
    /// From the element's top left corner.
    pub position: Option<Point>,
}

/// An option of a `<select>`, in the shape that Playwright's engine takes.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum OptionChoice {
    ValueOrLabel(String),
    Value(String),
    Label(String),
    Index(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DialogAnswer {
    pub accept: bool,
    pub text: Option<String>,
}

impl OptionChoice {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::ValueOrLabel(text) | Self::Value(text) | Self::Label(text) => Some(text),
            Self::Index(_) => None,
        }
    }
}

impl Click {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

impl ElementAction {
    /// It leaves a field in a state that does not depend on the state before.
    pub fn sets_value(&self) -> bool {
        matches!(self, Self::Fill(_) | Self::Select(_) | Self::SetChecked(_))
    }

    pub fn typed_text(&self) -> Option<&str> {
        if let Self::Fill(text) | Self::Type(text) = self { Some(text) } else { None }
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
            Self::Upload(_) => "Upload to",
            Self::DropFiles(_) => "Drop files on",
            Self::Evaluate(_) => "Run a recorded script on",
        }
    }
}

impl<T> Action<T> {
    pub fn map<U>(&self, element: impl Fn(&T) -> U) -> Action<U> {
        match self {
            Self::Goto(url) => Action::Goto(url.clone()),
            Self::Back => Action::Back,
            Self::Forward => Action::Forward,
            Self::Reload => Action::Reload,
            &Self::Resize { width, height } => Action::Resize { width, height },
            Self::On(target, gesture) => Action::On(element(target), gesture.clone()),
            Self::Drag(from, to) => Action::Drag(element(from), element(to)),
            Self::ClickAt(point, click) => Action::ClickAt(*point, click.clone()),
            Self::Tab(change) => Action::Tab(*change),
            Self::Press(key) => Action::Press(key.clone()),
            Self::Type(text) => Action::Type(text.clone()),
            Self::Code(code) => Action::Code(code.clone()),
        }
    }

    pub fn is_navigation(&self) -> bool {
        matches!(self, Self::Goto(_) | Self::Back | Self::Forward | Self::Reload)
    }

    /// A flow starts at its first interaction. What comes before only opens the page.
    pub fn is_interaction(&self) -> bool {
        !self.is_navigation() && !matches!(self, Self::Resize { .. })
    }

    pub fn typed_text(&self) -> Option<&str> {
        match self {
            Self::Type(text) => Some(text),
            Self::On(_, gesture) => gesture.typed_text(),
            _ => None,
        }
    }

    /// The elements that it needs.
    pub fn targets(&self) -> Vec<&T> {
        match self {
            Self::On(target, _) => vec![target],
            Self::Drag(from, to) => vec![from, to],
            _ => Vec::new(),
        }
    }

    /// A few words without any typed value, so safe to print before secrets are known.
    pub fn summary(&self, phrase: impl Fn(&T) -> String) -> String {
        match self {
            Self::Goto(url) => format!("Open {}", super::url::path(url)),
            Self::Back => "Go back".to_owned(),
            Self::Forward => "Go forward".to_owned(),
            Self::Reload => "Reload the page".to_owned(),
            Self::Resize { width, height } => format!("Resize the window to {width} by {height}"),
            Self::On(target, action) => format!("{} {}", action.verb(), phrase(target)),
            Self::Drag(from, to) => format!("Drag {} to {}", phrase(from), phrase(to)),
            Self::ClickAt((x, y), click) => {
                format!("{} at {x}, {y}", ElementAction::Click(click.clone()).verb())
            }
            Self::Tab(TabAction::New) => "Open a new tab".to_owned(),
            Self::Tab(TabAction::Select(index)) => format!("Switch to tab {}", index + 1),
            Self::Tab(TabAction::Close(None)) => "Close the tab".to_owned(),
            Self::Tab(TabAction::Close(Some(index))) => format!("Close tab {}", index + 1),
            Self::Tab(TabAction::Return(index)) => {
                format!("Return to tab {} once this one has closed", index + 1)
            }
            Self::Press(_) => "Press a key".to_owned(),
            Self::Type(_) => "Type text".to_owned(),
            Self::Code(_) => "Run the recorded code".to_owned(),
        }
    }
}
