//! How each test stands after the proof, what is left, and the diff.

use tenure_core::secrets::mask_spelled;
use tenure_core::text;

use super::healer::Healer;
use super::proof::Proof;
use super::repair::Repair;
use super::{Cause, Leftover};
use crate::lint::Mask;
use crate::runtime::playwright::{Results, Status, TestResult};
use crate::syntax::source::Sources;

impl Healer<'_> {
    /// How a test fares with the proven repairs and no other help.
    pub fn outcome(&self, swapped: &TestResult, proof: &Proof) -> TestResult {
        let findings = self.findings.borrow();
        let lacks_a_repair = findings.repairs.iter().enumerate().any(|(index, repair)| {
            repair.needed_by.contains(&swapped.id) && !proof.proven.contains(&index)
        });
        match proof.results.get(&swapped.id) {
            // The pass got further, so its error says more.
            Some(proven) if proven.status == Status::Failed && swapped.status == Status::Failed => {
                swapped.clone()
            }
            Some(proven) => proven.clone(),
            None if swapped.status == Status::Passed
                && (lacks_a_repair || findings.was_helped(&swapped.id)) =>
            {
                TestResult { status: Status::Failed, ..swapped.clone() }
            }
            None => swapped.clone(),
        }
    }

    pub fn leftovers(
        &self,
        tests: &[TestResult],
        swapped: &Results,
        proof: &Proof,
    ) -> Vec<Leftover> {
        let findings = self.findings.borrow();
        let is_red = |id: &str| {
            id.is_empty() || tests.iter().any(|test| test.id == id && test.status == Status::Failed)
        };
        let mut all: Vec<Leftover> = findings
            .troubles
            .iter()
            .filter(|trouble| is_red(&trouble.usage.test))
            .map(|trouble| trouble.leftover.clone())
            .collect();
        all.extend(findings.repairs.iter().filter_map(|repair| self.withdrawn(repair)));
        for test in
            tests.iter().filter(|test| test.status == Status::Failed && !test.error.is_empty())
        {
            let is_stuck = findings
                .troubles
                .iter()
                .any(|trouble| trouble.usage.test == test.id && !trouble.was_passed_over);
            let lacks_a_repair = findings.standing().any(|(index, repair)| {
                repair.needed_by.contains(&test.id) && !proof.proven.contains(&index)
            });
            if is_stuck
                || swapped.has_passed(&test.id) && (lacks_a_repair || findings.was_helped(&test.id))
            {
                continue;
            }
            let (cause, detail) = Cause::of_error(&self.witness.scrub(&test.error));
            let (file, line, tests) = (
                self.witness.relative(&test.place.file),
                test.place.line,
                [test.name.clone()].into(),
            );
            all.push(Leftover {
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
        Leftover::merged(
            all.into_iter().map(|leftover| leftover.scrubbed(|text| self.witness.scrub(text))),
        )
    }

    pub fn withdrawn(&self, repair: &Repair) -> Option<Leftover> {
        repair.precedent.as_ref()?;
        let detail = format!(
            "it is {}, but no edit also holds for {}",
            repair.element,
            repair.withdrawn_by.as_ref()?
        );
        Some(
            self.leftover(&repair.usage, Cause::NoSafeEdit, detail)
                .suggesting(repair.usage.chain.locator(repair.changes())),
        )
    }
}

pub fn diff(
    witness: &crate::runtime::playwright::Witness,
    name: &str,
    old: &[u8],
    new: &[u8],
) -> String {
    let sources = Sources::on_demand(|_| None);
    let module = sources.module(name.as_ref(), old.to_vec()).ok();
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let diff = similar::TextDiff::from_lines(&*old, &*new);
    let diff = diff
        .unified_diff()
        .context_radius(1)
        .header(&format!("a/{name}"), &format!("b/{name}"))
        .to_string();
    // A password may stand on a line nearby that this run never reached.
    let diff = module.map(|module| Mask::of(&module).text(&diff)).unwrap_or(diff);
    mask_spelled(&witness.scrub(&diff)).into_owned()
}
