//! The table of features that ranks candidates. It decides what is suggested first, and never what
//! is safe.
//!
//! A feature is 0 if either side lacks what it compares. Something that is kept counts by how rare
//! it is on the page, so no list of common words or classes is needed.

use std::collections::{BTreeSet, HashMap};

use super::attributes::{attribute_words, is_identifier, is_same_attribute, split_attribute};
use super::candidate::Candidate;
use super::fingerprint::{ElementFeatures, Fingerprint, is_field};
use super::intent::{ActionKind, constraint_words};
use super::layout::Layout;
use super::wording;
use super::words::{Words, dice_coefficient};
use crate::dom::{Bounds, roles};
use crate::text;

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $weight:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Feature { $($(#[$doc])* $name),* }

        pub const FEATURES: [Feature; COUNT] = [$(Feature::$name),*];
        pub const WEIGHTS: FeatureValues = FeatureValues([$($weight),*]);
        const COUNT: usize = [$($weight),*].len();
    };
}

// The example `corpus` fits most of the weights above `Relaxed`; see docs/benchmarks.md.
features! {
    /// The score of "none of them", which a candidate must beat.
    NoneOfThem = 3.39,
    SameWording = 2.63,
    SimilarWording = 2.46,
    ChangedWording = -0.43,
    /// Words were added to its end, or dropped from there.
    ExtendedWording = 0.97,
    /// Both are in a script without spaces, or neither is.
    SameScript = 0.30,
    /// One of the two displays words, and the other is an icon.
    TextOrIcon = -1.22,
    /// It has the wording of another element that the baseline knew.
    KnownLookalike = -3.24,
    SameIdentifier = 3.00,
    SimilarIdentifier = 1.50,
    ChangedIdentifier = -1.00,
    SameLinkTarget = 3.00,
    SimilarLinkTarget = 1.00,
    ChangedLinkTarget = -1.00,
    SharedAttributes = 1.66,
    /// The name of an icon is in the other's icon or wording, as `fa-edit` is in "Edit".
    SharedIconWords = 2.71,
    SameRole = 1.53,
    SameTag = 1.11,
    OtherFamily = -2.72,
    SameRow = 1.92,
    OtherRow = -1.62,
    SameSection = 0.56,
    OtherSection = -0.63,
    SameTextBefore = 0.66,
    SameTextAfter = 1.61,
    /// Both are in the page's header, or both in its menu, sidebar, main part or footer.
    SameLandmark = 0.60,
    OtherLandmark = -0.70,
    SharedContainers = 1.22,
    SharedNearbyWords = 1.43,
    SamePlace = 1.22,
    SameSize = 0.65,
    SimilarPath = 0.94,
    /// It is above or left of the page, where a closed drawer or a sticky header waits.
    OffPage = -1.50,
    // The rest compare it with the test. The corpus has no tests, so they are set by hand.
    /// The locator finds it once a fragment is dropped.
    Relaxed = 3.00,
    LocatorWords = 2.50,
    ScopeWords = 1.00,
    /// The words of the locator's variable.
    VariableWords = 1.50,
    /// Only without a baseline: the test's title has the words that it shows.
    TitleWords = 1.50,
    /// Only without a baseline: it is its form's one submit button, and the test clicks it.
    SubmitsForm = 1.00,
    /// It offers the option that the test selects, takes the kind of value that it types, or is
    /// one of the list of texts that it expects.
    FitsValue = 1.50,
    /// A user has named it, in an anchor or by accepting the same repair.
    Confirmed = 6.00,
    /// It has or is near a preferred text.
    Preferred = 2.00,
    /// Few other elements in the locator's scope are of its sort.
    RareInScope = 2.50,
    OutsideScope = -2.00,
    /// Only without a baseline: another locator of the test finds it.
    Claimed = -3.00,
    /// Only without a baseline: it is in a header, menu, sidebar or footer.
    InPageChrome = -0.50,
    /// Without a baseline, fewer features can be known to be kept.
    NoBaseline = 3.40,
}

use Feature::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FeatureValues(pub [f64; COUNT]);

impl Default for FeatureValues {
    fn default() -> Self {
        Self([0.0; COUNT])
    }
}

impl FeatureValues {
    pub fn get(&self, feature: Feature) -> f64 {
        self.0[feature as usize]
    }

    pub fn set(&mut self, feature: Feature, value: impl Into<f64>) {
        self.0[feature as usize] = value.into();
    }

    pub fn score(&self, weights: &Self) -> f64 {
        self.0.iter().zip(&weights.0).map(|(value, weight)| value * weight).sum()
    }
}

/// How many of a page's elements have each wording, role and attribute.
#[derive(Default)]
pub struct Rarity(HashMap<String, u32>);

impl Rarity {
    pub fn count(&mut self, features: &ElementFeatures) {
        let keys = [wording_key(features), role_key(features)];
        for key in keys.into_iter().chain(features.attributes.iter().cloned()) {
            *self.0.entry(key).or_default() += 1;
        }
    }

    /// 1 for what one element has, and towards 0 for what many have.
    fn of(&self, key: &str) -> f64 {
        1.0 / (1.0 + f64::from(self.0.get(key).copied().unwrap_or(1)).ln())
    }
}

fn wording_key(features: &ElementFeatures) -> String {
    format!("{} {}", role_key(features), features.title())
}

fn role_key(features: &ElementFeatures) -> String {
    if features.role.is_empty() { features.tag.clone() } else { features.role.clone() }
}

fn best(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

impl FeatureValues {
    /// The features of the element itself, which are quick to compare for a whole page.
    pub fn compare_elements(old: &ElementFeatures, new: &ElementFeatures, rarity: &Rarity) -> Self {
        let mut values = Self::default();
        if old.wordings().next().is_some() {
            let pairs = old.wordings().flat_map(|old| new.wordings().map(move |new| (old, new)));
            let similarity = best(pairs.map(|(old, new)| wording::similarity(old, new)));
            let is_kept = new.wording_since(old).is_kept();
            values.set(SameWording, f64::from(is_kept) * rarity.of(&wording_key(new)));
            values.set(SimilarWording, if is_kept { 1.0 } else { similarity });
            values.set(ChangedWording, !is_kept);
            values.set(ExtendedWording, !is_kept && wording::is_extended(old.title(), new.title()));
            values.set(
                SameScript,
                old.title().contains(text::is_cjk) == new.title().contains(text::is_cjk),
            );
            values.set(TextOrIcon, text::has_letters(&old.text) != text::has_letters(&new.text));
        }
        let is_link = |attribute: &str| attribute.starts_with("to=");
        let is_name = |attribute: &str| is_identifier(attribute) && !is_link(attribute);
        values.compare_attributes(
            [SameIdentifier, SimilarIdentifier, ChangedIdentifier],
            old,
            new,
            &is_name,
            rarity,
        );
        values.compare_attributes(
            [SameLinkTarget, SimilarLinkTarget, ChangedLinkTarget],
            old,
            new,
            &is_link,
            rarity,
        );
        let others = || old.attributes.iter().filter(|each| !is_link(each) && !is_name(each));
        let shared: f64 = others()
            .filter(|each| new.attributes.contains(*each))
            .map(|each| rarity.of(each))
            .sum();
        values.set(SharedAttributes, shared / (others().count().max(1) as f64).sqrt());
        values.set(SameRole, f64::from(role_key(old) == role_key(new)) * rarity.of(&role_key(new)));
        let (was, is) = (old.icon_words(), new.icon_words());
        if !was.is_empty() || !is.is_empty() {
            let with_wording = |icon: BTreeSet<String>, features: &ElementFeatures| {
                &icon | &text::words(features.title())
            };
            values.set(
                SharedIconWords,
                dice_coefficient(&with_wording(was, old), &with_wording(is, new)),
            );
        }
        values.set(SameTag, old.tag == new.tag);
        values.set(OtherFamily, !role_key(old).is_empty() && old.family() != new.family());
        values
    }

    fn compare_attributes(
        &mut self,
        [same, similar, changed]: [Feature; 3],
        old: &ElementFeatures,
        new: &ElementFeatures,
        is_compared: &dyn Fn(&str) -> bool,
        rarity: &Rarity,
    ) {
        let mut pairs = Vec::new();
        for was in old.attributes.iter().filter(|each| is_compared(each)) {
            pairs.extend(new.attributes.iter().filter(|is| is_compared(is)).map(|is| (was, is)));
        }
        let kept = best(
            pairs
                .iter()
                .filter(|(was, is)| is_same_attribute(was, is))
                .map(|(_, is)| rarity.of(is)),
        );
        let similarity =
            |was, is| wording::similarity(split_attribute(was).1, split_attribute(is).1);
        let is_same_kind = |was, is| split_attribute(was).0 == split_attribute(is).0;
        self.set(same, kept);
        self.set(similar, best(pairs.iter().map(|(was, is)| similarity(was, is).powi(2))));
        self.set(changed, kept == 0.0 && pairs.iter().any(|(was, is)| is_same_kind(was, is)));
    }

    fn compare_surroundings(&mut self, old: &Fingerprint, new: &Fingerprint) {
        let is_same = |old: &str, new: &str| !old.is_empty() && wording::is_same(old, new);
        let is_other =
            |old: &str, new: &str| !old.is_empty() && !new.is_empty() && !is_same(old, new);
        self.set(SameRow, is_same(&old.row_title, &new.row_title));
        self.set(OtherRow, is_other(&old.row_title, &new.row_title));
        self.set(SameSection, is_same(&old.section, &new.section));
        self.set(OtherSection, is_other(&old.section, &new.section));
        self.set(SameTextBefore, is_same(&old.before, &new.before));
        self.set(SameTextAfter, is_same(&old.after, &new.after));
        self.set(SameLandmark, is_same(&old.landmark, &new.landmark));
        self.set(OtherLandmark, is_other(&old.landmark, &new.landmark));
        // An id that became a class still names the container.
        let names = |fingerprint: &'_ Fingerprint| -> BTreeSet<String> {
            fingerprint.containers.iter().map(|each| split_attribute(each).1.to_owned()).collect()
        };
        self.set(SharedContainers, dice_coefficient(&names(old), &names(new)));
    }

    pub fn compare_bounds(&mut self, old: Bounds, new: Bounds) {
        let ([x, y, width, height], [new_x, new_y, new_width, new_height]) =
            (old.map(f64::from), new.map(f64::from));
        // It halves at about the width of a sidebar.
        self.set(SamePlace, 1.0 / (1.0 + (x - new_x).hypot(y - new_y) / 200.0));
        let is_off_page = |[x, y, width, height]: Bounds| {
            x.saturating_add(width) < 0 || y.saturating_add(height) < 0
        };
        self.set(OffPage, is_off_page(new) && !is_off_page(old));
        let ratio = |a: f64, b: f64| a.min(b) / a.max(b).max(1.0);
        self.set(SameSize, ratio(width, new_width) * ratio(height, new_height));
    }

    pub fn compare_layouts(&mut self, old: &Layout, new: &Layout) {
        let words = |layout: &Layout| text::words(&layout.nearby.join(" "));
        self.set(SharedNearbyWords, dice_coefficient(&words(old), &words(new)));
        let steps = |layout: &'_ Layout| -> Vec<String> {
            layout.path.split('/').map(str::to_owned).collect()
        };
        let (was, is) = (steps(old), steps(new));
        let edits = similar::capture_diff_slices(similar::Algorithm::Myers, &was, &is);
        self.set(SimilarPath, similar::diff_ratio(&edits, was.len(), is.len()));
    }
}

