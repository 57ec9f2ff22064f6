//! Whether an element says in other words what the old one said.
//!
//! A look-alike shares words too. So every word that went or came must be accounted for.

use crate::matching::candidate::Candidate;
use crate::matching::gist::{Gist, Term};
use crate::matching::intent::{Family, wording_words};
use crate::matching::likeness::Text;
use crate::matching::thesaurus::Class;
use crate::matching::vocabulary::Words;
use crate::snapshot::NodeId;
use crate::text::{self, pattern};

use super::{Ground, Kind, ground};

/// How an element's title differs from the words sought.
struct Rewording<'a> {
    sought: &'a Gist,
    lost: Vec<&'a Term>,
    gained: Vec<&'a Term>,
    kept: Vec<&'a Term>,
}

impl Rewording<'_> {
    /// One known meaning for another: "Billing email" and "Billing address".
    fn is_a_swap(&self) -> bool {
        let has = |terms: &[&Term], is_sort: bool| {
            terms
                .iter()
                .any(|term| term.class.is_some_and(|class| (class == Class::Sort) == is_sort))
        };
        [true, false]
            .into_iter()
            .any(|is_sort| has(&self.lost, is_sort) && has(&self.gained, is_sort))
    }
}

impl Candidate<'_> {
    pub(super) fn by_meaning(&self) -> Option<Ground> {
        let (intent, old) = (self.case.intent, self.case.sighting.map(|each| &each.element.look));
        // For a button, another role as well as other words is too much change.
        let role = old.map(|old| &*old.role).or(intent.role()).filter(|role| !role.is_empty());
        // A combobox's open list has its label too.
        let is_popup = self.look.role == "listbox" && self.look.tag != "select";
        let is_of_role =
            role == Some(&self.look.role) || !is_popup && (role.is_none() || self.takes_a_value());
        let is_control = self.takes_a_value() || self.family() == Family::Pressable;
        if intent.purpose.is_assertion() || intent.is_list || !is_control || !is_of_role {
            return None;
        }
        let title = self.gist(&self.title());
        let grounds =
            self.meanings().into_iter().filter_map(|sought| self.against(&sought, &title));
        grounds
            .max_by_key(|ground| ground.kind)
            .filter(|_| old.is_some() || !self.is_on_every_page())
    }

    fn takes_a_value(&self) -> bool {
        matches!(self.family(), Family::Field | Family::Tickable)
    }

    pub fn gist(&self, words: &Words) -> Gist {
        Gist::of(words, self.takes_a_value())
    }

    /// A footer's form and a menu's links share words with what any page loses.
    fn is_on_every_page(&self) -> bool {
        let page = self.case.painter.page;
        let is_aside =
            |above: NodeId| matches!(&*page[above].role, "contentinfo" | "complementary");
        page.ancestors(self.id).any(is_aside)
            || self.look.role == "link"
                && self.case.intent.role().is_none()
                && self.is_in_page_frame()
    }

    /// What the old element read, or else what the locator calls it.
    fn meanings(&self) -> Vec<Gist> {
        let intent = self.case.intent;
        let recorded = self.case.sighting.map(|old| Words::of(old.element.look.title()));
        let recorded = recorded.filter(|title| !title.is_empty());
        let own = intent.subject().wording().map_or_else(|| intent.subject_words(), wording_words);
        let mut all = vec![self.gist(recorded.as_ref().unwrap_or(&own))];
        // A placeholder may be a mere example, and then the variable says more.
        if recorded.is_none() && (all[0].terms.is_empty() || self.has_lost_its_hint(&all[0])) {
            all.extend(intent.names.iter().map(|name| self.gist(&Words::of_name(name))));
        }
        all.retain(|gist| gist.terms.iter().any(|term| text::has_letters(&term.word)));
        all
    }

    fn has_lost_its_hint(&self, sought: &Gist) -> bool {
        let was_hint = match self.case.sighting.map(|old| &old.element.look) {
            Some(old) => old.title() == old.hint,
            None => {
                sought.is_prompt
                    || pattern!(r"getByPlaceholder|\[@?placeholder")
                        .is_match(&self.case.intent.sought)
            }
        };
        was_hint && self.family() == Family::Field && self.look.hint.is_empty()
    }

    fn against(&self, sought: &Gist, title: &Gist) -> Option<Ground> {
        let change = Rewording {
            sought,
            lost: sought.without(title),
            gained: title.without(sought),
            kept: sought.terms.iter().filter(|term| title.terms.contains(term)).collect(),
        };
        if title.qualifies(sought) || title.is_turned_round(sought) {
            return None;
        }
        if change.lost.is_empty() && change.gained.is_empty() {
            return ground(Kind::Paraphrase, "it says the same in other words");
        }
        if self.title().hazard().is_some() {
            return None;
        }
        let reason = self.by_job(&change).or_else(|| {
            let explained = || self.by_own_name(&change).or_else(|| self.by_shared_words(&change));
            (!change.is_a_swap()).then(explained)?
        });
        ground(Kind::Echo, reason?)
    }

    /// A page's one search field, and the one button of a search or sign-in form, need no words.
    fn by_job(&self, change: &Rewording) -> Option<&'static str> {
        let job = self.job().filter(|job| change.sought.has(job))?;
        let says_nothing_else = change
            .gained
            .iter()
            .all(|term| term.class.is_none() || matches!(&*term.word, "next" | "send"));
        let is_all_sought =
            change.sought.terms.iter().all(|term| term.word == job || term.word == "send");
        let (is_it, reason) = match self.takes_a_value() {
            true => {
                (is_all_sought || !self.is_in_page_frame(), "it is the page's only search field")
            }
            // "Sign in with Google" is another way to sign in.
            false => (
                is_all_sought && change.kept.is_empty(),
                "it is the only button that submits such a form",
            ),
        };
        (is_it && says_nothing_else).then_some(reason)
    }

    /// Its id, name or test id says what was sought, and at most the page's topic besides.
    fn by_own_name(&self, change: &Rewording) -> Option<&'static str> {
        let says_it = |name: &Gist| {
            change.sought.is_within(name)
                && name.without(change.sought).iter().all(|term| self.is_topic(term))
        };
        // A number only counts fields, and more words in the title narrow it down.
        let is_numbered = change.sought.terms.iter().any(|term| !text::has_letters(&term.word));
        let is_doubtful = change.lost.is_empty() || is_numbered && change.kept.is_empty();
        (!is_doubtful && self.names().iter().any(says_it))
            .then_some("its markup is still named after the words sought")
    }

    fn by_shared_words(&self, change: &Rewording) -> Option<&'static str> {
        let is_sort = |term: &Term| self.takes_a_value() && term.class == Some(Class::Sort);
        let is_telling = |term: &&Term| !is_sort(term) && text::has_letters(&term.word);
        let kept: Vec<&Term> = change.kept.iter().copied().filter(is_telling).collect();
        if kept.is_empty() {
            return None;
        }
        let (names, around) = (self.names(), self.gist(&self.words_around()));
        // `refund-17-edit` has the words of `edit-17`, and is for something else.
        let is_plain = |name: &&Gist| {
            name.without(change.sought)
                .iter()
                .all(|term| change.gained.contains(term) || self.is_topic(term))
        };
        let is_named =
            |term: &Term| names.iter().filter(is_plain).any(|name| name.terms.contains(term));
        let is_still_said = |term: &&Term| {
            // "Billing" may move from a label to its heading, but "Save draft" is never "Save".
            let may_move = matches!(term.class, None | Some(Class::Thing))
                || self.takes_a_value() && term.class == Some(Class::Qualifier);
            let is_around =
                may_move && around.terms.contains(term) && text::has_letters(&term.word);
            is_sort(term) || is_named(term) || is_around || self.is_topic(term)
        };
        let is_harmless = |term: &&Term| is_sort(term) || self.is_topic(term);
        let keeps_all = change.lost.iter().all(is_still_said);
        // One word for another is not explained by both being somewhere on the page.
        if keeps_all
            && (change.gained.is_empty()
                || change.lost.is_empty() && change.gained.iter().all(is_harmless))
        {
            return Some("its wording differs only by words that go without saying there");
        }
        if !self.takes_a_value() {
            return None;
        }
        if keeps_all && names.iter().any(|name| name.is_within(change.sought)) {
            return Some("its name or placeholder still says what was sought");
        }
        let is_hintless = self.has_lost_its_hint(change.sought);
        let is_in_place = self.case.sighting.is_some_and(|old| {
            old.element.look.role == self.look.role && self.is_placed_like(&old.element)
        });
        let is_sole = || {
            let others = self.other_fields();
            let is_own = |term: &&Term| {
                Words::of(&term.word).are_specific()
                    && !others.iter().any(|other| other.gist(&other.title()).terms.contains(term))
            };
            let has_no_hints = others.iter().all(|other| other.look.hint.is_empty());
            (is_in_place || is_hintless && has_no_hints)
                && kept.iter().any(is_own)
                && change.lost.iter().all(|term| term.class != Some(Class::Qualifier))
        };
        match () {
            () if is_hintless && keeps_all => {
                Some("its placeholder is gone, and its label says the same")
            }
            () => {
                is_sole().then_some("it is the only field whose label keeps a word of the old one")
            }
        }
    }

    /// Its id, name, test id and placeholder, with the numbers that a baseline leaves out.
    fn names(&self) -> Vec<Gist> {
        let attributes = ["id", "name", self.case.painter.test_id_attribute];
        let names = attributes.into_iter().filter_map(|name| self.node().attribute(name));
        let hint = self.look.wordings(Text::Counts).into_iter().skip(1);
        names.map(Words::of_name).chain(hint).map(|words| self.gist(&words)).collect()
    }

    /// What the whole page is about, or the form: `#login-email` is the "Email" of a sign-in form.
    fn is_topic(&self, term: &Term) -> bool {
        let page = self.case.painter.page;
        let mut headings = page.ids().filter(|id| page[*id].tag == "h1");
        let is_heading = |id: NodeId| self.gist(&Words::of(&page.text(id))).terms.contains(term);
        self.form_job() == Some(&term.word)
            || term.word == "send" && self.is_the_submit()
            || matches!(term.class, None | Some(Class::Thing))
                && text::has_letters(&term.word)
                && headings.any(is_heading)
    }
}
