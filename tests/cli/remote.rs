//! Browsers that tenure did not start. The project names a local one that does not exist.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::healing::quick_project;
use crate::support::{Site, Workspace, assert_has, script};

/// One Chromium behind Playwright's server, which has a DevTools port too.
struct Remote {
    node: Child,
    playwright: String,
    devtools: String,
}

impl Remote {
    fn start(project: &mut Workspace) -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let serve = format!(
            "require('@playwright/test').chromium.launchServer({{ host: '127.0.0.1', executablePath: process.env.CHROME_PATH, args: ['--remote-debugging-port={port}'] }})
             .then((server) => {{ console.log(server.wsEndpoint()); process.stdin.resume().on('end', () => server.close()); }})"
        );
        let mut node = project
            .command("node".as_ref())
            .args(["-e", &serve])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let playwright =
            BufReader::new(node.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        project.set("CHROME_PATH", "/no/such/browser");
        Self { node, playwright, devtools: format!("http://127.0.0.1:{port}") }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let _ = self.node.wait();
    }
}

#[test]
fn a_flow_runs_over_cdp_and_a_suite_and_a_chain_over_connect_options() {
    let site = Site::new("<button id=send onclick=\"hit('send')\">Send</button>");
    let mut project = quick_project(&site);
    let remote = Remote::start(&mut project);
    project
        .chain(script("await page.click('#send'); await page.getByText('Done: send').waitFor();"));
    project.graduate(&["--cdp", &remote.devtools]).exits(0);
    project.tenure(&["replay", "flow/chain.json", "--cdp", &remote.devtools]).exits(0);

    project.configure(
        "",
        &format!("actionTimeout: 1500, connectOptions: {{ wsEndpoint: '{}' }}", remote.playwright),
    );
    project.tenure(&["replay", "flow/chain.json"]).exits(0);
    site.page("/", "<a href=# id=send onclick=\"hit('send')\">Send</a>");
    project.tenure(&["heal", "--write"]).exits(0);
    assert_has(&project.test(), "getByRole('link', { name: 'Send' })");
}
