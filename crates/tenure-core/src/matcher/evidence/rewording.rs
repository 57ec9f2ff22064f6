//! Evidence that an element's label is a rewording of the old element's label.

use super::label_diff::LabelDiff;
use super::{Evidence, EvidenceKind, some_evidence};
use crate::locator::structure::Constraint;
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::{ElementFamily, text_match_words};
use crate::matcher::normalized_label::NormalizedLabel;
use crate::matcher::words::Words;
use crate::text::{self, pattern};

impl Candidate<'_> {
    pub(super) fn by_rewording(&self) -> Option<Evidence> {
        let (intent, old) =
            (self.case.intent, self.case.baseline_entry.map(|each| &each.element.features));
        // For a button, changing both the role and the words is too much.
        let role = old.map(|old| &*old.role).or(intent.role()).filter(|role| !role.is_empty());
        // A combobox's open list has its label too.
        let is_popup = self.features.role == "listbox" && self.features.tag != "select";
        let is_of_role =
            role == Some(&self.features.role) || !is_popup && (role.is_none() || self.is_input());
        let is_control = self.is_input() || self.family() == ElementFamily::Clickable;
        if intent.action_kind.is_assertion() || intent.is_list || !is_control || !is_of_role {
            return None;
        }
        let title = self.normalize(&self.title());
        let all_evidence = self
            .expected_labels()
            .into_iter()
            .filter_map(|wanted| self.compare_labels(&wanted, &title));
        let named = || {
            let own = self.normalize(&intent.subject_words());
            let change = LabelDiff::new(&own, &title);
            let is_plain = !title.adds_qualifier_to(&own)
                && !change.is_substitution()
                && self.title().risk().is_none();
            some_evidence(
                EvidenceKind::ExplainedRewording,
                self.by_identifier_words(&change).filter(|_| is_plain)?,
            )
        };
        let best = all_evidence
            .max_by_key(|evidence| evidence.kind)
            .or_else(named)
            .or_else(|| self.by_only_textarea());
        best.filter(|_| old.is_some() || !self.is_site_wide())
    }

    /// For `textarea[placeholder=…]`, on a page that has no placeholders and one `<textarea>`.
    fn by_only_textarea(&self) -> Option<Evidence> {
        let is_sought = self
            .case
            .intent
            .subject()
            .constraints()
            .any(|constraint| *constraint == Constraint::Tag("textarea".into()));
        let is_sole = || {
            self.other_fields()
                .iter()
                .all(|other| other.features.tag != "textarea" && other.features.hint.is_empty())
        };
        let is_it = is_sought
            && self.features.tag == "textarea"
            && self.has_lost_placeholder(&NormalizedLabel::default())
            && is_sole();
        some_evidence(
            EvidenceKind::ExplainedRewording,
            "the placeholders are gone, and it is the only <textarea>",
        )
        .filter(|_| is_it)
    }

    pub(super) fn is_input(&self) -> bool {
        matches!(self.family(), ElementFamily::Field | ElementFamily::Checkable)
    }

    pub fn normalize(&self, words: &Words) -> NormalizedLabel {
        NormalizedLabel::new(words, self.is_input())
    }

    /// Footer forms and menu links are on every page, and share words with many removed elements.
    fn is_site_wide(&self) -> bool {
        self.case.fingerprinter.page.is_inside(self.id, &["contentinfo", "complementary"])
            || self.features.role == "link"
                && self.case.intent.role().is_none()
                && self.is_in_page_chrome()
    }

    /// The old element's label, or else the words in the locator.
    fn expected_labels(&self) -> Vec<NormalizedLabel> {
        let intent = self.case.intent;
        let recorded =
            self.case.baseline_entry.map(|old| Words::from_text(old.element.features.title()));
        let recorded = recorded.filter(|title| !title.is_empty());
        let own =
            intent.subject().wording().map_or_else(|| intent.subject_words(), text_match_words);
        let mut all = vec![self.normalize(recorded.as_ref().unwrap_or(&own))];
        // A placeholder may be just an example, in which case the variable's name says more.
        if recorded.is_none() && (all[0].terms.is_empty() || self.has_lost_placeholder(&all[0])) {
            all.extend(
                intent
                    .variable_names
                    .iter()
                    .map(|name| self.normalize(&Words::from_identifier(name))),
            );
            let example = intent.subject().wording().and_then(|text| text.literal());
            let is_an_address = example.is_some_and(|text| pattern!(r"\S@\S+\.\w").is_match(text));
            all.extend(is_an_address.then(|| self.normalize(&Words::from_text("email"))));
        }
        all.retain(|label| label.terms.iter().any(|term| text::has_letters(&term.word)));
        all
    }

    pub(super) fn has_lost_placeholder(&self, wanted: &NormalizedLabel) -> bool {
        let was_hint = match self.case.baseline_entry.map(|old| &old.element.features) {
            Some(old) => old.title() == old.hint,
            None => {
                wanted.is_prompt
                    || pattern!(r"getByPlaceholder|\[@?placeholder")
                        .is_match(&self.case.intent.target_code)
            }
        };
        was_hint && self.family() == ElementFamily::Field && self.features.hint.is_empty()
    }

    fn compare_labels(
        &self,
        wanted: &NormalizedLabel,
        title: &NormalizedLabel,
    ) -> Option<Evidence> {
        let change = LabelDiff::new(wanted, title);
        if title.adds_qualifier_to(wanted) || title.is_reverse_of(wanted) {
            return None;
        }
        if change.removed.is_empty() && change.added.is_empty() {
            return some_evidence(EvidenceKind::Synonym, "its label is a synonym of the old one");
        }
        if self.title().risk().is_some() {
            return None;
        }
        let reason = self.by_form_function(&change).or_else(|| {
            let explained =
                || self.by_identifier_words(&change).or_else(|| self.by_shared_words(&change));
            (!change.is_substitution()).then(explained)?
        });
        some_evidence(EvidenceKind::ExplainedRewording, reason?)
    }

    /// A page's only search field, and the only button of a search or sign-in form, match with any
    /// label.
    fn by_form_function(&self, change: &LabelDiff) -> Option<&'static str> {
        let job = self.control_function().filter(|job| change.expected.has_term(job))?;
        let says_nothing_else = change
            .added
            .iter()
            .all(|term| term.class.is_none() || matches!(&*term.word, "next" | "send"));
        let is_all_sought =
            change.expected.terms.iter().all(|term| term.word == job || term.word == "send");
        let (is_it, reason) = match self.is_input() {
            true => {
                (is_all_sought || !self.is_in_page_chrome(), "it is the page's only search field")
            }
            // "Sign in with Google" is another way to sign in.
            false => (
                is_all_sought && change.kept.is_empty(),
                "it is the only button that submits such a form",
            ),
        };
        (is_it && says_nothing_else).then_some(reason)
    }
}
