//! An optional language model, for cases that the matcher and the grammar cannot resolve.
//!
//! It is only asked to pick one of several things on the live page, by number. So even under
//! prompt injection, it cannot name another element, write code or type a value.

mod api;
mod command;
mod prompt;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use api::{Allowance, ModelError, REPLY_TOKENS, estimate_tokens};
pub use prompt::ModelQuestion;
use prompt::SYSTEM_PROMPT;
use tenure_core::timeouts;

/// For one question.
const MAX_TRIES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    /// Any server with OpenAI's chat completions.
    OpenAi,
    /// A shell command.
    Command,
}

/// The budgets are for one command.
#[derive(Clone, Debug)]
pub struct ModelSettings {
    pub provider: Provider,
    /// The API's address, or the command.
    pub endpoint: String,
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
    usage: RefCell<ModelUsage>,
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
        let usage = ModelUsage { model: settings.name.clone(), ..ModelUsage::default() }.into();
        Self { settings, usage, last_refusal: RefCell::default(), fatal_error: Default::default() }
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn usage(&self) -> ModelUsage {
        self.usage.borrow().clone()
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
        let problems = &mut self.usage.borrow_mut().problems;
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
        let mut max_choice = None;
        let mut problem = String::new();
        for attempt in 1..=MAX_TRIES {
            if fatal.is_some() {
                break;
            }
            let allowance = self.reserve_budget(&prompt)?;
            let started = Instant::now();
            let mut pause = Duration::ZERO;
            let reply = match self.settings.provider {
                Provider::Command => {
                    command::ask(&self.settings.endpoint, &prompt, allowance.time).await
                }
                _ => api::send(&self.settings, &prompt, max_choice, allowance).await,
            };
            match reply {
                Ok(reply) => {
                    let mut usage = self.usage.borrow_mut();
                    usage.input_tokens += reply.input_tokens;
                    usage.output_tokens += reply.output_tokens;
                    if let Some(choice) = prompt::parse_choice(&reply.text, count) {
                        usage.time += started.elapsed();
                        return Ok(choice.checked_sub(1));
                    }
                    if reply.is_cut {
                        *fatal = Some(format!(
                            "its reply was cut off at {} tokens; choose a model that reasons less",
                            allowance.reply_tokens
                        ));
                    }
                    problem = "its reply is not one of the choices".to_owned();
                    max_choice = Some(count);
                }
                Err(ModelError::Transient(why, retry_after)) => {
                    pause = retry_after.unwrap_or(timeouts::MODEL_RETRY * attempt);
                    problem = why;
                }
                Err(ModelError::Permanent(_)) if max_choice.take().is_some() => {}
                Err(ModelError::Permanent(why)) => *fatal = Some(why),
            }
            let may_retry = attempt < MAX_TRIES && started.elapsed() + pause < allowance.time;
            tokio::time::sleep(if may_retry { pause } else { Duration::ZERO }).await;
            self.usage.borrow_mut().time += started.elapsed();
            if !may_retry {
                break;
            }
        }
        Err(fatal.clone().unwrap_or(problem))
    }

    /// Counts one more request, if the budgets allow it, and returns what it may use.
    fn reserve_budget(&self, prompt: &str) -> Result<Allowance, String> {
        let ModelSettings { max_steps, max_tokens, max_time, .. } = self.settings;
        let mut usage = self.usage.borrow_mut();
        let needed = estimate_tokens(prompt) + estimate_tokens(SYSTEM_PROMPT);
        let tokens_left =
            max_tokens.saturating_sub(usage.input_tokens + usage.output_tokens + needed);
        let budget = if usage.steps >= max_steps {
            format!("{max_steps} steps")
        } else if tokens_left < *REPLY_TOKENS.start() {
            format!("{max_tokens} tokens")
        } else if usage.time >= max_time {
            format!("{} s", max_time.as_secs_f64())
        } else {
            usage.steps += 1;
            return Ok(Allowance {
                time: max_time - usage.time,
                reply_tokens: tokens_left.min(*REPLY_TOKENS.end()),
            });
        };
        Err(format!("its budget of {budget} is used up"))
    }
}
