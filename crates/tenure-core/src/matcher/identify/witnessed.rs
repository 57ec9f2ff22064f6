//! Finds an element from selectors and a name, where a recording has no snapshot.

use super::by_description;
use crate::dom::{NodeId, Snapshot, roles};
use crate::flow::Witnesses;
use crate::locator::Locator;
use crate::locator::anatomy::{Syntax, Trait};
use crate::text;

/// A path through the markup, or a bare tag, finds whatever stands there now.
fn is_by_place(locator: &Locator) -> bool {
    let steps = locator.steps();
    let is_placed = steps.iter().any(|step| step.traits().any(|asks| *asks == Trait::Position));
    is_placed
        || steps
            .last()
            .is_none_or(|last| !last.is_named() || last.syntax == Syntax::XPath && steps.len() > 1)
}

/// `found` is what each of the witnesses' locators finds, and `suitable` what could take the action.
pub fn by_witnesses(
    page: &Snapshot,
    witnesses: &Witnesses,
    description: Option<&str>,
    found: &[Vec<NodeId>],
    suitable: &[NodeId],
) -> Option<NodeId> {
    let sole = |ids: Vec<NodeId>| if let [only] = ids[..] { Some(only) } else { None };
    let each = || {
        witnesses
            .locators
            .iter()
            .zip(found)
            .filter_map(|(locator, found)| Some((locator, sole(found.clone())?)))
    };
    let lasting = || each().filter(|(locator, _)| !is_by_place(locator)).map(|each| each.1);
    let own_words = |id: NodeId| text::words(&page.label(id));
    let Some(name) = &witnesses.name else {
        let described = || by_description(page, suitable, description?);
        let is_contradicted = |id: &NodeId| {
            description.is_some_and(|said| own_words(*id).is_disjoint(&text::words(said)))
        };
        return lasting().next().or_else(|| match each().next() {
            Some((_, placed))
                if is_contradicted(&placed)
                    && !page.lineage(placed).any(|id| Some(id) == described()) =>
            {
                // The model's words need not be the page's, but they would not pass over a hazard.
                described().or(Some(placed).filter(|id| {
                    !crate::text::pattern!(r"(?i)\b(delete|remove|pay|buy|purchase)\b|削除|購入")
                        .is_match(&page.label(*id))
                        || description.is_some_and(|said| {
                            crate::text::pattern!("(?i)confirm|submit|yes").is_match(said)
                        })
                }))
            }
            Some((_, placed)) => Some(placed),
            None => described(),
        });
    };
    let folded = |text: &str| text::readable(text).to_lowercase();
    let is_named = |id: &NodeId| {
        page.lineage(*id).take(4).any(|above| folded(&page.label(above)) == folded(name))
    };
    // Browsers differ on whether a field's name has its value or its hint in it.
    let is_alike = |id: &NodeId| {
        let (own, recorded) = (own_words(*id), text::words(name));
        own.is_empty()
            || roles::takes_input(&page[*id].role)
                && (own.is_subset(&recorded) || recorded.is_subset(&own))
    };
    let has_role = |id: &NodeId| witnesses.role.as_ref().is_none_or(|role| page[*id].role == *role);
    let by_name = || {
        sole(
            suitable
                .iter()
                .copied()
                .filter(|id| has_role(id) && folded(&page.label(*id)) == folded(name))
                .collect(),
        )
    };
    let agreed =
        found.iter().find_map(|found| sole(found.iter().copied().filter(is_named).collect()));
    agreed.or_else(by_name).or_else(|| lasting().find(is_alike)).or_else(|| {
        each().map(|each| each.1).find(|id| is_alike(id) && roles::takes_input(&page[*id].role))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;
    use crate::locator::Part;

    #[test]
    fn a_place_that_another_element_has_taken_is_not_believed() {
        let page = parse("- button \"Delete all\"\n- button \"Save\"\n- button \"Yes\"", None);
        let find = |name: Option<&str>, description, placed: NodeId| {
            let witnesses = Witnesses {
                locators: vec![Part::Selector("xpath=/html/body/button[1]".into()).into()],
                name: name.map(Into::into),
                role: None,
            };
            by_witnesses(&page, &witnesses, description, &[vec![placed]], &[0, 1, 2])
        };
        assert_eq!(find(Some("SAVE"), None, 0), Some(1));
        assert_eq!(find(Some("Delete"), None, 0), None);
        assert_eq!(find(None, Some("Save button"), 0), Some(1));
        assert_eq!(find(None, Some("Confirm button"), 2), Some(2));
        assert_eq!(find(None, Some("Publish button"), 0), None);
    }
}
