//! Says whether a candidate is safe: the same element to a user. No score enters this.
//!
//! A missing word list may lower what is healed, and never what is safe. So the word lists here
//! only rule elements out.

mod locator;
mod recorded;
mod surroundings;

use super::attributes::attribute_words;
use super::candidate::Candidate;
use super::intent::{ActionKind, ElementFamily, LocatorIntent};
use super::rank::Ranking;
use super::words::Words;
use crate::dom::NodeId;
use crate::locator::structure::Constraint;
use crate::text::quoted;
use crate::text::risk::Risk;

/// How much better an element must fit than its twin: by most of one feature.
pub const TWIN_LEAD: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    Same,
    /// Its wording is a known equivalent, or a user has confirmed it.
    Equivalent,
    /// Only its wording has changed. It is safe if it proves to send what the old element sent.
    Reworded,
    /// A person must decide.
    Doubtful,
    /// It is known to be something else, so it is not even suggested.
    RuledOut,
}

impl Safety {
    pub fn is_safe(self) -> bool {
        matches!(self, Self::Same | Self::Equivalent)
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub safety: Safety,
    pub reason: String,
}

impl Verdict {
    fn new(safety: Safety, reason: impl Into<String>) -> Self {
        Self { safety, reason: reason.into() }
    }

    pub fn doubtful(reason: impl Into<String>) -> Self {
        Self::new(Safety::Doubtful, reason)
    }

    fn ruled_out(reason: impl Into<String>) -> Self {
        Self::new(Safety::RuledOut, reason)
    }
}

/// A check that passes, or else ends the judging with a verdict.
type Check = Result<(), Verdict>;

fn doubt_unless(holds: bool, reason: impl Into<String>) -> Check {
    if holds { Ok(()) } else { Err(Verdict::doubtful(reason)) }
}

fn rule_out_unless(holds: bool, reason: impl Into<String>) -> Check {
    if holds { Ok(()) } else { Err(Verdict::ruled_out(reason)) }
}

impl Candidate<'_> {
    /// `ambiguous` has the locator's matches, if it has too many.
    pub fn judge(&self, ranking: &Ranking, ambiguous: Option<&[NodeId]>) -> Verdict {
        let judge = || {
            self.check_allowed()?;
            let verdict = match (self.case.baseline_entry, ambiguous) {
                (Some(entry), _) => self.judge_by_baseline(entry, ranking)?,
                (None, Some(all)) => self.judge_among_matches(all)?,
                (None, None) if self.is_behind_hidden_copy() => Verdict::doubtful(
                    "it is the first visible match, but the test may have meant a hidden one",
                ),
                (None, None) => self.judge_by_locator()?,
            };
            self.check_not_duplicated(ambiguous.unwrap_or_default())?;
            Ok(verdict)
        };
        let verdict = judge().unwrap_or_else(|verdict| verdict);
        let is_known = self.case.baseline_entry.is_some_and(|entry| {
            verdict.safety.is_safe()
                || verdict.safety == Safety::Reworded && entry.effect_for(self.node()).is_some()
        });
        match self.new_risk().filter(|_| !is_known && verdict.safety != Safety::RuledOut) {
            Some(Risk::Destroys) => {
                Verdict::ruled_out("it is a destructive control, and the test did not mean one")
            }
            Some(_) if verdict.safety.is_safe() => {
                Verdict::doubtful("it pays, and nothing in the test says so")
            }
            _ => verdict,
        }
    }

    /// If a click on it would destroy or pay, and nothing that is known of the old element says so.
    fn new_risk(&self) -> Option<Risk> {
        let intent = self.case.intent;
        if intent.action_kind != ActionKind::Click || self.family() != ElementFamily::Clickable {
            return None;
        }
        let risk = Risk::of(self.features.title());
        let noun = risk.irreversible().filter(|_| self.user_confirmation().is_none())?;
        let mut told = vec![intent.subject_words(), intent.variable_words(), intent.scope_words()];
        match self.case.baseline_entry.map(|entry| &entry.element.features) {
            Some(old) => told.extend(
                old.texts()
                    .into_iter()
                    .chain(old.attributes.iter().map(String::as_str))
                    .map(Words::from_text),
            ),
            None => told.push(Words::from_text(&intent.test_title)),
        }
        told.iter().all(|words| words.risk() != Some(noun)).then_some(risk)
    }

