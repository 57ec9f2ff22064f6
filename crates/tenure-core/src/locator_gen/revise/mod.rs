//! Proposes revisions that make a locator find given elements, smallest change first.

mod selectors;
mod verify;

use crate::dom::{NodeId, roles};
use crate::locator::structure::{Combinator, Constraint, LocatorStep, StepSyntax};
use crate::locator::{GetBy, Locator, LocatorPart, LocatorRevision, TextMatch};
use crate::locator_gen::preferences::cost;
use crate::locator_gen::{LocatorCandidate, LocatorGenerator};
use crate::matcher::{ActionKind, ConstraintChange, MatchContext};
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
    fn proposals(&self) -> Vec<RevisionSet> {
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
        let mut distinct = Vec::new();
        for each in all {
            if !distinct.contains(&each) {
                distinct.push(each);
            }
        }
        distinct.sort_by_cached_key(|each| {
            let keeps_states =
                self.case.intent.states_preserved_by(&self.locator.revised(each).steps());
            cost::total(&[(cost::LOST_STATE, !keeps_states)])
        });
        distinct.truncate(MAX_PROPOSALS);
        distinct
    }

    /// The cost of a proposal that finds the elements among `matches` in all. `is_new` is false for
    /// a relaxation of the old locator.
    fn cost(&self, revised: &Locator, is_new: bool, matches: usize, prefers_roles: bool) -> usize {
        let intent = self.case.intent;
        let is_tag_or_class = |constraint: &Constraint| match constraint {
            Constraint::Attribute { attribute, .. } => attribute == "class",
            other => matches!(other, Constraint::Tag(_)),
        };
        let is_by_class =
            revised.steps().last().is_some_and(|step| step.constraints().all(is_tag_or_class));
        cost::total(&[
            (cost::SELECTOR, prefers_roles && revised.uses_selector()),
            (cost::SEVERAL_MATCHES, is_new && !intent.is_list && matches > 1),
            (cost::CLASS_FOR_TEXT, is_new && is_by_class && intent.subject().wording().is_some()),
        ])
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
    fn suggestions(&self) -> Vec<Locator> {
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
                    || one
                        .dropped
                        .iter()
                        .any(|constraint| matches!(constraint, Constraint::Attribute { .. })))
        };
        sound.retain(|each| vague == (is_bare && each.changes.iter().any(unscopes)));
        sound.sort_by_key(|each| each.changes.iter().map(change_cost).sum::<usize>());
        let mut all = Vec::new();
        for relaxation in sound.into_iter().take(6) {
            all.extend(
                tags.iter().take(16).filter_map(|tag| relaxation.with_tag(self.locator, tag)),
            );
            if !relaxation.changes.iter().any(|one| one.is_wildcard()) {
                all.push(relaxation.revisions.clone());
            }
        }
        all
    }

    /// Proposals that make the locator exact, or scope it to a container of only the right element.
    fn narrowed_proposals(&self) -> Vec<RevisionSet> {
        let id = self.elements[0];
        let mut all = Vec::new();
        for (index, part) in
            self.locator.0.iter().enumerate().rev().filter(|(_, part)| !part.is_filter())
        {
            let mut narrowed: Vec<Locator> = Vec::new();
            let exact = part.map_matches(&to_exact);
            if exact != *part {
                narrowed.push(exact.into());
            }
            let scoped = self.generator().with_scopes(id, &part.clone().into()).into_iter().skip(1);
            let usable = scoped.filter(|each| self.is_usable(each));
            narrowed.extend(usable.take(MAX_NEW_LOCATORS).map(|each| each.locator));
            let containers =
                self.ancestors().into_iter().flat_map(|above| self.container_css(above));
            narrowed.extend(containers.take(MAX_NEW_LOCATORS).map(|css| in_container(css, part)));
            if self.case.fingerprinter.page[id].handle.is_some()
                && !matches!(part, LocatorPart::Role { .. })
            {
                narrowed.push(Locator(vec![part.clone(), LocatorPart::Visible(true)]));
            }
            all.extend(narrowed.into_iter().map(|new| LocatorRevision::new(index, new)));
        }
        all.sort_by_key(|revision| cost::total(&[(cost::WEAK_SCOPE, has_weak_scope(revision))]));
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
                .any(|value| code.contains(value) && !self.parameters.contains(value))
    }

    /// New locators for the last step. `is_kind` says that they must match a set of elements.
    fn subject_locators(&self, is_kind: bool) -> Vec<Locator> {
        let (intent, id, generator) = (self.case.intent, self.elements[0], self.generator());
        let (step, node) = (intent.subject(), &self.case.fingerprinter.page[id]);
        let old = &self.locator.0[step.parts.start];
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

        fresh.sort_by_key(|each| {
            let is_same_call = match (old, &each.locator.0[..]) {
                (LocatorPart::By(old, _), [LocatorPart::By(new, text)]) => {
                    old == new && text.literal().is_some_and(text::has_letters)
                }
                (LocatorPart::Role { .. }, [LocatorPart::Role { name: Some(_), .. }])
                | (LocatorPart::TestId(_), [LocatorPart::TestId(_)]) => true,
                _ => false,
            };
            cost::total(&[(cost::OTHER_CALL, !is_same_call)])
        });
        let mut fresh: Vec<Locator> =
            fresh.into_iter().take(MAX_NEW_LOCATORS).map(|each| each.locator).collect();
        if let (Some(TextMatch::Exact(_)), Some(first)) = (old.text(), fresh.first()) {
            fresh.insert(
                0,
                Locator(first.0.iter().map(|part| part.map_matches(&to_exact)).collect()),
            );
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
            let by_text =
                [GetBy::Text, GetBy::Label].map(|by| LocatorPart::By(by, text.clone()).into());
            fresh.splice(0..0, by_role.into_iter().chain(by_text));
        }
        fresh
    }

    fn subject_revisions(&self) -> Vec<LocatorRevision> {
        let step = self.case.intent.subject();
        // Before a filter or a position, the part matches a set from which each caller picks.
        let is_kind = self.case.intent.is_list || step.parts.len() > 1;
        let fresh = self.subject_locators(is_kind);
        let revision = |new: Locator| LocatorRevision::new(step.parts.start, new);
        let Some(selector) = self.selector_of(step) else {
            return fresh.into_iter().map(revision).collect();
        };
        let scope = self.case.working_steps.checked_sub(1).map(|last| &self.steps()[last]);
        let scope = scope.filter(|scope| scope.parts.start == step.parts.start);
        let head = scope.map(|scope| &selector[..scope.span.end]);
        let as_calls = fresh.iter().map(|parts| {
            Locator(head.map(|head| LocatorPart::Selector(head.into())).into_iter().collect())
                .join(parts)
        });
        let own_css = self.element_css(self.elements[0], is_kind);
        let in_place = own_css
            .iter()
            .filter(|_| is_plain_css(step))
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
        all.map(revision).collect()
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
        let name = text::readable(&node.name);
        let is_region = roles::is_region(&node.role);
        let css = self.container_css(id);
        let mut parts = Vec::new();
        if is_region && !name.is_empty() && volatile::tokens(&name).is_empty() {
            parts.push(LocatorPart::role(&node.role, Some(TextMatch::Loose(name))));
        }
        for value in node.test_ids(self.case.fingerprinter.test_id_attribute) {
            if self.is_stable(value) {
                parts.push(LocatorPart::TestId(TextMatch::Exact(value.into())));
            }
        }
        parts.extend(
            css.first().filter(|css| css.starts_with('#')).cloned().map(LocatorPart::Selector),
        );
        if is_region || roles::is_item(&node.role) {
            parts.push(LocatorPart::role(&node.role, None));
        }
        parts.extend(css.into_iter().map(LocatorPart::Selector));
        parts
    }
}

