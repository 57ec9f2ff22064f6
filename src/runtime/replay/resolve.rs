//! Finds the live element for a recorded target, using everything that was recorded about it.

use std::sync::Arc;

use tenure_core::dom::{GENERIC, NodeId, Snapshot, calendar, roles};
use tenure_core::flow::{ElementAction, Target};
use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch};
use tenure_core::matcher::identify::{self, Identification, MentionAction};
use tenure_core::text::{self, volatile};

use super::Replay;
use super::locate::{is_user_facing, node_ids};
use super::secrets::remember_page_secrets;
use crate::runtime::cdp::BrowserError::{NotReady, Stale};
use crate::runtime::cdp::{BrowserError, BrowserResult};

impl Replay<'_> {
    /// Takes a snapshot, and retries if the page is navigating.
    pub async fn snapshot(&self) -> BrowserResult<Arc<Snapshot>> {
        for _ in 0..20 {
            match self.page.snapshot().await {
                _ if self.page.is_closed() => {
                    return Ok(Arc::new(Snapshot::new(self.page.url(), Vec::new())));
                }
                Err(Stale) => self.page.wait_for_load().await,
                other => {
                    let page = other?;
                    remember_page_secrets(&page);
                    self.remember_words(&page);
                    return Ok(Arc::new(page));
                }
            }
        }
        Err(Stale)
    }

    /// The kind of action limits which elements a target with only a description can match.
    pub(super) async fn resolve(
        &self,
        target: &Target,
        page: &Snapshot,
        gesture: Option<&ElementAction>,
    ) -> BrowserResult<NodeId> {
        if let Some(selectors) = &target.selectors {
            let mut found = Vec::new();
            // Selectors from inside a frame mean nothing in the page around it.
            for locator in selectors.locators.iter().filter(|_| !target.in_any_frame) {
                found.push(node_ids(page, &self.page.query(locator).await.unwrap_or_default()));
            }
            let description = target.description.as_deref();
            let eligible = eligible_elements(page, gesture);
            return identify::by_recorded_selectors(
                page,
                selectors,
                description,
                &found,
                &eligible,
            )
            .ok_or_else(not_found);
        }
        let matches = match &target.locator {
            Some(locator) => self.page.query(locator).await.map(|found| node_ids(page, &found)),
            None => Ok(Vec::new()),
        };
        if let Some(mention) = &target.mention {
            return match matches.unwrap_or_default()[..] {
                [only] => Ok(only),
                [_, _, ..] if mention.uses_selector() => {
                    Err(NotReady("it is ambiguous, since several elements match".to_owned()))
                }
                _ => {
                    self.resolve_mention(mention, page, MentionAction::from_gesture(gesture)).await
                }
            };
        }
        let Some(seen) = &target.recorded_element else {
            return without_snapshot(target, page, gesture, &matches?);
        };
        // Given a snapshot, the recorded code is only a hint, and may not even parse here.
        let hint = if let [only] = matches.unwrap_or_default()[..] { Some(only) } else { None };
        let is_positional = target.locator.as_ref().is_some_and(|locator| locator.uses_position());
        let recorded = self.reveal_snapshot(&seen.snapshot);
        let (role, label) = (&recorded[seen.node].role, recorded.label(seen.node));
        // A snapshot may leave out a name that the code has.
        let is_named_by_code =
            label.is_empty() && target.locator.as_ref().is_some_and(is_user_facing);
        if let Some(named) = hint.filter(|hint| is_named_by_code && page[*hint].role == *role) {
            return Ok(named);
        }
        // A position counts only within the row that the recording means.
        let is_in_row = |id: &NodeId| {
            identify::by_recorded_row(&recorded, seen.node, page)
                .is_some_and(|row| page.subtree(row).contains(id))
        };
        let mut unplaced = target.locator.clone().unwrap_or_default();
        unplaced.0.pop_if(|part| matches!(part, LocatorPart::Nth(_)));
        // Where there is no name to go by, the code is the last resort, even if it only counts.
        let unnamed = hint.filter(|id| label.is_empty() && page[*id].role == *role);
        let last_resort = unnamed.filter(|id| recorded.row(seen.node).is_none() || is_in_row(id));
        let mut hint = hint.filter(|_| !is_positional);
        if is_positional && !unplaced.0.is_empty() && label.is_empty() {
            let all = node_ids(page, &self.page.query(&unplaced).await.unwrap_or_default());
            hint = identify::only(all.into_iter().filter(is_in_row));
        }
        // The code tells unnamed elements of one row apart better than a snapshot.
        if let Some(id) =
            hint.filter(|id| label.is_empty() && page[*id].role == *role && is_in_row(id))
        {
            return Ok(id);
        }
        match identify::by_recorded_node(&recorded, seen.node, page) {
            Identification::Unique(id) => Ok(id),
            Identification::Ambiguous { candidates, same_place } => {
                let problem = match candidates.len() {
                    1 => "the page no longer has the same elements that look like it".to_owned(),
                    count => format!(
                        "{count} elements fit, and nothing in the recording tells them apart"
                    ),
                };
                let fits = |id: &NodeId| candidates.contains(id);
                let found = hint.filter(fits).or(same_place).or(unnamed.filter(fits));
                found.or(last_resort).ok_or(NotReady(problem))
            }
            // Snapshots merge generic elements, so for those the recorded code may be more precise.
            Identification::Missing => {
                let is_unnamed = recorded[seen.node].name.is_empty() && !roles::is_control(role);
                let is_merged = is_unnamed || role == GENERIC;
                let reads_alike = |id: NodeId| {
                    let mut words = page.words(id);
                    words.extend(page.text_runs(id).iter().flat_map(|run| text::words(run)));
                    text::words(&label).is_subset(&words)
                };
                hint.filter(|id| is_merged && reads_alike(*id))
                    .or(last_resort)
                    .ok_or_else(not_found)
            }
        }
    }

    /// A recorded snapshot with the values of its placeholders put back.
    fn reveal_snapshot(&self, recorded: &Snapshot) -> Snapshot {
        let (secrets, mut page) = (self.secrets(), recorded.clone());
        for node in page.nodes.iter_mut().filter(|node| node.name.contains("<secret>")) {
            node.name = secrets.reveal(&node.name);
        }
        page
    }
}

