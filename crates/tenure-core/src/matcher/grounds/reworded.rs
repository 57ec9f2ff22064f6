//! Whether an element says in other words what the old one said.

use super::accounted::Rewording;
use super::{Ground, Kind, ground};
use crate::dom::NodeId;
use crate::locator::anatomy::Trait;
use crate::matcher::candidate::Candidate;
use crate::matcher::gist::Gist;
use crate::matcher::intent::{Family, wording_words};
use crate::matcher::vocabulary::Words;
use crate::text::{self, pattern};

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
        let named = || {
            let own = self.gist(&intent.subject_words());
            let change = Rewording::of(&own, &title);
            let is_plain =
                !title.qualifies(&own) && !change.is_a_swap() && self.title().hazard().is_none();
            ground(Kind::Echo, self.by_own_name(&change).filter(|_| is_plain)?)
        };
        let best =
            grounds.max_by_key(|ground| ground.kind).or_else(named).or_else(|| self.by_tag());
        best.filter(|_| old.is_some() || !self.is_on_every_page())
    }

    /// `textarea[placeholder=…]`, on a page that has no placeholders and one `<textarea>`.
    fn by_tag(&self) -> Option<Ground> {
        let is_sought =
            self.case.intent.subject().traits().any(|asks| *asks == Trait::Tag("textarea".into()));
        let is_sole = || {
            self.other_fields()
                .iter()
                .all(|other| other.look.tag != "textarea" && other.look.hint.is_empty())
        };
        let is_it = is_sought
            && self.look.tag == "textarea"
            && self.has_lost_its_hint(&Gist::default())
            && is_sole();
        ground(Kind::Echo, "the placeholders are gone, and it is the only <textarea>")
            .filter(|_| is_it)
    }

    pub(super) fn takes_a_value(&self) -> bool {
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
            let example = intent.subject().wording().and_then(|text| text.literal());
            let is_an_address = example.is_some_and(|text| pattern!(r"\S@\S+\.\w").is_match(text));
            all.extend(is_an_address.then(|| self.gist(&Words::of("email"))));
        }
        all.retain(|gist| gist.terms.iter().any(|term| text::has_letters(&term.word)));
        all
    }

    pub(super) fn has_lost_its_hint(&self, sought: &Gist) -> bool {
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
        let change = Rewording::of(sought, title);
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
}
