//! Writes a graduated flow's spec and test once they are proven, and builds the report.

use tenure_core::flow::executed::{ExecutedStep, Expectation};
use tenure_core::flow::rewrite::Rewrite;
use tenure_core::flow::{Note, prune, sign_in};
use tenure_core::text::pluralize;

use super::prove::{Attempt, ProvenTest, TestDraft};
use super::remedies::Remedy;
use super::{FlowJob, GraduateReport, ReplayedFlow};
use crate::formats::emit::{OutputPaths, TestInput, TestVariables};
use crate::formats::spec::Spec;
use crate::store::Manifest;
use crate::sys::error::Result;

const SHARE_OFFER: &str =
    "The flow signs in first. With --share-sign-in, tests sign in once, in a setup project";

impl FlowJob<'_> {
    pub(super) async fn prove_and_write(
        &self,
        replayed: ReplayedFlow,
        manifest: &mut Manifest,
    ) -> Result<GraduateReport> {
        let variables = self.test_variables(&replayed.steps);
        let (first, fallbacks) = self.attempts(&replayed, &variables).await?;
        let draft = TestDraft {
            scripts: vec![self.script(&replayed)],
            notes: &|steps| self.notes(&replayed, steps),
            variables: &variables,
            sent_writes: replayed.sent_writes,
            failed_when_repeated: replayed.failed_when_repeated,
            first,
            fallbacks,
        };
        let proven = match self.prove(&draft, manifest).await? {
            Ok(proven) => proven,
            Err(failed) => return Err(self.refuse_proof_with_draft(*failed, &replayed)?.into()),
        };
        let (spec, title) = (&proven.rendered.spec, &*self.name.title);
        let OutputPaths { spec: spec_file, test: test_file, .. } = &self.paths;
        let meaning = Spec::digest_from_text(&self.root().join(spec_file), spec);
        manifest.write(&[(test_file, &proven.test), (spec_file, spec)], spec_file, &meaning)?;
        let mut other_files = self.copied_uploads.keep();
        if let Some(shared) = &proven.attempt.shared_sign_in {
            other_files.extend(shared.write(self.env)?);
        }
        self.store_baseline([title, title], &replayed.baseline_entries, &proven.rendered.test)?;
        self.env.project.clear_evidence(&self.name.stem);
        Ok(GraduateReport { other_files, ..self.build_report(&replayed, proven, &variables) })
    }

    /// A wrong password that stays in the test must not take the right one's variable.
    pub(super) fn test_variables(&self, steps: &[ExecutedStep]) -> TestVariables {
        let mut secrets = self.secrets.borrow().clone();
        for placeholder in sign_in::wrong_passwords(steps, &self.secrets.borrow()) {
            secrets.rename(placeholder, "WRONG_PASSWORD");
        }
        TestVariables::new(&secrets, &self.flow.parameters)
    }

    /// The shortest test, and those to fall back on.
    async fn attempts(
        &self,
        replayed: &ReplayedFlow,
        variables: &TestVariables,
    ) -> Result<(Attempt, Vec<Remedy>)> {
        let whole = self.whole_attempt([replayed]);
        let (mut tidy, mut fallbacks) = (whole.clone(), Vec::new());
        (tidy.tests[0].steps, tidy.dropped) =
            prune::prune(replayed.steps.clone(), self.options.environment.reset.is_some());
        let doubtful =
            prune::prune(replayed.steps.clone(), true).1.len().saturating_sub(tidy.dropped.len());
        if doubtful > 0 {
            let steps = pluralize(doubtful, "step");
            tidy.notes.push(format!(
                "{steps} may be needless; with --reset, a proof on fresh data can tell"
            ));
        }
        if !tidy.dropped.is_empty() {
            fallbacks.push((whole, "The tidied flow does not pass; proving it with every step"));
        }
        let as_recorded = tidy.clone();
        for wrong in sign_in::wrong_passwords(&as_recorded.tests[0].steps, &self.secrets.borrow()) {
            tidy.tests[0].steps.rewrite(&|text| text.replace(wrong, sign_in::MADE_UP_PASSWORD));
        }
        if tidy.tests[0]
            .steps
            .iter()
            .any(|it| it.action.typed_text() == Some(sign_in::MADE_UP_PASSWORD))
        {
            let message = "A made-up wrong password does not do; proving it with the recorded one";
            fallbacks.insert(0, (as_recorded, message));
        }
        let steps = &tidy.tests[0].steps;
        let signed_in = sign_in::last_step(steps).filter(|last| last + 1 < steps.len());
        match (signed_in, self.options.shares_sign_in) {
            (Some(last), true) => {
                let shared = self.share_sign_in(&tidy, last, replayed, variables).await?;
                tidy.notes.push(
                    "The test did not pass from a stored sign-in, so it signs in itself".into(),
                );
                fallbacks.insert(
                    0,
                    (tidy, "The test does not pass from a stored sign-in; proving it with its own"),
                );
                return Ok((shared, fallbacks));
            }
            (Some(_), false) => tidy.notes.push(SHARE_OFFER.to_owned()),
            (None, true) => tidy.notes.push(
                "The flow does not sign in before other steps, so there is no sign-in to share"
                    .into(),
            ),
            (None, false) => {}
        }
        Ok((tidy, fallbacks))
    }

    pub fn script<'a>(&'a self, replayed: &'a ReplayedFlow) -> TestInput<'a> {
        TestInput {
            suite: &self.name.title,
            title: &self.name.title,
            source: &self.flow.source,
            steps: &[],
            optional: replayed.optional.iter().map(|each| (each.0.clone(), 0)).collect(),
            oracle: &replayed.oracle,
            notes: Vec::new(),
            catches: Vec::new(),
            start: &replayed.start,
            spec_steps: &[],
        }
    }

    fn notes(&self, replayed: &ReplayedFlow, steps: &[ExecutedStep]) -> Vec<String> {
        let mut notes = Vec::new();
        for (_, number) in replayed.optional.iter().zip(1..).filter(|(each, _)| !each.1) {
            notes.push(format!(
                "Step {number}: this control did not appear in the replay, so its locator is the \
                recorded one"
            ));
        }
        for Note { call, text } in &self.flow.notes {
            let number = match steps.iter().position(|done| done.call == *call) {
                Some(index) => index + 1 + replayed.optional.len(),
                // A check is not an executed step, but its repair must still be reported.
                None if text.starts_with(Note::HEALED_PREFIX) => {
                    steps.iter().take_while(|done| done.call < *call).count()
                }
                None => continue,
            };
            notes.push(format!("Step {number}: {text}"));
        }
        notes
    }

    fn build_report(
        &self,
        replayed: &ReplayedFlow,
        proven: ProvenTest,
        variables: &TestVariables,
    ) -> GraduateReport {
        let ProvenTest { attempt, rendered, notes, passes, seconds, .. } = proven;
        let test = &attempt.tests[0];
        let of_setup = attempt.shared_sign_in.iter().flat_map(|shared| &shared.variables);
        let mut names =
            Vec::from_iter(of_setup.chain(&rendered.variables).map(|each| each.0.clone()));
        names.dedup();
        let env = self.env;
        let prose = |checks: &[Expectation]| {
            checks.iter().map(|check| variables.to_prose(&check.sentence())).collect()
        };
        let mut dropped = [replayed.dropped.clone(), attempt.dropped.clone()].concat();
        dropped.sort_by_key(|each| each.call);
        let is_of_repair = |note: &&String| {
            note.split_once(": ").is_some_and(|(_, text)| text.starts_with(Note::HEALED_PREFIX))
        };
        GraduateReport {
            name: self.name.stem.clone(),
            spec: env.project.root.join(&self.paths.spec),
            test: env.project.root.join(&self.paths.test),
            origin: env.origin.clone(),
            success: prose(&test.oracle.success),
            forbidden: prose(&test.oracle.forbidden),
            catches: test
                .catches(self.options.faults)
                .iter()
                .map(|each| variables.to_prose(each))
                .collect(),
            variables: names,
            other_files: Vec::new(),
            passes,
            steps: rendered.steps,
            healed: notes.iter().filter(is_of_repair).cloned().collect(),
            playwright_version: env.runner.installation.version.clone(),
            proven_projects: env.selected_names(),
            unproven_projects: env.config.unproven_projects(&env.selected),
            setup_files: env.setup_files.clone(),
            dropped,
            notes,
            seconds,
        }
    }
}
