//! Replays a flow once. If that fails and the recording is ambiguous, it tries the other readings.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use tenure_core::flow::executed::{ExecutedStep, LocatedElement};
use tenure_core::flow::rewrite::Rewrite;
use tenure_core::flow::{Action, Certainty, DroppedStep, ElementAction, Op, Step, responses, url};
use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;
use tenure_core::oracle::Oracle;
use tenure_core::refusal::Refusal;
use tenure_core::secrets::is_password_label;

use super::FlowJob;
use crate::formats::conventions::SeedTest;
use crate::formats::emit::InitialStorageState;
use crate::runtime::cdp::StorageState;
use crate::runtime::environment::{AppUnderTest, LaunchedBrowser};
use crate::runtime::replay::{Replay, ReplayContext, ReplayError, ReplayMemory, ReplayPlan};
use crate::sys::error::Result;
use crate::sys::files;

/// What a replay found. Its redundant steps are not yet removed.
#[derive(Clone)]
pub struct ReplayedFlow {
    pub steps: Vec<ExecutedStep>,
    pub oracle: Oracle,
    pub dropped: Vec<DroppedStep>,
    pub start: InitialStorageState,
    pub sent_writes: bool,
    /// The optional controls, each with whether it appeared in the replay.
    pub optional: Vec<(LocatedElement, bool)>,
    pub baseline_entries: Vec<(Locator, BaselineEntry)>,
    /// The spec lines that a model interpreted.
    pub model_lines: BTreeSet<usize>,
    /// The second replay failed, so this is the first.
    pub failed_when_repeated: bool,
    /// For the checks that failed right after the one that stopped it.
    pub later_refusals: Vec<Refusal>,
    pub(super) plan: ReplayPlan,
    pub(super) memory: ReplayMemory,
}

pub struct FailedReplay {
    pub refusal: Refusal,
    /// As far as it got.
    pub replayed: ReplayedFlow,
    /// The index of the recorded step that it stopped at. `None` if its outcome was refused.
    pub position: Option<usize>,
}

pub type ReplayOutcome = std::result::Result<ReplayedFlow, Box<FailedReplay>>;

/// How to replay.
#[derive(Clone, Copy)]
pub(super) struct ReplayRequest<'a> {
    pub browser: &'a LaunchedBrowser,
    pub plan: ReplayPlan,
    pub earlier: Option<&'a ReplayMemory>,
    /// Whether to save the page if the replay fails.
    pub keeps_evidence: bool,
}

