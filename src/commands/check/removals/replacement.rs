//! Pairs a string that a commit removes with the one that it adds in its place.

use std::ops::Range;

use tenure_core::text;

use super::pieces::{Piece, Use};

/// How many surrounding characters must be unchanged for a new value to be the replacement.
const MIN_CONTEXT: usize = 5;
/// What comes before a value says more than what follows, which is soon another element.
const MAX_CONTEXT: [usize; 2] = [40, 15];
/// The share of words that a value in other surroundings must keep.
const MIN_LIKENESS: f64 = 0.5;

/// One side of a file's diff: its source, and the pieces that the other side lacks.
pub struct Side<'a> {
    pub source: &'a str,
    pub pieces: Vec<(&'a Piece, usize)>,
}

pub struct Replacement<'a> {
    pub piece: &'a Piece,
    /// It stands in the very place of the old value, which no other new one does.
    pub is_plain: bool,
}

fn shared_length(
    a: impl Iterator<Item = char>,
    b: impl Iterator<Item = char>,
    limit: usize,
) -> usize {
    let is_seen = |c: &char| !c.is_whitespace();
    a.filter(is_seen).zip(b.filter(is_seen)).take(limit).take_while(|(a, b)| a == b).count()
}

/// How much is the same before, and after.
fn shared_context(old: &str, was: &Range<usize>, new: &str, is: &Range<usize>) -> [usize; 2] {
    [
        shared_length(
            old[..was.start].chars().rev(),
            new[..is.start].chars().rev(),
            MAX_CONTEXT[0],
        ),
        shared_length(old[was.end..].chars(), new[is.end..].chars(), MAX_CONTEXT[1]),
    ]
}

fn likeness(a: &str, b: &str) -> f64 {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    if letters(a) == letters(b) {
        return 1.0;
    }
    let words = |text: &str| text::words(&text.replace(['-', '_', '.'], " "));
    let (a, b) = (words(a), words(b));
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

fn is_same_kind(was: &Piece, is: &Piece) -> bool {
    let is_text = |piece: &Piece| matches!(piece.usage, Use::Text | Use::Error);
    was.usage == is.usage || is_text(was) && is_text(is)
}

/// For a value with no successor in its own file: the index of the one that is clearly most like it.
pub fn find_elsewhere(lost: &Piece, added: &[&Piece]) -> Option<usize> {
    let is_name = matches!(lost.usage, Use::Id | Use::TestId);
    let may_succeed = |it: &Piece| is_same_kind(lost, it) || is_name && it.usage == Use::Unknown;
    let alike = added.iter().enumerate().filter(|it| may_succeed(it.1));
    let mut alike =
        Vec::from_iter(alike.map(|(index, it)| (likeness(&lost.text, &it.text), index)));
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (best, index) = *alike.first()?;
    let is_tied = alike.iter().any(|it| it.0 == best && added[it.1].text != added[index].text);
    (best > MIN_LIKENESS && !is_tied).then_some(index)
}

/// The pieces come with the number of their hunk.
pub fn find<'a>(lost: (&Piece, usize), old: &Side, new: &Side<'a>) -> Option<Replacement<'a>> {
    let context =
        |was: &Piece, is: &Piece| shared_context(old.source, &was.range, new.source, &is.range);
    let score = |(was, old_hunk): (&Piece, usize), (is, new_hunk): (&Piece, usize)| {
        let ([before, after], likeness) = (context(was, is), likeness(&was.text, &is.text));
        let is_in_place = old_hunk == new_hunk
            && before > 0
            && before + after >= MIN_CONTEXT
            && (before > 1 || likeness > 0.0 || after > 8);
        let place = if old_hunk == new_hunk { 10 + before + after } else { 0 };
        let place = place + 10 * usize::from(is_in_place);
        (is_same_kind(was, is) && (is_in_place || likeness >= MIN_LIKENESS))
            .then_some(place + (60.0 * likeness) as usize)
    };
    let own = new.pieces.iter().filter_map(|added| Some((score(lost, *added)?, *added)));
    let mut own = Vec::from_iter(own);
    own.sort_by_key(|each| std::cmp::Reverse(each.0));
    let succeeds_another = |(points, added): &&(usize, (&Piece, usize))| {
        old.pieces
            .iter()
            .any(|other| other.0.text != lost.0.text && score(*other, *added) > Some(*points))
    };
    let (points, (piece, hunk)) = *own.iter().take(5).find(|each| !succeeds_another(each))?;
    let is_tied = own.iter().any(|other| other.0 == points && other.1.0.text != piece.text);
    let [before, after] = context(lost.0, piece);
    let is_plain = hunk == lost.1
        && piece.key == lost.0.key
        && !is_tied
        && before.min(after) > 0
        && before.max(after) >= 2 * MIN_CONTEXT;
    Some(Replacement { piece, is_plain })
}
