//! A browser on the app that stays open between a coding agent's requests. It opens and inspects
//! pages, and never clicks or types.

use std::time::Duration;

use tenure_core::flow::{Flow, url};
use tenure_core::locator::Locator;
use tenure_core::locator_gen::{LocatorGenerator, first_unique};
use tenure_core::matcher::Fingerprinter;

use super::ChainOptions;
use crate::runtime::cdp::{Browser, BrowserError, CdpFrame, Page};
use crate::runtime::environment::{AppUnderTest, Environment, EnvironmentOptions, Project};
use crate::sys::error::{Error, Result};
use crate::sys::secrets;
use crate::sys::ui::Ui;

const MAX_DESCRIBED: usize = 10;

pub struct PageInspector {
    page: Page,
    env: Environment,
    timeout: Duration,
    _browser: Browser,
    _app: AppUnderTest,
}

/// An element that a locator found.
pub struct InspectedElement {
    pub element: String,
    pub is_visible: bool,
    /// The locator that tenure would write for it.
    pub suggestion: Option<String>,
}

impl PageInspector {
    /// Starts the app if needed, but does not reset its data.
    pub async fn open(options: &ChainOptions, ui: &dyn Ui) -> Result<Self> {
        let project = Project::find_existing(
            &options.environment.folder,
            options.environment.runner.config.as_deref(),
        )?;
        let without_reset = EnvironmentOptions { reset: None, ..options.environment.clone() };
        let env = Environment::for_chain(project, &Flow::default(), without_reset, ui).await?;
        let app = env.fresh_app(ui).await?;
        env.run_setup(&app, &[], ui).await?;
        let (browser, page) = env.open_page().await?;
        secrets::remember_variables(secrets::environment());
        Ok(Self { page, env, timeout: options.timeout, _browser: browser, _app: app })
    }

    pub fn origin(&self) -> &str {
        &self.env.origin
    }

    pub async fn navigate(&self, address: &str) -> Result<()> {
        let origin = self.origin();
        let joined =
            ::url::Url::parse(&self.env.base_url).and_then(|base| base.join(address.trim()));
        let address = joined.map(String::from).unwrap_or_default();
        if !url::origin(&address).is_some_and(|other| url::same_app(&other, origin)) {
            return Err(Error::Usage(format!("only pages of {origin} can be opened")));
        }
        let activity = self.page.sample_activity().await?;
        self.page.goto(&format!("{origin}{}", url::relative(&address))).await?;
        self.page.wait_until_settled(activity, self.timeout).await?;
        Ok(())
    }

    pub async fn outline(&self) -> Result<String> {
        Ok(self.page.snapshot().await?.outline())
    }

    /// The number of matches, and details of the first few.
    pub async fn try_locator(&self, locator: &Locator) -> Result<(usize, Vec<InspectedElement>)> {
        let found = self.page.query(locator).await.map_err(|error| match error {
            BrowserError::Rejected(problem) => {
                Error::Usage(format!("Playwright rejects that locator: {problem}"))
            }
            other => other.into(),
        })?;
        let page = &self.page.snapshot().await?;
        let test_id_attribute = &*self.page.test_id_attribute;
        let fingerprinter =
            Fingerprinter { page, test_id_attribute, dynamic_values: &[], locator: "" };
        let generator = LocatorGenerator { page, test_id_attribute, typed_values: &[] };
        let in_last_frame = locator.split_by_frame().last().map_or(0, |last| last.0.len());
        let frames = locator.prefix(locator.0.len() - in_last_frame);
        let mut all = Vec::new();
        for handle in found.iter().take(MAX_DESCRIBED) {
            let id = page.find_handle(*handle);
            let candidates = id.map(|id| generator.for_action(id)).unwrap_or_default();
            let frame = &mut CdpFrame { page: &self.page, near: *handle };
            let locators = candidates.iter().map(|each| &each.locator);
            let best = first_unique(frame, locators, &[*handle]).await?;
            let element = id.map(|id| fingerprinter.describe_in_context(id));
            all.push(InspectedElement {
                element: element.unwrap_or("an element that is not displayed".to_owned()),
                is_visible: self.page.inspect(*handle).await?.visible,
                suggestion: best.map(|index| frames.join(&candidates[index].locator).to_string()),
            });
        }
        Ok((found.len(), all))
    }
}