    /// What rules an element out whatever else is known of it.
    pub(super) fn check_allowed(&self) -> Check {
        if let Some(anchor) = self.avoided_anchor() {
            return rule_out_unless(false, format!("{} is never to be touched", quoted(anchor)));
        }
        self.check_states()
    }

    /// `.alert-success` and `[data-status=shipped]` say what state the element must be in.
    fn check_states(&self) -> Check {
        let (intent, fingerprinter) = (self.case.intent, self.case.fingerprinter);
        // A test id is a name, even if it has the word for a state.
        let mut subject = intent.subject().clone();
        subject.atoms.retain(|atom| {
            !matches!(&atom.constraint, Constraint::Attribute { attribute, .. } if fingerprinter.is_test_id(attribute))
        });
        for constraint in subject.constraints() {
            if let Constraint::Attribute { attribute, value } = constraint
                && attribute.starts_with("data-")
                && intent.action_kind.is_assertion()
                && let Some(own) = self.node().attribute(attribute)
            {
                let is_same = own.contains(value)
                    || Words::from_identifier(value)
                        .matches_identifier(&Words::from_identifier(own));
                rule_out_unless(
                    is_same,
                    format!("its {attribute} is {}, not {}", quoted(own), quoted(value)),
                )?;
            }
        }
        let own = self.own_words();
        for state in LocatorIntent::required_states(&[subject]) {
            let reason = format!("the locator asks for {}, and it is not", quoted(&state));
            rule_out_unless(own.contains(&state), reason)?;
        }
        let recorded =
            self.case.baseline_entry.iter().flat_map(|it| &it.element.features.attributes);
        let known = recorded.map(|each| attribute_words(each));
        let known: Words = known
            .chain([intent.scope_words(), intent.subject_words(), intent.variable_words()])
            .collect();
        let is_new_failure =
            known.failure_states().next().is_none() && self.family() == ElementFamily::Other;
        match self.markup_words().failure_states().next() {
            Some(state) if is_new_failure => {
                rule_out_unless(false, format!("it is marked as {}", quoted(state)))
            }
            _ => Ok(()),
        }
    }

    /// If a text that the test asserts is now shown twice, that may be the bug.
    fn check_not_duplicated(&self, matches: &[NodeId]) -> Check {
        let is_second = |other: &NodeId| {
            let node = &self.page()[*other];
            !self.is_nested_with(*other)
                && !node.unseen
                && ElementFamily::from_node(node) == self.family()
        };
        let is_asserted = self.case.intent.asserts_own_text()
            && self.case.intent.action_kind == ActionKind::Presence
            && self.family() == ElementFamily::Other;
        doubt_unless(
            !is_asserted || !matches.iter().any(is_second),
            "the text that the test expects is now shown more than once",
        )
    }

    /// A control does not become a link in a sentence, or something that only a mouse can use.
    fn check_same_sort(&self, old: ElementFamily, old_role: &str) -> Check {
        let (page, action, new) = (self.page(), self.case.intent.action_kind, self.family());
        let is_in_sentence = || {
            let mut siblings = page.parent(self.id).into_iter().flat_map(|it| page.children(it));
            siblings.any(|it| page[it].is_text() && crate::text::has_letters(&page[it].name))
        };
        let is_same = match (old, new) {
            _ if old_role == "button" && self.features.role == "link" => !is_in_sentence(),
            // Any element that supports such an action is of the right sort.
            _ if matches!(action, ActionKind::Fill | ActionKind::Select | ActionKind::Upload) => {
                true
            }
            (ElementFamily::Other | ElementFamily::Heading, ElementFamily::Clickable) => {
                action == ActionKind::Click
            }
            (ElementFamily::Other, ElementFamily::Heading) => true,
            _ => old == new,
        };
        doubt_unless(is_same, "it is a different sort of element")
    }
}
