//! Finds an element from its recorded selectors and name, when a recording has no snapshot.

use super::by_description;
use crate::dom::{NodeId, Snapshot, roles};
use crate::flow::RecordedSelectors;
use crate::locator::Locator;
use crate::locator::structure::{Constraint, StepSyntax};
use crate::text;

/// Whether the locator is a DOM path or a bare tag, which matches whatever is in that position now.
fn is_positional(locator: &Locator) -> bool {
    let steps = locator.steps();
    let is_placed =
        steps.iter().any(|step| step.constraints().any(|asks| *asks == Constraint::Position));
    is_placed
        || steps.last().is_none_or(|last| {
            !last.is_named() || last.syntax == StepSyntax::XPath && steps.len() > 1
        })
}

/// `found` has the matches of each recorded selector. `suitable` has the elements that support the
/// action.
pub fn by_recorded_selectors(
    page: &Snapshot,
    witnesses: &RecordedSelectors,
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
    let lasting = || each().filter(|(locator, _)| !is_positional(locator)).map(|each| each.1);
    let own_words = |id: NodeId| text::words(&page.label(id));
    let Some(name) = &witnesses.name else {
        let described = || by_description(page, suitable, description?);
        let is_contradicted = |id: &NodeId| {
            description.is_some_and(|said| own_words(*id).is_disjoint(&text::words(said)))
        };
        return lasting().next().or_else(|| match each().next() {
            Some((_, placed))
                if is_contradicted(&placed)
                    && !page.self_and_ancestors(placed).any(|id| Some(id) == described()) =>
            {
                // The model's words may differ from the page's, but would mention a risky action.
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
        page.self_and_ancestors(*id).take(4).any(|above| folded(&page.label(above)) == folded(name))
    };
    // Browsers differ on whether a field's name includes its value or its placeholder.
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
    use crate::locator::LocatorPart;

    #[test]
    fn a_place_that_another_element_has_taken_is_not_believed() {
        let page = parse("- button \"Delete all\"\n- button \"Save\"\n- button \"Yes\"", None);
        let find = |name: Option<&str>, description, placed: NodeId| {
            let witnesses = RecordedSelectors {
                locators: vec![LocatorPart::Selector("xpath=/html/body/button[1]".into()).into()],
                name: name.map(Into::into),
                role: None,
            };
            by_recorded_selectors(&page, &witnesses, description, &[vec![placed]], &[0, 1, 2])
        };
        assert_eq!(find(Some("SAVE"), None, 0), Some(1));
        assert_eq!(find(Some("Delete"), None, 0), None);
        assert_eq!(find(None, Some("Save button"), 0), Some(1));
        assert_eq!(find(None, Some("Confirm button"), 2), Some(2));
        assert_eq!(find(None, Some("Publish button"), 0), None);
    }
}
