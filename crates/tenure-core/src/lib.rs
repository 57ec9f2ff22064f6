//! The decisions that tenure makes, as functions of their arguments. Nothing here can reach a
//! browser, a file or a clock. `docs/architecture.md` maps the modules.

pub mod anchors;
pub mod dom;
pub mod flow;
pub mod history;
pub mod locator;
pub mod locator_gen;
pub mod matcher;
pub mod mention;
pub mod oracle;
pub mod page;
pub mod refusal;
pub mod saved_case;
pub mod secrets;
pub mod sentence;
pub mod text;
pub mod timeouts;
pub mod unique;

#[cfg(test)]
mod testing {
    use proptest::test_runner::{Config, RngSeed};

    /// The same cases on every run.
    pub fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
    }
}
