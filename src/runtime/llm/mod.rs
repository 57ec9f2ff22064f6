//! An optional language model, for cases that the matcher and the grammar cannot resolve.
//!
//! It is only asked to pick one of several things on the live page, by number. So even under
//! prompt injection, it cannot name another element, write code or type a value.

mod api;
mod prompt;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use api::ModelError;
pub use prompt::ModelQuestion;
use tenure_core::page::timeouts;

/// For one question.
const MAX_TRIES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    /// Any server with OpenAI's chat completions.
    OpenAi,
}

/// The budgets are for one command.
#[derive(Clone, Debug)]
pub struct ModelSettings {
    pub provider: Provider,
    pub url: String,
    pub name: String,
    pub key: Option<String>,
    pub max_steps: u64,
    pub max_tokens: u64,
    pub max_time: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct ModelUsage {
    pub model: String,
    /// The number of requests, including failed ones.
    pub steps: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub time: Duration,
    /// Why questions went unanswered, each reason once.
    pub problems: Vec<String>,
}

pub struct Model {
    settings: ModelSettings,
    call: RefCell<ModelUsage>,
    last_refusal: RefCell<String>,
    /// The error that makes further questions pointless, if any. The lock also serializes
    /// questions, so that parallel tests cannot exceed a budget.
    fatal_error: tokio::sync::Mutex<Option<String>>,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.settings.name)
    }
}

impl Model {
    pub fn new(settings: ModelSettings) -> Self {
        let call = ModelUsage { model: settings.name.clone(), ..ModelUsage::default() }.into();
        Self { settings, call, last_refusal: RefCell::default(), fatal_error: Default::default() }
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn usage(&self) -> ModelUsage {
        self.call.borrow().clone()
    }

    /// Why the last question got no choice, as a clause.
    pub fn last_refusal(&self) -> String {
        self.last_refusal.borrow().clone()
    }

    /// Returns the index of the chosen option. Secrets are redacted from everything that is sent.
    pub async fn choose(&self, question: ModelQuestion<'_>) -> Option<usize> {
        let answer = self.ask_with_retries(&question).await;
        self.last_refusal.replace(match &answer {
            Ok(_) => "the model declined".to_owned(),
            Err(problem) => format!("the model gave no answer: {problem}"),
        });
        let problems = &mut self.call.borrow_mut().problems;
        problems.extend(answer.clone().err().filter(|problem| !problems.contains(problem)));
        answer.ok().flatten()
    }

    async fn ask_with_retries(
        &self,
        question: &ModelQuestion<'_>,
    ) -> Result<Option<usize>, String> {
        let mut fatal = self.fatal_error.lock().await;
        if question.options.is_empty() {
            return Ok(None);
        }
        let (prompt, count) = question.to_prompt();
        // Not every server accepts a schema, so one is sent only after an invalid reply.
        let (mut last, mut highest) = (String::new(), None);
        for attempt in 1..=MAX_TRIES {
            fatal.clone().map_or(Ok(()), Err)?;
            let time_left = self.reserve_budget(&prompt)?;
            let started = Instant::now();
            let sent =
                api::send(&self.settings, prompt::SYSTEM_PROMPT, &prompt, highest, time_left).await;
            let mut pause = Duration::ZERO;
            match sent {
                Ok(reply) => {
                    let mut call = self.call.borrow_mut();
                    call.input_tokens += reply.input_tokens.unwrap_or(estimate_tokens(&prompt));
                    call.output_tokens +=
                        reply.output_tokens.unwrap_or(estimate_tokens(&reply.text));
                    if let Some(choice) = prompt::parse_choice(&reply.text, count) {
                        call.time += started.elapsed();
                        return Ok(choice.checked_sub(1));
                    }
                    last = "its reply is not one of the choices".to_owned();
                    highest = Some(count);
                }
                Err(ModelError::Transient { problem, retry_after }) => {
                    pause = retry_after.unwrap_or(timeouts::MODEL_RETRY * attempt);
                    last = problem;
                }
                Err(ModelError::Permanent(_)) if highest.take().is_some() => {}
                Err(ModelError::Permanent(problem)) => *fatal = Some(problem),
            }
            let may_pause = attempt < MAX_TRIES && started.elapsed() + pause < time_left;
            tokio::time::sleep(if may_pause { pause } else { Duration::ZERO }).await;
            self.call.borrow_mut().time += started.elapsed();
            if !may_pause {
                break;
            }
        }
        Err(fatal.clone().unwrap_or(last))
    }

    /// Counts one more request, if the budgets allow it, and returns the time that is left.
    fn reserve_budget(&self, prompt: &str) -> Result<Duration, String> {
        let (ModelSettings { max_steps, max_tokens, max_time, .. }, mut call) =
            (&self.settings, self.call.borrow_mut());
        let needed = estimate_tokens(prompt)
            + estimate_tokens(prompt::SYSTEM_PROMPT)
            + api::MAX_REPLY_TOKENS;
        let spent = match () {
            () if call.steps >= *max_steps => format!("{max_steps} steps"),
            () if call.input_tokens + call.output_tokens + needed > *max_tokens => {
                format!("{max_tokens} tokens")
            }
            () if call.time >= *max_time => format!("{} s", max_time.as_secs_f64()),
            () => {
                call.steps += 1;
                return Ok(*max_time - call.time);
            }
        };
        Err(format!("its budget of {spent} is used up"))
    }
}

/// On the high side: English takes about four bytes a token, and Japanese three.
fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}
