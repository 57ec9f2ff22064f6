//! `tenure mcp`: the MCP protocol layer. Tool calls run one at a time, since they share one app
//! and its data.

mod jobs;
mod repairs;
mod session;
mod tools;

use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;
use jobs::{Job, Jobs};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use session::McpSession;
use tenure_core::timeouts;
use tokio::sync::{mpsc, oneshot};

use super::args::McpArguments;
use super::console::Console;
use super::output::{Output, redacted};
use crate::sys::error::{Error, Result};

struct McpRequest {
    tool: String,
    arguments: Value,
    reply: oneshot::Sender<Output>,
}

struct McpServer {
    calls: mpsc::UnboundedSender<McpRequest>,
    jobs: Jobs,
    /// How long a call may take before it becomes a job.
    job_after: Duration,
    progress: ProgressBar,
}

impl McpServer {
    /// Waits for a call's result, or until it is time to hand back a job. `None` if it is cancelled.
    async fn wait(&self, mut job: Job, context: &RequestContext<RoleServer>) -> Option<Output> {
        let deadline = tokio::time::Instant::now() + self.job_after;
        let mut ticks = 0.0;
        loop {
            tokio::select! {
                output = &mut job.result => return output.ok(),
                () = context.ct.cancelled() => return None,
                () = tokio::time::sleep_until(deadline) => {
                    return Some(self.jobs.keep(job, self.progress.message()));
                }
                () = tokio::time::sleep(timeouts::MCP_PROGRESS) => ticks += 1.0,
            }
            if let Some(token) = context.meta.get_progress_token() {
                let mut progress = ProgressNotificationParam::new(token, ticks);
                progress.message = Some(self.progress.message()).filter(|it| !it.is_empty());
                let _ = context.peer.notify_progress(progress).await;
            }
        }
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tenure", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        if tools::all().iter().all(|tool| tool.name != request.name) {
            let problem = format!("there is no tool {}", request.name);
            return Err(ErrorData::invalid_params(problem, None));
        }
        let arguments = request.arguments.unwrap_or_default().into();
        let output = match &*request.name {
            name @ ("wait_for_job" | "cancel_job") => match self.jobs.take(arguments) {
                Err(error) => Some(Output::from_error(&error)),
                Ok(job) if name == "cancel_job" => Some(job.cancel()),
                Ok(job) => self.wait(job, &context).await,
            },
            tool => {
                let (reply, result) = oneshot::channel();
                let _ = self.calls.send(McpRequest { tool: tool.to_owned(), arguments, reply });
                self.wait(self.jobs.start(result), &context).await
            }
        };
        let Output { json, exit_code, .. } =
            output.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        let mut result = CallToolResult::structured(redacted(json));
        result.is_error = Some(exit_code > 1);
        Ok(result.into())
    }
}

/// Serves until the client disconnects. A disconnect or a cancellation stops the running call.
pub async fn serve(flags: &McpArguments, folder: &Path, console: &Console) -> Result<Output> {
    let mut session = McpSession::new(&flags.flow, folder, console)?;
    let (sender, mut calls) = mpsc::unbounded_channel();
    let server = McpServer {
        calls: sender,
        jobs: Jobs::default(),
        job_after: Duration::from_secs(flags.job_after.into()),
        progress: console.spinner(),
    };
    let service = server.serve(rmcp::transport::stdio()).await;
    let service = service.map_err(|error| {
        Error::Usage(format!("`tenure mcp` must be started by an MCP client: {error}"))
    })?;
    let work = async {
        while let Some(McpRequest { tool, arguments, mut reply }) = calls.recv().await {
            tokio::select! {
                biased;
                () = reply.closed() => {}
                output = session.call(&tool, arguments) => drop(reply.send(output.unwrap_or_else(|error| Output::from_error(&error)))),
            }
        }
    };
    tokio::select! { _ = service.waiting() => {}, () = work => {} }
    Ok(Output { is_printed: true, ..Output::default() })
}
