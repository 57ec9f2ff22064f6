//! Detects selectors that Playwright or the browser is sure to reject. Doubtful ones pass.

use super::selector::split_segments;
use crate::text::pattern;

#[derive(Debug, PartialEq, Eq)]
pub enum InvalidSelector {
    Syntax(String),
    /// An unknown selector engine, which a project may have registered.
    UnknownEngine(String),
}

const PLAYWRIGHT_PSEUDO_CLASSES: &str = "not is where has scope light visible text text-matches \
    text-is has-text above below right-of left-of near nth-match";

/// Pseudo-classes that some browser supports or soon will. Vendor-prefixed ones are not checked.
const CSS_PSEUDO_CLASSES: &str = "active active-view-transition active-view-transition-type any-link \
    autofill blank buffering checked closed current default defined dir disabled empty enabled \
    first-child first-of-type focus focus-visible focus-within fullscreen future has-slotted heading \
    host host-context hover in-range indeterminate interest-source interest-target invalid lang \
    last-child last-of-type link local-link modal muted nth-child nth-col nth-last-child \
    nth-last-col nth-last-of-type nth-of-type only-child only-of-type open optional out-of-range \
    past paused picture-in-picture placeholder-shown playing popover-open read-only read-write \
    required root seeking stalled state target target-after target-before target-current \
    target-within user-invalid user-valid valid visited volume-locked xr-overlay \
    before after first-letter first-line";

const ROLE_ATTRIBUTES: &str =
    "name description checked disabled expanded include-hidden level pressed selected";

const MAX_DEPTH: usize = 32;

type SyntaxResult = Result<(), String>;

pub fn check(selector: &str) -> Result<(), InvalidSelector> {
    for part in split_segments(selector).into_iter().map(|link| selector[link].trim()) {
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-+:*".contains(&c))
        };
        let is_quoted = |quote| part.len() > 1 && part.starts_with(quote) && part.ends_with(quote);
        let (engine, body) = match part.split_once('=') {
            Some((name, body)) if is_name(name.trim()) => {
                (name.trim().trim_start_matches('*'), body)
            }
            _ if is_quoted('"') || is_quoted('\'') => ("text", part),
            _ if part.trim_start_matches('(').starts_with("//") || part.starts_with("..") => {
                ("xpath", part)
            }
            _ => ("css", part),
        };
        match engine.trim_end_matches(":light") {
            "css" => {
                CssValidator { rest: body, depth: 0 }.validate().map_err(InvalidSelector::Syntax)?
            }
            "xpath" => check_xpath(body.trim()).map_err(InvalidSelector::Syntax)?,
            "role" => check_role(body).map_err(InvalidSelector::Syntax)?,
            "text" | "id" | "data-testid" | "data-test-id" | "data-test" | "nth" | "visible"
            | "_react" | "_vue" | "aria-ref" | "aria-template" => {}
            _ if engine.starts_with("internal:") => {}
            _ => return Err(InvalidSelector::UnknownEngine(engine.to_owned())),
        }
    }
    Ok(())
}

fn check_role(body: &str) -> SyntaxResult {
    check_balanced(body, true)?;
    match pattern!(r"^[a-z ]+\[ *([a-z-]+)").captures(body) {
        Some(first) if !ROLE_ATTRIBUTES.split(' ').any(|known| *known == first[1]) => {
            Err(format!("a role has no attribute {}", &first[1]))
        }
        _ => Ok(()),
    }
}

fn check_xpath(path: &str) -> SyntaxResult {
    check_balanced(path, false)?;
    match path {
        "" => Err("it is empty".into()),
        _ if path.len() > 1 && path.ends_with('/') => Err("it ends in a slash".into()),
        _ if path.ends_with("[]") => Err("it has an empty [ ]".into()),
        _ => Ok(()),
    }
}

