//! Lets a step run another scenario by its title: "Log in as ada" for "Log in as {user}".

use std::path::Path;

use regex::Regex;
use tenure_core::sentence::{self, SentenceContext};
use tenure_core::text::pattern;

use super::{Scenario, Spec, SpecItem};
use crate::sys::files;

/// How deep scenarios may run one another.
const MAX_DEPTH: usize = 4;
const MAX_ITEMS: usize = 500;

/// A step's use of another scenario.
#[derive(Clone, Debug)]
pub struct Reuse {
    /// Its title, without the parameters.
    pub name: String,
    /// Each parameter with its value, which may be a secret's placeholder.
    pub arguments: Vec<(String, String)>,
    /// Its steps with those values, each with whether it is an expectation.
    pub(super) items: Vec<(SpecItem, bool)>,
}

fn parameter() -> &'static Regex {
    pattern!(r#"["“]?(?:\$?\{\{?(\w[\w ]*)\}\}?|<(\w[\w ]*)>)["”]?"#)
}

fn name_of<'t>(found: &regex::Captures<'t>) -> &'t str {
    found.get(1).or(found.get(2)).map_or("", |name| name.as_str())
}

impl Scenario {
    /// Its title's parameters, or else those that its steps leave open.
    pub(super) fn parameters(&self) -> Vec<String> {
        let names = |text: &str| {
            Vec::from_iter(parameter().captures_iter(text).map(|found| name_of(&found).to_owned()))
        };
        let texts =
            Vec::from_iter(self.steps[self.background..].iter().map(|step| &*step.item.text))
                .join("\n");
        let in_title = Vec::from_iter(
            names(&self.title).into_iter().filter(|name| names(&texts).contains(name)),
        );
        let is_open = |found: &regex::Captures| {
            found[0].starts_with('{') && texts[..found.get_match().start()].ends_with(' ')
        };
        let in_steps = parameter()
            .captures_iter(&texts)
            .filter(is_open)
            .map(|found| name_of(&found).to_owned());
        if in_title.is_empty() {
            tenure_core::locator_gen::distinct(in_steps.collect::<Vec<_>>())
        } else {
            in_title
        }
    }

    /// Matches a step that runs it. Each group is a parameter's value.
    fn calling_pattern(&self) -> Option<Regex> {
        let value = r#"("[^"]*"|“[^”]*”|'[^']*'|`[^`]*`|「[^」]*」|[^"“'`]+?)"#;
        let words =
            |text: &str| regex::escape(text).replace("the ", "").replace(' ', r"\s+(?:the\s+)?");
        let names = self.parameters();
        let mut source = Vec::from_iter(parameter().split(&self.title).map(words)).join(value);
        if !parameter().is_match(&self.title) {
            let each = names.iter().map(|name| {
                format!(
                    r",?\s+(?:as|with|and|for|using)\s+(?:the\s+)?(?:{}\s+)?{value}",
                    words(name)
                )
            });
            source.extend(each);
        }
        Regex::new(&format!(
            r"(?i)^(?:(?:given|when|and|then|first),?\s+)?(?:i\s+)?{source}[.。]?$"
        ))
        .ok()
    }

    fn reuse(&self, caller: &SpecItem, pattern: &Regex) -> Option<Reuse> {
        let found = pattern.captures(&caller.text)?;
        let given = Vec::from_iter(
            self.parameters().into_iter().zip(found.iter().skip(1).flatten().map(|it| it.as_str())),
        );
        let quoted = |value: &str| {
            if value.starts_with(['"', '“', '\'', '`', '「', '$']) {
                value.to_owned()
            } else {
                format!("\"{value}\"")
            }
        };
        let value_of = |value: &str| {
            sentence::extract_values(&quoted(value), &SentenceContext::standalone())
                .0
                .into_iter()
                .next()
        };
        // "Log in as ada and open the menu" is more than a call.
        given
            .iter()
            .all(|(_, value)| {
                quoted(value) == *value || !pattern!(r" (and|then) |, ").is_match(value)
            })
            .then_some(())?;
        let fill_in = |text: &str| {
            parameter()
                .replace_all(text, |found: &regex::Captures| {
                    let Some((_, value)) = given.iter().find(|it| it.0 == name_of(found)) else {
                        return found[0].to_owned();
                    };
                    let (whole, before) = (&found[0], &text[..found.get_match().start()]);
                    let is_alone = whole.starts_with(['"', '“']) == whole.ends_with(['"', '”'])
                        && before.matches('"').count() % 2 == 0
                        && (before.is_empty() || before.ends_with(' ') || !before.is_ascii());
                    let bare = whole.trim_matches(['"', '“', '”']);
                    if is_alone {
                        quoted(value)
                    } else {
                        whole.replace(bare, value.trim_matches(['"', '“', '”', '\'', '`']))
                    }
                })
                .into_owned()
        };
        let own = self.steps[self.background..]
            .iter()
            .flat_map(|step| step.items().skip(usize::from(step.is_list_intro())));
        let items = own.map(|(item, is_check)| {
            (SpecItem { line: caller.line, text: fill_in(&item.text), ..item.clone() }, is_check)
        });
        Some(Reuse {
            name: parameter()
                .split(&self.title)
                .next()
                .filter(|it| !it.trim().is_empty())
                .unwrap_or(&self.title)
                .to_owned(),
            arguments: given
                .iter()
                .map(|(name, value)| Some((name.clone(), value_of(value)?)))
                .collect::<Option<_>>()?,
            items: items.collect(),
        })
    }
}

