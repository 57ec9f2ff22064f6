//! The old locator with one, two or three of its demands dropped or respelled. Most upgrades
//! break one fragment: a tag, a wrapper, a class, a role.

use std::collections::BTreeSet;
use std::ops::Range;

use super::intent::trait_words;
use super::vocabulary::Words;
use crate::dom::Snapshot;
use crate::locator::anatomy::{Joint, Step, Syntax, Trait};
use crate::locator::{Locator, Match, Part, Revision, RoleOption, css};
use crate::text::pattern;

const MOST_AT_ONCE: usize = 3;
const MOST_RELAXATIONS: usize = 400;
/// So many classes with one short prefix make it a library's.
const NAMESPACE: usize = 6;

/// Roles that one another's markup turns into.
const KIN: [&[&str]; 7] = [
    &["button", "link", "tab", "menuitem"],
    &["textbox", "searchbox", "combobox", "spinbutton"],
    &["checkbox", "switch"],
    &["dialog", "alertdialog"],
    &["cell", "gridcell", "rowheader"],
    &["table", "grid"],
    &["row", "listitem", "article"],
];

#[derive(Clone, Debug)]
pub struct Relaxation {
    pub revisions: Vec<Revision>,
    pub loosenings: Vec<Loosening>,
}

/// One demand given up.
#[derive(Clone, Debug)]
pub struct Loosening {
    /// The index of the step, or of the one that holds it in a `has`.
    pub step: usize,
    pub lost: Vec<Trait>,
    /// The whole step goes.
    pub is_whole: bool,
    /// Something more precise than nothing takes the place of what is lost.
    pub is_respelling: bool,
    /// What no longer matches, for the report.
    pub what: String,
    part: usize,
    inner: Option<usize>,
    edit: Edit,
}

#[derive(Clone, Debug)]
enum Edit {
    Text(Range<usize>, String),
    Parts(Vec<Part>),
}

/// Steps before `first` are known to work. The fewest changes come first.
pub fn relaxations(
    locator: &Locator,
    first: usize,
    page: &Snapshot,
    test_id_attribute: &str,
) -> Vec<Relaxation> {
    let steps = locator.steps();
    let words = steps.iter().flat_map(Step::traits).map(trait_words).collect();
    let offer = Offer { words, page, test_id_attribute };
    let mut single = Vec::new();
    // A path of tags and positions says nothing of its element, so a looser one says less.
    let is_path = |index: usize| {
        !steps[index..].iter().any(Step::is_named)
            && steps[index..].iter().any(|step| step.traits().any(|asks| *asks == Trait::Position))
    };
    for (index, step) in steps
        .iter()
        .enumerate()
        .skip(first)
        .filter(|(index, _)| !is_path(*index) && steps.iter().any(Step::is_named))
    {
        single.extend(offer.loosenings(locator, &steps, index));
        for part in step.parts.clone() {
            let Some(inner) = locator.0[part].inner() else { continue };
            let inner_steps = inner.steps();
            let nested =
                (0..inner_steps.len()).flat_map(|each| offer.loosenings(inner, &inner_steps, each));
            single.extend(nested.map(|each| Loosening {
                step: index,
                part,
                inner: Some(each.part),
                is_whole: false,
                ..each
            }));
        }
    }
    let mut tier: Vec<Vec<usize>> = vec![Vec::new()];
    let mut all = Vec::new();
    for _ in 0..MOST_AT_ONCE {
        let longer = tier.iter().flat_map(|chosen| {
            let next = chosen.last().map_or(0, |last| last + 1)..single.len();
            next.filter(|next| chosen.iter().all(|own| single[*own].goes_with(&single[*next])))
                .map(|next| [&chosen[..], &[next]].concat())
        });
        tier = longer.take(MOST_RELAXATIONS - all.len()).collect();
        let each = tier
            .iter()
            .map(|chosen| chosen.iter().map(|own| single[*own].clone()).collect::<Vec<_>>());
        all.extend(
            each.filter(|chosen| !empties_a_step(chosen, &steps))
                .map(|chosen| combine(locator, chosen)),
        );
    }
    all.sort_by_key(|each: &Relaxation| (each.loosenings.len(), !each.only_respells()));
    all
}

