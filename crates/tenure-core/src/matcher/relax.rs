//! Generates relaxations: the old locator with up to three constraints dropped or rewritten. Most
//! app upgrades break one fragment: a tag, a wrapper, a class or a role.

use std::collections::BTreeSet;
use std::ops::Range;

use super::intent::{constraint_words, is_identifying};
use super::words::Words;
use crate::dom::Snapshot;
use crate::locator::structure::{Combinator, Constraint, LocatorStep, StepSyntax};
use crate::locator::{
    Locator, LocatorPart, LocatorRevision, RoleOption, TextMatch, css, test_id_attributes,
};

const MAX_EDITS: usize = 3;
const MAX_RELAXATIONS: usize = 400;
/// A short prefix that this many classes share is a library's namespace.
const MIN_NAMESPACE_CLASSES: usize = 6;

/// Groups of roles that commonly replace each other when markup changes.
const EQUIVALENT_ROLES: [&[&str]; 7] = [
    &["button", "link", "tab", "menuitem"],
    &["textbox", "searchbox", "combobox", "spinbutton"],
    &["checkbox", "switch"],
    &["dialog", "alertdialog"],
    &["cell", "gridcell", "rowheader", "columnheader"],
    &["table", "grid"],
    &["row", "listitem", "article"],
];

#[derive(Clone, Debug)]
pub struct Relaxation {
    pub revisions: Vec<LocatorRevision>,
    pub changes: Vec<ConstraintChange>,
}

/// One dropped or rewritten constraint.
#[derive(Clone, Debug)]
pub struct ConstraintChange {
    /// The index of the step, or of the outer step if it is inside a `has`.
    pub step: usize,
    pub dropped: Vec<Constraint>,
    /// The whole step is dropped.
    pub drops_step: bool,
    /// The constraint is replaced by another, not just dropped.
    pub is_rewrite: bool,
    /// What no longer matches, for the report.
    pub description: String,
    part: usize,
    inner: Option<usize>,
    edit: PartEdit,
}

#[derive(Clone, Debug)]
enum PartEdit {
    Text(Range<usize>, String),
    Parts(Vec<LocatorPart>),
}

/// Steps before `first` are known to work. The fewest changes come first.
pub fn relaxations(
    locator: &Locator,
    first: usize,
    page: &Snapshot,
    test_id_attribute: &str,
) -> Vec<Relaxation> {
    let steps = locator.steps();
    let words = steps.iter().flat_map(LocatorStep::constraints).map(constraint_words).collect();
    let relaxer = Relaxer { words, page, test_id_attribute };
    let mut single = Vec::new();
    // A path of tags and positions does not describe its element, so relaxing it is pointless.
    let is_path = |index: usize| {
        !steps[index..].iter().any(LocatorStep::is_named)
            && steps[index..].iter().any(|step| {
                step.constraints().any(|constraint| *constraint == Constraint::Position)
            })
    };
    for (index, step) in steps
        .iter()
        .enumerate()
        .skip(first)
        .filter(|(index, _)| !is_path(*index) && steps.iter().any(LocatorStep::is_named))
    {
        single.extend(relaxer.changes_for_step(locator, &steps, index));
        for part in step.parts.clone() {
            let Some(inner) = locator.0[part].inner() else { continue };
            let inner_steps = inner.steps();
            let nested = (0..inner_steps.len())
                .flat_map(|each| relaxer.changes_for_step(inner, &inner_steps, each));
            single.extend(nested.map(|each| ConstraintChange {
                step: index,
                part,
                inner: Some(each.part),
                drops_step: false,
                ..each
            }));
        }
    }
    let mut tier: Vec<Vec<usize>> = vec![Vec::new()];
    let mut all = Vec::new();
    for _ in 0..MAX_EDITS {
        let longer = tier.iter().flat_map(|chosen| {
            let next = chosen.last().map_or(0, |last| last + 1)..single.len();
            next.filter(|next| {
                chosen.iter().all(|own| single[*own].is_compatible_with(&single[*next]))
            })
            .map(|next| [&chosen[..], &[next]].concat())
        });
        tier = longer.take(MAX_RELAXATIONS - all.len()).collect();
        let each = tier
            .iter()
            .map(|chosen| chosen.iter().map(|own| single[*own].clone()).collect::<Vec<_>>());
        all.extend(
            each.filter(|chosen| !empties_a_step(chosen, &steps))
                .map(|chosen| combine(locator, chosen)),
        );
    }
    all.sort_by_key(|each: &Relaxation| (each.changes.len(), !each.only_rewrites()));
    all
}

