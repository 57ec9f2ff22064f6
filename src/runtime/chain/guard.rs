//! Checks an action's target just before the action runs, because a locator that still matches
//! may now match the wrong element.

use tenure_core::anchors;
use tenure_core::dom::roles;
use tenure_core::locator::Locator;
use tenure_core::matcher::{ActionKind, BaselineEntry};
use tenure_core::text::quoted;

use super::ChainRun;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::store::RepairStore;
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
        let mut entries =
            self.loaded.baseline.for_test(&call.test_name, &call.baseline_key(&call.locator));
        // A repaired locator was derived from the baseline, so it is not checked against it again.
        entries.retain(|_| *locator == call.locator);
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
        let precedents = RepairStore::new(self.loaded.root()).precedents().unwrap_or_default();
        let drift = call.drift(&snapshot.page, id, &recorded, &precedents.into());
        match drift.map(|(drift, _)| drift) {
            Some(drift) if drift.is_by_chance => {
                return Some(ActionVeto::WrongElement(drift.reason));
            }
            Some(drift) => self.add_note(drift.reason),
            None => {}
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
