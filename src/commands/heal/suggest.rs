//! Suggestions: repairs to elements that are plausible but not safe. tenure does not act on them,
//! and leaves them for `review`.

use tenure_core::matcher::ElementMatch;

use super::assist::Assistant;
use super::build_repair::Plan;
use super::diagnose::{BreakContext, Diagnosis};
use super::finish::round_score;
use super::healer::Healer;
use super::state::{Repair, call_key};
use super::{Cause, PageResult};
use crate::runtime::playwright::WorkerConnection;
use crate::store::Alternative;

impl Healer<'_> {
    /// Suggests the first of the `ranked` elements that the user has not rejected.
    pub async fn suggest(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        ranked: &[ElementMatch],
        assistant: Option<Assistant>,
    ) -> PageResult<Diagnosis> {
        let call = broken.call;
        let mut rejection = None;
        for (index, matched) in ranked.iter().enumerate() {
            let mut repair = match self
                .plan_repair(worker, broken, matched, assistant.clone())
                .await?
            {
                Plan::Repair(repair) => *repair,
                Plan::Declined(it) if it.cause == Cause::Rejected => {
                    rejection.get_or_insert(it);
                    continue;
                }
                Plan::Declined(it) | Plan::Unwritable(_, it) => return Ok(Diagnosis::Declined(it)),
            };
            repair.alternatives =
                self.alternative_repairs(worker, broken, &ranked[index + 1..]).await?;
            let detail = format!("it may be {}: {}", repair.element, repair.reason);
            repair.suggested_because = Some(repair.reason.clone());
            let locator = call.chain.locator(&self.state().changes_with(&repair));
            self.state_mut().suggestions.insert(call_key(call), repair);
            let unresolved = self.unresolved(call, Cause::Suggested, detail);
            return Ok(Diagnosis::Declined(unresolved.with_suggestion(locator)));
        }
        Ok(rejection
            .map_or_else(|| self.decline(call, Cause::Gone, String::new()), Diagnosis::Declined))
    }

    /// Each of these elements that has a locator of its own.
    pub async fn alternatives(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        ranked: &[ElementMatch],
    ) -> PageResult<Vec<Alternative>> {
        let mut all = Vec::new();
        for matched in ranked {
            let reviser = broken.reviser(&matched.elements, &[]);
            if let Some(own) = reviser.suggestion(&mut worker.frame(broken.snapshot)).await? {
                all.push(Alternative {
                    element: matched.description.clone(),
                    locator: broken.segment.with_local(&own).to_string(),
                    score: round_score(matched.confidence),
                    ..Alternative::default()
                });
            }
        }
        Ok(all)
    }

    /// The same, each with the repair that a person gets by picking it.
    pub async fn alternative_repairs(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        ranked: &[ElementMatch],
    ) -> PageResult<Vec<(Alternative, Option<Repair>)>> {
        let mut all = Vec::new();
        for matched in ranked {
            for alternative in
                self.alternatives(worker, broken, std::slice::from_ref(matched)).await?
            {
                let repair = match self.plan_repair(worker, broken, matched, None).await? {
                    Plan::Repair(repair) => {
                        Some(Repair { suggested_because: Some(repair.reason.clone()), ..*repair })
                    }
                    Plan::Unwritable(..) | Plan::Declined(_) => None,
                };
                // What is shown must be what a pick writes.
                let edited = repair
                    .as_ref()
                    .and_then(|it| broken.call.chain.locator(&self.state().changes_with(it)));
                let locator = edited.map_or(alternative.locator.clone(), |it| it.to_string());
                all.push((Alternative { locator, ..alternative }, repair));
            }
        }
        Ok(all)
    }

    /// The suggestions for the calls that stayed broken, and the repairs that became suggestions.
    /// Each edit once.
    pub fn suggestions(&self) -> Vec<Repair> {
        let state = self.state();
        let blocked =
            state.blocked_calls.iter().filter(|it| it.unresolved.cause == Cause::Suggested);
        let untried = blocked.filter_map(|it| state.suggestions.get(&call_key(&it.call)));
        let demoted = state.repairs.iter().filter(|repair| repair.suggested_because.is_some());
        let mut all: Vec<Repair> = Vec::new();
        for repair in demoted.chain(untried) {
            let edits_the_same_text = |known: &&mut Repair| {
                let mut own = repair.changes().iter();
                own.any(|own| {
                    known.changes().iter().any(|other| other.splice.overlaps(&own.splice))
                })
            };
            match all.iter_mut().find(edits_the_same_text) {
                Some(known) => known.needed_by.extend(repair.needed_by.clone()),
                None => all.push(repair.clone()),
            }
        }
        all
    }
}
