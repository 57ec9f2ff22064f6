//! Measures the matcher of `tenure heal` on labelled page pairs; see `docs/benchmarks.md`.
//!
//! It answers a scorer: each line of stdin is `{"candidates": [..], "targets": [..]}`, and each
//! reply a line of `[{"best": 17, "accept": true}, ..]`.

#[path = "relocate/page.rs"]
mod page;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use page::{Element, Page};
use serde::{Deserialize, Serialize};
use tenure_core::matcher::benchmark::{self, BaselineEntry, MatchOutcome, Safety, WEIGHTS};

#[derive(Deserialize)]
struct Request {
    candidates: Vec<Element>,
    targets: Vec<Element>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Reply {
    best: Option<usize>,
    accept: bool,
}

/// `heal` acts unattended on a safe element, and on a reworded one whose trial passes. A link's
/// trial passes if it leads where the old one did.
fn reply(page: &Page, candidates: &[&Element], target: &Element, entry: &BaselineEntry) -> Reply {
    let found = benchmark::relocate(&page.snapshot, entry, benchmark::ActionKind::Click, &WEIGHTS);
    let Some(best) = found.outcome.best() else {
        let best = found.candidates.first().and_then(|(node, _)| page.index_of(*node));
        return Reply { best, accept: false };
    };
    let index = page.index_of(best.elements[0]);
    let leads_there = index.is_some_and(|index| candidates[index].href == target.href)
        && !target.href.is_empty()
        && !target.href.ends_with('#');
    let is_safe = matches!(found.outcome, MatchOutcome::Safe(_));
    Reply { best: index, accept: is_safe || best.safety == Safety::Reworded && leads_there }
}

fn serve() -> Result<(), Box<dyn Error>> {
    for request in serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter() {
        let Request { candidates, targets } = request?;
        let (candidates, targets) = (Vec::from_iter(&candidates), Vec::from_iter(&targets));
        let page = Page::of(&candidates);
        let each = targets.iter().zip(page::baseline_entries(&targets)).map(|(target, entry)| {
            entry.map(|entry| reply(&page, &candidates, target, &entry)).unwrap_or_default()
        });
        writeln!(io::stdout(), "{}", serde_json::to_string(&Vec::from_iter(each))?)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("relocate: {error}");
            ExitCode::from(2)
        }
    }
}