fn change_cost(change: &ConstraintChange) -> usize {
    if change.is_rewrite {
        return cost::CHANGE;
    }
    let attributes =
        change.dropped.iter().filter(|each| matches!(each, Constraint::Attribute { .. }));
    cost::CHANGE
        + cost::DROPPED_ATTRIBUTE * attributes.count()
        + cost::DROP * (1 + usize::from(change.drops_step))
}

fn has_weak_scope(revision: &LocatorRevision) -> bool {
    let [LocatorPart::Role { role, name: None, .. }, _] = &revision.parts[..] else { return false };
    matches!(&**role, "list" | "group" | "table")
}

fn to_exact(text: &TextMatch) -> TextMatch {
    text.literal().map_or(text.clone(), |literal| TextMatch::Exact(literal.into()))
}

fn is_plain_css(step: &LocatorStep) -> bool {
    step.syntax == StepSyntax::Css && step.combinator != Combinator::Other
}

/// `part`, scoped to a container's CSS.
fn in_container(css: String, part: &LocatorPart) -> Locator {
    let LocatorPart::Selector(old) = part else {
        return Locator(vec![LocatorPart::Selector(css), part.clone()]);
    };
    let is_css = Locator::from(part.clone()).steps().iter().all(is_plain_css);
    let separator = if is_css { " " } else { " >> " };
    LocatorPart::Selector(format!("{css}{separator}{old}")).into()
}