fn without_snapshot(
    target: &Target,
    page: &Snapshot,
    gesture: Option<&ElementAction>,
    matches: &[NodeId],
) -> BrowserResult<NodeId> {
    let described =
        |among: &[NodeId]| identify::by_description(page, among, target.description.as_ref()?);
    if let [first, others @ ..] = matches {
        let found =
            if others.is_empty() || target.takes_first { Some(*first) } else { described(matches) };
        return found.ok_or(NotReady(format!("{} elements match", matches.len())));
    }
    let Some(locator) = &target.locator else {
        let problem =
            "the recording has no snapshot for its ref, and its description names no one element";
        return described(&eligible_elements(page, gesture)).ok_or(NotReady(problem.to_owned()));
    };
    let captioned = |role, name: &TextMatch| identify::by_caption(page, role, name.literal()?);
    let is_generated =
        |css: &str| css.replace('\\', "").strip_prefix('#').is_some_and(volatile::looks_generated);
    let found = match &locator.0[..] {
        [LocatorPart::Role { role, name: Some(name), .. }] => captioned(Some(role.as_str()), name),
        [LocatorPart::By(GetBy::Label, name)] => captioned(None, name),
        // An id that changes with every load was never the element's identity.
        [LocatorPart::Selector(css)] if is_generated(css) => {
            described(&eligible_elements(page, gesture))
        }
        _ => None,
    };
    found.or_else(|| same_day_this_month(locator, page)).ok_or_else(not_found)
}

/// The calendar has moved on to another month since the flow was recorded.
fn same_day_this_month(locator: &Locator, page: &Snapshot) -> Option<NodeId> {
    let day = calendar::same_day(locator.subject()?.text()?.literal()?)?;
    let named = page.ids().filter(|id| !page[*id].is_text() && day.is_match(&page[*id].name));
    let days: Vec<NodeId> = named.filter(|id| calendar::day_of(page, *id).is_some()).collect();
    days.last().copied().filter(|last| page.subtree(days[0]).contains(last))
}

fn not_found() -> BrowserError {
    NotReady("no such element is on the page".to_owned())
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
