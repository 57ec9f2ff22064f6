//! Finds an element again when the app has changed since the recording, with `heal`'s matcher.

use std::rc::Rc;
use std::time::Instant;

use tenure_core::anchors::{self, Anchors};
use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::{Action, Check, ElementAction, Note, RecordedElement, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::matcher::{
    self, ActionKind, BaselineEntry, Fingerprinter, LocatorIntent, LocatorProbe, MatchContext,
    Precedent, identify,
};
use tenure_core::text;
use tenure_core::timeouts;

use super::Replay;
use super::locate::element_handle;
use crate::formats::conventions::PageObjectMember;
use crate::runtime::cdp::BrowserError::Rejected;
use crate::runtime::cdp::{BrowserResult, CdpFrame};
use crate::runtime::llm::Model;
use crate::store::Baseline;

/// Data from the project that a replay uses in addition to the recording.
pub struct ProjectData {
    pub baseline: Baseline,
    /// The recording's path in the project. A chain's baseline is stored under it.
    pub file: String,
    pub anchors: Anchors,
    pub precedents: Rc<[Precedent]>,
    pub members: Rc<[PageObjectMember]>,
    /// The model that interprets a spec's unclear sentences.
    pub model: Option<Rc<Model>>,
}

impl Replay<'_> {
    fn anchors(&self, call: usize) -> Anchors {
        let own = self.context.flow.anchors.get(call.wrapping_sub(1)).cloned().unwrap_or_default();
        self.context.project_data.anchors.merged_with(&own)
    }

    pub(super) fn fingerprinter<'p>(
        &'p self,
        page: &'p Snapshot,
        locator: &'p str,
    ) -> Fingerprinter<'p> {
        let test_id_attribute = &self.page.test_id_attribute;
        Fingerprinter { page, test_id_attribute, dynamic_values: &[], locator }
    }

    pub(super) fn check_anchors(
        &self,
        call: usize,
        page: &Snapshot,
        id: NodeId,
    ) -> BrowserResult<()> {
        let (anchors, features) = (self.anchors(call), self.fingerprinter(page, "").features(id));
        match anchors::find_in(&anchors.avoid, &features.texts()) {
            Some(anchor) => {
                Err(Rejected(format!("{} is never to be touched", text::quoted(anchor))))
            }
            None => Ok(()),
        }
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
        for target in targets {
            if self.resolve(target, &page, gesture).await.is_err() {
                let (kind, values) = action_kind(gesture);
                let (id, note) = self.relocate(call, target, &page, kind, values).await?;
                *target = self.locator(&page, id).await.ok()?.into();
                notes.push(note);
            }
        }
        (!notes.is_empty()).then_some((healed, notes))
    }

    /// Heals only checks on an element's text, value or state. In a presence check, or where the
    /// locator contains the expected text, the locator is the assertion and must not change.
    pub(super) async fn heal_check(
        &mut self,
        call: usize,
        check: &Check<Target>,
    ) -> Option<(Check<Target>, String)> {
        let Check::That(target, state) = check else { return None };
        if !state.is_text() && !state.is_field_state() {
            return None;
        }
        let kind = if state.is_text() { ActionKind::Text } else { ActionKind::State };
        let is_missing = self.query_target(target).await.unwrap_or_default().is_empty();
        let page = self.snapshot().await.ok().filter(|_| is_missing)?;
        let (id, note) = self.relocate(call, target, &page, kind, Vec::new()).await?;
        let new = self.locate_for_text(&page, id).await.ok()?.located.locator;
        if let Some(old) = &target.locator
            && !LocatorIntent::new(old, kind).assertion_preserved_by(&new.steps(), &page.text(id))
        {
            return None;
        }
        let healed = Check::That(new.into(), state.clone());
        if self.start_snapshot.as_ref().is_some_and(|start| start.has_equivalent(&page, id)) {
            self.held_at_start.push(healed.clone());
        }
        Some((healed, note))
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
        let mut nodes = whole.ids();
        if let Some(entry) = locator.0.len().checked_sub(local.0.len() + 1) {
            let found = self.page.query(&locator.prefix(entry)).await.ok()?;
            let iframe = whole.find_handle(*found.first()?)?;
            nodes = iframe + 1..whole.subtree(iframe).end;
        }
        let page = Snapshot::new(whole.url.clone(), whole.nodes[nodes.clone()].to_vec());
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
        let actions = self.context.flow.steps.iter().filter_map(|step| step.op.action());
        let recorded = actions.flat_map(Action::targets).filter_map(|other| other.locator.clone());
        let others: Vec<Locator> = recorded.filter(|other| *other != locator).collect();
        let frame = &mut CdpFrame { page: &self.page, near };
        let probe =
            LocatorProbe::run(frame, &local, &others, &intent, &fingerprinter).await.ok()?;
        let ambiguous = (!probe.matches.is_empty()).then_some(&probe.matches[..]);
        // The recording's snapshot says better than its code which of several matches was meant.
        if ambiguous.is_some() && target.recorded_element.is_some() {
            return None;
        }
        let entry = self.baseline_entry(target, &code, &fingerprinter);
        let case = MatchContext::new(&intent, &fingerprinter, entry.as_ref()).with_probe(&probe);
        let outcome = case.find_element(ambiguous);
        let found = outcome.best().filter(|_| !outcome.is_tie())?;
        if !found.safety.is_safe() {
            self.suggestion.replace(Some((
                call,
                format!("It may be {}: {}", found.description, found.reason),
            )));
            return None;
        }
        let id = found.elements[0];
        let element = fingerprinter.features(id).describe();
        let note = Note::healed(call, &target.describe(), &element, &found.reason);
        Some((nodes.start + id, note.text))
    }

    /// Builds the entry from the recording's own snapshot, or else takes a chain's baseline entry.
    fn baseline_entry(
        &self,
        target: &Target,
        code: &str,
        fingerprinter: &Fingerprinter,
    ) -> Option<BaselineEntry> {
        let page = matcher::page_path(fingerprinter);
        let Some(seen) = &target.recorded_element else {
            let ProjectData { baseline, file, .. } = self.context.project_data;
            let stored = baseline.for_locator(code).filter(|each| each.file == *file);
            let entries = stored.map(|each| &each.baseline_entry);
            let entry = entries.max_by_key(|entry| entry.page == page)?;
            return Some(entry.with_texts(&matcher::KnownTexts::of_page(fingerprinter)));
        };
        let entry =
            BaselineEntry::capture(&self.fingerprinter(&seen.snapshot, code), &[seen.node])?;
        // Older servers do not record a snapshot's URL.
        Some(BaselineEntry { page, ..entry })
    }
}

