//! The calls that made one locator, tied to the source, and the locator that they make once edited.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Deserialize;
use tenure_core::locator::call::{Value, extend};
use tenure_core::locator::{Locator, Pattern};

use super::change::{Change, Meaning};
use super::outline::{Call, Expr, Kind, takes_selector};
use super::rewrite::filled;
use super::trace::{Literal, Piece, Tracer};
use super::{SourceFile, Sources};

/// Lines and columns count from 1.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

/// One call, as a running test reports it.
#[derive(Clone, Debug, Deserialize)]
pub struct Link {
    pub method: String,
    pub arguments: Vec<Argument>,
    /// The call itself, then its callers.
    pub stack: Vec<Place>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Argument {
    Text(String),
    Number(f64),
    Bool(bool),
    Pattern(String, String),
    Chain(Vec<Link>),
    Options(Vec<(String, Argument)>),
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Chain(pub(super) Vec<Traced>);

#[derive(Clone, Debug)]
pub(super) struct Traced {
    pub method: String,
    pub arguments: Vec<Slot>,
    pub site: Option<(Rc<SourceFile>, Call)>,
}

/// An argument or an option, with its code where that is known.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub code: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Text(Vec<Piece>),
    Chain(Chain),
    Options(Vec<(String, Slot)>),
    Fixed(Option<Value>),
}

impl Chain {
    pub fn trace(links: &[Link], sources: &Sources) -> Self {
        Self(links.iter().map(|link| Traced::new(link, sources)).collect())
    }

    /// `None` if it has a call or an option that tenure does not know.
    pub fn locator(&self, changes: &[Change]) -> Option<Locator> {
        self.0.iter().try_fold(Locator::default(), |base, link| link.extend(base, changes))
    }

    /// The link that makes the part at this index of the locator.
    pub(super) fn link_of(&self, part: usize, changes: &[Change]) -> Option<&Traced> {
        let mut base = Locator::default();
        self.0.iter().find(|link| {
            base = link.extend(base.clone(), changes).unwrap_or_default();
            base.0.len() > part
        })
    }

    /// The file and offset where the text of a part is defined.
    pub fn definition(&self, part: usize, changes: &[Change]) -> Option<(Rc<SourceFile>, usize)> {
        let link = self.link_of(part, changes)?;
        let constant = link.literals().into_iter().rfind(|literal| !literal.is_inline);
        match constant.filter(|_| link.takes_selector()) {
            Some(literal) => Some((literal.file.clone(), literal.span.start)),
            None => link.site.as_ref().map(|(file, call)| (file.clone(), call.span.start)),
        }
    }

    /// The names of the variables, fields and functions that hold a part.
    pub fn names(&self, part: usize, changes: &[Change]) -> Vec<String> {
        let Some(link) = self.link_of(part, changes) else { return Vec::new() };
        let constants =
            link.literals().into_iter().filter_map(|literal| literal.names.last().cloned());
        let holder = link.site.iter().map(|(_, call)| call.holder.to_string());
        constants.chain(holder).filter(|name| !name.is_empty()).collect()
    }

    /// The values of its `${parameters}`.
    pub fn parameters(&self) -> Vec<String> {
        let pieces = self.0.iter().flat_map(Traced::pieces);
        let holes = pieces.filter(|piece| matches!(piece, Piece::Hole { .. }));
        holes.map(|hole| hole.value().to_owned()).filter(|value| !value.is_empty()).collect()
    }

    /// As far as the last of its calls that one of these changes edits.
    pub fn through(&self, changes: &[Change]) -> Self {
        let is_edited = |link: &Traced| changes.iter().any(|change| link.is_touched_by(change));
        Self(self.0[..self.0.iter().rposition(is_edited).map_or(0, |last| last + 1)].to_vec())
    }

    /// Whether a change edits any of its calls or literals.
    pub fn is_touched_by(&self, change: &Change) -> bool {
        self.0.iter().any(|link| link.is_touched_by(change))
    }
}

fn replaces(change: &Change, literal: &Literal) -> bool {
    change.subject == literal.span && change.splice.file == literal.file.path
}

impl Traced {
    fn new(link: &Link, sources: &Sources) -> Self {
        let site = link.stack.first().and_then(|place| {
            let file = sources.get(&place.file)?;
            let call = file.call_at(place, Some(&link.method))?.clone();
            Some((file, call))
        });
        let mut traced = Self { method: link.method.clone(), arguments: Vec::new(), site };
        for (index, argument) in link.arguments.iter().enumerate() {
            let expr = traced.site.as_ref().and_then(|(_, call)| call.arguments.get(index));
            let is_selector =
                index == 0 && (traced.takes_selector() || link.method == "getByTestId");
            let slot = traced.slot(argument, expr, link, is_selector, sources);
            traced.arguments.push(slot);
        }
        traced
    }

