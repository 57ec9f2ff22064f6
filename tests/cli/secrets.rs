//! Passwords reach the server, and nothing else.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_lacks, script};

const PASSWORD: &str = "pl4nted 'Se/cret&";

/// Logs the password, shows it, and puts it in the URL.
const LEAKY: &str = r#"<label>User <input id="user"></label><label>Password <input id="pw" type="password"></label>
  <button onclick="console.log(pw.value); history.pushState(0, '', '/home?pw=' + encodeURIComponent(pw.value)); say('You typed ' + pw.value); hit('in')">Sign in</button>"#;

fn assert_no_password(project: &Workspace, printed: &str) {
    let files = project.files().into_iter().map(|file| std::fs::read(project.path(&file)).unwrap());
    for text in
        files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain([printed.to_owned()])
    {
        assert_lacks(&text, "pl4nted");
    }
}

fn signing_in(site: &Site) -> Workspace {
    let project = Workspace::new(site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["type", { "target": "#user", "text": "ada" }],
        ["type", { "target": "#pw", "text": PASSWORD }],
        ["verify_value", { "type": "textbox", "target": "#pw", "value": PASSWORD }],
        ["click", { "target": "button" }],
    ]));
    project
}

#[test]
fn a_password_that_the_page_logs_and_shows_is_in_no_output() {
    let site = Site::new(LEAKY);
    let mut project = signing_in(&site);
    let printed = project.graduate(&["--accept-derived", "--format", "json"]).exits(0);
    assert_no_password(&project, &printed);
    assert_has(&project.playwright().exits(1), "Set the environment variable ADA_PASSWORD");
    project.set("ADA_PASSWORD", PASSWORD);
    project.playwright().exits(0);
}

#[test]
fn a_password_is_in_no_failure_or_evidence() {
    let site = Site::new(LEAKY);
    let project = signing_in(&site);
    assert_no_password(&project, &project.graduate(&["--expect-text", "Welcome"]).exits(1));
    assert_has(&project.read(".tenure/evidence/flow/snapshot.txt"), "You typed ***");

    // This time the replay passes, and it is Playwright that reports the page.
    site.route("/", |visit| {
        crate::support::Reply::page(
            LEAKY.replace("'in'", if visit.earlier.is_empty() { "'in'" } else { "'again'" }),
        )
    });
    site.reset();
    let printed =
        project.tenure(&["graduate", "flow/chain.json", "--expect-text", "Done: in"]).exits(1);
    assert_no_password(&project, &printed);
    assert!(!project.path(".tenure/evidence/flow/screenshot.png").exists());
}

#[test]
fn each_distinct_password_has_one_variable_in_order_of_first_use() {
    let fields = ["Current", "New", "Repeat"]
        .map(|name| format!(r#"<input type="password" id="{name}" aria-label="{name}">"#));
    let site = Site::new(&format!(
        r#"{}<button onclick="hit(Current.value.length + ' ' + (New.value === Repeat.value))">Change</button>"#,
        fields.concat()
    ));
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.fill('#Current', 'pl4nted-typo'); await page.fill('#Current', 'pl4nted-1');
         await page.fill('#New', 'pl4nted-two'); await page.type('#Repeat', 'pl4nted-two'); await page.click('button');",
    ));
    assert_no_password(&project, &project.graduate(&["--expect-text", "Done: 9 true"]).exits(0));
    let test = project.test();
    let declared: Vec<&str> =
        test.split("process.env.").skip(1).map(|rest| rest.split(' ').next().unwrap()).collect();
    assert_eq!(declared, ["USER_PASSWORD", "USER_PASSWORD_2"]);
    assert_has(&test, "{ name: 'Current' }).fill(userPassword)");
}

#[test]
fn a_recordings_placeholder_reads_the_variable_of_its_name() {
    let site = Site::new(
        r#"<input id="pw" type="password" aria-label="Key"><button onclick="hit('length ' + pw.value.length)">Open</button>"#,
    );
    let mut project = Workspace::new(&site);
    project.write("flow/secrets.env", "vault_key=pl4nted\n");
    project.record_with(
        "0.0.86",
        &["--secrets", "secrets.env"],
        json!([
            ["navigate", { "url": "/" }],
            ["type", { "on": "textbox", "text": "vault_key" }],
            ["click", { "on": "Open" }],
            ["verify_text_visible", { "text": "Done: length 7" }],
        ]),
    );
    assert_has(&project.graduate(&[]).exits(2), "Set VAULT_KEY");
    project.set("VAULT_KEY", "pl4nted");
    assert_no_password(&project, &project.graduate(&[]).exits(0));
    assert_has(&project.test(), "process.env.VAULT_KEY");
}

#[test]
fn passwords_that_scripts_set_are_found_too() {
    let site = Site::new(
        r#"<input type="password" id="old"><input type="password" id="next"><input type="password" id="pin"><button onclick="hit('set')">Set</button>"#,
    );
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.evaluate(() => { window.started = true; });
         if (page) { await page.fill('#old', 'pl4nted'); await page.fill('#next', 'pl4nted!'); }
         await page.evaluate((pin) => { document.querySelector('#pin').value = pin; }, '729');
         await page.click('button');",
    ));
    assert_no_password(&project, &project.graduate(&["--expect-text", "Done: set"]).exits(0));
    assert_lacks(&project.test(), "729");
}
