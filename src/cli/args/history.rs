//! The flags of the commands that write and read the run history.

use std::path::PathBuf;

use clap::Args;

use super::OracleArguments;

#[derive(Debug, Default, Args)]
pub struct HistoryArguments {
    /// The run history's folder [default: .tenure/history]
    #[arg(long, value_name = "DIR", env = "TENURE_HISTORY")]
    pub history: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct IngestArguments {
    /// Recordings, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// The flow that these runs belong to [default: from each recording or its path]
    #[arg(long, visible_alias = "flow")]
    pub name: Option<String>,

    /// When the run began, as a date or an ISO 8601 time [default: the recording's, or the file's]
    #[arg(long)]
    pub time: Option<String>,

    /// What the agent was asked to do
    #[arg(long, value_name = "TEXT", visible_alias = "prompt")]
    pub goal: Option<String>,

    /// The model that ran it
    #[arg(long)]
    pub model: Option<String>,

    /// The URL at which the agent started
    #[arg(long, value_name = "URL")]
    pub start_url: Option<String>,

    /// How long it took
    #[arg(long, value_name = "SECONDS")]
    pub duration: Option<f64>,

    /// How many tokens it used
    #[arg(long, value_name = "COUNT")]
    pub tokens: Option<u64>,

    #[command(flatten)]
    pub history: HistoryArguments,

    #[command(flatten)]
    pub oracle: OracleArguments,
}

#[derive(Debug, Args)]
pub struct CaptureArguments {
    /// The flow that the run belongs to [default: captured]
    #[arg(long, visible_alias = "flow", value_name = "FLOW")]
    pub name: Option<String>,

    /// What the agent was asked to do
    #[arg(long, value_name = "TEXT")]
    pub goal: Option<String>,

    /// The model that drives it
    #[arg(long)]
    pub model: Option<String>,

    /// Show the browser while the command runs
    #[arg(long)]
    pub headed: bool,

    /// The page to open for a person [default: the Playwright config's baseURL]
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    pub start_url: Option<String>,

    #[command(flatten)]
    pub history: HistoryArguments,

    #[command(flatten)]
    pub oracle: OracleArguments,

    /// The agent. It gets the browser's address in TENURE_CDP_URL, and in place of {cdp}. Without
    /// one, the browser opens for you
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

#[derive(Debug, Args)]
pub struct ExcuseArguments {
    /// A failed run's id, or a flow for its latest failure
    pub run: String,

    /// Why the failure was not the flow's
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    pub why: Option<String>,

    /// Count the failure again
    #[arg(long, conflicts_with = "why")]
    pub undo: bool,

    #[command(flatten)]
    pub history: HistoryArguments,
}

#[derive(Debug, Args)]
pub struct StatusArguments {
    /// The flows to show [default: all]
    #[arg(value_name = "FLOW")]
    pub flows: Vec<String>,

    #[command(flatten)]
    pub history: HistoryArguments,
}

#[derive(Debug, Args)]
pub struct GateArguments {
    /// The gate's config: run ID, target, build ID, budgets and oracle
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,

    /// What the agent reported
    #[arg(long, value_name = "FILE")]
    pub agent_result: PathBuf,

    /// Where to write the verdict
    #[arg(long, value_name = "FILE")]
    pub output: PathBuf,

    /// A file with GOAL, START, SUCCESS and NEGATIVE parts
    #[arg(long, value_name = "FILE")]
    pub goal: Option<PathBuf>,

    /// The agent's recording, so that the history has the run's steps
    #[arg(long, value_name = "PATH")]
    pub recording: Option<PathBuf>,

    /// The flow of this run [default: from the config, or the name of the goal or config file]
    #[arg(long, visible_alias = "flow")]
    pub name: Option<String>,

    /// How long the agent's command may take
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    pub time_budget: f64,

    #[command(flatten)]
    pub history: HistoryArguments,

    /// The agent's command, if the gate is to start it. It is run once
    #[arg(last = true, value_name = "COMMAND")]
    pub agent: Vec<String>,
}

#[derive(Debug, Args)]
pub struct ReportArguments {
    /// The file to write
    #[arg(long, short, value_name = "FILE", default_value = "tenure-report.html")]
    pub output: PathBuf,

    #[command(flatten)]
    pub history: HistoryArguments,
}
