//! Generates locators for a live element, best first. The caller takes the first that resolves to
//! only that element, so this module need not predict what Playwright's engine will do.

pub mod css;
pub mod revise;
mod scopes;
mod text_matches;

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
        self.rank_candidates(id, self.text_candidates(id))
    }

    /// Locators for an element whose text is asserted. None of them uses that text.
    pub fn for_text_assertion(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let content = text::readable(&self.page.text(id));
        let is_content = |sought: &TextMatch| sought.is_match(&content);
        let mut all = self.rank_candidates(id, self.text_candidates(id));
        all.retain(|candidate| !candidate.locator.any(&|part| part.text().is_some_and(is_content)));
        all.sort_by_key(|candidate| candidate.locator.uses_selector());
        all
    }

    /// `locator` itself, then `locator` scoped to each container of `id`.
    pub fn with_scopes(&self, id: NodeId, locator: &Locator) -> Vec<LocatorCandidate> {
        let itself = [LocatorCandidate::from(locator.clone())];
        [itself.to_vec(), nest(&self.semantic_scopes(id), &itself)].concat()
    }

    /// Locators that match the whole list of elements like `id`.
    pub fn for_list(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let members = [self.role_only(id), self.test_id(id).into_iter().collect()].concat();
        let scopes = [self.semantic_scopes(id), self.test_id_scopes(id)].concat();
        let has_cells =
            LocatorPart::Has { inner: LocatorPart::role("cell", None).into(), negated: false };
        let body_rows = (self.page[id].role == "row")
            .then(|| Locator(vec![LocatorPart::role("row", None), has_cells]).into());
        let body_rows = Vec::from_iter(body_rows);
        [nest(&scopes, &members), members, nest(&scopes, &body_rows), body_rows].concat()
    }

    /// Locators for an iframe. The title goes first, because frames often share a test id.
    pub fn for_frame(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        let title =
            node.attribute("title").map(|title| text_matches::for_attribute(GetBy::Title, title));
        let mut own = title.unwrap_or_default();
        own.extend(self.test_id(id));
        own.extend(css::for_element(node));
        own.push(LocatorPart::Selector(node.tag.clone()).into());
        [own.clone(), nest(&self.semantic_scopes(id), &own)].concat()
    }

    fn rank_candidates(&self, id: NodeId, worded: Vec<LocatorCandidate>) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        let bare = self.role_only(id);
        let test_id: Vec<LocatorCandidate> = self.test_id(id).into_iter().collect();
        let own_css = css::for_element(node);
        let semantic = self.semantic_scopes(id);
        let marked = self.test_id_scopes(id);
        let inner = [worded.as_slice(), &test_id, &bare].concat();
        let anything = [inner.as_slice(), &own_css].concat();
        let is_nameless = text::readable(&node.name).is_empty();
        let tiers = [
            nest(&self.typed_row_scopes(id), &worded),
            worded.clone(),
            nest(&semantic, &worded),
            test_id.clone(),
            visible_only(&worded),
            self.with_own_text(id, &test_id),
            nest(&semantic, &test_id),
            nest(&marked, &inner),
            if is_nameless && roles::is_control(&node.role) {
                nest(&self.caption_scopes(id), &bare)
            } else {
                Vec::new()
            },
            if roles::is_control(&node.role) { nest(&semantic, &bare) } else { Vec::new() },
            bare.clone(),
            nest(&semantic, &bare),
            nest(&self.css_scopes(id), &inner),
            css::after_caption(self.page, id),
            own_css.clone(),
            self.with_own_text(id, &own_css),
            nest(&semantic, &own_css),
            nest(&self.structural_scopes(id), &anything),
        ];
        tiers.concat()
    }

    /// Locators by role and name, label, placeholder, text, alt text and title, in that order.
    fn text_candidates(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        let mut found = Vec::new();
        if self.has_role(id) {
            let by_name = |name| LocatorPart::role(&node.role, Some(name)).into();
            found.extend(self.candidates_for_text(id, &node.name, by_name));
        }
        for label in &self.page.labels(id) {
            found.extend(
                self.candidates_for_text(id, label, |text| {
                    LocatorPart::By(GetBy::Label, text).into()
                }),
            );
        }
        let attribute = |by, name| {
            node.attribute(name)
                .map(|value| text_matches::for_attribute(by, value))
                .unwrap_or_default()
        };
        found.extend(attribute(GetBy::Placeholder, "placeholder"));
        let is_container =
            roles::is_region(&node.role) && !matches!(&*node.role, "status" | "alert");
        if !roles::takes_input(&node.role) && !is_container {
            let lines = self.page.subtree(id).skip(1).filter(|inner| self.page[*inner].block);
            if lines.filter(|inner| !self.page.text(*inner).is_empty()).count() <= 1 {
                found.extend(self.candidates_for_text(id, &self.page.text(id), Locator::text));
            }
            if self.has_role(id) && text::readable(&node.name).is_empty() {
                found.extend(self.filtered_by_text(
                    id,
                    &LocatorPart::role(&node.role, None).into(),
                    None,
                ));
            }
        }
        found.extend(attribute(GetBy::AltText, "alt"));
        found.extend(attribute(GetBy::Title, "title"));
        found
    }

    fn with_own_text(&self, id: NodeId, kinds: &[LocatorCandidate]) -> Vec<LocatorCandidate> {
        kinds
            .iter()
            .flat_map(|kind| self.plain_and_filtered(id, kind.clone(), None).split_off(1))
            .collect()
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

    fn test_id(&self, id: NodeId) -> Option<LocatorCandidate> {
        let value = self.page[id].attribute(self.test_id_attribute)?;
        (!volatile::looks_generated(value))
            .then(|| LocatorPart::TestId(TextMatch::Exact(value.into())).into())
    }
}

