//! Everything that runs: browsers, Playwright, the app under test and the optional model.

pub mod cdp;
pub mod chain;
pub mod llm;
pub mod playwright;
pub mod project;
pub mod replay;
