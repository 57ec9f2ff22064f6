//! Gives a check that holds a locator fit for a test, without changing what it claims.

use tenure_core::dom::{Handle, NodeId, Snapshot};
use tenure_core::flow::course::Located;
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{Attribute, Locator, Match, Part};
use tenure_core::text;

use super::Replay;
use super::locate::{Chosen, is_plain};
use crate::runtime::cdp::{Fault, Outcome};

type Pinned = (Check<Located>, Vec<String>);

impl Replay<'_> {
    pub(super) async fn pin(&self, check: &Check<Target>) -> Outcome<Pinned> {
        let (target, state) = match check {
            Check::That(target, state) => (target, state),
            Check::Url { url, negated } => {
                return Ok((Check::Url { url: url.clone(), negated: *negated }, Vec::new()));
            }
            Check::Title(title) => return Ok((Check::Title(title.clone()), Vec::new())),
            Check::Download(name) => return Ok((Check::Download(name.clone()), Vec::new())),
            Check::Code(code) => return Ok((Check::Code(code.clone()), Vec::new())),
        };
        let found = self.elements(target).await?;
        let page = self.look().await?;
        let pinned = self.pin_on(&page, &found, check, target, state).await?;
        if let Check::That(located, _) = &pinned.0 {
            self.sight_unless_known(&page, &located.locator).await;
        }
        Ok(pinned)
    }

    async fn pin_on(
        &self,
        page: &Snapshot,
        found: &[Handle],
        check: &Check<Target>,
        target: &Target,
        state: &State,
    ) -> Outcome<Pinned> {
        let recorded = target.locator.as_ref().filter(|_| target.sighting.is_none()).map(tidied);
        let with = |chosen: Chosen, state: &State| {
            Ok((Check::That(chosen.located, state.clone()), chosen.notes))
        };
        match (state, recorded) {
            (State::Hidden | State::Count(0), Some(locator)) => match self.leaving(check) {
                Some(chosen) if self.page.query(&chosen.located.locator).await?.is_empty() => {
                    with(chosen, state)
                }
                _ if *state == State::Hidden
                    && matches!(locator.subject(), Some(Part::By(Attribute::Text, _))) =>
                {
                    Ok((visible_matches_absent(without_position(locator)), Vec::new()))
                }
                _ => with(as_recorded(locator), state),
            },
            (State::Count(_), Some(locator)) => {
                with(self.pin_list(page, found, locator).await?, state)
            }
            (State::Visible | State::SomeVisible, Some(locator))
                if is_plain(&without_position(locator.clone()))
                    && locator.subject().is_some_and(|part| part.text().is_some()) =>
            {
                self.pin_visible(page, target, without_position(locator)).await
            }
            (_, Some(locator)) if is_plain(&locator) && found.len() == 1 => {
                with(as_recorded(locator), state)
            }
            // In an assertion on its text or state, "the first row" is the claim.
            (_, Some(mut list))
                if matches!(list.0.last(), Some(Part::Nth(_)))
                    && !matches!(state, State::Visible | State::SomeVisible) =>
            {
                let position = Locator(list.0.split_off(list.0.len() - 1));
                let members = self.page.query(&list).await?;
                let mut chosen = self.pin_list(page, &members, list).await?;
                // A list of one has no order to claim.
                if let ([only], State::Text(_) | State::ContainsText(_)) = (&members[..], state)
                    && let Some(id) =
                        page.find_handle(*only).filter(|_| !is_plain(&chosen.located.locator))
                {
                    let was_there =
                        self.moves.last().is_some_and(|last| last.effect.before.has_like(page, id));
                    return self.pin_text(page, id, state, was_there).await;
                }
                chosen.located.locator = chosen.located.locator.join(&position);
                with(chosen, state)
            }
            (_, recorded) => {
                let visible = self.visible(found).await?;
                let Some(id) = visible
                    .first()
                    .or(found.first())
                    .and_then(|element| page.find_handle(*element))
                else {
                    return with(as_recorded(recorded.ok_or(Fault::Stale)?), state);
                };
                // If the element was there before the check held, then the selector is what
                // changed, as with `li.completed`, and finding it another way would claim nothing.
                let before = self.moves.last().map(|last| &last.effect.before);
                let was_there = !self.held_before(check)
                    && before.is_some_and(|before| before.has_like(page, id));
                match (state, recorded) {
                    (State::Text(_) | State::ContainsText(_), _) => {
                        self.pin_text(page, id, state, was_there).await
                    }
                    (State::Visible | State::SomeVisible, Some(locator))
                        if was_there && target.sighting.is_none() =>
                    {
                        let is_single = self.page.query(&locator).await?.len() == 1;
                        with(
                            as_recorded(locator),
                            if is_single { &State::Visible } else { &State::SomeVisible },
                        )
                    }
                    (State::SomeVisible, _) => with(self.locate(page, id).await?, &State::Visible),
                    _ => with(self.locate(page, id).await?, state),
                }
            }
        }
    }

    /// The locator is the claim here, so it is only narrowed until it is unique.
    async fn pin_visible(
        &self,
        page: &Snapshot,
        target: &Target,
        locator: Locator,
    ) -> Outcome<Pinned> {
        let all = self
            .elements(&Target {
                locator: Some(locator.clone()),
                takes_first: false,
                ..target.clone()
            })
            .await?;
        let visible = self.visible(&all).await?;
        let mut shown: Vec<NodeId> =
            visible.iter().filter_map(|element| page.find_handle(*element)).collect();
        let frames =
            self.frames_around(page, *shown.first().ok_or(Fault::Stale)?).await?.located.locator;
        let mut own = locator.by_frame().pop().unwrap_or_default();
        if all.len() > visible.len() {
            own.0.push(Part::Visible(true));
        }
        // A toast goes away, while a record stays.
        let in_record = |id: NodeId| {
            page.ancestors(id).any(|above| matches!(&*page[above].role, "table" | "grid"))
        };
        shown.sort_by_key(|id| !in_record(*id));
        for &id in shown.iter().take(3) {
            let mut candidates = self.chooser(page).narrowing(id, &own);
            candidates.retain(|candidate| candidate.caveat.is_none());
            if let Some(unique) =
                self.first_fit(&candidates, &[super::locate::handle(page, id)?]).await?
            {
                return Ok((
                    Check::That(frames.join(&unique.locator).into(), State::Visible),
                    Vec::new(),
                ));
            }
        }
        own.0.retain(|part| *part != Part::Visible(true));
        Ok((Check::That(frames.join(&own).into(), State::SomeVisible), Vec::new()))
    }

    /// A value is asserted on an element found by its identity. A message that is new is its own.
    async fn pin_text(
        &self,
        page: &Snapshot,
        id: NodeId,
        state: &State,
        was_there: bool,
    ) -> Outcome<Pinned> {
        let chosen = self.choose(page, id, self.chooser(page).for_text_assertion(id)).await?;
        let message = match state {
            State::ContainsText(part) => Some(Match::Loose(part.clone())),
            State::Text(whole) => Some(whole.clone()),
            _ => None,
        };
        let is_sentence = |message: &Match| {
            text::words(&message.phrase()).iter().filter(|word| text::has_letters(word)).count() > 1
        };
        if let Some(message) = message.filter(|message| {
            !was_there && is_sentence(message) && !is_plain(&chosen.located.locator)
        }) {
            let locator =
                self.frames_around(page, id).await?.located.locator.join(&Locator::text(message));
            let found = self.page.query(&locator).await?;
            if matches!(found[..], [only] if page.find_handle(only).is_some_and(|inner| page.subtree(id).contains(&inner)))
            {
                return Ok((Check::That(locator.into(), State::Visible), Vec::new()));
            }
        }
        Ok((Check::That(chosen.located, state.clone()), chosen.notes))
    }

    async fn pin_list(
        &self,
        page: &Snapshot,
        members: &[Handle],
        recorded: Locator,
    ) -> Outcome<Chosen> {
        let Some(first) = members
            .first()
            .and_then(|element| page.find_handle(*element))
            .filter(|_| !is_plain(&recorded))
        else {
            return Ok(as_recorded(recorded));
        };
        let Some(list) = self.first_fit(&self.chooser(page).for_list(first), members).await? else {
            return Ok(as_recorded(recorded));
        };
        let frames = self.frames_around(page, first).await?.located.locator;
        Ok(Chosen {
            located: frames.join(&list.locator).into(),
            notes: list.caveat.into_iter().collect(),
        })
    }
}

