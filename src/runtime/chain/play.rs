//! One run of a chain. Whatever the manner, it stays on its origin, keeps passwords out, and does
//! nothing more once a submit has failed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tenure_core::flow::url;
use tenure_core::locator::{Locator, Part};
use tenure_core::matcher::Purpose;

use super::traffic::Traffic;
use super::{Class, Failure, Stage};
use crate::runtime::playwright::{Line, Resume, Usage};
use crate::sys::error::Result;

const POLL: Duration = Duration::from_millis(15);
/// Between steps, as Playwright MCP does: for a request to begin, for a debounce, and for answers.
const GRACE: Duration = Duration::from_millis(25);
const BLIND_GRACE: Duration = Duration::from_millis(500);
const LONGEST_READ: Duration = Duration::from_secs(5);
const LONGEST_WRITE: Duration = Duration::from_secs(30);

/// What is done about each operation: a use of a locator, a navigation, a key, the end of a sleep.
pub trait Manner {
    /// Lets the operation go on, and says whether it succeeded.
    async fn attend(&self, play: &Play, line: &mut Line, usage: &Usage) -> bool;

    /// For a step whose description names no element. Returns the one to use instead.
    async fn redescribe(&self, _: &Play<'_>, _: &mut Line, _: &Usage) -> Option<Locator> {
        None
    }

    /// Whether pages report their timers.
    fn watches_pages(&self) -> bool {
        true
    }
}

/// Each operation once, with its own locator and its own timeout.
pub struct Plain;

impl Manner for Plain {
    async fn attend(&self, play: &Play<'_>, line: &mut Line, usage: &Usage) -> bool {
        play.proceed(line, usage, Resume::default()).await
    }

    fn watches_pages(&self) -> bool {
        false
    }
}

#[derive(Debug, Default)]
pub struct Played {
    pub failure: Option<Failure>,
    pub notes: Vec<String>,
    /// It may have changed the app's data.
    pub has_submitted: bool,
}

/// Why tenure ended the run.
#[derive(Clone)]
pub(super) struct Halt {
    pub reason: String,
    /// `None` leaves it to the page's condition.
    pub class: Option<Class>,
    pub step: usize,
    pub is_submit: bool,
}

pub struct Play<'a> {
    pub stage: &'a Stage<'a>,
    step: Cell<usize>,
    pub(super) traffic: RefCell<Traffic>,
    pub(super) halt: RefCell<Option<Halt>>,
    /// The last operation, if it failed.
    pub(super) failed: RefCell<Option<Usage>>,
    /// A check has passed since the last action.
    is_checked: Cell<bool>,
    /// A password has been typed and not yet sent.
    pub(super) is_signing_in: Cell<bool>,
    pub(super) crops: Cell<usize>,
    notes: RefCell<BTreeSet<(usize, String)>>,
    outcome: RefCell<Option<Result<Played>>>,
}

impl<'a> Play<'a> {
    pub(super) fn new(stage: &'a Stage<'a>) -> Self {
        Self {
            stage,
            step: Cell::default(),
            traffic: RefCell::default(),
            halt: RefCell::default(),
            failed: RefCell::default(),
            is_checked: Cell::default(),
            is_signing_in: Cell::default(),
            crops: Cell::default(),
            notes: RefCell::default(),
            outcome: RefCell::default(),
        }
    }

    /// `None` if the player never got to its end.
    pub(super) fn outcome(self) -> Option<Result<Played>> {
        self.outcome.into_inner()
    }

    pub fn step(&self) -> usize {
        self.step.get()
    }

    pub fn note(&self, text: impl Into<String>) {
        self.notes.borrow_mut().insert((self.step(), text.into()));
    }

