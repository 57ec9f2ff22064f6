//! Estimates whether a match in an app's source, in any language, puts a text, an id or a test id
//! on a page.

use std::ops::Range;

use regex::Regex;
use tenure_core::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PageValueKind {
    Text,
    /// An element's entire text.
    WholeText,
    Id,
    TestId,
}

impl PageValueKind {
    pub const ALL: [Self; 4] = [Self::Text, Self::WholeText, Self::Id, Self::TestId];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Text | Self::WholeText => "text",
            Self::Id => "id",
            Self::TestId => "test id",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    No,
    /// Enough to count as present if the commit has just written it.
    Maybe,
    Yes,
}

/// How far to look on either side of a match, since minified lines can be very long.
const CONTEXT_BYTES: usize = 300;

pub fn is_test_id_attribute(attribute: &str) -> bool {
    pattern!(r"(?i-u)test|(^|-)(qa|cy|pw|e2e)(-?id)?$|automation").is_match(attribute)
}

/// A case-insensitive regex for a value, which also matches its HTML-escaped forms.
pub fn value_regex(value: &str) -> Option<Regex> {
    let encode = |c: char| match c {
        ' ' => r#"(?:[ \t\r\n\u{a0}]|&nbsp;|</?[a-z][a-z0-9 ="-]*>|\{['"] ['"]\})+"#.to_owned(),
        '&' => "&(?:amp;)?".to_owned(),
        '\'' | '’' => r"(?:\\?'|’|&apos;|&#39;|&#x27;|&rsquo;)".to_owned(),
        '"' => r#"(?:\\?"|&quot;)"#.to_owned(),
        c => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    Regex::new(&format!(
        "(?i){}",
        tenure_core::text::normalize(value).chars().map(encode).collect::<String>()
    ))
    .ok()
}

/// A match of a value, with the text around it.
pub struct Occurrence<'a> {
    value: &'a str,
    found: &'a str,
    before: &'a str,
    after: &'a str,
    /// `before`, from the start of the line.
    line: &'a str,
    is_in_comment: bool,
}

