//! Finds the value that replaced a removed one in a diff.

use std::ops::Range;

/// How many surrounding characters must be unchanged for a new value to be the replacement.
const MIN_CONTEXT: usize = 5;
const MAX_CONTEXT: usize = 60;
const MAX_VALUE_BYTES: usize = 160;

fn is_delimiter(text: &str, at: usize, c: char) -> bool {
    let is_apostrophe = || {
        text[..at].ends_with(char::is_alphabetic) && text[at + 1..].starts_with(char::is_alphabetic)
    };
    "\"`<>{}\r\n".contains(c) || c == '\'' && !is_apostrophe()
}

/// The trimmed segments between quotes, tags and line ends.
fn segments(text: &str) -> impl Iterator<Item = Range<usize>> {
    let edges = text
        .char_indices()
        .filter(|(at, c)| is_delimiter(text, *at, *c))
        .map(|(at, _)| at)
        .chain([text.len()]);
    let all = edges.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end));
    all.filter_map(|range| {
        let start = range.end - text[range.clone()].trim_start().len();
        Some(start..start + text[range].trim().len()).filter(|range| !range.is_empty())
    })
}

fn common_prefix_len(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    let is_seen = |c: &char| !c.is_whitespace();
    a.filter(is_seen).zip(b.filter(is_seen)).take(MAX_CONTEXT).take_while(|(a, b)| a == b).count()
}

/// The added segment of `new` that has the same surroundings as `lost` had in `old`.
pub fn find_replacement(old: &str, lost: Range<usize>, new: &str) -> Option<Range<usize>> {
    let first = segments(old).find(|range| range.end > lost.start)?;
    let end = segments(old).find(|range| range.end >= lost.end)?.end;
    // In `save: Save`, the key is not part of the value.
    let key = tenure_core::text::pattern!(r"(?-u)^[\w.-]+(: | ?= ?)")
        .find(&old[first.start..lost.start.max(first.start)])
        .map_or("", |found| found.as_str());
    let fit = |old_range: &Range<usize>, range: &Range<usize>| {
        let left = common_prefix_len(
            old[..old_range.start].chars().rev(),
            new[..range.start].chars().rev(),
        );
        let right = common_prefix_len(old[old_range.end..].chars(), new[range.end..].chars());
        if left > 0 && (right > 0 || !key.is_empty()) { left + right } else { 0 }
    };
    let fresh = segments(new).filter(|range| {
        range.len() <= MAX_VALUE_BYTES
            && new[range.clone()].starts_with(key)
            && !segments(old).any(|each| old[each] == new[range.clone()])
    });
    let scored = fresh.map(|range| range.start + key.len()..range.end).filter_map(|range| {
        let score = fit(&(first.start + key.len()..end), &range);
        let succeeds_another = || segments(old).any(|other| fit(&other, &range) > score);
        (score >= MIN_CONTEXT && !succeeds_another()).then_some((score, range))
    });
    scored
        .max_by_key(|(score, range)| (*score, std::cmp::Reverse(range.start)))
        .map(|(_, range)| range)
}

#[cfg(test)]
mod tests {
    fn replacement_for(old: &str, lost: &str, new: &str) -> Option<String> {
        let at = old.find(lost).unwrap();
        super::find_replacement(old, at..at + lost.len(), new).map(|range| new[range].to_owned())
    }

    #[test]
    fn the_value_with_the_same_surroundings_is_the_successor() {
        let (old, new) = (
            r#"<button id="pay" class="a">Place order</button>"#,
            r#"<button id="buy" class="b">Let's buy</button>"#,
        );
        assert_eq!(replacement_for(old, "pay", new).as_deref(), Some("buy"));
        assert_eq!(replacement_for(old, "order", new).as_deref(), Some("Let's buy"));
        assert_eq!(
            replacement_for("<b>\n  Save\n</b>\n", "Save", "<b>\n    Keep it\n</b>\n").as_deref(),
            Some("Keep it")
        );
        assert_eq!(
            replacement_for("save: Save\n", "Save", "quit: Quit\nsave: Keep\n").as_deref(),
            Some("Keep")
        );
        assert_eq!(replacement_for("<b>Save</b>\n<b>Quit</b>\n", "Save", "<b>Quit</b>\n"), None);
    }
}
