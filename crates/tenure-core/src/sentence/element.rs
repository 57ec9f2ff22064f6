//! Parses the words that describe an element, in English or Japanese.

use std::sync::LazyLock;

use super::quotes::{Quotes, is_quote};
use crate::dom::roles;
use crate::locator::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::locator::{GetBy, LocatorPart, TextMatch};
use crate::text::pattern;

/// Everyday nouns for each ARIA role, besides its own name. Upper-case keys are not roles.
const NOUNS: &str = "button: icon button, ボタン; link: hyperlink, リンク;
    heading: title, page heading, headline, 見出し, タイトル; checkbox: check box, チェックボックス;
    radio: radio button, radio option, ラジオボタン; switch: toggle, スイッチ;
    combobox: dropdown, drop-down, drop down, dropdown menu, dropdown list, select, select box,
        combo box, プルダウン, ドロップダウン, セレクトボックス;
    listbox: list box; listitem: list item, item, 項目; menuitem: menu item, メニュー項目;
    treeitem: tree item; columnheader: column header; rowheader: row header; gridcell: grid cell;
    tabpanel: tab panel, タブパネル; alertdialog: alert dialog; img: image, picture, 画像; main: main area;
    search: search form; complementary: sidebar, サイドバー; contentinfo: footer, フッター;
    banner: header, page header, top bar, ヘッダー; navigation: nav, navbar, navigation bar, ナビゲーション;
    dialog: modal, popup, prompt, modal dialog, confirm dialog, confirmation dialog,
        browser dialog, 確認ダイアログ, ダイアログ, モーダル;
    region: section, panel, セクション; article: card, カード; row: table row, 行; cell: セル;
    table: 表, テーブル; list: リスト, 一覧; tab: タブ; menu: メニュー; form: フォーム;
    option: 選択肢; progressbar: progress bar, spinner; status: status message;
    FIELD: field, input, input field, input box, box, text box, text field, text input, text area,
        textarea, 欄, 入力欄, フィールド, テキストボックス, テキストエリア;
    SEARCH: search box, search field, search bar, search input, 検索欄, 検索ボックス, 検索窓;
    MESSAGE: message, error, error message, success message, confirmation message, notification,
        toast, warning, notice, success banner, error banner, inline error, validation error, メッセージ, エラー, エラーメッセージ, 通知;
    TEXT: text, label, テキスト, 文言, 文字列; FRAME: frame, iframe, フレーム; ANY: element, icon, column, area, badge, 要素";

/// Longest first.
static KINDS: LazyLock<Vec<(&str, MentionKind)>> = LazyLock::new(|| {
    let kind = |name: &str| match name {
        "FIELD" => MentionKind::Field,
        "SEARCH" => MentionKind::Search,
        "MESSAGE" => MentionKind::Message,
        "TEXT" => MentionKind::Text,
        "FRAME" => MentionKind::Frame,
        "ANY" => MentionKind::Any,
        role => MentionKind::Role(role.to_owned()),
    };
    let groups = NOUNS.split(';').filter_map(|group| group.split_once(':'));
    let mut all: Vec<(&str, MentionKind)> = groups
        .flat_map(|(name, nouns)| {
            nouns.split(',').map(move |noun| (noun.trim(), kind(name.trim())))
        })
        .chain(roles::all().map(|role| (role, kind(role))))
        .collect();
    all.sort_by_key(|(noun, _)| std::cmp::Reverse(noun.len()));
    all
});

/// `None` if the words do not identify one element, as in "a valid product".
pub fn parse_mention(words: &str, quotes: &Quotes) -> Option<ElementMention> {
    let idle = pattern!(
        r"(?i) (at the (top|bottom)( right| left)?( of the \w+)?|on the (page|screen)|again)$|^(画面|ページ)(上|内)?[のに]"
    );
    let words = idle.replace(words.trim(), "");
    // Only one tab or dialog is open at a time, so "that tab" is unambiguous, unlike "that row".
    let words = pattern!(r"(?i)\b(?:that|this) (tab|dialog|modal)\b").replace(&words, "the $1");
    let words =
        pattern!(r"(?i) for the [a-z]+ ([\x{F0000}-\x{F00FF}])$").replace(&words, " for $1");
    let segments = if is_japanese(&words) {
        parse_japanese(&words, quotes)
    } else {
        parse_english(&words, quotes)
    }?;
    Some(ElementMention { segments, words: quotes.restore(&words) })
}

pub fn is_japanese(words: &str) -> bool {
    pattern!(r"[\p{Hiragana}\p{Katakana}\p{Han}]").is_match(words)
}