impl Loosening {
    /// It leaves `*` for a tag, which shows what is there but is no locator to keep.
    pub fn is_wildcard(&self) -> bool {
        matches!(&self.edit, Edit::Text(_, text) if text == "*")
    }

    fn goes_with(&self, other: &Loosening) -> bool {
        match (&self.edit, &other.edit) {
            _ if self.part != other.part => true,
            _ if self.inner != other.inner => false,
            (Edit::Text(own, _), Edit::Text(theirs, _)) => {
                own.end <= theirs.start || theirs.end <= own.start
            }
            _ => false,
        }
    }
}

/// A step goes whole or keeps something.
fn empties_a_step(chosen: &[Loosening], steps: &[Step]) -> bool {
    chosen.iter().any(|one| {
        let is_dropped = |each: &&Loosening| {
            each.step == one.step && each.inner.is_none() && !each.is_respelling && !each.is_whole
        };
        let lost: usize = chosen.iter().filter(is_dropped).map(|each| each.lost.len()).sum();
        lost > 1
            && lost >= steps[one.step].atoms.iter().filter(|atom| !atom.span.is_empty()).count()
    })
}

fn combine(locator: &Locator, loosenings: Vec<Loosening>) -> Relaxation {
    let places: BTreeSet<(usize, Option<usize>)> =
        loosenings.iter().map(|each| (each.part, each.inner)).collect();
    let revise = |(part, inner): (usize, Option<usize>)| {
        let old = inner
            .and_then(|inner| locator.0[part].inner()?.0.get(inner))
            .unwrap_or(&locator.0[part]);
        let mut edits: Vec<&Edit> =
            loosenings.iter().filter(|each| each.part == part).map(|each| &each.edit).collect();
        edits.sort_by_key(
            |edit| if let Edit::Text(span, _) = edit { usize::MAX - span.start } else { 0 },
        );
        let parts =
            edits.into_iter().fold(vec![old.clone()], |parts, edit| match (edit, &parts[..]) {
                (Edit::Text(span, text), [Part::Selector(selector)]) => {
                    vec![Part::Selector(format!(
                        "{}{text}{}",
                        &selector[..span.start],
                        &selector[span.end..]
                    ))]
                }
                (Edit::Parts(parts), _) => parts.clone(),
                _ => parts,
            });
        Revision { part, inner, parts }
    };
    Relaxation { revisions: places.into_iter().map(revise).collect(), loosenings }
}

impl Relaxation {
    pub fn only_respells(&self) -> bool {
        self.loosenings.iter().all(|each| each.is_respelling)
    }

    /// The same, with `tag` wherever a step was left with neither a tag nor a mark.
    pub fn retagged(&self, locator: &Locator, tag: &str) -> Option<Vec<Revision>> {
        let steps = locator.steps();
        let mut loosenings = self.loosenings.clone();
        let is_bare = |each: &&mut Loosening| {
            matches!(each.lost[..], [Trait::Tag(_)])
                && !each.is_whole
                && (each.is_wildcard() || each.inner.is_none())
                && (each.is_wildcard()
                    || !steps[each.step].traits().any(|asks| matches!(asks, Trait::Mark { .. })))
        };
        let Edit::Text(_, text) = &mut loosenings.iter_mut().find(is_bare)?.edit else {
            return None;
        };
        *text = tag.to_owned();
        Some(combine(locator, loosenings).revisions)
    }
}

struct Offer<'a> {
    /// All that the locator says.
    words: Words,
    page: &'a Snapshot,
    test_id_attribute: &'a str,
}

