//! Proves a test file under the project's own Playwright, with exactly the bytes to be written.

use std::path::PathBuf;
use std::time::Instant;

use tenure_core::flow::executed::{ExecutedStep, ExpectationSource};
use tenure_core::flow::{Check, url};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::is_password_label;
use tenure_core::text::pattern;

use super::FlowJob;
use super::run_replay::RESET_ADVICE;
use crate::formats::emit::{RenderedFiles, TestFileInput, TestInput, TestVariables};
use crate::runtime::playwright::TestResult;
use crate::store::Manifest;
use crate::sys::error::Result;
use crate::sys::{files, secrets};

/// Limited because each proof costs a reset and a test run.
const MAX_PROOFS: usize = 6;

/// The tests of one file, before their proof.
pub struct TestDraft<'a> {
    /// Their steps and notes are filled in for each proof.
    pub scripts: Vec<TestInput<'a>>,
    pub steps: Vec<Vec<ExecutedStep>>,
    /// Other steps to try if the proof fails, and the message to print then.
    pub fallback: Option<(Vec<Vec<ExecutedStep>>, &'static str)>,
    pub notes: &'a dyn Fn(&[ExecutedStep]) -> Vec<String>,
    pub variables: &'a TestVariables,
    /// A replay has changed the app's data.
    pub sent_writes: bool,
}

pub struct ProvenTest {
    pub rendered: RenderedFiles,
    /// In the project's style.
    pub test: String,
    pub notes: Vec<String>,
    pub fell_back: bool,
    pub seconds: f64,
}

