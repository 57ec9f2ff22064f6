//! `tenure mcp`: the MCP protocol layer. Tool calls run one at a time, since they share one app
//! and its data.

mod repairs;
mod session;
mod tools;

use std::path::Path;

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

struct McpServer(mpsc::UnboundedSender<McpRequest>);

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
        let (reply, mut answer) = oneshot::channel();
        let _ = self.0.send(McpRequest {
            tool: request.name.into_owned(),
            arguments: request.arguments.unwrap_or_default().into(),
            reply,
        });
        // Some clients give up on a call that stays silent for a minute.
        let mut ticks = 0.0;
        let output = loop {
            tokio::select! {
                output = &mut answer => break output.ok(),
                () = context.ct.cancelled() => break None,
                () = tokio::time::sleep(timeouts::MCP_PROGRESS) => ticks += 1.0,
            }
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, ticks);
                let _ = context.peer.notify_progress(progress).await;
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
    let service = McpServer(sender).serve(rmcp::transport::stdio()).await;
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
