//! Child processes that never outlive the command that started them.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tenure_core::text;
use tenure_core::timeouts;
use tokio::process::{Child, Command};

use crate::sys::error::{Error, Result};
use crate::sys::temp::TempFolder;

/// A process and its descendants. Dropping this kills them.
pub struct ProcessGroup {
    pub child: Child,
    /// How long it gets to clean up after itself.
    grace: Duration,
    id: Option<u32>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command, grace: Duration) -> std::io::Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(target_os = "linux")]
        exit_with_parent(command);
        let child = command.kill_on_drop(true).spawn()?;
        Ok(Self { id: child.id(), child, grace })
    }

    /// Leaves it in tenure's group, so its descendants are not killed with it.
    pub fn spawn_alone(command: &mut Command) -> std::io::Result<Self> {
        #[cfg(target_os = "linux")]
        exit_with_parent(command);
        Ok(Self { id: None, child: command.kill_on_drop(true).spawn()?, grace: Duration::ZERO })
    }

    /// To the group, or to the process if it has none. Windows has no signals.
    pub fn send_signal(&self, number: i32) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process, kill_process_group};
            let pid = self.child.id().and_then(|id| Pid::from_raw(id as i32));
            let kill = if self.id.is_some() { kill_process_group } else { kill_process };
            let _ = pid.zip(Signal::from_named_raw(number)).map(|(pid, signal)| kill(pid, signal));
        }
    }

    fn wait_at_most(&mut self, limit: Duration) {
        let deadline = Instant::now() + limit;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(timeouts::LOCAL_POLL);
        }
    }

    #[cfg(unix)]
    fn signal(&mut self, forcibly: bool) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(group) = self.id.and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, if forcibly { Signal::KILL } else { Signal::INT });
        }
    }

    #[cfg(not(unix))]
    fn signal(&mut self, forcibly: bool) {
        if let Some(id) = self.id.filter(|_| forcibly && self.child.id().is_some()) {
            let _ = std::process::Command::new("taskkill")
                .args(["/T", "/F", "/PID", &id.to_string()])
                .output();
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Windows has no signal that asks a process to end.
        if cfg!(unix) && !self.grace.is_zero() {
            self.signal(false);
            self.wait_at_most(self.grace);
        }
        self.signal(true);
        let _ = self.child.start_kill();
        self.wait_at_most(timeouts::PROCESS_EXIT);
    }
}

/// Covers the one case in which no destructor runs: SIGKILL.
#[cfg(target_os = "linux")]
fn exit_with_parent(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: the closure makes one system call and touches no memory.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::INT))?)) };
}

/// `node` or `npm`, by its full path: on Windows `npm` is a script that needs its extension.
pub fn node_command(name: &'static str) -> Result<Command> {
    let path: PathBuf = which::which(name).map_err(|_| Error::NoNode(name))?;
    let mut command = Command::new(path);
    command.stdin(Stdio::null());
    Ok(command)
}

pub fn shell_command(script: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    // cmd does not read the quoting that other programs do.
    #[cfg(windows)]
    command.raw_arg(format!("/D /S /C \"{script}\""));
    #[cfg(not(windows))]
    command.args(["-c", script]);
    command
}

/// Runs a user's command, and returns its last lines if it failed. It is not put in a process
/// group, because a server that it starts must live on.
pub async fn run_shell(
    script: &str,
    folder: &Path,
    variables: &[(&str, String)],
) -> Result<Option<String>> {
    let mut command = shell_command(script);
    command.current_dir(folder).envs(variables.iter().cloned());
    let log = OutputLog::attach(command.stdin(Stdio::null()).kill_on_drop(true))?;
    Ok(match command.status().await {
        Ok(status) if status.success() => None,
        Ok(status) => {
            Some(format!("{}\n  ({status})", log.tail()).trim_start_matches('\n').to_owned())
        }
        Err(error) => Some(error.to_string()),
    })
}

/// A random token. Any local process can connect to a port, but only this run's processes get it.
pub fn random_token() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

pub enum ProcessOutcome {
    Exited(ExitStatus),
    TimedOut,
    NotStarted(std::io::Error),
}

/// A program and its arguments, with no shell between.
pub fn command_from_args(words: &[String]) -> Command {
    let name = words.first().map_or("", String::as_str);
    let found = if name.contains(['/', '\\']) { None } else { which::which(name).ok() };
    let mut command = Command::new(found.unwrap_or(name.into()));
    command.args(words.iter().skip(1)).stdin(Stdio::null());
    command
}

/// When the command exits or times out, every process that it started is killed too.
pub async fn run_with_timeout(command: &mut Command, limit: Duration) -> ProcessOutcome {
    let mut group = match ProcessGroup::spawn(command, timeouts::PROCESS_EXIT) {
        Ok(group) => group,
        Err(error) => return ProcessOutcome::NotStarted(error),
    };
    let ended = tokio::time::timeout(limit, group.child.wait()).await;
    ended.map_or(ProcessOutcome::TimedOut, |status| {
        status.map_or_else(ProcessOutcome::NotStarted, ProcessOutcome::Exited)
    })
}

/// Such as `SIGTERM`.
pub fn signal_name(status: ExitStatus) -> Option<String> {
    text::pattern!("SIG[A-Z0-9]+").find(&status.to_string()).map(|name| name.as_str().to_owned())
}

/// A file for a child's output. Unlike a pipe it needs no reader, and a server that the child
/// leaves running cannot hold it open against us.
pub struct OutputLog(TempFolder);

impl OutputLog {
    pub fn attach(command: &mut Command) -> Result<Self> {
        let folder = TempFolder::new()?;
        let stdout = folder.create("output.log")?;
        let stderr = stdout.try_clone().map_err(Error::file("write in", folder.path()))?;
        command.stdout(stdout).stderr(stderr);
        Ok(Self(folder))
    }

    pub fn text(&self) -> String {
        let bytes = std::fs::read(self.0.join("output.log")).unwrap_or_default();
        text::strip_ansi(&String::from_utf8_lossy(&bytes))
    }

    /// The last lines, without stack frames.
    pub fn tail(&self) -> String {
        let text = self.text();
        let useful = text
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("at "));
        let lines: Vec<String> =
            useful.map(|line| format!("  {}", text::excerpt(line, 300))).collect();
        lines[lines.len().saturating_sub(15)..].join("\n")
    }
}
