use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use crate::healing::quick_project;
use crate::support::{Run, Site, Workspace, assert_has, script};

const PAGE: &str = "<button onclick=\"hit('go')\">Go</button>";

fn wait_until(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !is_so() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A tenure whose descendants are known by a temporary folder that only they have.
struct Running {
    tenure: Child,
    temporary: Rc<TempDir>,
}

impl Running {
    fn start(project: &Workspace, arguments: &[&str]) -> Self {
        Self::start_in(tempfile::tempdir().unwrap().into(), project, arguments)
    }

    fn start_in(temporary: Rc<TempDir>, project: &Workspace, arguments: &[&str]) -> Self {
        let mut command = project.tenure_command(arguments);
        command.env("TMPDIR", temporary.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { tenure: command.spawn().unwrap(), temporary }
    }

    /// Paused after a click that the site has received.
    fn graduating(site: &Site, project: &Workspace) -> Self {
        project.chain(script("await page.click('button'); await page.waitForTimeout(4000); await page.goto('/'); await page.click('button');"));
        let running =
            Self::start(project, &["graduate", "flow/chain.json", "--expect-text", "Done"]);
        wait_until(|| !site.received().is_empty());
        running
    }

    /// The ids of those whose command line or environment, as `file` says, names the folder.
    fn processes(temporary: &TempDir, file: &str) -> Vec<String> {
        let names_it = |id: &String| {
            let text = std::fs::read(format!("/proc/{id}/{file}")).unwrap_or_default();
            String::from_utf8_lossy(&text).contains(temporary.path().to_str().unwrap())
        };
        let ids = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name().into_string().unwrap());
        ids.filter(names_it).collect()
    }

    fn signal(name: &str, ids: &[String]) {
        assert!(!ids.is_empty());
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {} 2>&-", ids.join(" "))])
            .status()
            .unwrap();
    }

    /// Returns what it printed, and the files that it left in its temporary folder.
    #[track_caller]
    fn ends(self, code: i32) -> (String, Vec<String>) {
        let text = Run::from(self.tenure.wait_with_output().unwrap()).exits(code);
        wait_until(|| {
            ["cmdline", "environ"]
                .iter()
                .all(|file| Self::processes(&self.temporary, file).is_empty())
        });
        let left = self
            .temporary
            .path()
            .read_dir()
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name().into_string().unwrap());
        (text, left.filter(|name| !name.contains("cache")).collect())
    }

    /// Each TCP address that it or a descendant listens on, as the kernel spells it.
    fn listeners(&self) -> Vec<String> {
        let ids = [
            Self::processes(&self.temporary, "cmdline"),
            Self::processes(&self.temporary, "environ"),
        ]
        .concat();
        let descriptors = ids
            .iter()
            .flat_map(|id| std::fs::read_dir(format!("/proc/{id}/fd")))
            .flatten()
            .flatten();
        let sockets: Vec<String> = descriptors
            .flat_map(|entry| entry.path().read_link())
            .map(|target| target.display().to_string())
            .collect();
        let table = ["tcp", "tcp6"]
            .map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
            .concat();
        let rows = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        rows.filter(|row| row[3] == "0A" && sockets.contains(&format!("socket:[{}]", row[9])))
            .map(|row| row[1].to_owned())
            .collect()
    }

    #[track_caller]
    fn assert_needs_a_token(&self) {
        let listeners = self.listeners();
        assert!(!listeners.is_empty());
        for address in listeners {
            let port =
                u16::from_str_radix(address.strip_prefix("0100007F:").expect("loopback"), 16)
                    .unwrap();
            let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
            let upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
            let request =
                format!("GET /json/version HTTP/1.1\r\nHost: localhost\r\n{upgrade}\r\n\r\n");
            // In one piece, since a listener may hang up after the first line.
            stream.write_all(request.as_bytes()).unwrap();
            let mut reply = String::new();
            let _ = stream.read_to_string(&mut reply);
            assert!(reply.is_empty() || reply.starts_with("HTTP/1.1 403"), "{reply}");
        }
    }
}

#[test]
fn an_interrupt_leaves_no_process_and_no_file_and_the_browser_had_a_token() {
    let site = Site::new(PAGE);
    let project = Workspace::new(&site);
    let running = Running::graduating(&site, &project);
    running.assert_needs_a_token();
    Running::signal("INT", &[running.tenure.id().to_string()]);
    assert_eq!(running.ends(130).1, [""; 0]);
    project.assert_nothing_written();
}

