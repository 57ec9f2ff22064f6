//! Finds the strings and texts in an app's source, in any language, and what each may be on a page.

use std::ops::Range;

use tenure_core::text::{self, pattern};

/// Stands for a part that is filled in at run time.
pub const HOLE: char = '\u{fffc}';
/// How far to look before a string for its key, since minified lines can be very long.
const KEY_BYTES: usize = 80;
const MAX_PIECE_BYTES: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Text,
    /// The message of an error that is thrown, which a page may or may not show.
    Error,
    Id,
    TestId,
    /// A word or a name that could be any of these, or none.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Piece {
    /// As a page would have it.
    pub text: String,
    pub usage: Use,
    /// The attribute, key or function that it belongs to.
    pub key: String,
    pub range: Range<usize>,
}

pub fn is_test_id_attribute(name: &str) -> bool {
    pattern!(r"(?i-u)test[-_]?id|^data-test|(^|-)(qa|cy|pw|e2e)(-?id)?$|automation").is_match(name)
}

/// Replaces comments with spaces, so that offsets stay.
fn without_comments(source: &str) -> String {
    let comment = pattern!(
        r#"(?m-u)(?:^|[\s{(,;])(//[\x00-\x09\x0b-\x7f]*|/\*(?su:.*?)\*/)|(<!--(?su:.*?)-->|\{#\s(?su:.*?)#\})|^[ \t]*(#[ :.,~](?u:.*))"#
    );
    let mut code = source.to_owned();
    for found in
        comment.captures_iter(source).filter_map(|found| found.iter().skip(1).flatten().next())
    {
        code.replace_range(found.range(), &" ".repeat(found.len()));
    }
    code
}

