//! Traces an argument to the literals that it is built from, guided by its value at run time.

use std::cell::Cell;
use std::rc::Rc;

use super::outline::{Expr, ExprKind, ReferenceRole};
use super::{SourceCache, SourceFile, SourceLocation, Span};

/// Limits the search, since definitions can be circular and alternatives multiply.
const MAX_STEPS: usize = 2000;
const MAX_DECOMPOSITIONS: usize = 200;

#[derive(Clone, Debug)]
pub enum StringPiece {
    Literal(TracedLiteral),
    /// Known only when the test runs. `code` is empty unless it is valid at the call.
    Dynamic {
        code: String,
        value: String,
    },
}

#[derive(Clone, Debug)]
pub struct TracedLiteral {
    pub file: Rc<SourceFile>,
    /// Without the quotes.
    pub span: Span,
    pub quote: char,
    pub text: String,
    /// The variables and properties between the call and the literal, the literal's own last.
    pub names: Vec<String>,
    /// It is written in the call itself.
    pub is_inline: bool,
    /// It is one of several possible values of the argument.
    pub is_alternative: bool,
}

impl StringPiece {
    pub fn literal(&self) -> Option<&TracedLiteral> {
        if let StringPiece::Literal(literal) = self { Some(literal) } else { None }
    }

    pub fn value(&self) -> &str {
        match self {
            StringPiece::Literal(literal) => &literal.text,
            StringPiece::Dynamic { value, .. } => value,
        }
    }
}

/// An expression, and how it was reached.
#[derive(Clone)]
pub(super) struct TracedExpr {
    pub file: Rc<SourceFile>,
    pub expr: Expr,
    pub names: Vec<String>,
}

impl TracedExpr {
    pub fn new(file: &Rc<SourceFile>, expr: &Expr) -> Self {
        Self { file: file.clone(), expr: expr.clone(), names: Vec::new() }
    }

    pub fn with_expr(&self, expr: &Expr) -> Self {
        Self { expr: expr.clone(), file: self.file.clone(), names: self.names.clone() }
    }

    fn with_name(mut self, name: &str) -> Self {
        self.names.push(name.to_owned());
        self
    }
}

pub struct Tracer<'a> {
    sources: &'a SourceCache,
    steps: Cell<usize>,
}

impl<'a> Tracer<'a> {
    pub fn new(sources: &'a SourceCache) -> Self {
        Self { sources, steps: Cell::new(0) }
    }

    /// Splits an argument's run-time value into pieces. `callers` are the stack frames above the
    /// call. `is_selector` is false for a plain text.
    pub fn trace_pieces(
        &self,
        file: &Rc<SourceFile>,
        argument: &Expr,
        value: &str,
        callers: &[SourceLocation],
        is_selector: bool,
    ) -> Vec<StringPiece> {
        let start = TracedExpr::new(file, argument);
        let direct = self.best_decomposition(&start, value);
        let passed = || {
            let binding = file.outline.binding_of(argument);
            let mut uses = file.outline.references.iter().filter(|each| {
                binding.is_some_and(|own| each.name == own.name && own.scope.contains(&each.offset))
            });
            if is_selector && uses.all(|each| each.role != ReferenceRole::Data) {
                return self
                    .trace_in_callers(callers, value)
                    .or_else(|| self.find_unique_literal(value));
            }
            // A text is followed only from a parameter that its function uses only in locators.
            if is_selector
                || !matches!(binding?.value.kind, ExprKind::Parameter)
                || uses.any(|each| each.role != ReferenceRole::Locating)
            {
                return None;
            }
            self.trace_in_callers(callers.get(..1)?, value)
        };
        let whole =
            || vec![StringPiece::Dynamic { code: inline_code(&start), value: value.to_owned() }];
        direct.or_else(passed).unwrap_or_else(whole)
    }

    /// Of the decompositions that can produce `value`, the one with the most text in literals.
    fn best_decomposition(&self, traced: &TracedExpr, value: &str) -> Option<Vec<StringPiece>> {
        self.steps.set(0);
        let literal_bytes = |pieces: &Vec<StringPiece>| -> usize {
            pieces.iter().filter_map(StringPiece::literal).map(|literal| literal.text.len()).sum()
        };
        let aligned =
            self.decompositions(traced).into_iter().filter_map(|pieces| align(pieces, value));
        aligned.rev().max_by_key(literal_bytes).filter(|pieces| literal_bytes(pieces) > 0)
    }

