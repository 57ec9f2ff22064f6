//! Signing in on another origin, and once for many tests.

use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, script};

const PASSWORD: &str = "pl4nted-sso";

#[test]
fn a_sign_in_through_an_allowed_origin_moves_into_a_setup_project_that_the_next_flow_uses_too() {
    let (app, provider) = (Site::new(""), Site::new(""));
    let link = format!(r#"<a href="{}/">Sign in with the company</a>"#, provider.origin);
    app.route("/", move |visit| {
        let buttons =
            "<button onclick=hit('ship')>Ship</button><button onclick=hit('hold')>Hold</button>";
        Reply::page(if visit.headers.contains("sid=1") { buttons } else { &link })
    });
    app.route("/callback", |_| Reply {
        status: 303,
        headers: vec![("Set-Cookie", "sid=1".to_owned()), ("Location", "/".to_owned())],
        ..Reply::default()
    });
    let form = format!(
        r#"<form onsubmit="pw.value.length > 5 ? location = '{}/callback' : say('Nope'); return false">
           <label>User <input></label><label>Password <input id=pw type=password></label><button>Go</button></form>"#,
        app.origin
    );
    provider.page("/", &form);
    let mut project = Workspace::new(&app);
    let flow = |button: &str| {
        script(&format!(
            "await page.click('a'); await page.getByLabel('User').fill('ada');
             await page.getByLabel('Password').fill('oops'); await page.click('button');
             await page.getByLabel('Password').fill('{PASSWORD}'); await page.keyboard.press('Enter');
             await page.click('text={button}'); await page.getByText('Done').waitFor();"
        ))
    };
    project.chain(flow("Ship"));
    assert_has(&project.graduate(&[]).exits(1), &format!("--allow-origin {}", provider.origin));
    assert_eq!(provider.requests(), 0);
    assert_lacks(&project.read(".tenure/evidence/flow/flow.draft.md"), "pl4nted");

    let summary =
        project.graduate(&["--allow-origin", &provider.origin, "--share-sign-in"]).exits(0);
    assert_has(&summary, "Set ADA_PASSWORD in the environment");
    let (setup, config) =
        (project.read("tests/sign-in-ada.setup.ts"), project.read("playwright.config.ts"));
    assert_eq!(setup.matches(".fill(adaPassword)").count(), 1, "{setup}");
    assert_has(&project.test(), "storageState: 'playwright/.auth/ada.json'");
    assert_lacks(&project.test(), "adaPassword");
    assert_eq!(project.read("playwright/.auth/.gitignore"), "*\n");

    project.write("tenure.toml", format!("allow-origins = ['{}']", provider.origin));
    project.chain(flow("Hold")).graduate(&["--share-sign-in", "--name", "hold"]).exits(0);
    assert_eq!(project.read("playwright.config.ts"), config);
    std::fs::remove_dir_all(project.path("playwright")).unwrap();
    project.set("ADA_PASSWORD", PASSWORD);
    assert_has(&project.playwright().exits(0), "3 passed");
}
