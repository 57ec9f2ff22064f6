use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{hard_cases, repaired, run_only};
use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, repository};

struct Client {
    process: Child,
    replies: BufReader<ChildStdout>,
    tools: Value,
}

impl Client {
    fn start(project: &Workspace) -> Self {
        let mut node = project.command("node".as_ref());
        node.arg(repository().join("tests/cli/support/mcp-client.mjs")).args([
            env!("CARGO_BIN_EXE_tenure"),
            "mcp",
            "--job-after",
            "2",
        ]);
        let mut process = node
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut client = Self { process, replies, tools: Value::Null };
        client.tools = client.reply()["tools"].take();
        client
    }

    fn reply(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        assert_lacks(&line, "pl4nted-s3cret");
        serde_json::from_str(&line).unwrap()
    }

    /// Follows a job to its result.
    #[track_caller]
    fn call(&mut self, name: &str, arguments: Value) -> Value {
        let mut reply = self.call_once(name, arguments);
        while reply["status"] == "running" {
            reply = self.call_once("wait_for_job", json!({ "job": reply["job"] }));
        }
        reply
    }

    #[track_caller]
    fn call_once(&mut self, name: &str, arguments: Value) -> Value {
        writeln!(
            self.process.stdin.as_ref().unwrap(),
            "{}",
            json!({ "name": name, "arguments": arguments })
        )
        .unwrap();
        let mut reply = self.reply();
        assert_eq!(reply["isError"], reply["structuredContent"]["error"].is_object(), "{reply}");
        reply["structuredContent"].take()
    }

    #[track_caller]
    fn submit(&mut self, old: &str, mut repair: Value, status: &str, reason: &str) {
        (repair["file"], repair["old_locator"]) = ("tests/flow.spec.ts".into(), old.into());
        let reply = self.call("submit_repair", repair);
        assert_eq!(reply["status"], status, "{reply:#}");
        assert_has(reply["reason"].as_str().unwrap(), reason);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

#[test]
fn an_agent_repairs_the_hard_cases_and_cannot_hide_a_bug() {
    let (site, project) = hard_cases();
    let (before, mut agent) = (project.test(), Client::start(&project));
    let failures = agent.call("get_failures", json!({}));
    let [renamed, moved] = &failures["repairs"].as_array().unwrap()[..] else {
        panic!("{failures:#}")
    };
    let [_, thanks] = &failures["leftovers"].as_array().unwrap()[..] else {
        panic!("{failures:#}")
    };
    site.reset();
    assert_has(renamed["page"].as_str().unwrap(), "- button \"Go live\"");
    let [renamed, moved, thanks] =
        [&renamed["old"], &moved["old"], &thanks["locator"]].map(|it| it.as_str().unwrap());

    let to = |locator: &str| json!({ "new_locator": locator });
    agent.submit(
        "#total",
        to("expect(page.locator('#total')).toHaveText('25')"),
        "rejected",
        "rewrites an assertion",
    );
    agent.submit(renamed, to("getByRole('button').first()"), "rejected", "by position");
    run_only(&project, "no thanks");
    agent.submit(thanks, to("getByText('Try again')"), "rejected", "weakens the assertion");
    run_only(&project, "renamed");
    agent.submit(renamed, to("getByRole('button', { name: 'Delete' })"), "rejected", "destructive");
    assert_eq!((project.test(), site.received()), (before.clone(), vec![]));

    // Only the agent says that this is the same button, so it is not even clicked.
    agent.submit(renamed, to("getByText('Go live')"), "pending", "needs a person's approval");
    assert_eq!((project.test(), site.received()), (before.clone(), vec![]));
    project.tenure(&["review", "--accept-all"]).exits(0);
    run_only(&project, "moved");
    agent.submit(
        moved,
        json!({ "open_first": "getByRole('button', { name: 'More' })" }),
        "accepted",
        "More",
    );
    assert_eq!(project.test(), repaired(&before, "getByText('Go live')"));
}

#[test]
fn an_agent_looks_around_and_graduates_inside_the_project_only() {
    let site = Site::new(
        "<label>Password <input type=password></label><button id=go onclick=\"hit('go')\">Go</button>",
    );
    site.route("/me", |visit| {
        Reply::page(if visit.headers.contains("who=ada") {
            "<h1>Ada</h1>"
        } else {
            "<h1>Stranger</h1>"
        })
    });
    let project = Workspace::new(&site);
    project.write("ada.json", json!({ "cookies": [{ "name": "who", "value": "ada", "domain": "127.0.0.1", "path": "/" }] }).to_string());
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["type", { "element": "Password", "target": "input", "text": "pl4nted-s3cret" }],
        ["click", { "target": "#go" }],
    ]));
    let mut agent = Client::start(&project);
    assert!(
        agent.tools.as_array().unwrap().iter().all(|tool| tool["inputSchema"]["type"] == "object")
    );
    assert_has(&agent.call("navigate", json!({ "url": "/me" })).to_string(), "Stranger");
    agent.call("load_browser_profile", json!({ "storage_state": "ada.json" }));
    assert_has(&agent.call("navigate", json!({ "url": "/me" })).to_string(), "Ada");
    agent.call("navigate", json!({ "url": "/" }));
    assert_has(agent.call("snapshot", json!({}))["page"].as_str().unwrap(), "- button \"Go\"");
    let tried = agent.call("try_locator", json!({ "locator": "#go" }));
    assert_eq!(tried["elements"][0]["suggestion"], "page.getByRole('button', { name: 'Go' })");
    assert!(site.received().is_empty());

    let (outside, other) = (tempfile::NamedTempFile::new().unwrap(), Site::new(""));
    #[cfg(unix)]
    std::os::unix::fs::symlink(outside.path(), project.path("link.json")).unwrap();
    let link = if cfg!(unix) { "link.json" } else { ".." };
    for path in ["../chain.json", "none/../../x", link, outside.path().to_str().unwrap()] {
        for tool in ["get_chain", "graduate", "generate", "get_failures"] {
            assert_has(
                &agent.call(tool, json!({ "path": path })).to_string(),
                "outside the project",
            );
        }
    }
    assert_has(
        &agent.call("navigate", json!({ "url": other.origin })).to_string(),
        "only pages of",
    );
    assert_eq!(other.requests(), 0);

    assert_eq!(
        agent.call("get_chain", json!({ "path": "flow/chain.json" }))["chain"]["steps"][2]["arguments"]
            ["target"],
        "#go"
    );
    // This call would wait for a minute, and the next one for it.
    site.route("/slow", |_| {
        std::thread::sleep(std::time::Duration::from_secs(60));
        Reply::page("")
    });
    let job = json!({ "job": agent.call_once("navigate", json!({ "url": "/slow" }))["job"] });
    assert_eq!(agent.call("cancel_job", job.clone())["status"], "cancelled");
    assert_has(&agent.call("wait_for_job", job).to_string(), "has ended");

    let graduated =
        agent.call("graduate", json!({ "path": "flow/chain.json", "expect_text": ["Done: go"] }));
    assert_eq!(graduated["flows"][0]["status"], "graduated", "{graduated}");
    assert_eq!(agent.call("check", json!({}))["summary"]["errors"], 0);
}
