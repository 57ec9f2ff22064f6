//! Links the calls that built a locator to their source, and evaluates the locator with edits
//! applied.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Deserialize;
use tenure_core::locator::call::{ArgValue, apply_call};
use tenure_core::locator::{JsRegex, Locator};

use super::change::{EditEffect, LocatorEdit};
use super::outline::{Expr, ExprKind, OutlineCall, takes_selector};
use super::rewrite::fill_placeholders;
use super::trace::{StringPiece, TracedLiteral, Tracer};
use super::{SourceCache, SourceFile};

/// Lines and columns count from 1.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLocation {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

/// One call, as a running test reports it.
#[derive(Clone, Debug, Deserialize)]
pub struct RuntimeCall {
    pub method: String,
    pub arguments: Vec<RuntimeArgument>,
    /// The call itself, then its callers.
    pub stack: Vec<SourceLocation>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RuntimeArgument {
    Text(String),
    Number(f64),
    Bool(bool),
    Pattern(String, String),
    Chain(Vec<RuntimeCall>),
    Options(Vec<(String, RuntimeArgument)>),
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct CallChain(pub(super) Vec<SourceCall>);

#[derive(Clone, Debug)]
pub(super) struct SourceCall {
    pub method: String,
    pub arguments: Vec<TracedArgument>,
    pub site: Option<(Rc<SourceFile>, OutlineCall)>,
}

/// An argument or an option, with its code where that is known.
#[derive(Clone, Debug)]
pub(super) struct TracedArgument {
    pub code: String,
    pub content: ArgumentContent,
}

#[derive(Clone, Debug)]
pub(super) enum ArgumentContent {
    Text(Vec<StringPiece>),
    Chain(CallChain),
    Options(Vec<(String, TracedArgument)>),
    Fixed(Option<ArgValue>),
}

impl CallChain {
    pub fn trace(segments: &[RuntimeCall], sources: &SourceCache) -> Self {
        Self(segments.iter().map(|segment| SourceCall::new(segment, sources)).collect())
    }

    /// `None` if it has a call or an option that tenure does not know.
    pub fn locator(&self, changes: &[LocatorEdit]) -> Option<Locator> {
        self.0.iter().try_fold(Locator::default(), |base, link| link.extend(base, changes))
    }

    /// The call that produces the locator's part at this index.
    pub(super) fn call_for_part(
        &self,
        part: usize,
        changes: &[LocatorEdit],
    ) -> Option<&SourceCall> {
        let mut base = Locator::default();
        self.0.iter().find(|link| {
            base = link.extend(base.clone(), changes).unwrap_or_default();
            base.0.len() > part
        })
    }

    /// The file and offset where the text of a part is defined.
    pub fn definition(
        &self,
        part: usize,
        changes: &[LocatorEdit],
    ) -> Option<(Rc<SourceFile>, usize)> {
        let link = self.call_for_part(part, changes)?;
        let constant = link.literals().into_iter().rfind(|literal| !literal.is_inline);
        match constant.filter(|_| link.takes_selector()) {
            Some(literal) => Some((literal.file.clone(), literal.span.start)),
            None => link.site.as_ref().map(|(file, call)| (file.clone(), call.span.start)),
        }
    }

    /// The names of the variables, fields and functions that hold a part.
    pub fn binding_names(&self, part: usize, changes: &[LocatorEdit]) -> Vec<String> {
        let Some(link) = self.call_for_part(part, changes) else { return Vec::new() };
        let constants =
            link.literals().into_iter().filter_map(|literal| literal.names.last().cloned());
        let holder = link.site.iter().map(|(_, call)| call.enclosing_name.to_string());
        constants.chain(holder).filter(|name| !name.is_empty()).collect()
    }

    /// The values of its `${parameters}`.
    pub fn parameter_values(&self) -> Vec<String> {
        let pieces = self.0.iter().flat_map(SourceCall::pieces);
        let holes = pieces.filter(|piece| matches!(piece, StringPiece::Dynamic { .. }));
        holes.map(|hole| hole.value().to_owned()).filter(|value| !value.is_empty()).collect()
    }

    /// The chain up to and including the last call that one of these edits changes.
    pub fn up_to_last_edit(&self, changes: &[LocatorEdit]) -> Self {
        let is_edited = |link: &SourceCall| changes.iter().any(|change| link.is_touched_by(change));
        Self(self.0[..self.0.iter().rposition(is_edited).map_or(0, |last| last + 1)].to_vec())
    }

    /// Whether an edit changes any of its calls or literals.
    pub fn is_touched_by(&self, change: &LocatorEdit) -> bool {
        self.0.iter().any(|link| link.is_touched_by(change))
    }
}

fn replaces_literal(change: &LocatorEdit, literal: &TracedLiteral) -> bool {
    change.replaced_range == literal.span && change.splice.file == literal.file.path
}

impl SourceCall {
    fn new(segment: &RuntimeCall, sources: &SourceCache) -> Self {
        let site = segment.stack.first().and_then(|place| {
            let file = sources.get(&place.file)?;
            let call = file.call_at(place, Some(&segment.method))?.clone();
            Some((file, call))
        });
        let mut traced = Self { method: segment.method.clone(), arguments: Vec::new(), site };
        for (index, argument) in segment.arguments.iter().enumerate() {
            let expr = traced.site.as_ref().and_then(|(_, call)| call.arguments.get(index));
            let is_selector =
                index == 0 && (traced.takes_selector() || segment.method == "getByTestId");
            let slot = traced.trace_argument(argument, expr, segment, is_selector, sources);
            traced.arguments.push(slot);
        }
        traced
    }

    fn trace_argument(
        &self,
        argument: &RuntimeArgument,
        expr: Option<&Expr>,
        segment: &RuntimeCall,
        is_selector: bool,
        sources: &SourceCache,
    ) -> TracedArgument {
        let written = self.site.as_ref().map(|(file, _)| file).zip(expr);
        let code = written.and_then(|(file, expr)| file.text.get(expr.span.clone()));
        let content = match argument {
            RuntimeArgument::Text(value) => ArgumentContent::Text(match written {
                Some((file, expr)) => Tracer::new(sources).trace_pieces(
                    file,
                    expr,
                    value,
                    &segment.stack[1..],
                    is_selector,
                ),
                None => vec![StringPiece::Dynamic { code: String::new(), value: value.clone() }],
            }),
            RuntimeArgument::Chain(segments) => {
                ArgumentContent::Chain(CallChain::trace(segments, sources))
            }
            RuntimeArgument::Options(options) => {
                let field = |key: &str| match &expr?.kind {
                    ExprKind::Object(fields) => {
                        fields.iter().rfind(|field| field.0 == key).map(|field| &field.1)
                    }
                    _ => None,
                };
                let slot = |(key, value): &(String, RuntimeArgument)| {
                    (key.clone(), self.trace_argument(value, field(key), segment, false, sources))
                };
                ArgumentContent::Options(options.iter().map(slot).collect())
            }
            RuntimeArgument::Number(number) => {
                ArgumentContent::Fixed(Some(ArgValue::Number(*number)))
            }
            RuntimeArgument::Bool(flag) => ArgumentContent::Fixed(Some(ArgValue::Bool(*flag))),
            RuntimeArgument::Pattern(source, flags) => {
                ArgumentContent::Fixed(Some(ArgValue::Pattern(JsRegex {
                    source: source.clone(),
                    flags: flags.clone(),
                })))
            }
            RuntimeArgument::Unknown => ArgumentContent::Fixed(None),
        };
        TracedArgument { code: code.unwrap_or_default().to_owned(), content }
    }

    pub fn takes_selector(&self) -> bool {
        matches!(&*self.method, "locator" | "frameLocator") || takes_selector(&self.method)
    }

    /// Its arguments, with each options object replaced by its values.
    pub fn flat_arguments(&self) -> Vec<&TracedArgument> {
        let each = self.arguments.iter().flat_map(|slot| match &slot.content {
            ArgumentContent::Options(options) => options.iter().map(|option| &option.1).collect(),
            _ => vec![slot],
        });
        each.collect()
    }

    pub fn nested_chains(&self) -> Vec<&CallChain> {
        let chains = self.flat_arguments().into_iter().filter_map(|slot| match &slot.content {
            ArgumentContent::Chain(chain) => Some(chain),
            _ => None,
        });
        chains.collect()
    }

    fn pieces(&self) -> Vec<&StringPiece> {
        let own = self.flat_arguments().into_iter().flat_map(TracedArgument::pieces);
        let inner = self
            .nested_chains()
            .into_iter()
            .flat_map(|chain| chain.0.iter().flat_map(SourceCall::pieces));
        own.chain(inner).collect()
    }

    pub fn literals(&self) -> Vec<&TracedLiteral> {
        let pieces = self.flat_arguments().into_iter().flat_map(TracedArgument::pieces);
        pieces
            .filter_map(|piece| {
                if let StringPiece::Literal(literal) = piece { Some(literal) } else { None }
            })
            .collect()
    }

    fn is_touched_by(&self, change: &LocatorEdit) -> bool {
        self.is_replaced_by(change)
            || self.literals().iter().any(|literal| replaces_literal(change, literal))
            || self.nested_chains().iter().any(|inner| inner.is_touched_by(change))
    }

    pub fn is_replaced_by(&self, change: &LocatorEdit) -> bool {
        self.site.as_ref().is_some_and(|(file, call)| {
            change.replaced_range == call.span && change.splice.file == file.path
        })
    }

    pub fn extend(&self, base: Locator, changes: &[LocatorEdit]) -> Option<Locator> {
        let values: Vec<ArgValue> =
            self.arguments.iter().map(|slot| slot.value(changes)).collect::<Option<_>>()?;
        let replaced = changes.iter().find(|change| self.is_replaced_by(change));
        let Some(EditEffect::Calls(parts)) = replaced.map(|change| &change.effect) else {
            let method = if takes_selector(&self.method) { "locator" } else { &self.method };
            return apply_call(base, method, &values);
        };
        let made = base.join(&Locator(fill_placeholders(parts, self, changes)?));
        match (&*self.method, &values[..]) {
            ("locator", [_, options]) => apply_call(made, "filter", std::slice::from_ref(options)),
            _ => Some(made),
        }
    }
}

impl TracedArgument {
    pub fn pieces(&self) -> &[StringPiece] {
        if let ArgumentContent::Text(pieces) = &self.content { pieces } else { &[] }
    }

    pub fn value(&self, changes: &[LocatorEdit]) -> Option<ArgValue> {
        let edited = |piece: &StringPiece| {
            let change = changes
                .iter()
                .find(|change| matches!(piece, StringPiece::Literal(own) if replaces_literal(change, own)));
            match change.map(|change| &change.effect) {
                Some(EditEffect::Text(text)) => text.clone(),
                _ => piece.value().to_owned(),
            }
        };
        match &self.content {
            ArgumentContent::Text(pieces) => {
                Some(ArgValue::Text(pieces.iter().map(edited).collect()))
            }
            ArgumentContent::Chain(chain) => chain.locator(changes).map(ArgValue::Locator),
            ArgumentContent::Options(options) => {
                let each =
                    options.iter().map(|(key, slot)| Some((key.clone(), slot.value(changes)?)));
                each.collect::<Option<_>>().map(ArgValue::Object)
            }
            ArgumentContent::Fixed(value) => value.clone(),
        }
    }
}
