//! An app that requires a client certificate.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Run, Site, Workspace, assert_has};

/// Prints its port, logs each request to a file, and ends when its input closes.
const SERVER: &str = r#"
const { appendFileSync, readFileSync } = require('node:fs');
const pages = {
  '/': `<i data-cy="open" style="padding: 9px" onclick="window.open('/popup')"></i>`,
  '/popup': `<i data-qa="greet" style="padding: 9px" onclick="greet()"></i><p></p><script>
    const greet = async () => document.querySelector('p').append(await (await fetch('/me')).text());
    </script>`,
};
const [key, cert, ca] = ['app.key', 'app.pem', 'ada.pem'].map((file) => readFileSync(file));
const server = require('node:https').createServer({ key, cert, ca, requestCert: true }, (request, reply) => {
  appendFileSync('requests.log', request.url + '\n');
  reply.setHeader('Content-Type', 'text/html');
  reply.end(pages[request.url] ?? `Hello, ${request.socket.getPeerCertificate().subject.CN}`);
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('end', () => process.exit(0)).resume();
"#;

#[test]
fn a_replay_presents_the_configs_certificate_and_verifies_the_apps() {
    // The site only answers the reset.
    let site = Site::new("");
    let mut project = Workspace::new(&site);
    for name in ["app", "ada"] {
        let arguments = format!(
            "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={name} \
                -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        );
        let made = project.command(Path::new("openssl")).args(arguments.split(' ')).output();
        Run::from(made.expect("the tests need openssl")).exits(0);
    }
    let mut node = project.command(Path::new("node"));
    node.args(["--eval", SERVER]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = node.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.origin = format!("https://127.0.0.1:{port}");

    let certificate = format!(
        "{{ origin: '{}', certPath: 'ada.pem', key: require('node:fs').readFileSync('ada.key') }}",
        project.origin
    );
    let options =
        format!("clientCertificates: [{certificate}], testIdAttribute: 'data-qa,data-cy'");
    project.configure("", &options);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["run_code", { "code": "async (page) => { await page.request.post('/api'); }" }],
        ["click", { "target": "i" }],
        ["tabs", { "action": "select", "index": 1 }],
        ["click", { "target": "i" }],
        ["verify_text_visible", { "text": "Hello, ada" }],
    ]));

    let untrusted = project.graduate(&[]);
    assert_ne!(untrusted.code, 0, "{}", untrusted.text);
    assert_has(&project.read(".tenure/evidence/flow/snapshot.txt"), "self-signed certificate");
    assert!(!project.path("requests.log").exists());

    let trusted = project.path("app.pem");
    project.set("NODE_EXTRA_CA_CERTS", trusted.to_str().unwrap());
    project.graduate(&[]).exits(0);
    assert_has(&project.read("requests.log"), "/api");
    assert_has(&project.test(), "getByTestId('open')");
    assert_has(&project.test(), "getByTestId('greet')");
    // Waiting closes its input.
    server.wait().unwrap();
}
