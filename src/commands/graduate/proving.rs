//! Proves a test file under the project's own Playwright, with exactly the bytes to be written.

use std::path::PathBuf;
use std::time::Instant;

use tenure_core::flow::course::{Basis, Move};
use tenure_core::flow::{Check, url};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::names_a_password;
use tenure_core::text::pattern;

use super::Job;
use super::replaying::RESET_ADVICE;
use crate::formats::emit::{Rendered, Script, Sheet, Variables};
use crate::runtime::project::Failure;
use crate::store::Ledger;
use crate::sys::error::Result;
use crate::sys::files;

/// Each further proof costs a reset and a run.
const MOST_PROOFS: usize = 6;

/// The tests of one file, before their proof.
pub struct Draft<'a> {
    /// Without their moves and notes.
    pub scripts: Vec<Script<'a>>,
    pub moves: Vec<Vec<Move>>,
    /// Other moves to try if those fail, and what to say of that.
    pub fallback: Option<(Vec<Vec<Move>>, &'static str)>,
    pub notes: &'a dyn Fn(&[Move]) -> Vec<String>,
    pub variables: &'a Variables,
    /// A replay has changed the app's data.
    pub wrote: bool,
}

pub struct Proven {
    pub rendered: Rendered,
    /// In the project's style.
    pub test: String,
    pub notes: Vec<String>,
    pub fell_back: bool,
    pub seconds: f64,
}

