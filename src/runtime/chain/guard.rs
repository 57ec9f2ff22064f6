//! Checks an action's target just before the action runs, because a locator that still matches
//! may now match the wrong element.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;
use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::Locator;
use tenure_core::matcher::{self, ActionKind, BaselineEntry, MatchContext, MatchOutcome};
use tenure_core::{anchors, text};

use super::ChainRun;
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};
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
        !self.locator.0.is_empty()
            && matches!(
                self.action_kind,
                Some(
                    ActionKind::Click
                        | ActionKind::Fill
                        | ActionKind::Select
                        | ActionKind::Check
                        | ActionKind::Upload
                )
            )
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
        let (key, step) = (call.baseline_key(&call.locator), secrets::redact(&call.test_name));
        // A repaired locator was derived from the baseline, so it is not checked against it again.
        let recorded = self
            .loaded
            .baseline
            .for_locator(&key)
            .filter(|each| each.test == step && *locator == call.locator);
        self.check_target(
            worker,
            call,
            locator,
            recorded.map(|each| &each.baseline_entry).collect(),
        )
        .await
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
        if let Some(anchor) = anchors::find_in(&call.anchors.avoid, &features.texts()) {
            return Some(ActionVeto::Avoided(format!(
                "it finds {}, and {} is never to be touched",
                features.describe(),
                text::quoted(anchor)
            )));
        }
        let here =
            recorded.into_iter().filter(|entry| entry.page == matcher::page_path(&fingerprinter));
        let mismatches: Option<Vec<String>> =
            here.map(|entry| baseline_mismatch(call, &snapshot, id, entry)).collect();
        if let Some(mismatch) = mismatches.and_then(|mismatches| mismatches.into_iter().next()) {
            return Some(ActionVeto::WrongElement(format!(
                "it now finds {}, but {mismatch}",
                features.describe()
            )));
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
        let query = json!({ "type": "screenshot", "selector": worker.selector(locator) });
        let image =
            worker.request::<String>(query).await.ok().and_then(|image| BASE64.decode(image).ok());
        self.crop_count.set(self.crop_count.get() + 1);
        let name = format!("crops/{:03}-step-{}.png", self.crop_count.get(), self.step());
        if let Some(Err(error)) = image.map(|image| self.loaded.save_evidence_file(&name, image)) {
            self.add_note(error.to_string());
        }
    }
}

/// Why `id` is not the recorded element, if it is not.
fn baseline_mismatch(
    call: &LocatorCall,
    snapshot: &FrameSnapshot,
    id: NodeId,
    baseline_entry: &BaselineEntry,
) -> Option<String> {
    let (page, fingerprinter) = (&snapshot.page, call.fingerprinter(&snapshot.page));
    let (old, new) = (&baseline_entry.element, fingerprinter.fingerprint(id));
    let is_unchanged =
        (&old.look, &old.record, &old.section) == (&new.look, &new.record, &new.section);
    // "The first result" is whichever comes first today.
    let is_other_record =
        !old.record.is_empty() && !new.record.is_empty() && old.record != new.record
            || roles::is_item(&new.look.role);
    let is_by_position =
        !call.is_strict || call.locator.steps().iter().any(|step| step.has_position());
    if is_unchanged
        || is_by_position
            && is_other_record
            && old.look.role == new.look.role
            && call.action_kind != Some(ActionKind::Fill)
            && !roles::takes_input(&old.look.role)
    {
        return None;
    }
    let local = call.locator.split_by_frame().pop()?;
    let intent = call.intent(&local, call.locator.0.len() - local.0.len(), false, &[]);
    let case = MatchContext::new(&intent, &fingerprinter, Some(baseline_entry));
    let is_same =
        |other: &NodeId| page.subtree(id).contains(other) || page.subtree(*other).contains(&id);
    match case.relocate() {
        MatchOutcome::Found(element_match) if element_match.elements.iter().any(is_same) => None,
        MatchOutcome::Found(element_match) => Some(format!(
            "the recorded element is {}",
            fingerprinter.features(element_match.elements[0]).describe()
        )),
        _ => case.veto_for(id),
    }
}
