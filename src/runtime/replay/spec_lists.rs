//! Runs a spec's checks of a list's records, whose markup the sentence does not know.

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::{Check, State};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::locator_gen::LocatorCandidate;
use tenure_core::mention::{ElementMention, MentionKind, MentionName};
use tenure_core::text;

use super::Replay;
use super::locate::{ChosenLocator, LocatedCheck, element_handle};
use crate::runtime::cdp::BrowserError::NotReady;
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    pub(super) async fn check_records(
        &self,
        mention: &ElementMention,
        state: &State,
    ) -> BrowserResult<LocatedCheck> {
        let texts =
            if let State::Only(texts) | State::InOrder(texts) = state { &texts[..] } else { &[] };
        let page = self.snapshot().await?;
        let records = self.mention_finder(&page).records(mention, texts);
        let mut list = self.locate_records(&page, &records).await?;
        list.located.locator.0.extend(mention.subject().position.map(LocatorPart::Nth));
        let has_one = |id: &NodeId| {
            texts.iter().any(|wanted| text::contains_loosely(&page.text(*id), wanted))
        };
        let state = match state {
            State::Only(_) if let Some(other) = records.iter().find(|id| !has_one(id)) => {
                return Err(NotReady(format!(
                    "it also has {}",
                    super::failure::quote(&page.text(*other), 80)
                )));
            }
            State::Only(_) => State::Count(records.len()),
            other => other.clone(),
        };
        self.verify_check(&Check::That(list.located.locator.clone().into(), state.clone())).await?;
        Ok(list.into_check(state))
    }

    /// For a check that failed as it was written. "3 rows" may be of a list that has no such role, and
    /// what has left a list may still be in a toast.
    pub(super) async fn check_as_records(
        &self,
        mention: &ElementMention,
        state: &State,
    ) -> BrowserResult<Option<LocatedCheck>> {
        let subject = mention.subject();
        let found = match &subject.name {
            None if subject.is_item() && !state.is_absence() => {
                self.check_records(mention, state).await
            }
            Some(MentionName::Visible(name))
                if state.is_absence()
                    && matches!(subject.kind, MentionKind::Any | MentionKind::Text)
                    && mention.words.contains(" in ") =>
            {
                let page = self.snapshot().await?;
                let records = self.mention_finder(&page).records(mention, &[]);
                if records.is_empty()
                    || !self
                        .mention_finder(&page)
                        .records(mention, &Vec::from_iter(name.literal().map(str::to_owned)))
                        .is_empty()
                {
                    return Ok(None);
                }
                let mut list = self.locate_records(&page, &records).await?;
                list.located.locator.0.push(LocatorPart::has_text(name.clone()));
                Ok(list.into_check(State::Count(0)))
            }
            _ => return Ok(None),
        };
        found
            .map(Some)
            .or_else(|error| if matches!(error, NotReady(_)) { Ok(None) } else { Err(error) })
    }

    /// A locator for all the records, which would find a further one too.
    pub(super) async fn locate_records(
        &self,
        page: &Snapshot,
        records: &[NodeId],
    ) -> BrowserResult<ChosenLocator> {
        let first = *records.first().ok_or(NotReady("the page has no such list".to_owned()))?;
        let wanted = records
            .iter()
            .map(|id| element_handle(page, *id))
            .collect::<BrowserResult<Vec<_>>>()?;
        let mut candidates = self.generator(page).for_list(first);
        let cell =
            |position| Locator(vec![LocatorPart::role("cell", None), LocatorPart::Nth(position)]);
        let of_cells = |candidate: &LocatorCandidate| {
            [0, 1].map(|position| {
                let locator = candidate
                    .locator
                    .clone()
                    .with(LocatorPart::Has { inner: cell(position), negated: false });
                LocatorCandidate { locator, caveat: candidate.caveat.clone() }
            })
        };
        candidates.extend(Vec::from_iter(
            candidates.iter().filter(|_| page[first].role == "row").flat_map(of_cells),
        ));
        let class = page[first].attribute("class").and_then(|all| {
            all.split(' ').find(|it| text::pattern!(r"^[a-zA-Z][\w-]*$").is_match(it))
        });
        let own =
            format!("{}{}", page[first].tag, class.map(|it| format!(".{it}")).unwrap_or_default());
        let holders = page.parent(first).map(|id| self.generator(page).for_text_assertion(id));
        let in_holder = |holder: LocatorCandidate| {
            holder.locator.with(LocatorPart::Selector(format!(":scope > {own}")))
        };
        let by_class = class.map(|_| Locator(vec![LocatorPart::Selector(own.clone())]));
        for locator in holders.into_iter().flatten().map(in_holder).chain(by_class) {
            let caveat = Some("the list has no roles, so it relies on CSS".to_owned());
            candidates.push(LocatorCandidate { locator, caveat });
        }
        let names_record = |part: &LocatorPart| {
            part.text().is_some_and(|it| records.iter().any(|id| it.is_match(&page.text(*id))))
        };
        candidates.retain(|it| !it.locator.any(&names_record));
        candidates.sort_by_key(|it| it.caveat.is_some());
        let list = self
            .first_exact(&candidates, &wanted)
            .await?
            .ok_or(NotReady("no locator finds just the list's rows".to_owned()))?;
        Ok(ChosenLocator {
            located: self.frames(page, first).await?.join(&list.locator).into(),
            notes: Vec::from_iter(list.caveat),
        })
    }
}
