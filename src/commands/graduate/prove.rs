//! Proves a test file under the project's own Playwright, with exactly the bytes to be written.

use std::path::PathBuf;
use std::time::Instant;

use tenure_core::flow::executed::ExecutedStep;
use tenure_core::flow::{url, waits};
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

const SHARED_RESET_ADVICE: &str =
    "The tests of one file run after one reset. Give each scenario its own data, or its own File.";
const NO_RESET_ADVICE: &str = "The flow may depend on timing or on data that the replay \
    changed. If it is data, pass --reset.";
const BAD_RESET_ADVICE: &str = "Check that --reset restores all of the app's data, and that the \
    flow does the same on every run.";
const NO_PAGE_OBJECTS_NOTE: &str =
    "The test did not pass with the project's page objects, so it has its own locators";
const NO_FIXTURES_NOTE: &str =
    "The test did not pass with the seed's own `test`, so it imports Playwright's";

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
        let mut page_object_members = &*self.prepared.conventions.page_object_members;
        let mut seed = self.seed.as_ref();
        let (mut first_failure, mut concessions, mut fell_back) = (None, Vec::new(), false);
        for _ in 0..MAX_PROOFS {
            let mut scripts = draft.scripts.clone();
            for (script, steps) in scripts.iter_mut().zip(&draft.steps) {
                script.steps = steps;
                script.notes = (draft.notes)(steps);
            }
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
            let rendered = input.render(&self.prepared.templates)?;
            let (test, complaint) = self.apply_style(&rendered.test).await?;
            manifest.check_overwritable(&self.paths.test, Some(&test))?;
            if !self.flow.source.is_spec() {
                manifest.check_overwritable(&self.paths.spec, Some(&rendered.spec))?;
            }
            let (failure, seconds) = self.run_proof(&test, &rendered.variables).await?;
            let Some(failure) = failure else {
                let mut notes = [rendered.notes.clone(), concessions].concat();
                notes.extend(complaint.into_iter().chain(self.caveats(draft.sent_writes)));
                return Ok(ProvenTest { rendered, test, notes, fell_back, seconds });
            };
            if first_failure.is_none() {
                first_failure = Some(self.proof_refusal(&failure, &test, &draft)?);
            }
            let statement =
                failure.line.and_then(|line| unstyled_line(&rendered.test, &test, line));
            let mut added = rendered.inferred_waits.iter();
            let wait = added.find(|wait| statement == Some(&wait.statement));
            let retry = if wait
                .is_some_and(|wait| waits::relax(&mut draft.steps, &wait.check, &failure.error))
            {
                "A wait that tenure added does not hold on every run; relaxing it"
            } else if rendered.uses_page_objects {
                page_object_members = &[];
                concessions.push(NO_PAGE_OBJECTS_NOTE.to_owned());
                "The test does not pass with the page objects; proving it without"
            } else if let Some((steps, message)) = draft.fallback.take() {
                (draft.steps, fell_back) = (steps, true);
                message
            } else if seed.take().is_some_and(|seed| seed.has_custom_test()) {
                concessions.push(NO_FIXTURES_NOTE.to_owned());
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
        let styled = self.prepared.conventions.style.apply(&test);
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

    /// Runs the test in each selected project. Returns any failure, and the last run's seconds.
    async fn run_proof(
        &self,
        test: &str,
        variables: &[(String, String)],
    ) -> Result<(Option<TestResult>, f64)> {
        let (env, mut seconds) = (self.env, 0.0);
        let version = &env.runner.installation.version;
        let path = self.root().join(&self.paths.test);
        for project in &env.selected {
            let app = env.fresh_app(self.ui).await?;
            let name = &project.name;
            let within = if name.is_empty() { String::new() } else { format!(", project {name}") };
            self.ui.announce(&format!("Proving the test with Playwright {version}{within}"));
            let started = Instant::now();
            let failure = env.prove(project, &app, test, &path, variables).await;
            seconds = started.elapsed().as_secs_f64();
            app.stop().await;
            if let Some(failure) = failure? {
                return Ok((Some(failure), seconds));
            }
        }
        Ok((None, seconds))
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
        if wrote && self.options.reset.is_none() && !self.env.restarts_app() {
            notes.push("Without --reset, the proof ran on the data that the replay left".into());
        }
        notes
    }

    fn proof_refusal(
        &self,
        failure: &TestResult,
        test: &str,
        draft: &TestDraft,
    ) -> Result<Refusal> {
        let has_several = draft.scripts.len() > 1;
        let (kind, next_step) = match self.options.reset {
            None if draft.sent_writes => ("needs-reset", RESET_ADVICE),
            _ if has_several && draft.sent_writes => ("proof-failed", SHARED_RESET_ADVICE),
            None => ("proof-failed", NO_RESET_ADVICE),
            Some(_) => ("proof-failed", BAD_RESET_ADVICE),
        };
        let reason =
            "the replay passed, but the test failed under Playwright, so it was not written";
        let error = failure.error.lines().take_while(|line| !line.starts_with("Browser logs:"));
        let refusal = Refusal::new(kind, reason, next_step)
            .with_details(has_several.then(|| format!("Scenario: {}", failure.title())))
            .with_details(failure.step.iter().map(|step| format!("Step: {step}")))
            .with_details(error.filter(|line| !line.trim().is_empty()).take(8).map(str::to_owned));
        Ok(Refusal { evidence: self.save_evidence(failure, test)?.into(), ..refusal })
    }

    /// Playwright's screenshot is kept only if its snapshot has no secret outside password fields.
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
        let value = pattern!(r"(?m)^(\s*- '?textbox .*[\]\x22]'?): .*$");
        let outline = page.map(|page| secrets::redact(&value.replace_all(&page, "$1")));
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