pub fn find_all(source: &str, extension: &str) -> Vec<Piece> {
    let code = without_comments(source);
    let mut all = Vec::new();
    add_strings(&code, 0..code.len(), &mut all);
    let mut add = |range: Range<usize>, usage, key: &str, text: String| {
        all.push(Piece { text, usage, key: key.to_owned(), range })
    };
    if code.contains("</") {
        for (range, text) in markup_texts(&code) {
            add(range, Use::Text, "", text);
        }
        for found in pattern!(r"(?-u)\s([\w-]*id)=([\w-]+)[\s>]").captures_iter(&code) {
            let value = found.get(2).map_or(0..0, |it| it.range());
            usage_of(&found[1], "=", &found[2])
                .into_iter()
                .for_each(|usage| add(value.clone(), usage, &found[1], found[2].to_owned()));
        }
    }
    let unquoted = match extension {
        "yml" | "yaml" | "properties" | "ini" | "ftl" | "arb" => {
            Some(pattern!(r#"(?m)^[ \t]*(?<key>[\w.-]+)(?:: +| ?= ?)(?<text>[^\s"'|>].*)$"#))
        }
        "pug" | "jade" | "haml" | "slim" => Some(pattern!(
            r"(?m)^[ \t]*(?<key>[%|]?[\w.-]*)(?:#(?<id>[\w-]+)[\w.-]*)?(?:\(.*\))?(?: (?<text>.+))?$"
        )),
        _ => None,
    };
    for found in unquoted.into_iter().flat_map(|line| line.captures_iter(&code)) {
        for (name, usage) in [("text", Use::Text), ("id", Use::Id)] {
            found
                .name(name)
                .into_iter()
                .for_each(|it| add(it.range(), usage, &found["key"], as_shown(it.as_str())));
        }
    }
    all.retain(|piece| piece.text.len() <= MAX_PIECE_BYTES && text::has_letters(&piece.text));
    all
}

fn add_strings(code: &str, within: Range<usize>, all: &mut Vec<Piece>) {
    let string =
        pattern!(r#""(?:\\.|[^"\\\n])*"|(?-u:\B|\b[fru]?)'(?:\\.|[^'\\\n])*'|`(?s:\\.|[^`\\])*`"#);
    let mut at = within.start;
    while let Some(found) = string.find_at(&code[..within.end], at) {
        let start = found.start() + found.as_str().find(['"', '\'', '`']).unwrap_or_default();
        // An apostrophe opens no string.
        if start == found.start()
            && found.as_str().starts_with('\'')
            && code[..start].ends_with(char::is_alphanumeric)
        {
            at = start + 1;
            continue;
        }
        at = found.end();
        let range = start + 1..found.end() - 1;
        let inner = &code[range.clone()];
        let before = &code[code.floor_char_boundary(start.saturating_sub(KEY_BYTES))..start];
        let key = pattern!(r#"(?-u)([\w:.@$-]*\w)['"]?\s*(===?|!==?|=|:|\(|\s)\s*\{?\s*$"#)
            .captures(before);
        let (key, sign) = key.as_ref().map_or(("", ""), |found| (&found[1], &found[2]));
        // Vue and Angular put code in an attribute, and any language may put markup in a string.
        let is_code = sign == "=" && (key.starts_with([':', '@']) || key.starts_with("v-"));
        if is_code
            || inner.contains("${")
            || inner.contains("{{")
            || inner.contains("=\"")
            || inner.contains("='")
        {
            add_strings(code, range.clone(), all);
        }
        let is_key =
            code[found.end()..].starts_with(':') && before.trim_end().ends_with(['{', ',']);
        if let Some(usage) = usage_of(key.trim_start_matches(':'), sign, inner).filter(|_| {
            !is_key && (!is_code || !inner.contains(['\'', '`'])) && !inner.contains("</")
        }) {
            all.push(Piece { text: as_shown(inner), usage, key: key.to_owned(), range });
        }
    }
}

/// `None` for a string that only a program reads.
fn usage_of(key: &str, sign: &str, value: &str) -> Option<Use> {
    let is_prose =
        value.starts_with(|c: char| c.is_uppercase() || !c.is_ascii()) || value.contains(' ');
    let is_for_programs = pattern!(
        r"(?x-u) ^(console|log|logger|logging)\. | ^(print|println|debug|from|import|require|case)$
        | getElementBy | querySelector | ByTestId | (?i: class(name|es|list\.\w+)?$ | ^(cn|clsx|cx|twMerge)$ )"
    );
    let is_wiring = pattern!(
        r"(?-u)^(name|for|htmlFor|type|href|src|action|key|to|role|d|variant|style|aria-(labelledby|describedby|controls)|on[a-z]+)$"
    );
    Some(match () {
        () if is_for_programs.is_match(key)
            || sign.len() > 1
            || sign == "=" && is_wiring.is_match(key) =>
        {
            return None;
        }
        () if is_test_id_attribute(key) && !value.contains(' ') => Use::TestId,
        () if pattern!(r"(?-u)^id$|[a-z]Id$|[-_]id$").is_match(key) && !value.contains(' ') => {
            Use::Id
        }
        () if sign == "(" && (key.ends_with("Error") || key.ends_with("Exception")) => Use::Error,
        () if is_prose || pattern!(r"(?i-u)(label|title|placeholder|text|^alt)$").is_match(key) => {
            Use::Text
        }
        () => Use::Unknown,
    })
}

/// The texts between tags: each run by itself, and those that only inline tags separate together.
fn markup_texts(code: &str) -> Vec<(Range<usize>, String)> {
    let mut all: Vec<(Range<usize>, String)> = Vec::new();
    let mut joined: Option<(Range<usize>, String, usize)> = None;
    let mut finished = Vec::new();
    for found in pattern!(r">[^<>]*<[/a-zA-Z>]")
        .find_iter(code)
        .chain(pattern!(r"<>[^<>]*<[/a-zA-Z]").find_iter(code))
    {
        let range =
            found.start() + found.as_str().find('>').unwrap_or_default() + 1..found.end() - 2;
        let Some(own) =
            outside_code(&code[range.clone()]).filter(|_| !code[..range.start].ends_with("=>"))
        else {
            continue;
        };
        let is_inline = |last: &Range<usize>| {
            code.get(last.end..range.start).is_some_and(|tag| {
                pattern!(r"^</?(b|i|em|strong|span|code|a|u|small)( [^<>]*)?>$").is_match(tag)
            })
        };
        match &mut joined {
            Some((whole, text, runs)) if is_inline(whole) => {
                (whole.end, *runs) = (range.end, *runs + usize::from(!own.trim().is_empty()));
                text.push_str(&own);
            }
            _ => finished.extend(joined.replace((
                range.clone(),
                own.clone(),
                usize::from(!own.trim().is_empty()),
            ))),
        }
        let blank = code[range.clone()].len() - code[range.clone()].trim_start().len();
        all.push((
            range.start + blank..range.start + code[range].trim_end().len().max(blank),
            as_shown(&own),
        ));
    }
    let several = finished.into_iter().chain(joined).filter(|(.., runs)| *runs > 1);
    all.extend(several.map(|(range, text, _)| (range, as_shown(&text))));
    all
}

/// A run between tags, without the code that begins or ends in it. `None` if all of it is code.
fn outside_code(run: &str) -> Option<String> {
    let (mut own, mut depth) = (String::new(), 0);
    for c in run.replace("{' '}", " ").replace("{\" \"}", " ").chars() {
        match (c, depth) {
            ('{', _) => depth += 1,
            ('}', 0) => own.clear(),
            ('}', _) => {
                depth -= 1;
                own.extend((depth == 0).then_some(HOLE));
            }
            (_, 0) => own.push(c),
            _ => {}
        }
    }
    (!pattern!(r"(?-u) = |&&|\|\||\);|\) [:?]|;\s*\n|^\s*[(),]|\($").is_match(own.trim_end()))
        .then_some(own)
}

fn as_shown(source: &str) -> String {
    let plain = pattern!(r"\$?\{\{?[^{}]*\}?\}|#\{[^{}]*\}|<%=.*?%>|%(\(\w+\))?[sd]\b|&#?\w+;|\\u[0-9a-fA-F]{4}|\\.|’").replace_all(source, |found: &regex::Captures| {
        match &found[0] {
            "&amp;" => "&".to_owned(),
            "&quot;" | "\\\"" => "\"".to_owned(),
            "&apos;" | "&#39;" | "&#x27;" | "&rsquo;" | "\\'" | "’" => "'".to_owned(),
            "&nbsp;" | "\\n" | "\\t" => " ".to_owned(),
            other if other.starts_with("\\u") => u32::from_str_radix(&other[2..], 16).ok().and_then(char::from_u32).unwrap_or(HOLE).to_string(),
            _ => HOLE.to_string(),
        }
    });
    text::normalize(&plain)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn has(code: &str, text: &str, usage: Use) -> bool {
        find_all(code, code.split(' ').next().unwrap_or_default())
            .iter()
            .any(|it| it.text == text && it.usage == usage)
    }

    #[test]
    fn text_is_told_from_names_and_comments() {
        for code in [
            "<button\n  onClick={() => save()}\n>\n  Save\n</button>",
            "<p>It's {a && (<i />)} Save</p><b>Save</b>",
            r#"{ "form.save": "Save" }"#,
            "yml \nform:\n  save: Save\n",
            "pug \n  button.big(type='submit') Save",
            "<input type=submit value='Save'>",
            "<b :title=\"busy ? 'Wait' : 'Save'\" />",
            "res.end(`<a href=\"https://example.com\">Save</a>`)",
        ] {
            assert!(has(code, "Save", Use::Text), "{code}");
        }
        for code in [
            "function Save() {}",
            "// 'Save'",
            "<!--\n<b>Save</b> -->",
            "import a from 'Save';",
            "console.log('Save')",
            "if (a === 'Save') {}",
            "throw new Error('Save')",
        ] {
            assert!(!has(code, "Save", Use::Text), "{code}");
        }
        assert!(has("<p>Don&apos;t <b>stop</b>\n  &amp; go</p>", "Don't stop & go", Use::Text));
        assert!(has(r#"{ "back": "\"Back\" label" }"#, "\"Back\" label", Use::Text));
    }

    #[test]
    fn an_id_is_told_from_other_attributes() {
        for code in [
            "<input id=\"email\">",
            "<p><input id=email></p>",
            "h('input', { id: 'email' })",
            "<Field inputId={'email'} />",
            "pug \n  input#email(type='text')",
        ] {
            assert!(has(code, "email", Use::Id), "{code}");
        }
        assert!(!has(
            "<label for=\"email\"><input name=\"email\" data-testid=\"email\">",
            "email",
            Use::Id
        ));
        assert!(has("<li data-testid={`row-${id}`}>", "row-\u{fffc}", Use::TestId));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_source_is_read(source in r#"(<b>|</b>|<>|/\*|\*/|//|\$\{|\\u|[aé注 \n"'`{}=\\<>]){0,30}"#) {
            prop_assert!(find_all(&source, "yml").iter().all(|piece| source.get(piece.range.clone()).is_some()));
        }
    }
}
