//! Takes screenshots of each repair, for review and the dashboard. Pages that show a secret are skipped.

use serde_json::json;
use tenure_core::locator::Locator;

use super::healer::Healer;
use super::state::{Repair, call_key};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::store::{PendingRepair, Screenshot};
use crate::sys::secrets;

impl Healer<'_> {
    pub async fn take_screenshot(
        &self,
        worker: &mut WorkerConnection,
        element: Option<&Locator>,
    ) -> Option<Screenshot> {
        let selector = element.map(|element| worker.selector(element));
        let secrets = secrets::values();
        let request =
            json!({ "type": "repairScreenshot", "selector": selector, "secrets": secrets });
        worker.request(request).await.ok()
    }

    /// Takes the "after" screenshot, once the call that led to a repair has ended.
    pub async fn take_after_screenshot(&self, worker: &mut WorkerConnection, call: &LocatorCall) {
        let is_due = |repair: &Repair| {
            matches!(repair.screenshots, [Some(_), None])
                && call_key(&repair.call) == call_key(call)
        };
        if self.state().repairs.iter().any(is_due) {
            let screenshot = self.take_screenshot(worker, None).await;
            for repair in self.state_mut().repairs.iter_mut().filter(|repair| is_due(repair)) {
                repair.screenshots[1] = screenshot.clone();
            }
        }
    }

    pub fn screenshots_for(&self, repair: &PendingRepair) -> [Option<Screenshot>; 2] {
        let state = self.state();
        let own = state
            .repairs
            .iter()
            .chain(state.suggestions.values())
            .find(|own| repair.id.starts_with(&own.id));
        own.map(|own| own.screenshots.clone()).unwrap_or_default()
    }
}
