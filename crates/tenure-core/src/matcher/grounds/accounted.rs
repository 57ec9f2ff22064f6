//! Whether the words that went and came are accounted for. A look-alike shares words too, so
//! sharing some is never enough.

use crate::dom::NodeId;
use crate::matcher::candidate::Candidate;
use crate::matcher::gist::{Gist, Term};
use crate::matcher::intent::wording_words;
use crate::matcher::likeness::Text;
use crate::matcher::thesaurus::Class;
use crate::matcher::vocabulary::Words;
use crate::text;

/// How an element's title differs from the words sought.
pub struct Rewording<'a> {
    pub sought: &'a Gist,
    pub lost: Vec<&'a Term>,
    pub gained: Vec<&'a Term>,
    pub kept: Vec<&'a Term>,
}

impl<'a> Rewording<'a> {
    pub fn of(sought: &'a Gist, title: &'a Gist) -> Self {
        let kept = sought.terms.iter().filter(|term| title.terms.contains(term)).collect();
        Self { sought, lost: sought.without(title), gained: title.without(sought), kept }
    }

    /// One known meaning for another: "Billing email" and "Billing address".
    pub fn is_a_swap(&self) -> bool {
        let has = |terms: &[&Term], is_sort: bool| {
            let mut classes =
                terms.iter().filter(|term| !is_idle(term)).filter_map(|term| term.class);
            classes.any(|class| (class == Class::Sort) == is_sort)
        };
        [true, false]
            .into_iter()
            .any(|is_sort| has(&self.lost, is_sort) && has(&self.gained, is_sort))
    }
}

/// To open an item is to view its details.
fn is_idle(term: &Term) -> bool {
    matches!(&*term.word, "view" | "detail")
}

fn is_specific(term: &Term) -> bool {
    term.class != Some(Class::Sort) && Words::of(&term.word).are_specific()
}

