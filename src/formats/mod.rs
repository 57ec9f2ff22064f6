//! The files that people and other tools read and write: recordings, specs, chains and tests.

pub mod chain;
pub mod conventions;
pub mod emit;
pub mod recording;
pub mod spec;
