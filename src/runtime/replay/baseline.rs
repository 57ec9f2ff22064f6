//! Records which element each locator finds, as the first baseline of the generated test.

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;

use super::Replay;
use super::locate::node_ids;

impl Replay<'_> {
    pub(super) fn record_baseline_entry(
        &self,
        page: &Snapshot,
        found: &[NodeId],
        locator: &Locator,
    ) {
        let code = locator.to_string();
        let entry = BaselineEntry::capture(&self.fingerprinter(page, &code), found);
        self.baseline_entries.borrow_mut().extend(entry.map(|entry| (locator.clone(), entry)));
    }

    /// Needed for a check whose recorded locator is kept unchanged.
    pub(super) async fn ensure_baseline_entry(&self, page: &Snapshot, locator: &Locator) {
        if !self.baseline_entries.borrow().iter().any(|(known, _)| known == locator) {
            let handles = self.page.query(locator).await.unwrap_or_default();
            self.record_baseline_entry(page, &node_ids(page, &handles), locator);
        }
    }
}
