//! A ref means nothing without its snapshot, so such a step is found by its description.

use std::time::{Duration, Instant};

use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::{Locator, Part};
use tenure_core::locator_gen::Chooser;
use tenure_core::matcher::{Purpose, identify};
use tenure_core::text::quoted;

use super::{Manner, Play};
use crate::runtime::playwright::{Line, Usage, View};

/// The script has the description as a selector of this engine, which Playwright never sees.
pub const DESCRIBED: &str = "described=";
const LONGEST_WAIT: Duration = Duration::from_millis(4500);

impl Usage {
    pub fn description(&self) -> Option<&str> {
        match &self.locator.0[..] {
            [Part::Selector(selector)] => selector.strip_prefix(DESCRIBED),
            _ => None,
        }
    }

    /// The one element of the page that these words name, among those that this use could mean.
    pub fn named_by(&self, view: &View, description: &str) -> Option<NodeId> {
        let suits = |id: &NodeId| {
            roles::is_control(&view.page[*id].role)
                && self.purpose.unwrap_or(Purpose::Point).fits(&view.page[*id])
        };
        identify::by_description(
            &view.page,
            &view.page.ids().filter(suits).collect::<Vec<_>>(),
            description,
        )
    }
}

impl Play<'_> {
    /// The use with a locator for its element. `None` if the run was stopped for want of one.
    pub(super) async fn resolve_described(
        &self,
        line: &mut Line,
        usage: Usage,
        manner: &impl Manner,
    ) -> Option<Usage> {
        let Some(description) = usage.description() else { return Some(usage) };
        let started = Instant::now();
        let locator = loop {
            if let Some(view) = line.view(&Locator::default()).await
                && let Some(id) = usage.named_by(&view, description)
                && let Some(locator) = self.locator_for(line, &usage, &view, id).await
            {
                break Some(locator);
            }
            let is_overdue = started.elapsed() > LONGEST_WAIT.min(self.stage.options.timeout);
            if is_overdue
                && (!self.is_loading(line).await || started.elapsed() > self.stage.options.timeout)
            {
                break manner.redescribe(self, line, &usage).await;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        };
        let Some(locator) = locator else {
            self.stop(
                line,
                &format!("{} names no one element on the page", quoted(description)),
                None,
            )
            .await;
            return None;
        };
        line.stand_in = Some(locator.clone());
        Some(Usage { alias: Some(usage.locator.clone()), locator, ..usage })
    }

    /// The best one that finds this element and no other.
    pub async fn locator_for(
        &self,
        line: &mut Line,
        usage: &Usage,
        view: &View,
        id: NodeId,
    ) -> Option<Locator> {
        let chooser =
            Chooser { page: &view.page, test_id_attribute: &usage.test_id_attribute, typed: &[] };
        let locators: Vec<Locator> =
            chooser.for_action(id).into_iter().take(60).map(|each| each.locator).collect();
        let found = line.query(view, &locators).await.ok()?;
        locators
            .into_iter()
            .zip(found)
            .find(|(_, numbers)| numbers.len() == 1 && view.ids(numbers) == [id])
            .map(|(locator, _)| locator)
    }
}
