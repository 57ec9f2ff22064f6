//! Follows an argument to the literals that make it up, guided by the value it had when it ran.

use std::cell::Cell;
use std::rc::Rc;

use super::outline::{Expr, Kind, Purpose, Span};
use super::{Place, SourceFile, Sources};

/// Definitions can refer to each other in circles, and choices multiply.
const MOST_STEPS: usize = 2000;
const MOST_READINGS: usize = 200;

#[derive(Clone, Debug)]
pub enum Piece {
    Literal(Literal),
    /// Known only when the test runs. `code` is empty unless it is valid at the call.
    Hole {
        code: String,
        value: String,
    },
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub file: Rc<SourceFile>,
    /// Without the quotes.
    pub span: Span,
    pub quote: char,
    pub text: String,
    /// The variables and properties between the call and the literal, the literal's own last.
    pub names: Vec<String>,
    /// It stands in the call itself.
    pub is_inline: bool,
    /// It is one of several that the argument can be.
    pub is_chosen: bool,
}

impl Piece {
    pub fn value(&self) -> &str {
        match self {
            Piece::Literal(literal) => &literal.text,
            Piece::Hole { value, .. } => value,
        }
    }
}

/// An expression, and how it was reached.
#[derive(Clone)]
pub(super) struct Found {
    pub file: Rc<SourceFile>,
    pub expr: Expr,
    pub names: Vec<String>,
}

impl Found {
    pub fn at(&self, expr: &Expr) -> Self {
        Self { expr: expr.clone(), file: self.file.clone(), names: self.names.clone() }
    }

    fn named(mut self, name: &str) -> Self {
        self.names.push(name.to_owned());
        self
    }
}

pub struct Tracer<'a> {
    sources: &'a Sources,
    steps: Cell<usize>,
}

