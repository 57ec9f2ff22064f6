//! Turns `--expect-text`, `--expect-url`, `--forbid-text` and `--forbid-url` into checks.

use crate::flow::executed::Expectation;
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Check, State, Target};
use crate::locator::{Locator, TextMatch};

#[derive(Clone, Debug, Default)]
pub struct OracleFlags {
    pub expect_text: Vec<String>,
    pub expect_url: Vec<String>,
    pub forbid_text: Vec<String>,
    pub forbid_url: Vec<String>,
}

impl OracleFlags {
    pub fn is_empty(&self) -> bool {
        self.checks().is_empty()
    }

    pub fn checks(&self) -> Vec<Check<Target>> {
        let text = |state: State| {
            move |text: &String| {
                let target = Target {
                    in_any_frame: true,
                    ..Locator::text(TextMatch::Loose(text.clone())).into()
                };
                Check::That(target, state.clone())
            }
        };
        let address = |negated: bool| {
            move |given: &String| Check::Url { url: UrlMatch::parse(given), negated }
        };
        let expected = self
            .expect_url
            .iter()
            .map(address(false))
            .chain(self.expect_text.iter().map(text(State::SomeVisible)));
        let forbidden = self
            .forbid_url
            .iter()
            .map(address(true))
            .chain(self.forbid_text.iter().map(text(State::Hidden)));
        expected.chain(forbidden).collect()
    }

    /// An expected URL that equals the final path is asserted exactly, not as a substring:
    /// `/admin/` is also a substring of the sign-in page's URL.
    pub fn tighten_urls(
        flagged: &mut [Expectation],
        start: Option<&str>,
        before_last: &str,
        end: &str,
    ) {
        for flag in flagged {
            if let Check::Url { url: url @ UrlMatch::Contains(_), negated: false } = &mut flag.check
                && *url == UrlMatch::Contains(url::path(end))
            {
                let path = url::path(end);
                *url = if url::relative(end) == path {
                    UrlMatch::Exact(path.clone())
                } else {
                    UrlMatch::Path(path.clone())
                };
                flag.already_held.at_start = start.is_some_and(|start| url.is_match(start));
                flag.already_held.before_action = url.is_match(before_last);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_a_part_a_glob_or_a_regular_expression() {
        for given in
            ["/orders/7", "http://localhost:1/orders", "**/orders/*", r"/orders/\d+$", "orders/.*"]
        {
            assert!(UrlMatch::parse(given).is_match("http://localhost:2/orders/7"), "{given}");
            assert!(!UrlMatch::parse(given).is_match("http://localhost:2/cart"), "{given}");
        }
        assert!(UrlMatch::parse("/find?q=a+b").is_match("http://localhost:2/find?q=a+b"));
    }
}
