//! Replays one scenario of a spec, and builds its oracle: what must and must not appear.

use std::cell::RefCell;

use tenure_core::flow::executed::ExecutedStep;
use tenure_core::flow::{Action, Certainty, Op, Step, url};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::{Secrets, password_variable, secrets_in_prose};
use tenure_core::sentence::manual;
use tenure_core::text::pattern;

use super::SpecSource;
use crate::commands::graduate::{FlowJob, ReplayedFlow, SpecChecks};
use crate::formats::emit::{SpecStepRef, TestInput, TestVariables, sentences};
use crate::formats::recording;
use crate::formats::spec::{Scenario, ScenarioPlan, SpecStep};
use crate::runtime::environment::LaunchedBrowser;
use crate::runtime::replay::ReplayPlan;
use crate::sys::error::Result;
use crate::sys::secrets::{read_placeholder, remember_literal};

/// A scenario that was replayed to its end.
pub struct ReplayedScenario<'a> {
    pub job: FlowJob<'a>,
    pub scenario: &'a Scenario,
    pub titles: [&'a str; 2],
    pub flow: ReplayedFlow,
    optional_lines: Vec<usize>,
    passages: Vec<SpecStepRef>,
    warnings: Vec<String>,
}

impl ReplayedScenario<'_> {
    pub fn script(&self) -> TestInput<'_> {
        let [suite, title] = self.titles;
        let controls = self.flow.optional.iter().map(|each| each.0.clone());
        let optional = controls.zip(self.optional_lines.clone()).collect();
        let script = self.job.script(&self.flow);
        TestInput { suite, title, optional, spec_steps: &self.passages, ..script }
    }

    pub fn notes(&self, variables: &TestVariables) -> Vec<String> {
        let mut notes = self.warnings.clone();
        for done in self.flow.steps.iter().filter(|done| has_literal_password(self.scenario, done))
        {
            let (line, sentence) = (done.call, variables.to_prose(&sentences::describe_step(done)));
            notes.push(format!(
                "Line {line} spells out a password. Write it as the test has it: {sentence}"
            ));
        }
        notes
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
                let variable = password_variable(None, password);
                remember_literal(&mut secrets.borrow_mut(), password, variable, false);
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
        let navigates = plan.starts_with_navigation();
        let (seed_file, mut warnings, mut ops) = (&job.paths.seed, Vec::new(), Vec::new());
        if let Some((path, line)) = &scenario.seed
            && is_named
            && !self.root.join(path).is_file()
        {
            warnings.push(format!("Line {line}: the seed test {path} does not exist"));
        }
        let is_goto = |op: &Op| matches!(op, Op::Act(Action::Goto(_)));
        if let Some(seed) = job.seed.as_ref().filter(|_| is_named || !navigates) {
            match &seed.actions {
                Some(actions) if navigates && actions.iter().all(is_goto) => {}
                Some(actions) => ops = actions.clone(),
                None => warnings.push(format!(
                    "{seed_file} has code of its own, which is not repeated. Move it to a fixture \
                    or a setup project"
                )),
            }
        }
        let sentence = if ops.is_empty() {
            "Open the app".into()
        } else {
            format!("Start as {seed_file} does")
        };
        if !ops.first().map_or(navigates, is_goto) {
            ops.insert(0, Op::Act(Action::Goto(url::HOME.to_owned())));
        }
        let steps: Vec<Step> = ops
            .into_iter()
            .map(|op| Step { call: 0, op, certainty: Certainty::Done, snapshot_before: None })
            .collect();
        add_secrets(&recording::placeholders(&steps), job.secrets)?;
        let passage =
            (!steps.is_empty()).then(|| SpecStepRef { sentence, lines: vec![0], reused: None });
        plan.flow.steps.splice(0..0, steps);
        Ok((passage, warnings))
    }

    /// The inner error lists the scenario's problems, each with its line.
    pub(super) async fn replay_scenario<'a>(
        &'a self,
        mut job: FlowJob<'a>,
        scenario: &'a Scenario,
        browser: &LaunchedBrowser,
    ) -> Result<std::result::Result<ReplayedScenario<'a>, Vec<Refusal>>> {
        let mut plan = self.plan(scenario, job.secrets)?;
        let refused = |refusal: Refusal| {
            Ok(Err(vec![Refusal { line: refusal.line.or(Some(scenario.line.max(1))), ..refusal }]))
        };
        let is_check = |op: &Op| op.check().is_some() || matches!(op, Op::Unclear { .. });
        if !plan.flow.steps.iter().any(|step| is_check(&step.op)) {
            let reason = "the scenario does not say what success is";
            let next_step = "Add a line such as: - expect: The text \"Saved\" is visible";
            return refused(Refusal::new("no-oracle", reason, next_step));
        }
        let (opening, mut warnings) = self.prepend_opening_steps(&mut plan, scenario, &job)?;
        let ScenarioPlan { no_error_alert, has_forbidden_step, .. } = &plan;
        job.spec_checks = Some(SpecChecks {
            no_error_alert: no_error_alert.clone(),
            has_forbidden_step: *has_forbidden_step,
        });
        job.set_flow(std::mem::take(&mut plan.flow), &self.path)?;
        if let Err(refusal) = job.env.rebase(&mut job.flow) {
            return refused(refusal);
        }
        for Step { call, op, .. } in &job.flow.steps {
            if matches!(op, Op::Sleep(time) if !time.is_zero()) {
                warnings.push(format!(
                    "Line {call}: the test waits for the page to change instead of sleeping"
                ));
            }
        }

        for value in &job.options.unique {
            job.make_unique_if_typed(value);
        }
        let first = ReplayPlan { signed_out: plan.is_signed_out, ..ReplayPlan::default() };
        let flow = match job.replay_twice(browser, first).await? {
            Ok(flow) => flow,
            Err(failed) if failed.position.is_none() => return refused(failed.refusal),
            Err(failed) => {
                let refusal = failed.refusal.with_details(warnings);
                return Ok(Err(with_later_problems(
                    refusal,
                    failed.replayed.later_refusals,
                    &plan,
                    scenario,
                )));
            }
        };
        let sections = scenario.steps.iter().map(|step| step_section(step, scenario, &flow.steps));
        let passages = opening.into_iter().chain(sections).collect();
        let (titles, optional_lines) = (self.titles(scenario), plan.optional_lines);
        Ok(Ok(ReplayedScenario { job, scenario, titles, flow, optional_lines, passages, warnings }))
    }
}