#[test]
fn a_browser_or_an_app_that_dies_ends_the_flow() {
    let site = Site::new(PAGE);
    let project = Workspace::new(&site);
    let running = Running::graduating(&site, &project);
    Running::signal("KILL", &Running::processes(&running.temporary, "cmdline"));
    assert_has(&running.ends(2).0, "the browser stopped during the run: it closed or crashed");

    let serve = "const app = require('http').createServer((request, reply) =>
    request.url === '/next' ? process.exit() : reply.end('<!doctype html><a href=/next>Next</a>'));
    app.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${app.address().port}`));";
    let mut app = Command::new("node").args(["-e", serve]).stdout(Stdio::piped()).spawn().unwrap();
    let origin = BufReader::new(app.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.chain(script("await page.click('a');"));
    let running = Running::start(&project, &["graduate", "flow/chain.json", "--base-url", &origin]);
    assert_has(&running.ends(2).0, "stopped answering during the run");
    app.wait().unwrap();
    project.assert_nothing_written();
}

#[test]
fn a_worker_that_dies_fails_its_test_and_a_killed_tenure_takes_its_suite_along() {
    let site = Site::new(PAGE);
    let project = quick_project(&site);
    let suite = |body: &str| {
        format!(
        "import {{ test }} from '@playwright/test';\ntest('first', async ({{ page }}) => {{ await page.goto('/'); await page.click('button'); {body} }});
         test('second', async ({{ page }}) => {{ await page.goto('/'); await page.click('a:text(\"Go\")'); }});"
    )
    };
    project.write("tests/flow.spec.ts", suite("await page.waitForTimeout(25000);"));
    let running = Running::start(&project, &["heal"]);
    wait_until(|| !site.received().is_empty());
    running.assert_needs_a_token();
    Running::signal("KILL", &[running.tenure.id().to_string()]);
    let temporary = Rc::clone(&running.temporary);
    let has_own_folder = |left: Vec<String>| left.iter().any(|name| name.starts_with("tenure-"));
    assert!(has_own_folder(running.ends(-1).1));

    project.write("tests/flow.spec.ts", suite("process.kill(process.pid, 'SIGKILL');"));
    let (text, left) = Running::start_in(temporary, &project, &["heal"]).ends(1);
    assert!(!has_own_folder(left));
    assert_has(&text, "worker process exited unexpectedly");
    assert_has(&text, "1 proven repair");
}

#[test]
fn a_page_that_never_settles_is_not_waited_for_without_end() {
    let restless = "<p id=n></p><script>setInterval(() => { n.textContent = Math.random(); fetch('/hit'); }, 100)</script>";
    let site = Site::new(&format!("{PAGE}{restless}"));
    let project = Workspace::new(&site);
    project.chain(json!([["navigate", { "url": "/" }], ["click", { "target": "#gone" }]]));
    let running = Running::start(&project, &["graduate", "flow/chain.json", "--timeout", "1"]);
    assert_has(&running.ends(1).0, "no such element is on the page");
}

#[test]
fn a_playwright_whose_insides_changed_is_named() {
    let site = Site::new(PAGE);
    let mut project = quick_project(&site);
    project.write("tests/flow.spec.ts", "import { test } from '@playwright/test';\ntest('a', async ({ page }) => { await page.click('#gone'); });");
    project.set("NODE_OPTIONS", &format!("--require {}", project.path("change.cjs").display()));
    for (member, reason) in [
        ("undefined", "it has no BrowserType._instrumentation"),
        ("(hooks) => hooks.onApiCallBegin && add(hooks)", "tenure saw none"),
    ] {
        let change = format!(
            "if (process.execArgv.join().includes('preload')) {{ const {{ chromium }} = require('@playwright/test');
             const own = chromium._instrumentation, add = own.addListener;
             chromium._instrumentation = new Proxy(own, {{ get: (_, key) => (key === 'addListener' ? {member} : own[key]) }}); }}"
        );
        project.write("change.cjs", change);
        let (text, _) = Running::start(&project, &["heal"]).ends(2);
        assert_has(&text, "Playwright 1.66.1 is not supported; tenure supports 1.39 to 1.66");
        assert_has(&text, reason);
    }
}
