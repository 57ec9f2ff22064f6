//! Keeps passwords out of everything that is written or printed.
//!
//! Inside a flow a secret is `<secret>KEY</secret>`, the notation that recordings use for their
//! own placeholders. It becomes its value only on the way into the browser, and an environment
//! variable on the way into a test.

use crate::text::pattern;

/// Shorter values turn up inside ordinary words, so they are hidden only where they were typed.
const SHORTEST_SEARCHED: usize = 4;
const SHORTEST_STUMP: usize = 6;
/// A text this long may have been cut without an ellipsis.
const SHORTEST_CUT: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    all: Vec<Secret>,
    /// For each secret, how to find it in a text, if it is to be looked for.
    finders: Vec<Option<regex::Regex>>,
}

#[derive(Clone, Debug)]
pub struct Secret {
    pub key: String,
    pub value: String,
    pub origin: Origin,
    /// The page showed this text before it was typed, so hiding it elsewhere would protect
    /// nothing and garble much: a password "admin" under `/admin/`.
    pub is_public: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The recording names it; the key is the environment variable.
    Placeholder,
    /// Typed into a password field, after this user name if there was one.
    Typed { user: Option<String> },
    /// No secret, but a value that a test takes from a variable in the same way, or else from this code.
    Parameter { default: String },
}

/// A stretch of text: plain, or a secret.
#[derive(Debug)]
pub enum Piece<'a> {
    Plain(&'a str),
    Secret(&'a Secret),
    /// The secret as a URL spells it.
    Encoded(&'a Secret),
}

pub fn mark(key: &str) -> String {
    format!("<secret>{key}</secret>")
}

/// The environment variable that a recording's placeholder stands for.
pub fn variable(name: &str) -> String {
    name.trim().to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The variables of the placeholders in `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = String> + '_ {
    marks().captures_iter(text).map(|found| variable(&found[1]))
}

/// The plain stretches of `text`, and between them the variable of each placeholder. Never empty.
pub fn split_at_placeholders(text: &str) -> Vec<Result<&str, String>> {
    let mut variables = placeholders(text).map(Err);
    let pieces =
        marks().split(text).flat_map(|plain| [Some(Ok(plain)), variables.next()]).flatten();
    pieces.filter(|piece| *piece != Ok("") || text.is_empty()).collect()
}

/// A user name or a host may be kept in a variable too, and a page may well show it.
pub fn is_public_variable(key: &str) -> bool {
    pattern!("USER|LOGIN|NAME|MAIL|URL|HOST").is_match(key)
        && !pattern!("PASS|PWD|SECRET|TOKEN|KEY").is_match(key)
}

fn marks() -> &'static regex::Regex {
    pattern!(r"<secret>([\w.-]{1,100})</secret>")
}

/// Source code without what looks like a password that it spells out.
pub fn mask_spelled(code: &str) -> std::borrow::Cow<'_, str> {
    spelled().replace_all(code, "$1***$3")
}

pub fn spelled_in(code: &str) -> impl Iterator<Item = &str> {
    let values = spelled().captures_iter(code).filter_map(|found| Some(found.get(2)?.as_str()));
    values.filter(|value| placeholders(value).next().is_none())
}

pub fn is_secret_variable(name: &str, value: &str) -> bool {
    pattern!(r"(?i)PASS(WORD|WD|PHRASE|$)|_PWD|SECRET|TOKEN|API_?KEY").is_match(name)
        && value.len() >= 6
}

/// The same user gets the same variable in every flow, unless the name gives the password away.
pub fn password_variable(user: Option<&str>, password: &str) -> String {
    let name = variable(user.unwrap_or_default().split('@').next().unwrap_or_default());
    let is_usable = pattern!("^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$").is_match(&name) && name.len() <= 24;
    format!(
        "{}_PASSWORD",
        if is_usable && !name.contains(&variable(password)) { &name } else { "USER" }
    )
}

fn spelled() -> &'static regex::Regex {
    pattern!(
        r#"(?i)(pass(?:word|wd|phrase)\w*(?:['"\]}) ]*(?:\.fill\(|, )| *[:=] *)['"`])([^'"`\n#.\[$][^'"`\n]*)(['"`]\s*[);,}\r\n]|['"`]?$)"#
    )
}

pub fn names_a_password(label: &str) -> bool {
    pattern!(r"(?i)pass(word|phrase|code|wort|wd)|mot de passe|contraseña|パスワード")
        .is_match(label)
        && !pattern!(r"(?i)hint|forgot|reset|show|length|policy").is_match(label)
}

/// Wider than a password, for a recording that is stored with no page to ask.
pub fn may_name_a_secret(field: &str) -> bool {
    let hint = pattern!(
        r"(?i)type=\W*password|(^|[^a-z])(pwd?|pass|pin|otp|cv[vc]|secret|token|api.?key)([^a-z]|$)"
    );
    names_a_password(field) || hint.is_match(field)
}

pub fn names_a_user(field: &str) -> bool {
    pattern!("(?i)user|mail|login|account|ユーザー|メール").is_match(field)
}

impl Secrets {
    pub fn add(&mut self, secret: Secret) {
        let is_searched = !secret.is_public && secret.value.chars().count() >= SHORTEST_SEARCHED;
        self.finders.push(is_searched.then(|| spellings(&secret.value)).flatten());
        self.all.push(secret);
    }

