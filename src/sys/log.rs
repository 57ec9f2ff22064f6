//! The log, on standard error and without secrets. `--verbose` or `TENURE_LOG` turns it on.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::prelude::*;

use super::error::{Error, Result};
use super::secrets;

/// `TENURE_LOG` is a level, or a list such as `info,tenure_core::matcher=debug`. It wins over
/// `--verbose`, which stands for `debug`.
pub fn start(is_verbose: bool) -> Result<()> {
    let setting = std::env::var("TENURE_LOG").ok().filter(|setting| !setting.is_empty());
    let Some(setting) = setting.or(is_verbose.then(|| "debug".to_owned())) else { return Ok(()) };
    let is_own = |target: &str| target.starts_with("tenure");
    let targets = setting.parse::<Targets>().ok();
    let targets = targets.filter(|all| all.iter().all(|(target, _)| is_own(target)));
    let targets = targets.ok_or_else(|| {
        Error::Usage(format!(
            "TENURE_LOG is {setting:?}, but must be a level such as debug, or a list such as \
             info,tenure_core::matcher=debug"
        ))
    })?;
    // Libraries log whole messages, such as those of MCP.
    let own = tracing_subscriber::filter::filter_fn(move |event| is_own(event.target()));
    let lines =
        tracing_subscriber::fmt::layer().with_timer(Uptime::default()).with_writer(|| Redacting);
    // It fails only if the program that embeds tenure has a log of its own.
    let _ = tracing_subscriber::registry().with(lines).with(targets).with(own).try_init();
    Ok(())
}

pub fn is_enabled() -> bool {
    LevelFilter::current() != LevelFilter::OFF
}

/// It gets one whole event for each write.
struct Redacting;

impl Write for Redacting {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = secrets::redact_message(&String::from_utf8_lossy(event));
        io::stderr().write_all(line.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
