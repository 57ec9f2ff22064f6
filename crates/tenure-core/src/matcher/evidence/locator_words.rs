//! Evidence from the locator itself: its text, its selector, its variable's name and the value
//! used.

use super::{Evidence, EvidenceKind, some_evidence};
use crate::dom::Node;
use crate::locator::structure::{Constraint, LocatorStep};
use crate::matcher::attributes::attribute_words;
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::{ActionKind, ElementFamily, constraint_words, text_match_words};
use crate::matcher::similarity::TextMode;
use crate::matcher::words::Words;
use crate::text::lexicon::{ACCOUNT, TOGGLE};
use crate::text::{pattern, quoted};

impl Candidate<'_> {
    pub(super) fn by_locator_text(&self) -> Option<Evidence> {
        let intent = self.case.intent;
        let wanted = intent.subject().wording()?;
        let (words, shown) = (text_match_words(wanted), wanted.describe());
        let all = self.features.labels(TextMode::Identifying);
        // For `.cart-item:has-text("Mug")`, the text alone would also match the catalogue's mug.
        let attributes = intent
            .subject()
            .constraints()
            .filter(|constraint| matches!(constraint, Constraint::Attribute { .. }));
        let kind: Words = attributes.map(constraint_words).collect();
        let is_of_kind = || {
            let near: Words = [self.own_words(), self.context_words()].into_iter().collect();
            kind.significant().all(|word| near.contains(word))
        };
        if (intent.action_kind.is_assertion() || !words.is_specific()) && !is_of_kind() {
            return None;
        }
        if all.iter().any(|own| words.matches_text(own)) {
            return some_evidence(EvidenceKind::SameText, format!("it still has the text {shown}"));
        }
        if self.family() == ElementFamily::Other {
            return None;
        }
        let (fingerprinter, page) = (self.case.fingerprinter, self.case.fingerprinter.page);
        let section = page
            .parent(self.id)
            .filter(|_| self.family() == ElementFamily::Heading)
            .map(|parent| fingerprinter.attributes(parent));
        let mut attributes = self
            .attribute_words()
            .into_iter()
            .chain(section.into_iter().flatten().map(|mark| attribute_words(&mark)));
        if attributes.any(|mark| words.matches_identifier(&mark)) && !self.title().extends(&words) {
            return some_evidence(
                EvidenceKind::LocatorWords,
                format!("its attributes still match {shown}"),
            );
        }
        let names = intent.variable_words();
        let is_explained = |own: &Words| {
            own.iter()
                .all(|word| words.contains(word) || word == "selected" || names.contains(word))
        };
        if self.title().extends(&words) && is_explained(&self.title()) && !names.is_empty() {
            return some_evidence(
                EvidenceKind::LocatorWords,
                format!("its text is {shown} plus words from the locator's variable name"),
            );
        }
        // "limit - Page size" became "limit", with "Page size" beside it.
        let row = page
            .ancestors(self.id)
            .take(5)
            .take_while(|above| {
                page.subtree(*above)
                    .filter(|inner| ElementFamily::from_node(&page[*inner]) == ElementFamily::Field)
                    .count()
                    == 1
            })
            .last();
        let beside = Words::from_text(&row.map(|row| page.text(row)).unwrap_or_default());
        let is_split = |own: &Words| {
            words.extends(own)
                && words.iter().all(|word| own.contains(word) || beside.contains(word))
        };
        some_evidence(
            EvidenceKind::LocatorWords,
            format!("the words of {shown} are now split between it and the text next to it"),
        )
        .filter(|_| self.family() == ElementFamily::Field && all.iter().any(is_split))
    }

    /// The names in the selector, or else the names of the variables that hold the locator.
    fn locator_names(&self) -> Vec<Words> {
        let intent = self.case.intent;
        let lost = intent.steps[self.case.working_steps..].iter().rev();
        let of_step = |step: &LocatorStep| -> Vec<Words> {
            let is_kind = |constraint: &&Constraint| match constraint {
                Constraint::Attribute { attribute, value } => {
                    attribute == "type" && value != "password"
                }
                _ => false,
            };
            step.constraints()
                .filter(|constraint| !is_kind(constraint))
                .map(constraint_words)
                .filter(Words::is_significant)
                .collect()
        };
        match lost.take(2).map(of_step).find(|names| !names.is_empty()) {
            _ if intent.subject().wording().is_some() => Vec::new(),
            Some(names) => names,
            None => intent
                .variable_names
                .iter()
                .map(|name| Words::from_identifier(name))
                .filter(Words::is_significant)
                .collect(),
        }
    }

    pub(super) fn by_locator_names(&self) -> Option<Evidence> {
        let (intent, names) = (self.case.intent, self.locator_names());
        let is_borrowed = !intent.subject_words().is_significant();
        if self.family() == ElementFamily::Other
            && (intent.action_kind == ActionKind::Click
                || is_borrowed
                    && intent.family().is_some_and(|family| family != ElementFamily::Other))
        {
            return None;
        }
        // A menu has a link for every page that a test may expect to be on.
        if intent.action_kind.is_assertion()
            && self.family() == ElementFamily::Clickable
            && self.features.tag == "a"
            && intent.family() != Some(ElementFamily::Clickable)
        {
            return None;
        }
        // The label next to a value has the same words as the value's id.
        let speaks = !intent.action_kind.is_assertion() && intent.action_kind != ActionKind::State
            || self.family() != ElementFamily::Other && intent.action_kind != ActionKind::Text;
        let title = if speaks || intent.action_kind == ActionKind::Text {
            self.labels.first().cloned()
        } else {
            None
        };
        let reads = |name: &Words| {
            title
                .as_ref()
                .is_some_and(|title| name.matches_identifier(title) || name.matches_text(title))
        };
        let is_marked = |name: &Words| {
            let is_doubtful = name.has_number()
                && !self
                    .labels
                    .iter()
                    .any(|own| own.overlaps(name) || own.overlaps(&intent.variable_words()));
            self.attribute_words().iter().any(|mark| name.matches_identifier(mark))
                && !is_doubtful
                && !(speaks && self.title().extends(name) && !self.is_only_extended_by_names(name))
        };
        // `#orders_next` is the "Next" of something named "orders".
        let is_nested = |name: &Words| {
            name.splits().any(|(outer, inner)| {
                let is_own = reads(&inner) && speaks
                    || self.features.role == "searchbox"
                        && inner.iter().all(|word| matches!(word, "search" | "filter"));
                is_own && outer.is_significant() && self.has_ancestor_named(&outer)
            })
        };
        let name = names.iter().find(|name| reads(name) || is_marked(name) || is_nested(name))?;
        let own = self.own_words();
        let is_complete = names
            .iter()
            .all(|other| other.significant().all(|word| own.contains(word)) || other == name);
        some_evidence(EvidenceKind::LocatorWords, "it matches the words in the locator")
            .filter(|_| is_complete)
    }

    /// `const street = page.locator('#f1')` means the field "Street", even if `#f1` is gone.
    pub(super) fn by_variable_name(&self) -> Option<Evidence> {
        let intent = self.case.intent;
        let own = intent.subject_words();
        let names_it = |name: &Words| {
            // `save` may be short for `#save-as-new`.
            name.matches_identifier(&self.title())
                && !own.overlaps(name)
                && (self.family() == ElementFamily::Field || name.is_specific())
        };
        // In `#billing-address`, one word distinguishes it from similar fields.
        let is_open = own.significant().filter(|word| word.len() > 2).count() < 2
            && intent.subject().wording().is_none()
            && !intent.action_kind.is_assertion()
            && self.family() != ElementFamily::Other;
        let is_named = is_open
            && intent.variable_names.iter().any(|name| names_it(&Words::from_identifier(name)));
        some_evidence(EvidenceKind::LocatorWords, "it matches the locator's variable name")
            .filter(|_| is_named)
    }

    /// An email address is typed, and the page has only one email field.
    pub(super) fn by_typed_value(&self) -> Option<Evidence> {
        let (intent, page) = (self.case.intent, self.case.fingerprinter.page);
        let is_address =
            intent.values.first().is_some_and(|value| pattern!(r"^\S+@\S+\.\w+$").is_match(value));
        let is_for_one = |node: &Node| node.attribute("type") == Some("email");
        let is_sole = is_for_one(self.node())
            && page.nodes.iter().filter(|node| is_for_one(node)).count() == 1;
        let is_plain = |words: Words| words.significant().all(|word| ACCOUNT.contains(word));
        let is_meant = intent.action_kind == ActionKind::Fill
            && is_address
            && is_plain(intent.subject_words())
            && is_plain(self.title());
        some_evidence(
            EvidenceKind::LocatorWords,
            "it is the only field for the e-mail address that is typed",
        )
        .filter(|_| is_sole && is_meant)
    }

    fn has_ancestor_named(&self, name: &Words) -> bool {
        let (fingerprinter, page) = (self.case.fingerprinter, self.case.fingerprinter.page);
        let mut attributes =
            page.ancestors(self.id).flat_map(|above| fingerprinter.attributes(above));
        attributes.any(|mark| name.matches_identifier(&attribute_words(&mark)))
    }

    fn is_only_extended_by_names(&self, name: &Words) -> bool {
        let names = self.case.intent.variable_words();
        self.title()
            .iter()
            .all(|word| name.contains(word) || names.contains(word) || word == "selected")
    }

    pub(super) fn by_selected_option(&self) -> Option<Evidence> {
        let (intent, page) = (self.case.intent, self.case.fingerprinter.page);
        let value = intent.values.first().filter(|_| intent.action_kind == ActionKind::Select)?;
        let offers = page.subtree(self.id).any(|inner| {
            page[inner].attribute("value") == Some(value) || page[inner].name.trim() == value
        });
        let own = self.own_words();
        let names = self.locator_names();
        let is_named = names.iter().any(|name| name.overlaps(&own))
            && self.title().significant().all(|word| names.iter().any(|name| name.contains(word)));
        some_evidence(
            EvidenceKind::LocatorWords,
            format!("it has the option {} and shares the locator's words", quoted(value)),
        )
        .filter(|_| offers && is_named)
    }

    pub(super) fn by_disclosure(&self) -> Option<Evidence> {
        let (intent, page) = (self.case.intent, self.case.fingerprinter.page);
        let discloses = |id: usize| {
            page[id].tag == "summary"
                || page[id].attribute("aria-expanded").is_some()
                    && page[id].attribute("aria-haspopup").is_none()
        };
        let words = intent.subject_words();
        let is_toggle =
            words.is_significant() && words.significant().all(|word| TOGGLE.contains(word));
        if !is_toggle || !discloses(self.id) || intent.action_kind != ActionKind::Click {
            return None;
        }
        let [scope] = self.case.scope else { return None };
        let is_sole = page.subtree(*scope).filter(|inner| discloses(*inner)).count() == 1;
        some_evidence(
            EvidenceKind::Disclosure,
            "it is the only control that opens the same section",
        )
        .filter(|_| is_sole)
    }
}
