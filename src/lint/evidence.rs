//! What the rest of a suite shows: which elements its tests find, and which helpers assert.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use tenure_core::locator::Match;
use tenure_core::locator::anatomy::Trait;

use super::helpers::{Callee, Helpers};
use super::{Reading, Sought};
use crate::syntax::source::{Demand, Expr, HOLE, Module, Site};

/// The digest of something that a locator asks for. Whole suites are kept as these.
type Key = u64;

/// What would show a remark to be a false alarm.
#[derive(Debug)]
pub enum Excuse {
    /// One of these calls leads to an assertion.
    Asserts(Vec<Callee>),
    /// Some test finds what these keys ask for, or uses the field of this name.
    Matched {
        keys: Vec<Key>,
        field: Option<String>,
        words: Vec<String>,
    },
    RegistersEngines,
    /// Some file beside the config changes what `getByTestId` reads.
    SetsTestIdAttribute,
}

#[derive(Default)]
pub struct Evidence {
    helpers: Helpers,
    matched: HashSet<Key>,
    /// Fields and functions that hold a locator, by name, with what each of that name asks for.
    holders: HashMap<Key, Vec<Vec<Key>>>,
    /// The texts behind those keys, by name, and the names by key. They lead to further files.
    wordings: HashMap<Key, BTreeSet<String>>,
    held_in: HashMap<Key, BTreeSet<String>>,
    /// The names of those that are used to find something.
    used: HashSet<Key>,
    registers_engines: bool,
    sets_test_id_attribute: bool,
}

