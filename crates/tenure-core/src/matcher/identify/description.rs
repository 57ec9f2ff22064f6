//! Finds an element from the agent's description of it, when a recording has nothing better.

use std::collections::BTreeSet;

use super::{all_best, context_texts, enclosing_item, only, word_set};
use crate::dom::{NodeId, Snapshot, roles};
use crate::text;
use crate::text::lexicon::{ARTICLE, CONNECTIVE, ELEMENT_KIND};

/// The one element in `among` that matches a description such as "Add link in the Groups row". The
/// description must contain every word of the element's name, so "Save" never finds "Save and
/// delete".
pub fn by_description(page: &Snapshot, among: &[NodeId], description: &str) -> Option<NodeId> {
    let said = text::words(description);
    // Japanese has no spaces between its words.
    let is_said = |word: &String| {
        said.contains(word) || (!word.is_ascii() && description.contains(word.as_str()))
    };
    let name = |id: NodeId| text::words(&name_or_caption(page, id));
    let named: Vec<NodeId> = among
        .iter()
        .copied()
        .filter(|id| !name(*id).is_empty() && name(*id).iter().all(is_said))
        .collect();
    let explained = |id: NodeId| {
        let alikes: Vec<NodeId> = named.iter().copied().filter(|n| name(*n) == name(id)).collect();
        let item = if alikes.len() > 1 {
            enclosing_item(page, id, &alikes)
        } else {
            page.row(id).unwrap_or(id)
        };
        let mut words = word_set(&context_texts(page, id, item));
        words.extend(name(id));
        words.into_iter().filter(is_said).collect::<BTreeSet<String>>()
    };
    let found = only(all_best(&named, |id| {
        let leads =
            name(id).iter().any(|word| description.to_lowercase().starts_with(word.as_str()));
        (said.contains(&page[id].role), explained(id).iter().map(String::len).sum::<usize>(), leads)
    }))?;

    // Unmatched words may show that the description means another element: "for Milk" when the only
    // "Delete" belongs to Eggs, or "Add to cart" when there is a link named "Cart".
    let accounted = explained(found);
    let is_left = |word: &&String| {
        !CONNECTIVE.contains(word)
            && !ELEMENT_KIND.contains(word)
            && !accounted.iter().any(|own| word.contains(own.as_str()))
    };
    let left: BTreeSet<String> = said.iter().filter(is_left).cloned().collect();
    let is_other_row = page.row(found).is_some_and(|row| page.words(row) != page.words(found))
        && accounted == name(found);
    let fits_better =
        |other: &NodeId| name(*other).is_superset(&name(found)) && !name(*other).is_disjoint(&left);
    (left.is_empty() || !(is_other_row || among.iter().any(fits_better))).then_some(found)
}

/// Strips the trailing element kind from a description: "the Save button" becomes "Save".
pub fn name_from_description(description: &str) -> String {
    let mut words: Vec<&str> = description
        .split_whitespace()
        .skip_while(|word| ARTICLE.contains(&word.to_lowercase()))
        .collect();
    while words.len() > 1
        && words.pop_if(|word| ELEMENT_KIND.contains(&word.to_lowercase())).is_some()
    {}
    words.join(" ").trim_matches(['"', '\'']).to_owned()
}

/// The one unnamed control whose caption is `name`. Logs refer to such a field by its caption.
pub fn by_caption(page: &Snapshot, role: Option<&str>, name: &str) -> Option<NodeId> {
    let fits = |id: &NodeId| {
        let node = &page[*id];
        role.map_or(roles::takes_input(&node.role), |role| node.role == role)
            && page.label(*id).is_empty()
            && text::words(&name_or_caption(page, *id)) == text::words(name)
    };
    only(page.ids().filter(fits))
}

fn name_or_caption(page: &Snapshot, id: NodeId) -> String {
    let label = page.label(id);
    let caption = page.caption(id).filter(|_| label.is_empty());
    caption.map_or(label, |caption| page[caption].name.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    #[test]
    fn a_description_must_name_one_element() {
        let page = parse(
            "- row:\n  - link \"Teams\" [ref=a]\n  - link \"Add\" [ref=b]\n- row:\n  - \
                link \"People\" [ref=c]\n  - link \"Add\" [ref=d]\n- button \"Save and \
                close\" [ref=e]",
            None,
        );
        let controls: Vec<_> = page.ids().filter(|id| roles::is_control(&page[*id].role)).collect();
        let find = |words| by_description(&page, &controls, words).map(|id| &*page[id].reference);
        assert_eq!(find("Add link in the People row"), Some("d"));
        assert_eq!(find("People link"), Some("c"));
        assert_eq!(find("Add link"), None);
        assert_eq!(find("Save button"), None);
    }

    #[test]
    fn a_description_that_says_more_than_the_element_explains_finds_nothing() {
        let page = parse(
            "- link \"Cart\"\n- button \"Add Kettle to cart\"\n- listitem:\n  - text: \
                Eggs\n  - button \"Delete\"\n- button \"保存\"",
            None,
        );
        let controls: Vec<_> = page.ids().filter(|id| roles::is_control(&page[*id].role)).collect();
        let find = |words| by_description(&page, &controls, words).map(|id| &*page[id].name);
        assert_eq!(find("Add to cart button"), None);
        assert_eq!(find("Delete button for Milk"), None);
        assert_eq!(find("Delete button for Eggs"), Some("Delete"));
        assert_eq!(find("保存ボタン"), Some("保存"));
    }
}
