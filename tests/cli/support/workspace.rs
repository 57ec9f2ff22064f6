//! A throwaway Playwright project, and the commands that a user would run in it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Site, chromium, repository};

pub struct Workspace {
    folder: TempDir,
    pub origin: String,
    reset: String,
    variables: Vec<(String, String)>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    /// Standard output, then standard error.
    pub text: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let text = format!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
        Self { code: output.status.code().unwrap_or(-1), stdout, text }
    }
}

impl Run {
    /// Asserts the exit code, and returns all that was printed.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}", self.text);
        self.text
    }
}

impl Workspace {
    /// An empty folder.
    pub fn bare(site: &Site) -> Self {
        let folder = tempfile::Builder::new().prefix("project-").tempdir().unwrap();
        Self {
            folder,
            origin: site.origin.clone(),
            reset: site.reset_command(),
            variables: Vec::new(),
        }
    }

    pub fn new(site: &Site) -> Self {
        Self::with_playwright(site, "@playwright/test")
    }

    /// The oldest that tenure supports, unless `scripts/test-playwright-versions` names another.
    pub fn with_old_playwright(site: &Site) -> Self {
        let named = std::env::var("TENURE_TEST_PLAYWRIGHT");
        Self::with_playwright(site, named.as_deref().unwrap_or("playwright-test-1.39"))
    }

    pub fn playwright_version(&self) -> String {
        let package: Value =
            serde_json::from_str(&self.read("node_modules/@playwright/test/package.json")).unwrap();
        package["version"].as_str().unwrap().to_owned()
    }

    /// `package` is a Playwright under the repository's `node_modules`.
    pub fn with_playwright(site: &Site, package: &str) -> Self {
        let workspace = Self::bare(site);
        workspace.write("package.json", "{}");
        workspace.link(package, "@playwright/test");
        workspace.configure("", "");
        workspace
    }

