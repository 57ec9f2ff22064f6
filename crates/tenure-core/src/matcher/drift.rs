//! Checks an element that a locator still finds against the one that the baseline recorded.

use super::candidate::Candidate;
use super::intent::ElementFamily;
use super::wording::{self, Wording};
use super::{MatchContext, MatchOutcome};
use crate::dom::NodeId;
use crate::locator::TextMatch;
use crate::text::{self, volatile};

/// How a locator's element differs from the recorded one.
#[derive(Clone, Debug)]
pub struct Drift {
    pub reason: String,
    /// Where the recorded element is now, if it is still on the page.
    pub recorded: Option<NodeId>,
    /// Only its wording has changed, so its requests can show that it is the same.
    pub is_reworded: bool,
    /// The locator goes by a position or by part of a text, so it may have found a stranger. One
    /// that goes by an id or a class was written to outlast a rewording.
    pub is_by_chance: bool,
}

impl<'a> MatchContext<'a> {
    /// `None` if `id` is the recorded element, or if there is no baseline.
    pub fn drift(&'a self, id: NodeId) -> Option<Drift> {
        let (intent, old) = (self.intent, &self.baseline_entry?.element);
        let found = Candidate::new(self, id);
        let (new, change) = (found.fingerprint(), found.features.wording_since(&old.features));
        let dialog = found.check_dialog(old).err().filter(|_| !new.dialog.is_empty());
        let is_in_place = (&old.row_title, &old.section) == (&new.row_title, &new.section);
        let wanted = intent.subject().wording();
        let is_named_exactly = wanted
            .and_then(TextMatch::literal)
            .is_some_and(|text| found.features.wordings().any(|own| wording::is_same(text, own)));
        // A count that the locator does not name is data, as in "Unread 3".
        let is_recounted = old.features.prices == new.features.prices
            && text::has_letters(old.features.title())
            && !intent.subject().has_position()
            && volatile::mask(old.features.title()) == volatile::mask(new.features.title());
        let has_gained_a_label =
            old.features.wordings().next().is_none() && !intent.subject().has_position();
        let is_accepted = has_gained_a_label
            || change.is_kept()
            || is_recounted
            || is_named_exactly
            || found.user_confirmation().is_some();
        // "The first result" is whichever comes first today, and a row's text is its data.
        let has_position = !intent.is_strict
            || intent.takes_first
            || intent.steps.iter().any(|it| it.has_position());
        let is_field = old.features.family() == ElementFamily::Field;
        let is_in_a_list = !old.row_title.is_empty()
            && !new.row_title.is_empty()
            && old.row_title != new.row_title
            || old.features.role == "option"
            || self.fingerprinter.page.row(id).is_some() && old.features.role == "link";
        let is_data = old.features.family() == ElementFamily::Other
            || has_position && is_in_a_list && !is_field && old.features.role == new.features.role;
        if dialog.is_none() && (is_accepted && is_in_place || is_data) {
            return None;
        }

        let recorded = match self.find_element(None) {
            MatchOutcome::Safe(safe) => {
                Some(safe.elements[0]).filter(|it| !found.is_nested_with(*it))
            }
            _ => None,
        };
        let reason = match (recorded, &dialog) {
            (Some(other), _) => {
                let [found, other] =
                    [id, other].map(|it| self.fingerprinter.describe_in_context(it));
                format!("it now finds {found}, but the recorded element is {other}")
            }
            (None, Some(doubt)) => doubt.reason.clone(),
            (None, None) if is_accepted => return None,
            (None, None) => found.describe_change(&old.features),
        };
        let is_positional = intent.takes_first || intent.steps.iter().any(|it| it.has_position());
        Some(Drift {
            reason,
            recorded,
            is_reworded: recorded.is_none() && dialog.is_none() && change == Wording::Changed,
            is_by_chance: recorded.is_some()
                || dialog.is_none() && (is_positional || wanted.is_some()),
        })
    }
}
