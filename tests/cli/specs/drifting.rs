use super::{PASSWORD, pantry};
use crate::support::{Workspace, assert_has, script};

#[test]
fn a_graduated_spec_gives_its_test_again_and_check_sees_either_drift() {
    let site = pantry();
    let mut project = Workspace::new(&site);
    project.set("ADA_PASSWORD", PASSWORD);
    project.chain(script(&format!(
        "await page.fill('[name=e]', 'ada@example.com'); await page.fill('[name=p]', '{PASSWORD}');
         await page.click('#enter'); await page.click('tr:nth-child(3) button');
         await page.evaluate(() => {{ localStorage.seen = `1`; }});
         await page.selectOption('select', '2'); await page.click('[data-qa=keep]');
         await expect(page.getByText('Done: keep 2', {{ exact: true }})).toBeVisible();"
    )));
    project.graduate(&[]).exits(0);
    let check = |code| project.generate(&["--check"]).exits(code);
    check(0);

    let (spec, test) = (project.spec(), project.test());
    project.write(
        "specs/flow.md",
        spec.replace("## Test Scenarios", "More words.\n\n## Test Scenarios").replace('\n', "\r\n"),
    );
    check(0);
    project.write("tests/flow.spec.ts", test.replace("keep 2", "keep"));
    assert_has(&check(1), "tests/flow.spec.ts was edited");
    assert_has(&project.generate(&[]).exits(1), "--force");

    project.write("tests/flow.spec.ts", &test);
    project.write("specs/flow.md", spec.replace("\"2\"", "\"1\"").replace("keep 2", "keep 1"));
    assert_has(&check(1), "has changed since tests/flow.spec.ts was generated");
    // The spec gives the graduated test again, but for the edit.
    project.generate(&[]).exits(0);
    assert_eq!(
        project.test(),
        test.replace("\"2\"", "\"1\"").replace("'2'", "'1'").replace("keep 2", "keep 1")
    );
    check(0);
    project.write("drafts/flow.md", &spec);
    assert_has(&project.generate(&["drafts/flow.md"]).exits(2), "specs/flow.md has the same name");
    project.write("specs/flow.md", "Only words.");
    assert_has(&check(1), "its scenarios are gone");
    std::fs::remove_file(project.path("specs/flow.md")).unwrap();
    assert_has(&check(1), "its scenarios are gone");
}