impl Job<'_> {
    /// What tenure itself added or took away is undone if that is what fails; the oracle and the
    /// flow's own checks never are.
    pub async fn prove(&self, mut draft: Draft<'_>, ledger: &Ledger) -> Result<Proven> {
        let venue = self.venue;
        let (mut members, mut seed) = (&*venue.fit.members, self.seed.as_ref());
        let (mut first_failure, mut concessions, mut fell_back) = (None, Vec::new(), false);
        for _ in 0..MOST_PROOFS {
            let scripts = draft.scripts.iter().zip(&draft.moves);
            let scripts: Vec<Script> = scripts
                .map(|(script, moves)| Script {
                    moves,
                    notes: (draft.notes)(moves),
                    ..script.clone()
                })
                .collect();
            let sheet = Sheet {
                name: &self.name.stem,
                root: &venue.project.root,
                paths: &self.paths,
                origin: &venue.origin,
                test_id_attribute: venue.selected[0].options.test_id_attribute(),
                variables: draft.variables,
                scripts: &scripts,
                seed,
                members,
            };
            let rendered = sheet.render(&venue.templates)?;
            let (test, complaint) = self.styled(&rendered.test).await?;
            ledger.check(&self.paths.test, Some(&test))?;
            if !self.flow.source.is_spec() {
                ledger.check(&self.paths.spec, Some(&rendered.spec))?;
            }
            let (failure, seconds) = self.run_proof(&test, &rendered.variables).await?;
            let Some(failure) = failure else {
                let notes = [
                    rendered.notes.clone(),
                    concessions,
                    Vec::from_iter(complaint),
                    self.caveats(draft.wrote),
                ]
                .concat();
                return Ok(Proven { rendered, test, notes, fell_back, seconds });
            };
            if first_failure.is_none() {
                first_failure = Some(self.refusal(&failure, &test, &draft)?);
            }
            let statement =
                failure.line.and_then(|line| unstyled_line(&rendered.test, &test, line));
            let retry = if relax_failed_wait(&mut draft.moves, &rendered, statement, &failure) {
                "A wait that tenure added does not hold on every run; relaxing it"
            } else if rendered.uses_page_objects {
                members = &[];
                concessions.push("The test did not pass with the project's page objects, so it has its own locators".to_owned());
                "The test does not pass with the page objects; proving it without"
            } else if let Some((moves, message)) = draft.fallback.take() {
                (draft.moves, fell_back) = (moves, true);
                message
            } else if seed.take().is_some_and(|seed| seed.has_custom_test()) {
                concessions.push(
                    "The test did not pass with the seed's own `test`, so it imports Playwright's"
                        .to_owned(),
                );
                "The test does not pass with the seed's fixtures; proving it without"
            } else {
                break;
            };
            self.audience.announce(retry);
        }
        Err(first_failure.unwrap_or_default().into())
    }

    /// With a note if the project's formatter failed.
    async fn styled(&self, test: &str) -> Result<(String, Option<String>)> {
        let styled = self.venue.fit.style.apply(test);
        let Some(formatter) = &self.venue.fit.formatter else { return Ok((styled, None)) };
        Ok(
            match formatter.format(&styled, &self.venue.project.root.join(&self.paths.test)).await?
            {
                Ok(formatted) => (formatted, None),
                Err(complaint) => (
                    styled,
                    Some(format!("{} did not format the test: {complaint}", formatter.name)),
                ),
            },
        )
    }

    /// No failure if it passed in every selected project, and the seconds that the last took.
    async fn run_proof(
        &self,
        test: &str,
        variables: &[(String, String)],
    ) -> Result<(Option<Failure>, f64)> {
        let (venue, mut outcome) = (self.venue, (None, 0.0));
        for project in &venue.selected {
            let app = venue.fresh_app(self.options, self.audience).await?;
            let within = if project.name.is_empty() {
                String::new()
            } else {
                format!(", project {}", project.name)
            };
            self.audience.announce(&format!(
                "Proving the test with Playwright {}{within}",
                venue.runner.installation.version
            ));
            let (started, path) = (Instant::now(), venue.project.root.join(&self.paths.test));
            let failure = venue.proof(project, self.options).run(test, &path, variables).await;
            let seconds = started.elapsed().as_secs_f64();
            app.stop().await;
            outcome = (failure?, seconds);
            if outcome.0.is_some() {
                break;
            }
        }
        Ok(outcome)
    }

    /// Where the proof differed from a plain run.
    fn caveats(&self, wrote: bool) -> Vec<String> {
        let venue = self.venue;
        let origin = match venue.selected[0].options.base_url.as_deref().and_then(url::origin) {
            None => Some(format!(
                "The Playwright config has no baseURL, which the test needs; it was proven with {}",
                venue.origin
            )),
            Some(configured) => (configured != venue.origin).then(|| {
                format!(
                    "The test was proven on {}; the config's baseURL is {configured}",
                    venue.origin
                )
            }),
        };
        let is_on_leftovers = wrote && self.options.reset.is_none() && !venue.config.has_web_server;
        let data = is_on_leftovers
            .then(|| "Without --reset, the proof ran on the data that the replay left".to_owned());
        origin.into_iter().chain(data).collect()
    }

    fn refusal(&self, failure: &Failure, test: &str, draft: &Draft) -> Result<Refusal> {
        let (kind, next_step) = match self.options.reset {
            None if draft.wrote => ("needs-reset", RESET_ADVICE),
            _ if draft.scripts.len() > 1 && draft.wrote => (
                "proof-failed",
                "The tests of one file run after one reset. Give each scenario its own data, or its own File.",
            ),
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
        let scenario = (draft.scripts.len() > 1).then(|| format!("Scenario: {}", failure.test));
        let details = scenario
            .into_iter()
            .chain(failure.step.iter().map(|step| format!("Step: {step}")))
            .chain(error);
        let refusal = Refusal::new(
            kind,
            "the replay passed, but the test failed under Playwright, so it was not written",
            next_step,
        );
        Ok(Refusal {
            evidence: self.keep_evidence(failure, test)?.into(),
            ..refusal.with_details(details)
        })
    }

    /// Playwright's screenshot is kept only if its snapshot shows no secret outside a password field.
    fn keep_evidence(&self, failure: &Failure, test: &str) -> Result<Vec<PathBuf>> {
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
            ("unproven-test.txt", Some(test.into())),
        ];
        let folder = self.venue.project.evidence_folder(&self.name.stem)?;
        let keep = |(name, content): (&str, Option<Vec<u8>>)| {
            Some(files::write(&folder.join(name), content?).map(|()| folder.join(name)))
        };
        evidence.into_iter().filter_map(keep).collect()
    }
}

/// The assertion of `plain` that is at this line of `styled`, however a formatter has wrapped it.
fn unstyled_line<'a>(plain: &'a str, styled: &str, line: usize) -> Option<&'a str> {
    let matcher = pattern!(r"\.to[A-Z]\w+\(");
    let counts: Vec<usize> =
        styled.lines().take(line).map(|text| matcher.find_iter(text).count()).collect();
    let index =
        counts.iter().sum::<usize>().checked_sub(1).filter(|_| counts.last() != Some(&0))?;
    plain.lines().flat_map(|text| matcher.find_iter(text).map(move |_| text.trim())).nth(index)
}

/// If the proof failed on a wait that tenure added, the wait may hold something that differs
/// between runs. One on text is taken out, and one on a URL gets its last segment left open.
fn relax_failed_wait(
    moves: &mut [Vec<Move>],
    rendered: &Rendered,
    statement: Option<&str>,
    failure: &Failure,
) -> bool {
    let Some(wait) = rendered.inferred.iter().find(|wait| statement == Some(&wait.statement))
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
    for done in moves.iter_mut().flatten() {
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
