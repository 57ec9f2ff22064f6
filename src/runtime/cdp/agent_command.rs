//! The commands of an agent that no event in the page tells of. Each waits until it has been noted.

use serde_json::Value;
use tenure_core::text::pattern;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

/// A longer script is a tool's own library, and not something that it was asked to run.
const MAX_SCRIPT_BYTES: usize = 10_000;

/// Dropping it lets the command through.
pub struct AgentCommand {
    pub method: String,
    pub params: Value,
    /// The target id of the tab that it is for.
    pub tab: Option<String>,
    _release: oneshot::Sender<()>,
}

/// Matches a script that sets a field's value.
pub fn sets_value() -> &'static regex::Regex {
    pattern!(r"\.(value|checked|selected|selectedIndex)\s*=[^=]")
}

/// Matches a script that navigates. The group is the method, or else the address in quotes.
pub fn navigates() -> &'static regex::Regex {
    pattern!(
        r#"\b(?:history\.(back|forward)|location\.(reload))\(|\blocation(?:\.href\s*=|\s*=|\.(?:assign|replace)\()\s*\\*['"`]([^'"`\\]+)"#
    )
}

impl AgentCommand {
    pub(super) fn is_telling(method: &str, command: &str) -> bool {
        match method {
            "Runtime.evaluate" | "Runtime.callFunctionOn" => {
                command.len() < MAX_SCRIPT_BYTES
                    && (sets_value().is_match(command) || navigates().is_match(command))
            }
            _ => pattern!(
                r"(?x)^(Page\.(navigate\w*|reload|close) | Target\.(createTarget|closeTarget|disposeBrowserContext)
                | DOM\.setFileInputFiles | \w+\.setCookies? | Fetch\.fulfillRequest)$"
            )
            .is_match(method),
        }
    }

    /// Returns once the command may be passed on.
    pub(super) async fn report(to: &UnboundedSender<Self>, command: &str, tab: Option<String>) {
        let mut json: Value = serde_json::from_str(command).unwrap_or_default();
        let (_release, released) = oneshot::channel();
        let method = json["method"].as_str().unwrap_or_default().to_owned();
        if to.send(Self { method, params: json["params"].take(), tab, _release }).is_ok() {
            let _ = released.await;
        }
    }
}
