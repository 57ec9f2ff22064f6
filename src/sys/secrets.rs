//! The secrets that this process has met, and their redaction.
//!
//! Whoever meets a secret only reports it here. Text is redacted where it leaves the program: by
//! the printer, the console, the log, the store, the MCP server, the model's prompt, and
//! [`write_redacted`].

use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tenure_core::secrets::{self, Secret, SecretOrigin, Secrets};

use super::error::{Error, Result};
use super::files;

fn known() -> MutexGuard<'static, Secrets> {
    static KNOWN: LazyLock<Mutex<Secrets>> = LazyLock::new(|| {
        let mut known = Secrets::default();
        for (name, value) in environment() {
            for secret in secrets::secrets_in_variable(&name, &value) {
                if !secrets::is_plain_word(secret) {
                    known.add_typed(secret, None, false);
                }
            }
        }
        Mutex::new(known)
    });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The environment variables that are valid Unicode.
pub fn environment() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// For the variables of a program whose output is reported. Even a plain word counts then.
pub fn remember_variables(variables: impl IntoIterator<Item = (String, String)>) {
    for (name, value) in variables {
        secrets::secrets_in_variable(&name, &value).into_iter().for_each(remember_password);
    }
}

pub fn remember_password(password: &str) {
    if !secrets::is_common_password(password) {
        known().add_typed(password, None, false);
    }
}

/// Remembers the tokens and card numbers in a text that a page shows.
pub fn remember_shown(text: &str) {
    secrets::credentials_in(text).into_iter().for_each(remember_password);
}

/// Remembers the tokens in each address that a text has, such as an error message.
pub fn remember_in_addresses(text: &str) {
    let addresses = text.split(|c: char| c.is_whitespace() || "\"'`".contains(c));
    for (_, value) in
        addresses.filter(|it| it.contains(['/', '='])).flat_map(secrets::secrets_in_url)
    {
        if !secrets::is_plain_word(value) {
            remember_password(value);
        }
    }
}

/// Adds a secret that a flow spells out to that flow's secrets too, and returns its placeholder
/// there. A test reads it from `variable`.
pub fn remember_literal(
    flow: &mut Secrets,
    value: &str,
    variable: String,
    is_public: bool,
) -> String {
    let placeholder = flow.add_literal(value, variable, is_public);
    flow.iter().filter(|secret| secret.value == value).for_each(remember);
    placeholder
}

/// The value of a placeholder's variable.
pub fn read_placeholder(key: &str) -> Result<Secret> {
    let value = std::env::var(key).ok().filter(|value| !value.is_empty());
    let value = value.ok_or_else(|| Error::UnsetVariable(key.to_owned()))?;
    let is_public = secrets::is_public_variable(key, &value);
    let secret =
        Secret { key: key.to_owned(), value, origin: SecretOrigin::Placeholder, is_public };
    remember(&secret);
    Ok(secret)
}

fn remember(secret: &Secret) {
    let mut known = known();
    if !known.iter().any(|other| other == secret) {
        known.add(secret.clone());
    }
}

/// The values to look for in pages.
pub fn values() -> Vec<String> {
    known().searchable().map(|secret| secret.value.clone()).collect()
}

pub fn appear_in(text: &str) -> bool {
    known().appear_in(text)
}

/// For a page's text that is about to be cut short, or compared with a stored one.
pub fn redact(text: &str) -> String {
    known().redact(text)
}

/// For text that leaves the program.
pub fn redact_message(text: &str) -> String {
    known().redact_message(text)
}

/// Redacts every string, except under the `exact` keys, whose values programs read back.
pub fn redact_json(value: &mut Value, exact: &[&str]) {
    match value {
        Value::String(text) => *text = redact_message(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_json(item, exact)),
        Value::Object(fields) => {
            for (key, field) in fields {
                if !exact.contains(&key.as_str()) {
                    redact_json(field, exact);
                }
            }
        }
        _ => {}
    }
}

/// For evidence, which is all the page's own text.
pub fn write_redacted(path: &Path, text: &str) -> Result<()> {
    files::write(path, redact(text))
}

#[cfg(test)]
#[test]
fn a_token_in_the_address_of_an_error_is_redacted() {
    let error = r#"Received string: "http://shop.test/back?page=basket&access_token=Vq81-planted"; - timeout"#;
    remember_in_addresses(error);
    assert_eq!(redact_message(error), error.replace("Vq81-planted", "***"));
}

#[cfg(test)]
#[test]
fn json_is_redacted_at_any_depth_but_not_under_exact_keys() {
    remember_password("Zq7-planted");
    let mut json =
        serde_json::json!({ "notes": [{ "text": "saw Zq7-planted" }], "edits": ["Zq7-planted"] });
    redact_json(&mut json, &["edits"]);
    assert_eq!(
        json,
        serde_json::json!({ "notes": [{ "text": "saw ***" }], "edits": ["Zq7-planted"] })
    );
}
