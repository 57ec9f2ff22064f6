//! With a baseline: whether an element is about the same thing, judged by its dialog, row and
//! heading.

use super::{Check, doubt_unless, rule_out_unless};
use crate::dom::{NodeId, roles};
use crate::locator::structure::Constraint;
use crate::matcher::BaselineEntry;
use crate::matcher::attributes::attribute_words;
use crate::matcher::candidate::Candidate;
use crate::matcher::digests::quoted_or;
use crate::matcher::fingerprint::Fingerprint;
use crate::matcher::rank::Ranking;
use crate::matcher::wording::{self, is_same};
use crate::text::lexicon::DIALOG;
use crate::text::quoted;

/// A card with no twin is still the same one if its title is at least this similar.
const MIN_TITLE_SIMILARITY: f64 = 0.7;

const MIN_HEADING_SIMILARITY: f64 = 0.85;

const RECORDED: &str = "the recorded one";

impl Candidate<'_> {
    pub(super) fn check_surroundings(&self, entry: &BaselineEntry, ranking: &Ranking) -> Check {
        let case = self.case;
        self.check_dialog(&entry.element)?;
        self.check_scope_wording()?;
        if case.is_in_scope(self.id) {
            // A scope that still picks its row or section by text has said what it is about.
            if case.intent.steps[..case.working_steps].iter().any(|step| step.wording().is_some()) {
                return Ok(());
            }
        } else {
            let may_move =
                !case.intent.action_kind.is_assertion() && !self.has_twins(entry, ranking);
            rule_out_unless(may_move, "it is outside the locator's scope")?;
        }
        if !case.intent.is_list {
            self.check_row(entry, ranking)?;
        }
        // A scope that still has its id has said so too, though only of the section.
        let is_named = |constraint: &Constraint| matches!(constraint, Constraint::Attribute { attribute, .. } if attribute == "id" || case.fingerprinter.is_test_id(attribute));
        let scope =
            case.intent.steps[..case.working_steps].last().filter(|_| case.is_in_scope(self.id));
        if scope.is_some_and(|step| step.constraints().any(is_named)) {
            return Ok(());
        }
        self.check_heading(entry)
    }

    pub(in crate::matcher) fn check_dialog(&self, old: &Fingerprint) -> Check {
        let (was, is) = (&old.dialog, &self.fingerprint().dialog);
        if !was.is_empty() && !is.is_empty() {
            let reason = format!("its dialog is {}, not {}", quoted(is), quoted_or(was, RECORDED));
            // It may have gained a name that only a screen reader gets.
            let fingerprinter = self.case.fingerprinter;
            let shown = fingerprinter.shown_dialog_title(self.id).unwrap_or_default();
            let is_kept = |title: &str| wording::compare(was, title).is_kept();
            return doubt_unless(
                is_kept(is) || is_kept(&fingerprinter.stable_text(&shown)),
                reason,
            );
        }
        let was_in_dialog =
            !was.is_empty() || old.containers.iter().any(|it| it.ends_with("dialog"));
        // If the dialog never opened, its button is not the one on the page behind.
        let is_in_dialog =
            || !is.is_empty() || self.context_words().iter().any(|word| DIALOG.contains(word));
        rule_out_unless(
            !was_in_dialog || is_in_dialog(),
            "it is not in a dialog, as the recorded element was",
        )
    }

    /// Whether other elements read the same, or did.
    fn has_twins(&self, entry: &BaselineEntry, ranking: &Ranking) -> bool {
        let is_twin = |other: &Candidate| {
            !self.is_nested_with(other.id)
                && other.family() == self.family()
                && other.features.title() == self.features.title()
        };
        entry.twins().next().is_some() || ranking.candidates.iter().any(is_twin)
    }

    fn check_row(&self, entry: &BaselineEntry, ranking: &Ranking) -> Check {
        let (fingerprinter, page) = (self.case.fingerprinter, self.page());
        let (old, new) = (&entry.element, self.fingerprint());
        let row = fingerprinter.enclosing_row(self.id);
        let is_near = |title: &str, other: &Fingerprint| {
            let near = [&other.row_title, &other.section, &other.before, &other.features.label];
            near.into_iter().any(|text| is_same(title, text))
        };
        let is_in_record = row.is_some_and(|row| roles::is_item(&page[row].role));
        if old.row_title.is_empty() {
            let is_new_row =
                is_in_record && !new.row_title.is_empty() && !is_near(&new.row_title, old);
            let reason = format!("it is in the row of {}", quoted(&new.row_title));
            return doubt_unless(!is_new_row || self.keeps_identifier(entry), reason);
        }
        if is_near(&old.row_title, new) || fingerprinter.row_has_text(self.id, &old.row_title) {
            return Ok(());
        }
        let reason = format!(
            "it is not in the row of {}",
            quoted_or(&old.row_title, "the recorded element")
        );
        if self.keeps_identifier(entry) {
            return doubt_unless(!is_in_record, reason);
        }
        rule_out_unless(!self.has_twins(entry, ranking), reason.clone())?;
        let was_in_record = old
            .containers
            .iter()
            .any(|it| matches!(&**it, "role=table" | "role=grid" | "role=list"));
        let is_retitled = wording::similarity(&old.row_title, &new.row_title)
            >= MIN_TITLE_SIMILARITY
            && !page
                .ids()
                .any(|id| page[id].is_text() && fingerprinter.has_title(id, &old.row_title));
        let is_header = page.is_inside(self.id, &["columnheader"]);
        doubt_unless(
            is_header
                || !was_in_record && !is_in_record && (new.row_title.is_empty() || is_retitled),
            reason,
        )
    }

    /// Under another heading, "Add to cart" is about another product.
    fn check_heading(&self, entry: &BaselineEntry) -> Check {
        let (fingerprinter, old) = (self.case.fingerprinter, &entry.element);
        let Some(heading) = fingerprinter.governing_heading(self.id) else { return Ok(()) };
        let title = fingerprinter.stable_text(&self.page().text(heading));
        let is_kept = old.section.is_empty()
            || wording::compare(&old.section, &title).is_kept()
            || fingerprinter
                .headings_before(self.id)
                .take(1)
                .chain([heading])
                .any(|it| self.is_heading_kept(it, old))
            || self.is_under_new_subtitle(heading, old)
            || is_same(&old.row_title, &title)
            || !old.row_title.is_empty() && is_same(&old.row_title, &self.fingerprint().row_title);
        doubt_unless(
            is_kept || self.keeps_identifier(entry),
            format!(
                "it is under the heading {}, not {}",
                quoted(&title),
                quoted_or(&old.section, RECORDED)
            ),
        )
    }

    /// A badge may have been added to the heading or changed a little, in an element of its own.
    fn is_heading_kept(&self, heading: NodeId, old: &Fingerprint) -> bool {
        let (page, mut text) = (self.page(), String::new());
        let whole = self.case.fingerprinter.stable_text(&page.text(heading));
        page.subtree(heading).filter(|id| page[*id].is_text()).any(|id| {
            text = format!("{text} {}", page[id].name);
            let start = self.case.fingerprinter.stable_text(&text);
            is_same(&old.section, &start)
                || !start.is_empty()
                    && old.section.starts_with(&start)
                    && wording::similarity(&old.section, &whole) >= MIN_HEADING_SIMILARITY
        })
    }

    /// Whether `heading` only follows the recorded one, and the element has kept a neighbour.
    fn is_under_new_subtitle(&self, heading: NodeId, old: &Fingerprint) -> bool {
        let (fingerprinter, page, new) = (self.case.fingerprinter, self.page(), self.fingerprint());
        let is_title = |title: NodeId| {
            page.parent(title) == page.parent(heading)
                && !(page.subtree(title).end..heading).any(|id| fingerprinter.is_word_text(id))
                && self.is_heading_kept(title, old)
        };
        fingerprinter.headings_before(heading).next().is_some_and(is_title)
            && !is_same(&old.after, &new.section)
            && (is_same(&old.before, &new.before)
                || !old.after.is_empty() && is_same(&old.after, &new.after))
    }

    /// The same text elsewhere is not what an assertion was about, so something must place it.
    pub(super) fn check_same_place(&self, entry: &BaselineEntry) -> Check {
        let (old, new) = (&entry.element, self.fingerprint());
        let is_shared = |container: &String| {
            attribute_words(container).is_significant() && new.containers.contains(container)
        };
        let is_kept = |old: &str, new: &str| !old.is_empty() && is_same(old, new);
        // A number could be any number's, and is placed only by what stands just before it.
        let has_words = crate::text::has_letters(old.features.title());
        let is_placed = is_kept(&old.features.label, &new.features.label)
            || is_kept(&old.before, &new.before)
            || self.keeps_identifier(entry)
            || (has_words || self.case.intent.is_list)
                && (is_same(&old.section, &new.section)
                    || old.containers.iter().take(3).any(is_shared));
        let is_relabelled = !old.features.label.is_empty()
            && !new.features.label.is_empty()
            && !is_kept(&old.features.label, &new.features.label);
        doubt_unless(
            is_placed && !is_relabelled || self.judge_by_locator().is_ok(),
            "it is in another part of the page than the recorded element",
        )
    }
}
