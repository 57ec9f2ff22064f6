//! The ways to match a name or text in a locator, from the most stable to the most literal.

use super::{LocatorCandidate, LocatorGenerator};
use crate::dom::{NodeId, roles};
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
        let mut durable = Vec::new();
        if plain.chars().count() > LONG_NAME {
            let title = self.title_within(id, &plain);
            let heads = title.into_iter().chain([text::truncate(&plain, LONG_NAME).to_owned()]);
            durable.extend(
                heads.filter(|head| volatile::tokens(head).is_empty()).map(TextMatch::Loose),
            );
        }
        if !tokens.is_empty() && text::has_letters(stable) {
            // A counter may disappear at zero. Any other value must still be present.
            if tokens.iter().all(|token| token.range.start > stable.len())
                && self.is_counter(id, &plain)
            {
                durable.push(TextMatch::Loose(stable.to_owned()));
            }
            let source = volatile::to_regex(&plain, &tokens);
            durable.push(TextMatch::Pattern(JsRegex::new(format!("^\\W*{source}\\W*$"))));
            if !wording.contains(text::is_icon_glyph) {
                durable.insert(
                    durable.len() - 1,
                    TextMatch::Pattern(JsRegex::new(format!("^{source}$"))),
                );
            }
        }
        let caveat = tokens.first().map(|token| volatile_data_caveat(&plain, token.kind));
        let literal = self.literal_matches(id, wording).into_iter();
        let literal =
            literal.map(|text| LocatorCandidate { locator: build(text), caveat: caveat.clone() });
        durable.into_iter().map(|text| build(text).into()).chain(literal).collect()
    }

    fn literal_matches(&self, id: NodeId, wording: &str) -> Vec<TextMatch> {
        let plain = text::readable(wording);
        if wording.contains(text::is_icon_glyph) {
            let spaced = js::escape_regex(&plain).replace(' ', "\\W+");
            return vec![
                TextMatch::Loose(plain),
                TextMatch::Pattern(JsRegex::new(format!("^\\W*{spaced}\\W*$"))),
            ];
        }
        // Data often gains lookalikes ("maria", "maria2"), so it is matched exactly.
        let is_data = plain.contains(|c: char| c.is_ascii_digit())
            || self.typed_values.iter().any(|value| plain.contains(value))
            || self
                .page
                .self_and_ancestors(id)
                .take(3)
                .any(|n| matches!(&*self.page[n].role, "option" | "cell" | "gridcell"));
        let loose = (!is_data).then(|| TextMatch::Loose(plain.clone()));
        loose.into_iter().chain([TextMatch::Exact(plain)]).collect()
    }

    /// The volatile parts of `plain`, except for values that the flow typed.
    pub(super) fn volatile_tokens(&self, id: NodeId, plain: &str) -> Vec<volatile::VolatileToken> {
        let mut tokens = volatile::tokens(plain);
        if tokens.is_empty() && self.has_badge(id) {
            tokens = volatile::numbers(plain);
        }
        tokens.retain(|token| {
            !self
                .typed_values
                .iter()
                .any(|value| text::contains_word(value, &plain[token.range.clone()]))
        });
        tokens
    }

    fn is_counter(&self, id: NodeId, plain: &str) -> bool {
        plain.ends_with([')', ']', '）']) || self.has_badge(id)
    }

    /// Whether it contains a number in a separate element, as in `Inbox <span>3</span>`.
    fn has_badge(&self, id: NodeId) -> bool {
        let is_number = |inner: NodeId| {
            let digits = self.page[inner].name.trim().trim_end_matches('+');
            self.page[inner].is_text()
                && !digits.is_empty()
                && digits.bytes().all(|b| b.is_ascii_digit())
        };
        roles::is_clickable(&self.page[id].role)
            && self
                .page
                .subtree(id)
                .any(|inner| is_number(inner) && self.page.parent(inner) != Some(id))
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
    let caveat =
        volatile::tokens(value).first().map(|token| volatile_data_caveat(value, token.kind));
    let spellings = [
        TextMatch::Loose(value.trim_matches(|c| c == ' ' || text::is_icon_glyph(c)).into()),
        TextMatch::Exact(value.into()),
    ];
    let usable = spellings.into_iter().filter(|spelling| {
        spelling
            .literal()
            .is_some_and(|text| !text.is_empty() && !text.contains(text::is_icon_glyph))
    });
    usable
        .map(|text| LocatorCandidate {
            locator: LocatorPart::By(by, text).into(),
            caveat: caveat.clone(),
        })
        .collect()
}

pub(super) fn volatile_data_caveat(wording: &str, kind: volatile::VolatileKind) -> String {
    format!("{} holds {}, so the step depends on the same data", text::quoted(wording), kind.noun())
}
