//! Routes commands and events over the browser's WebSocket.
//!
//! Events reach their listener before any later reply is delivered, so after a command returns,
//! what the page reported while it ran is already known.

use std::collections::HashMap;

use async_tungstenite::WebSocketStream;
use async_tungstenite::tokio::{ConnectStream, connect_async_with_config};
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures::StreamExt;
use serde_json::{Value, json};
use tenure_core::timeouts;
use tokio::sync::{mpsc, oneshot};

use super::{BrowserError, BrowserResult};
use crate::sys::error::{Error, Result};

/// Takes an event and may answer it with a command.
pub type Listener = Box<dyn FnMut(&str, &Value) -> Option<(&'static str, Value)> + Send>;

type Reply = oneshot::Sender<BrowserResult<Value>>;

enum RouterRequest {
    Command { session: Option<String>, method: &'static str, params: Value, reply: Reply },
    Listen { session: String, listener: Listener },
}

/// A reply, which has an `id`, or an event, which has a `method`.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Incoming {
    id: Option<u64>,
    result: Value,
    error: Value,
    method: String,
    session_id: Option<String>,
    params: Value,
}

/// A CDP session with the browser itself, or with one of its pages.
#[derive(Clone)]
pub struct CdpSession {
    requests: mpsc::UnboundedSender<RouterRequest>,
    id: Option<String>,
}

impl CdpSession {
    pub async fn connect(endpoint: &str) -> Result<Self> {
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let connected = connect_async_with_config(endpoint, Some(unlimited)).await;
        let (socket, _) = connected.map_err(|error| Error::Browser(error.to_string()))?;
        let (requests, inbox) = mpsc::unbounded_channel();
        tokio::spawn(route(socket, inbox));
        Ok(Self { requests, id: None })
    }

    /// An empty `id` listens to the browser's own events.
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
            Ok(Err(_)) => Error::BrowserStopped("it closed or crashed".to_owned()),
            Err(_) if let Some(origin) = app => {
                Error::Unreachable { origin, cause: format!("it did not answer for {seconds} s") }
            }
            Err(_) => Error::BrowserStopped(format!("the page did not respond for {seconds} s")),
        };
        Err(error.into())
    }
}

async fn route(
    mut socket: WebSocketStream<ConnectStream>,
    mut inbox: mpsc::UnboundedReceiver<RouterRequest>,
) -> Option<()> {
    let mut waiting = HashMap::new();
    let mut listeners: HashMap<String, Listener> = HashMap::new();
    for next_id in 1.. {
        let (session, method, params) = tokio::select! {
            request = inbox.recv() => match request? {
                RouterRequest::Command { session, method, params, reply } => {
                    waiting.insert(next_id, (session.clone(), reply));
                    (session, method, params)
                }
                RouterRequest::Listen { session, listener } => {
                    listeners.insert(session, listener);
                    continue;
                }
            },
            message = socket.next() => {
                let incoming: Incoming = serde_json::from_slice(&message?.ok()?.into_data()).unwrap_or_default();
                if incoming.method == "Inspector.targetCrashed" {
                    break;
                }
                let session = incoming.session_id.clone();
                let Some((method, params)) = deliver(incoming, &mut waiting, &mut listeners) else { continue };
                (session, method, params)
            }
        };
        let mut command = json!({ "id": next_id, "method": method, "params": params });
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        socket.send(Message::text(command.to_string())).await.ok()?;
    }
    None
}

/// Passes a message to whoever waits or listens for it. Returns a listener's answer.
fn deliver(
    incoming: Incoming,
    waiting: &mut HashMap<u64, (Option<String>, Reply)>,
    listeners: &mut HashMap<String, Listener>,
) -> Option<(&'static str, Value)> {
    let Incoming { id, result, error, method, session_id, params } = incoming;
    if let Some(id) = id {
        let error = error["message"].as_str().map(|message| classify_error(message.to_owned()));
        let _ = waiting.remove(&id)?.1.send(error.map_or(Ok(result), Err));
        return None;
    }
    if method != "Target.detachedFromTarget" {
        return listeners.get_mut(&session_id.unwrap_or_default())?(&method, &params);
    }
    // A closed tab never answers its pending commands.
    let closed = params["sessionId"].as_str()?;
    if let Some(mut listener) = listeners.remove(closed) {
        listener(&method, &params);
    }
    for (_, (_, reply)) in waiting.extract_if(|_, (session, _)| session.as_deref() == Some(closed))
    {
        let _ = reply.send(Err(BrowserError::Stale));
    }
    None
}

fn classify_error(message: String) -> BrowserError {
    let replaced = tenure_core::text::pattern!(
        r"(?i)context|navigated or closed|no frame|not attached|could not find|promise was collected|session with given id"
    );
    if replaced.is_match(&message) { BrowserError::Stale } else { BrowserError::Rejected(message) }
}
