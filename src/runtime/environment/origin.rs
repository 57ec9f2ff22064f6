//! Chooses the address that a flow is run on.

use tenure_core::flow::{Flow, url};

use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

/// Returns the origin and the base URL: the `given` ones, else the config's, else the recording's.
/// A given URL with no path keeps the config's path.
pub fn choose_base_url(
    flow: &Flow,
    given: Option<&str>,
    configured: Option<&str>,
    ui: &dyn Ui,
) -> Result<(String, String)> {
    let origin = match given.or(configured).and_then(url::origin) {
        Some(origin) => origin,
        None => recorded_origin(flow, ui)?,
    };
    let path = given.map(url::path).filter(|path| path != "/").or(configured.map(url::path));
    let base_url = format!("{origin}{}", path.unwrap_or_default());
    Ok((origin, base_url))
}

/// One that is not on this machine needs confirmation.
fn recorded_origin(flow: &Flow, ui: &dyn Ui) -> Result<String> {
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
