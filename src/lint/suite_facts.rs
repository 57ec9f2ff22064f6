//! Facts collected across a suite's files: which elements its tests find, and which helpers assert.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use tenure_core::locator::TextMatch;
use tenure_core::locator::structure::Constraint;

use super::helpers::{HelperCall, HelperIndex};
use super::rules::{EXEMPTIONS, Exemption};
use super::{AnalyzedLocator, LintContext};
use crate::syntax::source::{DYNAMIC_MARKER, Expr, LocatorSite, MatchExpectation, ParsedModule};

/// The hash of one locator constraint. Hashes keep a whole suite small in memory.
type ConstraintHash = u64;

/// A condition that makes a violation a false positive if any file of the suite satisfies it.
#[derive(Debug)]
pub enum CrossFileCondition {
    /// One of these calls leads to an assertion.
    HelperAsserts(Vec<HelperCall>),
    /// Some test finds an element with these constraints, or uses the field of this name.
    MatchedElsewhere {
        keys: Vec<ConstraintHash>,
        field: Option<String>,
        words: Vec<String>,
    },
    Exempt(&'static Exemption),
}

#[derive(Default)]
pub struct SuiteFacts {
    helpers: HelperIndex,
    matched: HashSet<ConstraintHash>,
    /// For each name of a field or function that holds a locator, the constraints of each such
    /// locator.
    keys_by_name: HashMap<ConstraintHash, Vec<Vec<ConstraintHash>>>,
    /// Constraint texts by name, and names by constraint. Both are used to search further files.
    texts_by_name: HashMap<ConstraintHash, BTreeSet<String>>,
    names_by_key: HashMap<ConstraintHash, BTreeSet<String>>,
    /// The names of the fields and functions whose locator is used to find an element.
    used_names: HashSet<ConstraintHash>,
    /// The patterns of the exemptions that apply.
    exemptions: HashSet<&'static str>,
}

fn merge_maps<V>(into: &mut HashMap<ConstraintHash, V>, from: HashMap<ConstraintHash, V>)
where
    V: Default + IntoIterator + Extend<V::Item>,
{
    for (key, values) in from {
        into.entry(key).or_default().extend(values);
    }
}

fn hash_key(value: impl Hash) -> ConstraintHash {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Ignores case and whitespace, as Playwright does.
fn text_key(role: &str, text: &str) -> ConstraintHash {
    let mut folded = text.to_lowercase();
    folded.retain(|c| !c.is_whitespace());
    hash_key((role, folded))
}

fn match_text(text: &TextMatch) -> &str {
    match text {
        TextMatch::Loose(text) | TextMatch::Exact(text) => text,
        TextMatch::Pattern(pattern) => pattern.source.trim_start_matches('^').trim_end_matches('$'),
    }
}

/// The hash and text of each text and attribute constraint. If `is_found`, a text that is
/// constrained by a role is also listed without the role.
fn constraint_keys(analyzed: &AnalyzedLocator, is_found: bool) -> Vec<(ConstraintHash, String)> {
    let mut all = Vec::new();
    // The last role, and the index of its call.
    let mut role = (usize::MAX, String::new());
    for (query, constraint) in analyzed.constraints() {
        match constraint {
            Constraint::Role(name) => role = (query.call, name),
            Constraint::Attribute { attribute, value } => {
                all.push((hash_key((attribute, &value)), value))
            }
            Constraint::Wording(text) | Constraint::Content(Some(text)) => {
                let text = match_text(&text);
                let role = if role.0 == query.call { &*role.1 } else { "" };
                all.push((text_key(role, text), text.to_owned()));
                if is_found && !role.is_empty() {
                    all.push((text_key("", text), String::new()));
                }
            }
            _ => {}
        }
    }
    all
}

impl CrossFileCondition {
    /// For a locator that is asserted to match nothing. `None` if it has no value that could be
    /// misspelled, or if a value is known only at run time.
    pub(super) fn for_absent_locator(
        module: &ParsedModule,
        site: &LocatorSite,
        field: Option<&str>,
    ) -> Option<Self> {
        let (keys, mut words): (Vec<ConstraintHash>, Vec<String>) =
            constraint_keys(&AnalyzedLocator::new(site), false).into_iter().unzip();
        let is_known = site.queries.iter().all(|query| query.value.as_constant().is_some());
        let constants = site.queries.iter().filter(|query| query.value.definition.is_some());
        let names = constants.filter_map(|query| module.code(&query.span).rsplit('.').next());
        words.extend(names.chain(field).map(str::to_owned));
        let field = field.map(str::to_owned);
        (is_known && !keys.is_empty()).then_some(Self::MatchedElsewhere { keys, field, words })
    }

    /// For a field whose class is not known where it is used.
    pub(super) fn for_field(name: &str) -> Self {
        let name = name.to_owned();
        Self::MatchedElsewhere { keys: Vec::new(), field: Some(name.clone()), words: vec![name] }
    }
}

impl SuiteFacts {
    pub fn add_module(&mut self, context: &LintContext) {
        let module = context.module;
        self.helpers.add_module(module);
        let applying = EXEMPTIONS.iter().filter(|each| (each.applies)(module));
        self.exemptions.extend(applying.map(|each| each.pattern));
        let mut found_locals = HashSet::new();
        let mut note = |subject: &Expr| match module.local_locator(subject) {
            Some(span) => found_locals.extend([span.end]),
            None => self.used_names.extend(subject.name().map(hash_key)),
        };
        for assertion in
            module.assertions.iter().filter(|each| each.expectation == MatchExpectation::Presence)
        {
            note(&module.calls()[assertion.expect].arguments[0]);
            let matcher = &module.calls()[assertion.matcher];
            let expected = matcher.arguments.first().filter(|_| {
                matcher.name.ends_with("Text") && !module.receiver_code(matcher).ends_with("not")
            });
            let texts = expected.map(|each| module.static_texts(each)).unwrap_or_default();
            self.matched.extend(texts.iter().map(|each| text_key("", &each.text)));
        }
        for call in module.calls().iter().filter(|call| !module.is_expect(call)) {
            let is_absent = module
                .assertion_ending_at(call.span.end)
                .is_some_and(|each| each.expectation == MatchExpectation::Absence);
            if module.expectation_of(call) == MatchExpectation::Presence && !is_absent {
                std::iter::once(&call.receiver).chain(&call.arguments).for_each(&mut note);
            }
        }
        for analyzed in &context.locators {
            let site = analyzed.site;
            let holder = &module.calls()[site.call_range.start].enclosing_name;
            match site.expectation {
                MatchExpectation::Absence | MatchExpectation::Optional => {}
                MatchExpectation::Unknown
                    if !found_locals.contains(&site.span.end) && !holder.is_empty() =>
                {
                    if !module.is_local(holder, site) {
                        self.add_named_locator(holder, analyzed);
                    }
                }
                _ => self.add_matched(analyzed),
            }
        }
    }

    fn add_named_locator(&mut self, name: &str, analyzed: &AnalyzedLocator) {
        let (keys, words): (Vec<ConstraintHash>, Vec<String>) = constraint_keys(analyzed, false)
            .into_iter()
            .filter(|each| !each.1.contains(DYNAMIC_MARKER))
            .unzip();
        for each in &keys {
            self.names_by_key.entry(*each).or_default().insert(name.to_owned());
        }
        self.texts_by_name.entry(hash_key(name)).or_default().extend(words);
        self.keys_by_name.entry(hash_key(name)).or_default().push(keys);
    }

    /// Adds the facts collected from other files.
    pub fn merge(&mut self, other: Self) {
        self.helpers.merge(other.helpers);
        self.matched.extend(other.matched);
        self.used_names.extend(other.used_names);
        self.exemptions.extend(other.exemptions);
        merge_maps(&mut self.keys_by_name, other.keys_by_name);
        merge_maps(&mut self.texts_by_name, other.texts_by_name);
        merge_maps(&mut self.names_by_key, other.names_by_key);
    }

    /// Adds a locator that is known to find an element.
    pub fn add_matched(&mut self, analyzed: &AnalyzedLocator) {
        self.matched.extend(constraint_keys(analyzed, true).into_iter().map(|(key, _)| key));
    }

    /// Marks the constraints of every used field as matched. Call it after adding modules.
    pub fn propagate_matches(&mut self) {
        let used = self.keys_by_name.iter().filter(|(name, _)| self.used_names.contains(name));
        self.matched.extend(used.flat_map(|(_, all)| all.iter().flatten()));
    }

    pub fn satisfies(&self, condition: &CrossFileCondition) -> bool {
        let are_matched =
            |keys: &Vec<ConstraintHash>| keys.iter().all(|key| self.matched.contains(key));
        match condition {
            CrossFileCondition::HelperAsserts(callees) => self.helpers.any_asserts(callees),
            CrossFileCondition::Exempt(exemption) => self.exemptions.contains(exemption.pattern),
            CrossFileCondition::MatchedElsewhere { keys, field, .. } => {
                match field.as_ref().map(hash_key) {
                    Some(name) if self.used_names.contains(&name) => true,
                    Some(name) if keys.is_empty() => {
                        self.keys_by_name.get(&name).is_none_or(|all| all.iter().any(are_matched))
                    }
                    _ => are_matched(keys),
                }
            }
        }
    }

    /// Regex patterns to search other files for. Any file that could decide the condition matches
    /// one of them.
    pub fn search_patterns(&self, condition: &CrossFileCondition) -> Vec<String> {
        match condition {
            CrossFileCondition::HelperAsserts(callees) => {
                // Search even if it seems satisfied: a helper judged by name may have a definition.
                let definition =
                    |name| format!(r"(?-u:[\s#,{{]){}(?-u:\s*)[(=:<]", regex::escape(name));
                self.helpers.reachable_names(callees).into_iter().map(definition).collect()
            }
            // A field with no known definition satisfies it only until a definition is found.
            CrossFileCondition::MatchedElsewhere { keys, field: Some(name), .. }
                if keys.is_empty() && !self.used_names.contains(&hash_key(name)) =>
            {
                let texts = self.texts_by_name.get(&hash_key(name)).into_iter().flatten();
                texts.chain([name]).map(|text| longest_word(text)).collect()
            }
            _ if self.satisfies(condition) => Vec::new(),
            CrossFileCondition::Exempt(exemption) => vec![exemption.pattern.to_owned()],
            CrossFileCondition::MatchedElsewhere { keys, words, .. } => {
                // The first words correspond to the keys, in order.
                let mut open = Vec::from_iter(&words[keys.len()..]);
                for (key, word) in keys.iter().zip(words) {
                    if !self.matched.contains(key) {
                        open.push(word);
                        open.extend(self.names_by_key.get(key).into_iter().flatten());
                    }
                }
                open.into_iter().map(|word| longest_word(word)).collect()
            }
        }
    }
}

/// Only the longest plain run is searched for, since the rest may be escaped in the source.
fn longest_word(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c));
    regex::escape(words.max_by_key(|word| word.len()).unwrap_or_default())
}
