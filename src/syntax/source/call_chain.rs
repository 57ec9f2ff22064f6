//! Links the calls that built a locator to their source, and evaluates the locator with edits
//! applied.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Deserialize;
use tenure_core::locator::call::{ArgValue, apply_call};
use tenure_core::locator::{JsRegex, Locator};

use super::change::{EditEffect, LocatorEdit};
use super::outline::{Expr, OutlineCall};
use super::rewrite::fill_placeholders;
use super::trace::{StringPiece, TracedLiteral, Tracer};
use super::{SourceCache, SourceFile};
use crate::syntax::methods::{locating_method, takes_selector};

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
    /// How many arguments come before these in the source, as a drag's source does before its target.
    #[serde(default)]
    pub skipped: usize,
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
    pub fn trace(calls: &[RuntimeCall], sources: &SourceCache) -> Self {
        Self(calls.iter().map(|runtime| SourceCall::new(runtime, sources)).collect())
    }

    /// `None` if it has a call or an option that tenure does not know.
    pub fn locator(&self, edits: &[LocatorEdit]) -> Option<Locator> {
        self.0.iter().try_fold(Locator::default(), |base, call| call.extend(base, edits))
    }

    /// The call that produces the locator's part at this index.
    pub(super) fn call_for_part(&self, part: usize, edits: &[LocatorEdit]) -> Option<&SourceCall> {
        let mut base = Locator::default();
        self.0.iter().find(|call| {
            base = call.extend(base.clone(), edits).unwrap_or_default();
            base.0.len() > part
        })
    }

    /// The file and offset where the text of a part is defined.
    pub fn definition(
        &self,
        part: usize,
        edits: &[LocatorEdit],
    ) -> Option<(Rc<SourceFile>, usize)> {
        let call = self.call_for_part(part, edits)?;
        let constant = call.literals().into_iter().rfind(|literal| !literal.is_inline);
        match constant.filter(|_| call.takes_selector()) {
            Some(literal) => Some((literal.file.clone(), literal.span.start)),
            None => call.site.as_ref().map(|(file, call)| (file.clone(), call.span.start)),
        }
    }

    /// The names of the variables, fields and functions that hold a part.
    pub fn binding_names(&self, part: usize, edits: &[LocatorEdit]) -> Vec<String> {
        let Some(call) = self.call_for_part(part, edits) else { return Vec::new() };
        let constants =
            call.literals().into_iter().filter_map(|literal| literal.names.last().cloned());
        let enclosing = call.site.iter().map(|(_, call)| call.enclosing_name.to_string());
        constants.chain(enclosing).filter(|name| !name.is_empty()).collect()
    }

    /// The values of its `${parameters}`.
    pub fn parameter_values(&self) -> Vec<String> {
        let pieces = self.0.iter().flat_map(SourceCall::pieces);
        let dynamic = pieces.filter(|piece| matches!(piece, StringPiece::Dynamic { .. }));
        dynamic.map(|piece| piece.value().to_owned()).filter(|value| !value.is_empty()).collect()
    }

    /// The chain up to and including the last call that one of these edits edits.
    pub fn up_to_last_edit(&self, edits: &[LocatorEdit]) -> Self {
        let is_edited = |call: &SourceCall| edits.iter().any(|edit| call.is_touched_by(edit));
        Self(self.0[..self.0.iter().rposition(is_edited).map_or(0, |last| last + 1)].to_vec())
    }

    /// Whether an edit edits any of its calls or literals.
    pub fn is_touched_by(&self, edit: &LocatorEdit) -> bool {
        self.0.iter().any(|call| call.is_touched_by(edit))
    }
}

fn replaces_literal(edit: &LocatorEdit, literal: &TracedLiteral) -> bool {
    edit.replaced_range == literal.span && edit.splice.file == literal.file.path
}

impl SourceCall {
    fn new(runtime: &RuntimeCall, sources: &SourceCache) -> Self {
        let site = runtime.stack.first().and_then(|place| {
            let file = sources.get(&place.file)?;
            let mut call = file.call_at(place, Some(&runtime.method))?.clone();
            call.arguments.drain(..runtime.skipped.min(call.arguments.len()));
            Some((file, call))
        });
        let mut traced = Self { method: runtime.method.clone(), arguments: Vec::new(), site };
        for (index, argument) in runtime.arguments.iter().enumerate() {
            let expr = traced.site.as_ref().and_then(|(_, call)| call.arguments.get(index));
            let is_selector = index == 0 && traced.takes_selector_or_test_id();
            traced.arguments.push(traced.trace_argument(
                argument,
                expr,
                runtime,
                is_selector,
                sources,
            ));
        }
        traced
    }

