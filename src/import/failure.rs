//! Reads from a call's error how far the call got.

use crate::code;
use crate::locator::Locator;
use crate::text::{self, pattern};

#[derive(Debug, PartialEq)]
pub enum Reach {
    /// It failed before it touched the page.
    Nothing,
    /// It never found this element, or could not use it. Earlier statements of the call did run.
    UpTo(Option<Locator>),
    Unknown,
}

pub fn reach(error: &str) -> Reach {
    let error = text::strip_ansi(error);
    let rejected = pattern!(
        r"(?i)Invalid arguments|invalid_type|Tool .* not found|SyntaxError|No open (pages|tabs)|does not handle the modal state|can only be used when|No dialog visible|net::ERR_"
    );
    let not_found = pattern!(
        r"Ref \w+ not found|does not match any|strict mode violation|Element is not an?|cannot be filled|Not a checkbox|Unknown key"
    );
    let acted =
        pattern!(r"action done|scheduled navigations|navigat(ing|ed) to|performing \w+ action\s*$");
    if rejected.is_match(&error) {
        Reach::Nothing
    } else if not_found.is_match(&error) || (error.contains("Call log:") && !acted.is_match(&error))
    {
        let sought = pattern!(
            r"(?m)(?:waiting for|violation:) ((?:getBy|locator).*?)(?: resolved to .*| to be \w+)?$"
        )
        .captures(&error);
        Reach::UpTo(sought.and_then(|found| code::parse_locator(&found[1])))
    } else {
        Reach::Unknown
    }
}

/// The first line of an error, without the values that it may quote.
pub fn headline(error: &str) -> String {
    let error = text::strip_ansi(error);
    let line = error.lines().find(|line| !line.trim().is_empty()).unwrap_or("no message");
    let line =
        if line.starts_with("Expected value") { "the field has another value" } else { line };
    text::excerpt(line.trim(), 160)
}
