//! Chooses the origin that a flow is replayed on.

use tenure_core::flow::{Flow, url};

use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

/// `given` if there is one. A recorded origin that is not on this machine needs confirmation.
pub fn choose_origin(flow: &Flow, given: Option<String>, ui: &dyn Ui) -> Result<String> {
    if let Some(origin) = given {
        return Ok(origin);
    }
    let recorded = flow.recorded_origin().ok_or(Error::NoOrigin)?;
    let question = format!(
        "The recording was made on {recorded}. Replay it there, really submitting and deleting?"
    );
    if url::is_local(&recorded) || ui.confirm(&question) {
        Ok(recorded)
    } else {
        Err(Error::RemoteOrigin(recorded))
    }
}
