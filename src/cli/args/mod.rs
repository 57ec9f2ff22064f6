//! The command-line arguments. `settings` turns them into validated options.

mod agents;
mod history;

use std::path::PathBuf;

pub use agents::{GenerateArguments, McpArguments, ModelArguments, Provider};
use clap::{Args, Parser, Subcommand, ValueEnum};
pub use history::{
    CaptureArguments, ExcuseArguments, GateArguments, HistoryArguments, IngestArguments,
    ReportArguments, StatusArguments,
};

/// Turns a browser agent's run into a proven Playwright test, and heals suites whose locators broke.
#[derive(Debug, Parser)]
#[command(
    name = "tenure",
    version,
    after_help = "Exit codes: 0 done, 1 needs attention, 2 could not run."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// How to print results; sarif and github are for `check`, markdown for `heal` and `merge`
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,

    /// Log each phase, wait, request and matching decision on standard error [env: TENURE_LOG]
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Replay a recording, then write specs/NAME.md and a proven tests/NAME.spec.ts
    Graduate(Box<GraduateArguments>),
    /// Turn Markdown specs into proven tests
    Generate(Box<GenerateArguments>),
    /// Run a chain with no model
    Replay(Box<ReplayArguments>),
    /// Run the suite or a chain, and store what each locator points at while it is green
    Record(Box<RecordArguments>),
    /// Find broken locators, prove repairs and show them as a diff
    Heal(Box<HealArguments>),
    /// Combine the results of `record --shard` or `heal --shard`
    Merge(MergeArguments),
    /// Accept or reject the repairs that are pending
    Review(ReviewArguments),
    /// Find broken and brittle locators in the source, with no browser
    Check(CheckArguments),
    /// List every locator in specs, page objects and helpers
    Locators(LocatorsArguments),
    /// Record what any agent does in a browser, and add the run to the history
    Capture(Box<CaptureArguments>),
    /// Add recorded runs to the history
    Ingest(Box<IngestArguments>),
    /// Show which flows are stable enough to graduate
    Status(StatusArguments),
    /// Set aside a failed run that was not the flow's fault
    Excuse(ExcuseArguments),
    /// Judge an agent's run by independent evidence, for CI
    Gate(Box<GateArguments>),
    /// Write a dashboard of flows and heals as one HTML file
    Report(ReportArguments),
    /// Run an MCP server for coding agents on standard input and output
    Mcp(Box<McpArguments>),
    /// Write tenure.toml and ignore rules, and optionally a pre-commit hook and a CI workflow
    Init(InitArguments),
    /// Check Node, Playwright, the browser, the settings and the stored files for problems
    Doctor(DoctorArguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Try tenure on a built-in shop: graduate a run, redesign the shop, heal the test
    Demo(DemoArguments),
}

#[derive(Debug, Args)]
pub struct GraduateArguments {
    /// A recording or its folder, or a flow of the history [default: every flow that is ready]
    #[arg(value_name = "RECORDING|FLOW")]
    pub recordings: Vec<PathBuf>,

    /// Graduate a flow of the history that has not met the stability rule
    #[arg(long, requires = "recordings")]
    pub unripe: bool,

    #[command(flatten)]
    pub history: HistoryArguments,

    /// The name of the files to write [default: the chain's name, or the recording's]
    #[arg(long)]
    pub name: Option<String>,

    #[command(flatten)]
    pub flow: FlowArguments,

    /// If the run has no check, use the oracle that tenure proposes without asking
    #[arg(long, help_heading = "Oracle")]
    pub accept_derived: bool,

    #[command(flatten)]
    pub proof: ProofArguments,

    /// Start the test from a stored sign-in: the project's own, or that of a new setup project
    #[arg(long)]
    pub share_sign_in: bool,

    /// Overwrite a spec or test that was edited by hand
    #[arg(long)]
    pub force: bool,

    /// A folder with your own spec.md.jinja or test.spec.ts.jinja [default: .tenure/templates]
    #[arg(long, value_name = "DIR", env = "TENURE_TEMPLATES")]
    pub templates: Option<PathBuf>,
}

/// The flags of the commands that write tests.
#[derive(Debug, Args)]
pub struct ProofArguments {
    /// How many times the test must pass; from 2 up, once is on a slowed browser [default: 3]
    #[arg(long, value_name = "N", env = "TENURE_REPEAT")]
    pub repeat: Option<String>,

    /// Write the test without seeing it fail under a failed write and without its last action
    #[arg(long, env = "TENURE_NO_FAULTS", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_faults: bool,

    /// Add the time to this typed value, so that it differs on each run (repeatable)
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub unique: Vec<String>,
}