impl FlowJob<'_> {
    /// If the proof fails, it undoes what tenure itself added or removed, and tries again. It never
    /// weakens the oracle or the flow's own checks.
    pub async fn prove(&self, mut draft: TestDraft<'_>, manifest: &Manifest) -> Result<ProvenTest> {
        let env = self.env;
        let (mut page_object_members, mut seed) =
            (&*self.output.conventions.page_object_members, self.seed.as_ref());
        let (mut first_failure, mut concessions, mut fell_back) = (None, Vec::new(), false);
        for _ in 0..MAX_PROOFS {
            let scripts = draft.scripts.iter().zip(&draft.steps);
            let scripts: Vec<TestInput> = scripts
                .map(|(script, steps)| TestInput {
                    steps,
                    notes: (draft.notes)(steps),
                    ..script.clone()
                })
                .collect();
            let input = TestFileInput {
                name: &self.name.stem,
                root: &env.project.root,
                paths: &self.paths,
                origin: &env.origin,
                test_id_attribute: env.selected[0].options.test_id_attribute(),
                variables: draft.variables,
                tests: &scripts,
                seed,
                page_object_members,
            };
            let rendered = input.render(&self.output.templates)?;
            let (test, complaint) = self.apply_style(&rendered.test).await?;
            manifest.check_overwritable(&self.paths.test, Some(&test))?;
            if !self.flow.source.is_spec() {
                manifest.check_overwritable(&self.paths.spec, Some(&rendered.spec))?;
            }
            let (failure, seconds) = self.run_proof(&test, &rendered.variables).await?;
            let Some(failure) = failure else {
                let notes = [
                    rendered.notes.clone(),
                    concessions,
                    Vec::from_iter(complaint),
                    self.caveats(draft.sent_writes),
                ]
                .concat();
                return Ok(ProvenTest { rendered, test, notes, fell_back, seconds });
            };
            if first_failure.is_none() {
                first_failure = Some(self.proof_refusal(&failure, &test, &draft)?);
            }
            let statement =
                failure.line.and_then(|line| unstyled_line(&rendered.test, &test, line));
            let retry = if relax_failed_wait(&mut draft.steps, &rendered, statement, &failure) {
                "A wait that tenure added does not hold on every run; relaxing it"
            } else if rendered.uses_page_objects {
                page_object_members = &[];
                concessions.push("The test did not pass with the project's page objects, so it has its own locators".to_owned());
                "The test does not pass with the page objects; proving it without"
            } else if let Some((steps, message)) = draft.fallback.take() {
                (draft.steps, fell_back) = (steps, true);
                message
            } else if seed.take().is_some_and(|seed| seed.has_custom_test()) {
                concessions.push(
                    "The test did not pass with the seed's own `test`, so it imports Playwright's"
                        .to_owned(),
                );
                "The test does not pass with the seed's fixtures; proving it without"
            } else {
                break;
            };
            self.ui.announce(retry);
        }
        Err(first_failure.unwrap_or_default().into())
    }

    /// Applies the project's Playwright import, style and formatter. Also returns a note if the
    /// formatter failed.
    async fn apply_style(&self, test: &str) -> Result<(String, Option<String>)> {
        let import = format!(" from '{}';", self.env.runner.installation.import_name);
        let test = test.replace(" from '@playwright/test';", &import);
        let styled = self.output.conventions.style.apply(&test);
        let Some(formatter) = &self.output.conventions.formatter else { return Ok((styled, None)) };
        Ok(match formatter.format(&styled, &self.env.project.root.join(&self.paths.test)).await? {
            Ok(formatted) => (formatted, None),
            Err(complaint) => {
                (styled, Some(format!("{} did not format the test: {complaint}", formatter.name)))
            }
        })
    }

    /// Runs the test in each selected project. Returns any failure, and the last run's seconds.
    async fn run_proof(
        &self,
        test: &str,
        variables: &[(String, String)],
    ) -> Result<(Option<TestResult>, f64)> {
        let (env, mut outcome) = (self.env, (None, 0.0));
        for project in &env.selected {
            let app = env.fresh_app(self.ui).await?;
            let within = if project.name.is_empty() {
                String::new()
            } else {
                format!(", project {}", project.name)
            };
            self.ui.announce(&format!(
                "Proving the test with Playwright {}{within}",
                env.runner.installation.version
            ));
            let (started, path) = (Instant::now(), env.project.root.join(&self.paths.test));
            let failure = env.prove(project, &app, test, &path, variables).await;
            let seconds = started.elapsed().as_secs_f64();
            app.stop().await;
            outcome = (failure?, seconds);
            if outcome.0.is_some() {
                break;
            }
        }
        Ok(outcome)
    }

    /// Notes on how the proof differed from a plain run.
    fn caveats(&self, wrote: bool) -> Vec<String> {
        let env = self.env;
        let origin = match env.selected[0].options.base_url.as_deref().and_then(url::origin) {
            None => Some(format!(
                "The Playwright config has no baseURL, which the test needs; it was proven with {}",
                env.origin
            )),
            Some(configured) => (configured != env.origin).then(|| {
                format!(
                    "The test was proven on {}; the config's baseURL is {configured}",
                    env.origin
                )
            }),
        };
        let is_on_leftovers = wrote && self.options.reset.is_none() && !env.restarts_app();
        let data = is_on_leftovers
            .then(|| "Without --reset, the proof ran on the data that the replay left".to_owned());
        origin.into_iter().chain(data).collect()
    }

    fn proof_refusal(
        &self,
        failure: &TestResult,
        test: &str,
        draft: &TestDraft,
    ) -> Result<Refusal> {
        let (kind, next_step) = match self.options.reset {
            None if draft.sent_writes => ("needs-reset", RESET_ADVICE),
            _ if draft.scripts.len() > 1 && draft.sent_writes => (
                "proof-failed",
                "The tests of one file run after one reset. Give each scenario its own data, or its own File.",
            ),
            None => (
                "proof-failed",
                "The flow may depend on timing or on data that the replay changed. If it is \
                    data, pass --reset.",
            ),
            Some(_) => (
                "proof-failed",
                "Check that --reset restores all of the app's data, and that the flow does \
                    the same on every run.",
            ),
        };
        let error = failure
            .error
            .lines()
            .take_while(|line| !line.starts_with("Browser logs:"))
            .filter(|line| !line.trim().is_empty())
            .take(8)
            .map(str::to_owned);
        let scenario = (draft.scripts.len() > 1).then(|| format!("Scenario: {}", failure.title()));
        let details = scenario
            .into_iter()
            .chain(failure.step.iter().map(|step| format!("Step: {step}")))
            .chain(error);
        let refusal = Refusal::new(
            kind,
            "the replay passed, but the test failed under Playwright, so it was not written",
            next_step,
        );
        Ok(Refusal {
            evidence: self.save_evidence(failure, test)?.into(),
            ..refusal.with_details(details)
        })
    }

    /// Playwright's screenshot is kept only if its snapshot shows no secret outside a password field.
    fn save_evidence(&self, failure: &TestResult, test: &str) -> Result<Vec<PathBuf>> {
        let context = failure.snapshot.as_ref().and_then(|path| files::read_text(path).ok());
        let page = context.as_ref().and_then(|context| {
            pattern!(r"(?ms)^```yaml\n(.*?)^```").captures(context).map(|found| found[1].to_owned())
        });
        let is_field =
            |line: &str| line.trim_start().starts_with("- textbox") && is_password_label(line);
        let is_clean =
            |page: &String| page.lines().all(|line| !secrets::appear_in(line) || is_field(line));
        let picture = failure.screenshot.as_ref().filter(|_| page.as_ref().is_some_and(is_clean));
        let outline = page.map(|page| {
            secrets::redact(
                &pattern!(r"(?m)^(\s*- '?textbox .*[\]\x22]'?): .*$").replace_all(&page, "$1"),
            )
        });
        let evidence = [
            ("screenshot.png", picture.and_then(|path| std::fs::read(path).ok())),
            ("snapshot.txt", outline.map(String::into_bytes)),
            ("unproven-test.txt", Some(test.into())),
        ];
        let folder = self.env.project.fresh_evidence_folder(&self.name.stem)?;
        let keep = |(name, content): (&str, Option<Vec<u8>>)| {
            Some(files::write(&folder.join(name), content?).map(|()| folder.join(name)))
        };
        evidence.into_iter().filter_map(keep).collect()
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

/// If the proof failed on a wait that tenure added, the wait may contain a dynamic value. A wait
/// for text is removed, and a wait for a URL gets a wildcard as its last segment.
fn relax_failed_wait(
    steps: &mut [Vec<ExecutedStep>],
    rendered: &RenderedFiles,
    statement: Option<&str>,
    failure: &TestResult,
) -> bool {
    let Some(wait) = rendered.inferred_waits.iter().find(|wait| statement == Some(&wait.statement))
    else {
        return false;
    };
    let mut relaxed = None;
    if let Check::Url { url, .. } = &wait.check {
        let received = pattern!(r#"Received[^"]*"([^"]+)""#).captures(&failure.error);
        let Some(url) = url
            .with_any_last_segment()
            .filter(|open| received.is_some_and(|found| open.is_match(&found[1])))
        else {
            return false;
        };
        relaxed = Some(Check::Url { url, negated: false });
    }
    for done in steps.iter_mut().flatten() {
        done.expectations.retain_mut(|each| {
            let is_failed = each.basis == ExpectationSource::Inferred && each.check == wait.check;
            if let Some(check) = relaxed.clone().filter(|_| is_failed) {
                each.check = check;
            }
            !is_failed || relaxed.is_some()
        });
    }
    true
}
