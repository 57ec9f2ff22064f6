//! The one comparison of today's JSON with a golden file.

use std::mem::discriminant;

use serde_json::{Map, Value, json};

/// Words for a person, which may be reworded.
const PROSE: &str = "reason reasons detail details message help next_step note notes healed \
    problems warnings what why why_unproven why_held held set_up shortDescription fullDescription";

/// Times and durations, and what depends on the machine's fonts or on the installed versions.
const UNSTEADY: &str = "time day startedAt finishedAt seconds confirming_seconds \
    layout mark jpeg confidence score playwright ruleIndex";

/// What follows from a run being verified.
const VERIFIED: &str = "by judge verdict unverified green_runs green_days runs_to_go days_to_go";

/// An ingested chain used to count as judged by its checks, although it never ran.
fn no_longer_verified(golden: &Map<String, Value>, today: &Map<String, Value>) -> bool {
    let judge = |it: &Map<String, Value>| {
        it.get("by").or(it.get("judge")).or(it.get("last_run").map(|run| &run["judge"])).cloned()
    };
    judge(golden) == Some(json!("checks")) && judge(today) == Some(json!("agent"))
}

/// How `today` departs from `golden`, a line for each place. It may have further keys.
pub fn differences(golden: &Value, today: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare(golden, today, "", false, &mut found);
    found
}

fn compare(golden: &Value, today: &Value, place: &str, types_only: bool, found: &mut Vec<String>) {
    match (golden, today) {
        (Value::Object(golden), Value::Object(today)) => {
            let is_chains_run = no_longer_verified(golden, today);
            for (key, old) in golden {
                if is_chains_run && VERIFIED.split_whitespace().any(|each| each == key) {
                    continue;
                }
                let place = format!("{place}/{key}");
                let types_only =
                    types_only || may_vary(key, old) || place.ends_with("/driver/version");
                match today.get(key) {
                    Some(new) => compare(old, new, &place, types_only, found),
                    None => found.push(format!("{place} is gone")),
                }
            }
        }
        // SARIF lists every rule, and there may be new ones.
        (Value::Array(old), Value::Array(new)) if place.ends_with("/driver/rules") => {
            for rule in old {
                let same = new.iter().find(|each| each["id"] == rule["id"]).unwrap_or(&Value::Null);
                compare(rule, same, &format!("{place}/{}", rule["id"]), types_only, found);
            }
        }
        // Sentences may be split or joined, so their number does not count.
        (Value::Array(old), Value::Array(new))
            if types_only && old.iter().all(Value::is_string) =>
        {
            if !old.is_empty() && (new.is_empty() || !new.iter().all(Value::is_string)) {
                found.push(format!("{place} was {golden}, and is {today}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(old, new, &format!("{place}/{index}"), types_only, found);
            }
        }
        _ if golden == today => {}
        // A baseline's second version has further keys, and digests for text that no test names.
        (Value::String(_), Value::String(new)) if new.starts_with("digest:") => {}
        _ if place == "/version" && *today == json!(2) => {}
        // Whether a second element is plausible depends on the ranking.
        _ if place.ends_with("/runner_up") && (golden.is_null() || today.is_null()) => {}
        _ if types_only && !golden.is_array() && discriminant(golden) == discriminant(today) => {}
        _ => found.push(format!("{place} was {golden}, and is {today}")),
    }
}

fn may_vary(key: &str, value: &Value) -> bool {
    match key {
        // In a stored run these hold its steps, and in a spec's test its refusals.
        "details" if value.is_object() => false,
        "problems" if value[0].is_object() => false,
        // A ledger's digests, which change with any word of their files.
        "files" => value.is_object(),
        // A repair describes its element in words, and a baseline by its parts.
        "element" => value.is_string(),
        // A stored repair's runner-up, with its score.
        "runner_up" => value.is_array(),
        _ => PROSE.split_whitespace().chain(UNSTEADY.split_whitespace()).any(|each| each == key),
    }
}

#[test]
fn only_new_keys_other_words_and_other_times_pass() {
    let golden = json!({
        "status": "pending", "reason": "a", "notes": ["a"], "seconds": { "matching": 1 },
        "details": { "steps": ["Back"] },
    });
    let passes_with = |key: &str, value: Value| {
        let mut today = golden.clone();
        today[key] = value;
        differences(&golden, &today).is_empty()
    };
    assert!(passes_with("new", json!(1)));
    assert!(passes_with("reason", json!("b")));
    assert!(passes_with("notes", json!(["b", "c"])));
    assert!(passes_with("seconds", json!({ "matching": 2.5 })));
    assert!(!passes_with("status", json!("written")));
    assert!(!passes_with("reason", json!(null)));
    assert!(!passes_with("notes", json!([])));
    assert!(!passes_with("seconds", json!({})));
    assert!(!passes_with("details", json!({ "steps": ["Forward"] })));
    assert!(!passes_with("details", json!({ "steps": ["Back", "Back"] })));
}
