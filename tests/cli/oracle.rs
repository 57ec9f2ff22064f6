//! The verdict is never the agent's. What needs no browser is in the core's `tests/flows`.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, script};

const FORM: &str =
    r#"<h1>Notes</h1><form method="post" action="/saved"><button>Save</button></form>"#;

/// A form whose one button leads to `result`, and a chain that clicks it.
fn saving(result: &str) -> (Site, Workspace) {
    let site = Site::new(FORM);
    site.page("/saved", &format!("<h1>Notes</h1>{result}"));
    let project = Workspace::new(&site);
    project.chain(script("await page.click('button');"));
    (site, project)
}

#[test]
fn flags_and_checks_on_order_or_state_each_catch_their_regression() {
    let (sort, finish) = ("mug.before(kettle)", "mug.className = 'done'");
    let page = move |bug: &str| {
        let (sort, finish, extra) = match bug {
            "unsorted" => ("", finish, ""),
            "unfinished" => (sort, "", ""),
            "draft" => (sort, finish, "<p>Draft</p><p>Draft</p>"),
            "alert" => (sort, finish, "<p role=alert>Disk full</p>"),
            _ => (sort, finish, ""),
        };
        format!(
            r#"<ul><li id="mug">Stone mug<li id="kettle">Blue kettle</ul><button onclick="{sort}">Sort</button>
               <button onclick="{finish}; history.pushState(0, '', '/saved'); result.innerHTML = '<p>Note saved</p>{extra}'">Finish</button><div id="result"></div>"#
        )
    };
    let site = Site::new("");
    site.route("/", move |visit| {
        let bug = visit.headers.lines().find_map(|line| line.strip_prefix("x-bug: "));
        Reply::page(page(bug.unwrap_or_default()))
    });
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.click('text=Sort'); await expect(page.locator('li').first()).toHaveText('Blue kettle');
         await page.click('text=Finish'); await expect(page.locator('li.done')).toBeVisible();",
    ));
    let url = format!("{}/saved", site.origin);
    let expected = ["--expect-text", "Note saved", "--expect-url", &url];
    let forbidden = ["--forbid-text", "Draft", "--forbid-url", "/oops"];
    project.graduate(&[expected, forbidden].concat()).exits(0);
    assert_has(&project.test(), "toHaveURL('/saved')");
    assert_has(&project.test(), r"not.toHaveURL(/\/oops/)");

    // One run of Playwright, with a project for each bug.
    let bugs = [
        ("unsorted", "Sort"),
        ("unfinished", "Confirm success"),
        ("draft", "Rule out the forbidden states"),
        ("alert", "Rule out the forbidden states"),
    ];
    let projects = bugs
        .map(|(bug, _)| json!({ "name": bug, "use": { "extraHTTPHeaders": { "x-bug": bug } } }));
    project.configure(&format!("workers: 2, projects: {}", json!(projects)), "");
    let printed = project.playwright().exits(1);
    for (bug, step) in bugs {
        let is_failure = |line: &str| line.contains(&format!(") [{bug}]")) && line.contains(step);
        assert!(printed.lines().any(is_failure), "{bug} must fail at {step:?}:\n{printed}");
    }
}

#[test]
fn a_recorded_check_that_held_at_the_start_is_refused() {
    let (_site, project) = saving("<p>Note saved</p>");
    project.chain(script(
        "await page.click('button'); await expect(page.locator('h1')).toHaveText('Notes');",
    ));
    assert_has(&project.graduate(&["--accept-derived"]).exits(1), "already held");
    project.assert_nothing_written();
}

