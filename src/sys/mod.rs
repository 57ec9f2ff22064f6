//! The operating system: files, processes, git, HTTP, the terminal, and errors.

pub mod env;
pub mod error;
pub mod files;
pub mod git;
pub mod http;
pub mod process;
pub mod temp;
pub mod ui;
