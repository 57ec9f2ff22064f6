//! Parses `specs/waits.yaml`, the named waits that specs and chains share, into Playwright code.

use std::path::Path;

use serde_json::Value;
use tenure_core::flow::named_wait::NamedWaits;
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Check, Op, State, named_wait};
use tenure_core::locator::{JsRegex, Locator, LocatorPart, TextMatch};
use tenure_core::sentence::{self, Clause, SentenceContext};
use tenure_core::text::{self, js, pattern};

use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const FILE: &str = "specs/waits.yaml";
const VERSION: u64 = 1;
const MAX_BYTES: usize = 1 << 20;
const DEFAULT_SECONDS: f64 = 10.0;
const MAX_SECONDS: f64 = 600.0;
const FORMAT_HINT: &str = "docs/specs.md shows how a wait is written.";

/// Loads the nearest waits file above `file`, or else above the working directory.
pub fn load_near(file: &Path) -> Result<NamedWaits> {
    let starts = [std::path::absolute(file), std::env::current_dir()];
    let folders = starts.iter().flatten().flat_map(|start| files::ancestors_in_repository(start));
    let found = folders.map(|folder| folder.join(FILE)).find(|path| path.is_file());
    found.map_or(Ok(NamedWaits::default()), |path| parse(&path, &files::read_text(&path)?))
}

pub fn parse(path: &Path, text: &str) -> Result<NamedWaits> {
    let invalid = |line, problem: &str| Error::input(path, line, problem, FORMAT_HINT);
    if text.len() > MAX_BYTES {
        return Err(invalid(None, "the file is larger than 1 MB"));
    }
    let document: Value = serde_saphyr::from_str(text).map_err(|error| {
        let problem = error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
        let line = error.location().map(|place| place.line() as usize);
        Error::input(path, line, problem, "Repair the YAML.")
    })?;
    if document["version"].as_f64().is_some_and(|version| version > VERSION as f64) {
        return Err(Error::unsupported_format(path, &document["version"]));
    }
    let all = match document.get("waits").unwrap_or(&document) {
        Value::Null => return Ok(NamedWaits::default()),
        Value::Object(all) => all,
        _ => return Err(invalid(None, "this is not a map from names to waits")),
    };
    let each = all.iter().filter(|(name, _)| *name != "version").map(|(name, wait)| {
        let code = wait_to_code(name, wait).map_err(|problem| {
            let mut keys = text.lines().map(|it| it.trim_start().trim_start_matches(['"', '\'']));
            let line = keys.position(|key| key.starts_with(name)).map(|index| index + 1);
            invalid(line, &format!("the wait {} {problem}", text::quoted(name)))
        })?;
        Ok((name.clone(), code))
    });
    each.collect::<Result<_>>().map(NamedWaits)
}

type ParseResult<T> = std::result::Result<T, String>;

fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// All conditions are evaluated on every poll, so they must hold at the same time.
fn wait_to_code(name: &str, wait: &Value) -> ParseResult<String> {
    let mut keys = wait.as_object().into_iter().flat_map(|fields| fields.keys());
    if let Some(key) = keys.find(|key| !["all", "timeout", "description"].contains(&key.as_str())) {
        let key = text::quoted(key);
        return Err(format!("has the key {key}; a wait has all, timeout and description"));
    }
    let conditions =
        if wait.is_object() { wait.get("all").map_or(&[][..], as_list) } else { as_list(wait) };
    let mut lines = vec![named_wait::header_comment(name), "await expect(async () => {".to_owned()];
    for condition in conditions {
        if condition.get("any").is_some() && condition.as_object().is_some_and(|all| all.len() > 1)
        {
            return Err("has a key beside any; give each condition its own dash".to_owned());
        }
        let alternatives =
            as_list(condition.get("any").unwrap_or(condition)).iter().map(parse_alternative);
        let (words, tests): (Vec<String>, Vec<String>) =
            alternatives.collect::<ParseResult<_>>()?;
        if tests.is_empty() {
            return Err("has a condition with no alternative".to_owned());
        }
        let message = js::string(&words.join(", or "));
        lines.push(format!("  expect([{}], {message}).toContain(true);", tests.join(", ")));
    }
    if conditions.is_empty() {
        return Err("has no condition".to_owned());
    }
    let timeout = js::number(parse_timeout_ms(&wait["timeout"])?);
    lines.push(format!("}}).toPass({{ intervals: [100], timeout: {timeout} }});"));
    Ok(lines.join("\n"))
}

