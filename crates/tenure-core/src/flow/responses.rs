//! Finds the request by which a step saves something, and the responses that a test waits for.

use super::executed::{ExecutedStep, StepRequest};
use super::url::{self, UrlMatch};
use super::{Action, ElementAction, sign_in};
use crate::locator::{JsRegex, TextMatch};
use crate::text::lexicon::TELEMETRY;
use crate::text::{js, pattern, volatile};

/// A request, described so that it is found again on any run.
#[derive(Clone, Debug, PartialEq)]
pub struct ResponseMatch {
    pub method: String,
    /// `Contains` or `Pattern`.
    pub path: UrlMatch,
    /// A GraphQL operation's name, since all of those share one path.
    pub operation: Option<String>,
    /// The status in the replay.
    pub status: u16,
    /// Whether a test that waits for it also asserts that it went as in the replay.
    pub asserts_status: bool,
}

impl ResponseMatch {
    /// `earlier` has the same step's requests in an earlier replay. `None` if it is not among them.
    fn new(request: &StepRequest, earlier: Option<&[StepRequest]>) -> Option<Self> {
        let path = url::path(&request.url);
        let other = match earlier {
            Some(earlier) => url::path(&closest(request, earlier)?.url),
            None => path.clone(),
        };
        let pairs = path.split('/').zip(other.split('/'));
        let source =
            pairs.map(|(own, other)| segment_regex(own, other)).collect::<Vec<_>>().join(r"\/");
        let is_plain = source == js::escape_regex(&path);
        Some(Self {
            method: request.method.clone(),
            path: if is_plain {
                UrlMatch::Contains(path)
            } else {
                UrlMatch::Pattern(JsRegex::new(source))
            },
            operation: operation(request),
            status: request.status?,
            asserts_status: false,
        })
    }

    /// `POST "/orders/…/pay"`
    pub fn describe(&self) -> String {
        let path = match &self.path {
            UrlMatch::Pattern(pattern) => TextMatch::Pattern(pattern.clone()),
            UrlMatch::Exact(path) | UrlMatch::Path(path) | UrlMatch::Contains(path) => {
                TextMatch::Exact(path.clone())
            }
        };
        format!("{} {}", self.method, path.describe())
    }
}

/// A script's name keeps its stem, since only its hash changes with each build.
fn segment_regex(own: &str, other: &str) -> String {
    let is_random = |part: &str| volatile::looks_generated(part) || volatile::looks_random(part);
    if let Some(found) = pattern!(r"^([\w-]+)[-.]([\w-]{8,})(\.m?js)$").captures(own)
        && (is_random(&found[2]) || found[2].contains(char::is_uppercase))
    {
        return format!(r"{}[-.][\w-]+\{}", js::escape_regex(&found[1]), &found[3]);
    }
    if own == other && !is_random(own) { js::escape_regex(own) } else { "[^/]+".to_owned() }
}

fn operation(request: &StepRequest) -> Option<String> {
    let named = pattern!(r#""operationName"\s*:\s*"(\w+)"|"query"\s*:\s*"(?:\s|\\n)*(mutation)\b"#);
    let found = named.captures_iter(&request.body).min_by_key(|found| found.get(1).is_none())?;
    Some(found.get(1).or(found.get(2))?.as_str().to_owned())
}

/// The one of `others` that is the same request, but perhaps for an id in its path.
fn closest<'a>(request: &StepRequest, others: &'a [StepRequest]) -> Option<&'a StepRequest> {
    let path = url::path(&request.url);
    let differences = |other: &StepRequest| {
        let other_path = url::path(&other.url);
        let is_alike = other.method == request.method
            && operation(other) == operation(request)
            && other_path.matches('/').count() == path.matches('/').count();
        let pairs = path.split('/').zip(other_path.split('/'));
        is_alike.then(|| pairs.filter(|(own, other)| own != other).count())
    };
    // A read's path that differs is most often another read.
    let limit = if request.method == "GET" { 0 } else { (path.matches('/').count() / 2).min(2) };
    let near = others.iter().filter_map(|other| Some((differences(other)?, other)));
    near.filter(|(count, _)| *count <= limit)
        .min_by_key(|(count, _)| *count)
        .map(|(_, other)| other)
}

pub fn is_same_request(one: &StepRequest, other: &StepRequest) -> bool {
    one.method == other.method
        && url::path(&one.url) == url::path(&other.url)
        && operation(one) == operation(other)
}

