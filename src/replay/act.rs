//! Performs one recorded action, once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::locate::{Chosen, handle, is_plain};
use super::resolve::sought_role;
use super::{Replay, Stop, Stumble};
use crate::browser::{Fault, Outcome};
use crate::error::Error;
use crate::flow::course::{Effect, Located, Move};
use crate::flow::secrets::{self, Origin};
use crate::flow::{Action, Answer, Certainty, Check, Gesture, Op, Step, Target, url};
use crate::project::Verbatim;
use crate::snapshot::{Handle, NodeId, Snapshot, roles};
use crate::text::{self, pattern};

pub(super) const RETRY: Duration = Duration::from_millis(100);
/// How long a step waits for a page that is visibly at work.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// What comes after an action.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a> {
    pub steps: &'a [Step],
    pub flagged: &'a [Check<Target>],
}

impl<'a> Upcoming<'a> {
    /// The checks, waits and answers before the next action.
    pub fn following(self) -> impl Iterator<Item = &'a Op> {
        let steps = self.steps.iter().filter(|step| !matches!(step.certainty, Certainty::Spare(_)));
        steps.map(|step| &step.op).take_while(|op| !matches!(op, Op::Act(_)))
    }
}

struct Done {
    action: Action<Located>,
    notes: Vec<String>,
    typed_password: bool,
}

impl From<Action<Located>> for Done {
    fn from(action: Action<Located>) -> Self {
        Self { action, notes: Vec::new(), typed_password: false }
    }
}

