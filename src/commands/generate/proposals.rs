//! What a model made of a sentence goes to `review`, as a rewording that needs no model.

use tenure_core::refusal::Refusal;
use tenure_core::text::{markdown, pattern};

use super::Source;
use super::rehearse::Rehearsal;
use crate::formats::emit::{Variables, sentences};
use crate::formats::spec::{self, Item};
use crate::store::{Lock, Pending, Repairs, edits};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::files;

impl Source {
    /// The tests have passed with these readings.
    pub(super) fn propose(
        &self,
        rehearsals: &[Rehearsal],
        variables: &Variables,
    ) -> Result<Vec<Pending>> {
        let (store, mut all) = (Repairs::of(&self.root), Vec::<Pending>::new());
        for rehearsal in rehearsals {
            let items =
                rehearsal.scenario.steps.iter().flat_map(spec::Step::items).map(|each| each.0);
            for item in items.filter(|item| rehearsal.advised.contains(&item.line)) {
                let proposal = self.rewording(item, rehearsal, variables);
                if store.rejected()?.contains(&proposal.id) {
                    let reason = format!("{}: the model's reading of it was rejected", item.text);
                    return Err(Refusal {
                        line: Some(item.line),
                        ..Refusal::new("unclear", reason, "Reword the sentence.")
                    }
                    .into());
                }
                let _lock = Lock::take(&self.root)?;
                store.release_each(&|earlier| {
                    earlier.file == self.file && earlier.line == item.line
                })?;
                store.hold(&proposal)?;
                all.retain(|other| other.line != item.line);
                all.push(proposal);
            }
        }
        Ok(all)
    }

    fn rewording(&self, item: &Item, rehearsal: &Rehearsal, variables: &Variables) -> Pending {
        let clauses = rehearsal.moves.iter().flat_map(|done| {
            let checks = done.expectations.iter().filter(|each| each.line == Some(item.line));
            (done.call == item.line)
                .then(|| sentences::of(done))
                .into_iter()
                .chain(checks.map(spec::qualified))
        });
        let new = variables.prose(&clauses.collect::<Vec<_>>().join(", then "));
        let bytes = files::editable(&self.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let start = text.split_inclusive('\n').take(item.line - 1).map(str::len).sum();
        let words =
            regex::Regex::new(&pattern!(r"\s+").replace_all(&regex::escape(&item.source), r"\s+"))
                .ok();
        let splice = words.and_then(|words| words.find_at(&text, start)).map(|old| Splice {
            file: self.path.clone(),
            range: old.range(),
            text: markdown::inline(&new),
        });
        let model = rehearsal.job.lore.model.as_deref().map_or("", |model| model.name());
        Pending {
            id: files::digest(&format!("{}\n{}\n{new}", self.file, item.text))[..8].to_owned(),
            file: self.file.clone(),
            line: item.line,
            old: item.text.clone(),
            element: "the sentence".to_owned(),
            reason: "a model read it so on the live page".to_owned(),
            confidence: 0.5,
            tests: [rehearsal.titles[1].to_owned()].into(),
            edits: Vec::from_iter(
                splice.map(|splice| edits::stored(&splice, &bytes, self.file.clone())),
            ),
            held: Some(format!("the model {model} chose it")),
            new,
            ..Pending::default()
        }
    }
}