/// Whether a request's body has this text, however it is encoded.
pub fn carries(request: &StepRequest, text: &str) -> bool {
    let plain = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let line = plain(text.lines().next().unwrap_or_default());
    let pairs = ::url::form_urlencoded::parse(request.body.as_bytes());
    let decoded: String = pairs.map(|(key, value)| key.into_owned() + &value).collect();
    line.chars().count() > 2 && plain(&decoded).contains(&line)
}

/// The write that the step at `index` is for. Pages also send writes when they load, to report on
/// their users, and to read data; those are not the step's own.
pub fn own_write(steps: &[ExecutedStep], index: usize) -> Option<&StepRequest> {
    use ElementAction::{Focus, Hover};
    let step = &steps[index];
    if !step.action.is_interaction()
        || matches!(step.action, Action::Tab(_) | Action::On(_, Hover | Focus))
    {
        return None;
    }
    let has_typed_text = |write: &StepRequest| {
        steps[..=index]
            .iter()
            .filter_map(|done| done.action.typed_text())
            .any(|it| carries(write, it))
    };
    let is_sent_on_load = |write: &StepRequest| {
        let mut all = steps.iter().flat_map(|done| &done.effect.writes);
        all.any(|other| other.after_navigation && is_same_request(write, other))
    };
    let telemetry = pattern!(&format!("(?i)(^|[^a-z]){TELEMETRY}([^a-z]|$)"));
    let own = step.effect.writes.iter().filter(|write| {
        let is_incidental = write.in_background
            && (telemetry.is_match(&url::path(&write.url)) || is_sent_on_load(write));
        let is_telling =
            write.method != "POST" || has_typed_text(write) && !step.effect.loaded_page;
        !is_incidental || is_telling || !write.after_navigation && has_typed_text(write)
    });
    own.min_by_key(|write| (write.after_navigation, !has_typed_text(write), write.method == "POST"))
}

/// Like [`own_write`], but not for typing, whose requests mostly validate or preview.
pub fn submitted_write(steps: &[ExecutedStep], index: usize) -> Option<&StepRequest> {
    own_write(steps, index).filter(|_| steps[index].action.typed_text().is_none())
}

/// Gives each step its write, and the response that it waits for or may need to. Only requests
/// that an `earlier` replay sent too are relied on.
pub fn plan_waits(steps: &mut [ExecutedStep], earlier: Option<&[ExecutedStep]>) {
    let signed_in = sign_in::last_step(steps);
    for index in 0..steps.len() {
        let step = &steps[index];
        let other = earlier.and_then(|all| step.counterpart(index, all)).map(|it| &it.effect);
        let next = steps.get(index + 1).map(|next| &next.action);
        let own = own_write(steps, index);
        let write = own.and_then(|write| ResponseMatch::new(write, other.map(|it| &*it.writes)));
        let is_awaited = if own.is_some_and(|write| write.in_background) {
            // What follows a sign-in fails without it.
            !(Some(index) <= signed_in && step.effect.navigated())
        } else {
            // An error page would stop any other step.
            next.is_some_and(Action::is_navigation) && Some(index) > signed_in
        };
        let asserts_status = step.action.typed_text().is_none();
        let awaited = write.clone().filter(|_| is_awaited).map(|write| ResponseMatch {
            asserts_status: asserts_status && write.status < 400,
            ..write
        });
        let last_read = |left_out: &regex::Regex| {
            let reads = step.effect.reads.iter().rev().filter(|read| read.status < Some(400));
            let mut reads = reads.filter(|read| !left_out.is_match(&url::path(&read.url)));
            reads.find_map(|read| ResponseMatch::new(read, other.map(|it| &*it.reads)))
        };
        let data = last_read(pattern!(r"\.(m?js|css|svg|wasm|woff2?)$"));
        // A page may show its controls before the script that makes them work has come.
        let data_or_script = last_read(pattern!(r"\.(css|svg|woff2?)$"));
        let reserve =
            if step.effect.loaded_page { data_or_script } else { data.clone().or(data_or_script) };
        // Keys and plain code wait for no element.
        let needs_read = !step.effect.loaded_page
            && !step.effect.navigated()
            && (matches!(next, Some(Action::Press(_) | Action::Type(_) | Action::Code(_)))
                || step.effect.slept && next.is_some());

        let step = &mut steps[index];
        step.write = write;
        (step.awaited_response, step.reserve.response) = match awaited {
            Some(write) => (Some(write), None),
            None if needs_read => (data, None),
            None => (None, reserve),
        };
    }
}
