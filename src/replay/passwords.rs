//! Recognises passwords as they are typed, before anything could write them down.

use std::sync::Arc;

use super::Replay;
use super::locate::handle;
use crate::browser::Outcome;
use crate::flow::{Gesture, secrets, url};
use crate::snapshot::{NodeId, Snapshot};
use crate::text::{self, pattern};

impl Replay<'_> {
    /// Swaps text that goes into a password field for its mark, and remembers any other.
    pub(super) async fn conceal_password(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &mut Gesture,
    ) -> Outcome<bool> {
        let (Gesture::Fill(text) | Gesture::Type(text)) = gesture else { return Ok(false) };
        let node = &page[id];
        let label = [Some(&*node.name), node.attribute("name"), node.attribute("type")]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        let is_password = self.page.inspect(handle(page, id)?).await?.is_password
            || secrets::names_a_password(&label);
        if text.is_empty() || secrets::placeholders(text).next().is_some() {
            return Ok(is_password);
        }
        if is_password {
            *text = self.register_password(text);
        } else {
            if pattern!("(?i)user|mail|login|account|ユーザー|メール").is_match(&label) {
                self.user = Some(text.clone());
            }
            self.typed.push(text::normalize(text));
        }
        Ok(is_password)
    }

    /// Returns its mark.
    pub(super) fn register_password(&self, value: &str) -> String {
        let shows = |page: &Arc<Snapshot>| {
            let is_word = |text: &str| text::has_whole(&text.to_lowercase(), &value.to_lowercase());
            is_word(&url::path(&page.url)) || page.nodes.iter().any(|node| is_word(&node.name))
        };
        let is_public =
            self.user.as_deref() == Some(value) || self.start.as_ref().is_some_and(shows);
        self.stage.secrets.borrow_mut().add_typed(value, self.user.as_deref(), is_public)
    }
}
