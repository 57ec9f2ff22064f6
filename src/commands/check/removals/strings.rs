//! Extracts the texts, ids and test ids that a script's locators may use, without parsing it.

use tenure_core::text::pattern;

/// A longer string is assumed not to be a locator.
const MAX_STRING_BYTES: usize = 400;

/// Calls `visit` with each string and plain regular expression, and with each part of one that a
/// selector could search for. It may report too many.
pub fn for_each_fragment(script: &str, mut visit: impl FnMut(&str)) {
    let bytes = script.as_bytes();
    let mut position = 0;
    while let Some(found) = memchr::memchr3(b'\'', b'"', b'`', &bytes[position..]) {
        let open = position + found;
        position = open + 1;
        if let Some(close) = find_closing_delimiter(bytes, open) {
            visit_fragments(&script[open + 1..close], &mut visit);
            position = close + 1;
        }
    }
    for open in memchr::memchr_iter(b'/', bytes) {
        let starts_a_value = script[..open].trim_end_matches(' ').ends_with(['(', ':']);
        if let Some(close) = find_closing_delimiter(bytes, open).filter(|_| starts_a_value) {
            visit(script[open + 1..close].trim_matches(['^', '$']));
        }
    }
}

/// The offset of the matching delimiter, if it is on the same line.
fn find_closing_delimiter(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr3(
            bytes[open],
            b'\\',
            b'\n',
            bytes.get(at..bytes.len().min(open + MAX_STRING_BYTES))?,
        )?;
        match bytes[at] {
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            b'\\' | b'\n' => return None,
            _ => return Some(at),
        }
    }
}

fn visit_fragments(string: &str, visit: &mut impl FnMut(&str)) {
    visit(string.trim());
    for (at, byte) in string
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'#' | b'=' | b'(' | b',' | b'"' | b'\''))
    {
        let rest = &string[at + 1..];
        let piece = match byte {
            b'#' => pattern!(r"^(\\+.|[\w-])+").find(rest).map(|id| id.as_str()),
            b'"' | b'\'' => {
                rest.split_once(char::from(byte)).map(|(inner, _)| inner.trim_end_matches('\\'))
            }
            b'=' => rest.split(">>").next().and_then(|value| value.split(']').next()),
            _ => None,
        };
        piece.map(str::trim).inspect(|piece| visit(piece));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tenure_core::text::js;

    use super::for_each_fragment;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_a_locator_asks_for_is_among_the_pieces(before in r#"[a-cé '"`/\\(]{0,12}"#, id in "[a-c][a-c-]{0,6}", text in "[a-cé注][a-c' ]{0,8}[a-c]") {
            let script = format!("// {before}\npage.locator('form #{id} > b').getByText({});", js::string(&text));
            let mut pieces = Vec::new();
            for_each_fragment(&script, |piece| pieces.push(piece.replace('\\', "")));
            prop_assert!(pieces.contains(&id) && pieces.contains(&text), "{pieces:?}");
        }
    }
}