impl<'a> Tracer<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, steps: Cell::new(0) }
    }

    /// `callers` are the frames above the call, and `is_selector` tells a selector from a text.
    pub fn pieces(
        &self,
        file: &Rc<SourceFile>,
        argument: &Expr,
        value: &str,
        callers: &[Place],
        is_selector: bool,
    ) -> Vec<Piece> {
        let start = Found { file: file.clone(), expr: argument.clone(), names: Vec::new() };
        let direct = self.best(&start, value);
        let passed = || match is_selector {
            true if is_also_data(&start) => None,
            true => self.passed_by(callers, value).or_else(|| self.sole_string(value)),
            false => self.passed_by(callers.get(..1)?, value).filter(|_| only_locates(&start)),
        };
        let whole = || vec![Piece::Hole { code: code(&start), value: value.to_owned() }];
        direct.or_else(passed).unwrap_or_else(whole)
    }

    /// Of the ways to read an expression as `value`, the one with most of it in literals.
    fn best(&self, found: &Found, value: &str) -> Option<Vec<Piece>> {
        self.steps.set(0);
        let spelled = |pieces: &Vec<Piece>| -> usize {
            let literals = pieces.iter().filter(|piece| matches!(piece, Piece::Literal(_)));
            literals.map(|piece| piece.value().len()).sum()
        };
        let aligned = self.readings(found).into_iter().filter_map(|pieces| align(pieces, value));
        aligned.rev().max_by_key(spelled).filter(|pieces| spelled(pieces) > 0)
    }

    /// The argument with this value in the nearest of the calls that led here.
    fn passed_by(&self, callers: &[Place], value: &str) -> Option<Vec<Piece>> {
        callers.iter().find_map(|place| {
            let file = self.sources.get(&place.file)?;
            let fields = |argument: &Expr| match &argument.kind {
                Kind::Object(fields) => fields.iter().map(|field| field.1.clone()).collect(),
                _ => vec![argument.clone()],
            };
            let arguments = file.call_at(place, None)?.arguments.iter().flat_map(fields);
            let found = arguments.map(|expr| Found { file: file.clone(), expr, names: Vec::new() });
            let matching: Vec<_> = found.filter_map(|found| self.best(&found, value)).collect();
            <[_; 1]>::try_from(matching).ok().map(|[pieces]| elsewhere(pieces))
        })
    }

    /// A selector that went through a constructor or a fixture, if only one string spells it.
    fn sole_string(&self, value: &str) -> Option<Vec<Piece>> {
        let mut all = Vec::new();
        for file in self.sources.all() {
            let is_same =
                |each: &&Expr| matches!(&each.kind, Kind::Text { text, .. } if text == value);
            for expr in file.outline.strings.iter().filter(is_same).cloned() {
                all.extend(
                    self.best(&Found { file: file.clone(), expr, names: Vec::new() }, value),
                );
            }
        }
        <[_; 1]>::try_from(all).ok().map(|[pieces]| elsewhere(pieces))
    }

    fn readings(&self, found: &Found) -> Vec<Vec<Piece>> {
        let mut all = Vec::new();
        let values = self.values(found);
        let is_chosen = values.len() > 1;
        for value in values {
            match &value.expr.kind {
                Kind::Text { text, quote, inner } => all.push(vec![Piece::Literal(Literal {
                    file: value.file.clone(),
                    span: inner.clone(),
                    quote: *quote,
                    text: text.clone(),
                    is_inline: value.names.is_empty(),
                    is_chosen,
                    names: value.names.clone(),
                })]),
                Kind::Join(parts) => all.extend(parts.iter().fold(vec![vec![]], |heads, part| {
                    let tails = self.readings(&value.at(part));
                    let joined = heads.iter().flat_map(|head: &Vec<Piece>| {
                        tails.iter().map(move |tail| [&head[..], tail].concat())
                    });
                    joined.take(MOST_READINGS).collect()
                })),
                _ => {}
            }
        }
        all.truncate(MOST_READINGS);
        all.push(vec![Piece::Hole { code: code(found), value: String::new() }]);
        all
    }

    /// What an expression may stand for, with names, members and calls followed.
    pub(super) fn values(&self, found: &Found) -> Vec<Found> {
        if self.steps.replace(self.steps.get() + 1) > MOST_STEPS {
            return Vec::new();
        }
        let outline = &found.file.outline;
        let at = found.expr.span.start;
        match &found.expr.kind {
            Kind::Either(all) => all.iter().flat_map(|one| self.values(&found.at(one))).collect(),
            Kind::Call(callee) => self.values(&found.at(callee)),
            Kind::Name(name) => found
                .file
                .outline
                .variable(name, at)
                .map(|binding| self.values(&found.at(&binding.value).named(name)))
                .unwrap_or_default(),
            Kind::This => {
                let class = outline.classes.iter().rfind(|class| class.contains(&at));
                let this = |span: &Span| found.at(&Expr { span: span.clone(), kind: Kind::Class });
                class.map(this).into_iter().collect()
            }
            Kind::Member(object, key) => {
                let owners = self.values(&found.at(object));
                owners.iter().flat_map(|owner| self.members(owner, key.as_deref())).collect()
            }
            _ => vec![found.clone()],
        }
    }

    fn members(&self, owner: &Found, key: Option<&str>) -> Vec<Found> {
        let entry = |within: &Found, name: &str, value: &Expr| match (name, key) {
            ("*", _) => {
                let wholes = self.values(&within.at(value));
                wholes.iter().flat_map(|whole| self.members(whole, key)).collect()
            }
            (name, key) if key.is_none_or(|key| key == name) => {
                self.values(&within.at(value).named(name))
            }
            _ => Vec::new(),
        };
        match &owner.expr.kind {
            Kind::Object(fields) => fields.iter().flat_map(|(k, v)| entry(owner, k, v)).collect(),
            Kind::Class => {
                let fields = owner.file.outline.fields.iter();
                let own = fields.filter(|field| field.scope == owner.expr.span);
                own.flat_map(|field| entry(owner, &field.name, &field.value)).collect()
            }
            Kind::Module(specifier) => {
                let Some(file) = self.sources.imported(&owner.file, specifier) else {
                    return vec![];
                };
                let module = Found { file: file.clone(), ..owner.clone() };
                let top = file
                    .outline
                    .variables
                    .iter()
                    .filter(|each| each.scope.len() == file.text.len());
                let exports = file.outline.exports.iter().map(|(name, value)| (name, value));
                let all = exports.chain(top.map(|each| (&each.name, &each.value)));
                let mut found: Vec<Found> = all.flat_map(|(k, v)| entry(&module, k, v)).collect();
                if found.is_empty() && key == Some("default") {
                    found.push(owner.clone());
                }
                found
            }
            _ => Vec::new(),
        }
    }

    /// Whether changing a literal would change nothing but how elements are found. A text may
    /// serve locators alone; a selector must at least be no expected or typed value.
    pub fn is_editable(&self, literal: &Literal, is_selector: bool) -> bool {
        let Some(name) = literal.names.last() else { return true };
        let is_barred =
            |purpose| purpose == Purpose::Data || (purpose == Purpose::Other && !is_selector);
        let local = literal
            .file
            .outline
            .variable(name, literal.span.start)
            .filter(|binding| binding.scope.len() < literal.file.text.len());
        let files = if local.is_some() { vec![literal.file.clone()] } else { self.sources.all() };
        let holders = &literal.names[..literal.names.len() - 1];
        !files.iter().any(|file| {
            file.outline.mentions.iter().any(|mention| {
                let is_own = mention.name == *name
                    && local.is_none_or(|binding| binding.scope.contains(&mention.at));
                // An alias of it, or the object that holds it, taken whole.
                let is_whole = || {
                    !file.text[mention.at..]
                        .trim_start_matches(|c: char| c.is_alphanumeric() || "_$#".contains(c))
                        .starts_with(['.', '['])
                };
                is_own && is_barred(mention.purpose)
                    || mention.purpose == Purpose::Data
                        && holders.contains(&mention.name)
                        && is_whole()
            })
        })
    }
}

