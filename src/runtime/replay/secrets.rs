//! Detects secrets as a replay meets them, before anything can store or print them.

use std::sync::Arc;

use tenure_core::dom::{Node, NodeId, Snapshot};
use tenure_core::flow::{Action, ElementAction, Op, Step, Target, sign_in, url};
use tenure_core::{secrets, text};

use super::Replay;
use super::locate::element_handle;
use crate::runtime::cdp::BrowserResult;
use crate::sys::secrets::{
    remember_in_addresses, remember_literal, remember_password, remember_shown,
};

const UNNAMED_SECRET: &str = "SECRET";

/// The variable for what is typed into a field, if that is a secret other than a password.
fn secret_variable(field: &Node, typed: &str) -> Option<String> {
    let by_purpose = match field.attribute("autocomplete").and_then(|it| it.rsplit(' ').next()) {
        Some("cc-number") => Some("CARD_NUMBER"),
        Some("cc-csc") => Some("CARD_SECURITY_CODE"),
        Some("one-time-code") => Some("ONE_TIME_CODE"),
        _ => None,
    };
    let labels = [Some(&*field.name), field.attribute("name"), field.attribute("id")];
    let mut labels = labels.into_iter().flatten();
    let is_secret = by_purpose.is_some()
        || labels.clone().any(secrets::is_secret_field_label)
        || secrets::credentials_in(typed) == [typed];
    let name = by_purpose.map(str::to_owned).or(labels.find_map(secrets::variable_from_label));
    is_secret.then(|| name.unwrap_or(UNNAMED_SECRET.to_owned()))
}

/// Keeps what a page shows or links to out of baselines, evidence and messages.
pub(super) fn remember_page_secrets(page: &Snapshot) {
    let links = page.nodes.iter().filter_map(|node| node.attribute("href"));
    links
        .filter(|address| address.contains('='))
        .chain([&*page.url])
        .for_each(remember_in_addresses);
    page.nodes.iter().for_each(|node| remember_shown(&node.name));
}

impl Replay<'_> {
    /// Registers the secrets that the steps spell out in addresses, checks and code. Typed ones
    /// wait for their fields, which give them better names.
    pub(super) fn register_spelled_secrets(&self, steps: &[Step]) {
        let typed: Vec<&str> =
            steps.iter().filter_map(|step| step.op.action()?.typed_text()).collect();
        for step in steps {
            if let Op::Act(Action::Goto(address)) = &step.op {
                for (name, value) in secrets::secrets_in_url(address) {
                    self.register_secret(value, secrets::variable_from_label(name));
                }
                continue;
            }
            for text in step.op.texts() {
                for value in secrets::credentials_in(&text) {
                    if typed.contains(&value) {
                        remember_password(value);
                    } else {
                        self.register_secret(value, None);
                    }
                }
            }
        }
    }

    /// Returns its placeholder.
    pub(super) fn register_secret(&self, value: &str, variable: Option<String>) -> String {
        if secrets::placeholders(value).next().is_some() {
            return value.to_owned();
        }
        let variable = variable.unwrap_or(UNNAMED_SECRET.to_owned());
        remember_literal(&mut self.context.secrets.borrow_mut(), value, variable, false)
    }

    /// Replaces a typed secret with its placeholder, and remembers other text. Returns whether the
    /// field is a password field.
    pub(super) async fn redact_typed(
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
        } else if let Some(variable) = secret_variable(node, text) {
            *text = self.register_secret(text, Some(variable));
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
        if value == sign_in::MADE_UP_PASSWORD {
            return value.to_owned();
        }
        let shows = |page: &Arc<Snapshot>| {
            let is_word =
                |text: &str| text::contains_word(&text.to_lowercase(), &value.to_lowercase());
            is_word(&url::path(&page.url)) || page.nodes.iter().any(|node| is_word(&node.name))
        };
        let user = self.user.as_deref();
        let is_public = user == Some(value) || self.start_snapshot.as_ref().is_some_and(shows);
        let variable = secrets::password_variable(user, value);
        remember_literal(&mut self.context.secrets.borrow_mut(), value, variable, is_public)
    }
}
