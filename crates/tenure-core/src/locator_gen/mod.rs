//! Generates locators for a live element, best first. The caller takes the first that resolves to
//! only that element, so this module need not predict what Playwright's engine will do.

pub mod css;
pub mod equivalence;
mod preferences;
pub mod ready_signals;
pub mod revise;
mod scopes;
#[cfg(test)]
mod tests;
mod text_matches;
mod unique;

use std::collections::HashMap;

use preferences::{Form, Tier, cost};
pub use unique::{all_unique, distinct, first_unique};

use crate::dom::{GENERIC, NodeId, Snapshot, roles};
use crate::locator::{GetBy, Locator, LocatorPart, RoleOption, TextMatch};
use crate::text::{self, volatile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatorCandidate {
    pub locator: Locator,
    /// Why this locator needs a review.
    pub caveat: Option<String>,
}

impl<L: Into<Locator>> From<L> for LocatorCandidate {
    fn from(locator: L) -> Self {
        Self { locator: locator.into(), caveat: None }
    }
}

impl LocatorCandidate {
    fn join(&self, inner: &LocatorCandidate) -> LocatorCandidate {
        let caveat = self.caveat.clone().or_else(|| inner.caveat.clone());
        LocatorCandidate { locator: self.locator.join(&inner.locator), caveat }
    }
}

pub struct LocatorGenerator<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
    /// The values that the flow has typed so far. They recur on every run, so they make the best
    /// filters.
    pub typed_values: &'a [String],
}

impl LocatorGenerator<'_> {
    /// Locators for an element to act on, relative to its own frame.
    pub fn for_action(&self, id: NodeId) -> Vec<LocatorCandidate> {
        self.generate(id, preferences::FOR_ELEMENT)
    }

    /// Locators for an element whose text is asserted. None of them uses that text.
    pub fn for_text_assertion(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let content = text::readable(&self.page.text(id));
        let is_content = |wanted: &TextMatch| wanted.is_match(&content);
        let mut all = self.for_action(id);
        all.retain(|candidate| !candidate.locator.any(&|part| part.text().is_some_and(is_content)));
        all.sort_by_key(|each| cost::total(&[(cost::SELECTOR, each.locator.uses_selector())]));
        all
    }

    /// `locator` itself, then `locator` scoped to each container of `id`.
    pub fn with_scopes(&self, id: NodeId, locator: &Locator) -> Vec<LocatorCandidate> {
        let itself = [LocatorCandidate::from(locator.clone())];
        [itself.to_vec(), nest(&self.semantic_scopes(id), &itself)].concat()
    }

    /// Locators that match the whole list of elements like `id`.
    pub fn for_list(&self, id: NodeId) -> Vec<LocatorCandidate> {
        self.generate(id, preferences::FOR_LIST)
    }

    /// Locators for an iframe.
    pub fn for_frame(&self, id: NodeId) -> Vec<LocatorCandidate> {
        self.generate(id, preferences::FOR_FRAME)
    }

    fn generate(&self, id: NodeId, tiers: &[Tier]) -> Vec<LocatorCandidate> {
        // Tiers share their scopes and forms, which are costly to build.
        let mut known_scopes = HashMap::new();
        let mut known_forms = HashMap::new();
        let mut all = Vec::new();
        for &(scope, forms) in tiers {
            let mut own = Vec::new();
            for &form in forms {
                let built = known_forms.entry(form).or_insert_with(|| self.in_form(id, form));
                own.extend_from_slice(built);
            }
            let scopes = known_scopes.entry(scope).or_insert_with(|| self.scopes(id, scope));
            all.extend(nest(scopes, &own));
        }
        all
    }

    fn in_form(&self, id: NodeId, form: Form) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        match form {
            Form::Text => self.text_candidates(id),
            Form::VisibleText => visible_only(&self.text_candidates(id)),
            Form::Title => self.by_attribute(id, GetBy::Title, "title"),
            Form::TestId => self.test_ids(id),
            Form::TestIdAndText => self.with_own_text(id, &self.test_ids(id)),
            Form::Role => self.role_only(id),
            Form::ControlRole if roles::is_control(&node.role) => self.role_only(id),
            Form::BodyRow if node.role == "row" => {
                let inner = LocatorPart::role("cell", None).into();
                let has_cells = LocatorPart::Has { inner, negated: false };
                vec![Locator(vec![LocatorPart::role("row", None), has_cells]).into()]
            }
            Form::ControlRole | Form::BodyRow => Vec::new(),
            Form::AfterCaption => css::after_caption(self.page, id),
            Form::Css => css::for_element(node),
            Form::CssAndText => self.with_own_text(id, &css::for_element(node)),
            Form::Tag => vec![LocatorPart::Selector(node.tag.clone()).into()],
        }
    }

    fn by_attribute(&self, id: NodeId, by: GetBy, name: &str) -> Vec<LocatorCandidate> {
        let value = self.page[id].attribute(name);
        value.map(|value| text_matches::for_attribute(by, value)).unwrap_or_default()
    }

    fn text_candidates(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        let mut found = Vec::new();
        if self.has_role(id) {
            let by_name = |name| LocatorPart::role(&node.role, Some(name)).into();
            found.extend(self.candidates_for_text(id, &node.name, by_name));
        }
        for label in &self.page.labels(id) {
            let by_label = |text| LocatorPart::By(GetBy::Label, text).into();
            found.extend(self.candidates_for_text(id, label, by_label));
        }
        if !self.has_role(id) {
            found.extend(self.by_attribute(id, GetBy::Label, "aria-label"));
        }
        found.extend(self.by_attribute(id, GetBy::Placeholder, "placeholder"));
        let is_container =
            roles::is_region(&node.role) && !matches!(&*node.role, "status" | "alert");
        if !roles::takes_input(&node.role) && !is_container {
            let lines = self.page.subtree(id).skip(1).filter(|inner| self.page[*inner].block);
            if lines.filter(|inner| !self.page.text(*inner).is_empty()).count() <= 1 {
                found.extend(self.candidates_for_text(id, &self.page.text(id), Locator::text));
            }
            if self.has_role(id) && text::readable(&node.name).is_empty() {
                let role = LocatorPart::role(&node.role, None).into();
                found.extend(self.filtered_by_text(id, &role, None));
            }
        }
        found.extend(self.by_attribute(id, GetBy::AltText, "alt"));
        found.extend(self.by_attribute(id, GetBy::Title, "title"));
        found.extend(self.by_icon_title(id));
        found
    }

    /// For a control whose only words are the tooltip of an icon inside it.
    fn by_icon_title(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let role = &self.page[id].role;
        if !roles::is_clickable(role) || !self.page.label(id).is_empty() {
            return Vec::new();
        }
        let icons = self.page.subtree(id).skip(1);
        let around = |title: LocatorCandidate| {
            let has = LocatorPart::Has { inner: title.locator, negated: false };
            LocatorCandidate { locator: Locator(vec![LocatorPart::role(role, None), has]), ..title }
        };
        icons.flat_map(|icon| self.by_attribute(icon, GetBy::Title, "title")).map(around).collect()
    }

    /// Locators for an element in the first or the last item of a list, whatever that item says.
    pub fn for_end_of_list(&self, id: NodeId, end: LocatorPart) -> Vec<LocatorCandidate> {
        let is_item = |above: &NodeId| roles::is_item(&self.page[*above].role);
        let Some(item) = self.page.self_and_ancestors(id).find(is_item) else { return Vec::new() };
        let mut lists = self.for_list(item);
        // A scope that is named by an item's text would not outlast that item.
        lists.retain(|list| !list.locator.any(&|part| part.is_filter() && part.text().is_some()));
        let items = nest(&lists, &[end.into()]);
        if item == id {
            return items;
        }
        let own = self.role_only(id);
        let heading = self.page.ancestors(id).find(|above| self.page[*above].role == "heading");
        let in_heading = heading.map(|heading| nest(&self.role_only(heading), &own));
        nest(&items, &[own, in_heading.unwrap_or_default()].concat())
    }

    fn with_own_text(&self, id: NodeId, kinds: &[LocatorCandidate]) -> Vec<LocatorCandidate> {
        let filtered = |kind| self.with_key_texts(id, kind, None);
        kinds.iter().flat_map(filtered).collect()
    }

    fn has_role(&self, id: NodeId) -> bool {
        !matches!(&*self.page[id].role, GENERIC | "iframe")
    }

    fn role_only(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        let level = node.tag.strip_prefix('h').and_then(|level| level.parse().ok());
        let options =
            level.filter(|_| node.role == "heading").map(RoleOption::Level).into_iter().collect();
        let role = LocatorPart::Role { role: node.role.clone(), name: None, options };
        self.has_role(id).then(|| role.into()).into_iter().collect()
    }

    fn test_ids(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let values = self.page[id].test_ids(self.test_id_attribute);
        let stable = values.filter(|value| !volatile::looks_generated(value));
        stable.map(|value| LocatorPart::TestId(TextMatch::Exact(value.into())).into()).collect()
    }
}

