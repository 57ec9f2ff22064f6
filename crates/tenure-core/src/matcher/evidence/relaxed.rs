//! Evidence from a relaxed locator: checks that the constraints it dropped did not matter.

use super::{Evidence, EvidenceKind, some_evidence};
use crate::locator::structure::Constraint;
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::{ActionKind, ElementFamily, constraint_words, text_match_words};
use crate::matcher::relax::{ConstraintChange, Relaxation};
use crate::matcher::similarity::TextMode;
use crate::matcher::words::Words;
use crate::text::lexicon::{DIALOG, POPUP};

impl Candidate<'_> {
    /// Evidence if every dropped constraint was meaningless, or still holds in another form.
    pub fn by_relaxation(&self, relaxation: &Relaxation) -> Option<Evidence> {
        let intent = self.case.intent;
        let last = intent.steps.len() - 1;
        let on_subject = || relaxation.changes.iter().filter(|each| each.step == last);
        let is_kept = |constraint: &&Constraint| {
            !on_subject().any(|each| !each.is_rewrite && each.dropped.contains(constraint))
        };
        let kept: Words =
            intent.subject().constraints().filter(is_kept).map(constraint_words).collect();
        let is_specific_after = |step: usize| {
            let later = intent.steps.iter().enumerate().skip(step + 1);
            let mut left = later.flat_map(|(index, later)| {
                later.constraints().map(move |constraint| (index, constraint))
            });
            left.any(|(index, constraint)| {
                let is_lost = relaxation.changes.iter().any(|each| {
                    each.step == index && !each.is_rewrite && each.dropped.contains(constraint)
                });
                !is_lost && constraint_words(constraint).is_specific()
            })
        };
        let holds = |each: &ConstraintChange| {
            let mut lost = each.dropped.iter();
            if each.is_rewrite
                && matches!(each.dropped[..], [Constraint::Attribute { .. }])
                && each.step != last
            {
                true
            } else if each.step == last {
                lost.all(|constraint| self.can_drop_constraint(constraint, each, &kept))
            } else {
                lost.all(|constraint| {
                    self.can_drop_scope_constraint(
                        constraint,
                        each.step,
                        is_specific_after(each.step),
                    )
                })
            }
        };
        // Once a step is dropped, a bare tag matches any element with that tag.
        let lost_words: Words = relaxation
            .changes
            .iter()
            .filter(|each| each.drops_step)
            .flat_map(|each| &each.dropped)
            .map(constraint_words)
            .collect();
        let is_unscoped = !kept.is_significant()
            && lost_words.is_significant()
            && !lost_words.overlaps(&self.own_words())
            && !self.keeps_parent_step(relaxation);
        let what: Vec<&str> =
            relaxation.changes.iter().map(|each| each.description.as_str()).collect();
        let reason = format!(
            "the rest of the locator still finds it; it is no longer {}",
            what.join(" or ")
        );
        let reason = reason
            .replace("no longer `", "no longer matched by `")
            .replace("it is no longer the", "it no longer has the");
        some_evidence(EvidenceKind::Relaxed, reason)
            .filter(|_| relaxation.changes.iter().all(holds) && !is_unscoped)
    }

    /// Whether the relaxation keeps the step just before the last one.
    fn keeps_parent_step(&self, relaxation: &Relaxation) -> bool {
        let parent = self.case.intent.steps.len().saturating_sub(2);
        !relaxation.changes.iter().any(|each| each.drops_step && each.step == parent)
    }

    fn can_drop_constraint(
        &self,
        constraint: &Constraint,
        change: &ConstraintChange,
        kept: &Words,
    ) -> bool {
        let intent = self.case.intent;
        let keeps_identifier = intent.subject().constraints().any(|each| match each {
            Constraint::Attribute { attribute, value } => {
                attribute != "class" && attribute != "type" && self.has_attribute(attribute, value)
            }
            _ => false,
        });
        match constraint {
            // The header is still there when the table has no rows.
            Constraint::Tag(tag) if tag == "td" && self.features.role == "columnheader" => false,
            Constraint::Tag(_) if keeps_identifier => true,
            // A loose name finds "Delete account" among the buttons once the "Delete" link is gone.
            Constraint::Role(_) | Constraint::Level | Constraint::Tag(_)
                if intent.subject().wording().is_some() =>
            {
                let words = intent.subject().wording().map(text_match_words).unwrap_or_default();
                let recorded = self
                    .case
                    .baseline_entry
                    .map(|entry| Words::from_text(entry.element.features.title()));
                let all = self.features.labels(TextMode::Identifying);
                let is_same = all.iter().any(|own| {
                    words.matches_text(own)
                        || recorded.as_ref().is_some_and(|old| old.matches_text(own))
                });
                let has_class = intent.subject().constraints().any(|constraint| {
                    matches!(constraint, Constraint::Attribute { .. })
                        && !change.dropped.contains(constraint)
                        && constraint_words(constraint).is_significant()
                });
                let is_related_kind =
                    !matches!(constraint, Constraint::Tag(tag) if !self.has_equivalent_tag(tag));
                match self.family() {
                    ElementFamily::Heading if is_related_kind => {
                        is_same
                            || self.title().splits().any(|(start, _)| {
                                start.matches_text(&words) && words.iter().count() > 1
                            })
                    }
                    // A row contains more than the text that selects it.
                    ElementFamily::Other => {
                        has_class
                            || is_related_kind && !matches!(constraint, Constraint::Level)
                            || is_same && !intent.action_kind.is_assertion()
                    }
                    _ => {
                        is_same
                            && (is_related_kind || has_class || !intent.action_kind.is_assertion())
                    }
                }
            }
            Constraint::Tag(_) if !kept.is_empty() && intent.action_kind != ActionKind::Click => {
                true
            }
            Constraint::Tag(tag) if !kept.is_significant() => {
                self.has_equivalent_tag(tag) && self.family() != ElementFamily::Clickable
                    || intent
                        .subject()
                        .constraints()
                        .any(|constraint| matches!(constraint, Constraint::Attribute { .. }))
                        && self.by_locator_names().is_some()
            }
            Constraint::Role(_) if change.is_rewrite => kept.is_significant(),
            Constraint::Attribute { .. } if change.is_rewrite => {
                let words = constraint_words(constraint);
                !words.has_number()
                    || self
                        .labels
                        .iter()
                        .any(|own| own.overlaps(&words) || own.overlaps(&intent.variable_words()))
            }
            Constraint::Attribute { .. } => {
                let own = self.own_words();
                kept.is_significant()
                    && constraint_words(constraint)
                        .significant()
                        .all(|word| own.contains(word) || kept.contains(word))
            }
            _ => true,
        }
    }

    /// Whether `tag` commonly becomes this element's tag when a page is rebuilt.
    fn has_equivalent_tag(&self, tag: &str) -> bool {
        let kinds: [&[&str]; 4] = [
            &["h1", "h2", "h3", "h4", "h5", "h6"],
            &["td", "th"],
            &["ul", "ol"],
            &["a", "button", "input"],
        ];
        kinds.iter().any(|kind| kind.contains(&tag) && kind.contains(&&*self.features.tag))
            && self.family() != ElementFamily::Field
    }

    /// Whether a constraint on one of the element's containers can be dropped.
    pub fn can_drop_scope_constraint(
        &self,
        constraint: &Constraint,
        step: usize,
        is_specific: bool,
    ) -> bool {
        let (intent, page) = (self.case.intent, self.case.fingerprinter.page);
        let is_overlay = |words: &Words| {
            [DIALOG.entries(), POPUP.entries()].concat().iter().any(|word| words.contains(word))
        };
        let words = match constraint {
            Constraint::Tag(kind) | Constraint::Role(kind) => Words::from_text(kind),
            _ => constraint_words(constraint),
        };
        let around: Words = [self.context_words(), self.own_words()].into_iter().collect();
        // If the dialog never opened, its button is not the one on the page behind.
        if is_overlay(&words) && !is_overlay(&around)
            || words.states().any(|state| !around.contains(state))
        {
            return false;
        }
        let (attribute, value) = match constraint {
            Constraint::Attribute { attribute, value } => (attribute, value),
            Constraint::Wording(text) | Constraint::Content(Some(text)) => {
                let holder = self
                    .case
                    .fingerprinter
                    .enclosing_row(self.id)
                    .map_or(page.ancestors(self.id).take(2).collect(), |row_title| vec![row_title]);
                return holder.into_iter().any(|above| text.is_match(&page.text(above)))
                    || words.iter().all(|word| around.contains(word)) && !words.is_empty();
            }
            Constraint::Position | Constraint::Condition | Constraint::Content(None) => {
                return self.case.baseline_entry.is_some();
            }
            _ => return true,
        };
        if words.significant().all(|word| around.contains(word)) {
            return true;
        }
        // The scope is gone entirely. A similar container must not have replaced it.
        let fingerprinter = self.case.fingerprinter;
        let is_naming =
            matches!(&**attribute, "id" | "class") || fingerprinter.is_test_id(attribute);
        let is_sibling = |above: usize| {
            let others = fingerprinter
                .attribute_values(above, attribute)
                .into_iter()
                .flat_map(str::split_whitespace);
            others
                .filter(|other| other != value)
                .any(|other| !is_naming || words.overlaps(&Words::from_identifier(other)))
        };
        let is_name = is_naming && !words.has_number();
        if let Some(entry) = self.case.baseline_entry {
            let is_placed = self.has_same_context(&entry.element);
            let has_sibling = || page.ancestors(self.id).any(is_sibling);
            return is_placed && is_name
                || (is_placed || is_specific && !intent.action_kind.is_assertion())
                    && !has_sibling();
        }
        // The test asserts that the text is in this scope, or another id may be the scope's
        // counterpart.
        let has_other_id = |above: usize| {
            page[above]
                .attribute("id")
                .is_some_and(|id| Words::from_identifier(id).is_significant())
        };
        if intent.asserts_own_text()
            || attribute == "id" && page.ancestors(self.id).take(4).any(has_other_id)
        {
            return false;
        }
        let is_meant = words.overlaps(&Words::from_text(&intent.test_title))
            || words.overlaps(&intent.variable_words())
            || words.has_number();
        let has_other_names = intent.steps[step]
            .constraints()
            .any(|other| other != constraint && constraint_words(other).is_significant());
        let is_identified = (is_specific || has_other_names) && !is_meant;
        is_identified && !page.ancestors(self.id).any(is_sibling)
    }
}
