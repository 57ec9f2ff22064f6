//! A request as a baseline stores it: its method, its path with ids blanked, the keys of its query
//! and body, and short constant values. It keeps no other value.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::flow::url::same_site;
use crate::secrets::{is_password_label, is_secret_name};
use crate::text::{checksum, pattern, volatile};

/// Stands for the value that the step entered.
pub const ENTERED: &str = "<entered>";
/// Stands for a body that cannot be read, so that two such requests cannot be told apart.
const UNREADABLE: &str = "<unreadable>";
const MAX_CONSTANT_LENGTH: usize = 40;
const MAX_PARTS: usize = 200;

/// Something that a page sent, as a worker reports it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sent {
    /// An HTTP method, `WS` for a WebSocket's message, `CONNECT` for a new socket or worker, or
    /// `VIEW` for a change of the address that loads no document.
    pub method: String,
    pub url: String,
    /// Playwright's resource type.
    pub kind: String,
    /// It loads a tab's main frame.
    pub is_page: bool,
    pub content_type: String,
    /// `None` if it has a body that is not text.
    pub body: Option<String>,
    /// The address of the page that the test was on.
    pub site: String,
    /// The last action, key press or navigation that the test had begun. Later ones are higher.
    pub step: u64,
    /// That step was a navigation, so the page sent this by itself.
    pub is_loading: bool,
}

impl Sent {
    /// Whether it says anything about what a step did. Pictures, scripts, other sites' traffic and
    /// a socket's heartbeat do not.
    pub fn is_telling(&self) -> bool {
        let is_asset = matches!(
            &*self.kind,
            "image" | "media" | "font" | "stylesheet" | "script" | "manifest"
        ) || self.method == "GET"
            && pattern!(r"\.(ico|svg|png|woff2?)$").is_match(&self.url);
        let is_heartbeat = self.method == "WS"
            && self.body.as_ref().is_some_and(|it| it.bytes().all(|b| b.is_ascii_digit()));
        !is_asset && !is_heartbeat && (self.is_page || self.is_to_own_site())
    }

    fn is_to_own_site(&self) -> bool {
        let address = pattern!("^ws").replace(&self.url, "http");
        !self.site.starts_with("http") || same_site(&address, &self.site)
    }

    pub fn only_reads(&self) -> bool {
        let body = self.body.as_deref().unwrap_or_default();
        matches!(&*self.method, "GET" | "HEAD" | "OPTIONS" | "VIEW")
            || self.method == "POST" && super::graphql::is_query(&self.content_type, body)
    }
}

/// The values that are not constants, however short they are.
#[derive(Clone, Debug, Default)]
pub struct TestValues {
    /// What this step entered.
    pub entered: Vec<String>,
    /// What the test has typed or generated.
    pub typed: Vec<String>,
}

/// Written as `POST /posts/* status=draft title`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The method and the path.
    pub route: String,
    /// Each is a key, or `key=value`.
    pub parts: BTreeSet<String>,
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.route)?;
        self.parts.iter().try_for_each(|part| write!(f, " {part}"))
    }
}

impl Signature {
    pub fn parse(text: &str) -> Self {
        let mut words = text.split(' ');
        let route = words.by_ref().take(2).collect::<Vec<_>>().join(" ");
        Self { route, parts: words.map(str::to_owned).collect() }
    }

    pub fn of(sent: &Sent, values: &TestValues) -> Self {
        let mut reader = PartReader { values, parts: BTreeSet::new() };
        let mut path = String::new();
        if let Ok(url) = Url::parse(&sent.url) {
            // An app may keep its route in the fragment.
            let fragment =
                url.fragment().filter(|_| sent.method == "VIEW").map(|it| format!("#{it}"));
            let mut whole = format!("{}{}", url.path(), fragment.unwrap_or_default());
            // An entered path spans several segments.
            for value in
                values.entered.iter().filter(|value| value.len() > 1 && value.contains('/'))
            {
                whole = whole.replace(value, &format!("/{ENTERED}"));
            }
            let segments = whole.split('?').next().unwrap_or_default().split('/');
            path =
                segments.map(|segment| values.blank_segment(segment)).collect::<Vec<_>>().join("/");
            if !sent.is_to_own_site() {
                path = format!("//{}{path}", url.host_str().unwrap_or_default());
            }
            // A socket's query belongs to its connection, and not to one message.
            for (key, value) in url.query_pairs().filter(|_| sent.method != "WS") {
                reader.add_text(&key, &value);
            }
        }
        reader.add_body(sent);
        Self {
            route: format!("{} {path}", sent.method),
            parts: reader.parts.into_iter().take(MAX_PARTS).collect(),
        }
    }

