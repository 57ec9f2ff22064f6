//! Chooses the test's locator for a passing check, without changing what the check asserts.

use tenure_core::dom::{ElementHandle, NodeId, Snapshot};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch};
use tenure_core::text;

use super::Replay;
use super::locate::{ChosenLocator, LocatedCheck, element_handle, is_user_facing, node_ids};
use crate::runtime::cdp::BrowserError::Stale;
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    pub(super) async fn locate_check(&self, check: &Check<Target>) -> BrowserResult<LocatedCheck> {
        let Check::That(target, state) = check else {
            return Ok((check.map(|_| LocatedElement::default()), Vec::new()));
        };
        let found = self.query_target(target).await?;
        let page = self.snapshot().await?;
        let done = self.locate_element_check(&page, &found, check, target, state).await?;
        if let Check::That(located, _) = &done.0 {
            self.ensure_baseline_entry(&page, &located.locator).await;
        }
        Ok(done)
    }

    async fn locate_element_check(
        &self,
        page: &Snapshot,
        found: &[ElementHandle],
        check: &Check<Target>,
        target: &Target,
        state: &State,
    ) -> BrowserResult<LocatedCheck> {
        let recorded = target
            .locator
            .as_ref()
            .filter(|_| target.recorded_element.is_none())
            .map(normalize_whitespace);
        let chosen = match (state, recorded) {
            (State::Hidden | State::Count(0), Some(locator)) => {
                let is_text = matches!(locator.subject(), Some(LocatorPart::By(GetBy::Text, _)));
                match self.disappearing_locator(check) {
                    Some(gone) if self.page.query(&gone.located.locator).await?.is_empty() => gone,
                    _ if is_text && *state == State::Hidden => {
                        return Ok((no_visible_matches(strip_first(locator)), Vec::new()));
                    }
                    _ => keep_recorded(locator),
                }
            }
            (State::Count(_), Some(locator)) => self.locate_list(page, found, locator).await?,
            (State::Visible | State::SomeVisible, Some(locator))
                if is_user_facing(&strip_first(locator.clone()))
                    && locator.subject().is_some_and(|part| part.text().is_some()) =>
            {
                let check = self.narrow_visible(page, target, strip_first(locator)).await?;
                return Ok((check, Vec::new()));
            }
            (_, Some(locator)) if is_user_facing(&locator) && found.len() == 1 => {
                keep_recorded(locator)
            }
            // In an assertion on text or state, "the first row" is part of what is asserted.
            (_, Some(mut list))
                if matches!(list.0.last(), Some(LocatorPart::Nth(_))) && !state.is_visible() =>
            {
                let position = Locator(list.0.split_off(list.0.len() - 1));
                let members = self.page.query(&list).await?;
                let mut chosen = self.locate_list(page, &members, list).await?;
                // In a list of one, the position asserts nothing.
                if let [only] = members[..]
                    && let Some(id) = page.find_handle(only)
                    && state.is_text()
                    && !chosen.is_user_facing()
                {
                    return self.locate_text_check(page, id, state, self.was_there(page, id)).await;
                }
                chosen.located.locator = chosen.located.locator.join(&position);
                chosen
            }
            (_, recorded) => {
                return self.locate_first_match(page, found, check, state, recorded).await;
            }
        };
        Ok(chosen.into_check(state.clone()))
    }

    async fn locate_first_match(
        &self,
        page: &Snapshot,
        found: &[ElementHandle],
        check: &Check<Target>,
        state: &State,
        recorded: Option<Locator>,
    ) -> BrowserResult<LocatedCheck> {
        let visible = self.filter_visible(found).await?;
        let Some(id) = visible.first().or(found.first()).and_then(|each| page.find_handle(*each))
        else {
            return Ok(keep_recorded(recorded.ok_or(Stale)?).into_check(state.clone()));
        };
        // If the element existed before the check held, the selector carries the assertion, as with
        // `li.completed`. Any other locator would assert nothing.
        let was_there = !self.held_before(check) && self.was_there(page, id);
        if state.is_text() {
            return self.locate_text_check(page, id, state, was_there).await;
        }
        if let Some(locator) = recorded.filter(|_| was_there && state.is_visible()) {
            let is_single = self.page.query(&locator).await?.len() == 1;
            let state = if is_single { State::Visible } else { State::SomeVisible };
            return Ok(keep_recorded(locator).into_check(state));
        }
        let state = if state.is_visible() { State::Visible } else { state.clone() };
        Ok(self.locate(page, id).await?.into_check(state))
    }

    /// Whether the page had the element before the last action.
    pub(super) fn was_there(&self, page: &Snapshot, id: NodeId) -> bool {
        self.steps.last().is_some_and(|last| last.effect.before.has_equivalent(page, id))
    }

    /// Here the locator is the assertion, so it is only narrowed until it is unique.
    async fn narrow_visible(
        &self,
        page: &Snapshot,
        target: &Target,
        locator: Locator,
    ) -> BrowserResult<Check<LocatedElement>> {
        let mut own = locator.split_by_frame().pop().unwrap_or_default();
        let every = Target { locator: Some(locator), takes_first: false, ..target.clone() };
        let all = self.query_target(&every).await?;
        let visible = self.filter_visible(&all).await?;
        let mut shown = node_ids(page, &visible);
        let frames = self.frames(page, *shown.first().ok_or(Stale)?).await?;
        // One word is easily part of its own denial: "Not saved", "Unpaid".
        if let [LocatorPart::By(GetBy::Text, wording)] = &mut own.0[..]
            && let (TextMatch::Loose(word), [only]) = (&*wording, &shown[..])
            && word.chars().all(|c| c.is_ascii_alphabetic())
            && page.text(*only) == *word
        {
            *wording = TextMatch::Exact(word.clone());
        }
        if all.len() > visible.len() {
            own.0.push(LocatorPart::Visible(true));
        }
        // Prefer a new match, and one in a table: a toast disappears, while a row stays.
        shown.sort_by_key(|id| {
            (self.was_there(page, *id), !page.is_inside(*id, &["table", "grid"]))
        });
        // A scope that names another text asserts that text too. That is worth it only for a text
        // of the flow's own, or to rule out a match that was there all along.
        let has_old_match = shown.iter().any(|id| self.was_there(page, *id));
        let other_texts = |locator: &Locator| {
            let scope = &locator.0[..locator.0.len().saturating_sub(own.0.len())];
            let texts = scope
                .iter()
                .filter_map(|part| part.text().or_else(|| part.inner()?.subject()?.text()));
            texts.filter(|it| !self.typed_texts.iter().any(|typed| it.is_match(typed))).count()
        };
        for &id in shown.iter().take(3) {
            let mut candidates = self.generator(page).with_scopes(id, &own);
            candidates.retain(|it| {
                it.caveat.is_none() && (has_old_match || other_texts(&it.locator) == 0)
            });
            candidates.sort_by_key(|it| other_texts(&it.locator));
            let element = element_handle(page, id)?;
            if let Some(unique) = self.first_exact(&candidates, &[element]).await? {
                return Ok(Check::That(frames.join(&unique.locator).into(), State::Visible));
            }
        }
        own.0.retain(|part| *part != LocatorPart::Visible(true));
        Ok(Check::That(frames.join(&own).into(), State::SomeVisible))
    }

    /// Asserts a value on an element that is located without that value. A new message may instead
    /// be located by its own text.
    async fn locate_text_check(
        &self,
        page: &Snapshot,
        id: NodeId,
        state: &State,
        was_there: bool,
    ) -> BrowserResult<LocatedCheck> {
        let chosen = self.locate_for_text(page, id).await?;
        let message = match state {
            State::ContainsText(part) => TextMatch::Loose(part.clone()),
            State::Text(whole) => whole.clone(),
            _ => return Ok(chosen.into_check(state.clone())),
        };
        let words = text::words(&message.describe());
        let is_sentence = words.iter().filter(|word| text::has_letters(word)).count() > 1;
        if is_sentence && !was_there && !chosen.is_user_facing() {
            let locator = self.frames(page, id).await?.join(&Locator::text(message));
            if let [only] = self.page.query(&locator).await?[..]
                && page.find_handle(only).is_some_and(|inner| page.subtree(id).contains(&inner))
            {
                return Ok((Check::That(locator.into(), State::Visible), Vec::new()));
            }
        }
        Ok(chosen.into_check(state.clone()))
    }

    async fn locate_list(
        &self,
        page: &Snapshot,
        members: &[ElementHandle],
        recorded: Locator,
    ) -> BrowserResult<ChosenLocator> {
        if !is_user_facing(&recorded)
            && let Some(first) = members.first().and_then(|element| page.find_handle(*element))
            && let Some(list) =
                self.first_exact(&self.generator(page).for_list(first), members).await?
        {
            let located = self.frames(page, first).await?.join(&list.locator).into();
            return Ok(ChosenLocator { located, notes: Vec::from_iter(list.caveat) });
        }
        Ok(keep_recorded(recorded))
    }
}

