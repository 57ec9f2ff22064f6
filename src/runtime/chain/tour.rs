//! A browser on the app that stays open between a coding agent's questions. It opens pages and
//! looks at them, and never clicks or types.

use std::time::Duration;

use tenure_core::flow::{Flow, url};
use tenure_core::locator::Locator;
use tenure_core::locator_gen::Chooser;
use tenure_core::matcher::Painter;

use super::Options;
use super::venue::Venue;
use crate::runtime::cdp::{Browser, Page};
use crate::runtime::playwright::Witness;
use crate::runtime::project::{App, Project};
use crate::sys::error::{Error, Result};
use crate::sys::ui::Audience;

const MOST_DESCRIBED: usize = 10;

pub struct Tour {
    page: Page,
    venue: Venue,
    timeout: Duration,
    /// It knows the secrets of the environment.
    witness: Witness,
    _browser: Browser,
    _app: App,
}

/// An element that a locator found.
pub struct Seen {
    pub element: String,
    pub is_visible: bool,
    /// The locator that tenure would write for it.
    pub suggestion: Option<String>,
}

impl Tour {
    /// It leaves the app's data as it finds it.
    pub async fn begin(options: &Options, audience: &dyn Audience) -> Result<Self> {
        let project = Project::find_existing(&options.folder, options.runner.config.as_deref())?;
        let venue = Venue::prepare(project, &Flow::default(), options, audience).await?;
        let app = venue.fresh_app(&Options { reset: None, ..options.clone() }, audience).await?;
        let (browser, page) = venue.open_page().await?;
        let witness = Witness::new(&venue.project.root, &[], &options.anchors);
        Ok(Self { page, venue, timeout: options.timeout, witness, _browser: browser, _app: app })
    }

    pub fn origin(&self) -> &str {
        &self.venue.origin
    }

    pub fn scrub(&self, text: &str) -> String {
        self.witness.scrub(text)
    }

    pub async fn navigate(&self, address: &str) -> Result<()> {
        let whole =
            ::url::Url::parse(&self.venue.base_url).and_then(|base| base.join(address.trim()));
        let is_own = |whole: &::url::Url| {
            url::origin(whole.as_str()).is_some_and(|origin| url::same_app(&origin, self.origin()))
        };
        let whole = whole.ok().filter(is_own).ok_or_else(|| {
            Error::Usage(format!("only pages of {} can be opened", self.origin()))
        })?;
        let calm = self.page.calm().await?;
        self.page.goto(&format!("{}{}", self.origin(), url::relative(whole.as_str()))).await?;
        self.page.settle(calm, self.timeout).await?;
        Ok(())
    }

    pub async fn outline(&self) -> Result<String> {
        Ok(self.scrub(&self.page.snapshot().await?.outline()))
    }

    /// How many elements it finds, and the first of them.
    pub async fn try_locator(&self, locator: &Locator) -> Result<(usize, Vec<Seen>)> {
        let found = self.page.query(locator).await.map_err(|fault| match fault {
            crate::runtime::cdp::Fault::Rejected(problem) => {
                Error::Usage(format!("Playwright refuses that locator: {problem}"))
            }
            other => other.into(),
        })?;
        let (page, test_id_attribute) =
            (&self.page.snapshot().await?, &*self.page.test_id_attribute);
        let (painter, chooser) = (
            Painter { page, test_id_attribute, blanks: &[], locator: "" },
            Chooser { page, test_id_attribute, typed: &[] },
        );
        let frames = locator
            .prefix(locator.0.len() - locator.by_frame().last().map_or(0, |own| own.0.len()));
        let mut all = Vec::new();
        for handle in found.iter().take(MOST_DESCRIBED) {
            let id = page.find_handle(*handle);
            let candidates = id.map(|id| chooser.for_action(id)).unwrap_or_default();
            let best = self
                .page
                .first_exact(candidates.iter().map(|each| &each.locator), &[*handle])
                .await?;
            all.push(Seen {
                element: id.map_or("an element that is not displayed".to_owned(), |id| {
                    self.scrub(&painter.place(id))
                }),
                is_visible: self.page.inspect(*handle).await?.visible,
                suggestion: best
                    .map(|index| self.scrub(&frames.join(&candidates[index].locator).to_string())),
            });
        }
        Ok((found.len(), all))
    }
}