impl ConstraintChange {
    /// Whether it replaces a tag with `*`, which is useful for searching but not as a repair.
    pub fn is_wildcard(&self) -> bool {
        matches!(&self.edit, PartEdit::Text(_, text) if text == "*")
    }

    pub fn only_skips_hidden(&self) -> bool {
        matches!(&self.edit, PartEdit::Parts(parts) if parts.ends_with(&[LocatorPart::Visible(true)]))
    }

    fn is_compatible_with(&self, other: &ConstraintChange) -> bool {
        match (&self.edit, &other.edit) {
            _ if self.part != other.part => true,
            _ if self.inner != other.inner => false,
            (PartEdit::Text(own, _), PartEdit::Text(theirs, _)) => {
                own.end <= theirs.start || theirs.end <= own.start
            }
            _ => false,
        }
    }
}

/// A step must either be dropped whole or keep at least one constraint.
fn empties_a_step(chosen: &[ConstraintChange], steps: &[LocatorStep]) -> bool {
    chosen.iter().any(|one| {
        let is_dropped = |each: &&ConstraintChange| {
            each.step == one.step && each.inner.is_none() && !each.is_rewrite && !each.drops_step
        };
        let lost: usize = chosen.iter().filter(is_dropped).map(|each| each.dropped.len()).sum();
        lost > 1
            && lost >= steps[one.step].atoms.iter().filter(|atom| !atom.span.is_empty()).count()
    })
}

fn combine(locator: &Locator, changes: Vec<ConstraintChange>) -> Relaxation {
    let places: BTreeSet<(usize, Option<usize>)> =
        changes.iter().map(|each| (each.part, each.inner)).collect();
    let revise = |(part, inner): (usize, Option<usize>)| {
        let old = inner
            .and_then(|inner| locator.0[part].inner()?.0.get(inner))
            .unwrap_or(&locator.0[part]);
        let mut edits: Vec<&PartEdit> =
            changes.iter().filter(|each| each.part == part).map(|each| &each.edit).collect();
        edits.sort_by_key(|edit| {
            if let PartEdit::Text(span, _) = edit { usize::MAX - span.start } else { 0 }
        });
        let parts =
            edits.into_iter().fold(vec![old.clone()], |parts, edit| match (edit, &parts[..]) {
                (PartEdit::Text(span, text), [LocatorPart::Selector(selector)]) => {
                    vec![LocatorPart::Selector(format!(
                        "{}{text}{}",
                        &selector[..span.start],
                        &selector[span.end..]
                    ))]
                }
                (PartEdit::Parts(parts), _) => parts.clone(),
                _ => parts,
            });
        LocatorRevision { part, inner, parts }
    };
    Relaxation { revisions: places.into_iter().map(revise).collect(), changes }
}

impl Relaxation {
    /// For a locator that ends in `.first()` or `.last()`: the same among the visible matches.
    pub fn visible_only(locator: &Locator) -> Option<Self> {
        let [.., last, LocatorPart::Nth(0 | -1)] = &locator.0[..] else { return None };
        let change = ConstraintChange {
            step: locator.steps().len().checked_sub(1)?,
            dropped: Vec::new(),
            drops_step: false,
            is_rewrite: true,
            description: "its hidden copy".to_owned(),
            part: locator.0.len() - 2,
            inner: None,
            edit: PartEdit::Parts(vec![last.clone(), LocatorPart::Visible(true)]),
        };
        Some(combine(locator, vec![change]))
    }

