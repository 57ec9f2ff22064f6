//! The reports of `check` and `locators`, and known findings.

use super::project::Project;

const TEST: &str = "tests/untidy.spec.ts";
const KNOWN: &str = ".tenure/known/tests/untidy.spec.ts.json";

fn project() -> Project {
    let project = Project::with_settings();
    project.restore("inputs/untidy.spec.ts.txt", TEST);
    project.restore("inputs/untidy.spec.ts.txt", "tests/vendor/excluded.spec.ts");
    project
}

#[test]
fn findings_and_locators_are_reported_the_same() {
    let project = project();
    project.assert_report("check", "check");
    project.assert_output("check-sarif", "check --format sarif");
    project.workspace.write("tests/broken.spec.ts", "page.locator('a'");
    project.assert_report("locators", &format!("locators {TEST} tests/broken.spec.ts"));
}

#[test]
fn step_1_accepting_writes_the_same_known_findings() {
    let project = project();
    project.tenure("check --accept").exits(0);
    project.assert_file("stored/known.json", KNOWN);
}

#[test]
fn step_2_the_old_known_findings_stay_accepted() {
    let project = project();
    project.restore("stored/known.json", KNOWN);
    let report = project.assert_report("check-known", "check");
    assert_eq!(report["summary"]["errors"], 0);
}