    pub fn is_readable(&self) -> bool {
        !self.parts.contains(UNREADABLE)
    }

    pub fn has_entered_value(&self) -> bool {
        self.route.contains(ENTERED) || self.parts.iter().any(|part| part.ends_with(ENTERED))
    }

    /// Whether it has these parts, and no further constant under their keys.
    pub fn has_exactly(&self, parts: &BTreeSet<String>) -> bool {
        let key = |part: &'_ String| part.split_once('=').map(|(key, _)| key.to_owned());
        let is_further = |own: &&String| {
            !own.ends_with('=')
                && parts.iter().any(|it| key(it) == key(own) && !it.ends_with(ENTERED))
        };
        parts.is_subset(&self.parts)
            && self.parts.iter().filter(is_further).all(|own| parts.contains(own))
    }

    /// Whether it has the same route, and no other constant under a key that both have. A form may
    /// gain and lose fields.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        let is_contradicted = |part: &&String| {
            let Some((key, _)) = part.split_once('=') else { return false };
            !other.parts.contains(*part)
                && other.parts.iter().any(|it| it.split_once('=').is_some_and(|it| it.0 == key))
        };
        self.route == other.route && !self.parts.iter().any(|part| is_contradicted(&part))
    }
}

impl TestValues {
    fn blank_segment<'a>(&self, segment: &'a str) -> &'a str {
        let decoded = url::form_urlencoded::parse(segment.as_bytes()).next().unwrap_or_default().0;
        match &*decoded {
            "" | ENTERED => segment,
            text if self.entered.iter().any(|value| value == text) => ENTERED,
            text if self.is_typed(text) || is_generated(text) => "*",
            _ => segment,
        }
    }

    fn is_typed(&self, text: &str) -> bool {
        self.typed.iter().any(|value| value == text || value.len() > 3 && text.contains(value))
    }
}

/// A name such as `markAllRead` is none.
fn is_generated(text: &str) -> bool {
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    text.chars().count() > MAX_CONSTANT_LENGTH
        || has_digit
            && (text.len() > 16
                || volatile::looks_generated(text)
                || !volatile::tokens(text).is_empty())
}

struct PartReader<'a> {
    values: &'a TestValues,
    parts: BTreeSet<String>,
}

impl PartReader<'_> {
    fn add_body(&mut self, sent: &Sent) {
        let is_multipart = sent.content_type.starts_with("multipart/");
        // socket.io puts a number before each message.
        let body = sent.body.as_deref().map(|body| match &*sent.method {
            "WS" => body.trim_start_matches(|c: char| c.is_ascii_digit()),
            _ => body,
        });
        match body {
            Some("") if !is_multipart => {}
            Some(body) if is_multipart && !body.is_empty() => {
                let field =
                    pattern!(r#"(?s); name="([^"]*)"([^\r]*)(?:\r\n[^\r]+)*\r\n\r\n(.*?)\r\n--"#);
                for found in field.captures_iter(body) {
                    let is_file = found[2].contains("filename");
                    self.add(
                        &found[1],
                        (!is_file).then(|| self.constant(&found[1], &found[3])).flatten(),
                    );
                }
            }
            Some(body) if let Some(json) = parse_structure(body) => self.add_json("", &json),
            Some(body) if pattern!(r"^[^\s=<&]+=\S*$").is_match(body) => {
                url::form_urlencoded::parse(body.as_bytes())
                    .for_each(|(key, value)| self.add_text(&key, &value));
            }
            Some(body)
                if !body.is_empty()
                    && let Some(constant) = self.constant("body", body) =>
            {
                self.add("body", Some(constant));
            }
            _ => drop(self.parts.insert(UNREADABLE.to_owned())),
        }
    }

    fn add_json(&mut self, key: &str, value: &Value) {
        match value {
            Value::Object(fields) => {
                for (name, field) in fields {
                    let name = if is_generated(name) { "*" } else { name };
                    self.add_json(format!("{key}.{name}").trim_start_matches('.'), field);
                }
            }
            Value::Array(items) => {
                items.iter().for_each(|item| self.add_json(&format!("{key}[]"), item))
            }
            Value::String(text) => self.add_text(key, text),
            other => self.add_text(key, &other.to_string()),
        }
    }

    fn add_text(&mut self, key: &str, text: &str) {
        // A GraphQL document is known by its first field, whether or not its operation has a name.
        let operation =
            pattern!(r"(?m)^\s*(query|mutation|subscription)\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)");
        match (parse_structure(text), operation.captures(text)) {
            (Some(json), _) => self.add_json(key, &json),
            (_, Some(found)) => self.add(key, Some(format!("{}:{}", &found[1], &found[2]))),
            _ => self.add(key, self.constant(key, text)),
        }
    }

    fn add(&mut self, key: &str, value: Option<String>) {
        let key = pattern!(r"\d{3,}")
            .replace_all(key, "*")
            .replace(|c: char| c == '=' || c.is_whitespace(), "_");
        self.parts.insert(value.map_or(key.clone(), |value| format!("{key}={value}")));
    }

    fn constant(&self, key: &str, text: &str) -> Option<String> {
        let is_id = pattern!(r"(^|[._\[-])(?i:u?u?ids?|pk|ref|seq)[\[\]]*$|[a-z]Ids?[\[\]]*$")
            .is_match(key);
        let is_private = is_secret_name(key) || is_password_label(key);
        match text {
            _ if self.values.entered.iter().any(|value| !value.is_empty() && value == text) => {
                Some(ENTERED.to_owned())
            }
            _ if is_private || self.values.is_typed(text) => None,
            _ if pattern!(r"^-?\d{1,2}(\.\d+)?$").is_match(text) => {
                (!is_id).then(|| text.to_owned())
            }
            _ if is_generated(text) => None,
            _ if pattern!(r"^([a-z][\w.-]*|[A-Z_]+)?$").is_match(text) => Some(text.to_owned()),
            // It may be a person's name as well as a button's value.
            _ => Some(format!("#{}", checksum(text))),
        }
    }
}

