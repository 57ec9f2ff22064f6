//! Makes a typed value unique for each run, where the app keeps what earlier runs created.

use std::ops::Range;

use crate::dom::{Snapshot, changes};
use crate::flow::executed::ExecutedStep;
use crate::flow::responses::submitted_write;
use crate::flow::rewrite::Rewrite;
use crate::flow::{Flow, Op, Parameter, sign_in};
use crate::oracle::failure_signs;
use crate::secrets;
use crate::text::{self, pattern};

/// The end of the time in milliseconds, which repeats after a day.
const SERIAL: &str = "00000000";

/// A typed value, and the label of its field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedValue {
    pub text: String,
    pub label: String,
}

/// The typed values that seem to exist already: the app rejected their form, or shows them more
/// often than in an `earlier` replay.
pub fn find_clashes(
    steps: &[ExecutedStep],
    earlier: Option<&[ExecutedStep]>,
    parameters: &[Parameter],
) -> Vec<TypedValue> {
    let is_unique = |value: &TypedValue| {
        parameters.iter().any(|each| each.serial.is_some() && each.value == value.text)
    };
    let signed_in = sign_in::last_step(steps).map_or(0, |last| last + 1);
    let mut start = signed_in;
    for end in signed_in..steps.len() {
        if submitted_write(steps, end).is_none() && end + 1 < steps.len() {
            continue;
        }
        let form: Vec<TypedValue> = steps[start..=end].iter().filter_map(free_text).collect();
        start = end + 1;
        let earlier = earlier.filter(|all| steps[end].counterpart(end, all).is_some());
        let open = Vec::from_iter(form.iter().filter(|value| !is_unique(value)).cloned());
        if is_rejected(&steps[..=end]) && !earlier.is_some_and(|all| is_rejected(&all[..=end])) {
            return most_likely(open, &steps[end]);
        }
        let is_left_over = |value: &&TypedValue| {
            let mut pairs = steps[..=end].iter().zip(earlier.unwrap_or_default());
            pairs.any(|(now, then)| {
                count(&now.effect.after, &value.text) > count(&then.effect.after, &value.text)
            })
        };
        if let Some(value) = form.iter().find(is_left_over).filter(|_| open.len() == form.len()) {
            return vec![value.clone()];
        }
    }
    Vec::new()
}

/// What a step typed, if a number could be added to it.
fn free_text(step: &ExecutedStep) -> Option<TypedValue> {
    let text = step.action.typed_text()?;
    let field = &step.effect.before[step.effect.element?];
    let is_free = field.role == "textbox"
        && matches!(field.attribute("type"), None | Some("text" | "email" | "url"))
        && text::has_letters(text)
        && secrets::placeholders(text).next().is_none();
    is_free.then(|| TypedValue { text: text.to_owned(), label: step.element_label() })
}

fn is_rejected(steps: &[ExecutedStep]) -> bool {
    !failure_signs(steps).is_empty() || steps.last().is_some_and(|last| last.effect.status >= 400)
}

fn count(page: &Snapshot, value: &str) -> usize {
    page.nodes
        .iter()
        .filter(|node| node.is_text() && text::contains_word(&node.name, value))
        .count()
}

/// The values that the page complains of, or else the first and any address.
fn most_likely(values: Vec<TypedValue>, submit: &ExecutedStep) -> Vec<TypedValue> {
    let page = &submit.effect.after;
    let messages = changes::new_messages(&submit.effect.before, page);
    let is_blamed = |value: &&TypedValue| {
        let label = text::words(&value.label);
        let is_marked = |id| {
            page[id].attribute("aria-invalid") == Some("true") && page.label(id) == value.label
        };
        page.ids().any(is_marked)
            || messages.iter().any(|message| {
                text::contains_word(&message.text, &value.text)
                    || !label.is_empty() && label.is_subset(&text::words(&message.text))
            })
    };
    let blamed: Vec<TypedValue> = values.iter().filter(is_blamed).cloned().collect();
    if !blamed.is_empty() {
        return blamed;
    }
    let is_likely = |(index, value): &(usize, TypedValue)| *index == 0 || value.text.contains('@');
    values.into_iter().enumerate().filter(is_likely).map(|(_, value)| value).collect()
}

