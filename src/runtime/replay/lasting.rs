//! Turns what a page says into a check that will hold on the next run too.

use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, Message};
use tenure_core::flow::course::Located;
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{Locator, Match, Part, Pattern};
use tenure_core::text;
use tenure_core::text::volatile::{self, Kind, Token};

use super::Replay;
use super::pin::visible_matches_absent;
use crate::runtime::cdp::Outcome;

/// How many messages are tried before giving up, and how much of one is quoted.
const TRIES: usize = 6;
const LONGEST_QUOTE: usize = 80;

/// A value that a recorded check had, and its loosened form leaves open.
type OpenValue = (Kind, String);

impl Replay<'_> {
    /// A check that the first usable message is visible, if none of `earlier` would pass it.
    pub async fn first_lasting(
        &self,
        page: &Snapshot,
        messages: &[Message],
        earlier: &[&Snapshot],
    ) -> Outcome<Option<Check<Located>>> {
        let said: Vec<String> =
            earlier.iter().flat_map(|page| changes::messages(page)).map(|old| old.text).collect();
        let spelled = messages
            .iter()
            .filter_map(|message| Some((message, self.wording(&message.text, |_| true)?)));
        let mut repeated = None;
        for (message, wording) in
            spelled.filter(|(_, wording)| !said.iter().any(|old| wording.is_match(old))).take(TRIES)
        {
            let Some(Check::That(mut shown, state)) =
                self.shown_check(page, message, wording).await?
            else {
                continue;
            };
            if state == State::Visible && shown.locator.0.len() == 1 {
                return Ok(Some(Check::That(shown, state)));
            }
            // A wait needs only that the text is there, not in which row.
            if let ([_], Some(text)) = (&shown.locator.by_frame()[..], shown.locator.subject()) {
                shown.locator = text.clone().into();
                repeated.get_or_insert(Check::That(shown, State::SomeVisible));
            } else {
                repeated.get_or_insert(Check::That(shown, state));
            }
        }
        Ok(repeated)
    }

    /// `wording` as a heading if the message is one, else as text, made unique if it can be.
    pub async fn shown_check(
        &self,
        page: &Snapshot,
        message: &Message,
        wording: Match,
    ) -> Outcome<Option<Check<Located>>> {
        let heading = page.lineage(message.node).find(|id| page[*id].role == "heading");
        let as_heading =
            heading.map(|_| Locator::from(Part::role("heading", Some(wording.clone()))));
        let frames = self.frames_around(page, message.node).await?.located.locator;
        for locator in as_heading.into_iter().chain([Locator::text(wording)]) {
            let check = Check::That(Target::from(frames.join(&locator)), State::SomeVisible);
            if self.holds(&check).await? {
                return Ok(Some(self.pin(&check).await?.0));
            }
        }
        Ok(None)
    }

    /// A check that the first usable one of `messages` is no longer shown.
    pub async fn first_gone(&self, messages: &[Message]) -> Outcome<Option<Check<Located>>> {
        for wording in
            messages.iter().filter_map(|message| self.wording(&message.text, |_| true)).take(TRIES)
        {
            if self
                .holds(&Check::That(Locator::text(wording.clone()).into(), State::Hidden))
                .await?
            {
                return Ok(Some(visible_matches_absent(Locator::text(wording))));
            }
        }
        Ok(None)
    }

    /// How to seek a message: with any value where `varies` says so, and never by a secret.
    pub fn wording(&self, message: &str, varies: impl Fn(&Token) -> bool) -> Option<Match> {
        let readable = text::readable(message);
        let quote = text::leading(&readable, LONGEST_QUOTE);
        let mut tokens = volatile::tokens(quote);
        tokens.retain(|token| varies(token) && !self.was_typed(&quote[token.range.clone()]));
        let is_usable = text::has_letters(volatile::longest_stable(quote, &tokens))
            && !self.stage.secrets.borrow().appear_in(&readable)
            && !readable.contains("://");
        is_usable.then(|| {
            if tokens.is_empty() {
                Match::Loose(quote.to_owned())
            } else {
                open_ended(quote, &tokens)
            }
        })
    }

    pub(super) fn was_typed(&self, value: &str) -> bool {
        self.typed.iter().any(|typed| text::has_whole(typed, value))
    }

    /// A recorded check with its generated numbers and dates left open, and what those were.
    /// Amounts never are: a total that differs is the kind of bug that a test is for.
    pub(super) fn loosened(
        &self,
        check: &Check<Target>,
    ) -> Option<(Check<Target>, Vec<OpenValue>)> {
        let sought = sought_text(check)?;
        let mut tokens = volatile::tokens(sought);
        tokens.retain(|token| {
            token.kind != Kind::Amount && !self.was_typed(&sought[token.range.clone()])
        });
        if tokens.is_empty() || !text::has_letters(volatile::longest_stable(sought, &tokens)) {
            return None;
        }
        let pattern = open_ended(sought, &tokens);
        let mut loose = check.clone();
        match &mut loose {
            Check::That(_, state @ (State::Text(_) | State::ContainsText(_))) => {
                *state = State::Text(pattern)
            }
            Check::That(Target { locator: Some(locator), .. }, _) => match locator.0.last_mut()? {
                Part::Role { name: Some(text), .. } | Part::By(_, text) => *text = pattern,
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

    /// Whether the values left open are the flow's own products: numbers that no earlier page
    /// showed, issued after a write, and dates that are today's.
    pub(super) async fn are_products(
        &self,
        loose: &Check<Target>,
        values: &[OpenValue],
    ) -> Outcome<bool> {
        let shows = |page: &Snapshot, value: &str| {
            page.url.contains(value) || page.nodes.iter().any(|node| node.name.contains(value))
        };
        let was_given =
            |value: &str| self.moves.iter().any(|done| shows(&done.effect.before, value));
        if values
            .iter()
            .any(|(kind, value)| was_given(value) || (*kind == Kind::Identifier && !self.wrote()))
        {
            return Ok(false);
        }
        let (Check::That(target, _), true) =
            (loose, values.iter().any(|(kind, _)| *kind == Kind::Date))
        else {
            return Ok(true);
        };
        let today = self.page.today().await?;
        for element in self.elements(target).await? {
            let shown = text::normalize(&self.page.inspect(element).await?.text);
            let dates: Vec<Token> = volatile::tokens(&shown)
                .into_iter()
                .filter(|token| token.kind == Kind::Date)
                .collect();
            if !dates.is_empty() && dates.iter().all(|date| today.is(&shown[date.range.clone()])) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The text that a check looks for.
pub(super) fn sought_text(check: &Check<Target>) -> Option<&str> {
    match check {
        Check::That(_, State::Text(whole)) => whole.literal(),
        Check::That(_, State::ContainsText(part)) => Some(part),
        Check::That(target, State::Visible | State::SomeVisible) => {
            target.locator.as_ref()?.0.last()?.text()?.literal()
        }
        _ => None,
    }
}

/// Patterns see the page's own white space, which may be a line break.
fn open_ended(text: &str, tokens: &[Token]) -> Match {
    Match::Pattern(Pattern::new(volatile::generalize(text, tokens).replace(' ', "\\s+")))
}
