//! An edit to a locator: its change to a file's bytes, and its effect on the locator at run time.

use std::ops::Range;
use std::path::PathBuf;

use tenure_core::locator::LocatorPart;

/// New text for a byte range of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub file: PathBuf,
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatorEdit {
    pub splice: Splice,
    /// It edits a constant, which code other than locators may also use.
    pub is_shared: bool,
    /// The literal or call that it replaces.
    pub(super) replaced_range: Range<usize>,
    pub(super) effect: EditEffect,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum EditEffect {
    /// A literal's new value.
    Text(String),
    /// The parts that replace a call. Their texts contain placeholders for the caller's values.
    Calls(Vec<LocatorPart>),
}

impl LocatorEdit {
    /// An edit that changes no locator.
    pub fn from_splice(splice: Splice) -> Self {
        Self {
            splice,
            is_shared: false,
            replaced_range: 0..0,
            effect: EditEffect::Calls(Vec::new()),
        }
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
pub fn apply_splices<'a>(
    bytes: &[u8],
    splices: impl IntoIterator<Item = &'a Splice>,
) -> Option<Vec<u8>> {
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
