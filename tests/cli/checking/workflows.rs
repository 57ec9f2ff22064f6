//! The steps of the workflows that `init --ci-heal` writes, run against a local repository.

use super::{git, repository, run};
use crate::healing::quick_project;
use crate::support::{Site, Workspace, assert_has, assert_lacks};

/// Takes the place of GitHub's program: it keeps its arguments and the description.
const GH: &str = r#"gh() { echo "$*" >> .git/gh.log; [ "$2" != create ] || cp "${@: -1}" .git/description.md; }"#;

/// Runs the steps that follow the set-up, until one fails. Returns whether all passed.
fn run_workflow(project: &Workspace, name: &str) -> bool {
    let workflow: serde_json::Value =
        serde_saphyr::from_str(&project.read(&format!(".github/workflows/tenure-{name}.yml")))
            .unwrap();
    let steps = workflow["jobs"][name]["steps"].as_array().unwrap();
    let scripts = steps
        .iter()
        .filter(|step| !step["name"].as_str().unwrap_or("Install").starts_with("Install"));
    let variables = "BRANCH=trunk RUNNER_TEMP=.git GITHUB_STEP_SUMMARY=.git/summary.md";
    scripts
        .map(|step| format!("{GH}\n{variables}\n{}", step["run"].as_str().unwrap()))
        .all(|script| run(project, "bash", &["-e", "-c", &script]).code == 0)
}

#[test]
fn a_green_run_commits_the_baseline_and_a_red_one_opens_a_pull_request_with_the_safe_repairs() {
    let site = Site::new("<a href=#>Save</a><button id=ship>Ship</button>");
    let project = repository(quick_project(&site));
    let source = "import { test } from '@playwright/test';
test('saves', async ({ page }) => { await page.goto('/'); await page.getByRole('link', { name: 'Save' }).click(); });
test('ships', async ({ page }) => { await page.goto('/'); await page.getByText('Ship').click(); });
";
    project.write("tests/flow.spec.ts", source);
    project.tenure(&["init", "--ci-heal"]).exits(0);
    for command in [
        "add .",
        "commit --message=Start",
        "init --bare .git/origin",
        "remote add origin .git/origin",
        "push origin HEAD:refs/heads/trunk",
    ] {
        git(&project, command);
    }
    assert!(run_workflow(&project, "record"));
    assert_has(
        &git(&project, "-C .git/origin show trunk:.tenure/baseline/tests/flow.spec.ts.json"),
        "Save",
    );

    site.page(
        "/",
        "<button>Save</button><button id=ship>$(touch owned) @all &lt;img src=x&gt;</button>",
    );
    assert!(run_workflow(&project, "heal"));
    assert_eq!(
        git(&project, "-C .git/origin show tenure/heal:tests/flow.spec.ts"),
        source.replace("'link'", "'button'")
    );
    assert_has(&project.read(".git/gh.log"), "pr create --head tenure/heal --base trunk");
    let description = project.read(".git/description.md");
    assert_has(&description, "## Heal 1 locator");
    assert_has(&description, "Waiting in `tenure review`");
    assert_lacks(
        &git(&project, "-C .git/origin ls-tree -r --name-only tenure/heal"),
        ".tenure/local",
    );
    assert!(!project.path("owned").exists());
}
