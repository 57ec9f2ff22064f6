//! Replays one scenario of a spec, and builds its oracle: what must and must not appear.

use std::cell::RefCell;
use std::collections::BTreeSet;

use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use tenure_core::flow::{Action, Certainty, Check, Op, Step, url};
use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;
use tenure_core::oracle::{self, Oracle};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::{Secrets, secrets_in_prose};
use tenure_core::text::pattern;

use super::SpecSource;
use crate::commands::graduate::{FlowJob, find_uploads};
use crate::formats::emit::{InitialStorageState, SpecStepRef, TestInput, TestVariables, sentences};
use crate::formats::recording;
use crate::formats::spec::{Scenario, ScenarioPlan};
use crate::runtime::cdp::Browser;
use crate::runtime::replay;
use crate::sys::error::{Error, Result};
use crate::sys::secrets::{read_placeholder, remember_typed};

/// A scenario that was replayed to its end.
pub struct ReplayedScenario<'a> {
    pub job: FlowJob<'a>,
    pub scenario: &'a Scenario,
    pub titles: [&'a str; 2],
    pub steps: Vec<ExecutedStep>,
    pub baseline_entries: Vec<(Locator, BaselineEntry)>,
    /// The spec lines that a model interpreted.
    pub model_lines: BTreeSet<usize>,
    pub sent_writes: bool,
    optional: Vec<(LocatedElement, usize)>,
    oracle: Oracle,
    start: InitialStorageState,
    passages: Vec<SpecStepRef>,
    warnings: Vec<String>,
}

impl ReplayedScenario<'_> {
    pub fn script(&self) -> TestInput<'_> {
        TestInput {
            suite: self.titles[0],
            title: self.titles[1],
            source: &self.job.flow.source,
            steps: &[],
            optional: self.optional.clone(),
            oracle: &self.oracle,
            notes: Vec::new(),
            start: &self.start,
            spec_steps: &self.passages,
        }
    }

    pub fn without_added_waits(&self) -> Vec<ExecutedStep> {
        let mut moves = self.steps.clone();
        moves.iter_mut().for_each(|done| {
            done.expectations.retain(|each| each.basis != ExpectationSource::Inferred)
        });
        moves
    }

    pub fn notes(&self, variables: &TestVariables) -> Vec<String> {
        let passwords =
            self.steps.iter().filter(|done| has_literal_password(self.scenario, done)).map(
                |done| {
                    format!(
                        "Line {} spells out a password. Write it as the test has it: {}",
                        done.call,
                        variables.to_prose(&sentences::describe_step(done))
                    )
                },
            );
        self.warnings.iter().cloned().chain(passwords).collect()
    }
}

fn has_literal_password(scenario: &Scenario, done: &ExecutedStep) -> bool {
    let mut items = scenario.steps.iter().flat_map(|step| step.items());
    done.effect.typed_password
        && items.any(|(item, _)| {
            item.line == done.call && !pattern!(r"\$\{?[A-Z_]|^Run ").is_match(&item.text)
        })
}

fn add_secrets(names: &[String], secrets: &RefCell<Secrets>) -> Result<()> {
    for name in names {
        if secrets.borrow().iter().all(|known| known.key != *name) {
            secrets.borrow_mut().add(read_placeholder(name)?);
        }
    }
    Ok(())
}

impl SpecSource {
    pub(super) fn plan(
        &self,
        scenario: &Scenario,
        secrets: &RefCell<Secrets>,
    ) -> Result<ScenarioPlan> {
        let unrevealed = self.spec.plan(scenario, &self.waits, &Secrets::default());
        let flow = &unrevealed.flow;
        let mut names = [recording::placeholders(&flow.steps), flow.placeholders.clone()].concat();
        names.retain(|name| flow.parameters.iter().all(|each| each.name != *name));
        add_secrets(&names, secrets)?;
        // Unclear sentences are quoted in the report, so passwords in them are found by pattern.
        for password in unrevealed.unclear.iter().flat_map(|each| secrets_in_prose(&each.text)) {
            if !password.starts_with('$') {
                remember_typed(&mut secrets.borrow_mut(), password, None, false);
            }
        }
        Ok(self.spec.plan(scenario, &self.waits, &secrets.borrow()))
    }

