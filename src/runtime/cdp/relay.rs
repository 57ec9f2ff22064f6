//! A WebSocket relay that protects the browser with a token. Chromium's debugging port accepts any
//! local process, so Chromium gets a pipe instead, which is served to clients that know the token.
//!
//! Each client gets its own CDP browser session, which looks to it like a direct connection.

use std::collections::{HashMap, HashSet};

use async_tungstenite::tungstenite::handshake::server::{
    Callback, ErrorResponse, Request, Response,
};
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{Message, http};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

type Sender = UnboundedSender<String>;

/// The first id for the relay's own commands. It is higher than any that a client will reach.
const FIRST_ID: usize = 1 << 30;

/// Dropping it closes the port and the pipe, which makes Chromium exit.
pub struct Relay {
    pub endpoint: String,
    _tasks: JoinSet<()>,
}

impl Relay {
    pub async fn serve(pipe: UnixStream) -> std::io::Result<Self> {
        let (listener, path) = (
            TcpListener::bind("127.0.0.1:0").await?,
            format!("/{}", crate::sys::process::random_token()?),
        );
        let endpoint = format!("ws://{}{path}", listener.local_addr()?);
        let ((from_browser, mut pipe), (to_browser, mut commands)) =
            (pipe.into_split(), unbounded_channel::<String>());
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            while let Some(command) = commands.recv().await {
                let _ = pipe.write_all((command + "\0").as_bytes()).await;
            }
        });
        tasks.spawn(async move {
            let (mut messages, (welcome, mut arrivals)) = (BufReader::new(from_browser).split(0), unbounded_channel());
            let (mut clients, mut sessions) = (JoinSet::new(), SessionRouter::default());
            loop {
                tokio::select! {
                    Ok((stream, _)) = listener.accept() => drop(clients.spawn(serve_client(stream, TokenCheck(path.clone()), welcome.clone(), to_browser.clone()))),
                    Some(_) = clients.join_next() => {}
                    Some(arrival) = arrivals.recv() => drop(to_browser.send(sessions.register_client(arrival))),
                    message = messages.next_segment() => match message {
                        Ok(Some(bytes)) => sessions.deliver(String::from_utf8_lossy(&bytes).into_owned()),
                        _ => return,
                    },
                }
            }
        });
        Ok(Self { endpoint, _tasks: tasks })
    }
}

#[derive(Default)]
struct SessionRouter {
    /// The clients, in the order of the commands that request their sessions.
    waiting: Vec<Sender>,
    owners: HashMap<String, Sender>,
}

impl SessionRouter {
    fn register_client(&mut self, client: Sender) -> String {
        self.waiting.push(client);
        json!({ "id": FIRST_ID + self.waiting.len() - 1, "method": "Target.attachToBrowserTarget" })
            .to_string()
    }

    /// Routes a browser message to its client. A client's first message is its session id. Child
    /// sessions belong to the same client as their parent.
    fn deliver(&mut self, message: String) {
        let may_open =
            message.starts_with(r#"{"method":"Target.attachedToTarget""#) || message.len() < 200;
        let parsed: Value =
            if may_open { serde_json::from_str(&message).unwrap_or_default() } else { Value::Null };
        let is_attachment = parsed["method"] == "Target.attachedToTarget";
        let opened = parsed[if is_attachment { "params" } else { "result" }]["sessionId"].as_str();
        let own = split_session_id(&message).map(|(_, id)| self.owners.get(id));
        let Some(client) = own
            .unwrap_or_else(|| {
                self.waiting.get((parsed["id"].as_u64()? as usize).checked_sub(FIRST_ID)?)
            })
            .cloned()
        else {
            return;
        };
        let is_greeting = own.is_none();
        self.owners.extend(opened.map(|id| (id.to_owned(), client.clone())));
        let _ =
            client.send(if is_greeting { opened.unwrap_or_default().to_owned() } else { message });
    }
}

/// Splits a message into the text before its session id, and that id. Chromium puts the id last, so
/// a message of several megabytes need not be parsed.
fn split_session_id(message: &str) -> Option<(&str, &str)> {
    let (before, id) = message.strip_suffix("\"}")?.rsplit_once('"')?;
    Some((before.strip_suffix(r#","sessionId":"#)?, id))
}

/// Accepts only clients that request this path, which contains the token.
struct TokenCheck(String);

impl Callback for TokenCheck {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        if request.uri().path() == self.0 {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = http::StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

async fn serve_client(
    stream: TcpStream,
    gate: TokenCheck,
    welcome: UnboundedSender<Sender>,
    to_browser: Sender,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let socket =
        async_tungstenite::tokio::accept_hdr_async_with_config(stream, gate, Some(unlimited))
            .await
            .ok()?;
    let ((mut replies, mut commands), (sender, mut inbox)) =
        (socket.split(), unbounded_channel::<String>());
    welcome.send(sender.clone()).ok()?;
    // Chromium's reply for an ended session has no session id and cannot be routed, so reply here.
    let ended = std::sync::Mutex::new(HashSet::new());
    let own = inbox.recv().await?;
    let inward = async {
        while let Some(Ok(message)) = commands.next().await {
            let Some(command) = message.to_text().ok().filter(|_| message.is_text()) else {
                continue;
            };
            let routed = serde_json::from_str::<CommandHeader>(command).ok()?;
            if let Some(id) = routed
                .session_id
                .as_ref()
                .filter(|id| ended.lock().is_ok_and(|ended| ended.contains(*id)))
            {
                let error =
                    json!({ "code": -32001, "message": "Session with given id not found." });
                sender
                    .send(json!({ "id": routed.id, "error": error, "sessionId": id }).to_string())
                    .ok()?;
                continue;
            }
            let with_own = || command.replacen('{', &format!(r#"{{"sessionId":"{own}","#), 1);
            to_browser
                .send(if routed.session_id.is_some() { command.to_owned() } else { with_own() })
                .ok()?;
        }
        Some(())
    };
    let outward = async {
        loop {
            let message = inbox.recv().await?;
            if message.starts_with(r#"{"method":"Target.detachedFromTarget""#) {
                let event: Value = serde_json::from_str(&message).ok()?;
                ended.lock().ok()?.extend(event["params"]["sessionId"].as_str().map(str::to_owned));
            }
            let bare = split_session_id(&message)
                .filter(|(_, id)| *id == own)
                .map(|(before, _)| format!("{before}}}"));
            replies.send(Message::text(bare.unwrap_or(message))).await.ok()?;
        }
    };
    let _: Option<()> = tokio::select! { end = inward => end, end = outward => end };
    let farewell =
        json!({ "id": 0, "method": "Target.detachFromTarget", "params": { "sessionId": own } });
    to_browser.send(farewell.to_string()).ok()
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommandHeader {
    id: u64,
    session_id: Option<String>,
}
