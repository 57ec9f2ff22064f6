//! The built-in oracle: opens a page in a fresh browser and checks what must and must not be there.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tenure_core::flow::url;
use tenure_core::flow::url::UrlMatch;
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::page::timeouts;
use tenure_core::text::pluralize;

use super::config::{GateConfig, GateOracle};
use super::oracle::{self, CheckStatus};
use super::{GateResult, GateStatus};
use crate::runtime::cdp::{Page, StorageState};
use crate::runtime::environment::Environment;
use crate::sys::error::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BrowserOracle {
    /// The page to check. By default, where the agent started.
    pub url: Option<String>,
    pub storage_state: Option<PathBuf>,
    pub timeout_ms: Option<u32>,
    pub expect: Vec<PageCondition>,
    pub forbid: Vec<PageCondition>,
}

/// Something to expect or forbid: a URL, a text, or a role with an optional name.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PageCondition {
    pub url: Option<String>,
    pub text: Option<String>,
    pub role: Option<String>,
    pub name: Option<String>,
}

impl PageCondition {
    fn locator(&self) -> Locator {
        let name = self.name.clone().or(self.text.clone()).map(TextMatch::Loose);
        let own = match (&self.role, &self.text) {
            (Some(role), Some(text)) => {
                Locator::from(LocatorPart::role(role, self.name.clone().map(TextMatch::Loose)))
                    .with(LocatorPart::has_text(TextMatch::Loose(text.clone())))
            }
            (Some(role), None) => LocatorPart::role(role, name).into(),
            (None, _) => Locator::text(name.unwrap_or(TextMatch::Loose(String::new()))),
        };
        own.with(LocatorPart::Visible(true))
    }

    fn is_valid(&self) -> bool {
        let given = [&self.url, &self.text, &self.role, &self.name].into_iter().flatten();
        let is_known = self
            .role
            .as_deref()
            .is_none_or(|role| tenure_core::dom::roles::all().any(|known| known == role));
        let count = given.clone().count();
        is_known
            && count > 0
            && (self.url.is_none() || count == 1)
            && self.url.iter().all(|url| UrlMatch::try_parse(url).is_ok())
            && given.into_iter().all(|text| !text.trim().is_empty())
    }

    /// Returns the condition's description, whether it holds, and what was observed.
    async fn evaluate(&self, page: &Page) -> Result<(String, bool, String)> {
        let here = url::relative(&page.url());
        if let Some(given) = &self.url {
            return Ok((
                format!("URL {given}"),
                UrlMatch::parse(given).is_match(&page.url()),
                format!("the URL is {here}"),
            ));
        }
        let (locator, count) = (self.locator(), page.query(&self.locator()).await?.len());
        Ok((
            locator.prefix(locator.0.len() - 1).describe(None),
            count > 0,
            format!("{} on {here}", pluralize(count, "visible element")),
        ))
    }
}

impl BrowserOracle {
    pub fn is_specific(&self) -> bool {
        !self.expect.is_empty()
            && self.expect.iter().chain(&self.forbid).all(PageCondition::is_valid)
    }

    fn page_url(&self, config: &GateConfig) -> String {
        self.url.as_ref().map_or(config.start_url(), |address| config.resolve_url(address))
    }

    async fn run_checks(
        &self,
        config: &GateConfig,
        address: &str,
        patience: Duration,
    ) -> Result<Vec<oracle::OracleCheck>> {
        let launched = Environment::for_pages(&config.folder).await?.launch_browser().await?;
        let origin = url::origin(&config.target).unwrap_or_default();
        let page =
            Page::open(&launched.browser, &Default::default(), &launched.engine, &origin).await?;
        if let Some(file) = self
            .storage_state
            .as_ref()
            .map(|file| config.folder.join(file))
            .filter(|file| file.exists() || !patience.is_zero())
        {
            page.restore_storage(&StorageState::read(&file)?).await?;
        }
        page.goto(address).await?;
        page.wait_until_settled(page.sample_activity().await?, timeouts::GATE_CHECK).await?;
        let began = Instant::now();
        loop {
            let mut all = Vec::new();
            for (condition, is_expected) in self
                .expect
                .iter()
                .map(|condition| (condition, true))
                .chain(self.forbid.iter().map(|condition| (condition, false)))
            {
                let (name, is_there, evidence) = condition.evaluate(&page).await?;
                let status =
                    if is_there == is_expected { CheckStatus::Passed } else { CheckStatus::Failed };
                all.push(oracle::OracleCheck {
                    id: format!("{} {name}", if is_expected { "expect" } else { "forbid" }),
                    status,
                    observed: true,
                    evidence,
                });
            }
            // An error page keeps the requested URL, so check the HTTP status too.
            if let status @ 400.. = page.observed().status {
                all.push(oracle::OracleCheck {
                    id: "the page loads".to_owned(),
                    status: CheckStatus::Failed,
                    observed: true,
                    evidence: format!("it answered {status}"),
                });
            }
            if all[..self.expect.len()].iter().all(|check| check.status == CheckStatus::Passed)
                || began.elapsed() >= patience
            {
                return Ok(all);
            }
            tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
        }
    }
}

pub async fn run(own: &BrowserOracle, config: &GateConfig, outcome: &mut GateResult) {
    match own
        .run_checks(
            config,
            &own.page_url(config),
            own.timeout_ms.map_or(timeouts::GATE_CHECK, |ms| {
                Duration::from_millis(ms.clamp(1, 600_000).into())
            }),
        )
        .await
    {
        Ok(checks) => oracle::evaluate_checks(checks, &[], 0, outcome),
        Err::<_, Error>(error) => outcome.set_verdict(
            GateStatus::Blocked,
            "no evidence",
            vec![format!("the browser oracle could not check the page: {error}")],
        ),
    }
}

/// Returns a warning if the oracle passes without the agent's work. Before the agent runs, this
/// checks the oracle's own page. Afterwards it can only check the start page, if that differs.
pub async fn warn_if_already_passing(
    config: &GateConfig,
    is_before_the_agent: bool,
) -> Option<String> {
    let of_goal =
        config.goal.as_ref().map(super::goal::Goal::to_oracle).filter(BrowserOracle::is_specific);
    let own = if let GateOracle::Browser(own) = &config.oracle { own } else { of_goal.as_ref()? };
    let address = if is_before_the_agent {
        own.page_url(config)
    } else {
        Some(config.start_url()).filter(|start| *start != own.page_url(config))?
    };
    let checks = own.run_checks(config, &address, Duration::ZERO).await.ok()?;
    let place = if address == config.start_url() {
        "the start page".to_owned()
    } else {
        url::path(&address)
    };
    checks.iter().all(|check| check.status == CheckStatus::Passed).then(|| {
        format!("the oracle already holds on {place}, so it would pass an agent that did nothing")
    })
}
