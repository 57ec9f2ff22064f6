//! Follows translation keys: a text in a catalogue is on a page only while the code uses its key.

use std::collections::HashMap;

use tenure_core::text::pattern;

use super::pieces::{Piece, Use};

/// `path` is from the repository's root.
pub fn is_catalogue(path: &str) -> bool {
    pattern!(r"(?ix-u) \.(pot?|xlf|xliff|arb|ftl)$
        | (^|/) (locales?|langs?|languages|i18n|l10n|translations?|messages) [/_.] (?u:.*) \b(json|ya?ml|properties)$
        | (^|/) [a-z]{2} ([-_][a-z]{2,4})? \.(json|ya?ml)$")
    .is_match(path)
}

/// The language that the app is written in, as far as a catalogue's path says.
pub fn is_main_catalogue(path: &str) -> bool {
    let language = pattern!(r"(?-u)(?:^|[/_.])([a-z]{2})(?:[-_][A-Za-z]{2,4})?[/.]")
        .captures_iter(path)
        .last();
    is_catalogue(path) && !path.contains(".po") && language.is_none_or(|found| &found[1] == "en")
}

/// In gettext's files the source's own text is the key, so only a translation that differs counts.
pub fn drop_untranslated(pieces: &mut Vec<Piece>) {
    let mut source = String::new();
    pieces.retain(|piece| {
        if piece.key == "msgid" {
            source = piece.text.clone();
        }
        piece.key == "msgstr" && piece.text != source
    });
}

/// The texts of the main catalogues, by the last part of their keys.
#[derive(Default)]
pub struct Translations(HashMap<String, Vec<String>>);

fn last_part(key: &str) -> &str {
    if key.contains(' ') { key } else { key.rsplit(['.', ':']).next().unwrap_or(key) }
}

/// The key that a catalogue's piece has. `source` is its file.
pub fn key_of<'a>(piece: &'a Piece, source: &'a str) -> &'a str {
    let line = source[..piece.range.start].rsplit(['\n', '{']).next().unwrap_or_default();
    let quoted = pattern!(r#""([^"]+)"\s*:\s*"$"#).captures(line).and_then(|found| found.get(1));
    last_part(quoted.map_or(&piece.key, |key| key.as_str()))
}

impl Translations {
    pub fn add(&mut self, pieces: &[Piece], source: &str) {
        for piece in pieces {
            self.0.entry(key_of(piece, source).to_owned()).or_default().push(piece.text.clone());
        }
    }

    /// Puts its text in place of each key that is given to a function such as `t`.
    pub fn translate(&self, pieces: &mut [Piece]) {
        let translates =
            pattern!(r"(?-u)(^|[.$])(t|tc|_|__|translate|i18n|i18nKey|keypath|gettext|msg)$");
        for piece in
            pieces.iter_mut().filter(|piece| !self.0.is_empty() && translates.is_match(&piece.key))
        {
            match self.0.get(last_part(&piece.text)).map(Vec::as_slice) {
                Some([first, others @ ..]) if others.iter().all(|other| other == first) => {
                    (piece.text, piece.usage) = (first.clone(), Use::Text)
                }
                _ => {}
            }
        }
    }
}