    pub fn only_rewrites(&self) -> bool {
        self.changes.iter().all(|each| each.is_rewrite)
    }

    /// Whether what is left still says which element is meant. That is up to the last step that
    /// identifies anything: bare tags after it only count down from there.
    pub fn is_specific(&self, steps: &[LocatorStep]) -> bool {
        let is_named = |index: usize| {
            let drops = self.changes.iter().filter(|each| each.step == index && !each.is_rewrite);
            let dropped: Vec<&Constraint> = drops.flat_map(|each| &each.dropped).collect();
            let mut kept = steps[index].constraints().filter(|each| !dropped.contains(each));
            kept.any(is_identifying) || !dropped.iter().copied().any(is_identifying)
        };
        let nearest = steps.iter().rposition(|step| step.constraints().any(is_identifying));
        nearest.is_none_or(is_named)
    }

    /// Its revisions, with `tag` wherever a step was left with neither a tag nor an attribute.
    pub fn with_tag(&self, locator: &Locator, tag: &str) -> Option<Vec<LocatorRevision>> {
        let steps = locator.steps();
        let mut changes = self.changes.clone();
        let is_bare = |each: &&mut ConstraintChange| {
            matches!(each.dropped[..], [Constraint::Tag(_)])
                && !each.drops_step
                && (each.is_wildcard() || each.inner.is_none())
                && (each.is_wildcard()
                    || !steps[each.step]
                        .constraints()
                        .any(|constraint| matches!(constraint, Constraint::Attribute { .. })))
        };
        let PartEdit::Text(_, text) = &mut changes.iter_mut().find(is_bare)?.edit else {
            return None;
        };
        *text = tag.to_owned();
        Some(combine(locator, changes).revisions)
    }
}

struct Relaxer<'a> {
    /// All of the locator's words.
    words: Words,
    page: &'a Snapshot,
    test_id_attribute: &'a str,
}

