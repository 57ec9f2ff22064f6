//! What an argument reads, as far as the source tells without a run.

use std::rc::Rc;

use super::SourceFile;
use super::outline::{Kind, Span};
use super::trace::{Found, Tracer};

/// Stands in a text for what only a run knows.
pub const HOLE: char = '\u{fffc}';

const MOST_SPELLINGS: usize = 16;
const MOST_DEPTH: usize = 40;
const MOST_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Spelling {
    pub text: String,
    /// The constant that gives it, or its last stretch, if that does not stand in the call.
    pub definition: Option<(Rc<SourceFile>, Span)>,
    /// It is one of several that the argument can be.
    pub is_chosen: bool,
}

impl Spelling {
    pub(super) fn inline(text: &str) -> Self {
        Self { text: text.to_owned(), definition: None, is_chosen: false }
    }

    fn hole() -> Self {
        Self::inline(HOLE.encode_utf8(&mut [0; 4]))
    }

    /// Its text, if that has no hole.
    pub fn whole(&self) -> Option<&str> {
        Some(&*self.text).filter(|text| !text.contains(HOLE))
    }

    /// Its text, if the argument can be nothing else.
    pub fn certain(&self) -> Option<&str> {
        self.whole().filter(|_| !self.is_chosen)
    }

    /// With `${…}` for each hole.
    pub fn shown(&self) -> String {
        self.text.replace(HOLE, "${…}")
    }
}

impl Tracer<'_> {
    /// Never empty.
    pub(super) fn spellings(&self, found: &Found, depth: usize) -> Vec<Spelling> {
        let mut all = Vec::new();
        for value in self.values(found).iter().filter(|_| depth < MOST_DEPTH) {
            let changes = |name: &String| {
                [&found.file, &value.file].iter().any(|file| file.outline.reassigned.contains(name))
            };
            let definition =
                (!value.names.is_empty()).then(|| (value.file.clone(), value.expr.span.clone()));
            match &value.expr.kind {
                _ if value.names.iter().any(changes) => all.push(Spelling::hole()),
                // An empty constant is a default, which a subclass or a caller replaces.
                Kind::Text { text, quote, .. }
                    if text.is_empty() && *quote != '`' && definition.is_some() =>
                {
                    all.push(Spelling::hole());
                }
                Kind::Text { text, .. } => {
                    all.push(Spelling { definition, ..Spelling::inline(text) })
                }
                Kind::Join(parts) => {
                    let start = vec![Spelling { definition, ..Spelling::inline("") }];
                    all.extend(parts.iter().fold(start, |heads, part| {
                        joined(&heads, &self.spellings(&value.at(part), depth + 1))
                    }));
                }
                _ => all.push(Spelling::hole()),
            }
        }
        all.dedup_by(|a, b| a.text == b.text);
        all.truncate(MOST_SPELLINGS);
        if all.len() > 1 {
            all.iter_mut().for_each(|each| each.is_chosen = true);
        }
        if all.is_empty() { vec![Spelling::hole()] } else { all }
    }
}

fn joined(heads: &[Spelling], tails: &[Spelling]) -> Vec<Spelling> {
    let join = |head: &Spelling, tail: &Spelling| match head.text.len() + tail.text.len() {
        length if length > MOST_BYTES => Spelling::hole(),
        _ => Spelling {
            text: format!("{}{}", head.text, tail.text),
            definition: head.definition.clone().or(tail.definition.clone()),
            is_chosen: head.is_chosen || tail.is_chosen,
        },
    };
    let each = heads.iter().flat_map(|head| tails.iter().map(move |tail| join(head, tail)));
    each.take(MOST_SPELLINGS).collect()
}
