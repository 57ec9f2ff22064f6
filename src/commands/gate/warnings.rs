//! Warnings about what makes a verdict less reliable. They never change the verdict.

use tenure_core::text::{pattern, quoted};

use super::agent::AgentUsage;
use super::config::{GateConfig, GateOracle};

/// A name with a date, a build number or a digest always means the same model.
fn is_pinned(model: &str) -> bool {
    pattern!(r"\d{4}-?\d\d-?\d\d|[-@]\d{3,4}$|[0-9a-f]{12}").is_match(model)
        && !model.contains("latest")
}

fn is_weak_claim(claim: &str) -> bool {
    pattern!(r"(?i)^\W*((there (is|are) )?(no|without)[ _-]*(\w+[ _-])?(errors?|exceptions?|crash(es)?|failures?)|nothing (fails|breaks)|(the )?page[ _-]*(is )?load(s|ed)|it works|looks (good|fine|ok))\b").is_match(claim)
}

pub fn config_warnings(config: &GateConfig) -> Vec<String> {
    let mut all = Vec::new();
    all.extend(config.model.iter().filter(|model| !is_pinned(model)).map(|model| {
        format!(
            "the model {} is not pinned to a dated version, so it can change between runs",
            quoted(model)
        )
    }));
    let is_weak = match &config.oracle {
        GateOracle::Command(command) => command.required_checks.iter().all(|id| is_weak_claim(id)),
        GateOracle::Browser(_) => false,
    };
    let says_little = config.goal.as_ref().is_some_and(|goal| {
        goal.success
            .lines()
            .filter(|line| !line.trim().is_empty())
            .all(|line| is_weak_claim(line) && !line.contains('"'))
    });
    all.extend((is_weak || says_little).then(|| "an oracle such as \"no error\" also holds when nothing happened; name what only success shows".to_owned()));
    if let GateOracle::Browser(own) = &config.oracle {
        all.extend(own.expect.iter().all(|condition| condition.url.is_some()).then(|| {
            "the oracle expects only a URL, which it opens itself; also expect a text or a role"
                .to_owned()
        }));
    }
    all.extend(
        config
            .goal
            .iter()
            .filter(|goal| goal.negative.is_empty())
            .map(|_| "the goal has no NEGATIVE part, so nothing is ruled out".to_owned()),
    );
    all
}

pub fn usage_warnings(config: &GateConfig, call: &AgentUsage) -> Vec<String> {
    let model = match (&config.model, &call.model) {
        (Some(asked), Some(served)) if asked != served => {
            Some(format!("the model {} was served, and not {}", quoted(served), quoted(asked)))
        }
        (None, Some(served)) => {
            Some(format!("the config pins no model; {} was served", quoted(served)))
        }
        _ => None,
    };
    let is_uncounted = config.max_tokens.is_some() && call.tokens.is_none();
    model
        .into_iter()
        .chain(is_uncounted.then(|| {
            "the run does not report its tokens, so their budget was not checked".to_owned()
        }))
        .collect()
}
