//! `tenure init` and the recipes of the manual, under real `git commit` and the real hook managers.

use super::{commit, git, project, repository, run, spec};
use crate::support::{Workspace, assert_has};

#[track_caller]
fn assert_guards(project: &Workspace) {
    project.write("tests/flow.spec.ts", spec("page.getByRole('buton');"));
    assert_has(&commit(project).exits(1), "error[unknown-role]");
    project.write("tests/flow.spec.ts", spec("page.getByRole('button');"));
    commit(project).exits(0);
}

/// The block of the manual that starts with a comment naming this file.
fn recipe(file: &str) -> String {
    let manual =
        std::fs::read_to_string(crate::support::repository().join("docs/check.md")).unwrap();
    manual.split_once(&format!(" {file}\n")).unwrap().1.split("```").next().unwrap().to_owned()
}

#[test]
fn init_sets_up_once_and_keeps_what_is_there() {
    let project = repository(project());
    assert_has(
        &project.tenure(&["init", "--hook", "--ci"]).exits(0),
        "Created .git/hooks/pre-commit",
    );
    assert_eq!(project.read(".gitignore"), "node_modules\ntest-results/\n");
    assert_has(&project.read(".github/workflows/tenure.yml"), "tenure check");
    assert_guards(&project);
    project.write("tests/flow.spec.ts", spec("page.getByRole('lnik');"));
    assert_has(&run(&project, "git", &["commit", "-am", "Change"]).exits(1), "lnik");

    project.write("tenure.toml", "timeout = 3\n");
    let hook = project.read(".git/hooks/pre-commit");
    assert_eq!(project.tenure(&["init", "--hook", "--ci"]).exits(0).matches("Kept ").count(), 4);
    assert_eq!(
        (project.read("tenure.toml"), project.read(".git/hooks/pre-commit")),
        ("timeout = 3\n".to_owned(), hook)
    );
}

#[test]
fn a_hook_that_is_there_still_runs_and_can_still_refuse() {
    let shell = "#!/usr/bin/env bash\ntest -e veto && exit 1\nexit 0\n";
    let node = "#!/usr/bin/env node\nprocess.exit(Number(require('fs').existsSync('veto')));\n";
    for (folder, script) in [(".git/hooks", shell), (".git/hooks", node), ("hooks", shell)] {
        let (project, file) = (repository(project()), format!("{folder}/pre-commit"));
        project.write(&file, script);
        run(&project, "chmod", &["+x", &file]).exits(0);
        if folder == "hooks" {
            git(&project, "config core.hooksPath hooks");
        }
        project.tenure(&["init", "--hook"]).exits(0);
        assert_guards(&project);
        project.write("veto", "");
        commit(&project).exits(1);
    }
}

#[test]
fn hooks_that_other_repositories_share_are_left_alone() {
    let (project, shared) = (repository(project()), tempfile::tempdir().unwrap());
    run(
        &project,
        "git",
        &["config", "--global", "core.hooksPath", shared.path().to_str().unwrap()],
    )
    .exits(0);
    assert_has(&project.tenure(&["init", "--hook"]).exits(1), "Other repositories share");
    assert!(!shared.path().join("pre-commit").exists());
}

#[test]
fn the_pre_commit_framework_runs_the_shipped_hook_and_the_one_from_init() {
    let (hooks, project) = (repository(project()), repository(project()));
    hooks.write(
        ".pre-commit-hooks.yaml",
        std::fs::read(crate::support::repository().join(".pre-commit-hooks.yaml")).unwrap(),
    );
    commit(&hooks).exits(0);
    let config = recipe(".pre-commit-config.yaml")
        .replace("GIT_URL", hooks.path("").to_str().unwrap())
        .replace("REVISION", git(&hooks, "rev-parse HEAD").trim());
    project.write(
        ".pre-commit-config.yaml",
        config.replace("id: tenure-check", "id: tenure-check-system"),
    );
    run(&project, "pre-commit", &["install"]).exits(0);
    assert_guards(&project);

    project.write(
        ".pre-commit-config.yaml",
        "repos:\n-   repo: meta\n    hooks:\n    -   id: identity\n",
    );
    assert_has(&project.tenure(&["init", "--hook"]).exits(0), "Added to .pre-commit-config.yaml");
    assert_guards(&project);
}

#[test]
fn husky_and_lint_staged_run_it() {
    let project = repository(project());
    run(&project, "husky", &[]).exits(0);
    project.write(".husky/pre-commit", "echo earlier\n");
    project.tenure(&["init", "--hook"]).exits(0);
    assert_eq!(project.read(".husky/pre-commit"), "tenure check --staged || exit\necho earlier\n");
    assert_guards(&project);
    project.write(".husky/pre-commit", recipe(".husky/pre-commit"));
    assert_guards(&project);

    project.write(".husky/pre-commit", "lint-staged\n");
    project.write("lint-staged.config.mjs", recipe("lint-staged.config.mjs"));
    assert_guards(&project);
}

#[test]
fn lefthook_runs_it() {
    let project = repository(project());
    project.write("lefthook.yml", recipe("lefthook.yml"));
    run(&project, "lefthook", &["install"]).exits(0);
    assert_guards(&project);

    project.write("lefthook.yml", "pre-commit:\n  jobs:\n    - run: echo earlier\n");
    assert_has(&project.tenure(&["init", "--hook"]).exits(0), "Added to lefthook.yml");
    assert_guards(&project);
}
