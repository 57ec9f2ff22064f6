//! Reads and writes named waits. They are stored as Playwright code, which replays, chains and
//! tests can all run. The first line has the wait's name, and the last has its timeout.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::text::{self, pattern};

/// The Playwright code of each wait, by its name.
#[derive(Clone, Debug, Default)]
pub struct NamedWaits(pub BTreeMap<String, String>);

impl NamedWaits {
    pub fn code(&self, name: &str) -> Option<String> {
        let plain = |name: &str| text::normalize(&name.to_lowercase().replace(['-', '_'], " "));
        self.0.iter().find(|(own, _)| plain(own) == plain(name)).map(|(_, code)| code.clone())
    }
}

pub fn header_comment(name: &str) -> String {
    format!("// The wait {}, from specs/waits.yaml.", text::quoted(name))
}

/// The wait's name, including its quotes.
pub fn name(code: &str) -> Option<&str> {
    Some(
        pattern!(r"\A// The wait (.+), from specs/waits\.yaml\.\n")
            .captures(code)?
            .get(1)?
            .as_str(),
    )
}

pub fn timeout(code: &str) -> Option<Duration> {
    let found = name(code).and(pattern!(r"timeout: ([\d_]+) \}\);\z").captures(code))?;
    found[1].replace('_', "").parse().ok().map(Duration::from_millis)
}

/// The same wait with a short timeout, to test whether it holds right now.
pub fn with_short_timeout(code: &str) -> String {
    let timeout = pattern!(r"timeout: [\d_]+ \}\);\z");
    name(code).map_or(code.into(), |_| timeout.replace(code, "timeout: 300 });")).into_owned()
}
