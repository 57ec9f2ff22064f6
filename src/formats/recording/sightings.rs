//! Follows what the agent saw from call to call, so that a ref can be looked up.

use std::sync::Arc;

use tenure_core::dom::{Snapshot, aria};
use tenure_core::flow::Sighting;

use super::{Call, Seen};

#[derive(Default)]
pub struct Sightings {
    page: Option<Arc<Snapshot>>,
    /// A snapshot of only a part of the page, taken since.
    part: Option<Arc<Snapshot>>,
    url: String,
}

impl Sightings {
    /// The whole page as this call's reply shows it, if it does.
    pub fn observe(&mut self, call: &Call) -> Option<Arc<Snapshot>> {
        if let Some(url) = &call.reply.url {
            self.url = url.clone();
        }
        let is_partial = call.tool == "snapshot"
            && ["target", "ref", "selector", "depth"]
                .iter()
                .any(|key| call.arguments.contains_key(*key));
        match &call.reply.snapshot {
            Seen::Nothing => return None,
            // Older servers number every page from e1, so an older snapshot would mislead.
            Seen::Lost => (self.page, self.part) = (None, None),
            Seen::Snapshot(source) if is_partial => {
                self.part = Some(Arc::new(aria::parse(source, None)));
                return None;
            }
            Seen::Snapshot(source) => {
                let mut page = aria::parse(source, self.page.as_deref());
                page.url = self.url.clone();
                (self.page, self.part) = (Some(Arc::new(page)), None);
            }
        }
        self.page.clone()
    }

    pub fn find(&self, reference: &str) -> Option<Sighting> {
        self.page.iter().chain(&self.part).find_map(|snapshot| {
            Some(Sighting { node: snapshot.find_reference(reference)?, snapshot: snapshot.clone() })
        })
    }
}

/// MCP acts on the whole list when it is asked for an option of a native list box, and so hits
/// whichever option is in the middle. The snapshot afterwards shows which one that was.
pub fn option_really_used(asked: &Sighting, after: &Snapshot) -> Option<Sighting> {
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
        [node] if node != asked.node => Some(Sighting { snapshot: before.clone(), node }),
        _ => None,
    }
}
