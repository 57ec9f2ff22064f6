//! Proposes revisions that make a locator find given elements, smallest change first. The caller
//! verifies them on the page and in the source, so a proposal may be wrong.

mod selectors;

use crate::dom::{NodeId, roles};
use crate::locator::structure::{Combinator, Constraint, LocatorStep, StepSyntax};
use crate::locator::{GetBy, Locator, LocatorPart, LocatorRevision, TextMatch};
use crate::locator_gen::{LocatorCandidate, LocatorGenerator};
use crate::matcher::{ActionKind, ConstraintChange, MatchContext, Relaxation};
use crate::text::{self, volatile};

const MAX_PROPOSALS: usize = 400;
const MAX_NEW_LOCATORS: usize = 40;
const MAX_ANCESTORS: usize = 12;

type RevisionSet = Vec<LocatorRevision>;

pub struct LocatorReviser<'a> {
    pub case: &'a MatchContext<'a>,
    pub locator: &'a Locator,
    pub elements: &'a [NodeId],
    /// The first step that matches nothing. `None` if the locator matches too many elements.
    pub first_empty: Option<usize>,
    pub parameters: &'a [String],
}

impl LocatorReviser<'_> {
    pub fn proposals(&self) -> Vec<RevisionSet> {
        let last = self.steps().len() - 1;
        let subject = self.subject_revisions();
        let (mut all, vague) = match self.first_empty {
            None => (self.narrowed_proposals(), Vec::new()),
            Some(_) => (self.relaxed_proposals(false), self.relaxed_proposals(true)),
        };
        let scopes: Vec<LocatorRevision> = (self.case.working_steps..last)
            .rev()
            .flat_map(|step| self.scope_revisions(step))
            .collect();
        let alone = |revisions: &[LocatorRevision]| {
            revisions.iter().map(|each| vec![each.clone()]).collect::<Vec<_>>()
        };
        match self.first_empty {
            Some(step) if step < last && self.steps()[last].is_named() => {
                all.extend([alone(&scopes), alone(&subject)].concat())
            }
            _ => all.extend([alone(&subject), alone(&scopes)].concat()),
        }
        all.extend(vague);
        all.extend(self.replace_position());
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
            !self.case.intent.states_preserved_by(&self.locator.revised(each).steps())
        });
        all.truncate(MAX_PROPOSALS);
        all
    }

    /// Replaces an `nth()` that now picks the wrong element with a locator that names the right
    /// one.
    fn replace_position(&self) -> Vec<RevisionSet> {
        let subject = self.case.intent.subject().parts.start;
        let is_placed = matches!(self.locator.0[subject + 1..], [LocatorPart::Nth(_)]);
        if !is_placed || self.first_empty.is_some() || self.case.baseline_entry.is_none() {
            return Vec::new();
        }
        let named = self
            .generator()
            .for_action(self.elements[0])
            .into_iter()
            .filter(|each| self.is_usable(each) && !each.locator.uses_position());
        named
            .take(MAX_NEW_LOCATORS)
            .map(|each| {
                vec![
                    LocatorRevision::new(subject, each.locator),
                    LocatorRevision::new(subject + 1, Locator::default()),
                ]
            })
            .collect()
    }

    /// Complete locators to suggest to the user.
    pub fn suggestions(&self) -> Vec<Locator> {
        let (generator, id) = (self.generator(), self.elements[0]);
        let all = if self.case.intent.is_list {
            generator.for_list(id)
        } else {
            generator.for_action(id)
        };
        all.into_iter().take(MAX_NEW_LOCATORS).map(|each| each.locator).collect()
    }

    fn steps(&self) -> &[LocatorStep] {
        &self.case.intent.steps
    }

    fn generator(&self) -> LocatorGenerator<'_> {
        LocatorGenerator {
            page: self.case.fingerprinter.page,
            test_id_attribute: self.case.fingerprinter.test_id_attribute,
            typed_values: self.parameters,
        }
    }

    fn selector_of(&self, step: &LocatorStep) -> Option<&str> {
        if let LocatorPart::Selector(selector) = &self.locator.0[step.parts.start] {
            Some(selector)
        } else {
            None
        }
    }

    /// Proposals that loosen the locator. `vague` selects those that drop a scope and leave too
    /// little to be stable.
    fn relaxed_proposals(&self, vague: bool) -> Vec<RevisionSet> {
        let page = self.case.fingerprinter.page;
        let near = page.self_and_ancestors(self.elements[0]).take(6).flat_map(|id| {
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
        let is_bare = !self.case.intent.subject_words().is_specific();
        let unscopes = |one: &ConstraintChange| {
            one.step + 1 == last
                && !one.is_rewrite
                && (one.drops_step
                    || one.dropped.iter().any(|asks| matches!(asks, Constraint::Attribute { .. })))
        };
        sound.retain(|each| vague == (is_bare && each.changes.iter().any(unscopes)));
        let vagueness = |each: &Relaxation| -> usize {
            each.changes
                .iter()
                .map(|one| if one.is_rewrite { 0 } else { 1 + usize::from(one.drops_step) })
                .sum()
        };
        let names_lost = |each: &Relaxation| {
            let lost =
                each.changes.iter().filter(|one| !one.is_rewrite).flat_map(|one| &one.dropped);
            lost.filter(|asks| matches!(asks, Constraint::Attribute { .. })).count()
        };
        sound.sort_by_key(|each| (names_lost(each), each.changes.len(), vagueness(each)));
        let each = sound.into_iter().take(6).flat_map(|relaxation| {
            let retagged =
                tags.iter().take(16).filter_map(|tag| relaxation.with_tag(self.locator, tag));
            retagged
                .chain(
                    (!relaxation.changes.iter().any(|one| one.is_wildcard()))
                        .then(|| relaxation.revisions.clone()),
                )
                .collect::<Vec<_>>()
        });
        each.collect()
    }

    /// Proposals that make the locator exact, or scope it to a container of only the right element.
    fn narrowed_proposals(&self) -> Vec<RevisionSet> {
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
                each.literal().map_or(each.clone(), |text| TextMatch::Exact(text.into()))
            });
            all.extend((exact != *part).then(|| LocatorRevision::new(index, exact)));
            let scoped = self.generator().with_scopes(id, &part.clone().into()).into_iter().skip(1);
            all.extend(
                scoped
                    .filter(|each| self.is_usable(each))
                    .take(MAX_NEW_LOCATORS)
                    .map(|each| LocatorRevision::new(index, each.locator)),
            );
            let containers =
                self.ancestors().into_iter().flat_map(|above| self.container_css(above));
            all.extend(containers.take(MAX_NEW_LOCATORS).map(|container| match part {
                LocatorPart::Selector(old)
                    if Locator::from(part.clone()).steps().iter().all(|step| {
                        step.syntax == StepSyntax::Css && step.combinator != Combinator::Other
                    }) =>
                {
                    LocatorRevision::new(index, LocatorPart::Selector(format!("{container} {old}")))
                }
                LocatorPart::Selector(old) => LocatorRevision::new(
                    index,
                    LocatorPart::Selector(format!("{container} >> {old}")),
                ),
                _ => LocatorRevision::new(
                    index,
                    Locator(vec![LocatorPart::Selector(container), part.clone()]),
                ),
            }));
            if self.case.fingerprinter.page[id].handle.is_some()
                && !matches!(part, LocatorPart::Role { .. })
            {
                all.push(LocatorRevision::new(
                    index,
                    Locator(vec![part.clone(), LocatorPart::Visible(true)]),
                ));
            }
        }
        // An unnamed list, group or table is a weak scope, since the page may gain another.
        let is_weak = |part: &LocatorPart| matches!(part, LocatorPart::Role { role, name: None, .. } if matches!(&**role, "list" | "group" | "table"));
        all.sort_by_key(|revision| revision.parts.len() == 2 && is_weak(&revision.parts[0]));
        all.into_iter().map(|revision| vec![revision]).collect()
    }

    /// False for a candidate that depends on the current data or on this caller's arguments.
    fn is_usable(&self, candidate: &LocatorCandidate) -> bool {
        let code = candidate.locator.to_string();
        let own = Locator::from(self.locator.0[self.case.intent.subject().parts.start].clone())
            .to_string();
        let is_borrowed =
            |value: &String| value.len() > 2 && code.contains(value) && !own.contains(value);
        (candidate.caveat.is_none() || candidate.locator.uses_selector())
            && !self.parameters.iter().any(is_borrowed)
            && !self
                .case
                .fingerprinter
                .dynamic_values
                .iter()
                .any(|blank| code.contains(blank) && !self.parameters.contains(blank))
    }

    fn subject_revisions(&self) -> Vec<LocatorRevision> {
        let (intent, id, generator) = (self.case.intent, self.elements[0], self.generator());
        let (step, node) = (intent.subject(), &self.case.fingerprinter.page[id]);
        let old = &self.locator.0[step.parts.start];
        // Before a filter or a position, the part matches a set from which each caller picks.
        let is_kind = intent.is_list || step.parts.len() > 1;
        let mut fresh: Vec<LocatorCandidate> = match intent.action_kind {
            _ if is_kind => self
                .structural_parts(id)
                .into_iter()
                .map(LocatorCandidate::from)
                .chain(generator.for_list(id))
                .collect(),
            ActionKind::Frame => generator.for_frame(id),
            ActionKind::Text | ActionKind::Presence if !intent.asserts_own_text() => {
                generator.for_text_assertion(id)
            }
            _ => generator.for_action(id),
        };
        fresh.retain(|each| self.is_usable(each) && !each.locator.uses_position());
        if matches!(old, LocatorPart::TestId(_)) {
            let test_ids = self
                .structural_parts(id)
                .into_iter()
                .filter(|part| matches!(part, LocatorPart::TestId(_)));
            fresh.extend(test_ids.map(LocatorCandidate::from));
        }
        // The same kind of call can be edited in place, wherever its text is defined.
        fresh.sort_by_key(|each| {
            let is_same_call = match (old, &each.locator.0[..]) {
                (LocatorPart::By(old, _), [LocatorPart::By(new, text)]) => {
                    old == new && text.literal().is_some_and(text::has_letters)
                }
                (LocatorPart::Role { .. }, [LocatorPart::Role { name: Some(_), .. }])
                | (LocatorPart::TestId(_), [LocatorPart::TestId(_)]) => true,
                _ => false,
            };
            !is_same_call
        });
        let mut fresh: Vec<Locator> =
            fresh.into_iter().take(MAX_NEW_LOCATORS).map(|each| each.locator).collect();
        if let (Some(TextMatch::Exact(_)), Some(first)) = (old.text(), fresh.first()) {
            let exact = |each: &TextMatch| {
                each.literal().map_or(each.clone(), |text| TextMatch::Exact(text.into()))
            };
            fresh.insert(0, Locator(first.0.iter().map(|part| part.map_matches(&exact)).collect()));
        }
        // A prefix of the old name may still match, and it keeps the caller's argument in place.
        if let (LocatorPart::Role { name: Some(name), .. }, false) = (old, is_kind) {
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
                fresh.insert(
                    0,
                    LocatorPart::role(&node.role, Some(TextMatch::Loose(start.to_owned()))).into(),
                );
            }
        }
        if let Some(text) = old.text().filter(|_| intent.asserts_own_text()) {
            let by_role = (!node.role.is_empty())
                .then(|| Locator::from(LocatorPart::role(&node.role, Some(text.clone()))));
            fresh.splice(
                0..0,
                by_role.into_iter().chain(
                    [GetBy::Text, GetBy::Label].map(|by| LocatorPart::By(by, text.clone()).into()),
                ),
            );
        }

        let Some(selector) = self.selector_of(step) else {
            return fresh
                .into_iter()
                .map(|parts| LocatorRevision::new(step.parts.start, parts))
                .collect();
        };
        let scope = self.case.working_steps.checked_sub(1).map(|last| &self.steps()[last]);
        let scope = scope.filter(|scope| scope.parts.start == step.parts.start);
        let head = scope.map(|scope| &selector[..scope.span.end]);
        let as_calls = fresh.iter().map(|parts| {
            Locator(head.map(|head| LocatorPart::Selector(head.into())).into_iter().collect())
                .join(parts)
        });
        let own_css = self.element_css(id, is_kind);
        let in_place = own_css
            .iter()
            .filter(|_| step.syntax == StepSyntax::Css && step.combinator != Combinator::Other)
            .map(|css| self.replace_step_css(step, css));
        let joined = |tail: String, is_css: bool| match (head, scope) {
            (Some(head), Some(scope)) if is_css && scope.syntax == StepSyntax::Css => {
                format!("{head} {tail}")
            }
            (Some(head), _) => format!("{head} >> {tail}"),
            _ => tail,
        };
        let nested = self
            .ancestors()
            .into_iter()
            .take(4)
            .flat_map(|above| self.container_css(above))
            .flat_map(|outer| own_css.iter().take(3).map(move |inner| format!("{outer} {inner}")));
        // Keep the scope that the old name implied: `#orders_next` is the "Next" inside the orders.
        let lost = &self.steps()[self.case.working_steps..];
        let recalled = self.ancestors().into_iter().find(|above| {
            self.case.fingerprinter.page[*above].attribute("id").is_some()
                && lost.iter().any(|step| self.case.container_matches_step(*above, step))
        });
        let outer = recalled
            .and_then(|above| self.container_css(above).into_iter().next())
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
                    .filter_map(|parts| self.to_selector(parts))
                    .map(|spelled| joined(spelled, false)),
            );
        let all = as_calls.chain(strings.map(|selector| LocatorPart::Selector(selector).into()));
        all.map(|parts| LocatorRevision::new(step.parts.start, parts)).collect()
    }

    /// Replacements for a step that matches a container.
    fn scope_revisions(&self, index: usize) -> Vec<LocatorRevision> {
        let (step, next) = (&self.steps()[index], &self.steps()[index + 1]);
        if next.combinator == Combinator::Other
            || self.first_empty.is_none_or(|first| index > first)
        {
            return Vec::new();
        }
        let is_alone =
            self.steps().iter().filter(|other| other.parts.start == step.parts.start).count() == 1;
        let mut ancestors = self.ancestors();
        ancestors.sort_by_key(|above| !self.case.container_matches_step(*above, step));
        let each = ancestors.into_iter().flat_map(|above| {
            let calls = if is_alone { self.structural_parts(above) } else { Vec::new() };
            let css =
                self.container_css(above).into_iter().filter(|_| step.syntax == StepSyntax::Css);
            calls
                .into_iter()
                .chain(css.map(|css| LocatorPart::Selector(self.replace_step_css(step, &css))))
                .collect::<Vec<_>>()
        });
        each.take(MAX_NEW_LOCATORS)
            .map(|part| LocatorRevision::new(step.parts.start, part))
            .collect()
    }

    /// The elements' common ancestors inside the scope that still works, nearest first.
    fn ancestors(&self) -> Vec<NodeId> {
        let page = self.case.fingerprinter.page;
        let holds_all =
            |above: &NodeId| self.elements.iter().all(|id| page.subtree(*above).contains(id));
        let inside = page
            .ancestors(self.elements[0])
            .take_while(|above| !self.case.scope.contains(above) && page[*above].tag != "body");
        inside.filter(holds_all).take(MAX_ANCESTORS).collect()
    }

    /// Locator parts that match an element by its role, test id or CSS, not by the data in it.
    fn structural_parts(&self, id: NodeId) -> Vec<LocatorPart> {
        let node = &self.case.fingerprinter.page[id];
        let test_id = node
            .attribute(self.case.fingerprinter.test_id_attribute)
            .filter(|value| self.is_stable(value));
        let name = text::readable(&node.name);
        let is_region = roles::is_region(&node.role);
        let named = (is_region && !name.is_empty() && volatile::tokens(&name).is_empty())
            .then(|| LocatorPart::role(&node.role, Some(TextMatch::Loose(name))));
        let bare =
            (is_region || roles::is_item(&node.role)).then(|| LocatorPart::role(&node.role, None));
        let all = named
            .into_iter()
            .chain(test_id.map(|value| LocatorPart::TestId(TextMatch::Exact(value.into()))));
        all.chain(
            self.container_css(id)
                .into_iter()
                .take(1)
                .filter(|css| css.starts_with('#'))
                .map(LocatorPart::Selector),
        )
        .chain(bare)
        .chain(self.container_css(id).into_iter().map(LocatorPart::Selector))
        .collect()
    }
}
