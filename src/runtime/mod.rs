//! Everything that runs: browsers, Playwright, the app under test and the optional model.
//!
//! Each module imports only earlier ones: `cdp`, `playwright`, `environment`, then the others.

pub mod cdp;
pub mod chain;
pub mod environment;
pub mod llm;
pub mod playwright;
pub mod replay;
pub mod suite;
