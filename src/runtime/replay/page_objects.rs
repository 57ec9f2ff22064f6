//! Finds the member of one of the project's page objects that points at the same element.

use tenure_core::dom::ElementHandle;
use tenure_core::flow::Check;
use tenure_core::flow::executed::LocatedElement;
use tenure_core::page::Page;

use super::Replay;
use crate::runtime::cdp::CdpFrame;

impl Replay<'_> {
    /// A generic locator in another page's object may match by chance. So the page object with the
    /// most matches here wins, and one that matches only this element must identify it by name.
    pub(super) async fn find_member(&self, located: &mut LocatedElement, element: ElementHandle) {
        let members = &self.context.project_data.members;
        if members.is_empty() || located.locator.split_by_frame().len() > 1 {
            return;
        }
        let locators: Vec<_> = members.iter().map(|member| member.locator.clone()).collect();
        let found =
            CdpFrame { page: &self.page, near: element }.query(&locators).await.unwrap_or_default();
        let siblings = |index: usize| {
            (0..found.len()).filter(move |other| members[*other].class == members[index].class)
        };
        let known =
            |index: usize| siblings(index).filter(|other| !found[*other].is_empty()).count();
        let is_credible = |index: &usize| {
            known(*index) > 1
                || siblings(*index).count() == 1
                || locators[*index].steps().iter().any(|step| step.is_named())
        };
        let same = (0..found.len())
            .filter(|index| found[*index] == [element] && !locators[*index].uses_position());
        located.member = same
            .filter(is_credible)
            .rev()
            .max_by_key(|index| (known(*index), locators[*index] == located.locator));
    }

    /// Skips checks whose locator is itself the assertion. A text assertion never gets a member
    /// that is located by its text.
    pub(super) async fn find_member_for_check(&self, check: &mut Check<LocatedElement>) {
        let Check::That(located, state) = check else { return };
        if !state.is_text() && !state.is_field_state() {
            return;
        }
        let members = &self.context.project_data.members;
        if !members.is_empty()
            && let [element] = self.page.query(&located.locator).await.unwrap_or_default()[..]
        {
            self.find_member(located, element).await;
            let has_text = |index: &usize| {
                members[*index].locator.subject().is_some_and(|part| part.text().is_some())
            };
            located.member = located.member.filter(|index| !(state.is_text() && has_text(index)));
        }
    }
}
