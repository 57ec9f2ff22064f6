//! Builds revisions as selector strings, for constants and for `page.click('css')`.

use super::LocatorReviser;
use crate::dom::{NodeId, roles};
use crate::locator::css::{attribute, string};
use crate::locator::structure::{Combinator, Constraint, LocatorStep, SelectorAtom};
use crate::locator::{Locator, test_id_attributes};
use crate::locator_gen::css;
use crate::text::{self, pattern, volatile};

impl LocatorReviser<'_> {
    /// Replaces the step's tag, id, classes and attributes with `css`, and keeps the rest.
    pub(super) fn replace_step_css(&self, step: &LocatorStep, css: &str) -> String {
        let selector = self.selector_of(step).unwrap_or_default();
        let is_kept = |atom: &&SelectorAtom| {
            selector[atom.span.clone()].starts_with(':') && atom.constraint != Constraint::Position
        };
        let kept: String =
            step.atoms.iter().filter(is_kept).map(|atom| &selector[atom.span.clone()]).collect();
        let end = step.atoms.iter().map(|atom| atom.span.end).max();
        let end = end.filter(|end| *end > 0).unwrap_or(step.span.end);
        let is_child = step.combinator == Combinator::Child;
        let start = if is_child { step.combinator_span.start } else { step.span.start };
        let space = if start < step.span.start && start > 0 { " " } else { "" };
        format!("{}{space}{css}{kept}{}", &selector[..start], &selector[end..])
    }

    /// The selector with the element's present text in its `[title="…"]` or the like.
    pub(super) fn with_new_wording(&self, step: &LocatorStep) -> Option<String> {
        let selector = self.selector_of(step)?;
        let worded = pattern!(r"^\[(title|aria-label|placeholder|alt)=");
        let (atom, name) = step.atoms.iter().find_map(|atom| {
            Some((atom, worded.captures(&selector[atom.span.clone()])?.get(1)?.as_str()))
        })?;
        let text = self.page()[self.elements[0]].attribute(name)?;
        let (before, after) = (&selector[..atom.span.start], &selector[atom.span.end..]);
        volatile::tokens(text)
            .is_empty()
            .then(|| format!("{before}[{name}={}]{after}", string(text)))
    }

    /// Whether a name does not look generated, ignoring callers' arguments and numbers that the old
    /// locator already had.
    pub(super) fn is_stable(&self, name: &str) -> bool {
        let name =
            self.parameters.iter().fold(name.to_owned(), |name, value| name.replace(value, "x"));
        let old = self.case.intent.subject_words();
        let is_old =
            |part: &str| old.is_significant() && !text::has_letters(part) && old.contains(part);
        let parts = name.split(['-', '_']).map(|part| if is_old(part) { "x" } else { part });
        !volatile::looks_generated(&name)
            || !volatile::looks_generated(&parts.collect::<Vec<_>>().join("-"))
    }

    pub(super) fn container_css(&self, id: NodeId) -> Vec<String> {
        let node = &self.page()[id];
        let mut names: Vec<_> =
            test_id_attributes(self.case.fingerprinter.test_id_attribute).chain(["id"]).collect();
        for (name, value) in &node.attributes {
            if name.starts_with("data-") && self.parameters.contains(value) {
                names.push(name);
            }
        }
        let stable = |name| node.attribute(name).filter(|value| self.is_stable(value));
        let mut all: Vec<_> =
            names.iter().filter_map(|it| Some(attribute(it, stable(it)?))).collect();
        all.extend(css::for_container(node).iter().filter_map(|it| self.to_selector(&it.locator)));
        // A CSS module's class ends in a hash that each build changes.
        let hashed = pattern!(r"^(.*[A-Za-z]{3}(?:__|--|_))[\w-]{5,8}$");
        let classes = node.attribute("class").unwrap_or_default().split_whitespace();
        let generated = classes.filter(|class| volatile::looks_generated(class));
        let stems = generated.filter_map(|class| hashed.captures(class));
        all.extend(stems.map(|stem| format!("[class*={}]", string(&stem[1]))));
        all.dedup();
        all
    }

    pub(super) fn element_css(&self, id: NodeId, is_kind: bool) -> Vec<String> {
        let (page, intent) = (self.case.fingerprinter.page, self.case.intent);
        let (node, text) = (&page[id], text::readable(&page.text(id)));
        let is_weak =
            |it: &String| it.starts_with('.') || it.contains("[type=") || it.starts_with("[class");
        let own =
            css::for_element(node).into_iter().filter_map(|each| self.to_selector(&each.locator));
        let (weak, strong): (Vec<_>, Vec<_>) =
            self.container_css(id).into_iter().chain(own).partition(is_weak);
        let may_read =
            !is_kind && !intent.action_kind.is_assertion() && roles::is_clickable(&node.role);
        let is_plain = (text::has_letters(&text) || self.parameters.contains(&text))
            && text.len() < 60
            && volatile::tokens(&text).is_empty();
        let worded =
            if text::has_letters(&text) { ["has-text", "text-is"] } else { ["text-is"; 2] }
                .map(|how| format!("{}:{how}({})", node.tag, string(&text)));
        let worded = worded.into_iter().filter(|_| may_read && is_plain);
        let bare =
            (is_kind || node.role == "heading" || node.tag == "summary").then(|| node.tag.clone());
        // A column's cells share their class with its header.
        let classes = weak.iter().filter(|css| css.starts_with('.'));
        let tagged: Vec<String> = classes.map(|css| format!("{}{css}", node.tag)).collect();
        strong.into_iter().chain(worded).chain(weak).chain(tagged).chain(bare).collect()
    }

    pub(super) fn to_selector(&self, locator: &Locator) -> Option<String> {
        css::to_selector(locator, self.case.fingerprinter.test_id_attribute)
    }
}
