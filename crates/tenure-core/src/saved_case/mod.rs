//! A broken locator, saved with its page and its baseline, so that it replays with no browser.
//! `heal --dump-cases` writes such files, and `tests/cases` holds them with their right outcomes.

mod file;

use std::collections::BTreeMap;

pub use file::{CaseOutcome, SavedCase};
use futures::FutureExt;

use crate::dom::{ElementHandle, NodeId, Snapshot};
use crate::locator::Locator;
use crate::locator_gen::revise::LocatorReviser;
use crate::matcher::{Fingerprinter, LocatorProbe, MatchContext, MatchOutcome};
use crate::page::Page;

/// For each selector, the nodes that it matched. `None` is an element that is not displayed.
type Answers = BTreeMap<String, Vec<Option<NodeId>>>;

pub struct CaseReplay {
    pub outcome: CaseOutcome,
    /// The selectors that the page was not asked when the case was saved. They matched nothing.
    pub unanswered: Vec<String>,
}

impl SavedCase {
    /// Decides the case on its live page, and keeps the outcome and all of the page's answers.
    pub async fn record<P: Page>(&mut self, page: &mut P) -> Result<(), P::Error> {
        let mut recorder = RecordingPage { page, case: self, answers: Answers::new() };
        let outcome = self.decide(&mut recorder, &self.live_page).await?;
        (self.queries, self.outcome) = (recorder.answers, outcome);
        Ok(())
    }

    /// Decides the case again, from the file alone.
    pub fn replay(&self) -> CaseReplay {
        let mut page = SavedPage { case: self, unanswered: Vec::new() };
        let decided = self.decide(&mut page, &self.snapshot()).now_or_never();
        let Ok(outcome) = decided.expect("a saved page answers at once");
        CaseReplay { outcome, unanswered: page.unanswered }
    }

    async fn decide<P: Page>(
        &self,
        page: &mut P,
        snapshot: &Snapshot,
    ) -> Result<CaseOutcome, P::Error> {
        let (locator, intent) = (self.locator(), self.intent());
        let fingerprinter = Fingerprinter {
            page: snapshot,
            test_id_attribute: &self.test_id_attribute,
            dynamic_values: &self.dynamic_values,
            locator: &self.code,
        };
        let probe =
            LocatorProbe::run(page, &locator, &self.other_locators(), &intent, &fingerprinter)
                .await?;
        let case =
            MatchContext::new(&intent, &fingerprinter, self.baseline.as_ref()).with_probe(&probe);
        let outcome = case.find_element(self.is_ambiguous.then_some(&probe.matches));
        let (verdict, found) = match &outcome {
            MatchOutcome::Safe(found) => ("safe", found),
            MatchOutcome::Suggested(_) if outcome.is_tie() => {
                return Ok(CaseOutcome::declined("ambiguous", None));
            }
            MatchOutcome::Suggested(all) => ("suggested", &all[0]),
            MatchOutcome::Gone(nearest) => {
                return Ok(CaseOutcome::declined("gone", nearest.clone()));
            }
        };
        let reviser = LocatorReviser {
            case: &case,
            locator: &locator,
            elements: &found.elements,
            first_empty: probe.first_empty,
            parameters: &self.parameters,
        };
        let best = reviser.verified(page, None, false).await?.into_iter().next();
        Ok(CaseOutcome {
            verdict: if best.is_some() || verdict != "safe" { verdict } else { "no-safe-edit" }
                .to_owned(),
            locator: best.map(|best| best.locator.to_string()),
            nodes: found.elements.clone(),
            reason: Some(found.reason.clone()),
        })
    }
}

struct RecordingPage<'a, P> {
    page: &'a mut P,
    case: &'a SavedCase,
    answers: Answers,
}

impl<P: Page> Page for RecordingPage<'_, P> {
    type Error = P::Error;

    async fn query(&mut self, locators: &[Locator]) -> Result<Vec<Vec<ElementHandle>>, P::Error> {
        let found = self.page.query(locators).await?;
        let to_nodes = self.case.live_page.node_finder();
        for (locator, handles) in locators.iter().zip(&found) {
            let nodes = handles.iter().map(|handle| to_nodes(&[*handle]).pop()).collect();
            self.answers.insert(locator.to_selector(&self.case.test_id_attribute), nodes);
        }
        Ok(found)
    }
}

struct SavedPage<'a> {
    case: &'a SavedCase,
    unanswered: Vec<String>,
}

impl Page for SavedPage<'_> {
    type Error = std::convert::Infallible;

    async fn query(
        &mut self,
        locators: &[Locator],
    ) -> Result<Vec<Vec<ElementHandle>>, Self::Error> {
        let mut found = Vec::new();
        for locator in locators {
            let selector = locator.to_selector(&self.case.test_id_attribute);
            let answer = self.case.queries.get(&selector);
            if answer.is_none() {
                self.unanswered.push(selector);
            }
            found.push(answer.into_iter().flatten().map(|node| saved_handle(*node)).collect());
        }
        Ok(found)
    }
}

/// In a saved page, an element's number is its node's index.
fn saved_handle(node: Option<NodeId>) -> ElementHandle {
    ElementHandle {
        context: 0,
        element: node.and_then(|id| id.try_into().ok()).unwrap_or(u32::MAX),
    }
}
