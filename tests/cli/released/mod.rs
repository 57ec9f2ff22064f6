//! What version 1 stored, printed and accepted, held against today's binary.
//!
//! `tests/golden/v1/README.md` says how the golden files are made. A test named `step_N_…` reads
//! golden files that an earlier step of its module made; the order matters only while making them.

mod chains;
mod checking;
mod commands;
mod compare;
mod graduating;
mod history;
mod project;
mod suite;
