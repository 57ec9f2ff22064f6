//! An edit to a locator: what it does to a file's bytes, and what it means to a running test.

use std::ops::Range;
use std::path::PathBuf;

use tenure_core::locator::Part;

/// New text for a stretch of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub file: PathBuf,
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub splice: Splice,
    /// It edits a constant, which code that makes no locator may use as well.
    pub is_shared: bool,
    /// The literal or call that it replaces.
    pub(super) subject: Range<usize>,
    pub(super) meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// A literal's new value.
    Text(String),
    /// What a call becomes. Its texts hold marks where the caller's values go.
    Calls(Vec<Part>),
}

impl Change {
    /// An edit that changes no locator.
    pub fn beside_locators(splice: Splice) -> Self {
        Self { splice, is_shared: false, subject: 0..0, meaning: Meaning::Calls(Vec::new()) }
    }
}

impl Splice {
    pub fn overlaps(&self, other: &Splice) -> bool {
        let (own, theirs) = (&self.range, &other.range);
        self.file == other.file
            && (own.start == theirs.start || own.start < theirs.end && theirs.start < own.end)
    }
}

/// `bytes` with these splices, which are all for one file. `None` if two of them overlap.
pub fn spliced<'a>(bytes: &[u8], splices: impl IntoIterator<Item = &'a Splice>) -> Option<Vec<u8>> {
    let mut splices: Vec<&Splice> = splices.into_iter().collect();
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    splices.dedup();
    let (mut out, mut position) = (Vec::with_capacity(bytes.len()), 0);
    for splice in splices {
        out.extend(bytes.get(position..splice.range.start)?);
        out.extend(splice.text.as_bytes());
        position = splice.range.end;
    }
    out.extend(bytes.get(position..)?);
    Some(out)
}
