//! Detects passwords as they are typed, before anything can store or print them.

use std::sync::Arc;

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::{Action, ElementAction, Target, url};
use tenure_core::{secrets, text};

use super::Replay;
use super::locate::element_handle;
use crate::runtime::cdp::BrowserResult;
use crate::sys::secrets::remember_typed;

impl Replay<'_> {
    /// Replaces text typed into a password field with its placeholder, and remembers other text.
    /// Returns whether the field is a password field.
    pub(super) async fn redact_password(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &mut ElementAction,
    ) -> BrowserResult<bool> {
        let (ElementAction::Fill(text) | ElementAction::Type(text)) = gesture else {
            return Ok(false);
        };
        let node = &page[id];
        let labels = [Some(&*node.name), node.attribute("name"), node.attribute("type")];
        let label = labels.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let is_password = self.page.inspect(element_handle(page, id)?).await?.is_password
            || secrets::is_password_label(&label);
        if text.is_empty() || secrets::placeholders(text).next().is_some() {
            return Ok(is_password);
        }
        if is_password {
            *text = self.register_password(text);
        } else {
            if secrets::is_username_label(&label) {
                self.user = Some(text.clone());
            }
            self.typed_texts.push(text::normalize(text));
        }
        Ok(is_password)
    }

    /// A spec sentence may contain a password for a field that is not on the page. It is still a
    /// secret.
    pub(super) fn register_untyped_password(&self, action: &Action<Target>) {
        if let Action::On(target, ElementAction::Fill(text) | ElementAction::Type(text)) = action
            && secrets::is_password_label(&target.literal_locator().to_string())
            && !text.is_empty()
            && secrets::placeholders(text).next().is_none()
        {
            self.register_password(text);
        }
    }

    /// Registers `value` as a secret and returns its placeholder.
    pub(super) fn register_password(&self, value: &str) -> String {
        let shows = |page: &Arc<Snapshot>| {
            let is_word =
                |text: &str| text::contains_word(&text.to_lowercase(), &value.to_lowercase());
            is_word(&url::path(&page.url)) || page.nodes.iter().any(|node| is_word(&node.name))
        };
        let user = self.user.as_deref();
        let is_public = user == Some(value) || self.start_snapshot.as_ref().is_some_and(shows);
        remember_typed(&mut self.context.secrets.borrow_mut(), value, user, is_public)
    }
}
