//! The four ways to print findings.

use serde_json::{Value, json};

use super::{project, repository, spec};
use crate::support::{Run, Workspace, assert_has, assert_lacks};

#[test]
fn every_format_places_a_finding_and_hides_the_password() {
    let project = repository(project());
    let statements = "\tawait page.getByText('日本\x1b[2J').locator('//a').click();\nawait page.fill('#password:bad(100%)', 'pl4nted-77');";
    project.write("tests/a, b.spec.ts", spec(statements));
    let print = |format: &str| {
        let mut command = project.tenure_command(&["check", "--format", format]);
        let output = command.current_dir(project.path("tests")).env("PATH", "").output().unwrap();
        let text = Run::from(output).exits(1);
        assert_lacks(&text, "pl4nted");
        assert_lacks(&text, "\x1b");
        text
    };

    let text = print("text");
    assert_has(&text, "a, b.spec.ts:3:41: warning[xpath]: ");
    assert_has(
        &text,
        &format!(
            "     3 | await page.getByText('日本 [2J').locator('//a').click();\n       | {}^^^^^\n",
            " ".repeat(41)
        ),
    );
    assert_has(&text, "1 error and 2 warnings");
    assert_has(
        &print("github"),
        "::warning file=tests/a%2C b.spec.ts,line=3,endLine=3,col=41,endColumn=45,title=tenure xpath::tests/a, b.spec.ts:3: this XPath",
    );
    assert_eq!(print("github").lines().count(), 4);

    let document: Value = serde_json::from_str(&print("json")).unwrap();
    assert_eq!(
        (&document["version"], &document["findings"][0]["source"]),
        (&json!(1), &json!("'//a'"))
    );
    let sarif: Value = serde_json::from_str(&print("sarif")).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "xpath"
    );
    let region = json!({ "startLine": 3, "startColumn": 41, "endLine": 3, "endColumn": 46 });
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "tests/a%2C%20b.spec.ts" }, "region": region })
    );
    assert_has(&project.tenure(&["locators", "--format", "sarif"]).exits(2), "only `tenure check`");
}

/// A project with a finding.
fn with_xpath() -> Workspace {
    let project = project();
    let test = "test('a', async ({ page }) => { await page.locator('//div[2]/a').click(); });";
    project.write("tests/a.spec.ts", format!("import {{ test }} from '@playwright/test';\n{test}"));
    project
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_the_results_is_an_error_and_a_closed_pipe_is_not() {
    let project = with_xpath();
    for line in [
        "check",
        "check --format json",
        "check --format sarif",
        "check --format github",
        "locators",
        "locators --format json",
        "status",
        "status --format json",
        "review",
        "completions bash",
        "--help",
    ] {
        let arguments: Vec<&str> = line.split(' ').collect();
        let run = |stdout: std::process::Stdio| -> Run {
            project.tenure_command(&arguments).stdout(stdout).output().unwrap().into()
        };
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        assert_has(&run(full.into()).exits(2), "cannot write to standard output");

        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(run(writer.into()).exits(project.tenure(&arguments).code), "", "{line}");
    }
}

#[test]
fn accepting_names_and_leaves_a_conflicted_file() {
    let project = with_xpath();
    for file in [".tenure/known/tests/a.spec.ts.json", ".tenure/known/tests/gone.spec.ts.json"] {
        project.write(file, "{\n<<<<<<< ours\n");
        let text = project.tenure(&["check", "--accept"]).exits(2);
        assert_has(&text.replace('\\', "/"), &format!("{file}:2: it has a merge conflict"));
        assert_eq!(project.read(file), "{\n<<<<<<< ours\n");
        std::fs::remove_file(project.path(file)).unwrap();
    }
}