/// With `has_escapes`, a backslash protects a quote, and a regular expression may hold anything.
fn check_balanced(text: &str, has_escapes: bool) -> SyntaxResult {
    let (mut open, mut chars) = (Vec::new(), text.chars());
    while let Some(c) = chars.next() {
        match (c, open.last()) {
            ('\\', _) if has_escapes => drop(chars.next()),
            (c, Some(last)) if c == *last => drop(open.pop()),
            (_, Some('"' | '\'')) => {}
            ('/', _) if has_escapes => return Ok(()),
            ('"' | '\'', _) => open.push(c),
            ('[', _) => open.push(']'),
            ('(', _) => open.push(')'),
            (']' | ')', _) => {
                return Err(open
                    .last()
                    .map_or(format!("a closing {c} has no opening bracket"), |last| {
                        missing_closer(*last)
                    }));
            }
            _ => {}
        }
    }
    open.last().map_or(Ok(()), |last| Err(missing_closer(*last)))
}

fn missing_closer(closer: char) -> String {
    format!("a closing {closer} is missing")
}

fn is_space(c: char) -> bool {
    c.is_ascii_whitespace()
}

fn starts_a_name(text: &str) -> bool {
    let is_start = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '\\') || !c.is_ascii();
    text.starts_with("--") || text.strip_prefix('-').unwrap_or(text).starts_with(is_start)
}