impl<'a> Occurrence<'a> {
    pub fn new(value: &'a str, text: &'a str, range: Range<usize>) -> Self {
        let before =
            &text[text.floor_char_boundary(range.start.saturating_sub(CONTEXT_BYTES))..range.start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let all_before = &text[..range.start];
        let is_within = |open: &str, close: &str| {
            all_before.rfind(open).is_some_and(|at| !all_before[at..].contains(close))
        };
        let is_in_comment = pattern!(r"(?-u)(^|[\s;{])//|^\s*(/\*|# )").is_match(line)
            || is_within("<!--", "-->")
            || [" /*", "\n/*", "{/*"].iter().any(|open| is_within(open, "*/"));
        let after = &text[range.end..text.floor_char_boundary(range.end + CONTEXT_BYTES)];
        Self { value, found: &text[range], before, after, line, is_in_comment }
    }

    pub fn likelihood_as(&self, kind: PageValueKind) -> Likelihood {
        match kind {
            _ if self.is_in_comment => Likelihood::No,
            PageValueKind::Text => self.text_likelihood(),
            PageValueKind::WholeText if self.is_whole_text() => self.text_likelihood(),
            PageValueKind::WholeText => Likelihood::No,
            PageValueKind::Id | PageValueKind::TestId => self.attribute_likelihood(kind),
        }
    }

    /// The attribute, key or variable whose string contains the match, and whether `=` assigns it.
    fn enclosing_key(&self) -> Option<(&str, bool)> {
        let found =
            pattern!(r#"(?-u:([\w:.@-]*\w)['"]?\s*([=:(,])\s*\{?\s*\\?)(?:['"`][^'"`<>]*)?$"#)
                .captures(self.line)?;
        Some((found.get(1)?.as_str(), &found[2] == "="))
    }

    fn text_likelihood(&self) -> Likelihood {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_for_programs = self.enclosing_key().is_some_and(|(name, is_assigned)| {
            is_assigned && (is_test_id_attribute(name) || pattern!("(?i-u)^(id|class(Name)?|name|for|htmlFor|type|href|src|action|key|to|role|on[a-z]+)$").is_match(name))
                || pattern!(r"(?-u)^console\.|^log(ger)?\.|getElementBy|querySelector").is_match(name)
        });
        if is_for_programs
            || self.found.starts_with(is_word)
                && self.before.ends_with(|c| is_word(c) || "-./#@$<".contains(c))
        {
            return Likelihood::No;
        }
        // A single word may be an identifier, so it counts only where displayed text would be.
        let is_one_word = self.found.chars().all(is_word);
        if is_one_word && !self.is_in_text_position() {
            return Likelihood::No;
        }
        let goes_on = self.found.ends_with(is_word)
            && self.after.starts_with(|c| is_word(c) || is_one_word && "-/".contains(c));
        if goes_on { Likelihood::Maybe } else { Likelihood::Yes }
    }

    fn is_in_text_position(&self) -> bool {
        let is_in_markup = pattern!(r#"((?-u:[\w"'}/])|\n[ \t]*)>[^<>;=()]*$"#)
            .is_match(self.before)
            && pattern!(r"^[^<>;=]*<[/a-zA-Z]").is_match(self.after);
        let is_quoted =
            ['"', '\'', '`'].iter().any(|quote| self.line.matches(*quote).count() % 2 == 1);
        let is_as_read = self.found == self.value || self.found.starts_with(char::is_uppercase);
        // As in a properties file or YAML.
        let is_a_value = || {
            pattern!(r"(?-u)^\s*[\w.-]+(: | ?= ?)[\w ]*$").is_match(self.line)
                && pattern!(r"(?-u)^[\w .!?]*\r?(\n|$)").is_match(self.after)
        };
        is_in_markup || is_as_read && (is_quoted || is_a_value())
    }

    fn is_whole_text(&self) -> bool {
        let is_in_case = self.found.chars().next() == self.value.chars().next();
        let (before, after) = (
            self.before.trim_end_matches([' ', '\t']),
            self.after.trim_start_matches([' ', '\t', '\\']),
        );
        is_in_case
            && (before.is_empty() || before.ends_with(['"', '\'', '`', '>', '}', '\n', ':', '=']))
            && (after.is_empty() || after.starts_with(['"', '\'', '`', '<', '{', '$', '\r', '\n']))
    }

    fn attribute_likelihood(&self, kind: PageValueKind) -> Likelihood {
        let is_whole = self.found == self.value
            && !self.after.starts_with(|c: char| {
                c.is_alphanumeric()
                    || "-_ ".contains(c) && !self.before.ends_with(['=', '#'])
                    || "-_".contains(c)
            });
        // As in Pug or Haml.
        if is_whole && pattern!(r"(?-u)^\s*%?[a-z][a-z0-9]*(\.[\w-]+)*#$").is_match(self.line) {
            return if kind == PageValueKind::Id { Likelihood::Yes } else { Likelihood::No };
        }
        if !is_whole || !self.before.ends_with(['"', '\'', '`', '=']) {
            return Likelihood::No;
        }
        let (name, is_assigned) = self.enclosing_key().unwrap_or_default();
        let reads = pattern!(r"(?-u)getElementBy|querySelector|ByTestId").is_match(name)
            || pattern!(r"\[[a-z-]+=\\?.?$").is_match(self.line);
        let is_other = pattern!(r"(?i-u)^(name|for|htmlFor|class(Name)?|type|href|value|key|label|title|placeholder|autocomplete|aria-[a-z]*)$").is_match(name);
        let is_plain_word = self.value.chars().all(|c| c.is_ascii_lowercase());
        match kind {
            _ if reads || is_other && is_assigned => Likelihood::No,
            PageValueKind::TestId if is_test_id_attribute(name) => Likelihood::Yes,
            PageValueKind::Id if is_test_id_attribute(name) => Likelihood::No,
            PageValueKind::TestId if name == "id" && is_assigned => Likelihood::No,
            _ if name.to_ascii_lowercase().ends_with("id") || !is_plain_word && !is_other => {
                Likelihood::Yes
            }
            _ => Likelihood::Maybe,
        }
    }
}

/// Whether this code may build the value at run time, as `` `row-${id}` `` builds `row-7`.
pub fn may_build_dynamically(code: &str, value: &str) -> bool {
    let cuts = value.char_indices().filter(|(_, c)| !c.is_alphanumeric());
    cuts.into_iter().any(|(at, c)| {
        let (head, tail) = (&value[..at + c.len_utf8()], &value[at..]);
        let opens = |(at, _): (usize, &str)| {
            pattern!(r#"^(\$\{|\{|<%|#\{|%[sd]|['"] ?\+)"#).is_match(&code[at + head.len()..])
        };
        let closes = |(at, _): (usize, &str)| {
            pattern!(r#"(\}|%>|%[sd]|\+ ?['"])$"#)
                .is_match(&code[code.floor_char_boundary(at.saturating_sub(4))..at])
        };
        head.len() > 3 && code.match_indices(head).any(opens)
            || tail.len() > 3 && code.match_indices(tail).any(closes)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn odds(value: &str, kind: PageValueKind, code: &str) -> Likelihood {
        let found = value_regex(value)
            .unwrap()
            .find_iter(code)
            .map(|found| Occurrence::new(value, code, found.range()).likelihood_as(kind))
            .max();
        found.unwrap_or(Likelihood::No)
    }

    #[test]
    fn text_is_told_from_names_and_comments() {
        for code in [
            "<button onClick={save}>Save</button>",
            "<button\n  onClick={() => save()}\n>\n  Save\n</button>",
            "<b>{icon} save</b>",
            r#"{ "form.save": "Save" }"#,
            "form:\n  save: Save\n",
            "<input type=submit value='Save'>",
            "res.end(`<a href=\"https://example.com\">Save</a>`)",
        ] {
            assert_eq!(odds("Save", PageValueKind::Text, code), Likelihood::Yes, "{code}");
        }
        for code in [
            "function save() {}",
            "onSave(); x.save;",
            "// Save",
            "<!--\n<b>Save</b> -->",
            "<Save id=\"save\" />",
            "import { Save } from './Save';",
            "fetch('/api/save')",
            "console.log('Save')",
        ] {
            assert_eq!(odds("Save", PageValueKind::Text, code), Likelihood::No, "{code}");
        }
        assert_eq!(
            odds(
                "Don't stop & go",
                PageValueKind::WholeText,
                "<p>Don&apos;t <b>stop</b>\n  &amp; go</p>"
            ),
            Likelihood::Yes
        );
        assert_eq!(odds("Save", PageValueKind::WholeText, "<b>Save all</b>"), Likelihood::No);
        assert_eq!(odds("保存", PageValueKind::Text, "<b>保存する</b>"), Likelihood::Yes);
    }

    #[test]
    fn an_id_is_told_from_other_attributes() {
        for code in [
            "<input id=\"email\">",
            "<input id=email>",
            "h('input', { id: 'email' })",
            "<Field inputId={'email'} />",
            "  input#email(type='text')",
        ] {
            assert_eq!(odds("email", PageValueKind::Id, code), Likelihood::Yes, "{code}");
        }
        for code in [
            "<label for=\"email\"><input name=\"email\" type=\"email\" data-testid=\"email\" id=\"email-2\">",
            "document.getElementById('email')",
            "$('#email')",
        ] {
            assert_eq!(odds("email", PageValueKind::Id, code), Likelihood::No, "{code}");
        }
        assert_eq!(
            odds(
                "save-button",
                PageValueKind::TestId,
                "export const IDS = { save: 'save-button' };"
            ),
            Likelihood::Yes
        );
        assert_eq!(
            odds("save", PageValueKind::TestId, "<b id=\"save\">; $('[data-testid=\"save\"]')"),
            Likelihood::No
        );
    }

    #[test]
    fn a_template_may_give_what_was_spelled_out() {
        assert!(
            may_build_dynamically("<li id={`row-${id}`}>", "row-7")
                && may_build_dynamically("<b>{{ count }} items</b>", "3 items")
        );
        assert!(!may_build_dynamically("<li id=\"row-8\">", "row-7"));
    }
}
