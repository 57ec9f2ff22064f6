//! The keys of a US keyboard, by the names that Playwright accepts.

use std::sync::LazyLock;

pub struct KeyDefinition {
    /// `KeyboardEvent.key`, such as `A` or `Enter`.
    pub key: String,
    /// `KeyboardEvent.code`, such as `KeyA`.
    pub code: String,
    pub key_code: u32,
}

/// Keys whose `key` and `code` are the same.
#[rustfmt::skip]
const NAMED: &[(&str, u32)] = &[
    ("Backspace", 8), ("Tab", 9), ("Enter", 13), ("Pause", 19), ("CapsLock", 20), ("Escape", 27),
    ("PageUp", 33), ("PageDown", 34), ("End", 35), ("Home", 36), ("ArrowLeft", 37), ("ArrowUp", 38),
    ("ArrowRight", 39), ("ArrowDown", 40), ("PrintScreen", 44), ("Insert", 45), ("Delete", 46),
    ("ContextMenu", 93), ("NumLock", 144), ("ScrollLock", 145), ("AltGraph", 225),
];

const MODIFIERS: &[(&str, u32)] = &[("Shift", 16), ("Control", 17), ("Alt", 18), ("Meta", 91)];

/// Each key's characters, without and with Shift.
#[rustfmt::skip]
const PUNCTUATION: &[(&str, &str, u32)] = &[
    (" ", "Space", 32), (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188),
    ("-_", "Minus", 189), (".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219), ("\\|", "Backslash", 220), ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222), ("*", "NumpadMultiply", 106), ("+", "NumpadAdd", 107),
    ("-", "NumpadSubtract", 109), (".", "NumpadDecimal", 110), ("/", "NumpadDivide", 111),
];

static KEYS: LazyLock<Vec<KeyDefinition>> = LazyLock::new(|| {
    let mut all = Vec::new();
    let mut add = |key: &dyn ToString, code: &str, key_code| {
        all.push(KeyDefinition { key: key.to_string(), code: code.to_owned(), key_code });
    };
    NAMED.iter().for_each(|(name, key_code)| add(name, name, *key_code));
    (1..=24).for_each(|number| add(&format!("F{number}"), &format!("F{number}"), 111 + number));
    for (name, key_code) in MODIFIERS {
        ["Left", "Right"].iter().for_each(|side| add(name, &format!("{name}{side}"), *key_code));
    }
    for capital in 'A'..='Z' {
        for letter in [capital.to_ascii_lowercase(), capital] {
            add(&letter, &format!("Key{capital}"), capital.into());
        }
    }
    for (digit, shifted) in ('0'..='9').zip(")!@#$%^&*(".chars()) {
        add(&digit, &format!("Digit{digit}"), digit.into());
        add(&shifted, &format!("Digit{digit}"), digit.into());
        add(&digit, &format!("Numpad{digit}"), u32::from(digit) + 48);
    }
    for (characters, code, key_code) in PUNCTUATION {
        characters.chars().for_each(|character| add(&character, code, *key_code));
    }
    add(&"Enter", "NumpadEnter", 13);
    all
});

impl KeyDefinition {
    /// By its `key` or its `code`. The number pad comes last.
    pub fn find(name: &str) -> Option<&'static Self> {
        let name = match name {
            "ControlOrMeta" if cfg!(target_os = "macos") => "Meta",
            "ControlOrMeta" => "Control",
            "\n" | "\r" => "Enter",
            name => name,
        };
        KEYS.iter().find(|each| each.key == name || each.code == name)
    }

    /// What pressing it types.
    pub fn text(&self) -> Option<&str> {
        if self.key == "Enter" { Some("\r") } else { Some(&*self.key).filter(|key| key.len() == 1) }
    }
}

#[cfg(test)]
#[test]
fn every_printable_character_is_on_a_main_key() {
    for character in (' '..='~').map(String::from) {
        let key = KeyDefinition::find(&character).unwrap();
        assert_eq!(key.text(), Some(&*character));
        assert!(!key.code.starts_with("Numpad"), "{character}");
    }
    let found = ["KeyA", "ShiftRight", "F5", "\n"].map(|name| KeyDefinition::find(name).unwrap());
    let found = found.map(|each| (&*each.key, each.key_code));
    assert_eq!(found, [("a", 65), ("Shift", 16), ("F5", 116), ("Enter", 13)]);
}
