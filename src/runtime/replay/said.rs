//! Does and checks what a spec says. Nothing here is healed or loosened: a sentence names one
//! element, or the replay stops.

use std::sync::Arc;
use std::time::Instant;

use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::flow::course::{Basis, Expectation, Held, Located};
use tenure_core::flow::{
    Action, Check, Choice, Click, Gesture, State, Step, Tab, Target, named_wait,
};
use tenure_core::locator::mention::{Kind, Mention};
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::locator_gen::Candidate;
use tenure_core::matcher::identify::{Seeker, Use};
use tenure_core::text;

use super::act::Upcoming;
use super::locate::Chosen;
use super::waits::SLOW;
use super::{Replay, Stop, Stumble};
use crate::runtime::cdp::{Fault, Outcome};

const MOST_NAMED: usize = 5;
const UNNAMED: &str = "nothing on the page has that name";

impl Replay<'_> {
    pub(super) fn seek(&self, page: &Snapshot, mention: &Mention, purpose: Use) -> Vec<NodeId> {
        self.seeker(page).find(mention, purpose)
    }

    fn seeker<'p>(&'p self, page: &'p Snapshot) -> Seeker<'p> {
        Seeker { page, test_id_attribute: &self.page.test_id_attribute }
    }

    /// Several that fit are named as a sentence could tell them apart.
    pub(super) async fn resolve_mention(
        &self,
        mention: &Mention,
        page: &Snapshot,
        purpose: Use,
    ) -> Outcome<NodeId> {
        match &self.seek(page, mention, purpose)[..] {
            [only] => Ok(*only),
            [] => Err(Fault::Obstacle(UNNAMED.to_owned())),
            _ if self.page.is_working().await => {
                Err(Fault::Obstacle("several elements fit".to_owned()))
            }
            several => {
                let mut phrases = Vec::new();
                for id in several.iter().take(MOST_NAMED) {
                    phrases.push(self.locate(page, *id).await?.located.phrase());
                }
                Err(Fault::Rejected(format!(
                    "it is ambiguous, since {} elements fit: {}",
                    several.len(),
                    phrases.join("; ")
                )))
            }
        }
    }

    /// Choosing takes one step in a `<select>`, one among radio buttons and two in a custom list.
    pub(super) async fn act_as_said(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: Upcoming<'_>,
    ) -> Result<(), Stop> {
        let click = |target: Target| Action::On(target, Gesture::Click(Click::default()));
        let actions = match action {
            Action::Tab(Tab::Return(_)) => return self.await_closing(step, action).await,
            Action::On(target @ Target { mention: Some(mention), locator: None, .. }, gesture)
                if matches!(gesture, Gesture::Select(_))
                    || mention.subject().kind == Kind::Choice =>
            {
                self.close_move(None).await?;
                let (page, id) = self.await_element(step, action, target, gesture).await?;
                let select = page.lineage(id).find(|above| page[*above].tag == "select");
                match (select, gesture) {
                    (Some(select), Gesture::Click(_)) => {
                        let field = self.locate(&page, select).await?.located.locator;
                        vec![Action::On(
                            field.into(),
                            Gesture::Select(vec![Choice::Label(page.label(id))]),
                        )]
                    }
                    (None, Gesture::Select(choices)) => {
                        let is_caption = !roles::is_control(&page[id].role)
                            && page
                                .lineage(id)
                                .take(2)
                                .all(|near| page[near].attribute("onclick").is_none());
                        let is_open = is_caption
                            || page.subtree(id).any(|inner| page[inner].role == "option");
                        let options = choices.iter().map(|choice| {
                            let mut option = Mention::of(Kind::Choice, choice.text());
                            option
                                .links
                                .splice(0..0, mention.links.iter().filter(|_| is_open).cloned());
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
                self.conceal_unplaced_password(action);
            }
            match acted {
                Err(Stop::Stumbled(stumble))
                    if stumble.problem == UNNAMED && self.stage.lore.model.is_some() =>
                {
                    let Action::On(_, gesture) = action else {
                        return Err(Stop::Stumbled(stumble));
                    };
                    let values = match gesture {
                        Gesture::Fill(value) | Gesture::Type(value) => vec![value.clone()],
                        _ => Vec::new(),
                    };
                    self.clarify(step, &stumble.step, &values, false, upcoming).await?;
                }
                acted => drop(acted?),
            }
        }
        Ok(())
    }

    /// The replay follows a tab that closes by itself, so the sentence only claims that move.
    async fn await_closing(&mut self, step: &Step, action: &Action<Target>) -> Result<(), Stop> {
        let started = Instant::now();
        loop {
            self.follow_closed_tab().await?;
            if let Some(last) = self
                .moves
                .last_mut()
                .filter(|last| matches!(last.action, Action::Tab(Tab::Return(_))))
            {
                last.call = step.call;
                return Ok(());
            }
            if !self.may_wait(started).await {
                return Err(stumble(step, action, "the tab did not close".to_owned()));
            }
        }
    }

    async fn await_element(
        &self,
        step: &Step,
        action: &Action<Target>,
        target: &Target,
        gesture: &Gesture,
    ) -> Result<(Arc<Snapshot>, NodeId), Stop> {
        let started = Instant::now();
        loop {
            let page = self.look().await?;
            match self.resolve(target, &page, Some(gesture)).await {
                Ok(id) => return Ok((page, id)),
                Err(Fault::Obstacle(_) | Fault::Stale) if self.may_wait(started).await => {}
                Err(Fault::Obstacle(problem) | Fault::Rejected(problem)) => {
                    return Err(stumble(step, action, problem));
                }
                Err(fault) => return Err(fault.into()),
            }
        }
    }

    pub(super) async fn expect_as_said(
        &mut self,
        line: usize,
        check: &Check<Target>,
    ) -> Result<(), Stop> {
        let stumble = |problem| Stumble {
            call: Some(line),
            step: check.sentence(Target::phrase),
            problem,
            is_check: true,
            ..Stumble::default()
        };
        self.progress(&stumble(String::new()).step);
        // What must not be there is judged once the page has had its chance to show it.
        if check.is_absence() || matches!(check, Check::Download(_)) {
            self.close_move(None).await?;
        }
        let within = self.stage.flow.patience.get(&line).copied();
        let (started, mut waited) = (Instant::now(), std::time::Duration::ZERO);
        let (mut pinned, notes) = loop {
            self.follow_closed_tab().await?;
            match self.interpret(check).await {
                Ok(found) => break found,
                Err(Fault::Fatal(error)) => return Err(error.into()),
                Err(Fault::Rejected(problem)) => return Err(stumble(problem).into()),
                Err(_)
                    if self.may_wait(started).await
                        || within.is_some_and(|limit| started.elapsed() < limit) =>
                {
                    waited = started.elapsed()
                }
                Err(Fault::Obstacle(problem)) => return Err(stumble(problem).into()),
                Err(Fault::Stale) => {
                    return Err(stumble("the page kept changing".to_owned()).into());
                }
            }
        };
        self.find_member_for(&mut pinned).await;
        let held = Held {
            at_start: self.held_at_start.contains(check),
            before_its_action: self.held_before(check),
        };
        if let Some(last) = self.moves.last_mut() {
            last.notes.extend(notes);
            if matches!(pinned, Check::Download(_)) {
                last.expectations.retain(|each| !matches!(each.check, Check::Download(_)));
            }
            let expectation = Expectation::new(pinned, Basis::Run);
            last.expectations.push(Expectation {
                slow: waited > SLOW,
                within,
                line: Some(line),
                held,
                ..expectation
            });
        }
        Ok(())
    }

    /// The check as a test will have it, if it holds now.
    async fn interpret(&mut self, check: &Check<Target>) -> Outcome<(Check<Located>, Vec<String>)> {
        let mut obstacle = None;
        // A locator that did not find the element while it was there would say nothing now.
        if let Some(Chosen { located, notes }) = self.leaving(check) {
            self.judge(&Check::That(located.locator.clone().into(), State::Hidden)).await?;
            return Ok((Check::That(located, State::Hidden), notes));
        }
        for reading in check.readings() {
            let verdict = match &reading {
                Check::Code(code) => {
                    let timeout = named_wait::timeout(code).unwrap_or(self.stage.timeout);
                    self.run_code(code, timeout).await.map(drop)
                }
                Check::Download(name) => self.judge_download(name),
                other => self.judge(&other.map(|locator| locator.clone().into())).await,
            };
            match verdict {
                Ok(()) => {
                    let reading = match check {
                        Check::That(Target { mention: Some(mention), .. }, _) => {
                            self.grounded(mention, reading).await?
                        }
                        _ => reading,
                    };
                    return Ok((self.made_strict(reading).await?, Vec::new()));
                }
                Err(Fault::Obstacle(problem)) => obstacle = Some(problem),
                Err(fault) => return Err(fault),
            }
        }
        let failed = || Fault::Obstacle(obstacle.clone().unwrap_or_default());
        let Check::That(Target { mention: Some(mention), .. }, state) = check else {
            return Err(failed());
        };
        if matches!(state, State::Hidden | State::Count(_)) {
            return Err(failed());
        }
        // The words may be of an element in a frame, or of another kind than they say.
        let page = self.look().await?;
        let is_of_text = matches!(state, State::Text(_) | State::ContainsText(_));
        let (id, in_row) = match self.resolve_mention(mention, &page, Use::Look).await {
            Err(Fault::Obstacle(_))
                if is_of_text && let Some((id, locator)) = self.seeker(&page).cell(mention) =>
            {
                let caveat = Some("only its position tells its column".to_owned());
                (id, Some(Candidate { locator, caveat }))
            }
            Err(Fault::Obstacle(_)) if obstacle.is_some() => return Err(failed()),
            found => (found?, None),
        };
        let state = match (state, page[id].tag.as_str()) {
            (
                State::Text(Match::Exact(value)) | State::ContainsText(value),
                "input" | "textarea",
            ) => State::Value(value.clone()),
            // A person names the option that a select shows, and Playwright knows its value.
            (
                State::Text(Match::Exact(label)) | State::ContainsText(label) | State::Value(label),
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
                State::Text(Match::Exact(String::new()))
            }
            _ => state.clone(),
        };
        let Chosen { located, notes } = match state {
            State::Text(_) | State::ContainsText(_) => {
                let own = self.chooser(&page).for_text_assertion(id);
                self.choose(&page, id, in_row.into_iter().chain(own).collect()).await?
            }
            _ => self.locate(&page, id).await?,
        };
        // A locator may leave open a number that the sentence asserts.
        if state == State::Visible
            && located.locator.any(&|part| matches!(part.text(), Some(Match::Pattern(_))))
            && obstacle.is_some()
        {
            return Err(failed());
        }
        for reading in Check::That(Target::from(located.locator.clone()), state).readings() {
            match self.judge(&reading.map(|locator| locator.clone().into())).await {
                Ok(()) => return Ok((reading.map(|_| located.clone()), notes)),
                Err(Fault::Obstacle(problem)) => obstacle = Some(problem),
                Err(fault) => return Err(fault),
            }
        }
        Err(Fault::Obstacle(obstacle.unwrap_or_default()))
    }

    fn judge_download(&self, name: &Match) -> Outcome<()> {
        match self.moves.last().and_then(|last| last.effect.download.as_deref()) {
            Some(file) if name.is_match(file) => Ok(()),
            Some(file) => Err(Fault::Rejected(format!("the file is named {}", text::quoted(file)))),
            None => Err(Fault::Rejected("nothing was downloaded".to_owned())),
        }
    }

    /// Playwright's assertions take one element, where a sentence is content with any.
    async fn made_strict(&self, check: Check<Locator>) -> Outcome<Check<Located>> {
        let Check::That(locator, state) = check else {
            return Ok(check.map(|_| Located::default()));
        };
        let found = self.page.query(&locator).await?;
        let shown = locator.clone().with(Part::Visible(true));
        let (locator, state) = match state {
            State::Hidden if found.len() > 1 => (shown, State::Count(0)),
            State::Visible if found.len() > 1 && self.visible(&found).await?.len() == 1 => {
                (shown, state)
            }
            State::Visible if found.len() > 1 => (locator, State::SomeVisible),
            state => (locator, state),
        };
        self.sight_unless_known(&*self.look().await?, &locator).await;
        Ok(Check::That(locator.into(), state))
    }
}

pub(super) fn stumble(step: &Step, action: &Action<Target>, problem: String) -> Stop {
    let (call, step) = (Some(step.call), action.summary(Target::phrase));
    Stumble { call, step, problem, ..Stumble::default() }.into()
}