impl ProofArguments {
    pub fn from_environment() -> Self {
        #[derive(Parser)]
        struct NoFlags {
            #[command(flatten)]
            proof: ProofArguments,
        }
        NoFlags::parse_from(["tenure"]).proof
    }
}

/// The flags of every command that runs a flow. A suite uses only `--reset` and `PLAYWRIGHT_ARGS`.
#[derive(Clone, Debug, Args)]
pub struct FlowArguments {
    /// Where the app runs; replaces a flow's recorded origin [default: the config's baseURL]
    #[arg(long, value_name = "URL", env = "TENURE_BASE_URL", hide_env_values = true)]
    pub base_url: Option<String>,

    /// A shell command that restores the app's data; runs before every replay and test run
    #[arg(long, value_name = "CMD", env = "TENURE_RESET", hide_env_values = true)]
    pub reset: Option<String>,

    /// Run flows in this browser, given by its DevTools address, instead of starting one
    #[arg(long, value_name = "URL", env = "TENURE_CDP", hide_env_values = true)]
    pub cdp: Option<String>,

    /// Start a flow signed in, from a file saved by Playwright's storageState()
    #[arg(long, value_name = "FILE", env = "TENURE_STORAGE_STATE")]
    pub storage_state: Option<PathBuf>,

    /// Let a flow pass through this origin too, as for single sign-on (repeatable)
    #[arg(long, value_name = "URL", env = "TENURE_ALLOW_ORIGINS", value_delimiter = ',')]
    pub allow_origin: Vec<String>,

    /// How long a replayed step waits for its element on an idle page [default: 10]
    #[arg(long, value_name = "SECONDS", env = "TENURE_TIMEOUT")]
    pub timeout: Option<String>,

    #[command(flatten)]
    pub oracle: OracleArguments,

    /// Arguments for `playwright test`, such as --project, --grep or --config
    #[arg(last = true, value_name = "PLAYWRIGHT_ARGS")]
    pub playwright: Vec<String>,
}

#[derive(Clone, Debug, Default, Args)]
pub struct OracleArguments {
    /// Text that the last page must show (repeatable)
    #[arg(long, value_name = "TEXT", help_heading = "Oracle", allow_hyphen_values = true)]
    pub expect_text: Vec<String>,

    /// A part of the last page's URL, or a glob or regular expression for it (repeatable)
    #[arg(long, value_name = "URL", help_heading = "Oracle")]
    pub expect_url: Vec<String>,

    /// Text that the last page must not show (repeatable)
    #[arg(long, value_name = "TEXT", help_heading = "Oracle", allow_hyphen_values = true)]
    pub forbid_text: Vec<String>,

    /// What the last page's URL must not contain or match (repeatable)
    #[arg(long, value_name = "URL", help_heading = "Oracle")]
    pub forbid_url: Vec<String>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Chains")]
pub struct ChainArguments {
    /// A shell command to run after a chain has failed
    #[arg(long, value_name = "CMD", env = "TENURE_ON_FAILURE", hide_env_values = true)]
    pub on_failure: Option<String>,

    /// After three failed runs of a chain in a row, skip it for the rest of the day
    #[arg(long)]
    pub unattended: bool,

    /// Save a screenshot of each element before it is clicked
    #[arg(long)]
    pub crops: bool,
}

#[derive(Debug, Args)]
pub struct ReplayArguments {
    /// A JSON file of Playwright MCP tool calls
    #[arg(required = true, value_name = "CHAIN")]
    pub chains: Vec<PathBuf>,

    #[command(flatten)]
    pub history: HistoryArguments,

    #[command(flatten)]
    pub flow: FlowArguments,

    #[command(flatten)]
    pub chain: ChainArguments,
}

#[derive(Debug, Args)]
pub struct SuiteArguments {
    /// Chains, or filters for test files as for `playwright test`
    #[arg(value_name = "FILTER|CHAIN")]
    pub filters: Vec<String>,

    /// Run one shard of the suite, like Playwright's --shard, and save the result for `merge`
    #[arg(long, value_name = "INDEX/TOTAL")]
    pub shard: Option<String>,

    #[command(flatten)]
    pub flow: FlowArguments,
}

#[derive(Debug, Args)]
pub struct RecordArguments {
    /// Read the pages from these traces of a green run, or their folder, instead of running tests
    #[arg(long, value_name = "TRACE", num_args = 1.., conflicts_with = "filters")]
    pub from_trace: Vec<PathBuf>,

    #[command(flatten)]
    pub suite: SuiteArguments,
}

#[derive(Debug, Args)]
pub struct HealArguments {
    /// Write the safe, proven repairs to the source files or the chain
    #[arg(long)]
    pub write: bool,

