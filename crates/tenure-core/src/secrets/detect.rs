//! Decides what is a secret: by a field's label, a variable's name, or how code, a URL or a
//! sentence spells it out. The words are in the lexicon.

use std::borrow::Cow;

use regex::Regex;

use crate::text::lexicon::{
    ABOUT_PASSWORD, CODE_BOX, PASSWORD, PASSWORD_ABBREVIATION, PASSWORD_CONNECTIVE,
    PLACEHOLDER_PASSWORD, PUBLIC_VARIABLE, SECRET, SECRET_FIELD, SECRET_LINK, SIGN_IN, USERNAME,
};
use crate::text::{pattern, volatile};

/// A shorter value of an environment variable is a switch or a count, whatever its name.
const MIN_VARIABLE_LEN: usize = 6;
/// A shorter value in a link is an id, and could be guessed.
const MIN_LINK_TOKEN_LEN: usize = 16;

/// Whether a field's label, or the code of its locator, says that it takes a password.
pub fn is_password_label(label: &str) -> bool {
    pattern!(&format!("(?i){PASSWORD}")).is_match(label)
        && !pattern!(&format!("(?i){ABOUT_PASSWORD}")).is_match(label)
}

/// The same for source code, which may abbreviate, as in `#pw`.
pub fn is_password_field_code(code: &str) -> bool {
    is_password_label(code)
        || pattern!(&format!("(?i)(^|[^a-z]){PASSWORD_ABBREVIATION}([^a-z]|$)")).is_match(code)
}

/// Whether a constant or a property of this name holds a password.
pub fn is_password_identifier(name: &str) -> bool {
    pattern!(&format!("(?i)({PASSWORD}|pwd|_pass)$")).is_match(name)
        && !pattern!(&format!("(?i){ABOUT_PASSWORD}|change")).is_match(name)
}

/// Broader than [`is_password_label`], for when there is no live page to show the field's type.
pub fn may_be_secret_label(label: &str) -> bool {
    is_password_label(label)
        || pattern!(r"(?i)type=\W*password").is_match(label)
        || has_secret_word(label)
        || pattern!(&format!("(?i)(^|[^a-z]){SECRET_FIELD}([^a-z]|$)")).is_match(label)
}

/// Whether a field's label or name says that it takes a secret other than a password. The secret
/// must be what the label ends in, since "Token name" asks for a name.
pub fn is_secret_field_label(label: &str) -> bool {
    let label = pattern!(r"\s*[(（][^)）]*[)）]").replace_all(label, "");
    pattern!(&format!(r"(?i)(^|[^a-z])({SECRET}|{SECRET_FIELD})\W*$")).is_match(&label)
}

/// Whether a label is that of one box of a code, or of their group.
pub fn is_code_box_label(label: &str) -> bool {
    may_be_secret_label(label)
        || pattern!(&format!("(?i){}", CODE_BOX.whole_words())).is_match(label)
}

/// Whether a typed value is words, a number, an e-mail address or a URL.
pub fn reads_like_data(value: &str) -> bool {
    pattern!(r"\s|^\p{L}+$|^\S+@\S+\.\w+$|^\w+://|^[\d.,:/-]{2,}$").is_match(value)
}

pub fn is_username_label(label: &str) -> bool {
    pattern!(&format!("(?i){USERNAME}")).is_match(label)
}

/// Redacting such a word everywhere would protect nothing and garble the output.
pub fn is_common_password(password: &str) -> bool {
    pattern!(&format!("(?i)^{PLACEHOLDER_PASSWORD}$")).is_match(password)
}

fn has_secret_word(text: &str) -> bool {
    pattern!(&format!("(?i)(^|[^a-z])({SECRET}|{PASSWORD_ABBREVIATION})([^a-z]|$)")).is_match(text)
}

/// Whether the name of a variable or a query parameter says that its value is secret.
pub fn is_secret_name(name: &str) -> bool {
    let words = pattern!("([a-z])([A-Z])").replace_all(name, "${1}_$2");
    // Names run their words together, as in DBPASS. Three letters would match by chance: SPIN.
    let ending = pattern!(&format!("(?i)({SECRET}|{PASSWORD_ABBREVIATION})$")).find(name);
    pattern!(&format!("(?i){PASSWORD}")).is_match(name)
        || has_secret_word(&words)
        || ending.is_some_and(|word| word.len() > 3)
}

