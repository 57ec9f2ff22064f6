//! A tiny shop with a Playwright project, and the way of files between it and the golden folder.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::compare::differences;
use crate::support::{Run, Site, Workspace, repository};

const SHOP: &str = "<h1>Orders</h1><p id=total>3 items</p>\
    <p><input id=title aria-label=Title><input type=password aria-label=Password></p>\
    <p><button name=ship onclick=hit('ship')>Dispatch</button></p>\
    <p><button onclick=hit('enter')>Sign in</button></p>\
    <p><button id=close onclick=hit('close')>Delete account</button></p>";

/// What golden files have in place of the site's origin.
const ORIGIN: &str = "http://app.test";

/// The binary that is to write the golden files, if they are being made.
fn maker() -> Option<PathBuf> {
    std::env::var_os("TENURE_GOLDEN_FROM").map(PathBuf::from)
}

fn golden_path(name: &str) -> PathBuf {
    repository().join("tests/golden/v1").join(name)
}

fn read_golden(name: &str) -> String {
    std::fs::read_to_string(golden_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The golden file's text. If they are being made, `today` is written to it first.
pub fn golden(name: &str, today: &str) -> String {
    if maker().is_some() {
        std::fs::create_dir_all(golden_path(name).parent().unwrap()).unwrap();
        std::fs::write(golden_path(name), today).unwrap();
    }
    read_golden(name)
}

pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub struct Project {
    pub site: Site,
    pub workspace: Workspace,
}

impl Project {
    pub fn new() -> Self {
        let site = Site::new(SHOP);
        let mut workspace = Workspace::new(&site);
        workspace.configure("workers: 1", "actionTimeout: 2000");
        workspace.set("SHOP_PASSWORD", "made-up-9");
        Self { site, workspace }
    }

    /// With the `tenure.toml` that has every setting, and the files that it names.
    pub fn with_settings() -> Self {
        let project = Self::new();
        project.inputs(&["tenure.toml"]);
        project.workspace.write("state.json", r#"{ "cookies": [], "origins": [] }"#);
        project.workspace.write("own-templates/.keep", "");
        project
    }

    /// Only a baseline or an accepted repair can tell that "Send out" is "Dispatch".
    pub fn redesign(&self) {
        self.site.page("/", &SHOP.replace("Dispatch", "Send out").replace("Sign in", "Log in"));
    }

    /// `line` is the arguments, parted by spaces.
    pub fn tenure(&self, line: &str) -> Run {
        let binary = maker().unwrap_or(env!("CARGO_BIN_EXE_tenure").into());
        self.workspace.command(&binary).args(line.split_whitespace()).output().unwrap().into()
    }

    /// Copies a golden file to `path` in the project.
    pub fn restore(&self, name: &str, path: &str) {
        self.workspace.write(path, read_golden(name).replace(ORIGIN, &self.site.origin));
    }

    pub fn restore_folder(&self, name: &str, path: &str) {
        for file in names_in(&golden_path(name)) {
            self.restore(&format!("{name}/{file}"), &format!("{path}/{file}"));
        }
    }

    /// Copies these inputs to the project's root as they are, since a run's id is their digest.
    /// Only `tenure.toml` gets the site's origin.
    pub fn inputs(&self, files: &[&str]) {
        for file in files {
            let name = format!("inputs/{file}");
            match *file {
                "tenure.toml" => self.restore(&name, file),
                _ => self.workspace.write(file, read_golden(&name)),
            }
        }
    }

    /// Runs a command with `--format json`, and holds it against `reports/NAME.json`.
    #[track_caller]
    pub fn assert_report(&self, name: &str, line: &str) -> Value {
        self.assert_output(name, &format!("{line} --format json"))
    }

    /// The same for a command line that names its own format.
    #[track_caller]
    pub fn assert_output(&self, name: &str, line: &str) -> Value {
        let run = self.tenure(line);
        assert!(!run.stdout.is_empty(), "{}", run.text);
        let output = parse(&run.stdout);
        let today = json!({ "command": line, "exit_code": run.code, "output": output });
        self.assert_matches(&format!("reports/{name}.json"), &format!("{today:#}\n"));
        output
    }

    #[track_caller]
    pub fn assert_file(&self, name: &str, path: &str) {
        self.assert_matches(name, &self.workspace.read(path));
    }

    /// The folder has the same files as the golden one, under the same names.
    #[track_caller]
    pub fn assert_folder(&self, name: &str, path: &str) {
        let files = self.names_in(path);
        for file in &files {
            self.assert_file(&format!("{name}/{file}"), &format!("{path}/{file}"));
        }
        assert_eq!(files, names_in(&golden_path(name)));
    }

    pub fn names_in(&self, path: &str) -> Vec<String> {
        names_in(&self.workspace.path(path))
    }

    /// JSON goes through [`differences`]. Any other text must be the same.
    #[track_caller]
    pub fn assert_matches(&self, name: &str, today: &str) {
        let root = dunce::canonicalize(self.workspace.path("")).unwrap();
        let today =
            today.replace(&self.site.origin, ORIGIN).replace(root.to_str().unwrap(), "/project");
        let golden = golden(name, &today);
        if name.ends_with(".json") {
            let found = differences(&parse(&golden), &parse(&today));
            assert!(found.is_empty(), "{name}:\n{}\n\ntoday:\n{today}", found.join("\n"));
        } else {
            assert_eq!(today, golden, "{name}");
        }
    }
}
