//! Whether what a relaxed locator gave up mattered.

use super::{Ground, Kind, ground};
use crate::locator::anatomy::Trait;
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::{Family, Purpose, trait_words, wording_words};
use crate::matcher::likeness::Text;
use crate::matcher::relax::{Loosening, Relaxation};
use crate::matcher::vocabulary::Words;

impl Candidate<'_> {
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
            // The header is still there when the table has no rows.
            Trait::Tag(tag) if tag == "td" && self.look.role == "columnheader" => false,
            Trait::Tag(_) if keeps_identifier => true,
            // A loose name finds "Delete account" among the buttons once the "Delete" link is gone.
            Trait::Role(_) | Trait::Level | Trait::Tag(_)
                if intent.subject().wording().is_some() =>
            {
                let words = intent.subject().wording().map(wording_words).unwrap_or_default();
                let recorded =
                    self.case.sighting.map(|sighting| Words::of(sighting.element.look.title()));
                let all = self.look.wordings(Text::Counts);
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
