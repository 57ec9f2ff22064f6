//! The forbidden states that every test gets: an error alert, and still being asked to sign in.

use super::Oracle;
use crate::dom::{Snapshot, changes};
use crate::flow::executed::{
    ExecutedStep, Expectation, ExpectationSource, LocatedElement, typed_texts,
};
use crate::flow::sign_in::count_password_fields;
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Action, Check, State};
use crate::locator::{JsRegex, Locator, LocatorPart, TextMatch};
use crate::refusal::Refusal;
use crate::text::lexicon::ASSERTED_ERROR;
use crate::text::{self, volatile};

/// Refuses a flow that ends in one of them, unless its oracle expects that error.
pub fn standard_forbidden(
    steps: &[ExecutedStep],
    oracle: &Oracle,
) -> Result<Vec<Expectation>, Refusal> {
    let Some(end) = steps.last().map(|last| &last.effect.after) else { return Ok(Vec::new()) };
    let no_alert = error_alert_check(end, oracle, &typed_texts(steps))?;
    let checks = left_sign_in_check(steps, end).into_iter().chain([no_alert]);
    Ok(checks.map(|check| Expectation::new(check, ExpectationSource::Standard)).collect())
}

/// A check that the page after these steps has no error alert, except those that `oracle` expects.
pub fn no_error_alert(
    steps: &[ExecutedStep],
    oracle: &Oracle,
) -> Result<Option<Check<LocatedElement>>, Refusal> {
    let Some(last) = steps.last() else { return Ok(None) };
    error_alert_check(&last.effect.after, oracle, &typed_texts(steps)).map(Some)
}

fn left_sign_in_check(steps: &[ExecutedStep], end: &Snapshot) -> Option<Check<LocatedElement>> {
    let sign_in = steps.iter().find(|done| done.effect.typed_password)?;
    let page = &sign_in.effect.before;
    let path = url::path(&page.url);
    if count_password_fields(page) != 1 {
        return None;
    }
    if !end.url.contains(&path) && !path.split('/').any(volatile::looks_generated) {
        return Some(Check::Url { url: UrlMatch::Contains(path), negated: true });
    }
    let Action::On(field, _) = &sign_in.action else { return None };
    let mut textboxes = end.nodes.iter().filter(|node| node.role == "textbox");
    let asks_again = count_password_fields(end) > 0
        || textboxes.any(|node| crate::secrets::is_password_label(&node.name));
    (!asks_again).then(|| Check::That(field.clone(), State::Hidden))
}

fn error_alert_check(
    end: &Snapshot,
    oracle: &Oracle,
    typed: &[&str],
) -> Result<Check<LocatedElement>, Refusal> {
    let alerts: Vec<String> = end
        .ids()
        .filter(|id| end[*id].role == "alert" && !end.is_inside(*id, &["iframe"]))
        .map(|id| end.text(id))
        .collect();
    let any_alert = Locator::from(LocatorPart::role("alert", None));
    if alerts.iter().all(String::is_empty) {
        // Live regions are often kept on the page, empty.
        let filled = LocatorPart::has_text(TextMatch::Pattern(JsRegex::new(r"\S")));
        return Ok(absence_check(
            if alerts.is_empty() { any_alert } else { any_alert.with(filled) },
            "an error alert",
        ));
    }
    let error_words = TextMatch::Pattern(JsRegex {
        source: ASSERTED_ERROR.entries().join("|"),
        flags: "i".to_owned(),
    });
    let mut errors = any_alert.with(LocatorPart::has_text(error_words.clone()));
    let mut wording = "an error alert";
    for alert in alerts.iter().filter(|alert| error_words.is_match(alert)) {
        let benign = (!changes::is_error_text(&changes::strip_typed(alert, typed))).then(|| {
            TextMatch::Loose(
                volatile::longest_stable_part(alert, &volatile::tokens(alert)).to_owned(),
            )
        });
        let Some(text) = expected_texts(oracle).find(|text| expects_error(text, alert)).or(benign)
        else {
            let next_step = "Fix the app or the flow. If this error is the point of the flow, name it \
                with --expect-text.";
            let reason = format!("the flow ends with an error alert: {}", text::quoted(alert));
            return Err(Refusal::new("oracle-failed", reason, next_step));
        };
        errors.0.push(LocatorPart::HasText { text, negated: true });
        wording = "any other error alert";
    }
    Ok(absence_check(errors, wording))
}

fn absence_check(locator: Locator, wording: &str) -> Check<LocatedElement> {
    Check::That(
        LocatedElement { description: Some(wording.to_owned()), ..locator.into() },
        State::Count(0),
    )
}

/// Whether `expected` is meant to match this error. "saved" is a substring of "Error: the note
/// could not be saved", but is not meant to.
fn expects_error(expected: &TextMatch, alert: &str) -> bool {
    let wording = expected.describe();
    expected.is_match(alert)
        && (changes::is_rejection_text(&wording) || wording.len() * 3 >= alert.len() * 2)
}

fn expected_texts(oracle: &Oracle) -> impl Iterator<Item = TextMatch> + '_ {
    let given = oracle.success.iter().filter(|check| check.basis != ExpectationSource::Derived);
    given.filter_map(|expectation| expectation.check.expected_text())
}