    fn trace_argument(
        &self,
        argument: &RuntimeArgument,
        expr: Option<&Expr>,
        runtime: &RuntimeCall,
        is_selector: bool,
        sources: &SourceCache,
    ) -> TracedArgument {
        let written = self.site.as_ref().map(|(file, _)| file).zip(expr);
        let code = written.map_or("", |(file, expr)| file.code(&expr.span)).to_owned();
        let fixed = |value| ArgumentContent::Fixed(Some(value));
        let content = match argument {
            RuntimeArgument::Text(value) => ArgumentContent::Text(match written {
                Some((file, expr)) => {
                    let callers = &runtime.stack[1..];
                    Tracer::new(sources).trace_pieces(file, expr, value, callers, is_selector)
                }
                None => vec![StringPiece::Dynamic { code: String::new(), value: value.clone() }],
            }),
            RuntimeArgument::Chain(calls) => {
                ArgumentContent::Chain(CallChain::trace(calls, sources))
            }
            RuntimeArgument::Options(options) => {
                let trace = |(key, value): &(String, RuntimeArgument)| {
                    let field = expr.and_then(|expr| expr.field(key));
                    (key.clone(), self.trace_argument(value, field, runtime, false, sources))
                };
                ArgumentContent::Options(options.iter().map(trace).collect())
            }
            RuntimeArgument::Number(number) => fixed(ArgValue::Number(*number)),
            RuntimeArgument::Bool(flag) => fixed(ArgValue::Bool(*flag)),
            RuntimeArgument::Pattern(source, flags) => {
                fixed(ArgValue::Pattern(JsRegex { source: source.clone(), flags: flags.clone() }))
            }
            RuntimeArgument::Unknown => ArgumentContent::Fixed(None),
        };
        TracedArgument { code, content }
    }

    pub fn takes_selector(&self) -> bool {
        matches!(&*self.method, "locator" | "frameLocator") || takes_selector(&self.method)
    }

    pub fn takes_selector_or_test_id(&self) -> bool {
        self.takes_selector() || self.method == "getByTestId"
    }

    /// Its arguments, with each options object replaced by its values.
    pub fn flat_arguments(&self) -> Vec<&TracedArgument> {
        let each = self.arguments.iter().flat_map(|argument| match &argument.content {
            ArgumentContent::Options(options) => options.iter().map(|option| &option.1).collect(),
            _ => vec![argument],
        });
        each.collect()
    }

    pub fn nested_chains(&self) -> Vec<&CallChain> {
        let chains =
            self.flat_arguments().into_iter().filter_map(|argument| match &argument.content {
                ArgumentContent::Chain(chain) => Some(chain),
                _ => None,
            });
        chains.collect()
    }

    fn pieces(&self) -> Vec<&StringPiece> {
        let own = self.flat_arguments().into_iter().flat_map(TracedArgument::pieces);
        let nested = self.nested_chains().into_iter().flat_map(|chain| &chain.0);
        own.chain(nested.flat_map(SourceCall::pieces)).collect()
    }

    pub fn literals(&self) -> Vec<&TracedLiteral> {
        let pieces = self.flat_arguments().into_iter().flat_map(TracedArgument::pieces);
        pieces.filter_map(StringPiece::literal).collect()
    }

    fn is_touched_by(&self, edit: &LocatorEdit) -> bool {
        self.is_replaced_by(edit)
            || self.literals().iter().any(|literal| replaces_literal(edit, literal))
            || self.nested_chains().iter().any(|inner| inner.is_touched_by(edit))
    }

    pub fn is_replaced_by(&self, edit: &LocatorEdit) -> bool {
        self.site.as_ref().is_some_and(|(file, call)| {
            edit.replaced_range == call.span && edit.splice.file == file.path
        })
    }

    pub fn extend(&self, base: Locator, edits: &[LocatorEdit]) -> Option<Locator> {
        let values: Vec<ArgValue> =
            self.arguments.iter().map(|argument| argument.value(edits)).collect::<Option<_>>()?;
        let replaced = edits.iter().find(|edit| self.is_replaced_by(edit));
        let Some(EditEffect::Calls(parts)) = replaced.map(|edit| &edit.effect) else {
            return apply_call(base, locating_method(&self.method), &values);
        };
        let made = base.join(&Locator(fill_placeholders(parts, self, edits)?));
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

    pub fn value(&self, edits: &[LocatorEdit]) -> Option<ArgValue> {
        let edited = |piece: &StringPiece| {
            let literal = piece.literal();
            let edit =
                literal.and_then(|own| edits.iter().find(|edit| replaces_literal(edit, own)));
            match edit.map(|edit| &edit.effect) {
                Some(EditEffect::Text(text)) => text.clone(),
                _ => piece.value().to_owned(),
            }
        };
        match &self.content {
            ArgumentContent::Text(pieces) => {
                Some(ArgValue::Text(pieces.iter().map(edited).collect()))
            }
            ArgumentContent::Chain(chain) => chain.locator(edits).map(ArgValue::Locator),
            ArgumentContent::Options(options) => {
                let each = options
                    .iter()
                    .map(|(key, argument)| Some((key.clone(), argument.value(edits)?)));
                each.collect::<Option<_>>().map(ArgValue::Object)
            }
            ArgumentContent::Fixed(value) => value.clone(),
        }
    }
}
