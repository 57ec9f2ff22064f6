//! Finds the live element for a recorded target, using everything that was recorded about it.

use std::sync::Arc;

use tenure_core::dom::{GENERIC, NodeId, Snapshot, roles};
use tenure_core::flow::{ElementAction, Target};
use tenure_core::locator::{GetBy, LocatorPart};
use tenure_core::matcher::identify::{self, Identification};
use tenure_core::text::{self, volatile};

use super::Replay;
use super::locate::is_user_facing;
use crate::runtime::cdp::{BrowserError, BrowserResult};

impl Replay<'_> {
    /// Takes a snapshot, and retries if the page is navigating.
    pub async fn snapshot(&self) -> BrowserResult<Arc<Snapshot>> {
        for _ in 0..20 {
            match self.page.snapshot().await {
                _ if self.page.is_closed() => {
                    return Ok(Arc::new(Snapshot::new(self.page.url(), Vec::new())));
                }
                Err(BrowserError::Stale) => self.page.wait_for_load().await,
                other => return other.map(Arc::new),
            }
        }
        Err(BrowserError::Stale)
    }

    /// The kind of action limits which elements a target with only a description can match.
    pub(super) async fn resolve(
        &self,
        target: &Target,
        page: &Snapshot,
        gesture: Option<&ElementAction>,
    ) -> BrowserResult<NodeId> {
        if let Some(witnesses) = &target.witnesses {
            let mut found = Vec::new();
            // Selectors from inside a frame mean nothing in the page around it.
            for locator in witnesses.locators.iter().filter(|_| !target.in_any_frame) {
                found.push(
                    self.locator_matches(&locator.clone().into(), page).await.unwrap_or_default(),
                );
            }
            return identify::by_recorded_selectors(
                page,
                witnesses,
                target.description.as_deref(),
                &found,
                &eligible_elements(page, gesture),
            )
            .ok_or_else(not_found);
        }
        let matches = self.locator_matches(target, page).await;
        if let Some(reference) = &target.mention {
            return match matches.unwrap_or_default()[..] {
                [only] => Ok(only),
                [_, _, ..] if reference.uses_selector() => Err(BrowserError::NotReady(
                    "it is ambiguous, since several elements match".to_owned(),
                )),
                _ => {
                    self.resolve_mention(
                        reference,
                        page,
                        identify::MentionAction::from_gesture(gesture),
                    )
                    .await
                }
            };
        }
        let Some(baseline_entry) = &target.sighting else {
            return self.resolve_without_snapshot(target, page, gesture, matches?);
        };
        // Given a snapshot, the recorded code is only a hint, and may not even parse here.
        let matches = matches.unwrap_or_default();
        let is_positional = target.locator.as_ref().is_some_and(|locator| locator.uses_position());
        let hint = if let [only] = matches[..] { Some(only) } else { None };
        let recorded = self.reveal_snapshot(&baseline_entry.snapshot);
        let (role, label) =
            (&recorded[baseline_entry.node].role, recorded.label(baseline_entry.node));
        // A snapshot may leave out a name that the code has.
        let is_named_by_code =
            label.is_empty() && target.locator.as_ref().is_some_and(is_user_facing);
        if let Some(named) = hint.filter(|hint| is_named_by_code && page[*hint].role == *role) {
            return Ok(named);
        }
        match identify::by_recorded_node(&recorded, baseline_entry.node, page) {
            Identification::Unique(id) => Ok(id),
            Identification::Ambiguous { candidates, same_place } => {
                let hint = hint.filter(|hint| candidates.contains(hint));
                let found = hint.filter(|_| !is_positional).or(same_place);
                found.ok_or_else(|| {
                    BrowserError::NotReady(format!(
                        "{} elements fit, and nothing in the recording tells them apart",
                        candidates.len()
                    ))
                })
            }
            // Snapshots merge generic elements, so for those the recorded code may be more precise.
            Identification::Missing => {
                let is_folded = recorded[baseline_entry.node].name.is_empty()
                    && !roles::is_control(role)
                    || role == GENERIC;
                let reads_alike = |id: &NodeId| {
                    let mut words = page.words(*id);
                    words.extend(page.text_runs(*id).iter().flat_map(|run| text::words(run)));
                    text::words(&label).is_subset(&words)
                };
                hint.filter(|_| is_folded && !is_positional)
                    .filter(reads_alike)
                    .ok_or_else(not_found)
            }
        }
    }

    fn resolve_without_snapshot(
        &self,
        target: &Target,
        page: &Snapshot,
        gesture: Option<&ElementAction>,
        matches: Vec<NodeId>,
    ) -> BrowserResult<NodeId> {
        let described =
            |among: &[NodeId]| identify::by_description(page, among, target.description.as_ref()?);
        match (&matches[..], &target.locator) {
            ([only], _) => Ok(*only),
            ([first, ..], _) if target.takes_first => Ok(*first),
            ([_, ..], _) => described(&matches).ok_or_else(|| BrowserError::NotReady(format!("{} elements match", matches.len()))),
            ([], Some(locator)) => {
                let (role, name) = match &locator.0[..] {
                    [LocatorPart::Role { role, name: Some(name), .. }] => (Some(role.as_str()), name.literal()),
                    [LocatorPart::By(GetBy::Label, name)] => (None, name.literal()),
                    _ => (None, None),
                };
                let captioned = name.and_then(|name| identify::by_caption(page, role, name));
                // An id that changes with every load was never the element's identity.
                let is_stale = match &locator.0[..] {
                    [LocatorPart::Selector(css)] => css.replace('\\', "").strip_prefix('#').is_some_and(volatile::looks_generated),
                    _ => false,
                };
                captioned.or_else(|| described(&eligible_elements(page, gesture)).filter(|_| is_stale)).ok_or_else(not_found)
            }
            ([], None) => described(&eligible_elements(page, gesture)).ok_or_else(|| {
                BrowserError::NotReady("the recording has no snapshot for its ref, and its description names no one element".to_owned())
            }),
        }
    }

    /// The rendered elements that the target's own locator finds.
    async fn locator_matches(
        &self,
        target: &Target,
        page: &Snapshot,
    ) -> BrowserResult<Vec<NodeId>> {
        let Some(locator) = &target.locator else { return Ok(Vec::new()) };
        let found = self.page.query(locator).await?;
        Ok(found.into_iter().filter_map(|handle| page.find_handle(handle)).collect())
    }

    /// A recorded snapshot with the values of its placeholders put back.
    fn reveal_snapshot(&self, recorded: &Snapshot) -> Snapshot {
        let (secrets, mut page) = (self.context.secrets.borrow(), recorded.clone());
        for node in page.nodes.iter_mut().filter(|node| node.name.contains("<secret>")) {
            node.name = secrets.reveal(&node.name);
        }
        page
    }
}

fn not_found() -> BrowserError {
    BrowserError::NotReady("no such element is on the page".to_owned())
}

fn eligible_elements(page: &Snapshot, gesture: Option<&ElementAction>) -> Vec<NodeId> {
    let suits = |role: &str| match gesture {
        Some(ElementAction::SetChecked(_)) => roles::is_checkable(role),
        Some(ElementAction::Fill(_) | ElementAction::Type(_) | ElementAction::Select(_)) => {
            roles::takes_input(role) && !roles::is_checkable(role)
        }
        _ => roles::is_control(role),
    };
    page.ids().filter(|id| suits(&page[*id].role)).collect()
}

/// The role that a target should have, if the recording says.
pub(super) fn expected_role(target: &Target) -> Option<String> {
    match (&target.sighting, target.locator.as_ref().and_then(|locator| locator.subject())) {
        (Some(baseline_entry), _) => {
            Some(baseline_entry.snapshot[baseline_entry.node].role.clone())
                .filter(|role| role != GENERIC)
        }
        (_, Some(LocatorPart::Role { role, .. })) => Some(role.clone()),
        _ => None,
    }
}