struct Library(Vec<(Scenario, Regex)>);

impl Library {
    /// `running` are the titles of the scenarios that this step is part of.
    fn find(&self, item: &SpecItem, running: &[&str]) -> Option<Reuse> {
        let others = self
            .0
            .iter()
            .filter(|it| !running.contains(&&*it.0.title) && running.len() <= MAX_DEPTH);
        let (scenario, mut reuse) = others
            .into_iter()
            .find_map(|(scenario, pattern)| Some((scenario, scenario.reuse(item, pattern)?)))?;
        let running = [running, &[&*scenario.title]].concat();
        let expand = |(item, is_check): (SpecItem, bool)| {
            self.find(&item, &running)
                .filter(|_| !is_check)
                .map_or(vec![(item, is_check)], |inner| inner.items)
        };
        reuse.items = reuse.items.into_iter().flat_map(expand).take(MAX_ITEMS + 1).collect();
        (reuse.items.len() <= MAX_ITEMS).then_some(reuse)
    }
}

impl Spec {
    /// Links each step to the scenario that it runs, from this spec or one in its folder or above it,
    /// up to `specs/`. Scenarios with parameters are no tests, and are taken out.
    pub(super) fn link_scenarios(&mut self, path: &Path) {
        let is_callable = |scenario: &Scenario, is_own: bool| {
            // A test called "Submit the form" must not take over that step.
            let is_sentence = || {
                sentence::parse(&scenario.title, false, &SentenceContext::standalone()).is_some()
            };
            !scenario.title.is_empty()
                && (!scenario.parameters().is_empty()
                    || !is_sentence()
                    || is_own && scenario.title.contains('$'))
        };
        if self.is_graduated() {
            return;
        }
        let own = self.scenarios.iter().filter(|it| is_callable(it, true)).cloned();

        let texts = Vec::from_iter(
            self.scenarios
                .iter()
                .flat_map(|it| &it.steps)
                .map(|step| step.item.text.to_lowercase()),
        )
        .join("\n");
        let others = neighbours(path, &texts).into_iter().filter(|it| is_callable(it, false));
        let may_be_called =
            |it: &Scenario| !it.parameters().is_empty() || texts.contains(&it.title.to_lowercase());
        let library = Library(
            own.chain(others)
                .filter(may_be_called)
                .filter_map(|it| Some((it.clone(), it.calling_pattern()?)))
                .collect(),
        );
        self.scenarios.retain(|scenario| scenario.parameters().is_empty());
        for scenario in &mut self.scenarios {
            scenario
                .steps
                .iter_mut()
                .for_each(|step| step.reused = library.find(&step.item, &[&scenario.title]));
        }
    }
}

/// Whether `steps` (in lower case) have the start of a line that could be a title in `spec`. It spares
/// parsing every spec of a folder for each of the others.
fn may_run_one_of(steps: &str, spec: &str) -> bool {
    let title = pattern!(r"(?m)^(#+ |\*\*|\p{L}).+");
    let steps = steps.replace("the ", "");
    title.find_iter(spec).any(|line| {
        let line = line.as_str().to_lowercase().replace("the ", "");
        let own = pattern!(r"^[#*\s\d.)]*(?:[^:：]{1,20}[:：][*\s]*)?").replace(&line, "");
        let start = parameter()
            .split(&own)
            .next()
            .unwrap_or_default()
            .trim_end_matches(['*', ' ', '\r', '.']);
        steps.contains(start) && (!start.is_empty() || parameter().is_match(&own))
    })
}

/// The scenarios of the other specs that `steps` may run. One that cannot be read is reported when it
/// is generated.
fn neighbours(path: &Path, steps: &str) -> Vec<Scenario> {
    let path = std::path::absolute(path).unwrap_or_default();
    let top = path.ancestors().skip(1).find(|folder| folder.ends_with("specs"));
    let Some(folder) = top.or(path.parent()) else { return Vec::new() };
    let entries = walkdir::WalkDir::new(folder)
        .max_depth(if top.is_some() { 8 } else { 1 })
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let specs = entries
        .map(walkdir::DirEntry::into_path)
        .filter(|other| *other != path && other.extension().is_some_and(|it| it == "md"));
    specs
        .filter_map(|other| {
            let text = files::read_text(&other).ok().filter(|text| may_run_one_of(steps, text))?;
            Spec::parse_alone(&other, &text).ok()
        })
        .flat_map(|spec| spec.scenarios)
        .collect()
}
