//! `heal --dump-cases`: saves each break as a file that the core replays with no browser.

use tenure_core::saved_case::SavedCase;

use super::diagnose::BreakContext;
use super::healer::Healer;
use crate::runtime::playwright::{PageError, WorkerConnection};
use crate::sys::error::Result;
use crate::sys::{files, secrets};

const MAX_NAME_LENGTH: usize = 60;

impl Healer<'_> {
    /// Keeps the case until the run has ended, when all of the run's secrets are known.
    pub(super) async fn dump_case(
        &self,
        mut case: SavedCase,
        worker: &mut WorkerConnection,
        break_context: &BreakContext<'_>,
    ) -> std::result::Result<(), PageError> {
        let call = break_context.call;
        case.parameters = call.chain.parameter_values();
        case.record(&mut worker.frame(break_context.snapshot)).await?;
        let key = format!("{} {}", call.test_name, case.code);
        self.state.borrow_mut().cases.entry(key).or_insert(case);
        Ok(())
    }

    /// Writes the cases, each named after its test, and returns a note on where they are.
    pub(super) fn save_cases(&self) -> Result<Option<String>> {
        let Some(folder) = &self.case_folder else { return Ok(None) };
        let cases = std::mem::take(&mut self.state.borrow_mut().cases);
        for (key, case) in &cases {
            let title = secrets::redact(&case.test_title).to_lowercase();
            let title: Vec<&str> = title
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .collect();
            let title: String = title.join("-").chars().take(MAX_NAME_LENGTH).collect();
            let id = &files::digest(&secrets::redact(key))[..8];
            // The store would leave a page's `id` attributes as they are.
            let mut json = serde_json::json!(case);
            secrets::redact_json(&mut json, &[]);
            let name = format!("{title}-{id}.json");
            crate::store::write_json(
                &folder.join(name.trim_start_matches('-')),
                &json,
                &["nodes[]", "queries[]", "baseline", "other_locators[]"],
            )?;
        }
        let count = tenure_core::text::pluralize(cases.len(), "case");
        Ok(Some(format!(
            "Saved {count} in {}. Each holds its page's text, so read it before you share it",
            folder.display()
        )))
    }
}
