//! Reads JavaScript and TypeScript: `snippet` the code in recordings, and `source` a suite's
//! files. swc's types stay inside this module.

mod ast;
mod eval;
mod methods;
mod parser;
pub mod setup_project;
pub mod snippet;
pub mod source;
mod walk;
