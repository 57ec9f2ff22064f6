//! Replays the flow, and tries again another way where the recording leaves room for doubt.

use std::path::PathBuf;

use tenure_core::flow::{Action, Certainty, Gesture, Op, Step, url};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::names_a_password;

use super::Job;
use crate::formats::emit::Start;
use crate::runtime::cdp::{Browser, StorageState};
use crate::runtime::project::App;
use crate::runtime::replay::{Plan, Replay, Stage, Stop, Stumble};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const RESET_ADVICE: &str = "The first replay passed and may have left data behind. Pass --reset with a \
    command that restores the app's data.";

/// A replay that reached its end, with the page and the app still up.
pub struct Finished<'a> {
    pub replay: Replay<'a>,
    pub plan: Plan,
    app: App,
}

impl Finished<'_> {
    pub async fn end(self) {
        self.replay.page.close().await;
        self.app.stop().await;
    }
}

impl Job<'_> {
    /// A browser, and the selector engine for its pages.
    pub async fn launch(&self) -> Result<(Browser, String)> {
        self.audience.progress("Starting the browser");
        let options = &self.venue.selected[0].options.launch_options;
        let browser = Browser::launch(&self.venue.browser, options).await?;
        let (engine, note) =
            self.venue.runner.installation.engine_for(&browser, &self.venue.origin).await?;
        note.inspect(|note| self.audience.announce(note));
        Ok((browser, engine))
    }

    pub fn stage<'a>(&'a self, browser: &'a Browser, engine: &'a str) -> Stage<'a> {
        let Self { venue, secrets, flow, lore, audience, .. } = self;
        Stage {
            runner: &venue.runner,
            options: &venue.selected[0].options,
            origin: &venue.origin,
            base_url: &venue.base_url,
            timeout: self.options.timeout,
            audience: *audience,
            browser,
            engine,
            secrets,
            flow,
            lore,
        }
    }

    /// Stored sign-in state from elsewhere than the config.
    fn own_state(&self) -> Option<PathBuf> {
        let of_seed = self.seed.as_ref().and_then(|seed| seed.storage_state.as_ref());
        self.venue.own_state.clone().or(of_seed.map(|path| self.venue.project.root.join(path)))
    }

    pub fn start(&self, plan: Plan) -> Start {
        match self.own_state() {
            _ if plan.signed_out => Start::SignedOut,
            Some(path) => Start::FromFile(files::relative(&path, &self.venue.project.root)),
            None => Start::AsConfigured,
        }
    }

    /// Runs what comes before a test. Returns the sign-in state that this leaves, and the page
    /// that the fixtures of a custom `test` have opened.
    async fn set_up(&self, plan: Plan) -> Result<(Option<StorageState>, Option<String>)> {
        let (project, own) = (&self.venue.selected[0], self.own_state());
        let proof = self.venue.proof(project, self.options);
        let custom = self
            .seed
            .as_ref()
            .filter(|seed| seed.has_custom_test() && own.is_none() && !plan.signed_out);
        if let Some(seed) = custom {
            self.audience.progress("Running the fixtures of the project's own test");
            let path = self.venue.project.root.join(&self.paths.test);
            if let Some((page, state)) = proof.run_fixtures(&seed.imports(&path), &path).await? {
                let is_of_app =
                    url::origin(&page).is_some_and(|origin| origin == self.venue.origin);
                return Ok((Some(state), is_of_app.then(|| url::relative(&page))));
            }
        } else if project.needs_setup {
            self.audience.progress("Running the project's setup");
            proof.run_setup().await?;
        }
        Ok((if plan.signed_out { None } else { self.venue.storage_state(own.as_deref())? }, None))
    }

    /// The first plan that gets through. If none does, the first one's failure is reported.
    pub async fn first_replay<'a>(
        &self,
        stage: &'a Stage<'a>,
        first: Plan,
    ) -> Result<Finished<'a>> {
        let has =
            |test: fn(Certainty) -> bool| self.flow.steps.iter().any(|step| test(step.certainty));
        let by_seed = self
            .seed
            .as_ref()
            .is_some_and(|seed| seed.has_custom_test() || seed.storage_state.is_some());
        // A spec that does not sign in itself must not pass by being signed out.
        let signs_in = |step: &Step| matches!(&step.op, Op::Act(Action::On(field, Gesture::Fill(_) | Gesture::Type(_))) if names_a_password(&field.phrase()));
        let may_be_signed_in = self.venue.own_state.is_none()
            && !first.signed_out
            && (by_seed || self.venue.selected[0].options.storage_state.is_some())
            && (!self.flow.source.is_spec() || self.flow.steps.iter().any(signs_in));
        let plans = [
            (
                may_be_signed_in,
                Plan { signed_out: true, ..Plan::default() },
                "without the config's stored sign-in",
            ),
            (
                has(|each| matches!(each, Certainty::Spare(_))),
                Plan { with_spares: true, ..Plan::default() },
                "with the steps that were set aside",
            ),
            (
                has(|each| each == Certainty::MayHaveActed),
                Plan { without_thrown: true, ..Plan::default() },
                "without the calls that threw",
            ),
        ];
        self.audience.announce(&format!("Replaying {} on {}", self.name.stem, self.venue.origin));
        let (mut refusal, wrote) = match self.replay(stage, first, true).await? {
            Ok(finished) => return Ok(finished),
            Err(failed) => failed,
        };
        // A flow that got as far as writing was not held up by being signed in.
        for (_, plan, how) in
            plans.into_iter().filter(|(applies, plan, _)| *applies && !(plan.signed_out && wrote))
        {
            self.audience.announce(&format!("That did not get through; replaying {how}"));
            if let Ok(finished) = self.replay(stage, plan, false).await? {
                return Ok(finished);
            }
            if wrote && self.options.reset.is_none() {
                refusal.details.push(format!(
                    "A replay {how} failed too, but on the data that the first one left; \
                    --reset would give it a fair try"
                ));
            }
        }
        Err(refusal.into())
    }

    /// A failure comes with whether the replay had written anything.
    pub(super) async fn replay<'a>(
        &self,
        stage: &'a Stage<'a>,
        plan: Plan,
        keep_evidence: bool,
    ) -> Result<std::result::Result<Finished<'a>, (Refusal, bool)>> {
        let app = self.venue.fresh_app(self.options, self.audience).await?;
        let (state, page) = self.set_up(plan).await?;
        let mut steps = self.flow.steps.clone();
        if let (Some(first @ Step { call: 0, .. }), Some(page)) = (steps.first_mut(), page)
            && first.op == Op::Act(Action::Goto(url::HOME.to_owned()))
        {
            first.op = Op::Act(Action::Goto(page));
        }
        let mut replay = Replay::begin(stage, state.as_ref()).await?;
        let stumble = match replay.run(&steps, &self.options.oracle.checks(), plan).await {
            Ok(()) => return Ok(Ok(Finished { replay, plan, app })),
            Err(Stop::Fatal(error)) => return Err(error),
            Err(Stop::Stumbled(stumble)) => stumble,
        };
        let mut refusal = self.explain(&stumble).with_details(replay.page_report(&stumble).await);
        if keep_evidence {
            refusal = self.with_evidence(refusal, &replay).await?;
        }
        let wrote = replay.wrote();
        Finished { replay, plan, app }.end().await;
        Ok(Err((refusal, wrote)))
    }

    pub(super) async fn with_evidence(
        &self,
        refusal: Refusal,
        replay: &Replay<'_>,
    ) -> std::result::Result<Refusal, Error> {
        let evidence =
            replay.keep_evidence(&self.venue.project.evidence_folder(&self.name.stem)?).await?;
        Ok(Refusal { evidence: evidence.into(), ..refusal })
    }

    fn explain(&self, stumble: &Stumble) -> Refusal {
        let Stumble { step, problem, .. } = stumble;
        if self.flow.source.is_spec() {
            let (kind, next_step) = match () {
                () if stumble.is_unclear => (
                    "unclear",
                    "Name the element as the page does, in quotes: Click the \"Save\" button. docs/specs.md lists the sentences.",
                ),
                () if problem.contains("it is ambiguous") => {
                    ("ambiguous", "Say which one is meant, as in one of those phrases.")
                }
                () if stumble.is_check => {
                    ("oracle-failed", "Fix the app, or the spec if the app is right.")
                }
                () => (
                    "step-failed",
                    "Name the element as the page does, or add the step that brings it up.",
                ),
            };
            return Refusal {
                line: stumble.call,
                ..Refusal::new(kind, format!("{step}: {problem}"), next_step)
            };
        }
        let place = stumble.call.map_or("after the last step".to_owned(), |call| {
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
        let (kind, what, label) = if stumble.is_check {
            ("oracle-failed", "a check failed", "Expected")
        } else {
            ("step-failed", "the replay stopped", "Step")
        };
        Refusal::new(kind, format!("{what} {place}"), next_step)
            .with_details([format!("{label}: {step}"), format!("Problem: {problem}")])
    }
}
