//! Sends one request to Anthropic's Messages API or to an OpenAI-compatible chat completions API.

use std::time::Duration;

use serde_json::{Value, json};
use tenure_core::flow::url;
use tenure_core::text;

use super::{ModelSettings, Provider};
use crate::sys::http;

/// The answer takes only a few tokens, but some models reason first.
pub const MAX_REPLY_TOKENS: u64 = 512;
const MAX_BYTES: u64 = 1 << 20;

pub struct ModelReply {
    pub text: String,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

pub enum ModelError {
    /// A retry may succeed.
    Transient {
        problem: String,
        retry_after: Option<Duration>,
    },
    Permanent(String),
}

/// With `highest`, an OpenAI-compatible server gets a schema that limits the choice to that number.
pub async fn send(
    settings: &ModelSettings,
    system: &str,
    prompt: &str,
    highest: Option<usize>,
    limit: Duration,
) -> Result<ModelReply, ModelError> {
    let (settings, mut body) = (settings.clone(), request_body(settings, system, prompt));
    if let Some(highest) = highest.filter(|_| settings.provider == Provider::OpenAi) {
        body["response_format"] = response_format(highest);
    }
    let answered = http::run_on_thread(move || send_blocking(&settings, &body, limit)).await;
    answered.unwrap_or_else(|| Err(ModelError::Permanent("the request was lost".to_owned())))
}

fn request_body(
    ModelSettings { provider, name, url, .. }: &ModelSettings,
    system: &str,
    prompt: &str,
) -> Value {
    let user = json!({ "role": "user", "content": prompt });
    if *provider == Provider::Anthropic {
        return json!({ "model": name, "max_tokens": MAX_REPLY_TOKENS, "system": system, "messages": [user] });
    }
    let mut body =
        json!({ "model": name, "messages": [{ "role": "system", "content": system }, user] });
    // OpenAI's reasoning models refuse a temperature and the older name of the limit, which is the
    // only one that some other servers know.
    if url::origin(url).as_deref() == Some("https://api.openai.com") {
        body["max_completion_tokens"] = MAX_REPLY_TOKENS.into();
    } else {
        (body["max_tokens"], body["temperature"]) = (MAX_REPLY_TOKENS.into(), 0.into());
    }
    body
}

fn response_format(highest: usize) -> Value {
    let schema = json!({
        "type": "object",
        "properties": { "choice": { "type": "integer", "enum": Vec::from_iter(0..=highest) } },
        "required": ["choice"],
        "additionalProperties": false,
    });
    json!({ "type": "json_schema", "json_schema": { "name": "choice", "strict": true, "schema": schema } })
}

fn send_blocking(
    settings: &ModelSettings,
    body: &Value,
    limit: Duration,
) -> Result<ModelReply, ModelError> {
    let agent = http::agent(&settings.url, limit);
    let base = settings.url.trim_end_matches('/');
    let (path, header, scheme) = match settings.provider {
        Provider::Anthropic => ("/messages", "x-api-key", ""),
        Provider::OpenAi => ("/chat/completions", "authorization", "Bearer "),
    };
    let version = if url::path(base) == "/" { "/v1" } else { "" };
    let mut request = agent
        .post(format!("{}{version}{path}", base.trim_end_matches(path)))
        .content_type("application/json");
    if settings.provider == Provider::Anthropic {
        request = request.header("anthropic-version", "2023-06-01");
    }
    if let Some(key) = &settings.key {
        request = request.header(header, format!("{scheme}{key}"));
    }
    let origin = url::origin(base).unwrap_or_default();
    let unreachable = |error| match error {
        ureq::Error::Timeout(_) => {
            ModelError::Permanent(format!("{origin} did not answer within the time budget"))
        }
        other => ModelError::Permanent(format!("{origin} is not reachable: {other}")),
    };
    let mut response = request.send(body.to_string()).map_err(unreachable)?;
    let seconds =
        response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
    let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let text =
        response.body_mut().with_config().limit(MAX_BYTES).read_to_string().unwrap_or_default();
    let (status, document) =
        (response.status().as_u16(), serde_json::from_str::<Value>(&text).unwrap_or_default());
    if status != 200 {
        let message = document["error"]["message"].as_str().unwrap_or_default();
        let message =
            settings.key.iter().fold(message.to_owned(), |text, key| text.replace(key, "***"));
        let problem = text::normalize(&format!(
            "{origin} answered {status} {}",
            text::excerpt(&message, 200)
        ));
        return Err(if matches!(status, 408 | 429 | 500..) {
            ModelError::Transient { problem, retry_after }
        } else {
            ModelError::Permanent(problem)
        });
    }
    let (usage, blocks) =
        (&document["usage"], document["content"].as_array().into_iter().flatten());
    let count = |names: [&str; 2]| {
        names.iter().find_map(|name| usage[name].as_u64()).map(|count| count.min(u32::MAX.into()))
    };
    Ok(ModelReply {
        text: blocks
            .map(|block| &block["text"])
            .chain([&document["choices"][0]["message"]["content"]])
            .filter_map(Value::as_str)
            .collect(),
        input_tokens: count(["input_tokens", "prompt_tokens"]),
        output_tokens: count(["output_tokens", "completion_tokens"]),
    })
}
