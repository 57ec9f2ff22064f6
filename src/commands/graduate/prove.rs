//! Proves a test file under the project's own Playwright. A test that passes under a fault is
//! strengthened, and one that fails is given remedies, until it is proven or none is left.

use tenure_core::flow::executed::ExecutedStep;
use tenure_core::flow::{DroppedStep, url};
use tenure_core::oracle::Oracle;
use tenure_core::oracle::faults::Fault;
use tenure_core::refusal::Refusal;

use super::proof_runs::ProofFailure;
use super::remedies::{self, Remedy};
use super::share_sign_in::SharedSignIn;
use super::{FlowJob, ReplayedFlow};
use crate::formats::emit::sentences::describe_step;
use crate::formats::emit::{
    InitialStorageState, RenderedFiles, RunConditions, TestFileInput, TestInput, TestVariables,
};
use crate::store::Manifest;
use crate::sys::error::Result;

/// Limited because each attempt costs resets and test runs.
const MAX_ATTEMPTS: usize = 8;

/// The tests of one file, before their proof.
pub struct TestDraft<'a> {
    /// What an attempt has of each test is filled in for each proof.
    pub scripts: Vec<TestInput<'a>>,
    pub first: Attempt,
    /// Attempts that keep more of the flow, in case the first does not pass.
    pub fallbacks: Vec<Remedy>,
    pub notes: &'a dyn Fn(&[ExecutedStep]) -> Vec<String>,
    pub variables: &'a TestVariables,
    /// A replay has changed the app's data.
    pub sent_writes: bool,
    /// A second replay has failed, so a failure is not for lack of a wait.
    pub failed_when_repeated: bool,
}

/// One way to write a file's tests.
#[derive(Clone)]
pub struct Attempt {
    pub tests: Vec<DraftTest>,
    pub(super) uses_page_objects: bool,
    /// It imports the seed's own `test`.
    pub(super) uses_fixtures: bool,
    pub(super) shared_sign_in: Option<SharedSignIn>,
    /// The steps that it leaves out.
    pub(super) dropped: Vec<DroppedStep>,
    /// What it has given up in order to pass.
    pub(super) notes: Vec<String>,
}

#[derive(Clone)]
pub struct DraftTest {
    pub steps: Vec<ExecutedStep>,
    pub oracle: Oracle,
    pub start: InitialStorageState,
}

impl DraftTest {
    pub fn catches(&self, faults: &[Fault]) -> Vec<String> {
        faults.iter().filter_map(|fault| fault.describe(&self.steps, describe_step)).collect()
    }
}

pub struct ProvenTest {
    pub attempt: Attempt,
    pub rendered: RenderedFiles,
    /// In the project's style.
    pub test: String,
    pub notes: Vec<String>,
    pub passes: usize,
    pub seconds: f64,
}

pub struct FailedProof {
    pub refusal: Refusal,
    pub(super) attempt: Attempt,
    pub(super) failure: ProofFailure,
}

