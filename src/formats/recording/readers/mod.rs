//! The table of recording formats. To add one, write its `detect` and `read` and list them here.

mod browser_use;
mod call;
pub mod chain;
mod chrome_recorder;
mod cli_log;
mod file;
mod jsonrpc;
mod mcp_session;
mod reply;
mod stagehand;
pub mod trace;
mod transcript;
mod values;

pub use call::{Recording, ReplySnapshot, ToolCall};
pub use file::RecordingFile;
use tenure_core::text::pattern;
use transcript::{anthropic, codex, gemini};

use crate::sys::error::Result;

type Detect = fn(&RecordingFile) -> bool;
type Read = fn(&RecordingFile) -> Result<Recording>;

pub struct Reader {
    pub name: &'static str,
    detect: Detect,
    read: Read,
    /// The formats of one tool describe the same run. The one with the lowest `rank` is read.
    pub tool: &'static str,
    pub rank: u8,
    /// In a folder that stands for one run, this format wins over other tools' recordings.
    pub is_preferred: bool,
    /// One run leaves many such files.
    pub is_fragment: bool,
}

const TRACE: Reader = reader("Playwright trace", trace::detect, trace::read);
const CHAIN: Reader = reader(chain::FORMAT, chain::resembles, chain::read);

/// A file belongs to the first reader that detects it.
#[rustfmt::skip]
static READERS: &[Reader] = &[
    TRACE,
    reader("Playwright MCP session", mcp_session::detect, mcp_session::read).tool("mcp", 2).preferred(),
    reader("Codex CLI transcript", codex::detect, codex::read),
    reader("Gemini CLI transcript", gemini::detect, gemini::read),
    reader("coding-agent transcript", anthropic::detect, anthropic::read),
    reader("Playwright MCP log", jsonrpc::detect, jsonrpc::read).tool("mcp", 1).preferred(),
    reader("Playwright CLI log", cli_log::detect, cli_log::read).tool("mcp", 3),
    reader("browser-use history", browser_use::detect, browser_use::read),
    reader(chain::FORMAT, chain::detect, chain::read),
    reader("Stagehand cache", stagehand::detect_agent, stagehand::read_agent).tool("stagehand", 1),
    reader("Stagehand result", stagehand::detect_result, stagehand::read_result).tool("stagehand", 2),
    reader("Stagehand history", stagehand::detect_history, stagehand::read_history).tool("stagehand", 3),
    reader("Stagehand cache", stagehand::detect_act, stagehand::read_act).tool("stagehand", 4).fragment(),
    reader("Chrome Recorder flow", chrome_recorder::detect, chrome_recorder::read),
    CHAIN,
];

/// The extensions of the files that are tried when a folder is searched.
pub const EXTENSIONS: &[&str] = &["md", "json", "jsonl", "txt", "log", "zip"];

/// Whether this is a tool's default file or folder name, which says nothing about the flow.
pub fn is_tool_default_name(name: &str) -> bool {
    pattern!(r"^(|session(-\d+)?|jsonrpc|chain|playwright-mcp(-output)?|\..*|trace|terminal|transcript|history|cache|agent[-_](result|history|[0-9a-f]{64})|[0-9a-f]{64})$").is_match(name)
}

const fn reader(name: &'static str, detect: Detect, read: Read) -> Reader {
    Reader { name, detect, read, tool: name, rank: 1, is_preferred: false, is_fragment: false }
}

impl Reader {
    const fn tool(self, tool: &'static str, rank: u8) -> Self {
        Self { tool, rank, ..self }
    }

    const fn preferred(self) -> Self {
        Self { is_preferred: true, ..self }
    }

    const fn fragment(self) -> Self {
        Self { is_fragment: true, ..self }
    }

    pub fn detect(file: &RecordingFile) -> Option<&'static Self> {
        READERS.iter().find(|reader| (reader.detect)(file))
    }

    /// Like `detect`, but falls back to the reader that can best say what is wrong with the file.
    pub fn for_file(file: &RecordingFile) -> Result<&'static Self> {
        if let Some(reader) = Self::detect(file) {
            Ok(reader)
        } else if file.is_zip {
            Ok(&TRACE)
        } else if file.path.extension().is_some_and(|extension| extension == "trace") {
            Err(file.error(
                "this is part of an unzipped trace",
                "Pass the trace.zip, or zip the contents of its folder.",
            ))
        } else if file.is_json() {
            Ok(&CHAIN)
        } else if file.text.trim().is_empty() {
            Err(file.damaged(None, "the file is empty"))
        } else {
            Err(file.unknown_format())
        }
    }

    pub fn read(&self, file: &RecordingFile) -> Result<Recording> {
        tracing::info!("reading {} as a {}", file.path.display(), self.name);
        let recording = (self.read)(file)?;
        file.check_call_count(recording.calls.len())?;
        Ok(recording)
    }
}