    /// The argument with this value in the nearest of the calls that led here.
    fn trace_in_callers(
        &self,
        callers: &[SourceLocation],
        value: &str,
    ) -> Option<Vec<StringPiece>> {
        callers.iter().find_map(|place| {
            let file = self.sources.get(&place.file)?;
            let fields = |argument: &Expr| match &argument.kind {
                ExprKind::Object(fields) => fields.iter().map(|field| field.1.clone()).collect(),
                _ => vec![argument.clone()],
            };
            let arguments = file.call_at(place, None)?.arguments.iter().flat_map(fields);
            self.sole_match(arguments.map(|expr| TracedExpr::new(&file, &expr)), value)
        })
    }

    /// Finds a selector passed through a constructor or a fixture, if exactly one literal equals
    /// it.
    fn find_unique_literal(&self, value: &str) -> Option<Vec<StringPiece>> {
        let files = self.sources.loaded_files();
        let candidates = files.iter().flat_map(|file| {
            let equal = file.outline.strings.iter().filter(|each| each.text() == Some(value));
            equal.map(move |expr| TracedExpr::new(file, expr))
        });
        self.sole_match(candidates, value)
    }

    /// The pieces of the only candidate that can produce `value`, marked as not being in the call.
    fn sole_match(
        &self,
        candidates: impl Iterator<Item = TracedExpr>,
        value: &str,
    ) -> Option<Vec<StringPiece>> {
        let matching = candidates.filter_map(|each| self.best_decomposition(&each, value));
        let [mut pieces] = <[_; 1]>::try_from(Vec::from_iter(matching)).ok()?;
        for piece in &mut pieces {
            match piece {
                StringPiece::Literal(literal) => literal.is_inline = false,
                StringPiece::Dynamic { code, .. } => code.clear(),
            }
        }
        Some(pieces)
    }

    fn decompositions(&self, traced: &TracedExpr) -> Vec<Vec<StringPiece>> {
        let mut all = Vec::new();
        let values = self.possible_values(traced);
        let is_alternative = values.len() > 1;
        for value in values {
            match &value.expr.kind {
                ExprKind::Text { text, quote, inner } => {
                    all.push(vec![StringPiece::Literal(TracedLiteral {
                        file: value.file.clone(),
                        span: inner.clone(),
                        quote: *quote,
                        text: text.clone(),
                        is_inline: value.names.is_empty(),
                        is_alternative,
                        names: value.names.clone(),
                    })])
                }
                ExprKind::Concat(parts) => {
                    let choices =
                        parts.iter().map(|part| self.decompositions(&value.with_expr(part)));
                    let join = |head: &Vec<_>, tail: &Vec<_>| [&head[..], tail].concat();
                    all.extend(concatenations(Vec::new(), choices, MAX_DECOMPOSITIONS, join));
                }
                _ => {}
            }
        }
        all.truncate(MAX_DECOMPOSITIONS);
        all.push(vec![StringPiece::Dynamic { code: inline_code(traced), value: String::new() }]);
        all
    }

