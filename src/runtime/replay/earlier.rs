//! What the second replay of a flow knows of the first. Whatever differs between the two would
//! differ on the test's next run too, so it enters no locator and no check.

use std::collections::HashSet;

use tenure_core::dom::Snapshot;
use tenure_core::flow::executed::ExecutedStep;
use tenure_core::flow::{Action, Check, ElementAction, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};

use super::Replay;

#[derive(Clone, Default)]
pub struct ReplayMemory {
    pub steps: Vec<ExecutedStep>,
    words: HashSet<String>,
    pub(super) held_at_start: Vec<Check<Target>>,
    pub(super) random_texts: Vec<String>,
}

impl ReplayMemory {
    /// Whether a recorded check was loosened on a guess, which only another replay can confirm.
    pub fn has_random_texts(&self) -> bool {
        !self.random_texts.is_empty()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Replay<'_> {
    pub fn to_memory(&self) -> ReplayMemory {
        ReplayMemory {
            steps: self.steps.clone(),
            words: self.seen_words.take(),
            held_at_start: self.held_at_start.clone(),
            random_texts: self.random_texts.clone(),
        }
    }

    pub(super) fn remember_words(&self, page: &Snapshot) {
        let mut seen = self.seen_words.borrow_mut();
        let hints = ["id", "title", "alt", "placeholder", "name", "data-testid"];
        for node in &page.nodes {
            let attributes = hints.iter().filter_map(|name| node.attributes.get(*name));
            for word in attributes.chain([&node.name]).flat_map(|text| words(text)) {
                if !seen.contains(word) {
                    seen.insert(word.to_owned());
                }
            }
        }
    }

    /// Whether a text has a word that this replay's pages showed, and the first one's never did.
    pub(super) fn varies(&self, text: &str) -> bool {
        let Some(earlier) = self.context.earlier else { return false };
        let seen = self.seen_words.borrow();
        let is_typed = |word: &str| self.typed_texts.iter().any(|typed| typed.contains(word));
        words(text)
            .any(|word| seen.contains(word) && !earlier.words.contains(word) && !is_typed(word))
    }

    pub(super) fn locator_varies(&self, locator: &Locator) -> bool {
        locator.any(&|part| match (part, part.text()) {
            (LocatorPart::Selector(text), _)
            | (LocatorPart::TestId(TextMatch::Exact(text)), _)
            | (_, Some(TextMatch::Loose(text) | TextMatch::Exact(text))) => self.varies(text),
            (_, Some(TextMatch::Pattern(pattern))) => self.varies(&pattern.source),
            _ => false,
        })
    }

    /// The last step, as it went in the first replay.
    pub(super) fn earlier_step(&self) -> Option<&ExecutedStep> {
        self.steps.last()?.counterpart(self.steps.len() - 1, &self.context.earlier?.steps)
    }

    /// A click that ticked a box in the first replay must not untick it in the second.
    pub(super) fn as_in_first_replay(
        &self,
        call: usize,
        action: &Action<Target>,
    ) -> Action<Target> {
        let first = self.context.earlier.and_then(|earlier| earlier.steps.get(self.steps.len()));
        match (action, first.filter(|first| first.call == call).map(|first| &first.action)) {
            (
                Action::On(target, ElementAction::Click(_)),
                Some(Action::On(_, set @ ElementAction::SetChecked(_))),
            ) => Action::On(target.clone(), set.clone()),
            _ => action.clone(),
        }
    }
}
