//! Replays a flow. If that fails and the recording is ambiguous, it tries the other readings.

use std::path::PathBuf;

use tenure_core::flow::{Action, Certainty, ElementAction, Op, Step, url};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::is_password_label;

use super::FlowJob;
use crate::formats::emit::InitialStorageState;
use crate::runtime::cdp::{Browser, StorageState};
use crate::runtime::environment::{AppUnderTest, LaunchedBrowser};
use crate::runtime::replay::{Replay, ReplayContext, ReplayError, ReplayPlan, StepFailure};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const RESET_ADVICE: &str = "The first replay passed and may have left data behind. Pass --reset with a \
    command that restores the app's data.";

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
        let Self { env, secrets, flow, project_data, ui, .. } = self;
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
            project_data,
        }
    }

    /// A storage state file from the command line, the recording or the seed test.
    fn storage_state_override(&self) -> Option<PathBuf> {
        let of_seed = self.seed.as_ref().and_then(|seed| seed.storage_state.as_ref());
        self.env
            .storage_state_override
            .clone()
            .or(of_seed.map(|path| self.env.project.root.join(path)))
    }

    pub fn start_state(&self, plan: ReplayPlan) -> InitialStorageState {
        match self.storage_state_override() {
            _ if plan.signed_out => InitialStorageState::SignedOut,
            Some(path) => {
                InitialStorageState::FromFile(files::relative(&path, &self.env.project.root))
            }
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
        let custom = self
            .seed
            .as_ref()
            .filter(|seed| seed.has_custom_test() && own.is_none() && !plan.signed_out);
        if let Some(seed) = custom {
            self.ui.progress("Running the fixtures of the project's own test");
            let path = self.env.project.root.join(&self.paths.test);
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
        let has =
            |test: fn(Certainty) -> bool| self.flow.steps.iter().any(|step| test(step.certainty));
        let by_seed = self
            .seed
            .as_ref()
            .is_some_and(|seed| seed.has_custom_test() || seed.storage_state.is_some());
        // A spec that does not sign in itself must not pass by being signed out.
        let signs_in = |step: &Step| matches!(&step.op, Op::Act(Action::On(field, ElementAction::Fill(_) | ElementAction::Type(_))) if is_password_label(&field.describe()));
        let may_be_signed_in = self.env.storage_state_override.is_none()
            && !first.signed_out
            && (by_seed || self.env.selected[0].options.storage_state.is_some())
            && (!self.flow.source.is_spec() || self.flow.steps.iter().any(signs_in));
        let plans = [
            (
                may_be_signed_in,
                ReplayPlan { signed_out: true, ..ReplayPlan::default() },
                "without the config's stored sign-in",
            ),
            (
                has(|each| matches!(each, Certainty::LikelyRedundant(_))),
                ReplayPlan { with_redundant_steps: true, ..ReplayPlan::default() },
                "with the skipped steps",
            ),
            (
                has(|each| each == Certainty::MayHaveActed),
                ReplayPlan { skip_thrown_calls: true, ..ReplayPlan::default() },
                "without the calls that threw",
            ),
        ];
        self.ui.announce(&format!("Replaying {} on {}", self.name.stem, self.env.origin));
        let (mut refusal, wrote) = match self.replay(context, first, true).await? {
            Ok(finished) => return Ok(finished),
            Err(failed) => failed,
        };
        // If the flow got as far as sending a write, being signed in was not the problem.
        for (_, plan, how) in
            plans.into_iter().filter(|(applies, plan, _)| *applies && !(plan.signed_out && wrote))
        {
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
        let mut replay = Replay::new(context, state.as_ref()).await?;
        let failure = match replay.run(&steps, &self.options.oracle.checks(), plan).await {
            Ok(()) => return Ok(Ok(FinishedReplay { replay, plan, app })),
            Err(ReplayError::Fatal(error)) => return Err(error),
            Err(ReplayError::StepFailed(failure)) => failure,
        };
        let mut refusal =
            self.explain_failure(&failure).with_details(replay.page_report(&failure).await);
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
    ) -> std::result::Result<Refusal, Error> {
        let evidence = replay
            .save_failure_artifacts(&self.env.project.fresh_evidence_folder(&self.name.stem)?)
            .await?;
        Ok(Refusal { evidence: evidence.into(), ..refusal })
    }

    fn explain_failure(&self, failure: &StepFailure) -> Refusal {
        let StepFailure { step, problem, .. } = failure;
        if self.flow.source.is_spec() {
            let (kind, next_step) = if failure.is_unclear {
                (
                    "unclear",
                    "Name the element as the page does, in quotes: Click the \"Save\" button. docs/specs.md lists the sentences.",
                )
            } else if problem.contains("it is ambiguous") {
                ("ambiguous", "Say which element is meant, using one of the phrases listed.")
            } else if failure.is_check {
                ("oracle-failed", "Fix the app, or the spec if the app is right.")
            } else {
                (
                    "step-failed",
                    "Name the element as the page does, or add the step that makes it appear.",
                )
            };
            return Refusal {
                line: failure.call,
                ..Refusal::new(kind, format!("{step}: {problem}"), next_step)
            };
        }
        let place = failure.call.map_or("after the last step".to_owned(), |call| {
            format!("at step {call} of the recording")
        });
        let mut next_step =
            "If the app is right, record the flow again. If earlier runs left data \
            behind, pass --reset."
                .to_owned();
        if self.flow.source.omits_errors {
            next_step += " A session.md leaves out calls that threw, even those that acted; the run's \
                JSON-RPC log has them.";
        }
        let (kind, what, label) = if failure.is_check {
            ("oracle-failed", "a check failed", "Expected")
        } else {
            ("step-failed", "the replay stopped", "Step")
        };
        Refusal::new(kind, format!("{what} {place}"), next_step)
            .with_details([format!("{label}: {step}"), format!("Problem: {problem}")])
    }
}