impl FlowJob<'_> {
    pub async fn launch_browser(&self) -> Result<LaunchedBrowser> {
        self.ui.progress("Starting the browser");
        let browser = self.env.launch_browser().await?;
        browser.notes.iter().for_each(|note| self.ui.announce(note));
        Ok(browser)
    }

    /// A storage state file from the command line, the recording or the seed test.
    fn storage_state_override(&self) -> Option<PathBuf> {
        let of_seed = self.seed.as_ref().and_then(|seed| seed.storage_state.as_ref());
        self.env.storage_state_override.clone().or(of_seed.map(|path| self.root().join(path)))
    }

    pub(super) fn has_stored_sign_in(&self) -> bool {
        self.storage_state_override().is_some()
            || self.env.selected[0].options.storage_state.is_some()
    }

    pub fn start_state(&self, plan: ReplayPlan) -> InitialStorageState {
        match self.storage_state_override() {
            _ if plan.signed_out => InitialStorageState::SignedOut,
            Some(path) => InitialStorageState::FromFile(files::relative(&path, self.root())),
            None => InitialStorageState::AsConfigured,
        }
    }

    /// Runs the project's setup or fixtures. Returns the resulting sign-in state, and the URL that
    /// the fixtures of a custom `test` opened.
    async fn run_setup(
        &self,
        app: &AppUnderTest,
        plan: ReplayPlan,
    ) -> Result<(Option<StorageState>, Option<String>)> {
        let own = self.storage_state_override();
        let custom = self.seed.as_ref().filter(|seed| seed.has_custom_test());
        if let Some(seed) = custom.filter(|_| own.is_none() && !plan.signed_out) {
            self.ui.progress("Running the fixtures of the project's own test");
            let path = self.root().join(&self.paths.test);
            if let Some((page, state)) =
                self.env.run_fixtures(app, &seed.imports(&path), &path, self.ui).await?
            {
                let is_of_app = url::origin(&page).is_some_and(|origin| origin == self.env.origin);
                return Ok((Some(state), is_of_app.then(|| url::relative(&page))));
            }
        } else {
            self.env.run_setup(app, &self.passwords_for_setup(), self.ui).await?;
        }
        let state = match own {
            _ if plan.signed_out => None,
            Some(path) => Some(StorageState::read(&path)?),
            None => self.env.storage_state()?,
        };
        Ok((state, None))
    }

    /// Tries each replay plan until one passes. If none does, it reports the first plan's failure.
    pub(super) async fn replay_with_fallbacks(
        &self,
        first: ReplayRequest<'_>,
    ) -> Result<ReplayOutcome> {
        let mut failed = match self.replay(first).await? {
            Err(failed) if failed.position.is_some() => failed,
            outcome => return Ok(outcome),
        };
        let wrote = failed.replayed.sent_writes;
        for (plan, how) in self.fallback_plans(first.plan, wrote) {
            self.ui.announce(&format!("The replay failed; replaying {how}"));
            match self.replay(ReplayRequest { plan, keeps_evidence: false, ..first }).await? {
                Err(again) if again.position.is_some() => {}
                outcome => return Ok(outcome),
            }
            if wrote && self.options.environment.reset.is_none() {
                failed.refusal.details.push(format!(
                    "A replay {how} failed too, but on the data that the first one left; \
                    pass --reset to try it on fresh data"
                ));
            }
        }
        Ok(Err(failed))
    }

    /// The other readings of the recording, each with the words that announce it.
    fn fallback_plans(&self, first: ReplayPlan, wrote: bool) -> Vec<(ReplayPlan, &'static str)> {
        let steps = || self.flow.steps.iter();
        let signs_in = |step: &Step| match &step.op {
            Op::Act(Action::On(field, action)) => {
                action.typed_text().is_some() && is_password_label(&field.describe())
            }
            _ => false,
        };
        let has_fixtures = self.seed.as_ref().is_some_and(SeedTest::has_custom_test);
        let may_be_signed_in = self.env.storage_state_override.is_none()
            && !first.signed_out
            && (has_fixtures || self.has_stored_sign_in());
        let (plain, mut plans) = (ReplayPlan::default(), Vec::new());
        // If the flow got as far as sending a write, being signed in was not the problem. A spec
        // that does not sign in itself must not pass by being signed out.
        if may_be_signed_in && !wrote && (!self.flow.source.is_spec() || steps().any(signs_in)) {
            let how = "without the config's stored sign-in";
            plans.push((ReplayPlan { signed_out: true, ..plain }, how));
        }
        if steps().any(|step| matches!(step.certainty, Certainty::LikelyRedundant(_))) {
            let how = "with the skipped steps";
            plans.push((ReplayPlan { with_redundant_steps: true, ..plain }, how));
        }
        if steps().any(|step| step.certainty == Certainty::MayHaveActed) {
            let how = "without the calls that threw";
            plans.push((ReplayPlan { skip_thrown_calls: true, ..plain }, how));
        }
        let fills_noted_value = |step: &Step| matches!(&step.op, Op::Act(Action::On(field, ElementAction::Fill(_))) if field.selectors.is_some());
        if steps().any(fills_noted_value) {
            plans.push((
                ReplayPlan { types_key_by_key: true, ..plain },
                "with values typed key by key",
            ));
        }
        plans
    }

    /// Replays the flow on a fresh app, with new values for its unique parameters, and judges it.
    pub(super) async fn replay(&self, request: ReplayRequest<'_>) -> Result<ReplayOutcome> {
        let app = self.env.fresh_app(self.ui).await?;
        let (state, page) = self.run_setup(&app, request.plan).await?;
        let (mut flow, mut flag_checks) = (self.flow.clone(), self.flag_checks.clone());
        if let (Some(first @ Step { call: 0, .. }), Some(page)) = (flow.steps.first_mut(), page)
            && first.op == Op::Act(Action::Goto(url::HOME.to_owned()))
        {
            first.op = Op::Act(Action::Goto(page));
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        for parameter in flow.parameters.iter_mut().filter(|each| each.serial.is_some()) {
            let fresh = parameter.value_at(now);
            let usual = std::mem::replace(&mut parameter.value, fresh);
            let change = |text: &str| text.replace(&usual, &parameter.value);
            flow.steps.rewrite(&change);
            flag_checks.rewrite(&change);
        }
        let context = ReplayContext {
            runner: &self.env.runner,
            options: &self.env.selected[0].options,
            origin: &self.env.origin,
            base_url: &self.env.base_url,
            timeout: self.options.timeout,
            ui: self.ui,
            browser: &request.browser.browser,
            engine: &request.browser.engine,
            secrets: self.secrets,
            flow: &flow,
            project_data: &self.prepared.project_data,
            earlier: request.earlier,
        };
        let mut replay = Replay::new(&context, state.as_ref(), request.plan).await?;
        let ran = replay.run(&flow.steps, &flag_checks).await;
        let mut replayed = self.replayed_flow(&replay, request);
        let failure = match ran {
            Err(ReplayError::Fatal(error)) => return Err(error),
            Err(ReplayError::StepFailed(failure)) => {
                self.env.ensure_app_survived(&failure.problem)?;
                let refusal = Refusal { line: failure.call, ..failure.to_refusal(&flow.source) };
                let later = replay.later_failures.iter().map(|it| it.to_refusal(&flow.source));
                replayed.later_refusals = later.collect();
                Some((
                    refusal.with_details(replay.page_report(&failure).await),
                    Some(replay.position),
                ))
            }
            Ok(()) => self
                .judge(&mut replayed, &replay, request.earlier)
                .await?
                .err()
                .map(|it| (it, None)),
        };
        let mut evidence = Vec::new();
        if failure.is_some() && request.keeps_evidence {
            let folder = self.env.project.fresh_evidence_folder(&self.name.stem)?;
            evidence = replay.save_failure_artifacts(&folder).await?;
        }
        replayed.memory = replay.to_memory();
        replay.page.close().await;
        app.stop().await;

        for (usual, fresh) in self.flow.parameters.iter().zip(&flow.parameters) {
            let change = |text: &str| text.replace(&fresh.value, &usual.value);
            replayed.steps.rewrite(&change);
            replayed.oracle.success.rewrite(&change);
            replayed.oracle.forbidden.rewrite(&change);
            replayed.dropped.iter_mut().for_each(|each| each.summary.rewrite(&change));
        }
        Ok(match failure {
            None => Ok(replayed),
            Some((refusal, position)) => {
                let refusal = Refusal { evidence: evidence.into(), ..refusal };
                Err(Box::new(FailedReplay { refusal, replayed, position }))
            }
        })
    }

    /// What a replay found, as yet without an oracle.
    fn replayed_flow(&self, replay: &Replay, request: ReplayRequest) -> ReplayedFlow {
        let mut steps = replay.steps.clone();
        responses::plan_waits(&mut steps, request.earlier.map(|earlier| &*earlier.steps));
        ReplayedFlow {
            steps: replay.join_code_boxes(steps),
            oracle: Oracle::default(),
            dropped: [self.flow.dropped.clone(), replay.dropped.clone()].concat(),
            start: self.start_state(request.plan),
            sent_writes: replay.sent_writes(),
            optional: replay.optional_controls(),
            baseline_entries: replay.baseline_entries.take(),
            model_lines: replay.model_resolved_lines.clone(),
            failed_when_repeated: false,
            later_refusals: Vec::new(),
            plan: request.plan,
            memory: ReplayMemory::default(),
        }
    }
}
