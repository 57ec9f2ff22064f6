//! Why a replay stopped: the step, what was sought, and what the page had instead.

use std::path::{Path, PathBuf};

use tenure_core::dom::changes::{self, Kind};
use tenure_core::dom::{Snapshot, roles};
use tenure_core::flow::url;
use tenure_core::text;

use super::Replay;
use crate::runtime::cdp::Fault;
use crate::sys::error::{Error, Result};
use crate::sys::files;

#[derive(Debug)]
pub enum Stop {
    Stumbled(Box<Stumble>),
    Fatal(Error),
}

#[derive(Clone, Debug, Default)]
pub struct Stumble {
    /// `None` for a check from the command line.
    pub call: Option<usize>,
    pub step: String,
    pub problem: String,
    pub is_check: bool,
    /// The role of what was sought, to list its likes.
    pub role: Option<String>,
    /// It is the spec's wording that is at fault.
    pub is_unclear: bool,
}

impl From<Stumble> for Stop {
    fn from(stumble: Stumble) -> Self {
        Self::Stumbled(Box::new(stumble))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fatal(fault.into())
    }
}

impl Replay<'_> {
    /// A few lines on what the page had.
    pub async fn page_report(&self, stumble: &Stumble) -> Vec<String> {
        let Ok(page) = self.look().await else { return Vec::new() };
        let mut lines = vec![format!("The page was {}", url::relative(&page.url))];
        let messages = changes::messages(&page);
        for (kind, label) in
            [(Kind::Heading, "Headings"), (Kind::Announcement, "Messages"), (Kind::Error, "Errors")]
        {
            let texts = messages.iter().filter(|message| message.kind == kind);
            lines.extend(listing(
                label,
                texts.map(|message| self.shown(&message.text)).take(4).collect(),
            ));
        }
        if stumble.is_check && self.stage.flow.source.is_spec() {
            let sought = text::words(&stumble.step);
            let mut texts: Vec<&str> = messages.iter().map(|message| &*message.text).collect();
            texts.sort_by_cached_key(|text| {
                std::cmp::Reverse(text::words(text).intersection(&sought).count())
            });
            lines.extend(listing(
                "Nearest",
                texts.iter().take(6).map(|text| self.shown(text)).collect(),
            ));
        } else if !stumble.is_check || stumble.role.is_some() {
            let nearest = nearest(&page, stumble)
                .into_iter()
                .map(|(label, role)| format!("{} {role}", self.shown(&label)));
            lines.extend(listing("Nearest", nearest.collect()));
        }
        if self.page.observed().opened_window {
            lines.push(
                "The last step opened another tab, and the flow did not switch to it".to_owned(),
            );
        }
        lines
    }

    /// Scrubbed before it is cut, so that no half of a secret is left.
    fn shown(&self, wording: &str) -> String {
        text::quoted(&text::excerpt(&self.stage.secrets.borrow().scrub(wording), 80))
    }

    /// Saves a screenshot and an outline of the page, with no secret in either.
    pub async fn keep_evidence(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let secrets = self.stage.secrets.borrow().clone();
        let mut kept = Vec::new();
        let values: Vec<&str> = secrets.searched().map(|secret| &*secret.value).collect();
        if let (Ok(()), Ok(picture)) =
            (self.page.conceal(&values).await, self.page.screenshot().await)
        {
            kept.push(folder.join("screenshot.png"));
            files::write(&kept[0], picture)?;
        }
        if let Ok(page) = self.look().await {
            files::write(&folder.join("snapshot.txt"), secrets.scrub(&page.outline()))?;
            kept.push(folder.join("snapshot.txt"));
        }
        Ok(kept)
    }
}

fn listing(label: &str, items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| format!("{label}: {}", items.join(", ")))
}

/// The labels and roles of the elements most like the one sought.
fn nearest(page: &Snapshot, stumble: &Stumble) -> Vec<(String, String)> {
    let sought = text::words(&stumble.step);
    let is_like = |role: &str| !role.is_empty() && stumble.role.as_deref() == Some(role);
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