impl Candidate<'_> {
    /// Its id, name or test id says what was sought, and besides at most a topic or a prefix.
    pub(super) fn by_own_name(&self, change: &Rewording) -> Option<&'static str> {
        // A number only counts fields.
        let is_numbered = change.sought.terms.iter().any(|term| !text::has_letters(&term.word));
        let says_it = |name: &Gist| {
            let is_prefix =
                |term: &Term| name.terms.first() == Some(term) && self.is_a_namespace(term);

            let is_fine = |term: &&Term| {
                self.is_topic(term) || !change.gained.contains(term) && is_prefix(term)
            };
            // More words in the title narrow a common word down, whatever the name says.
            let is_extended =
                change.lost.is_empty() && !change.gained.iter().all(|term| self.is_topic(term));
            change.sought.is_within(name)
                && name.without(change.sought).iter().all(is_fine)
                && (!is_extended || change.kept.iter().any(|term| is_specific(term)))
        };
        let is_named = !(is_numbered && change.kept.is_empty()) && self.names().iter().any(says_it);
        is_named.then_some("its markup is still named after the words sought")
    }

    pub(super) fn by_shared_words(&self, change: &Rewording) -> Option<&'static str> {
        let is_sort = |term: &Term| self.takes_a_value() && term.class == Some(Class::Sort);
        if !change.kept.iter().any(|term| !is_sort(term) && text::has_letters(&term.word)) {
            return None;
        }
        let (names, around) = (self.names(), self.gist(&self.words_around()));
        // `refund-17-edit` has the words of `edit-17`, and is for something else.
        let is_plain = |name: &&Gist| {
            name.without(change.sought)
                .iter()
                .all(|term| change.gained.contains(term) || self.is_topic(term))
        };
        let is_harmless = |term: &&Term| is_sort(term) || self.is_topic(term);
        let is_still_said = |term: &&Term| {
            // "Billing" may move from a label to its heading, but "Save draft" is never "Save".
            let may_move = matches!(term.class, None | Some(Class::Thing))
                || self.takes_a_value() && term.class == Some(Class::Qualifier);
            is_harmless(term)
                || may_move && around.terms.contains(term) && text::has_letters(&term.word)
                || names.iter().filter(is_plain).any(|name| name.terms.contains(term))
        };
        let keeps_all = change.lost.iter().all(is_still_said);
        // One word for another is not explained by both being somewhere on the page.
        let adds_nothing = change.gained.is_empty()
            || change.lost.is_empty() && change.gained.iter().all(is_harmless);
        match () {
            () if keeps_all && adds_nothing => {
                Some("its wording differs only by words that go without saying there")
            }
            () if !self.takes_a_value() => None,
            () if keeps_all && names.iter().any(|name| name.is_within(change.sought)) => {
                Some("its name or placeholder still says what was sought")
            }
            () if keeps_all && self.has_lost_its_hint(change.sought) => {
                Some("its placeholder is gone, and its label says the same")
            }
            () => self
                .keeps_the_telling_word(change)
                .then_some("it is the only field whose label keeps a word of the old one"),
        }
    }

    /// No other field has that word, and something shows that the words which changed mattered less.
    fn keeps_the_telling_word(&self, change: &Rewording) -> bool {
        let others = self.other_fields();
        let labels: Vec<Gist> = others.iter().map(|other| other.gist(&other.title())).collect();
        let is_shared = |term: &&Term| labels.iter().any(|label| label.terms.contains(term));
        let is_in_place = self.case.sighting.is_some_and(|old| {
            old.element.look.role == self.look.role && self.is_placed_like(&old.element)
        });
        let has_no_hints = self.has_lost_its_hint(change.sought)
            && others.iter().all(|other| other.look.hint.is_empty());
        // Beside "Outbound queue", it is "Inbound" that says which field "Inbound queue" was.
        let is_generic =
            |terms: &[&Term]| terms.iter().all(|term| is_shared(term) && is_specific(term));
        let is_rephrased = match self.case.intent.subject().wording().map(wording_words) {
            None => false,
            Some(old) if change.lost.is_empty() => {
                !self.title().overlap(&old) && change.gained.iter().all(|term| term.class.is_none())
            }
            Some(_) if change.kept.first().copied() != change.sought.terms.first() => false,
            Some(_) => {
                is_generic(&change.lost) || !change.gained.is_empty() && is_generic(&change.gained)
            }
        };
        (is_in_place || has_no_hints || is_rephrased)
            && change.kept.iter().any(|term| is_specific(term) && !is_shared(term))
            && change.lost.iter().all(|term| term.class != Some(Class::Qualifier))
    }

    /// `#help-search`, where `#search` was sought on a page that is not about help.
    pub fn is_named_for_another_thing(&self) -> bool {
        let sought = self.gist(&self.case.intent.subject_words());
        let is_foreign = |term: &&Term| {
            matches!(term.class, Some(Class::Thing | Class::Qualifier)) && !self.is_topic(term)
        };
        self.names()
            .iter()
            .any(|name| sought.is_within(name) && name.without(&sought).iter().any(is_foreign))
    }

    /// Its id, name, test id and placeholder, with the numbers that a baseline leaves out.
    fn names(&self) -> Vec<Gist> {
        let hint = self.look.wordings(Text::Counts).into_iter().skip(1);
        self.identifiers(self.id).chain(hint).map(|words| self.gist(&words)).collect()
    }

    fn identifiers(&self, id: NodeId) -> impl Iterator<Item = Words> {
        let painter = self.case.painter;
        let attributes = ["id", "name", painter.test_id_attribute].into_iter();
        attributes.filter_map(move |name| painter.page[id].attribute(name)).map(Words::of_name)
    }

    /// A few letters that mean nothing, and that start the names of other elements too.
    fn is_a_namespace(&self, term: &Term) -> bool {
        let starts_so = |name: Words| name.iter().next() == Some(&term.word);
        let mut others = self.case.painter.page.ids().filter(|id| *id != self.id);
        term.class.is_none()
            && term.word.len() <= 4
            && others.any(|id| self.identifiers(id).any(starts_so))
    }

    /// What the whole page is about, or the form: `#login-email` is the "Email" of a sign-in form.
    fn is_topic(&self, term: &Term) -> bool {
        let page = self.case.painter.page;
        let mut headings = page.ids().filter(|id| page[*id].tag == "h1");
        let is_heading = |id: NodeId| self.gist(&Words::of(&page.text(id))).terms.contains(term);
        self.form_job() == Some(&term.word)
            || term.word == "send" && self.is_the_submit()
            || !self.takes_a_value() && (is_idle(term) || term.word == "product")
            || matches!(term.class, None | Some(Class::Thing))
                && text::has_letters(&term.word)
                && headings.any(is_heading)
    }
}
