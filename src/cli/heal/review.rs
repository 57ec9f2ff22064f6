//! `tenure review`: accepts or rejects pending repairs, from flags or interactively.

use std::collections::HashMap;
use std::path::Path;

use serde_json::json;
use tenure_core::text::pluralize;

use super::{PathDisplay, json, report};
use crate::cli::args::ReviewArguments;
use crate::cli::console::Console;
use crate::cli::output::{Output, join_blocks};
use crate::cli::settings;
use crate::commands::heal::review::{Review, ReviewDecision, ReviewOutcome};
use crate::store::PendingRepair;
use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

pub fn review(
    flags: &ReviewArguments,
    folder: &Path,
    console: &Console,
    may_ask: bool,
) -> Result<Output> {
    use ReviewDecision::{Accept, Reject, Skip};
    let root = settings::project_root(&flags.playwright, folder)?;
    let paths = PathDisplay { root: &root, folder };
    let review = Review::new(&root);
    let pending = review.pending()?;
    let mut named = HashMap::new();
    for (ids, decision) in [(&flags.accept, Accept), (&flags.reject, Reject), (&flags.skip, Skip)] {
        for id in ids {
            if !pending.iter().any(|repair| repair.id == *id) {
                let problem =
                    format!("no pending repair has the id {id}; `tenure review` lists them");
                return Err(Error::Usage(problem));
            }
            if named.insert(id, decision).is_some_and(|other| other != decision) {
                return Err(Error::Usage(format!("the repair {id} is given two decisions")));
            }
        }
    }
    let has_flags =
        !named.is_empty() || flags.accept_all || flags.accept_proven || flags.reject_all;
    let mut asks = may_ask && !has_flags && console.is_interactive();

    let mut outcomes = Vec::new();
    for (repair, number) in pending.iter().zip(1..) {
        let decision = if asks {
            console.announce(&join_blocks(&[report::repair_lines_with_locators(repair, &paths)]));
            let question =
                format!("{number} of {}: [a]ccept, [r]eject, [s]kip or [q]uit?", pending.len());
            let keys = [('a', Some(Accept)), ('r', Some(Reject)), ('s', Some(Skip)), ('q', None)];
            let answer = console.prompt_choice(&question, &keys).flatten();
            asks = answer.is_some();
            answer.unwrap_or(Skip)
        } else if let Some(decision) = named.get(&repair.id) {
            *decision
        } else if flags.accept_all || flags.accept_proven && repair.is_auto_writable() {
            Accept
        } else if flags.reject_all {
            Reject
        } else {
            Skip
        };
        outcomes.push((repair, review.decide(repair, decision)?));
    }
    Ok(to_output(&outcomes, &paths))
}

fn to_output(outcomes: &[(&PendingRepair, ReviewOutcome)], paths: &PathDisplay) -> Output {
    use ReviewOutcome::{Accepted, Pending, Rejected, Stale};
    let mut blocks = Vec::new();
    let mut repairs = Vec::new();
    for (repair, outcome) in outcomes {
        let place = format!("{} at {}:{}", repair.id, paths.relative(&repair.file), repair.line);
        let stale = "that code has changed since. Run tenure heal again.";
        let (status, lines) = match outcome {
            Accepted => ("written", vec![format!("Accepted and wrote {place}")]),
            Rejected => {
                ("rejected", vec![format!("Rejected {place}; it will not be offered again")])
            }
            Stale => ("stale", vec![format!("Dropped {place}: {stale}")]),
            Pending => ("pending", report::repair_lines_with_locators(repair, paths)),
        };
        blocks.push(lines);
        repairs.push(json::repair(repair, status, paths));
    }
    let waiting: Vec<_> = outcomes.iter().filter(|each| each.1 == Pending).collect();
    blocks.push(match waiting.first() {
        None => vec!["No repair is pending.".to_owned()],
        Some((PendingRepair { id, .. }, _)) => vec![
            format!("{} pending. To decide:", pluralize(waiting.len(), "repair")),
            format!("  tenure review --accept {id}"),
            format!("  tenure review --reject {id}"),
            "  tenure review --accept-proven    (or --accept-all, --reject-all)".to_owned(),
        ],
    });
    let is_undecided = outcomes.iter().any(|each| matches!(each.1, Pending | Stale));
    Output::new(&blocks, json!({ "repairs": repairs })).failing_if(is_undecided)
}
