//! `tenure record`, `heal` and `review`.

mod json;
mod markdown;
mod merge;
mod report;
mod review;

use std::path::Path;

pub use json::repair as repair_json;
pub use merge::merge;
pub use report::with_locators;
pub use review::review;

use super::output::Output;
use crate::commands::heal::Healed;
use crate::commands::record::Recorded;
use crate::sys::files::RealPath;

/// `noun` is what was run: "test" or "chain".
pub fn recorded(recorded: &Recorded, noun: &str, folder: &Path) -> Output {
    let code = u8::from(!recorded.failed.is_empty() || !recorded.blocked.is_empty());
    let output = Output {
        text: report::recorded(recorded, noun),
        json: json::recorded(recorded, folder),
        code,
        ..Output::default()
    };
    with_shard_file(output, recorded.shard_file.as_deref(), folder)
}

fn with_shard_file(mut output: Output, file: Option<&Path>, folder: &Path) -> Output {
    if let Some(file) = file.map(|file| super::output::shown(file, folder)) {
        output.text += &format!(
            "This shard's result is {file}. Bring every shard's to one machine, and run `tenure merge`.\n"
        );
        output.json["shard_file"] = file.into();
    }
    output
}

pub fn healed(healed: &Healed, folder: &Path) -> Output {
    let paths = Paths { root: &healed.root, folder };
    let code = u8::from(!healed.leaves_nothing());
    let output = Output {
        text: report::healed(healed, &paths),
        markdown: markdown::healed(healed, &paths),
        json: json::healed(healed, &paths),
        code,
        ..Output::default()
    };
    with_shard_file(output, healed.shard_file.as_deref(), folder)
}

/// Shows a path of the project as seen from the working folder.
pub struct Paths<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

impl Paths<'_> {
    pub fn of(&self, file: &str) -> String {
        let path = self.root.join(file);
        let folder = self.folder.real().unwrap_or(self.folder.to_owned());
        crate::sys::files::relative(&path.real().unwrap_or(path), &folder)
    }
}