/// The replay stops at the first problem. This adds the checks that failed with it, and the later
/// unclear sentences.
fn with_later_problems(
    first: Refusal,
    later: Vec<Refusal>,
    plan: &ScenarioPlan,
    scenario: &Scenario,
) -> Vec<Refusal> {
    // The seed's steps have no line of their own.
    let fallback = scenario.seed.as_ref().map_or(scenario.line.max(1), |seed| seed.1);
    let stopped_at = first.line;
    let line = stopped_at.filter(|line| *line > 0).or(Some(fallback));
    let mut all = vec![Refusal { line, ..first }];
    all.extend(later);
    for each in plan.unclear.iter().filter(|each| Some(each.line) > stopped_at) {
        let reason = format!("{}: the sentence is unclear", each.text);
        all.push(Refusal {
            line: Some(each.line),
            ..Refusal::new(
                "unclear",
                reason,
                format!("Nearest: {}", manual::nearest(&each.text, each.is_expectation)),
            )
        });
    }
    all
}

/// The step's title is the spec's sentence, unless that contains a literal password.
fn step_section(step: &SpecStep, scenario: &Scenario, executed: &[ExecutedStep]) -> SpecStepRef {
    let own = || executed.iter().filter(|done| done.call == step.item.line);
    let sentence = if own().any(|done| has_literal_password(scenario, done)) {
        own().map(sentences::describe_step).collect::<Vec<_>>().join(", then ")
    } else if step.item.text == "-" {
        "Check the page".to_owned()
    } else {
        step.item.text.clone()
    };
    SpecStepRef {
        sentence,
        lines: step.items().map(|(item, _)| item.line).collect(),
        reused: step.reused.clone(),
    }
}
