//! Takes decisions on pending repairs from flags, or at the terminal.

use std::path::Path;

use serde_json::json;
use tenure_core::text::counted;

use super::{Paths, json, report};
use crate::cli::arguments::ReviewArguments;
use crate::cli::console::Console;
use crate::cli::output::{Output, join};
use crate::commands::heal::review::{Decision, Outcome, Review};
use crate::runtime::project::{Project, RunnerArguments};
use crate::store::Pending;
use crate::sys::error::{Error, Result};
use crate::sys::ui::Audience;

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
    let (review, paths) = (Review::of(&root), Paths { root: &root, folder });
    let pending = review.pending()?;
    let named = [
        (&flags.accept, Decision::Accept),
        (&flags.reject, Decision::Reject),
        (&flags.skip, Decision::Skip),
    ];
    let named: Vec<(&String, Decision)> =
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
    let by_flag = |repair: &Pending| {
        let for_all = match () {
            () if flags.accept_all || flags.accept_proven && repair.needs_no_review() => {
                Some(Decision::Accept)
            }
            () => flags.reject_all.then_some(Decision::Reject),
        };
        named.iter().find(|(id, _)| **id == repair.id).map(|each| each.1).or(for_all)
    };
    let has_flags =
        !named.is_empty() || flags.accept_all || flags.accept_proven || flags.reject_all;
    let mut asks = may_ask && !has_flags && console.can_ask();

    let mut outcomes = Vec::new();
    for (index, repair) in pending.iter().enumerate() {
        let mut decision = by_flag(repair);
        if asks {
            console.announce(&join(&[report::with_locators(repair, &paths)]));
            let question = format!(
                "{} of {}: [a]ccept, [r]eject, [s]kip or [q]uit?",
                index + 1,
                pending.len()
            );
            let choices = [
                ('a', Some(Decision::Accept)),
                ('r', Some(Decision::Reject)),
                ('s', Some(Decision::Skip)),
                ('q', None),
            ];
            decision = console.choose(&question, &choices).flatten();
            asks = decision.is_some();
        }
        outcomes.push((repair, review.decide(repair, decision.unwrap_or(Decision::Skip))?));
    }
    Ok(output(&outcomes, &paths))
}

fn output(outcomes: &[(&Pending, Outcome)], paths: &Paths) -> Output {
    let status = |outcome| match outcome {
        Outcome::Accepted => "written",
        Outcome::Rejected => "rejected",
        Outcome::Pending => "pending",
        Outcome::Stale => "stale",
    };
    let block = |(repair, outcome): &(&Pending, Outcome)| {
        let place = format!("{} at {}:{}", repair.id, paths.of(&repair.file), repair.line);
        match outcome {
            Outcome::Accepted => vec![format!("Accepted and wrote {place}")],
            Outcome::Rejected => vec![format!("Rejected {place}; it will not be offered again")],
            Outcome::Stale => vec![format!(
                "Dropped {place}: that code has changed since. Run tenure heal again."
            )],
            Outcome::Pending => report::with_locators(repair, paths),
        }
    };
    let waiting: Vec<&Pending> =
        outcomes.iter().filter(|each| each.1 == Outcome::Pending).map(|each| each.0).collect();
    let last = match waiting.first() {
        None => vec!["No repair is pending.".to_owned()],
        Some(Pending { id, .. }) => vec![
            format!("{} pending. To decide:", counted(waiting.len(), "repair")),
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
        text: join(&outcomes.iter().map(block).chain([last]).collect::<Vec<_>>()),
        json: json!({ "repairs": repairs }),
        code: u8::from(
            outcomes.iter().any(|each| matches!(each.1, Outcome::Pending | Outcome::Stale)),
        ),
        ..Output::default()
    }
}
