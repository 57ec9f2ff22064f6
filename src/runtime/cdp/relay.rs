//! A WebSocket relay that protects the browser with a token. Chromium's debugging port accepts any
//! local process, so Chromium gets a pipe instead, which is served to clients that know the token.
//!
//! Each client gets its own CDP browser session, which looks to it like a direct connection.
//! An agent gets another token, and its commands can be inspected before they are passed on.

use std::collections::{HashMap, HashSet};

use async_tungstenite::tokio::accept_hdr_async_with_config;
use async_tungstenite::tungstenite::handshake::server::{
    Callback, ErrorResponse, Request, Response,
};
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{Message, http};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

use super::agent_command::AgentCommand;

type Sender = UnboundedSender<String>;

/// The first id for the relay's own commands. It is higher than any that a client will reach.
const FIRST_ID: usize = 1 << 30;

/// Dropping it closes the port and the pipe, which makes Chromium exit.
pub struct Relay {
    pub endpoint: String,
    pub agent_endpoint: String,
    pub agent_commands: Option<UnboundedReceiver<AgentCommand>>,
    _tasks: JoinSet<()>,
}

impl Relay {
    pub async fn serve(pipe: UnixStream) -> std::io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let path = format!("/{}", crate::sys::process::random_token()?);
        let endpoint = format!("ws://{}{path}", listener.local_addr()?);
        let agent_path = format!("/devtools/browser/{}", crate::sys::process::random_token()?);
        let agent_endpoint = format!("ws://{}{agent_path}", listener.local_addr()?);
        let (inspector, agent_commands) = unbounded_channel();
        let (from_browser, mut pipe) = pipe.into_split();
        let (to_browser, mut commands) = unbounded_channel::<String>();
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            while let Some(command) = commands.recv().await {
                let _ = pipe.write_all((command + "\0").as_bytes()).await;
            }
        });
        tasks.spawn(async move {
            let mut messages = BufReader::new(from_browser).split(0);
            let (welcome, mut arrivals) = unbounded_channel();
            let mut clients = JoinSet::new();
            let mut sessions = SessionRouter::default();
            loop {
                tokio::select! {
                    Ok((stream, _)) = listener.accept() => {
                        let paths = [path.clone(), agent_path.clone()];
                        clients.spawn(serve_client(stream, paths, welcome.clone(), to_browser.clone(), inspector.clone()));
                    }
                    Some(_) = clients.join_next() => {}
                    Some(arrival) = arrivals.recv() => drop(to_browser.send(sessions.register_client(arrival))),
                    message = messages.next_segment() => match message {
                        Ok(Some(bytes)) => sessions.deliver(String::from_utf8_lossy(&bytes).into_owned()),
                        _ => return,
                    },
                }
            }
        });
        Ok(Self { endpoint, agent_endpoint, agent_commands: Some(agent_commands), _tasks: tasks })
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
        let (client, text) = match split_session_id(&message) {
            Some((_, id)) => (self.owners.get(id), message),
            None => {
                let index =
                    parsed["id"].as_u64().and_then(|id| (id as usize).checked_sub(FIRST_ID));
                (index.and_then(|index| self.waiting.get(index)), opened.unwrap_or_default().into())
            }
        };
        let Some(client) = client.cloned() else { return };
        self.owners.extend(opened.map(|id| (id.to_owned(), client.clone())));
        let _ = client.send(text);
    }
}

/// Splits a message into the text before its session id, and that id. Chromium puts the id last, so
/// a message of several megabytes need not be parsed.
fn split_session_id(message: &str) -> Option<(&str, &str)> {
    let (before, id) = message.strip_suffix("\"}")?.rsplit_once('"')?;
    Some((before.strip_suffix(r#","sessionId":"#)?, id))
}

fn is_recorders_console_message(message: &str) -> bool {
    message.starts_with(r#"{"method":"Runtime.consoleAPICalled""#)
        && message.contains(super::watcher::BINDING)
}

/// Accepts only clients that request one of these paths, which contain tokens, and notes which.
struct TokenCheck<'a>(&'a [String], &'a mut String);

impl Callback for TokenCheck<'_> {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        *self.1 = request.uri().path().to_owned();
        if self.0.contains(self.1) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = http::StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

async fn serve_client(
    stream: TcpStream,
    paths: [String; 2],
    welcome: UnboundedSender<Sender>,
    to_browser: Sender,
    inspector: UnboundedSender<AgentCommand>,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let mut path = String::new();
    let check = TokenCheck(&paths, &mut path);
    let socket = accept_hdr_async_with_config(stream, check, Some(unlimited)).await.ok()?;
    let is_agent = path == paths[1];
    // The tab of each of an agent's sessions.
    let tabs = std::sync::Mutex::new(HashMap::new());
    let (mut replies, mut commands) = socket.split();
    let (sender, mut inbox) = unbounded_channel::<String>();
    welcome.send(sender.clone()).ok()?;
    // Chromium's reply for an ended session has no session id and cannot be routed, so reply here.
    let ended = std::sync::Mutex::new(HashSet::new());
    let own = inbox.recv().await?;
    let own_session = format!(r#"{{"sessionId":"{own}","#);
    let inward = async {
        while let Some(Ok(message)) = commands.next().await {
            let Message::Text(command) = message else { continue };
            let header: CommandHeader = serde_json::from_str(&command).ok()?;
            if is_agent && AgentCommand::is_telling(&header.method, &command) {
                let tab = tabs.lock().ok()?.get(&header.session_id).cloned();
                AgentCommand::report(&inspector, &command, tab).await;
            }
            let sent = match header.session_id {
                // The browser outlives the connection, since the agent's command may connect again.
                _ if is_agent && header.method == "Browser.close" => {
                    sender.send(json!({ "id": header.id, "result": {} }).to_string()).ok()?;
                    sender.send(String::new())
                }
                None => to_browser.send(command.replacen('{', &own_session, 1)),
                Some(id) if ended.lock().ok()?.contains(&id) => {
                    let error =
                        json!({ "code": -32001, "message": "Session with given id not found." });
                    let reply = json!({ "id": header.id, "error": error, "sessionId": id });
                    sender.send(reply.to_string())
                }
                Some(_) => to_browser.send(command.to_string()),
            };
            sent.ok()?;
        }
        Some(())
    };
    let outward = async {
        loop {
            let message = inbox.recv().await.filter(|message| !message.is_empty())?;
            if is_agent && is_recorders_console_message(&message) {
                continue;
            }
            if is_agent && message.starts_with(r#"{"method":"Target.attachedToTarget""#) {
                let event: Value = serde_json::from_str(&message).ok()?;
                let text = |pointer| event.pointer(pointer)?.as_str().map(str::to_owned);
                let tab = text("/params/targetInfo/targetId")?;
                tabs.lock().ok()?.insert(text("/params/sessionId"), tab);
            }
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
    // Its contexts go with its session, so their pages are read first. The agent need not wait for that.
    drop((replies, commands));
    if is_agent {
        AgentCommand::report(&inspector, r#"{"method":"Browser.close"}"#, None).await;
    }
    let detach =
        json!({ "id": 0, "method": "Target.detachFromTarget", "params": { "sessionId": own } });
    to_browser.send(detach.to_string()).ok()
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommandHeader {
    id: u64,
    #[serde(default)]
    method: String,
    session_id: Option<String>,
}
