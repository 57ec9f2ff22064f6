//! A web app for one test. What it received is the judge of what a flow did.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tiny_http::{Header, Request, Response, Server};

/// `hit(name)` tells the server what was used, and then shows "Done: name".
const PRELUDE: &str = r#"<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
  const say = (text) => top.document.body.append(Object.assign(document.createElement('p'), { textContent: text }));
  const hit = (name) => fetch('/hit', { method: 'POST', body: name }).then(() => say('Done: ' + name));
</script><body>"#;

type Handler = Arc<dyn Fn(&Visit) -> Reply + Send + Sync>;

pub struct Visit {
    pub body: String,
    pub headers: String,
    /// The bodies posted since the last reset, before this one.
    pub earlier: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub html: String,
    pub headers: Vec<(&'static str, String)>,
    pub delay: Duration,
}

impl Reply {
    pub fn page(html: impl Into<String>) -> Self {
        Self { status: 200, html: html.into(), ..Self::default() }
    }
}

#[derive(Default)]
struct State {
    routes: HashMap<String, Handler>,
    received: Vec<String>,
    requests: usize,
    resets: usize,
}

pub struct Site {
    pub origin: String,
    state: Arc<Mutex<State>>,
    server: Arc<Server>,
}

impl Site {
    pub fn new(home: &str) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let site = Self {
            origin: format!("http://{}", server.server_addr()),
            state: Arc::default(),
            server: server.clone(),
        };
        let state = site.state.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let state = state.clone();
                std::thread::spawn(move || respond(request, &state));
            }
        });
        site.page("/", home).page("/hit", "");
        site
    }

    pub fn page(&self, path: &str, html: &str) -> &Self {
        let reply = Reply::page(html);
        self.route(path, move |_| reply.clone())
    }

    pub fn route(
        &self,
        path: &str,
        handler: impl Fn(&Visit) -> Reply + Send + Sync + 'static,
    ) -> &Self {
        self.state.lock().unwrap().routes.insert(path.to_owned(), Arc::new(handler));
        self
    }

    /// The bodies posted since the last reset.
    pub fn received(&self) -> Vec<String> {
        self.state.lock().unwrap().received.clone()
    }

    pub fn requests(&self) -> usize {
        self.state.lock().unwrap().requests
    }

    pub fn resets(&self) -> usize {
        self.state.lock().unwrap().resets
    }

    pub fn reset(&self) {
        self.state.lock().unwrap().received.clear();
    }

    pub fn reset_command(&self) -> String {
        // `fetch` would take four times as long to load.
        format!(
            "node -e \"http.get('{}/reset', {{ agent: false }}, (reply) => reply.resume())\"",
            self.origin
        )
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn respond(mut request: Request, state: &Mutex<State>) {
    let mut body = String::new();
    let _ = request.as_reader().read_to_string(&mut body);
    let headers = request.headers().iter().map(|header| format!("{header}\n")).collect();
    let path = request.url().split('?').next().unwrap().to_owned();
    let (handler, earlier) = {
        let mut state = state.lock().unwrap();
        state.requests += 1;
        if path == "/reset" {
            state.received.clear();
            state.resets += 1;
        }
        (state.routes.get(&path).cloned(), state.received.clone())
    };
    let visit = Visit { body, headers, earlier };
    let reply = handler
        .map_or(Reply { status: 404, ..Reply::page("<h1>Not found</h1>") }, |handler| {
            handler(&visit)
        });
    std::thread::sleep(reply.delay);
    if request.method().as_str() == "POST" {
        state.lock().unwrap().received.push(visit.body);
    }
    let (kind, prelude) =
        if path.ends_with(".js") { ("text/javascript", "") } else { ("text/html", PRELUDE) };
    let mut response =
        Response::from_string(format!("{prelude}{}", reply.html)).with_status_code(reply.status);
    for (name, value) in [("Content-Type", kind.to_owned())].into_iter().chain(reply.headers) {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    let _ = request.respond(response);
}