    /// Registers a typed password, once per distinct value, and returns its mark.
    pub fn add_typed(&mut self, value: &str, user: Option<&str>, is_public: bool) -> String {
        if let Some(known) = self.all.iter().find(|secret| secret.value == value) {
            return mark(&known.key);
        }
        let key = format!("TYPED_{}", self.all.len() + 1);
        let origin = Origin::Typed { user: user.map(str::to_owned) };
        self.add(Secret { key: key.clone(), value: value.to_owned(), origin, is_public });
        mark(&key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Secret> {
        self.all.iter()
    }

    /// The values to look for in pages and messages.
    pub fn searched(&self) -> impl Iterator<Item = &Secret> {
        self.all
            .iter()
            .zip(&self.finders)
            .filter_map(|(secret, finder)| finder.as_ref().map(|_| secret))
    }

    /// `text` with each mark replaced by its value.
    pub fn reveal(&self, text: &str) -> String {
        let value = |found: &regex::Captures| match self.by_key(&found[1]) {
            Some(secret) => secret.value.clone(),
            None => found[0].to_owned(),
        };
        marks().replace_all(text, value).into_owned()
    }

    pub fn appear_in(&self, text: &str) -> bool {
        self.pieces(text).iter().any(|piece| !matches!(piece, Piece::Plain(_)))
    }

    /// `text` with each secret replaced by `***`, for messages and evidence.
    pub fn scrub(&self, text: &str) -> String {
        let whole = self.replace(text, |_| "***".to_owned());
        self.searched().fold(whole, |text, secret| without_stump(text, &secret.value))
    }

    pub fn replace(&self, text: &str, with: impl Fn(&Secret) -> String) -> String {
        let spell = |piece: &Piece| match piece {
            Piece::Plain(plain) => (*plain).to_owned(),
            Piece::Secret(secret) | Piece::Encoded(secret) => with(secret),
        };
        self.pieces(text).iter().map(spell).collect()
    }

    /// Splits `text` at every mark and every appearance of a secret's value.
    pub fn pieces<'a>(&'a self, text: &'a str) -> Vec<Piece<'a>> {
        let mut hits: Vec<(usize, usize, Piece)> = Vec::new();
        for found in marks().captures_iter(text) {
            let whole = found.get_match();
            hits.extend(
                self.by_key(&found[1]).map(|s| (whole.start(), whole.end(), Piece::Secret(s))),
            );
        }
        for (secret, finder) in self.all.iter().zip(&self.finders) {
            for found in finder.iter().flat_map(|regex| regex.find_iter(text)) {
                let is_encoded =
                    found.as_str() != secret.value && found.as_str().contains(['%', '+']);
                let piece = if is_encoded { Piece::Encoded(secret) } else { Piece::Secret(secret) };
                hits.push((found.start(), found.end(), piece));
            }
        }
        hits.sort_by_key(|(start, end, _)| (*start, std::cmp::Reverse(*end)));
        let (mut pieces, mut position) = (Vec::new(), 0);
        for (start, end, piece) in hits {
            if start >= position {
                pieces.extend((start > position).then(|| Piece::Plain(&text[position..start])));
                pieces.push(piece);
                position = end;
            }
        }
        pieces.extend((position < text.len()).then(|| Piece::Plain(&text[position..])));
        pieces
    }

    fn by_key(&self, key: &str) -> Option<&Secret> {
        self.all.iter().find(|secret| secret.key == variable(key))
    }
}

/// A long text is cut before anyone knows its secrets, which may leave the start of one.
fn without_stump(mut text: String, value: &str) -> String {
    let ellipses = text.match_indices('…').map(|found| found.0);
    let cuts: Vec<usize> =
        ellipses.chain((text.len() >= SHORTEST_CUT).then_some(text.len())).collect();
    for cut in cuts.into_iter().rev() {
        let stumps = (SHORTEST_STUMP..value.len()).rev().filter_map(|end| value.get(..end));
        let mut stumps = stumps.filter(|stump| !stump.chars().all(char::is_alphabetic));
        if let Some(stump) =
            stumps.find(|stump| text.get(..cut).is_some_and(|kept| kept.ends_with(stump)))
        {
            text.replace_range(cut - stump.len()..cut, "***");
        }
    }
    text
}

/// A value as it is, and with any of its characters escaped as URLs, code or HTML do it.
fn spellings(value: &str) -> Option<regex::Regex> {
    let spell = |c: char| {
        let literal = regex::escape(&c.to_string());
        if c.is_ascii_alphanumeric() {
            return literal;
        }
        let encoded: String = c.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
        let as_space = if c == ' ' { r"|\+|\\s\+" } else { "" };
        format!(r"(?:(?i:{encoded})|&#?\w{{2,6}};|\\?{literal}{as_space})")
    };
    regex::Regex::new(&value.chars().map(spell).collect::<String>()).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_public_word_is_hidden_only_where_it_was_typed_as_a_password() {
        let mut secrets = Secrets::default();
        let typed = secrets.add_typed("admin", None, true);
        assert_eq!(secrets.scrub(&format!("/admin/ {typed}")), "/admin/ ***");
        assert_eq!(secrets.reveal(&typed), "admin");
    }

    #[test]
    fn what_a_cut_leaves_of_a_password_is_hidden() {
        let mut secrets = Secrets::default();
        secrets.add_typed("Password-7-horses", None, false);
        assert_eq!(secrets.scrub("It is Password-7-ho… Password…"), "It is ***… Password…");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_spelling_of_a_password_survives(value in "[a-z]{2}[ -)+-~é]{2,12}", around in "[A-Z /=]{0,6}") {
            let mut secrets = Secrets::default();
            secrets.add_typed(&value, None, false);
            let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let clean = secrets.scrub(&format!("{around}{value}{around}{form}"));
            prop_assert_eq!(clean, format!("{around}***{around}***"));
        }
    }
}
