//! Reports why a replay stopped: the step, what it looked for, and what the page had instead.

use std::path::{Path, PathBuf};

use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::dom::{Snapshot, roles};
use tenure_core::flow::url;
use tenure_core::text;

use super::Replay;
use crate::runtime::cdp::BrowserError;
use crate::sys::error::{Error, Result};
use crate::sys::{files, secrets};

#[derive(Debug)]
pub enum ReplayError {
    StepFailed(Box<StepFailure>),
    Fatal(Error),
}

#[derive(Clone, Debug, Default)]
pub struct StepFailure {
    /// `None` for a check from the command line.
    pub call: Option<usize>,
    pub step: String,
    pub problem: String,
    pub is_check: bool,
    /// The role of the missing element, used to list similar elements.
    pub role: Option<String>,
    /// The failure is caused by the spec's wording.
    pub is_unclear: bool,
}

impl From<StepFailure> for ReplayError {
    fn from(failure: StepFailure) -> Self {
        Self::StepFailed(Box::new(failure))
    }
}

impl From<Error> for ReplayError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<BrowserError> for ReplayError {
    fn from(error: BrowserError) -> Self {
        Self::Fatal(error.into())
    }
}

impl Replay<'_> {
    /// A few lines on what the page had.
    pub async fn page_report(&self, failure: &StepFailure) -> Vec<String> {
        let Ok(page) = self.snapshot().await else { return Vec::new() };
        let mut lines = vec![format!("The page was {}", url::relative(&page.url))];
        let messages = changes::messages(&page);
        for (kind, label) in [
            (MessageKind::Heading, "Headings"),
            (MessageKind::Announcement, "Messages"),
            (MessageKind::Error, "Errors"),
        ] {
            let texts = messages.iter().filter(|message| message.kind == kind);
            lines.extend(format_list(
                label,
                texts.map(|message| self.quote_redacted(&message.text)).take(4).collect(),
            ));
        }
        if failure.is_check && self.context.flow.source.is_spec() {
            let sought = text::words(&failure.step);
            let mut texts: Vec<&str> = messages.iter().map(|message| &*message.text).collect();
            texts.sort_by_cached_key(|text| {
                std::cmp::Reverse(text::words(text).intersection(&sought).count())
            });
            lines.extend(format_list(
                "Nearest",
                texts.iter().take(6).map(|text| self.quote_redacted(text)).collect(),
            ));
        } else if !failure.is_check || failure.role.is_some() {
            let nearest = closest_elements(&page, failure)
                .into_iter()
                .map(|(label, role)| format!("{} {role}", self.quote_redacted(&label)));
            lines.extend(format_list("Nearest", nearest.collect()));
        }
        if self.page.observed().opened_window {
            lines.push(
                "The last step opened another tab, and the flow did not switch to it".to_owned(),
            );
        }
        lines
    }

    /// Redacts before truncating, so that no part of a secret is left.
    fn quote_redacted(&self, wording: &str) -> String {
        text::quoted(&text::excerpt(&secrets::redact(wording), 80))
    }

    /// Saves a screenshot and an outline of the page, with no secret in either.
    pub async fn save_failure_artifacts(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        if let (Ok(()), Ok(picture)) =
            (self.page.redact(&secrets::values()).await, self.page.screenshot().await)
        {
            kept.push(folder.join("screenshot.png"));
            files::write(&kept[0], picture)?;
        }
        if let Ok(page) = self.snapshot().await {
            secrets::write_redacted(&folder.join("snapshot.txt"), &page.outline())?;
            kept.push(folder.join("snapshot.txt"));
        }
        Ok(kept)
    }
}

fn format_list(label: &str, items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| format!("{label}: {}", items.join(", ")))
}

/// The labels and roles of the elements most similar to the missing one.
fn closest_elements(page: &Snapshot, failure: &StepFailure) -> Vec<(String, String)> {
    let sought = text::words(&failure.step);
    let is_like = |role: &str| !role.is_empty() && failure.role.as_deref() == Some(role);
    // "Sumbit" shares no word with "Submit".
    let spelling = |label: &str| {
        let pairs = text::words(label).into_iter().flat_map(|word| {
            sought.iter().map(move |other| similar::TextDiff::from_chars(&word, other).ratio())
        });
        (pairs.filter(|ratio| *ratio > 0.7).sum::<f32>() * 100.0) as u32
    };
    let likes =
        page.ids().filter(|id| is_like(&page[*id].role) || roles::is_control(&page[*id].role));
    let mut found: Vec<(String, String)> =
        likes.map(|id| (page.label(id), page[id].role.clone())).collect();
    found.sort_by_cached_key(|(label, role)| std::cmp::Reverse((spelling(label), is_like(role))));
    found.truncate(6);
    found
}
