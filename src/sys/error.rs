//! Every way a command can end without success: what happened, and what to do next.

use std::path::{Path, PathBuf};

use tenure_core::refusal::Refusal;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("cannot {verb} {}: {source}", path.display())]
    File { verb: &'static str, path: PathBuf, source: std::io::Error },
    #[error("{}: {problem}", place(path, *line))]
    Input { path: PathBuf, line: Option<usize>, problem: String, fix: &'static str },
    #[error("the flow reads the environment variable {0}, which is not set")]
    UnsetVariable(String),
    #[error("the recording was made on {0}, and a replay would really submit and delete there")]
    RemoteOrigin(String),
    #[error("the app's address is unknown: the flow has only relative URLs")]
    NoOrigin,
    #[error("the app at {origin} is not reachable: {cause}")]
    Unreachable { origin: String, cause: String },
    #[error("the app at {0} stopped answering during the run")]
    AppStopped(String),
    #[error("every test failed on the network: nothing answers at {0}")]
    SuiteUnreachable(String),
    #[error("there is no Playwright project in {} or above it", .0.display())]
    NoSuite(PathBuf),
    #[error("found no Playwright tests in {0}")]
    NoTests(String),
    #[error("git failed: {0}")]
    Git(String),
    #[error("no browser: {0}")]
    NoBrowser(String),
    #[error("the browser failed: {0}")]
    Browser(String),
    #[error("the browser stopped during the run: {0}")]
    BrowserStopped(String),
    #[error("{0} was not found on PATH")]
    NoNode(&'static str),
    #[error("could not install Playwright:\n{0}")]
    Install(String),
    #[error("{0}")]
    Playwright(String),
    #[error("Playwright {version} is not supported; tenure supports {supported}\n  {reason}")]
    UnsupportedPlaywright { version: String, supported: String, reason: String },
    #[error("the --reset command failed:\n{0}")]
    Reset(String),
    #[error("interrupted")]
    Interrupted,
    #[error("{}", .0.reason)]
    Refused(Box<Refusal>),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

impl Error {
    /// For `map_err` on a file operation.
    pub fn file(verb: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { verb, path: path.to_owned(), source }
    }

    pub fn input(
        path: &Path,
        line: Option<usize>,
        problem: impl Into<String>,
        fix: &'static str,
    ) -> Self {
        Self::Input { path: path.to_owned(), line, problem: problem.into(), fix }
    }

    pub fn unsupported_format(path: &Path, version: impl std::fmt::Display) -> Self {
        Self::input(
            path,
            None,
            format!("format {version} is newer than this tenure reads"),
            "Upgrade tenure.",
        )
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused(_) => 1,
            Self::Interrupted => 130,
            _ => 2,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Usage(_) | Self::UnsetVariable(_) | Self::RemoteOrigin(_) | Self::NoOrigin => {
                "usage"
            }
            Self::File { .. } => "file",
            Self::Input { .. } => "input",
            Self::Unreachable { .. } | Self::AppStopped(_) | Self::SuiteUnreachable(_) => {
                "unreachable"
            }
            Self::NoSuite(_) | Self::NoTests(_) => "usage",
            Self::Git(_) => "git",
            Self::NoBrowser(_) | Self::Browser(_) | Self::BrowserStopped(_) => "browser",
            Self::NoNode(_)
            | Self::Install(_)
            | Self::Playwright(_)
            | Self::UnsupportedPlaywright { .. } => "playwright",
            Self::Reset(_) => "reset",
            Self::Interrupted => "interrupted",
            Self::Refused(refusal) => refusal.kind,
        }
    }

    pub fn next_step(&self) -> String {
        let step = match self {
            Self::Usage(_) => "See `tenure help`.",
            Self::SuiteUnreachable(_) => "Start the app, or check the config's baseURL.",
            Self::NoSuite(_) => "Run tenure beside playwright.config.ts, or add -- --config FILE.",
            Self::NoTests(_) => {
                "Name the folder that has them. Files that git ignores are not searched."
            }
            Self::Git(_) => "Check that `git status` works in this folder.",
            Self::File { .. } => "Check the path, its permissions and the free space.",
            Self::Input { fix, .. } => fix,
            Self::UnsetVariable(name) => return format!("Set {name} and run again."),
            Self::RemoteOrigin(origin) => {
                return format!(
                    "Pass --base-url with a test server, or --base-url {origin} to confirm."
                );
            }
            Self::NoOrigin => "Pass --base-url, or set baseURL in the Playwright config.",
            Self::Unreachable { .. } => {
                "Start the app, or pass --base-url with the address it runs at."
            }
            Self::NoBrowser(_) | Self::Browser(_) => {
                "Run `npx playwright install --with-deps chromium`, or set CHROME_PATH to a \
                    working Chrome or Chromium."
            }
            Self::AppStopped(_) => "Look in the app's log for the cause, start it, and run again.",
            Self::BrowserStopped(_) => "Run again. If it recurs, check the machine's free memory.",
            Self::NoNode(_) => "Install Node.js 20 or later, which Playwright needs.",
            Self::Install(_) => {
                "Run `npm install --save-dev @playwright/test` in the project, then run again."
            }
            Self::Playwright(_) => "Check that `npx playwright test --list` works in the project.",
            Self::UnsupportedPlaywright { supported, .. } => {
                return format!("Install a Playwright from {supported}, or upgrade tenure.");
            }
            Self::Reset(_) => "Run the command by hand until it exits with 0.",
            Self::Interrupted => "Run again when you are ready.",
            Self::Refused(refusal) => &refusal.next_step,
        };
        step.to_owned()
    }
}

fn place(path: &Path, line: Option<usize>) -> String {
    line.map_or_else(|| path.display().to_string(), |line| format!("{}:{line}", path.display()))
}