impl Replay<'_> {
    /// False if the step's call had thrown and its element is not there, so it never acted.
    pub(super) async fn act(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: Upcoming<'_>,
    ) -> Result<bool, Stop> {
        self.close_move(step.seen_before.as_deref()).await?;
        self.supply_omitted_search(step, action).await?;
        if self.return_from_abroad(step, action).await? {
            return Ok(true);
        }
        let answers: Vec<&Answer> = upcoming
            .following()
            .filter_map(|op| if let Op::Answer(answer) = op { Some(answer) } else { None })
            .collect();
        let mut unplanned = answers.clone();
        let started = Instant::now();
        loop {
            let attempt = async {
                let before = self.look().await?;
                let element = match action {
                    Action::On(target, gesture) => {
                        Some(self.resolve(target, &before, Some(gesture)).await?)
                    }
                    _ => None,
                };
                self.preview(action, &before, upcoming).await?;
                unplanned.drain(..).for_each(|answer| self.plan_answer(answer, true));
                let open = self.open_move(answers.len()).await?;
                let done = self.perform(action, &before, element).await?;
                Ok((before, open, done))
            };
            let problem = match attempt.await {
                Ok((before, open, done)) => {
                    let effect = Effect {
                        after: Arc::clone(&before),
                        before,
                        typed_password: done.typed_password,
                        ..Effect::default()
                    };
                    let Done { action, notes, .. } = done;
                    self.moves.push(Move {
                        call: step.call,
                        action,
                        dialogs: Vec::new(),
                        awaited_request: None,
                        expectations: Vec::new(),
                        notes,
                        effect,
                    });
                    self.watch(open).await?;
                    return Ok(true);
                }
                Err(Fault::Fatal(error)) => return Err(error.into()),
                Err(Fault::Obstacle(_) | Fault::Rejected(_))
                    if step.certainty != Certainty::Done =>
                {
                    return Ok(false);
                }
                Err(Fault::Rejected(problem)) => problem,
                Err(_) if self.may_wait(started).await => continue,
                Err(Fault::Obstacle(problem)) => problem,
                Err(Fault::Stale) => "the page kept changing".to_owned(),
            };
            if problem.starts_with("net::") && self.moves.is_empty() {
                return Err(Error::Unreachable {
                    origin: self.stage.origin.to_owned(),
                    cause: problem,
                }
                .into());
            }
            let role = if let Action::On(target, _) = action { sought_role(target) } else { None };
            return Err(Stumble {
                call: Some(step.call),
                step: action.summary(Target::phrase),
                problem,
                is_check: false,
                role,
            }
            .into());
        }
    }

    /// Pauses before another try, unless time is up.
    pub(super) async fn may_wait(&self, started: Instant) -> bool {
        tokio::time::sleep(RETRY).await;
        started.elapsed() < self.stage.timeout
            || (started.elapsed() < LONGEST_WAIT && self.page.is_working().await)
    }

    pub(super) fn plan_answer(&self, answer: &Answer, once: bool) {
        let text = answer.text.as_ref().map(|text| self.reveal(text));
        self.page.plan_answer(Answer { text, ..*answer }, once);
    }

    pub(super) fn reveal(&self, text: &str) -> String {
        self.stage.secrets.borrow().reveal(text)
    }

    async fn perform(
        &mut self,
        action: &Action<Target>,
        page: &Snapshot,
        element: Option<NodeId>,
    ) -> Outcome<Done> {
        Ok(match action {
            Action::Goto(address) => {
                let whole = ::url::Url::parse(self.stage.base_url)
                    .and_then(|base| base.join(&self.reveal(address)));
                self.page
                    .goto(whole.map_err(|error| Fault::Rejected(error.to_string()))?.as_str())
                    .await?;
                Action::Goto(address.clone()).into()
            }
            Action::Back => self.page.traverse(-1).await.map(|()| Action::Back)?.into(),
            Action::Forward => self.page.traverse(1).await.map(|()| Action::Forward)?.into(),
            Action::Reload => self.page.reload().await.map(|()| Action::Reload)?.into(),
            &Action::Resize { width, height } => self
                .page
                .resize(width, height)
                .await
                .map(|()| Action::Resize { width, height })?
                .into(),
            Action::On(_, gesture) => {
                self.perform_on(page, element.ok_or(Fault::Stale)?, gesture).await?
            }
            Action::Press(key) => {
                self.perform_on_focused(page, &Gesture::Press(key.clone())).await?
            }
            Action::Type(text) => {
                self.perform_on_focused(page, &Gesture::Type(text.clone())).await?
            }
            Action::Code(code) => {
                let typed_password = self.run_code(code, self.stage.timeout).await?;
                let note = "this code could not be lowered to steps, so it is kept verbatim, with its own locators";
                Done {
                    action: Action::Code(code.clone()),
                    notes: vec![note.to_owned()],
                    typed_password,
                }
            }
        })
    }

    async fn perform_on(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &Gesture,
    ) -> Outcome<Done> {
        let (id, Chosen { located, mut notes }) = match gesture {
            Gesture::Click(_) | Gesture::Hover => self.locate_for_pointer(page, id).await?,
            _ => (id, self.locate(page, id).await?),
        };
        let element = handle(page, id)?;
        let mut done = gesture.clone();
        let typed_password = self.conceal_password(page, id, &mut done).await?;
        match gesture {
            Gesture::Click(click) => {
                let was = self
                    .page
                    .inspect(element)
                    .await?
                    .checked
                    .filter(|_| roles::is_tickable(&page[id].role) && click.is_plain());
                self.page.click(element, click).await?;
                // `check()` says more than `click()`, but fails if the box is gone afterwards.
                if let Some(was) = was
                    && self.is_left_checked(&located, element, !was).await
                {
                    done = Gesture::SetChecked(!was);
                }
            }
            Gesture::SetChecked(wanted) => {
                let was = self.page.inspect(element).await?.checked;
                if was.ok_or(Fault::Rejected("it is not a checkbox or radio button".to_owned()))?
                    != *wanted
                {
                    self.page.click(element, &Default::default()).await?;
                }
            }
            Gesture::Hover => self.page.hover(element).await?,
            Gesture::Focus => self.page.focus(element).await?,
            Gesture::Fill(text) => self.page.fill(element, &self.reveal(text)).await?,
            Gesture::Type(_) | Gesture::Press(_) => {
                self.page.focus(element).await?;
                self.use_keyboard(gesture).await?;
            }
            Gesture::Select(choices) => {
                done = Gesture::Select(self.page.select(element, choices).await?)
            }
            Gesture::Evaluate(function) => {
                self.run_code(
                    &format!("await {}.evaluate({function});", located.locator),
                    self.stage.timeout,
                )
                .await?;
                notes.push("this script is kept verbatim".to_owned());
            }
        }
        Ok(Done { action: Action::On(located, done), notes, typed_password })
    }

    async fn is_left_checked(&self, located: &Located, element: Handle, wanted: bool) -> bool {
        let is_checked =
            self.page.inspect(element).await.is_ok_and(|facts| facts.checked == Some(wanted));
        is_checked && self.page.query(&located.locator).await.is_ok_and(|found| found == [element])
    }

    /// A key goes to a named element where there is one: the test then says where it types, and
    /// waits for that element. After Tab, where the focus went is the point, so it stays unnamed.
    async fn perform_on_focused(&mut self, page: &Snapshot, gesture: &Gesture) -> Outcome<Done> {
        let focused = self.page.focused(page).await?.and_then(|element| page.find_handle(element));
        let follows_tab = self.moves.last().is_some_and(|last| {
            matches!(&last.action, Action::Press(key) | Action::On(_, Gesture::Press(key)) if key.ends_with("Tab"))
        });
        let (mut done, mut typed_password) = (gesture.clone(), false);
        if let Some(id) = focused {
            let is_field = roles::takes_input(&page[id].role);
            if is_field && !follows_tab && is_plain(&self.locate(page, id).await?.located.locator) {
                return self.perform_on(page, id, gesture).await;
            }
            typed_password = self.conceal_password(page, id, &mut done).await?;
        }
        self.use_keyboard(gesture).await?;
        let action = match done {
            Gesture::Type(text) => Action::Type(text),
            Gesture::Press(key) => Action::Press(key),
            _ => return Err(Fault::Rejected("it needs an element".to_owned())),
        };
        Ok(Done { typed_password, ..action.into() })
    }

    async fn use_keyboard(&self, gesture: &Gesture) -> Outcome<()> {
        match gesture {
            Gesture::Press(key) => self.page.press(key).await,
            Gesture::Type(text) => self.page.type_text(&self.reveal(text)).await,
            _ => Ok(()),
        }
    }

    /// Swaps text that goes into a password field for its mark, and remembers any other.
    async fn conceal_password(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &mut Gesture,
    ) -> Outcome<bool> {
        let (Gesture::Fill(text) | Gesture::Type(text)) = gesture else { return Ok(false) };
        let node = &page[id];
        let label = [Some(&*node.name), node.attribute("name"), node.attribute("type")]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        let is_password = self.page.inspect(handle(page, id)?).await?.is_password
            || secrets::names_a_password(&label);
        if text.is_empty() || secrets::placeholders(text).next().is_some() {
            return Ok(is_password);
        }
        if is_password {
            *text = self.register_password(text);
        } else {
            if pattern!("(?i)user|mail|login|account|ユーザー|メール").is_match(&label) {
                self.user = Some(text.clone());
            }
            self.typed.push(text::normalize(text));
        }
        Ok(is_password)
    }

    fn register_password(&self, value: &str) -> String {
        let shows = |page: &Arc<Snapshot>| {
            let is_word = |text: &str| text::words(text).contains(&value.to_lowercase());
            is_word(&url::path(&page.url)) || page.nodes.iter().any(|node| is_word(&node.name))
        };
        let is_public =
            self.user.as_deref() == Some(value) || self.start.as_ref().is_some_and(shows);
        self.stage.secrets.borrow_mut().add_typed(value, self.user.as_deref(), is_public)
    }

    /// Whether the code typed a password.
    pub(super) async fn run_code(&mut self, code: &str, timeout: Duration) -> Outcome<bool> {
        if code.contains("dialog") {
            self.page.leave_dialogs_to_others();
        }
        let named = |secret: &secrets::Secret| {
            (secret.origin == Origin::Placeholder)
                .then(|| (secret.key.clone(), secret.value.clone()))
        };
        let variables: Vec<_> = self.stage.secrets.borrow().iter().filter_map(named).collect();
        let verbatim = match &mut self.verbatim {
            Some(verbatim) => verbatim,
            absent => absent.insert(Verbatim::attach(
                self.stage.runner,
                self.stage.browser,
                &self.page,
                &variables,
            )?),
        };
        let runnable = crate::code::with_variables_upper_cased(code);
        let ran = verbatim.run(&runnable, self.stage.base_url, timeout).await?;
        // Typed key by key, a password is reported once for each of its beginnings.
        let is_whole = |value: &&String| {
            !value.is_empty()
                && !ran.passwords.iter().any(|other| other != *value && other.starts_with(*value))
        };
        for password in ran.passwords.iter().filter(is_whole) {
            self.register_password(password);
        }
        match ran.error {
            Some(error) => Err(Fault::Rejected(
                text::strip_ansi(&error).lines().take(4).collect::<Vec<_>>().join(" "),
            )),
            None => Ok(!ran.passwords.is_empty()),
        }
    }
}
