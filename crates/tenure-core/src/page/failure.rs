//! Classifies why a step of a test or a chain failed.

use super::requests::Request;
use crate::dom::Snapshot;
use crate::flow::url;
use crate::text::lexicon::SIGN_IN;
use crate::text::pattern;

/// What is known about a failed step. Any of it may be missing.
#[derive(Clone, Copy, Default)]
pub struct FailureEvidence<'a> {
    /// Playwright's error message.
    pub error: &'a str,
    pub failed_request: Option<&'a Request>,
    pub page: Option<&'a Snapshot>,
    /// The test signs in itself, so a sign-in form is no surprise.
    pub expects_sign_in: bool,
    pub is_loading: bool,
    /// The step's own short timeout ended while a timer was running.
    pub was_cut_short: bool,
    /// The page has the element, but does not show it.
    pub is_hidden: bool,
    /// What is missing is a text that the test asserts.
    pub is_asserted_text: bool,
    /// No element matches.
    pub is_missing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Network,
    SignedOut,
    StillLoading,
    Ambiguous,
    Missing,
    Hidden,
    ChangedExpectation,
    /// Time ran out with no sign of why.
    TimedOut,
    Other,
}

/// The words with which a chain reports a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureClass {
    Dom,
    Timing,
    Network,
}

impl FailureClass {
    pub fn label(self) -> &'static str {
        match self {
            Self::Dom => "DOM change",
            Self::Timing => "timing",
            Self::Network => "network and session",
        }
    }
}

impl From<FailureKind> for FailureClass {
    fn from(kind: FailureKind) -> Self {
        match kind {
            FailureKind::Network | FailureKind::SignedOut => Self::Network,
            FailureKind::StillLoading => Self::Timing,
            _ => Self::Dom,
        }
    }
}

impl FailureEvidence<'_> {
    /// The kind of failure, and what the page showed of it beyond the error message.
    ///
    /// A page that did not load properly explains anything that is missing from it, so that comes
    /// first. A hidden element shows that the page did load.
    pub fn classify(&self) -> (FailureKind, Option<String>) {
        if self.is_hidden {
            return (FailureKind::Hidden, None);
        }
        if let Some(request) = self.failed_request {
            return (FailureKind::Network, Some(request.describe()));
        }
        if pattern!(r"net::ERR_|NS_ERROR_|ECONNRE|ENOTFOUND|socket hang up").is_match(self.error) {
            return (FailureKind::Network, None);
        }
        if let Some(page) = self.page.filter(|page| !self.expects_sign_in && is_sign_in(page)) {
            let detail = format!("the app asks to sign in, at {}", url::path(&page.url));
            return (FailureKind::SignedOut, Some(detail));
        }
        if self.is_loading {
            return (FailureKind::StillLoading, Some("the page was still loading".to_owned()));
        }
        if self.was_cut_short {
            let detail = "the page still had a timer running".to_owned();
            return (FailureKind::StillLoading, Some(detail));
        }
        (self.kind_on_loaded_page(), None)
    }

    fn kind_on_loaded_page(&self) -> FailureKind {
        let error = self.error;
        let received_sign_in = pattern!(r"(?i)Received string: +.*(log-?in|sign-?in)");
        let is_blocked =
            pattern!("not enabled|not editable|intercepts pointer|did not find some options");
        if received_sign_in.is_match(error) && !error.contains(".not.") && !self.expects_sign_in {
            FailureKind::SignedOut
        } else if error.contains("strict mode violation") {
            FailureKind::Ambiguous
        } else if self.is_asserted_text {
            FailureKind::ChangedExpectation
        } else if self.is_missing || error.contains("element(s) not found") {
            FailureKind::Missing
        } else if error.contains("expect(") || error.contains("\nExpected") {
            FailureKind::ChangedExpectation
        } else if error.contains("element is not visible") {
            FailureKind::Hidden
        } else if pattern!(r"(?i)timeout.* exceeded").is_match(error) && !is_blocked.is_match(error)
        {
            FailureKind::TimedOut
        } else {
            FailureKind::Other
        }
    }
}

/// Whether the page asks for a password, and says that it is for signing in.
fn is_sign_in(page: &Snapshot) -> bool {
    let words = pattern!(&format!("(?i){SIGN_IN}|session"));
    let nodes = || page.nodes.iter();
    let says_so = words.is_match(&url::path(&page.url))
        || nodes()
            .any(|node| matches!(&*node.role, "heading" | "button") && words.is_match(&node.name));
    says_so && nodes().any(|node| node.attribute("type") == Some("password") && !node.unseen)
}

#[cfg(test)]
mod tests {
    use FailureKind::*;

    use super::*;
    use crate::dom::Node;

    #[test]
    fn an_error_message_alone_gives_a_kind_and_a_class() {
        for (error, kind, class) in [
            ("page.goto: net::ERR_CONNECTION_REFUSED", Network, "network and session"),
            ("expect(page).toHaveURL\nReceived string: /login", SignedOut, "network and session"),
            (
                "expect(page).not.toHaveURL\nReceived string: /login",
                ChangedExpectation,
                "DOM change",
            ),
            ("expect(locator): strict mode violation", Ambiguous, "DOM change"),
            ("expect(locator): element(s) not found", Missing, "DOM change"),
            ("Timeout 5ms exceeded\nelement is not visible", Hidden, "DOM change"),
            ("Timeout 5ms exceeded\nelement is not enabled", Other, "DOM change"),
            ("Timeout 5ms exceeded", TimedOut, "DOM change"),
        ] {
            let evidence = FailureEvidence { error, ..FailureEvidence::default() };
            assert_eq!(evidence.classify(), (kind, None), "{error}");
            assert_eq!(FailureClass::from(kind).label(), class);
        }
    }

    #[test]
    fn the_state_of_the_page_explains_a_missing_element() {
        let attributes = [("type".to_owned(), "password".to_owned())].into();
        let form = Snapshot::new("/login".into(), vec![Node { attributes, ..Node::default() }]);
        let request = Request { method: "GET".into(), url: "/cart".into(), ..Request::default() };
        let mut evidence = FailureEvidence { is_missing: true, ..FailureEvidence::default() };
        assert_eq!(evidence.classify().0, Missing);
        evidence.is_asserted_text = true;
        assert_eq!(evidence.classify().0, ChangedExpectation);
        evidence.is_loading = true;
        assert_eq!(evidence.classify().0, StillLoading);
        evidence.page = Some(&form);
        assert_eq!(evidence.classify().0, SignedOut);
        evidence.expects_sign_in = true;
        assert_eq!(evidence.classify().0, StillLoading);
        evidence.failed_request = Some(&request);
        assert_eq!(evidence.classify(), (Network, Some("GET /cart got no answer".to_owned())));
        evidence.is_hidden = true;
        assert_eq!(evidence.classify().0, Hidden);
    }
}
