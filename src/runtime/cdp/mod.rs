//! Drives Chromium over the DevTools protocol. It knows pages and elements, but not flows.

mod agent_command;
mod context;
mod events;
mod executable;
mod input;
mod keys;
mod launch;
mod page;
mod probe;
#[cfg(unix)]
mod relay;
mod session;
mod settle;
mod tabs;
mod watcher;

pub use context::{ContextOptions, StorageState};
pub use executable::{Executable, find_executable};
pub use launch::Browser;
pub use page::Page;
pub use probe::{CdpFrame, probe_loader};
pub use watcher::{Watched, Watcher};

use crate::sys::error::Error;

/// Why something on a page could not be done.
#[derive(Debug)]
pub enum BrowserError {
    /// The document was replaced meanwhile. Nothing was done, so it is safe to retry.
    Stale,
    /// The element cannot take the action yet: it is hidden, covered, disabled or moving.
    NotReady(String),
    /// The page or the engine refused, and waiting will not help.
    Rejected(String),
    Fatal(Error),
}

impl From<Error> for BrowserError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<BrowserError> for Error {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Stale => Self::Browser("the page kept changing".to_owned()),
            BrowserError::NotReady(cause) | BrowserError::Rejected(cause) => Self::Browser(cause),
            BrowserError::Fatal(error) => error,
        }
    }
}

pub type BrowserResult<T> = Result<T, BrowserError>;
