//! Chooses the test's locator for a passing check, without changing what the check asserts.

use tenure_core::dom::{ElementHandle, NodeId, Snapshot};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch};
use tenure_core::text;

use super::Replay;
use super::locate::{ChosenLocator, is_user_facing};
use crate::runtime::cdp::{BrowserError, BrowserResult};

type LocatedCheck = (Check<LocatedElement>, Vec<String>);

impl Replay<'_> {
    pub(super) async fn locate_check(&self, check: &Check<Target>) -> BrowserResult<LocatedCheck> {
        let (target, state) = match check {
            Check::That(target, state) => (target, state),
            Check::Url { url, negated } => {
                return Ok((Check::Url { url: url.clone(), negated: *negated }, Vec::new()));
            }
            Check::Title(title) => return Ok((Check::Title(title.clone()), Vec::new())),
            Check::Download(name) => return Ok((Check::Download(name.clone()), Vec::new())),
            Check::Code(code) => return Ok((Check::Code(code.clone()), Vec::new())),
        };
        let found = self.query_target(target).await?;
        let page = self.snapshot().await?;
        let pinned = self.locate_element_check(&page, &found, check, target, state).await?;
        if let Check::That(located, _) = &pinned.0 {
            self.ensure_baseline_entry(&page, &located.locator).await;
        }
        Ok(pinned)
    }

    async fn locate_element_check(
        &self,
        page: &Snapshot,
        found: &[ElementHandle],
        check: &Check<Target>,
        target: &Target,
        state: &State,
    ) -> BrowserResult<LocatedCheck> {
        let recorded =
            target.locator.as_ref().filter(|_| target.sighting.is_none()).map(normalize_whitespace);
        let with = |chosen: ChosenLocator, state: &State| {
            Ok((Check::That(chosen.located, state.clone()), chosen.notes))
        };
        match (state, recorded) {
            (State::Hidden | State::Count(0), Some(locator)) => {
                match self.disappearing_locator(check) {
                    Some(chosen) if self.page.query(&chosen.located.locator).await?.is_empty() => {
                        with(chosen, state)
                    }
                    _ if *state == State::Hidden
                        && matches!(locator.subject(), Some(LocatorPart::By(GetBy::Text, _))) =>
                    {
                        Ok((no_visible_matches(strip_first(locator)), Vec::new()))
                    }
                    _ => with(keep_recorded(locator), state),
                }
            }
            (State::Count(_), Some(locator)) => {
                with(self.locate_list(page, found, locator).await?, state)
            }
            (State::Visible | State::SomeVisible, Some(locator))
                if is_user_facing(&strip_first(locator.clone()))
                    && locator.subject().is_some_and(|part| part.text().is_some()) =>
            {
                self.locate_visibility_check(page, target, strip_first(locator)).await
            }
            (_, Some(locator)) if is_user_facing(&locator) && found.len() == 1 => {
                with(keep_recorded(locator), state)
            }
            // In an assertion on text or state, "the first row" is part of what is asserted.
            (_, Some(mut list))
                if matches!(list.0.last(), Some(LocatorPart::Nth(_)))
                    && !matches!(state, State::Visible | State::SomeVisible) =>
            {
                let position = Locator(list.0.split_off(list.0.len() - 1));
                let members = self.page.query(&list).await?;
                let mut chosen = self.locate_list(page, &members, list).await?;
                // In a list of one, the position asserts nothing.
                if let ([only], State::Text(_) | State::ContainsText(_)) = (&members[..], state)
                    && let Some(id) =
                        page.find_handle(*only).filter(|_| !is_user_facing(&chosen.located.locator))
                {
                    let was_there = self
                        .executed_steps
                        .last()
                        .is_some_and(|last| last.effect.before.has_equivalent(page, id));
                    return self.locate_text_check(page, id, state, was_there).await;
                }
                chosen.located.locator = chosen.located.locator.join(&position);
                with(chosen, state)
            }
            (_, recorded) => {
                let visible = self.filter_visible(found).await?;
                let Some(id) = visible
                    .first()
                    .or(found.first())
                    .and_then(|element| page.find_handle(*element))
                else {
                    return with(keep_recorded(recorded.ok_or(BrowserError::Stale)?), state);
                };
                // If the element existed before the check held, the selector carries the assertion,
                // as with `li.completed`. Any other locator would assert nothing.
                let before = self.executed_steps.last().map(|last| &last.effect.before);
                let was_there = !self.held_before(check)
                    && before.is_some_and(|before| before.has_equivalent(page, id));
                match (state, recorded) {
                    (State::Text(_) | State::ContainsText(_), _) => {
                        self.locate_text_check(page, id, state, was_there).await
                    }
                    (State::Visible | State::SomeVisible, Some(locator))
                        if was_there && target.sighting.is_none() =>
                    {
                        let is_single = self.page.query(&locator).await?.len() == 1;
                        with(
                            keep_recorded(locator),
                            if is_single { &State::Visible } else { &State::SomeVisible },
                        )
                    }
                    (State::SomeVisible, _) => with(self.locate(page, id).await?, &State::Visible),
                    _ => with(self.locate(page, id).await?, state),
                }
            }
        }
    }

    /// Here the locator is the assertion, so it is only narrowed until it is unique.
    async fn locate_visibility_check(
        &self,
        page: &Snapshot,
        target: &Target,
        locator: Locator,
    ) -> BrowserResult<LocatedCheck> {
        let all = self
            .query_target(&Target {
                locator: Some(locator.clone()),
                takes_first: false,
                ..target.clone()
            })
            .await?;
        let visible = self.filter_visible(&all).await?;
        let mut shown: Vec<NodeId> =
            visible.iter().filter_map(|element| page.find_handle(*element)).collect();
        let frames = self
            .enclosing_frames(page, *shown.first().ok_or(BrowserError::Stale)?)
            .await?
            .located
            .locator;
        let mut own = locator.split_by_frame().pop().unwrap_or_default();
        if all.len() > visible.len() {
            own.0.push(LocatorPart::Visible(true));
        }
        // Prefer a match in a table: a toast disappears, while a row stays.
        let in_record = |id: NodeId| {
            page.ancestors(id).any(|above| matches!(&*page[above].role, "table" | "grid"))
        };
        shown.sort_by_key(|id| !in_record(*id));
        for &id in shown.iter().take(3) {
            let mut candidates = self.locator_generator(page).with_scopes(id, &own);
            candidates.retain(|candidate| candidate.caveat.is_none());
            if let Some(unique) = self
                .first_exact_candidate(&candidates, &[super::locate::element_handle(page, id)?])
                .await?
            {
                return Ok((
                    Check::That(frames.join(&unique.locator).into(), State::Visible),
                    Vec::new(),
                ));
            }
        }
        own.0.retain(|part| *part != LocatorPart::Visible(true));
        Ok((Check::That(frames.join(&own).into(), State::SomeVisible), Vec::new()))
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
        let chosen = self
            .choose_locator(page, id, self.locator_generator(page).for_text_assertion(id))
            .await?;
        let message = match state {
            State::ContainsText(part) => Some(TextMatch::Loose(part.clone())),
            State::Text(whole) => Some(whole.clone()),
            _ => None,
        };
        let is_sentence = |message: &TextMatch| {
            text::words(&message.describe()).iter().filter(|word| text::has_letters(word)).count()
                > 1
        };
        if let Some(message) = message.filter(|message| {
            !was_there && is_sentence(message) && !is_user_facing(&chosen.located.locator)
        }) {
            let locator = self
                .enclosing_frames(page, id)
                .await?
                .located
                .locator
                .join(&Locator::text(message));
            let found = self.page.query(&locator).await?;
            if matches!(found[..], [only] if page.find_handle(only).is_some_and(|inner| page.subtree(id).contains(&inner)))
            {
                return Ok((Check::That(locator.into(), State::Visible), Vec::new()));
            }
        }
        Ok((Check::That(chosen.located, state.clone()), chosen.notes))
    }

    async fn locate_list(
        &self,
        page: &Snapshot,
        members: &[ElementHandle],
        recorded: Locator,
    ) -> BrowserResult<ChosenLocator> {
        let Some(first) = members
            .first()
            .and_then(|element| page.find_handle(*element))
            .filter(|_| !is_user_facing(&recorded))
        else {
            return Ok(keep_recorded(recorded));
        };
        let Some(list) = self
            .first_exact_candidate(&self.locator_generator(page).for_list(first), members)
            .await?
        else {
            return Ok(keep_recorded(recorded));
        };
        let frames = self.enclosing_frames(page, first).await?.located.locator;
        Ok(ChosenLocator {
            located: frames.join(&list.locator).into(),
            notes: list.caveat.into_iter().collect(),
        })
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
    let mut locator = locator.clone();
    for part in &mut locator.0 {
        match part {
            LocatorPart::Role { name: Some(TextMatch::Loose(text)), .. }
            | LocatorPart::By(GetBy::Text, TextMatch::Loose(text)) => {
                *text = text::normalize(text)
                    .trim_matches(|c| c == ' ' || text::is_icon_glyph(c))
                    .to_owned();
            }
            LocatorPart::Role { name: Some(TextMatch::Exact(text)), .. }
            | LocatorPart::By(GetBy::Text, TextMatch::Exact(text)) => {
                *text = text::normalize(text);
            }
            _ => {}
        }
    }
    locator
}
