//! Keeps a graduated spec precise enough that generating from it gives the same test.
//!
//! Where a sentence cannot express its code, the code goes in a Markdown link definition, which
//! viewers hide. The label is a digest of the sentence, so rewording the sentence disables it.

use tenure_core::flow::executed::Expectation;
use tenure_core::flow::{Action, Check, Click, ElementAction, Op, State};
use tenure_core::locator::{LocatorPart, TextMatch};
use tenure_core::text::{normalize, pattern};

use super::SpecItem;
use super::sentence::{self, Clause, SentenceContext};
use crate::syntax::snippet::{self, LoweredStep};
use crate::sys::files;

/// `earlier` are the preceding sentences, used to give a repeated sentence a different label.
pub fn label(sentence: &str, earlier: &[String]) -> String {
    let plain = normalize(sentence);
    let repeats = earlier.iter().filter(|other| normalize(other) == plain).count();
    files::digest(&format!("{repeats} {plain}"))[..8].to_owned()
}

/// The escapes are valid in JavaScript strings and regexes, and Markdown leaves them alone.
pub fn format_definition(label: &str, statement: &str) -> String {
    format!("[code {label}]: # \"{}\"", statement.replace('"', r"\x22").replace('<', r"\x3c"))
}

/// The label and the statement, if the line is a definition.
pub(super) fn parse_definition(line: &str) -> Option<(String, String)> {
    let found = pattern!(r#"^\[code (\w{8})\]: <?#>? ["'(](.*)["')]\s*$"#).captures(line)?;
    Some((found[1].to_owned(), found[2].to_owned()))
}

/// Accepts only code that parses to one known step, so a definition cannot hide arbitrary code.
pub(super) fn parse_op(item: &SpecItem) -> Option<Op> {
    let statement = item.exact_code.as_deref()?;
    let several = pattern!(r"^(.*)\.filter\(\{ visible: true \}\)\)\.not\.toHaveCount\(0.*$")
        .captures(statement);
    let plain = several
        .as_ref()
        .map_or(statement.to_owned(), |found| format!("{}).toBeVisible();", &found[1]));
    match <[LoweredStep; 1]>::try_from(snippet::lower_code(&plain).ok()?).ok()? {
        [LoweredStep::Op(Op::Act(Action::Code(_)) | Op::Expect(Check::Code(_)))] => None,
        [LoweredStep::Op(Op::Expect(Check::That(target, _)))] if several.is_some() => {
            Some(Op::Expect(Check::That(target, State::SomeVisible)))
        }
        [LoweredStep::Op(op @ (Op::Act(_) | Op::Expect(_)))] => Some(op),
        _ => None,
    }
}

/// Parses a graduated sentence, ignoring any definition. `variables` are those of its spec.
pub fn parse_sentence(sentence: &str, is_expectation: bool, variables: &[String]) -> Option<Op> {
    let context =
        SentenceContext { is_graduated: true, variables, ..SentenceContext::standalone() };
    match sentence::parse(sentence, is_expectation, &context)?.clauses.into_iter().next()? {
        Clause::Op(op) => Some(op),
        Clause::Optional(target) => {
            Some(Op::Act(Action::On(target, ElementAction::Click(Click::default()))))
        }
        Clause::Forbidden | Clause::NoErrorAlert => None,
    }
}

/// Replaces a step with the definition's, keeping its mentions as a fallback for the locators.
pub(super) fn apply(parsed: &mut Op, mut exact: Op) {
    let mentions = parsed.targets_mut().into_iter().map(|target| target.mention.take());
    for (target, mention) in exact.targets_mut().into_iter().zip(mentions) {
        target.mention = mention;
    }
    *parsed = exact;
}

/// An expectation's sentence, plus the qualifiers that a test needs but reports omit.
pub fn qualified_sentence(expectation: &Expectation) -> String {
    let mut sentence = expectation.check.sentence(|located| located.describe());
    if let Check::That(located, state) = &expectation.check {
        let text = located.locator.subject().and_then(LocatorPart::text);
        let is_exact = matches!(text, Some(TextMatch::Exact(_)));
        sentence += if *state == State::SomeVisible { " at least once" } else { "" };
        sentence += if is_exact && located.description.is_none() { " (exactly)" } else { "" };
    }
    match expectation.timeout() {
        Some(timeout) if !matches!(expectation.check, Check::Code(_) | Check::Download(_)) => {
            format!("{sentence} within {} s", timeout.as_secs())
        }
        _ => sentence,
    }
}
