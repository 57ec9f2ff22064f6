//! Runs a spec's actions and checks. Nothing here is healed or generalized: a sentence identifies
//! exactly one element, or the replay stops.

use std::time::{Duration, Instant};

use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::flow::executed::ExpectationSource::RecordedCheck;
use tenure_core::flow::executed::{Expectation, LocatedElement};
use tenure_core::flow::{
    Action, Check, Click, ElementAction, OptionChoice, State, Step, StepFailure, TabAction, Target,
    UpcomingSteps, named_wait,
};
use tenure_core::locator::mention::{ElementMention, MentionKind};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::locator_gen::LocatorCandidate;
use tenure_core::matcher::identify::{MentionAction, MentionResolver};
use tenure_core::text;
use tenure_core::timeouts;

use super::locate::{ChosenLocator, LocatedCheck};
use super::{Replay, ReplayError, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected, Stale};
use crate::runtime::cdp::BrowserResult;

const MAX_LISTED_MATCHES: usize = 5;
const NAME_NOT_FOUND: &str = "nothing on the page has that name";

impl Replay<'_> {
    pub(super) fn find_mention(
        &self,
        page: &Snapshot,
        mention: &ElementMention,
        purpose: MentionAction,
    ) -> Vec<NodeId> {
        self.mention_finder(page).find(mention, purpose)
    }

    fn mention_finder<'p>(&'p self, page: &'p Snapshot) -> MentionResolver<'p> {
        MentionResolver { page, test_id_attribute: &self.page.test_id_attribute }
    }

    /// If several elements match, the error describes each in words that a sentence could use.
    pub(super) async fn resolve_mention(
        &self,
        mention: &ElementMention,
        page: &Snapshot,
        purpose: MentionAction,
    ) -> BrowserResult<NodeId> {
        match &self.find_mention(page, mention, purpose)[..] {
            [only] => Ok(*only),
            [] => Err(NotReady(NAME_NOT_FOUND.to_owned())),
            _ if self.page.is_busy().await => Err(NotReady("several elements fit".to_owned())),
            several => {
                let mut phrases = Vec::new();
                for id in several.iter().take(MAX_LISTED_MATCHES) {
                    phrases.push(self.locate(page, *id).await?.located.describe());
                }
                let (count, phrases) = (several.len(), phrases.join("; "));
                Err(Rejected(format!("it is ambiguous, since {count} elements fit: {phrases}")))
            }
        }
    }

    pub(super) async fn run_spec_action(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: UpcomingSteps<'_>,
    ) -> ReplayResult<()> {
        if self.answered_native_dialog(step, action).await? {
            return Ok(());
        }
        if let Action::Tab(TabAction::Return(_)) = action {
            return self.wait_for_tab_close(step.call, action).await;
        }
        for action in &self.expand_choice(step.call, action).await? {
            let Err(error) = self.act(step, action, upcoming).await else { continue };
            self.register_untyped_password(action);
            let has_model = self.context.project_data.model.is_some();
            match (error, action) {
                (ReplayError::StepFailed(failure), Action::On(_, gesture))
                    if has_model && failure.problem == NAME_NOT_FOUND =>
                {
                    let values = Vec::from_iter(gesture.typed_text().map(str::to_owned));
                    self.resolve_unclear(step, &failure.step, &values, false, upcoming).await?;
                }
                (error, _) => return Err(error),
            }
        }
        Ok(())
    }

    /// Picking an option takes one step in a `<select>` or a radio group, and two in a custom list.
    async fn expand_choice(
        &mut self,
        line: usize,
        action: &Action<Target>,
    ) -> ReplayResult<Vec<Action<Target>>> {
        let unchanged = Ok(vec![action.clone()]);
        let Action::On(target, gesture) = action else { return unchanged };
        let Target { mention: Some(mention), locator: None, .. } = target else { return unchanged };
        let is_select = matches!(gesture, ElementAction::Select(_));
        if !is_select && mention.subject().kind != MentionKind::Choice {
            return unchanged;
        }
        self.finish_step(None).await?;
        let started = Instant::now();
        let (page, id) = loop {
            let page = self.snapshot().await?;
            match self.resolve(target, &page, Some(gesture)).await {
                Ok(id) => break (page, id),
                Err(NotReady(_) | Stale) if self.wait_to_retry(started).await => {}
                Err(NotReady(problem) | Rejected(problem)) => {
                    return Err(StepFailure::of_action(line, action).because(problem).into());
                }
                Err(error) => return Err(error.into()),
            }
        };
        match (page.self_and_ancestors(id).find(|above| page[*above].tag == "select"), gesture) {
            (Some(select), ElementAction::Click(_)) => {
                let choose = ElementAction::Select(vec![OptionChoice::Label(page.label(id))]);
                Ok(vec![Action::On(self.locator(&page, select).await?.into(), choose)])
            }
            (None, ElementAction::Select(choices)) => {
                let click = |target| Action::On(target, ElementAction::Click(Click::default()));
                let mut near = page.self_and_ancestors(id).take(2);
                let is_caption = !roles::is_control(&page[id].role)
                    && near.all(|id| page[id].attribute("onclick").is_none());
                let is_open = is_caption || page.subtree(id).any(|id| page[id].role == "option");
                let mut clicks = Vec::from_iter((!is_open).then(|| click(target.clone())));
                for choice in choices {
                    let mut option = ElementMention::new(MentionKind::Choice, choice.text());
                    if is_open {
                        option.segments.splice(0..0, mention.segments.clone());
                    }
                    clicks.push(click(option.into()));
                }
                Ok(clicks)
            }
            _ => unchanged,
        }
    }

    /// The replay already follows a tab that closes itself, so this only gives that step the
    /// sentence's line number.
    async fn wait_for_tab_close(
        &mut self,
        line: usize,
        action: &Action<Target>,
    ) -> ReplayResult<()> {
        let started = Instant::now();
        loop {
            self.follow_closed_tab().await?;
            if let Some(last) = self.steps.last_mut()
                && matches!(last.action, Action::Tab(TabAction::Return(_)))
            {
                last.call = line;
                return Ok(());
            }
            if !self.wait_to_retry(started).await {
                return Err(StepFailure::of_action(line, action)
                    .because("the tab did not close")
                    .into());
            }
        }
    }

    pub(super) async fn run_spec_check(
        &mut self,
        line: usize,
        check: &Check<Target>,
    ) -> ReplayResult<()> {
        let failure = StepFailure::of_check(Some(line), check);
        self.context.ui.progress(&failure.step);
        // An absence is checked only after the page has had time to show the element.
        if check.is_absence() || matches!(check, Check::Download(_)) {
            self.finish_step(None).await?;
        }
        let spec_timeout = self.context.flow.check_timeouts.get(&line).copied();
        let (started, mut waited) = (Instant::now(), Duration::ZERO);
        let (mut located, notes) = loop {
            self.follow_closed_tab().await?;
            match self.interpret_check(check).await {
                Ok(found) => break found,
                Err(NotReady(_) | Stale)
                    if self.wait_to_retry(started).await
                        || spec_timeout.is_some_and(|limit| started.elapsed() < limit) =>
                {
                    waited = started.elapsed()
                }
                Err(error) => return Err(ReplayError::at(failure, error)),
            }
        };
        self.find_member_for_check(&mut located).await;
        let already_held = self.already_held(check);
        if let Some(last) = self.steps.last_mut() {
            last.notes.extend(notes);
            if matches!(located, Check::Download(_)) {
                last.expectations.retain(|each| !matches!(each.check, Check::Download(_)));
            }
            let expectation = Expectation::new(located, RecordedCheck);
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
    async fn interpret_check(&mut self, check: &Check<Target>) -> BrowserResult<LocatedCheck> {
        // A locator that missed the element while it was present cannot prove that it is gone.
        if let Some(gone) = self.disappearing_locator(check) {
            self.verify_check(&Check::That(gone.located.locator.clone().into(), State::Hidden))
                .await?;
            return Ok(gone.into_check(State::Hidden));
        }
        let mut problem = None;
        for mut reading in check.interpretations() {
            match self.verify_reading(&reading).await {
                Err(NotReady(instead)) => problem = Some(instead),
                Err(error) => return Err(error),
                Ok(()) => {
                    if let Check::That(Target { mention: Some(mention), .. }, _) = check {
                        reading = self.validate_absence_check(mention, reading).await?;
                    }
                    return Ok((self.make_strict(reading).await?, Vec::new()));
                }
            }
        }
        match check {
            Check::That(Target { mention: Some(mention), .. }, state)
                if !matches!(state, State::Hidden | State::Count(_)) =>
            {
                self.check_by_search(mention, state, problem).await
            }
            _ => Err(NotReady(problem.unwrap_or_default())),
        }
    }

    /// The element may be in a frame, or of a different kind than the sentence says. `problem` is
    /// why the literal readings failed.
    async fn check_by_search(
        &mut self,
        mention: &ElementMention,
        state: &State,
        mut problem: Option<String>,
    ) -> BrowserResult<LocatedCheck> {
        let page = self.snapshot().await?;
        let (id, in_row) = match self.resolve_mention(mention, &page, MentionAction::Inspect).await
        {
            Err(NotReady(_))
                if state.is_text()
                    && let Some((id, locator)) = self.mention_finder(&page).find_cell(mention) =>
            {
                let caveat = Some("only its position tells its column".to_owned());
                (id, Some(LocatorCandidate { locator, caveat }))
            }
            Err(NotReady(missing)) => return Err(NotReady(problem.unwrap_or(missing))),
            found => (found?, None),
        };
        let state = state_for_element(state, &page, id);
        let ChosenLocator { located, notes } = if state.is_text() {
            let own = self.generator(&page).for_text_assertion(id);
            self.choose_locator(&page, id, in_row.into_iter().chain(own).collect()).await?
        } else {
            self.locate(&page, id).await?
        };
        // A locator may have a wildcard in place of a number that the sentence asserts.
        let is_pattern = |part: &LocatorPart| matches!(part.text(), Some(TextMatch::Pattern(_)));
        if state == State::Visible
            && located.locator.any(&is_pattern)
            && let Some(problem) = problem
        {
            return Err(NotReady(problem));
        }
        for reading in Check::That(Target::from(located.locator.clone()), state).interpretations() {
            match self.verify_reading(&reading).await {
                Ok(()) => return Ok((reading.map(|_| located.clone()), notes)),
                Err(NotReady(instead)) => problem = Some(instead),
                Err(error) => return Err(error),
            }
        }
        Err(NotReady(problem.unwrap_or_default()))
    }

    async fn verify_reading(&mut self, reading: &Check<Locator>) -> BrowserResult<()> {
        let download = self.steps.last().and_then(|last| last.effect.download.as_deref());
        match reading {
            Check::Code(code) => {
                let timeout = named_wait::timeout(code).unwrap_or(self.context.timeout);
                self.run_code(code, timeout).await.map(drop)
            }
            Check::Download(name) => match download {
                Some(file) if name.is_match(file) => Ok(()),
                Some(file) => Err(Rejected(format!("the file is named {}", text::quoted(file)))),
                None => Err(Rejected("nothing was downloaded".to_owned())),
            },
            _ => self.verify_check(&reading.map(|locator| locator.clone().into())).await,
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

/// The state that Playwright can assert on this kind of element.
fn state_for_element(state: &State, page: &Snapshot, id: NodeId) -> State {
    use State::{ContainsText, Text, Value};
    match (state, page[id].tag.as_str()) {
        (Text(TextMatch::Exact(value)) | ContainsText(value), "input" | "textarea") => {
            Value(value.clone())
        }
        // A sentence gives the selected option's label, but Playwright asserts its value.
        (Text(TextMatch::Exact(label)) | ContainsText(label) | Value(label), "select") => {
            let option =
                page.subtree(id).find(|id| page[*id].tag == "option" && page.label(*id) == *label);
            Value(option.and_then(|id| page[id].attributes.get("value")).unwrap_or(label).clone())
        }
        (Value(value), _) if value.is_empty() && !roles::takes_input(&page[id].role) => {
            Text(TextMatch::Exact(String::new()))
        }
        _ => state.clone(),
    }
}
