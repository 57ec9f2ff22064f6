//! Says why a proof failed, and saves the page and the test for a person to look at.

use std::path::PathBuf;

use tenure_core::refusal::Refusal;
use tenure_core::secrets::is_password_label;
use tenure_core::text::{pattern, pluralize};

use super::proof_runs::ProofFailure;
use super::replay_twice::RESET_ADVICE;
use super::{FlowJob, TestDraft};
use crate::formats::emit::RunConditions;
use crate::runtime::playwright::TestResult;
use crate::sys::error::Result;
use crate::sys::{files, secrets};

const SHARED_RESET_ADVICE: &str =
    "The tests of one file run after one reset. Give each scenario its own data, or its own File.";
const NO_RESET_ADVICE: &str = "The flow may depend on timing or on data that the replay \
    changed. If it is data, pass --reset.";
const BAD_RESET_ADVICE: &str = "Check that --reset restores all of the app's data, and that the \
    flow does the same on every run.";
const SLOWED_ADVICE: &str = "The test gets ahead of the page. Before that step, add a check for \
    something that shows that the page is ready.";

impl FlowJob<'_> {
    pub(super) fn proof_refusal(
        &self,
        failure: &ProofFailure,
        draft: &TestDraft,
    ) -> Result<Refusal> {
        let test = failure.first_test();
        let has_several = draft.scripts.len() > 1;
        let may_be_data = draft.sent_writes && self.options.environment.reset.is_none();
        let is_slowed = failure.conditions == RunConditions::Slowed;
        let (kind, next_step) = match self.options.environment.reset {
            _ if may_be_data => ("needs-reset", RESET_ADVICE),
            _ if is_slowed && failure.passes > 0 => ("proof-failed", SLOWED_ADVICE),
            _ if has_several && draft.sent_writes => ("proof-failed", SHARED_RESET_ADVICE),
            None => ("proof-failed", NO_RESET_ADVICE),
            Some(_) => ("proof-failed", BAD_RESET_ADVICE),
        };
        let place = if is_slowed { "on a slowed browser" } else { "under Playwright" };
        let reason = match failure.passes {
            0 => format!("the replay passed, but the test failed {place}, so it was not written"),
            passes => format!(
                "the test is flaky: it passed {}, and then failed {place}",
                pluralize(passes, "time")
            ),
        };
        secrets::remember_shown(&test.error);
        let error = test.error.lines().take_while(|line| !line.starts_with("Browser logs:"));
        let refusal = Refusal::new(kind, reason, next_step)
            .with_details(has_several.then(|| format!("Scenario: {}", test.title())))
            .with_details(test.step.iter().map(|(_, title)| format!("Step: {title}")))
            .with_details(error.filter(|line| !line.trim().is_empty()).take(8).map(str::to_owned));
        Ok(Refusal { evidence: self.save_evidence(test, &failure.source)?.into(), ..refusal })
    }

    /// Playwright's screenshot is kept only if its snapshot has no secret outside password fields.
    fn save_evidence(&self, failure: &TestResult, test: &str) -> Result<Vec<PathBuf>> {
        let context = failure.snapshot.as_ref().and_then(|path| files::read_text(path).ok());
        let page = context.as_ref().and_then(|context| {
            pattern!(r"(?ms)^```yaml\n(.*?)^```").captures(context).map(|found| found[1].to_owned())
        });
        page.iter().for_each(|page| secrets::remember_shown(page));
        let is_field =
            |line: &str| line.trim_start().starts_with("- textbox") && is_password_label(line);
        let is_clean =
            |page: &String| page.lines().all(|line| !secrets::appear_in(line) || is_field(line));
        let picture = failure.screenshot.as_ref().filter(|_| page.as_ref().is_some_and(is_clean));
        let value = pattern!(r"(?m)^(\s*- '?textbox .*[\]\x22]'?): .*$");
        let outline = page.map(|page| secrets::redact(&value.replace_all(&page, "$1")));
        let evidence = [
            ("screenshot.png", picture.and_then(|path| std::fs::read(path).ok())),
            ("snapshot.txt", outline.map(String::into_bytes)),
            ("unproven-test.txt", Some(test.into())),
        ];
        let folder = self.env.project.fresh_evidence_folder(&self.name.stem)?;
        let keep = |(name, content): (&str, Option<Vec<u8>>)| {
            Some(files::write(&folder.join(name), content?).map(|()| folder.join(name)))
        };
        evidence.into_iter().filter_map(keep).collect()
    }
}
