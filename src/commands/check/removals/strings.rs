//! The texts, ids and test ids that a script may ask for, found without parsing it.

/// A longer string is a document, and no locator.
const LONGEST: usize = 400;

/// Calls `visit` with each string and plain regular expression, and each part of one that a selector
/// could ask for. It errs towards too many.
pub fn each_piece(script: &str, mut visit: impl FnMut(&str)) {
    let bytes = script.as_bytes();
    let mut position = 0;
    while let Some(found) = memchr::memchr3(b'\'', b'"', b'`', &bytes[position..]) {
        let open = position + found;
        position = open + 1;
        if let Some(close) = closing(bytes, open) {
            pieces_of(&script[open + 1..close], &mut visit);
            position = close + 1;
        }
    }
    for open in memchr::memchr_iter(b'/', bytes) {
        let starts_a_value = script[..open].trim_end_matches(' ').ends_with(['(', ':']);
        if let Some(close) = closing(bytes, open).filter(|_| starts_a_value) {
            visit(script[open + 1..close].trim_matches(['^', '$']));
        }
    }
}

/// On the same line.
fn closing(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr3(
            bytes[open],
            b'\\',
            b'\n',
            bytes.get(at..bytes.len().min(open + LONGEST))?,
        )?;
        match bytes[at] {
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            b'\\' | b'\n' => return None,
            _ => return Some(at),
        }
    }
}

fn pieces_of(string: &str, visit: &mut impl FnMut(&str)) {
    visit(string.trim());
    let ends_a_name = |c: char| !c.is_alphanumeric() && !"-_\\".contains(c);
    for (at, byte) in string
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'#' | b'=' | b'(' | b',' | b'"' | b'\''))
    {
        let rest = &string[at + 1..];
        let piece = match byte {
            b'#' => rest.split(ends_a_name).next(),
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

    use super::each_piece;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_a_locator_asks_for_is_among_the_pieces(before in r#"[a-cé '"`/\\(]{0,12}"#, id in "[a-c][a-c-]{0,6}", text in "[a-cé注][a-c' ]{0,8}[a-c]") {
            let script = format!("// {before}\npage.locator('form #{id} > b').getByText({});", js::string(&text));
            let mut pieces = Vec::new();
            each_piece(&script, |piece| pieces.push(piece.replace('\\', "")));
            prop_assert!(pieces.contains(&id) && pieces.contains(&text), "{pieces:?}");
        }
    }
}
