//! `tenure review`: accepts or rejects pending repairs, from flags or interactively.

use std::path::Path;

use serde_json::json;
use tenure_core::text::pluralize;

use super::{PathDisplay, json, report};
use crate::cli::args::ReviewArguments;
use crate::cli::console::Console;
use crate::cli::output::{Output, join_blocks};
use crate::commands::heal::review::{Review, ReviewDecision, ReviewOutcome};
use crate::runtime::project::{Project, RunnerArguments};
use crate::store::PendingRepair;
use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

pub fn review(
    flags: &ReviewArguments,
    folder: &Path,
    console: &Console,
    may_ask: bool,
) -> Result<Output> {
    let root = Project::find_existing(
        folder,
        RunnerArguments::parse(&flags.playwright).config.as_deref(),
    )?
    .root;
    let (review, paths) = (Review::new(&root), PathDisplay { root: &root, folder });
    let pending = review.pending()?;
    let named = [
        (&flags.accept, ReviewDecision::Accept),
        (&flags.reject, ReviewDecision::Reject),
        (&flags.skip, ReviewDecision::Skip),
    ];
    let named: Vec<(&String, ReviewDecision)> =
        named.iter().flat_map(|(ids, decision)| ids.iter().map(|id| (id, *decision))).collect();
    for (id, decision) in &named {
        if !pending.iter().any(|repair| repair.id == **id) {
            return Err(Error::Usage(format!(
                "no pending repair has the id {id}; `tenure review` lists them"
            )));
        }
        if named.iter().any(|other| other.0 == *id && other.1 != *decision) {
            return Err(Error::Usage(format!("the repair {id} is given two decisions")));
        }
    }
    let by_flag = |repair: &PendingRepair| {
        let for_all = match () {
            () if flags.accept_all || flags.accept_proven && repair.is_auto_writable() => {
                Some(ReviewDecision::Accept)
            }
            () => flags.reject_all.then_some(ReviewDecision::Reject),
        };
        named.iter().find(|(id, _)| **id == repair.id).map(|each| each.1).or(for_all)
    };
    let has_flags =
        !named.is_empty() || flags.accept_all || flags.accept_proven || flags.reject_all;
    let mut asks = may_ask && !has_flags && console.is_interactive();

    let mut outcomes = Vec::new();
    for (index, repair) in pending.iter().enumerate() {
        let mut decision = by_flag(repair);
        if asks {
            console.announce(&join_blocks(&[report::repair_lines_with_locators(repair, &paths)]));
            let question = format!(
                "{} of {}: [a]ccept, [r]eject, [s]kip or [q]uit?",
                index + 1,
                pending.len()
            );
            let choices = [
                ('a', Some(ReviewDecision::Accept)),
                ('r', Some(ReviewDecision::Reject)),
                ('s', Some(ReviewDecision::Skip)),
                ('q', None),
            ];
            decision = console.prompt_choice(&question, &choices).flatten();
            asks = decision.is_some();
        }
        outcomes.push((repair, review.decide(repair, decision.unwrap_or(ReviewDecision::Skip))?));
    }
    Ok(to_output(&outcomes, &paths))
}

fn to_output(outcomes: &[(&PendingRepair, ReviewOutcome)], paths: &PathDisplay) -> Output {
    let status = |outcome| match outcome {
        ReviewOutcome::Accepted => "written",
        ReviewOutcome::Rejected => "rejected",
        ReviewOutcome::Pending => "pending",
        ReviewOutcome::Stale => "stale",
    };
    let block = |(repair, outcome): &(&PendingRepair, ReviewOutcome)| {
        let place = format!("{} at {}:{}", repair.id, paths.relative(&repair.file), repair.line);
        match outcome {
            ReviewOutcome::Accepted => vec![format!("Accepted and wrote {place}")],
            ReviewOutcome::Rejected => {
                vec![format!("Rejected {place}; it will not be offered again")]
            }
            ReviewOutcome::Stale => vec![format!(
                "Dropped {place}: that code has changed since. Run tenure heal again."
            )],
            ReviewOutcome::Pending => report::repair_lines_with_locators(repair, paths),
        }
    };
    let waiting: Vec<&PendingRepair> = outcomes
        .iter()
        .filter(|each| each.1 == ReviewOutcome::Pending)
        .map(|each| each.0)
        .collect();
    let last = match waiting.first() {
        None => vec!["No repair is pending.".to_owned()],
        Some(PendingRepair { id, .. }) => vec![
            format!("{} pending. To decide:", pluralize(waiting.len(), "repair")),
            format!("  tenure review --accept {id}"),
            format!("  tenure review --reject {id}"),
            "  tenure review --accept-proven    (or --accept-all, --reject-all)".to_owned(),
        ],
    };
    let repairs: Vec<_> = outcomes
        .iter()
        .map(|(repair, outcome)| json::repair(repair, status(*outcome), paths))
        .collect();
    Output {
        text: join_blocks(&outcomes.iter().map(block).chain([last]).collect::<Vec<_>>()),
        json: json!({ "repairs": repairs }),
        exit_code: u8::from(
            outcomes
                .iter()
                .any(|each| matches!(each.1, ReviewOutcome::Pending | ReviewOutcome::Stale)),
        ),
        ..Output::default()
    }
}
