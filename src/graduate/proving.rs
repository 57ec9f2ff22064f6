//! Proves the test under the project's own Playwright, and only then writes it.

use std::path::PathBuf;

use super::judging::Course;
use super::replaying::RESET_ADVICE;
use super::{Graduated, Job};
use crate::emit::{Rendered, Script};
use crate::error::{Refusal, Result};
use crate::files;
use crate::flow::course::{Basis, Expectation, Move};
use crate::flow::secrets::names_a_password;
use crate::flow::{Check, Note, tidy, url};
use crate::project::Failure;
use crate::text::pattern;

/// Each further proof costs a reset and a run.
const MOST_PROOFS: usize = 4;

impl Job<'_> {
    /// The tidied flow is tried first. What tenure itself added or took away is undone if that is
    /// what fails; the oracle and the run's own checks never are.
    pub(super) async fn prove_and_write(&self, course: Course) -> Result<Graduated> {
        let (mut moves, mut mess) = tidy::tidy(course.moves.clone());
        let mut first_failure = None;
        for _ in 0..MOST_PROOFS {
            let rendered = self.render(&course, &moves)?;
            let files = [
                (&*self.venue.paths.test, &*rendered.test),
                (&*self.venue.paths.spec, &*rendered.spec),
            ];
            files.iter().try_for_each(|(file, text)| self.venue.ledger.check(file, Some(text)))?;
            let Some(failure) = self.prove(&rendered).await? else {
                self.venue.ledger.write(&files)?;
                self.store_baseline(&course, &rendered.test)?;
                self.venue.project.clear_evidence(&self.name.stem);
                return Ok(self.summary(&course, rendered, mess));
            };
            let is_retried = if relax_failed_wait(&mut moves, &rendered, &failure) {
                self.audience
                    .announce("A wait that tenure added does not hold on every run; relaxing it");
                true
            } else if !mess.is_empty() {
                self.audience.announce("The tidied flow does not pass; proving it with every step");
                (moves, mess) = (course.moves.clone(), Vec::new());
                true
            } else {
                false
            };
            if first_failure.is_none() {
                first_failure = Some(self.refusal(&failure, &rendered, &course)?);
            }
            if !is_retried {
                break;
            }
        }
        Err(first_failure.unwrap_or_default().into())
    }

    fn render(&self, course: &Course, moves: &[Move]) -> Result<Rendered> {
        let number = |call| {
            moves
                .iter()
                .position(|done| done.call == call)
                .map(|index| index + 1 + course.optional.len())
        };
        let recorded = self.flow.notes.iter().filter_map(|note| {
            // A check has no move of its own, and its repair must still be told.
            let follows = || {
                note.text
                    .starts_with(Note::HEALED)
                    .then(|| moves.iter().take_while(|done| done.call < note.call).count())
            };
            Some(format!("Step {}: {}", number(note.call).or_else(follows)?, note.text))
        });
        let weak = (moves.len() > 1 && course.oracle.ignores_last_move()).then(|| {
            "The oracle held before the last step, so it says nothing about that step".to_owned()
        });
        let unseen = course.optional.iter().zip(1..).filter(|(each, _)| !each.1);
        let unseen = unseen.map(|(_, number)| format!("Step {number}: this control did not appear in the replay, so its locator is the recorded one"));
        let script = Script {
            optional: &course.optional.iter().map(|each| each.0.clone()).collect::<Vec<_>>(),
            parameters: &self.flow.parameters,
            name: &self.name.stem,
            title: &self.name.title,
            paths: &self.venue.paths,
            source: &self.flow.source,
            origin: &self.venue.origin,
            moves,
            oracle: &course.oracle,
            notes: &unseen.chain(recorded).chain(weak).collect::<Vec<_>>(),
            start: &course.start,
            secrets: &self.secrets.borrow(),
        };
        script.render(&self.venue.templates)
    }

    /// `None` if it passed in every selected project.
    async fn prove(&self, rendered: &Rendered) -> Result<Option<Failure>> {
        let variables: Vec<_> = rendered
            .variables
            .declarations()
            .into_iter()
            .map(|each| (each.name, each.value))
            .collect();
        for project in &self.venue.selected {
            let app = self.venue.fresh_app(self.options, self.audience).await?;
            let within = if project.name.is_empty() {
                String::new()
            } else {
                format!(", project {}", project.name)
            };
            self.audience.announce(&format!(
                "Proving the test with Playwright {}{within}",
                self.venue.runner.installation.version
            ));
            let started = std::time::Instant::now();
            let failure =
                self.venue.proof(project, self.options).run(&rendered.test, &variables).await;
            self.proof_time.set(started.elapsed());
            app.stop().await;
            if let Some(failure) = failure? {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    fn refusal(&self, failure: &Failure, rendered: &Rendered, course: &Course) -> Result<Refusal> {
        let (kind, next_step) = match self.options.reset {
            None if course.wrote => ("needs-reset", RESET_ADVICE),
            None => (
                "proof-failed",
                "The flow may depend on timing or on data that the replay changed. If it is \
                    data, pass --reset.",
            ),
            Some(_) => (
                "proof-failed",
                "Check that --reset restores all of the app's data, and that the flow does \
                    the same on every run.",
            ),
        };
        let error = failure
            .error
            .lines()
            .take_while(|line| !line.starts_with("Browser logs:"))
            .filter(|line| !line.trim().is_empty())
            .take(8)
            .map(str::to_owned);
        let details = failure.step.iter().map(|step| format!("Step: {step}")).chain(error);
        let refusal = Refusal::new(
            kind,
            "the replay passed, but the test failed under Playwright, so it was not written",
            next_step,
        );
        Ok(Refusal {
            evidence: self.keep_evidence(failure, rendered)?,
            ..refusal.with_details(details)
        })
    }

    /// Playwright's screenshot is kept only if its snapshot shows no secret outside a password field.
    fn keep_evidence(&self, failure: &Failure, rendered: &Rendered) -> Result<Vec<PathBuf>> {
        let secrets = self.secrets.borrow();
        let context = failure.snapshot.as_ref().and_then(|path| files::read_text(path).ok());
        let page = context.as_ref().and_then(|context| {
            pattern!(r"(?ms)^```yaml\n(.*?)^```").captures(context).map(|found| found[1].to_owned())
        });
        let is_field =
            |line: &str| line.trim_start().starts_with("- textbox") && names_a_password(line);
        let is_clean =
            |page: &String| page.lines().all(|line| !secrets.appear_in(line) || is_field(line));
        let picture = failure.screenshot.as_ref().filter(|_| page.as_ref().is_some_and(is_clean));
        let outline = page.map(|page| {
            secrets.scrub(
                &pattern!(r"(?m)^(\s*- '?textbox .*[\]\x22]'?): .*$").replace_all(&page, "$1"),
            )
        });
        let evidence = [
            ("screenshot.png", picture.and_then(|path| std::fs::read(path).ok())),
            ("snapshot.txt", outline.map(String::into_bytes)),
            ("unproven-test.txt", Some(rendered.test.clone().into_bytes())),
        ];
        let folder = self.venue.project.evidence_folder(&self.name.stem)?;
        let keep = |(name, content): (&str, Option<Vec<u8>>)| {
            Some(files::write(&folder.join(name), content?).map(|()| folder.join(name)))
        };
        evidence.into_iter().filter_map(keep).collect()
    }

    fn summary(
        &self,
        course: &Course,
        rendered: Rendered,
        mess: Vec<crate::flow::Dropped>,
    ) -> Graduated {
        let venue = &self.venue;
        let prose = |checks: &[Expectation]| {
            checks.iter().map(|check| rendered.variables.prose(&check.sentence())).collect()
        };
        let mut dropped = [course.dropped.clone(), mess].concat();
        dropped.sort_by_key(|each| each.call);
        dropped.iter_mut().for_each(|each| each.what = self.secrets.borrow().scrub(&each.what));
        let mut notes = rendered.notes.clone();
        let healed = notes
            .iter()
            .filter(|note| {
                note.split_once(": ").is_some_and(|(_, text)| text.starts_with(Note::HEALED))
            })
            .cloned()
            .collect();
        match venue.selected[0].options.base_url.as_deref().and_then(url::origin) {
            None => notes.push(format!(
                "The Playwright config has no baseURL, which the test needs; it was proven with {}",
                venue.origin
            )),
            Some(configured) if configured != venue.origin => {
                notes.push(format!(
                    "The test was proven on {}; the config's baseURL is {configured}",
                    venue.origin
                ));
            }
            Some(_) => {}
        }
        if course.wrote && self.options.reset.is_none() && !venue.config.has_web_server {
            notes
                .push("Without --reset, the proof ran on the data that the replay left".to_owned());
        }
        Graduated {
            name: self.name.stem.clone(),
            spec: venue.project.root.join(&venue.paths.spec),
            test: venue.project.root.join(&venue.paths.test),
            origin: venue.origin.clone(),
            success: prose(&course.oracle.success),
            forbidden: prose(&course.oracle.forbidden),
            variables: rendered
                .variables
                .declarations()
                .into_iter()
                .map(|each| each.name)
                .collect(),
            steps: rendered.steps,
            dropped,
            notes,
            healed,
            playwright: venue.runner.installation.version.clone(),
            proven_projects: venue
                .selected
                .iter()
                .map(|project| project.name.clone())
                .filter(|name| !name.is_empty())
                .collect(),
            unproven_projects: venue.config.unproven(&venue.selected),
            set_up: venue.set_up.clone(),
            seconds: self.proof_time.get().as_secs_f64(),
        }
    }
}

/// If the proof failed on a wait that tenure added, the wait may hold something that differs
/// between runs. One on text is taken out, and one on a URL gets its last segment left open.
fn relax_failed_wait(moves: &mut [Move], rendered: &Rendered, failure: &Failure) -> bool {
    let failed_line = failure.line.and_then(|line| rendered.test.lines().nth(line.checked_sub(1)?));
    let Some(wait) =
        rendered.inferred.iter().find(|wait| failed_line.map(str::trim) == Some(&wait.statement))
    else {
        return false;
    };
    let mut relaxed = None;
    if let Check::Url { url, .. } = &wait.check {
        let received = pattern!(r#"Received[^"]*"([^"]+)""#).captures(&failure.error);
        let Some(url) = url
            .with_open_end()
            .filter(|open| received.is_some_and(|found| open.is_match(&found[1])))
        else {
            return false;
        };
        relaxed = Some(Check::Url { url, negated: false });
    }
    for done in moves {
        done.expectations.retain_mut(|each| {
            let is_failed = each.basis == Basis::Inferred && each.check == wait.check;
            if let Some(check) = relaxed.clone().filter(|_| is_failed) {
                each.check = check;
            }
            !is_failed || relaxed.is_some()
        });
    }
    true
}
