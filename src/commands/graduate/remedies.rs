//! What to change in a test that failed its proof. A remedy adds a wait, or undoes something that
//! tenure itself added or removed. None weakens what the flow expects.

use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource};
use tenure_core::flow::{Check, State, waits};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::oracle::faults::Fault;

use super::proof_runs::ProofFailure;
use super::prove::{Attempt, DraftTest};

const NO_PAGE_OBJECTS_NOTE: &str =
    "The test did not pass with the project's page objects, so it has its own locators";
const NO_FIXTURES_NOTE: &str =
    "The test did not pass with the seed's own `test`, so it imports Playwright's";
const WAIT_MESSAGE: &str = "The test may have got ahead of the page; proving it with a wait";

/// Another attempt, and the message to print before it.
pub type Remedy = (Attempt, &'static str);

/// The likeliest first. `fallbacks` are the drafts that keep more of the flow.
pub fn for_failure(failed: &Attempt, failure: &ProofFailure, fallbacks: &[Remedy]) -> Vec<Remedy> {
    let with = |message, change: &dyn Fn(&mut Attempt) -> bool| {
        let mut attempt = failed.clone();
        change(&mut attempt).then_some((attempt, message))
    };
    let (index, begun) = (failure.tests[0].0, failure.progress());
    let with_waits = |change: &dyn Fn(&mut [ExecutedStep]) -> bool| {
        with(WAIT_MESSAGE, &|attempt| {
            let steps = &mut attempt.tests[index].steps;
            let end = begun.min(steps.len());
            change(&mut steps[..end])
        })
    };
    let for_all = |add: fn(&mut ExecutedStep) -> bool| {
        with_waits(&|steps| steps.iter_mut().filter_map(|it| add(it).then_some(())).count() > 0)
    };
    let own_wait =
        with("A check that tenure added does not hold on every run; loosening it", &|attempt| {
            loosen_own_check(&mut attempt.tests[index], failure)
        });
    let page_objects =
        with("The test does not pass with the page objects; proving it without", &|attempt| {
            attempt.notes.push(NO_PAGE_OBJECTS_NOTE.to_owned());
            std::mem::take(&mut attempt.uses_page_objects) && failure.rendered.uses_page_objects
        });
    let single = with_waits(&|steps| await_single_match(steps, &failure.first_test().error));
    // The step that failed has not finished, so what it waits for is of no use to it.
    let nearest_wait = with_waits(&|steps| {
        let mut earlier =
            steps.iter_mut().rev().skip(usize::from(failure.failed_check().is_none()));
        earlier.any(|step| step.await_reserve_response() || step.await_reserve_check())
    });
    let fixtures =
        with("The test does not pass with the seed's fixtures; proving it without", &|attempt| {
            attempt.notes.push(NO_FIXTURES_NOTE.to_owned());
            std::mem::take(&mut attempt.uses_fixtures)
        });
    let first = [own_wait, page_objects, single, fixtures, nearest_wait].into_iter().flatten();
    let last =
        [for_all(ExecutedStep::await_reserve_response), for_all(ExecutedStep::await_reserve_check)];
    first.chain(fallbacks.iter().cloned()).chain(last.into_iter().flatten()).collect()
}

/// An action fails at once if its locator finds two elements. If the last of `steps` did, the step
/// before it waits for the other one to go.
fn await_single_match(steps: &mut [ExecutedStep], error: &str) -> bool {
    let [.., previous, failed] = steps else { return false };
    let Some(target) = failed.action.targets().pop().filter(|_| {
        error.starts_with("Error: locator.") && error.contains("strict mode violation")
    }) else {
        return false;
    };
    // It may be a frame around the element that was found twice.
    let locator = &target.locator;
    let frames = (0..locator.0.len())
        .filter(|at| locator.0[*at] == LocatorPart::ContentFrame)
        .map(|at| locator.prefix(at));
    let is_named = |it: &Locator| {
        error.contains(&format!("{} resolved to", it.to_string().trim_start_matches("page.")))
    };
    let ambiguous = frames.into_iter().find(is_named).unwrap_or(locator.clone());
    let check = Check::That(ambiguous.into(), State::Count(1));
    previous.expectations.push(Expectation::new(check, ExpectationSource::Inferred));
    true
}

/// Returns false if the test failed at something that the flow itself asks for.
fn loosen_own_check(test: &mut DraftTest, failure: &ProofFailure) -> bool {
    let error = &failure.first_test().error;
    let Some(failed) = failure.failed_check().map(|check| &check.expectation) else {
        // The test must keep waiting for the write that it is seen to depend on.
        let index = failure
            .progress()
            .checked_sub(1)
            .filter(|it| Fault::FailedWrite.step(&test.steps) != Some(*it));
        let is_response = error.lines().take(3).any(|line| line.contains("page.waitForResponse"));
        return is_response
            && index.is_some_and(|it| test.steps[it].awaited_response.take().is_some());
    };
    let is_wait = failed.basis == ExpectationSource::Inferred;
    let looser = match &failed.check {
        // A text that shows twice for a moment, as in a toast, is still shown.
        Check::That(element, State::Visible)
            if error.contains("strict mode violation")
                && failed.check.expected_text().is_some() =>
        {
            Some(Check::That(element.clone(), State::SomeVisible))
        }
        Check::That(..) if is_wait => None,
        check if is_wait && let Some(looser) = waits::loosen(check, error) => Some(looser),
        _ => return false,
    };
    let lists =
        test.steps.iter_mut().map(|step| &mut step.expectations).chain([&mut test.oracle.success]);
    let change = |each: Expectation| {
        if each == *failed {
            Some(Expectation { check: looser.clone()?, ..each })
        } else {
            Some(each)
        }
    };
    lists.for_each(|list| *list = list.drain(..).filter_map(change).collect());
    true
}
