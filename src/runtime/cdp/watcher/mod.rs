//! Watches every tab of a browser that someone else drives, and collects what is done there.

mod commands;
mod person;

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenure_core::dom::Snapshot;
use tenure_core::flow::captured::{CapturedSteps, DEFAULT_VIEWPORT, PageEvent};
use tenure_core::flow::{Action, DialogAnswer, FinalPage, Step, StepWrite, url};
use tenure_core::timeouts;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::agent_command::AgentCommand;
use super::session::CdpSession;
use super::{Browser, ContextOptions, probe_loader};
use crate::sys::error::{Error, Result};
use crate::sys::secrets;

const RECORDER: &str = include_str!("../../../../js/page/recorder.js");
/// The name of the recorder's world, of its script, and with `_` of its function for reports.
const WORLD: &str = "tenure-recorder";
pub(super) const BINDING: &str = "tenure_recorder";

/// All that was done in the browser.
pub struct Watched {
    pub steps: Vec<Step>,
    pub writes: Vec<StepWrite>,
    pub last_page: FinalPage,
    pub notes: Vec<String>,
}

/// An event of the browser, or of the tab with that target id.
struct Event {
    tab: String,
    method: String,
    params: Value,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(flatten)]
    event: PageEvent,
    may_be_scripted: bool,
}

/// Something for [`Watcher::handle`].
pub struct News(NewsKind);

enum NewsKind {
    Event(Event),
    Command(AgentCommand),
    Tick,
}

struct Tab {
    session: CdpSession,
    url: String,
    /// The recorder's execution context in each frame.
    worlds: BTreeSet<i64>,
    has_dialog: bool,
    /// The last event that a script caused was the page's own doing, and not an agent's.
    is_pages_script: bool,
    history: person::History,
}

