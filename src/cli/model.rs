//! Reads the optional model's settings, and reports its usage.

use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tenure_core::flow::url;
use tenure_core::text::{pattern, pluralize};
use tenure_core::timeouts;

use super::args::{self, ModelArguments};
use super::output::{Output, join_blocks, round_seconds};
use super::settings::{flag_or_setting, usage_error};
use crate::runtime::llm::{Model, ModelSettings, Provider};
use crate::sys::error::Result;

/// `[model]` in `tenure.toml`. It has no field for an API key, since the file is committed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ModelSection {
    name: Option<String>,
    url: Option<String>,
    provider: Option<args::Provider>,
    max_steps: Option<u64>,
    max_tokens: Option<u64>,
    max_seconds: Option<f64>,
}

/// `None` unless a model is named.
pub fn from_settings(flags: &ModelArguments, file: ModelSection) -> Result<Option<Rc<Model>>> {
    let seconds = file.max_seconds.unwrap_or(timeouts::MODEL_BUDGET.as_secs_f64());
    if !(seconds > 0.0 && seconds <= 86_400.0) {
        return Err(usage_error("the model's max-seconds must be more than 0 and at most 86400"));
    }
    let model = |provider, endpoint, name, key| {
        let (max_steps, max_tokens) =
            (file.max_steps.unwrap_or(30), file.max_tokens.unwrap_or(60_000));
        let max_time = Duration::from_secs_f64(seconds);
        Some(Rc::new(Model::new(ModelSettings {
            provider,
            endpoint,
            name,
            key,
            max_steps,
            max_tokens,
            max_time,
        })))
    };
    // It is not a setting of the file, or cloning a repository would be enough to run its command.
    if let Some(command) =
        flags.model_command.clone().filter(|it| !it.trim().is_empty() && !flags.no_model)
    {
        return Ok(model(Provider::Command, command, "command".to_owned(), None));
    }
    let Some(name) = flag_or_setting(&flags.model, file.name).filter(|_| !flags.no_model) else {
        return Ok(None);
    };
    if pattern!("(?i)latest$").is_match(&name) {
        return Err(usage_error(
            "the model's name ends in \"latest\", so it can change between runs; name one version",
        ));
    }
    let address = flag_or_setting(&flags.model_url, file.url);
    let (provider, home, variable) = match flags.model_provider.or(file.provider) {
        Some(args::Provider::Anthropic) => ANTHROPIC,
        None if name.starts_with("claude") => ANTHROPIC,
        _ => (Provider::OpenAi, "https://api.openai.com", "OPENAI_API_KEY"),
    };
    let url = address.unwrap_or(home.to_owned());
    let origin = url::origin(&url)
        .ok_or_else(|| usage_error("the model's URL must be an http or https URL"))?;
    let read = |name: &str| {
        std::env::var(name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
    };
    // A repository's tenure.toml must not be able to send a provider's key to a host of its choosing.
    let key = read("TENURE_MODEL_KEY")
        .or_else(|| read(variable).filter(|_| origin == home || url::is_local(&origin)));
    if key.is_none() && origin == home {
        return Err(usage_error(&format!(
            "the model needs a key: set {variable}, or name a local server with --model-url"
        )));
    }
    Ok(model(provider, url, name, key))
}

const ANTHROPIC: (Provider, &str, &str) =
    (Provider::Anthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY");

pub fn append_usage(mut output: Output, model: Option<&Model>) -> Output {
    let Some(usage) = model.map(Model::usage) else { return output };
    let seconds = round_seconds(usage.time.as_secs_f64());
    let line = format!(
        "The model {}: {}, {} tokens in and {} out, {seconds} s.",
        usage.model,
        pluralize(usage.steps as usize, "request"),
        usage.input_tokens,
        usage.output_tokens
    );
    output.markdown += &format!("\n{}\n", tenure_core::text::markdown::escape_inline(&line));
    let problems = usage.problems.iter().map(|problem| format!("  It gave no answer: {problem}."));
    output.text += &join_blocks(&[[line].into_iter().chain(problems).collect()]);
    output.json["model"] = json!({
        "name": usage.model,
        "requests": usage.steps,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "seconds": seconds,
        "problems": usage.problems,
    });
    output
}
