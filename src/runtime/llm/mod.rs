//! An optional language model, for what the matcher and the grammar decline.
//!
//! It is only ever asked to pick one of several things that are on the live page, by its number.
//! So whatever a page tells it, it can name no other element, write no code and type no value.

mod prompt;
mod wire;

use std::cell::RefCell;
use std::time::{Duration, Instant};

pub use prompt::Question;
use wire::Trouble;

/// For one question.
const MOST_TRIES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    /// Any server with OpenAI's chat completions.
    OpenAi,
}

/// The budgets are for one command.
#[derive(Clone, Debug)]
pub struct Settings {
    pub provider: Provider,
    pub url: String,
    pub name: String,
    pub key: Option<String>,
    pub max_steps: u64,
    pub max_tokens: u64,
    pub max_time: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub model: String,
    /// Requests, failed ones too.
    pub steps: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub time: Duration,
    /// Why questions went unanswered, each reason once.
    pub problems: Vec<String>,
}

pub struct Model {
    settings: Settings,
    usage: RefCell<Usage>,
    last_refusal: RefCell<String>,
    /// One question at a time, so that parallel tests cannot overdraw a budget. It holds the
    /// error that makes further ones pointless.
    turn: tokio::sync::Mutex<Option<String>>,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.settings.name)
    }
}

impl Model {
    pub fn new(settings: Settings) -> Self {
        let usage = Usage { model: settings.name.clone(), ..Usage::default() }.into();
        Self { settings, usage, last_refusal: RefCell::default(), turn: Default::default() }
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn usage(&self) -> Usage {
        self.usage.borrow().clone()
    }

    /// Why the last question got no choice, as a clause.
    pub fn last_refusal(&self) -> String {
        self.last_refusal.borrow().clone()
    }

    /// The index of an option. `scrub` takes the secrets out of all that is sent.
    pub async fn choose(
        &self,
        question: Question<'_>,
        scrub: &dyn Fn(&str) -> String,
    ) -> Option<usize> {
        let answer = self.answer(&question, scrub).await;
        self.last_refusal.replace(match &answer {
            Ok(_) => "the model declined".to_owned(),
            Err(problem) => format!("the model gave no answer: {problem}"),
        });
        let problems = &mut self.usage.borrow_mut().problems;
        problems.extend(answer.clone().err().filter(|problem| !problems.contains(problem)));
        answer.ok().flatten()
    }

    async fn answer(
        &self,
        question: &Question<'_>,
        scrub: &dyn Fn(&str) -> String,
    ) -> Result<Option<usize>, String> {
        let mut fatal = self.turn.lock().await;
        if question.options.is_empty() {
            return Ok(None);
        }
        let (prompt, count) = question.prompt(scrub);
        // Not every server takes a schema, so one is sent only after a reply that needed it.
        let (mut last, mut highest) = (String::new(), None);
        for attempt in 1..=MOST_TRIES {
            fatal.clone().map_or(Ok(()), Err)?;
            let time_left = self.reserve(&prompt)?;
            let started = Instant::now();
            let sent =
                wire::send(&self.settings, prompt::SYSTEM, &prompt, highest, time_left).await;
            let mut pause = Duration::ZERO;
            match sent {
                Ok(reply) => {
                    let mut usage = self.usage.borrow_mut();
                    usage.input_tokens += reply.input_tokens.unwrap_or(estimate(&prompt));
                    usage.output_tokens += reply.output_tokens.unwrap_or(estimate(&reply.text));
                    if let Some(choice) = prompt::choice(&reply.text, count) {
                        usage.time += started.elapsed();
                        return Ok(choice.checked_sub(1));
                    }
                    last = "its reply is not one of the choices".to_owned();
                    highest = Some(count);
                }
                Err(Trouble::Passing { problem, retry_after }) => {
                    pause = retry_after.unwrap_or(Duration::from_millis(500) * attempt);
                    last = problem;
                }
                Err(Trouble::Lasting(_)) if highest.take().is_some() => {}
                Err(Trouble::Lasting(problem)) => *fatal = Some(scrub(&problem)),
            }
            let may_pause = attempt < MOST_TRIES && started.elapsed() + pause < time_left;
            tokio::time::sleep(if may_pause { pause } else { Duration::ZERO }).await;
            self.usage.borrow_mut().time += started.elapsed();
            if !may_pause {
                break;
            }
        }
        Err(fatal.clone().unwrap_or(scrub(&last)))
    }

    /// Counts one more request, if the budgets allow it, and returns the time that is left.
    fn reserve(&self, prompt: &str) -> Result<Duration, String> {
        let (Settings { max_steps, max_tokens, max_time, .. }, mut usage) =
            (&self.settings, self.usage.borrow_mut());
        let needed = estimate(prompt) + estimate(prompt::SYSTEM) + wire::LONGEST_REPLY;
        let spent = match () {
            () if usage.steps >= *max_steps => format!("{max_steps} steps"),
            () if usage.input_tokens + usage.output_tokens + needed > *max_tokens => {
                format!("{max_tokens} tokens")
            }
            () if usage.time >= *max_time => format!("{} s", max_time.as_secs_f64()),
            () => {
                usage.steps += 1;
                return Ok(*max_time - usage.time);
            }
        };
        Err(format!("its budget of {spent} is used up"))
    }
}

/// On the high side: English takes about four bytes a token, and Japanese three.
fn estimate(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}
