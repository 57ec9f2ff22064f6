//! The ways to revise a locator so that it finds given elements, the smallest change first. The
//! caller tries them on the page and in the source, so none of them has to be right.

mod selectors;

use crate::dom::{NodeId, roles};
use crate::locator::anatomy::{Joint, Step, Syntax, Trait};
use crate::locator::{Attribute, Locator, Match, Part, Revision};
use crate::locator_gen::{Candidate, Chooser};
use crate::matcher::{Case, Loosening, Purpose, Relaxation};
use crate::text::{self, volatile};

const MOST_PROPOSALS: usize = 400;
const MOST_FRESH: usize = 40;
const ANCESTORS: usize = 12;

type Proposal = Vec<Revision>;

pub struct Proposer<'a> {
    pub case: &'a Case<'a>,
    pub locator: &'a Locator,
    pub elements: &'a [NodeId],
    /// The first step that finds nothing. `None` if the locator finds too much.
    pub first_empty: Option<usize>,
    pub parameters: &'a [String],
}

impl Proposer<'_> {
    pub fn all(&self) -> Vec<Proposal> {
        let last = self.steps().len() - 1;
        let subject = self.for_subject();
        let (mut all, vague) = match self.first_empty {
            None => (self.narrowed(), Vec::new()),
            Some(_) => (self.relaxed(false), self.relaxed(true)),
        };
        let scopes: Vec<Revision> =
            (self.case.working_steps..last).rev().flat_map(|step| self.for_scope(step)).collect();
        let alone = |revisions: &[Revision]| {
            revisions.iter().map(|each| vec![each.clone()]).collect::<Vec<_>>()
        };
        match self.first_empty {
            Some(step) if step < last && self.steps()[last].is_named() => {
                all.extend([alone(&scopes), alone(&subject)].concat())
            }
            _ => all.extend([alone(&subject), alone(&scopes)].concat()),
        }
        all.extend(vague);
        all.extend(self.unplaced());
        let own_part = self.steps()[last].parts.start;
        for scope in scopes.iter().filter(|scope| scope.part != own_part).take(12) {
            all.extend(subject.iter().take(12).map(|subject| vec![scope.clone(), subject.clone()]));
        }
        let mut seen = Vec::new();
        all.retain(|each| {
            !seen.contains(each) && {
                seen.push(each.clone());
                true
            }
        });
        all.sort_by_cached_key(|each| {
            !self.case.intent.states_are_kept_by(&self.locator.revised(each).steps())
        });
        all.truncate(MOST_PROPOSALS);
        all
    }

    /// A position that now picks another element was never the intent, so the element's name takes its place.
    fn unplaced(&self) -> Vec<Proposal> {
        let subject = self.case.intent.subject().parts.start;
        let is_placed = matches!(self.locator.0[subject + 1..], [Part::Nth(_)]);
        if !is_placed || self.first_empty.is_some() || self.case.sighting.is_none() {
            return Vec::new();
        }
        let named = self
            .chooser()
            .for_action(self.elements[0])
            .into_iter()
            .filter(|each| self.is_usable(each) && !each.locator.uses_position());
        named
            .take(MOST_FRESH)
            .map(|each| {
                vec![
                    Revision::new(subject, each.locator),
                    Revision::new(subject + 1, Locator::default()),
                ]
            })
            .collect()
    }

    /// Whole locators, for a person to start from.
    pub fn suggestions(&self) -> Vec<Locator> {
        let (chooser, id) = (self.chooser(), self.elements[0]);
        let all =
            if self.case.intent.is_list { chooser.for_list(id) } else { chooser.for_action(id) };
        all.into_iter().take(MOST_FRESH).map(|each| each.locator).collect()
    }

    fn steps(&self) -> &[Step] {
        &self.case.intent.steps
    }

    fn chooser(&self) -> Chooser<'_> {
        Chooser {
            page: self.case.painter.page,
            test_id_attribute: self.case.painter.test_id_attribute,
            typed: self.parameters,
        }
    }

    fn selector_of(&self, step: &Step) -> Option<&str> {
        if let Part::Selector(selector) = &self.locator.0[step.parts.start] {
            Some(selector)
        } else {
            None
        }
    }

    /// A vague one gives up a scope and leaves too little to last.
    fn relaxed(&self, vague: bool) -> Vec<Proposal> {
        let page = self.case.painter.page;
        let near = page.lineage(self.elements[0]).take(6).flat_map(|id| {
            page.parent(id).into_iter().flat_map(|parent| page.children(parent).take(8))
        });
        let mut tags: Vec<&str> = [self.elements[0]]
            .into_iter()
            .chain(near)
            .map(|id| &*page[id].tag)
            .filter(|tag| !tag.is_empty())
            .collect();
        tags.dedup();
        let mut sound = self.case.relaxations_for(self.elements);
        let last = self.steps().len() - 1;
        let is_bare = !self.case.intent.subject_words().are_specific();
        let unscopes = |one: &Loosening| {
            one.step + 1 == last
                && !one.is_respelling
                && (one.is_whole || one.lost.iter().any(|asks| matches!(asks, Trait::Mark { .. })))
        };
        sound.retain(|each| vague == (is_bare && each.loosenings.iter().any(unscopes)));
        let vagueness = |each: &Relaxation| -> usize {
            each.loosenings
                .iter()
                .map(|one| if one.is_respelling { 0 } else { 1 + usize::from(one.is_whole) })
                .sum()
        };
        let names_lost = |each: &Relaxation| {
            let lost =
                each.loosenings.iter().filter(|one| !one.is_respelling).flat_map(|one| &one.lost);
            lost.filter(|asks| matches!(asks, Trait::Mark { .. })).count()
        };
        sound.sort_by_key(|each| (names_lost(each), each.loosenings.len(), vagueness(each)));
        let each = sound.into_iter().take(6).flat_map(|relaxation| {
            let retagged =
                tags.iter().take(16).filter_map(|tag| relaxation.retagged(self.locator, tag));
            retagged
                .chain(
                    (!relaxation.loosenings.iter().any(|one| one.is_wildcard()))
                        .then(|| relaxation.revisions.clone()),
                )
                .collect::<Vec<_>>()
        });
        each.collect()
    }

    /// The old locator, matched exactly or inside something that holds only the right element.
    fn narrowed(&self) -> Vec<Proposal> {
        let id = self.elements[0];
        let mut all = Vec::new();
        for index in self
            .locator
            .0
            .iter()
            .enumerate()
            .filter(|(_, part)| !part.is_filter())
            .map(|(index, _)| index)
            .rev()
        {
            let part = &self.locator.0[index];
            let exact = part.map_matches(&|each| {
                each.literal().map_or(each.clone(), |text| Match::Exact(text.into()))
            });
            all.extend((exact != *part).then(|| Revision::new(index, exact)));
            let scoped = self.chooser().narrowing(id, &part.clone().into()).into_iter().skip(1);
            all.extend(
                scoped
                    .filter(|each| self.is_usable(each))
                    .take(MOST_FRESH)
                    .map(|each| Revision::new(index, each.locator)),
            );
            let containers = self.ancestors().into_iter().flat_map(|above| self.css_of(above));
            all.extend(containers.take(MOST_FRESH).map(|container| {
                match part {
                    Part::Selector(old)
                        if Locator::from(part.clone()).steps().iter().all(|step| {
                            step.syntax == Syntax::Css && step.joint != Joint::Aside
                        }) =>
                    {
                        Revision::new(index, Part::Selector(format!("{container} {old}")))
                    }
                    Part::Selector(old) => {
                        Revision::new(index, Part::Selector(format!("{container} >> {old}")))
                    }
                    _ => {
                        Revision::new(index, Locator(vec![Part::Selector(container), part.clone()]))
                    }
                }
            }));
            if self.case.painter.page[id].handle.is_some() && !matches!(part, Part::Role { .. }) {
                all.push(Revision::new(index, Locator(vec![part.clone(), Part::Visible(true)])));
            }
        }
        // Any page may grow another list or group.
        let is_weak = |part: &Part| matches!(part, Part::Role { role, name: None, .. } if matches!(&**role, "list" | "group" | "table"));
        all.sort_by_key(|revision| revision.parts.len() == 2 && is_weak(&revision.parts[0]));
        all.into_iter().map(|revision| vec![revision]).collect()
    }

    /// Not one that depends on today's data, or on this caller's.
    fn is_usable(&self, candidate: &Candidate) -> bool {
        let code = candidate.locator.to_string();
        let own = Locator::from(self.locator.0[self.case.intent.subject().parts.start].clone())
            .to_string();
        let is_borrowed =
            |value: &String| value.len() > 2 && code.contains(value) && !own.contains(value);
        (candidate.caveat.is_none() || candidate.locator.uses_selector())
            && !self.parameters.iter().any(is_borrowed)
            && !self
                .case
                .painter
                .blanks
                .iter()
                .any(|blank| code.contains(blank) && !self.parameters.contains(blank))
    }

    fn for_subject(&self) -> Vec<Revision> {
        let (intent, id, chooser) = (self.case.intent, self.elements[0], self.chooser());
        let (step, node) = (intent.subject(), &self.case.painter.page[id]);
        let old = &self.locator.0[step.parts.start];
        // With a filter or a position after it, the part names a kind and other callers pick others.
        let is_kind = intent.is_list || step.parts.len() > 1;
        let mut fresh: Vec<Candidate> = match intent.purpose {
            _ if is_kind => self
                .kinds(id)
                .into_iter()
                .map(Candidate::from)
                .chain(chooser.for_list(id))
                .collect(),
            Purpose::Frame => chooser.for_frame(id),
            Purpose::Text | Purpose::Presence if !intent.asserts_its_wording() => {
                chooser.for_text_assertion(id)
            }
            _ => chooser.for_action(id),
        };
        fresh.retain(|each| self.is_usable(each) && !each.locator.uses_position());
        if matches!(old, Part::TestId(_)) {
            let test_ids =
                self.kinds(id).into_iter().filter(|part| matches!(part, Part::TestId(_)));
            fresh.extend(test_ids.map(Candidate::from));
        }
        // The same kind of call can be edited in place, wherever its text is defined.
        fresh.sort_by_key(|each| {
            let is_same_call = match (old, &each.locator.0[..]) {
                (Part::By(old, _), [Part::By(new, text)]) => {
                    old == new && text.literal().is_some_and(text::has_letters)
                }
                (Part::Role { .. }, [Part::Role { name: Some(_), .. }])
                | (Part::TestId(_), [Part::TestId(_)]) => true,
                _ => false,
            };
            !is_same_call
        });
        let mut fresh: Vec<Locator> =
            fresh.into_iter().take(MOST_FRESH).map(|each| each.locator).collect();
        if let (Some(Match::Exact(_)), Some(first)) = (old.text(), fresh.first()) {
            let exact = |each: &Match| {
                each.literal().map_or(each.clone(), |text| Match::Exact(text.into()))
            };
            fresh.insert(0, Locator(first.0.iter().map(|part| part.map_matches(&exact)).collect()));
        }
        // What is left of the old name may do, and it keeps the caller's value in its place.
        if let (Part::Role { name: Some(name), .. }, false) = (old, is_kind) {
            let mut start = name.literal().unwrap_or_default();
            while let Some((shorter, _)) =
                start.rsplit_once(' ').filter(|_| !text::contains_loosely(&node.name, start))
            {
                start = shorter;
            }
            let is_decorated = !text::has_letters(&node.name.replacen(start, "", 1));
            if !start.is_empty()
                && (is_decorated && node.name != start
                    || self.parameters.iter().any(|value| start.contains(value)))
            {
                fresh
                    .insert(0, Part::role(&node.role, Some(Match::Loose(start.to_owned()))).into());
            }
        }
        if let Some(text) = old.text().filter(|_| intent.asserts_its_wording()) {
            let by_role = (!node.role.is_empty())
                .then(|| Locator::from(Part::role(&node.role, Some(text.clone()))));
            fresh.splice(
                0..0,
                by_role.into_iter().chain(
                    [Attribute::Text, Attribute::Label].map(|by| Part::By(by, text.clone()).into()),
                ),
            );
        }

        let Some(selector) = self.selector_of(step) else {
            return fresh.into_iter().map(|parts| Revision::new(step.parts.start, parts)).collect();
        };
        let scope = self.case.working_steps.checked_sub(1).map(|last| &self.steps()[last]);
        let scope = scope.filter(|scope| scope.parts.start == step.parts.start);
        let head = scope.map(|scope| &selector[..scope.span.end]);
        let as_calls = fresh.iter().map(|parts| {
            Locator(head.map(|head| Part::Selector(head.into())).into_iter().collect()).join(parts)
        });
        let own_css = self.own_css(id, is_kind);
        let in_place = own_css
            .iter()
            .filter(|_| step.syntax == Syntax::Css && step.joint != Joint::Aside)
            .map(|css| self.replacing(step, css));
        let joined = |tail: String, is_css: bool| match (head, scope) {
            (Some(head), Some(scope)) if is_css && scope.syntax == Syntax::Css => {
                format!("{head} {tail}")
            }
            (Some(head), _) => format!("{head} >> {tail}"),
            _ => tail,
        };
        let nested =
            self.ancestors().into_iter().take(4).flat_map(|above| self.css_of(above)).flat_map(
                |outer| own_css.iter().take(3).map(move |inner| format!("{outer} {inner}")),
            );
        // `#orders_next` was the "Next" of the orders, and should stay that.
        let lost = &self.steps()[self.case.working_steps..];
        let recalled = self.ancestors().into_iter().find(|above| {
            self.case.painter.page[*above].attribute("id").is_some()
                && lost.iter().any(|step| self.case.recalls(*above, step))
        });
        let outer = recalled
            .and_then(|above| self.css_of(above).into_iter().next())
            .filter(|_| !own_css.first().is_some_and(|css| css.starts_with(['#', '['])));
        let anchored: Vec<String> = outer
            .iter()
            .flat_map(|outer| own_css.iter().map(move |inner| format!("{outer} {inner}")))
            .map(|css| joined(css, true))
            .collect();
        let strings = anchored
            .into_iter()
            .chain(in_place)
            .chain(own_css.iter().cloned().chain(nested).map(|css| joined(css, true)))
            .chain(
                fresh
                    .iter()
                    .filter_map(|parts| self.as_selector(parts))
                    .map(|spelled| joined(spelled, false)),
            );
        let all = as_calls.chain(strings.map(|selector| Part::Selector(selector).into()));
        all.map(|parts| Revision::new(step.parts.start, parts)).collect()
    }

    /// What else could stand for a step that leads to a container.
    fn for_scope(&self, index: usize) -> Vec<Revision> {
        let (step, next) = (&self.steps()[index], &self.steps()[index + 1]);
        if next.joint == Joint::Aside || self.first_empty.is_none_or(|first| index > first) {
            return Vec::new();
        }
        let is_alone =
            self.steps().iter().filter(|other| other.parts.start == step.parts.start).count() == 1;
        let mut ancestors = self.ancestors();
        ancestors.sort_by_key(|above| !self.case.recalls(*above, step));
        let each = ancestors.into_iter().flat_map(|above| {
            let calls = if is_alone { self.kinds(above) } else { Vec::new() };
            let css = self.css_of(above).into_iter().filter(|_| step.syntax == Syntax::Css);
            calls
                .into_iter()
                .chain(css.map(|css| Part::Selector(self.replacing(step, &css))))
                .collect::<Vec<_>>()
        });
        each.take(MOST_FRESH).map(|part| Revision::new(step.parts.start, part)).collect()
    }

    /// Those inside the scope that still works, nearest first.
    fn ancestors(&self) -> Vec<NodeId> {
        let page = self.case.painter.page;
        let holds_all =
            |above: &NodeId| self.elements.iter().all(|id| page.subtree(*above).contains(id));
        let inside = page
            .ancestors(self.elements[0])
            .take_while(|above| !self.case.scope.contains(above) && page[*above].tag != "body");
        inside.filter(holds_all).take(ANCESTORS).collect()
    }

    /// Parts that find an element by what it is, and not by the data in it.
    fn kinds(&self, id: NodeId) -> Vec<Part> {
        let node = &self.case.painter.page[id];
        let test_id = node
            .attribute(self.case.painter.test_id_attribute)
            .filter(|value| self.is_lasting(value));
        let name = text::readable(&node.name);
        let is_region = roles::is_region(&node.role);
        let named = (is_region && !name.is_empty() && volatile::tokens(&name).is_empty())
            .then(|| Part::role(&node.role, Some(Match::Loose(name))));
        let bare = (is_region || roles::is_item(&node.role)).then(|| Part::role(&node.role, None));
        let all =
            named.into_iter().chain(test_id.map(|value| Part::TestId(Match::Exact(value.into()))));
        all.chain(
            self.css_of(id)
                .into_iter()
                .take(1)
                .filter(|css| css.starts_with('#'))
                .map(Part::Selector),
        )
        .chain(bare)
        .chain(self.css_of(id).into_iter().map(Part::Selector))
        .collect()
    }
}
