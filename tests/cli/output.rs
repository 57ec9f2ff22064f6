//! The files that are written, and those that must not be.

use pulldown_cmark::{Event, Parser};
use serde_json::{Value, json};

use crate::support::{Site, Workspace, assert_has, script};

const PAGE: &str = r#"<button onclick="hit('go')">Go</button>"#;
const ORACLE: [&str; 2] = ["--expect-text", "Done: go"];

fn clicking(site: &Site) -> Workspace {
    let project = Workspace::new(site);
    project.chain(script("await page.click('button');"));
    project
}

#[test]
fn the_same_input_gives_the_same_bytes_on_another_port_and_in_another_encoding() {
    let (first, second) = (Site::new(PAGE), Site::new(PAGE));
    let (here, there) = (clicking(&first), clicking(&second));
    let chain: Value = serde_json::from_str(&there.read("flow/chain.json")).unwrap();
    let saved = format!("\u{feff}\n{chain:#}\n\n").replace('\n', "\r\n");
    there.write(
        "flow/chain.json",
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    here.graduate(&ORACLE).exits(0);
    there.graduate(&ORACLE).exits(0);
    assert_eq!(
        here.files(),
        [
            ".tenure/baseline/tests/flow.spec.ts.json",
            ".tenure/graduated/flow.json",
            ".tenure/local/.gitignore",
            ".tenure/local/lock",
            "package.json",
            "playwright.config.ts",
            "specs/flow.md",
            "tests/flow.spec.ts"
        ]
    );
    for file in [".tenure/graduated/flow.json", "specs/flow.md", "tests/flow.spec.ts"] {
        assert_eq!(here.read(file), there.read(file));
    }
    assert_eq!(first.resets(), 2);
}

#[test]
fn a_file_that_a_person_wrote_or_edited_needs_force() {
    let site = Site::new(PAGE);
    let project = clicking(&site);
    project.write("specs/flow.md", "# Mine\n");
    assert_has(&project.graduate(&ORACLE).exits(1), "no record of writing it");
    assert!(!project.path("tests").exists());
    project.graduate(&[&ORACLE[..], &["--force"]].concat()).exits(0);

    // Git may change line ends on checkout; that is no edit.
    project.write("specs/flow.md", project.spec().replace('\n', "\r\n"));
    project.graduate(&["--expect-text", "Done"]).exits(0);

    let edited = project.test() + "// reviewed\n";
    project.write("tests/flow.spec.ts", &edited);
    let requests = site.requests();
    assert_has(&project.graduate(&ORACLE).exits(1), "tests/flow.spec.ts was edited");
    assert_eq!((project.test(), site.requests()), (edited, requests));
}

#[test]
fn a_project_can_override_a_template_and_the_result_is_what_is_proven() {
    let site = Site::new(PAGE);
    let project = clicking(&site);
    let template =
        std::fs::read_to_string(crate::support::repository().join("templates/test.spec.ts.jinja"))
            .unwrap();
    project.write("tests/fixtures.ts", "export { expect, test } from '@playwright/test';");
    project.write(
        ".tenure/templates/test.spec.ts.jinja",
        template.replace("@playwright/test", "./fixtures"),
    );
    project.graduate(&ORACLE).exits(0);
    assert_has(&project.test(), "from './fixtures'");

    project.write(
        ".tenure/templates/test.spec.ts.jinja",
        template.replace("@playwright/test", "./absent"),
    );
    assert_has(&project.graduate(&ORACLE).exits(2), "./absent");
    assert_has(&project.test(), "from './fixtures'");

    project.write(".tenure/templates/spec.md.jinja", "# {{ title }}\n{% if %}");
    assert_has(&project.graduate(&ORACLE).exits(2), "spec.md.jinja:2");
}

#[test]
fn hostile_text_stays_text_in_code_and_markdown() {
    let hostile = r#"it's "a" `b` ${c} */ \d <img src=x> [e](f) **g** {{ h }} &amp; >> i"#;
    let html = hostile.replace('&', "&amp;").replace('<', "&lt;");
    let site = Site::new(&format!(
        r#"<textarea id="t" aria-label="Note"></textarea><button onclick="hit(t.value)">{html}</button>"#
    ));
    let project = Workspace::new(&site);
    let typed = format!("{hostile}\n# line\u{2028}end");
    project.chain(json!([["navigate", { "url": "/" }], ["type", { "target": "#t", "text": typed }], ["click", { "target": "button" }]]));
    project.graduate(&["--expect-text", &format!("Done: {hostile}")]).exits(0);
    assert_eq!(site.received(), [typed]);

    let spec = project.spec();
    let text = |event| match event {
        Event::Text(text) => text.into_string(),
        Event::Html(_) | Event::InlineHtml(_) => panic!("HTML in:\n{spec}"),
        _ => String::new(),
    };
    assert_has(
        &Parser::new(&spec).map(text).collect::<String>(),
        &format!("Fill the \"Note\" textbox with \"{hostile}\\n# line end\""),
    );
}

#[test]
fn json_reports_every_recording_and_the_worst_exit_code() {
    let site = Site::new(PAGE);
    let project = clicking(&site);
    let run = project.graduate(&["absent.json", "--format", "json", "--expect-text", "Done: go"]);
    assert_eq!(run.code, 2);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let [graduated, absent] = &report["flows"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(graduated["test"], "tests/flow.spec.ts");
    assert_eq!(graduated["success"], json!([r#"The text "Done: go" is visible"#]));
    assert_eq!((&absent["status"], &absent["kind"]), (&json!("error"), &json!("file")));
}