/// Each of `inner` in each of `scopes`, nearest scope first.
fn nest(scopes: &[LocatorCandidate], inner: &[LocatorCandidate]) -> Vec<LocatorCandidate> {
    scopes.iter().flat_map(|scope| inner.iter().map(|inner| scope.join(inner))).collect()
}

fn visible_only(candidates: &[LocatorCandidate]) -> Vec<LocatorCandidate> {
    let by_text =
        candidates.iter().filter(|it| matches!(it.locator.subject(), Some(LocatorPart::By(..))));
    by_text.map(|each| each.join(&LocatorPart::Visible(true).into())).collect()
}

/// The control that a click on `id` activates, such as the button around an icon or a span.
pub fn enclosing_control(page: &Snapshot, id: NodeId) -> NodeId {
    let stops =
        |above: &NodeId| !matches!(&*page[*above].role, GENERIC | "img" | "strong" | "emphasis");
    let nearest = page.self_and_ancestors(id).find(stops);
    // Tabs and options often hold a close button that has no role.
    let is_whole = |control: &NodeId| {
        let (own, whole) = (page.text(id), page.text(*control));
        match &*page[*control].role {
            // A "×" or a titled icon beside other text has an action of its own.
            "button" | "link" => {
                let is_symbol = !own.is_empty() && !own.contains(char::is_alphanumeric);
                let is_labelled = page[id].role == GENERIC && !page[id].name.is_empty();
                own == whole || !(is_symbol || is_labelled)
            }
            role => roles::is_clickable(role) && !own.is_empty() && own == whole,
        }
    };
    nearest.filter(is_whole).unwrap_or(id)
}

/// The element with a card's title, which a user would click if the card itself is not a control.
pub fn card_title(page: &Snapshot, id: NodeId) -> Option<NodeId> {
    let is_plain = |inner: NodeId| {
        let mut within = page.ancestors(inner).take_while(|above| *above >= id);
        within.all(|above| !roles::is_control(&page[above].role))
    };
    let mut lines =
        page.subtree(id).filter(|it| page[*it].is_text() && text::has_letters(&page[*it].name));
    page.parent(lines.find(|inner| is_plain(*inner))?).filter(|holder| *holder != id)
}
