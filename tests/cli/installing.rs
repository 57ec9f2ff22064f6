//! What a new user meets first: the npm package, completions and `doctor`.

use crate::healing::report;
use crate::support::{Run, Site, Workspace, assert_has, assert_lacks, repository};

#[test]
fn the_npm_package_installs_and_passes_everything_through() {
    let mut node = std::process::Command::new("node");
    node.arg("--test").arg(repository().join("npm/launcher.test.mjs"));
    Run::from(node.env("TENURE_BINARY", env!("CARGO_BIN_EXE_tenure")).output().unwrap()).exits(0);
}

#[cfg(unix)]
#[test]
fn bash_completes_and_a_hook_finds_the_packages_own_tenure() {
    let project = Workspace::new(&Site::new(""));
    project.write("tenure.bash", project.tenure(&["completions", "bash"]).stdout);
    let shell = |script: &str| {
        Run::from(project.command("bash".as_ref()).args(["-c", script]).output().unwrap()).exits(0)
    };
    let complete = "source tenure.bash; COMP_WORDS=(tenure heal --wr); COMP_CWORD=2; _tenure tenure --wr heal; echo $COMPREPLY";
    assert_eq!(shell(complete), "--write\n");

    shell(&format!(
        "git init -q; mkdir node_modules/.bin; ln -s '{}' node_modules/.bin/tenure",
        env!("CARGO_BIN_EXE_tenure")
    ));
    project.tenure(&["init", "--hook", "--ci", "--ci-heal"]).exits(0);
    for (name, command) in
        [("tenure", "check"), ("tenure-record", "record"), ("tenure-heal", "heal")]
    {
        let workflow = project.read(&format!(".github/workflows/{name}.yml"));
        assert_has(&workflow, &format!("npx --no-install tenure {command}"));
        assert_lacks(&workflow, "cargo");
    }
    assert_has(&project.read(".git/hooks/pre-commit"), "node_modules/.bin/tenure check --staged");
    shell(
        "git add package.json; git -c user.name=test -c user.email=test@example.com commit -qm first",
    );
}

#[test]
fn doctor_tries_each_part_and_names_what_is_broken() {
    let site = Site::new("");
    let mut project = Workspace::new(&site);
    let statuses = |project: &Workspace, code| {
        let report = report(project, &["doctor"], code);
        report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| format!("{} {}", each["subject"], each["status"]).replace('"', ""))
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(
        statuses(&project, 0),
        "settings ok, stored files ok, node ok, playwright ok, app ok, browser ok, selectors ok"
    );
    project.write("tenure.toml", "rest = 'x'");
    project.write(".tenure/rejected/1.json", "<<<<<<< ours");
    project.set("CHROME_PATH", "/no/such/browser");
    assert_eq!(
        statuses(&project, 1),
        "settings error, stored files error, node ok, playwright ok, app ok, browser error"
    );
}