/// Whether a placeholder that a recording or a spec spells out by itself, as `${API_KEY}`, is one.
/// Any other such text may be what the flow really types.
pub fn is_placeholder_name(name: &str) -> bool {
    is_secret_name(name) || pattern!("(?i)key|pass|pwd|secret|token").is_match(name)
}

/// Whether a placeholder's name is that of something that pages show: a user, a host or a URL.
pub fn is_public_name(name: &str) -> bool {
    let ending = pattern!(&format!(r"(?i){PUBLIC_VARIABLE}(_?(id|address))?_?\d*$"));
    ending.is_match(name) && !is_secret_name(name)
}

/// A placeholder's value is secret unless its name and the value itself both say otherwise.
pub fn is_public_variable(name: &str, value: &str) -> bool {
    if !is_public_name(name) {
        return false;
    }
    if !pattern!("(?i)ur[li]").is_match(name) && !value.contains("://") {
        return true;
    }
    // Only a plain web address: a database's URL has a password, and a webhook's path is one.
    let plain = pattern!(r"(?i)^(https?://[^/@]+|localhost(:\d+)?)?(/[^?#@]*)?$").captures(value);
    let path = plain.map(|found| found.get(3).map_or("", |path| path.as_str()));
    path.is_some_and(|path| !path.split('/').any(volatile::looks_generated))
}

/// The secrets in an environment variable that no flow has named.
pub fn secrets_in_variable<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    // The shell's PWD is the working folder.
    if name != "PWD" && value.len() >= MIN_VARIABLE_LEN && is_secret_name(name) {
        return vec![value];
    }
    if !value.contains("://") {
        return Vec::new();
    }
    let values = secrets_in_url(value).into_iter().map(|(_, secret)| secret);
    values.filter(|secret| !is_plain_word(secret)).collect()
}

/// Such a value may be an ordinary word of the app or its tests, as "postgres" is.
pub fn is_plain_word(value: &str) -> bool {
    value.chars().all(char::is_alphabetic)
}

/// The password before the host, and the secrets in the path and the query, each with its name.
pub fn secrets_in_url(url: &str) -> Vec<(&str, &str)> {
    let password = pattern!("://[^/@:]*:([^/@]+)@").captures(url).map(|found| found.extract().1);
    let mut all = Vec::from_iter(password.map(|[password]| ("password", password)));
    let is_link = |name: &str, value: &str| {
        (pattern!(&format!("(?i)(^|[_-]){SECRET_LINK}([_-]|$)")).is_match(name)
            || is_secret_name(name))
            && value.len() >= MIN_LINK_TOKEN_LEN
            && value.split(['-', '_', '.']).any(volatile::looks_random)
    };
    let segments: Vec<&str> = url.split(['?', '&']).next().unwrap_or_default().split('/').collect();
    let pairs = segments.windows(2).map(|pair| (pair[0], pair[1]));
    all.extend(pairs.filter(|(name, value)| is_link(name, value)));
    for found in pattern!(r"[?&#]([\w-]+)=([^&#]{6,})").captures_iter(url) {
        let [name, value] = found.extract().1;
        if is_secret_name(name)
            || name.to_lowercase().ends_with("signature")
            || is_link(name, value)
        {
            all.push((name, value));
        }
    }
    all
}

/// A string that is typed into a password field, or assigned to a name for one.
fn password_literal() -> &'static Regex {
    pattern!(&format!(
        r#"(?i)({PASSWORD}\w*(?:['"\]}}) ]*(?:\.fill\(|, )| *[:=] *)['"`])([^'"`\n#.\[$][^'"`\n]*)(['"`]\s*[);,}}\r\n]|['"`]?$)"#
    ))
}

/// The string literals in source code that look like passwords.
pub fn password_literals(code: &str) -> impl Iterator<Item = &str> {
    let values = password_literal().captures_iter(code).filter_map(|found| found.get(2));
    values.map(|value| value.as_str()).filter(|value| super::placeholders(value).next().is_none())
}

pub fn redact_password_literals(code: &str) -> Cow<'_, str> {
    password_literal().replace_all(code, "$1***$3")
}