    /// Stop at each break that is not safe, and ask for its element; add `-- --headed` to click it
    #[arg(long, conflicts_with = "shard")]
    pub interactive: bool,

    /// Also turn working CSS and XPath into role locators
    #[arg(long)]
    pub modernize: bool,

    /// Save each break as a file that replays without a browser, for a bug report or a test
    #[arg(long, value_name = "DIR")]
    pub dump_cases: Option<PathBuf>,

    #[command(flatten)]
    pub suite: SuiteArguments,

    #[command(flatten)]
    pub chain: ChainArguments,

    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Debug, Args)]
pub struct CheckArguments {
    /// Files or folders [default: the working folder, or with --staged the repository]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Check the staged files, and what the staged changes remove from the app
    #[arg(long)]
    pub staged: bool,

    /// Apply the fixes that do not change what a locator matches; with --staged, also follow the commit's renames
    #[arg(long)]
    pub fix: bool,

    /// Also run the affected tests, and report locators that match no element or too many
    #[arg(long)]
    pub live: bool,

    /// Accept all current findings, so that only new ones are reported
    #[arg(long, conflicts_with_all = ["staged", "live"])]
    pub accept: bool,

    /// Treat warnings as errors
    #[arg(long)]
    pub deny_warnings: bool,

    /// Show errors only
    #[arg(long, short)]
    pub quiet: bool,

    /// With --live, a shell command that restores the app's data before each test run
    #[arg(long, value_name = "CMD", env = "TENURE_RESET", hide_env_values = true)]
    pub reset: Option<String>,

    /// With --live, arguments for `playwright test`, such as --project or --config
    #[arg(last = true, value_name = "PLAYWRIGHT_ARGS", requires = "live")]
    pub playwright: Vec<String>,
}

#[derive(Debug, Args)]
pub struct LocatorsArguments {
    /// Files or folders [default: the working folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct InitArguments {
    /// Run `tenure check --staged` before each commit, in addition to any existing hook
    #[arg(long)]
    pub hook: bool,

    /// Write a GitHub Actions workflow that runs `tenure check`
    #[arg(long)]
    pub ci: bool,

    /// Write workflows that keep the baseline fresh, and open a pull request with repairs after a red run
    #[arg(long)]
    pub ci_heal: bool,

    /// Add the MCP server to .mcp.json, and write a skill that teaches a coding agent to use tenure
    #[arg(long)]
    pub agent: bool,
}

#[derive(Debug, Args)]
pub struct ReviewArguments {
    /// Write these repairs
    #[arg(long, value_name = "ID", num_args = 1..)]
    pub accept: Vec<String>,

    /// Write this repair with its Nth candidate in place of the first (repeatable)
    #[arg(long, value_names = ["ID", "N"], num_args = 2)]
    pub pick: Vec<String>,

    /// Show the pending repairs in a browser, with their pictures
    #[arg(long)]
    pub open: bool,

    /// Drop these repairs, and never offer them again
    #[arg(long, value_name = "ID", num_args = 1..)]
    pub reject: Vec<String>,

    /// Leave these repairs pending, whatever is decided for the rest
    #[arg(long, value_name = "ID", num_args = 1..)]
    pub skip: Vec<String>,

    /// Write every other repair that is safe and proven
    #[arg(long)]
    pub accept_proven: bool,

    /// Write every other repair and each first suggestion, proven or not
    #[arg(long, conflicts_with = "reject_all")]
    pub accept_all: bool,

    /// Reject every other repair
    #[arg(long)]
    pub reject_all: bool,

    /// --config FILE, if `heal` was given one
    #[arg(last = true, value_name = "PLAYWRIGHT_ARGS")]
    pub playwright: Vec<String>,
}

#[derive(Debug, Args)]
pub struct MergeArguments {
    /// The shards' result files, or folders that hold them [default: .tenure/shards]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Write the repairs that are proven together
    #[arg(long)]
    pub write: bool,

    /// A shell command that restores the app's data; runs before the proof
    #[arg(long, value_name = "CMD", env = "TENURE_RESET", hide_env_values = true)]
    pub reset: Option<String>,

    /// The same arguments for `playwright test` that the shards were run with
    #[arg(last = true, value_name = "PLAYWRIGHT_ARGS")]
    pub playwright: Vec<String>,
}

#[derive(Debug, Args)]
pub struct DoctorArguments {
    /// --config FILE, if the Playwright config is not found by default
    #[arg(last = true, value_name = "PLAYWRIGHT_ARGS")]
    pub playwright: Vec<String>,
}

#[derive(Debug, Args)]
pub struct DemoArguments {
    /// A new or empty folder to work in [default: a new one in the system's temporary folder]
    pub folder: Option<PathBuf>,
}
