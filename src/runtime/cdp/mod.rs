//! Drives Chromium over the DevTools protocol. It knows pages and elements, but not flows.

mod activity;
mod cdp;
mod context;
mod executable;
mod input;
mod launch;
mod page;
mod probe;
#[cfg(unix)]
mod relay;
mod settle;
mod tabs;

pub use context::{ContextOptions, StorageState};
pub use executable::{Executable, find_executable};
pub use launch::Browser;
pub use page::Page;
pub use probe::probe_loader;
pub use settle::Calm;

/// Why something on a page could not be done.
#[derive(Debug)]
pub enum Fault {
    /// The document was replaced meanwhile. Nothing was done, so it is safe to look again.
    Stale,
    /// The element cannot take the action yet: it is hidden, covered, disabled or moving.
    Obstacle(String),
    /// The page or the engine refused, and waiting will not help.
    Rejected(String),
    Fatal(crate::sys::error::Error),
}

impl From<crate::sys::error::Error> for Fault {
    fn from(error: crate::sys::error::Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Fault> for crate::sys::error::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Stale => Self::Browser("the page kept changing".to_owned()),
            Fault::Obstacle(cause) | Fault::Rejected(cause) => Self::Browser(cause),
            Fault::Fatal(error) => error,
        }
    }
}

pub type Outcome<T> = Result<T, Fault>;
