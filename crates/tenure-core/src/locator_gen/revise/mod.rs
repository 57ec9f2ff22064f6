//! Proposes revisions that make a locator find given elements, smallest change first.

mod selectors;
mod verify;

pub use verify::VerifiedRevision;

use crate::dom::{NodeId, Snapshot, roles};
use crate::locator::structure::{Combinator, Constraint, LocatorStep, StepSyntax};
use crate::locator::{GetBy, Locator, LocatorPart, LocatorRevision, TextMatch};
use crate::locator_gen::preferences::cost;
use crate::locator_gen::{LocatorCandidate, LocatorGenerator, distinct};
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
            None => {
                ([self.relaxed_proposals(false), self.narrowed_proposals()].concat(), Vec::new())
            }
            Some(_) => (self.relaxed_proposals(false), self.relaxed_proposals(true)),
        };
        let lost = (self.case.working_steps..last).rev();
        let scopes: Vec<_> = lost.flat_map(|step| self.scope_revisions(step)).collect();
        let is_scope_first =
            self.first_empty.is_some_and(|step| step < last) && self.steps()[last].is_named();
        let single = if is_scope_first { [&scopes, &subject] } else { [&subject, &scopes] };
        all.extend(single.into_iter().flatten().map(|each| vec![each.clone()]));
        all.extend(vague);
        all.extend(self.replace_position());
        let own_part = self.steps()[last].parts.start;
        for scope in scopes.iter().filter(|scope| scope.part != own_part).take(12) {
            all.extend(subject.iter().take(12).map(|subject| vec![scope.clone(), subject.clone()]));
        }
        all.truncate(MAX_PROPOSALS - MAX_NEW_LOCATORS);
        all.extend(self.whole_replacements());
        let mut all = distinct(all);
        all.sort_by_cached_key(|each| {
            let steps = self.locator.revised(each).steps();
            cost::total(&[(cost::LOST_STATE, !self.case.intent.states_preserved_by(&steps))])
        });
        all
    }

    /// For an element that has left its scope. Each must keep the callers' arguments.
    fn whole_replacements(&self) -> Vec<RevisionSet> {
        let intent = self.case.intent;
        if self.first_empty.is_none() || self.steps().len() == 1 || intent.is_qualified() {
            return Vec::new();
        }
        let keeps_arguments =
            |new: &Locator| self.parameters.iter().all(|it| new.to_string().contains(it));
        let all = self.subject_locators(intent.is_list).into_iter().filter(keeps_arguments);
        all.flat_map(|new| {
            [self.replace_all(new.clone(), intent.subject().parts.start), self.replace_all(new, 0)]
        })
        .collect()
    }

    /// Puts `new` in the place of one part, and drops the others.
    fn replace_all(&self, new: Locator, part: usize) -> RevisionSet {
        let others = (0..self.locator.0.len()).filter(|other| *other != part);
        let dropped = others.map(|other| LocatorRevision::new(other, Locator::default()));
        [LocatorRevision::new(part, new)].into_iter().chain(dropped).collect()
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
        let mut named = self.generator().for_action(self.elements[0]);
        named.retain(|each| self.is_usable(each) && !each.locator.uses_position());
        let no_position = LocatorRevision::new(subject + 1, Locator::default());
        let revisions = |new| vec![LocatorRevision::new(subject, new), no_position.clone()];
        named.into_iter().take(MAX_NEW_LOCATORS).map(|each| revisions(each.locator)).collect()
    }

    /// Complete locators to suggest to the user.
    fn suggestions(&self) -> Vec<Locator> {
        let (generator, id) = (self.generator(), self.elements[0]);
        let is_list = self.case.intent.is_list;
        let all = if is_list { generator.for_list(id) } else { generator.for_action(id) };
        all.into_iter().take(MAX_NEW_LOCATORS).map(|each| each.locator).collect()
    }

    fn steps(&self) -> &[LocatorStep] {
        &self.case.intent.steps
    }

    fn page(&self) -> &Snapshot {
        self.case.fingerprinter.page
    }

    fn generator(&self) -> LocatorGenerator<'_> {
        let test_id_attribute = self.case.fingerprinter.test_id_attribute;
        LocatorGenerator { page: self.page(), test_id_attribute, typed_values: self.parameters }
    }

    fn selector_of(&self, step: &LocatorStep) -> Option<&str> {
        match &self.locator.0[step.parts.start] {
            LocatorPart::Selector(selector) => Some(selector),
            _ => None,
        }
    }

    /// Proposals that loosen the locator. `vague` selects those that drop a scope and leave too
    /// little to be stable.
    fn relaxed_proposals(&self, vague: bool) -> Vec<RevisionSet> {
        let page = self.page();
        let near = page.self_and_ancestors(self.elements[0]).take(6).flat_map(|id| {
            page.parent(id).into_iter().flat_map(|parent| page.children(parent).take(8))
        });
        let ids = [self.elements[0]].into_iter().chain(near);
        let mut tags: Vec<_> = ids.map(|id| &*page[id].tag).filter(|tag| !tag.is_empty()).collect();
        tags.dedup();
        let mut sound = self.case.relaxations_for(self.elements);
        let last = self.steps().len() - 1;
        let is_bare = !self.case.intent.subject_words().is_specific();
        let unscopes = |one: &ConstraintChange| {
            one.step + 1 == last
                && !one.is_rewrite
                && (one.drops_step || dropped_attributes(one) > 0)
        };
        sound.retain(|each| vague == (is_bare && each.changes.iter().any(unscopes)));
        sound.sort_by_key(|each| each.changes.iter().map(change_cost).sum::<usize>());
        let mut all = Vec::new();
        for relaxation in sound.into_iter().take(6) {
            let tags = tags.iter().take(16);
            all.extend(tags.filter_map(|tag| relaxation.with_tag(self.locator, tag)));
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
        for (index, part) in self.locator.0.iter().enumerate().rev().filter(|it| !it.1.is_filter())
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
            if self.page()[id].handle.is_some() && !matches!(part, LocatorPart::Role { .. }) {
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
        let subject = &self.locator.0[self.case.intent.subject().parts.start];
        let own = Locator::from(subject.clone()).to_string();
        let is_borrowed = |it: &String| it.len() > 2 && code.contains(it) && !own.contains(it);
        let is_dynamic = |it: &String| code.contains(it) && !self.parameters.contains(it);
        (candidate.caveat.is_none() || candidate.locator.uses_selector())
            && !self.parameters.iter().any(is_borrowed)
            && !self.case.fingerprinter.dynamic_values.iter().any(is_dynamic)
    }

    /// New locators for the last step. `is_kind` says that they must match a set of elements.
    fn subject_locators(&self, is_kind: bool) -> Vec<Locator> {
        let (intent, id, generator) = (self.case.intent, self.elements[0], self.generator());
        let node = &self.page()[id];
        let old = &self.locator.0[intent.subject().parts.start];
        let parts = || self.structural_parts(id).into_iter();
        let mut fresh: Vec<LocatorCandidate> = match intent.action_kind {
            _ if is_kind => parts().map(Into::into).chain(generator.for_list(id)).collect(),
            ActionKind::Frame => generator.for_frame(id),
            ActionKind::Text | ActionKind::Presence if !intent.asserts_own_text() => {
                generator.for_text_assertion(id)
            }
            _ => generator.for_action(id),
        };
        fresh.retain(|each| self.is_usable(each) && !each.locator.uses_position());
        if matches!(old, LocatorPart::TestId(_)) {
            let test_ids = parts().filter(|part| matches!(part, LocatorPart::TestId(_)));
            fresh.extend(test_ids.map(LocatorCandidate::from));
        }

        fresh.sort_by_key(|it| cost::total(&[(cost::OTHER_CALL, !is_same_call(old, &it.locator))]));
        let mut fresh: Vec<_> =
            fresh.into_iter().take(MAX_NEW_LOCATORS).map(|it| it.locator).collect();
        if let (Some(TextMatch::Exact(_)), Some(first)) = (old.text(), fresh.first()) {
            let exact = first.0.iter().map(|part| part.map_matches(&to_exact));
            fresh.insert(0, Locator(exact.collect()));
        }
        if !is_kind
            && let LocatorPart::Role { name: Some(name), .. } = old
            && let Some(start) = self.name_prefix(name.literal().unwrap_or_default(), &node.name)
        {
            fresh.insert(0, LocatorPart::role(&node.role, Some(start)).into());
        }
        // A number that the old locator named is part of what the test checks.
        let named = old.text().and_then(TextMatch::literal).unwrap_or_default();
        let is_shown =
            |token: &volatile::VolatileToken| node.name.contains(&named[token.range.clone()]);
        if !is_kind && roles::is_control(&node.role) && volatile::tokens(named).iter().any(is_shown)
        {
            let name = TextMatch::Loose(text::readable(&node.name));
            fresh.insert(0, LocatorPart::role(&node.role, Some(name)).into());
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

    /// A prefix of the old name may still match, and it keeps the caller's argument in place.
    fn name_prefix(&self, old: &str, new: &str) -> Option<TextMatch> {
        let mut start = old;
        while !text::contains_loosely(new, start)
            && let Some((shorter, _)) = start.rsplit_once(' ')
        {
            start = shorter;
        }
        let is_decorated = !text::has_letters(&new.replacen(start, "", 1)) && new != start;
        let is_useful = is_decorated || self.parameters.iter().any(|value| start.contains(value));
        (is_useful && !start.is_empty()).then(|| TextMatch::Loose(start.to_owned()))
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
        let head_part = Locator(Vec::from_iter(head.map(|it| LocatorPart::Selector(it.into()))));
        let in_head = |tail: &str, is_css: bool| match head.zip(scope) {
            Some((head, scope)) if is_css && scope.syntax == StepSyntax::Css => {
                format!("{head} {tail}")
            }
            Some((head, _)) => format!("{head} >> {tail}"),
            None => tail.to_owned(),
        };
        let own = self.element_css(self.elements[0], is_kind);
        let mut strings = Vec::new();
        let is_specific = own.first().is_some_and(|css| css.starts_with(['#', '[']));
        if !is_specific && let Some(outer) = self.implied_scope() {
            strings.extend(own.iter().map(|css| in_head(&format!("{outer} {css}"), true)));
        }
        if is_plain_css(step) {
            strings.extend(own.iter().map(|css| self.replace_step_css(step, css)));
        }
        strings.extend(own.iter().map(|css| in_head(css, true)));
        for outer in self.ancestors().iter().take(4).flat_map(|above| self.container_css(*above)) {
            strings.extend(own.iter().take(3).map(|css| in_head(&format!("{outer} {css}"), true)));
        }
        strings
            .extend(fresh.iter().filter_map(|new| Some(in_head(&self.to_selector(new)?, false))));
        let as_calls = fresh.iter().map(|new| head_part.join(new));
        let as_strings = strings.into_iter().map(|selector| LocatorPart::Selector(selector).into());
        let reworded = self.with_new_wording(step).map(|it| LocatorPart::Selector(it).into());
        reworded.into_iter().chain(as_calls).chain(as_strings).map(revision).collect()
    }

    /// The CSS of the scope that the old name implied: `#orders_next` is the "Next" in the orders.
    fn implied_scope(&self) -> Option<String> {
        let lost = &self.steps()[self.case.working_steps..];
        let container = self.ancestors().into_iter().find(|above| {
            self.page()[*above].attribute("id").is_some()
                && lost.iter().any(|step| self.case.container_matches_step(*above, step))
        })?;
        self.container_css(container).into_iter().next()
    }

    /// Replacements for a step that matches a container.
    fn scope_revisions(&self, index: usize) -> Vec<LocatorRevision> {
        let (step, next) = (&self.steps()[index], &self.steps()[index + 1]);
        if next.combinator == Combinator::Other || self.first_empty.is_none_or(|at| index > at) {
            return Vec::new();
        }
        let start = step.parts.start;
        let is_alone = self.steps().iter().filter(|other| other.parts.start == start).count() == 1;
        let mut ancestors = self.ancestors();
        ancestors.sort_by_key(|above| !self.case.container_matches_step(*above, step));
        let each = ancestors.into_iter().flat_map(|above| {
            let mut parts = if is_alone { self.structural_parts(above) } else { Vec::new() };
            for css in self.container_css(above).iter().filter(|_| step.syntax == StepSyntax::Css) {
                parts.push(LocatorPart::Selector(self.replace_step_css(step, css)));
            }
            parts
        });
        // `.Card` is likelier to have become `.shop-card` than any other wrapper.
        let mut parts = Vec::from_iter(each);
        parts
            .sort_by_cached_key(|part| !self.case.has_words_of(&Locator::from(part.clone()), step));
        parts
            .into_iter()
            .take(MAX_NEW_LOCATORS)
            .map(|part| LocatorRevision::new(start, part))
            .collect()
    }

    /// The elements' common ancestors inside the scope that still works, nearest first.
    fn ancestors(&self) -> Vec<NodeId> {
        let page = self.page();
        let holds_all = |it: &NodeId| self.elements.iter().all(|id| page.subtree(*it).contains(id));
        let is_inside = |it: &NodeId| !self.case.scope.contains(it) && page[*it].tag != "body";
        let inside = page.ancestors(self.elements[0]).take_while(is_inside);
        inside.filter(holds_all).take(MAX_ANCESTORS).collect()
    }

    /// Locator parts that match an element by its role, test id or CSS, not by the data in it.
    fn structural_parts(&self, id: NodeId) -> Vec<LocatorPart> {
        let node = &self.page()[id];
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
        let by_id = css.first().filter(|css| css.starts_with('#'));
        parts.extend(by_id.cloned().map(LocatorPart::Selector));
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
    cost::CHANGE
        + cost::DROPPED_ATTRIBUTE * dropped_attributes(change)
        + cost::DROP * (1 + usize::from(change.drops_step))
}

fn dropped_attributes(change: &ConstraintChange) -> usize {
    change.dropped.iter().filter(|each| matches!(each, Constraint::Attribute { .. })).count()
}

fn is_same_call(old: &LocatorPart, new: &Locator) -> bool {
    match (old, &new.0[..]) {
        (LocatorPart::By(old, _), [LocatorPart::By(new, text)]) => {
            old == new && text.literal().is_some_and(text::has_letters)
        }
        (LocatorPart::Role { .. }, [LocatorPart::Role { name: Some(_), .. }])
        | (LocatorPart::TestId(_), [LocatorPart::TestId(_)]) => true,
        _ => false,
    }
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
