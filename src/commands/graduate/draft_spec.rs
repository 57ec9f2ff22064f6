//! Leaves a refused flow as a spec among the evidence, with the failing line marked, so that a
//! person can edit that line and run `generate`.

use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use tenure_core::flow::rewrite::Rewrite;
use tenure_core::flow::{Action, Check, ElementAction, State, Target, unreplayed};
use tenure_core::locator::{Locator, TextMatch};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;
use tenure_core::text::pattern;

use super::prove::{DraftTest, FailedProof};
use super::run_replay::FailedReplay;
use super::{FlowJob, ReplayedFlow};
use crate::formats::emit::{Templates, TestInput};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::secrets::{redact_message, remember_literal};

const MARK: &str = "<!-- FAILED HERE -->";

/// The line to mark.
enum FailingLine {
    /// An index into the flow's steps.
    Step(usize),
    Check(Check<LocatedElement>),
}

impl FlowJob<'_> {
    pub(super) fn refuse_with_draft(&self, failed: FailedReplay) -> Result<Refusal> {
        let FailedReplay { refusal, replayed, position } = failed;
        let mut test = self.whole_attempt([&replayed]).tests.remove(0);
        let DraftTest { steps, oracle, .. } = &mut test;
        let done = steps.len();
        let rest = &self.flow.steps[position.unwrap_or(self.flow.steps.len())..];
        unreplayed::append(steps, rest);
        self.hide_possible_secrets(&mut steps[done..]);
        if oracle.success.is_empty() {
            for check in &self.flag_checks {
                let flag = Expectation::new(check.map(Target::unverified), ExpectationSource::Flag);
                if check.is_absence() {
                    oracle.forbidden.push(flag)
                } else {
                    oracle.success.push(flag)
                }
            }
        }
        let own = steps
            .last()
            .into_iter()
            .flat_map(|last| &last.expectations)
            .filter(|it| it.is_recorded());
        let mut checks = own.chain(&oracle.success).map(|each| each.check.clone());
        let stopped_at = rest.first().filter(|step| Some(step.call) == refusal.line);
        let line = match (stopped_at.map(|step| step.op.check()), refusal.line) {
            (Some(Some(check)), _) => FailingLine::Check(check.map(Target::unverified)),
            (Some(None), _) if done < steps.len() => FailingLine::Step(done),
            (_, Some(call)) if let Some(index) = steps.iter().rposition(|it| it.call == call) => {
                FailingLine::Step(index)
            }
            _ if let Some(check) = checks.next_back() => FailingLine::Check(check),
            _ => {
                let text = Locator::text(TextMatch::Loose("what success looks like".to_owned()));
                let check = Check::That(text.into(), State::Visible);
                oracle.success.push(Expectation::new(check.clone(), ExpectationSource::Flag));
                FailingLine::Check(check)
            }
        };
        self.save_draft(refusal, test, &replayed, line)
    }

    pub(super) fn refuse_proof_with_draft(
        &self,
        failed: FailedProof,
        replayed: &ReplayedFlow,
    ) -> Result<Refusal> {
        let FailedProof { refusal, mut attempt, failure } = failed;
        let mut test = attempt.tests.remove(0);
        let call =
            failure.progress().checked_sub(1).and_then(|it| test.steps.get(it)).map(|it| it.call);
        // The setup file that it would start from has not been written.
        if attempt.shared_sign_in.is_some() {
            (test.steps, test.start) = (replayed.steps.clone(), replayed.start.clone());
        }
        let line = match failure.failed_check() {
            Some(check) => FailingLine::Check(check.expectation.check.clone()),
            None => FailingLine::Step(
                test.steps
                    .iter()
                    .rposition(|it| Some(it.call) == refusal.line.or(call))
                    .unwrap_or(0),
            ),
        };
        self.save_draft(refusal, test, replayed, line)
    }

    /// The replay never saw the fields of these steps.
    fn hide_possible_secrets(&self, steps: &mut [ExecutedStep]) {
        let possible = unreplayed::possible_secrets(&self.flow.steps);
        let hide = |secrets: &mut Secrets, text: &str| {
            let found = possible.iter().find(|(value, _)| value == text)?;
            Some(remember_literal(secrets, text, found.1.clone(), false))
        };
        for step in steps {
            let secrets = &mut self.secrets.borrow_mut();
            match &mut step.action {
                Action::Type(text)
                | Action::On(_, ElementAction::Fill(text) | ElementAction::Type(text)) => {
                    *text = hide(secrets, text).unwrap_or(text.clone())
                }
                Action::Code(code) => possible
                    .iter()
                    .filter(|(value, _)| code.contains(value))
                    .for_each(|(value, _)| drop(hide(secrets, value))),
                _ => {}
            }
        }
    }

    fn save_draft(
        &self,
        refusal: Refusal,
        mut test: DraftTest,
        replayed: &ReplayedFlow,
        line: FailingLine,
    ) -> Result<Refusal> {
        for step in &mut test.steps {
            let own = match &mut step.action {
                Action::On(_, ElementAction::Upload(paths) | ElementAction::DropFiles(paths)) => {
                    Some(paths)
                }
                _ => step.chosen_files.as_mut(),
            };
            let original = |path: &str| self.copied_uploads.original(&self.root().join(path));
            own.into_iter().for_each(|paths| {
                paths.rewrite(&|it| original(it).map_or(it.into(), |it| it.display().to_string()))
            });
        }
        let note =
            format!("This draft did not graduate: {}. Correct the marked line", refusal.reason);
        let script = [TestInput {
            steps: &test.steps,
            oracle: &test.oracle,
            start: &test.start,
            notes: vec![note],
            ..self.script(replayed)
        }];
        let variables = self.test_variables(&test.steps);
        let rendered = self.file_input(&script, &variables).render(&Templates::built_in()?)?;
        let (step, check) = match line {
            FailingLine::Step(index) => (index + replayed.optional.len(), None),
            FailingLine::Check(check) => {
                let found = rendered.checks.iter().rfind(|each| each.expectation.check == check);
                found.map_or((rendered.steps.len().saturating_sub(1), None), |it| {
                    (it.place.0, Some(it.place.1))
                })
            }
        };
        let project = &self.env.project;
        if refusal.evidence.is_empty() {
            project.clear_evidence(&self.name.stem);
        }
        let path =
            project.evidence_path(&self.name.stem)?.join(format!("{}.draft.md", self.name.stem));
        files::write(&path, redact_message(&mark(&rendered.spec, step, check)))?;
        let next_step = format!(
            "{}\nOr move {} to {}, correct its marked line, and run `tenure generate`.",
            refusal.next_step,
            files::relative(&path, &self.options.environment.folder),
            self.paths.spec
        );
        let evidence = [&refusal.evidence[..], &[path]].concat().into();
        Ok(Refusal { next_step, evidence, ..refusal })
    }
}

/// Marks the step at this index, or one of its checks.
fn mark(spec: &str, step: usize, check: Option<usize>) -> String {
    let mut lines: Vec<String> = spec.lines().map(str::to_owned).collect();
    let start = format!("  {}. ", step + 1);
    let own = lines.iter_mut().skip_while(|line| !line.starts_with(&start));
    let mut items = own.filter(|line| pattern!(r"^  \d+\. |^    - expect: ").is_match(line));
    if let Some(line) = items.nth(check.map_or(0, |index| index + 1)) {
        *line += &format!(" {MARK}");
    }
    lines.join("\n") + "\n"
}
