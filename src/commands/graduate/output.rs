//! Writes a graduated flow's spec and test once they are proven, and builds the report.

use tenure_core::flow::executed::{ExecutedStep, Expectation};
use tenure_core::flow::{DroppedStep, Note, prune};

use super::prove::{ProvenTest, TestDraft};
use super::verdict::ReplayedFlow;
use super::{FlowJob, GraduateReport};
use crate::formats::emit::{OutputPaths, TestInput, TestVariables};
use crate::formats::spec::Spec;
use crate::store::Manifest;
use crate::sys::error::Result;

impl FlowJob<'_> {
    /// The tidied flow is tried first.
    pub(super) async fn prove_and_write(
        &self,
        replayed: ReplayedFlow,
        manifest: &mut Manifest,
    ) -> Result<GraduateReport> {
        let (steps, pruned) = prune::prune(replayed.steps.clone());
        let variables = TestVariables::new(&self.secrets.borrow(), &self.flow.parameters);
        let retry = "The tidied flow does not pass; proving it with every step";
        let draft = TestDraft {
            steps: vec![steps],
            fallback: (!pruned.is_empty()).then(|| (vec![replayed.steps.clone()], retry)),
            scripts: vec![self.script(&replayed)],
            notes: &|steps| self.notes(&replayed, steps),
            variables: &variables,
            sent_writes: replayed.sent_writes,
        };
        let proven = self.prove(draft, manifest).await?;
        let (spec, title) = (&proven.rendered.spec, &*self.name.title);
        let OutputPaths { spec: spec_file, test: test_file, .. } = &self.paths;
        let meaning = Spec::digest_from_text(&self.root().join(spec_file), spec);
        manifest.write(&[(test_file, &proven.test), (spec_file, spec)], spec_file, &meaning)?;
        self.store_baseline([title, title], &replayed.baseline_entries, &proven.rendered.test)?;
        self.env.project.clear_evidence(&self.name.stem);
        let pruned = if proven.fell_back { Vec::new() } else { pruned };
        Ok(self.build_report(&replayed, proven, &variables, pruned))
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
        if steps.len() > 1 && replayed.oracle.ignores_last_step() {
            let note =
                "The oracle was already true before the last step, so it does not verify that step";
            notes.push(note.to_owned());
        }
        notes
    }

    fn build_report(
        &self,
        replayed: &ReplayedFlow,
        proven: ProvenTest,
        variables: &TestVariables,
        pruned: Vec<DroppedStep>,
    ) -> GraduateReport {
        let ProvenTest { rendered, notes, seconds, .. } = proven;
        let env = self.env;
        let prose = |checks: &[Expectation]| {
            checks.iter().map(|check| variables.to_prose(&check.sentence())).collect()
        };
        let mut dropped = [replayed.dropped.clone(), pruned].concat();
        dropped.sort_by_key(|each| each.call);
        let is_of_repair = |note: &&String| {
            note.split_once(": ").is_some_and(|(_, text)| text.starts_with(Note::HEALED_PREFIX))
        };
        GraduateReport {
            name: self.name.stem.clone(),
            spec: env.project.root.join(&self.paths.spec),
            test: env.project.root.join(&self.paths.test),
            origin: env.origin.clone(),
            success: prose(&replayed.oracle.success),
            forbidden: prose(&replayed.oracle.forbidden),
            variables: rendered.variables.into_iter().map(|each| each.0).collect(),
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
