//! `tenure replay`: plays a chain, trying again only what cannot have changed anything.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;
use tenure_core::matcher::Purpose;
use tenure_core::refusal::Refusal;
use tenure_core::text::{counted, pattern};

use super::{Class, Failure, Manner, Options, Play, Played, Stage};
use crate::runtime::playwright::{Line, Resume, Usage};
use crate::runtime::project::Project;
use crate::store::Attempts;
use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;
use crate::sys::ui::Audience;
use crate::sys::{files, process};

/// How long each further try waits for its element.
const GLANCE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Replayed {
    pub origin: String,
    pub steps: usize,
    pub duration: Duration,
    pub played: Played,
    /// For the history, with the passwords that it typed.
    pub flow: tenure_core::flow::Flow,
    pub secrets: Vec<String>,
}

pub async fn replay(path: &Path, options: &Options, audience: &dyn Audience) -> Result<Replayed> {
    let run = async || {
        let stage = Stage::open(path, options, audience).await?;
        audience.announce(&format!("Replaying {} on {}", stage.file, stage.origin()));
        let started = Instant::now();
        let played = stage
            .play(&Patient)
            .await
            .map_err(|error| error.scrubbed(|text| stage.witness.scrub(text)))?;
        Ok(Replayed {
            origin: stage.origin().to_owned(),
            steps: stage.script.steps.len(),
            duration: started.elapsed(),
            flow: stage.flow.clone(),
            secrets: stage.witness.secrets(),
            played,
        })
    };
    attempt(path, options, audience, run, |replayed| &mut replayed.played).await
}

/// One run of a chain, counted if it is unattended, with the user's command after a failure.
pub async fn attempt<T>(
    path: &Path,
    options: &Options,
    audience: &dyn Audience,
    run: impl AsyncFnOnce() -> Result<T>,
    played: impl Fn(&mut T) -> &mut Played,
) -> Result<T> {
    let root = Project::find(&options.folder, options.runner.config.as_deref())?.root;
    let root = root.real().unwrap_or(root);
    let attempts = Attempts::of(&root, &files::in_project(path, &root));
    if options.is_unattended && attempts.are_spent()? {
        let reason = format!(
            "{} in a row have failed, so there are no more attempts at it today",
            counted(Attempts::MOST, "run")
        );
        return Err(Refusal::new("attempts-ended", reason, "Heal the chain, or run it once without --unattended: a run that passes starts the count anew.").into());
    }
    let mut outcome = run().await;
    let ending = format!(
        "That is {} failed runs in a row, so there are no more unattended attempts today",
        Attempts::MOST
    );
    match outcome.as_mut().map(&played) {
        Ok(Played { failure: None, .. }) => attempts.clear()?,
        Ok(Played { failure: Some(failure), notes, .. }) => {
            if options.is_unattended && attempts.count_failure()? {
                notes.push(ending);
            }
            notes.extend(on_failure(failure, options, audience).await?);
        }
        Err(Error::Unreachable { .. }) if options.is_unattended && attempts.count_failure()? => {
            audience.announce(&ending)
        }
        Err(_) => {}
    }
    outcome
}

/// Returns a note if the command failed. Its output is not quoted, since it may hold anything.
async fn on_failure(
    failure: &Failure,
    options: &Options,
    audience: &dyn Audience,
) -> Result<Option<String>> {
    let Some(script) = &options.on_failure else { return Ok(None) };
    audience.announce("Running the --on-failure command");
    let evidence = failure
        .evidence
        .first()
        .and_then(|file| file.parent())
        .map(PathBuf::from)
        .unwrap_or_default();
    let variables = [
        ("TENURE_CHAIN", failure.file.clone()),
        ("TENURE_STEP", failure.step.to_string()),
        ("TENURE_CLASS", failure.class.words().to_owned()),
        ("TENURE_SUBMIT_FAILED", u8::from(failure.is_submit).to_string()),
        ("TENURE_EVIDENCE", evidence.display().to_string()),
    ];
    let problem = process::shell(script, &options.folder, &variables).await?;
    Ok(problem.map(|said| {
        format!(
            "The --on-failure command failed {}",
            said.lines().last().unwrap_or_default().trim()
        )
    }))
}

struct Patient;

impl Manner for Patient {
    async fn attend(&self, play: &Play<'_>, line: &mut Line, usage: &Usage) -> bool {
        let method = line.method().to_owned();
        let is_harmless = matches!(&*method, "goto" | "fill" | "clear" | "hover" | "focus")
            || method.starts_with("waitFor")
            || usage.is_assertion
            || line.purpose() == Some(Purpose::Text);
        // Code that catches or repeats a failure deals with it itself.
        let is_own_affair =
            usage.is_tolerated || usage.is_retried || !is_harmless && may_submit(usage);
        let pauses = if is_own_affair { &[] } else { &play.stage.options.retry_after[..] };
        let needs_element = usage.purpose.is_some()
            && !usage.locator.0.is_empty()
            && !usage.only_waits()
            && !usage.is_retried;
        let mut limit = usage.timeout.unwrap_or(play.stage.options.timeout);
        for tries in 0..=pauses.len() {
            let is_last = tries == pauses.len();
            if !needs_element || play.awaits(line, &usage.locator, limit).await {
                if let Some(objection) = play.objection(line, usage, &usage.locator).await {
                    return play.stop(line, objection.reason(), Some(Class::Dom)).await;
                }
                let timeout =
                    (tries > 0 && usage.only_waits() && method != "goto").then_some(GLANCE);
                let has_passed =
                    play.proceed(line, usage, Resume { timeout, ..Resume::default() }).await;
                let unavailable =
                    if method == "goto" { play.unavailable_page(line).await } else { None };
                if has_passed && unavailable.is_none() {
                    if tries > 0 {
                        play.note(format!("it passed only on try {}", tries + 1));
                    }
                    return true;
                }
                match unavailable {
                    Some(page) if is_last && has_passed && !is_own_affair => {
                        return play.stop(line, &page.sentence(), Some(Class::Network)).await;
                    }
                    _ if is_last || !is_harmless => return has_passed,
                    _ => {}
                }
            }
            if play.is_halted(line).await {
                return false;
            }
            let Some(pause) = pauses.get(tries) else { break };
            play.stage.audience.announce(&format!(
                "Step {} failed; trying it again in {} s",
                play.step(),
                pause.as_secs_f64()
            ));
            tokio::time::sleep(*pause).await;
            limit = GLANCE;
            // A link that led to a page that was down only needs that page asked for again.
            if let Some(page) = play
                .unavailable_page(line)
                .await
                .filter(|_| method != "goto" && !play.traffic.borrow().was_submitted_last())
            {
                let _ = line.ask::<bool>(json!({ "ask": "reopen", "url": page.url })).await;
            }
        }
        play.stop(line, "no such element is on the page", None).await
    }
}

impl Play<'_> {
    async fn unavailable_page(&self, line: &mut Line) -> Option<super::traffic::Exchange> {
        self.refresh(line).await;
        self.traffic.borrow().unavailable_page().cloned()
    }
}

/// By its words, since its element may not be there to ask.
fn may_submit(usage: &Usage) -> bool {
    let words = format!(
        "{} {}",
        usage.locator,
        usage.chain.names(usage.locator.0.len().saturating_sub(1), &[]).join(" ")
    );
    pattern!(r"(?i)submit|save|send|confirm|pay|buy|purchase|check.?out|place.?order|delete|送信|保存|確定|購入|支払|注文|削除").is_match(&words)
}
