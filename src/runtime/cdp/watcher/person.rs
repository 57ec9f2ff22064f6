//! Tells from a tab's history what a person did with the address bar and the browser's buttons.

use serde_json::json;
use tenure_core::flow::captured::PageEvent;
use tenure_core::flow::{Action, url};
use tenure_core::timeouts;

use super::{Watcher, text};

/// A tab's history, as of its last navigation.
#[derive(Default)]
pub struct History {
    entries: Vec<u64>,
    current: usize,
}

impl Watcher {
    /// Opens the first page for a person.
    pub async fn open(&mut self, address: &str) {
        for tab in self.tabs.values() {
            let params = json!({ "url": address, "transitionType": "typed" });
            let _ = tab.session.send("Page.navigate", params).await;
        }
    }

    pub(super) async fn note_persons_navigation(&mut self, id: &str) -> Option<()> {
        let tab = self.tabs.get_mut(id)?;
        let reply = tab.session.send("Page.getNavigationHistory", json!({})).await.ok()?;
        let (entries, current) =
            (reply["entries"].as_array()?, reply["currentIndex"].as_u64()? as usize);
        let ids = entries.iter().filter_map(|entry| entry["id"].as_u64()).collect();
        let before = std::mem::replace(&mut tab.history, History { entries: ids, current });
        let entry = entries.get(current)?;
        let was_at = before.entries.iter().position(|known| entry["id"] == *known);
        let is_typed =
            matches!(entry["transitionType"].as_str()?, "typed" | "address_bar" | "auto_bookmark");
        // A page may go back by itself, in answer to a click.
        let is_by_page = self.last_step_at.elapsed() < timeouts::CAPTURE_QUIET;
        let address = text(&entry["userTypedURL"]);
        let action = match was_at {
            None if is_typed && url::origin(&address).is_some() => Action::Goto(address),
            _ if is_by_page => return None,
            Some(index) if index < before.current => Action::Back,
            Some(index) if index > before.current => Action::Forward,
            _ => return None,
        };
        self.add(id, PageEvent::Navigation(action));
        Some(())
    }
}