impl Offer<'_> {
    fn loosenings(&self, locator: &Locator, steps: &[Step], index: usize) -> Vec<Loosening> {
        let (step, part) = (&steps[index], &locator.0[steps[index].parts.start]);
        let new = |lost: Vec<Trait>, what: String, edit: Edit| Loosening {
            step: index,
            lost,
            is_whole: false,
            is_respelling: false,
            what,
            part: step.parts.start,
            inner: None,
            edit,
        };
        let mut all = Vec::new();
        let is_droppable =
            |asks: &Trait| matches!(asks, Trait::Tag(_) | Trait::Role(_) | Trait::Mark { .. });
        let next = steps
            .get(index + 1)
            .filter(|next| next.joint != Joint::Aside && step.joint != Joint::Aside);
        let next = next.filter(|_| step.traits().all(is_droppable) && step.parts.len() == 1);
        let is_alone =
            steps.iter().filter(|other| other.parts.start == step.parts.start).count() == 1;
        let whole = |what: String, edit: Edit| Loosening {
            is_whole: true,
            ..new(step.traits().cloned().collect(), what, edit)
        };
        let Part::Selector(selector) = part else {
            let what = format!(
                "`{}`",
                Locator::from(part.clone())
                    .calls(&crate::text::js::string, &crate::text::js::string)
            );
            all.extend(next.map(|_| whole(what, Edit::Parts(Vec::new()))));
            let respelled = self.respelled_calls(part).into_iter();
            all.extend(respelled.map(|(lost, what, part)| Loosening {
                is_respelling: true,
                ..new(vec![lost], what, Edit::Parts(vec![part]))
            }));
            return all;
        };
        let shown = |span: &Range<usize>| format!("`{}`", &selector[span.clone()]);
        let (anywhere, any) = if step.syntax == Syntax::XPath { ("//", "*") } else { (" ", "") };
        match next {
            Some(_) if is_alone => all.push(whole(shown(&step.span), Edit::Parts(Vec::new()))),
            Some(next) if next.parts == step.parts || next.parts.start == step.parts.start => {
                let is_first = step.joint_span.is_empty() && step.syntax == Syntax::Css;
                let edit = match next.syntax == step.syntax && !next.joint_span.is_empty() {
                    true => Edit::Text(
                        step.joint_span.start..next.span.start,
                        if is_first { "" } else { anywhere }.into(),
                    ),
                    false => Edit::Text(step.span.start..next.span.start, String::new()),
                };
                all.extend(
                    (step.syntax == Syntax::Css || next.syntax == step.syntax)
                        .then(|| whole(shown(&step.span), edit)),
                );
            }
            _ => {}
        }
        if step.joint == Joint::Child {
            let what = format!(
                "a direct child, as {} asks",
                shown(&(step.joint_span.start..step.span.end)).replace("` ", "`")
            );
            all.push(new(Vec::new(), what, Edit::Text(step.joint_span.clone(), anywhere.into())));
        }
        let holders = step
            .atoms
            .iter()
            .filter(|atom| atom.asks == Trait::Content(None) && !atom.span.is_empty());
        for (atom, class) in holders.flat_map(|atom| {
            pattern!(r"\.([A-Za-z][\w-]*)")
                .captures_iter(&selector[atom.span.clone()])
                .map(move |class| (atom, class))
        }) {
            let span = atom.span.start + class.get_match().start()
                ..atom.span.start + class.get_match().end();
            let lost = Trait::Mark { attribute: "class".into(), value: class[1].into() };
            let edits = self
                .respelled(&lost)
                .into_iter()
                .map(|(name, value)| Edit::Text(span.clone(), css::attribute(&name, &value)));
            all.extend(edits.map(|edit| Loosening {
                is_respelling: true,
                ..new(vec![lost.clone()], shown(&span), edit)
            }));
        }
        let spelled: Vec<_> = step.atoms.iter().filter(|atom| !atom.span.is_empty()).collect();
        for atom in spelled.iter().filter(|atom| is_droppable(&atom.asks)) {
            let lost: Vec<Trait> = spelled
                .iter()
                .filter(|other| other.span == atom.span)
                .map(|other| other.asks.clone())
                .collect();
            if !lost.iter().all(is_droppable) {
                continue;
            }
            let replace = |text: &str| {
                new(lost.clone(), shown(&atom.span), Edit::Text(atom.span.clone(), text.into()))
            };
            match &atom.asks {
                Trait::Tag(_) if spelled.len() == 1 => all.push(replace("*")),
                Trait::Tag(_) => all.push(replace(any)),
                _ if spelled.len() > 1 => all.push(replace("")),
                _ => {}
            }
            if step.syntax == Syntax::Css {
                let names = self
                    .respelled(&atom.asks)
                    .into_iter()
                    .map(|(name, value)| css::attribute(&name, &value));
                all.extend(names.map(|name| Loosening { is_respelling: true, ..replace(&name) }));
            }
        }
        all
    }

    fn respelled_calls(&self, part: &Part) -> Vec<(Trait, String, Part)> {
        match part {
            Part::Role { role, name, options } => {
                let with = |role: &str, options: Vec<RoleOption>| Part::Role {
                    role: role.into(),
                    name: name.clone(),
                    options,
                };
                let kin =
                    KIN.iter().filter(|kin| kin.contains(&&**role)).flat_map(|kin| kin.iter());
                let kin = kin.filter(|other| {
                    *other != role && self.page.nodes.iter().any(|node| node.role == **other)
                });
                let mut all: Vec<_> = kin
                    .map(|other| {
                        (
                            Trait::Role(role.clone()),
                            format!("the role {role}"),
                            with(other, options.clone()),
                        )
                    })
                    .collect();
                if let ([RoleOption::Level(old)], Some(_)) = (&options[..], name) {
                    let levels = (1..=6).filter(|level| level != old);
                    all.extend(levels.map(|level| {
                        (
                            Trait::Level,
                            format!("the level {old}"),
                            with(role, vec![RoleOption::Level(level)]),
                        )
                    }));
                }
                all
            }
            Part::TestId(Match::Exact(id)) => {
                let lost =
                    Trait::Mark { attribute: self.test_id_attribute.into(), value: id.clone() };
                let ids = self
                    .respelled(&lost)
                    .into_iter()
                    .filter(|(name, _)| name == self.test_id_attribute);
                ids.map(|(_, new)| {
                    (lost.clone(), format!("the test id {id}"), Part::TestId(Match::Exact(new)))
                })
                .collect()
            }
            _ => Vec::new(),
        }
    }

    /// The attributes on the page that spell the same words as a mark.
    fn respelled(&self, asks: &Trait) -> Vec<(String, String)> {
        let (Trait::Mark { attribute, value }, words) = (asks, trait_words(asks)) else {
            return Vec::new();
        };
        let is_name = |name: &str| {
            matches!(name, "id" | "class") || name == attribute || name == self.test_id_attribute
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
        let is_lasting =
            |value: &str| !crate::text::volatile::looks_generated(value) || words.has_number();
        // A library's short prefix says nothing, and the one that it replaced is gone from the page.
        let prefix = |name: &str| {
            name.split_once(['-', '_'])
                .map(|(head, _)| head.to_owned())
                .filter(|head| head.len() <= 4)
        };
        let is_namespace = |head: &str| {
            all.iter().filter(|(_, other)| prefix(other).as_deref() == Some(head)).count()
                >= NAMESPACE
        };
        let old_rest = value
            .split_once(['-', '_'])
            .filter(|(head, _)| {
                head.contains(char::is_uppercase) || !Words::of_name(head).are_common()
            })
            .filter(|(head, _)| !all.iter().any(|(_, other)| other.starts_with(head)))
            .map(|(_, rest)| Words::of_name(rest));
        let is_moved = |name: &str, other: &str| {
            let Some(head) = prefix(other).filter(|head| {
                name == "class"
                    && attribute == "class"
                    && !Words::of_name(head).are_common()
                    && is_namespace(head)
            }) else {
                return false;
            };
            let rest = Words::of_name(&other[head.len()..]);
            words.spell(&rest) || old_rest.as_ref().is_some_and(|old| old.spell(&rest))
        };
        // `.navbar .brand` became `.navbar .navbar-brand`.
        let is_prefixed = |other: &str| {
            Words::of_name(other).cuts().any(|(start, rest)| {
                words.spell(&rest) && start.iter().all(|word| self.words.contains(word))
            })
        };
        let same = all.iter().copied().filter(|(name, other)| {
            (words.spell(&Words::of_name(other)) || is_moved(name, other) || is_prefixed(other))
                && is_lasting(other)
        });
        let mut same: Vec<(String, String)> =
            same.map(|(name, value)| (name.into(), value.into())).collect();
        same.sort_by_key(|(name, _)| name != attribute);
        same.truncate(3);
        same
    }
}
