//! The flags of `generate` and `mcp`, and the flags that configure a model.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{FlowArguments, ProofArguments};

#[derive(Debug, Args)]
pub struct GenerateArguments {
    /// Markdown specs, or folders of them [default: those in specs/ that have changed]
    #[arg(value_name = "SPEC.md")]
    pub specs: Vec<PathBuf>,

    /// Write nothing, start no browser, and fail if a spec and its test have drifted apart
    #[arg(long, conflicts_with = "force")]
    pub check: bool,

    /// Start no browser, and list the lines that cannot be read; with --verbose, how every line is read
    #[arg(long, conflicts_with_all = ["force", "check"])]
    pub lint: bool,

    /// Overwrite a test that was edited by hand
    #[arg(long)]
    pub force: bool,

    /// A folder with your own test.spec.ts.jinja [default: .tenure/templates]
    #[arg(long, value_name = "DIR", env = "TENURE_TEMPLATES")]
    pub templates: Option<PathBuf>,

    #[command(flatten)]
    pub flow: FlowArguments,

    #[command(flatten)]
    pub proof: ProofArguments,

    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Debug, Args)]
pub struct McpArguments {
    /// Hand back a job to poll when a call takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 50)]
    pub job_after: u32,
    #[command(flatten)]
    pub flow: FlowArguments,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArguments {
    /// Ask this model about what tenure cannot resolve; its answers need `tenure review`
    #[arg(long, value_name = "NAME", env = "TENURE_MODEL")]
    pub model: Option<String>,

    /// The model API's URL, such as http://localhost:8080/v1 [default: the provider's own]
    #[arg(long, value_name = "URL", env = "TENURE_MODEL_URL", hide_env_values = true)]
    pub model_url: Option<String>,

    /// The API to use [default: anthropic for a claude-* model, else openai]
    #[arg(long, value_enum, value_name = "API", env = "TENURE_MODEL_PROVIDER")]
    pub model_provider: Option<Provider>,

    /// Ask this shell command in place of a model's API; it gets each question on standard input
    #[arg(long, value_name = "CMD", env = "TENURE_MODEL_COMMAND", hide_env_values = true)]
    pub model_command: Option<String>,

    /// Do not use a model, even if one is configured
    #[arg(long)]
    pub no_model: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    Openai,
}
