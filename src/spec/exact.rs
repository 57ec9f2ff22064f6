//! Makes a graduated sentence say all that its code does, so that generating gives the same test.
//!
//! Words do that wherever they can. Where they cannot, a comment after the sentence has the code,
//! and a digest of the sentence: once a person rewords it, the comment no longer counts.

use super::Item;
use super::sentence::{self, Dialect, Said};
use crate::code::{self, Lowered};
use crate::files;
use crate::flow::course::Expectation;
use crate::flow::{Action, Check, Op, State, Target};
use crate::locator::{Match, Part};
use crate::text::pattern;

pub struct Exact;

fn seal(sentence: &str) -> String {
    files::digest(sentence)[..4].to_owned()
}

impl Exact {
    /// `--` would end the comment. In a string or a pattern, an escape means the same.
    pub fn comment(sentence: &str, statement: &str) -> String {
        format!(
            "<!-- {}: {} -->",
            seal(sentence),
            statement.replace("--", r"-\x2d").replace("<!", r"\x3c!")
        )
    }

    /// The statement of an item's comment, if it is still that sentence's.
    pub(super) fn of(item: &Item) -> Option<&str> {
        let (digest, statement) = item.comment.split_once(": ")?;
        (digest == seal(&item.text)).then_some(statement)
    }

    /// Only what lowers to one step, so that a comment can hide no code to run.
    pub(super) fn op(item: &Item) -> Option<Op> {
        let statement = Self::of(item)?;
        let several = pattern!(r"^(.*)\.filter\(\{ visible: true \}\)\)\.not\.toHaveCount\(0.*$")
            .captures(statement);
        let plain = several
            .as_ref()
            .map_or(statement.to_owned(), |found| format!("{}).toBeVisible();", &found[1]));
        match <[Lowered; 1]>::try_from(code::lower_code(&plain).ok()?).ok()? {
            [Lowered::Op(Op::Act(Action::Code(_)) | Op::Expect(Check::Code(_)))] => None,
            [Lowered::Op(Op::Expect(Check::That(target, _)))] if several.is_some() => {
                Some(Op::Expect(Check::That(target, State::SomeVisible)))
            }
            [Lowered::Op(op @ (Op::Act(_) | Op::Expect(_)))] => Some(op),
            _ => None,
        }
    }

    /// What a graduated sentence is read as, without a comment. `variables` are those of its spec.
    pub fn reading(sentence: &str, is_expectation: bool, variables: &[String]) -> Option<Op> {
        let dialect = Dialect { is_graduated: true, variables, ..Dialect::plain() };
        match sentence::read(sentence, is_expectation, &dialect)?.said.into_iter().next()? {
            Said::Op(op) => Some(op),
            Said::Optional(target) => {
                Some(Op::Act(Action::On(target, crate::flow::Gesture::Click(Default::default()))))
            }
            Said::Forbidden | Said::NoErrorAlert => None,
        }
    }

    /// The comment's step, with the sentence's words to fall back on if its locator finds nothing.
    pub(super) fn refine(said: &mut Op, mut exact: Op) {
        let mentions: Vec<_> = said
            .targets_mut()
            .into_iter()
            .map(|target: &mut Target| target.mention.take())
            .collect();
        exact
            .targets_mut()
            .into_iter()
            .zip(mentions)
            .for_each(|(target, mention)| target.mention = mention);
        *said = exact;
    }
}

/// An expectation's sentence, with what a report leaves out and a test needs.
pub fn qualified(expectation: &Expectation) -> String {
    let mut sentence = expectation.check.sentence(|located| located.phrase());
    if let Check::That(located, state) = &expectation.check {
        let is_exact =
            matches!(located.locator.subject().and_then(Part::text), Some(Match::Exact(_)));
        sentence += if *state == State::SomeVisible { " at least once" } else { "" };
        sentence += if is_exact && located.wording.is_none() { " (exactly)" } else { "" };
    }
    match expectation.timeout() {
        Some(timeout) if !matches!(expectation.check, Check::Code(_) | Check::Download(_)) => {
            format!("{sentence} within {} s", timeout.as_secs())
        }
        _ => sentence,
    }
}
