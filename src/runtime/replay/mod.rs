//! Replays a recorded flow on the live page, and records the result as [`ExecutedStep`]s.

mod absence;
mod act;
mod baseline;
mod check_locators;
mod code_boxes;
mod corrections;
mod dialogs;
mod earlier;
mod expect;
mod failure;
mod file_transfers;
mod locate;
mod observe;
mod optional;
mod page_objects;
mod perform;
mod propose_oracle;
mod relocate;
mod resolve;
mod saved;
mod secrets;
mod spec_checks;
mod spec_lists;
mod spec_steps;
mod spec_values;
mod stable_checks;
mod tabs;
mod unclear;
mod verbatim;
mod waits;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

pub use earlier::ReplayMemory;
pub use failure::ReplayError;
use failure::ReplayResult;
use observe::PendingStep;
pub use propose_oracle::propose_oracle;
pub use relocate::ProjectData;
use tenure_core::dom::Snapshot;
use tenure_core::flow::executed::ExpectationSource::{RecordedCheck, RecordedWait};
use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use tenure_core::flow::{
    Action, Certainty, Check, DroppedStep, Flow, Op, State, Step, StepFailure, Target,
    UpcomingSteps,
};
use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;
use tenure_core::secrets::Secrets;

use crate::runtime::cdp::{Browser, ContextOptions, Page, StorageState};
use crate::runtime::playwright::{PlaywrightRunner, VerbatimRunner};
use crate::sys::error::Error;
use crate::sys::ui::Ui;

/// What a replay is given.
pub struct ReplayContext<'a> {
    pub browser: &'a Browser,
    pub runner: &'a PlaywrightRunner,
    pub options: &'a ContextOptions,
    pub engine: &'a str,
    pub origin: &'a str,
    /// What relative URLs are resolved against.
    pub base_url: &'a str,
    /// How long a step waits on a page that is not visibly busy.
    pub timeout: Duration,
    pub secrets: &'a RefCell<Secrets>,
    pub ui: &'a dyn Ui,
    pub flow: &'a Flow,
    pub project_data: &'a ProjectData,
    /// What the first replay saw, if this is the second.
    pub earlier: Option<&'a ReplayMemory>,
}

/// How one replay reads what its recording leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplayPlan {
    pub with_redundant_steps: bool,
    pub skip_thrown_calls: bool,
    pub signed_out: bool,
    /// Types the values that a recorder noted, instead of filling them in.
    pub types_key_by_key: bool,
}

pub struct Replay<'a> {
    context: &'a ReplayContext<'a>,
    plan: ReplayPlan,
    /// The current tab.
    pub page: Page,
    tabs: tabs::Tabs,
    pub steps: Vec<ExecutedStep>,
    pub dropped: Vec<DroppedStep>,
    /// The checks from the command line, as located at the end of the flow.
    pub flag_expectations: Vec<Expectation>,
    /// The page just before the flow's first interaction.
    pub start_snapshot: Option<Arc<Snapshot>>,
    /// What each chosen locator pointed at.
    pub baseline_entries: RefCell<Vec<(Locator, BaselineEntry)>>,
    /// A call whose element is missing, and what it may have become.
    suggestion: RefCell<Option<(usize, String)>>,
    /// The spec lines that a model interpreted.
    pub model_resolved_lines: BTreeSet<usize>,
    /// The last step, while the page may still be reacting to it.
    pending_step: Option<PendingStep>,
    /// The index of the recorded step that is being replayed.
    pub position: usize,
    /// The page just after the last action, before whatever came late.
    first_snapshot: Arc<Snapshot>,
    /// Every word that the pages have had.
    seen_words: RefCell<HashSet<String>>,
    /// What the page showed where a recorded check had a random word.
    random_texts: Vec<String>,
    saved_values: saved::SavedValues,
    /// The optional controls that have appeared, by their index in the flow.
    dismissed: BTreeMap<usize, LocatedElement>,
    /// An answer is queued for a dialog that the last step may or may not open.
    has_queued_answer: bool,
    /// The page was busy before the last try.
    was_busy: Cell<bool>,
    typed_texts: Vec<String>,
    /// The texts that a spec has remembered from the page, by their variables.
    remembered: BTreeMap<String, String>,
    /// What a spec's words were taken to mean, where they named nothing.
    loose_readings: RefCell<BTreeSet<String>>,
    /// The checks that failed right after the one that stopped the replay.
    pub later_failures: Vec<StepFailure>,
    /// The days of the month that the flow has picked in calendars.
    picked_days: Vec<u32>,
    user: Option<String>,
    held_at_start: Vec<Check<Target>>,
    prechecks: Vec<expect::Precheck>,
    verbatim: Option<VerbatimRunner>,
}

