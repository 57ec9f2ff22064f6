//! Builds the oracle of a spec's scenario. The spec's own checks stay with their steps.

use super::{Oracle, no_error_alert, proves_nothing, standard_forbidden};
use crate::flow::Check;
use crate::flow::executed::{ExecutedStep, Expectation, ExpectationSource};
use crate::refusal::Refusal;

const ERROR_ADVICE: &str =
    "Fix the app. If this error is the point of the scenario, expect its text.";

impl Oracle {
    /// Also gives each of `no_alert_lines` its check, which depends on the whole scenario.
    pub fn for_spec(
        steps: &mut [ExecutedStep],
        no_alert_lines: &[usize],
        has_forbidden_step: bool,
    ) -> Result<Self, Refusal> {
        let start = steps.iter().position(|done| done.action.is_interaction() && done.call > 0);
        let checks = steps[start.unwrap_or(0)..].iter().flat_map(|done| &done.expectations);
        let success = checks.filter(|each| each.line.is_some()).cloned().collect();
        let mut oracle = Self { success, forbidden: Vec::new() };
        if start.is_some() && oracle.success.iter().all(proves_nothing) {
            let reason = "everything the scenario expects was already true before its first \
                action, so it proves nothing";
            let next_step = "Expect something that is true only after a successful run.";
            let line = oracle.success.last().and_then(|each| each.line);
            return Err(Refusal { line, ..Refusal::new("oracle-already-held", reason, next_step) });
        }
        let reworded = |refusal| Refusal { next_step: ERROR_ADVICE.to_owned(), ..refusal };
        for &number in no_alert_lines {
            let (end, line) = (steps.partition_point(|done| done.call <= number), Some(number));
            let check = no_error_alert(&steps[..end], &oracle)
                .map_err(|refusal| Refusal { line, ..reworded(refusal) })?;
            if let Some((last, check)) = steps[..end].last_mut().zip(check) {
                let place = last.expectations.iter().take_while(|each| each.line <= line).count();
                let standard = Expectation::new(check, ExpectationSource::Standard);
                last.expectations.insert(place, Expectation { line, ..standard });
            }
        }
        if !has_forbidden_step {
            let last = || steps.last().into_iter().flat_map(|last| &last.expectations);
            oracle.forbidden = match standard_forbidden(steps, &oracle) {
                // If the spec checks the alert itself, an error in that alert is not a failure.
                Err(_) if last().any(checks_an_alert) => Vec::new(),
                standard => standard.map_err(reworded)?,
            };
            oracle.forbidden.retain(|standard| last().all(|each| each.check != standard.check));
        }
        Ok(oracle)
    }
}

fn checks_an_alert(expectation: &Expectation) -> bool {
    let Check::That(element, _) = &expectation.check else { return false };
    element.locator.to_string().starts_with("page.getByRole('alert')")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::Action;
    use crate::locator::TextMatch;

    #[test]
    fn a_scenario_whose_checks_held_from_the_start_is_refused_at_its_last_check() {
        let title = Check::Title(TextMatch::Exact("Shop".to_owned()));
        let mut check = Expectation::new(title, ExpectationSource::RecordedCheck);
        check.line = Some(4);
        let mut steps = [ExecutedStep::new(3, Action::Press("Enter".into()), Default::default())];
        steps[0].expectations.push(check);
        assert_eq!(Oracle::for_spec(&mut steps, &[], true).unwrap().success.len(), 1);

        steps[0].expectations[0].already_held.at_start = true;
        let refusal = Oracle::for_spec(&mut steps, &[], true).unwrap_err();
        assert_eq!((refusal.kind, refusal.line), ("oracle-already-held", Some(4)));
    }
}
