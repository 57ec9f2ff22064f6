//! What a control is for, by the way its form is built.

use super::candidate::Candidate;
use super::intent::Family;
use super::marks::submits;
use super::vocabulary::Words;
use crate::dom::NodeId;

impl<'a> Candidate<'a> {
    /// `search` or `signin`, if no other control of the page has the same job.
    pub fn job(&self) -> Option<&'static str> {
        if self.family() == Family::Pressable {
            return self.form_job().filter(|_| self.is_the_submit());
        }
        let is_sole = || !self.fields_in(0).any(|id| id != self.id && self.is_for_search(id));
        (self.is_for_search(self.id) && is_sole()).then_some("search")
    }

    pub fn form_job(&self) -> Option<&'static str> {
        let page = self.case.painter.page;
        let fields: Vec<NodeId> = self.fields_in(self.form()?).collect();
        let is_for_password = |id: &&NodeId| {
            page[**id].attribute("type") == Some("password")
                && page[**id].attribute("autocomplete") != Some("new-password")
        };
        match fields[..] {
            [_, _] if fields.iter().filter(is_for_password).count() == 1 => Some("signin"),
            [first, ..] if self.is_for_search(first) => Some("search"),
            _ => None,
        }
    }

    pub fn is_the_submit(&self) -> bool {
        let page = self.case.painter.page;
        let all = self.form().into_iter().flat_map(|form| page.subtree(form));
        all.filter(|id| submits(&page[*id])).eq([self.id])
    }

    /// Those of the page's content.
    pub fn other_fields(&self) -> Vec<Candidate<'a>> {
        let page = self.case.painter.page;
        let others = page.ids().filter(|id| {
            *id != self.id && !page[*id].unseen && Family::of_node(&page[*id]) == self.family()
        });
        others
            .map(|id| Candidate::new(self.case, id))
            .filter(|each| !each.is_in_page_frame())
            .collect()
    }

    fn form(&self) -> Option<NodeId> {
        let page = self.case.painter.page;
        page.ancestors(self.id)
            .find(|above| page[*above].tag == "form" || page[*above].role == "search")
    }

    fn fields_in(&self, holder: NodeId) -> impl Iterator<Item = NodeId> {
        let page = self.case.painter.page;
        page.subtree(holder)
            .filter(|id| !page[*id].unseen && Family::of_node(&page[*id]) == Family::Field)
    }

    fn is_for_search(&self, id: NodeId) -> bool {
        let page = self.case.painter.page;
        let field = Candidate::new(self.case, id);
        let name = Words::of_name(page[id].attribute("name").unwrap_or_default());
        page[id].role == "searchbox"
            || page[id].tag == "input"
                && (page.ancestors(id).any(|above| page[above].role == "search")
                    || [name, field.title()].iter().any(|words| field.gist(words).has("search")))
    }
}
