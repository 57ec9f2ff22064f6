//! The forbidden states that every test gets: an error alert, and still being asked to sign in.

use super::Oracle;
use crate::dom::Snapshot;
use crate::dom::changes::{self, ERROR_WORDS};
use crate::flow::course::{Basis, Expectation, Located, Move, typed_texts};
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Action, Check, State};
use crate::locator::{Locator, Match, Part, Pattern};
use crate::refusal::Refusal;
use crate::text::{self, volatile};

/// Refuses a flow that ends in one of them, unless its oracle expects that error.
pub fn standard_forbidden(moves: &[Move], oracle: &Oracle) -> Result<Vec<Expectation>, Refusal> {
    let Some(end) = moves.last().map(|last| &last.effect.after) else { return Ok(Vec::new()) };
    let checks = still_signing_in(moves, end).into_iter().chain([error_alert(
        end,
        oracle,
        &typed_texts(moves),
    )?]);
    Ok(checks.map(|check| Expectation::new(check, Basis::Standard)).collect())
}

/// That the page at the end of these moves has no error alert but those that `oracle` expects.
pub fn no_error_alert(moves: &[Move], oracle: &Oracle) -> Result<Option<Check<Located>>, Refusal> {
    moves
        .last()
        .map(|last| error_alert(&last.effect.after, oracle, &typed_texts(moves)))
        .transpose()
}

fn password_fields(page: &Snapshot) -> usize {
    page.nodes.iter().filter(|node| node.attribute("type") == Some("password")).count()
}

fn still_signing_in(moves: &[Move], end: &Snapshot) -> Option<Check<Located>> {
    let sign_in = moves.iter().find(|done| done.effect.typed_password)?;
    let page = &sign_in.effect.before;
    let path = url::path(&page.url);
    if password_fields(page) != 1 {
        return None;
    }
    if !end.url.contains(&path) && !path.split('/').any(volatile::looks_generated) {
        return Some(Check::Url { url: UrlMatch::Contains(path), negated: true });
    }
    match &sign_in.action {
        Action::On(field, _)
            if password_fields(end) == 0
                && !end.nodes.iter().any(|node| {
                    crate::secrets::names_a_password(&node.name) && node.role == "textbox"
                }) =>
        {
            Some(Check::That(field.clone(), State::Hidden))
        }
        _ => None,
    }
}

fn error_alert(end: &Snapshot, oracle: &Oracle, typed: &[&str]) -> Result<Check<Located>, Refusal> {
    let in_frame = |id: usize| end.ancestors(id).any(|above| end[above].role == "iframe");
    let alerts: Vec<String> = end
        .ids()
        .filter(|id| end[*id].role == "alert" && !in_frame(*id))
        .map(|id| end.text(id))
        .collect();
    let any_alert = Locator::from(Part::role("alert", None));
    if alerts.iter().all(String::is_empty) {
        // Live regions are often kept on the page, empty.
        let filled = Part::has_text(Match::Pattern(Pattern::new(r"\S")));
        return Ok(absent(
            if alerts.is_empty() { any_alert } else { any_alert.with(filled) },
            "an error alert",
        ));
    }
    let error_words =
        Match::Pattern(Pattern { source: ERROR_WORDS.to_owned(), flags: "i".to_owned() });
    let mut errors = any_alert.with(Part::has_text(error_words.clone()));
    let mut wording = "an error alert";
    for alert in alerts.iter().filter(|alert| error_words.is_match(alert)) {
        let benign = (!changes::reads_as_error(&changes::without(alert, typed))).then(|| {
            Match::Loose(volatile::longest_stable(alert, &volatile::tokens(alert)).to_owned())
        });
        let Some(text) =
            expected_texts(oracle).find(|text| names_the_error(text, alert)).or(benign)
        else {
            let next_step = "Fix the app or the flow. If this error is the point of the flow, name it \
                with --expect-text.";
            let reason = format!("the flow ends with an error alert: {}", text::quoted(alert));
            return Err(Refusal::new("oracle-failed", reason, next_step));
        };
        errors.0.push(Part::HasText { text, negated: true });
        wording = "any other error alert";
    }
    Ok(absent(errors, wording))
}

fn absent(locator: Locator, wording: &str) -> Check<Located> {
    Check::That(Located { wording: Some(wording.to_owned()), ..locator.into() }, State::Count(0))
}

/// "saved" is a part of "Error: the note could not be saved", but does not expect it.
fn names_the_error(expected: &Match, alert: &str) -> bool {
    let wording = expected.phrase();
    expected.is_match(alert)
        && (changes::reads_as_rejection(&wording) || wording.len() * 3 >= alert.len() * 2)
}

fn expected_texts(oracle: &Oracle) -> impl Iterator<Item = Match> + '_ {
    let given = oracle.success.iter().filter(|check| check.basis != Basis::Derived);
    given.filter_map(|expectation| expectation.check.sought())
}
