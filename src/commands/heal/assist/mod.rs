//! Outside help for locators that the matcher declines: a person's choice, a model's pick or a
//! coding agent's locator.
//!
//! A model or an agent only identifies an element on the live page. That element is then safe, tried or
//! only suggested like any other, and the edit cannot change what a test asserts.

mod ask_model;
mod ask_person;
mod open_menu;
mod submission;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub use ask_person::Person;
pub use submission::AgentSubmission;
use tenure_core::dom::NodeId;
use tenure_core::locator::Locator;
use tenure_core::matcher::MatchOutcome;

use super::PageResult;
use super::diagnose::{BreakContext, Diagnosis};
use super::healer::Healer;
use super::state::call_key;
use crate::runtime::llm::Model;
use crate::runtime::playwright::WorkerConnection;

#[derive(Debug, Default)]
pub struct Assistance {
    pub model: Option<Rc<Model>>,
    pub submissions: Vec<Rc<AgentSubmission>>,
    /// If requested, an outline of the page at each break, keyed by the broken locator.
    pub page_outlines: Option<RefCell<BTreeMap<String, String>>>,
}

/// The model or coding agent that chose a repair's element.
#[derive(Clone, Debug)]
pub struct Assistant {
    pub name: String,
    /// Why a person must see the repair before it is written.
    pub review_reason: Option<String>,
    /// The locator that the assistant proposed.
    pub locator: Option<Locator>,
}

enum Pick {
    Element(NodeId),
    /// The control to open first.
    Opener(NodeId),
}

impl Healer<'_> {
    /// `None` means that the matcher's outcome applies.
    pub(super) async fn try_assistance(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        outcome: &MatchOutcome,
    ) -> PageResult<Option<Diagnosis>> {
        let BreakContext { call, snapshot, first_empty, .. } = *broken;
        if let Some(pages) = &self.assistance.page_outlines {
            let mut pages = pages.borrow_mut();
            pages.entry(call.locator.to_string()).or_insert_with(|| snapshot.page.outline());
        }
        if let Some(decided) = self.ask_person(worker, broken, outcome).await? {
            return Ok(Some(decided));
        }
        let may_open =
            first_empty.is_some() && !self.pending_openers.borrow().contains_key(&call_key(call));
        let is_found = outcome.best().is_some_and(|best| self.is_usable(broken, best));
        let picked = match self.submission_for(call) {
            Some(submission) => submission.validate(worker, broken, outcome, may_open).await?,
            None if is_found => None,
            None => self.ask_model(broken).await,
        };
        Ok(match picked {
            None => None,
            Some((Pick::Opener(id), assistant)) => {
                let has_opened = self.try_opener(worker, broken, id, assistant).await?;
                has_opened.then_some(Diagnosis::Repaired)
            }
            Some((Pick::Element(id), assistant)) => {
                let mut matched = broken.case.judge_element(id, broken.ambiguous());
                matched.reason = format!("{} chose it: {}", assistant.name, matched.reason);
                // Looking at an element sends nothing, so such a pick can be proven for review.
                let only_looks = !call.acts_on_element() && assistant.review_reason.is_some();
                Some(match only_looks || self.is_usable(broken, &matched) {
                    true => self.build_repair(worker, broken, &[matched], Some(assistant)).await?,
                    false => self.suggest(worker, broken, &[matched], Some(assistant)).await?,
                })
            }
        })
    }
}
