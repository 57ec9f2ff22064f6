//! Records which element each locator finds, as the first baseline of the generated test.

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::locator::Locator;
use tenure_core::matcher::{BaselineEntry, Fingerprinter};

use super::Replay;

impl Replay<'_> {
    pub(super) fn record_baseline_entry(
        &self,
        page: &Snapshot,
        found: &[NodeId],
        locator: &Locator,
    ) {
        let code = locator.to_string();
        let fingerprinter = Fingerprinter {
            page,
            test_id_attribute: &self.page.test_id_attribute,
            dynamic_values: &[],
            locator: &code,
        };
        self.baseline_entries.borrow_mut().extend(
            BaselineEntry::capture(&fingerprinter, found).map(|seen| (locator.clone(), seen)),
        );
    }

    /// Needed for a check whose recorded locator is kept unchanged.
    pub(super) async fn ensure_baseline_entry(&self, page: &Snapshot, locator: &Locator) {
        if !self.baseline_entries.borrow().iter().any(|(known, _)| known == locator) {
            let handles = self.page.query(locator).await.unwrap_or_default();
            let found: Vec<NodeId> =
                handles.into_iter().filter_map(|handle| page.find_handle(handle)).collect();
            self.record_baseline_entry(page, &found, locator);
        }
    }
}
