//! The reasons to take an element for the one sought. Each is something specific that persists.

use super::candidate::Candidate;
use super::intent::{Family, Purpose, trait_words, wording_words};
use super::portrait::{is_identifier, mark_words, split};
use super::relax::{Loosening, Relaxation};
use super::sighting::Sighting;
use super::vocabulary::Words;
use crate::locator::anatomy::Trait;
use crate::text::{pattern, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It stands where the recorded element stood, and neither has words of its own.
    Place,
    /// It has a class or a form that only the recorded element had.
    Trace,
    /// The selector's or the variable's words name it.
    Name,
    /// It opens the section that the old one opened.
    Disclosure,
    Wording,
    /// It has the id, name, test id or address that only the recorded element had.
    Identifier,
    /// The old locator finds it once a fragment that says nothing about it is dropped.
    Relaxed,
}

impl Kind {
    /// How sure it makes a repair, before likeness is counted.
    pub fn weight(self) -> f64 {
        match self {
            Kind::Relaxed | Kind::Identifier => 0.92,
            Kind::Wording => 0.88,
            Kind::Name => 0.76,
            Kind::Disclosure | Kind::Trace => 0.7,
            Kind::Place => 0.62,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Ground {
    pub kind: Kind,
    pub reason: String,
}

fn ground(kind: Kind, reason: impl Into<String>) -> Option<Ground> {
    Some(Ground { kind, reason: reason.into() })
}

fn spelled(mark: &str) -> String {
    match split(mark) {
        ("to", address) => format!("the address {address}"),
        ("submits", _) => "the same form to submit".to_owned(),
        ("options", _) => "the same options".to_owned(),
        ("testid", value) => format!("the test id {value}"),
        (kind, value) => format!("the {kind} {value}"),
    }
}

impl Candidate<'_> {
    /// Those that need no relaxation, the strongest first.
    pub fn grounds(&self) -> Vec<Ground> {
        let intent = self.case.intent;
        let mut all = Vec::new();
        // No name stands for a state or a position, though a recorded element can for an action.
        let is_qualified = intent.is_qualified();
        if let Some(sighting) = self.case.sighting.filter(|_| {
            !is_qualified || !intent.purpose.is_assertion() && intent.purpose != Purpose::State
        }) {
            all.extend([
                self.by_mark(sighting),
                self.by_recorded_wording(sighting),
                self.by_place(sighting),
            ]);
        }
        if !is_qualified {
            all.extend([self.by_wording(), self.by_name(), self.by_option(), self.by_disclosure()]);
        }
        let mut all: Vec<Ground> = all.into_iter().flatten().collect();
        all.sort_by_key(|ground| std::cmp::Reverse(ground.kind));
        all
    }

    fn by_mark(&self, sighting: &Sighting) -> Option<Ground> {
        let was_on_rival =
            |mark: &String| sighting.rivals.iter().any(|rival| rival.look.marks.contains(mark));
        let mut identifiers = sighting.distinct.iter().filter(|mark| is_identifier(mark));
        let kept = identifiers.find_map(|old| {
            let is_respelled = |new: &String| {
                split(old).0 != "to"
                    && split(new).0 != "to"
                    && mark_words(old).spell(&mark_words(new))
                    && !was_on_rival(new)
            };
            // A link may have become a form's button.
            let posts_there = |new: &String| {
                split(old).0 == "to" && new.strip_prefix("submits=") == Some(split(old).1)
            };
            self.look.marks.iter().find(|new| {
                *new == old || posts_there(new) || is_identifier(new) && is_respelled(new)
            })
        });
        if let Some(mark) = kept {
            return ground(
                Kind::Identifier,
                format!("it has {}, like the recorded element", spelled(mark)),
            );
        }
        let old = &sighting.element.look;
        let old_words: Words = old.wordings(self.case.intent.purpose.text()).into_iter().collect();
        let is_related = old_words.is_empty()
            || self.wordings.is_empty()
            || self.wordings.iter().any(|new| new.overlap(&old_words));
        // A colour or a size may be on one element alone, and pass to whatever takes its place.
        let tells = |mark: &&String| match split(mark).0 {
            "submits" | "options" => true,
            "to" => false,
            "class" if pattern!("^(bg|text|border)-").is_match(split(mark).1) => false,
            "role" => is_related,
            "type" => matches!(split(mark).1, "password" | "email" | "search" | "file"),
            _ => {
                mark_words(mark).are_telling()
                    && (is_related || mark_words(mark).overlap(&old_words))
            }
        };
        let mark = sighting.distinct.intersection(&self.look.marks).find(tells)?;
        ground(
            Kind::Trace,
            format!("it has {}, which only the recorded element had", spelled(mark)),
        )
    }

    fn by_recorded_wording(&self, sighting: &Sighting) -> Option<Ground> {
        let (old, text) = (&sighting.element.look, self.case.intent.purpose.text());
        // A shared placeholder or title is nothing beside different labels.
        let main = old
            .wordings(text)
            .into_iter()
            .take(if old.hint.is_empty() || old.title() == old.hint { 3 } else { 1 });
        let is_same = main.into_iter().any(|old| self.wordings.iter().any(|new| old.say(new)));
        let is_symbol = !old.text.is_empty()
            && Words::of(&old.text).is_empty()
            && !old.text.contains('…')
            && (&old.text, &old.name) == (&self.look.text, &self.look.name);
        let is_kept = is_same || is_symbol && self.case.intent.purpose != Purpose::Text;
        let what = if self.case.intent.purpose == Purpose::Text { "label" } else { "wording" };
        ground(Kind::Wording, format!("it has the recorded element's {what}"))
            .filter(|_| is_kept && !self.case.intent.is_list)
    }

    fn by_place(&self, sighting: &Sighting) -> Option<Ground> {
        let (old, intent) = (&sighting.element, self.case.intent);
        let is_wordless = intent.is_list || old.look.wordings(intent.purpose.text()).is_empty();
        let is_prose =
            |role: &str| matches!(role, "" | "paragraph" | "status" | "strong" | "emphasis");
        let is_same_kind = old.look.role == self.look.role
            || is_prose(&old.look.role) && is_prose(&self.look.role);
        // Nothing would show that the wrong control was pressed.
        if !is_wordless || !is_same_kind || intent.purpose == Purpose::Point {
            return None;
        }
        let new = self.portrait();
        let is_beside = old.before == new.before
            && (old.after == new.after
                || intent.is_list
                || !old.before.is_empty() && intent.purpose.is_assertion());
        let is_within = old.containers.first().is_some_and(|mark| new.containers.contains(mark))
            || old.section == new.section;
        ground(Kind::Place, "it stands where the recorded element stood")
            .filter(|_| is_beside && is_within)
    }

    fn by_wording(&self) -> Option<Ground> {
        let intent = self.case.intent;
        let sought = intent.subject().wording()?;
        let (words, shown) = (wording_words(sought), sought.phrase());
        let all = self.look.wordings(super::likeness::Text::Counts);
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
        let of_step = |step: &crate::locator::anatomy::Step| -> Vec<Words> {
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

    fn by_name(&self) -> Option<Ground> {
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

    fn by_option(&self) -> Option<Ground> {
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

    fn by_disclosure(&self) -> Option<Ground> {
        let (intent, page) = (self.case.intent, self.case.painter.page);
        let discloses = |id: usize| {
            page[id].tag == "summary"
                || page[id].attribute("aria-expanded").is_some()
                    && page[id].attribute("aria-haspopup").is_none()
        };
        let words = intent.subject_words();
        let is_toggle = !words.is_empty()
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

    /// Whether all that a relaxation gave up either said nothing, or is still true in other words.
    pub fn bears_out(&self, relaxation: &Relaxation) -> Option<Ground> {
        let intent = self.case.intent;
        let last = intent.steps.len() - 1;
        let on_subject = || relaxation.loosenings.iter().filter(|each| each.step == last);
        let is_kept = |asks: &&Trait| {
            !on_subject().any(|each| !each.is_respelling && each.lost.contains(asks))
        };
        let kept: Words = intent.subject().traits().filter(is_kept).map(trait_words).collect();
        let is_specific_after = |step: usize| {
            let later = intent.steps.iter().enumerate().skip(step + 1);
            let mut left =
                later.flat_map(|(index, later)| later.traits().map(move |asks| (index, asks)));
            left.any(|(index, asks)| {
                let is_lost = relaxation.loosenings.iter().any(|each| {
                    each.step == index && !each.is_respelling && each.lost.contains(asks)
                });
                !is_lost && trait_words(asks).are_specific()
            })
        };
        let holds = |each: &Loosening| {
            let mut lost = each.lost.iter();
            if each.is_respelling
                && matches!(each.lost[..], [Trait::Mark { .. }])
                && each.step != last
            {
                true
            } else if each.step == last {
                lost.all(|asks| self.outlives(asks, each, &kept))
            } else {
                lost.all(|asks| self.outlives_scope(asks, each.step, is_specific_after(each.step)))
            }
        };
        // With a step gone, a bare tag is any tag of its kind.
        let lost_words: Words = relaxation
            .loosenings
            .iter()
            .filter(|each| each.is_whole)
            .flat_map(|each| &each.lost)
            .map(trait_words)
            .collect();
        let is_adrift = !kept.are_telling()
            && lost_words.are_telling()
            && !lost_words.overlap(&self.own_words())
            && !self.is_anchored(relaxation);
        let what: Vec<&str> = relaxation.loosenings.iter().map(|each| each.what.as_str()).collect();
        let reason = format!(
            "the rest of the locator still finds it; it is no longer {}",
            what.join(" or ")
        );
        let reason = reason
            .replace("no longer `", "no longer matched by `")
            .replace("it is no longer the", "it no longer has the");
        ground(Kind::Relaxed, reason)
            .filter(|_| relaxation.loosenings.iter().all(holds) && !is_adrift)
    }

    /// Whether the step just before a bare subject is still there.
    fn is_anchored(&self, relaxation: &Relaxation) -> bool {
        let parent = self.case.intent.steps.len().saturating_sub(2);
        !relaxation.loosenings.iter().any(|each| each.is_whole && each.step == parent)
    }

    fn outlives(&self, asks: &Trait, loosening: &Loosening, kept: &Words) -> bool {
        let intent = self.case.intent;
        let keeps_identifier = intent.subject().traits().any(|each| match each {
            Trait::Mark { attribute, value } => {
                attribute != "class"
                    && attribute != "type"
                    && self.node().attribute(attribute) == Some(value)
            }
            _ => false,
        });
        match asks {
            Trait::Tag(_) if keeps_identifier => true,
            // A loose name finds "Delete account" among the buttons once the "Delete" link is gone.
            Trait::Role(_) | Trait::Level | Trait::Tag(_)
                if intent.subject().wording().is_some() =>
            {
                let words = intent.subject().wording().map(wording_words).unwrap_or_default();
                let recorded =
                    self.case.sighting.map(|sighting| Words::of(sighting.element.look.title()));
                let all = self.look.wordings(super::likeness::Text::Counts);
                let is_same = all
                    .iter()
                    .any(|own| words.say(own) || recorded.as_ref().is_some_and(|old| old.say(own)));
                let has_class = intent.subject().traits().any(|asks| {
                    matches!(asks, Trait::Mark { .. })
                        && !loosening.lost.contains(asks)
                        && trait_words(asks).are_telling()
                });
                let is_kin = !matches!(asks, Trait::Tag(tag) if !self.is_kin_of(tag));
                match self.family() {
                    Family::Heading if is_kin => {
                        is_same
                            || self
                                .title()
                                .cuts()
                                .any(|(start, _)| start.say(&words) && words.iter().count() > 1)
                    }
                    // A row holds more than the text that picks it.
                    Family::Other => {
                        has_class
                            || is_kin && !matches!(asks, Trait::Level)
                            || is_same && !intent.purpose.is_assertion()
                    }
                    _ => is_same && (is_kin || has_class || !intent.purpose.is_assertion()),
                }
            }
            Trait::Tag(_) if !kept.is_empty() && intent.purpose != Purpose::Point => true,
            Trait::Tag(tag) if !kept.are_telling() => {
                self.is_kin_of(tag) && self.family() != Family::Pressable
                    || intent.subject().traits().any(|asks| matches!(asks, Trait::Mark { .. }))
                        && self.by_name().is_some()
            }
            Trait::Role(_) if loosening.is_respelling => kept.are_telling(),
            Trait::Mark { .. } if loosening.is_respelling => {
                let words = trait_words(asks);
                !words.has_number()
                    || self
                        .wordings
                        .iter()
                        .any(|own| own.overlap(&words) || own.overlap(&intent.name_words()))
            }
            Trait::Mark { .. } => {
                let own = self.own_words();
                kept.are_telling()
                    && trait_words(asks)
                        .telling()
                        .all(|word| own.contains(word) || kept.contains(word))
            }
            _ => true,
        }
    }

    /// Whether its tag is one that `tag` turns into when a page is rebuilt.
    fn is_kin_of(&self, tag: &str) -> bool {
        let kinds: [&[&str]; 4] = [
            &["h1", "h2", "h3", "h4", "h5", "h6"],
            &["td", "th"],
            &["ul", "ol"],
            &["a", "button", "input"],
        ];
        kinds.iter().any(|kind| kind.contains(&tag) && kind.contains(&&*self.look.tag))
            && self.family() != Family::Field
    }

    /// Whether a demand on something around the element can be given up.
    pub fn outlives_scope(&self, asks: &Trait, step: usize, is_specific: bool) -> bool {
        let (intent, page) = (self.case.intent, self.case.painter.page);
        let is_overlay = |words: &Words| {
            ["dialog", "alertdialog", "modal", "popup", "popover", "drawer"]
                .iter()
                .any(|word| words.contains(word))
        };
        let words = match asks {
            Trait::Tag(kind) | Trait::Role(kind) => Words::of(kind),
            _ => trait_words(asks),
        };
        let around: Words = [self.words_around(), self.own_words()].into_iter().collect();
        // If the dialog never opened, its button is not the one on the page behind.
        if is_overlay(&words) && !is_overlay(&around)
            || words.states().any(|state| !around.contains(state))
        {
            return false;
        }
        let (attribute, value) = match asks {
            Trait::Mark { attribute, value } => (attribute, value),
            Trait::Wording(text) | Trait::Content(Some(text)) => {
                let holder = self
                    .case
                    .painter
                    .record(self.id)
                    .map_or(page.ancestors(self.id).take(2).collect(), |record| vec![record]);
                return holder.into_iter().any(|above| text.is_match(&page.text(above)))
                    || words.iter().all(|word| around.contains(word)) && !words.is_empty();
            }
            Trait::Position | Trait::Condition | Trait::Content(None) => {
                return self.case.sighting.is_some();
            }
            _ => return true,
        };
        if words.telling().all(|word| around.contains(word)) {
            return true;
        }
        // The scope is gone without a trace. Another of its kind must not have taken its place.
        let is_sibling = |above: usize| {
            let others = page[above].attribute(attribute).unwrap_or_default().split_whitespace();
            others.filter(|other| other != value).any(|other| {
                !matches!(&**attribute, "id" | "class" | "data-testid")
                    || words.overlap(&Words::of_name(other))
            })
        };
        let is_name = matches!(&**attribute, "id" | "class" | "data-testid") && !words.has_number();
        if let Some(sighting) = self.case.sighting {
            let is_placed = self.is_placed_like(&sighting.element);
            let has_sibling = || page.ancestors(self.id).any(is_sibling);
            return is_placed && is_name
                || (is_placed || is_specific && !intent.purpose.is_assertion()) && !has_sibling();
        }
        // That a text is inside this scope is the claim, and another id may be its counterpart.
        let has_other_id = |above: usize| {
            page[above].attribute("id").is_some_and(|id| Words::of_name(id).are_telling())
        };
        if intent.asserts_its_wording()
            || attribute == "id" && page.ancestors(self.id).take(4).any(has_other_id)
        {
            return false;
        }
        let is_meant = words.overlap(&Words::of(&intent.test_title))
            || words.overlap(&intent.name_words())
            || words.has_number();
        let has_other_names = intent.steps[step]
            .traits()
            .any(|other| other != asks && trait_words(other).are_telling());
        let is_vouched = (is_specific || has_other_names) && !is_meant;
        is_vouched && !page.ancestors(self.id).any(is_sibling)
    }
}
