//! Checks that every word removed from or added to a label has an explanation. Shared words are
//! never enough, because a lookalike shares words too.

use crate::dom::NodeId;
use crate::locator::test_id_attributes;
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::text_match_words;
use crate::matcher::normalized_label::{NormalizedLabel, Term};
use crate::matcher::similarity::TextMode;
use crate::matcher::thesaurus::WordClass;
use crate::matcher::words::Words;
use crate::text;

/// How an element's label differs from the expected one.
pub struct LabelDiff<'a> {
    pub expected: &'a NormalizedLabel,
    pub removed: Vec<&'a Term>,
    pub added: Vec<&'a Term>,
    pub kept: Vec<&'a Term>,
}

impl<'a> LabelDiff<'a> {
    pub fn new(expected: &'a NormalizedLabel, title: &'a NormalizedLabel) -> Self {
        let kept = expected.terms.iter().filter(|term| title.terms.contains(term)).collect();
        Self {
            expected,
            removed: expected.difference(title),
            added: title.difference(expected),
            kept,
        }
    }

    /// Whether one known term replaces another, as in "Billing email" and "Billing address".
    pub fn is_substitution(&self) -> bool {
        let has = |terms: &[&Term], is_sort: bool| {
            let mut classes =
                terms.iter().filter(|term| !is_view_word(term)).filter_map(|term| term.class);
            classes.any(|class| (class == WordClass::ValueType) == is_sort)
        };
        [true, false]
            .into_iter()
            .any(|is_sort| has(&self.removed, is_sort) && has(&self.added, is_sort))
    }
}

/// Opening an item means viewing its details, so these words add nothing.
fn is_view_word(term: &Term) -> bool {
    matches!(&*term.word, "view" | "detail")
}

fn is_specific(term: &Term) -> bool {
    term.class != Some(WordClass::ValueType) && Words::from_text(&term.word).is_specific()
}

