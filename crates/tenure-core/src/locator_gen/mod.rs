//! Proposes locators for a live element, best first. The caller takes the first that resolves
//! to that element alone, so nothing here needs to predict what Playwright's engine will do.

pub mod css;
mod names;
pub mod revise;
mod scopes;

use crate::dom::{GENERIC, NodeId, Snapshot, roles};
use crate::locator::{Attribute, Locator, Match, Part, RoleOption};
use crate::text::{self, volatile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub locator: Locator,
    /// Why a person should look at this locator.
    pub caveat: Option<String>,
}

impl<L: Into<Locator>> From<L> for Candidate {
    fn from(locator: L) -> Self {
        Self { locator: locator.into(), caveat: None }
    }
}

impl Candidate {
    fn around(&self, inner: &Candidate) -> Candidate {
        let caveat = self.caveat.clone().or_else(|| inner.caveat.clone());
        Candidate { locator: self.locator.join(&inner.locator), caveat }
    }
}

pub struct Chooser<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
    /// What the flow has typed so far. It recurs on every run, so it makes the best key.
    pub typed: &'a [String],
}

impl Chooser<'_> {
    /// For an element to act on, within its own frame.
    pub fn for_action(&self, id: NodeId) -> Vec<Candidate> {
        self.ranked(id, self.by_wording(id))
    }

    /// For an element whose text is asserted, which must not be found by that same text.
    pub fn for_text_assertion(&self, id: NodeId) -> Vec<Candidate> {
        let content = text::readable(&self.page.text(id));
        let is_content = |sought: &Match| sought.is_match(&content);
        let mut all = self.ranked(id, self.by_wording(id));
        all.retain(|candidate| !candidate.locator.any(&|part| part.text().is_some_and(is_content)));
        all.sort_by_key(|candidate| candidate.locator.uses_selector());
        all
    }

    /// `locator` as it is, then inside each of the parts of the page that hold `id`.
    pub fn narrowing(&self, id: NodeId, locator: &Locator) -> Vec<Candidate> {
        let itself = [Candidate::from(locator.clone())];
        [itself.to_vec(), nest(&self.semantic_scopes(id), &itself)].concat()
    }

    /// For the set of elements like `id`.
    pub fn for_list(&self, id: NodeId) -> Vec<Candidate> {
        let members = [self.bare_role(id), self.test_id(id).into_iter().collect()].concat();
        let scopes = [self.semantic_scopes(id), self.marked_scopes(id)].concat();
        let has_cells = Part::Has { inner: Part::role("cell", None).into(), negated: false };
        let body_rows = (self.page[id].role == "row")
            .then(|| Locator(vec![Part::role("row", None), has_cells]).into());
        let body_rows = Vec::from_iter(body_rows);
        [nest(&scopes, &members), members, nest(&scopes, &body_rows), body_rows].concat()
    }

    /// A title is what a person knows a frame by; test ids are often shared between frames.
    pub fn for_frame(&self, id: NodeId) -> Vec<Candidate> {
        let node = &self.page[id];
        let title =
            node.attribute("title").map(|title| names::for_attribute(Attribute::Title, title));
        let mut own = title.unwrap_or_default();
        own.extend(self.test_id(id));
        own.extend(css::own(node));
        own.push(Part::Selector(node.tag.clone()).into());
        [own.clone(), nest(&self.semantic_scopes(id), &own)].concat()
    }

    fn ranked(&self, id: NodeId, worded: Vec<Candidate>) -> Vec<Candidate> {
        let node = &self.page[id];
        let bare = self.bare_role(id);
        let test_id: Vec<Candidate> = self.test_id(id).into_iter().collect();
        let own_css = css::own(node);
        let semantic = self.semantic_scopes(id);
        let marked = self.marked_scopes(id);
        let inner = [worded.as_slice(), &test_id, &bare].concat();
        let anything = [inner.as_slice(), &own_css].concat();
        let is_nameless = text::readable(&node.name).is_empty();
        let tiers = [
            nest(&self.typed_record_scopes(id), &worded),
            worded.clone(),
            nest(&semantic, &worded),
            test_id.clone(),
            visible_only(&worded),
            self.with_own_text(id, &test_id),
            nest(&semantic, &test_id),
            nest(&marked, &inner),
            if is_nameless && roles::is_control(&node.role) {
                nest(&self.captioned_scopes(id), &bare)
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

    /// Role and name, label, placeholder, text, alternative text, title.
    fn by_wording(&self, id: NodeId) -> Vec<Candidate> {
        let node = &self.page[id];
        let mut found = Vec::new();
        if self.has_role(id) {
            let by_name = |name| Part::role(&node.role, Some(name)).into();
            found.extend(self.wordings(id, &node.name, by_name));
        }
        for label in &self.page.labels(id) {
            found.extend(self.wordings(id, label, |text| Part::By(Attribute::Label, text).into()));
        }
        let attribute = |by, name| {
            node.attribute(name).map(|value| names::for_attribute(by, value)).unwrap_or_default()
        };
        found.extend(attribute(Attribute::Placeholder, "placeholder"));
        let is_container =
            roles::is_region(&node.role) && !matches!(&*node.role, "status" | "alert");
        if !roles::takes_input(&node.role) && !is_container {
            let lines = self.page.subtree(id).skip(1).filter(|inner| self.page[*inner].block);
            if lines.filter(|inner| !self.page.text(*inner).is_empty()).count() <= 1 {
                found.extend(self.wordings(id, &self.page.text(id), Locator::text));
            }
            if self.has_role(id) && text::readable(&node.name).is_empty() {
                found.extend(self.keyed(id, &Part::role(&node.role, None).into(), None));
            }
        }
        found.extend(attribute(Attribute::AltText, "alt"));
        found.extend(attribute(Attribute::Title, "title"));
        found
    }

    fn with_own_text(&self, id: NodeId, kinds: &[Candidate]) -> Vec<Candidate> {
        kinds
            .iter()
            .flat_map(|kind| self.alone_or_keyed(id, kind.clone(), None).split_off(1))
            .collect()
    }

    fn has_role(&self, id: NodeId) -> bool {
        !matches!(&*self.page[id].role, GENERIC | "iframe")
    }

    fn bare_role(&self, id: NodeId) -> Vec<Candidate> {
        let node = &self.page[id];
        let level = node.tag.strip_prefix('h').and_then(|level| level.parse().ok());
        let options =
            level.filter(|_| node.role == "heading").map(RoleOption::Level).into_iter().collect();
        let role = Part::Role { role: node.role.clone(), name: None, options };
        self.has_role(id).then(|| role.into()).into_iter().collect()
    }

    fn test_id(&self, id: NodeId) -> Option<Candidate> {
        let value = self.page[id].attribute(self.test_id_attribute)?;
        (!volatile::looks_generated(value)).then(|| Part::TestId(Match::Exact(value.into())).into())
    }
}

/// Each of `inner` in each of `scopes`, nearest scope first.
fn nest(scopes: &[Candidate], inner: &[Candidate]) -> Vec<Candidate> {
    scopes.iter().flat_map(|scope| inner.iter().map(|inner| scope.around(inner))).collect()
}

/// Unlike roles, texts and labels also match in closed menus and hidden templates.
fn visible_only(candidates: &[Candidate]) -> Vec<Candidate> {
    let by_text =
        candidates.iter().filter(|each| matches!(each.locator.subject(), Some(Part::By(..))));
    by_text.map(|each| each.around(&Part::Visible(true).into())).collect()
}

/// The control that a click on `id` operates: an icon or a span stands for its button.
pub fn operated_control(page: &Snapshot, id: NodeId) -> NodeId {
    let stops =
        |above: &NodeId| !matches!(&*page[*above].role, GENERIC | "img" | "strong" | "emphasis");
    let nearest = page.lineage(id).find(stops);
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
            roles::is_pressable(role)
                && !page.text(id).is_empty()
                && page.text(id) == page.text(*control)
        }
    };
    nearest.filter(is_whole).unwrap_or(id)
}

/// The line of a card that a person would click, if the card itself is not a control.
pub fn title_of_card(page: &Snapshot, id: NodeId) -> Option<NodeId> {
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
