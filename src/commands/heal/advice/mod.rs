//! Help from outside for what the matcher declines: a model's pick, or a coding agent's locator.
//!
//! Either only points at an element on the live page. The edit is then made, tried on every
//! caller and proven like any other, so advice has no way to change what a test asserts.

mod asking;
mod opening;
mod submission;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub use submission::Submission;
use tenure_core::dom::NodeId;
use tenure_core::locator::Locator;
use tenure_core::matcher::{Finding, Verdict};

use super::diagnose::{Diagnosis, Scene};
use super::healer::Healer;
use super::repair::use_key;
use crate::runtime::llm::Model;
use crate::runtime::playwright::{Fault, Line};

#[derive(Debug, Default)]
pub struct Advice {
    pub model: Option<Rc<Model>>,
    pub submissions: Vec<Rc<Submission>>,
    /// If wanted, an outline of the page at each break, by the broken locator.
    pub pages: Option<RefCell<BTreeMap<String, String>>>,
}

/// Whose word a repair rests on.
#[derive(Clone, Debug)]
pub struct Adviser {
    pub name: String,
    /// Why a person must see the repair before it is written.
    pub held: Option<String>,
    /// The spelling that they would like.
    pub locator: Option<Locator>,
}

enum Pick {
    Element(NodeId),
    /// The control to open first.
    Opener(NodeId),
}

impl Healer<'_> {
    /// `None` leaves the matcher's verdict standing. `first_empty` is as for a repair.
    pub(super) async fn take_advice(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
        verdict: &Verdict,
        first_empty: Option<usize>,
    ) -> Result<Option<Diagnosis>, Fault> {
        if let Some(pages) = &self.advice.pages {
            let scrub = |text: String| self.witness.scrub(&text);
            pages
                .borrow_mut()
                .entry(scrub(scene.usage.locator.to_string()))
                .or_insert_with(|| scrub(scene.view.page.outline()));
        }
        let may_open =
            !self.openings.borrow().contains_key(&use_key(scene.usage)) && first_empty.is_some();
        let is_found = matches!(verdict, Verdict::Found(_));
        if may_open && !is_found && self.open_again(line, scene).await? {
            return Ok(Some(Diagnosis::Repaired));
        }
        let picked = match self.submitted_for(scene.usage) {
            Some(submission) => submission.judge(line, scene, verdict, may_open).await?,
            None if is_found => None,
            None => self.ask_model(scene, may_open).await,
        };
        Ok(match picked {
            None => None,
            Some((Pick::Opener(id), adviser)) => {
                self.open(line, scene, id, adviser).await?.then_some(Diagnosis::Repaired)
            }
            Some((Pick::Element(id), adviser)) => {
                let reason =
                    format!("{} chose it, and nothing on the page speaks against it", adviser.name);
                let finding =
                    Finding { elements: vec![id], reason, confidence: 0.5, runner_up: None };
                Some(self.repair(line, scene, finding, first_empty, Some(adviser)).await?)
            }
        })
    }
}
