//! Evaluates an argument to the texts that it may have, without running the code.

use std::rc::Rc;

use super::outline::ExprKind;
use super::trace::{TracedExpr, Tracer, concatenations};
use super::{SourceFile, Span};

/// Marks a part of a text that is known only at run time.
pub const DYNAMIC_MARKER: char = '\u{fffc}';

const MAX_ALTERNATIVES: usize = 16;
const MAX_DEPTH: usize = 40;
const MAX_TEXT_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct StaticText {
    pub text: String,
    /// The constant that defines the text or a part of it. `None` if the text is all inline.
    pub definition: Option<(Rc<SourceFile>, Span)>,
    /// It is one of several possible values of the argument.
    pub is_alternative: bool,
}

impl StaticText {
    pub(super) fn inline(text: &str) -> Self {
        Self { text: text.to_owned(), definition: None, is_alternative: false }
    }

    fn dynamic() -> Self {
        Self::inline(DYNAMIC_MARKER.encode_utf8(&mut [0; 4]))
    }

    /// Its text, if that is fully known and is the argument's only possible value.
    pub fn as_constant(&self) -> Option<&str> {
        (!self.is_alternative && !self.text.contains(DYNAMIC_MARKER)).then_some(&self.text)
    }

    /// Its text, with `${…}` for each dynamic part.
    pub fn display(&self) -> String {
        self.text.replace(DYNAMIC_MARKER, "${…}")
    }
}

impl Tracer<'_> {
    /// Never empty.
    pub(super) fn static_texts(&self, traced: &TracedExpr, depth: usize) -> Vec<StaticText> {
        let mut all = Vec::new();
        for value in self.possible_values(traced).iter().filter(|_| depth < MAX_DEPTH) {
            let is_reassigned = |name: &String| {
                traced.file.outline.reassigned.contains(name)
                    || value.file.outline.reassigned.contains(name)
            };
            let definition =
                (!value.names.is_empty()).then(|| (value.file.clone(), value.expr.span.clone()));
            match &value.expr.kind {
                _ if value.names.iter().any(is_reassigned) => all.push(StaticText::dynamic()),
                // An empty constant is a default, which a subclass or a caller replaces.
                ExprKind::Text { text, quote, .. }
                    if text.is_empty() && *quote != '`' && definition.is_some() =>
                {
                    all.push(StaticText::dynamic());
                }
                ExprKind::Text { text, .. } => {
                    all.push(StaticText { definition, ..StaticText::inline(text) })
                }
                ExprKind::Concat(parts) => {
                    let start = StaticText { definition, ..StaticText::inline("") };
                    let texts = |part| self.static_texts(&value.with_expr(part), depth + 1);
                    all.extend(concatenations(
                        start,
                        parts.iter().map(texts),
                        MAX_ALTERNATIVES,
                        join,
                    ));
                }
                _ => all.push(StaticText::dynamic()),
            }
        }
        all.dedup_by(|a, b| a.text == b.text);
        all.truncate(MAX_ALTERNATIVES);
        if all.len() > 1 {
            all.iter_mut().for_each(|each| each.is_alternative = true);
        }
        if all.is_empty() { vec![StaticText::dynamic()] } else { all }
    }
}

fn join(head: &StaticText, tail: &StaticText) -> StaticText {
    if head.text.len() + tail.text.len() > MAX_TEXT_BYTES {
        return StaticText::dynamic();
    }
    StaticText {
        text: format!("{}{}", head.text, tail.text),
        definition: head.definition.clone().or(tail.definition.clone()),
        is_alternative: head.is_alternative || tail.is_alternative,
    }
}
