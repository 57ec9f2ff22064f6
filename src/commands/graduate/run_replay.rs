//! Replays a flow. If that fails and the recording is ambiguous, it tries the other readings.

use std::path::PathBuf;

use tenure_core::flow::{Action, Certainty, ElementAction, Op, Step, url};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::is_password_label;

use super::FlowJob;
use crate::formats::conventions::SeedTest;
use crate::formats::emit::InitialStorageState;
use crate::runtime::cdp::{Browser, StorageState};
use crate::runtime::environment::{AppUnderTest, LaunchedBrowser};
use crate::runtime::replay::{Replay, ReplayContext, ReplayError, ReplayPlan};
use crate::sys::error::Result;
use crate::sys::files;

pub const RESET_ADVICE: &str = "The first replay passed and may have left data behind. Pass \
    --reset with a command that restores the app's data.";

/// A replay that reached its end, with the page and the app still up.
pub struct FinishedReplay<'a> {
    pub replay: Replay<'a>,
    pub plan: ReplayPlan,
    app: AppUnderTest,
}

impl FinishedReplay<'_> {
    pub async fn close(self) {
        self.replay.page.close().await;
        self.app.stop().await;
    }
}

impl FlowJob<'_> {
    /// Returns the browser and the source of the selector engine for its pages.
    pub async fn launch_browser(&self) -> Result<(Browser, String)> {
        self.ui.progress("Starting the browser");
        let LaunchedBrowser { browser, engine, notes } = self.env.launch_browser().await?;
        notes.iter().for_each(|note| self.ui.announce(note));
        Ok((browser, engine))
    }

    pub fn replay_context<'a>(
        &'a self,
        browser: &'a Browser,
        engine: &'a str,
    ) -> ReplayContext<'a> {
        let Self { env, secrets, flow, ui, .. } = self;
        ReplayContext {
            runner: &env.runner,
            options: &env.selected[0].options,
            origin: &env.origin,
            base_url: &env.base_url,
            timeout: self.options.timeout,
            ui: *ui,
            browser,
            engine,
            secrets,
            flow,
            project_data: &self.prepared.project_data,
        }
    }

    /// A storage state file from the command line, the recording or the seed test.
    fn storage_state_override(&self) -> Option<PathBuf> {
        let of_seed = self.seed.as_ref().and_then(|seed| seed.storage_state.as_ref());
        self.env.storage_state_override.clone().or(of_seed.map(|path| self.root().join(path)))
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
                self.env.run_fixtures(app, &seed.imports(&path), &path).await?
            {
                let is_of_app = url::origin(&page).is_some_and(|origin| origin == self.env.origin);
                return Ok((Some(state), is_of_app.then(|| url::relative(&page))));
            }
        } else {
            self.env.run_setup(app, self.ui).await?;
        }
        let state = match own {
            _ if plan.signed_out => None,
            Some(path) => Some(StorageState::read(&path)?),
            None => self.env.storage_state()?,
        };
        Ok((state, None))
    }

    /// Tries each replay plan until one passes. If none does, it reports the first plan's failure.
    pub async fn replay_with_fallbacks<'a>(
        &self,
        context: &'a ReplayContext<'a>,
        first: ReplayPlan,
    ) -> Result<FinishedReplay<'a>> {
        self.ui.announce(&format!(
            "Replaying {} on {}",
            self.name.stem,
            self.env.origins().join(" and ")
        ));
        let (mut refusal, wrote) = match self.replay(context, first, true).await? {
            Ok(finished) => return Ok(finished),
            Err(failed) => failed,
        };
        for (plan, how) in self.fallback_plans(first, wrote) {
            self.ui.announce(&format!("The replay failed; replaying {how}"));
            if let Ok(finished) = self.replay(context, plan, false).await? {
                return Ok(finished);
            }
            if wrote && self.options.reset.is_none() {
                refusal.details.push(format!(
                    "A replay {how} failed too, but on the data that the first one left; \
                    pass --reset to try it on fresh data"
                ));
            }
        }
        Err(refusal.into())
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
        let has_state = |seed: &SeedTest| seed.has_custom_test() || seed.storage_state.is_some();
        let may_be_signed_in = self.env.storage_state_override.is_none()
            && !first.signed_out
            && (self.seed.as_ref().is_some_and(has_state)
                || self.env.selected[0].options.storage_state.is_some());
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

    /// The inner error also says whether the replay had sent any write.
    pub(super) async fn replay<'a>(
        &self,
        context: &'a ReplayContext<'a>,
        plan: ReplayPlan,
        keep_evidence: bool,
    ) -> Result<std::result::Result<FinishedReplay<'a>, (Refusal, bool)>> {
        let app = self.env.fresh_app(self.ui).await?;
        let (state, page) = self.run_setup(&app, plan).await?;
        let mut steps = self.flow.steps.clone();
        if let (Some(first @ Step { call: 0, .. }), Some(page)) = (steps.first_mut(), page)
            && first.op == Op::Act(Action::Goto(url::HOME.to_owned()))
        {
            first.op = Op::Act(Action::Goto(page));
        }
        let mut replay = Replay::new(context, state.as_ref(), plan).await?;
        let failure = match replay.run(&steps, &self.options.oracle.checks()).await {
            Ok(()) => return Ok(Ok(FinishedReplay { replay, plan, app })),
            Err(ReplayError::Fatal(error)) => return Err(error),
            Err(ReplayError::StepFailed(failure)) => failure,
        };
        self.env.ensure_app_survived(&failure.problem)?;
        let mut refusal =
            failure.to_refusal(&self.flow.source).with_details(replay.page_report(&failure).await);
        if keep_evidence {
            refusal = self.with_evidence(refusal, &replay).await?;
        }
        let wrote = replay.sent_writes();
        FinishedReplay { replay, plan, app }.close().await;
        Ok(Err((refusal, wrote)))
    }

    pub(super) async fn with_evidence(
        &self,
        refusal: Refusal,
        replay: &Replay<'_>,
    ) -> Result<Refusal> {
        let folder = self.env.project.fresh_evidence_folder(&self.name.stem)?;
        Ok(Refusal { evidence: replay.save_failure_artifacts(&folder).await?.into(), ..refusal })
    }
}