impl Relaxer<'_> {
    fn changes_for_step(
        &self,
        locator: &Locator,
        steps: &[LocatorStep],
        index: usize,
    ) -> Vec<ConstraintChange> {
        let (step, part) = (&steps[index], &locator.0[steps[index].parts.start]);
        let new =
            |dropped: Vec<Constraint>, description: String, edit: PartEdit| ConstraintChange {
                step: index,
                dropped,
                drops_step: false,
                is_rewrite: false,
                description,
                part: step.parts.start,
                inner: None,
                edit,
            };
        let mut all = Vec::new();
        let is_droppable = |constraint: &Constraint| {
            matches!(
                constraint,
                Constraint::Tag(_) | Constraint::Role(_) | Constraint::Attribute { .. }
            )
        };
        let next = steps.get(index + 1).filter(|next| {
            next.combinator != Combinator::Other && step.combinator != Combinator::Other
        });
        let next = next.filter(|_| step.constraints().all(is_droppable) && step.parts.len() == 1);
        let is_alone =
            steps.iter().filter(|other| other.parts.start == step.parts.start).count() == 1;
        let whole = |what: String, edit: PartEdit| ConstraintChange {
            drops_step: true,
            ..new(step.constraints().cloned().collect(), what, edit)
        };
        let LocatorPart::Selector(selector) = part else {
            let what = format!(
                "`{}`",
                Locator::from(part.clone())
                    .to_call_chain(&crate::text::js::string, &crate::text::js::string)
            );
            all.extend(next.map(|_| whole(what, PartEdit::Parts(Vec::new()))));
            let rewrites = self.call_rewrites(part).into_iter();
            all.extend(rewrites.map(|(lost, what, part)| ConstraintChange {
                is_rewrite: true,
                ..new(vec![lost], what, PartEdit::Parts(vec![part]))
            }));
            return all;
        };
        let shown = |span: &Range<usize>| format!("`{}`", &selector[span.clone()]);
        let (anywhere, any) =
            if step.syntax == StepSyntax::XPath { ("//", "*") } else { (" ", "") };
        match next {
            Some(_) if is_alone => all.push(whole(shown(&step.span), PartEdit::Parts(Vec::new()))),
            Some(next) if next.parts.start == step.parts.start => {
                let is_first = step.combinator_span.is_empty() && step.syntax == StepSyntax::Css;
                let edit = match next.syntax == step.syntax && !next.combinator_span.is_empty() {
                    true => PartEdit::Text(
                        step.combinator_span.start..next.span.start,
                        if is_first { "" } else { anywhere }.into(),
                    ),
                    false => PartEdit::Text(step.span.start..next.span.start, String::new()),
                };
                all.extend(
                    (step.syntax == StepSyntax::Css || next.syntax == step.syntax)
                        .then(|| whole(shown(&step.span), edit)),
                );
            }
            _ => {}
        }
        if step.combinator == Combinator::Child {
            let what = format!(
                "a direct child, as {} asks",
                shown(&(step.combinator_span.start..step.span.end)).replace("` ", "`")
            );
            all.push(new(
                Vec::new(),
                what,
                PartEdit::Text(step.combinator_span.clone(), anywhere.into()),
            ));
        }
        let has_atoms =
            step.atoms.iter().filter(|atom| atom.constraint == Constraint::Content(None));
        for class in has_atoms.flat_map(|atom| atom.classes(selector)) {
            for (name, value) in self.attribute_rewrites(&class.constraint) {
                let edit = PartEdit::Text(class.span.clone(), css::attribute(&name, &value));
                let change = new(vec![class.constraint.clone()], shown(&class.span), edit);
                all.push(ConstraintChange { is_rewrite: true, ..change });
            }
        }
        let written: Vec<_> = step.atoms.iter().filter(|atom| !atom.span.is_empty()).collect();
        for atom in written.iter().filter(|atom| is_droppable(&atom.constraint)) {
            let lost: Vec<Constraint> = written
                .iter()
                .filter(|other| other.span == atom.span)
                .map(|other| other.constraint.clone())
                .collect();
            if !lost.iter().all(is_droppable) {
                continue;
            }
            let replace = |text: &str| {
                new(lost.clone(), shown(&atom.span), PartEdit::Text(atom.span.clone(), text.into()))
            };
            match &atom.constraint {
                Constraint::Tag(_) if written.len() == 1 => all.push(replace("*")),
                Constraint::Tag(_) => all.push(replace(any)),
                _ if written.len() > 1 => all.push(replace("")),
                _ => {}
            }
            if step.syntax == StepSyntax::Css {
                let names = self
                    .attribute_rewrites(&atom.constraint)
                    .into_iter()
                    .map(|(name, value)| css::attribute(&name, &value));
                all.extend(
                    names.map(|name| ConstraintChange { is_rewrite: true, ..replace(&name) }),
                );
            }
        }
        all
    }

    fn call_rewrites(&self, part: &LocatorPart) -> Vec<(Constraint, String, LocatorPart)> {
        match part {
            LocatorPart::Role { role, name, options } => {
                let with = |role: &str, options: Vec<RoleOption>| LocatorPart::Role {
                    role: role.into(),
                    name: name.clone(),
                    options,
                };
                let similar = EQUIVALENT_ROLES
                    .iter()
                    .filter(|similar| similar.contains(&&**role))
                    .flat_map(|similar| similar.iter());
                let similar = similar.filter(|other| {
                    *other != role && self.page.nodes.iter().any(|node| node.role == **other)
                });
                let mut all = Vec::new();
                for other in similar {
                    let part = with(other, options.clone());
                    all.push((Constraint::Role(role.clone()), format!("the role {role}"), part));
                }
                if let ([RoleOption::Level(old)], Some(_)) = (&options[..], name) {
                    for level in (1..=6).filter(|level| level != old) {
                        let part = with(role, vec![RoleOption::Level(level)]);
                        all.push((Constraint::Level, format!("the level {old}"), part));
                    }
                }
                all
            }
            LocatorPart::TestId(TextMatch::Exact(id)) => {
                let names = || test_id_attributes(self.test_id_attribute);
                let is_on_page = |name: &&str| {
                    self.page.nodes.iter().any(|node| node.attribute(name) == Some(id))
                };
                let attribute = names().find(is_on_page).or(names().next()).unwrap_or_default();
                let lost = Constraint::Attribute { attribute: attribute.into(), value: id.clone() };
                let mut all = Vec::new();
                for (name, new) in self.attribute_rewrites(&lost) {
                    if self.is_test_id(&name) {
                        let part = LocatorPart::TestId(TextMatch::Exact(new));
                        all.push((lost.clone(), format!("the test id {id}"), part));
                    }
                }
                all
            }
            _ => Vec::new(),
        }
    }

    fn is_test_id(&self, name: &str) -> bool {
        test_id_attributes(self.test_id_attribute).any(|each| each == name)
    }

    /// The attributes on the page that have the same words as an attribute constraint.
    fn attribute_rewrites(&self, constraint: &Constraint) -> Vec<(String, String)> {
        let (Constraint::Attribute { attribute, value }, words) =
            (constraint, constraint_words(constraint))
        else {
            return Vec::new();
        };
        let is_name = |name: &str| {
            matches!(name, "id" | "class") || name == attribute || self.is_test_id(name)
        };
        let attributes = self
            .page
            .nodes
            .iter()
            .flat_map(|node| &node.attributes)
            .filter(|(name, _)| is_name(name));
        let all: BTreeSet<(&str, &str)> = attributes
            .flat_map(|(name, values)| values.split_whitespace().map(move |each| (&**name, each)))
            .collect();
        if all.contains(&(attribute, value))
            || matches!(&**attribute, "href" | "type" | "src" | "action")
        {
            return Vec::new();
        }
        let is_stable =
            |value: &str| !crate::text::volatile::looks_generated(value) || words.has_number();
        // A library's short prefix is ignored, as is an old prefix that is gone from the page.
        let prefix = |name: &str| {
            name.split_once(['-', '_'])
                .map(|(head, _)| head.to_owned())
                .filter(|head| head.len() <= 4)
        };
        let is_namespace = |head: &str| {
            all.iter().filter(|(_, other)| prefix(other).as_deref() == Some(head)).count()
                >= MIN_NAMESPACE_CLASSES
        };
        let old_rest = value
            .split_once(['-', '_'])
            .filter(|(head, _)| {
                head.contains(char::is_uppercase) || !Words::from_identifier(head).is_common()
            })
            .filter(|(head, _)| !all.iter().any(|(_, other)| other.starts_with(head)))
            .map(|(_, rest)| Words::from_identifier(rest));
        let is_moved = |name: &str, other: &str| {
            let Some(head) = prefix(other).filter(|head| {
                name == "class"
                    && attribute == "class"
                    && !Words::from_identifier(head).is_common()
                    && is_namespace(head)
            }) else {
                return false;
            };
            let rest = Words::from_identifier(&other[head.len()..]);
            words.matches_identifier(&rest)
                || old_rest.as_ref().is_some_and(|old| old.matches_identifier(&rest))
        };
        // `.navbar .brand` became `.navbar .navbar-brand`.
        let is_prefixed = |other: &str| {
            Words::from_identifier(other).splits().any(|(start, rest)| {
                words.matches_identifier(&rest)
                    && start.iter().all(|word| self.words.contains(word))
            })
        };
        let same = all.iter().copied().filter(|(name, other)| {
            (words.matches_identifier(&Words::from_identifier(other))
                || is_moved(name, other)
                || is_prefixed(other))
                && is_stable(other)
        });
        let mut same: Vec<(String, String)> =
            same.map(|(name, value)| (name.into(), value.into())).collect();
        same.sort_by_key(|(name, _)| name != attribute);
        same.truncate(3);
        same
    }
}
