//! Turns a typed value that differed between runs into a parameter, and such a number in an
//! expected text into a pattern.

use std::collections::BTreeSet;
use std::ops::Range;

use super::route::{target_label, typed_text};
use crate::flow::{Action, Check, Op, Parameter, State, Step};
use crate::locator::{JsRegex, LocatorPart, TextMatch};
use crate::secrets;
use crate::text::{self, js, pattern};

/// A shorter value would appear in other texts by chance.
const MIN_PARAMETER_LENGTH: usize = 4;

/// `runs` has, for each run, the key steps that all runs share.
pub fn find_parameters(runs: &[Vec<&Step>], base: usize) -> Vec<Parameter> {
    let mut all: Vec<Parameter> = Vec::new();
    for (index, step) in runs[base].iter().enumerate() {
        let Some(value) = typed_text(step) else { continue };
        let values: BTreeSet<&String> =
            runs.iter().filter_map(|run| typed_text(run.get(index)?)).collect();
        if values.len() < 2
            || value.chars().count() < MIN_PARAMETER_LENGTH
            || secrets::placeholders(value).next().is_some()
            || all.iter().any(|known| known.value == *value)
        {
            continue;
        }
        let name = Parameter::free_name(&field_label(step), &all);
        let serial = find_serial(value, &values).filter(|_| values.len() == runs.len());
        all.push(Parameter { name, value: value.clone(), serial, ..Parameter::default() });
    }
    all
}

fn field_label(step: &Step) -> String {
    match &step.op {
        Op::Act(Action::On(target, _)) => target_label(target),
        _ => String::new(),
    }
}

/// The number within `value` that alone tells `values` apart. A date has none.
fn find_serial(value: &str, values: &BTreeSet<&String>) -> Option<Range<usize>> {
    if pattern!(r"\d[-/.]\d\d?[-/.]\d").is_match(value) {
        return None;
    }
    pattern!(r"[0-9]{4,13}").find_iter(value).map(|number| number.range()).find(|range| {
        let before = &value[..range.start];
        let after = &value[range.end..];
        range.len() < value.len()
            && values.iter().all(|other| other.starts_with(before) && other.ends_with(after))
    })
}

/// The text that a check expects.
fn expected_text(op: &mut Op) -> Option<&mut TextMatch> {
    let (Op::Expect(Check::That(target, state)) | Op::Await(Check::That(target, state))) = op
    else {
        return None;
    };
    if let State::Text(text) = state {
        return Some(text);
    }
    match target.locator.as_mut()?.0.last_mut()? {
        LocatorPart::By(_, text) | LocatorPart::Role { name: Some(text), .. } => Some(text),
        _ => None,
    }
}

/// Replaces an expected text with a pattern if its numbers differed between runs.
pub fn generalize_numbers<'a>(
    op: &mut Op,
    runs: impl Iterator<Item = &'a [Step]>,
    parameters: &[Parameter],
) {
    let Some(expected) = expected_text(op) else { return };
    let Some(text) = expected.literal().map(str::to_owned) else { return };
    if !text::has_letters(&text) || parameters.iter().any(|each| text.contains(&each.value)) {
        return;
    }
    let numbers = pattern!("[0-9]+");
    let similar_texts = |steps: &[Step]| -> Vec<String> {
        let literal = |step: &Step| Some(expected_text(&mut step.op.clone())?.literal()?.into());
        let is_similar = |other: &String| numbers.split(other).eq(numbers.split(&text));
        steps.iter().filter_map(literal).filter(is_similar).collect()
    };
    // Skip a run that checks the same sentence twice, with other numbers.
    let others: Vec<String> =
        runs.map(similar_texts).filter(|texts| texts.len() == 1).flatten().collect();
    let own: Vec<&str> = numbers.find_iter(&text).map(|number| number.as_str()).collect();
    let varies = |index: usize| {
        let mut found = others.iter().filter_map(|other| numbers.find_iter(other).nth(index));
        found.any(|number| number.as_str() != own[index])
    };
    if (0..own.len()).any(varies) {
        let mut source = String::new();
        for (index, words) in numbers.split(&text).enumerate() {
            source += &js::escape_regex(words);
            source += own.get(index).map_or("", |own| if varies(index) { r"\d+" } else { own });
        }
        *expected = TextMatch::Pattern(JsRegex::new(source));
    }
}