/// Each of `inner` in each of `scopes`, nearest scope first.
fn nest(scopes: &[LocatorCandidate], inner: &[LocatorCandidate]) -> Vec<LocatorCandidate> {
    scopes.iter().flat_map(|scope| inner.iter().map(|inner| scope.join(inner))).collect()
}

/// Adds a visibility filter: unlike roles, texts and labels also match in closed menus and hidden
/// templates.
fn visible_only(candidates: &[LocatorCandidate]) -> Vec<LocatorCandidate> {
    let by_text = candidates
        .iter()
        .filter(|each| matches!(each.locator.subject(), Some(LocatorPart::By(..))));
    by_text.map(|each| each.join(&LocatorPart::Visible(true).into())).collect()
}

/// The control that a click on `id` activates, such as the button around an icon or a span.
pub fn enclosing_control(page: &Snapshot, id: NodeId) -> NodeId {
    let stops =
        |above: &NodeId| !matches!(&*page[*above].role, GENERIC | "img" | "strong" | "emphasis");
    let nearest = page.self_and_ancestors(id).find(stops);
    // Tabs and options often hold a close button that has no role.
    let is_whole = |control: &NodeId| match &*page[*control].role {
        // A "×" or a titled icon beside other text has an action of its own.
        "button" | "link" => {
            let (own, whole) = (page.text(id), page.text(*control));
            let is_symbol = !own.is_empty() && !own.contains(char::is_alphanumeric);
            let is_labelled = page[id].role == GENERIC && !page[id].name.is_empty();
            own == whole || !(is_symbol || is_labelled)
        }
        role => {
            roles::is_clickable(role)
                && !page.text(id).is_empty()
                && page.text(id) == page.text(*control)
        }
    };
    nearest.filter(is_whole).unwrap_or(id)
}

/// The element with a card's title, which a user would click if the card itself is not a control.
pub fn card_title(page: &Snapshot, id: NodeId) -> Option<NodeId> {
    let is_plain = |inner: NodeId| {
        page.ancestors(inner)
            .take_while(|above| *above >= id)
            .all(|above| !roles::is_control(&page[above].role))
    };
    let mut lines = page
        .subtree(id)
        .filter(|inner| page[*inner].is_text() && text::has_letters(&page[*inner].name));
    page.parent(lines.find(|inner| is_plain(*inner))?).filter(|holder| *holder != id)
}
