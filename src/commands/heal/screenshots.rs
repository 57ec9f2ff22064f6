//! Takes screenshots of each repair for the dashboard. Pages that show a secret are skipped.

use serde_json::json;
use tenure_core::locator::Locator;

use super::healer::Healer;
use super::state::call_key;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::store::{PendingRepair, Screenshot};
use crate::sys::secrets;

impl Healer<'_> {
    pub(super) async fn take_screenshot(
        &self,
        worker: &mut WorkerConnection,
        element: Option<&Locator>,
    ) -> Option<Screenshot> {
        let selector = element.map(|element| worker.selector(element));
        worker.request(
            json!({ "type": "repairScreenshot", "selector": selector, "secrets": secrets::values() }),
        )
        .await
        .ok()
    }

    /// Takes the "after" screenshot, once the call that led to a repair has ended.
    pub(super) async fn take_after_screenshot(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) {
        let is_due = |repair: &super::state::Repair| {
            repair.screenshots[0].is_some()
                && repair.screenshots[1].is_none()
                && call_key(&repair.call) == call_key(call)
        };
        if self.state.borrow().repairs.iter().any(is_due) {
            let screenshot = self.take_screenshot(worker, None).await;
            self.state
                .borrow_mut()
                .repairs
                .iter_mut()
                .filter(|repair| is_due(repair))
                .for_each(|repair| repair.screenshots[1] = screenshot.clone());
        }
    }

    pub(super) fn screenshots_for(&self, repair: &PendingRepair) -> [Option<Screenshot>; 2] {
        let state = self.state.borrow();
        let own = state.repairs.iter().find(|own| repair.id.starts_with(&own.id));
        own.map(|own| own.screenshots.clone()).unwrap_or_default()
    }
}
