//! What each command does, step by step. Arguments and printing are in `cli`.

pub mod capture;
pub mod check;
pub mod dashboard;
pub mod demo;
pub mod doctor;
pub mod excuse;
pub mod gate;
pub mod generate;
pub mod graduate;
pub mod heal;
pub mod ingest;
pub mod init;
pub mod record;
mod shard_results;
