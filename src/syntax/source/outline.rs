//! As much of a module as it takes to follow a selector to its definition.

use std::ops::Range;
use std::rc::Rc;

/// Bytes of a file.
pub type Span = Range<usize>;

#[derive(Clone, Debug, Default)]
pub struct Expr {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug, Default)]
pub enum Kind {
    /// A string, or a stretch of a template. `inner` leaves the quotes out.
    Text {
        text: String,
        quote: char,
        inner: Span,
    },
    /// A template, or strings added up.
    Join(Vec<Expr>),
    /// A ternary, `??` or `||`; the values of an array; what a function returns.
    Either(Vec<Expr>),
    Name(String),
    This,
    /// The key is `None` if it is computed.
    Member(Rc<Expr>, Option<String>),
    Object(Rc<[(String, Expr)]>),
    /// A function stands for what it returns, and so does a call of it.
    Call(Rc<Expr>),
    /// A call that makes or narrows a locator.
    Locator,
    /// A class or an instance of it. Its fields are in [`Outline::fields`].
    Class,
    Module(String),
    Parameter,
    #[default]
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    /// From the name to the closing parenthesis.
    pub span: Span,
    /// Where the whole expression starts.
    pub start: usize,
    /// What stands before the dot, unless that is the page or an `expect(…)`.
    pub receiver: Expr,
    /// Where the expression before the dot ends.
    pub receiver_end: usize,
    pub arguments: Vec<Expr>,
    /// Another call follows it in the same expression.
    pub is_continued: bool,
    /// The variable, field or function that it stands in.
    pub holder: Rc<str>,
}

/// A function, under the name of what holds it.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Rc<str>,
    /// Empty outside a named class.
    pub class: Rc<str>,
    pub span: Span,
}

/// A variable, valid in `scope`, or a field of the class that `scope` spans.
#[derive(Clone, Debug)]
pub struct Binding {
    pub name: String,
    pub scope: Span,
    pub value: Expr,
}

/// A use of a variable or a property.
#[derive(Clone, Debug)]
pub struct Mention {
    pub name: String,
    pub at: usize,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    Locating,
    /// An assertion's expected value, or something typed.
    Data,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Each comes just before those in its receiver, and then those in its arguments.
    pub calls: Vec<Call>,
    /// By name, then by where their scope starts.
    pub variables: Vec<Binding>,
    /// Variables that are given another value.
    pub reassigned: Vec<String>,
    pub functions: Vec<Function>,
    /// Variables, fields and properties that are given a plain string: the name and the string.
    pub named_strings: Vec<(Span, Span)>,
    /// Code that may not run.
    pub branches: Vec<Span>,
    /// The first syntax error that the parser got past.
    pub flaw: Option<usize>,
    pub fields: Vec<Binding>,
    pub classes: Vec<Span>,
    /// Those that are not simply a variable of the same name. `*` passes a whole module on.
    pub exports: Vec<(String, Expr)>,
    pub imports: Vec<String>,
    pub strings: Vec<Expr>,
    pub mentions: Vec<Mention>,
    /// Code whose failure is caught and not thrown again.
    pub tolerant: Vec<Span>,
    /// Code that is run until it passes.
    pub retrying: Vec<Span>,
    pub tests: Vec<Span>,
}

impl Outline {
    /// The innermost variable of this name at an offset.
    pub fn variable(&self, name: &str, at: usize) -> Option<&Binding> {
        let end =
            self.variables.partition_point(|each| (&*each.name, each.scope.start) <= (name, at));
        let named = self.variables[..end].iter().rev().take_while(|each| each.name == name);
        named.into_iter().find(|each| each.scope.contains(&at))
    }
}

/// Playwright's methods that seek elements.
pub fn seeks(method: &str) -> bool {
    matches!(method, "locator" | "frameLocator")
        || matches!(
            method.strip_prefix("getBy"),
            Some("Role" | "Text" | "Label" | "Placeholder" | "AltText" | "Title" | "TestId")
        )
}

/// Playwright's methods that make one locator of another.
pub fn narrows(method: &str) -> bool {
    matches!(
        method,
        "filter"
            | "first"
            | "last"
            | "nth"
            | "and"
            | "or"
            | "contentFrame"
            | "visible"
            | "describe"
    )
}

/// `locator`, the `getBy` family and what narrows them.
pub fn makes_locator(method: &str) -> bool {
    method.starts_with("getBy") || matches!(method, "locator" | "frameLocator" | "filter")
}

/// Methods of a page whose first argument is a selector.
pub fn takes_selector(method: &str) -> bool {
    matches!(
        method,
        "click"
            | "dblclick"
            | "tap"
            | "hover"
            | "focus"
            | "check"
            | "uncheck"
            | "setChecked"
            | "fill"
            | "type"
            | "press"
            | "selectOption"
            | "setInputFiles"
            | "dragAndDrop"
            | "dispatchEvent"
            | "textContent"
            | "innerText"
            | "innerHTML"
            | "inputValue"
            | "getAttribute"
            | "isChecked"
            | "isDisabled"
            | "isEditable"
            | "isEnabled"
            | "isHidden"
            | "isVisible"
            | "waitForSelector"
            | "$"
            | "$$"
            | "$eval"
            | "$$eval"
    )
}
