//! Gives a live element the best locator that resolves to it and to nothing else.

use tenure_core::dom::{ElementHandle, NodeId, Snapshot, roles};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Check, State, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::locator_gen::{self, LocatorCandidate, LocatorGenerator};
use tenure_core::secrets::credentials_in;
use tenure_core::text;

use super::Replay;
use crate::runtime::cdp::BrowserError::Stale;
use crate::runtime::cdp::{BrowserResult, CdpFrame};

/// Each takes a query of its own.
const MAX_POSITIONAL_CANDIDATES: usize = 40;

/// A locator, with notes about it for the user.
#[derive(Clone, Debug, Default)]
pub struct ChosenLocator {
    pub located: LocatedElement,
    pub notes: Vec<String>,
}

impl ChosenLocator {
    pub fn is_user_facing(&self) -> bool {
        is_user_facing(&self.located.locator)
    }

    pub fn into_check(self, state: State) -> LocatedCheck {
        (Check::That(self.located, state), self.notes)
    }
}

/// A check as it will appear in the test, with notes about it for the user.
pub type LocatedCheck = (Check<LocatedElement>, Vec<String>);

impl Replay<'_> {
    pub(super) fn generator<'s>(&'s self, page: &'s Snapshot) -> LocatorGenerator<'s> {
        LocatorGenerator {
            page,
            test_id_attribute: &self.page.test_id_attribute,
            typed_values: &self.typed_texts,
        }
    }

    /// Locates the target of a click or hover. Also returns the element to act on, which may be the
    /// button around `id` or the title inside it.
    pub(super) async fn locate_for_pointer(
        &self,
        page: &Snapshot,
        id: NodeId,
    ) -> BrowserResult<(NodeId, ChosenLocator)> {
        let id = self.pointer_receiver(page, locator_gen::enclosing_control(page, id)).await?;
        let chosen = self.locate(page, id).await?;
        if !chosen.is_user_facing()
            && let Some(title) = locator_gen::card_title(page, id)
            && self.pointer_receiver(page, title).await? == title
        {
            let by_title = self.locate(page, title).await?;
            if by_title.is_user_facing() {
                return Ok((title, by_title));
            }
        }
        Ok((id, chosen))
    }

    /// The labels of a diagram or a chart let clicks through to the shape that they are part of.
    async fn pointer_receiver(&self, page: &Snapshot, id: NodeId) -> BrowserResult<NodeId> {
        let text = page.text(id);
        let is_same_thing = |above: &NodeId| {
            !roles::is_control(&page[id].role) && !text.is_empty() && page.text(*above) == text
        };
        for each in page.self_and_ancestors(id).take_while(is_same_thing) {
            if !self.page.inspect(element_handle(page, each)?).await?.ignores_pointer {
                return Ok(each);
            }
        }
        Ok(id)
    }

    /// A locator that was written to take the first or the last item of a list, and names no text,
    /// means whichever item is there: the latest article, the top result.
    pub(super) async fn locate_by_position(
        &self,
        page: &Snapshot,
        id: NodeId,
        recorded: &Target,
    ) -> BrowserResult<Option<ChosenLocator>> {
        let Target {
            locator: Some(locator),
            recorded_element: None,
            selectors: None,
            mention: None,
            ..
        } = recorded
        else {
            return Ok(None);
        };
        let parts = locator.split_selectors();
        let is_end = |part: &LocatorPart| matches!(part, LocatorPart::Nth(0 | -1));
        let Some(at) = parts.0.iter().position(is_end) else { return Ok(None) };
        let picked = node_ids(page, &self.page.query(&parts.prefix(at + 1)).await?);
        let is_own = |item: NodeId| self.typed_texts.iter().any(|it| page.text(item).contains(it));
        let is_any_item =
            matches!(picked[..], [item] if roles::is_item(&page[item].role) && !is_own(item));
        if !is_any_item || parts.any(&|part| part.text().is_some()) {
            return Ok(None);
        }
        let candidates = self.generator(page).for_end_of_list(id, parts.0[at].clone());
        let Some(found) = self.first_exact(&candidates, &[element_handle(page, id)?]).await? else {
            return Ok(None);
        };
        self.choose_locator(page, id, vec![found]).await.map(Some)
    }

    pub(super) async fn locator(&self, page: &Snapshot, id: NodeId) -> BrowserResult<Locator> {
        Ok(self.locate(page, id).await?.located.locator)
    }

    /// Locates an element without its text, so that the text can be asserted.
    pub(super) async fn locate_for_text(
        &self,
        page: &Snapshot,
        id: NodeId,
    ) -> BrowserResult<ChosenLocator> {
        self.choose_locator(page, id, self.generator(page).for_text_assertion(id)).await
    }

    pub(super) async fn locate(&self, page: &Snapshot, id: NodeId) -> BrowserResult<ChosenLocator> {
        let mut chosen = self.choose_locator(page, id, self.generator(page).for_action(id)).await?;
        let node = &page[id];
        if roles::is_control(&node.role) && page.label(id).is_empty() {
            let caption = page.caption(id).filter(|_| roles::takes_input(&node.role));
            let place = caption.map(|caption| {
                format!(" next to {}", text::quoted(&text::readable(&page[caption].name)))
            });
            let words = format!("{}{}", node.role, place.as_deref().unwrap_or_default());
            let advice = "a label would help its users and this test";
            chosen.notes.insert(0, format!("the {words} has no accessible name; {advice}"));
            chosen.located.description = place.map(|_| format!("the unnamed {words}"));
        }
        Ok(chosen)
    }

    /// The first of `candidates` that finds only this element, prefixed with its frame locators.
    pub(super) async fn choose_locator(
        &self,
        page: &Snapshot,
        id: NodeId,
        candidates: Vec<LocatorCandidate>,
    ) -> BrowserResult<ChosenLocator> {
        let mut chosen = self.enclosing_frames(page, id).await?;
        let frames = chosen.located.locator.clone();
        let own = match self.first_exact(&candidates, &[element_handle(page, id)?]).await? {
            Some(candidate) => candidate,
            None => self.positional_candidate(page, id, &frames, &candidates).await?,
        };
        chosen.notes.extend(own.caveat);
        chosen.located = frames.join(&own.locator).into();
        chosen.located.role = Some(page[id].role.clone());
        self.record_baseline_entry(page, &[id], &chosen.located.locator);
        Ok(chosen)
    }

    /// The locator of the frames around `id`. Empty in the main frame.
    pub(super) async fn frames(&self, page: &Snapshot, id: NodeId) -> BrowserResult<Locator> {
        Ok(self.enclosing_frames(page, id).await?.located.locator)
    }

    async fn enclosing_frames(&self, page: &Snapshot, id: NodeId) -> BrowserResult<ChosenLocator> {
        let Some(iframe) = page.ancestors(id).find(|above| page[*above].role == "iframe") else {
            return Ok(ChosenLocator::default());
        };
        self.frame_locator(page, iframe).await
    }

    /// A locator that ends inside this iframe.
    pub(super) async fn frame_locator(
        &self,
        page: &Snapshot,
        iframe: NodeId,
    ) -> BrowserResult<ChosenLocator> {
        let candidates = self.generator(page).for_frame(iframe);
        let mut chosen = Box::pin(self.choose_locator(page, iframe, candidates)).await?;
        chosen.located.locator.0.push(LocatorPart::ContentFrame);
        Ok(chosen)
    }

    pub(super) async fn first_exact(
        &self,
        candidates: &[LocatorCandidate],
        wanted: &[ElementHandle],
    ) -> BrowserResult<Option<LocatorCandidate>> {
        let usable: Vec<&LocatorCandidate> =
            candidates.iter().filter(|each| self.is_usable(&each.locator)).collect();
        let Some(&near) = wanted.first() else { return Ok(None) };
        let frame = &mut CdpFrame { page: &self.page, near };
        let locators = usable.iter().map(|each| &each.locator);
        let index = locator_gen::first_unique(frame, locators, wanted).await?;
        Ok(index.map(|index| usable[index].clone()))
    }

    /// Whether a locator will hold on the next run, and gives no secret away.
    pub(super) fn is_usable(&self, locator: &Locator) -> bool {
        let secrets = self.secrets();
        let is_variable = |source: &str| {
            let plain = source.replace(r"\s+", " ").replace('\\', "");
            secrets.appear_in(source)
                || self
                    .context
                    .flow
                    .parameters
                    .iter()
                    .any(|it| !it.value.is_empty() && plain.contains(&it.value))
        };
        let is_unfit = |part: &LocatorPart| match part.text() {
            // A value can be swapped for its variable in a string, but not in a pattern.
            Some(TextMatch::Pattern(pattern)) => {
                is_variable(&pattern.source) || !credentials_in(&pattern.source).is_empty()
            }
            Some(TextMatch::Loose(text) | TextMatch::Exact(text)) => {
                !credentials_in(&secrets.redact(text)).is_empty()
            }
            None => false,
        };
        !locator.any(&is_unfit) && !self.locator_varies(locator)
    }

    /// The fallback for identical elements, which differ only in position. The fewer of them there
    /// are, the less can shift that position, such as a part of the page that loads late.
    async fn positional_candidate(
        &self,
        page: &Snapshot,
        id: NodeId,
        frames: &Locator,
        candidates: &[LocatorCandidate],
    ) -> BrowserResult<LocatorCandidate> {
        let tag = LocatorCandidate::from(LocatorPart::Selector(page[id].tag.clone()));
        let wanted = element_handle(page, id)?;
        let usable = candidates.iter().filter(|each| self.is_usable(&each.locator));
        let mut places = Vec::new();
        for LocatorCandidate { locator, .. } in usable.take(MAX_POSITIONAL_CANDIDATES).chain([&tag])
        {
            let found = self.page.query(&frames.join(locator)).await.unwrap_or_default();
            let index = found.iter().position(|other| *other == wanted);
            places.extend(index.map(|index| (locator, index, found.len())));
        }
        let (locator, index, count) =
            places.into_iter().min_by_key(|(.., count)| *count).ok_or(Stale)?;
        let others = text::pluralize(count - 1, "identical element");
        let caveat = Some(format!("only its position tells it from {others}"));
        Ok(LocatorCandidate {
            locator: locator.clone().with(LocatorPart::Nth(index as i64)),
            caveat,
        })
    }
}

/// Whether the locator depends on neither the page's markup nor the order of its elements.
pub(super) fn is_user_facing(locator: &Locator) -> bool {
    !locator.uses_selector() && !locator.uses_position()
}

pub(super) fn element_handle(page: &Snapshot, id: NodeId) -> BrowserResult<ElementHandle> {
    page.self_and_ancestors(id).find_map(|node| page[node].handle).ok_or(Stale)
}

/// Leaves out the elements that are not rendered.
pub(super) fn node_ids(page: &Snapshot, elements: &[ElementHandle]) -> Vec<NodeId> {
    elements.iter().filter_map(|element| page.find_handle(*element)).collect()
}
