//! URL helpers, and the ways in which a test can match a URL.

use url::Url;

use crate::locator::{JsRegex, TextMatch};
use crate::text::lexicon::SEARCH;
use crate::text::{self, js, pattern, volatile};

/// The base URL itself. "/" would leave an app that is served under a path.
pub const HOME: &str = "./";

/// Path, query and fragment. Relative URLs come back as they are.
pub fn relative(url: &str) -> String {
    match pattern!(r"^(?i)https?://[^/?#]*").find(url) {
        Some(origin) if url[origin.end()..].starts_with('/') => url[origin.end()..].to_owned(),
        Some(origin) => format!("/{}", &url[origin.end()..]),
        None => url.to_owned(),
    }
}

pub fn path(url: &str) -> String {
    relative(url).split(['?', '#']).next().unwrap_or_default().to_owned()
}

/// `http://host:port`, for a web URL.
pub fn origin(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

pub fn with_scheme(address: &str) -> String {
    let is_bare_host = pattern!(r"^(localhost|127\.0\.0\.1)(:\d+)?(/|$)").is_match(address);
    if is_bare_host { format!("http://{address}") } else { address.to_owned() }
}

pub fn is_local(origin: &str) -> bool {
    match Url::parse(origin).ok().as_ref().and_then(Url::host) {
        Some(url::Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Agents write `localhost` and `127.0.0.1` for the same server.
pub fn same_app(left: &str, right: &str) -> bool {
    let port = |origin| Url::parse(origin).ok().and_then(|url| url.port_or_known_default());
    left == right || (is_local(left) && is_local(right) && port(left) == port(right))
}

/// An app's API is often on another port or subdomain; analytics are on another site.
pub fn same_site(address: &str, origin: &str) -> bool {
    (is_local(address) && is_local(origin)) || site(address) == site(origin)
}

/// The registrable domain, by the public suffix list. As in browsers, the last label of an intranet
/// name counts as its suffix, and an IP address or a name of one label is a site of its own.
fn site(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let host = url.host_str()?.trim_end_matches('.');
    let domain = url.domain().and_then(|_| psl::domain_str(host));
    Some(domain.unwrap_or(host).to_owned())
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UrlMatch {
    /// The whole URL after the origin.
    Exact(String),
    /// This path, with any query.
    Path(String),
    Contains(String),
    Pattern(JsRegex),
}

impl UrlMatch {
    /// A match for `to` that excludes `from` and holds on any run: generated path segments and
    /// query values become wildcards. `None` if only those changed.
    pub fn from_navigation(
        from: &str,
        to: &str,
        is_private: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        origin(to).filter(|_| from != to)?;
        let (address, path) = (relative(to), path(to));
        let varies = |segment: &str| volatile::looks_generated(segment) || is_private(segment);
        let segments = |part: &str| {
            let to_regex = |segment: &str| match segment {
                _ if !varies(segment) => js::escape_regex(segment),
                _ if segment.bytes().all(|b| b.is_ascii_digit()) => r"\d+".to_owned(),
                _ => "[^/]+".to_owned(),
            };
            part.split('/').map(to_regex).collect::<Vec<_>>().join(r"\/")
        };
        let rest = &address[path.len()..];
        let (query, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (route, route_query) = fragment.split_once('?').unwrap_or((fragment, ""));
        let by_path = match (path.split('/').any(varies), rest.is_empty()) {
            (false, true) => Self::Exact(path.clone()),
            (false, false) => Self::Path(path.clone()),
            (true, true) => Self::Pattern(JsRegex::new(segments(&path) + "$")),
            (true, false) => Self::Pattern(JsRegex::new(segments(&path) + "[?#]")),
        };
        let by_route = (!route.is_empty()).then(|| match route.split('/').any(varies) {
            true => Self::Pattern(JsRegex::new(format!("#{}", segments(route)))),
            false => Self::Contains(format!("#{route}")),
        });
        let mut pairs =
            Vec::from_iter(query.trim_start_matches('?').split('&').chain(route_query.split('&')));
        let is_search = |name: &str| pattern!(&format!("(?i){SEARCH}")).is_match(name);
        pairs.sort_by_key(|pair| {
            !pair.split_once('=').is_some_and(|(name, value)| is_search(name) && !value.is_empty())
        });
        let by_query = pairs.into_iter().filter_map(|pair| {
            let (name, value) = pair.split_once('=')?;
            let is_wildcard = volatile::looks_generated(value) && value.len() > 2
                || value.len() > 40
                || is_private(value);
            Some(Self::Contains(if is_wildcard { format!("{name}=") } else { pair.to_owned() }))
        });
        std::iter::once(by_path).chain(by_route).chain(by_query).find(|url| !url.is_match(from))
    }

    /// Replaces the last segment of a path such as `/orders/kqzmwx` with a wildcard. `None` for a
    /// path of one segment, which would then match anything.
    pub fn with_any_last_segment(&self) -> Option<Self> {
        let (path, ending) = match self {
            Self::Exact(path) => (path, "$"),
            Self::Path(path) => (path, "[?#]"),
            _ => return None,
        };
        let (start, _) =
            path.trim_end_matches('/').rsplit_once('/').filter(|(start, _)| !start.is_empty())?;
        let slash = if path.ends_with('/') { r"\/" } else { "" };
        Some(Self::Pattern(JsRegex::new(format!(
            r"{}\/[^/]+{slash}{ending}",
            js::escape_regex(start)
        ))))
    }

    /// Parses user input: a substring, a glob or a regular expression, which may be invalid.
    pub fn parse(given: &str) -> Self {
        let relative = relative(given);
        // `.*` also occurs in globs such as `**/report.*`.
        let is_glob = relative.starts_with('*') || relative.contains("**");
        if pattern!(r"\\|\$$|\(\?[:=!<]").is_match(&relative)
            || !is_glob && pattern!(r"\.[*+]").is_match(&relative)
        {
            return Self::Pattern(JsRegex::new(pattern!(r"\\?/").replace_all(&relative, r"\/")));
        }
        let glob = relative.contains('*').then(|| Self::from_glob(&relative)).flatten();
        glob.unwrap_or(Self::Contains(relative))
    }

    /// As [`Self::parse`], but an invalid regular expression is an error.
    pub fn try_parse(given: &str) -> Result<Self, String> {
        let parsed = Self::parse(given);
        if let Self::Pattern(regex) = &parsed {
            regex.check()?;
        }
        Ok(parsed)
    }

    /// Converts a glob as `waitForURL` takes it. `None` if it cannot be converted to a pattern.
    pub fn from_glob(glob: &str) -> Option<Self> {
        let glob = relative(glob);
        if !glob.contains(['*', '{']) {
            return Some(Self::Exact(glob));
        }
        let to_regex =
            |part: &str| part.split('*').map(js::escape_regex).collect::<Vec<_>>().join("[^/]*");
        let source = glob.split("**").map(to_regex).collect::<Vec<_>>().join(".*") + "$";
        let source = source.trim_start_matches(".*").trim_end_matches(".*$");
        (!glob.contains('{') && !source.is_empty()).then(|| Self::Pattern(JsRegex::new(source)))
    }

    pub fn is_match(&self, url: &str) -> bool {
        match self {
            Self::Exact(address) => {
                let resolved = Url::parse(url).and_then(|base| base.join(address));
                resolved.is_ok_and(|resolved| resolved.as_str() == url)
            }
            Self::Path(expected) => path(url) == *expected,
            Self::Contains(part) => url.contains(part),
            Self::Pattern(pattern) => pattern.is_match(url),
        }
    }

    pub fn sentence(&self, negated: bool) -> String {
        let (subject, verbs, value) = match self {
            Self::Exact(address) => ("URL", ["is", "is not"], text::quoted(address)),
            Self::Path(path) => ("URL path", ["is", "is not"], text::quoted(path)),
            Self::Contains(part) => ("URL", ["contains", "does not contain"], text::quoted(part)),
            Self::Pattern(pattern) => {
                let source = pattern.source.trim_end_matches("[?#]").to_owned();
                let wording = TextMatch::Pattern(JsRegex { source, ..pattern.clone() }).describe();
                ("URL", ["matches", "does not match"], wording)
            }
        };
        format!("The {subject} {} {value}", verbs[usize::from(negated)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_navigation_has_wildcards_for_what_varies() {
        let navigate = |from: &str, to: &str| {
            let absolute = |address| format!("http://localhost:1{address}");
            let found =
                UrlMatch::from_navigation(&absolute(from), &absolute(to), |part| part == "hunter");
            assert!(found.iter().all(|url| url.is_match(&absolute(to))));
            found.map(|url| url.sentence(false)).unwrap_or_default()
        };
        assert_eq!(navigate("/login?next=/home", "/home"), r#"The URL is "/home""#);
        assert_eq!(navigate("/cart", "/orders/1042/"), r#"The URL matches "/orders/…/""#);
        assert_eq!(navigate("/list", "/list?q=tea"), r#"The URL contains "q=tea""#);
        assert_eq!(navigate("/in", "/in?pw=hunter"), r#"The URL contains "pw=""#);
        assert_eq!(navigate("/#/all", "/#/done"), r##"The URL contains "#/done""##);
        assert_eq!(navigate("/orders/1", "/orders/2"), "");
    }

    #[test]
    fn a_pattern_is_javascripts_and_never_a_glob() {
        for given in ["/admin/(?!login).*", "/admin/(?!login)", "**/admin/users.*"] {
            let url = UrlMatch::try_parse(given).unwrap();
            assert!(url.is_match("http://localhost/admin/users.html"), "{given}");
            assert!(!url.is_match("http://localhost/admin/login"), "{given}");
        }
        for given in ["/admin/(.*", r"**/orders/\d+", "/a[$"] {
            assert!(UrlMatch::try_parse(given).is_err(), "{given}");
        }
    }

    #[test]
    fn sites_go_by_the_public_suffix_list() {
        for (left, right, expected) in [
            ("api.shop.co.jp", "www.shop.co.jp:8443", true),
            ("tracker.co.jp", "shop.co.jp", false),
            ("ada.github.io", "bob.github.io", false),
            ("api.shop.com.", "shop.com", true),
            ("10.0.1.5", "192.168.1.5", false),
            ("10.0.1.5:81", "10.0.1.5", true),
            ("[fd00::1]", "[fd00::2]", false),
            ("api.localhost", "127.0.0.1:3000", true),
            ("api.shop.internal", "www.shop.internal", true),
            ("wiki:8080", "wiki", true),
            ("wiki", "stats", false),
        ] {
            let found = same_site(&format!("http://{left}/a"), &format!("http://{right}"));
            assert_eq!(found, expected, "{left} and {right}");
        }
    }

    #[test]
    fn globs_lose_their_origin() {
        let glob = |glob| UrlMatch::from_glob(glob).unwrap();
        assert_eq!(glob("http://localhost:3000/done"), UrlMatch::Exact("/done".into()));
        assert!(glob("**/orders/*").is_match("http://localhost/orders/7"));
        assert!(!glob("**/orders/*").is_match("http://localhost/orders/7/edit"));
    }
}
