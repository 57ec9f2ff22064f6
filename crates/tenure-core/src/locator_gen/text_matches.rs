//! The ways to match a name or text in a locator, from the most stable to the most literal.

use super::{LocatorCandidate, LocatorGenerator};
use crate::dom::{NodeId, calendar, roles};
use crate::locator::{GetBy, JsRegex, Locator, LocatorPart, TextMatch};
use crate::text::{self, js, volatile};

/// Longer names are help texts or whole cards, and are cut to their title.
const LONG_NAME: usize = 60;

impl LocatorGenerator<'_> {
    /// Calls `build` for each way to match `wording`, which is the name or text of `id`.
    pub(super) fn candidates_for_text(
        &self,
        id: NodeId,
        wording: &str,
        build: impl Fn(TextMatch) -> Locator,
    ) -> Vec<LocatorCandidate> {
        let plain = text::readable(wording);
        if plain.is_empty() {
            return Vec::new();
        }
        let tokens = self.volatile_tokens(id, &plain);
        let stable = volatile::longest_stable_part(&plain, &tokens);
        let mut durable = Vec::from_iter(
            calendar::day_of(self.page, id).and_then(|_| calendar::same_day(&plain)),
        );
        if plain.chars().count() > LONG_NAME {
            let title = self.title_within(id, &plain);
            let heads = title.into_iter().chain([text::truncate(&plain, LONG_NAME).to_owned()]);
            durable.extend(
                heads.filter(|head| volatile::tokens(head).is_empty()).map(TextMatch::Loose),
            );
        }
        if !tokens.is_empty() && text::has_letters(stable) {
            // A counter may disappear at zero. Any other value must still be present.
            let is_counter = plain.ends_with([')', ']', '）']) || self.has_badge(id);
            if is_counter && tokens.iter().all(|token| token.range.start > stable.len()) {
                durable.push(TextMatch::Loose(stable.to_owned()));
            }
            let source = volatile::to_regex(&plain, &tokens);
            if !wording.contains(text::is_icon_glyph) {
                durable.push(regex(format!("^{source}$")));
            }
            durable.push(regex(format!("^\\W*{source}\\W*$")));
        }
        // A test that clicks "Pay $30.00" must not pay another sum.
        let is_price = self.page[id].role == "button"
            && tokens.len() == 1
            && volatile::price().is_match(&plain);
        let caveat = data_caveat(&plain, &tokens).filter(|_| !is_price);
        let literal = self.literal_matches(id, wording).into_iter();
        let literal =
            literal.map(|text| LocatorCandidate { locator: build(text), caveat: caveat.clone() });
        let durable = durable.into_iter().map(|text| build(text).into());
        if is_price { literal.chain(durable).collect() } else { durable.chain(literal).collect() }
    }

    fn literal_matches(&self, id: NodeId, wording: &str) -> Vec<TextMatch> {
        let plain = text::readable(wording);
        if wording.contains(text::is_icon_glyph) {
            let spaced = js::escape_regex(&plain).replace(' ', "\\W+");
            return vec![TextMatch::Loose(plain), regex(format!("^\\W*{spaced}\\W*$"))];
        }
        let holds_data =
            |id: NodeId| matches!(&*self.page[id].role, "option" | "cell" | "gridcell");
        // Data often gains lookalikes ("maria", "maria2"), so it is matched exactly.
        let is_data = plain.contains(|c: char| c.is_ascii_digit())
            || self.typed_values.iter().any(|value| plain.contains(value))
            || self.page.self_and_ancestors(id).take(3).any(holds_data);
        let loose = (!is_data).then(|| TextMatch::Loose(plain.clone()));
        loose.into_iter().chain([TextMatch::Exact(plain)]).collect()
    }

    /// The volatile parts of `plain`, except for values that the flow typed.
    pub(super) fn volatile_tokens(&self, id: NodeId, plain: &str) -> Vec<volatile::VolatileToken> {
        let mut tokens = volatile::tokens(plain);
        if tokens.is_empty() && self.has_badge(id) {
            tokens = volatile::numbers(plain);
        }
        let is_typed =
            |part: &str| self.typed_values.iter().any(|it| text::contains_word(it, part));
        tokens.retain(|token| !is_typed(&plain[token.range.clone()]));
        tokens
    }

    /// Whether it contains a number in a separate element, as in `Inbox <span>3</span>`.
    fn has_badge(&self, id: NodeId) -> bool {
        let page = self.page;
        let is_number = |inner: NodeId| {
            let digits = page[inner].name.trim().trim_end_matches('+');
            page[inner].is_text()
                && !digits.is_empty()
                && digits.bytes().all(|b| b.is_ascii_digit())
        };
        roles::is_clickable(&page[id].role)
            && page.subtree(id).any(|inner| is_number(inner) && page.parent(inner) != Some(id))
    }

    /// The first label or line of a long name.
    fn title_within(&self, id: NodeId, plain: &str) -> Option<String> {
        let lines = self.page.subtree(id).filter(|inner| self.page[*inner].is_text());
        let caption = (id.saturating_sub(30)..id).filter(|other| self.page[*other].is_text());
        let starts = |line: &String| text::has_letters(line) && plain.starts_with(line.as_str());
        let all = lines.chain(caption).map(|inner| text::readable(&self.page[inner].name));
        all.filter(|line| line.len() < plain.len()).find(starts)
    }
}

/// Attributes are compared as they are, white space included.
pub(super) fn for_attribute(by: GetBy, value: &str) -> Vec<LocatorCandidate> {
    let caveat = data_caveat(value, &volatile::tokens(value));
    let trimmed = value.trim_matches(|c| c == ' ' || text::is_icon_glyph(c));
    let is_usable = |text: &str| !text.is_empty() && !text.contains(text::is_icon_glyph);
    let mut all = Vec::new();
    for text in [TextMatch::Loose(trimmed.into()), TextMatch::Exact(value.into())] {
        if text.literal().is_some_and(is_usable) {
            let locator = LocatorPart::By(by, text).into();
            all.push(LocatorCandidate { locator, caveat: caveat.clone() });
        }
    }
    all
}

/// The caveat for a text with these volatile `tokens`, if it has any.
pub(super) fn data_caveat(wording: &str, tokens: &[volatile::VolatileToken]) -> Option<String> {
    let what = tokens.first()?.kind.noun();
    Some(format!("{} holds {what}, so the step depends on the same data", text::quoted(wording)))
}

fn regex(source: String) -> TextMatch {
    TextMatch::Pattern(JsRegex::new(source))
}
