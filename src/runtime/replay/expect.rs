//! Evaluates checks on the live page: at the start, just before their action, and after it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::dom::{ElementHandle, Snapshot};
use tenure_core::flow::executed::{AlreadyHeld, Expectation, ExpectationSource};
use tenure_core::flow::{Action, Check, Op, State, Target, named_wait, url};
use tenure_core::locator::TextMatch;
use tenure_core::page::timeouts;
use tenure_core::text::{self, volatile};

use super::act::UpcomingSteps;
use super::locate::{ChosenLocator, element_handle, is_user_facing};
use super::resolve::expected_role;
use super::stable_checks::expected_text;
use super::{Replay, ReplayError, StepFailure};
use crate::runtime::cdp::{BrowserError, BrowserResult};
use crate::sys::secrets;

/// The result of evaluating a check just before its action.
pub(super) struct Precheck {
    pub check: Check<Target>,
    held: bool,
    /// A locator for an element that is expected to disappear, generated while it is still there.
    pub disappearing: Option<ChosenLocator>,
}

impl Replay<'_> {
    /// Notes which checks hold already, just before `action` is performed on `page`.
    pub(super) async fn run_prechecks(
        &mut self,
        call: usize,
        action: &Action<Target>,
        page: &Arc<Snapshot>,
        upcoming: UpcomingSteps<'_>,
    ) -> BrowserResult<()> {
        let check_of = |op: &Op| {
            if let Op::Expect(check) | Op::Await(check) = op { Some(check.clone()) } else { None }
        };
        // The flow starts at its first interaction or, if it only navigates, on its first page.
        let does_something = |action: &Action<Target>| {
            !action.is_navigation() && !matches!(action, Action::Resize { .. })
        };
        let only_navigates = !upcoming
            .steps
            .iter()
            .any(|step| matches!(&step.op, Op::Act(later) if does_something(later)));
        // A seed's steps, on line 0, come before the flow.
        let is_seeds = self.context.flow.source.is_spec() && call == 0;
        let is_open = url::origin(&page.url).is_some() && !is_seeds;
        if self.start_snapshot.is_none()
            && is_open
            && (does_something(action) || only_navigates && action.is_navigation())
        {
            let mut all: Vec<Check<Target>> =
                upcoming.steps.iter().filter_map(|step| check_of(&step.op)).collect();
            all.extend(
                all.iter()
                    .filter_map(|check| self.generalize_check(check))
                    .map(|(loose, _)| loose)
                    .collect::<Vec<_>>(),
            );
            for check in all.into_iter().chain(upcoming.flag_checks.iter().cloned()) {
                let held = match &check {
                    Check::Code(code) => self
                        .run_code(&named_wait::with_short_timeout(code), timeouts::INSTANT_CHECK)
                        .await
                        .is_ok(),
                    check => self.holds(check).await?,
                };
                self.held_at_start.extend(held.then_some(check));
            }
            self.start_snapshot = Some(Arc::clone(page));
        }
        self.prechecks.clear();
        let is_last = !upcoming.steps.iter().any(|step| matches!(step.op, Op::Act(_)));
        let flagged = upcoming.flag_checks.iter().filter(|_| is_last).cloned();
        let after_reply = upcoming
            .next_dialog_answer()
            .into_iter()
            .flat_map(|(_, rest)| rest.ops_before_next_action());
        for check in
            upcoming.ops_before_next_action().chain(after_reply).filter_map(check_of).chain(flagged)
        {
            let mut disappearing = None;
            if let Check::That(target @ Target { locator: Some(locator), .. }, state) = &check
                && state.is_absence()
                && !is_user_facing(locator)
                && let [element] = self.query_target(target).await.unwrap_or_default()[..]
                && let Some(id) = page.find_handle(element)
            {
                disappearing = Some(self.locate(page, id).await?);
            }
            let mut held = self.holds(&check).await?;
            if let Check::That(Target { mention: Some(reference), .. }, state) = &check {
                disappearing = None;
                if let (true, [id]) = (
                    held && state.is_absence(),
                    &self.find_mention(
                        page,
                        reference,
                        tenure_core::matcher::identify::MentionAction::Inspect,
                    )[..],
                ) {
                    (disappearing, held) = (Some(self.locate(page, *id).await?), false);
                }
            }
            self.prechecks.push(Precheck { held, check, disappearing });
        }
        Ok(())
    }

    /// Waits for a check to hold, then gives it the locator that the test will use.
    pub(super) async fn expect(
        &mut self,
        call: Option<usize>,
        check: &Check<Target>,
        basis: ExpectationSource,
    ) -> Result<(Expectation, Vec<String>), ReplayError> {
        let failure = |problem| {
            let role =
                if let Check::That(target, _) = check { expected_role(target) } else { None };
            StepFailure {
                call,
                step: check.sentence(Target::describe),
                problem,
                is_check: true,
                role,
                is_unclear: false,
            }
        };
        self.report_progress(&failure(String::new()).step);
        let loose = self.generalize_check(check).filter(|(loose, _)| {
            basis != ExpectationSource::Flag && !self.held_at_start.contains(loose)
        });
        let age = self
            .pending_step
            .as_ref()
            .map_or(Duration::ZERO, |pending_step| pending_step.elapsed());
        let mut may_heal = basis != ExpectationSource::Flag;
        let (waiting, mut waited) = (Instant::now(), Duration::ZERO);
        let (located, notes) = loop {
            self.follow_closed_tab().await?;
            let attempt = async {
                if let Check::Code(code) = check {
                    let named = named_wait::timeout(code);
                    self.run_code(code, named.unwrap_or(self.context.timeout)).await?;
                    let note = "a check could not be lowered, so it is kept verbatim";
                    return Ok((
                        Check::Code(code.clone()),
                        Vec::from_iter(named.is_none().then(|| note.to_owned())),
                    ));
                }
                if let Some((loose, values)) = &loose
                    && self.holds(loose).await?
                    && self.are_generated_by_flow(loose, values).await?
                {
                    let (located, mut notes) = self.locate_check(loose).await?;
                    notes.extend(values.iter().map(|(kind, value)| {
                        format!(
                            "the recorded check had {} ({value}); the test takes any",
                            kind.noun()
                        )
                    }));
                    return Ok((located, notes));
                }
                self.verify_check(check).await?;
                let (located, mut notes) = self.locate_check(check).await?;
                notes.extend(self.data_dependency_note(check));
                Ok((located, notes))
            };
            match attempt.await {
                Ok(done) => break done,
                Err(BrowserError::Fatal(error)) => return Err(error.into()),
                Err(BrowserError::Rejected(problem)) => return Err(failure(problem).into()),
                // A forbidden state is checked once on the settled page, without retrying.
                Err(BrowserError::NotReady(problem))
                    if basis == ExpectationSource::Flag && check.is_absence() =>
                {
                    return Err(failure(problem).into());
                }
                Err(BrowserError::NotReady(_))
                    if may_heal && self.is_confirmed_missing(waiting).await =>
                {
                    may_heal = false;
                    if let Some((healed, note, held_at_start)) =
                        self.heal_check(call.unwrap_or_default(), check).await
                    {
                        self.held_at_start.extend(held_at_start.then(|| healed.clone()));
                        let (expectation, notes) =
                            Box::pin(self.expect(call, &healed, basis)).await?;
                        return Ok((expectation, [vec![note], notes].concat()));
                    }
                }
                Err(_) if self.wait_to_retry(waiting).await => waited = waiting.elapsed(),
                Err(BrowserError::NotReady(problem)) => return Err(failure(problem).into()),
                Err(BrowserError::Stale) => {
                    return Err(failure("the page kept changing".to_owned()).into());
                }
            }
        };
        let already_held = AlreadyHeld {
            at_start: self.held_at_start.contains(check),
            before_action: self.held_before(check),
        };
        let was_slow = self
            .executed_steps
            .last()
            .is_some_and(|last| last.expectations.iter().any(|other| other.slow));
        Ok((
            Expectation {
                slow: was_slow || age + waited > timeouts::SLOW_THRESHOLD,
                already_held,
                ..Expectation::new(located, basis)
            },
            notes,
        ))
    }

    pub(super) fn disappearing_locator(&self, check: &Check<Target>) -> Option<ChosenLocator> {
        self.prechecks.iter().find(|precheck| precheck.check == *check)?.disappearing.clone()
    }

    /// Whether it held just before the last action.
    pub(super) fn held_before(&self, check: &Check<Target>) -> bool {
        self.prechecks.iter().any(|precheck| precheck.check == *check && precheck.held)
    }

    fn data_dependency_note(&self, check: &Check<Target>) -> Option<String> {
        let sought = expected_text(check)?;
        let is_given =
            |token: &volatile::VolatileToken| self.was_typed(&sought[token.range.clone()]);
        let token = volatile::tokens(sought).into_iter().find(|token| !is_given(token))?;
        Some(format!(
            "the expected {} holds {}, so the test depends on the same data",
            text::quoted(sought),
            token.kind.noun()
        ))
    }

    pub(super) async fn holds(&self, check: &Check<Target>) -> BrowserResult<bool> {
        match self.verify_check(check).await {
            Err(BrowserError::Fatal(error)) => Err(error.into()),
            verdict => Ok(verdict.is_ok()),
        }
    }

    /// Fails with `NotReady` and a description of what the page has instead.
    pub(super) async fn verify_check(&self, check: &Check<Target>) -> BrowserResult<()> {
        let shown = |found: &str| text::quoted(&text::excerpt(&secrets::redact(found), 120));
        let (holds, instead) = match check {
            Check::Url { url, negated } => {
                let now = self.page.url();
                (
                    url.is_match(&now) != *negated,
                    format!("the URL is {}", shown(&url::relative(&now))),
                )
            }
            Check::Title(title) => {
                let now = self.page.title().await?;
                (title.is_match(&now), format!("the title is {}", shown(&now)))
            }
            Check::Download(_) | Check::Code(_) => (false, String::new()),
            Check::That(target, state) => {
                let found = self.query_target(target).await?;
                let visible = self.filter_visible(&found).await?.len();
                let element = match found[..] {
                    [only] => Some(self.page.inspect(only).await?),
                    _ => None,
                };
                match (state, element) {
                    (State::Visible | State::SomeVisible, _) => {
                        (visible > 0, "the page does not show it".to_owned())
                    }
                    (State::Hidden, _) => (visible == 0, "the page shows it".to_owned()),
                    (State::Count(count), _) => {
                        (found.len() == *count, format!("{} found", found.len()))
                    }
                    (_, None) => {
                        (false, format!("{} found", text::pluralize(found.len(), "element")))
                    }
                    (State::Text(whole), Some(element)) => {
                        let is_pattern = matches!(whole, TextMatch::Pattern(_));
                        (
                            whole.is_match(&element.text)
                                || (is_pattern && whole.is_match(element.text.trim())),
                            format!("it reads {}", shown(&text::normalize(&element.text))),
                        )
                    }
                    (State::ContainsText(part), Some(element)) => {
                        let now = text::normalize(&element.text);
                        (now.contains(&text::normalize(part)), format!("it reads {}", shown(&now)))
                    }
                    (State::Value(value), Some(element)) => {
                        let now = element.value.unwrap_or_default();
                        (
                            now == self.reveal_secrets(value),
                            format!(
                                "its value is {}",
                                if element.is_password {
                                    "another".to_owned()
                                } else {
                                    shown(&now)
                                }
                            ),
                        )
                    }
                    (State::Checked(on), Some(element)) => {
                        (element.checked == Some(*on), "it is in the opposite state".to_owned())
                    }
                    (State::Enabled(on), Some(element)) => {
                        (element.enabled == *on, "it is in the opposite state".to_owned())
                    }
                    (State::Idle, Some(_)) => (true, String::new()),
                }
            }
        };
        if holds { Ok(()) } else { Err(BrowserError::NotReady(instead)) }
    }

    pub(super) async fn query_target(&self, target: &Target) -> BrowserResult<Vec<ElementHandle>> {
        let Some(locator) = target.locator.as_ref().filter(|_| target.sighting.is_none()) else {
            let page = self.snapshot().await?;
            return Ok(vec![element_handle(&page, self.resolve(target, &page, None).await?)?]);
        };
        let mut found = self.page.query(locator).await?;
        if target.in_any_frame && self.filter_visible(&found).await?.is_empty() {
            let page = self.snapshot().await?;
            for iframe in
                page.ids().filter(|id| page[*id].role == "iframe" && page.subtree(*id).len() > 1)
            {
                let inside = self.frame_locator(&page, iframe).await?.located.locator.join(locator);
                found = self.page.query(&inside).await?;
                if !self.filter_visible(&found).await?.is_empty() {
                    break;
                }
            }
        }
        found.truncate(if target.takes_first { 1 } else { found.len() });
        Ok(found)
    }

    pub(super) async fn filter_visible(
        &self,
        elements: &[ElementHandle],
    ) -> BrowserResult<Vec<ElementHandle>> {
        let mut visible = Vec::new();
        for element in elements {
            if self.page.inspect(*element).await?.visible {
                visible.push(*element);
            }
        }
        Ok(visible)
    }
}
