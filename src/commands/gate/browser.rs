//! The built-in oracle: opens a page in a fresh browser, and looks for what must and must not be there.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tenure_core::flow::url;
use tenure_core::flow::url::UrlMatch;
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::text::counted;

use super::config::{Config, Oracle};
use super::oracle::{self, CheckStatus};
use super::{Outcome, Status};
use crate::runtime::cdp::{Page, StorageState};
use crate::runtime::project::Visitor;
use crate::sys::error::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BrowserOracle {
    /// The page to look at. By default, where the agent started.
    pub url: Option<String>,
    pub storage_state: Option<PathBuf>,
    pub timeout_ms: Option<u32>,
    pub expect: Vec<Sign>,
    pub forbid: Vec<Sign>,
}

/// A URL, a text, or a role with any name.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sign {
    pub url: Option<String>,
    pub text: Option<String>,
    pub role: Option<String>,
    pub name: Option<String>,
}

impl Sign {
    fn locator(&self) -> Locator {
        let name = self.name.clone().or(self.text.clone()).map(Match::Loose);
        let own = match (&self.role, &self.text) {
            (Some(role), Some(text)) => {
                Locator::from(Part::role(role, self.name.clone().map(Match::Loose)))
                    .with(Part::has_text(Match::Loose(text.clone())))
            }
            (Some(role), None) => Part::role(role, name).into(),
            (None, _) => Locator::text(name.unwrap_or(Match::Loose(String::new()))),
        };
        own.with(Part::Visible(true))
    }

    fn is_whole(&self) -> bool {
        let given = [&self.url, &self.text, &self.role, &self.name].into_iter().flatten();
        let is_known = self
            .role
            .as_deref()
            .is_none_or(|role| tenure_core::dom::roles::all().any(|known| known == role));
        let count = given.clone().count();
        is_known
            && count > 0
            && (self.url.is_none() || count == 1)
            && given.into_iter().all(|text| !text.trim().is_empty())
    }

    /// What it is called, whether it is on the page, and what was seen.
    async fn look(&self, page: &Page) -> Result<(String, bool, String)> {
        let here = url::relative(&page.url());
        if let Some(given) = &self.url {
            return Ok((
                format!("URL {given}"),
                UrlMatch::given(given).is_match(&page.url()),
                format!("the URL is {here}"),
            ));
        }
        let (locator, count) = (self.locator(), page.query(&self.locator()).await?.len());
        Ok((
            locator.prefix(locator.0.len() - 1).phrase(None),
            count > 0,
            format!("{} on {here}", counted(count, "visible element")),
        ))
    }
}

impl BrowserOracle {
    pub fn is_specific(&self) -> bool {
        !self.expect.is_empty() && self.expect.iter().chain(&self.forbid).all(Sign::is_whole)
    }

    fn address(&self, config: &Config) -> String {
        self.url.as_ref().map_or(config.start(), |address| config.on_target(address))
    }

    async fn checks(
        &self,
        config: &Config,
        address: &str,
        patience: Duration,
    ) -> Result<Vec<oracle::Check>> {
        let visitor = Visitor::launch(&config.folder).await?;
        let page = visitor
            .page(&Default::default(), &url::origin(&config.target).unwrap_or_default())
            .await?;
        if let Some(file) = self
            .storage_state
            .as_ref()
            .map(|file| config.folder.join(file))
            .filter(|file| file.exists() || !patience.is_zero())
        {
            page.restore(&StorageState::read(&file)?).await?;
        }
        page.goto(address).await?;
        page.settle(page.calm().await?, Duration::from_secs(5)).await?;
        let began = Instant::now();
        loop {
            let mut all = Vec::new();
            for (sign, is_expected) in self
                .expect
                .iter()
                .map(|sign| (sign, true))
                .chain(self.forbid.iter().map(|sign| (sign, false)))
            {
                let (name, is_there, evidence) = sign.look(&page).await?;
                let status =
                    if is_there == is_expected { CheckStatus::Passed } else { CheckStatus::Failed };
                all.push(oracle::Check {
                    id: format!("{} {name}", if is_expected { "expect" } else { "forbid" }),
                    status,
                    observed: true,
                    evidence,
                });
            }
            // An error page keeps the address that was asked for.
            if let status @ 400.. = page.observed().status {
                all.push(oracle::Check {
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
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

pub async fn run(own: &BrowserOracle, config: &Config, outcome: &mut Outcome) {
    match own
        .checks(
            config,
            &own.address(config),
            Duration::from_millis(own.timeout_ms.unwrap_or(5000).clamp(1, 600_000).into()),
        )
        .await
    {
        Ok(checks) => oracle::weigh(checks, &[], 0, outcome),
        Err::<_, Error>(error) => outcome.end(
            Status::Blocked,
            "no evidence",
            vec![format!("the browser oracle could not look: {error}")],
        ),
    }
}

/// A warning, if the oracle holds without the agent's work. Before the agent has run, that is asked
/// of the oracle's own page. Afterwards only another page, the start page, can tell.
pub async fn already_holds(config: &Config, is_before_the_agent: bool) -> Option<String> {
    let of_goal =
        config.goal.as_ref().map(super::goal::Goal::oracle).filter(BrowserOracle::is_specific);
    let own = if let Oracle::Browser(own) = &config.oracle { own } else { of_goal.as_ref()? };
    let address = if is_before_the_agent {
        own.address(config)
    } else {
        Some(config.start()).filter(|start| *start != own.address(config))?
    };
    let checks = own.checks(config, &address, Duration::ZERO).await.ok()?;
    let place =
        if address == config.start() { "the start page".to_owned() } else { url::path(&address) };
    checks.iter().all(|check| check.status == CheckStatus::Passed).then(|| {
        format!("the oracle already holds on {place}, so it would pass an agent that did nothing")
    })
}
