//! Finds an element from its recorded selectors and name, when a recording has no snapshot.

use super::{by_description, only};
use crate::dom::{NodeId, Snapshot, roles};
use crate::flow::RecordedSelectors;
use crate::locator::Locator;
use crate::locator::structure::{LocatorStep, StepSyntax};
use crate::text::lexicon::CONFIRMING;
use crate::text::risk::Risk;
use crate::text::{self, pattern};

/// Whether the locator is a DOM path or a bare tag, which matches whatever is in that position now.
fn is_positional(locator: &Locator) -> bool {
    let steps = locator.steps();
    steps.iter().any(LocatorStep::has_position)
        || steps.last().is_none_or(|last| {
            !last.is_named() || last.syntax == StepSyntax::XPath && steps.len() > 1
        })
}

/// `found` has the matches of each recorded selector. `suitable` has the elements that support the
/// action.
pub fn by_recorded_selectors(
    page: &Snapshot,
    selectors: &RecordedSelectors,
    description: Option<&str>,
    found: &[Vec<NodeId>],
    suitable: &[NodeId],
) -> Option<NodeId> {
    let pairs = selectors.locators.iter().zip(found);
    let unique = pairs.filter_map(|(locator, found)| Some((locator, *only(found)?)));
    let mut stable =
        unique.clone().filter(|(locator, _)| !is_positional(locator)).map(|each| each.1);
    let mut unique = unique.map(|each| each.1);
    let own_words = |id: NodeId| text::words(&page.label(id));
    let Some(name) = &selectors.name else {
        let described = || by_description(page, suitable, description?);
        if let Some(id) = stable.next() {
            return Some(id);
        }
        let Some(placed) = unique.next() else { return described() };
        let Some(said) = description else { return Some(placed) };
        if !own_words(placed).is_disjoint(&text::words(said)) {
            return Some(placed);
        }
        // The model's words may differ from the page's, but would mention a risky action.
        let is_safe = Risk::of(&page.label(placed)) < Risk::MayPay
            || pattern!(&format!("(?i){CONFIRMING}")).is_match(said);
        return match described() {
            Some(id) if page.subtree(id).contains(&placed) => Some(placed),
            other => other.or(is_safe.then_some(placed)),
        };
    };
    let folded = |text: &str| text::readable(text).to_lowercase();
    let is_named = |id: &NodeId| {
        page.self_and_ancestors(*id).take(4).any(|above| folded(&page.label(above)) == folded(name))
    };
    // Browsers differ on whether a field's name includes its value or its placeholder.
    let is_alike = |id: &NodeId| {
        let (own, recorded) = (own_words(*id), text::words(name));
        own.is_empty()
            || roles::takes_input(&page[*id].role)
                && (own.is_subset(&recorded) || recorded.is_subset(&own))
    };
    let has_role = |id: &NodeId| selectors.role.as_ref().is_none_or(|role| page[*id].role == *role);
    let has_name = |id: &NodeId| has_role(id) && folded(&page.label(*id)) == folded(name);
    let agreed = found.iter().find_map(|found| only(found.iter().copied().filter(is_named)));
    agreed
        .or_else(|| only(suitable.iter().copied().filter(has_name)))
        .or_else(|| {
            // An item that a script has made clickable is no control, but keeps its tag.
            let placed = unique.clone().next()?;
            only(page.ids().filter(|id| page[*id].tag == page[placed].tag && has_name(id)))
        })
        .or_else(|| stable.find(is_alike))
        .or_else(|| unique.find(|id| is_alike(id) && roles::takes_input(&page[*id].role)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;
    use crate::locator::LocatorPart;

    #[test]
    fn an_item_is_found_by_its_whole_name_when_a_longer_one_has_taken_its_place() {
        for role in ["option", "listitem"] {
            let page = parse(&format!("- {role} \"York Minster\"\n- {role} \"York\""), None);
            let selectors = RecordedSelectors {
                locators: vec![LocatorPart::Selector("xpath=/html/body/ul/li[1]".into()).into()],
                name: Some("York".into()),
                ..RecordedSelectors::default()
            };
            assert_eq!(by_recorded_selectors(&page, &selectors, None, &[vec![0]], &[]), Some(1));
        }
    }

    #[test]
    fn a_position_that_another_element_has_taken_is_rejected() {
        let page = parse("- button \"Delete all\"\n- button \"Save\"\n- button \"Yes\"", None);
        let find = |name: Option<&str>, description, placed: NodeId| {
            let selectors = RecordedSelectors {
                locators: vec![LocatorPart::Selector("xpath=/html/body/button[1]".into()).into()],
                name: name.map(Into::into),
                ..RecordedSelectors::default()
            };
            by_recorded_selectors(&page, &selectors, description, &[vec![placed]], &[0, 1, 2])
        };
        assert_eq!(find(Some("SAVE"), None, 0), Some(1));
        assert_eq!(find(Some("Delete"), None, 0), None);
        assert_eq!(find(None, Some("Save button"), 0), Some(1));
        assert_eq!(find(None, Some("Confirm button"), 2), Some(2));
        assert_eq!(find(None, Some("Publish button"), 0), None);
    }
}