impl Candidate<'_> {
    /// Its id, name or test id has the expected words, plus at most the page's topic or a prefix.
    pub(super) fn by_identifier_words(&self, change: &LabelDiff) -> Option<&'static str> {
        // A number only says which of several fields it is.
        let is_numbered = change.expected.terms.iter().any(|term| !text::has_letters(&term.word));
        let says_it = |name: &NormalizedLabel| {
            let is_prefix =
                |term: &Term| name.terms.first() == Some(term) && self.is_namespace_prefix(term);

            let is_fine = |term: &&Term| {
                self.is_topic(term) || !change.added.contains(term) && is_prefix(term)
            };
            // Extra words in the label narrow a common word's meaning, whatever the identifier
            // says.
            let is_extended =
                change.removed.is_empty() && !change.added.iter().all(|term| self.is_topic(term));
            change.expected.is_subset_of(name)
                && name.difference(change.expected).iter().all(is_fine)
                && (!is_extended || change.kept.iter().any(|term| is_specific(term)))
        };
        let is_named =
            !(is_numbered && change.kept.is_empty()) && self.normalized_names().iter().any(says_it);
        is_named.then_some("its id, name or test id still has the expected words")
    }

    pub(super) fn by_shared_words(&self, change: &LabelDiff) -> Option<&'static str> {
        let is_sort = |term: &Term| self.is_input() && term.class == Some(WordClass::ValueType);
        if !change.kept.iter().any(|term| !is_sort(term) && text::has_letters(&term.word)) {
            return None;
        }
        let (names, around) = (self.normalized_names(), self.normalize(&self.context_words()));
        // `refund-17-edit` has the words of `edit-17`, but a different purpose.
        let is_plain = |name: &&NormalizedLabel| {
            name.difference(change.expected)
                .iter()
                .all(|term| change.added.contains(term) || self.is_topic(term))
        };
        let is_harmless = |term: &&Term| is_sort(term) || self.is_topic(term);
        let is_still_said = |term: &&Term| {
            // "Billing" may move from a label to its heading, but "Save draft" is never "Save".
            let may_move = matches!(term.class, None | Some(WordClass::Noun))
                || self.is_input() && term.class == Some(WordClass::Qualifier);
            is_harmless(term)
                || may_move && around.terms.contains(term) && text::has_letters(&term.word)
                || names.iter().filter(is_plain).any(|name| name.terms.contains(term))
        };
        let keeps_all = change.removed.iter().all(is_still_said);
        // A replaced word is not explained just because both words are somewhere on the page.
        let adds_nothing = change.added.is_empty()
            || change.removed.is_empty() && change.added.iter().all(is_harmless);
        if keeps_all && adds_nothing {
            Some("its label differs only by words that the context implies")
        } else if !self.is_input() {
            None
        } else if keeps_all && names.iter().any(|name| name.is_subset_of(change.expected)) {
            Some("its name or placeholder still has the expected words")
        } else if keeps_all && self.has_lost_placeholder(change.expected) {
            Some("its placeholder is gone, and its label means the same")
        } else {
            self.keeps_distinguishing_word(change)
                .then_some("it is the only field whose label keeps a word of the old one")
        }
    }

    /// Whether it keeps a word that no other field has, and the changed words evidently matter
    /// less.
    fn keeps_distinguishing_word(&self, change: &LabelDiff) -> bool {
        let others = self.other_fields();
        let labels: Vec<NormalizedLabel> =
            others.iter().map(|other| other.normalize(&other.title())).collect();
        let is_shared = |term: &&Term| labels.iter().any(|label| label.terms.contains(term));
        let is_in_place = self.case.baseline_entry.is_some_and(|old| {
            old.element.features.role == self.features.role && self.has_same_context(&old.element)
        });
        let has_no_hints = self.has_lost_placeholder(change.expected)
            && others.iter().all(|other| other.features.hint.is_empty());
        // Next to "Outbound queue", "Inbound" is the word that identifies "Inbound queue".
        let is_generic =
            |terms: &[&Term]| terms.iter().all(|term| is_shared(term) && is_specific(term));
        let is_rephrased = match self.case.intent.subject().wording().map(text_match_words) {
            None => false,
            Some(old) if change.removed.is_empty() => {
                !self.title().overlaps(&old) && change.added.iter().all(|term| term.class.is_none())
            }
            Some(_) if change.kept.first().copied() != change.expected.terms.first() => false,
            Some(_) => {
                is_generic(&change.removed) || !change.added.is_empty() && is_generic(&change.added)
            }
        };
        (is_in_place || has_no_hints || is_rephrased)
            && change.kept.iter().any(|term| is_specific(term) && !is_shared(term))
            && change.removed.iter().all(|term| term.class != Some(WordClass::Qualifier))
    }

    /// For example `#help-search`, when the locator was `#search` and the page is not about help.
    pub fn is_named_for_other_topic(&self) -> bool {
        let wanted = self.normalize(&self.case.intent.subject_words());
        let is_foreign = |term: &&Term| {
            matches!(term.class, Some(WordClass::Noun | WordClass::Qualifier))
                && !self.is_topic(term)
        };
        self.normalized_names().iter().any(|name| {
            wanted.is_subset_of(name) && name.difference(&wanted).iter().any(is_foreign)
        })
    }

    /// Its id, name, test id and placeholder, including the numbers that a baseline omits.
    fn normalized_names(&self) -> Vec<NormalizedLabel> {
        let hint = self.features.labels(TextMode::Identifying).into_iter().skip(1);
        self.identifiers(self.id).chain(hint).map(|words| self.normalize(&words)).collect()
    }

    fn identifiers(&self, id: NodeId) -> impl Iterator<Item = Words> {
        let fingerprinter = self.case.fingerprinter;
        let attributes =
            ["id", "name"].into_iter().chain(test_id_attributes(fingerprinter.test_id_attribute));
        attributes
            .filter_map(move |name| fingerprinter.page[id].attribute(name))
            .map(Words::from_identifier)
    }

    /// Whether the term is a short, unknown prefix that other elements' identifiers also start
    /// with.
    fn is_namespace_prefix(&self, term: &Term) -> bool {
        let starts_so = |name: Words| name.iter().next() == Some(&term.word);
        let mut others = self.case.fingerprinter.page.ids().filter(|id| *id != self.id);
        term.class.is_none()
            && term.word.len() <= 4
            && others.any(|id| self.identifiers(id).any(starts_so))
    }

    /// Whether the term is the topic of the page or form: `#login-email` is "Email" in a sign-in
    /// form.
    fn is_topic(&self, term: &Term) -> bool {
        let page = self.case.fingerprinter.page;
        let mut headings = page.ids().filter(|id| page[*id].tag == "h1");
        let is_heading =
            |id: NodeId| self.normalize(&Words::from_text(&page.text(id))).terms.contains(term);
        self.form_function() == Some(&term.word)
            || term.word == "send" && self.is_only_submit_button()
            || !self.is_input() && (is_view_word(term) || term.word == "product")
            || matches!(term.class, None | Some(WordClass::Noun))
                && text::has_letters(&term.word)
                && headings.any(is_heading)
    }
}
