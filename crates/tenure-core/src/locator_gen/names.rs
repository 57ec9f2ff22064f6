//! The ways to spell one name or text in a locator, from the most durable to the most literal.

use super::{Candidate, Chooser};
use crate::dom::{NodeId, roles};
use crate::locator::{Attribute, Locator, Match, Part, Pattern};
use crate::text::{self, js, volatile};

/// Longer names are help texts or whole cards, and are cut to their title.
const LONG_NAME: usize = 60;

impl Chooser<'_> {
    /// A locator from `build` for each spelling of `wording`, which is `id`'s name or text.
    pub(super) fn wordings(
        &self,
        id: NodeId,
        wording: &str,
        build: impl Fn(Match) -> Locator,
    ) -> Vec<Candidate> {
        let plain = text::readable(wording);
        if plain.is_empty() {
            return Vec::new();
        }
        let tokens = self.volatile_tokens(id, &plain);
        let stable = volatile::longest_stable(&plain, &tokens);
        let mut durable = Vec::new();
        if plain.chars().count() > LONG_NAME {
            let title = self.title_within(id, &plain);
            let heads = title.into_iter().chain([text::leading(&plain, LONG_NAME).to_owned()]);
            durable
                .extend(heads.filter(|head| volatile::tokens(head).is_empty()).map(Match::Loose));
        }
        if !tokens.is_empty() && text::has_letters(stable) {
            // A counter may vanish at zero. Any other value must at least be there.
            if tokens.iter().all(|token| token.range.start > stable.len())
                && self.is_counter(id, &plain)
            {
                durable.push(Match::Loose(stable.to_owned()));
            }
            let source = volatile::generalize(&plain, &tokens);
            durable.push(Match::Pattern(Pattern::new(format!("^\\W*{source}\\W*$"))));
            if !wording.contains(text::is_glyph) {
                durable
                    .insert(durable.len() - 1, Match::Pattern(Pattern::new(format!("^{source}$"))));
            }
        }
        let caveat = tokens.first().map(|token| depends_on(&plain, token.kind));
        let literal = self.literal_spellings(id, wording).into_iter();
        let literal =
            literal.map(|text| Candidate { locator: build(text), caveat: caveat.clone() });
        durable.into_iter().map(|text| build(text).into()).chain(literal).collect()
    }

    fn literal_spellings(&self, id: NodeId, wording: &str) -> Vec<Match> {
        let plain = text::readable(wording);
        if wording.contains(text::is_glyph) {
            let spaced = js::regex_text(&plain).replace(' ', "\\W+");
            return vec![
                Match::Loose(plain),
                Match::Pattern(Pattern::new(format!("^\\W*{spaced}\\W*$"))),
            ];
        }
        // Records grow look-alikes ("maria", "maria2"), so data is matched whole.
        let is_data = plain.contains(|c: char| c.is_ascii_digit())
            || self.typed.iter().any(|value| plain.contains(value))
            || self
                .page
                .lineage(id)
                .take(3)
                .any(|n| matches!(&*self.page[n].role, "option" | "cell" | "gridcell"));
        let loose = (!is_data).then(|| Match::Loose(plain.clone()));
        loose.into_iter().chain([Match::Exact(plain)]).collect()
    }

    /// What may change in `plain`, apart from what the flow itself typed.
    pub(super) fn volatile_tokens(&self, id: NodeId, plain: &str) -> Vec<volatile::Token> {
        let mut tokens = volatile::tokens(plain);
        if tokens.is_empty() && self.has_badge(id) {
            tokens = volatile::numbers(plain);
        }
        tokens.retain(|token| {
            !self.typed.iter().any(|value| text::has_whole(value, &plain[token.range.clone()]))
        });
        tokens
    }

    fn is_counter(&self, id: NodeId, plain: &str) -> bool {
        plain.ends_with([')', ']', '）']) || self.has_badge(id)
    }

    /// A number in an element of its own, as in `Inbox <span>3</span>`.
    fn has_badge(&self, id: NodeId) -> bool {
        let is_number = |inner: NodeId| {
            let digits = self.page[inner].name.trim().trim_end_matches('+');
            self.page[inner].is_text()
                && !digits.is_empty()
                && digits.bytes().all(|b| b.is_ascii_digit())
        };
        roles::is_pressable(&self.page[id].role)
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
pub(super) fn for_attribute(by: Attribute, value: &str) -> Vec<Candidate> {
    let caveat = volatile::tokens(value).first().map(|token| depends_on(value, token.kind));
    let spellings = [
        Match::Loose(value.trim_matches(|c| c == ' ' || text::is_glyph(c)).into()),
        Match::Exact(value.into()),
    ];
    let usable = spellings.into_iter().filter(|spelling| {
        spelling.literal().is_some_and(|text| !text.is_empty() && !text.contains(text::is_glyph))
    });
    usable
        .map(|text| Candidate { locator: Part::By(by, text).into(), caveat: caveat.clone() })
        .collect()
}

pub(super) fn depends_on(wording: &str, kind: volatile::Kind) -> String {
    format!("{} holds {}, so the step depends on the same data", text::quoted(wording), kind.noun())
}
