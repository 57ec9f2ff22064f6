//! Infers a control's function, search or sign-in, from the structure of its form.

use super::attributes::is_submit_button;
use super::candidate::Candidate;
use super::intent::ElementFamily;
use super::words::Words;
use crate::dom::NodeId;

impl<'a> Candidate<'a> {
    /// `search` or `signin`, if no other control on the page has the same function.
    pub fn control_function(&self) -> Option<&'static str> {
        if self.family() == ElementFamily::Clickable {
            return self.form_function().filter(|_| self.is_only_submit_button());
        }
        let is_sole = || !self.fields_in(0).any(|id| id != self.id && self.is_search_field(id));
        (self.is_search_field(self.id) && is_sole()).then_some("search")
    }

    pub fn form_function(&self) -> Option<&'static str> {
        let page = self.case.fingerprinter.page;
        let fields: Vec<NodeId> = self.fields_in(self.form()?).collect();
        let is_for_password = |id: &&NodeId| {
            page[**id].attribute("type") == Some("password")
                && page[**id].attribute("autocomplete") != Some("new-password")
        };
        match fields[..] {
            [_, _] if fields.iter().filter(is_for_password).count() == 1 => Some("signin"),
            [first, ..] if self.is_search_field(first) => Some("search"),
            _ => None,
        }
    }

    pub fn is_only_submit_button(&self) -> bool {
        let page = self.case.fingerprinter.page;
        let all = self.form().into_iter().flat_map(|form| page.subtree(form));
        all.filter(|id| is_submit_button(&page[*id])).eq([self.id])
    }

    /// The other visible controls of its family, outside headers, menus, sidebars and footers.
    pub fn other_fields(&self) -> Vec<Candidate<'a>> {
        let page = self.case.fingerprinter.page;
        let others = page.ids().filter(|id| {
            *id != self.id
                && !page[*id].unseen
                && ElementFamily::from_node(&page[*id]) == self.family()
        });
        others
            .map(|id| Candidate::new(self.case, id))
            .filter(|each| !each.is_in_page_chrome())
            .collect()
    }

    fn form(&self) -> Option<NodeId> {
        let page = self.case.fingerprinter.page;
        page.ancestors(self.id)
            .find(|above| page[*above].tag == "form" || page[*above].role == "search")
    }

    fn fields_in(&self, holder: NodeId) -> impl Iterator<Item = NodeId> {
        let page = self.case.fingerprinter.page;
        page.subtree(holder).filter(|id| {
            !page[*id].unseen && ElementFamily::from_node(&page[*id]) == ElementFamily::Field
        })
    }

    fn is_search_field(&self, id: NodeId) -> bool {
        let page = self.case.fingerprinter.page;
        let field = Candidate::new(self.case, id);
        let name = Words::from_identifier(page[id].attribute("name").unwrap_or_default());
        page[id].role == "searchbox"
            || page[id].tag == "input"
                && (page.is_inside(id, &["search"])
                    || [name, field.title()]
                        .iter()
                        .any(|words| field.normalize(words).has_term("search")))
    }
}