/// Unlike `toBeHidden`, this holds however many elements have the text.
pub(super) fn no_visible_matches(locator: Locator) -> Check<LocatedElement> {
    Check::That(locator.with(LocatorPart::Visible(true)).into(), State::Count(0))
}

fn keep_recorded(locator: Locator) -> ChosenLocator {
    let note = (!is_user_facing(&locator)).then(|| {
        format!("{locator} is kept as recorded, since no other locator was seen to claim the same")
    });
    ChosenLocator { located: locator.into(), notes: note.into_iter().collect() }
}

/// `.first()` on a wait only silences ambiguity.
fn strip_first(mut locator: Locator) -> Locator {
    locator.0.pop_if(|part| *part == LocatorPart::Nth(0));
    locator
}

/// Playwright treats any white space as a space, so the test need not contain unusual kinds.
fn normalize_whitespace(locator: &Locator) -> Locator {
    let is_edge = |c| c == ' ' || text::is_icon_glyph(c);
    let mut locator = locator.clone();
    for part in &mut locator.0 {
        if let LocatorPart::Role { name: Some(name), .. } | LocatorPart::By(GetBy::Text, name) =
            part
        {
            match name {
                TextMatch::Loose(name) => {
                    *name = text::normalize(name).trim_matches(is_edge).into()
                }
                TextMatch::Exact(name) => *name = text::normalize(name),
                _ => {}
            }
        }
    }
    locator
}
