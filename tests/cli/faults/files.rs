use std::io::Write;

use crate::support::{Site, Workspace, assert_has};

/// `check --fix` rewrites its one locator, and needs no browser to.
fn fixable(padding: usize) -> String {
    let test = "import { expect, test } from '@playwright/test';\ntest('a', async ({ page }) => { await expect(page.locator('[data-testid=saved]')).toBeVisible(); });\n";
    test.to_owned() + &"// padding\n".repeat(padding)
}

fn fixed(padding: usize) -> String {
    fixable(padding).replace("locator('[data-testid=saved]')", "getByTestId('saved')")
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_a_read_only_file_loses_nothing_and_a_link_stays_a_link() {
    use std::os::unix::fs::PermissionsExt;

    let project = Workspace::new(&Site::new(""));
    project.write("tests/flow.spec.ts", fixable(1000));
    // To a process, a limit on the size of its files is a disk that fills up halfway through.
    let mut cramped = project.command("sh".as_ref());
    cramped.args([
        "-c",
        "trap '' XFSZ; ulimit -f 4; exec \"$0\" check --fix",
        env!("CARGO_BIN_EXE_tenure"),
    ]);
    assert_has(&crate::support::Run::from(cramped.output().unwrap()).exits(2), "cannot write");
    assert_eq!(
        (project.test(), project.path("tests").read_dir().unwrap().count()),
        (fixable(1000), 1)
    );

    let set_mode = |file, mode| {
        std::fs::set_permissions(project.path(file), PermissionsExt::from_mode(mode)).unwrap()
    };
    set_mode("tests/flow.spec.ts", 0o444);
    assert_has(&project.tenure(&["check", "--fix"]).exits(2), "flow.spec.ts: it is read-only");
    assert_eq!(project.test(), fixable(1000));

    set_mode("tests/flow.spec.ts", 0o750);
    std::fs::rename(project.path("tests/flow.spec.ts"), project.path("real.ts")).unwrap();
    std::os::unix::fs::symlink("../real.ts", project.path("tests/flow.spec.ts")).unwrap();
    std::os::unix::fs::symlink("..", project.path("tests/loop")).unwrap();
    project.tenure(&["check", "--fix", "tests/flow.spec.ts", "tests"]).exits(0);
    assert!(project.path("tests/flow.spec.ts").is_symlink());
    assert_eq!(project.read("real.ts"), fixed(1000));
    assert_eq!(project.path("real.ts").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_kill_between_writes_leaves_each_file_old_or_new() {
    let project = Workspace::new(&Site::new(""));
    let names: Vec<String> = (10..50).map(|number| format!("tests/{number}.spec.ts")).collect();
    names.iter().for_each(|name| project.write(name, fixable(5000)));
    let mut tenure = project
        .tenure_command(&["check", "--fix"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let length = fixable(5000).len() as u64;
    let has_begun =
        || names.iter().any(|name| project.path(name).metadata().unwrap().len() != length);
    while !has_begun() && tenure.try_wait().unwrap().is_none() {}
    tenure.kill().and_then(|()| tenure.wait()).unwrap();
    assert!(has_begun());
    assert!(names.iter().all(|name| [fixable(5000), fixed(5000)].contains(&project.read(name))));
    project.tenure(&["check", "--fix"]).exits(0);
    assert!(names.iter().all(|name| project.read(name) == fixed(5000)));
}

#[test]
fn a_stored_file_that_is_corrupt_conflicted_or_newer_is_named_and_kept() {
    let site = Site::new("");
    let project = Workspace::new(&site);
    project.write("tests/flow.spec.ts", fixable(0));
    project.write("specs/flow.md", "1. Open /");
    let deep = format!("{{\"version\": 1, \"locators\": {}", "[".repeat(100_000));
    for (file, command) in [
        ("baseline/tests/flow.spec.ts.json", &["heal"][..]),
        ("accepted/1.json", &["heal"]),
        ("rejected/1.json", &["heal"]),
        ("local/pending/1.json", &["review"]),
        ("graduated/flow.json", &["generate", "--check"]),
        ("shards/heal-1-of-1.json", &["merge"]),
        ("known/tests/flow.spec.ts.json", &["check"]),
        ("history/flow/1.json", &["status"]),
    ] {
        let file = format!(".tenure/{file}");
        for (content, problem) in [
            ("{\"version\": 1, ", "truncated"),
            ("{\n<<<<<<< ours\n", ".json:2: it has a merge conflict"),
            ("{\"version\": 9}", "newer"),
            (&deep, "JSON"),
        ] {
            project.write(&file, content);
            let run = project.tenure(command);
            assert!(
                run.code > 0 && run.text.contains(&file) && run.text.contains(problem),
                "{file}: {}",
                run.text
            );
            if command == ["heal"] {
                assert_eq!(run.exits(2).contains("Upgrade tenure"), problem == "newer");
            }
            assert_eq!(project.read(&file), content);
        }
        std::fs::remove_dir_all(project.path(".tenure")).unwrap();
    }
    assert_eq!(site.requests(), 0);
}

#[test]
fn a_zip_bomb_and_deep_nesting_are_refused() {
    let project = Workspace::new(&Site::new(""));
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("0.trace", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&[b' '; 1 << 16]).unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    // Making 4 GB takes minutes. This is the size that such an entry's directory record would state.
    let record = bytes.windows(4).rposition(|magic| magic == b"PK\x01\x02").unwrap();
    bytes[record + 24..record + 28].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    project.write("trace.zip", bytes);
    assert_has(&project.tenure(&["graduate", "trace.zip"]).exits(2), "more than 256 MB");

    let deep = "[".repeat(200_000);
    project.write("chain.json", format!("[{{\"tool\": \"browser_click\", \"arguments\": {deep}"));
    assert_has(&project.tenure(&["replay", "chain.json"]).exits(2), "nested more than 128 levels");
    project.write("tests/flow.spec.ts", format!("{}const x = {deep}", fixed(0)));
    assert_has(&project.tenure(&["check"]).exits(1), "500");
    project.write("specs/flow.md", "1. Open /");
    project.write("specs/waits.yaml", format!("a: {deep}"));
    assert_has(&project.tenure(&["generate", "--check"]).exits(2), "waits.yaml");
}