fn parse_structure(text: &str) -> Option<Value> {
    text.starts_with(['{', '[']).then(|| serde_json::from_str(text).ok()).flatten()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn signature(method: &str, path: &str, content_type: &str, body: Option<&str>) -> Signature {
        let sent = Sent {
            method: method.into(),
            url: format!("https://app.test{path}"),
            content_type: content_type.into(),
            body: body.map(str::to_owned),
            ..Sent::default()
        };
        Signature::of(&sent, &TestValues { entered: vec!["Oslo".into()], typed: vec!["bo".into()] })
    }

    #[test]
    fn it_keeps_keys_and_constants_and_no_other_value() {
        let multipart = "--x\r\nContent-Disposition: form-data; name=\"mode\"\r\n\r\ndraft\r\n--x\r\n\
            Content-Disposition: form-data; name=\"scan\"; filename=\"a\"\r\nContent-Type: text/plain\r\n\r\nhi\r\n--x--";
        for (method, path, content_type, body, expected) in [
            (
                "GET",
                "/trips/4711/legs?sort=date&_=1735689600",
                "",
                "",
                "GET /trips/*/legs _ sort=date",
            ),
            (
                "POST",
                "/trips",
                "",
                "city=Oslo&user=bo&trip_id=7&seats=2&csrf_token=abc",
                "POST /trips city=<entered> csrf_token seats=2 trip_id user",
            ),
            (
                "PUT",
                "/trips/7",
                "",
                r#"{"trip":{"state":"OPEN","tags":["a"],"paid":true}}"#,
                "PUT /trips/* trip.paid=true trip.state=OPEN trip.tags[]=a",
            ),
            (
                "POST",
                "/graphql",
                "",
                r#"{"query":"mutation($a: ID) { x: cancelTrip(id: $a) }"}"#,
                "POST /graphql query=mutation:cancelTrip",
            ),
            (
                "WS",
                "/live?sid=x",
                "",
                r#"42["book",{"data":"{\"seat\":\"aisle\"}"}]"#,
                "WS /live [].data.seat=aisle []=book",
            ),
            (
                "POST",
                "/scans",
                "multipart/form-data; boundary=x",
                multipart,
                "POST /scans mode=draft scan",
            ),
            ("VIEW", "/#/trips/9", "", "", "VIEW /#/trips/*"),
        ] {
            assert_eq!(signature(method, path, content_type, Some(body)).to_string(), expected);
        }
    }

    #[test]
    fn a_name_is_compared_but_not_stored() {
        let of = |body| signature("POST", "/", "", Some(body)).to_string();
        assert_ne!(of("commit=Keep+it"), of("commit=Drop+it"));
        assert!(!of("owner=Ingrid").contains("Ingrid"));
    }

    #[test]
    fn a_body_that_cannot_be_read_says_so() {
        assert!(!signature("POST", "/", "", None).is_readable());
        assert!(!signature("POST", "/", "multipart/form-data", Some("")).is_readable());
        assert!(!signature("POST", "/", "", Some(&"<call/> ".repeat(9))).is_readable());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn it_is_read_back_as_it_was_written(path in "[a-z0-9/%? =&é]{0,16}", body in r#"[a-zA-Z0-9=&{}":, é\n]{0,24}"#) {
            let written = signature("POST", &format!("/{path}"), "", Some(&body));
            prop_assert_eq!(Signature::parse(&written.to_string()), written);
        }
    }
}
