//! Puts a token in front of the browser. Chromium's own debugging port lets in any local process,
//! so it gets a pipe instead, and this serves that pipe to the clients that know the address.
//!
//! Each client has a browser session of its own, which it takes for the browser itself.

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

/// Of the relay's own commands, past any that a client will reach.
const FIRST_ID: usize = 1 << 30;

/// Dropping it closes the port, and the pipe, on which Chromium ends.
pub struct Relay {
    pub endpoint: String,
    _tasks: JoinSet<()>,
}

impl Relay {
    pub async fn serve(pipe: UnixStream) -> std::io::Result<Self> {
        let (listener, path) = (
            TcpListener::bind("127.0.0.1:0").await?,
            format!("/{}", crate::sys::process::token()?),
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
            let (mut clients, mut sessions) = (JoinSet::new(), Sessions::default());
            loop {
                tokio::select! {
                    Ok((stream, _)) = listener.accept() => drop(clients.spawn(client(stream, Gate(path.clone()), welcome.clone(), to_browser.clone()))),
                    Some(_) = clients.join_next() => {}
                    Some(arrival) = arrivals.recv() => drop(to_browser.send(sessions.admit(arrival))),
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
struct Sessions {
    /// In the order of the commands that ask for their sessions.
    waiting: Vec<Sender>,
    owners: HashMap<String, Sender>,
}

impl Sessions {
    fn admit(&mut self, client: Sender) -> String {
        self.waiting.push(client);
        json!({ "id": FIRST_ID + self.waiting.len() - 1, "method": "Target.attachToBrowserTarget" })
            .to_string()
    }

    /// A client's first message is the id of its session. Those that a session opens are its client's too.
    fn deliver(&mut self, message: String) {
        let may_open =
            message.starts_with(r#"{"method":"Target.attachedToTarget""#) || message.len() < 200;
        let parsed: Value =
            if may_open { serde_json::from_str(&message).unwrap_or_default() } else { Value::Null };
        let is_attachment = parsed["method"] == "Target.attachedToTarget";
        let opened = parsed[if is_attachment { "params" } else { "result" }]["sessionId"].as_str();
        let own = session_of(&message).map(|(_, id)| self.owners.get(id));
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

/// Chromium puts it last, so a message of megabytes need not be parsed. Returns what is before it too.
fn session_of(message: &str) -> Option<(&str, &str)> {
    let (before, id) = message.strip_suffix("\"}")?.rsplit_once('"')?;
    Some((before.strip_suffix(r#","sessionId":"#)?, id))
}

/// The path that a client must ask for.
struct Gate(String);

impl Callback for Gate {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        if request.uri().path() == self.0 {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = http::StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

async fn client(
    stream: TcpStream,
    gate: Gate,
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
    // Chromium's answer for a session that has ended names none, so it could not be delivered.
    let ended = std::sync::Mutex::new(HashSet::new());
    let own = inbox.recv().await?;
    let inward = async {
        while let Some(Ok(message)) = commands.next().await {
            let Some(command) = message.to_text().ok().filter(|_| message.is_text()) else {
                continue;
            };
            let routed = serde_json::from_str::<Routed>(command).ok()?;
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
            let bare = session_of(&message)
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
struct Routed {
    id: u64,
    session_id: Option<String>,
}
