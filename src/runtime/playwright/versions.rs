//! Which versions of Playwright tenure supports, and how code is written for the older ones.

use tenure_core::text::pattern;

use super::PlaywrightInstallation;
use crate::sys::error::{Error, Result};
use crate::sys::process::OutputLog;

/// The oldest and the newest version that tenure is tested with.
const SUPPORTED: [PlaywrightVersion; 2] = [PlaywrightVersion(39), PlaywrightVersion(66)];

/// A minor version of Playwright 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlaywrightVersion(u32);

/// Each has the minor version that brought it.
#[derive(Clone, Copy)]
pub enum Feature {
    ContentFrame = 43,
    SnapshotModes = 50,
    VisibleFilter = 51,
}

impl Default for PlaywrightVersion {
    fn default() -> Self {
        SUPPORTED[1]
    }
}

impl PlaywrightVersion {
    pub fn has(self, feature: Feature) -> bool {
        self.0 >= feature as u32
    }

    /// `code` with each locator call that this version lacks replaced by one that it has.
    pub fn adapt_code(self, code: &str) -> String {
        // Strings are matched too, so that what is inside them is passed over.
        let calls = pattern!(
            r#"'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\]|\\.)*`|(\bcontentFrame\(\))|\bfilter\(\{ visible: (true|false) \}\)"#
        );
        let adapted =
            calls.replace_all(code, |found: &regex::Captures| match (found.get(1), found.get(2)) {
                (Some(_), _) if !self.has(Feature::ContentFrame) => {
                    "frameLocator(':scope')".to_owned()
                }
                (_, Some(visible)) if !self.has(Feature::VisibleFilter) => {
                    format!("locator('visible={}')", visible.as_str())
                }
                _ => found[0].to_owned(),
            });
        adapted.into_owned()
    }
}

impl PlaywrightInstallation {
    /// A version that cannot be read is taken for the newest.
    pub fn minor_version(&self) -> PlaywrightVersion {
        let minor = self.version.strip_prefix("1.").and_then(|rest| rest.split('.').next());
        minor.and_then(|minor| minor.parse().ok()).map(PlaywrightVersion).unwrap_or_default()
    }

    pub(super) fn ensure_recent(&self) -> Result<()> {
        if self.minor_version() < SUPPORTED[0] {
            return Err(self.unsupported("it is too old".to_owned()));
        }
        Ok(())
    }

    pub fn unsupported(&self, reason: String) -> Error {
        let supported = format!("1.{} to 1.{}", SUPPORTED[0].0, SUPPORTED[1].0);
        Error::UnsupportedPlaywright { version: self.version.clone(), supported, reason }
    }

    /// The error for a process that left no result.
    pub(super) fn failure(&self, what: &str, log: &OutputLog) -> Error {
        self.ensure_recent()
            .err()
            .unwrap_or_else(|| Error::Playwright(format!("{what}:\n{}", log.tail())))
    }
}

#[test]
fn an_old_playwright_is_refused_with_its_version_and_the_supported_ones() {
    let found = |version: &str| PlaywrightInstallation {
        version: version.to_owned(),
        ..Default::default()
    };
    let message = found("1.38.1").ensure_recent().unwrap_err().to_string();
    assert_eq!(
        message.lines().next(),
        Some("Playwright 1.38.1 is not supported; tenure supports 1.39 to 1.66")
    );
    assert!(found("1.39.0").ensure_recent().is_ok());
    assert_eq!(found(PlaywrightInstallation::PINNED_VERSION).minor_version(), SUPPORTED[1]);
}

#[test]
fn newer_calls_are_replaced_outside_strings() {
    let code = "page.getByTitle('it\\'s .contentFrame()').contentFrame().getByText(`a`).filter({ visible: true })";
    let adapted = |minor| PlaywrightVersion(minor).adapt_code(code);
    assert_eq!(
        adapted(39),
        "page.getByTitle('it\\'s .contentFrame()').frameLocator(':scope').getByText(`a`).locator('visible=true')"
    );
    assert_eq!(adapted(43), code.replace("filter({ visible: true })", "locator('visible=true')"));
    assert_eq!(adapted(51), code);
}
