//! Reads the words that name an element: its name, its kind, its position, and what it is in.

use std::sync::LazyLock;

use super::form::{Form, Parts, form};
use super::grammar::Rule;
use super::quotes::is_quote;
use super::values::Reader;
use super::words::{self, Words, is_japanese};
use crate::dom::roles;
use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};
use crate::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Named,
    Labelled,
    Placeholder,
    TestId,
    Titled,
    Selector,
    Message,
    Filtered,
    Owned,
}

/// The ways to say which element is meant, besides a name and a noun in either order.
#[rustfmt::skip]
pub const SHAPES: &[Rule<Shape>] = &[
    (Shape::Named, "<noun> (NAMED | next to) <text>", r#"the link named "Help""#),
    (Shape::Labelled, "<noun> LABELLED <text>", r#"the field labelled "Email""#),
    (Shape::Placeholder, "<noun> with [the] placeholder <text>", r#"the field with the placeholder "Search""#),
    (Shape::TestId, "<noun> with [the] (test id | test-id | testid) <text>", r#"the element with the test id "cart""#),
    (Shape::Titled, "<noun> titled <text>", r#"the dialog titled "Share""#),
    (Shape::Selector, "<noun> matching <text>", r#"the element matching ".total""#),
    (Shape::Message, "<noun> (with the text | :) <text>", r#"the toast with the text "Saved""#),
    (Shape::Filtered, "<element> (HAVING | without) <words>", r#"the row with "Milk""#),
    (Shape::Owned, "<words> RECORD", "Ada's row"),
];

static SHAPE_FORMS: LazyLock<Vec<Form>> =
    LazyLock::new(|| SHAPES.iter().map(|rule| Form::new(rule.1)).collect());

/// Longest first.
static NOUNS: LazyLock<Vec<(&str, MentionKind)>> = LazyLock::new(|| {
    let kind = |name: &str| match name {
        "FIELD" => MentionKind::Field,
        "SEARCH" => MentionKind::Search,
        "MESSAGE" => MentionKind::Message,
        "TEXT" => MentionKind::Text,
        "FRAME" => MentionKind::Frame,
        "ICON" => MentionKind::Icon,
        "ANY" => MentionKind::Any,
        role => MentionKind::Role(role.to_owned()),
    };
    let everyday = words::groups("NOUN")
        .iter()
        .flat_map(|group| group[1..].iter().map(|noun| (*noun, kind(group[0]))));
    let mut all = Vec::from_iter(everyday.chain(roles::all().map(|role| (role, kind(role)))));
    all.sort_by_key(|(noun, _)| std::cmp::Reverse(noun.len()));
    all
});

pub fn to_exact(sought: &TextMatch) -> TextMatch {
    sought.literal().map_or(sought.clone(), |text| TextMatch::Exact(text.to_owned()))
}

/// From 0; -1 is the last.
pub fn ordinal(word: &str) -> Option<i64> {
    let digits = pattern!(r"(?i)^([1-9]\d{0,5})(st|nd|rd|th)$")
        .captures(word)
        .and_then(|found| found[1].parse().ok());
    Some(words::group_of("ORDINAL", word).map(|place| place as i64).or(digits)? - 1)
}

/// "The page", or "the orders page": no part of it.
pub fn is_whole_page(text: &str) -> bool {
    form!("it | 画面 | ページ | [ARTICLE] [<word> [<word>]] PAGE").is_match(text)
        && !text.contains(is_quote)
}

impl Reader<'_> {
    /// `None` if the words do not identify one element, as in "a valid product".
    pub fn mention(&self, given: &str) -> Option<ElementMention> {
        let placed = form!(
            "<words> [,] SOMEWHERE [of the PAGE] | (画面 | ページ) [上 | 内] (の | に) <words>"
        );
        if let Some(rest) = placed.extract(given, "words") {
            return self.mention(&rest);
        }
        // Only one tab or dialog is open at a time, so "that tab" is unambiguous, unlike "that row".
        let given = pattern!(r"(?i)\b(?:that|this) (tab|dialog|modal|panel|form|menu)\b")
            .replace(given.trim(), "the $1");
        let segments =
            if is_japanese(&given) { self.japanese_path(&given) } else { self.path(&given) }?;
        Some(ElementMention { segments, words: self.quotes.restore(&given) })
    }

    /// An element inside or beside others, outermost first.
    fn path(&self, given: &str) -> Option<Vec<MentionSegment>> {
        let words = Words::new(given);
        let scoped = form!("<element> (IN | NEAR) <scope>").read(&words, |parts| {
            let (inner, outer) = (parts.get("element")?, parts.get("scope")?);
            let own = self.segment(inner)?;
            let has_article = form!("(the | your | its) <words>").is_match(outer);
            // Not every "in" starts a scope: "Sign in Now" and "Terms of Service" are names.
            let is_scope = has_article
                || outer.starts_with(is_quote)
                || parts.has("NEAR")
                || inner.contains(is_quote)
                || own.kind != MentionKind::Any
                    && (self.is_proper_name(outer) || split_noun(outer).is_some())
                || own.whole_name.is_some() && words::is("NOUN", outer);
            // "The row for Milk" is one segment, and so is a field that only has a caption.
            let is_filter =
                matches!(parts.get("IN").or(parts.get("NEAR")), Some("for" | "of" | "next to"))
                    && (!has_article || outer.contains(is_quote) && own.is_item());
            let is_control = own.kind == MentionKind::Icon
                || matches!(&own.kind, MentionKind::Role(role) if roles::is_control(role));
            let is_own = own.name.is_some() || is_control && !words.has_word(&["unnamed"]);
            (is_scope && (!is_filter || is_own)).then_some(())?;
            let mut outer = if is_whole_page(outer) { Vec::new() } else { self.path(outer)? };
            outer.last_mut().into_iter().for_each(|scope| scope.is_landmark = parts.has("NEAR"));
            Some([outer, vec![own]].concat())
        });
        scoped.or_else(|| Some(vec![self.segment(given)?]))
    }

    fn segment(&self, given: &str) -> Option<MentionSegment> {
        let words = Words::new(given);
        let start = usize::from(
            words.len() > 1
                && (words.starts_with("ARTICLE")
                    || pattern!(r"^(your|its) |^(Your|Its) \p{Ll}").is_match(given)),
        );
        let position = words
            .lower
            .get(start)
            .filter(|_| words.len() > start + 1)
            .and_then(|word| ordinal(word));
        let own_start = start + usize::from(position.is_some());
        let rest = words.slice(own_start..words.len());
        let own = self.description(rest.strip_prefix("unnamed ").unwrap_or(rest))?;
        // "The first name field" is not the first of the name fields.
        let is_name =
            position.is_some() && own.kind == MentionKind::Field || own.kind == MentionKind::Any;
        let segment = if is_name
            && own.name.is_some()
            && rest.starts_with(char::is_lowercase)
            && !rest.contains(is_quote)
        {
            self.description(words.slice(start..words.len()))?
        } else {
            MentionSegment { position, ..own }
        };
        // "A product" is any one of them.
        let is_indefinite = start == 1 && matches!(&*words.lower[0], "a" | "an" | "any");
        let is_specific = segment.name.is_none()
            || given.contains(is_quote)
            || rest.starts_with(char::is_uppercase);
        (!is_indefinite || is_specific).then_some(segment)
    }

    fn description(&self, given: &str) -> Option<MentionSegment> {
        let words = Words::new(given);
        if let Some(owned) = form!("<words> <element>")
            .read(&words, |parts| {
                let is_one_owner = |owner: &&str| {
                    owner.ends_with("'s") && !pattern!("^(each|every) ").is_match(owner)
                };
                parts.get("words").filter(is_one_owner).and(parts.get("element"))
            })
            .filter(|_| given.starts_with(char::is_lowercase))
        {
            // In "the dialog's Save button", the owner adds nothing that must be exact.
            return self.description(owned);
        }
        let mut shapes = SHAPES.iter().zip(&*SHAPE_FORMS);
        let shaped =
            shapes.find_map(|(rule, form)| form.read(&words, |parts| self.shaped(rule.0, parts)));
        shaped.or_else(|| self.name_and_noun(given))
    }

    fn shaped(&self, shape: Shape, parts: &Parts) -> Option<MentionSegment> {
        match shape {
            Shape::Filtered => return self.filtered(parts),
            Shape::Owned => {
                let owner = pattern!("['’]s$")
                    .split(parts.get("words")?)
                    .next()
                    .filter(|it| Some(*it) != parts.get("words"))?;
                let filters = vec![LocatorPart::has_text(self.quotes.text_match(owner)?)];
                return Some(MentionSegment {
                    filters,
                    ..self.name_and_noun(parts.get("RECORD")?)?
                });
            }
            _ => {}
        }
        let segment =
            self.name_and_noun(parts.get("noun").filter(|noun| !noun.contains(is_quote))?)?;
        let sought = self.quotes.text_match(parts.get("text")?)?;
        // In everyday use, "labelled" and "titled" can refer to any visible name.
        let is_loose = segment.name.is_some()
            || segment.is_item()
            || matches!(&segment.kind, MentionKind::Role(role) if matches!(&**role, "button" | "link" | "heading" | "dialog"));
        let name = match shape {
            Shape::Labelled if !is_loose => MentionName::By(GetBy::Label, sought),
            Shape::Titled if !is_loose => MentionName::By(GetBy::Title, sought),
            Shape::Placeholder => MentionName::By(GetBy::Placeholder, sought),
            Shape::TestId => MentionName::TestId(to_exact(&sought)),
            Shape::Selector => MentionName::Selector(self.quotes.text(parts.get("text")?)?),
            Shape::Message if segment.kind != MentionKind::Message => return None,
            _ => MentionName::Visible(sought),
        };
        Some(MentionSegment { name: Some(name), description: Vec::new(), ..segment })
    }

    fn filtered(&self, parts: &Parts) -> Option<MentionSegment> {
        let (given, negated) = (parts.get("words")?, !parts.has("HAVING"));
        let own = parts.get("element")?;
        let mut outer = self.description(own).filter(|it| {
            it.kind != MentionKind::Any || it.name.is_none() || self.context.is_graduated
        })?;
        // "The new row for Milk" is not called "new".
        outer.name.take_if(|_| !outer.description.is_empty());
        let is_name = outer.is_item()
            && !given.contains(is_quote)
            && (given.starts_with(|c: char| !c.is_lowercase()) || !given.contains(' '));
        let filter = if is_name || given.chars().all(is_quote) {
            LocatorPart::HasText { text: self.quotes.text_match(given)?, negated }
        } else {
            let inner = self.segment(given).filter(|_| given.contains(is_quote))?;
            match inner.name.clone() {
                Some(MentionName::Visible(text)) if inner.kind == MentionKind::Any => {
                    LocatorPart::HasText { text, negated }
                }
                _ => {
                    let parts = ElementMention { segments: vec![inner], words: String::new() }
                        .to_locator()
                        .0;
                    LocatorPart::Has {
                        inner: Locator(
                            parts.iter().map(|part| part.map_matches(&to_exact)).collect(),
                        ),
                        negated,
                    }
                }
            }
        };
        outer.filters.push(filter);
        outer.description.clear();
        Some(outer)
    }

    /// A name, a noun, or both in either order.
    fn name_and_noun(&self, given: &str) -> Option<MentionSegment> {
        if given.contains(is_quote) && !is_japanese(given) {
            return self.quoted_name(given);
        }
        let (noun, kind, name) = split_noun(given).unwrap_or(("", MentionKind::Any, given));
        let name = name.trim_end_matches("という").trim_end_matches('の');
        // In "Price $5 is shown", the first word only says what the amount is.
        let amount = pattern!(r"^\p{Lu}?\p{Ll}+ (\p{Sc}[\d.,]*\d)$")
            .captures(name)
            .and_then(|found| found.get(1));
        let is_subject = noun.is_empty() && self.quotes.skeleton.starts_with(given);
        let name = amount.filter(|_| is_subject).map_or(name, |amount| amount.as_str());
        let words = Words::new(name);
        let is_described = name.starts_with(char::is_lowercase) || name.is_empty();
        // Any sentence starts with a capital, so "Vendor name shows" may well describe.
        let may_describe = is_described
            || self.quotes.skeleton.starts_with(given)
                && !name.chars().skip(1).any(char::is_uppercase);
        let own =
            Vec::from_iter(words.lower.iter().filter(|word| !words::is("LOOK", word)).cloned());
        let description =
            own.iter().cloned().chain(words::lower_words(noun)).filter(|_| may_describe).collect();
        let whole_name =
            Some(given.to_owned()).filter(|_| !noun.is_empty() && !given.contains(is_quote));
        let unnamed = MentionSegment {
            kind: kind.clone(),
            description,
            whole_name,
            ..MentionSegment::default()
        };
        if name.is_empty() {
            return Some(unnamed);
        }
        if noun == "text" && is_described && words::is("NOUN", name) {
            // "The button text" is that of the button.
            return self.name_and_noun(name);
        }
        let is_control = matches!(&kind, MentionKind::Role(role) if roles::is_control(role));
        if may_describe
            && words.starts_with("RELATIVE")
            && given.contains(' ')
            && !is_control
            && !matches!(kind, MentionKind::Field | MentionKind::Icon)
        {
            return None;
        }
        (is_plausible_name(&words)
            && !(noun.is_empty() && is_described && words::is("PAGE", name)))
        .then_some(())?;
        // "A green success banner" and "the search results table" are not called that.
        let is_only_described =
            is_described && (kind == MentionKind::Message || own.is_empty() && unnamed.is_place());
        if is_only_described || words::is("ARTICLE", name) && !noun.is_empty() {
            return Some(unnamed);
        }
        let kind = if kind == MentionKind::Search { MentionKind::Field } else { kind };
        Some(MentionSegment {
            kind,
            name: Some(MentionName::Visible(self.quotes.text_match(name)?)),
            ..unnamed
        })
    }

    /// The words around the quote say what kind of thing has that name: `the green "Save" button`.
    fn quoted_name(&self, given: &str) -> Option<MentionSegment> {
        let at = given.find(is_quote)?;
        let (quote, after) = given[at..].split_at(given[at..].chars().next()?.len_utf8());
        let around = [after.trim(), given[..at].trim_end_matches([':', ' '])];
        let is_plain = |text: &&str| {
            let words = Words::new(text);
            words.len() <= 3
                && words
                    .lower
                    .iter()
                    .all(|word| word.chars().all(|c| c.is_alphabetic() || c == '-' || c == '\''))
                && ![
                    "FINITE", "IN", "NEAR", "AND", "VAGUE", "ARTICLE", "SHOWING", "PERSON",
                    "AGAIN", "SELECT", "ACCEPT", "CLICK", "NOT",
                ]
                .iter()
                .any(|token| words.contains(token))
                && !words.has_word(&[
                    "to", "as", "or", "twice", "times", "by", "before", "after", "like",
                ])
        };
        // In `the "Size" field defaults`, the last word is the sentence's verb.
        let goes_on = split_noun(around[0]).is_none() && Words::new(around[0]).contains("NOUN");
        (around.iter().all(is_plain) && !goes_on).then_some(())?;
        let kind = around
            .iter()
            .find_map(|words| split_noun(words))
            .map_or(MentionKind::Any, |found| found.1);
        let kind = if kind == MentionKind::Search { MentionKind::Field } else { kind };
        let attribute = self
            .quotes
            .text(quote)
            .filter(|it| pattern!(r#"^data-[\w-]+=('[^']*'|"[^"]*")$"#).is_match(it));
        let name =
            Some(attribute.map_or(MentionName::Visible(self.quotes.text_match(quote)?), |it| {
                MentionName::Selector(format!("[{it}]"))
            }));
        Some(MentionSegment { kind, name, ..MentionSegment::default() })
    }

    /// `「牛乳」の行の「削除」ボタン`, outermost first.
    fn japanese_path(&self, given: &str) -> Option<Vec<MentionSegment>> {
        let given = given.replace(' ', "");
        let given = pattern!("タブ(の中|内)$").replace(&given, "タブパネル");
        let given = given.strip_suffix("の中").unwrap_or(&given);
        let joint = pattern!("(?:の中|内|の横|の隣)?(?:の|にある)");
        for found in joint.find_iter(given) {
            let (outer, inner) = (&given[..found.start()], &given[found.end()..]);
            let ends_here = |rest: &str| {
                rest.is_empty() || joint.find(rest).is_some_and(|next| next.start() == 0)
            };
            let is_own_noun =
                NOUNS.iter().any(|(noun, _)| inner.strip_prefix(noun).is_some_and(ends_here));
            let is_scope = |segment: &MentionSegment| {
                segment.kind != MentionKind::Any || outer.ends_with(is_quote) && !is_own_noun
            };
            if let Some(outer) = self.japanese_segment(outer).filter(is_scope) {
                return Some([vec![outer], self.japanese_path(inner)?].concat());
            }
        }
        Some(vec![self.japanese_segment(given)?])
    }

    fn japanese_segment(&self, given: &str) -> Option<MentionSegment> {
        let counted = form!(
            "[(最初 | 最後) の | <number> (番目 | つ目 | 個目) の] [<text> (を含む | がある)] <words>"
        );
        counted.read(&Words::new(given), |parts| {
            let end =
                [("最初の", 0), ("最後の", -1)].into_iter().find(|end| given.starts_with(end.0));
            let number = parts.get("number").and_then(|number| ordinal(&format!("{number}th")));
            let text = parts.get("text").and_then(|text| self.quotes.text_match(text));
            Some(MentionSegment {
                position: end.map(|end| end.1).or(number),
                filters: Vec::from_iter(text.map(LocatorPart::has_text)),
                ..self.name_and_noun(parts.get("words")?)?
            })
        })
    }
}

/// The noun at the end of the words, or before a quote; its kind; and the other words.
fn split_noun(given: &str) -> Option<(&'static str, MentionKind, &str)> {
    let lower = given.to_ascii_lowercase();
    NOUNS.iter().find_map(|(noun, kind)| {
        let is_apart = |rest: &&str| !noun.is_ascii() || rest.is_empty() || rest.ends_with(' ');
        let before = lower.strip_suffix(noun).filter(is_apart).map(|rest| &given[..rest.len()]);
        let after =
            lower.strip_prefix(noun).map(|_| given[noun.len()..].trim_start_matches([':', ' ']));
        Some((
            *noun,
            kind.clone(),
            before.or(after.filter(|rest| rest.starts_with(is_quote)))?.trim(),
        ))
    })
}

/// Whether words without quotes could be a label, and are not the rest of a sentence.
fn is_plausible_name(words: &Words) -> bool {
    if is_japanese(words.text) {
        return !words.starts_with("VAGUE");
    }
    if words.len() == 1 {
        return !words.starts_with("VAGUE") || words.has_word(&["no", "all", "other"]);
    }
    // "Both buttons" are several, and in "the price shown on the cart page" only a word or two is a name.
    let says_more = pattern!(
        r"^([Bb]oth|each|every) |^All (\p{Ll}\S* ){2}| via .* > |^\S+ (\S+ )?(displayed|shown)( \p{Ll}|$)| on \p{Ll}\S* (\S+ )?page$"
    );
    if says_more.is_match(words.text) {
        return false;
    }
    let is_capitalized = !words.text.starts_with(char::is_lowercase);
    // "Save and continue" is a label, and "Save and look at the list" is not.
    let goes_on = pattern!(r"(,| and| or|:) \p{Ll}\S* \S+ |(^| )(\S+ ){3,}(and|or) \p{Ll}|(, | and )\S*[@/]|\(\p{Ll}+[ ,]|; |\w\w\. | /\w|^/").is_match(words.text);
    let is_prose = pattern!(r" (error|message|field|button|section) (for|with) ").is_match(words.text) || words.contains("FINITE") || pattern!(r"^(#+|With|In|On|Two|Three|Four|Five|Each|Every|Multiple|First \p{Ll}+|Last \p{Ll}+) \p{Ll}|^#+ |\p{Ll}/\p{Ll}+( |$)").is_match(words.text)
        || words.contains("FOR_EXAMPLE") && !is_capitalized
        || words.lower[1..].iter().any(|word| matches!(&**word, "that" | "a" | "an"));
    let is_description = words.len() <= 4
        && !words.starts_with("VAGUE")
        && !words.contains("ARTICLE")
        && !words.has_word(&[
            ",", ":", "(", "or", "and", "with", "without", "for", "from", "at", "by", "it", "as",
        ]);
    !goes_on
        && !is_prose
        && if is_capitalized {
            words.len() <= 7 && !words.starts_with("VERIFY") | (words.len() <= 3)
        } else {
            is_description
        }
}
