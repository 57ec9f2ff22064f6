//! Replays a recorded flow on the live page, and writes down how it went as [`Move`]s.

mod absence;
mod act;
mod dialogs;
mod drift;
mod expect;
mod lasting;
mod locate;
mod members;
mod omitted;
mod optional;
mod passwords;
mod perform;
mod pin;
mod propose_oracle;
mod resolve;
mod said;
mod sightings;
mod stumble;
mod tabs;
mod transfers;
mod unclear;
mod verbatim;
mod waits;
mod watch;

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

pub use drift::Lore;
pub use propose_oracle::propose_oracle;
pub use stumble::{Stop, Stumble};
use tenure_core::dom::Snapshot;
use tenure_core::flow::course::{Basis, Expectation, Located, Move};
use tenure_core::flow::{Action, Certainty, Check, Dropped, Op, State, Step, Target};
use tenure_core::locator::Locator;
use tenure_core::matcher::Sighting;
use tenure_core::secrets::Secrets;

use crate::runtime::cdp::{Browser, ContextOptions, Page, StorageState};
use crate::runtime::project::{Runner, Verbatim};

/// What every replay of a flow shares.
pub struct Stage<'a> {
    pub browser: &'a Browser,
    pub runner: &'a Runner,
    pub options: &'a ContextOptions,
    pub engine: &'a str,
    pub origin: &'a str,
    /// What relative URLs are resolved against.
    pub base_url: &'a str,
    /// How long a step waits for a page that shows no sign of work.
    pub timeout: Duration,
    pub secrets: &'a RefCell<Secrets>,
    pub audience: &'a dyn crate::sys::ui::Audience,
    pub flow: &'a tenure_core::flow::Flow,
    pub lore: &'a Lore,
}

/// How one replay treats the steps that may or may not be needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub with_spares: bool,
    pub without_thrown: bool,
    pub signed_out: bool,
}

pub struct Replay<'a> {
    stage: &'a Stage<'a>,
    /// The present tab.
    pub page: Page,
    tabs: tabs::Tabs,
    pub moves: Vec<Move>,
    pub dropped: Vec<Dropped>,
    /// The checks from the command line, as they were found at the end.
    pub flagged: Vec<Expectation>,
    /// The page when the flow first did something on it.
    pub start: Option<Arc<Snapshot>>,
    /// What each chosen locator pointed at.
    pub sightings: RefCell<Vec<(Locator, Sighting)>>,
    /// The lines of a spec that a model has made sense of.
    pub advised: std::collections::BTreeSet<usize>,
    /// The last move, while the page may still be reacting to it.
    open: Option<watch::Open>,
    /// The last move's wait, if it is needed only because the next element was there before.
    spare_wait: Option<Check<Located>>,
    /// By their index in the flow, the optional controls that have appeared.
    dismissed: std::collections::BTreeMap<usize, Located>,
    /// An answer waits for a dialog that the last move may or may not open.
    holds_a_reply: bool,
    typed: Vec<String>,
    user: Option<String>,
    held_at_start: Vec<Check<Target>>,
    previews: Vec<expect::Preview>,
    verbatim: Option<Verbatim>,
}

impl<'a> Replay<'a> {
    pub async fn begin(
        stage: &'a Stage<'a>,
        state: Option<&StorageState>,
    ) -> crate::sys::error::Result<Self> {
        let page = Page::open(stage.browser, stage.options, stage.engine, stage.origin).await?;
        if let Some(state) = state {
            page.restore(state).await?;
        }
        Ok(Self {
            stage,
            tabs: tabs::Tabs::of(&page),
            page,
            moves: Vec::new(),
            dropped: Vec::new(),
            flagged: Vec::new(),
            start: None,
            sightings: RefCell::default(),
            advised: Default::default(),
            open: None,
            spare_wait: None,
            dismissed: Default::default(),
            holds_a_reply: false,
            typed: Vec::new(),
            user: None,
            held_at_start: Vec::new(),
            previews: Vec::new(),
            verbatim: None,
        })
    }