fn code(found: &Found) -> String {
    let code = found.file.text.get(found.expr.span.clone()).filter(|_| found.names.is_empty());
    code.unwrap_or_default().to_owned()
}

/// Whether the expression is a parameter that its function uses for locators alone.
fn only_locates(found: &Found) -> bool {
    let Kind::Name(name) = &found.expr.kind else { return false };
    found.file.outline.variable(name, found.expr.span.start).is_some_and(|binding| {
        let mentions = found.file.outline.mentions.iter();
        let mut own =
            mentions.filter(|each| each.name == *name && binding.scope.contains(&each.at));
        matches!(binding.value.kind, Kind::Parameter)
            && own.all(|each| each.purpose == Purpose::Locating)
    })
}

/// Whether the expression is a variable that is also typed or expected.
fn is_also_data(found: &Found) -> bool {
    let Kind::Name(name) = &found.expr.kind else { return false };
    found.file.outline.variable(name, found.expr.span.start).is_some_and(|binding| {
        let mut mentions = found.file.outline.mentions.iter();
        mentions.any(|each| {
            each.name == *name && binding.scope.contains(&each.at) && each.purpose == Purpose::Data
        })
    })
}

/// Marks pieces as standing somewhere other than at the call.
fn elsewhere(mut pieces: Vec<Piece>) -> Vec<Piece> {
    for piece in &mut pieces {
        match piece {
            Piece::Literal(literal) => literal.is_inline = false,
            Piece::Hole { code, .. } => code.clear(),
        }
    }
    pieces
}

/// Gives each hole its value, if the pieces can add up to `value`.
fn align(mut pieces: Vec<Piece>, value: &str) -> Option<Vec<Piece>> {
    let part = |piece: &Piece| match piece {
        Piece::Literal(literal) => format!("({})", regex::escape(&literal.text)),
        Piece::Hole { .. } => "(.*?)".to_owned(),
    };
    match &mut pieces[..] {
        [Piece::Literal(literal)] => return (literal.text == value).then_some(pieces),
        [Piece::Hole { .. }] => return None,
        _ => {}
    }
    let pattern = format!("(?s)^{}$", pieces.iter().map(part).collect::<String>());
    let found = regex::Regex::new(&pattern).ok()?.captures(value)?;
    for (piece, part) in pieces.iter_mut().zip(found.iter().skip(1)) {
        if let Piece::Hole { value, .. } = piece {
            *value = part?.as_str().to_owned();
        }
    }
    Some(pieces)
}
