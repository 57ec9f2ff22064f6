//! The built-in oracle: opens a page in a fresh browser and checks what must and must not be there.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tenure_core::dom::roles;
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::text::pluralize;
use tenure_core::timeouts;

use super::GateResult;
use super::config::{GateConfig, GateOracle};
use super::goal::Goal;
use super::oracle::{CheckStatus, OracleCheck};
use crate::runtime::cdp::{Page, StorageState};
use crate::runtime::environment::Environment;
use crate::sys::error::Result;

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
        let Some(role) = &self.role else {
            let text = self.name.clone().or(self.text.clone());
            return Locator::text(TextMatch::Loose(text.unwrap_or_default()));
        };
        let mut parts = vec![LocatorPart::role(role, self.name.clone().map(TextMatch::Loose))];
        parts.extend(self.text.clone().map(TextMatch::Loose).map(LocatorPart::has_text));
        Locator(parts)
    }

    fn is_valid(&self) -> bool {
        let given: Vec<_> =
            [&self.url, &self.text, &self.role, &self.name].into_iter().flatten().collect();
        !given.is_empty()
            && given.iter().all(|text| !text.trim().is_empty())
            && self.role.iter().all(|role| roles::all().any(|known| known == role))
            && self.url.iter().all(|url| given.len() == 1 && UrlMatch::try_parse(url).is_ok())
    }

    async fn check(&self, page: &Page, is_expected: bool) -> Result<OracleCheck> {
        let here = url::relative(&page.url());
        let (name, holds, evidence) = if let Some(url) = &self.url {
            let holds = UrlMatch::parse(url).is_match(&page.url());
            (format!("URL {url}"), holds, format!("the URL is {here}"))
        } else {
            let count = page.query(&self.locator().with(LocatorPart::Visible(true))).await?.len();
            let evidence = format!("{} on {here}", pluralize(count, "visible element"));
            (self.locator().describe(None), count > 0, evidence)
        };
        let id = format!("{} {name}", if is_expected { "expect" } else { "forbid" });
        let status = if holds == is_expected { CheckStatus::Passed } else { CheckStatus::Failed };
        Ok(OracleCheck { id, status, observed: true, evidence })
    }
}

fn all_passed(checks: &[OracleCheck]) -> bool {
    checks.iter().all(|check| check.status == CheckStatus::Passed)
}

impl BrowserOracle {
    pub fn is_specific(&self) -> bool {
        !self.expect.is_empty()
            && self.expect.iter().chain(&self.forbid).all(PageCondition::is_valid)
    }

    fn page_url(&self, config: &GateConfig) -> String {
        self.url.as_ref().map_or(config.start_url(), |address| config.resolve_url(address))
    }

    pub async fn run(&self, config: &GateConfig, outcome: &mut GateResult) {
        let wait = self.timeout_ms.map(|ms| Duration::from_millis(ms.max(1).into()));
        let wait = wait.unwrap_or(timeouts::GATE_CHECK).min(timeouts::MAX_GATE_ORACLE);
        match self.run_checks(config, &self.page_url(config), wait).await {
            Ok(checks) => outcome.evaluate(checks, &[], 0),
            Err(error) => {
                let reason = format!("the browser oracle could not check the page: {error}");
                outcome.block("no evidence", vec![reason]);
            }
        }
    }

    async fn run_checks(
        &self,
        config: &GateConfig,
        address: &str,
        wait: Duration,
    ) -> Result<Vec<OracleCheck>> {
        let launched = Environment::for_pages(&config.folder).await?.launch_browser().await?;
        let origin = url::origin(&config.target).unwrap_or_default();
        let page =
            Page::open(&launched.browser, &Default::default(), &launched.engine, &origin).await?;
        let storage = self.storage_state.as_ref().map(|file| config.folder.join(file));
        if let Some(file) = storage.filter(|file| file.exists() || !wait.is_zero()) {
            page.restore_storage(&StorageState::read(&file)?).await?;
        }
        page.goto(address).await?;
        page.wait_until_settled(page.sample_activity().await?, timeouts::GATE_CHECK).await?;
        let started = Instant::now();
        loop {
            let mut checks = Vec::new();
            for (index, condition) in self.expect.iter().chain(&self.forbid).enumerate() {
                checks.push(condition.check(&page, index < self.expect.len()).await?);
            }
            // An error page keeps the requested URL, so check the HTTP status too.
            if let status @ 400.. = page.observed().status {
                checks.push(OracleCheck {
                    id: "the page loads".to_owned(),
                    status: CheckStatus::Failed,
                    observed: true,
                    evidence: format!("it answered {status}"),
                });
            }
            if all_passed(&checks[..self.expect.len()]) || started.elapsed() >= wait {
                return Ok(checks);
            }
            tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
        }
    }
}

/// Returns a warning if the oracle passes without the agent's work. Before the agent runs, this
/// checks the oracle's own page. Afterwards it can only check the start page, if that differs.
pub async fn warn_if_already_passing(config: &GateConfig, is_before_agent: bool) -> Option<String> {
    let oracle = match &config.oracle {
        GateOracle::Browser(oracle) => oracle,
        _ => &config.goal.as_ref().map(Goal::to_oracle).filter(BrowserOracle::is_specific)?,
    };
    let start = config.start_url();
    let page = oracle.page_url(config);
    let address = if is_before_agent { &page } else { (start != page).then_some(&start)? };
    let checks = oracle.run_checks(config, address, Duration::ZERO).await.ok()?;
    let place = if *address == start { "the start page" } else { &url::path(address) };
    all_passed(&checks).then(|| {
        format!("the oracle already holds on {place}, so it would pass an agent that did nothing")
    })
}