    pub(super) async fn answer(&self, mut line: Line, manner: &impl Manner) {
        let line = &mut line;
        match line.method().to_owned().as_str() {
            "step" => self.between_steps(line).await,
            "end" => self.end(line).await,
            _ if self.is_halted(line).await => {}
            "clickAt" if line.values() != ["canvas"] => {
                let reason = "a click by coordinates is allowed only inside a canvas, and there is none at that point";
                self.stop(line, reason, Some(Class::Dom)).await;
            }
            _ => {
                let Some(usage) = self.stage.understand(line, self.step()) else { return };
                let has_passed = self.is_in_bounds(line, &usage).await
                    && match self.resolve_described(line, usage.clone(), manner).await {
                        Some(usage) => manner.attend(self, line, &usage).await,
                        None => false,
                    };
                self.is_checked.set(
                    self.is_checked.get()
                        || has_passed && usage.only_waits() && line.method() != "slept",
                );
                self.failed.replace((!has_passed && !usage.is_tolerated).then_some(usage));
            }
        }
    }

    async fn is_in_bounds(&self, line: &mut Line, usage: &Usage) -> bool {
        let is_whole_page = matches!(usage.locator.subject(), Some(Part::Selector(css)) if matches!(&**css, "body" | "html"));
        if usage.has_position && is_whole_page {
            return self
                .stop(
                    line,
                    "a click by coordinates is allowed only inside a canvas",
                    Some(Class::Dom),
                )
                .await;
        }
        if usage.has_position || line.method() == "clickAt" {
            self.note(
                "it clicks by coordinates, so nothing shows that it still hits the same thing",
            );
        }
        let address = match line.method() {
            "goto" => line.values().first().cloned(),
            "goBack" | "goForward" | "slept" | "waitForURL" | "waitForLoadState" => None,
            _ => Some(line.page_url().to_owned()),
        };
        match address
            .and_then(|address| url::origin(&address))
            .filter(|other| !url::same_app(other, self.stage.origin()))
        {
            Some(other) => {
                let reason = format!(
                    "the chain got to {other}, and a replay acts only on {}",
                    self.stage.origin()
                );
                self.stop(line, &reason, Some(Class::Network)).await
            }
            None => true,
        }
    }

    /// Lets an operation go on, or try once more, and says whether it succeeded.
    pub async fn proceed(&self, line: &mut Line, usage: &Usage, resume: Resume) -> bool {
        if self.is_halted(line).await {
            return false;
        }
        let method = line.method().to_owned();
        let field = resume.swap.clone().unwrap_or(usage.locator.clone());
        let field =
            if field.0.is_empty() { Part::Selector(":focus".to_owned()).into() } else { field };
        let is_typing = line.purpose() == Some(Purpose::Type);
        if is_typing && self.stage.witness.guard(line, usage, &field).await {
            self.is_signing_in.set(true);
        }
        let navigates = matches!(&*method, "goto" | "goBack" | "goForward");
        let submits = matches!(&*method, "press" | "clickAt" | "reload" | "evaluate")
            || matches!(
                line.purpose(),
                Some(Purpose::Point | Purpose::Tick | Purpose::Select | Purpose::Upload)
            );
        if navigates || submits || is_typing {
            self.traffic.borrow_mut().begin(submits.then_some(self.step()));
            self.is_checked.set(false);
        }
        let has_passed = line.resume(resume).await;
        self.is_signing_in.set(self.is_signing_in.get() && !(has_passed && (navigates || submits)));
        has_passed
    }

    /// Ends the run at this operation. Always false, for the operation has not succeeded.
    pub async fn stop(&self, line: &mut Line, reason: &str, class: Option<Class>) -> bool {
        let halt = Halt { reason: reason.to_owned(), class, step: self.step(), is_submit: false };
        self.halt.borrow_mut().get_or_insert(halt);
        line.stop(reason).await;
        false
    }

    pub(super) async fn refresh(&self, line: &mut Line) {
        let from = self.traffic.borrow().first_open();
        let news = Traffic::ask(line, from).await;
        self.traffic.borrow_mut().update(from, news, self.step(), self.stage.origin());
    }

    /// Whether a request that the last action set off is still unanswered.
    pub async fn is_loading(&self, line: &mut Line) -> bool {
        self.refresh(line).await;
        self.traffic.borrow().is_loading()
    }