/// `value` with a place for the time, which keeps it a valid address, file name or slug.
fn with_serial(value: &str) -> (String, Range<usize>) {
    if let Some(number) = pattern!(r"\b[0-9]{6,13}\b").find(value) {
        return (value.to_owned(), number.range());
    }
    let ending = pattern!(r"^\S+?(@\S+)$|^[^\s/]+?(\.[A-Za-z]{2,4})$").captures(value);
    let end =
        ending.and_then(|found| found.get(1).or(found.get(2))).map_or(value.len(), |it| it.start());
    let (stem, rest) = value.split_at(end);
    let separator =
        [" ", "-", "_"].into_iter().find(|each| stem.contains(each)).unwrap_or_default();
    let start = stem.len() + separator.len();
    (format!("{stem}{separator}{SERIAL}{rest}"), start..start + SERIAL.len())
}

/// Replaces `old` with `new`, other than inside a longer word.
pub fn replace_value(text: &str, old: &str, new: &str) -> String {
    let joins = |c: char| c.is_ascii_alphanumeric();
    let mut replaced = text.to_owned();
    for (at, _) in text.rmatch_indices(old) {
        if !text[..at].ends_with(joins) && !text[at + old.len()..].starts_with(joins) {
            replaced.replace_range(at..at + old.len(), new);
        }
    }
    replaced
}

impl Flow {
    /// Turns a typed value into a parameter that differs on each run, from the step that types it
    /// on. Returns its new text, or `None` if no step types it.
    pub fn make_unique(&mut self, value: &TypedValue) -> Option<String> {
        let types = |op: &Op| op.action().and_then(|it| it.typed_text()) == Some(&value.text);
        let first = self.steps.iter().position(|step| types(&step.op))?;
        let (unique, serial) = with_serial(&value.text);
        for step in &mut self.steps[first..] {
            step.rewrite(&|text| replace_value(text, &value.text, &unique));
        }
        let known = self.parameters.iter().position(|each| each.value == value.text);
        let name = match known {
            Some(index) => self.parameters.remove(index).name,
            None => Parameter::free_name(&value.label, &self.parameters),
        };
        self.parameters.push(Parameter {
            name,
            value: unique.clone(),
            serial: Some(serial),
            ..Parameter::default()
        });
        Some(unique)
    }
}

impl Parameter {
    /// A name for the value of the field with this label, which none of `taken` has.
    pub fn free_name(label: &str, taken: &[Self]) -> String {
        let stem =
            format!("FLOW_{}", secrets::variable_from_label(label).unwrap_or("VALUE".into()));
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        names.find(|name| taken.iter().all(|each| each.name != *name)).unwrap_or_default()
    }

    /// The value for a run at this time, in milliseconds, as the test would make it.
    pub fn value_at(&self, time: u128) -> String {
        let mut value = self.value.clone();
        if let Some(serial) = &self.serial {
            let digits = format!("{time:013}");
            value.replace_range(
                serial.clone(),
                &digits[digits.len().saturating_sub(serial.len())..],
            );
        }
        value
    }
}

#[test]
fn a_unique_value_keeps_its_form() {
    for (value, unique) in [
        ("Spring sale", "Spring sale 23456789"),
        ("ada@shop.test", "ada23456789@shop.test"),
        ("old-notes.txt", "old-notes-23456789.txt"),
        ("marigold", "marigold23456789"),
        ("Run 170000 of 2027", "Run 456789 of 2027"),
    ] {
        let (value, serial) = with_serial(value);
        let parameter = Parameter { value, serial: Some(serial), ..Parameter::default() };
        assert_eq!(parameter.value_at(1_800_123_456_789), unique);
    }
}