fn key(value: impl Hash) -> Key {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Playwright compares texts whatever their case and spacing.
fn text_key(role: &str, text: &str) -> Key {
    let mut folded = text.to_lowercase();
    folded.retain(|c| !c.is_whitespace());
    key((role, folded))
}

fn spelled(text: &Match) -> &str {
    match text {
        Match::Loose(text) | Match::Exact(text) => text,
        Match::Pattern(pattern) => pattern.source.trim_start_matches('^').trim_end_matches('$'),
    }
}

/// Each text and mark that a locator asks for, with its key. What `is_found` also shows that its
/// texts are there under any role.
fn keys(sought: &Sought, is_found: bool) -> Vec<(Key, String)> {
    let (mut all, mut role) = (Vec::new(), (usize::MAX, String::new()));
    for (seek, asks) in sought.traits() {
        match asks {
            Trait::Role(name) => role = (seek.call, name),
            Trait::Mark { attribute, value } => all.push((key((attribute, &value)), value)),
            Trait::Wording(text) | Trait::Content(Some(text)) => {
                let (text, role) =
                    (spelled(&text), if role.0 == seek.call { &*role.1 } else { "" });
                all.push((text_key(role, text), text.to_owned()));
                all.extend(
                    (is_found && !role.is_empty()).then(|| (text_key("", text), String::new())),
                );
            }
            _ => {}
        }
    }
    all
}

impl Excuse {
    /// For a locator that is asserted to find nothing. `None` if it names nothing that could be
    /// misspelled, or only a run knows what it names.
    pub(super) fn matched(module: &Module, site: &Site, field: Option<&str>) -> Option<Self> {
        let (keys, mut words): (Vec<Key>, Vec<String>) =
            keys(&Sought::new(site), false).into_iter().unzip();
        let is_known = site.seeks.iter().all(|seek| seek.spelling.certain().is_some());
        let constants = site.seeks.iter().filter(|seek| seek.spelling.definition.is_some());
        words.extend(
            constants
                .filter_map(|seek| module.code(&seek.span).rsplit('.').next())
                .map(str::to_owned),
        );
        words.extend(field.map(str::to_owned));
        (is_known && !keys.is_empty()).then(|| Self::Matched {
            keys,
            field: field.map(str::to_owned),
            words,
        })
    }

    /// For a field whose class is not known where it is used.
    pub(super) fn of_field(name: &str) -> Self {
        Self::Matched {
            keys: Vec::new(),
            field: Some(name.to_owned()),
            words: vec![name.to_owned()],
        }
    }
}

impl Evidence {
    pub fn learn(&mut self, reading: &Reading) {
        let module = reading.module;
        self.helpers.learn(module);
        let is_config =
            module.file.path.file_stem().is_some_and(|stem| stem == "playwright.config");
        self.sets_test_id_attribute |= !is_config && module.file.text.contains("estIdAttribute");
        let mut found_locals = HashSet::new();
        let mut note = |subject: &Expr| match module.local_locator(subject) {
            Some(span) => found_locals.extend([span.end]),
            None => self.used.extend(subject.name().map(key)),
        };
        for assertion in module.assertions.iter().filter(|each| each.demand == Demand::Presence) {
            let (expect, matcher) =
                (&module.calls()[assertion.expect], &module.calls()[assertion.matcher]);
            note(&expect.arguments[0]);
            let expected = matcher.arguments.first().filter(|_| {
                matcher.name.ends_with("Text") && !module.owner(matcher).ends_with("not")
            });
            let texts = expected.map(|each| module.spellings(each)).unwrap_or_default();
            self.matched.extend(texts.iter().map(|each| text_key("", &each.text)));
        }
        for call in module.calls().iter().filter(|call| !module.is_expect(call)) {
            self.registers_engines |=
                call.name == "register" && module.owner(call).ends_with("selectors");
            let is_absent = module
                .assertion_about(call.span.end)
                .is_some_and(|each| each.demand == Demand::Absence);
            if module.demand_of(call) == Demand::Presence && !is_absent {
                std::iter::once(&call.receiver).chain(&call.arguments).for_each(&mut note);
            }
        }
        for sought in &reading.sought {
            let (site, holder) = (sought.site, &module.calls()[sought.site.links.start].holder);

            match site.demand {
                Demand::Absence | Demand::Probe => {}
                Demand::Unknown if !found_locals.contains(&site.span.end) && !holder.is_empty() => {
                    if !module.is_local(holder, site) {
                        self.learn_holder(holder, sought);
                    }
                }
                _ => self.matched.extend(keys(sought, true).into_iter().map(|each| each.0)),
            }
        }
    }

    fn learn_holder(&mut self, name: &str, sought: &Sought) {
        let (keys, words): (Vec<Key>, Vec<String>) =
            keys(sought, false).into_iter().filter(|each| !each.1.contains(HOLE)).unzip();
        for each in &keys {
            self.held_in.entry(*each).or_default().insert(name.to_owned());
        }
        self.wordings.entry(key(name)).or_default().extend(words);
        self.holders.entry(key(name)).or_default().push(keys);
    }

    /// What was learnt from other files.
    pub fn absorb(&mut self, other: Self) {
        self.helpers.absorb(other.helpers);
        self.matched.extend(other.matched);
        self.used.extend(other.used);
        other
            .holders
            .into_iter()
            .for_each(|(name, all)| self.holders.entry(name).or_default().extend(all));
        other
            .wordings
            .into_iter()
            .for_each(|(name, all)| self.wordings.entry(name).or_default().extend(all));
        other
            .held_in
            .into_iter()
            .for_each(|(each, all)| self.held_in.entry(each).or_default().extend(all));
        self.registers_engines |= other.registers_engines;
        self.sets_test_id_attribute |= other.sets_test_id_attribute;
    }

    /// Every locator of a baseline has found its element.
    pub fn learn_verified(&mut self, reading: &Reading) {
        self.matched
            .extend(reading.sought.iter().flat_map(|sought| keys(sought, true)).map(|each| each.0));
    }

    /// Once all is learnt: what a field asks for is found wherever the field is used.
    pub fn conclude(&mut self) {
        let used = self.holders.iter().filter(|(name, _)| self.used.contains(name));
        self.matched.extend(used.flat_map(|(_, all)| all.iter().flatten()));
    }

    pub fn grants(&self, excuse: &Excuse) -> bool {
        let are_matched = |keys: &Vec<Key>| keys.iter().all(|each| self.matched.contains(each));
        match excuse {
            Excuse::Asserts(callees) => self.helpers.any_asserts(callees),
            Excuse::RegistersEngines => self.registers_engines,
            Excuse::SetsTestIdAttribute => self.sets_test_id_attribute,
            Excuse::Matched { field: Some(name), .. } if self.used.contains(&key(&**name)) => true,
            Excuse::Matched { keys, field: Some(name), .. } if keys.is_empty() => {
                self.holders.get(&key(&**name)).is_none_or(|all| all.iter().any(are_matched))
            }
            Excuse::Matched { keys, .. } => are_matched(keys),
        }
    }

    /// Patterns, one of which any file matches that could tell more about an excuse.
    pub fn leads(&self, excuse: &Excuse) -> Vec<String> {
        match excuse {
            Excuse::Asserts(callees) => {
                // Even one that seems granted: a name may turn out to have a source.
                let names = self.helpers.names_reached(callees).into_iter();
                names
                    .map(|name| format!(r"(?-u:[\s#,{{]){}(?-u:\s*)[(=:<]", regex::escape(name)))
                    .collect()
            }
            // A field that no file so far holds is granted only until one does.
            Excuse::Matched { keys, .. } if !keys.is_empty() && self.grants(excuse) => Vec::new(),
            Excuse::Matched { field: Some(name), .. } if self.used.contains(&key(&**name)) => {
                Vec::new()
            }
            Excuse::Matched { words, keys, field } => {
                let held = field
                    .iter()
                    .filter(|_| keys.is_empty())
                    .filter_map(|name| self.wordings.get(&key(&**name)))
                    .flatten();
                let is_open = |each: &&Key| !self.matched.contains(each);
                let holders =
                    keys.iter().filter(is_open).filter_map(|each| self.held_in.get(each)).flatten();
                // The first words are those of the keys.
                let open = words
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| keys.get(*index).is_none_or(|each| is_open(&each)));
                open.map(|(_, word)| word)
                    .chain(held)
                    .chain(holders)
                    .map(|word| longest_word(word))
                    .collect()
            }
            _ if self.grants(excuse) => Vec::new(),
            Excuse::SetsTestIdAttribute => vec!["estIdAttribute".to_owned()],
            Excuse::RegistersEngines => vec![r"selectors\.register".to_owned()],
        }
    }
}

/// The rest of a text may be spelled with escapes.
fn longest_word(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c));
    regex::escape(words.max_by_key(|word| word.len()).unwrap_or_default())
}
