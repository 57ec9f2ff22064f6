//! The files that are written, and those that must not be.

use pulldown_cmark::{Event, Parser};
use serde_json::{Value, json};

use crate::support::{Site, Workspace, assert_has, repository, script};

#[test]
fn hostile_text_stays_text_and_the_bytes_are_the_same_on_another_port_and_in_another_encoding() {
    let hostile = r#"it's "a" `b` ${c} */ \d <img src=x> [e](f) **g** {{ h }} &amp; >> i"#;
    let html = hostile.replace('&', "&amp;").replace('<', "&lt;");
    let page = format!(
        r#"<textarea id="t" aria-label="Note"></textarea><button onclick="hit(t.value)">{html}</button>"#
    );
    let typed = format!("{hostile}\n# line\u{2028}end");
    let calls = json!([["navigate", { "url": "/" }], ["type", { "target": "#t", "text": typed }], ["click", { "target": "button" }]]);
    let oracle = ["--expect-text", &format!("Done: {hostile}")];

    let site = Site::new(&page);
    let here = Workspace::new(&site);
    here.chain(calls).graduate(&oracle).exits(0);
    // Two replays and one proof.
    assert_eq!((site.received(), site.resets()), (vec![typed], 3));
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
    let spec = here.spec();
    let text = |event| match event {
        Event::Text(text) => text.into_string(),
        Event::Html(_) | Event::InlineHtml(_) => panic!("HTML in:\n{spec}"),
        _ => String::new(),
    };
    assert_has(
        &Parser::new(&spec).map(text).collect::<String>(),
        &format!("Fill the \"Note\" textbox with \"{hostile}\\n# line end\""),
    );

    let other_site = Site::new(&page);
    let there = Workspace::new(&other_site);
    let chain: Value = serde_json::from_str(&here.read("flow/chain.json")).unwrap();
    let saved = format!("\u{feff}\n{chain:#}\n\n").replace('\n', "\r\n");
    there.write(
        "flow/chain.json",
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    there.graduate(&oracle).exits(0);
    for file in [".tenure/graduated/flow.json", "specs/flow.md", "tests/flow.spec.ts"] {
        assert_eq!(here.read(file), there.read(file));
    }
}

#[test]
fn a_persons_file_needs_force_and_a_projects_own_template_is_what_is_proven() {
    let site = Site::new(r#"<button onclick="hit('go')">Go</button>"#);
    let project = Workspace::new(&site);
    project.chain(script("await page.click('button');"));
    let graduate =
        |flags: &[&str]| project.graduate(&[flags, &["--expect-text", "Done: go"]].concat());
    project.write("specs/flow.md", "# Mine\n");
    assert_has(&graduate(&[]).exits(1), "no record of writing it");
    assert!(!project.path("tests").exists());

    let template =
        std::fs::read_to_string(repository().join("templates/test.spec.ts.jinja")).unwrap();
    let import_from = |module: &str| {
        let changed = template.replace("@playwright/test", module);
        project.write(".tenure/templates/test.spec.ts.jinja", changed);
    };
    project.write("tests/fixtures.ts", "export { expect, test } from '@playwright/test';");
    import_from("./fixtures");
    // JSON reports every recording, and the exit code is the worst.
    let run = graduate(&["absent.json", "--force", "--format", "json"]);
    assert_eq!(run.code, 2);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let [graduated, absent] = &report["flows"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(graduated["test"], "tests/flow.spec.ts");
    assert_eq!(graduated["success"], json!([r#"The text "Done: go" is visible"#]));
    assert_eq!((&absent["status"], &absent["kind"]), (&json!("error"), &json!("file")));
    assert_has(&project.test(), "from './fixtures'");
    project.tenure(&["check", "--quiet"]).exits(0);

    // Git may change line ends on checkout. That is no edit, so this gets as far as the proof.
    project.write("specs/flow.md", project.spec().replace('\n', "\r\n"));
    import_from("./absent");
    assert_has(&project.graduate(&["--expect-text", "Done"]).exits(2), "./absent");
    assert_has(&project.test(), "from './fixtures'");

    project.write(".tenure/templates/spec.md.jinja", "# {{ title }}\n{% if %}");
    assert_has(&graduate(&[]).exits(2), "spec.md.jinja:2");

    let edited = project.test() + "// reviewed\n";
    project.write("tests/flow.spec.ts", &edited);
    let requests = site.requests();
    assert_has(&graduate(&[]).exits(1), "tests/flow.spec.ts was edited");
    assert_eq!((project.test(), site.requests()), (edited, requests));
}
