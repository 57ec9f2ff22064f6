//! Nothing reaches a source file before it is proven or accepted.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use super::{Case, about, line_of, redesign, report, suite};
use crate::support::{Reply, Run, Site, assert_has};

const RENAME: Case = Case {
    name: "rename",
    old: "",
    new: "<button onclick=hit('renamed')>Rename</button>",
    test: "await page.getByRole('link', { name: 'Rename' }).click();",
};

#[test]
fn an_unproven_repair_waits_and_a_rejected_one_is_not_offered_again() {
    let total = Case {
        name: "total",
        old: "",
        new: "<b class=total>25</b><p>30</p>",
        test: "await expect(page.locator('span.total')).toHaveText('30');",
    };
    let cases = [RENAME, total];
    let (site, project) = suite(&cases);
    redesign(&site, &cases);
    let before = project.test();
    let healed = report(&project, &["heal"], 1);
    let (rename, total) =
        (about(&healed, "repairs", "rename")[0], about(&healed, "repairs", "total")[0]);
    assert_eq!((&rename["proven"], &total["proven"]), (&true.into(), &false.into()));
    assert_eq!(about(&healed, "leftovers", "total")[0]["cause"], "changed expectation");
    assert_has(healed["diff"].as_str().unwrap(), "+test('rename'");
    assert_eq!(project.test(), before);

    let [rename, total] = [rename, total].map(|repair| repair["id"].as_str().unwrap());
    assert_has(&project.tenure(&["review"]).exits(1), &format!("tenure review --accept {rename}"));
    assert_has(
        &project.tenure(&["review", "--accept", "0"]).exits(2),
        "no pending repair has the id 0",
    );
    project.tenure(&["review", "--reject", rename, "--skip", total]).exits(1);
    project.write(
        "tests/flow.spec.ts",
        format!("// Added meanwhile.\n{}", before.replace("'Rename'", "\"Rename\"")),
    );
    site.reset();
    let again = report(&project, &["heal", "--write"], 1);
    assert_eq!(about(&again, "leftovers", "rename")[0]["cause"], "repair rejected");
    assert_eq!((again["repairs"].as_array().unwrap().len(), site.received().len()), (1, 0));

    project.write("tests/flow.spec.ts", format!("// And more.\n\n// Added meanwhile.\n{before}"));
    project.tenure(&["review", "--accept-all"]).exits(0);
    assert_eq!(
        project.test(),
        format!("// And more.\n\n// Added meanwhile.\n{}", before.replace("span.total", ".total"))
    );
}

#[test]
fn a_kill_or_an_edit_during_the_proof_leaves_the_file_as_the_user_has_it() {
    let (site, project) = suite(&[RENAME]);
    let (proving, is_proving) = mpsc::sync_channel(9);
    let visits = AtomicUsize::new(0);
    site.route("/case-aa", move |_| {
        // Each heal comes twice: to find the repair, and to prove it.
        if visits.fetch_add(1, Ordering::Relaxed) % 2 == 1 {
            let _ = proving.try_send(());
        }
        Reply { delay: Duration::from_millis(300), ..Reply::page(RENAME.new) }
    });
    let start = || {
        project
            .tenure_command(&["heal", "--write"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let await_proof = || is_proving.recv_timeout(Duration::from_secs(120)).unwrap();
    let (before, files) = (project.test(), project.files());

    let mut killed = start();
    await_proof();
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!((project.test(), project.files()), (before.clone(), files));

    let overtaken = start();
    await_proof();
    project.write("tests/flow.spec.ts", format!("{before}// Mine.\n"));
    assert_has(
        &Run::from(overtaken.wait_with_output().unwrap()).exits(1),
        "changed during the run, so nothing was written",
    );
    assert_eq!(project.test(), format!("{before}// Mine.\n"));

    for run in [start(), start()] {
        Run::from(run.wait_with_output().unwrap()).exits(0);
    }
    assert_has(&line_of(&project, "rename"), "getByRole('button', { name: 'Rename' })");
    assert_eq!(project.test(), format!("{before}// Mine.\n").replace("'link'", "'button'"));
}

#[test]
fn a_repair_that_breaks_a_green_test_is_not_written() {
    let site = Site::new("<b class=badge>New</b>");
    site.page("/gone", "<script>hit('gone')</script>");
    let project = super::quick_project(&site);
    let source = "import { expect, test } from '@playwright/test';
const BADGE = 'span.badge';
test('shows', async ({ page }) => { await page.goto('/'); await expect(page.locator(BADGE)).toHaveText('New'); });
test('lacks', async ({ page }) => { await page.goto('/'); await expect(page.locator(BADGE)).toHaveCount(0); });
test('gone', async ({ page }) => { await page.goto('/gone'); await page.click('#none'); });
";
    project.write("tests/flow.spec.ts", source);
    let report = report(&project, &["heal", "--write"], 1);
    assert_has(
        report["repairs"][0]["why_unproven"].as_str().unwrap(),
        "it breaks tests/flow.spec.ts › lacks",
    );
    assert_eq!(project.test(), source);
    // Once to find it gone, and in no later run.
    assert_eq!(site.received().len(), 1);
}
