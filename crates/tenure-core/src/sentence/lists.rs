//! The checks of a list: how many rows it has, which, in what order, and a select's options.

use super::Clause;
use super::checks::comparison;
use super::element::{is_whole_page, ordinal};
use super::form::{Parts, form};
use super::grammar::Claim;
use super::quotes::is_quote;
use super::values::{Reader, number};
use super::words::{self, Words, is_japanese};
use crate::flow::{Comparison, State};
use crate::locator::{LocatorPart, TextMatch};
use crate::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::text::pattern;

impl Reader<'_> {
    pub(super) fn list_check(
        &self,
        claim: Claim,
        parts: &Parts,
        negated: bool,
    ) -> Option<Vec<Clause>> {
        let holder = parts.get("element").or(parts.get("scope"));
        let texts = || match parts.get("list") {
            Some(list) => self.texts(list),
            None => Some(
                parts
                    .all("value")
                    .map(|each| self.texts(each))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
        };
        let state = match claim {
            Claim::Options => {
                return self.options(holder?, texts()?, parts.has("EXACTLY"), negated);
            }
            _ if negated => return None,
            Claim::Count => {
                let members = self.counted(parts.get("plural")?)?;
                let members = parts
                    .all("scope")
                    .try_fold(members, |inner, scope| self.within(inner, Some(scope)))?;
                let state = State::count(comparison(parts), number(parts.get("number")?)? as usize);
                // "No products are shown" would hold of a page that has none.
                let is_guess = state.is_absence()
                    && members.subject().name.is_some()
                    && !parts.get("plural")?.contains(is_quote);
                let is_one_element =
                    !parts.get("plural")?.ends_with('s') && parts.get("number") == Some("no");
                let named =
                    parts.get("texts").map(|list| self.quotes.texts(list)).unwrap_or_default();
                let shown = named.iter().map(|text| {
                    self.about(ElementMention::new(MentionKind::Text, Some(text)), State::Visible)
                });
                return Some(shown.chain([self.about(members, state)]).collect())
                    .filter(|_| !is_guess && !is_one_element);
            }
            Claim::Position => {
                let mut record = self.records(holder)?;
                let end = if parts.words.has_word(&["bottom"]) { -1 } else { 0 };
                record.segments.last_mut()?.position =
                    Some(parts.get("ORDINAL").map_or(Some(end), ordinal)?);
                return Some(vec![self.about(record, State::ContainsText(texts()?.pop()?))]);
            }
            Claim::Only => State::Only(texts()?),
            _ => State::InOrder(texts().filter(|all| all.len() > 1)?),
        };
        let shown = |text: &String| {
            self.about(ElementMention::new(MentionKind::Text, Some(text)), State::Visible)
        };
        let each = if let State::Only(all) = &state {
            all.iter().map(shown).collect()
        } else {
            Vec::new()
        };
        Some([each, vec![self.about(self.records(holder)?, state)]].concat())
    }

    pub(super) fn no_records(&self, holder: &str) -> Option<Vec<Clause>> {
        Some(vec![self.about(self.records(Some(holder))?, State::Count(0))])
    }

    /// The rows or items of the page's list, which only the page can show.
    fn records(&self, holder: Option<&str>) -> Option<ElementMention> {
        let members = ElementMention::new(MentionKind::Record, None);
        self.within(
            members,
            holder.filter(|holder| {
                !is_whole_page(holder) && !form!("[the] [<word>] (RECORD | order)").is_match(holder)
            }),
        )
    }

    /// The elements that a count is of. "The table has 3 rows" leaves out the header's row.
    fn counted(&self, plural: &str) -> Option<ElementMention> {
        if pattern!("(表|テーブル|一覧)$").is_match(plural) {
            return self.within(
                self.counted("行")?,
                Some(&plural.replace("の表", "表").replace("一覧", "表")),
            );
        }
        let singular = plural
            .strip_suffix("es")
            .filter(|stem| stem.ends_with(['x', 'h']))
            .or(plural.strip_suffix('s'));
        let mut members =
            self.mention(singular.unwrap_or(plural)).filter(|it| it.segments.len() == 1)?;
        let member = members.segments.last_mut()?;
        let is_row = member.kind == MentionKind::Role("row".to_owned());
        let is_literal = plural.contains(is_quote) || is_japanese(plural)
            || form!("[table | list] (row | item | link | button | option | card | tab | checkbox | image | heading)").is_match(singular.unwrap_or(plural));
        if is_literal {
            let cells =
                LocatorPart::Has { inner: LocatorPart::role("cell", None).into(), negated: false };
            member.filters.extend(is_row.then_some(cells));
            return Some(members);
        }
        // Any other noun is what the list holds: "3 issues".
        let words = Words::new(plural);
        let is_noun = (words.len() == 1 || words::is("RECORD", plural))
            && plural.chars().all(|c| c.is_lowercase() || c == ' ');
        let is_other_element =
            member.kind != MentionKind::Any && !words::is("RECORD", plural) && plural != "labels";
        (is_noun && !is_other_element).then(|| ElementMention::new(MentionKind::Record, None))
    }

    fn options(
        &self,
        select: &str,
        texts: Vec<String>,
        is_all: bool,
        negated: bool,
    ) -> Option<Vec<Clause>> {
        let option = |name: Option<&String>| {
            let mut element = self.mention(select)?;
            element.words = format!(
                "the option{} of {}",
                name.map_or("s".to_owned(), |name| format!(" {}", crate::text::quoted(name))),
                element.words
            );
            let name = name.map(|name| MentionName::Visible(TextMatch::Exact(name.clone())));
            element.segments.push(MentionSegment {
                kind: MentionKind::Role("option".to_owned()),
                name,
                ..MentionSegment::default()
            });
            Some(element)
        };
        let each = texts
            .iter()
            .map(|text| Some(self.about(option(Some(text))?, State::Count(usize::from(!negated)))));
        let all = is_all
            .then(|| Some(self.about(option(None)?, State::count(Comparison::Equal, texts.len()))));
        each.chain(all).collect()
    }
}