/// Unlike `toBeHidden`, this holds however many elements have the text.
pub(super) fn visible_matches_absent(locator: Locator) -> Check<Located> {
    Check::That(locator.with(Part::Visible(true)).into(), State::Count(0))
}

fn as_recorded(locator: Locator) -> Chosen {
    let note = (!is_plain(&locator)).then(|| {
        format!("{locator} is kept as recorded, since no other locator was seen to claim the same")
    });
    Chosen { located: locator.into(), notes: note.into_iter().collect() }
}

/// `.first()` on a wait only silences ambiguity.
fn without_position(mut locator: Locator) -> Locator {
    locator.0.pop_if(|part| *part == Part::Nth(0));
    locator
}

/// Playwright reads any white space as a space, so the test need not spell the odd ones.
fn tidied(locator: &Locator) -> Locator {
    let mut locator = locator.clone();
    for part in &mut locator.0 {
        match part {
            Part::Role { name: Some(Match::Loose(text)), .. }
            | Part::By(Attribute::Text, Match::Loose(text)) => {
                *text = text::normalize(text)
                    .trim_matches(|c| c == ' ' || text::is_glyph(c))
                    .to_owned();
            }
            Part::Role { name: Some(Match::Exact(text)), .. }
            | Part::By(Attribute::Text, Match::Exact(text)) => {
                *text = text::normalize(text);
            }
            _ => {}
        }
    }
    locator
}
