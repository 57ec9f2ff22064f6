//! Turns a page's messages into stable checks, which also hold on the next run.

use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, PageMessage};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{JsRegex, Locator, LocatorPart, TextMatch};
use tenure_core::text;
use tenure_core::text::volatile::{self, VolatileKind, VolatileToken};

use super::Replay;
use super::check_locators::no_visible_matches;
use crate::runtime::cdp::BrowserResult;

/// How many messages are tried before giving up, and how much of one is quoted.
const MAX_MESSAGES_TRIED: usize = 6;
const MAX_QUOTE_LEN: usize = 80;

/// A value from a recorded check that the generalized check replaces with a wildcard.
type WildcardedValue = (VolatileKind, String);

impl Replay<'_> {
    /// A check that the first usable message is visible, if none of `earlier` would pass it.
    pub async fn first_stable_check(
        &self,
        page: &Snapshot,
        messages: &[PageMessage],
        earlier: &[&Snapshot],
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        let said: Vec<String> =
            earlier.iter().flat_map(|page| changes::messages(page)).map(|old| old.text).collect();
        let spelled = messages.iter().filter_map(|message| {
            Some((message, self.stable_text_match(&message.text, |_| true)?))
        });
        let mut repeated = None;
        for (message, wording) in spelled
            .filter(|(_, wording)| !said.iter().any(|old| wording.is_match(old)))
            .take(MAX_MESSAGES_TRIED)
        {
            let Some(Check::That(mut shown, state)) =
                self.visibility_check(page, message, wording).await?
            else {
                continue;
            };
            if state == State::Visible && shown.locator.0.len() == 1 {
                return Ok(Some(Check::That(shown, state)));
            }
            // A wait needs only that the text is there, not in which row.
            if let ([_], Some(text)) =
                (&shown.locator.split_by_frame()[..], shown.locator.subject())
            {
                shown.locator = text.clone().into();
                repeated.get_or_insert(Check::That(shown, State::SomeVisible));
            } else {
                repeated.get_or_insert(Check::That(shown, state));
            }
        }
        Ok(repeated)
    }

    /// A check that `wording` is visible: as a heading if the message is one, else as text. Its
    /// locator is made unique if possible.
    pub async fn visibility_check(
        &self,
        page: &Snapshot,
        message: &PageMessage,
        wording: TextMatch,
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        let heading = page.self_and_ancestors(message.node).find(|id| page[*id].role == "heading");
        let as_heading =
            heading.map(|_| Locator::from(LocatorPart::role("heading", Some(wording.clone()))));
        let frames = self.enclosing_frames(page, message.node).await?.located.locator;
        for locator in as_heading.into_iter().chain([Locator::text(wording)]) {
            let check = Check::That(Target::from(frames.join(&locator)), State::SomeVisible);
            if self.holds(&check).await? {
                return Ok(Some(self.locate_check(&check).await?.0));
            }
        }
        Ok(None)
    }

    /// A check that the first usable one of `messages` is no longer shown.
    pub async fn first_absence_check(
        &self,
        messages: &[PageMessage],
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        for wording in messages
            .iter()
            .filter_map(|message| self.stable_text_match(&message.text, |_| true))
            .take(MAX_MESSAGES_TRIED)
        {
            if self
                .holds(&Check::That(Locator::text(wording.clone()).into(), State::Hidden))
                .await?
            {
                return Ok(Some(no_visible_matches(Locator::text(wording))));
            }
        }
        Ok(None)
    }

    /// A text match for `message`, with a wildcard for each token that `varies`. `None` if the
    /// message has a secret, a URL or no stable words.
    pub fn stable_text_match(
        &self,
        message: &str,
        varies: impl Fn(&VolatileToken) -> bool,
    ) -> Option<TextMatch> {
        let readable = text::readable(message);
        let quote = text::truncate(&readable, MAX_QUOTE_LEN);
        let mut tokens = volatile::tokens(quote);
        tokens.retain(|token| varies(token) && !self.was_typed(&quote[token.range.clone()]));
        let is_usable = text::has_letters(volatile::longest_stable_part(quote, &tokens))
            && !self.context.secrets.borrow().appear_in(&readable)
            && !readable.contains("://");
        is_usable.then(|| {
            if tokens.is_empty() {
                TextMatch::Loose(quote.to_owned())
            } else {
                wildcard_pattern(quote, &tokens)
            }
        })
    }

    pub(super) fn was_typed(&self, value: &str) -> bool {
        self.typed_texts.iter().any(|typed| text::contains_word(typed, value))
    }

    /// Replaces a recorded check's generated numbers and dates with wildcards, and returns those
    /// values too. Amounts are kept: a wrong total is the kind of bug that a test should catch.
    pub(super) fn generalize_check(
        &self,
        check: &Check<Target>,
    ) -> Option<(Check<Target>, Vec<WildcardedValue>)> {
        let sought = expected_text(check)?;
        let mut tokens = volatile::tokens(sought);
        tokens.retain(|token| {
            token.kind != VolatileKind::Amount && !self.was_typed(&sought[token.range.clone()])
        });
        if tokens.is_empty() || !text::has_letters(volatile::longest_stable_part(sought, &tokens)) {
            return None;
        }
        let pattern = wildcard_pattern(sought, &tokens);
        let mut loose = check.clone();
        match &mut loose {
            Check::That(_, state @ (State::Text(_) | State::ContainsText(_))) => {
                *state = State::Text(pattern)
            }
            Check::That(Target { locator: Some(locator), .. }, _) => match locator.0.last_mut()? {
                LocatorPart::Role { name: Some(text), .. } | LocatorPart::By(_, text) => {
                    *text = pattern
                }
                _ => return None,
            },
            _ => return None,
        }
        Some((
            loose,
            tokens
                .iter()
                .map(|token| (token.kind, sought[token.range.clone()].to_owned()))
                .collect(),
        ))
    }

    /// Whether the flow itself generated the wildcarded values: numbers that no earlier page showed
    /// and that appeared after a write, and today's date.
    pub(super) async fn are_generated_by_flow(
        &self,
        loose: &Check<Target>,
        values: &[WildcardedValue],
    ) -> BrowserResult<bool> {
        let shows = |page: &Snapshot, value: &str| {
            page.url.contains(value) || page.nodes.iter().any(|node| node.name.contains(value))
        };
        let was_given =
            |value: &str| self.executed_steps.iter().any(|done| shows(&done.effect.before, value));
        if values.iter().any(|(kind, value)| {
            was_given(value) || (*kind == VolatileKind::Identifier && !self.sent_writes())
        }) {
            return Ok(false);
        }
        let (Check::That(target, _), true) =
            (loose, values.iter().any(|(kind, _)| *kind == VolatileKind::Date))
        else {
            return Ok(true);
        };
        let today = self.page.today().await?;
        for element in self.query_target(target).await? {
            let shown = text::normalize(&self.page.inspect(element).await?.text);
            let dates: Vec<VolatileToken> = volatile::tokens(&shown)
                .into_iter()
                .filter(|token| token.kind == VolatileKind::Date)
                .collect();
            if !dates.is_empty()
                && dates.iter().all(|date| today.matches(&shown[date.range.clone()]))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The text that a check looks for.
pub(super) fn expected_text(check: &Check<Target>) -> Option<&str> {
    match check {
        Check::That(_, State::Text(whole)) => whole.literal(),
        Check::That(_, State::ContainsText(part)) => Some(part),
        Check::That(target, State::Visible | State::SomeVisible) => {
            target.locator.as_ref()?.0.last()?.text()?.literal()
        }
        _ => None,
    }
}

/// Patterns match the page's raw white space, which may be a line break.
fn wildcard_pattern(text: &str, tokens: &[VolatileToken]) -> TextMatch {
    TextMatch::Pattern(JsRegex::new(volatile::to_regex(text, tokens).replace(' ', "\\s+")))
}
