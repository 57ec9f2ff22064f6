//! Checks an action's target just before the action runs, because a locator that still matches
//! may now match the wrong element.

use tenure_core::anchors;
use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::locator::Locator;
use tenure_core::matcher::{self, ActionKind, BaselineEntry, MatchContext, MatchOutcome};
use tenure_core::text::quoted;

use super::ChainRun;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::sys::secrets;

pub enum ActionVeto {
    /// The element matches an `avoid` anchor.
    Avoided(String),
    /// The baseline shows that it is not the recorded element.
    WrongElement(String),
}

impl ActionVeto {
    pub fn reason(&self) -> &str {
        let (Self::Avoided(reason) | Self::WrongElement(reason)) = self;
        reason
    }
}

impl LocatorCall {
    /// Whether the call acts on an element, as opposed to reading it or waiting for it.
    pub fn acts_on_element(&self) -> bool {
        use ActionKind::{Check, Click, Fill, Select, Upload};
        !self.locator.0.is_empty()
            && matches!(self.action_kind, Some(Click | Fill | Select | Check | Upload))
    }
}

impl ChainRun<'_> {
    /// Checks only the `avoid` anchors, for a run that records the baseline.
    pub async fn check_avoid_anchors(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> Option<String> {
        Some(self.check_target(worker, call, &call.locator, Vec::new()).await?.reason().to_owned())
    }

    /// Why the action must not run, if there is a reason. `locator` is the one about to be used.
    pub async fn find_veto(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
    ) -> Option<ActionVeto> {
        let key = call.baseline_key(&call.locator);
        let step = secrets::redact(&call.test_name);
        let recorded = self.loaded.baseline.for_locator(&key);
        // A repaired locator was derived from the baseline, so it is not checked against it again.
        let recorded = recorded.filter(|each| each.test == step && *locator == call.locator);
        let entries = recorded.map(|each| &each.baseline_entry).collect();
        self.check_target(worker, call, locator, entries).await
    }

    async fn check_target(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
        recorded: Vec<&BaselineEntry>,
    ) -> Option<ActionVeto> {
        let keeps_crop =
            self.loaded.options.saves_crops && call.action_kind == Some(ActionKind::Click);
        if !call.acts_on_element()
            || recorded.is_empty() && call.anchors.avoid.is_empty() && !keeps_crop
        {
            return None;
        }
        let snapshot = worker.snapshot(locator).await?;
        let [id] = *call.used_elements(&snapshot.found) else { return None };
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let features = fingerprinter.features(id);
        let found = features.describe();
        if let Some(anchor) = anchors::find_in(&call.anchors.avoid, &features.texts()) {
            let reason = format!("it finds {found}, and {} is never to be touched", quoted(anchor));
            return Some(ActionVeto::Avoided(reason));
        }
        let path = matcher::page_path(&fingerprinter);
        let here = recorded.into_iter().filter(|entry| entry.page == path);
        // It is enough to be one of the elements that the step was recorded with.
        let mismatches: Option<Vec<_>> =
            here.map(|entry| baseline_mismatch(call, &snapshot.page, id, entry)).collect();
        if let Some([why, ..]) = mismatches.as_deref() {
            return Some(ActionVeto::WrongElement(format!("it now finds {found}, but {why}")));
        }
        if keeps_crop
            && !secrets::appear_in(&snapshot.page.text(id))
            && !roles::takes_input(&snapshot.page[id].role)
        {
            self.save_crop(worker, locator).await;
        }
        None
    }

    async fn save_crop(&self, worker: &mut WorkerConnection, locator: &Locator) {
        let image = worker.screenshot(Some(locator)).await;
        self.crop_count.set(self.crop_count.get() + 1);
        let name = format!("crops/{:03}-step-{}.png", self.crop_count.get(), self.step());
        if let Some(Err(error)) = image.map(|image| self.loaded.save_evidence(&name, image)) {
            self.add_note(error.to_string());
        }
    }
}

/// Why `id` is not the recorded element, if it is not.
fn baseline_mismatch(
    call: &LocatorCall,
    page: &Snapshot,
    id: NodeId,
    entry: &BaselineEntry,
) -> Option<String> {
    let fingerprinter = call.fingerprinter(page);
    let (old, new) = (&entry.element, fingerprinter.fingerprint(id));
    let is_unchanged = (&old.features, &old.row_title, &old.section)
        == (&new.features, &new.row_title, &new.section);
    // "The first result" is whichever comes first today.
    let is_other_record =
        !old.row_title.is_empty() && !new.row_title.is_empty() && old.row_title != new.row_title
            || roles::is_item(&new.features.role);
    let is_by_position =
        !call.is_strict || call.locator.steps().iter().any(|step| step.has_position());
    let is_field =
        call.action_kind == Some(ActionKind::Fill) || roles::takes_input(&old.features.role);
    let may_differ = is_by_position && is_other_record && old.features.role == new.features.role;
    if is_unchanged || may_differ && !is_field {
        return None;
    }
    let local = call.locator.split_by_frame().pop()?;
    let intent = call.intent(&local, call.locator.0.len() - local.0.len(), false, &[]);
    let context = MatchContext::new(&intent, &fingerprinter, Some(entry));
    let is_same =
        |other: &NodeId| page.subtree(id).contains(other) || page.subtree(*other).contains(&id);
    match context.relocate() {
        MatchOutcome::Found(found) if found.elements.iter().any(is_same) => None,
        MatchOutcome::Found(found) => {
            let element = fingerprinter.features(found.elements[0]).describe();
            Some(format!("the recorded element is {element}"))
        }
        _ => context.veto_for(id),
    }
}