    /// `flagged` are further checks, for the end of the flow.
    pub async fn run(
        &mut self,
        steps: &[Step],
        flagged: &[Check<Target>],
        plan: Plan,
    ) -> Result<(), Stop> {
        let mut abandoned_call = None;
        for (index, step) in steps.iter().enumerate() {
            let skipped = match step.certainty {
                Certainty::Spare(why) if !plan.with_spares => Some(why),
                Certainty::MayHaveActed if plan.without_thrown => {
                    Some("threw, and the flow works without it")
                }
                _ if abandoned_call == Some(step.call) && step.certainty != Certainty::Done => {
                    Some("failed without acting")
                }
                _ => None,
            };
            let upcoming = act::Upcoming { steps: &steps[index + 1..], flagged };
            let is_spec = self.stage.flow.source.is_spec();
            match (&step.op, skipped) {
                (Op::Act(action), Some(why)) => self.drop_action(step, action, why),
                (_, Some(_)) => {}
                (Op::Act(action), None) if is_spec => {
                    self.progress(&action.summary(Target::phrase));
                    if !self.has_replied(step, action).await? {
                        self.act_as_said(step, action, upcoming).await?;
                    }
                }
                (Op::Expect(check) | Op::Await(check), None) if is_spec => {
                    self.expect_as_said(step.call, check).await?
                }
                (Op::Unclear { sentence, values, is_check }, None) => {
                    self.clarify(step, sentence, values, *is_check, upcoming).await?
                }
                (Op::Act(action), None) => {
                    self.progress(&action.summary(Target::phrase));
                    if !self.act(step, action, upcoming).await? {
                        self.drop_action(step, action, "failed without acting");
                        abandoned_call = Some(step.call);
                    }
                }
                (Op::Expect(check), None) => self.attach(step.call, check, Basis::Run).await?,
                (Op::Await(check), None) => self.attach(step.call, check, Basis::Wait).await?,
                (Op::Sleep(duration), None) => self.sleep(step.call, *duration).await?,
                (Op::Choose(paths), None) => self.choose_files(step.call, paths).await?,
                (Op::Prepare { answer, once }, None) => self.plan_answer(answer, *once),
                // Planned before the action that opens the dialog.
                (Op::Answer(_), None) => {}
            }
        }
        // A toast may be gone by the time the page has settled.
        let is_news = |check: &&Check<Target>| {
            matches!(check, Check::That(_, State::SomeVisible)) && !self.held_before(check)
        };
        let (prompt, settled): (Vec<_>, Vec<_>) = flagged.iter().partition(is_news);
        self.ensure_at_home()?;
        self.expect_flagged(&prompt).await?;
        self.close_move(None).await?;
        self.ensure_at_home()?;
        self.expect_flagged(&settled).await
    }

    fn progress(&self, step: &str) {
        self.stage.audience.progress(&self.stage.secrets.borrow().scrub(step));
    }

    async fn expect_flagged(&mut self, checks: &[&Check<Target>]) -> Result<(), Stop> {
        for check in checks {
            let (expectation, notes) = self.expect(None, check, Basis::Flag).await?;
            self.flagged.push(expectation);
            if let Some(last) = self.moves.last_mut() {
                last.notes.extend(notes);
            }
        }
        Ok(())
    }

    fn drop_action(&mut self, step: &Step, action: &Action<Target>, why: &'static str) {
        self.dropped.push(Dropped { call: step.call, what: action.summary(Target::phrase), why });
    }

    async fn attach(
        &mut self,
        call: usize,
        check: &Check<Target>,
        basis: Basis,
    ) -> Result<(), Stop> {
        let (mut expectation, notes) = self.expect(Some(call), check, basis).await?;
        self.find_member_for(&mut expectation.check).await;
        if let Some(last) = self.moves.last_mut() {
            last.expectations.push(expectation);
            last.notes.extend(notes);
        }
        Ok(())
    }

    /// Whether the replay may have changed the app's data.
    pub fn wrote(&self) -> bool {
        self.moves.iter().any(|done| !done.effect.writes.is_empty())
            || !self.page.observed().writes.is_empty()
    }
}
