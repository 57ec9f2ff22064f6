//! The runs that prove a test: it must pass several times, once on a slowed browser, and it must
//! fail under each fault.

use tenure_core::oracle::faults::Fault;
use tenure_core::text::pattern;

use super::prove::{Attempt, ProvenTest};
use super::{FlowJob, TestDraft};
use crate::formats::emit::RunConditions::{Faulty, Plain, Slowed};
use crate::formats::emit::{RenderedCheck, RenderedFiles, RunConditions};
use crate::runtime::environment::{Proof, ProofRun};
use crate::runtime::playwright::TestResult;
use crate::sys::error::Result;

/// A run in which some test did not go as expected.
pub struct ProofFailure {
    pub conditions: RunConditions,
    /// How many runs had passed before it.
    pub passes: usize,
    /// Those tests, each with its index in the file. Never empty.
    pub tests: Vec<(usize, TestResult)>,
    pub rendered: RenderedFiles,
    /// The code that ran.
    pub source: String,
}

impl ProofFailure {
    pub fn first_test(&self) -> &TestResult {
        &self.tests[0].1
    }

    /// The fault under which the tests passed, if that is what went wrong.
    pub fn missed_fault(&self) -> Option<Fault> {
        let Faulty(fault) = self.conditions else { return None };
        self.first_test().expects_failure.then_some(fault)
    }

    /// The assertion that the first test failed at, however a formatter has wrapped it.
    pub fn failed_check(&self) -> Option<&RenderedCheck> {
        let statement = unstyled_line(&self.rendered.test, &self.source, self.first_test().line?)?;
        // A run under other conditions has other timeouts.
        let plain =
            |code: &str| pattern!(r"(, )?\{ timeout: [\d_]+ \}").replace(code, "").into_owned();
        self.rendered.checks.iter().find(|check| plain(&check.statement) == plain(statement))
    }

    /// How many steps of its flow the first test had begun.
    pub fn progress(&self) -> usize {
        let (index, test) = &self.tests[0];
        let steps = &self.rendered.progress[*index];
        test.step.as_ref().and_then(|(at, _)| steps.get(*at)).or(steps.last()).copied().unwrap_or(0)
    }
}

/// The last run is always the test as it will be written.
fn plan(repeat: usize, faults: impl Iterator<Item = Fault>) -> Vec<RunConditions> {
    let first = match repeat {
        0 | 1 => &[][..],
        2 => &[Slowed],
        _ => &[Plain, Slowed],
    };
    let last = std::iter::repeat_n(Plain, repeat.max(1) - first.len());
    first.iter().copied().chain(faults.map(Faulty)).chain(last).collect()
}

fn describe(conditions: RunConditions) -> &'static str {
    match conditions {
        Plain => "it must pass",
        Slowed => "it must pass on a slowed browser",
        Faulty(Fault::FailedWrite) => "it must fail when its write is answered with a 500",
        Faulty(Fault::NoLastAction) => "it must fail without its last action",
    }
}

impl FlowJob<'_> {
    /// Runs `candidate`, the rendered `attempt`, in each selected project, and notes how long it
    /// took. Faults are tried in the first project only.
    pub(super) async fn run_proofs(
        &self,
        draft: &TestDraft<'_>,
        attempt: &Attempt,
        candidate: &mut ProvenTest,
    ) -> Result<Option<ProofFailure>> {
        let version = &self.env.runner.installation.version;
        let shared = attempt.shared_sign_in.as_ref();
        let _setup_file = shared.map(|shared| shared.stage(self.env)).transpose()?;
        let mut variables = self.passwords_for_setup();
        variables.extend(
            shared
                .iter()
                .flat_map(|shared| &shared.variables)
                .chain(&candidate.rendered.variables)
                .cloned(),
        );
        let proof = Proof {
            path: &self.root().join(&self.paths.test),
            variables: &variables,
            tests: attempt.tests.len(),
            config: shared.and_then(|shared| shared.config.as_deref()),
            is_isolated: shared.is_some()
                || self.seed.as_ref().is_some_and(|seed| seed.has_custom_test()),
        };
        for (number, project) in self.env.selected.iter().enumerate() {
            let applies = |fault: &Fault| {
                number == 0 && attempt.tests.iter().any(|it| fault.step(&it.steps).is_some())
            };
            let all = plan(candidate.passes, self.options.faults.iter().copied().filter(applies));
            let within = if project.name.is_empty() {
                String::new()
            } else {
                format!(", project {}", project.name)
            };
            let (mut runs, mut rendered) = (Vec::new(), Vec::new());
            for (conditions, count) in all.iter().zip(1..) {
                let files = self.render(draft, attempt, *conditions)?;
                let source = if *conditions == Plain {
                    candidate.test.clone()
                } else {
                    self.with_own_playwright(&files.test)
                };
                let label = format!(
                    "Proving the test with Playwright {version}{within} ({count} of {}): {}",
                    all.len(),
                    describe(*conditions)
                );
                runs.push(ProofRun { source, label });
                rendered.push(files);
            }
            let mut results = self.env.prove(project, &proof, &runs, self.ui).await?;
            let last = results.pop().unwrap_or_default();
            candidate.seconds = last.iter().map(|test| test.seconds).sum();
            let tests = Vec::from_iter(
                last.into_iter().enumerate().filter(|(_, test)| !test.is_as_expected()),
            );
            if !tests.is_empty() {
                let index = results.len();
                return Ok(Some(ProofFailure {
                    conditions: all[index],
                    passes: all[..index].iter().filter(|it| !matches!(it, Faulty(_))).count(),
                    rendered: rendered.swap_remove(index),
                    source: runs.swap_remove(index).source,
                    tests,
                }));
            }
        }
        Ok(None)
    }
}

/// The assertion of `plain` that is at this line of `styled`, however a formatter has wrapped it.
fn unstyled_line<'a>(plain: &'a str, styled: &str, line: usize) -> Option<&'a str> {
    let matcher = pattern!(r"\.to[A-Z]\w+\(");
    let counts: Vec<usize> =
        styled.lines().take(line).map(|text| matcher.find_iter(text).count()).collect();
    let index =
        counts.iter().sum::<usize>().checked_sub(1).filter(|_| counts.last() != Some(&0))?;
    plain.lines().flat_map(|text| matcher.find_iter(text).map(move |_| text.trim())).nth(index)
}
