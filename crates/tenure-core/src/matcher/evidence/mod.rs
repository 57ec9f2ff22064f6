//! Evidence that an element is a broken locator's target. Each kind is a specific property of the
//! old element that the new one still has.

mod baseline;
mod label_diff;
mod locator_words;
mod relaxed;
mod rewording;

use crate::matcher::candidate::Candidate;
use crate::matcher::intent::ActionKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EvidenceKind {
    /// Its label differs, and the page or its markup explains the difference.
    ExplainedRewording,
    /// It is in the recorded element's position, and neither has any text.
    Position,
    /// It has a class or a form that only the recorded element had.
    UniqueAttribute,
    /// Its label is a synonym of the old one.
    Synonym,
    /// It matches the words in the selector or in the variable's name.
    LocatorWords,
    /// It opens the section that the old one opened.
    Disclosure,
    SameText,
    /// It has an id, name, test id or link target that only the recorded element had, or the user
    /// confirmed it.
    Identifier,
    /// The old locator finds it once an irrelevant fragment is dropped.
    Relaxed,
}

impl EvidenceKind {
    /// The confidence that it gives a repair, before similarity is added.
    pub fn base_confidence(self) -> f64 {
        match self {
            EvidenceKind::Relaxed | EvidenceKind::Identifier => 0.92,
            EvidenceKind::SameText => 0.88,
            EvidenceKind::LocatorWords => 0.76,
            EvidenceKind::Disclosure | EvidenceKind::UniqueAttribute | EvidenceKind::Synonym => 0.7,
            EvidenceKind::Position | EvidenceKind::ExplainedRewording => 0.62,
        }
    }

    /// Such evidence depends on word meanings, and only counts if no element has stronger evidence.
    pub fn is_rewording(self) -> bool {
        matches!(self, EvidenceKind::Synonym | EvidenceKind::ExplainedRewording)
    }
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub kind: EvidenceKind,
    pub reason: String,
}

fn some_evidence(kind: EvidenceKind, reason: impl Into<String>) -> Option<Evidence> {
    Some(Evidence { kind, reason: reason.into() })
}

impl Candidate<'_> {
    /// All evidence that needs no relaxation, strongest first.
    pub fn collect_evidence(&self) -> Vec<Evidence> {
        let intent = self.case.intent;
        let mut all = Vec::new();
        // A name cannot replace a state or a position. For an action, a baseline entry can.
        let is_qualified = intent.is_qualified();
        if let Some(entry) = self.case.baseline_entry.filter(|_| {
            !is_qualified
                || !intent.action_kind.is_assertion() && intent.action_kind != ActionKind::State
        }) {
            all.extend([
                self.by_recorded_attribute(entry),
                self.by_recorded_text(entry),
                self.by_recorded_position(entry),
                self.by_rewording(),
            ]);
        }
        if !is_qualified {
            all.extend([
                self.by_locator_text(),
                self.by_locator_names(),
                self.by_selected_option(),
                self.by_disclosure(),
            ]);
            all.extend([self.by_variable_name(), self.by_typed_value()]);

            all.push(
                self.user_confirmation()
                    .and_then(|reason| some_evidence(EvidenceKind::Identifier, reason)),
            );
        }
        if self.case.baseline_entry.is_none() && (!is_qualified || intent.only_takes_first()) {
            all.push(self.by_rewording());
        }
        let mut all: Vec<Evidence> = all.into_iter().flatten().collect();
        all.sort_by_key(|evidence| std::cmp::Reverse(evidence.kind));
        all
    }
}