    /// Prepends the seed test's actions, or a navigation to the app, as steps on line 0.
    fn prepend_opening_steps(
        &self,
        plan: &mut ScenarioPlan,
        scenario: &Scenario,
        job: &FlowJob,
    ) -> Result<(Option<SpecStepRef>, Vec<String>)> {
        let is_named = scenario.seed.is_some() && !self.spec.is_graduated();
        let seed = job.seed.as_ref().filter(|_| is_named || !plan.starts_with_navigation());
        let unusable = seed.filter(|seed| seed.actions.is_none()).map(|_| {
            format!("{} has code of its own, which is not repeated. Move it to a fixture or a setup project", job.paths.seed)
        });
        let absent =
            scenario.seed.as_ref().filter(|seed| is_named && !self.root.join(&seed.0).is_file());
        let absent =
            absent.map(|(path, line)| format!("Line {line}: the seed test {path} does not exist"));
        let only_opens =
            |ops: &Vec<Op>| ops.iter().all(|op| matches!(op, Op::Act(Action::Goto(_))));
        let mut ops = seed
            .and_then(|seed| seed.actions.clone())
            .filter(|ops| !(only_opens(ops) && plan.starts_with_navigation()))
            .unwrap_or_default();
        let sentence = if ops.is_empty() {
            "Open the app".to_owned()
        } else {
            format!("Start as {} does", job.paths.seed)
        };
        if ops
            .first()
            .map_or(!plan.starts_with_navigation(), |op| !matches!(op, Op::Act(Action::Goto(_))))
        {
            ops.insert(0, Op::Act(Action::Goto(url::HOME.to_owned())));
        }
        let steps: Vec<Step> = ops
            .into_iter()
            .map(|op| Step { call: 0, op, certainty: Certainty::Done, snapshot_before: None })
            .collect();
        add_secrets(&recording::placeholders(&steps), job.secrets)?;
        let passage = (!steps.is_empty()).then(|| SpecStepRef { sentence, lines: vec![0] });
        plan.flow.steps.splice(0..0, steps);
        Ok((passage, absent.into_iter().chain(unusable).collect()))
    }

    /// The inner error lists the scenario's problems, each with its line.
    pub(super) async fn replay_scenario<'a>(
        &'a self,
        mut job: FlowJob<'a>,
        scenario: &'a Scenario,
        browser: &Browser,
        engine: &str,
    ) -> Result<std::result::Result<ReplayedScenario<'a>, Vec<Refusal>>> {
        let mut plan = self.plan(scenario, job.secrets)?;
        let refused = |refusal: Refusal| {
            Ok(Err(vec![Refusal { line: refusal.line.or(Some(scenario.line.max(1))), ..refusal }]))
        };
        let is_check =
            |step: &Step| matches!(step.op, Op::Expect(_) | Op::Await(_) | Op::Unclear { .. });
        if !plan.flow.steps.iter().any(is_check) {
            let next_step = "Add a line such as: - expect: The text \"Saved\" is visible";
            return refused(Refusal::new(
                "no-oracle",
                "the scenario does not say what success is",
                next_step,
            ));
        }
        let (opening, mut warnings) = self.prepend_opening_steps(&mut plan, scenario, &job)?;
        find_uploads(&mut plan.flow, &self.path, job.options, &self.root)?;
        if let Err(refusal) = plan.flow.rebase(&job.env.origin) {
            return refused(refusal);
        }
        let sleeps = plan
            .flow
            .steps
            .iter()
            .filter(|step| matches!(step.op, Op::Sleep(time) if !time.is_zero()));
        warnings.extend(sleeps.map(|step| {
            format!("Line {}: the test waits for the page to change instead of sleeping", step.call)
        }));
        job.flow = std::mem::take(&mut plan.flow);

        let stage = job.replay_context(browser, engine);
        let finished = match job
            .replay_with_fallbacks(
                &stage,
                replay::ReplayPlan { signed_out: plan.is_signed_out, ..Default::default() },
            )
            .await
        {
            Err(Error::Refused(refusal)) => {
                return Ok(Err(with_later_unclear(
                    refusal.with_details(warnings),
                    &plan,
                    scenario,
                )));
            }
            other => other?,
        };
        let replay = &finished.replay;
        let (mut steps, sent_writes, start) =
            (replay.executed_steps.clone(), replay.sent_writes(), job.start_state(finished.plan));
        let (baseline_entries, model_lines) =
            (replay.baseline_entries.take(), replay.model_resolved_lines.clone());
        let optional = replay
            .optional_controls()
            .into_iter()
            .map(|each| each.0)
            .zip(plan.optional_lines.clone())
            .collect();
        finished.close().await;
        let oracle = match build_oracle(&mut steps, &plan) {
            Ok(oracle) => oracle,
            Err(refusal) => return refused(refusal),
        };
        let passages = opening
            .into_iter()
            .chain(scenario.steps.iter().map(|step| step_section(step, scenario, &steps)))
            .collect();
        let titles = self.titles(scenario);
        Ok(Ok(ReplayedScenario {
            job,
            scenario,
            titles,
            steps,
            baseline_entries,
            model_lines,
            sent_writes,
            optional,
            oracle,
            start,
            passages,
            warnings,
        }))
    }
}