#[test]
fn a_flow_that_fails_its_oracle_is_refused_with_evidence() {
    let (_site, project) = saving("<p role=alert>Could not save</p>");
    let summary = project.graduate(&["--expect-text", "Note saved"]).exits(1);
    for part in [
        r#"The text "Note saved" is visible"#,
        r#"Errors: "Could not save""#,
        "The page was /saved",
    ] {
        assert_has(&summary, part);
    }
    assert!(
        std::fs::read(project.path(".tenure/evidence/flow/screenshot.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    assert_has(&project.read(".tenure/evidence/flow/snapshot.txt"), "Could not save");
    project.assert_nothing_written();
}

#[test]
fn an_error_on_the_last_page_that_no_check_expects_is_refused() {
    let (_site, project) = saving("<p role=alert>Invalid title</p>");
    assert_has(&project.graduate(&["--accept-derived"]).exits(1), "Invalid title");
    assert_has(&project.graduate(&["--expect-url", "/saved"]).exits(1), "ends with an error alert");
    assert_has(
        &project.graduate(&["--expect-url", "/saved", "--forbid-text", "Invalid"]).exits(1),
        "the page shows it",
    );
    project.assert_nothing_written();
}

#[test]
fn a_run_that_ends_in_a_failed_check_is_refused_without_a_replay() {
    let site = Site::new(FORM);
    site.page("/saved", "Note saved");
    let project = Workspace::new(&site);
    project.record(json!([
        ["navigate", { "url": "/" }],
        ["click", { "on": "Save" }],
        ["verify_text_visible", { "text": "Note published", "fails": true }],
        ["snapshot", {}],
    ]));
    let requests = site.requests();
    assert_has(
        &project.graduate(&["--expect-text", "Note saved"]).exits(1),
        "the run ends in a failure",
    );
    assert_eq!(site.requests(), requests);
}

#[test]
fn an_amount_in_a_check_is_never_loosened() {
    let (_site, project) = saving("<p>Order #1043 costs $25</p>");
    project.chain(script("await page.click('button'); await expect(page.getByText('Order #1042 costs $30')).toBeVisible();"));
    project.graduate(&[]).exits(1);
    project.assert_nothing_written();
}

#[test]
fn a_derived_oracle_needs_consent_and_leaves_out_what_varies() {
    let (site, project) = saving("");
    let visits = AtomicUsize::new(0);
    site.route("/saved", move |_| {
        let word = ["walrus", "otter", "heron", "badger", "stoat"]
            [visits.fetch_add(1, Ordering::Relaxed) % 5];
        Reply::page(format!("<h1>Notes</h1><p role=status>Your note was saved as {word}</p>"))
    });
    let proposal = project.graduate(&[]).exits(1);
    assert_has(&proposal, r#"The text "Your note was saved as" is visible"#);
    assert_has(&proposal, "--accept-derived");
    project.assert_nothing_written();

    project.graduate(&["--accept-derived"]).exits(0);
    assert_has(&project.test(), "getByText('Your note was saved as')");
    assert_has(&project.spec(), "as proposed by tenure and accepted");
}

#[test]
fn nothing_is_derived_from_a_flow_that_only_filled_a_form() {
    let site = Site::new(r#"<input aria-label="Title">"#);
    let project = Workspace::new(&site);
    project.chain(script("await page.fill('input', 'Plan');"));
    assert_has(&project.graduate(&["--accept-derived"]).exits(1), "changed nothing");
}

#[test]
fn a_time_that_is_not_the_present_is_never_loosened() {
    let (_site, project) = saving(
        "<script>say('Booked for ' + new Date(Date.now() + 3 * 36e5).toTimeString().slice(0, 5) + ':07')</script>",
    );
    project.chain(script(
        "await page.click('button'); await page.getByText('Booked for 14:30:00').waitFor();",
    ));
    project.graduate(&[]).exits(1);
}

#[test]
fn a_flow_that_only_travels_needs_an_oracle_that_its_first_page_lacks_which_may_be_an_error() {
    let (_site, project) = saving("<p role=alert>Invalid title</p>");
    project.chain(json!([["navigate", { "url": "/" }], ["navigate", { "url": "/saved" }]]));
    assert_has(&project.graduate(&["--expect-text", "Notes"]).exits(1), "already held");
    project.assert_nothing_written();
    project.graduate(&["--expect-text", "Invalid title"]).exits(0);
}

#[test]
fn the_present_time_is_loosened_a_deleted_item_is_an_oracle_and_looking_around_is_dropped() {
    let site = Site::new(
        r#"<button onclick="say('Booked for ' + new Date().toTimeString().slice(0, 8))">Book</button>
           <p>Milk <a href="/sure">Delete</a></p>"#,
    );
    site.page("/sure", r#"<form method="post" action="/list"><button>Yes</button></form>"#);
    site.page("/list", r#"Nothing here <a href="/about">About</a>"#).page("/about", "About us");
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["run_code", { "code": "await page.click('button'); await page.getByText('Booked for 14:30:00').waitFor();" }],
        ["click", { "target": "a" }],
        ["click", { "target": "button" }],
        ["wait_for", { "textGone": "Milk" }],
        ["click", { "target": "a" }],
    ]));
    let summary = project.graduate(&[]).exits(0);
    assert_has(&summary, "the test takes any");
    assert_has(&summary, "Success:\n  The text \"Milk\" is not shown");
    assert_has(&summary, "looked around after the last check");
    assert_lacks(&project.test(), "About");
}
