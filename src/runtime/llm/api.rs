//! Sends one request to Anthropic's Messages API or to an OpenAI-compatible chat completions API.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::{Value, json};
use tenure_core::flow::url;
use tenure_core::text;

use super::prompt::SYSTEM_PROMPT;
use super::{ModelSettings, Provider};
use crate::sys::http;

/// The answer takes only a few tokens, but some models reason first. They get what the budget has
/// left, within this range.
pub const REPLY_TOKENS: RangeInclusive<u64> = 512..=4096;
const MAX_BYTES: u64 = 1 << 20;

pub struct ModelReply {
    pub text: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// It reached the limit on its tokens.
    pub is_cut: bool,
}

/// What one request may use.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub time: Duration,
    pub reply_tokens: u64,
}

pub enum ModelError {
    /// A retry may succeed, after the delay that the server asks for.
    Transient(String, Option<Duration>),
    Permanent(String),
}

/// On the high side: English takes about four bytes a token, and Japanese three.
pub fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}

/// With `max_choice`, an OpenAI-compatible server gets a schema that limits the reply.
pub async fn send(
    settings: &ModelSettings,
    prompt: &str,
    max_choice: Option<usize>,
    allowance: Allowance,
) -> Result<ModelReply, ModelError> {
    let body = request_body(settings, prompt, max_choice, allowance.reply_tokens);
    let settings = settings.clone();
    let sent = http::run_on_thread(move || match post(&settings, &body, allowance.time) {
        // A gateway may stand in front of such a model.
        Err(ModelError::Permanent(why))
            if why.contains("temperature") || why.contains("max_completion_tokens") =>
        {
            post(&settings, &for_reasoning_model(body), allowance.time)
        }
        reply => reply,
    })
    .await;
    let json = sent.ok_or(ModelError::Permanent("the request was lost".to_owned()))??;
    let blocks = json["content"].as_array().into_iter().flatten().map(|block| &block["text"]);
    let texts = blocks.chain([&json["choices"][0]["message"]["content"]]);
    let text: String = texts.filter_map(Value::as_str).collect();
    let tokens = |keys: [&str; 2], text: &str| {
        let count = keys.iter().find_map(|key| json["usage"][key].as_u64());
        count.map_or(estimate_tokens(text), |count| count.min(u32::MAX.into()))
    };
    let input_tokens = tokens(["input_tokens", "prompt_tokens"], prompt);
    let output_tokens = tokens(["output_tokens", "completion_tokens"], &text);
    let is_cut =
        json["stop_reason"] == "max_tokens" || json["choices"][0]["finish_reason"] == "length";
    Ok(ModelReply { text, input_tokens, output_tokens, is_cut })
}

fn request_body(
    settings: &ModelSettings,
    prompt: &str,
    max_choice: Option<usize>,
    max_tokens: u64,
) -> Value {
    let ModelSettings { provider, name, endpoint, .. } = settings;
    let user = json!({ "role": "user", "content": prompt });
    if *provider == Provider::Anthropic {
        return json!({ "model": name, "max_tokens": max_tokens, "system": SYSTEM_PROMPT, "messages": [user] });
    }
    let system = json!({ "role": "system", "content": SYSTEM_PROMPT });
    let mut body = json!({ "model": name, "messages": [system, user], "max_tokens": max_tokens, "temperature": 0 });
    if url::origin(endpoint).as_deref() == Some("https://api.openai.com") {
        body = for_reasoning_model(body);
    }
    if let Some(max) = max_choice {
        let schema = json!({
            "type": "object",
            "properties": { "choice": { "type": "integer", "enum": Vec::from_iter(0..=max) } },
            "required": ["choice"],
            "additionalProperties": false,
        });
        let schema = json!({ "name": "choice", "strict": true, "schema": schema });
        body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
    }
    body
}

/// OpenAI's reasoning models refuse a temperature and the older name of the limit, which is the only
/// one that some other servers know.
fn for_reasoning_model(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.remove("temperature");
        let limit = fields.remove("max_tokens");
        fields.extend(limit.map(|limit| ("max_completion_tokens".to_owned(), limit)));
    }
    body
}

fn post(settings: &ModelSettings, body: &Value, limit: Duration) -> Result<Value, ModelError> {
    let agent = http::agent(&settings.endpoint, limit);
    let base = settings.endpoint.trim_end_matches('/');
    let (path, header, scheme) = match settings.provider {
        Provider::Anthropic => ("/messages", "x-api-key", ""),
        _ => ("/chat/completions", "authorization", "Bearer "),
    };
    let version = if url::path(base) == "/" { "/v1" } else { "" };
    let address = format!("{}{version}{path}", base.trim_end_matches(path));
    let mut request = agent.post(address).content_type("application/json");
    if settings.provider == Provider::Anthropic {
        request = request.header("anthropic-version", "2023-06-01");
    }
    if let Some(key) = &settings.key {
        request = request.header(header, format!("{scheme}{key}"));
    }
    let origin = url::origin(base).unwrap_or_default();
    let mut response = request.send(body.to_string()).map_err(|error| {
        ModelError::Permanent(match error {
            ureq::Error::Timeout(_) => format!("{origin} did not answer within the time budget"),
            other => format!("{origin} is not reachable: {other}"),
        })
    })?;
    let text = response.body_mut().with_config().limit(MAX_BYTES).read_to_string();
    let json: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    let status = response.status().as_u16();
    if status == 200 {
        return Ok(json);
    }
    let message = json["error"]["message"].as_str().unwrap_or_default();
    let message = settings.key.as_ref().map_or(message.into(), |key| message.replace(key, "***"));
    let message = text::excerpt(&message, 200);
    let problem = text::normalize(&format!("{origin} answered {status} {message}"));
    if !matches!(status, 408 | 429 | 500..) {
        return Err(ModelError::Permanent(problem));
    }
    let retry_after = response.headers().get("retry-after");
    let seconds = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
    let delay = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Err(ModelError::Transient(problem, delay))
}
