//! A slice of a JSON file that maps each of its bytes back to a file offset, even through nested
//! string escaping.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

#[derive(Clone, Debug, Default)]
pub struct JsonSlice {
    pub text: String,
    /// The file's offset for each byte, and for the end.
    offsets: Vec<usize>,
    /// How many levels of JSON string quoting enclose it.
    depth: usize,
}

impl JsonSlice {
    pub fn from_file(text: &str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text: text[start..].to_owned(), offsets: (start..=text.len()).collect(), depth: 0 }
    }

    pub fn file_offset(&self, at: usize) -> usize {
        self.offsets[at]
    }

    fn slice(&self, range: Range<usize>) -> Self {
        let offsets = self.offsets[range.start..=range.end].to_vec();
        Self { text: self.text[range].to_owned(), offsets, depth: self.depth }
    }

    /// `part` must be a subslice of `self.text`.
    pub fn subslice(&self, part: &str) -> Self {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.slice(start..start + part.len())
    }

    /// The value at `key`, if this is an object.
    pub fn member(&self, key: &str) -> Option<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(&self.text).ok()?;
        Some(self.subslice(members.get(key)?.get()))
    }

    /// The elements, if this is an array.
    pub fn items(&self) -> Vec<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(&self.text).unwrap_or_default();
        items.iter().map(|item| self.subslice(item.get())).collect()
    }

    /// The unescaped content, if this is a string.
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

    /// Replaces a range of the text in memory. Offsets still refer to the unchanged file.
    pub fn substitute(&mut self, range: Range<usize>, text: &str) {
        let offset = self.offsets[range.start];
        self.offsets.splice(range.clone(), std::iter::repeat_n(offset, text.len()));
        self.text.replace_range(range, text);
    }

    /// The file range and the escaped text that replace `range` of this slice with `text`.
    pub fn to_file_edit(&self, range: Range<usize>, text: &str) -> (Range<usize>, String) {
        let quote = |text: String, _| {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let escaped = (0..self.depth).fold(text.to_owned(), quote);
        (self.offsets[range.start]..self.offsets[range.end], escaped)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn code_in(file: &str, is_nested: bool) -> JsonSlice {
        let arguments = JsonSlice::from_file(file).items()[1].member("arguments").unwrap();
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
            let file = format!("\u{feff}{}", if is_ascii { tenure_core::text::js::escape_non_ascii(&file) } else { file });

            let (range, text) = code_in(&file, is_nested).to_file_edit(before.len()..before.len() + old.len(), &new);
            let edited = format!("{}{text}{}", &file[..range.start], &file[range.end..]);
            prop_assert_eq!(code_in(&edited, is_nested).text, format!("{before}{new}{after}"));
        }
    }
}
