//! Builds the parts of the heal report: final test results, unresolved failures and diffs.

use tenure_core::secrets::redact_password_literals;
use tenure_core::text;

use super::healer::Healer;
use super::proof::RepairProof;
use super::state::Repair;
use super::{Unresolved, UnresolvedCause};
use crate::lint::PasswordMask;
use crate::runtime::playwright::{SuiteResults, TestResult, TestStatus};
use crate::syntax::source::SourceCache;

impl Healer<'_> {
    /// A test's result with the proven repairs and no workarounds.
    pub fn final_result(&self, swapped: &TestResult, proof: &RepairProof) -> TestResult {
        let state = self.state.borrow();
        let lacks_a_repair = state.repairs.iter().enumerate().any(|(index, repair)| {
            repair.needed_by.contains(&swapped.id) && !proof.proven.contains(&index)
        });
        match proof.results.get(&swapped.id) {
            // The healing pass got further, so its error is more useful.
            Some(proven)
                if proven.status == TestStatus::Failed && swapped.status == TestStatus::Failed =>
            {
                swapped.clone()
            }
            Some(proven) => proven.clone(),
            None if swapped.status == TestStatus::Passed
                && (lacks_a_repair || state.needed_workaround(&swapped.id)) =>
            {
                TestResult { status: TestStatus::Failed, ..swapped.clone() }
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
        let state = self.state.borrow();
        let is_red = |id: &str| {
            id.is_empty()
                || tests.iter().any(|test| test.id == id && test.status == TestStatus::Failed)
        };
        let mut all: Vec<Unresolved> = state
            .blocked_calls
            .iter()
            .filter(|blocked| is_red(&blocked.call.test))
            .map(|blocked| blocked.unresolved.clone())
            .collect();
        all.extend(state.repairs.iter().filter_map(|repair| self.explain_withdrawn(repair)));
        for test in
            tests.iter().filter(|test| test.status == TestStatus::Failed && !test.error.is_empty())
        {
            let is_stuck = state
                .blocked_calls
                .iter()
                .any(|blocked| blocked.call.test == test.id && !blocked.was_bypassed);
            let lacks_a_repair = state.active_repairs().any(|(index, repair)| {
                repair.needed_by.contains(&test.id) && !proof.proven.contains(&index)
            });
            if is_stuck
                || swapped.has_passed(&test.id)
                    && (lacks_a_repair || state.needed_workaround(&test.id))
            {
                continue;
            }
            let (cause, detail) = UnresolvedCause::classify_error(&test.error);
            let (file, line, tests) = (
                self.context.relative(&test.place.file),
                test.place.line,
                [test.name.clone()].into(),
            );
            all.push(Unresolved {
                file,
                line,
                cause,
                detail: text::excerpt(&detail, 300),
                locator: None,
                defined_at: None,
                suggestion: None,
                tests,
            });
        }
        Unresolved::merge(all)
    }

    pub fn explain_withdrawn(&self, repair: &Repair) -> Option<Unresolved> {
        repair.precedent.as_ref()?;
        let detail = format!(
            "it is {}, but no edit also works for {}",
            repair.element,
            repair.withdrawn_by.as_ref()?
        );
        Some(
            self.unresolved(&repair.call, UnresolvedCause::NoSafeEdit, detail)
                .with_suggestion(repair.call.chain.locator(repair.changes())),
        )
    }
}

pub fn redacted_diff(name: &str, old: &[u8], new: &[u8]) -> String {
    let sources = SourceCache::on_demand(|_| None);
    let module = sources.parse_module(name.as_ref(), old.to_vec()).ok();
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let diff = similar::TextDiff::from_lines(&*old, &*new);
    let diff = diff
        .unified_diff()
        .context_radius(1)
        .header(&format!("a/{name}"), &format!("b/{name}"))
        .to_string();
    // A context line may contain a password that this run never typed.
    let diff = module.map(|module| PasswordMask::new(&module).redact(&diff)).unwrap_or(diff);
    redact_password_literals(&diff).into_owned()
}
