//! A named wait travels as Playwright code, which replays, chains and tests can all run. Its first
//! line names it, and its last has its timeout.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::text::{self, pattern};

/// The Playwright code of each wait, by its name.
#[derive(Clone, Debug, Default)]
pub struct Waits(pub BTreeMap<String, String>);

impl Waits {
    pub fn code(&self, name: &str) -> Option<String> {
        let plain = |name: &str| text::normalize(&name.to_lowercase().replace(['-', '_'], " "));
        self.0.iter().find(|(own, _)| plain(own) == plain(name)).map(|(_, code)| code.clone())
    }
}

pub fn heading(name: &str) -> String {
    format!("// The wait {}, from specs/waits.yaml.", text::quoted(name))
}

/// In quotes.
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

/// To ask whether it holds now.
pub fn at_once(code: &str) -> String {
    let timeout = pattern!(r"timeout: [\d_]+ \}\);\z");
    name(code).map_or(code.into(), |_| timeout.replace(code, "timeout: 300 });")).into_owned()
}
