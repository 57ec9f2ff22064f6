//! Opens the menu that a model or a coding agent says a control has moved into.

use tenure_core::dom::NodeId;

use super::Assistant;
use crate::commands::heal::PageResult;
use crate::commands::heal::diagnose::{BreakContext, new_locators};
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::{Repair, call_key};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

impl Healer<'_> {
    /// Opens the menu if an earlier test or pass found that this statement needs it.
    pub(super) async fn reuse_opener(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
    ) -> PageResult<bool> {
        let place = self.statement(broken.call);
        let is_here = |repair: &&Repair| {
            repair.opener.is_some()
                && place.as_ref().is_some_and(|place| place.is_edited_by(&repair.changes()[0]))
        };
        let Some(known) = self.state().repairs.iter().find(is_here).cloned() else {
            return Ok(false);
        };
        // On this page the same locator may find a control that does more than open.
        let local = known.opener.as_ref().and_then(|opener| opener.split_by_frame().pop());
        let found = worker.query(broken.snapshot, local.as_slice()).await?;
        match broken.snapshot.node_ids(&found.concat())[..] {
            [id] if broken.case.is_disclosure_control(id) => {
                self.click_opener(worker, broken.call, known).await
            }
            _ => Ok(false),
        }
    }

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
            opener: Some(opener),
            held_because: assistant.review_reason.clone(),
            ..Repair::new(id, vec![vec![change]], call)
        };
        self.click_opener(worker, call, repair).await
    }

    async fn click_opener(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        repair: Repair,
    ) -> PageResult<bool> {
        let opener = repair.opener.clone().unwrap_or_default();
        self.pending_openers.borrow_mut().insert(call_key(call), repair);
        worker.click(&opener).await
    }
}
