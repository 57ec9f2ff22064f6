//! What an element shares with the one in the baseline.

use super::{Ground, Kind, ground};
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::Purpose;
use crate::matcher::marks::{is_identifier, mark_words, split};
use crate::matcher::sighting::Sighting;
use crate::matcher::vocabulary::Words;
use crate::text::pattern;

impl Candidate<'_> {
    pub(super) fn by_mark(&self, sighting: &Sighting) -> Option<Ground> {
        let was_on_rival =
            |mark: &String| sighting.rivals.iter().any(|rival| rival.look.marks.contains(mark));
        let mut identifiers = sighting.distinct.iter().filter(|mark| is_identifier(mark));
        let kept = identifiers.find_map(|old| {
            let is_respelled = |new: &String| {
                [old, new].iter().all(|mark| !matches!(split(mark).0, "to" | "labels"))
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
        // `/orders/0` stands for any order, but not within the row of one.
        let leads_there = |mark: &String| split(mark).0 == "to" && self.look.marks.contains(mark);
        let record = &sighting.element.record;
        if !record.is_empty()
            && sighting.distinct.iter().any(leads_there)
            && self.portrait().record == *record
        {
            return ground(
                Kind::Identifier,
                "it leads where the recorded element led, from the same row",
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

    pub(super) fn by_recorded_wording(&self, sighting: &Sighting) -> Option<Ground> {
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

    pub(super) fn by_place(&self, sighting: &Sighting) -> Option<Ground> {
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
}

fn spelled(mark: &str) -> String {
    match split(mark) {
        ("to", address) => format!("the address {address}"),
        ("submits", _) => "the same form to submit".to_owned(),
        ("labels", name) => format!("the field {name} to label"),
        ("options", _) => "the same options".to_owned(),
        ("testid", value) => format!("the test id {value}"),
        (kind, value) => format!("the {kind} {value}"),
    }
}
