//! Clicks controls that appeared in only some runs, such as a cookie banner's, whenever they show.

use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Click, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};

use super::Replay;
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    pub(super) async fn dismiss_optional(&mut self) -> BrowserResult<()> {
        for (index, target) in self.context.flow.optional.iter().enumerate() {
            let page = self.snapshot().await?;
            if let Ok(id) = self.resolve(target, &page, None).await {
                let located = self.locate(&page, id).await?.located;
                let activity = self.page.sample_activity().await?;
                self.page
                    .click(super::locate::element_handle(&page, id)?, &Click::default())
                    .await?;
                self.page.wait_until_settled(activity, self.context.timeout).await?;
                self.dismissed.insert(index, located);
            }
        }
        Ok(())
    }

    /// Each optional control, and whether it appeared. One that did not keeps its recorded locator.
    pub fn optional_controls(&self) -> Vec<(LocatedElement, bool)> {
        let recorded = |target: &Target| {
            let by_name = || {
                Locator::from(LocatorPart::role(
                    "button",
                    target.description.clone().map(TextMatch::Loose),
                ))
            };
            LocatedElement::from(
                Some(target.literal_locator())
                    .filter(|locator| !locator.0.is_empty())
                    .unwrap_or_else(by_name),
            )
        };
        let each = self.context.flow.optional.iter().enumerate();
        each.map(|(index, target)| {
            self.dismissed
                .get(&index)
                .map_or_else(|| (recorded(target), false), |seen| (seen.clone(), true))
        })
        .collect()
    }
}
