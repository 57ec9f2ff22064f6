//! tenure turns a browser agent's run into a Markdown spec and a Playwright test that was seen to
//! pass. The command line is its interface; `docs/architecture.md` maps the modules.

mod cli;
mod commands;
mod formats;
mod lint;
mod runtime;
mod store;
mod syntax;
mod sys;

pub use cli::run;

#[cfg(test)]
mod testing {
    use proptest::test_runner::{Config, RngSeed};

    /// The same cases on every run.
    pub fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
    }
}
