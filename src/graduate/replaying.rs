//! Replays the flow, and tries again another way where the recording leaves room for doubt.

use super::Job;
use crate::browser::{Browser, Fault, Page};
use crate::error::{Error, Refusal, Result};
use crate::flow::Certainty;
use crate::project::{App, Installation};
use crate::replay::{Plan, Replay, Stage, Stop, Stumble};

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
    /// The project's own selector engine, or the pinned one if that has drifted too far.
    pub(super) async fn engine(&self, browser: &Browser) -> Result<String> {
        let test = async |engine: Option<String>| {
            let engine = engine.ok_or(Fault::Rejected("it was not found".to_owned()))?;
            let page =
                Page::open(browser, &Default::default(), &engine, &self.venue.origin).await?;
            let tested = page.self_test().await;
            page.close().await;
            tested.map(|()| engine)
        };
        let own = &self.venue.runner.installation;
        match test(own.engine.clone()).await {
            Err(Fault::Rejected(_)) => {
                let (version, pinned) = (&own.version, Installation::PINNED);
                self.audience.announce(&format!(
                    "Playwright {version}'s selector engine is not one tenure knows, so \
                    locators are chosen with that of {pinned}"
                ));
                Ok(test(Installation::pinned().await?.engine).await?)
            }
            tested => Ok(tested?),
        }
    }

    /// The first plan that gets through. If none does, the first one's failure is reported.
    pub(super) async fn first_replay<'a>(&self, stage: &'a Stage<'a>) -> Result<Finished<'a>> {
        let has =
            |test: fn(Certainty) -> bool| self.flow.steps.iter().any(|step| test(step.certainty));
        let may_be_signed_in = self.venue.own_state.is_none()
            && self.venue.selected[0].options.storage_state.is_some();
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
        let (mut refusal, wrote) = match self.replay(stage, Plan::default(), true).await? {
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
        let project = &self.venue.selected[0];
        if project.needs_setup {
            self.audience.progress("Running the project's setup");
            self.venue.proof(project, self.options).run_setup().await?;
        }
        let state = self.venue.storage_state()?.filter(|_| !plan.signed_out);
        let mut replay = Replay::begin(stage, state.as_ref()).await?;
        let stumble = match replay.run(&self.flow.steps, &self.options.oracle.checks(), plan).await
        {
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
        Ok(Refusal { evidence, ..refusal })
    }

    fn explain(&self, stumble: &Stumble) -> Refusal {
        let Stumble { step, problem, .. } = stumble;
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
