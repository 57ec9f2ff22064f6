//! Evaluates checks on the live page: at the start, just before their action, and after it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::dom::{ElementHandle, NodeId, Snapshot};
use tenure_core::flow::executed::{AlreadyHeld, Expectation, ExpectationSource};
use tenure_core::flow::{
    Action, Check, Condition, State, StepFailure, Target, UpcomingSteps, named_wait, stable_text,
    url,
};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::matcher::identify::MentionAction;
use tenure_core::mention::MentionKind;
use tenure_core::text;
use tenure_core::timeouts;

use super::failure::quote;
use super::locate::{ChosenLocator, LocatedCheck, element_handle, is_user_facing};
use super::observe::PendingStep;
use super::{Replay, ReplayError, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Stale};
use crate::runtime::cdp::{BrowserError, BrowserResult};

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
        // The flow starts at its first interaction or, if it only navigates, on its first page.
        let only_navigates = !upcoming.actions().any(Action::is_interaction);
        let is_start = action.is_interaction() || (only_navigates && action.is_navigation());
        // A seed's steps, on line 0, come before the flow.
        let is_seed = self.is_spec() && call == 0;
        if self.start_snapshot.is_none() && is_start && !is_seed && url::origin(&page.url).is_some()
        {
            self.note_held_at_start(upcoming).await?;
            self.start_snapshot = Some(Arc::clone(page));
        }
        self.prechecks.clear();
        for check in upcoming.own_checks() {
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
            if let Check::That(Target { mention: Some(mention), .. }, state) = &check {
                disappearing = None;
                if mention.subject().kind == MentionKind::Record && state.is_absence() {
                    let records = self.mention_finder(page).records(mention, &[]);
                    disappearing = self.locate_records(page, &records).await.ok();
                } else if held
                    && state.is_absence()
                    && let [id] = self.find_mention(page, mention, MentionAction::Inspect)[..]
                {
                    disappearing = Some(self.locate(page, id).await?);
                    held = false;
                }
            }
            self.prechecks.push(Precheck { held, check, disappearing });
        }
        Ok(())
    }

    async fn note_held_at_start(&mut self, upcoming: UpcomingSteps<'_>) -> BrowserResult<()> {
        // Without a reset, the second replay starts from what the first one left.
        if let Some(earlier) = self.context.earlier {
            self.held_at_start = earlier.held_at_start.clone();
            return Ok(());
        }
        let recorded = || upcoming.steps.iter().filter_map(|step| step.op.check());
        let loose =
            recorded().filter_map(|check| stable_text::generalize(check, &self.typed_texts));
        let mut checks: Vec<_> = recorded().cloned().chain(loose.map(|each| each.0)).collect();
        checks.extend_from_slice(upcoming.flag_checks);
        for check in checks {
            let held = if let Check::Code(code) = &check {
                let code = named_wait::with_short_timeout(code);
                self.run_code(&code, timeouts::INSTANT_CHECK).await.is_ok()
            } else {
                self.holds(&check).await?
            };
            self.held_at_start.extend(held.then_some(check));
        }
        Ok(())
    }

    /// Waits for a check to hold, then gives it the locator that the test will use.
    pub(super) async fn expect(
        &mut self,
        call: Option<usize>,
        check: &Check<Target>,
        basis: ExpectationSource,
    ) -> ReplayResult<(Expectation, Vec<String>)> {
        let mut failure = StepFailure::of_check(call, check);
        if let Check::That(target, _) = check {
            failure.role = target.expected_role();
        }
        self.context.ui.progress(&failure.step);
        let is_flag = basis == ExpectationSource::Flag;
        // A forbidden state is checked once on the settled page, without retrying.
        let may_retry = !(is_flag && check.is_absence());
        let mut may_heal = !is_flag;
        let age = self.pending_step.as_ref().map_or(Duration::ZERO, PendingStep::elapsed);
        let (started, mut waited) = (Instant::now(), Duration::ZERO);
        let (located, notes) = loop {
            self.follow_closed_tab().await?;
            match self.try_check(check, is_flag).await {
                Ok(done) => break done,
                Err(NotReady(problem)) if !may_retry => {
                    return Err(failure.because(problem).into());
                }
                Err(NotReady(_)) if may_heal && self.is_confirmed_missing(started).await => {
                    may_heal = false;
                    if let Some((healed, note)) = self.heal_check(call.unwrap_or(0), check).await {
                        let (expectation, notes) =
                            Box::pin(self.expect(call, &healed, basis)).await?;
                        return Ok((expectation, [vec![note], notes].concat()));
                    }
                }
                Err(NotReady(_) | Stale) if self.wait_to_retry(started).await => {
                    waited = started.elapsed()
                }
                Err(error) => return Err(ReplayError::at(failure, error)),
            }
        };
        let was_slow =
            self.steps.last().is_some_and(|last| last.expectations.iter().any(|each| each.slow));
        let slow = was_slow || age + waited > timeouts::SLOW_THRESHOLD;
        let already_held = self.already_held(check);
        Ok((Expectation { slow, already_held, ..Expectation::new(located, basis) }, notes))
    }

    /// Locates the check if it holds now. A recorded check may get wildcards; a flag's never does.
    async fn try_check(
        &mut self,
        check: &Check<Target>,
        is_flag: bool,
    ) -> BrowserResult<LocatedCheck> {
        if let Check::Code(code) = check {
            let named = named_wait::timeout(code);
            self.run_code(code, named.unwrap_or(self.context.timeout)).await?;
            let note = "a check could not be lowered, so it is kept verbatim";
            let notes = Vec::from_iter(named.is_none().then(|| note.to_owned()));
            return Ok((Check::Code(code.clone()), notes));
        }
        if !is_flag && let Some(loose) = stable_text::in_any_month(check, &self.picked_days) {
            self.verify_check(&loose).await?;
            let (located, notes) = self.locate_check(&loose).await?;
            let note = "the recorded check had a date from a calendar; the test takes that day of any month";
            return Ok((located, [notes, vec![note.to_owned()]].concat()));
        }
        if !is_flag
            && let Some((loose, values)) = stable_text::generalize(check, &self.typed_texts)
            && !self.held_at_start.contains(&loose)
            && self.holds(&loose).await?
            && self.are_generated_by_flow(&loose, &values).await?
        {
            let (located, mut notes) = self.locate_check(&loose).await?;
            notes.extend(values.iter().map(|(kind, value)| {
                format!("the recorded check had {} ({value}); the test takes any", kind.noun())
            }));
            return Ok((located, notes));
        }
        if let Err(error) = self.verify_check(check).await {
            let loose = if is_flag { None } else { self.check_without_random_words(check).await? };
            return loose.ok_or(error);
        }
        let (located, mut notes) = self.locate_check(check).await?;
        notes.extend(stable_text::data_dependency_note(check, &self.typed_texts));
        Ok((located, notes))
    }

    pub(super) fn already_held(&self, check: &Check<Target>) -> AlreadyHeld {
        let at_start = self.held_at_start.contains(check);
        AlreadyHeld { at_start, before_action: self.held_before(check) }
    }

    pub(super) fn disappearing_locator(&self, check: &Check<Target>) -> Option<ChosenLocator> {
        self.prechecks.iter().find(|precheck| precheck.check == *check)?.disappearing.clone()
    }

    /// Whether it held just before the last action.
    pub(super) fn held_before(&self, check: &Check<Target>) -> bool {
        self.prechecks.iter().any(|precheck| precheck.check == *check && precheck.held)
    }

    pub(super) async fn holds(&self, check: &Check<Target>) -> BrowserResult<bool> {
        match self.verify_check(check).await {
            Err(BrowserError::Fatal(error)) => Err(error.into()),
            verdict => Ok(verdict.is_ok()),
        }
    }

    /// Fails with `NotReady` and a description of what the page has instead.
    pub(super) async fn verify_check(&self, check: &Check<Target>) -> BrowserResult<()> {
        match check {
            Check::Url { url, negated } => {
                let now = self.page.url();
                let instead = format!("the URL is {}", shown(&url::relative(&now)));
                ensure(url.is_match(&now) != *negated, instead)
            }
            Check::Title(title) => {
                let now = self.page.title().await?;
                ensure(title.is_match(&now), format!("the title is {}", shown(&now)))
            }
            Check::Download(_) | Check::Code(_) | Check::Page(_) => Err(NotReady(String::new())),
            Check::That(target, state) => self.verify_state(target, state).await,
        }
    }

    async fn verify_state(&self, target: &Target, state: &State) -> BrowserResult<()> {
        const OPPOSITE: &str = "it is in the opposite state";
        let found = self.query_target(target).await?;
        let is_shown = !self.filter_visible(&found).await?.is_empty();
        let element = match found[..] {
            [only] => Some(self.page.inspect(only).await?),
            _ => None,
        };
        let reads = |text: &str| format!("it reads {}", shown(&text::normalize(text)));
        let count = found.len();
        match (state, element) {
            (State::Visible | State::SomeVisible, _) => {
                ensure(is_shown, "the page does not show it")
            }
            (State::Hidden, _) => ensure(!is_shown, "the page shows it"),
            (State::Count(wanted), _) => ensure(count == *wanted, format!("{count} found")),
            (State::AtLeast(least), _) => ensure(count >= *least, format!("{count} found")),
            (State::AtMost(most), _) => ensure(count <= *most, format!("{count} found")),
            (State::Only(texts), _) => ensure(count == texts.len(), format!("{count} found")),
            (State::InOrder(texts), _) => {
                let mut missing = texts.iter().peekable();
                for each in found {
                    let own = text::normalize(&self.page.inspect(each).await?.text);
                    missing.next_if(|next| own.contains(*next));
                }
                missing.next().map_or(Ok(()), |next| {
                    Err(NotReady(format!("{} is not in its place", shown(next))))
                })
            }
            (_, None) => Err(NotReady(format!("{} found", text::pluralize(count, "element")))),
            (State::Text(whole), Some(element)) => {
                let now = &element.text;
                let is_pattern = matches!(whole, TextMatch::Pattern(_));
                let holds = whole.is_match(now) || (is_pattern && whole.is_match(now.trim()));
                ensure(holds, reads(now))
            }
            (State::ContainsText(part), Some(element)) => {
                let holds = text::normalize(&element.text).contains(&text::normalize(part));
                ensure(holds, reads(&element.text))
            }
            (State::Value(value), Some(element)) => {
                let now = element.value.unwrap_or_default();
                let instead = if element.is_password { "another".to_owned() } else { shown(&now) };
                ensure(now == self.reveal_secrets(value), format!("its value is {instead}"))
            }
            (State::Checked(on), Some(element)) => ensure(element.checked == Some(*on), OPPOSITE),
            (State::Enabled(on), Some(element)) => ensure(element.enabled == *on, OPPOSITE),
            (State::Is(condition), Some(element)) => {
                let css = condition
                    .selector()
                    .map(|css| Locator::from(LocatorPart::Selector(css.to_owned())));
                let frames = target.literal_locator().split_by_frame().len();
                let holds = match css {
                    _ if *condition == Condition::Filled => {
                        element.value.is_some_and(|it| !it.is_empty())
                    }
                    Some(css) if frames > 1 => !self
                        .page
                        .query(&target.literal_locator().with(LocatorPart::And(css)))
                        .await?
                        .is_empty(),
                    css => self.page.query(&css.unwrap_or_default()).await?.contains(&found[0]),
                };
                ensure(holds, "it is not")
            }
            (State::Number { comparison, operand, offset }, Some(element)) => {
                let now = element.value.unwrap_or(element.text);
                let numbers = text::first_number(&now).zip(text::first_number(operand));
                ensure(
                    numbers.is_some_and(|(now, other)| comparison.holds(now, other + offset)),
                    reads(&now),
                )
            }
            (State::Idle | State::Remember(_), Some(_)) => Ok(()),
        }
    }

    pub(super) async fn query_target(&self, target: &Target) -> BrowserResult<Vec<ElementHandle>> {
        let Some(locator) = target.locator.as_ref().filter(|_| target.recorded_element.is_none())
        else {
            let page = self.snapshot().await?;
            return Ok(vec![element_handle(&page, self.resolve(target, &page, None).await?)?]);
        };
        let mut found = self.page.query(locator).await?;
        if target.in_any_frame && self.filter_visible(&found).await?.is_empty() {
            let page = self.snapshot().await?;
            let is_frame = |id: &NodeId| page[*id].role == "iframe" && page.subtree(*id).len() > 1;
            for iframe in page.ids().filter(is_frame) {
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

fn ensure(holds: bool, instead: impl Into<String>) -> BrowserResult<()> {
    if holds { Ok(()) } else { Err(NotReady(instead.into())) }
}

fn shown(text: &str) -> String {
    quote(text, 120)
}