/// The secrets that a sentence gives, as in `the password is "x"` or `sign in as ada / x7`. Without
/// quotes, a value needs a digit or a symbol to be told from the next word.
pub fn secrets_in_prose(text: &str) -> Vec<&str> {
    let quoted = pattern!(&format!(
        r#"(?i){PASSWORD}\W*(?:{PASSWORD_CONNECTIVE}\W*)*["“「'`]([^"”」'`$]+)"#
    ));
    let bare = pattern!(&format!(
        r#"(?i)(?:(?:{PASSWORD}|\b{SECRET}\b)(?:[ :="'`(]|{PASSWORD_CONNECTIVE})*|{SIGN_IN} as \S+ / )([^\s"'`,]*[0-9_!@#$%^&*+-][^\s"'`,]*)"#
    ));
    let found = quoted.captures_iter(text).chain(bare.captures_iter(text));
    let values = found.filter_map(|found| found.iter().last()?);
    let values = values.map(|value| value.as_str().trim_end_matches(['.', ')']));
    values.filter(|value| !value.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_secret_unless_it_names_something_that_pages_show() {
        for (name, value) in [
            ("USER_PW", "hunter"),
            ("LOGIN_OTP", "493817"),
            ("USER_PIN", "4711"),
            ("USER_CARD", "4242424242424242"),
            ("PASSWORD_OF_USER", "hunter"),
            ("DATABASE_URL", "postgres://app:hunter2@db/app"),
            ("DATABASE_URL", "hunter2"),
            ("ADMIN_URL", "https://ada:hunter2@shop.test/"),
            ("WEBHOOK_URL", "https://chat.test/hooks/a8Fk2x9Q"),
        ] {
            assert!(!is_public_variable(name, value), "{name}={value}");
        }
        for (name, value) in [
            ("USERNAME", "ada"),
            ("ADMIN_USER_2", "ada"),
            ("USER_ID", "1042"),
            ("EMAIL_ADDRESS", "ada@shop.test"),
            ("BASE_URL", "http://127.0.0.1:3000/shop/"),
        ] {
            assert!(is_public_variable(name, value), "{name}={value}");
        }
    }

    #[test]
    fn the_environment_is_searched_by_name_and_for_urls() {
        for name in ["PGPASSWORD", "DBPASS", "GITHUB_TOKEN", "authToken", "API_KEY", "DB_PWD"] {
            assert_eq!(secrets_in_variable(name, "hunter2"), ["hunter2"], "{name}");
        }
        for name in ["PWD", "OLDPWD", "SPIN", "KEYBOARD", "PATH"] {
            assert_eq!(secrets_in_variable(name, "/home/ada"), [""; 0], "{name}");
        }
        let url = "https://ada:hunter2@shop.test/?page=123456&access_token=a8Fk2x9Q";
        assert_eq!(secrets_in_variable("SHOP", url), ["hunter2", "a8Fk2x9Q"]);
    }

    #[test]
    fn a_label_asks_for_the_secret_that_it_ends_in() {
        for label in ["API key *", "Card number:", "Access token (optional)", "CVC", "暗証番号"]
        {
            assert!(is_secret_field_label(label), "{label}");
        }
        for label in ["Token name", "Pin to top", "Key", "Cardholder", "Postal code", "Spin"] {
            assert!(!is_secret_field_label(label), "{label}");
        }
    }

    #[test]
    fn a_link_that_lets_its_holder_in_has_a_secret_and_a_records_address_has_none() {
        let token = "7f3a9c1e5b2d8f4a6c0e";
        for (url, name) in [("/reset-password/{}", "reset-password"), ("/join?key={}", "key")] {
            assert_eq!(secrets_in_url(&url.replace("{}", token)), [(name, token)]);
        }
        for url in ["/commits/{}", "/orders?id={}", "/invite/friends-and-colleagues?code=SPRING"] {
            assert_eq!(secrets_in_url(&url.replace("{}", token)), []);
        }
    }

    #[test]
    fn a_sentence_gives_its_secret_in_quotes_or_by_its_look() {
        for (sentence, secrets) in [
            (r#"Use the password "open sesame" there"#, &["open sesame"][..]),
            ("The token is a8Fk2x.", &["a8Fk2x"]),
            ("Sign in as ada / hunter2, then pay", &["hunter2"]),
            ("パスワードは hunter2 です", &["hunter2"]),
            ("Type the password and pass the check", &[]),
        ] {
            assert_eq!(secrets_in_prose(sentence), secrets, "{sentence}");
        }
    }
}