fn parse_timeout_ms(given: &Value) -> ParseResult<u64> {
    let with_unit =
        given.as_str().and_then(|text| pattern!(r"^([\d.]+) ?(ms|s|m)?$").captures(text.trim()));
    let scaled = with_unit.and_then(|found| {
        let scale = match found.get(2).map(|unit| unit.as_str()) {
            Some("ms") => 1e-3,
            Some("m") => 60.0,
            _ => 1.0,
        };
        Some(found[1].parse::<f64>().ok()? * scale)
    });
    let seconds = given.as_f64().or(scaled).or(given.is_null().then_some(DEFAULT_SECONDS));
    match seconds {
        Some(seconds @ 0.001..=MAX_SECONDS) => Ok((seconds * 1e3) as u64),
        _ => Err("needs a timeout of at most 600 seconds, such as 20s or 500ms".to_owned()),
    }
}

/// A condition's description, and a JavaScript expression for whether it holds now.
fn parse_alternative(given: &Value) -> ParseResult<(String, String)> {
    let unclear = || format!("has a condition that is unclear: {given}");
    let check = given.as_str().map_or_else(|| parse_keyed_condition(given), parse_sentence);
    let check = check.ok_or_else(unclear)?;
    let expression = check_to_expression(&check).ok_or_else(unclear)?;
    Ok((check.sentence(|locator| locator.describe(None)), expression))
}

fn parse_sentence(words: &str) -> Option<Check<Locator>> {
    let sentence = sentence::parse(words, true, &SentenceContext::standalone())?;
    let [Clause::Op(Op::Expect(check))] = &sentence.clauses[..] else { return None };
    check.interpretations().pop().or_else(|| Some(check.map(|target| target.literal_locator())))
}

fn parse_keyed_condition(given: &Value) -> Option<Check<Locator>> {
    let (key, value) = given.as_object().filter(|fields| fields.len() == 1)?.iter().next()?;
    let value = value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string))?;
    let (what, negated) =
        key.strip_prefix("no-").map_or((key.as_str(), false), |what| (what, true));
    let locator = match what {
        _ if value.trim().is_empty() => return None,
        "url" => return Some(Check::Url { url: UrlMatch::try_parse(&value).ok()?, negated }),
        "text" => Locator::text(TextMatch::Loose(value)),
        "locator" => crate::syntax::snippet::parse_locator(&value)
            .unwrap_or(LocatorPart::Selector(value).into()),
        _ => return None,
    };
    Some(Check::That(locator, if negated { State::Hidden } else { State::Visible }))
}

/// The expression never waits, or one missing element would use up its alternatives' time.
fn check_to_expression(check: &Check<Locator>) -> Option<String> {
    let (locator, state) = match check {
        Check::That(locator, state) => (locator, state),
        Check::Url { url, negated } => {
            let test = match url {
                UrlMatch::Exact(address) => {
                    format!("page.url() === new URL({}, page.url()).href", js::string(address))
                }
                UrlMatch::Path(path) => {
                    format!("new URL(page.url()).pathname === {}", js::string(path))
                }
                UrlMatch::Contains(part) => format!("page.url().includes({})", js::string(part)),
                UrlMatch::Pattern(pattern) => format!("{pattern}.test(page.url())"),
            };
            return Some(if *negated { format!("!({test})") } else { test });
        }
        Check::Title(title) => {
            return Some(format!("(await page.title()) === {}", js::string(title.literal()?)));
        }
        Check::Download(_) | Check::Code(_) | Check::Page(_) => return None,
    };
    let shown = locator.clone().with(LocatorPart::Visible(true));
    let ask_only_match =
        |question: String| format!("((await {shown}.count()) === 1 && {question})");
    let any_with_text = |pattern| {
        let matching = shown.clone().with(LocatorPart::has_text(TextMatch::Pattern(pattern)));
        format!("(await {matching}.count()) > 0")
    };
    Some(match state {
        State::Visible | State::SomeVisible => format!("(await {shown}.count()) > 0"),
        State::Hidden => format!("(await {shown}.count()) === 0"),
        State::Count(count) => format!("(await {locator}.count()) === {count}"),
        // A plain `hasText` would ignore case, which `toContainText` does not.
        State::ContainsText(part) => {
            any_with_text(JsRegex::new(js::escape_regex(part).replace(' ', r"\s+")))
        }
        State::Text(TextMatch::Pattern(pattern)) => any_with_text(pattern.clone()),
        State::Text(whole) => format!(
            "(await {shown}.allInnerTexts()).some((text) => text.trim() === {})",
            js::string(whole.literal()?)
        ),
        State::Enabled(true) => ask_only_match(format!("(await {shown}.isEnabled())")),
        State::Enabled(false) => ask_only_match(format!("(await {shown}.isDisabled())")),
        State::Checked(true) => ask_only_match(format!("(await {shown}.isChecked())")),
        State::Checked(false) => ask_only_match(format!("!(await {shown}.isChecked())")),
        State::Value(value) => {
            let actual = ask_only_match(format!("(await {shown}.inputValue())"));
            format!("({actual} === {})", js::string(value))
        }
        _ => return None,
    })
}
