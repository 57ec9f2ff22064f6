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
use crate::commands::dashboard;
use crate::commands::heal::review::{Review, ReviewDecision, ReviewOutcome};
use crate::store::PendingRepair;
use crate::sys::error::{Error, Result};
use crate::sys::files;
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
    let named = named_decisions(flags, &pending)?;
    if flags.open {
        console.announce(&open_page(&root, &paths)?);
    }
    let has_flags =
        !named.is_empty() || flags.accept_all || flags.accept_proven || flags.reject_all;
    let mut asks = may_ask && !has_flags && console.is_interactive();

    let mut outcomes = Vec::new();
    for (repair, number) in pending.iter().zip(1..) {
        let decision = if asks {
            console.announce(&join_blocks(&[report::repair_lines_with_locators(repair, &paths)]));
            let picks = Vec::from_iter((2..=9).filter(|it| repair.with_candidate(*it).is_some()));
            let digits = picks
                .iter()
                .filter_map(|it| Some((char::from_digit(*it as u32, 10)?, Some(Accept(*it)))));
            let mut keys =
                vec![('a', Some(Accept(1))), ('r', Some(Reject)), ('s', Some(Skip)), ('q', None)];
            keys.extend(digits);
            let offer = String::from_iter(picks.iter().map(|it| format!("take [{it}], ")));
            let question = format!(
                "{number} of {}: [a]ccept, {offer}[r]eject, [s]kip or [q]uit?",
                pending.len()
            );
            let answer = console.prompt_choice(&question, &keys).flatten();
            asks = answer.is_some();
            answer.unwrap_or(Skip)
        } else if let Some(decision) = named.get(&repair.id) {
            *decision
        } else if flags.accept_all || flags.accept_proven && repair.is_auto_writable() {
            Accept(1)
        } else if flags.reject_all {
            Reject
        } else {
            Skip
        };
        let picked =
            if let Accept(candidate) = decision { repair.with_candidate(candidate) } else { None };
        outcomes.push((picked.unwrap_or(repair.clone()), review.decide(repair, decision)?));
    }
    Ok(to_output(&outcomes, &paths))
}

/// The decisions that the flags give, by id. All are checked before any takes effect.
fn named_decisions<'a>(
    flags: &'a ReviewArguments,
    pending: &[PendingRepair],
) -> Result<HashMap<&'a String, ReviewDecision>> {
    use ReviewDecision::{Accept, Reject, Skip};
    let by_flag = [(&flags.accept, Accept(1)), (&flags.reject, Reject), (&flags.skip, Skip)];
    let plain =
        by_flag.into_iter().flat_map(|(ids, decision)| ids.iter().map(move |id| (id, decision)));
    let picks =
        flags.pick.chunks_exact(2).map(|pair| (&pair[0], Accept(pair[1].parse().unwrap_or(0))));
    let mut named = HashMap::new();
    for (id, decision) in plain.chain(picks) {
        let problem = match (pending.iter().find(|repair| repair.id == *id), decision) {
            (None, _) => format!("no pending repair has the id {id}; `tenure review` lists them"),
            (Some(repair), Accept(candidate)) if repair.with_candidate(candidate).is_none() => {
                format!(
                    "the repair {id} has no such candidate to pick; `tenure review` numbers those that it has"
                )
            }
            _ if named.insert(id, decision).is_some_and(|other| other != decision) => {
                format!("the repair {id} is given two decisions")
            }
            _ => continue,
        };
        return Err(Error::Usage(problem));
    }
    Ok(named)
}

/// Returns what to tell the user.
fn open_page(root: &Path, paths: &PathDisplay) -> Result<String> {
    let page = dashboard::write_review_page(root)?;
    let shown = paths.relative(&files::project_relative(&page, root));
    Ok(match open::that_detached(&page) {
        Ok(()) => format!("Opening {shown}"),
        Err(_) => format!("Wrote {shown}; open it in a browser"),
    })
}

fn to_output(outcomes: &[(PendingRepair, ReviewOutcome)], paths: &PathDisplay) -> Output {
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
