//! Turns a model's interpretation of a sentence into a rewording that the grammar can parse, and
//! queues it for `tenure review`.

use tenure_core::refusal::Refusal;
use tenure_core::text::{markdown, pattern};

use super::SpecSource;
use super::scenario::ReplayedScenario;
use crate::formats::emit::{TestVariables, sentences};
use crate::formats::spec::{self, SpecItem};
use crate::runtime::llm::Model;
use crate::store::{PendingRepair, RepairStore, StoreLock, edits};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::files;

impl SpecSource {
    /// Call only after the tests have passed with the model's interpretations.
    pub(super) fn propose_rewordings(
        &self,
        replays: &[ReplayedScenario],
        variables: &TestVariables,
    ) -> Result<Vec<PendingRepair>> {
        let (store, mut all) = (RepairStore::new(&self.root), Vec::<PendingRepair>::new());
        for replayed in replays {
            let items =
                replayed.scenario.steps.iter().flat_map(spec::SpecStep::items).map(|each| each.0);
            for item in items.filter(|item| replayed.flow.model_lines.contains(&item.line)) {
                let proposal = self.build_rewording(item, replayed, variables);
                if store.rejections()?.contains(&proposal.id) {
                    let reason =
                        format!("{}: the model's interpretation was rejected in review", item.text);
                    let refusal = Refusal::new("unclear", reason, "Reword the sentence.");
                    return Err(Refusal { line: Some(item.line), ..refusal }.into());
                }
                let _lock = StoreLock::acquire(&self.root)?;
                store.remove_pending_if(&|earlier| {
                    earlier.file == self.file && earlier.line == item.line
                })?;
                store.save_pending(&proposal)?;
                all.retain(|other| other.line != item.line);
                all.push(proposal);
            }
        }
        Ok(all)
    }

    fn build_rewording(
        &self,
        item: &SpecItem,
        replayed: &ReplayedScenario,
        variables: &TestVariables,
    ) -> PendingRepair {
        let mut clauses = Vec::new();
        for done in &replayed.flow.steps {
            clauses.extend((done.call == item.line).then(|| sentences::describe_step(done)));
            let checks = done.expectations.iter().filter(|each| each.line == Some(item.line));
            clauses.extend(checks.map(spec::qualified_sentence));
        }
        let new = variables.to_prose(&clauses.join(", then "));
        let bytes = files::read_utf8_bytes(&self.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let start = text.split_inclusive('\n').take(item.line - 1).map(str::len).sum();
        let source = regex::escape(&item.source);
        let words = regex::Regex::new(&pattern!(r"\s+").replace_all(&source, r"\s+")).ok();
        let splice = words.and_then(|words| words.find_at(&text, start)).map(|old| Splice {
            file: self.path.clone(),
            range: old.range(),
            text: markdown::escape_inline(&new),
        });
        let edit = splice.map(|splice| edits::to_stored_edit(&splice, &bytes, self.file.clone()));
        let model = replayed.job.prepared.project_data.model.as_deref().map_or("", Model::name);
        PendingRepair {
            id: files::digest(&format!("{}\n{}\n{new}", self.file, item.text))[..8].to_owned(),
            file: self.file.clone(),
            line: item.line,
            old: item.text.clone(),
            element: "the sentence".to_owned(),
            reason: "a model interpreted it this way on the live page".to_owned(),
            confidence: 0.5,
            tests: [replayed.titles[1].to_owned()].into(),
            edits: Vec::from_iter(edit),
            held: Some(format!("the model {model} chose it")),
            new,
            ..PendingRepair::default()
        }
    }
}
