//! The real binary, on throwaway projects, with real Chromium, Playwright and Playwright MCP.
//! One test binary, because each one links the whole program again.

mod actions;
mod agents;
mod architecture;
mod bad_input;
mod certificates;
mod chains;
mod checking;
mod dialects;
mod example;
mod faults;
mod field_cases;
mod formats;
mod healing;
mod history;
mod installing;
mod mess;
mod oracle;
mod output;
mod pointing;
mod project;
mod proving;
mod released;
mod remote;
mod replaying;
mod secrets;
mod signing_in;
mod specs;
mod support;
mod tabs;
mod transfers;
mod verbatim;
mod waits;
