//! Classifies a single line of a spec, without regard to its position in the document.

use tenure_core::flow::Op;
use tenure_core::text::pattern;

use super::MAX_LINE_BYTES;
use super::sentence::{self, Clause, SentenceContext};

/// What the list items under a heading or a label are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SectionKind {
    /// No label. The items are steps if the section looks like a scenario.
    #[default]
    Unspecified,
    Steps,
    Expectations,
    Background,
    Prose,
}

fn first_clause(text: &str) -> Option<Clause> {
    // `Owner: Bea` fills a field only where a step is expected.
    let is_label = pattern!(r"^[^:：]{1,30}(: |：)").is_match(text);
    if text.len() > MAX_LINE_BYTES || is_label {
        return None;
    }
    sentence::parse(text, false, &SentenceContext::standalone())?.clauses.into_iter().next()
}

pub fn is_step(text: &str) -> bool {
    matches!(first_clause(text), Some(Clause::Op(Op::Act(_))))
}

/// A line that starts like "Verify …" counts as a check even if the rest does not parse.
pub fn is_check(text: &str) -> bool {
    let asks = pattern!(
        r"^(Verify|Ensure|Assert|Expect|Make sure|(Check|Confirm) that) |ことを(確認|検証)"
    );
    asks.is_match(text)
        || matches!(first_clause(text), Some(Clause::Op(Op::Expect(_)) | Clause::NoErrorAlert))
}

/// The indentation, whether the item is numbered, and its text.
pub fn parse_list_item(line: &str) -> Option<(usize, bool, &str)> {
    let item = pattern!(
        r"^(\s*)(?:([-*+•]\s+|・)|(?i:step ?)?[(（]?\d+(?:[.):]\s+|[．）、]|[.)]([^\x00-\x7f]))|[①-⑳])\s*(?:\[[ xX]\]\s*)?"
    );
    let found = item.captures(line)?;
    let start = found.get(3).map_or(found.get_match().end(), |first| first.start());
    let indent = found[1].replace('\t', "    ").chars().count();
    Some((indent, found.get(2).is_none(), line[start..].trim()))
}

pub fn section_kind(label: &str) -> Option<SectionKind> {
    let steps =
        pattern!(r"(?i)^((test )?steps|procedure|actions|(テスト|操作)?手順|操作|ステップ)$");
    let expectations = pattern!(
        r"(?i)^(expect(ed|s|ations?)?( (results?|outcomes?|behaviou?r))?|results?|verify|verifications?|checks?|outcomes?|then|assertions?|acceptance criteria|検証(内容|項目)?|success criteria|期待(する|される)?(結果|値|動作)?|確認(事項|項目|内容)?|結果)$"
    );
    let background = pattern!(r"(?i)^(background|before each|common steps|共通手順)$");
    let prose = pattern!(
        r"(?i)^((application )?overview|notes?|description|summary|purpose|goal|scope|assumptions?|preconditions?|prerequisites?|test data|todo|概要|目的|備考|メモ|注意(事項)?|前提(条件)?|テストデータ)$"
    );
    match label.trim() {
        label if steps.is_match(label) => Some(SectionKind::Steps),
        label if expectations.is_match(label) => Some(SectionKind::Expectations),
        label if background.is_match(label) => Some(SectionKind::Background),
        label => prose.is_match(label).then_some(SectionKind::Prose),
    }
}

/// Splits `**Seed:** x` into its label and the rest.
pub fn split_label(text: &str) -> Option<(&str, &str)> {
    let found = pattern!(
        r"^[*_]*([\p{L} ]{2,24}?)[*_]*\s*[:：][*_]*\s*(.*)$|^[*_【]+([\p{L} ]{2,24})[*_】]+()$"
    )
    .captures(text.trim())?;
    Some((found.get(1).or(found.get(3))?.as_str(), found.get(2).map_or("", |rest| rest.as_str())))
}

pub fn is_note_label(label: &str) -> bool {
    pattern!("(?i)^(notes?|todo|備考|メモ|注意(事項)?)$").is_match(label)
}
