//! What tenure knows and decides about a running page, whichever driver reports it.

pub mod activity;
pub mod failure;
mod graphql;
pub mod requests;
pub mod settle;
pub mod timeouts;
