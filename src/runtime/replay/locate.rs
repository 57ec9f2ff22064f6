//! Gives a live element the best locator that resolves to it and to nothing else.

use tenure_core::dom::{Handle, NodeId, Snapshot, roles};
use tenure_core::flow::course::Located;
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::locator_gen::{self, Candidate, Chooser};
use tenure_core::text;

use super::Replay;
use crate::runtime::cdp::{Fault, Outcome};

/// A locator, and what a person should know about it.
#[derive(Clone, Debug, Default)]
pub struct Chosen {
    pub located: Located,
    pub notes: Vec<String>,
}

impl Replay<'_> {
    pub(super) fn chooser<'s>(&'s self, page: &'s Snapshot) -> Chooser<'s> {
        Chooser { page, test_id_attribute: &self.page.test_id_attribute, typed: &self.typed }
    }

    /// For a pointer. Returns the element to point at as well, which may be the button around
    /// `id` or the title inside it.
    pub(super) async fn locate_for_pointer(
        &self,
        page: &Snapshot,
        id: NodeId,
    ) -> Outcome<(NodeId, Chosen)> {
        let id = locator_gen::operated_control(page, id);
        let chosen = self.locate(page, id).await?;
        if let Some(title) =
            locator_gen::title_of_card(page, id).filter(|_| !is_plain(&chosen.located.locator))
        {
            let by_title = self.locate(page, title).await?;
            if is_plain(&by_title.located.locator) {
                return Ok((title, by_title));
            }
        }
        Ok((id, chosen))
    }

    pub(super) async fn locate(&self, page: &Snapshot, id: NodeId) -> Outcome<Chosen> {
        let mut chosen = self.choose(page, id, self.chooser(page).for_action(id)).await?;
        let node = &page[id];
        if roles::is_control(&node.role) && page.label(id).is_empty() {
            let caption = page.caption(id).filter(|_| roles::takes_input(&node.role));
            let place = caption.map(|caption| {
                format!(" next to {}", text::quoted(&text::readable(&page[caption].name)))
            });
            let words = format!("{}{}", node.role, place.as_deref().unwrap_or_default());
            chosen.notes.insert(
                0,
                format!(
                    "the {words} has no accessible name; a label would help its users and this test"
                ),
            );
            chosen.located.wording = place.map(|_| format!("the unnamed {words}"));
        }
        Ok(chosen)
    }

    /// The first of `candidates` that fits, behind the locators of the frames around it.
    pub(super) async fn choose(
        &self,
        page: &Snapshot,
        id: NodeId,
        candidates: Vec<Candidate>,
    ) -> Outcome<Chosen> {
        let mut chosen = self.frames_around(page, id).await?;
        let frames = chosen.located.locator.clone();
        let own = match self.first_fit(&candidates, &[handle(page, id)?]).await? {
            Some(candidate) => candidate,
            None => self.by_position(page, id, &frames, &candidates).await?,
        };
        chosen.notes.extend(own.caveat);
        chosen.located = Located {
            locator: frames.join(&own.locator),
            role: Some(page[id].role.clone()),
            ..Located::default()
        };
        self.sight(page, &[id], &chosen.located.locator);
        Ok(chosen)
    }

    pub(super) async fn frames_around(&self, page: &Snapshot, id: NodeId) -> Outcome<Chosen> {
        let Some(iframe) = page.ancestors(id).find(|above| page[*above].role == "iframe") else {
            return Ok(Chosen::default());
        };
        self.frame(page, iframe).await
    }

    /// A locator that ends inside this iframe.
    pub(super) async fn frame(&self, page: &Snapshot, iframe: NodeId) -> Outcome<Chosen> {
        let mut chosen =
            Box::pin(self.choose(page, iframe, self.chooser(page).for_frame(iframe))).await?;
        chosen.located.locator.0.push(Part::ContentFrame);
        Ok(chosen)
    }

    pub(super) async fn first_fit(
        &self,
        candidates: &[Candidate],
        wanted: &[Handle],
    ) -> Outcome<Option<Candidate>> {
        // A secret can be swapped for its variable in a string, but not in a pattern.
        let secrets = self.stage.secrets.borrow().clone();
        let leaks = |part: &Part| match part.text() {
            Some(Match::Pattern(pattern)) => secrets.appear_in(&pattern.source),
            _ => false,
        };
        let usable: Vec<&Candidate> =
            candidates.iter().filter(|candidate| !candidate.locator.any(&leaks)).collect();
        let index = self
            .page
            .first_exact(usable.iter().map(|candidate| &candidate.locator), wanted)
            .await?;
        Ok(index.map(|index| usable[index].clone()))
    }

    /// For true twins, whose position is all there is.
    async fn by_position(
        &self,
        page: &Snapshot,
        id: NodeId,
        frames: &Locator,
        candidates: &[Candidate],
    ) -> Outcome<Candidate> {
        let tag = Candidate::from(Part::Selector(page[id].tag.clone()));
        let wanted = handle(page, id)?;
        for Candidate { locator, .. } in candidates.iter().take(8).chain([&tag]) {
            let found = self.page.query(&frames.join(locator)).await.unwrap_or_default();
            if let Some(index) = found.iter().position(|other| *other == wanted) {
                let caveat = format!(
                    "only its position tells it from {}",
                    text::counted(found.len() - 1, "identical element")
                );
                return Ok(Candidate {
                    locator: locator.clone().with(Part::Nth(index as i64)),
                    caveat: Some(caveat),
                });
            }
        }
        Err(Fault::Stale)
    }
}

/// It says nothing about the page's markup or order.
pub(super) fn is_plain(locator: &Locator) -> bool {
    !locator.uses_selector() && !locator.uses_position()
}

pub(super) fn handle(page: &Snapshot, id: NodeId) -> Outcome<Handle> {
    page.lineage(id).find_map(|node| page[node].handle).ok_or(Fault::Stale)
}
