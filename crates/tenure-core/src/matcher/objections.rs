//! What speaks against an element, whatever speaks for it.

use super::candidate::Candidate;
use super::grounds::Kind;
use super::intent::{Family, Intent, Purpose, trait_words};
use super::likeness::{self, Text};
use super::marks::{is_identifier, mark_words, split};
use super::portrait::{Look, Portrait};
use super::sighting::{Sighting, page_of};
use super::vocabulary::Words;
use crate::dom::roles;
use crate::locator::anatomy::Trait;
use crate::text::{pattern, quoted, volatile};

type Objection = Option<String>;

fn unless(is_fine: bool, objection: impl Into<String>) -> Objection {
    (!is_fine).then(|| objection.into())
}

impl Candidate<'_> {
    /// `kind` is that of its strongest ground.
    pub fn objection(&self, kind: Kind) -> Objection {
        let recorded = |sighting: &Sighting| {
            self.stood_beside(sighting)
                .or_else(|| self.other_record(sighting, kind))
                .or_else(|| self.other_form(sighting, kind))
                .or_else(|| self.other_wording(sighting, kind))
                .or_else(|| self.lost_a_class(sighting, kind))
                .or_else(|| self.other_place(sighting, kind))
        };
        self.forbidden()
            .or_else(|| self.case.sighting.and_then(recorded))
            .or_else(|| self.other_family(kind))
            .or_else(|| self.is_no_button(kind))
            .or_else(|| self.hazard(kind))
            .or_else(|| self.other_state())
            .or_else(|| self.only_holds_them())
            .or_else(|| self.other_scope(kind))
            .or_else(|| self.taken(kind))
    }

    /// Those that need no ground, for an element that a repair finds at another of its uses.
    pub fn groundless_objection(&self) -> Objection {
        // A label that reads "DELETE" in one row and "GET" in another is no control.
        let hazard = self
            .hazard(Kind::Relaxed)
            .filter(|_| self.case.sighting.is_some() || roles::is_control(&self.look.role));
        self.forbidden().or(hazard).or_else(|| self.stood_beside(self.case.sighting?)).or_else(
            || {
                let sighting = self.case.sighting?;
                let grounds = self.grounds();
                self.other_wording(
                    sighting,
                    grounds.first().map_or(Kind::Relaxed, |ground| ground.kind),
                )
            },
        )
    }

    /// Those that hold whatever its wording, for an element that a model or an agent points at.
    pub fn advised_objection(&self) -> Objection {
        let kind = Kind::Paraphrase;
        let recorded = |sighting: &Sighting| {
            self.stood_beside(sighting)
                .or_else(|| self.other_record(sighting, Kind::Name))
                .or_else(|| self.other_form(sighting, kind))
        };
        self.forbidden()
            .or_else(|| self.hazard(kind))
            .or_else(|| self.case.sighting.and_then(recorded))
            .or_else(|| self.other_state())
            .or_else(|| self.taken(kind))
    }

    fn forbidden(&self) -> Objection {
        self.avoided().map(|anchor| format!("{} is never to be touched", quoted(anchor)))
    }

    fn stood_beside(&self, sighting: &Sighting) -> Objection {
        let text = self.case.intent.purpose.text();
        let own = likeness::of_portraits(&sighting.element, self.portrait(), text);
        let has_mark_of = |rival: &Portrait| {
            let mut marks =
                rival.look.marks.iter().filter(|mark| matches!(split(mark).0, "id" | "testid"));
            marks.any(|mark| {
                self.look.marks.contains(mark) && !sighting.element.look.marks.contains(mark)
            }) && rival.look.title() == self.look.title()
        };
        let is_elsewhere = |rival: &Portrait| {
            let (page, title) = (self.case.painter.page, rival.look.title());
            let is_it = |id: usize| page[id].role == rival.look.role && page.label(id) == title;
            self.family() == Family::Field
                && title != self.look.title()
                && !title.is_empty()
                && page.ids().any(is_it)
        };
        let is_rival = sighting.rivals.iter().any(|rival| {
            let theirs = likeness::of_portraits(rival, self.portrait(), text);
            // A rival with little to it resembles anything, so it must also look more alike.
            let looks_it = likeness::of_looks(&rival.look, &self.look, text)
                >= likeness::of_looks(&sighting.element.look, &self.look, text);
            has_mark_of(rival)
                || theirs > own
                    && !is_elsewhere(rival)
                    && looks_it
                    && rival.look.wordings(text).is_empty() == self.wordings.is_empty()
        });
        unless(!is_rival, "it already stood beside the recorded element")
    }

    fn other_record(&self, sighting: &Sighting, kind: Kind) -> Objection {
        let (painter, old) = (self.case.painter, &sighting.element);
        if old.record.is_empty() || kind == Kind::Relaxed || self.case.intent.is_list {
            return None;
        }
        // Where a working step already picks the record, its title may well be new.
        let is_keyed = self.case.intent.steps[..self.case.working_steps]
            .iter()
            .any(|step| step.wording().is_some());
        let has_twin = sighting.rivals.iter().any(|rival| rival.look.title() == old.look.title());
        let is_same = match painter.record(self.id) {
            Some(record) => painter.page.subtree(record).take(200).any(|inner| {
                painter.page[inner].is_text()
                    && painter.lasting(&painter.page[inner].name) == old.record
            }),
            None => {
                !has_twin
                    || self.portrait().section == old.record
                    || self.portrait().before == old.record
            }
        };
        let is_told_apart = !has_twin
            && (kind == Kind::Identifier
                || (kind == Kind::Wording || kind.is_reworded())
                    && Words::of(old.look.title()).are_specific());
        unless(
            is_same || is_keyed || is_told_apart,
            format!("it is not in the row of {}", quoted(&old.record)),
        )
    }

    fn other_form(&self, sighting: &Sighting, kind: Kind) -> Objection {
        let parts = |look: &Look| -> Option<Vec<String>> {
            let form = look.marks.iter().find_map(|mark| mark.strip_prefix("submits="))?;
            Some(form.split(',').map(str::to_owned).collect())
        };
        let (old, new) = (parts(&sighting.element.look)?, parts(&self.look)?);
        // A rebuilt form may well rename its fields, as long as it has no address to differ by.
        let has_address = |parts: &[String]| parts[0].starts_with('/');
        let is_other =
            has_address(&old) && has_address(&new) && !old.iter().any(|part| new.contains(part));
        unless(!is_other || kind >= Kind::Identifier, "it submits another form")
    }

    fn other_wording(&self, sighting: &Sighting, kind: Kind) -> Objection {
        let (old, text) = (&sighting.element.look, self.case.intent.purpose.text());
        let (was, is) = (old.wordings(text), &self.wordings);
        let reads = format!("it reads {}, not {}", quoted(self.look.title()), quoted(old.title()));
        if kind == Kind::Place {
            // The place is all there is to go by, so anything else that differs decides.
            return unless(volatile::masked(&old.text) == volatile::masked(&self.look.text), reads);
        }
        let (Some(first), Some(title)) = (was.first(), is.first()) else { return None };
        if was.iter().any(|old| is.iter().any(|new| old.say(new)))
            || kind == Kind::Disclosure
            || self.case.intent.is_list
        {
            return None;
        }
        let has_other_identifier = old
            .marks
            .iter()
            .filter(|mark| is_identifier(mark) || mark.starts_with("value="))
            .any(|mark| {
                let mut like = self
                    .look
                    .marks
                    .iter()
                    .filter(|other| split(other).0 == split(mark).0)
                    .peekable();
                like.peek().is_some()
                    && !like
                        .any(|other| other == mark || mark_words(mark).spell(&mark_words(other)))
            });
        let is_fine = match kind {
            _ if first.oppose(title) => false,
            // `#send-test` is no respelling of `#send` if it reads "Send test".
            Kind::Identifier => {
                !self.gist(title).qualifies(&self.gist(first))
                    || sighting
                        .distinct
                        .intersection(&self.look.marks)
                        .any(|mark| is_identifier(mark))
                    || self.vouched_for().is_some()
            }
            Kind::Paraphrase => true,
            Kind::Echo => !has_other_identifier || self.gist(first).overlaps(&self.gist(title)),
            Kind::Trace if self.may_be_a_successor(sighting) => false,
            _ if self.case.intent.purpose == Purpose::Presence && kind != Kind::Relaxed => false,
            Kind::Relaxed => !has_other_identifier,
            Kind::Name => !has_other_identifier || first.overlap(title) && !title.extend(first),
            _ => !has_other_identifier && !title.extend(first),
        };
        unless(is_fine, reads)
    }

    /// "Export PDF" inherits the place and the classes of "Export CSV", so they do not show that a
    /// clicked control was only reworded. Being the form's one submit button does.
    fn may_be_a_successor(&self, sighting: &Sighting) -> bool {
        let mut kept = sighting.distinct.intersection(&self.look.marks);
        self.case.intent.purpose == Purpose::Point
            && self.case.layout().is_some()
            && !kept.any(|mark| split(mark).0 == "submits")
    }

    /// `.overdue` no longer matching an element that is otherwise the same may be the very bug.
    fn lost_a_class(&self, sighting: &Sighting, kind: Kind) -> Objection {
        let intent = self.case.intent;
        if kind == Kind::Relaxed || !intent.purpose.is_assertion() {
            return None;
        }
        let own = self.own_words();
        let marks = || {
            intent.subject().traits().filter_map(|asks| match asks {
                Trait::Mark { attribute, value } => {
                    Some((attribute.as_str(), value.as_str(), asks))
                }
                _ => None,
            })
        };
        let is_name = |attribute: &str| {
            matches!(attribute, "id" | "name")
                || attribute.contains("test")
                || attribute == self.case.painter.test_id_attribute
        };
        let mut lost = marks().filter(|(attribute, _, asks)| {
            !is_name(attribute) && trait_words(asks).telling().any(|word| !own.contains(word))
        });
        let keeps_its_id = marks().any(|(attribute, value, _)| {
            is_name(attribute) && self.node().attribute(attribute) == Some(value)
        });
        let is_renamed = !self.look.marks.is_subset(&sighting.element.look.marks) && !keeps_its_id;
        let is_there = intent.purpose == Purpose::Presence || intent.is_list;
        let has_changed = lost.any(|(attribute, _, _)| match attribute {
            "class" => is_there && !is_renamed,
            _ => self.node().attribute(attribute).is_some() || is_there && !is_renamed,
        });
        unless(!has_changed, "it no longer has the class or attribute that the test asserts")
    }

    fn other_place(&self, sighting: &Sighting, kind: Kind) -> Objection {
        if !matches!(kind, Kind::Wording | Kind::Name | Kind::Trace) && !kind.is_reworded() {
            return None;
        }
        let (old, new) = (&sighting.element, self.portrait());
        let is_in_dialog =
            |containers: &[String]| containers.iter().any(|mark| mark.ends_with("dialog"));
        let shares_container = old
            .containers
            .iter()
            .any(|mark| new.containers.contains(mark) && !mark.starts_with("role="));
        let is_same_section = old.section == new.section;
        let has_twin = sighting
            .rivals
            .iter()
            .any(|rival| rival.look.title() == old.look.title() && rival.record == old.record);
        let has_left_dialog = is_in_dialog(&old.containers)
            && !self
                .words_around()
                .iter()
                .any(|word| matches!(word, "dialog" | "alertdialog" | "modal"));
        let is_other_page = sighting.page != page_of(self.case.painter);
        if self.case.intent.purpose.is_assertion()
            && !self.is_placed_like(old)
            && (kind == Kind::Wording || self.case.intent.asserts_its_wording())
        {
            return Some("it is in another part of the page than the recorded element".to_owned());
        }
        let is_astray = !is_same_section
            && (has_left_dialog || !shares_container && (has_twin || is_other_page));
        unless(!is_astray, "it is in another part of the app than the recorded element")
    }

    fn other_family(&self, kind: Kind) -> Objection {
        let intent = self.case.intent;
        let recorded = self
            .case
            .sighting
            .map(|sighting| Family::of(&sighting.element.look.role, &sighting.element.look.tag));
        let (old, new) = (recorded.or(intent.family()), self.family());
        let is_sure = matches!(kind, Kind::Relaxed | Kind::Identifier);
        let old_role =
            self.case.sighting.map(|sighting| &*sighting.element.look.role).or(intent.role());
        let page = self.case.painter.page;
        let holds_a_control =
            || page.subtree(self.id).any(|inner| Family::of_node(&page[inner]) != Family::Other);
        let is_fine = match old {
            _ if matches!(
                intent.purpose,
                Purpose::Type | Purpose::Select | Purpose::Tick | Purpose::Upload
            ) =>
            {
                true
            }
            Some(Family::Other) if intent.purpose == Purpose::Point => true,
            Some(Family::Other) => {
                is_sure
                    || new == Family::Other
                        && (intent.role().is_none() || old_role == Some(&self.look.role))
            }
            // A button that is gone is not the menu's link to the same place.
            Some(Family::Pressable)
                if self.case.sighting.is_none()
                    && self.look.role == "link"
                    && self.is_in_page_frame() =>
            {
                !intent.subject().traits().any(
                    |asks| matches!(asks, Trait::Role(kind) | Trait::Tag(kind) if kind == "button"),
                ) || self.case.working_steps > 0
            }
            Some(old) if old == new => true,
            // A heading that was clicked to open something has become the button that it acted as.
            Some(Family::Heading)
                if intent.purpose == Purpose::Point
                    && new == Family::Pressable
                    && kind == Kind::Wording
                    && self.covers_the_recorded_box() =>
            {
                true
            }
            Some(Family::Pressable) => {
                is_sure && intent.purpose == Purpose::Text
                    || kind == Kind::Identifier && new == Family::Other && !holds_a_control()
            }
            Some(_) => {
                is_sure && intent.purpose != Purpose::Presence
                    || kind == Kind::Relaxed && intent.subject().wording().is_none()
            }
            None => true,
        };
        unless(is_fine, "it is another kind of element")
    }

    /// The heading above `#login-btn` and the form around `#search-btn` have its words too.
    fn is_no_button(&self, kind: Kind) -> Objection {
        let (intent, page) = (self.case.intent, self.case.painter.page);
        if intent.purpose != Purpose::Point || self.case.sighting.is_some() {
            return None;
        }
        let says_button = |name: &str| pattern!("(?i)btn|button|link").is_match(name);
        let seeks_one = intent
            .subject()
            .traits()
            .any(|asks| matches!(asks, Trait::Mark { value, .. } if says_button(value)))
            && !self.look.marks.iter().any(|mark| says_button(mark));
        let is_other = match self.family() {
            Family::Heading => {
                seeks_one || kind == Kind::Name && intent.family() != Some(Family::Heading)
            }
            Family::Other => {
                (seeks_one || self.look.tag == "form" && intent.family().is_none())
                    && page.subtree(self.id).any(|inner| roles::is_control(&page[inner].role))
            }
            Family::Field => seeks_one,
            Family::Pressable | Family::Tickable => false,
        };
        unless(!is_other, "it is not a button or a link")
    }

    fn hazard(&self, kind: Kind) -> Objection {
        let intent = self.case.intent;
        if !matches!(intent.purpose, Purpose::Point | Purpose::Tick | Purpose::State) {
            return None;
        }
        let recorded = self
            .case
            .sighting
            .map(|sighting| sighting.element.look.wordings(Text::Counts))
            .unwrap_or_default();
        let mut meant = recorded.clone();
        if recorded.is_empty() {
            meant.extend([intent.subject_words(), intent.name_words()]);
            meant.extend(
                intent
                    .steps
                    .iter()
                    .rev()
                    .nth(1)
                    .map(|step| step.traits().map(trait_words).collect()),
            );
            meant.extend((kind == Kind::Relaxed).then(|| Words::of(&intent.test_title)));
            if intent.subject_words().oppose(&self.title()) {
                return Some(format!("it reads {}, the opposite", quoted(self.look.title())));
            }
        }
        let shown =
            if self.title().is_empty() { self.marks().into_iter().collect() } else { self.title() };
        let hazard = shown.hazard().filter(|_| self.look.text.len() < 60)?;
        unless(
            meant.iter().any(|words| words.hazard() == Some(hazard)),
            format!("it is a {hazard} control, and the test meant none"),
        )
    }

    fn other_state(&self) -> Objection {
        let intent = self.case.intent;
        let own = self.own_words();
        let mut asked = Intent::states(std::slice::from_ref(intent.subject()));
        // `#success-message` is a claim too, unless the recorded element read the same.
        let is_same =
            self.case.sighting.is_some_and(|sighting| sighting.element.look.text == self.look.text);
        if intent.purpose.is_assertion() && !is_same && intent.subject().wording().is_none() {
            asked.extend(intent.subject_words().states().map(str::to_owned));
        }
        if let Some(state) = asked.iter().find(|state| !own.contains(state)) {
            return Some(format!("the locator asks for {}, and it is not", quoted(state)));
        }
        let recorded =
            self.case.sighting.into_iter().flat_map(|sighting| &sighting.element.look.marks);
        let steps = intent.steps.iter().flat_map(|step| step.traits().map(trait_words));
        let known: Words = recorded
            .map(|mark| mark_words(mark))
            .chain(steps)
            .chain([intent.name_words()])
            .collect();
        let marks: Words = self
            .look
            .marks
            .iter()
            .filter(|mark| !mark.starts_with("to="))
            .map(|mark| mark_words(mark))
            .collect();
        let trouble = marks
            .troubles()
            .find(|_| known.troubles().next().is_none() && self.family() == Family::Other);
        trouble.map(|trouble| format!("it is marked as {}", quoted(trouble)))
    }

    /// A relaxation has been judged step by step. Any other ground skips the broken steps.
    fn other_scope(&self, kind: Kind) -> Objection {
        let intent = self.case.intent;
        let is_specific =
            intent.subject_words().are_specific() || !intent.subject_words().are_telling();
        let mut skipped = intent
            .steps
            .iter()
            .enumerate()
            .take(intent.steps.len() - 1)
            .skip(self.case.working_steps);
        let is_borrowed = |step: usize| {
            step + 2 == intent.steps.len()
                && !intent.subject_words().are_telling()
                && kind == Kind::Name
        };
        let holds = skipped.all(|(index, step)| {
            is_borrowed(index)
                || step.traits().all(|asks| self.outlives_scope(asks, index, is_specific))
        });
        unless(kind == Kind::Relaxed || holds, "it is not in the scope that the locator asks for")
    }

    /// `.results` is still there when there is no `.result`.
    fn only_holds_them(&self) -> Objection {
        let intent = self.case.intent;
        let is_holder_of = |class: &str| {
            let mut rests =
                self.look.marks.iter().filter_map(|mark| split(mark).1.strip_prefix(class));
            rests.any(|rest| {
                pattern!(r"(?i)^(e?s|e?s?[-_]*(container|wrapper|wrap|box))$").is_match(rest)
            })
        };
        let is_holder = intent.subject().traits().any(|asks| {
            matches!(asks, Trait::Mark { attribute, value } if attribute == "class" && is_holder_of(value) && !self.look.marks.contains(&format!("class={value}")))
        });
        unless(
            !is_holder || intent.purpose != Purpose::Presence && !intent.is_list,
            "it is what would hold the element",
        )
    }

    fn taken(&self, kind: Kind) -> Objection {
        let is_sure = self.case.sighting.is_some() && kind >= Kind::Wording
            || kind == Kind::Relaxed && self.case.intent.purpose.is_assertion();
        unless(
            is_sure || !self.case.taken.contains(&self.id),
            "another locator of the test finds it",
        )
    }
}