/// The share of the significant words that `words` has.
fn coverage(wanted: &Words, words: &Words) -> f64 {
    let found = wanted.significant().filter(|word| words.contains(word)).count();
    found as f64 / wanted.significant().count().max(1) as f64
}

impl Candidate<'_> {
    pub fn compare_surroundings_with(&self, old: &Fingerprint, values: &mut FeatureValues) {
        values.compare_surroundings(old, self.fingerprint());
        if self.case.fingerprinter.row_has_text(self.id, &old.row_title) {
            values.set(SameRow, true);
            values.set(OtherRow, false);
        }
    }

    /// How many of `old`'s features it has kept, less how many have changed. Twins are told apart
    /// by this, so that what is safe depends neither on the weights nor on position.
    pub fn resemblance_to(&self, old: &Fingerprint, rarity: &Rarity) -> f64 {
        let mut values = FeatureValues::compare_elements(&old.features, &self.features, rarity);
        self.compare_surroundings_with(old, &mut values);
        values.score(&FeatureValues(WEIGHTS.0.map(f64::signum)))
    }

    /// The features that compare the element itself with the test's code.
    pub fn compare_with_test(&self, values: &mut FeatureValues, relaxed: &BTreeSet<usize>) {
        let (case, intent) = (self.case, self.case.intent);
        let (wanted, variable) = (intent.subject_words(), intent.variable_words());
        if !wanted.is_empty() || !variable.is_empty() {
            let own = self.own_words();
            let names = self.features.attributes.iter().map(|each| attribute_words(each));
            let closest =
                best(names.chain([self.title_words()]).map(|each| wanted.similarity(&each)));
            values.set(LocatorWords, f64::midpoint(coverage(&wanted, &own), closest));
            values.set(VariableWords, coverage(&variable, &own));
        }
        // A name that it lacks counts as a change, as a text that it lacks does.
        if case.baseline_entry.is_none() && intent.subject().wording().is_none() {
            values.set(ChangedWording, values.get(LocatorWords) == 0.0);
        }
        if case.baseline_entry.is_none() {
            self.compare_with_sort_asked_for(values);
        }
        values.set(Relaxed, relaxed.contains(&self.id));
        values.set(FitsValue, self.fits_value());
        values.set(Confirmed, self.user_confirmation().is_some());
        values.set(OutsideScope, !case.is_in_scope(self.id));
        values.set(Claimed, case.baseline_entry.is_none() && case.claimed.contains(&self.id));
        values.set(NoBaseline, case.baseline_entry.is_none());
    }

    /// Without a baseline, only the locator and the action say what sort of element is meant.
    fn compare_with_sort_asked_for(&self, values: &mut FeatureValues) {
        let intent = self.case.intent;
        let is_click = intent.action_kind == ActionKind::Click;
        if is_click && self.node().attribute("onclick").is_some() {
            // What a script has made clickable is most of the way to a button.
            values.set(OtherFamily, false);
            values.set(SameRole, values.get(SameRole).max(0.6));
        } else if is_click && intent.wants_control {
            values.set(
                OtherFamily,
                !roles::is_control(&self.features.role) && !is_field(self.node()),
            );
        } else if intent.action_kind == ActionKind::Fill && intent.role().is_none() {
            // A search box takes text as well as a text box does.
            values.set(SameRole, 0.6);
        }
        // The locator's id is gone, so having another is no worse than having none.
        values.set(ChangedIdentifier, false);
        let submits = self.features.attributes.iter().any(|each| each.starts_with("submits="));
        values.set(SubmitsForm, is_click && submits);
    }

    /// The features that compare its surroundings with the test's code.
    pub fn compare_surroundings_with_test(&self, values: &mut FeatureValues) {
        let (case, intent) = (self.case, self.case.intent);
        let is_cold = case.baseline_entry.is_none();
        let lost = intent.steps[case.working_steps..].iter().flat_map(|step| step.constraints());
        let told: Words = lost.map(constraint_words).collect();
        values.set(ScopeWords, coverage(&told, &self.context_words()));
        values.set(Preferred, self.is_preferred());
        let named = coverage(&self.title_words(), &Words::from_text(&intent.test_title));
        values.set(TitleWords, f64::from(is_cold) * named);
        values.set(InPageChrome, is_cold && self.is_in_page_chrome());
    }
}
