//! Starts a project's own Playwright and talks to it. A run can use edits that are not on disk,
//! and can pause each locator call for an observer.

mod arguments;
mod connection;
mod installation;
mod locator_call;
mod results;
mod rpc_server;
mod run_context;
mod runner;
mod traffic;
mod verbatim;
mod versions;

pub use arguments::{RunPlan, RunnerArguments, SuiteOptions, TestPlace};
pub use connection::{
    FrameSnapshot, Obstacle, PageError, RawSnapshot, ResumeOptions, WorkerConnection,
};
pub use installation::PlaywrightInstallation;
pub use locator_call::LocatorCall;
pub use results::{SuiteResults, TestResult, TestStatus, summarize_error, test_name};
pub use rpc_server::RpcServer;
pub use run_context::RunContext;
pub use runner::{ConfigMode, PlaywrightProcess, PlaywrightRunner};
pub use traffic::{Traffic, TrialId};
pub use verbatim::VerbatimRunner;
pub use versions::PlaywrightVersion;
