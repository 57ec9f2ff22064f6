//! The reports of `tenure record` and `heal`, and the commands `merge` and `review`.

mod json;
mod markdown;
mod merge;
mod report;
mod review;

use std::path::Path;

pub use json::repair as repair_json;
pub use merge::merge;
pub use report::repair_lines_with_locators;
pub use review::review;

use super::output::Output;
use crate::commands::heal::HealReport;
use crate::commands::record::RecordReport;
use crate::sys::files::RealPath;

/// `noun` is what was run: "test" or "chain".
pub fn record_output(recorded: &RecordReport, noun: &str, folder: &Path) -> Output {
    let output =
        Output::new(&[report::record_lines(recorded, noun)], json::record_json(recorded, folder))
            .failing_if(!recorded.failed.is_empty() || !recorded.blocked.is_empty());
    with_shard_file(output, recorded.shard_file.as_deref(), folder)
}

fn with_shard_file(mut output: Output, file: Option<&Path>, folder: &Path) -> Output {
    if let Some(file) = file.map(|file| super::output::display_path(file, folder)) {
        output.text += &format!(
            "This shard's result is {file}. Copy all shards' results to one machine, and run `tenure merge`.\n"
        );
        output.json["shard_file"] = file.into();
    }
    output
}

pub fn heal_output(healed: &HealReport, folder: &Path) -> Output {
    let paths = PathDisplay { root: &healed.root, folder };
    let mut output =
        Output::new(&report::heal_blocks(healed, &paths), json::heal_json(healed, &paths));
    output.markdown = markdown::format_heal(healed, &paths);
    with_shard_file(
        output.failing_if(!healed.is_fully_healed()),
        healed.shard_file.as_deref(),
        folder,
    )
}

/// Formats project-relative paths relative to the working folder.
pub struct PathDisplay<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

impl PathDisplay<'_> {
    pub fn relative(&self, file: &str) -> String {
        let path = self.root.join(file);
        let folder = self.folder.real_path().unwrap_or(self.folder.to_owned());
        crate::sys::files::relative(&path.real_path().unwrap_or(path), &folder)
    }
}
