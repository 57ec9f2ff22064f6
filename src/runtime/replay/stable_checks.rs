//! Turns a page's messages into stable checks, which also hold on the next run.

use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, PageMessage};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::stable_text::{self, WildcardedValue};
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::text::volatile::{self, VolatileKind, VolatileToken};
use tenure_core::text::{self};

use super::Replay;
use super::check_locators::no_visible_matches;
use super::locate::{LocatedCheck, node_ids};
use crate::runtime::cdp::BrowserResult;

/// How many messages are tried before giving up.
const MAX_MESSAGES_TRIED: usize = 6;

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
        let mut wordings = self.stable_wordings(messages);
        wordings.retain(|(_, wording)| !said.iter().any(|old| wording.is_match(old)));
        let mut repeated = None;
        for (message, wording) in wordings.into_iter().take(MAX_MESSAGES_TRIED) {
            let check = self.visibility_check(page, message, wording).await?;
            let Some(Check::That(mut shown, mut state)) = check else { continue };
            if state == State::Visible && shown.locator.0.len() == 1 {
                return Ok(Some(Check::That(shown, state)));
            }
            // A wait needs only that the text is there, not in which row.
            if let ([_], Some(text)) =
                (&shown.locator.split_by_frame()[..], shown.locator.subject())
            {
                shown.locator = text.clone().into();
                state = State::SomeVisible;
            }
            repeated.get_or_insert(Check::That(shown, state));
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
        let frames = self.frames(page, message.node).await?;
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
        for (_, wording) in self.stable_wordings(messages).into_iter().take(MAX_MESSAGES_TRIED) {
            let locator = Locator::text(wording);
            if self.holds(&Check::That(locator.clone().into(), State::Hidden)).await? {
                return Ok(Some(no_visible_matches(locator)));
            }
        }
        Ok(None)
    }

    fn stable_wordings<'m>(
        &self,
        messages: &'m [PageMessage],
    ) -> Vec<(&'m PageMessage, TextMatch)> {
        let wording = |message: &PageMessage| self.stable_text_match(&message.text, |_| true);
        // Another page of the first replay may have had the words, as with texts that rotate.
        let earlier = self.earlier_step().map(|it| {
            changes::messages(&it.effect.before)
                .into_iter()
                .chain(changes::messages(&it.effect.after))
                .collect::<Vec<_>>()
        });
        let recurs = |wording: &TextMatch| {
            earlier.as_ref().is_none_or(|all| all.iter().any(|it| wording.is_match(&it.text)))
        };
        messages
            .iter()
            .filter_map(|message| Some((message, wording(message)?)))
            // A progress text is on neither the page before a step nor the one after.
            .filter(|(message, wording)| {
                recurs(wording) || changes::is_progress_text(&message.text)
            })
            .collect()
    }

    pub fn stable_text_match(
        &self,
        message: &str,
        varies: impl Fn(&VolatileToken) -> bool,
    ) -> Option<TextMatch> {
        stable_text::text_match(message, &self.typed_texts, &self.secrets(), varies)
    }

    /// For a recorded check that fails: the same check with a wildcard for a random word that the
    /// flow's write made. A word that is the same in both replays is not random, but wrong.
    pub(super) async fn check_without_random_words(
        &mut self,
        check: &Check<Target>,
    ) -> BrowserResult<Option<LocatedCheck>> {
        let Some((loose, values)) = stable_text::generalize_random_words(check, &self.typed_texts)
        else {
            return Ok(None);
        };
        if !self.holds(&loose).await? || !self.are_generated_by_flow(&loose, &values).await? {
            return Ok(None);
        }
        let Check::That(target, _) = &loose else { return Ok(None) };
        let (found, page) = (self.query_target(target).await?, self.snapshot().await?);
        let shown: String = node_ids(&page, &found).into_iter().map(|id| page.label(id)).collect();
        if self.context.earlier.is_some_and(|earlier| earlier.random_texts.contains(&shown)) {
            return Ok(None);
        }
        self.random_texts.push(shown);
        let (located, mut notes) = self.locate_check(&loose).await?;
        notes.push(
            "the recorded check had a word that differs on every run; the test takes any".into(),
        );
        Ok(Some((located, notes)))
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
        let has = |sought| values.iter().any(|(kind, _)| *kind == sought);
        let was_given =
            |value: &str| self.steps.iter().any(|done| shows(&done.effect.before, value));
        if values.iter().any(|(_, value)| was_given(value))
            || (has(VolatileKind::Identifier) && !self.sent_writes())
        {
            return Ok(false);
        }
        let (Check::That(target, _), true) = (loose, has(VolatileKind::Date)) else {
            return Ok(true);
        };
        let today = self.page.today().await?;
        for element in self.query_target(target).await? {
            let shown = text::normalize(&self.page.inspect(element).await?.text);
            let mut dates = volatile::tokens(&shown);
            dates.retain(|token| token.kind == VolatileKind::Date);
            let is_today = |date: &VolatileToken| today.matches(&shown[date.range.clone()]);
            if !dates.is_empty() && dates.iter().all(is_today) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
