//! Pictures of each repair for the dashboard. A page that shows a secret gets none.

use serde_json::json;
use tenure_core::locator::Locator;

use super::healer::Healer;
use super::repair::use_key;
use crate::runtime::playwright::{Line, Usage};
use crate::store::{Pending, Picture};

impl Healer<'_> {
    pub(super) async fn picture(
        &self,
        line: &mut Line,
        element: Option<&Locator>,
    ) -> Option<Picture> {
        let selector = element.map(|element| line.selector(element));
        line.ask(
            json!({ "ask": "picture", "selector": selector, "secrets": self.witness.secrets() }),
        )
        .await
        .ok()
    }

    /// Once the use at which a repair was found has ended.
    pub(super) async fn picture_outcome(&self, line: &mut Line, usage: &Usage) {
        let is_due = |repair: &super::repair::Repair| {
            repair.pictures[0].is_some()
                && repair.pictures[1].is_none()
                && use_key(&repair.usage) == use_key(usage)
        };
        if self.findings.borrow().repairs.iter().any(is_due) {
            let picture = self.picture(line, None).await;
            self.findings
                .borrow_mut()
                .repairs
                .iter_mut()
                .filter(|repair| is_due(repair))
                .for_each(|repair| repair.pictures[1] = picture.clone());
        }
    }

    pub(super) fn pictures_of(&self, repair: &Pending) -> [Option<Picture>; 2] {
        let findings = self.findings.borrow();
        let own = findings.repairs.iter().find(|own| repair.id.starts_with(&own.id));
        own.map(|own| own.pictures.clone()).unwrap_or_default()
    }
}
