//! Asks a command, such as a coding agent's CLI: the question on standard input, the answer on
//! standard output.

use std::io::Write;
use std::time::Duration;

use super::api::{ModelError, ModelReply, estimate_tokens};
use super::prompt::SYSTEM_PROMPT;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{self, OutputLog, ProcessOutcome};
use crate::sys::temp::TempFolder;

pub async fn ask(
    script: &str,
    prompt: &str,
    limit: Duration,
) -> std::result::Result<ModelReply, ModelError> {
    let question = format!("{SYSTEM_PROMPT}\n\n{prompt}\n");
    let answer = run(script, &question, limit)
        .await
        .map_err(|error| ModelError::Permanent(error.to_string()))?;
    let (input_tokens, output_tokens) = (estimate_tokens(&question), estimate_tokens(&answer));
    Ok(ModelReply { text: answer, input_tokens, output_tokens, is_cut: false })
}

async fn run(script: &str, question: &str, limit: Duration) -> Result<String> {
    let folder = TempFolder::new()?;
    let failed = || Error::file("write in", folder.path());
    folder.create("question")?.write_all(question.as_bytes()).map_err(failed())?;
    let mut command = process::shell_command(script);
    let errors = OutputLog::attach(&mut command)?;
    command
        .stdin(std::fs::File::open(folder.join("question")).map_err(failed())?)
        .stdout(folder.create("answer")?);
    let problem = match process::run_with_timeout(&mut command, limit).await {
        ProcessOutcome::Exited(status) if status.success() => {
            return files::read_text(&folder.join("answer"));
        }
        ProcessOutcome::Exited(status) => format!(
            "ended with {status}: {}",
            errors.tail().lines().last().unwrap_or_default().trim()
        ),
        ProcessOutcome::TimedOut => "did not answer within the time budget".to_owned(),
        ProcessOutcome::NotStarted(error) => format!("did not start: {error}"),
    };
    Err(Error::Usage(format!("its command {}", problem.trim_end_matches([':', ' ']))))
}
