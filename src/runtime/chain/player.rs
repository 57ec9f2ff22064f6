//! The browser and context options for `js/chain/player.cjs`.

use std::time::Duration;

use serde_json::{Value, json};
use tenure_core::flow::url;
use tenure_core::timeouts;

use crate::runtime::cdp::StorageState;
use crate::runtime::environment::Environment;
use crate::sys::error::Result;
use crate::sys::files;

/// Options of a config's `use` that are for the test runner, or that a chain must not have.
const NON_CONTEXT_OPTIONS: [&str; 7] =
    ["launchOptions", "connectOptions", "recordVideo", "recordHar", "trace", "video", "screenshot"];

pub fn settings(env: &Environment, timeout: Duration) -> Result<Value> {
    let project = &env.selected[0];
    let mut context = project.all_options.clone();
    let mut launch = context.get("launchOptions").cloned().unwrap_or(json!({}));
    if let Some(path) = env.browser.path_for_playwright() {
        launch["executablePath"] = json!(path);
    }
    context.retain(|key, _| !NON_CONTEXT_OPTIONS.contains(&key.as_str()));
    context.insert("baseURL".to_owned(), json!(env.base_url));
    context.entry("locale").or_insert(json!("en-US"));
    if let Some(path) = env.storage_state_file() {
        StorageState::read(&path)?;
        let state = serde_json::from_str(&files::read_text(&path)?).unwrap_or_default();
        context.insert("storageState".to_owned(), state);
    }
    Ok(json!({
        "timeout": timeout.as_millis(),
        "navigationTimeout": timeout.max(timeouts::PAGE_LOAD).as_millis(),
        "launch": launch,
        "cdp": env.browser.remote,
        "connect": project.all_options.get("connectOptions"),
        "context": context,
        "origins": Vec::from_iter(env.origins().into_iter().flat_map(equivalent_origins)),
        "testIdAttribute": project.options.test_id_attribute(),
    }))
}

/// A local app answers under each name of this machine.
fn equivalent_origins(origin: &str) -> Vec<String> {
    let with_host = |host: &str| {
        let mut other = ::url::Url::parse(origin).ok().filter(|_| url::is_local(origin))?;
        other.set_host(Some(host)).ok().and(url::origin(other.as_str()))
    };
    let others = ["localhost", "127.0.0.1", "[::1]"].into_iter().filter_map(with_host);
    others.chain([origin.to_owned()]).collect()
}