/// The replay stops at the first problem. This adds the later unclear sentences to the report.
fn with_later_unclear(first: Refusal, plan: &ScenarioPlan, scenario: &Scenario) -> Vec<Refusal> {
    let later =
        plan.unclear.iter().filter(|each| Some(each.line) > first.line).map(|each| Refusal {
            line: Some(each.line),
            ..Refusal::new("unclear", format!("{}: the sentence is unclear", each.text), "")
        });
    let later: Vec<Refusal> = later.collect();
    // The seed's steps have no line of their own.
    let line = first
        .line
        .filter(|line| *line > 0)
        .or(scenario.seed.as_ref().map(|seed| seed.1))
        .or(Some(scenario.line.max(1)));
    [vec![Refusal { line, ..first }], later].concat()
}

/// The step's title is the spec's sentence, unless that contains a literal password.
fn step_section(
    step: &crate::formats::spec::SpecStep,
    scenario: &Scenario,
    moves: &[ExecutedStep],
) -> SpecStepRef {
    let own: Vec<&ExecutedStep> = moves.iter().filter(|done| done.call == step.item.line).collect();
    let sentence = match () {
        () if own.iter().any(|done| has_literal_password(scenario, done)) => {
            own.into_iter().map(sentences::describe_step).collect::<Vec<_>>().join(", then ")
        }
        () if step.item.text == "-" => "Check the page".to_owned(),
        () => step.item.text.clone(),
    };
    SpecStepRef { sentence, lines: step.items().map(|(item, _)| item.line).collect() }
}

/// Adds the checks that depend on the whole scenario. The spec's checks stay with their steps.
fn build_oracle(
    moves: &mut [ExecutedStep],
    plan: &ScenarioPlan,
) -> std::result::Result<Oracle, Refusal> {
    let first_deed = moves.iter().position(|done| {
        !done.action.is_navigation()
            && !matches!(done.action, Action::Resize { .. })
            && done.call > 0
    });
    let said = moves[first_deed.unwrap_or(0)..]
        .iter()
        .flat_map(|done| &done.expectations)
        .filter(|each| each.line.is_some());
    let mut oracle = Oracle { success: said.cloned().collect(), forbidden: Vec::new() };
    if first_deed.is_some() && oracle.success.iter().all(oracle::proves_nothing) {
        let reason = "everything the scenario expects was already true before its first action, so it proves nothing";
        let refusal = Refusal::new(
            "oracle-already-held",
            reason,
            "Expect something that is true only after a successful run.",
        );
        return Err(Refusal { line: oracle.success.last().and_then(|each| each.line), ..refusal });
    }
    let reworded = |refusal: Refusal| Refusal {
        next_step: "Fix the app. If this error is the point of the scenario, expect its text."
            .to_owned(),
        ..refusal
    };
    for line in &plan.no_error_alert {
        let end = moves.partition_point(|done| done.call <= *line);
        let check = oracle::no_error_alert(&moves[..end], &oracle)
            .map_err(|refusal| Refusal { line: Some(*line), ..reworded(refusal) })?;
        if let Some((last, check)) = moves[..end].last_mut().zip(check) {
            let place = last
                .expectations
                .iter()
                .position(|each| each.line > Some(*line))
                .unwrap_or(last.expectations.len());
            last.expectations.insert(
                place,
                Expectation {
                    line: Some(*line),
                    ..Expectation::new(check, ExpectationSource::Standard)
                },
            );
        }
    }
    if !plan.has_forbidden_step {
        let last = || moves.last().into_iter().flat_map(|last| &last.expectations);
        let is_of_an_alert = |each: &Expectation| matches!(&each.check, Check::That(located, _) if located.locator.to_string().starts_with("page.getByRole('alert')"));
        // If the spec checks the alert itself, an error in that alert is not a failure.
        let standard = oracle::standard_forbidden(moves, &oracle);
        oracle.forbidden = if last().any(is_of_an_alert) {
            standard.unwrap_or_default()
        } else {
            standard.map_err(reworded)?
        };
        oracle.forbidden.retain(|standard| last().all(|each| each.check != standard.check));
    }
    Ok(oracle)
}
