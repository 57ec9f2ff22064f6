//! `tenure record`, `heal` and `review`.

mod json;
mod report;
mod review;

pub use json::repair as repair_json;
pub use report::with_locators;
pub use review::review;

use std::path::Path;

use super::output::Output;
use crate::heal::Healed;
use crate::record::Recorded;

/// `noun` is what was run: "test" or "chain".
pub fn recorded(recorded: &Recorded, noun: &str, folder: &Path) -> Output {
    let code = u8::from(!recorded.failed.is_empty() || !recorded.blocked.is_empty());
    Output {
        text: report::recorded(recorded, noun),
        json: json::recorded(recorded, folder),
        code,
        ..Output::default()
    }
}

pub fn healed(healed: &Healed, folder: &Path) -> Output {
    let paths = Paths { root: &healed.root, folder };
    let code = u8::from(!healed.leaves_nothing());
    Output {
        text: report::healed(healed, &paths),
        json: json::healed(healed, &paths),
        code,
        ..Output::default()
    }
}

/// Shows a path of the project as seen from the working folder.
pub struct Paths<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

impl Paths<'_> {
    pub fn of(&self, file: &str) -> String {
        let path = self.root.join(file);
        let folder = self.folder.canonicalize().unwrap_or(self.folder.to_owned());
        crate::files::relative(&path.canonicalize().unwrap_or(path), &folder)
    }
}
