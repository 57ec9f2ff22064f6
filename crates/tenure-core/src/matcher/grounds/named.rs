//! What the locator's own words say of an element.

use super::{Ground, Kind, ground};
use crate::dom::Node;
use crate::locator::anatomy::{Step, Trait};
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::{Family, Purpose, trait_words, wording_words};
use crate::matcher::likeness::Text;
use crate::matcher::marks::mark_words;
use crate::matcher::vocabulary::Words;
use crate::text::{pattern, quoted};

impl Candidate<'_> {
    pub(super) fn by_wording(&self) -> Option<Ground> {
        let intent = self.case.intent;
        let sought = intent.subject().wording()?;
        let (words, shown) = (wording_words(sought), sought.phrase());
        let all = self.look.wordings(Text::Counts);
        // In `.cart-item:has-text("Mug")`, the text alone would do for the catalogue's mug too.
        let marks = intent.subject().traits().filter(|asks| matches!(asks, Trait::Mark { .. }));
        let kind: Words = marks.map(trait_words).collect();
        let is_of_kind = || {
            let near: Words = [self.own_words(), self.words_around()].into_iter().collect();
            kind.telling().all(|word| near.contains(word))
        };
        if (intent.purpose.is_assertion() || !words.are_specific()) && !is_of_kind() {
            return None;
        }
        if all.iter().any(|own| words.say(own)) {
            return ground(Kind::Wording, format!("it still reads {shown}"));
        }
        if self.family() == Family::Other {
            return None;
        }
        let (painter, page) = (self.case.painter, self.case.painter.page);
        let section = page
            .parent(self.id)
            .filter(|_| self.family() == Family::Heading)
            .map(|parent| painter.marks(parent));
        let mut marks = self
            .marks()
            .into_iter()
            .chain(section.into_iter().flatten().map(|mark| mark_words(&mark)));
        if marks.any(|mark| words.spell(&mark)) && !self.title().extend(&words) {
            return ground(Kind::Name, format!("its markup is still named after {shown}"));
        }
        let names = intent.name_words();
        let is_explained = |own: &Words| {
            own.iter()
                .all(|word| words.contains(word) || word == "selected" || names.contains(word))
        };
        if self.title().extend(&words) && is_explained(&self.title()) && !names.is_empty() {
            return ground(
                Kind::Name,
                format!("it reads {shown} and what the locator's own name adds"),
            );
        }
        // "limit - Page size" became "limit", with "Page size" beside it.
        let row = page
            .ancestors(self.id)
            .take(5)
            .take_while(|above| {
                page.subtree(*above)
                    .filter(|inner| Family::of_node(&page[*inner]) == Family::Field)
                    .count()
                    == 1
            })
            .last();
        let beside = Words::of(&row.map(|row| page.text(row)).unwrap_or_default());
        let is_split = |own: &Words| {
            words.extend(own)
                && words.iter().all(|word| own.contains(word) || beside.contains(word))
        };
        ground(Kind::Name, format!("the words of {shown} are now on it and beside it"))
            .filter(|_| self.family() == Family::Field && all.iter().any(is_split))
    }

    /// The names in the selector, or failing those the names of what holds it.
    fn sought_names(&self) -> Vec<Words> {
        let intent = self.case.intent;
        let lost = intent.steps[self.case.working_steps..].iter().rev();
        let of_step = |step: &Step| -> Vec<Words> {
            let is_kind = |asks: &&Trait| matches!(asks, Trait::Mark { attribute, value } if attribute == "type" && value != "password");
            step.traits()
                .filter(|asks| !is_kind(asks))
                .map(trait_words)
                .filter(Words::are_telling)
                .collect()
        };
        match lost.take(2).map(of_step).find(|names| !names.is_empty()) {
            _ if intent.subject().wording().is_some() => Vec::new(),
            Some(names) => names,
            None => intent
                .names
                .iter()
                .map(|name| Words::of_name(name))
                .filter(Words::are_telling)
                .collect(),
        }
    }

    pub(super) fn by_name(&self) -> Option<Ground> {
        let (intent, names) = (self.case.intent, self.sought_names());
        let is_borrowed = !intent.subject_words().are_telling();
        if self.family() == Family::Other
            && (intent.purpose == Purpose::Point
                || is_borrowed && intent.family().is_some_and(|family| family != Family::Other))
        {
            return None;
        }
        // A menu has a link for every page that a test may expect to be on.
        if intent.purpose.is_assertion()
            && self.family() == Family::Pressable
            && self.look.tag == "a"
            && intent.family() != Some(Family::Pressable)
        {
            return None;
        }
        // The label beside a value reads like the value's id.
        let speaks = !intent.purpose.is_assertion() && intent.purpose != Purpose::State
            || self.family() != Family::Other && intent.purpose != Purpose::Text;
        let title = if speaks || intent.purpose == Purpose::Text {
            self.wordings.first().cloned()
        } else {
            None
        };
        let reads =
            |name: &Words| title.as_ref().is_some_and(|title| name.spell(title) || name.say(title));
        let is_marked = |name: &Words| {
            let is_doubtful = name.has_number()
                && !self
                    .wordings
                    .iter()
                    .any(|own| own.overlap(name) || own.overlap(&intent.name_words()));
            self.marks().iter().any(|mark| name.spell(mark))
                && !is_doubtful
                && !(speaks && self.title().extend(name) && !self.is_only_extended_by_names(name))
        };
        // `#orders_next` is the "Next" of something named "orders".
        let is_nested = |name: &Words| {
            name.cuts().any(|(outer, inner)| {
                let is_own = reads(&inner) && speaks
                    || self.look.role == "searchbox"
                        && inner.iter().all(|word| matches!(word, "search" | "filter"));
                is_own && outer.are_telling() && self.is_held_by(&outer)
            })
        };
        let name = names.iter().find(|name| reads(name) || is_marked(name) || is_nested(name))?;
        let own = self.own_words();
        let is_complete = names
            .iter()
            .all(|other| other.telling().all(|word| own.contains(word)) || other == name);
        ground(Kind::Name, "the locator's own words name it").filter(|_| is_complete)
    }

    /// `const street = page.locator('#f1')` is the field "Street", whatever became of `#f1`.
    pub(super) fn by_variable(&self) -> Option<Ground> {
        let intent = self.case.intent;
        let own = intent.subject_words();
        let names_it = |name: &Words| {
            // `save` may be short for `#save-as-new`.
            name.spell(&self.title())
                && !own.overlap(name)
                && (self.family() == Family::Field || name.are_specific())
        };
        // In `#billing-address`, one word says which of several.
        let is_open = own.telling().filter(|word| word.len() > 2).count() < 2
            && intent.subject().wording().is_none()
            && !intent.purpose.is_assertion()
            && self.family() != Family::Other;
        let is_named = is_open && intent.names.iter().any(|name| names_it(&Words::of_name(name)));
        ground(Kind::Name, "the variable that holds the locator names it").filter(|_| is_named)
    }

    /// An address is typed, and the page has one field for an address.
    pub(super) fn by_value(&self) -> Option<Ground> {
        let (intent, page) = (self.case.intent, self.case.painter.page);
        let is_address =
            intent.values.first().is_some_and(|value| pattern!(r"^\S+@\S+\.\w+$").is_match(value));
        let is_for_one = |node: &Node| node.attribute("type") == Some("email");
        let is_sole = is_for_one(self.node())
            && page.nodes.iter().filter(|node| is_for_one(node)).count() == 1;
        let is_plain = |words: Words| {
            words.telling().all(|word| {
                matches!(word, "email" | "mail" | "user" | "username" | "signin" | "account")
            })
        };
        let is_meant = intent.purpose == Purpose::Type
            && is_address
            && is_plain(intent.subject_words())
            && is_plain(self.title());
        ground(Kind::Name, "it is the only field for the e-mail address that is typed")
            .filter(|_| is_sole && is_meant)
    }

    fn is_held_by(&self, name: &Words) -> bool {
        let (painter, page) = (self.case.painter, self.case.painter.page);
        let mut marks = page.ancestors(self.id).flat_map(|above| painter.marks(above));
        marks.any(|mark| name.spell(&mark_words(&mark)))
    }

    fn is_only_extended_by_names(&self, name: &Words) -> bool {
        let names = self.case.intent.name_words();
        self.title()
            .iter()
            .all(|word| name.contains(word) || names.contains(word) || word == "selected")
    }

    pub(super) fn by_option(&self) -> Option<Ground> {
        let (intent, page) = (self.case.intent, self.case.painter.page);
        let value = intent.values.first().filter(|_| intent.purpose == Purpose::Select)?;
        let offers = page.subtree(self.id).any(|inner| {
            page[inner].attribute("value") == Some(value) || page[inner].name.trim() == value
        });
        let own = self.own_words();
        let names = self.sought_names();
        let is_named = names.iter().any(|name| name.overlap(&own))
            && self.title().telling().all(|word| names.iter().any(|name| name.contains(word)));
        ground(Kind::Name, format!("it offers {} and shares the locator's words", quoted(value)))
            .filter(|_| offers && is_named)
    }

    pub(super) fn by_disclosure(&self) -> Option<Ground> {
        let (intent, page) = (self.case.intent, self.case.painter.page);
        let discloses = |id: usize| {
            page[id].tag == "summary"
                || page[id].attribute("aria-expanded").is_some()
                    && page[id].attribute("aria-haspopup").is_none()
        };
        let words = intent.subject_words();
        let is_toggle = words.are_telling()
            && words.telling().all(|word| {
                matches!(
                    word,
                    "toggle" | "collapse" | "expand" | "expander" | "accordion" | "toggler"
                )
            });
        if !is_toggle || !discloses(self.id) || intent.purpose != Purpose::Point {
            return None;
        }
        let [scope] = self.case.scope else { return None };
        let is_sole = page.subtree(*scope).filter(|inner| discloses(*inner)).count() == 1;
        ground(Kind::Disclosure, "it is the only control that opens the same section")
            .filter(|_| is_sole)
    }
}
