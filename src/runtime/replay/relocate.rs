//! Finds an element again when the app has changed since the recording, with `heal`'s matcher.

use std::rc::Rc;
use std::time::Instant;

use tenure_core::anchors::{self, Anchors};
use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::{Action, Check, ElementAction, Note, Op, State, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::matcher::{
    self, ActionKind, BaselineEntry, Fingerprinter, LocatorIntent, LocatorProbe, MatchContext,
    MatchOutcome, Precedent, identify,
};
use tenure_core::page::timeouts;
use tenure_core::text;

use super::Replay;
use super::locate::element_handle;
use crate::runtime::cdp::{BrowserError, BrowserResult, CdpFrame};
use crate::store::Baseline;

/// Data from the project that a replay uses in addition to the recording.
pub struct ProjectData {
    pub baseline: Baseline,
    /// The recording's path in the project. A chain's baseline is stored under it.
    pub file: String,
    pub anchors: Anchors,
    pub precedents: Rc<[Precedent]>,
    pub members: Rc<[crate::formats::conventions::PageObjectMember]>,
    /// The model that interprets a spec's unclear sentences.
    pub model: Option<Rc<crate::runtime::llm::Model>>,
}

impl Replay<'_> {
    fn anchors(&self, call: usize) -> Anchors {
        let own = self.context.flow.anchors.get(call.wrapping_sub(1)).cloned().unwrap_or_default();
        self.context.project_data.anchors.merged_with(&own)
    }

    fn fingerprinter<'p>(&'p self, page: &'p Snapshot, locator: &'p str) -> Fingerprinter<'p> {
        Fingerprinter {
            page,
            test_id_attribute: &self.page.test_id_attribute,
            dynamic_values: &[],
            locator,
        }
    }

    pub(super) fn check_anchors(
        &self,
        call: usize,
        page: &Snapshot,
        id: NodeId,
    ) -> BrowserResult<()> {
        let (anchors, features) = (self.anchors(call), self.fingerprinter(page, "").features(id));
        let avoided = anchors::find_in(&anchors.avoid, &features.texts());
        avoided.map_or(Ok(()), |anchor| {
            Err(BrowserError::Rejected(format!("{} is never to be touched", text::quoted(anchor))))
        })
    }

    /// Whether an element that has not been found since `started` counts as missing.
    pub(super) async fn is_confirmed_missing(&self, started: Instant) -> bool {
        let has_timers =
            self.page.sample_activity().await.is_ok_and(|activity| activity.delayed > 0);
        started.elapsed() >= timeouts::CHAIN_ELEMENT_WAIT.min(self.context.timeout.mul_f64(0.9))
            && !has_timers
            && !self.page.is_busy().await
    }

    /// Returns the action with its missing elements replaced, and a note for each replacement.
    /// `None` if nothing was replaced.
    pub(super) async fn heal_action(
        &self,
        call: usize,
        action: &Action<Target>,
    ) -> Option<(Action<Target>, Vec<String>)> {
        let page = self.snapshot().await.ok()?;
        let (mut healed, mut notes) = (action.clone(), Vec::new());
        let (targets, gesture) = match &mut healed {
            Action::On(target, gesture) => (vec![target], Some(&*gesture)),
            Action::Drag(from, to) => (vec![from, to], None),
            _ => return None,
        };
        let (action_kind, values) = match gesture {
            Some(ElementAction::Fill(text) | ElementAction::Type(text)) => {
                (ActionKind::Fill, vec![text.clone()])
            }
            Some(ElementAction::Select(choices)) => (
                ActionKind::Select,
                choices.iter().filter_map(|choice| choice.text()).map(str::to_owned).collect(),
            ),
            Some(ElementAction::SetChecked(_)) => (ActionKind::Check, Vec::new()),
            Some(ElementAction::Upload(_)) => (ActionKind::Upload, Vec::new()),
            Some(ElementAction::Focus | ElementAction::Press(_) | ElementAction::Evaluate(_)) => {
                (ActionKind::State, Vec::new())
            }
            _ => (ActionKind::Click, Vec::new()),
        };
        for target in targets {
            if self.resolve(target, &page, gesture).await.is_err() {
                let (id, note) =
                    self.relocate(call, target, &page, action_kind, values.clone()).await?;
                *target = self.locate(&page, id).await.ok()?.located.locator.into();
                notes.push(note);
            }
        }
        (!notes.is_empty()).then_some((healed, notes))
    }

    /// Heals only checks on an element's text, value or state. In a presence check, or where the
    /// locator contains the expected text, the locator is the assertion and must not change.
    pub(super) async fn heal_check(
        &self,
        call: usize,
        check: &Check<Target>,
    ) -> Option<(Check<Target>, String, bool)> {
        let Check::That(target, state) = check else { return None };
        let action_kind = match state {
            State::Text(_) | State::ContainsText(_) => ActionKind::Text,
            State::Value(_) | State::Checked(_) | State::Enabled(_) => ActionKind::State,
            _ => return None,
        };
        let is_missing = self.query_target(target).await.unwrap_or_default().is_empty();
        let page = self.snapshot().await.ok().filter(|_| is_missing)?;
        let (id, note) = self.relocate(call, target, &page, action_kind, Vec::new()).await?;
        let locator = self
            .choose_locator(&page, id, self.locator_generator(&page).for_text_assertion(id))
            .await
            .ok()?
            .located
            .locator;
        let keeps_claim = |old: &Locator| {
            LocatorIntent::new(old, action_kind)
                .assertion_preserved_by(&locator.steps(), &page.text(id))
        };
        let held_at_start =
            self.start_snapshot.as_ref().is_some_and(|start| start.has_equivalent(&page, id));
        target
            .locator
            .as_ref()
            .is_none_or(keeps_claim)
            .then(|| (Check::That(locator.clone().into(), state.clone()), note, held_at_start))
    }

    async fn relocate(
        &self,
        call: usize,
        target: &Target,
        whole: &Snapshot,
        action_kind: ActionKind,
        values: Vec<String>,
    ) -> Option<(NodeId, String)> {
        let locator = search_locator(target)?;
        let local = locator.split_by_frame().pop().filter(|local| !local.steps().is_empty())?;
        // The matcher is given the document that the locator ends in.
        let offset = match locator.0.len().checked_sub(local.0.len() + 1) {
            Some(entry) => {
                1 + whole
                    .find_handle(*self.page.query(&locator.prefix(entry)).await.ok()?.first()?)?
            }
            None => 0,
        };
        let end =
            offset.checked_sub(1).map_or(whole.nodes.len(), |iframe| whole.subtree(iframe).end);
        let page = Snapshot::new(whole.url.clone(), whole.nodes[offset..end].to_vec());
        let near = element_handle(Some(&page).filter(|page| !page.nodes.is_empty())?, 0).ok()?;

        let code = locator.to_string();
        let fingerprinter = self.fingerprinter(&page, &code);
        let variable_names = target.description.iter().cloned().collect();
        let intent = LocatorIntent {
            values,
            variable_names,
            anchors: self.anchors(call),
            precedents: self.context.project_data.precedents.clone(),
            is_strict: !target.takes_first,
            ..LocatorIntent::new(&local, action_kind)
        };
        let actions = self.context.flow.steps.iter().filter_map(|step| {
            if let Op::Act(action) = &step.op { Some(action.targets()) } else { None }
        });
        let mut others: Vec<Locator> =
            actions.flatten().filter_map(|other| other.locator.clone()).collect();
        others.retain(|other| *other != locator);
        let frame = &mut CdpFrame { page: &self.page, near };
        let probe =
            LocatorProbe::run(frame, &local, &others, &intent, &fingerprinter).await.ok()?;
        let ambiguous = (!probe.matches.is_empty()).then_some(&probe.matches[..]);
        // The recording's snapshot says better than its code which of several matches was meant.
        if ambiguous.is_some() && target.sighting.is_some() {
            return None;
        }
        let baseline_entry = self.baseline_entry(target, &code, &fingerprinter);
        let case =
            MatchContext::new(&intent, &fingerprinter, baseline_entry.as_ref()).with_probe(&probe);
        let MatchOutcome::Found(element_match) = case.find_element(ambiguous) else { return None };
        let id = element_match.elements[0];
        Some((
            offset + id,
            Note::healed(
                call,
                &target.describe(),
                &fingerprinter.features(id).describe(),
                &element_match.reason,
            )
            .text,
        ))
    }

    /// Builds the entry from the recording's own snapshot, or else takes a chain's baseline entry.
    fn baseline_entry(
        &self,
        target: &Target,
        code: &str,
        fingerprinter: &Fingerprinter,
    ) -> Option<BaselineEntry> {
        let Some(seen) = &target.sighting else {
            let ProjectData { baseline, file, .. } = self.context.project_data;
            let stored = baseline
                .for_locator(code)
                .filter(|each| each.file == *file)
                .map(|each| &each.baseline_entry);
            return stored
                .max_by_key(|each| each.page == matcher::page_path(fingerprinter))
                .cloned();
        };
        // Older servers do not record a snapshot's URL.
        let baseline_entry =
            BaselineEntry::capture(&self.fingerprinter(&seen.snapshot, code), &[seen.node])?;
        Some(BaselineEntry { page: matcher::page_path(fingerprinter), ..baseline_entry })
    }
}

/// The recorded locator, or else one built from the element's role and name or its description.
fn search_locator(target: &Target) -> Option<Locator> {
    let seen = target
        .sighting
        .as_ref()
        .map(|seen| (&seen.snapshot[seen.node].role, seen.snapshot.label(seen.node)));
    let by_role = seen
        .filter(|(role, name)| !role.is_empty() && !name.is_empty())
        .map(|(role, name)| LocatorPart::role(role, Some(TextMatch::Exact(name))).into());
    let described = target
        .description
        .as_deref()
        .map(|words| Locator::text(TextMatch::Exact(identify::name_from_description(words))));
    target.locator.clone().or(by_role).or(described)
}
