//! Runs a user's command as if tenure were not there: its input, output and signals pass through.

use std::io::IsTerminal;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::Command;

use super::process::ProcessGroup;
use super::signals::INTERRUPT;

pub struct Passthrough {
    process: ProcessGroup,
    /// It is in tenure's own process group, so a terminal sends Ctrl-C to both.
    shares_terminal: bool,
    signals_passed: usize,
}

impl Passthrough {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let shares_terminal = std::io::stdin().is_terminal();
        command.stdin(Stdio::inherit());
        let process = match shares_terminal {
            // Only the foreground group may read from a terminal.
            true => ProcessGroup::spawn_alone(command)?,
            false => ProcessGroup::spawn(command, Duration::ZERO)?,
        };
        Ok(Self { process, shares_terminal, signals_passed: 0 })
    }

    pub async fn wait(&mut self) -> std::io::Result<ExitStatus> {
        self.process.child.wait().await
    }

    /// A second signal kills a command that has ignored the first.
    pub fn pass_on(&mut self, signal: i32) {
        self.signals_passed += 1;
        if self.signals_passed > 1 {
            let _ = self.process.child.start_kill();
        } else if !(self.shares_terminal && signal == INTERRUPT) {
            self.process.send_signal(signal);
        }
    }
}

/// The exit code that a shell would report.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().unwrap_or(1) as u8
}
