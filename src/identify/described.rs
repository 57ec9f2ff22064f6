//! Finds an element from the agent's own words, when a recording holds nothing better.

use super::{own_item, sole_best, surroundings, words_of};
use crate::snapshot::{NodeId, Snapshot, roles};
use crate::text;

/// The one element of `among` that a description such as "Add link in the Groups row" names.
/// Every word of the element's name must be in it, so "Save" never finds "Save and delete".
pub fn by_description(page: &Snapshot, among: &[NodeId], description: &str) -> Option<NodeId> {
    let said = text::words(description);
    let name = |id: NodeId| text::words(&name_or_caption(page, id));
    let named: Vec<NodeId> = among
        .iter()
        .copied()
        .filter(|id| !name(*id).is_empty() && name(*id).is_subset(&said))
        .collect();
    sole_best(&named, |id| {
        let alikes: Vec<NodeId> = named.iter().copied().filter(|n| name(*n) == name(id)).collect();
        let row = page.ancestors(id).find(|above| roles::is_item(&page[*above].role));
        let item = if alikes.len() > 1 { own_item(page, id, &alikes) } else { row.unwrap_or(id) };
        let mut explained = words_of(&surroundings(page, id, item));
        explained.extend(name(id));
        let leads =
            description.to_lowercase().split(' ').next().is_some_and(|w| name(id).contains(w));
        (said.contains(&page[id].role), explained.intersection(&said).count(), leads)
    })
}

/// The one control without a name whose caption is `name`: logs call such a field by its caption.
pub fn by_caption(page: &Snapshot, role: Option<&str>, name: &str) -> Option<NodeId> {
    let fits = |id: &NodeId| {
        let node = &page[*id];
        role.map_or(roles::takes_input(&node.role), |role| node.role == role)
            && page.label(*id).is_empty()
            && text::words(&name_or_caption(page, *id)) == text::words(name)
    };
    sole_best(&page.ids().filter(fits).collect::<Vec<_>>(), |_| ())
}

fn name_or_caption(page: &Snapshot, id: NodeId) -> String {
    let label = page.label(id);
    let caption = page.caption(id).filter(|_| label.is_empty());
    caption.map_or(label, |caption| page[caption].name.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::aria::parse;

    #[test]
    fn a_description_must_name_one_element() {
        let page = parse(
            "- row:\n  - link \"Teams\" [ref=a]\n  - link \"Add\" [ref=b]\n- row:\n  - link \"People\" [ref=c]\n  - link \"Add\" [ref=d]\n- button \"Save and close\" [ref=e]",
            None,
        );
        let controls: Vec<_> = page.ids().filter(|id| roles::is_control(&page[*id].role)).collect();
        let find = |words| by_description(&page, &controls, words).map(|id| &*page[id].reference);
        assert_eq!(find("Add link in the People row"), Some("d"));
        assert_eq!(find("People link"), Some("c"));
        assert_eq!(find("Add link"), None);
        assert_eq!(find("Save button"), None);
    }
}