pub struct Watcher {
    /// Where an agent connects. It holds a token.
    pub address: String,
    browser: CdpSession,
    script: String,
    events: (UnboundedSender<Event>, UnboundedReceiver<Event>),
    commands: UnboundedReceiver<AgentCommand>,
    is_for_person: bool,
    tabs: HashMap<String, Tab>,
    steps: CapturedSteps,
    /// A tab that the last step opened, which is where the flow has got to.
    new_popup: Option<String>,
    /// The agent has asked for a new tab that opens this.
    next_tabs_address: Option<String>,
    /// By request id, each with the index of its write if it is one.
    in_flight: HashMap<String, Option<usize>>,
    writes: Vec<StepWrite>,
    last_step_at: Instant,
    /// When the last step or response came.
    last_activity: Instant,
    last_page: FinalPage,
    /// The last step's tab is closed, so `last_page` cannot be read again.
    is_last_page_final: bool,
    notes: BTreeSet<&'static str>,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// An agent's scripts have no address, or a name that stands for one.
fn is_pages_frame(frame: &Value) -> bool {
    frame["url"].as_str().is_some_and(|url| url.contains("://") && !url.starts_with("pptr:"))
}

impl Watcher {
    /// Opens a first tab. `engine` is the source of Playwright's selector engine.
    pub async fn start(
        browser: &mut Browser,
        engine: &str,
        options: &ContextOptions,
        is_for_person: bool,
    ) -> Result<Self> {
        let unsupported = || Error::Usage("`tenure capture` needs Linux or macOS".to_owned());
        let (address, commands) = browser.admit_agent().ok_or_else(unsupported)?;
        let given = json!({ "binding": BINDING, "testIdAttribute": options.test_id_attribute() });
        let loader = probe_loader(engine);
        let mut watcher = Self {
            address,
            browser: browser.session.clone(),
            script: format!(
                "{{ {RECORDER}; globalThis.recorder ??= startRecorder({loader}, {given}) }}\n//# sourceURL={WORLD}"
            ),
            events: unbounded_channel(),
            commands,
            is_for_person,
            tabs: HashMap::new(),
            steps: CapturedSteps::default(),
            new_popup: None,
            next_tabs_address: None,
            in_flight: HashMap::new(),
            writes: Vec::new(),
            last_step_at: Instant::now(),
            last_activity: Instant::now(),
            last_page: FinalPage::default(),
            is_last_page_final: false,
            notes: BTreeSet::new(),
        };
        watcher.listen("", "");
        let pages = json!([{ "type": "page" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": pages });
        watcher.browser.send("Target.setAutoAttach", attach).await?;
        let (width, height) = DEFAULT_VIEWPORT;
        let first =
            json!({ "url": "about:blank", "newWindow": true, "width": width, "height": height });
        watcher.browser.send("Target.createTarget", first).await?;
        watcher.handle_waiting_events();
        Ok(watcher)
    }

    fn listen(&self, session: &str, tab: &str) -> CdpSession {
        let (sender, tab) = (self.events.0.clone(), tab.to_owned());
        let listener = move |method: &str, params: &Value| {
            let event = Event { tab: tab.clone(), method: method.into(), params: params.clone() };
            let _ = sender.send(event);
            None
        };
        self.browser.attach(session, Box::new(listener))
    }

    /// Whether every tab has been closed.
    pub fn is_closed(&self) -> bool {
        self.tabs.is_empty()
    }

    /// Waits for something to happen. Nothing is lost if the wait is cancelled.
    pub async fn next(&mut self) -> News {
        News(tokio::select! {
            biased;
            Some(event) = self.events.1.recv() => NewsKind::Event(event),
            Some(command) = self.commands.recv() => NewsKind::Command(command),
            () = tokio::time::sleep(timeouts::CAPTURE_QUIET) => NewsKind::Tick,
        })
    }

    pub async fn handle(&mut self, News(news): News) {
        match news {
            NewsKind::Event(event) => {
                let has_navigated = matches!(
                    &*event.method,
                    "Page.frameNavigated" | "Page.navigatedWithinDocument"
                );
                let tab = event.tab.clone();
                self.handle_event(event);
                if has_navigated && self.is_for_person {
                    self.note_persons_navigation(&tab).await;
                }
            }
            NewsKind::Command(command) => self.note_command(&command).await,
            // A person gives no sign before closing the window.
            NewsKind::Tick if self.is_for_person => self.read_last_page().await,
            NewsKind::Tick => {}
        }
    }

    fn handle_waiting_events(&mut self) {
        while let Ok(event) = self.events.1.try_recv() {
            self.handle_event(event);
        }
    }

    fn handle_event(&mut self, Event { tab: id, method, params }: Event) {
        if method == "Target.attachedToTarget" {
            return self.attach(&params);
        }
        let Some(tab) = self.tabs.get_mut(&id) else { return };
        match &*method {
            "Target.detachedFromTarget" => {
                self.tabs.remove(&id);
                self.new_popup.take_if(|popup| *popup == id);
                self.steps.close_tab(&id, self.is_for_person);
            }
            "Runtime.executionContextCreated" if params["context"]["name"] == WORLD => {
                tab.worlds.extend(params["context"]["id"].as_i64());
            }
            "Runtime.executionContextDestroyed" => {
                tab.worlds.remove(&params["executionContextId"].as_i64().unwrap_or_default());
            }
            "Runtime.executionContextsCleared" => tab.worlds.clear(),
            "Page.frameNavigated" if params["frame"]["id"] == *id => {
                tab.url = text(&params["frame"]["url"]) + &text(&params["frame"]["urlFragment"]);
            }
            "Page.navigatedWithinDocument" if params["frameId"] == *id => {
                tab.url = text(&params["url"])
            }
            "Page.javascriptDialogOpening" => tab.has_dialog = params["type"] != "beforeunload",
            "Page.javascriptDialogClosed" if std::mem::take(&mut tab.has_dialog) => {
                let typed = Some(text(&params["userInput"])).filter(|it| !it.is_empty());
                self.add(
                    &id,
                    PageEvent::Answer(DialogAnswer {
                        accept: params["result"] == true,
                        text: typed,
                    }),
                );
            }
            "Runtime.consoleAPICalled" if params["args"][0]["value"] == BINDING => {
                let frames = params["stackTrace"]["callFrames"].as_array();
                tab.is_pages_script = frames.into_iter().flatten().any(is_pages_frame);
            }
            "Runtime.bindingCalled" if params["name"] == BINDING => {
                match serde_json::from_str(&text(&params["payload"])) {
                    Ok(Report { may_be_scripted: true, .. }) if tab.is_pages_script => {}
                    Ok(Report { event, .. }) => self.add(&id, event),
                    Err(error) => tracing::warn!(column = error.column(), "an event is invalid"),
                }
            }
            _ if method.starts_with("Network.") => {
                let page = tab.url.clone();
                self.note_request(&method, &params, &page);
            }
            _ => {}
        }
    }

    fn add(&mut self, tab: &str, event: PageEvent) {
        self.steps.add(tab, event);
        (self.new_popup, self.is_last_page_final) = (None, false);
        (self.last_step_at, self.last_activity) = (Instant::now(), Instant::now());
    }

    fn attach(&mut self, params: &Value) {
        let info = &params["targetInfo"];
        let id = text(&info["targetId"]);
        let session = self.listen(&text(&params["sessionId"]), &id);
        if let Some(opener) = info["openerId"].as_str() {
            self.steps.add_popup(&id, opener);
            self.new_popup = Some(id.clone());
        } else if let Some(address) = self.next_tabs_address.take() {
            self.add(&id, PageEvent::Navigation(Action::Goto(address)));
        }
        let recorder = json!({ "source": self.script, "worldName": WORLD, "runImmediately": true });
        let setup = [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            ("Network.enable", json!({ "maxTotalBufferSize": 0 })),
            ("Runtime.addBinding", json!({ "name": BINDING, "executionContextName": WORLD })),
            ("Page.addScriptToEvaluateOnNewDocument", recorder),
            ("Runtime.runIfWaitingForDebugger", json!({})),
        ];
        let own = session.clone();
        // A tab that waits answers none of them before the last.
        tokio::spawn(async move {
            futures::future::join_all(setup.map(|(method, params)| own.send(method, params))).await;
        });
        let (url, history) = (text(&info["url"]), person::History::default());
        self.tabs.insert(
            id,
            Tab {
                session,
                url,
                worlds: BTreeSet::new(),
                has_dialog: false,
                is_pages_script: false,
                history,
            },
        );
    }

    fn note_request(&mut self, method: &str, params: &Value, page: &str) {
        let id = text(&params["requestId"]);
        let status =
            params["response"]["status"].as_u64().or(params["redirectResponse"]["status"].as_u64());
        let is_answered = status.is_some() || method == "Network.loadingFailed";
        if let Some(write) = self.in_flight.get(&id).copied().filter(|_| is_answered) {
            self.in_flight.remove(&id);
            self.last_activity = Instant::now();
            write
                .into_iter()
                .for_each(|index| self.writes[index].status = status.map(|it| it as u16));
        }
        if method == "Network.requestWillBeSent"
            && matches!(params["type"].as_str(), Some("Document" | "XHR" | "Fetch"))
        {
            let (verb, address) =
                (text(&params["request"]["method"]), text(&params["request"]["url"]));
            let is_write =
                !matches!(&*verb, "GET" | "HEAD" | "OPTIONS") && url::same_site(&address, page);
            self.in_flight.insert(id, is_write.then_some(self.writes.len()));
            if is_write {
                let request = format!("{verb} {}", url::path(&address));
                self.writes.push(StepWrite { step: self.steps.count(), request, status: None });
            }
        }
    }

    /// Calls a method of the recorder in each frame of a tab, and handles what it has reported.
    async fn ask_recorders(&mut self, tab: &str, method: &str) -> Vec<Value> {
        self.handle_waiting_events();
        // A page that shows a dialog answers nothing.
        let Some(tab) = self.tabs.get(tab).filter(|tab| !tab.has_dialog) else { return Vec::new() };
        let ask = async |world: &i64| {
            let params = json!({ "expression": format!("recorder.{method}()"), "contextId": world, "awaitPromise": true });
            let asked = tab.session.send("Runtime.evaluate", params);
            let reply = tokio::time::timeout(timeouts::CAPTURE_REPLY, asked).await;
            reply.ok().and_then(std::result::Result::ok).unwrap_or_default()["result"]["value"]
                .take()
        };
        let replies = futures::future::join_all(tab.worlds.iter().map(ask)).await;
        self.handle_waiting_events();
        replies
    }

    /// The tab where the flow has got to.
    fn last_tab(&self) -> Option<String> {
        self.new_popup.clone().or(self.steps.current_tab().map(str::to_owned))
    }

    async fn read_last_page(&mut self) {
        let Some(id) = self.last_tab().filter(|_| !self.is_last_page_final) else { return };
        let frame_text = |reply: Value| {
            let nodes = serde_json::from_str(reply.as_str()?).ok()?;
            Some(Snapshot::new(String::new(), nodes).full_text())
        };
        let texts = Vec::from_iter(
            self.ask_recorders(&id, "snapshot").await.into_iter().filter_map(frame_text),
        );
        if let Some(tab) = self.tabs.get(&id).filter(|_| !texts.is_empty()) {
            self.last_page = FinalPage { url: Some(tab.url.clone()), text: Some(texts.join(" ")) };
        }
    }

    /// Waits for what the last step has started, and then reads the page.
    async fn settle_and_read(&mut self) {
        let started = Instant::now();
        while !self.is_last_page_final
            && started.elapsed() < timeouts::GATE_CHECK
            && (!self.in_flight.is_empty()
                || self.last_activity.elapsed() < timeouts::CAPTURE_QUIET)
        {
            tokio::time::sleep(timeouts::POLL).await;
            self.handle_waiting_events();
        }
        // What is still open is a stream or a long poll, and is not waited for again.
        self.in_flight.retain(|_, write| write.is_some());
        self.read_last_page().await;
    }

    /// `is_done` says whether a page is the expected one. Until it is, the page gets more time.
    pub async fn finish(mut self, wait: Duration, is_done: impl Fn(&FinalPage) -> bool) -> Watched {
        let started = Instant::now();
        self.settle_and_read().await;
        while !is_done(&self.last_page) && !self.is_last_page_final && started.elapsed() < wait {
            tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
            self.read_last_page().await;
        }
        if let Some(popup) = self.new_popup.take() {
            self.steps.switch_to(&popup);
        }
        self.last_page.text.iter().for_each(|text| secrets::remember_shown(text));
        self.last_page.url.iter().for_each(|url| secrets::remember_in_addresses(url));
        let notes = self.notes.into_iter().map(str::to_owned).collect();
        Watched {
            steps: self.steps.into_steps(),
            writes: self.writes,
            last_page: self.last_page,
            notes,
        }
    }
}
