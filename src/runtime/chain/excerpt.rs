//! A stretch of a JSON file that remembers where each of its bytes came from, through any
//! number of quotings.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub text: String,
    /// The file's offset for each byte, and for the end.
    offsets: Vec<usize>,
    /// How many strings it is inside.
    depth: usize,
}

impl Excerpt {
    pub fn of_file(text: &str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text: text[start..].to_owned(), offsets: (start..=text.len()).collect(), depth: 0 }
    }

    pub fn offset(&self, at: usize) -> usize {
        self.offsets[at]
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let offsets = self.offsets[range.start..=range.end].to_vec();
        Self { text: self.text[range].to_owned(), offsets, depth: self.depth }
    }

    /// `part` is borrowed from its text.
    pub fn part(&self, part: &str) -> Self {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.slice(start..start + part.len())
    }

    /// Of an object.
    pub fn member(&self, key: &str) -> Option<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(&self.text).ok()?;
        Some(self.part(members.get(key)?.get()))
    }

    /// Of a list.
    pub fn items(&self) -> Vec<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(&self.text).unwrap_or_default();
        items.iter().map(|item| self.part(item.get())).collect()
    }

    /// Of a string.
    pub fn unquoted(&self) -> Option<Self> {
        let text: String = serde_json::from_str(&self.text).ok()?;
        let (mut offsets, mut at) = (Vec::with_capacity(text.len() + 1), 1);
        for c in text.chars() {
            offsets.extend(std::iter::repeat_n(self.offsets[at], c.len_utf8()));
            at += match self.text.as_bytes()[at..] {
                [b'\\', b'u', ..] => 6 * c.len_utf16(),
                [b'\\', ..] => 2,
                _ => c.len_utf8(),
            };
        }
        offsets.push(self.offsets[at]);
        Some(Self { text, offsets, depth: self.depth + 1 })
    }

    /// Reads otherwise in one place, while the file stays as it is.
    pub fn substitute(&mut self, range: Range<usize>, text: &str) {
        let offset = self.offsets[range.start];
        self.offsets.splice(range.clone(), std::iter::repeat_n(offset, text.len()));
        self.text.replace_range(range, text);
    }

    /// The file's bytes to replace, and with what, for it to read `text` in this place.
    pub fn edit(&self, range: Range<usize>, text: &str) -> (Range<usize>, String) {
        let quote = |text: String, _| {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        (
            self.offsets[range.start]..self.offsets[range.end],
            (0..self.depth).fold(text.to_owned(), quote),
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn code_in(file: &str, is_nested: bool) -> Excerpt {
        let arguments = Excerpt::of_file(file).items()[1].member("arguments").unwrap();
        let arguments = if is_nested { arguments.unquoted().unwrap() } else { arguments };
        arguments.member("code").unwrap().unquoted().unwrap()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn an_edit_lands_as_itself_and_leaves_every_other_byte(
            [before, old, new, after] in [r#"["\\\n/aé注😀\u{1}]{0,6}"#; 4],
            is_nested: bool,
            is_ascii: bool,
        ) {
            let arguments = json!({ "code": format!("{before}{old}{after}") });
            let arguments = if is_nested { json!(arguments.to_string()) } else { arguments };
            let file = format!("{:#}", json!([{}, { "arguments": arguments }])).replace('\n', "\r\n");
            let file = format!("\u{feff}{}", if is_ascii { tenure_core::text::js::ascii(&file) } else { file });

            let (range, text) = code_in(&file, is_nested).edit(before.len()..before.len() + old.len(), &new);
            let edited = format!("{}{text}{}", &file[..range.start], &file[range.end..]);
            prop_assert_eq!(code_in(&edited, is_nested).text, format!("{before}{new}{after}"));
        }
    }
}
