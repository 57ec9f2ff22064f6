//! Opens the menu that a coding agent says a control has moved into.

use tenure_core::dom::NodeId;

use super::Assistant;
use crate::commands::heal::PageResult;
use crate::commands::heal::diagnose::{BreakContext, new_locators};
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::{Repair, call_key};
use crate::runtime::playwright::WorkerConnection;

impl Healer<'_> {
    pub(super) async fn try_opener(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        id: NodeId,
        assistant: Assistant,
    ) -> PageResult<bool> {
        let BreakContext { call, segment, snapshot, case, .. } = *broken;
        let parameters = call.chain.parameter_values();
        let mut candidates = Vec::from_iter(assistant.locator.clone());
        candidates.extend(new_locators(call, snapshot, id, &parameters));
        let own = worker.first_unique(snapshot, &candidates, id).await?;
        let Some((local, statement)) = own.zip(self.statement(call)) else {
            return Ok(false);
        };
        let (opener, features) = (segment.before.join(&local), case.fingerprinter.features(id));
        let change = statement.click_first(&statement.code_from_page(&opener));
        let element = features.describe();
        let id = self.repair_id(&change, &format!("{} {element}", call.locator), &parameters);
        if self.rejected.contains(&id) {
            return Ok(false);
        }
        let name = &assistant.name;
        let repair = Repair {
            element,
            role: features.role,
            reason: format!("{name} chose this menu, and opening it revealed the control"),
            confidence: 0.5,
            steps: Some(format!("{opener}.click(), then {}", self.repaired_locator(call))),
            held_because: assistant.review_reason.clone(),
            ..Repair::new(id, vec![vec![change]], call)
        };
        self.pending_openers.borrow_mut().insert(call_key(call), repair);
        worker.click(&opener).await
    }
}