impl FlowJob<'_> {
    /// The tests as they were replayed.
    pub fn whole_attempt<'f>(&self, flows: impl IntoIterator<Item = &'f ReplayedFlow>) -> Attempt {
        let to_test = |flow: &ReplayedFlow| DraftTest {
            steps: flow.steps.clone(),
            oracle: flow.oracle.clone(),
            start: flow.start.clone(),
        };
        Attempt {
            tests: flows.into_iter().map(to_test).collect(),
            uses_page_objects: true,
            uses_fixtures: self.seed.as_ref().is_some_and(|seed| seed.has_custom_test()),
            shared_sign_in: None,
            dropped: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// A remedy is kept only if the test gets past the step that it failed at.
    pub async fn prove(
        &self,
        draft: &TestDraft<'_>,
        manifest: &Manifest,
    ) -> Result<std::result::Result<ProvenTest, Box<FailedProof>>> {
        let (mut attempt, mut passes) = (draft.first.clone(), self.options.repeat);
        let (mut remedies, mut failed_at, mut refused) = (Vec::new().into_iter(), Vec::new(), None);
        let mut tried = Vec::new();
        for _ in 0..MAX_ATTEMPTS {
            let mut candidate = self.candidate(draft, &attempt, passes, manifest).await?;
            tried.push(candidate.rendered.test.clone());
            let Some(failure) = self.run_proofs(draft, &attempt, &mut candidate).await? else {
                return Ok(Ok(candidate));
            };
            if let Some(fault) = failure.missed_fault() {
                let weak = failure.tests.iter().filter(|(_, test)| test.expects_failure);
                let weak = weak
                    .map(|(index, _)| *index)
                    .find(|it| !fault.strengthen(&mut attempt.tests[*it].steps));
                if let Some(index) = weak {
                    let refusal = self.cannot_fail(fault, &attempt.tests[index].steps);
                    return Ok(Err(Box::new(FailedProof { refusal, attempt, failure })));
                }
                self.ui.announce("The test passed all the same; proving it with a further check");
                // The remedies at hand lack that check.
                failed_at.clear();
                continue;
            }
            // A test that has failed by chance may also pass by chance.
            if failure.passes > 0 && failure.conditions != RunConditions::Slowed {
                passes = 2 * self.options.repeat;
            }
            let place =
                (failure.tests[0].0, failure.first_test().step.clone().map(|(_, title)| title));
            if !failed_at.contains(&place) && !draft.failed_when_repeated {
                remedies = remedies::for_failure(&attempt, &failure, &draft.fallbacks).into_iter();
                failed_at.push(place);
            }
            if refused.is_none() {
                let refusal = self.proof_refusal(&failure, draft)?;
                refused = Some(Box::new(FailedProof { refusal, attempt, failure }));
            }
            let is_new = |(next, _): &Remedy| {
                self.render(draft, next, RunConditions::Plain)
                    .is_ok_and(|it| !tried.contains(&it.test))
            };
            let Some((next, message)) = remedies.find(is_new) else { break };
            self.ui.announce(message);
            attempt = next;
        }
        let reason = "the test could not be made to fail under its faults";
        refused
            .map(Err)
            .ok_or(Refusal::new("cannot-fail", reason, self.cannot_fail_advice()).into())
    }

    async fn candidate(
        &self,
        draft: &TestDraft<'_>,
        attempt: &Attempt,
        passes: usize,
        manifest: &Manifest,
    ) -> Result<ProvenTest> {
        let rendered = self.render(draft, attempt, RunConditions::Plain)?;
        let (test, complaint) = self.apply_style(&rendered.test).await?;
        manifest.check_overwritable(&self.paths.test, Some(&test))?;
        if !self.flow.source.is_spec() {
            manifest.check_overwritable(&self.paths.spec, Some(&rendered.spec))?;
        }
        let mut notes = [rendered.notes.clone(), attempt.notes.clone()].concat();
        notes.extend(complaint.into_iter().chain(self.caveats(draft.sent_writes)));
        Ok(ProvenTest { attempt: attempt.clone(), rendered, test, notes, passes, seconds: 0.0 })
    }

    pub(super) fn render(
        &self,
        draft: &TestDraft,
        attempt: &Attempt,
        conditions: RunConditions,
    ) -> Result<RenderedFiles> {
        let mut scripts = draft.scripts.clone();
        for (script, test) in scripts.iter_mut().zip(&attempt.tests) {
            (script.steps, script.oracle, script.start) = (&test.steps, &test.oracle, &test.start);
            (script.notes, script.catches) =
                ((draft.notes)(&test.steps), test.catches(self.options.faults));
        }
        let members = &self.prepared.conventions.page_object_members;
        let input = TestFileInput {
            seed: self
                .seed
                .as_ref()
                .filter(|seed| attempt.uses_fixtures || !seed.has_custom_test()),
            page_object_members: if attempt.uses_page_objects { members } else { &[] },
            conditions,
            ..self.file_input(&scripts, draft.variables)
        };
        input.render(&self.prepared.templates)
    }

    /// A file that uses nothing of the project's.
    pub(super) fn file_input<'t>(
        &'t self,
        tests: &'t [TestInput<'t>],
        variables: &'t TestVariables,
    ) -> TestFileInput<'t> {
        TestFileInput {
            name: &self.name.stem,
            root: self.root(),
            paths: &self.paths,
            origin: &self.env.origin,
            test_id_attribute: self.env.selected[0].options.test_id_attribute(),
            seed: None,
            page_object_members: &[],
            conditions: RunConditions::Plain,
            variables,
            tests,
        }
    }

    fn cannot_fail(&self, fault: Fault, steps: &[ExecutedStep]) -> Refusal {
        let reason = format!(
            "the test still passes when {}",
            fault.describe(steps, ExecutedStep::summary).unwrap_or_default()
        );
        let line = fault.step(steps).map(|index| steps[index].call);
        Refusal { line, ..Refusal::new("cannot-fail", reason, self.cannot_fail_advice()) }
    }

    fn cannot_fail_advice(&self) -> &'static str {
        if self.flow.source.is_spec() {
            "Expect something that only that step brings about, or remove the step."
        } else {
            "Pass --expect-text or --expect-url with something that only that step brings about."
        }
    }

    pub(super) fn with_own_playwright(&self, test: &str) -> String {
        let installation = &self.env.runner.installation;
        let import = format!(" from '{}';", installation.import_name);
        installation.minor_version().adapt_code(&test.replace(" from '@playwright/test';", &import))
    }

    /// Applies the project's Playwright import, style and formatter. Also returns a note if the
    /// formatter failed.
    pub(super) async fn apply_style(&self, test: &str) -> Result<(String, Option<String>)> {
        let styled = self.prepared.conventions.style.apply(&self.with_own_playwright(test));
        let Some(formatter) = &self.prepared.conventions.formatter else {
            return Ok((styled, None));
        };
        Ok(match formatter.format(&styled, &self.root().join(&self.paths.test)).await? {
            Ok(formatted) => (formatted, None),
            Err(complaint) => {
                (styled, Some(format!("{} did not format the test: {complaint}", formatter.name)))
            }
        })
    }

    /// Notes on how the proof differed from a plain run.
    fn caveats(&self, wrote: bool) -> Vec<String> {
        let (origin, mut notes) = (&self.env.origin, Vec::new());
        match self.env.selected[0].options.base_url.as_deref().and_then(url::origin) {
            None => notes.push(format!(
                "The Playwright config has no baseURL, which the test needs; it was proven with \
                {origin}"
            )),
            Some(configured) if configured == *origin => {}
            Some(configured) => notes.push(format!(
                "The test was proven on {origin}; the config's baseURL is {configured}"
            )),
        }
        if self.options.faults.is_empty() {
            notes.push("With --no-faults, the test was not seen to fail".into());
        }
        if wrote && self.options.environment.reset.is_none() && !self.env.restarts_app() {
            notes.push("Without --reset, the proof ran on the data that the replay left".into());
        }
        notes
    }
}
