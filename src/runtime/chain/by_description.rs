//! Resolves chain steps that name their element by a snapshot ref. A ref is meaningless without
//! its snapshot, so the element is found by the step's description instead.

use std::time::Instant;

use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::locator_gen::LocatorGenerator;
use tenure_core::matcher::{ActionKind, identify};
use tenure_core::text::quoted;
use tenure_core::timeouts;

use super::{ChainRun, Interceptor};
use crate::formats::chain::DESCRIPTION_PREFIX;
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};

impl LocatorCall {
    pub fn description(&self) -> Option<&str> {
        match &self.locator.0[..] {
            [LocatorPart::Selector(selector)] => selector.strip_prefix(DESCRIPTION_PREFIX),
            _ => None,
        }
    }

    /// The only element that matches the description, among those that suit this call's action.
    pub fn find_by_description(
        &self,
        snapshot: &FrameSnapshot,
        description: &str,
    ) -> Option<NodeId> {
        let page = &snapshot.page;
        let kind = self.action_kind.unwrap_or(ActionKind::Click);
        let suits = |id: &NodeId| roles::is_control(&page[*id].role) && kind.applies_to(&page[*id]);
        identify::by_description(page, &page.ids().filter(suits).collect::<Vec<_>>(), description)
    }
}

impl ChainRun<'_> {
    /// Replaces the call's description with a real locator. If no element matches, it stops the
    /// run and returns `None`.
    pub(super) async fn resolve_described(
        &self,
        worker: &mut WorkerConnection,
        call: LocatorCall,
        interceptor: &impl Interceptor,
    ) -> Option<LocatorCall> {
        let Some(description) = call.description() else { return Some(call) };
        let timeout = self.loaded.options.timeout;
        let started = Instant::now();
        let locator = loop {
            if let Some(snapshot) = worker.snapshot(&Locator::default()).await
                && let Some(id) = call.find_by_description(&snapshot, description)
                && let Some(locator) = self.locator_for(worker, &call, &snapshot, id).await
            {
                break Some(locator);
            }
            if started.elapsed() > timeouts::CHAIN_ELEMENT_WAIT.min(timeout)
                && (!self.is_loading(worker).await || started.elapsed() > timeout)
            {
                break interceptor.on_unmatched_description(self, worker, &call).await;
            }
            tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
        };
        let Some(locator) = locator else {
            let reason =
                format!("{} does not match exactly one element on the page", quoted(description));
            self.stop(worker, &reason, None).await;
            return None;
        };
        worker.fallback_locator = Some(locator.clone());
        Some(LocatorCall { alias: Some(call.locator.clone()), locator, ..call })
    }

    /// The best locator that matches this element and no other.
    pub async fn locator_for(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        snapshot: &FrameSnapshot,
        id: NodeId,
    ) -> Option<Locator> {
        let test_id_attribute = &call.test_id_attribute;
        let generator =
            LocatorGenerator { page: &snapshot.page, test_id_attribute, typed_values: &[] };
        let candidates = generator.for_action(id).into_iter().take(60);
        let locators: Vec<_> = candidates.map(|each| each.locator).collect();
        worker.first_unique(snapshot, &locators, id).await.ok()?
    }
}
