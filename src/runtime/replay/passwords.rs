//! Recognises passwords as they are typed, before anything could write them down.

use std::sync::Arc;

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::{Action, Gesture, Target, url};
use tenure_core::{secrets, text};

use super::Replay;
use super::locate::handle;
use crate::runtime::cdp::Outcome;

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
            if secrets::names_a_user(&label) {
                self.user = Some(text.clone());
            }
            self.typed.push(text::normalize(text));
        }
        Ok(is_password)
    }

    /// A sentence may spell out a password for a field that the page turns out not to have.
    pub(super) fn conceal_unplaced_password(&self, action: &Action<Target>) {
        if let Action::On(target, Gesture::Fill(text) | Gesture::Type(text)) = action
            && secrets::names_a_password(&target.literal().to_string())
            && !text.is_empty()
            && secrets::placeholders(text).next().is_none()
        {
            self.register_password(text);
        }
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