    fn halt_on_failed_submit(&self) {
        let failed = self.traffic.borrow().failed_submit().cloned();
        if let Some(submit) = failed {
            let reason = format!("{}, and a submit is never repeated", submit.sentence());
            let halt = Halt {
                reason,
                class: Some(Class::Network),
                step: submit.action.unwrap_or_default(),
                is_submit: true,
            };
            self.halt.borrow_mut().get_or_insert(halt);
        }
    }

    /// Stops the operation if so. The chain's own code may have caught an earlier stop.
    pub(super) async fn is_halted(&self, line: &mut Line) -> bool {
        self.refresh(line).await;
        self.halt_on_failed_submit();
        let Some(halt) = self.halt.borrow().clone() else { return false };
        line.stop(&halt.reason).await;
        true
    }

    /// A step that has a sleep or a timeout says for itself how long the page gets.
    async fn between_steps(&self, line: &mut Line) {
        let steps = &self.stage.script.steps;
        let (last, next) = (steps.get(self.step().wrapping_sub(1)), steps.get(self.step()));
        if last.is_some_and(|last| last.acts) {
            let is_blind = next.is_some_and(|next| next.begins_blind && !next.waits);
            tokio::time::sleep(if is_blind {
                BLIND_GRACE
            } else if next.is_none() {
                GRACE * 4
            } else {
                GRACE
            })
            .await;
            let (started, awaits_reads) = (Instant::now(), next.is_none_or(|next| !next.waits));
            while self.is_loading(line).await && awaits_reads && started.elapsed() < LONGEST_READ
                || self.traffic.borrow().is_submitting() && started.elapsed() < LONGEST_WRITE
            {
                tokio::time::sleep(POLL).await;
            }
        }
        if self.is_halted(line).await {
            return;
        }
        let Some(next) = next else { return self.judge_ending(line).await };
        self.step.set(next.number);
        self.stage.audience.progress(&format!("Step {} of {}", next.number, steps.len()));
    }

    /// A chain with no check after its last action has not passed if the server said otherwise.
    async fn judge_ending(&self, line: &mut Line) {
        let halt = {
            let traffic = self.traffic.borrow();
            let rejected = traffic.rejected_submit();
            rejected.or(traffic.unavailable_page()).filter(|_| !self.is_checked.get()).map(
                |failed| Halt {
                    reason: format!("{}, and no check after it expects that", failed.sentence()),
                    class: Some(Class::Network),
                    step: failed.action.unwrap_or(self.step()),
                    is_submit: rejected.is_some(),
                },
            )
        };
        self.halt.replace(halt);
        self.is_halted(line).await;
    }

    async fn end(&self, line: &mut Line) {
        self.refresh(line).await;
        let failure = match line.values().first().cloned() {
            Some(error) => {
                self.halt_on_failed_submit();
                self.failure(line, &error).await.map(Some)
            }
            None => Ok(None),
        };
        let notes = self
            .notes
            .take()
            .into_iter()
            .map(|(step, text)| self.stage.witness.scrub(&format!("Step {step}: {text}")))
            .collect();
        let has_submitted = self.traffic.borrow().has_submitted();
        self.outcome.replace(Some(failure.map(|failure| Played { failure, notes, has_submitted })));
    }

    /// Whether `locator` finds anything within `limit`. It gives up sooner on a page that did not load.
    pub(super) async fn awaits(&self, line: &mut Line, locator: &Locator, limit: Duration) -> bool {
        let started = Instant::now();
        loop {
            if line.count(std::slice::from_ref(locator)).await.is_ok_and(|counts| counts[0] > 0) {
                return true;
            }
            self.refresh(line).await;
            let is_hopeless = {
                let traffic = self.traffic.borrow();
                traffic.failed_submit().or(traffic.unavailable_page()).is_some()
            };
            if is_hopeless || started.elapsed() >= limit {
                return false;
            }
            tokio::time::sleep((started.elapsed() / 8).clamp(POLL, POLL * 8)).await;
        }
    }
}
