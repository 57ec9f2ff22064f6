//! Finds and runs the project's own Prettier or Biome.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use tenure_core::timeouts;

use crate::sys::error::{Error, Result};
use crate::sys::process::{self, OutputLog, ProcessOutcome, node_command};

#[derive(Clone, Debug)]
pub struct CodeFormatter {
    pub name: &'static str,
    script: PathBuf,
    /// The last one is the flag that takes the file's path.
    arguments: &'static [&'static str],
    root: PathBuf,
}

impl CodeFormatter {
    /// A formatter that is installed and that the project itself uses, not just a dependency.
    pub fn detect(root: &Path) -> Option<Self> {
        let top = crate::sys::files::repository_root(root).unwrap_or(root);
        let folders = || root.ancestors().take_while(|above| above.starts_with(top));
        let has_file = |prefix: &str| {
            let mut entries = folders().flat_map(std::fs::read_dir).flatten().flatten();
            entries.any(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        };
        let is_listed = || {
            folders()
                .flat_map(|folder| std::fs::read_to_string(folder.join("package.json")))
                .any(|text| text.contains("\"prettier\":"))
        };
        let installed = |name, scripts: &[&str], arguments| {
            let mut places = root.ancestors().flat_map(|above| {
                scripts.iter().map(move |script| above.join("node_modules").join(script))
            });
            let script = places.find(|script| script.is_file())?;
            Some(Self { name, script, arguments, root: root.to_owned() })
        };
        let biome =
            installed("Biome", &["@biomejs/biome/bin/biome"], &["format", "--stdin-file-path"]);
        if biome.is_some() && has_file("biome.json") {
            return biome;
        }
        let scripts = ["prettier/bin/prettier.cjs", "prettier/bin-prettier.js"];
        installed("Prettier", &scripts, &["--stdin-filepath"])
            .filter(|_| has_file(".prettierrc") || has_file("prettier.config.") || is_listed())
    }

    /// Formats `source` as if it were the file at `path`. The inner error is the formatter's
    /// message.
    pub async fn format(
        &self,
        source: &str,
        path: &Path,
    ) -> Result<std::result::Result<String, String>> {
        let temporary = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(source.as_bytes())?;
            input.rewind()?;
            let output = tempfile::NamedTempFile::new()?;
            Ok((input, output.reopen()?, output))
        };
        let (stdin, stdout, output) =
            temporary().map_err(Error::file("write in", &std::env::temp_dir()))?;
        let mut node = node_command("node")?;
        let log = OutputLog::attach(&mut node)?;
        node.arg(&self.script).args(self.arguments).arg(path);
        node.current_dir(&self.root).stdin(stdin).stdout(stdout);
        let outcome = process::run_with_timeout(&mut node, timeouts::FORMATTER).await;
        let has_passed = matches!(outcome, ProcessOutcome::Exited(status) if status.success());
        let text = std::fs::read_to_string(&output).ok();
        let formatted = text.filter(|text| has_passed && !text.trim().is_empty());
        Ok(formatted.ok_or_else(|| log.tail().trim().lines().next().unwrap_or_default().to_owned()))
    }
}
