//! Routes commands and events over chromiumoxide's connection.
//!
//! Events reach their listener before any later reply is delivered, so after a command returns,
//! what the page reported while it ran is already known.

use std::collections::HashMap;

use chromiumoxide::Connection;
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{EventMessage, Message, Method, MethodId};
use futures::StreamExt;
use serde_json::Value;
use tenure_core::timeouts;
use tokio::sync::{mpsc, oneshot};

use super::{BrowserError, BrowserResult};
use crate::sys::error::{Error, Result};

/// Takes an event and may answer it with a command.
pub type Listener = Box<dyn FnMut(&str, &Value) -> Option<(&'static str, Value)> + Send>;

enum RouterRequest {
    Command {
        session: Option<String>,
        method: &'static str,
        params: Value,
        reply: oneshot::Sender<BrowserResult<Value>>,
    },
    Listen {
        session: String,
        listener: Listener,
    },
}

/// Untyped, so that events from a newer Chromium than chromiumoxide knows still arrive.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    method: String,
    session_id: Option<String>,
    #[serde(default)]
    params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }
}

/// A CDP session with the browser itself, or with one of its pages.
#[derive(Clone)]
pub struct CdpSession {
    requests: mpsc::UnboundedSender<RouterRequest>,
    id: Option<String>,
}

impl CdpSession {
    pub async fn connect(endpoint: &str) -> Result<Self> {
        let connected = Connection::connect(endpoint).await;
        let connection = connected.map_err(|error| Error::Browser(error.to_string()))?;
        let (requests, inbox) = mpsc::unbounded_channel();
        tokio::spawn(route(connection, inbox));
        Ok(Self { requests, id: None })
    }

    pub fn attach(&self, id: &str, listener: Listener) -> Self {
        let _ = self.requests.send(RouterRequest::Listen { session: id.to_owned(), listener });
        Self { requests: self.requests.clone(), id: Some(id.to_owned()) }
    }

    pub async fn send(&self, method: &'static str, params: Value) -> BrowserResult<Value> {
        let (reply, answer) = oneshot::channel();
        let app = params["url"].as_str().and_then(tenure_core::flow::url::origin);
        let session = self.id.clone();
        let _ = self.requests.send(RouterRequest::Command { session, method, params, reply });
        let seconds = timeouts::CDP_REPLY.as_secs();
        let error = match tokio::time::timeout(timeouts::CDP_REPLY, answer).await {
            Ok(Ok(outcome)) => return outcome,
            Ok(Err(_)) => Error::Browser("it closed or crashed".to_owned()),
            Err(_) if let Some(origin) = app => {
                Error::Unreachable { origin, cause: format!("it did not answer for {seconds} s") }
            }
            Err(_) => Error::Browser(format!("the page did not respond for {seconds} s")),
        };
        Err(error.into())
    }
}

async fn route(
    mut connection: Connection<Event>,
    mut inbox: mpsc::UnboundedReceiver<RouterRequest>,
) {
    let mut waiting = HashMap::new();
    let mut listeners: HashMap<String, Listener> = HashMap::new();
    loop {
        tokio::select! {
            request = inbox.recv() => match request {
                Some(RouterRequest::Command { session, method, params, reply }) => {
                    if let Ok(id) = connection.submit_command(method.into(), session.clone().map(Into::into), params) {
                        waiting.insert(id, (session, reply));
                    }
                }
                Some(RouterRequest::Listen { session, listener }) => drop(listeners.insert(session, listener)),
                None => return,
            },
            message = connection.next() => match message {
                Some(Ok(Message::Response(response))) => {
                    let outcome = match response.error {
                        Some(error) => Err(classify_error(error.message)),
                        None => Ok(response.result.unwrap_or_default()),
                    };
                    if let Some((_, reply)) = waiting.remove(&response.id) {
                        let _ = reply.send(outcome);
                    }
                }
                Some(Ok(Message::Event(event))) if event.method == "Inspector.targetCrashed" => return,
                // A closed tab never answers its pending commands.
                Some(Ok(Message::Event(event))) if event.method == "Target.detachedFromTarget" => {
                    let closed = event.params["sessionId"].as_str().map(str::to_owned);
                    if let Some(mut listener) = closed.as_ref().and_then(|id| listeners.remove(id)) {
                        listener(&event.method, &event.params);
                    }
                    for (_, (_, reply)) in waiting.extract_if(|_, (session, _)| *session == closed) {
                        let _ = reply.send(Err(BrowserError::Stale));
                    }
                }
                Some(Ok(Message::Event(Event { method, session_id, params }))) => {
                    let listener = session_id.as_ref().and_then(|session| listeners.get_mut(session));
                    if let Some((method, params)) = listener.and_then(|listener| listener(&method, &params)) {
                        let _ = connection.submit_command(method.into(), session_id.map(Into::into), params);
                    }
                }
                Some(Err(CdpError::InvalidMessage(..))) => {}
                Some(Err(_)) | None => return,
            },
        }
    }
}

fn classify_error(message: String) -> BrowserError {
    let replaced = tenure_core::text::pattern!(
        r"(?i)context|navigated or closed|no frame|not attached|could not find|promise was collected|session with given id"
    );
    if replaced.is_match(&message) { BrowserError::Stale } else { BrowserError::Rejected(message) }
}
