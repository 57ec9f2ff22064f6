//! Changes every text in a step: what it types, names and expects.

use std::cell::RefCell;
use std::sync::Arc;

use super::executed::{ExecutedStep, Expectation, LocatedElement};
use super::url::UrlMatch;
use super::{Action, Check, ElementAction, Op, OptionChoice, State, Step, Target};
use crate::dom::Snapshot;
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::mention::MentionName;

pub type Change<'a> = &'a dyn Fn(&str) -> String;

pub trait Rewrite {
    /// Patterns are left as they are.
    fn rewrite(&mut self, change: Change);
}

impl Op {
    pub fn texts(&self) -> Vec<String> {
        let texts = RefCell::new(Vec::new());
        self.clone().rewrite(&|text| {
            texts.borrow_mut().push(text.to_owned());
            text.to_owned()
        });
        texts.into_inner()
    }
}

impl Rewrite for String {
    fn rewrite(&mut self, change: Change) {
        *self = change(self);
    }
}

impl<T: Rewrite> Rewrite for Vec<T> {
    fn rewrite(&mut self, change: Change) {
        self.iter_mut().for_each(|each| each.rewrite(change));
    }
}

impl<T: Rewrite> Rewrite for Option<T> {
    fn rewrite(&mut self, change: Change) {
        self.iter_mut().for_each(|each| each.rewrite(change));
    }
}

impl Rewrite for TextMatch {
    fn rewrite(&mut self, change: Change) {
        if let Self::Loose(text) | Self::Exact(text) = self {
            text.rewrite(change);
        }
    }
}

impl Rewrite for LocatorPart {
    fn rewrite(&mut self, change: Change) {
        match self {
            Self::Has { inner, .. } | Self::And(inner) | Self::Or(inner) => inner.rewrite(change),
            _ => *self = self.map_texts(change),
        }
    }
}

impl Rewrite for Locator {
    fn rewrite(&mut self, change: Change) {
        self.0.rewrite(change);
    }
}

impl Rewrite for Arc<Snapshot> {
    fn rewrite(&mut self, change: Change) {
        if self.nodes.iter().any(|node| change(&node.name) != node.name) {
            Arc::make_mut(self).nodes.iter_mut().for_each(|node| node.name.rewrite(change));
        }
    }
}

/// Its recorded page is no text of the step's own, so [`Step`] rewrites that.
impl Rewrite for Target {
    fn rewrite(&mut self, change: Change) {
        self.locator.rewrite(change);
        self.description.rewrite(change);
        if let Some(selectors) = &mut self.selectors {
            selectors.locators.rewrite(change);
            selectors.name.rewrite(change);
        }
        let Some(mention) = self.mention.as_mut().map(Arc::make_mut) else { return };
        mention.words.rewrite(change);
        for segment in &mut mention.segments {
            segment.filters.rewrite(change);
            if let Some(MentionName::Visible(text) | MentionName::By(_, text)) = &mut segment.name {
                text.rewrite(change);
            }
        }
    }
}

impl Rewrite for LocatedElement {
    fn rewrite(&mut self, change: Change) {
        self.locator.rewrite(change);
        self.description.rewrite(change);
    }
}

impl Rewrite for OptionChoice {
    fn rewrite(&mut self, change: Change) {
        if let Self::ValueOrLabel(text) | Self::Value(text) | Self::Label(text) = self {
            text.rewrite(change);
        }
    }
}

impl<T: Rewrite> Rewrite for Action<T> {
    fn rewrite(&mut self, change: Change) {
        match self {
            Self::Goto(text) | Self::Type(text) | Self::Code(text) => text.rewrite(change),
            Self::Drag(from, to) => [from, to].into_iter().for_each(|end| end.rewrite(change)),
            Self::On(target, gesture) => {
                target.rewrite(change);
                match gesture {
                    ElementAction::Fill(text) | ElementAction::Type(text) => text.rewrite(change),
                    ElementAction::Select(choices) => choices.rewrite(change),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

impl<T: Rewrite> Rewrite for Check<T> {
    fn rewrite(&mut self, change: Change) {
        match self {
            Self::That(target, state) => {
                target.rewrite(change);
                match state {
                    State::Text(whole) => whole.rewrite(change),
                    State::ContainsText(text)
                    | State::Value(text)
                    | State::Number { operand: text, .. } => text.rewrite(change),
                    State::Only(texts) | State::InOrder(texts) => texts.rewrite(change),
                    _ => {}
                }
            }
            Self::Title(text) | Self::Download(text) => text.rewrite(change),
            Self::Code(text)
            | Self::Url { url: UrlMatch::Exact(text) | UrlMatch::Path(text), .. } => {
                text.rewrite(change)
            }
            Self::Url { .. } | Self::Page(_) => {}
        }
    }
}

impl Rewrite for Op {
    fn rewrite(&mut self, change: Change) {
        match self {
            Self::Act(action) => action.rewrite(change),
            Self::Expect(check) | Self::Await(check) => check.rewrite(change),
            Self::Answer(answer) | Self::Prepare { answer, .. } => answer.text.rewrite(change),
            _ => {}
        }
    }
}

impl Rewrite for Step {
    fn rewrite(&mut self, change: Change) {
        self.op.rewrite(change);
        self.snapshot_before.rewrite(change);
        for target in self.op.targets_mut() {
            target.recorded_element.iter_mut().for_each(|seen| seen.snapshot.rewrite(change));
        }
    }
}

impl Rewrite for Expectation {
    fn rewrite(&mut self, change: Change) {
        self.check.rewrite(change);
    }
}

impl Rewrite for ExecutedStep {
    fn rewrite(&mut self, change: Change) {
        self.action.rewrite(change);
        self.dialogs.iter_mut().for_each(|answer| answer.text.rewrite(change));
        self.expectations.rewrite(change);
        self.reserve.checks.rewrite(change);
        self.effect.writes.iter_mut().for_each(|write| write.body.rewrite(change));
        self.notes.rewrite(change);
        self.effect.before.rewrite(change);
        self.effect.after.rewrite(change);
    }
}
