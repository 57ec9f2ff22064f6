use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{hard_cases, repaired};
use crate::healing::report;
use crate::support::{Site, Workspace, assert_has, assert_lacks};

/// A model's API on loopback. It keeps each request's path, headers and body.
struct Mock {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` gets the prompt and the number of earlier requests, and gives a status and a text.
    fn new(answer: impl Fn(&str, usize) -> (u16, String) + Send + 'static) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let mock =
            Self { url: format!("http://{}", server.server_addr()), requests: Arc::default() };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let prompt = body["messages"].as_array().unwrap().last().unwrap()["content"]
                    .as_str()
                    .unwrap();
                let (status, text) = answer(prompt, requests.lock().unwrap().len());
                let headers: String =
                    request.headers().iter().map(|header| format!("{header}\n")).collect();
                requests.lock().unwrap().push(format!("{}\n{headers}{body}", request.url()));
                let reply = match (status, request.url()) {
                    (200, "/v1/messages") => {
                        json!({ "content": [{ "type": "text", "text": text }], "usage": { "input_tokens": 100, "output_tokens": 5 } })
                    }
                    (200, _) => {
                        json!({ "choices": [{ "message": { "content": text }, "finish_reason": if text.starts_with("<think>") { "length" } else { "stop" } }], "usage": { "prompt_tokens": 100, "completion_tokens": 5 } })
                    }
                    _ => json!({ "error": { "message": text } }),
                };
                let pause: tiny_http::Header = "Retry-After: 0".parse().unwrap();
                let _ = request.respond(
                    tiny_http::Response::from_string(reply.to_string())
                        .with_status_code(status)
                        .with_header(pause),
                );
            }
        });
        mock
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// The first option that has one of these texts, in their order.
fn choose(prompt: &str, wanted: &[&str]) -> (u16, String) {
    let options = || prompt.lines().filter_map(|line| line.split_once(": \""));
    let found = wanted.iter().find_map(|text| options().find(|option| option.1.contains(text)));
    (200, format!("{{\"choice\": {}}}", found.map_or("0", |option| option.0)))
}

#[test]
fn a_models_picks_wait_for_review() {
    let (site, mut project) = hard_cases();
    let mock = Mock::new(|prompt, earlier| match earlier {
        0 => (429, "Slow down".into()),
        1 => (200, "I would click the one that says Go live.".into()),
        _ => choose(prompt, &["Delete account", "Go live"]),
    });
    project.set("ANTHROPIC_API_KEY", "key-0123456789");
    project.write("tenure.toml", format!("[model]\nname = 'claude-mock-1'\nurl = '{}'", mock.url));
    let before = project.test();
    let healed = report(&project, &["heal", "--write"], 1);
    let repairs = healed["repairs"].as_array().unwrap();
    let held: Vec<_> = repairs.iter().filter(|repair| repair["why_held"].is_string()).collect();
    // The menu is explored with no model, and only that has been tried.
    assert_eq!(
        held.iter().map(|repair| &repair["proven"]).collect::<Vec<_>>(),
        [false, true],
        "{healed:#}"
    );
    assert_eq!(project.test(), before);
    assert!(site.received().iter().all(|each| each == "copy"));
    assert_eq!(
        (&healed["model"]["requests"], &healed["model"]["input_tokens"]),
        (&json!(3), &json!(200))
    );
    for request in mock.requests() {
        assert_has(&request, "x-api-key: key-0123456789");
        assert_lacks(&request, "pl4nted-s3cret");
        assert_lacks(&request, "Thank you");
    }
    assert_has(&mock.requests().concat(), "You typed ***");

    project.tenure(&["review", "--accept-proven"]).exits(1);
    assert_eq!(project.test(), before);
    project.tenure(&["review", "--accept-all"]).exits(0);
    assert_eq!(project.test(), repaired(&before, "getByRole('button', { name: 'Go live' })"));
}

fn free_form() -> (Site, Workspace) {
    let site = Site::new(
        "<label>Nickname <input></label><button onclick=\"hit(document.querySelector('input').value)\">Store</button>",
    );
    let project = Workspace::new(&site);
    project
        .write("specs/flow.md", "1. Call myself \"Ada\" from\n   now on\n   - expect: It worked\n");
    (site, project)
}

#[test]
fn a_free_form_sentence_is_reworded_for_review() {
    let (_site, project) = free_form();
    let mock = Mock::new(|prompt, _| choose(prompt, &["Fill", "Store", "Nothing more", "Done"]));
    assert_has(
        &project.generate(&["--model", "small-1", "--model-url", &mock.url]).exits(1),
        "tenure review",
    );
    assert!(mock.requests()[0].starts_with("/v1/chat/completions"));
    assert!(!project.path("tests/flow.spec.ts").exists());
    project.tenure(&["review", "--accept-all"]).exits(0);
    let reworded = "1. Fill the \"Nickname\" textbox with \"Ada\", then Click the \"Store\" button\n   - expect: The text \"Done: Ada\" is visible\n";
    assert_eq!(project.spec(), reworded);
    project.generate(&[]).exits(0);
}

#[test]
fn a_model_that_fails_or_overspends_changes_nothing() {
    let (site, mut project) = free_form();
    project.set("TENURE_MODEL_KEY", "key-0123456789");
    for (status, reply, budget, problem, requests) in [
        (401, "Bad key key-0123456789", "", "answered 401 Bad key ***", 1),
        (400, "Unsupported parameter: temperature", "", "answered 400 Unsupported", 2),
        (200, "<think>Let me see", "", "cut off at 4096 tokens", 1),
        (529, "Overloaded", "max-steps = 2", "budget of 2 steps", 2),
        (200, r#"{"choice": 99}"#, "", "not one of the choices", 3),
        (200, r#"{"choice": 1}"#, "max-tokens = 100", "budget of 100 tokens", 0),
    ] {
        let mock = Mock::new(move |_, _| (status, reply.to_owned()));
        project.write(
            "tenure.toml",
            format!("[model]\nname = 'small-1'\nurl = '{}/v1'\n{budget}", mock.url),
        );
        let text = project.generate(&[]).exits(1);
        assert_has(&text, "specs/flow.md:1: Call myself");
        assert_has(&text, problem);
        assert_eq!(mock.requests().len(), requests);
        if status == 400 {
            assert_lacks(&mock.requests()[1], "temperature");
        }
        let with_a_schema =
            mock.requests().iter().filter(|each| each.contains("json_schema")).count();
        assert_eq!(with_a_schema, if status == 200 { requests.saturating_sub(1) } else { 0 });
    }
    project.write("tenure.toml", "");
    let asked = project.generate(&["--model-command", r#"cat >question; echo '{"choice": 0}'"#]);
    assert_has(&asked.exits(1), "the model declined");
    assert_has(&project.read("question"), "Nickname");
    assert!(site.received().is_empty());
    assert_has(&project.generate(&["--model", "small:latest"]).exits(2), "name one version");
}
