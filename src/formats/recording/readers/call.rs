//! What every reader produces: a list of tool calls in Playwright MCP's terms.

use serde_json::{Map, Value, json};
use tenure_core::flow::{Action, Op, RunMetadata, Target};

/// One tool call and its reply.
#[derive(Debug, Default)]
pub struct ToolCall {
    /// The tool's name, without the `browser_` prefix.
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub line: Option<usize>,
    pub reply: ToolReply,
    /// The call's original name, if it does not come from Playwright MCP.
    pub original_name: Option<String>,
    /// Its steps, if the reader has already parsed them. An empty list means a read-only call.
    pub explicit_ops: Option<Vec<Op>>,
    /// Why it is probably not needed.
    pub redundant_reason: Option<&'static str>,
    /// Why it cannot be replayed, although it may have acted.
    pub refusal: Option<&'static str>,
}

/// A parsed recording, before its calls are converted to steps.
#[derive(Debug, Default)]
pub struct Recording {
    pub calls: Vec<ToolCall>,
    pub name: Option<String>,
    pub anchors: Vec<tenure_core::anchors::Anchors>,
    pub metadata: RunMetadata,
    /// Why the run as a whole has failed, if the file says so.
    pub failure: Option<String>,
    /// The format leaves out calls that threw.
    pub omits_errors: bool,
}

impl From<Vec<ToolCall>> for Recording {
    fn from(calls: Vec<ToolCall>) -> Self {
        Self { calls, ..Self::default() }
    }
}

#[derive(Debug, Default)]
pub struct ToolReply {
    pub error: Option<String>,
    /// The Playwright code that the server says it ran.
    pub code: Option<String>,
    /// The page's URL after the call.
    pub url: Option<String>,
    pub snapshot: ReplySnapshot,
}

#[derive(Debug, Default)]
pub enum ReplySnapshot {
    #[default]
    Absent,
    Present(String),
    /// The reply refers to a snapshot file that is missing.
    FileMissing,
}

impl ToolCall {
    /// Clients put their own prefix on a tool's name, such as `mcp__playwright__`.
    pub fn new(tool: &str, arguments: &Value, line: Option<usize>) -> Self {
        let tool = tool.rsplit("browser_").next().unwrap_or(tool).trim().to_owned();
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        Self { tool, arguments, line, ..Self::default() }
    }

    pub fn explicit_ops(name: &str, ops: Vec<Op>) -> Self {
        Self { original_name: Some(name.to_owned()), explicit_ops: Some(ops), ..Self::default() }
    }

    pub fn refused(name: &str, why: &'static str) -> Self {
        Self { original_name: Some(name.to_owned()), refusal: Some(why), ..Self::default() }
    }

    /// A request that may have changed the app's data. The report lists it as left out.
    pub fn outside_browser(name: &str) -> Self {
        let redundant_reason = Some("sent a request outside the page, which the test will not");
        Self { redundant_reason, ..Self::explicit_ops(name, Vec::new()) }
    }

    pub fn from_actions(name: &str, actions: Vec<Action<Target>>) -> Self {
        Self::explicit_ops(name, actions.into_iter().map(Op::Act).collect())
    }

    /// Represents another tool's call `name` as the equivalent Playwright MCP `tool`.
    pub(super) fn from_equivalent(name: &str, tool: &str, arguments: &Value) -> Self {
        Self { original_name: Some(name.to_owned()), ..Self::new(tool, arguments, None) }
    }

    pub fn run_code(name: &str, code: &str) -> Self {
        Self::from_equivalent(name, "run_code", &json!({ "code": code }))
    }

    pub fn evaluate(name: &str, function: &str) -> Self {
        Self::from_equivalent(name, "evaluate", &json!({ "function": function }))
    }

    pub fn scroll(name: &str, pixels: i64) -> Self {
        Self::from_equivalent(name, "mouse_wheel", &json!({ "deltaY": pixels }))
    }

    pub fn display_name(&self) -> String {
        let name = self.original_name.clone().unwrap_or_else(|| format!("browser_{}", self.tool));
        tenure_core::text::excerpt(&name, 48)
    }
}
