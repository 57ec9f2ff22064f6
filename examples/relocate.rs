//! Measures the matcher of `tenure heal` on labelled page pairs; see `docs/benchmarks.md`.
//!
//! Without arguments, it answers a scorer: each line of stdin is `{"candidates": [..], "targets":
//! [..]}`, and each reply a line of `[{"best": 17, "accept": true}, ..]`. With `--cross-validate`,
//! it reads the labelled pairs themselves from stdin.

#[path = "relocate/folds.rs"]
mod folds;
#[path = "relocate/page.rs"]
mod page;
#[path = "relocate/tuning.rs"]
mod tuning;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use page::{Element, Page};
use serde::{Deserialize, Serialize};
use tenure_core::matcher::benchmark::{self, Weights};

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

/// For each target, a reply with each of `tables`.
fn ask(candidates: &[&Element], targets: &[&Element], tables: &[Weights]) -> Vec<Vec<Reply>> {
    let page = Page::of(candidates);
    let replies = |baseline_entry: Option<benchmark::BaselineEntry>| {
        let Some(baseline_entry) = baseline_entry else {
            return vec![Reply::default(); tables.len()];
        };
        let answers = benchmark::relocate(&page.snapshot, &baseline_entry, tables).into_iter();
        let reply = |answer: benchmark::RelocateResult| Reply {
            best: answer.nearest.and_then(|node| page.index_of(node)),
            accept: answer.is_accepted,
        };
        answers.map(reply).collect()
    };
    page::sightings(targets).into_iter().map(replies).collect()
}

fn serve() -> Result<(), Box<dyn Error>> {
    for request in serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter() {
        let Request { candidates, targets } = request?;
        let (candidates, targets) = (Vec::from_iter(&candidates), Vec::from_iter(&targets));
        let replies = ask(&candidates, &targets, &[Weights::DEFAULT]).concat();
        writeln!(io::stdout(), "{}", serde_json::to_string(&replies)?)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => serve(),
        [flag] if flag == "--cross-validate" => folds::report(),
        _ => Err("usage: relocate [--cross-validate] < LINES.jsonl".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("relocate: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
