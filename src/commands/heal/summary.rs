//! Builds the parts of the heal report: final test results, unresolved failures and diffs.

use std::path::Path;

use tenure_core::secrets::redact_password_literals;
use tenure_core::text;

use super::healer::Healer;
use super::proof::RepairProof;
use super::state::Repair;
use super::{Cause, Unresolved};
use crate::lint::PasswordMask;
use crate::runtime::playwright::TestStatus::{Failed, Passed};
use crate::runtime::playwright::{SuiteResults, TestResult, summarize_error};
use crate::store::edits::FileRewrites;
use crate::syntax::source::SourceCache;

impl Healer<'_> {
    /// A test's result with the proven repairs and no workarounds.
    pub fn final_result(&self, swapped: &TestResult, proof: &RepairProof) -> TestResult {
        let state = self.state();
        let lacks_a_repair = state.repairs.iter().enumerate().any(|(index, repair)| {
            repair.needed_by.contains(&swapped.id) && !proof.proven.contains(&index)
        });
        match proof.results.get(&swapped.id) {
            // The healing pass got further, so its error is more useful.
            Some(proven) if proven.status == Failed && swapped.status == Failed => swapped.clone(),
            Some(proven) => proven.clone(),
            None if swapped.status == Passed
                && (lacks_a_repair || state.needed_workaround(&swapped.id)) =>
            {
                TestResult { status: Failed, ..swapped.clone() }
            }
            None => swapped.clone(),
        }
    }

    pub fn collect_unresolved(
        &self,
        tests: &[TestResult],
        swapped: &SuiteResults,
        proof: &RepairProof,
    ) -> Vec<Unresolved> {
        let state = self.state();
        let has_failed = |id: &str| {
            id.is_empty() || tests.iter().any(|test| test.id == id && test.status == Failed)
        };
        let blocked = state.blocked_calls.iter().filter(|blocked| {
            blocked.unresolved.cause == Cause::DifferentElement || has_failed(&blocked.call.test)
        });
        let mut all: Vec<Unresolved> = blocked.map(|blocked| blocked.unresolved.clone()).collect();
        all.extend(state.repairs.iter().filter_map(|repair| self.explain_withdrawn(repair)));
        for test in tests.iter().filter(|test| test.status == Failed && !test.error.is_empty()) {
            let lacks_a_repair = state.active_repairs().any(|(index, repair)| {
                repair.needed_by.contains(&test.id) && !proof.proven.contains(&index)
            });
            let needed_help = lacks_a_repair || state.needed_workaround(&test.id);
            if state.is_stuck(&test.id) || swapped.has_passed(&test.id) && needed_help {
                continue;
            }
            let place = (self.context.relative(&test.place.file), test.place.line);
            let unresolved =
                Unresolved::new(place, Cause::of_error(&test.error), short_error(&test.error));
            all.push(Unresolved { tests: [test.name.clone()].into(), ..unresolved });
        }
        all.extend(state.drifted.clone());
        all.retain(|each| each.cause != Cause::Suggested);
        Unresolved::merge(all)
    }

    pub fn explain_withdrawn(&self, repair: &Repair) -> Option<Unresolved> {
        repair.precedent.as_ref().filter(|_| repair.suggested_because.is_none())?;
        let test = repair.withdrawn_by.as_ref()?;
        let detail = format!("it is {}, but no edit also works for {test}", repair.element);
        let unresolved = self.unresolved(&repair.call, Cause::NoSafeEdit, detail);
        Some(unresolved.with_suggestion(repair.call.chain.locator(repair.changes())))
    }
}

pub fn short_error(error: &str) -> String {
    text::excerpt(&summarize_error(error), 300)
}

/// Each file's name and unified diff.
pub fn diffs(rewrites: &FileRewrites, name: impl Fn(&Path) -> String) -> Vec<(String, String)> {
    let all = rewrites.iter();
    all.map(|(file, (old, new))| (name(file), redacted_diff(&name(file), old, new))).collect()
}

fn redacted_diff(name: &str, old: &[u8], new: &[u8]) -> String {
    let sources = SourceCache::on_demand(|_| None);
    let module = sources.parse_module(name.as_ref(), old.to_vec()).ok();
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let diff = similar::TextDiff::from_lines(&*old, &*new);
    let (from, to) = (format!("a/{name}"), format!("b/{name}"));
    let diff = diff.unified_diff().context_radius(1).header(&from, &to).to_string();
    // A context line may contain a password that this run never typed.
    let diff = module.map(|module| PasswordMask::new(&module).redact(&diff)).unwrap_or(diff);
    redact_password_literals(&diff).into_owned()
}
