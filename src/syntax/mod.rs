//! Reads JavaScript and TypeScript. swc's types stay inside this module.

pub mod snippet;
pub mod source;
