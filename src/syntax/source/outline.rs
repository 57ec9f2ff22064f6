//! A simplified syntax tree of a module, with just enough to trace a selector to its definition.

use std::rc::Rc;

use tenure_core::locator::call::ArgValue;

use super::Span;

#[derive(Clone, Debug, Default)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, Default)]
pub enum ExprKind {
    /// A string, or a literal part of a template. `inner` excludes the quotes.
    Text {
        text: String,
        quote: char,
        inner: Span,
    },
    /// A number, a boolean or a regular expression.
    Constant(Rc<ArgValue>),
    /// A template, or strings concatenated with `+`.
    Concat(Vec<Expr>),
    /// A ternary, `??` or `||`; the values of an array; what a function returns.
    OneOf(Vec<Expr>),
    Name(String),
    This,
    /// The key is `None` if it is computed.
    Member(Rc<Expr>, Option<String>),
    Object(Rc<[(String, Expr)]>),
    /// A call. Both a function and a call of it evaluate to what the function returns.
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
pub struct OutlineCall {
    pub name: String,
    /// From the name to the closing parenthesis.
    pub span: Span,
    /// Where the whole expression starts.
    pub start: usize,
    /// The expression before the dot, unless that is the page or an `expect(…)`.
    pub receiver: Expr,
    /// Where the expression before the dot ends.
    pub receiver_end: usize,
    pub arguments: Vec<Expr>,
    /// Another call follows it in the same expression.
    pub is_continued: bool,
    /// The name of the enclosing variable, field or function.
    pub enclosing_name: Rc<str>,
}

/// A function, named after the variable, field or declaration that contains it.
#[derive(Clone, Debug)]
pub struct OutlineFunction {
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
pub struct NameReference {
    pub name: String,
    pub offset: usize,
    pub role: ReferenceRole,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReferenceRole {
    Locating,
    /// An assertion's expected value, or something typed.
    Data,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Each call is followed by the calls in its receiver, then by those in its arguments.
    pub calls: Vec<OutlineCall>,
    /// Sorted by name, then by where their scope starts.
    pub variables: Vec<Binding>,
    /// The names of variables that are reassigned.
    pub reassigned: Vec<String>,
    pub functions: Vec<OutlineFunction>,
    /// The name and value spans of variables, fields and properties set to a string literal.
    pub named_strings: Vec<(Span, Span)>,
    /// The calls whose result nothing uses.
    pub statements: Vec<Span>,
    /// Code that may not run.
    pub branches: Vec<Span>,
    pub fields: Vec<Binding>,
    pub classes: Vec<Span>,
    /// Exports that are not simply a variable of the same name. `*` re-exports a whole module.
    pub exports: Vec<(String, Expr)>,
    pub imports: Vec<String>,
    pub strings: Vec<Expr>,
    pub references: Vec<NameReference>,
    /// Code whose failure is caught and not thrown again.
    pub caught: Vec<Span>,
    /// Code that is retried until it passes.
    pub retried: Vec<Span>,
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

    /// The variable that an expression names.
    pub fn binding_of(&self, expr: &Expr) -> Option<&Binding> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        self.variable(name, expr.span.start)
    }
}

impl Expr {
    /// The value, if the expression is a string literal.
    pub fn text(&self) -> Option<&str> {
        if let ExprKind::Text { text, .. } = &self.kind { Some(text) } else { None }
    }

    /// The value of a key, if the expression is an object literal.
    pub fn field(&self, key: &str) -> Option<&Expr> {
        let ExprKind::Object(fields) = &self.kind else { return None };
        fields.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Whether it ends in a call that makes or narrows a locator.
    pub fn is_locator(&self) -> bool {
        matches!(self.kind, ExprKind::Locator)
    }

    /// The last name of a variable, a property or a call of one: `save` in `this.form.save()`.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Member(_, Some(name)) => Some(name),
            ExprKind::Call(callee) => callee.name(),
            _ => None,
        }
    }
}

impl OutlineCall {
    /// The value of a key in its inline options object.
    pub fn option(&self, key: &str) -> Option<&Expr> {
        self.arguments.last()?.field(key)
    }
}
