//! What goes wrong around a run. Each must end with a clear message, nothing lost and no process left.

mod files;
#[cfg(target_os = "linux")]
mod processes;
