//! Asks a page how much of a locator still works, and what its relaxations find.

use super::{Intent, Painter, Relaxation, relaxations};
use crate::dom::NodeId;
use crate::locator::Locator;
use crate::locator::anatomy::{Joint, Step, Trait};

/// What one locator finds.
pub struct Found {
    /// With the elements that are not displayed.
    pub count: usize,
    pub shown: Vec<NodeId>,
}

pub struct Survey {
    /// How many steps still work, and what the last of them finds.
    pub working_steps: usize,
    pub scope: Vec<NodeId>,
    /// Each relaxation that finds anything, with what it finds. Only for a locator that finds nothing.
    pub relaxed: Vec<(Relaxation, Vec<NodeId>)>,
    /// The first step that finds nothing.
    pub first_empty: Option<usize>,
}

impl Survey {
    /// `local` is a locator within the page's frame, and `query` resolves others there.
    pub async fn take<E>(
        local: &Locator,
        intent: &Intent,
        painter: &Painter<'_>,
        mut query: impl AsyncFnMut(Vec<Locator>) -> Result<Vec<Found>, E>,
    ) -> Result<Self, E> {
        let mut reached =
            query(intent.steps.iter().map(|step| local.through(step)).collect()).await?;
        let first_empty = reached.iter().position(|found| found.count == 0);
        let working_steps = working_steps(&intent.steps, first_empty.unwrap_or(reached.len()));
        let scope = working_steps
            .checked_sub(1)
            .map(|last| reached.swap_remove(last).shown)
            .unwrap_or_default();
        let mut relaxed = Vec::new();
        if first_empty.is_some() {
            let all = relaxations(local, working_steps, painter.page, painter.test_id_attribute);
            let found =
                query(all.iter().map(|each| local.revised(&each.revisions)).collect()).await?;
            relaxed.extend(
                all.into_iter()
                    .zip(found)
                    .map(|(each, found)| (each, found.shown))
                    .filter(|(_, ids)| !ids.is_empty()),
            );
        }
        Ok(Self { working_steps, scope, relaxed, first_empty })
    }

    /// What holds the element is on the page, but hidden.
    pub fn is_scope_hidden(&self) -> bool {
        self.working_steps > 0 && self.scope.is_empty()
    }
}

/// How many steps still lead to a container that the locator names, if `resolving` find anything.
fn working_steps(steps: &[Step], resolving: usize) -> usize {
    let is_scope = |index: &usize| {
        let step = &steps[*index];
        let is_narrowed = step.joint == Joint::Aside || step.has_position();
        let climbs_later = steps[index + 1..].iter().any(|later| {
            later.joint == Joint::Aside
                && !later.is_named()
                && later.traits().any(|asks| *asks == Trait::Condition)
        });
        steps[index + 1].joint != Joint::Aside
            && !climbs_later
            && (step.is_named() || is_narrowed && steps[..*index].iter().any(Step::is_named))
    };
    (0..resolving.min(steps.len() - 1)).rfind(is_scope).map_or(0, |last| last + 1)
}
