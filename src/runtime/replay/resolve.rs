//! Finds the live element for a recorded target, from every witness that the recording has.

use std::sync::Arc;

use tenure_core::dom::{GENERIC, NodeId, Snapshot, roles};
use tenure_core::flow::{Gesture, Target};
use tenure_core::locator::{Attribute, Part};
use tenure_core::matcher::identify::{self, Identity};
use tenure_core::text::{self, volatile};

use super::Replay;
use super::locate::is_plain;
use crate::runtime::cdp::{Fault, Outcome};

impl Replay<'_> {
    /// A snapshot, even while one document is giving way to the next.
    pub async fn look(&self) -> Outcome<Arc<Snapshot>> {
        for _ in 0..20 {
            match self.page.snapshot().await {
                _ if self.page.is_closed() => {
                    return Ok(Arc::new(Snapshot::new(self.page.url(), Vec::new())));
                }
                Err(Fault::Stale) => self.page.loaded().await,
                other => return other.map(Arc::new),
            }
        }
        Err(Fault::Stale)
    }

    /// `gesture` limits what a bare description can mean.
    pub(super) async fn resolve(
        &self,
        target: &Target,
        page: &Snapshot,
        gesture: Option<&Gesture>,
    ) -> Outcome<NodeId> {
        if let Some(witnesses) = &target.witnesses {
            let mut found = Vec::new();
            // Selectors from inside a frame mean nothing in the page around it.
            for locator in witnesses.locators.iter().filter(|_| !target.in_any_frame) {
                found.push(self.matches(&locator.clone().into(), page).await.unwrap_or_default());
            }
            return identify::by_witnesses(
                page,
                witnesses,
                target.description.as_deref(),
                &found,
                &suitable(page, gesture),
            )
            .ok_or_else(not_found);
        }
        let matches = self.matches(target, page).await;
        if let Some(mention) = &target.mention {
            return match matches.unwrap_or_default()[..] {
                [only] => Ok(only),
                [_, _, ..] if mention.uses_selector() => {
                    Err(Fault::Obstacle("it is ambiguous, since several elements match".to_owned()))
                }
                _ => self.resolve_mention(mention, page, identify::Use::of(gesture)).await,
            };
        }
        let Some(sighting) = &target.sighting else {
            return self.resolve_unsighted(target, page, gesture, matches?);
        };
        // Next to a snapshot, the emitted code is only a hint, and may not even parse here.
        let matches = matches.unwrap_or_default();
        let is_positional = target.locator.as_ref().is_some_and(|locator| locator.uses_position());
        let hint = if let [only] = matches[..] { Some(only) } else { None };
        let recorded = self.revealed(&sighting.snapshot);
        let (role, label) = (&recorded[sighting.node].role, recorded.label(sighting.node));
        // A snapshot may leave out a name that the code has.
        let is_named_by_code = label.is_empty() && target.locator.as_ref().is_some_and(is_plain);
        if let Some(named) = hint.filter(|hint| is_named_by_code && page[*hint].role == *role) {
            return Ok(named);
        }
        match identify::by_sighting(&recorded, sighting.node, page) {
            Identity::One(id) => Ok(id),
            Identity::Alike { candidates, same_place } => {
                let hint = hint.filter(|hint| candidates.contains(hint));
                let found = hint.filter(|_| !is_positional).or(same_place);
                found.ok_or_else(|| {
                    Fault::Obstacle(format!(
                        "{} elements fit, and nothing in the recording tells them apart",
                        candidates.len()
                    ))
                })
            }
            // Snapshots fold plain elements together, so there the code may know better.
            Identity::Missing => {
                let is_folded = recorded[sighting.node].name.is_empty() && !roles::is_control(role)
                    || role == GENERIC;
                let reads_alike = |id: &NodeId| {
                    let mut words = page.words(*id);
                    words.extend(page.runs(*id).iter().flat_map(|run| text::words(run)));
                    text::words(&label).is_subset(&words)
                };
                hint.filter(|_| is_folded && !is_positional)
                    .filter(reads_alike)
                    .ok_or_else(not_found)
            }
        }
    }

    fn resolve_unsighted(
        &self,
        target: &Target,
        page: &Snapshot,
        gesture: Option<&Gesture>,
        matches: Vec<NodeId>,
    ) -> Outcome<NodeId> {
        let described =
            |among: &[NodeId]| identify::by_description(page, among, target.description.as_ref()?);
        match (&matches[..], &target.locator) {
            ([only], _) => Ok(*only),
            ([first, ..], _) if target.takes_first => Ok(*first),
            ([_, ..], _) => described(&matches).ok_or_else(|| Fault::Obstacle(format!("{} elements match", matches.len()))),
            ([], Some(locator)) => {
                let (role, name) = match &locator.0[..] {
                    [Part::Role { role, name: Some(name), .. }] => (Some(role.as_str()), name.literal()),
                    [Part::By(Attribute::Label, name)] => (None, name.literal()),
                    _ => (None, None),
                };
                let captioned = name.and_then(|name| identify::by_caption(page, role, name));
                // An id that changes with every load was never the element's identity.
                let is_stale = match &locator.0[..] {
                    [Part::Selector(css)] => css.replace('\\', "").strip_prefix('#').is_some_and(volatile::looks_generated),
                    _ => false,
                };
                captioned.or_else(|| described(&suitable(page, gesture)).filter(|_| is_stale)).ok_or_else(not_found)
            }
            ([], None) => described(&suitable(page, gesture)).ok_or_else(|| {
                Fault::Obstacle("the recording has no snapshot for its ref, and its description names no one element".to_owned())
            }),
        }
    }

    /// The rendered elements that the target's own locator finds.
    async fn matches(&self, target: &Target, page: &Snapshot) -> Outcome<Vec<NodeId>> {
        let Some(locator) = &target.locator else { return Ok(Vec::new()) };
        let found = self.page.query(locator).await?;
        Ok(found.into_iter().filter_map(|handle| page.find_handle(handle)).collect())
    }

    /// A recorded snapshot with the values of its placeholders put back.
    fn revealed(&self, recorded: &Snapshot) -> Snapshot {
        let (secrets, mut page) = (self.stage.secrets.borrow(), recorded.clone());
        for node in page.nodes.iter_mut().filter(|node| node.name.contains("<secret>")) {
            node.name = secrets.reveal(&node.name);
        }
        page
    }
}

fn not_found() -> Fault {
    Fault::Obstacle("no such element is on the page".to_owned())
}

fn suitable(page: &Snapshot, gesture: Option<&Gesture>) -> Vec<NodeId> {
    let suits = |role: &str| match gesture {
        Some(Gesture::SetChecked(_)) => roles::is_tickable(role),
        Some(Gesture::Fill(_) | Gesture::Type(_) | Gesture::Select(_)) => {
            roles::takes_input(role) && !roles::is_tickable(role)
        }
        _ => roles::is_control(role),
    };
    page.ids().filter(|id| suits(&page[*id].role)).collect()
}

/// The role that a target should have, if the recording says.
pub(super) fn sought_role(target: &Target) -> Option<String> {
    match (&target.sighting, target.locator.as_ref().and_then(|locator| locator.subject())) {
        (Some(sighting), _) => {
            Some(sighting.snapshot[sighting.node].role.clone()).filter(|role| role != GENERIC)
        }
        (_, Some(Part::Role { role, .. })) => Some(role.clone()),
        _ => None,
    }
}
