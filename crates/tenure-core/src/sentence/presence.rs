//! Turns a clause about what a page or an element shows into checks.

use super::Clause;
use super::form::form;
use super::quotes::is_quote;
use super::values::{Reader, split_list};
use super::words::{self, Words};
use crate::flow::State;
use crate::locator::TextMatch;
use crate::mention::{ElementMention, MentionKind, MentionName};
use crate::text::pattern;

impl Reader<'_> {
    /// That an element is there, is not, or is there so many times.
    pub(super) fn presence(
        &self,
        given: &str,
        scope: Option<&str>,
        state: State,
    ) -> Option<Clause> {
        // "A status column" is one thing, although "a product" is not.
        let definite = given.strip_prefix("a ").filter(|_| given.ends_with(" column"));
        let mut element = self.subject(definite.unwrap_or(given))?;
        let subject = element.segments.last_mut()?;
        let has_quote = given.contains(is_quote) || self.new_record(given).is_some();
        let is_text =
            matches!(subject.kind, MentionKind::Any | MentionKind::Message | MentionKind::Text);
        if given.ends_with(" column") && subject.name.is_some() {
            subject.kind = MentionKind::Role("columnheader".to_owned());
        } else if subject.name.is_some() && !has_quote {
            // Reject a guess such as "The product is not shown", which would pass on any page.
            let is_placed = state == State::Visible
                && scope.and_then(|it| self.mention(it)).is_some_and(|it| it.subject().is_place())
                && pattern!(r"^\p{Lu}\w+$").is_match(given);
            // So does "a Private badge".
            let own = subject.whole_name.as_ref().filter(|whole| {
                !self.quotes.skeleton.starts_with(*whole) && subject.kind == MentionKind::Any
            });
            let name = own
                .and_then(|whole| whole.rsplit_once(' '))
                .map_or(given.trim_start_matches("the "), |it| it.0);
            let is_either = pattern!(r"^\p{L}+/\p{L}+$").is_match(name) && scope.is_none();
            if is_text && (!self.is_proper_name(name) || is_either) && !is_placed {
                return None;
            }
            subject.must_have_been_seen = state.is_absence() && !self.context.is_graduated;
            // "The delete dialog closes" is about whichever dialog there was.
            if !subject.description.is_empty()
                && (subject.role() == Some("dialog") || given.ends_with(" panel"))
            {
                subject.name = None;
            }
        } else if subject.name.is_none()
            && subject.filters.is_empty()
            && matches!(subject.kind, MentionKind::Any | MentionKind::Text | MentionKind::Icon)
        {
            return None;
        }
        let mut element = self.within(element, scope)?;
        // A "list" may really be a table, and an absence check in a missing list always passes.
        if state == State::Hidden
            && element.segments.len() > 1
            && element.segments[0].is_only_role("list")
            && !self.context.is_graduated
        {
            element.segments.remove(0);
        }
        Some(self.about(element, state))
    }

    /// That `holder` shows each of `things`: a text, a text with what it is, or an element.
    pub(super) fn shows(&self, holder: &str, things: &str, negated: bool) -> Option<Vec<Clause>> {
        let scope = Some(holder).filter(|holder| !self.is_message_or_page(holder));
        let things = things.strip_prefix("both ").unwrap_or(things);
        // All that follows "says:" is the text.
        if self.quotes.skeleton.contains(&format!("s: {things}"))
            && things.starts_with(char::is_uppercase)
            && scope.is_none()
        {
            return Some(vec![self.about(
                ElementMention::new(MentionKind::Text, Some(&self.quotes.restore(things))),
                State::Visible,
            )]);
        }
        // "The tags red, green and blue" says that those words are names.
        let named =
            form!("the <word> <words> | <word> for <words>").read(&Words::new(things), |parts| {
                parts
                    .get("words")
                    .filter(|all| {
                        parts.get("word").is_some_and(|noun| noun.ends_with('s'))
                            && split_list(all).len() > 1
                    })
                    .map(str::to_owned)
            });
        if let Some(names) = named.filter(|all| {
            !negated
                && !all.contains(is_quote)
                && split_list(all).iter().all(|it| !it.contains(' ') || self.is_proper_name(it))
        }) {
            return split_list(&names)
                .into_iter()
                .map(|name| self.shows_text(scope, name, false))
                .collect();
        }
        if things.contains(" or ") && !negated {
            return None;
        }
        let each = |thing: &str| self.shows_one(scope, thing, negated);
        split_list(things).into_iter().map(each).collect()
    }

    pub(super) fn shows_one(
        &self,
        scope: Option<&str>,
        thing: &str,
        negated: bool,
    ) -> Option<Clause> {
        if let Some(missing) = form!("(no | NOT) <words>").extract(thing, "words") {
            return self.shows_one(scope, &missing, true).filter(|_| !negated);
        }
        if self.new_record(thing).is_some() {
            return self.presence(
                thing,
                scope,
                if negated { State::Hidden } else { State::Visible },
            );
        }
        let is_figure = |it: &str| pattern!(r"^[$€£¥#]?\d\S*$").is_match(it);
        let figure =
            form!("[ARTICLE] [<word>] [of] <key> [<word>]").read(&Words::new(thing), |parts| {
                let has_unit = parts.get("key")?.contains(['%', '$', '€', '£', '¥', '#']);
                parts
                    .get("key")
                    .filter(|it| is_figure(it) && (has_unit || *it == thing))
                    .map(str::to_owned)
            });
        let element = self.mention(
            thing.strip_prefix("a ").filter(|_| thing.ends_with(" column")).unwrap_or(thing),
        );
        let is_text = |it: &&ElementMention| {
            it.segments.len() == 1
                && it.subject().filters.is_empty()
                && it.subject().position.is_none()
                && (matches!(
                    it.subject().kind,
                    MentionKind::Any | MentionKind::Text | MentionKind::Message
                ) || it.subject().kind == MentionKind::Role("status".into())
                    || thing.contains("title "))
        };
        let quote = element.as_ref().filter(is_text).and(thing.matches(is_quote).next());
        let named = || {
            // "The tag v1.0", "a team called Owners" and "Write access".
            let with_noun =
                form!("[ARTICLE] [<word> [called | named]] <value> [badge | tag | label | access]");
            with_noun.read(&Words::new(thing), |parts| {
                let is_noun = |word: &str| {
                    word.starts_with(char::is_lowercase)
                        && !["IN", "NEAR", "VAGUE", "NOT", "FINITE"]
                            .iter()
                            .any(|token| words::is(token, word))
                };
                parts
                    .get("value")
                    .filter(|it| self.is_proper_name(it) && parts.get("word").is_none_or(is_noun))
                    .map(str::to_owned)
            })
        };
        let figure = figure.or_else(named);
        let Some(own) =
            quote.or(figure.as_deref()).or(Some(thing).filter(|it| self.is_proper_name(it)))
        else {
            let is_specific = element?.segments.last().is_some_and(|it| {
                it.name.is_some() && (it.description.is_empty() || thing.ends_with(" column"))
                    || !it.filters.is_empty()
                    || it.kind == MentionKind::Message
            });
            let state = if negated { State::Hidden } else { State::Visible };
            return self.presence(thing, scope, state).filter(|_| is_specific);
        };
        self.shows_text(scope, own, negated)
    }

    fn shows_text(&self, scope: Option<&str>, own: &str, negated: bool) -> Option<Clause> {
        let sought = self.quotes.text_match(own)?;
        let mut text = ElementMention::new(MentionKind::Text, Some(&self.quotes.text(own)?));
        text.segments[0].name = Some(MentionName::Visible(sought.clone()));
        text.segments[0].must_have_been_seen = negated && !own.contains(is_quote);
        let Some(scope) = scope else {
            return Some(self.about(text, if negated { State::Hidden } else { State::Visible }));
        };
        let holder = self.subject(scope)?;
        // What a text "has" is beside it.
        let is_beside =
            self.new_record(scope).is_some() || self.context.typed.iter().any(|it| it == scope);
        if negated || is_beside {
            let words = format!("{} in {}", text.words, holder.words);
            let text =
                ElementMention { segments: [holder.segments, text.segments].concat(), words };
            return Some(self.about(text, if negated { State::Hidden } else { State::Visible }));
        }
        let state = match sought {
            TextMatch::Loose(part) => State::ContainsText(part),
            pattern => State::Text(pattern),
        };
        Some(self.about(holder, state))
    }
}
