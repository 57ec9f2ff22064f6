//! The operating system: files, processes, git, HTTP, the terminal, and errors.

pub mod error;
pub mod files;
pub mod git;
pub mod http;
pub mod log;
pub mod process;
pub mod secrets;
pub mod temp;
pub mod ui;
