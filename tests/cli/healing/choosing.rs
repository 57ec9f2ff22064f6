//! `heal --interactive`, through a real terminal.

use std::path::Path;

use super::quick_project;
use crate::support::{Run, Site, Workspace, assert_has, repository};

const INTERRUPT: char = '\u{3}';

fn heal_in_terminal(project: &Workspace, keys: &str) -> Run {
    let mut python = project.command(Path::new("python3"));
    python.arg(repository().join("tests/cli/support/terminal.py")).arg(keys);
    python.args([
        env!("CARGO_BIN_EXE_tenure"),
        "heal",
        "--interactive",
        "--write",
        "--",
        "--headed",
    ]);
    python.output().unwrap().into()
}

#[test]
fn a_person_chooses_clicks_or_skips_once_for_each_rename_and_an_interrupt_keeps_the_choices() {
    // The script clicks for the person, once tenure waits for that.
    let site = Site::new(
        "<button onclick=hit('saved')>Save draft now</button><button onclick=hit('deleted')>Delete</button>
         <button id=finish onclick=hit('finished')><b>Finish</b></button>
         <script>setInterval(() => getComputedStyle(document.body).cursor === 'crosshair' && finish.firstChild.click(), 50)</script>",
    );
    let project = quick_project(&site);
    let source = "import { test } from '@playwright/test';
test.beforeEach(({ page }) => page.goto('/'));
test('publishes', async ({ page }) => {
  await page.getByRole('button', { name: 'Save as draft' }).click();
  await page.getByRole('button', { name: 'Publish' }).click();
});
test('saves', ({ page }) => page.getByRole('button', { name: 'Save as draft' }).click());
test('prints', ({ page }) => page.getByRole('button', { name: 'Print' }).click());
";
    project.write("tests/flow.spec.ts", source);
    assert_has(
        &project.tenure(&["heal", "--interactive"]).exits(2),
        "needs a suite and a terminal",
    );

    let screen = heal_in_terminal(&project, &format!("1{INTERRUPT}")).exits(130);
    assert_has(&screen, r#"[1] the "Save draft now" button"#);
    assert_has(&project.tenure(&["review"]).exits(1), "name: 'Save draft now'");
    assert_eq!((project.test(), site.received()), (source.to_owned(), vec!["saved".to_owned()]));

    site.reset();
    let screen = heal_in_terminal(&project, "cs").exits(1);
    assert_eq!(screen.matches("asking? ").count(), 2, "{screen}");
    assert_eq!(
        project.test(),
        source.replace("as draft", "draft now").replace("'Publish'", "'Finish'"),
        "{screen}"
    );
    // Once while healing and once in the proof. The person's own click never reached the page.
    let count = |body: &str| site.received().iter().filter(|it| *it == body).count();
    assert_eq!((count("finished"), count("deleted")), (2, 0));
}
