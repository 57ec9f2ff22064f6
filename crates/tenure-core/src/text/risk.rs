//! Judges from its words how dangerous it is to use a control by mistake.

use super::lexicon::{DESTROYING, MAYBE_PAYING, MAYBE_WRITING, PAYING, WRITING};
use super::{canonical, pattern};

/// In rising order. A caller compares it with the level from which a mistake would cost too much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    None,
    /// A word such as "save" occurs, perhaps inside another.
    MayWrite,
    Writes,
    MayPay,
    Pays,
    Destroys,
}

impl Risk {
    /// The highest risk in a label, a sentence, a URL or a piece of code.
    pub fn of(text: &str) -> Self {
        Self::of_words(&canonical::words(text))
    }

    /// The same for the result of [`canonical::words`].
    pub fn of_words(words: &[String]) -> Self {
        let text = words.join(" ");
        let levels = [
            (Self::Destroys, pattern!(&DESTROYING.whole_words())),
            (Self::Pays, pattern!(&PAYING.whole_words())),
            (Self::MayPay, pattern!(&MAYBE_PAYING.to_string())),
            (Self::Writes, pattern!(&WRITING.whole_words())),
            (Self::MayWrite, pattern!(&MAYBE_WRITING.to_string())),
        ];
        levels.iter().find(|(_, regex)| regex.is_match(&text)).map_or(Self::None, |level| level.0)
    }

    /// The adjective for a control whose effect cannot be undone.
    pub fn irreversible(self) -> Option<&'static str> {
        match self {
            Self::Destroys => Some("destructive"),
            Self::Pays => Some("paying"),
            _ => None,
        }
    }
}

#[cfg(test)]
#[test]
fn labels_urls_and_code_have_a_risk() {
    for (risk, texts) in [
        (Risk::Destroys, "Remove card|Close my account|/items/3/delete|Unsubscribe|削除する"),
        (Risk::Pays, "Pay $30|Buy|Purchase|Check out|Order|placeOrderButton|注文を確定"),
        (Risk::MayPay, "購入手続きへ"),
        (Risk::Writes, "Add to cart|/posts/7/like|Mark as read|Subscribe|Approve"),
        (Risk::MayWrite, "locator('#autosave')|Resend|[type=submit]|Payments|注文履歴|送信"),
        (Risk::None, "Order history|Address|Bookmarks|Next|"),
    ] {
        for text in texts.split('|') {
            assert_eq!(Risk::of(text), risk, "{text}");
        }
    }
}