fn parse_english(words: &str, quotes: &Quotes) -> Option<Vec<MentionSegment>> {
    let joint = pattern!(
        r"(?i) (?:in|within|inside|on|of|under|from|for|next to|beside) (the |[\x{F0000}-\x{F00FF}]|(?-i:[A-Z]))"
    );
    for found in joint.captures_iter(words) {
        let (inner, outer) = (&words[..found.get_match().start()], &words[found.get(1)?.start()..]);
        // A capitalized word alone, as in "Sign in Now", does not start a scope.
        if found[1].starts_with(|c: char| c.is_ascii_uppercase())
            && found[1].len() == 1
            && !inner.contains(is_quote)
        {
            continue;
        }
        // "The row for Milk" is one link.
        let is_filter = pattern!("(?i)^ (for|of|next to) [^t]").is_match(&found[0]);
        if let Some(inner) = parse_english_link(inner, quotes).filter(|inner| !is_filter || inner.name.is_some() || matches!(&inner.kind, MentionKind::Role(role) if roles::is_control(role) && !is_unnamed_field(words))) {
            return Some([parse_english(outer, quotes)?, vec![inner]].concat());
        }
    }
    Some(vec![parse_english_link(words, quotes)?])
}

/// Matches the wording that tenure generates for a field with a caption but no accessible name.
fn is_unnamed_field(words: &str) -> bool {
    words.to_lowercase().starts_with("the unnamed ")
}

fn parse_english_link(words: &str, quotes: &Quotes) -> Option<MentionSegment> {
    let opening = pattern!(
        r"(?i)^(?:(the|an?|any) )?(?:(first|second|third|fourth|fifth|last|\d+(?:st|nd|rd|th)) )?(?:unnamed )?(.+)$"
    );
    let found = opening.captures(words.trim())?;
    // "The first name field" is not the first of the name fields.
    let own = parse_description(&found[3], quotes)?;
    let segment = match found.get(2) {
        Some(word)
            if own.name.is_some()
                && found[3].starts_with(char::is_lowercase)
                && !found[3].contains(is_quote) =>
        {
            parse_description(&words.trim()[word.start()..], quotes)?
        }
        word => {
            MentionSegment { position: word.and_then(|word| parse_ordinal(word.as_str())), ..own }
        }
    };
    // "A product" is any one of them.
    let is_indefinite =
        found.get(1).is_some_and(|article| !article.as_str().eq_ignore_ascii_case("the"));
    (!is_indefinite || segment.name.is_none() || words.contains(is_quote)).then_some(segment)
}

fn parse_ordinal(word: &str) -> Option<i64> {
    let ordinals = ["last", "first", "second", "third", "fourth", "fifth"];
    let place = ordinals.iter().position(|each| word.eq_ignore_ascii_case(each));
    let number = word.trim_end_matches(char::is_alphabetic).parse::<i64>().ok().filter(|n| *n > 0);
    Some(place.map(|place| place as i64).or(number)? - 1)
}

fn parse_description(words: &str, quotes: &Quotes) -> Option<MentionSegment> {
    let by = pattern!(
        r"(?i)^(.+?) (named|called|labell?ed|titled|saying|reading|with the message|that says|that reads|with the name|with (?:the )?label|with (?:the )?placeholder|with (?:the )?test[ -]?id|matching|next to) ([\x{F0000}-\x{F00FF}])$"
    );
    if let Some(found) = by.captures(words) {
        let (how, sought) = (found[2].to_lowercase(), quotes.text_match(&found[3])?);
        let name = match () {
            () if how.contains("label") => MentionName::By(GetBy::Label, sought),
            () if how.contains("placeholder") => MentionName::By(GetBy::Placeholder, sought),
            () if how.contains("test") => MentionName::TestId(to_exact(&sought)),
            () if how == "titled" => MentionName::By(GetBy::Title, sought),
            () if how == "matching" => MentionName::Selector(quotes.text(&found[3])?),
            () => MentionName::Visible(sought),
        };
        if let Some(segment) =
            parse_name_and_noun(&found[1], quotes).filter(|_| !found[1].contains(is_quote))
        {
            // In everyday use, "labelled" and "titled" can refer to any visible name.
            let is_loose = matches!(&segment.kind, MentionKind::Role(role) if matches!(&**role, "button" | "link" | "heading" | "dialog"))
                || segment.name.is_some();
            let name = match name {
                MentionName::By(GetBy::Label | GetBy::Title, sought) if is_loose => {
                    MentionName::Visible(sought)
                }
                other => other,
            };
            return Some(MentionSegment { name: Some(name), ..segment });
        }
    }
    let worded = pattern!(r"(?i)^(.+) with the text ([\x{F0000}-\x{F00FF}])$").captures(words);
    if let Some(found) = worded
        && parse_name_and_noun(&found[1], quotes)
            .is_some_and(|segment| segment.kind == MentionKind::Message)
    {
        return parse_name_and_noun(&format!("{} message", &found[2]), quotes);
    }
    let listed = pattern!(r"(?i)^(row|item|card) (?:for|of|with|containing) ((?-i:[A-Z0-9]).*)$");
    if let Some(found) = listed.captures(words).filter(|_| !words.contains(is_quote)) {
        let filters = vec![LocatorPart::has_text(quotes.text_match(&found[2])?)];
        return Some(MentionSegment { filters, ..parse_name_and_noun(&found[1], quotes)? });
    }
    let filtered = pattern!(
        r"(?i)^(.+) (with|without|containing|that contains|that has|for|of) (the .+|[\x{F0000}-\x{F00FF}])$"
    );
    let Some(found) = filtered.captures(words).filter(|_| words.contains(is_quote)) else {
        return parse_name_and_noun(words, quotes);
    };
    let (mut outer, negated) =
        (parse_description(&found[1], quotes)?, found[2].eq_ignore_ascii_case("without"));
    outer.filters.push(
        match quotes.text_match(&found[3]).filter(|_| found[3].starts_with(is_quote)) {
            Some(text) => LocatorPart::HasText { text, negated },
            None => {
                let inner = ElementMention {
                    segments: vec![parse_english_link(&found[3], quotes)?],
                    words: String::new(),
                };
                let parts =
                    inner.to_locator().0.iter().map(|part| part.map_matches(&to_exact)).collect();
                LocatorPart::Has { inner: crate::locator::Locator(parts), negated }
            }
        },
    );
    Some(outer)
}

