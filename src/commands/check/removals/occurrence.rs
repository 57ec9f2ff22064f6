//! Whether a stretch of an app's source, in any language, puts a text, an id or a test id on a page.

use std::ops::Range;

use regex::Regex;
use tenure_core::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Text,
    /// A text with nothing beside it.
    WholeText,
    Id,
    TestId,
}

impl Kind {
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
pub enum Odds {
    No,
    /// Enough to clear a commit that has just written it.
    Perhaps,
    Yes,
}

/// How far to look on either side. A minified line has no end.
const REACH: usize = 300;

pub fn names_a_test_id(attribute: &str) -> bool {
    pattern!(r"(?i-u)test|(^|-)(qa|cy|pw|e2e)(-?id)?$|automation").is_match(attribute)
}

/// Finds a value in any case, and as markup may spell it.
pub fn finder(value: &str) -> Option<Regex> {
    let spell = |c: char| match c {
        ' ' => r#"(?:[ \t\r\n\u{a0}]|&nbsp;|</?[a-z][a-z0-9 ="-]*>|\{['"] ['"]\})+"#.to_owned(),
        '&' => "&(?:amp;)?".to_owned(),
        '\'' | '’' => r"(?:\\?'|’|&apos;|&#39;|&#x27;|&rsquo;)".to_owned(),
        '"' => r#"(?:\\?"|&quot;)"#.to_owned(),
        c => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    Regex::new(&format!(
        "(?i){}",
        tenure_core::text::normalize(value).chars().map(spell).collect::<String>()
    ))
    .ok()
}

/// A match of a value, with what stands around it.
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
            &text[text.floor_char_boundary(range.start.saturating_sub(REACH))..range.start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let all_before = &text[..range.start];
        let is_within = |open: &str, close: &str| {
            all_before.rfind(open).is_some_and(|at| !all_before[at..].contains(close))
        };
        let is_in_comment = pattern!(r"(?-u)(^|[\s;{])//|^\s*(/\*|# )").is_match(line)
            || is_within("<!--", "-->")
            || [" /*", "\n/*", "{/*"].iter().any(|open| is_within(open, "*/"));
        let after = &text[range.end..text.floor_char_boundary(range.end + REACH)];
        Self { value, found: &text[range], before, after, line, is_in_comment }
    }

    pub fn gives(&self, kind: Kind) -> Odds {
        match kind {
            _ if self.is_in_comment => Odds::No,
            Kind::Text => self.as_text(),
            Kind::WholeText if self.stands_alone() => self.as_text(),
            Kind::WholeText => Odds::No,
            Kind::Id | Kind::TestId => self.as_mark(kind),
        }
    }

    /// The attribute, key or variable whose string this is in.
    fn holder(&self) -> Option<(&str, bool)> {
        let found =
            pattern!(r#"(?-u:([\w:.@-]*\w)['"]?\s*([=:(,])\s*\{?\s*\\?)(?:['"`][^'"`<>]*)?$"#)
                .captures(self.line)?;
        Some((found.get(1)?.as_str(), &found[2] == "="))
    }

    fn as_text(&self) -> Odds {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_for_programs = self.holder().is_some_and(|(name, is_assigned)| {
            is_assigned && (names_a_test_id(name) || pattern!("(?i-u)^(id|class(Name)?|name|for|htmlFor|type|href|src|action|key|to|role|on[a-z]+)$").is_match(name))
                || pattern!(r"(?-u)^console\.|^log(ger)?\.|getElementBy|querySelector").is_match(name)
        });
        if is_for_programs
            || self.found.starts_with(is_word)
                && self.before.ends_with(|c| is_word(c) || "-./#@$<".contains(c))
        {
            return Odds::No;
        }
        // One word is also a name in code, unless it stands where text does.
        let is_one_word = self.found.chars().all(is_word);
        if is_one_word && !self.stands_as_text() {
            return Odds::No;
        }
        let goes_on = self.found.ends_with(is_word)
            && self.after.starts_with(|c| is_word(c) || is_one_word && "-/".contains(c));
        if goes_on { Odds::Perhaps } else { Odds::Yes }
    }

    fn stands_as_text(&self) -> bool {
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

    fn stands_alone(&self) -> bool {
        let is_in_case = self.found.chars().next() == self.value.chars().next();
        let (before, after) = (
            self.before.trim_end_matches([' ', '\t']),
            self.after.trim_start_matches([' ', '\t', '\\']),
        );
        is_in_case
            && (before.is_empty() || before.ends_with(['"', '\'', '`', '>', '}', '\n', ':', '=']))
            && (after.is_empty() || after.starts_with(['"', '\'', '`', '<', '{', '$', '\r', '\n']))
    }

    fn as_mark(&self, kind: Kind) -> Odds {
        let is_whole = self.found == self.value
            && !self.after.starts_with(|c: char| {
                c.is_alphanumeric()
                    || "-_ ".contains(c) && !self.before.ends_with(['=', '#'])
                    || "-_".contains(c)
            });
        // As in Pug or Haml.
        if is_whole && pattern!(r"(?-u)^\s*%?[a-z][a-z0-9]*(\.[\w-]+)*#$").is_match(self.line) {
            return if kind == Kind::Id { Odds::Yes } else { Odds::No };
        }
        if !is_whole || !self.before.ends_with(['"', '\'', '`', '=']) {
            return Odds::No;
        }
        let (name, is_assigned) = self.holder().unwrap_or_default();
        let reads = pattern!(r"(?-u)getElementBy|querySelector|ByTestId").is_match(name)
            || pattern!(r"\[[a-z-]+=\\?.?$").is_match(self.line);
        let is_other = pattern!(r"(?i-u)^(name|for|htmlFor|class(Name)?|type|href|value|key|label|title|placeholder|autocomplete|aria-[a-z]*)$").is_match(name);
        let is_plain_word = self.value.chars().all(|c| c.is_ascii_lowercase());
        match kind {
            _ if reads || is_other && is_assigned => Odds::No,
            Kind::TestId if names_a_test_id(name) => Odds::Yes,
            Kind::Id if names_a_test_id(name) => Odds::No,
            Kind::TestId if name == "id" && is_assigned => Odds::No,
            _ if name.to_ascii_lowercase().ends_with("id") || !is_plain_word && !is_other => {
                Odds::Yes
            }
            _ => Odds::Perhaps,
        }
    }
}

/// Whether this code may put the value together, as in `` `row-${id}` `` for `row-7`.
pub fn may_compose(code: &str, value: &str) -> bool {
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

    fn odds(value: &str, kind: Kind, code: &str) -> Odds {
        let found = finder(value)
            .unwrap()
            .find_iter(code)
            .map(|found| Occurrence::new(value, code, found.range()).gives(kind))
            .max();
        found.unwrap_or(Odds::No)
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
            assert_eq!(odds("Save", Kind::Text, code), Odds::Yes, "{code}");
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
            assert_eq!(odds("Save", Kind::Text, code), Odds::No, "{code}");
        }
        assert_eq!(
            odds("Don't stop & go", Kind::WholeText, "<p>Don&apos;t <b>stop</b>\n  &amp; go</p>"),
            Odds::Yes
        );
        assert_eq!(odds("Save", Kind::WholeText, "<b>Save all</b>"), Odds::No);
        assert_eq!(odds("保存", Kind::Text, "<b>保存する</b>"), Odds::Yes);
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
            assert_eq!(odds("email", Kind::Id, code), Odds::Yes, "{code}");
        }
        for code in [
            "<label for=\"email\"><input name=\"email\" type=\"email\" data-testid=\"email\" id=\"email-2\">",
            "document.getElementById('email')",
            "$('#email')",
        ] {
            assert_eq!(odds("email", Kind::Id, code), Odds::No, "{code}");
        }
        assert_eq!(
            odds("save-button", Kind::TestId, "export const IDS = { save: 'save-button' };"),
            Odds::Yes
        );
        assert_eq!(
            odds("save", Kind::TestId, "<b id=\"save\">; $('[data-testid=\"save\"]')"),
            Odds::No
        );
    }

    #[test]
    fn a_template_may_give_what_was_spelled_out() {
        assert!(
            may_compose("<li id={`row-${id}`}>", "row-7")
                && may_compose("<b>{{ count }} items</b>", "3 items")
        );
        assert!(!may_compose("<li id=\"row-8\">", "row-7"));
    }
}
