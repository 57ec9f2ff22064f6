//! A step's effect: what it sent, without what the page also sends when it is idle.

use std::collections::{BTreeMap, BTreeSet};

use super::signature::{ENTERED, Sent, Signature, TestValues};

/// A request that this many controls send, or that is sent this often in one step, is polling or
/// analytics. For a read, two controls are enough.
const IDLE_REPEATS: usize = 3;
const MAX_REQUESTS: usize = 12;

/// Requests are given as [`Signature`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    /// What the step itself sent. Its main request is first: its first write, if it has one.
    pub sends: Vec<String>,
    /// For a field whose value a later step sends: that request's route, and the value's key.
    pub value: Option<String>,
    /// For an opener: what it revealed for the next step.
    pub reveals: Option<Revealed>,
    /// For those two, what later steps sent up to the request that decides. That one is first.
    pub later: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revealed {
    /// The next step acts on it.
    Control,
    /// The next step only looks at it. Any button may show a message, so this counts only for an
    /// element whose markup says that it opens something.
    Content,
}

impl Effect {
    pub fn enters_value(&self) -> bool {
        self.sends.iter().chain(&self.value).any(|each| each.contains(ENTERED))
    }

    /// The part that does not vary with timing.
    pub fn essence(&self) -> (Option<&String>, Option<&String>, Option<Revealed>) {
        (self.sends.first(), self.value.as_ref(), self.reveals)
    }
}

/// An action of a test that passed.
#[derive(Clone, Debug, Default)]
pub struct RecordedStep {
    pub number: u64,
    /// Its locator. A wizard's "Next" may send the same in many steps, and is not idle.
    pub locator: String,
    pub values: TestValues,
    /// For a checkbox or a select, its `name` and `id`. For a click, those of the lists that it filled
    /// or emptied.
    pub field_names: Vec<String>,
    pub is_field: bool,
    pub reveals: Option<Revealed>,
}

/// The requests that a page sends by itself: while it loads, or again and again.
pub fn idle_requests(sent: &[Sent], steps: &[RecordedStep]) -> BTreeSet<String> {
    let mut seen: BTreeMap<String, Vec<&Sent>> = BTreeMap::new();
    let mut idle = BTreeSet::new();
    let mut loaded_in_step = None;
    for each in sent.iter().filter(|each| each.is_telling() && each.method != "VIEW") {
        if each.is_page {
            loaded_in_step = Some(each.step);
        } else if each.is_loading || loaded_in_step == Some(each.step) {
            idle.insert(plain_signature(each));
        } else {
            seen.entry(plain_signature(each)).or_default().push(each);
        }
    }
    let is_idle = |all: &Vec<&Sent>| {
        let locator =
            |each: &&Sent| steps.iter().find(|it| it.number == each.step).map(|it| &it.locator);
        let repeats = |each: &&Sent| all.iter().filter(|other| other.step == each.step).count();
        let locators = all.iter().filter_map(locator).collect::<BTreeSet<_>>().len();
        all.iter().any(|each| repeats(each) >= IDLE_REPEATS)
            || locators >= IDLE_REPEATS
            || locators > 1 && all[0].only_reads()
    };
    idle.extend(seen.into_iter().filter(|(_, all)| is_idle(all)).map(|(signature, _)| signature));
    idle
}

pub(super) fn plain_signature(sent: &Sent) -> String {
    Signature::of(sent, &TestValues::default()).to_string()
}

/// The effect of each step of one test, from all that the test `sent`.
pub fn effects(steps: &[RecordedStep], sent: &[Sent]) -> Vec<Option<Effect>> {
    let idle = idle_requests(sent, steps);
    let is_active = |each: &&Sent| {
        each.is_loading || each.is_telling() && !idle.contains(&plain_signature(each))
    };
    let active: Vec<&Sent> = sent.iter().filter(is_active).collect();
    // A later step's request may hold what was typed in between.
    let typed: BTreeSet<&String> = steps.iter().flat_map(|step| &step.values.typed).collect();
    let effect = |step: &RecordedStep| {
        let values =
            TestValues { typed: typed.iter().copied().cloned().collect(), ..step.values.clone() };
        RecordedStep { values, ..step.clone() }.effect(&active)
    };
    steps.iter().map(effect).collect()
}

impl RecordedStep {
    fn effect(&self, active: &[&Sent]) -> Option<Effect> {
        let after = active.iter().skip_while(|each| each.step < self.number);
        // What a new page loads says nothing about the step that led there.
        let mut on_this_page: Vec<&Sent> = Vec::new();
        let mut changed_view = None;
        for each in after.take_while(|each| !each.is_loading) {
            if changed_view != Some(each.step) || !each.only_reads() {
                on_this_page.push(each);
            }
            changed_view = changed_view
                .filter(|_| each.method != "VIEW")
                .or((each.method == "VIEW").then_some(each.step));
            if each.is_page {
                break;
            }
        }
        let (own, later) =
            on_this_page.split_at(on_this_page.partition_point(|it| it.step == self.number));
        let mut effect =
            Effect { sends: self.signatures(own, main_request(own)), ..Effect::default() };
        let carrier = on_this_page
            .iter()
            .enumerate()
            .find_map(|(at, it)| Some((at, self.carried_value(it)?)));
        match carrier {
            Some((at, value)) if at >= own.len() => {
                effect.later = self.signatures(&later[..=at - own.len()], at - own.len());
                effect.value = Some(value);
            }
            // A request that does not hold the value would be the same for any field.
            None if self.is_field && !self.values.entered.is_empty() => return None,
            _ if own.is_empty() => {
                effect.reveals = Some(self.reveals?);
                let next = later.chunk_by(|a, b| a.step == b.step).next().unwrap_or_default();
                effect.later = self.signatures(next, main_request(next));
            }
            _ => {}
        }
        let mut all = effect.sends.iter().chain(effect.later.first());
        all.all(|each| Signature::parse(each).is_readable()).then_some(effect)
    }

    /// Each once, with the one at `first` first.
    fn signatures(&self, sent: &[&Sent], first: usize) -> Vec<String> {
        let of = |each: &&Sent| Signature::of(each, &self.values).to_string();
        let Some(first) = sent.get(first).map(of) else { return Vec::new() };
        let rest: BTreeSet<String> = sent.iter().map(of).filter(|each| *each != first).collect();
        [first].into_iter().chain(rest).take(MAX_REQUESTS).collect()
    }

    /// The route and the part by which a request holds this field's value.
    fn carried_value(&self, sent: &Sent) -> Option<String> {
        let Signature { route, parts } = Signature::of(sent, &self.values);
        let is_own = |part: &&String| {
            let key = part.split_once('=').map_or("", |(key, _)| key);
            let is_named = |name: &String| key == name || key.ends_with(&format!(".{name}"));
            part.ends_with(ENTERED) || self.field_names.iter().any(is_named)
        };
        let own: BTreeSet<String> = parts.iter().filter(is_own).cloned().collect();
        let carried = Signature { route, parts: own };
        (self.is_field && (carried.has_entered_value() || !carried.parts.is_empty()))
            .then(|| carried.to_string())
    }
}

fn main_request(sent: &[&Sent]) -> usize {
    sent.iter().position(|each| !each.only_reads()).unwrap_or(0)
}
