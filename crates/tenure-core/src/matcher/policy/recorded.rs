//! With a baseline: the same wording, the same sort of control, about the same thing, and no
//! lookalike that the baseline knew.

use super::{Check, Safety, TWIN_LEAD, Verdict, doubt_unless, rule_out_unless};
use crate::locator::structure::Constraint;
use crate::matcher::BaselineEntry;
use crate::matcher::attributes::{attribute_words, is_identifier, split_attribute};
use crate::matcher::candidate::Candidate;
use crate::matcher::digests::quoted_or;
use crate::matcher::features::Feature;
use crate::matcher::fingerprint::{ElementFeatures, Fingerprint};
use crate::matcher::intent::{ActionKind, ElementFamily, constraint_words};
use crate::matcher::rank::Ranking;
use crate::matcher::wording::{self, Wording};
use crate::matcher::words::Words;
use crate::text::{self, quoted};

const ALREADY_THERE: &str = "it was already on the page, beside the recorded element";

impl Candidate<'_> {
    pub(super) fn judge_by_baseline(
        &self,
        entry: &BaselineEntry,
        ranking: &Ranking,
    ) -> Result<Verdict, Verdict> {
        let (intent, old) = (self.case.intent, &entry.element.features);
        let change = self.features.wording_since(old);
        let is_as_recorded =
            self.case.shows_recorded_items(&self.elements).unwrap_or(change == Wording::Same);
        if intent.action_kind.is_assertion() && !is_as_recorded {
            return self.judge_changed_assertion(entry, change);
        }
        self.check_not_a_lookalike(entry, ranking)?;
        // The more telling of two doubts is the one about its wording.
        let explain = |mut verdict: Verdict| {
            if !change.is_kept() && verdict.safety == Safety::Doubtful {
                verdict.reason = format!("{}, and {}", self.describe_change(old), verdict.reason);
            }
            verdict
        };
        let sort = self.check_same_sort(old.family(), &old.role);
        if !change.is_kept() && !self.keeps_identifier(entry) && self.user_confirmation().is_none()
        {
            rule_out_unless(
                sort.is_ok(),
                "it has other wording, and is a different sort of element",
            )?;
            rule_out_unless(self.values.get(Feature::KnownLookalike) == 0.0, ALREADY_THERE)?;
        }
        self.check_surroundings(entry, ranking).map_err(explain)?;
        if intent.action_kind != ActionKind::Text || self.judge_by_locator().is_err() {
            sort.map_err(explain)?;
        }
        self.check_qualifiers(old)?;
        if intent.action_kind.is_assertion() {
            self.check_same_place(entry)?;
            self.check_no_class_lost(old)?;
        }
        let has_wording = old.wordings().next().is_some();
        Ok(match (change, self.user_confirmation()) {
            (Wording::Same, None) if self.has_only_taken_the_caption(old) => Verdict::new(
                Safety::Reworded,
                "it has the same text before it, but other names or options",
            ),
            (Wording::Same, _) if has_wording => {
                Verdict::new(Safety::Same, format!("it still reads {}", quoted(old.title())))
            }
            (Wording::Same, _) if self.is_same_without_wording(entry) => {
                Verdict::new(Safety::Same, "it has no wording, and has kept what set it apart")
            }
            (Wording::Changed, _) if !has_wording && self.has_same_icon(old) == Some(true) => {
                Verdict::new(Safety::Same, "it has the same icon, and has gained a name")
            }
            (_, Some(reason)) => Verdict::new(Safety::Equivalent, reason),
            (Wording::Same, _) => Verdict::new(Safety::Reworded, "it has no wording to know it by"),
            (Wording::Equivalent, _) => Verdict::new(
                Safety::Equivalent,
                format!("{}, which means the same", self.describe_change(old)),
            ),
            (Wording::Changed, _) => Verdict::new(Safety::Reworded, self.describe_change(old)),
            (Wording::Altered(how), _) => {
                Verdict::doubtful(format!("{}: {how}", self.describe_change(old)))
            }
        })
    }

    /// `"Archive" is now "Publish"`
    pub(in crate::matcher) fn describe_change(&self, old: &ElementFeatures) -> String {
        let mut new = self.features.title().to_owned();
        if new.contains('…') {
            new = text::excerpt(&self.page().label(self.id), 80);
        }
        let mut was = old.title().to_owned();
        for price in &old.prices {
            was = was.replacen('…', price, 1);
        }
        if was == new && old.name != self.features.name {
            (was, new) = (old.name.clone(), self.features.name.clone());
        }
        match (was.is_empty(), new.is_empty()) {
            (true, true) => "it has no wording".to_owned(),
            (true, false) => format!("it had no wording, and now reads {}", quoted(&new)),
            (false, true) => format!("{} now has no wording", quoted_or(&was, "it")),
            (false, false) => format!("{} is now {}", quoted_or(&was, "its text"), quoted(&new)),
        }
    }

    /// An assertion's target that shows something else is safe only if the assertion pins its
    /// content, and the locator or a label says that it is still the same place.
    fn judge_changed_assertion(
        &self,
        entry: &BaselineEntry,
        change: Wording,
    ) -> Result<Verdict, Verdict> {
        let (intent, old) = (self.case.intent, &entry.element.features);
        let is_pinned = intent.action_kind == ActionKind::Text || intent.asserts_own_text();
        // More may have been added to an element that the locator's last step still finds.
        let has_grown = !intent.is_list
            && !old.text.is_empty()
            && self.keeps_subject()
            && text::words(&old.text).is_subset(&text::words(&self.features.text));
        let changed = match change {
            _ if intent.is_list => Verdict::doubtful("the list shows other items than it did"),
            _ => Verdict::doubtful(self.describe_change(old)),
        };
        if !is_pinned && !has_grown {
            if let (Some(reason), false) = (self.user_confirmation(), intent.is_list) {
                return Ok(Verdict::new(Safety::Equivalent, reason));
            }
            return Err(changed);
        }
        let is_known =
            self.values.get(Feature::KnownLookalike) > 0.0 && self.judge_by_locator().is_err();
        rule_out_unless(!is_known, ALREADY_THERE)?;
        let has_label = intent.action_kind == ActionKind::Text
            && !old.label.is_empty()
            && wording::is_same(&old.label, &self.features.label)
            && wording::is_same(&entry.element.row_title, &self.fingerprint().row_title);
        if has_label && self.case.is_in_scope(self.id) {
            return Ok(Verdict::new(
                Safety::Same,
                format!("it is still labelled {}", quoted(&old.label)),
            ));
        }
        self.judge_by_locator().map_err(|verdict| match verdict.safety {
            Safety::RuledOut => verdict,
            _ => changed,
        })
    }

    /// It must resemble the recorded element more than any other that the baseline knew.
    fn check_not_a_lookalike(&self, entry: &BaselineEntry, ranking: &Ranking) -> Check {
        let resemblance = |old: &Fingerprint| self.resemblance_to(old, &ranking.rarity);
        // One with no wording may have been given the old element's caption.
        let reads_alike = |other: &&Fingerprint| {
            let other = &other.features;
            other.family() == self.family() && other.wordings().next().is_none()
                || self.features.wording_since(other).is_kept()
        };
        let own_names = self.features.attributes.difference(&entry.element.features.attributes);
        let mut own_names =
            own_names.filter(|each| is_identifier(each) && !each.starts_with("to="));
        let is_anothers = |name: &String| {
            entry
                .lookalikes
                .iter()
                .any(|it| it.features.attributes.contains(name) && reads_alike(&it))
        };
        rule_out_unless(
            !own_names
                .any(|name| is_anothers(name) && !name.contains(|c: char| c.is_ascii_digit())),
            ALREADY_THERE,
        )?;
        let best = entry.lookalikes.iter().filter(reads_alike).map(resemblance).reduce(f64::max);
        let Some(lead) = best.map(|best| resemblance(&entry.element) - best) else { return Ok(()) };
        rule_out_unless(lead > -TWIN_LEAD, ALREADY_THERE)?;
        doubt_unless(
            lead > TWIN_LEAD && self.values.get(Feature::KnownLookalike) == 0.0,
            "it may be a lookalike that was already on the page",
        )
    }

    /// Wording cannot stand in for a state or a position that is asserted, as in `li:first-child`.
    fn check_qualifiers(&self, old: &ElementFeatures) -> Check {
        let intent = self.case.intent;
        let is_checked =
            intent.action_kind.is_assertion() || intent.action_kind == ActionKind::State;
        doubt_unless(
            !is_checked || !intent.is_qualified() || self.is_found_by_relaxation(),
            format!(
                "the locator asks for a state or a position that {} may not have",
                old.describe()
            ),
        )
    }

    /// If an otherwise unchanged element no longer matches `.overdue`, that may be a real bug.
    fn check_no_class_lost(&self, old: &ElementFeatures) -> Check {
        let intent = self.case.intent;
        if intent.action_kind == ActionKind::Text && !intent.is_list {
            return Ok(());
        }
        let parent = self.page().parent(self.id).map(|it| self.case.fingerprinter.attributes(it));
        let wrapper = parent.into_iter().flatten().map(|each| attribute_words(&each));
        let own: Words = wrapper.chain([self.markup_words()]).collect();
        let is_lost = |constraint: &Constraint| {
            matches!(constraint, Constraint::Attribute { attribute, .. }
                if attribute == "class" || attribute.starts_with("data-") && !self.case.fingerprinter.is_test_id(attribute))
                && constraint_words(constraint).significant().any(|word| !own.contains(word))
        };
        let new = &self.features.attributes;
        let is_otherwise_unchanged = old.tag == self.features.tag
            && (new.is_subset(&old.attributes) || !new.is_disjoint(&old.attributes));
        doubt_unless(
            !is_otherwise_unchanged || !intent.subject().constraints().any(is_lost),
            "it no longer has the class or attribute that the test asserts",
        )
    }

    /// A field with no label of its own is known by the text before it, which falls to the next
    /// field if it is removed.
    fn has_only_taken_the_caption(&self, old: &ElementFeatures) -> bool {
        let value = |features: &ElementFeatures, kind: &str| {
            features.attributes.iter().find(|it| it.starts_with(kind)).cloned()
        };
        let differs = |kind| {
            value(old, kind).zip(value(&self.features, kind)).is_some_and(|(was, is)| was != is)
        };
        self.family() == ElementFamily::Field
            && self.node().name.is_empty()
            && self.node().labels.is_empty()
            && (differs("name=") || differs("options="))
    }

    /// `None` unless both have an icon whose name says something.
    fn has_same_icon(&self, old: &ElementFeatures) -> Option<bool> {
        let (was, is) = (old.icon_words(), self.features.icon_words());
        (!was.is_empty() && !is.is_empty()).then(|| was == is)
    }

    /// An icon, a field with no label or a frame has only its markup to be known by.
    fn is_same_without_wording(&self, entry: &BaselineEntry) -> bool {
        let is_same_icon = self.has_same_icon(&entry.element.features);
        if is_same_icon == Some(false) {
            return false;
        }
        let is_picture =
            |tag: &str| matches!(tag, "img" | "video" | "audio" | "canvas" | "svg" | "iframe");
        let old_tag = &entry.element.features.tag;
        let is_labelled = self.family() == ElementFamily::Other && !self.features.label.is_empty();
        let has_same_options = entry
            .distinct
            .iter()
            .any(|it| it.starts_with("options=") && self.features.attributes.contains(it));
        (*old_tag == self.features.tag || !is_picture(old_tag))
            && (is_same_icon == Some(true)
                || is_labelled
                || has_same_options
                || self.keeps_identifier(entry)
                || self.judge_by_locator().is_ok())
    }

    /// Whether it has an id, name, test id or link target that only the recorded element had,
    /// however it is now spelled.
    pub(super) fn keeps_identifier(&self, entry: &BaselineEntry) -> bool {
        let is_respelled = |old: &str, new: &str| {
            let words = attribute_words(old);
            !old.starts_with("to=")
                && split_attribute(old).0 == split_attribute(new).0
                && words.is_specific()
                && words.matches_identifier(&attribute_words(new))
        };
        let mut identifiers = entry.distinct.iter().filter(|each| is_identifier(each));
        identifiers.any(|old| {
            self.features.attributes.iter().any(|new| old == new || is_respelled(old, new))
        })
    }
}