impl<'a> Replay<'a> {
    pub async fn new(
        context: &'a ReplayContext<'a>,
        state: Option<&StorageState>,
        plan: ReplayPlan,
    ) -> Result<Self, Error> {
        let page =
            Page::open(context.browser, context.options, context.engine, context.origin).await?;
        if let Some(state) = state {
            page.restore_storage(state).await?;
        }
        Ok(Self {
            context,
            plan,
            tabs: tabs::Tabs::new(&page),
            page,
            steps: Vec::new(),
            dropped: Vec::new(),
            flag_expectations: Vec::new(),
            start_snapshot: None,
            baseline_entries: RefCell::default(),
            suggestion: RefCell::default(),
            model_resolved_lines: Default::default(),
            pending_step: None,
            position: 0,
            was_busy: Cell::default(),
            first_snapshot: Arc::default(),
            seen_words: RefCell::default(),
            random_texts: Vec::new(),
            saved_values: Default::default(),
            dismissed: Default::default(),
            has_queued_answer: false,
            typed_texts: Vec::new(),
            remembered: BTreeMap::new(),
            loose_readings: RefCell::default(),
            later_failures: Vec::new(),
            picked_days: Vec::new(),
            user: None,
            held_at_start: Vec::new(),
            prechecks: Vec::new(),
            verbatim: None,
        })
    }

    /// `flag_checks` are the checks from the command line, which run at the end of the flow.
    pub async fn run(&mut self, steps: &[Step], flag_checks: &[Check<Target>]) -> ReplayResult<()> {
        let plan = self.plan;
        self.register_spelled_secrets(steps);
        let mut abandoned_call = None;
        for (index, step) in steps.iter().enumerate() {
            self.position = index;
            let skipped = match step.certainty {
                Certainty::LikelyRedundant(why) if !plan.with_redundant_steps => Some(why),
                Certainty::MayHaveActed if plan.skip_thrown_calls => {
                    Some("threw, and the flow works without it")
                }
                _ if abandoned_call == Some(step.call) && step.certainty != Certainty::Done => {
                    Some("failed without acting")
                }
                _ => None,
            };
            if let Some(why) = skipped {
                if let Op::Act(action) = &step.op {
                    self.drop_action(step, action, why);
                }
                continue;
            }
            let upcoming = UpcomingSteps { steps: &steps[index + 1..], flag_checks };
            match &step.op {
                Op::Act(_) | Op::Expect(_) | Op::Await(_) if self.is_spec() => {
                    self.run_spec_step(step, upcoming).await?
                }
                Op::Act(action) => {
                    self.context.ui.progress(&action.summary(Target::describe));
                    if !self.act(step, action, upcoming).await? {
                        self.drop_action(step, action, "failed without acting");
                        abandoned_call = Some(step.call);
                    }
                }
                Op::Expect(check) => self.run_check(step.call, check, RecordedCheck).await?,
                Op::Await(check) => self.run_check(step.call, check, RecordedWait).await?,
                Op::Unclear { sentence, values, is_check } => {
                    self.resolve_unclear(step, sentence, values, *is_check, upcoming).await?
                }
                Op::Sleep(duration) => self.sleep(step.call, *duration).await?,
                Op::Choose(paths) => self.choose_files(step.call, paths).await?,
                Op::Prepare { answer, once } => self.queue_dialog_answer(answer, *once),
                // Already queued before the action that opens the dialog.
                Op::Answer(_) => {}
            }
        }
        self.position = steps.len();
        // A toast may be gone by the time the page has settled.
        let is_news = |check: &&Check<Target>| {
            matches!(check, Check::That(_, State::SomeVisible)) && !self.held_before(check)
        };
        let (prompt, settled): (Vec<_>, Vec<_>) = flag_checks.iter().partition(is_news);
        self.ensure_on_app_origin()?;
        self.expect_flag_checks(&prompt).await?;
        self.finish_step(None).await?;
        self.ensure_on_app_origin()?;
        self.expect_flag_checks(&settled).await
    }

    fn is_spec(&self) -> bool {
        self.context.flow.source.is_spec()
    }

    fn secrets(&self) -> Ref<'_, Secrets> {
        self.context.secrets.borrow()
    }

    /// Adds notes for the user to the last step.
    fn add_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        if let Some(last) = self.steps.last_mut() {
            last.notes.extend(notes);
        }
    }

    async fn expect_flag_checks(&mut self, checks: &[&Check<Target>]) -> ReplayResult<()> {
        for check in checks {
            let (expectation, notes) = self.expect(None, check, ExpectationSource::Flag).await?;
            self.flag_expectations.push(expectation);
            self.add_notes(notes);
        }
        Ok(())
    }

    fn drop_action(&mut self, step: &Step, action: &Action<Target>, reason: &'static str) {
        let summary = action.summary(Target::describe);
        self.dropped.push(DroppedStep { call: step.call, summary, reason });
    }

    async fn run_check(
        &mut self,
        call: usize,
        check: &Check<Target>,
        basis: ExpectationSource,
    ) -> ReplayResult<()> {
        let (mut expectation, notes) = self.expect(Some(call), check, basis).await?;
        self.find_member_for_check(&mut expectation.check).await;
        if let Some(last) = self.steps.last_mut() {
            last.expectations.push(expectation);
            last.notes.extend(notes);
        }
        Ok(())
    }

    /// Whether the replay may have changed the app's data.
    pub fn sent_writes(&self) -> bool {
        self.steps.iter().any(|done| !done.effect.writes.is_empty())
            || !self.page.observed().writes.is_empty()
    }
}
