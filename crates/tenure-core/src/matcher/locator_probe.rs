//! Queries a page for how many steps of a locator still work, and what its relaxations match.

use super::{Fingerprinter, LocatorIntent, Relaxation, relaxations};
use crate::dom::NodeId;
use crate::locator::Locator;
use crate::locator::structure::{Combinator, Constraint, LocatorStep};

/// What one locator finds.
pub struct QueryMatches {
    /// Includes hidden elements.
    pub count: usize,
    pub visible: Vec<NodeId>,
}

pub struct LocatorProbe {
    /// How many steps still work, and what the last of them finds.
    pub working_steps: usize,
    pub scope: Vec<NodeId>,
    /// Each relaxation that finds anything, with what it finds. Only for a locator that finds nothing.
    pub relaxed: Vec<(Relaxation, Vec<NodeId>)>,
    /// The first step that finds nothing.
    pub first_empty: Option<usize>,
}

impl LocatorProbe {
    /// `local` is a locator within the page's frame, and `query` resolves others there.
    pub async fn run<E>(
        local: &Locator,
        intent: &LocatorIntent,
        fingerprinter: &Fingerprinter<'_>,
        mut query: impl AsyncFnMut(Vec<Locator>) -> Result<Vec<QueryMatches>, E>,
    ) -> Result<Self, E> {
        let mut reached =
            query(intent.steps.iter().map(|step| local.up_to_step(step)).collect()).await?;
        let first_empty = reached.iter().position(|traced| traced.count == 0);
        let working_steps =
            count_working_steps(&intent.steps, first_empty.unwrap_or(reached.len()));
        let scope = working_steps
            .checked_sub(1)
            .map(|last| reached.swap_remove(last).visible)
            .unwrap_or_default();
        let mut relaxed = Vec::new();
        if first_empty.is_some() {
            let all = relaxations(
                local,
                working_steps,
                fingerprinter.page,
                fingerprinter.test_id_attribute,
            );
            let traced =
                query(all.iter().map(|each| local.revised(&each.revisions)).collect()).await?;
            relaxed.extend(
                all.into_iter()
                    .zip(traced)
                    .map(|(each, traced)| (each, traced.visible))
                    .filter(|(_, ids)| !ids.is_empty()),
            );
        }
        Ok(Self { working_steps, scope, relaxed, first_empty })
    }

    /// Whether the element's container is on the page, but hidden.
    pub fn is_scope_hidden(&self) -> bool {
        self.working_steps > 0 && self.scope.is_empty()
    }
}

/// How many steps still lead to a container that the locator names, given that the first
/// `resolving` steps match something.
fn count_working_steps(steps: &[LocatorStep], resolving: usize) -> usize {
    let is_scope = |index: &usize| {
        let step = &steps[*index];
        let is_narrowed = step.combinator == Combinator::Other || step.has_position();
        let climbs_later = steps[index + 1..].iter().any(|later| {
            later.combinator == Combinator::Other
                && !later.is_named()
                && later.constraints().any(|asks| *asks == Constraint::Condition)
        });
        steps[index + 1].combinator != Combinator::Other
            && !climbs_later
            && (step.is_named() || is_narrowed && steps[..*index].iter().any(LocatorStep::is_named))
    };
    (0..resolving.min(steps.len() - 1)).rfind(is_scope).map_or(0, |last| last + 1)
}
