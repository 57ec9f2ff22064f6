//! Makes a graduated sentence say all that its code does, so that generating gives the same test.
//!
//! Words do that wherever they can. Where they cannot, a link definition has the code, which no
//! Markdown viewer shows. Its label is a digest of the sentence, so it lapses if that is reworded.

use tenure_core::flow::course::Expectation;
use tenure_core::flow::{Action, Check, Op, State, Target};
use tenure_core::locator::{Match, Part};
use tenure_core::text::pattern;

use super::Item;
use super::sentence::{self, Dialect, Said};
use crate::syntax::snippet::{self, Lowered};
use crate::sys::files;

pub struct Exact;

impl Exact {
    /// `earlier` are the spec's sentences before this one, since the same may stand twice.
    pub fn label(sentence: &str, earlier: &[String]) -> String {
        let plain = tenure_core::text::normalize(sentence);
        let repeats =
            earlier.iter().filter(|other| tenure_core::text::normalize(other) == plain).count();
        files::digest(&format!("{repeats} {plain}"))[..8].to_owned()
    }

    /// In a string or a pattern, these escapes mean the same, and Markdown leaves them alone.
    pub fn definition(label: &str, statement: &str) -> String {
        format!("[code {label}]: # \"{}\"", statement.replace('"', r"\x22").replace('<', r"\x3c"))
    }

    /// The label and the statement, if the line is a definition.
    pub(super) fn defined_in(line: &str) -> Option<(String, String)> {
        let found = pattern!(r#"^\[code (\w{8})\]: <?#>? ["'(](.*)["')]\s*$"#).captures(line)?;
        Some((found[1].to_owned(), found[2].to_owned()))
    }

    /// Only what lowers to one step, so that a definition can hide no code to run.
    pub(super) fn op(item: &Item) -> Option<Op> {
        let statement = item.exact.as_deref()?;
        let several = pattern!(r"^(.*)\.filter\(\{ visible: true \}\)\)\.not\.toHaveCount\(0.*$")
            .captures(statement);
        let plain = several
            .as_ref()
            .map_or(statement.to_owned(), |found| format!("{}).toBeVisible();", &found[1]));
        match <[Lowered; 1]>::try_from(snippet::lower_code(&plain).ok()?).ok()? {
            [Lowered::Op(Op::Act(Action::Code(_)) | Op::Expect(Check::Code(_)))] => None,
            [Lowered::Op(Op::Expect(Check::That(target, _)))] if several.is_some() => {
                Some(Op::Expect(Check::That(target, State::SomeVisible)))
            }
            [Lowered::Op(op @ (Op::Act(_) | Op::Expect(_)))] => Some(op),
            _ => None,
        }
    }

    /// What a graduated sentence is read as, without a definition. `variables` are those of its spec.
    pub fn reading(sentence: &str, is_expectation: bool, variables: &[String]) -> Option<Op> {
        let dialect = Dialect { is_graduated: true, variables, ..Dialect::plain() };
        match sentence::read(sentence, is_expectation, &dialect)?.said.into_iter().next()? {
            Said::Op(op) => Some(op),
            Said::Optional(target) => Some(Op::Act(Action::On(
                target,
                tenure_core::flow::Gesture::Click(Default::default()),
            ))),
            Said::Forbidden | Said::NoErrorAlert => None,
        }
    }

    /// The definition's step, with the sentence's words to fall back on if its locator finds nothing.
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
