//! Runs a spec's actions and checks. Nothing here is healed or generalized: a sentence identifies
//! exactly one element, or the replay stops.

use std::sync::Arc;
use std::time::Instant;

use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::flow::executed::{AlreadyHeld, Expectation, ExpectationSource, LocatedElement};
use tenure_core::flow::{
    Action, Check, Click, ElementAction, OptionChoice, State, Step, TabAction, Target, named_wait,
};
use tenure_core::locator::mention::{ElementMention, MentionKind};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::locator_gen::LocatorCandidate;
use tenure_core::matcher::identify::{MentionAction, MentionResolver};
use tenure_core::page::timeouts;
use tenure_core::text;

use super::act::UpcomingSteps;
use super::locate::ChosenLocator;
use super::{Replay, ReplayError, StepFailure};
use crate::runtime::cdp::{BrowserError, BrowserResult};

const MAX_LISTED_MATCHES: usize = 5;
const NAME_NOT_FOUND: &str = "nothing on the page has that name";

impl Replay<'_> {
    pub(super) fn find_mention(
        &self,
        page: &Snapshot,
        reference: &ElementMention,
        purpose: MentionAction,
    ) -> Vec<NodeId> {
        self.mention_finder(page).find(reference, purpose)
    }

    fn mention_finder<'p>(&'p self, page: &'p Snapshot) -> MentionResolver<'p> {
        MentionResolver { page, test_id_attribute: &self.page.test_id_attribute }
    }

    /// If several elements match, the error describes each in words that a sentence could use.
    pub(super) async fn resolve_mention(
        &self,
        reference: &ElementMention,
        page: &Snapshot,
        purpose: MentionAction,
    ) -> BrowserResult<NodeId> {
        match &self.find_mention(page, reference, purpose)[..] {
            [only] => Ok(*only),
            [] => Err(BrowserError::NotReady(NAME_NOT_FOUND.to_owned())),
            _ if self.page.is_busy().await => {
                Err(BrowserError::NotReady("several elements fit".to_owned()))
            }
            several => {
                let mut phrases = Vec::new();
                for id in several.iter().take(MAX_LISTED_MATCHES) {
                    phrases.push(self.locate(page, *id).await?.located.describe());
                }
                Err(BrowserError::Rejected(format!(
                    "it is ambiguous, since {} elements fit: {}",
                    several.len(),
                    phrases.join("; ")
                )))
            }
        }
    }

    /// Picking an option takes one step in a `<select>` or a radio group, and two in a custom list.
    pub(super) async fn run_spec_action(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: UpcomingSteps<'_>,
    ) -> Result<(), ReplayError> {
        let click = |target: Target| Action::On(target, ElementAction::Click(Click::default()));
        let actions = match action {
            Action::Tab(TabAction::Return(_)) => {
                return self.wait_for_tab_close(step, action).await;
            }
            Action::On(
                target @ Target { mention: Some(reference), locator: None, .. },
                gesture,
            ) if matches!(gesture, ElementAction::Select(_))
                || reference.subject().kind == MentionKind::Choice =>
            {
                self.finish_step(None).await?;
                let (page, id) = self.wait_for_element(step, action, target, gesture).await?;
                let select = page.self_and_ancestors(id).find(|above| page[*above].tag == "select");
                match (select, gesture) {
                    (Some(select), ElementAction::Click(_)) => {
                        let field = self.locate(&page, select).await?.located.locator;
                        vec![Action::On(
                            field.into(),
                            ElementAction::Select(vec![OptionChoice::Label(page.label(id))]),
                        )]
                    }
                    (None, ElementAction::Select(choices)) => {
                        let is_caption = !roles::is_control(&page[id].role)
                            && page
                                .self_and_ancestors(id)
                                .take(2)
                                .all(|near| page[near].attribute("onclick").is_none());
                        let is_open = is_caption
                            || page.subtree(id).any(|inner| page[inner].role == "option");
                        let options = choices.iter().map(|choice| {
                            let mut option =
                                ElementMention::new(MentionKind::Choice, choice.text());
                            option.segments.splice(
                                0..0,
                                reference.segments.iter().filter(|_| is_open).cloned(),
                            );
                            click(option.into())
                        });
                        (!is_open)
                            .then(|| click(target.clone()))
                            .into_iter()
                            .chain(options)
                            .collect()
                    }
                    _ => vec![action.clone()],
                }
            }
            _ => vec![action.clone()],
        };
        for action in &actions {
            let acted = self.act(step, action, upcoming).await;
            if acted.is_err() {
                self.register_untyped_password(action);
            }
            match acted {
                Err(ReplayError::StepFailed(failure))
                    if failure.problem == NAME_NOT_FOUND
                        && self.context.project_data.model.is_some() =>
                {
                    let Action::On(_, gesture) = action else {
                        return Err(ReplayError::StepFailed(failure));
                    };
                    let values = match gesture {
                        ElementAction::Fill(value) | ElementAction::Type(value) => {
                            vec![value.clone()]
                        }
                        _ => Vec::new(),
                    };
                    self.resolve_unclear_sentence(step, &failure.step, &values, false, upcoming)
                        .await?;
                }
                acted => drop(acted?),
            }
        }
        Ok(())
    }

    /// The replay already follows a tab that closes itself, so this only gives that step the
    /// sentence's line number.
    async fn wait_for_tab_close(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<(), ReplayError> {
        let started = Instant::now();
        loop {
            self.follow_closed_tab().await?;
            if let Some(last) = self
                .executed_steps
                .last_mut()
                .filter(|last| matches!(last.action, Action::Tab(TabAction::Return(_))))
            {
                last.call = step.call;
                return Ok(());
            }
            if !self.wait_to_retry(started).await {
                return Err(action_failure(step, action, "the tab did not close".to_owned()));
            }
        }
    }

    async fn wait_for_element(
        &self,
        step: &Step,
        action: &Action<Target>,
        target: &Target,
        gesture: &ElementAction,
    ) -> Result<(Arc<Snapshot>, NodeId), ReplayError> {
        let started = Instant::now();
        loop {
            let page = self.snapshot().await?;
            match self.resolve(target, &page, Some(gesture)).await {
                Ok(id) => return Ok((page, id)),
                Err(BrowserError::NotReady(_) | BrowserError::Stale)
                    if self.wait_to_retry(started).await => {}
                Err(BrowserError::NotReady(problem) | BrowserError::Rejected(problem)) => {
                    return Err(action_failure(step, action, problem));
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    pub(super) async fn run_spec_check(
        &mut self,
        line: usize,
        check: &Check<Target>,
    ) -> Result<(), ReplayError> {
        let failure = |problem| StepFailure {
            call: Some(line),
            step: check.sentence(Target::describe),
            problem,
            is_check: true,
            ..StepFailure::default()
        };
        self.report_progress(&failure(String::new()).step);
        // An absence is checked only after the page has had time to show the element.
        if check.is_absence() || matches!(check, Check::Download(_)) {
            self.finish_step(None).await?;
        }
        let spec_timeout = self.context.flow.check_timeouts.get(&line).copied();
        let (started, mut waited) = (Instant::now(), std::time::Duration::ZERO);
        let (mut pinned, notes) = loop {
            self.follow_closed_tab().await?;
            match self.interpret_check(check).await {
                Ok(found) => break found,
                Err(BrowserError::Fatal(error)) => return Err(error.into()),
                Err(BrowserError::Rejected(problem)) => return Err(failure(problem).into()),
                Err(_)
                    if self.wait_to_retry(started).await
                        || spec_timeout.is_some_and(|limit| started.elapsed() < limit) =>
                {
                    waited = started.elapsed()
                }
                Err(BrowserError::NotReady(problem)) => return Err(failure(problem).into()),
                Err(BrowserError::Stale) => {
                    return Err(failure("the page kept changing".to_owned()).into());
                }
            }
        };
        self.find_member_for_check(&mut pinned).await;
        let already_held = AlreadyHeld {
            at_start: self.held_at_start.contains(check),
            before_action: self.held_before(check),
        };
        if let Some(last) = self.executed_steps.last_mut() {
            last.notes.extend(notes);
            if matches!(pinned, Check::Download(_)) {
                last.expectations.retain(|each| !matches!(each.check, Check::Download(_)));
            }
            let expectation = Expectation::new(pinned, ExpectationSource::RecordedCheck);
            last.expectations.push(Expectation {
                slow: waited > timeouts::SLOW_THRESHOLD,
                spec_timeout,
                line: Some(line),
                already_held,
                ..expectation
            });
        }
        Ok(())
    }

    /// Returns the check as it will appear in the test, if it holds now.
    async fn interpret_check(
        &mut self,
        check: &Check<Target>,
    ) -> BrowserResult<(Check<LocatedElement>, Vec<String>)> {
        let mut obstacle = None;
        // A locator that missed the element while it was present cannot prove that it is gone.
        if let Some(ChosenLocator { located, notes }) = self.disappearing_locator(check) {
            self.verify_check(&Check::That(located.locator.clone().into(), State::Hidden)).await?;
            return Ok((Check::That(located, State::Hidden), notes));
        }
        for reading in check.interpretations() {
            let verdict = match &reading {
                Check::Code(code) => {
                    let timeout = named_wait::timeout(code).unwrap_or(self.context.timeout);
                    self.run_code(code, timeout).await.map(drop)
                }
                Check::Download(name) => self.verify_download(name),
                other => self.verify_check(&other.map(|locator| locator.clone().into())).await,
            };
            match verdict {
                Ok(()) => {
                    let reading = match check {
                        Check::That(Target { mention: Some(reference), .. }, _) => {
                            self.validate_absence_check(reference, reading).await?
                        }
                        _ => reading,
                    };
                    return Ok((self.make_strict(reading).await?, Vec::new()));
                }
                Err(BrowserError::NotReady(problem)) => obstacle = Some(problem),
                Err(error) => return Err(error),
            }
        }
        let failed = || BrowserError::NotReady(obstacle.clone().unwrap_or_default());
        let Check::That(Target { mention: Some(reference), .. }, state) = check else {
            return Err(failed());
        };
        if matches!(state, State::Hidden | State::Count(_)) {
            return Err(failed());
        }
        // The element may be in a frame, or of a different kind than the sentence says.
        let page = self.snapshot().await?;
        let is_of_text = matches!(state, State::Text(_) | State::ContainsText(_));
        let (id, in_row) =
            match self.resolve_mention(reference, &page, MentionAction::Inspect).await {
                Err(BrowserError::NotReady(_))
                    if is_of_text
                        && let Some((id, locator)) =
                            self.mention_finder(&page).find_cell(reference) =>
                {
                    let caveat = Some("only its position tells its column".to_owned());
                    (id, Some(LocatorCandidate { locator, caveat }))
                }
                Err(BrowserError::NotReady(_)) if obstacle.is_some() => return Err(failed()),
                found => (found?, None),
            };
        let state = match (state, page[id].tag.as_str()) {
            (
                State::Text(TextMatch::Exact(value)) | State::ContainsText(value),
                "input" | "textarea",
            ) => State::Value(value.clone()),
            // A sentence gives the selected option's label, but Playwright asserts its value.
            (
                State::Text(TextMatch::Exact(label))
                | State::ContainsText(label)
                | State::Value(label),
                "select",
            ) => {
                let option = page
                    .subtree(id)
                    .find(|inner| page[*inner].tag == "option" && page.label(*inner) == *label);
                State::Value(
                    option
                        .and_then(|option| page[option].attributes.get("value"))
                        .unwrap_or(label)
                        .clone(),
                )
            }
            (State::Value(value), _) if value.is_empty() && !roles::takes_input(&page[id].role) => {
                State::Text(TextMatch::Exact(String::new()))
            }
            _ => state.clone(),
        };
        let ChosenLocator { located, notes } = match state {
            State::Text(_) | State::ContainsText(_) => {
                let own = self.locator_generator(&page).for_text_assertion(id);
                self.choose_locator(&page, id, in_row.into_iter().chain(own).collect()).await?
            }
            _ => self.locate(&page, id).await?,
        };
        // A locator may have a wildcard in place of a number that the sentence asserts.
        if state == State::Visible
            && located.locator.any(&|part| matches!(part.text(), Some(TextMatch::Pattern(_))))
            && obstacle.is_some()
        {
            return Err(failed());
        }
        for reading in Check::That(Target::from(located.locator.clone()), state).interpretations() {
            match self.verify_check(&reading.map(|locator| locator.clone().into())).await {
                Ok(()) => return Ok((reading.map(|_| located.clone()), notes)),
                Err(BrowserError::NotReady(problem)) => obstacle = Some(problem),
                Err(error) => return Err(error),
            }
        }
        Err(BrowserError::NotReady(obstacle.unwrap_or_default()))
    }

    fn verify_download(&self, name: &TextMatch) -> BrowserResult<()> {
        match self.executed_steps.last().and_then(|last| last.effect.download.as_deref()) {
            Some(file) if name.is_match(file) => Ok(()),
            Some(file) => {
                Err(BrowserError::Rejected(format!("the file is named {}", text::quoted(file))))
            }
            None => Err(BrowserError::Rejected("nothing was downloaded".to_owned())),
        }
    }

    /// Playwright's assertions need a single element, whereas a sentence accepts any match.
    async fn make_strict(&self, check: Check<Locator>) -> BrowserResult<Check<LocatedElement>> {
        let Check::That(locator, state) = check else {
            return Ok(check.map(|_| LocatedElement::default()));
        };
        let found = self.page.query(&locator).await?;
        let shown = locator.clone().with(LocatorPart::Visible(true));
        let (locator, state) = match state {
            State::Hidden if found.len() > 1 => (shown, State::Count(0)),
            State::Visible if found.len() > 1 && self.filter_visible(&found).await?.len() == 1 => {
                (shown, state)
            }
            State::Visible if found.len() > 1 => (locator, State::SomeVisible),
            state => (locator, state),
        };
        self.ensure_baseline_entry(&*self.snapshot().await?, &locator).await;
        Ok(Check::That(locator.into(), state))
    }
}

pub(super) fn action_failure(step: &Step, action: &Action<Target>, problem: String) -> ReplayError {
    let (call, step) = (Some(step.call), action.summary(Target::describe));
    StepFailure { call, step, problem, ..StepFailure::default() }.into()
}
