//! tenure turns a browser agent's run into a Markdown spec and a Playwright test that was seen to
//! pass. The command line is its interface; `docs/architecture.md` maps the modules.

mod anchors;
mod audience;
mod browser;
mod chain;
mod check;
mod choose;
mod cli;
mod code;
mod dashboard;
mod demo;
mod doctor;
mod edits;
mod emit;
mod error;
mod files;
mod fit;
mod flow;
mod gate;
mod generate;
mod git;
mod graduate;
mod heal;
mod history;
mod http;
mod identify;
mod import;
mod ingest;
mod init;
mod lint;
mod locator;
mod matching;
mod model;
mod oracle;
mod process;
mod project;
mod record;
mod replay;
mod shard;
mod snapshot;
mod source;
mod spec;
mod store;
mod suite;
mod text;

pub use cli::run;
#[doc(hidden)]
pub use matching::trial;

#[cfg(test)]
mod testing {
    use proptest::test_runner::{Config, RngSeed};

    /// The same cases on every run.
    pub fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
    }
}
