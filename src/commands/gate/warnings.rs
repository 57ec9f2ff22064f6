//! Warnings about what makes a verdict less reliable. They never change the verdict.

use tenure_core::text::lexicon::WEAK_CLAIM;
use tenure_core::text::{pattern, quoted};

use super::agent::AgentUsage;
use super::config::{GateConfig, GateOracle};

/// A name with a date, a build number or a digest always means the same model.
fn is_pinned(model: &str) -> bool {
    pattern!(r"\d{4}-?\d\d-?\d\d|[-@]\d{3,4}$|[0-9a-f]{12}").is_match(model)
        && !model.contains("latest")
}

fn is_weak_claim(claim: &str) -> bool {
    pattern!(&format!(r"(?i)^\W*{WEAK_CLAIM}\b")).is_match(claim)
}

pub fn config_warnings(config: &GateConfig) -> Vec<String> {
    let mut all = Vec::new();
    if let Some(model) = config.model.as_deref().filter(|model| !is_pinned(model)).map(quoted) {
        all.push(format!(
            "the model {model} is not pinned to a dated version, so it can change between runs"
        ));
    }
    let has_weak_goal = config.goal.as_ref().is_some_and(|goal| {
        let mut lines = goal.success.lines().filter(|line| !line.trim().is_empty());
        lines.all(|line| is_weak_claim(line) && !line.contains('"'))
    });
    let (has_weak_checks, expects_only_urls) = match &config.oracle {
        GateOracle::Command(run) => (run.required_checks.iter().all(|id| is_weak_claim(id)), false),
        GateOracle::Browser(page) => (false, page.expect.iter().all(|each| each.url.is_some())),
    };
    if has_weak_checks || has_weak_goal {
        all.push("an oracle such as \"no error\" also holds when nothing happened; name what only success shows".into());
    }
    if expects_only_urls {
        all.push(
            "the oracle expects only a URL, which it opens itself; also expect a text or a role"
                .into(),
        );
    }
    if config.goal.as_ref().is_some_and(|goal| goal.negative.is_empty()) {
        all.push("the goal has no NEGATIVE part, so nothing is ruled out".into());
    }
    all
}

pub fn usage_warnings(config: &GateConfig, usage: &AgentUsage) -> Vec<String> {
    let mut all = Vec::new();
    if let Some(served) = usage.model.as_deref().map(quoted)
        && config.model != usage.model
    {
        all.push(match &config.model {
            Some(asked) => format!("the model {served} was served, and not {}", quoted(asked)),
            None => format!("the config pins no model; {served} was served"),
        });
    }
    if config.max_tokens.is_some() && usage.tokens.is_none() {
        all.push("the run does not report its tokens, so their budget was not checked".into());
    }
    all
}
