//! Tracks the agent's latest snapshot across calls, so that an element ref can be resolved.

use std::sync::Arc;

use tenure_core::dom::{Snapshot, aria};
use tenure_core::flow::RecordedElement;

use super::readers::{ReplySnapshot, ToolCall};

#[derive(Default)]
pub struct SnapshotTracker {
    page: Option<Arc<Snapshot>>,
    /// A partial snapshot taken after `page`.
    partial: Option<Arc<Snapshot>>,
    url: String,
}

impl SnapshotTracker {
    /// Records the call's reply. Returns its full-page snapshot, if it has one.
    pub fn observe(&mut self, call: &ToolCall) -> Option<Arc<Snapshot>> {
        if let Some(url) = &call.reply.url {
            self.url = url.clone();
        }
        let scopes = ["target", "ref", "selector", "depth"];
        let is_partial =
            call.tool == "snapshot" && scopes.iter().any(|key| call.arguments.contains_key(*key));
        match &call.reply.snapshot {
            ReplySnapshot::Absent => return None,
            // Older servers number every page from e1, so an older snapshot would mislead.
            ReplySnapshot::FileMissing => (self.page, self.partial) = (None, None),
            ReplySnapshot::Present(source) if is_partial => {
                self.partial = Some(Arc::new(aria::parse(source, None)));
                return None;
            }
            ReplySnapshot::Present(source) => {
                let mut page = aria::parse(source, self.page.as_deref());
                page.url = self.url.clone();
                (self.page, self.partial) = (Some(Arc::new(page)), None);
            }
        }
        self.page.clone()
    }

    pub fn find_ref(&self, reference: &str) -> Option<RecordedElement> {
        self.page.iter().chain(&self.partial).find_map(|snapshot| {
            let node = snapshot.find_reference(reference)?;
            Some(RecordedElement { node, snapshot: snapshot.clone() })
        })
    }
}

/// Asked to click an option of a native list box, Playwright MCP clicks the whole list and hits
/// the option in the middle. Finds that option from the next snapshot, if it is not `asked`.
pub fn find_clicked_option(asked: &RecordedElement, after: &Snapshot) -> Option<RecordedElement> {
    let before = &asked.snapshot;
    let list = before.parent(asked.node).filter(|_| before[asked.node].role == "option")?;
    let list_after = after
        .find_reference(&before[list].reference)
        .filter(|_| !before[list].reference.is_empty())?;
    let changed = |option: &usize| {
        let same =
            after.children(list_after).find(|other| after[*other].name == before[*option].name);
        same.is_none_or(|same| after[same].selected && !before[*option].selected)
    };
    match before.children(list).filter(changed).collect::<Vec<_>>()[..] {
        [node] if node != asked.node => Some(RecordedElement { snapshot: before.clone(), node }),
        _ => None,
    }
}