    fn slot(
        &self,
        argument: &Argument,
        expr: Option<&Expr>,
        link: &Link,
        is_selector: bool,
        sources: &Sources,
    ) -> Slot {
        let written = self.site.as_ref().map(|(file, _)| file).zip(expr);
        let code = written.and_then(|(file, expr)| file.text.get(expr.span.clone()));
        let content = match argument {
            Argument::Text(value) => Content::Text(match written {
                Some((file, expr)) => {
                    Tracer::new(sources).pieces(file, expr, value, &link.stack[1..], is_selector)
                }
                None => vec![Piece::Hole { code: String::new(), value: value.clone() }],
            }),
            Argument::Chain(links) => Content::Chain(Chain::trace(links, sources)),
            Argument::Options(options) => {
                let field = |key: &str| match &expr?.kind {
                    Kind::Object(fields) => {
                        fields.iter().rfind(|field| field.0 == key).map(|field| &field.1)
                    }
                    _ => None,
                };
                let slot = |(key, value): &(String, Argument)| {
                    (key.clone(), self.slot(value, field(key), link, false, sources))
                };
                Content::Options(options.iter().map(slot).collect())
            }
            Argument::Number(number) => Content::Fixed(Some(Value::Number(*number))),
            Argument::Bool(flag) => Content::Fixed(Some(Value::Bool(*flag))),
            Argument::Pattern(source, flags) => Content::Fixed(Some(Value::Pattern(Pattern {
                source: source.clone(),
                flags: flags.clone(),
            }))),
            Argument::Unknown => Content::Fixed(None),
        };
        Slot { code: code.unwrap_or_default().to_owned(), content }
    }

    pub fn takes_selector(&self) -> bool {
        matches!(&*self.method, "locator" | "frameLocator") || takes_selector(&self.method)
    }

    /// Its arguments, with the options in the place of the object that holds them.
    pub fn slots(&self) -> Vec<&Slot> {
        let each = self.arguments.iter().flat_map(|slot| match &slot.content {
            Content::Options(options) => options.iter().map(|option| &option.1).collect(),
            _ => vec![slot],
        });
        each.collect()
    }

    pub fn nested(&self) -> Vec<&Chain> {
        let chains = self.slots().into_iter().filter_map(|slot| match &slot.content {
            Content::Chain(chain) => Some(chain),
            _ => None,
        });
        chains.collect()
    }

    fn pieces(&self) -> Vec<&Piece> {
        let own = self.slots().into_iter().flat_map(Slot::pieces);
        let inner =
            self.nested().into_iter().flat_map(|chain| chain.0.iter().flat_map(Traced::pieces));
        own.chain(inner).collect()
    }

    pub fn literals(&self) -> Vec<&Literal> {
        let pieces = self.slots().into_iter().flat_map(Slot::pieces);
        pieces
            .filter_map(
                |piece| if let Piece::Literal(literal) = piece { Some(literal) } else { None },
            )
            .collect()
    }

    fn is_touched_by(&self, change: &Change) -> bool {
        self.is_replaced_by(change)
            || self.literals().iter().any(|literal| replaces(change, literal))
            || self.nested().iter().any(|inner| inner.is_touched_by(change))
    }

    pub fn is_replaced_by(&self, change: &Change) -> bool {
        self.site.as_ref().is_some_and(|(file, call)| {
            change.subject == call.span && change.splice.file == file.path
        })
    }

    pub fn extend(&self, base: Locator, changes: &[Change]) -> Option<Locator> {
        let values: Vec<Value> =
            self.arguments.iter().map(|slot| slot.value(changes)).collect::<Option<_>>()?;
        let replaced = changes.iter().find(|change| self.is_replaced_by(change));
        let Some(Meaning::Calls(parts)) = replaced.map(|change| &change.meaning) else {
            let method = if takes_selector(&self.method) { "locator" } else { &self.method };
            return extend(base, method, &values);
        };
        let made = base.join(&Locator(filled(parts, self, changes)?));
        match (&*self.method, &values[..]) {
            ("locator", [_, options]) => extend(made, "filter", std::slice::from_ref(options)),
            _ => Some(made),
        }
    }
}

impl Slot {
    pub fn pieces(&self) -> &[Piece] {
        if let Content::Text(pieces) = &self.content { pieces } else { &[] }
    }

    pub fn value(&self, changes: &[Change]) -> Option<Value> {
        let edited = |piece: &Piece| {
            let change = changes
                .iter()
                .find(|change| matches!(piece, Piece::Literal(own) if replaces(change, own)));
            match change.map(|change| &change.meaning) {
                Some(Meaning::Text(text)) => text.clone(),
                _ => piece.value().to_owned(),
            }
        };
        match &self.content {
            Content::Text(pieces) => Some(Value::Text(pieces.iter().map(edited).collect())),
            Content::Chain(chain) => chain.locator(changes).map(Value::Locator),
            Content::Options(options) => {
                let each =
                    options.iter().map(|(key, slot)| Some((key.clone(), slot.value(changes)?)));
                each.collect::<Option<_>>().map(Value::Object)
            }
            Content::Fixed(value) => value.clone(),
        }
    }
}
