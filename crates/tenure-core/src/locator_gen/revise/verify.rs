//! Keeps the proposals that work on the page.

use super::{LocatorReviser, RevisionSet};
use crate::dom::ElementHandle;
use crate::locator::Locator;
use crate::locator_gen::all_unique;
use crate::page::Page;

/// A revision of the broken locator that finds the elements.
pub struct VerifiedRevision {
    pub revisions: RevisionSet,
    pub locator: Locator,
    /// False if it only relaxes the old locator.
    pub is_new: bool,
}

impl LocatorReviser<'_> {
    /// The revisions that find the elements and keep what an assertion checks, best first.
    /// `preferred` is a whole locator to try before any other.
    pub async fn verified<P: Page>(
        &self,
        page: &mut P,
        preferred: Option<Locator>,
        prefers_roles: bool,
    ) -> Result<Vec<VerifiedRevision>, P::Error> {
        let proposals: Vec<RevisionSet> = preferred
            .map(|new| self.replace_all(new, 0))
            .into_iter()
            .chain(self.proposals())
            .collect();
        let revised: Vec<Locator> =
            proposals.iter().map(|each| self.locator.revised(each)).collect();
        let found = page.query(&revised).await?;

        let text = self.page().text(self.elements[0]);
        let relaxed = self.case.relaxations_for(self.elements);
        let is_new = |index: usize| !relaxed.iter().any(|each| each.revisions == proposals[index]);
        let mut sound = self.unique_among(&found);
        sound.retain(|index| {
            self.case.intent.assertion_preserved_by(&revised[*index].steps(), &text)
        });
        sound.sort_by_cached_key(|&index| {
            self.cost(&revised[index], is_new(index), found[index].len(), prefers_roles)
        });
        tracing::debug!(proposed = proposals.len(), sound = sound.len(), "checked revisions");
        let verified = |index: usize| VerifiedRevision {
            revisions: proposals[index].clone(),
            locator: revised[index].clone(),
            is_new: is_new(index),
        };
        Ok(sound.into_iter().map(verified).collect())
    }

    /// A locator for the elements that owes nothing to the old one, to show to the user.
    pub async fn suggestion<P: Page>(&self, page: &mut P) -> Result<Option<Locator>, P::Error> {
        let all = self.suggestions();
        Ok(self.unique_among(&page.query(&all).await?).first().map(|index| all[*index].clone()))
    }

    /// The indexes of the matches of which the call would use exactly the elements.
    pub fn unique_among(&self, found: &[Vec<ElementHandle>]) -> Vec<usize> {
        let intent = self.case.intent;
        let to_nodes = self.page().node_finder();
        let used = |matches: &Vec<ElementHandle>| match matches.len() {
            _ if intent.is_list => to_nodes(matches),
            // A strict call fails on several matches, and any other takes the first.
            2.. if intent.is_strict => Vec::new(),
            count => to_nodes(&matches[..count.min(1)]),
        };
        all_unique(&found.iter().map(used).collect::<Vec<_>>(), self.elements)
    }
}
