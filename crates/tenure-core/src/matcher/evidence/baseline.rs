//! Evidence from the baseline: attributes, text and position shared with the recorded element.

use super::{Evidence, EvidenceKind, some_evidence};
use crate::matcher::attributes::{attribute_words, is_identifier, split_attribute};
use crate::matcher::baseline_entry::BaselineEntry;
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::ActionKind;
use crate::matcher::words::Words;
use crate::text::lexicon::COLOR_CLASS;
use crate::text::pattern;

impl Candidate<'_> {
    pub(super) fn by_recorded_attribute(&self, entry: &BaselineEntry) -> Option<Evidence> {
        let was_on_lookalike = |mark: &String| {
            entry.lookalikes.iter().any(|lookalike| lookalike.features.attributes.contains(mark))
        };
        let mut identifiers = entry.distinct.iter().filter(|mark| is_identifier(mark));
        let kept = identifiers.find_map(|old| {
            let is_respelled = |new: &String| {
                [old, new].iter().all(|mark| !matches!(split_attribute(mark).0, "to" | "labels"))
                    && attribute_words(old).matches_identifier(&attribute_words(new))
                    && !was_on_lookalike(new)
            };
            // A link may have become a form's button.
            let posts_there = |new: &String| {
                split_attribute(old).0 == "to"
                    && new.strip_prefix("submits=") == Some(split_attribute(old).1)
            };
            self.features.attributes.iter().find(|new| {
                *new == old || posts_there(new) || is_identifier(new) && is_respelled(new)
            })
        });
        if let Some(mark) = kept {
            return some_evidence(
                EvidenceKind::Identifier,
                format!("it has {}, like the recorded element", describe_attribute(mark)),
            );
        }
        // `/orders/0` matches any order, so it only identifies a link within the same row.
        let leads_there = |mark: &String| {
            split_attribute(mark).0 == "to" && self.features.attributes.contains(mark)
        };
        let row_title = &entry.element.row_title;
        if !row_title.is_empty()
            && entry.distinct.iter().any(leads_there)
            && self.fingerprint().row_title == *row_title
        {
            return some_evidence(
                EvidenceKind::Identifier,
                "it has the recorded element's link target, in the same row",
            );
        }
        let old = &entry.element.features;
        let old_words: Words =
            old.labels(self.case.intent.action_kind.text_mode()).into_iter().collect();
        let is_related = old_words.is_empty()
            || self.labels.is_empty()
            || self.labels.iter().any(|new| new.overlaps(&old_words));
        // A colour or size class may be unique to an element, and still pass to its replacement.
        let tells = |mark: &&String| match split_attribute(mark).0 {
            "submits" | "options" => true,
            "to" => false,
            "class" if pattern!(&format!("^{COLOR_CLASS}")).is_match(split_attribute(mark).1) => {
                false
            }
            "role" => is_related,
            "type" => matches!(split_attribute(mark).1, "password" | "email" | "search" | "file"),
            _ => {
                attribute_words(mark).is_significant()
                    && (is_related || attribute_words(mark).overlaps(&old_words))
            }
        };
        let mark = entry.distinct.intersection(&self.features.attributes).find(tells)?;
        some_evidence(
            EvidenceKind::UniqueAttribute,
            format!("it has {}, which only the recorded element had", describe_attribute(mark)),
        )
    }

    pub(super) fn by_recorded_text(&self, entry: &BaselineEntry) -> Option<Evidence> {
        let (old, text) = (&entry.element.features, self.case.intent.action_kind.text_mode());
        // A shared placeholder or title does not count if the labels differ.
        let main = old
            .labels(text)
            .into_iter()
            .take(if old.hint.is_empty() || old.title() == old.hint { 3 } else { 1 });
        let is_same =
            main.into_iter().any(|old| self.labels.iter().any(|new| old.matches_text(new)));
        let is_symbol = !old.text.is_empty()
            && Words::from_text(&old.text).is_empty()
            && !old.text.contains('…')
            && (&old.text, &old.name) == (&self.features.text, &self.features.name);
        let is_kept = is_same || is_symbol && self.case.intent.action_kind != ActionKind::Text;
        let what =
            if self.case.intent.action_kind == ActionKind::Text { "label" } else { "wording" };
        some_evidence(EvidenceKind::SameText, format!("it has the recorded element's {what}"))
            .filter(|_| is_kept && !self.case.intent.is_list)
    }

    pub(super) fn by_recorded_position(&self, entry: &BaselineEntry) -> Option<Evidence> {
        let (old, intent) = (&entry.element, self.case.intent);
        let is_wordless =
            intent.is_list || old.features.labels(intent.action_kind.text_mode()).is_empty();
        let is_prose =
            |role: &str| matches!(role, "" | "paragraph" | "status" | "strong" | "emphasis");
        let is_same_kind = old.features.role == self.features.role
            || is_prose(&old.features.role) && is_prose(&self.features.role);
        // Never for a click: nothing would reveal that the wrong control was clicked.
        if !is_wordless || !is_same_kind || intent.action_kind == ActionKind::Click {
            return None;
        }
        let new = self.fingerprint();
        let is_beside = old.before == new.before
            && (old.after == new.after
                || intent.is_list
                || !old.before.is_empty() && intent.action_kind.is_assertion());
        let is_within = old.containers.first().is_some_and(|mark| new.containers.contains(mark))
            || old.section == new.section;
        some_evidence(EvidenceKind::Position, "it is in the recorded element's position")
            .filter(|_| is_beside && is_within)
    }
}

fn describe_attribute(mark: &str) -> String {
    match split_attribute(mark) {
        ("to", address) => format!("the address {address}"),
        ("submits", _) => "the same form submission".to_owned(),
        ("labels", name) => format!("the associated field {name}"),
        ("options", _) => "the same options".to_owned(),
        ("testid", value) => format!("the test id {value}"),
        (kind, value) => format!("the {kind} {value}"),
    }
}