pub fn to_exact(sought: &TextMatch) -> TextMatch {
    sought.literal().map_or(sought.clone(), |text| TextMatch::Exact(text.to_owned()))
}

/// A name, a noun, or both in either order.
fn parse_name_and_noun(words: &str, quotes: &Quotes) -> Option<MentionSegment> {
    let lower = words.to_ascii_lowercase();
    let split = KINDS.iter().find_map(|(noun, kind)| {
        let is_apart = |rest: &&str| !noun.is_ascii() || rest.is_empty() || rest.ends_with(' ');
        let before = lower.strip_suffix(noun).filter(is_apart).map(|rest| &words[..rest.len()]);
        let after =
            lower.strip_prefix(noun).map(|_| words[noun.len()..].trim_start_matches([':', ' ']));
        Some((kind.clone(), before.or(after.filter(|rest| rest.starts_with(is_quote)))?.trim()))
    });
    let (kind, name) = split.unwrap_or((MentionKind::Any, words));
    let name = name.trim_end_matches("という").trim_end_matches('の');
    let is_vague = pattern!(
        r"(?i)^(it|this|that|them|something|anything|page)$|^(some|each|every|all|one of) |^(それ|これ|任意|適当)"
    );
    if name.is_empty() {
        return Some(MentionSegment { kind, ..MentionSegment::default() });
    }
    let name = quotes.text_match(name).filter(|_| !is_vague.is_match(name))?;
    let kind = if kind == MentionKind::Search { MentionKind::Field } else { kind };
    Some(MentionSegment {
        kind,
        name: Some(MentionName::Visible(name)),
        ..MentionSegment::default()
    })
}

/// `「牛乳」の行の「削除」ボタン`, outermost first.
fn parse_japanese(words: &str, quotes: &Quotes) -> Option<Vec<MentionSegment>> {
    let words = words.replace(' ', "");
    let words = pattern!("タブ(の中|内)$").replace(&words, "タブパネル");
    let words = words.strip_suffix("の中").unwrap_or(&words);
    let joint = pattern!("(?:の中|内|の横|の隣)?(?:の|にある)");
    for found in joint.find_iter(words) {
        let (outer, inner) = (&words[..found.start()], &words[found.end()..]);
        let is_own_noun = KINDS.iter().any(|(noun, _)| {
            inner.strip_prefix(noun).is_some_and(|rest| {
                rest.is_empty() || joint.find(rest).is_some_and(|next| next.start() == 0)
            })
        });
        let outer = parse_japanese_link(outer, quotes).filter(|segment| {
            segment.kind != MentionKind::Any || outer.ends_with(is_quote) && !is_own_noun
        });
        if let Some(outer) = outer {
            return Some([vec![outer], parse_japanese(inner, quotes)?].concat());
        }
    }
    Some(vec![parse_japanese_link(words, quotes)?])
}

fn parse_japanese_link(words: &str, quotes: &Quotes) -> Option<MentionSegment> {
    let found = pattern!(r"^(?:(最初|最後)の|(\d+)(?:番目|つ目|個目)の)?(?:([\x{F0000}-\x{F00FF}])(?:を含む|がある))?(.+)$").captures(words)?;
    let number = found.get(2).and_then(|number| parse_ordinal(number.as_str()));
    let text = found.get(3).and_then(|text| quotes.text_match(text.as_str()));
    Some(MentionSegment {
        position: found.get(1).map(|word| if word.as_str() == "最初" { 0 } else { -1 }).or(number),
        filters: Vec::from_iter(text.map(LocatorPart::has_text)),
        ..parse_name_and_noun(&found[4], quotes)?
    })
}