struct CssValidator<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> CssValidator<'a> {
    fn validate(&mut self) -> SyntaxResult {
        match self.rest.trim() {
            "" => return Err("it is empty".into()),
            text if text.starts_with("./") || text.starts_with('/') && !text.starts_with("/*") => {
                return Err(
                    "it is read as CSS; an XPath that does not start with // needs xpath= in front"
                        .into(),
                );
            }
            text if text.contains("/*") => return Ok(()),
            _ => {}
        }
        self.selector_list()?;
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        match self.rest.chars().next() {
            Some(c) => format!(
                "{c} is not expected in {}",
                crate::text::quoted(crate::text::truncate(self.rest, 20))
            ),
            None => "it ends too early".into(),
        }
    }

    fn eat(&mut self, any: &str) -> bool {
        let rest = self.rest.strip_prefix(|c| any.contains(c));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches(is_space);
    }

    fn eat_name(&mut self) -> &'a str {
        let whole = self.rest;
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| {
                c.is_ascii_alphanumeric() || matches!(c, '_' | '-') || !c.is_ascii()
            });
            match pattern!(r"(?s)^\\(?:[0-9a-fA-F]{1,6}[ \t\n]?|.|$)") {
                _ if !self.rest.starts_with('\\') => {
                    return &whole[..whole.len() - self.rest.len()];
                }
                escape => {
                    self.rest = &self.rest[escape.find(self.rest).map_or(1, |found| found.end())..]
                }
            }
        }
    }

    /// Consumes a quoted string, if one is next. In CSS, the end of input closes a string.
    fn eat_string(&mut self) -> bool {
        let mut chars = self.rest.chars();
        let Some(quote) = chars.next().filter(|c| matches!(c, '"' | '\'')) else { return false };
        while let Some(c) = chars.next().filter(|c| *c != quote) {
            if c == '\\' {
                chars.next();
            }
        }
        self.rest = chars.as_str();
        true
    }

    fn selector_list(&mut self) -> SyntaxResult {
        loop {
            self.skip_space();
            if self.depth > 0 && self.rest.starts_with(|c: char| c.is_ascii_digit()) {
                self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            } else if self.depth == 0 || !self.eat_string() {
                self.complex_selector()?;
            }
            self.skip_space();
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn complex_selector(&mut self) -> SyntaxResult {
        let mut is_due = true;
        loop {
            self.skip_space();
            is_due |= self.eat(">+~");
            self.skip_space();
            if !std::mem::take(&mut is_due)
                && (self.rest.is_empty() || self.rest.starts_with([',', ')']))
            {
                return Ok(());
            }
            self.compound_selector()?;
        }
    }

    fn compound_selector(&mut self) -> SyntaxResult {
        let before = self.rest;
        while self.rest.starts_with(|c| !is_space(c) && !">+~,)".contains(c)) {
            if self.eat("#.") {
                if !starts_a_name(self.rest) {
                    return Err(
                        "an id or a class must start with a letter; use [id=\"…\"] for any other"
                            .into(),
                    );
                }
                self.eat_name();
            } else if self.eat("[") {
                self.attribute()?;
            } else if self.eat(":") {
                self.pseudo_class()?;
            } else if !self.eat("*") && (!starts_a_name(self.rest) || self.eat_name().is_empty()) {
                return Err(self.unexpected());
            }
        }
        if self.rest.len() == before.len() { Err(self.unexpected()) } else { Ok(()) }
    }

    fn attribute(&mut self) -> SyntaxResult {
        self.skip_space();
        while self.eat("*|") {}
        if !starts_a_name(self.rest) {
            return Err(self.unexpected());
        }
        self.eat_name();
        self.skip_space();
        if self.eat("~|^$*") && !self.rest.starts_with('=') {
            return Err(self.unexpected());
        }
        let has_value = self.eat("=");
        self.skip_space();
        let is_bare = has_value && !self.eat_string();
        let is_name = is_bare && starts_a_name(self.rest) && !self.eat_name().is_empty();
        self.skip_space();
        if has_value && self.eat("iIsS") {
            self.skip_space();
        }
        match () {
            () if !self.rest.contains(']') => Err(missing_closer(']')),
            () if is_bare == is_name && self.eat("]") => Ok(()),
            () if is_bare => Err("an attribute's value needs quotes here".into()),
            () => Err(self.unexpected()),
        }
    }

    fn pseudo_class(&mut self) -> SyntaxResult {
        if !starts_a_name(self.rest) {
            return Err(self.unexpected());
        }
        let name = self.eat_name();
        let is_among = |names: &str| names.split(' ').any(|each| each.eq_ignore_ascii_case(name));
        if !is_among(CSS_PSEUDO_CLASSES)
            && !is_among(PLAYWRIGHT_PSEUDO_CLASSES)
            && !name.starts_with('-')
            && !name.contains('\\')
        {
            return Err(format!("neither CSS nor Playwright has :{name}"));
        }
        if !self.eat("(") {
            return Ok(());
        }
        if is_among(PLAYWRIGHT_PSEUDO_CLASSES) && self.depth < MAX_DEPTH {
            self.skip_space();
            if name.contains("text") && !self.rest.starts_with(['"', '\'']) {
                return Err(format!(":{name}() takes a text in quotes"));
            }
            self.depth += 1;
            self.selector_list()?;
            self.depth -= 1;
        } else if name.starts_with("nth-")
            && !pattern!(r"^\s*([-+0-9nN]|(?i-u:odd|even))").is_match(self.rest)
        {
            return Err(format!(":{name}() takes a number"));
        } else {
            self.skip_arguments();
        }
        match self.eat(")") {
            true => Ok(()),
            false if self.rest.is_empty() => Err(missing_closer(')')),
            false => Err(self.unexpected()),
        }
    }

    fn skip_arguments(&mut self) {
        let mut depth = 0usize;
        while let Some(c) = self.rest.chars().next().filter(|c| *c != ')' || depth > 0) {
            if !self.eat_string() && self.eat_name().is_empty() {
                depth = depth + usize::from(c == '(') - usize::from(c == ')');
                self.rest = &self.rest[c.len_utf8()..];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_gets_an_answer(selector in r#"(xpath=|role=|//)?([a-cé1#.:\[\]()"'\\/=*,+~> -]|>>|:is\(|:lang\(){0,24}"#) {
            let padded = format!(" {selector} ");
            prop_assert_eq!(super::check(&padded), super::check(&selector));
        }
    }
}
