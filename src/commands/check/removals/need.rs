//! What a locator needs a page to have, and whether a piece of the app's source gives that.

use tenure_core::text;

use super::pieces::{HOLE, Piece, Use};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Text,
    /// A part of a text, in the same case.
    CasedText,
    /// An element's entire text.
    WholeText,
    Id,
    TestId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub value: String,
    pub kind: Kind,
}

/// How surely a piece gives a value, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It could, by chance: a template that is mostly holes, or a word inside another sentence.
    Barely,
    /// A template, or the start of an id that a component adds to.
    Composed,
    Part,
    Whole,
}

impl Kind {
    pub fn is_text(self) -> bool {
        !matches!(self, Self::Id | Self::TestId)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::TestId => "test id",
            _ => "text",
        }
    }
}

/// What each hole of a template is in `value`.
pub fn fill_holes<'v>(template: &str, value: &'v str) -> Option<Vec<&'v str>> {
    let mut parts = template.split(HOLE);
    let mut rest = value.strip_prefix(parts.next()?)?.strip_suffix(parts.next_back()?)?;
    let mut holes = Vec::new();
    for part in parts {
        let (hole, after) = rest.split_once(part)?;
        holes.push(hole);
        rest = after;
    }
    holes.push(rest);
    Some(holes)
}

impl Need {
    pub fn new(value: &str, kind: Kind) -> Self {
        Self { value: text::normalize(value).replace('’', "'"), kind }
    }

    pub fn fit(&self, piece: &Piece) -> Option<Fit> {
        let is_possible = match piece.usage {
            Use::Text | Use::Error => self.kind.is_text(),
            Use::Id => self.kind == Kind::Id || self.kind == Kind::TestId && piece.key != "id",
            Use::TestId => self.kind == Kind::TestId,
            Use::Unknown => true,
        };
        is_possible.then_some(())?;
        let own =
            if self.kind.is_text() { self.text_fit(&piece.text) } else { self.name_fit(piece) };
        let fit = own.or_else(|| self.template_fit(&piece.text))?;
        // A name in the code is no text, even if it is spelled like one.
        let is_chance = piece.usage == Use::Unknown
            && (fit < Fit::Whole && self.kind.is_text()
                || piece.text != self.value && fit == Fit::Whole);
        Some(if is_chance { Fit::Barely } else { fit })
    }

    fn text_fit(&self, text: &str) -> Option<Fit> {
        let is_cased = self.kind != Kind::Text;
        let whole = text.trim_matches([HOLE, ' ']);
        if whole == self.value || !is_cased && whole.to_lowercase() == self.value.to_lowercase() {
            return Some(Fit::Whole);
        }
        let (lower, wanted) = (text.to_lowercase(), self.value.to_lowercase());
        match self.kind {
            Kind::WholeText => {
                text.split(HOLE).any(|part| part.trim() == self.value).then_some(Fit::Composed)
            }
            _ if text::contains_word(text, &self.value) => Some(Fit::Part),
            _ if !is_cased
                && (lower.starts_with(&wanted) || wanted.contains(' ') && wanted == self.value)
                && text::contains_word(&lower, &wanted) =>
            {
                Some(Fit::Part)
            }
            _ => lower
                .contains(&wanted)
                .then_some(Fit::Barely)
                .filter(|_| !is_cased || text.contains(&self.value)),
        }
    }

    fn name_fit(&self, piece: &Piece) -> Option<Fit> {
        let rest = self.value.strip_prefix(&piece.text)?;
        // A component may make `menu-item` of its prop `testId="menu"`.
        let is_prop = piece.usage != Use::Unknown && !piece.key.contains('-') && piece.key != "id";
        if rest.is_empty() {
            Some(Fit::Whole)
        } else {
            (is_prop && rest.starts_with(['-', '_', '.', ':'])).then_some(Fit::Composed)
        }
    }

    fn template_fit(&self, template: &str) -> Option<Fit> {
        let is_cased = self.kind != Kind::Text;
        let [template, value] = [template, &self.value]
            .map(|it| if is_cased { it.to_owned() } else { it.to_lowercase() });
        let filled: usize =
            fill_holes(&template, &value)?.iter().map(|hole| hole.chars().count()).sum();
        let length = value.chars().count();
        Some(if 2 * filled <= length || length - filled >= 10 {
            Fit::Composed
        } else {
            Fit::Barely
        })
    }
}
