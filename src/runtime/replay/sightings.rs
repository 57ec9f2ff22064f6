//! Notes what each locator points at, for the baseline that the graduated test starts with.

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::locator::Locator;
use tenure_core::matcher::{Painter, Sighting};

use super::Replay;

impl Replay<'_> {
    pub(super) fn sight(&self, page: &Snapshot, found: &[NodeId], locator: &Locator) {
        let code = locator.to_string();
        let painter = Painter {
            page,
            test_id_attribute: &self.page.test_id_attribute,
            blanks: &[],
            locator: &code,
        };
        self.sightings
            .borrow_mut()
            .extend(Sighting::take(&painter, found).map(|seen| (locator.clone(), seen)));
    }

    /// For a check's locator that was taken over as it was recorded.
    pub(super) async fn sight_unless_known(&self, page: &Snapshot, locator: &Locator) {
        if !self.sightings.borrow().iter().any(|(known, _)| known == locator) {
            let handles = self.page.query(locator).await.unwrap_or_default();
            let found: Vec<NodeId> =
                handles.into_iter().filter_map(|handle| page.find_handle(handle)).collect();
            self.sight(page, &found, locator);
        }
    }
}
