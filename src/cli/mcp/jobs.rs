//! Calls that take longer than a client waits. Each goes on as a job, which the client asks about.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::session::parse_arguments;
use super::tools;
use crate::cli::output::Output;
use crate::sys::error::{Error, Result};

/// A running call. Dropping it stops the call.
pub struct Job {
    id: u64,
    pub result: oneshot::Receiver<Output>,
}

impl Job {
    pub fn cancel(self) -> Output {
        Output { json: json!({ "job": self.id, "status": "cancelled" }), ..Output::default() }
    }
}

#[derive(Default)]
pub struct Jobs {
    started: AtomicU64,
    /// Those that no call is waiting for.
    unattended: Mutex<HashMap<u64, Job>>,
}

impl Jobs {
    pub fn start(&self, result: oneshot::Receiver<Output>) -> Job {
        Job { id: self.started.fetch_add(1, Ordering::Relaxed) + 1, result }
    }

    /// Lets the job go on, and returns what to tell the client.
    pub fn keep(&self, job: Job, progress: String) -> Output {
        let json = json!({
            "job": job.id,
            "status": "running",
            "progress": progress,
            "next": "Call wait_for_job for its result, or cancel_job. Other calls wait until it ends.",
        });
        if let Ok(mut all) = self.unattended.lock() {
            all.insert(job.id, job);
        }
        Output { json, ..Output::default() }
    }

    pub fn take(&self, arguments: Value) -> Result<Job> {
        let tools::Job { job } = parse_arguments(arguments)?;
        let found = self.unattended.lock().ok().and_then(|mut all| all.remove(&job));
        found.ok_or_else(|| {
            Error::Usage(format!("job {job} has ended, or another call is waiting for it"))
        })
    }
}
