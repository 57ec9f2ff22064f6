//! Asks a page what the matcher needs to know about a broken locator.

use std::collections::BTreeSet;

use super::{Fingerprinter, LocatorIntent, Relaxation, relaxations};
use crate::dom::NodeId;
use crate::locator::Locator;
use crate::locator::structure::{Combinator, Constraint, LocatorStep};
use crate::page::Page;

/// Each of a test's other locators costs a query.
const MAX_OTHER_LOCATORS: usize = 300;

pub struct LocatorProbe {
    /// The displayed elements that the whole locator matches.
    pub matches: Vec<NodeId>,
    /// How many steps still work, and what the last of them finds.
    pub working_steps: usize,
    pub scope: Vec<NodeId>,
    /// Each relaxation that finds anything, with what it finds. Only for a locator that finds nothing
    /// visible.
    pub relaxed: Vec<(Relaxation, Vec<NodeId>)>,
    /// The first step that finds nothing.
    pub first_empty: Option<usize>,
    /// The elements that one of the test's other locators matches alone.
    pub claimed: BTreeSet<NodeId>,
}

impl LocatorProbe {
    /// `local` and the test's `others` are locators within the page's frame.
    pub async fn run<P: Page>(
        page: &mut P,
        local: &Locator,
        others: &[Locator],
        intent: &LocatorIntent,
        fingerprinter: &Fingerprinter<'_>,
    ) -> Result<Self, P::Error> {
        let to_nodes = fingerprinter.page.node_finder();
        let prefixes: Vec<Locator> =
            intent.steps.iter().map(|step| local.up_to_step(step)).collect();
        let reached = page.query(&prefixes).await?;
        let first_empty = reached.iter().position(Vec::is_empty);
        let working_steps =
            count_working_steps(&intent.steps, first_empty.unwrap_or(reached.len()));
        let scope = reached[..working_steps].last().map_or(Vec::new(), |last| to_nodes(last));

        let Fingerprinter { page: snapshot, test_id_attribute, .. } = fingerprinter;
        let is_hidden = |found: &Vec<_>| to_nodes(found).iter().all(|id| snapshot[*id].unseen);
        let all = match first_empty {
            Some(_) => relaxations(local, working_steps, snapshot, test_id_attribute),
            None if reached.last().is_some_and(is_hidden) => {
                Vec::from_iter(Relaxation::visible_only(local))
            }
            None => Vec::new(),
        };
        let locators: Vec<Locator> =
            all.iter().map(|each| local.revised(&each.revisions)).collect();
        let found = page.query(&locators).await?;
        let mut relaxed = Vec::from_iter(all.into_iter().zip(found.iter().map(|it| to_nodes(it))));
        relaxed.retain(|(_, ids)| !ids.is_empty());

        let whole: Vec<Locator> =
            [local].into_iter().chain(others.iter().take(MAX_OTHER_LOCATORS)).cloned().collect();
        let found = page.query(&whole).await?;
        let matches = found.first().map_or(Vec::new(), |own| to_nodes(own));
        let single = found.iter().skip(1).filter(|each| each.len() == 1);
        let claimed = single.flat_map(|each| to_nodes(each)).collect();
        Ok(Self { matches, working_steps, scope, relaxed, first_empty, claimed })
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
                && later.constraints().any(|constraint| *constraint == Constraint::Condition)
        });
        steps[index + 1].combinator != Combinator::Other
            && !climbs_later
            && (step.is_named() || is_narrowed && steps[..*index].iter().any(LocatorStep::is_named))
    };
    (0..resolving.min(steps.len() - 1)).rfind(is_scope).map_or(0, |last| last + 1)
}
