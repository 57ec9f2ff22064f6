//! Notes an agent's navigations, uploads and closed tabs, before the browser gets the command.

use serde_json::json;
use tenure_core::flow::captured::PageEvent;
use tenure_core::flow::{Action, Target};

use super::{Watcher, text};
use crate::runtime::cdp::agent_command::{self, AgentCommand};

const SET_COOKIES: &str = "the agent set cookies, which the test will not; if they sign in, graduate with --storage-state";
const MOCKED: &str = "the agent answered requests itself, and the test will send them to the app";

fn is_web_address(address: &str) -> bool {
    tenure_core::flow::url::origin(address).is_some()
}

impl Watcher {
    pub(super) async fn note_command(&mut self, command: &AgentCommand) {
        let (method, params) = (&*command.method, &command.params);
        let tab = params["targetId"].as_str().map(str::to_owned).or(command.tab.clone());
        let tab = tab.unwrap_or_default();
        if method == "Fetch.fulfillRequest" || method.contains(".setCookie") {
            self.notes.insert(if method.starts_with("Fetch") { MOCKED } else { SET_COOKIES });
            return;
        }
        // The steps so far must come before this one.
        if let Some(last) = self.steps.current_tab().map(str::to_owned) {
            self.ask_recorders(&last, "flush").await;
        }
        let address = text(&params["url"]);
        let navigation = match method {
            "Page.navigate" if is_web_address(&address) => Some(Action::Goto(address)),
            "Page.reload" => Some(Action::Reload),
            "Page.navigateToHistoryEntry" => self.history_step(&tab, &params["entryId"]).await,
            "Target.createTarget" => {
                self.next_tabs_address = Some(address).filter(|it| is_web_address(it));
                None
            }
            "DOM.setFileInputFiles" => {
                let files = serde_json::from_value(params["files"].clone()).unwrap_or_default();
                return self.add(&tab, PageEvent::FilesChosen(files));
            }
            "Runtime.evaluate" | "Runtime.callFunctionOn" => {
                self.note_script(&tab, &params.to_string()).await
            }
            // The rest take a page away.
            _ => return self.note_closing(&tab, method != "Page.navigate").await,
        };
        navigation.into_iter().for_each(|it| self.add(&tab, PageEvent::Navigation(it)));
    }

    async fn history_step(&self, tab: &str, entry: &serde_json::Value) -> Option<Action<Target>> {
        let session = &self.tabs.get(tab)?.session;
        let history = session.send("Page.getNavigationHistory", json!({})).await.ok()?;
        let index = history["entries"].as_array()?.iter().position(|it| it["id"] == *entry)?;
        Some(if (index as u64) < history["currentIndex"].as_u64()? {
            Action::Back
        } else {
            Action::Forward
        })
    }

    /// Returns the navigation that the script makes, if it makes one.
    async fn note_script(&mut self, tab: &str, script: &str) -> Option<Action<Target>> {
        if agent_command::sets_value().is_match(script) {
            self.ask_recorders(tab, "watchValues").await;
        }
        let found = agent_command::navigates().captures(script)?;
        Some(match found.iter().skip(1).flatten().next()?.as_str() {
            "back" => Action::Back,
            "forward" => Action::Forward,
            "reload" => Action::Reload,
            address => Action::Goto(
                url::Url::parse(&self.tabs.get(tab)?.url).ok()?.join(address).ok()?.into(),
            ),
        })
    }

    /// Reads the page while it is still there, since the flow may have ended on it. An empty `tab`
    /// means that any may go.
    async fn note_closing(&mut self, tab: &str, closes_tab: bool) {
        if tab.is_empty() || self.last_tab().as_deref() == Some(tab) {
            self.settle_and_read().await;
            if !tab.is_empty() {
                if let Some(popup) = self.new_popup.take() {
                    self.steps.switch_to(&popup);
                }
                self.is_last_page_final = true;
            }
        }
        if closes_tab {
            self.steps.close_tab(tab, true);
        }
    }
}
