//! Clicks the controls that only some runs met, such as a cookie banner's, whenever they appear.

use tenure_core::flow::course::Located;
use tenure_core::flow::{Click, Target};
use tenure_core::locator::{Locator, Match, Part};

use super::Replay;
use crate::runtime::cdp::Outcome;

impl Replay<'_> {
    pub(super) async fn dismiss_optional(&mut self) -> Outcome<()> {
        for (index, target) in self.stage.flow.optional.iter().enumerate() {
            let page = self.look().await?;
            if let Ok(id) = self.resolve(target, &page, None).await {
                let located = self.locate(&page, id).await?.located;
                let calm = self.page.calm().await?;
                self.page.click(super::locate::handle(&page, id)?, &Click::default()).await?;
                self.page.settle(calm, self.stage.timeout).await?;
                self.dismissed.insert(index, located);
            }
        }
        Ok(())
    }

    /// Each with whether it appeared. One that did not is spelled as its runs knew it.
    pub fn optional(&self) -> Vec<(Located, bool)> {
        let recorded = |target: &Target| {
            let by_name = || {
                Locator::from(Part::role("button", target.description.clone().map(Match::Loose)))
            };
            Located::from(
                Some(target.literal())
                    .filter(|locator| !locator.0.is_empty())
                    .unwrap_or_else(by_name),
            )
        };
        let each = self.stage.flow.optional.iter().enumerate();
        each.map(|(index, target)| {
            self.dismissed
                .get(&index)
                .map_or_else(|| (recorded(target), false), |seen| (seen.clone(), true))
        })
        .collect()
    }
}
