//! Regular expressions with JavaScript's syntax, flags and meaning.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

const MAX_CACHED: usize = 512;

type Compiled = Result<Rc<regress::Regex>, String>;

thread_local! {
    /// A pattern is usually matched against every element of a page in turn.
    static CACHE: RefCell<HashMap<JsRegex, Compiled>> = RefCell::default();
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JsRegex {
    pub source: String,
    pub flags: String,
}

impl JsRegex {
    /// The regex for `…` in a sentence, until a page shows what kind of value goes there.
    pub const GAP: &str = "(?:.+)";

    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), flags: String::new() }
    }

    /// Splits `/source/flags`, whether or not it is valid.
    pub fn from_literal(literal: &str) -> Option<Self> {
        let (source, flags) = literal.strip_prefix('/')?.rsplit_once('/')?;
        Some(Self { source: source.to_owned(), flags: flags.to_owned() })
    }

    /// Says why JavaScript would reject it, if it would.
    pub fn check(&self) -> Result<(), String> {
        let problem = |reason| format!("{self} is not a valid regular expression ({reason})");
        self.cached().map(drop).map_err(problem)
    }

    /// `None` if it is invalid.
    pub fn compile(&self) -> Option<Rc<regress::Regex>> {
        self.cached().ok()
    }

    /// An invalid pattern matches nothing.
    pub fn is_match(&self, text: &str) -> bool {
        let found = self.compile().and_then(|regex| regex.find(text));
        found.is_some_and(|found| found.start() == 0 || !self.flags.contains('y'))
    }

    fn cached(&self) -> Compiled {
        CACHE.with_borrow_mut(|cache| {
            if let Some(compiled) = cache.get(self) {
                return compiled.clone();
            }
            if cache.len() >= MAX_CACHED {
                cache.clear();
            }
            cache.entry(self.clone()).or_insert(self.build()).clone()
        })
    }

    fn build(&self) -> Compiled {
        let mut flags = regress::Flags::from(self.flags.as_str());
        let is_known = |flag| "dgimsuvy".contains(flag) && self.flags.matches(flag).count() == 1;
        if !self.flags.chars().all(is_known) || flags.unicode && flags.unicode_sets {
            return Err("invalid flags".to_owned());
        }
        flags.unicode |= flags.unicode_sets;
        let regex = regress::Regex::with_flags(&self.source, flags);
        regex.map(Rc::new).map_err(|error| error.to_string().to_lowercase())
    }
}

impl std::fmt::Display for JsRegex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "/{}/{}", self.source, self.flags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_as_javascript_does() {
        for (literal, matching, other) in [
            (r"/(?<!un)paid/i", "PAID", "unpaid"),
            (r"/(a|b)\1/", "bb", "ab"),
            (r"/^\W*\d$/", "é1", "٣"),
            (r"/^b.c$/ms", "a\nb\nc", "ab\nc"),
            (r"/b/y", "ba", "ab"),
            (r"/\p{L}/", "p{L}", "é"),
            (r"/[\p{L}--\u{61}]/v", "é", "a"),
            (r"/a\udb40\udc01/", "a\u{e0001}", "a"),
        ] {
            let regex = JsRegex::from_literal(literal).unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other), "{literal}");
        }
    }
}
