//! The operating system: files, processes, git, HTTP, the terminal, and errors.

pub mod error;
pub mod files;
pub mod git;
pub mod http;
pub mod log;
pub mod passthrough;
pub mod process;
pub mod secrets;
pub mod signals;
pub mod temp;
pub mod ui;
