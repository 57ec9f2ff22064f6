//! Uploads and downloads.

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has};

#[test]
fn files_go_to_a_hidden_input_and_to_a_chooser_and_a_download_is_the_oracle() {
    let site = Site::new(
        r#"<label>Photo <input id="photo" type="file" hidden onchange="files[0].text().then(hit)"></label>
        <input id="other" type="file" hidden onchange="files[0].text().then((text) => hit('chosen ' + text))">
        <button onclick="other.click()">Attach</button> <a href="/export">Export</a>
        <select aria-label="Format"><option>PDF<option>CSV</select>"#,
    );
    site.route("/export", |_| Reply {
        headers: vec![(
            "Content-Disposition",
            "attachment; filename=orders-20260102.csv".to_owned(),
        )],
        ..Reply::page("")
    });
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["run_code", { "code": "await page.setInputFiles('#photo', 'files/note.txt');" }],
        ["click", { "target": "button" }],
        ["file_upload", { "paths": ["/somewhere/else/list.txt"] }],
        ["select_option", { "target": "select", "values": ["CSV"] }],
        ["click", { "target": "a" }],
    ]));
    project.write("files/note.txt", "milk");
    assert_has(
        &project.graduate(&[]).exits(2),
        "step 4 uploads /somewhere/else/list.txt, and there is no such file",
    );

    project.write("flow/list.txt", "eggs");
    project.graduate(&[]).exits(0);
    assert_eq!(site.received(), ["milk", "chosen eggs"]);
    project.assert_lint_free();
    let test = project.test();
    assert_has(&test, "getByLabel('Photo').setInputFiles('files/note.txt')");
    assert_has(&test, "await (await chooser).setFiles('flow/list.txt');");
    assert_has(&test, r"suggestedFilename()).toMatch(/^orders-\w+\.csv$/);");
}
