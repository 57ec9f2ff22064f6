//! Clicks controls that appeared in only some runs, such as a cookie banner's, whenever they show.

use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Click, Target};
use tenure_core::locator::{LocatorPart, TextMatch};

use super::Replay;
use super::locate::element_handle;
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    pub(super) async fn dismiss_optional(&mut self) -> BrowserResult<()> {
        for (index, target) in self.context.flow.optional.iter().enumerate() {
            let page = self.snapshot().await?;
            if let Ok(id) = self.resolve(target, &page, None).await {
                let located = self.locate(&page, id).await?.located;
                let activity = self.page.sample_activity().await?;
                self.page.click(element_handle(&page, id)?, &Click::default()).await?;
                self.page.wait_until_settled(activity, self.context.timeout).await?;
                self.dismissed.insert(index, located);
            }
        }
        Ok(())
    }

    /// Each optional control, and whether it appeared. One that did not keeps its recorded locator.
    pub fn optional_controls(&self) -> Vec<(LocatedElement, bool)> {
        let control = |(index, target): (usize, &Target)| {
            if let Some(seen) = self.dismissed.get(&index) {
                return (seen.clone(), true);
            }
            let mut locator = target.literal_locator();
            if locator.0.is_empty() {
                let name = target.description.clone().map(TextMatch::Loose);
                locator = LocatorPart::role("button", name).into();
            }
            (locator.into(), false)
        };
        self.context.flow.optional.iter().enumerate().map(control).collect()
    }
}