    pub fn link(&self, package: &str, name: &str) {
        let (target, link) =
            (repository().join("node_modules").join(package), self.path("node_modules").join(name));
        assert!(target.exists(), "the tests need their npm packages; run scripts/setup");
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, link).unwrap();
        #[cfg(windows)]
        std::os::windows::fs::symlink_dir(target, link).unwrap();
    }

    /// Writes the config with further entries at its top and in its `use`.
    pub fn configure(&self, top: &str, options: &str) {
        let launch = "launchOptions: { executablePath: process.env.CHROME_PATH }";
        let config = format!(
            "export default {{ testDir: 'tests', use: {{ baseURL: '{}', {launch}, {options} }}, {top} }};",
            self.origin
        );
        self.write("playwright.config.ts", config);
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// Its tests are run under the faults, as they are by default.
    pub fn with_faults(mut self) -> Self {
        self.set("TENURE_NO_FAULTS", "0");
        self
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), content).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    pub fn test(&self) -> String {
        self.read("tests/flow.spec.ts")
    }

    pub fn spec(&self) -> String {
        self.read("specs/flow.md")
    }

    /// Every file but the packages and the recording.
    pub fn files(&self) -> Vec<String> {
        let walk = walkdir::WalkDir::new(self.folder.path()).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|entry| {
            entry.file_name() != "node_modules" && entry.file_name() != "flow" || entry.depth() > 1
        });
        let files = entries.flatten().filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                file.path()
                    .strip_prefix(self.folder.path())
                    .unwrap()
                    .to_string_lossy()
                    .replace('\\', "/")
            })
            .collect()
    }

    /// Stores `[tool, arguments]` pairs as the chain that [`Workspace::graduate`] reads.
    pub fn chain(&self, calls: Value) -> &Self {
        let step = |call: &Value| json!({ "tool": format!("browser_{}", call[0].as_str().unwrap()), "arguments": call[1] });
        let steps: Vec<Value> = calls.as_array().unwrap().iter().map(step).collect();
        self.write("flow/chain.json", json!({ "name": "flow", "steps": steps }).to_string());
        self
    }

    /// Records a run with the newest Playwright MCP; see `agent.mjs` for the calls.
    pub fn record(&self, calls: Value) -> &Self {
        self.record_with("0.0.86", &[], calls)
    }

    pub fn record_with(&self, version: &str, options: &[&str], calls: Value) -> &Self {
        let mut agent = self.command(Path::new("node"));
        agent
            .arg(repository().join("tests/cli/support/agent.mjs"))
            .arg(version)
            .arg(self.path("flow"))
            .args(options);
        let mut agent = agent
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let calls =
            calls.to_string().replace(r#""url":"/"#, &format!(r#""url":"{}/"#, self.origin));
        agent.stdin.take().unwrap().write_all(calls.as_bytes()).unwrap();
        Run::from(agent.wait_with_output().unwrap()).exits(0);
        self
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("CHROME_PATH", chromium()).stdin(Stdio::null());
        start_node_quickly(&mut command);
        // Only the tests of the proof itself need its further runs.
        command.env("TENURE_REPEAT", "1").env("TENURE_NO_FAULTS", "1");
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn tenure_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(Path::new(env!("CARGO_BIN_EXE_tenure")));
        command.args(arguments);
        command
    }

    pub fn tenure(&self, arguments: &[&str]) -> Run {
        self.tenure_command(arguments).output().unwrap().into()
    }

    /// Graduates the chain or run stored last, with a reset.
    pub fn graduate(&self, arguments: &[&str]) -> Run {
        let recording =
            if self.path("flow/chain.json").exists() { "flow/chain.json" } else { "flow" };
        self.graduate_file(recording, arguments)
    }

    pub fn graduate_file(&self, recording: &str, arguments: &[&str]) -> Run {
        let run = self.tenure(
            &[&["graduate", recording, "--reset", &self.reset, "--timeout", "4"], arguments]
                .concat(),
        );
        if run.code == 0 {
            self.tenure(&["check", "--quiet"]).exits(0);
        }
        run
    }

    /// Generates from these specs, with a reset.
    pub fn generate(&self, arguments: &[&str]) -> Run {
        self.tenure(&[&["generate", "--reset", &self.reset, "--timeout", "2"], arguments].concat())
    }

    /// The graduated spec alone gives the graduated test again.
    #[track_caller]
    pub fn assert_regenerates(&self) {
        let test = self.test();
        std::fs::remove_file(self.path("tests/flow.spec.ts")).unwrap();
        std::fs::remove_dir_all(self.path(".tenure")).unwrap();
        self.generate(&["specs/flow.md"]).exits(0);
        assert_eq!(self.test(), test, "{}", self.spec());
    }

    /// The project's tests have no finding under `check`, `tsc --strict` or eslint-plugin-playwright.
    #[track_caller]
    pub fn assert_lint_free(&self) {
        self.tenure(&["check", "--deny-warnings"]).exits(0);
        self.link("@types/node", "@types/node");
        let tool = |name: &str, arguments: &[&str]| {
            let mut node = self.command(Path::new("node"));
            Run::from(
                node.arg(repository().join("node_modules").join(name))
                    .args(arguments)
                    .arg("tests/flow.spec.ts")
                    .output()
                    .unwrap(),
            )
            .exits(0)
        };
        tool(
            "typescript/bin/tsc",
            &[
                "--strict",
                "--noEmit",
                "--skipLibCheck",
                "--target",
                "es2022",
                "--module",
                "nodenext",
            ],
        );
        tool(
            "eslint/bin/eslint.js",
            &[
                "--max-warnings",
                "0",
                "--config",
                repository().join("eslint.config.mjs").to_str().unwrap(),
            ],
        );
    }

    /// The project's tests under plain Playwright, with no tenure involved.
    pub fn playwright(&self) -> Run {
        let mut node = self.command(Path::new("node"));
        node.args(["node_modules/@playwright/test/cli.js", "test", "--reporter=line"])
            .output()
            .unwrap()
            .into()
    }

    #[track_caller]
    pub fn assert_nothing_written(&self) {
        let is_output = |file: &&String| {
            file.starts_with("specs/") || file.starts_with("tests/") || file.starts_with(".tenure-")
        };
        assert_eq!(self.files().iter().find(is_output), None);
    }
}

/// The tests start thousands of Node processes, and most of each one's time is its start.
fn start_node_quickly(command: &mut Command) {
    let preload = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/support/compile-cache.cjs");
    command.env("NODE_OPTIONS", format!("--require {preload:?}"));
    command.env("TEST_COMPILE_CACHE", env!("CARGO_TARGET_TMPDIR"));
    // Every process would parse them, and only npm leaves the machine.
    if let Some(certificates) = std::env::var_os("NODE_EXTRA_CA_CERTS") {
        command.env_remove("NODE_EXTRA_CA_CERTS").env("npm_config_cafile", certificates);
    }
}
