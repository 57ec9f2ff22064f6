//! Finds the files that a recording uploads. Their recorded paths may be from another machine.

use std::path::Path;

use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

/// Tries the recorded path, then its file name alone, in the working `folder`, beside the
/// recording and in `root`. The result is relative to `root` if the file is inside it.
pub fn find_upload(
    path: &str,
    call: usize,
    recording: &Path,
    folder: &Path,
    root: &Path,
) -> Result<String> {
    let beside = if recording.is_dir() { recording } else { recording.parent().unwrap_or(folder) };
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let places = [path, name].map(|path| [folder, beside, root].map(|base| base.join(path)));
    let found =
        places.iter().flatten().find_map(|place| place.real_path().ok()).ok_or_else(|| {
            let problem = format!("step {call} uploads {path}, and there is no such file");
            let fix = "Put the file beside the recording, or correct its path.";
            Error::input(recording, None, problem, fix)
        })?;
    let root = root.real_path().unwrap_or_else(|_| root.to_owned());
    Ok(if found.starts_with(&root) {
        files::relative(&found, &root)
    } else {
        found.display().to_string()
    })
}