/// The recorded locator, or else one built from the element's role and name or its description.
fn search_locator(target: &Target) -> Option<Locator> {
    if target.locator.is_some() {
        return target.locator.clone();
    }
    if let Some(RecordedElement { snapshot, node }) = &target.recorded_element {
        let (role, name) = (&snapshot[*node].role, snapshot.label(*node));
        if !role.is_empty() && !name.is_empty() {
            return Some(LocatorPart::role(role, Some(TextMatch::Exact(name))).into());
        }
    }
    let name = identify::name_from_description(target.description.as_ref()?);
    Some(Locator::text(TextMatch::Exact(name)))
}

/// What the matcher needs to know of an action: its kind, and the values that it enters.
fn action_kind(gesture: Option<&ElementAction>) -> (ActionKind, Vec<String>) {
    use ElementAction::{Evaluate, Fill, Focus, Press, Select, SetChecked, Type, Upload};
    match gesture {
        Some(Fill(text) | Type(text)) => (ActionKind::Fill, vec![text.clone()]),
        Some(Select(choices)) => {
            let texts = choices.iter().filter_map(|choice| choice.text());
            (ActionKind::Select, texts.map(str::to_owned).collect())
        }
        Some(SetChecked(_)) => (ActionKind::Check, Vec::new()),
        Some(Upload(_)) => (ActionKind::Upload, Vec::new()),
        Some(Focus | Press(_) | Evaluate(_)) => (ActionKind::State, Vec::new()),
        _ => (ActionKind::Click, Vec::new()),
    }
}