    /// The possible values of an expression, following names, members and calls.
    pub(super) fn possible_values(&self, traced: &TracedExpr) -> Vec<TracedExpr> {
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            return Vec::new();
        }
        let outline = &traced.file.outline;
        let at = traced.expr.span.start;
        match &traced.expr.kind {
            ExprKind::OneOf(all) => {
                all.iter().flat_map(|one| self.possible_values(&traced.with_expr(one))).collect()
            }
            ExprKind::Call(callee) => self.possible_values(&traced.with_expr(callee)),
            ExprKind::Name(name) => match outline.variable(name, at) {
                Some(binding) => {
                    self.possible_values(&traced.with_expr(&binding.value).with_name(name))
                }
                None => Vec::new(),
            },
            ExprKind::This => {
                let class = outline.classes.iter().rfind(|class| class.contains(&at));
                let this = |span: &Span| {
                    traced.with_expr(&Expr { span: span.clone(), kind: ExprKind::Class })
                };
                class.map(this).into_iter().collect()
            }
            ExprKind::Member(object, key) => {
                let owners = self.possible_values(&traced.with_expr(object));
                owners.iter().flat_map(|owner| self.members(owner, key.as_deref())).collect()
            }
            _ => vec![traced.clone()],
        }
    }

    fn members(&self, owner: &TracedExpr, key: Option<&str>) -> Vec<TracedExpr> {
        let entry = |within: &TracedExpr, name: &str, value: &Expr| match (name, key) {
            ("*", _) => {
                let wholes = self.possible_values(&within.with_expr(value));
                wholes.iter().flat_map(|whole| self.members(whole, key)).collect()
            }
            (name, key) if key.is_none_or(|key| key == name) => {
                self.possible_values(&within.with_expr(value).with_name(name))
            }
            _ => Vec::new(),
        };
        match &owner.expr.kind {
            ExprKind::Object(fields) => {
                fields.iter().flat_map(|(k, v)| entry(owner, k, v)).collect()
            }
            ExprKind::Class => {
                let fields = owner.file.outline.fields.iter();
                let own = fields.filter(|field| field.scope == owner.expr.span);
                own.flat_map(|field| entry(owner, &field.name, &field.value)).collect()
            }
            ExprKind::Module(specifier) => {
                let Some(file) = self.sources.load_import(&owner.file, specifier) else {
                    return vec![];
                };
                let module = TracedExpr { file: file.clone(), ..owner.clone() };
                let variables = file.outline.variables.iter();
                let top = variables.filter(|each| each.scope.len() == file.text.len());
                let exports = file.outline.exports.iter().map(|(name, value)| (name, value));
                let all = exports.chain(top.map(|each| (&each.name, &each.value)));
                let mut traced: Vec<TracedExpr> =
                    all.flat_map(|(k, v)| entry(&module, k, v)).collect();
                if traced.is_empty() && key == Some("default") {
                    traced.push(owner.clone());
                }
                traced
            }
            _ => Vec::new(),
        }
    }

    /// Whether editing a literal affects only how elements are found. A text must be used only in
    /// locators; a selector must not be used as an expected or typed value.
    pub fn is_editable(&self, literal: &TracedLiteral, is_selector: bool) -> bool {
        let Some(name) = literal.names.last() else { return true };
        let is_barred =
            |role| role == ReferenceRole::Data || (role == ReferenceRole::Other && !is_selector);
        let binding = literal.file.outline.variable(name, literal.span.start);
        let local = binding.filter(|binding| binding.scope.len() < literal.file.text.len());
        let files =
            if local.is_some() { vec![literal.file.clone()] } else { self.sources.loaded_files() };
        let owners = &literal.names[..literal.names.len() - 1];
        !files.iter().any(|file| {
            file.outline.references.iter().any(|reference| {
                let is_own = reference.name == *name
                    && local.is_none_or(|binding| binding.scope.contains(&reference.offset));
                // An alias of the literal, or its containing object, used as a whole.
                let is_whole = || {
                    !file.text[reference.offset..]
                        .trim_start_matches(|c: char| c.is_alphanumeric() || "_$#".contains(c))
                        .starts_with(['.', '['])
                };
                is_own && is_barred(reference.role)
                    || reference.role == ReferenceRole::Data
                        && owners.contains(&reference.name)
                        && is_whole()
            })
        })
    }
}

fn inline_code(traced: &TracedExpr) -> String {
    let code = traced.file.text.get(traced.expr.span.clone()).filter(|_| traced.names.is_empty());
    code.unwrap_or_default().to_owned()
}

/// Up to `limit` ways to extend `start` with one of the choices for each part in turn.
pub(super) fn concatenations<T>(
    start: T,
    choices: impl Iterator<Item = Vec<T>>,
    limit: usize,
    join: impl Fn(&T, &T) -> T,
) -> Vec<T> {
    choices.fold(vec![start], |heads, tails| {
        let joined = heads.iter().flat_map(|head| tails.iter().map(|tail| join(head, tail)));
        joined.take(limit).collect()
    })
}

/// The part of `value` that each regex matches, if they match all of it in sequence.
pub(super) fn split_by(patterns: impl Iterator<Item = String>, value: &str) -> Option<Vec<&str>> {
    let groups: String = patterns.map(|pattern| format!("({pattern})")).collect();
    let found = regex::Regex::new(&format!("(?s)^{groups}$")).ok()?.captures(value)?;
    found.iter().skip(1).map(|part| Some(part?.as_str())).collect()
}

/// Assigns each dynamic piece its value, if the pieces can concatenate to `value`.
fn align(mut pieces: Vec<StringPiece>, value: &str) -> Option<Vec<StringPiece>> {
    if let [only] = &pieces[..] {
        return (only.literal()?.text == value).then_some(pieces);
    }
    let literals = pieces.iter().map(StringPiece::literal);
    let patterns = literals.map(|each| each.map_or(".*?".into(), |each| regex::escape(&each.text)));
    let parts = split_by(patterns, value)?;
    for (piece, part) in pieces.iter_mut().zip(parts) {
        if let StringPiece::Dynamic { value, .. } = piece {
            *value = part.to_owned();
        }
    }
    Some(pieces)
}
