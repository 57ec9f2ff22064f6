//! Finds the files that a flow uploads, and brings those that came with its recording into the
//! project, so that the test runs on any machine.

use std::path::{Path, PathBuf};

use tenure_core::flow::{Flow, Note, Step};

use super::FlowJob;
use crate::runtime::environment::find_upload;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

/// Each copy and its original. The copies are removed again unless the flow graduates.
#[derive(Default)]
pub(super) struct CopiedUploads(std::cell::RefCell<Vec<(PathBuf, PathBuf)>>);

impl CopiedUploads {
    pub fn keep(&self) -> Vec<PathBuf> {
        self.0.take().into_iter().map(|(copy, _)| copy).collect()
    }

    pub fn original(&self, copy: &Path) -> Option<PathBuf> {
        self.0.borrow().iter().find(|each| each.0 == copy).map(|each| each.1.clone())
    }
}

impl Drop for CopiedUploads {
    fn drop(&mut self) {
        for copy in self.keep() {
            let _ = std::fs::remove_file(&copy);
            // A folder stays if it has other files.
            copy.ancestors().skip(1).take(2).for_each(|folder| drop(std::fs::remove_dir(folder)));
        }
    }
}

impl FlowJob<'_> {
    /// Also finds the flow's files to upload, which may be beside its `source`.
    pub fn set_flow(&mut self, mut flow: Flow, source: &Path) -> Result<()> {
        for Step { call, op, .. } in &mut flow.steps {
            for path in op.uploads() {
                *path = find_upload(
                    path,
                    *call,
                    source,
                    &self.options.environment.folder,
                    self.root(),
                )?;
                if !Path::new(path).is_absolute() {
                    continue;
                }
                if let Some(copy) = self.copy_upload(Path::new(path), source)? {
                    *path = files::relative(&copy, self.root());
                } else {
                    let text = "the file to upload is outside the project, so the test runs only \
                        on this machine";
                    flow.notes.push(Note { call: *call, text: text.to_owned() });
                }
            }
        }
        self.flow = flow;
        Ok(())
    }

    /// A file from anywhere but the recording's folder may be private, and is not copied.
    fn copy_upload(&self, file: &Path, recording: &Path) -> Result<Option<PathBuf>> {
        let recording = recording.real_path().unwrap_or(recording.to_owned());
        let folder = if recording.is_dir() { Some(&*recording) } else { recording.parent() };
        let is_beside = folder.is_some_and(|it| file.parent() == Some(it)) && file.is_file();
        let Some(name) = file.file_name().filter(|_| is_beside && self.spec_checks.is_none())
        else {
            return Ok(None);
        };
        let copy = self.env.selected[0].test_dir.join("fixtures").join(&self.name.stem).join(name);
        let content = std::fs::read(file).map_err(Error::file("read", file))?;
        if let Ok(present) = std::fs::read(&copy) {
            return Ok((present == content).then_some(copy));
        }
        files::write(&copy, content)?;
        self.copied_uploads.0.borrow_mut().push((copy.clone(), file.to_owned()));
        Ok(Some(copy))
    }
}
