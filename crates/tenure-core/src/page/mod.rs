//! What tenure knows and decides about a running page, whichever driver reports it.

pub mod activity;
pub mod effect;
pub mod failure;
mod graphql;
pub mod requests;
pub mod settle;
pub mod signature;
pub mod trial;

use crate::dom::ElementHandle;
use crate::locator::Locator;

/// One document of a page. It is the only thing that the core can ask a question: snapshots and
/// samples of activity are given to it as values. CDP, a Playwright worker and a saved case each
/// implement it.
#[expect(async_fn_in_trait, reason = "tenure runs on one thread, so no future need be Send")]
pub trait Page {
    type Error;

    /// What each locator matches, hidden elements included. An invalid one matches nothing.
    async fn query(&mut self, locators: &[Locator])
    -> Result<Vec<Vec<ElementHandle>>, Self::Error>;
}
