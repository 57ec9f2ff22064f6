//! `tenure report` and `review --open`: render flows and heals as one HTML file, with no scripts or
//! requests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};
use tenure_core::history::{RunSummary, StabilityState, VerdictSource};
use tenure_core::text::{capitalize, pluralize};

use crate::store::history::History;
use crate::store::{HealLog, HealLogEntry, PendingRepair, RepairStore, Screenshot, local_folder};
use crate::sys::error::{Error, Result};
use crate::sys::files;

const TEMPLATE: &str = include_str!("../../templates/dashboard.html.jinja");
const DAYS_SHOWN: i64 = 28;
const MAX_HEALS: usize = 100;
/// The order of the flows: first those that have something to do or to look into.
const STATES: [&str; 4] = ["ready", "flaky", "ripening", "graduated"];

pub struct Dashboard {
    pub html: String,
    pub flows: usize,
    pub heals: usize,
}

pub fn render(history: &History) -> Result<Dashboard> {
    let mut flows: Vec<Value> =
        history.flows().iter().map(|name| flow_json(history, name)).collect::<Result<_>>()?;
    let rank = |flow: &Value| STATES.iter().position(|state| flow["state"] == *state);
    flows.sort_by_key(|flow| (rank(flow), flow["days_to_go"].as_u64()));
    let all = HealLog(&history.root).all()?;
    let pending = RepairStore::new(&history.root).pending()?;
    let is_pending = |heal: &HealLogEntry| pending.iter().any(|repair| repair.id == heal.repair.id);
    let heals: Vec<Value> = all
        .iter()
        .take(MAX_HEALS)
        .map(|each| heal_json(each, is_pending(each), &history.root))
        .collect();
    let html = to_html(
        json!({ "states": STATES, "flows": flows, "heals": heals, "all_heals": all.len() }),
    )?;
    Ok(Dashboard { html, flows: flows.len(), heals: all.len() })
}

/// The pending repairs alone. Returns the page's path.
pub fn write_review_page(root: &Path) -> Result<PathBuf> {
    let logged = HealLog(root).all()?;
    let to_json = |repair: PendingRepair| {
        let entry = logged.iter().find(|each| each.repair.id == repair.id);
        let time = entry.map_or_else(Timestamp::now, |each| each.time);
        let screenshots = entry.map(|each| each.screenshots.clone()).unwrap_or_default();
        heal_json(&HealLogEntry { time, repair, screenshots }, true, root)
    };
    let heals = Vec::from_iter(RepairStore::new(root).pending()?.into_iter().map(to_json));
    let html = to_html(json!({ "is_review": true, "all_heals": heals.len(), "heals": heals }))?;
    let page = local_folder(root)?.join("review.html");
    files::write(&page, html).map(|()| page)
}

fn to_html(mut context: Value) -> Result<String> {
    context["made"] = Timestamp::now().strftime("%Y-%m-%d %H:%M UTC").to_string().into();
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment
        .render_str(TEMPLATE, Serde(&context))
        .map_err(|error| Error::Usage(format!("cannot render the dashboard: {error}")))
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut all: Vec<f64> = values.collect();
    all.sort_by(f64::total_cmp);
    all.get(all.len() / 2).copied()
}

fn flow_json(history: &History, name: &str) -> Result<Value> {
    let runs = history.runs(name)?;
    let rule = &history.rule;
    let stability = history.stability(name, &runs);
    let last_day = runs.last().map_or(0, RunSummary::day);
    let shown: Vec<&RunSummary> =
        runs.iter().filter(|run| run.day() > last_day - DAYS_SHOWN).collect();
    let days: Vec<Value> =
        (last_day - DAYS_SHOWN + 1..=last_day).map(|number| day_json(number, &shown)).collect();
    let highest = |key: &str| days.iter().filter_map(|day| day[key].as_f64()).fold(0.0, f64::max);
    let mut causes: BTreeMap<&str, (usize, &RunSummary)> = BTreeMap::new();
    for run in shown.iter().filter(|run| run.counts_as_failed()) {
        let cause = run.verdict.cause.as_deref().unwrap_or_default();
        causes.insert(cause, (causes.get(cause).map_or(1, |(count, _)| count + 1), run));
    }
    let by_agent = || shown.iter().filter(|run| run.verdict.by != VerdictSource::Replay);
    let replays = shown.iter().filter(|run| run.verdict.by == VerdictSource::Replay);
    let progress = |what: &str, done: usize, wanted: u16| {
        let share = (100 * done / usize::from(wanted.max(1))).min(100);
        let share = if stability.state == StabilityState::Graduated { 100 } else { share };
        json!({ "what": what, "done": done, "wanted": wanted, "share": share })
    };
    let usual = causes.iter().max_by_key(|(_, (count, run))| (*count, run.time));
    let summary = match (stability.state, usual) {
        (StabilityState::Ripening, _) if stability.days_to_go + stability.runs_to_go > 0 => {
            let runs = pluralize(stability.runs_to_go, "run");
            format!("{} and {runs} to go", pluralize(stability.days_to_go, "day"))
        }
        (StabilityState::Flaky, Some((cause, (count, run))))
            if stability.days_to_go + stability.runs_to_go > 0 =>
        {
            format!("{}: {}, last on {}", capitalize(cause), pluralize(*count, "time"), run.date())
        }
        _ => capitalize(&stability.reason),
    };
    let excused = shown
        .iter()
        .filter_map(|run| Some(json!({ "date": run.date(), "why": run.excuse.as_ref()? })));
    Ok(json!({
        "name": name,
        "summary": summary,
        "next": stability.next_command(name, &runs),
        "days_to_go": stability.days_to_go,
        "excused": Vec::from_iter(excused),
        "goal": runs.last().map(|run| history.goal(name, run)).transpose()?.flatten(),
        "state": stability.state.as_str(),
        "reason": capitalize(&stability.reason),
        "progress": [
            progress("green days", stability.green_days, rule.days),
            progress("green runs", stability.green_runs, rule.runs),
        ],
        "charts": [
            { "title": "Steps", "key": "steps", "unit": "", "highest": highest("steps") },
            { "title": "Duration", "key": "seconds", "unit": " s", "highest": highest("seconds") },
        ],
        "days": days,
        "causes": causes.iter().map(|(cause, (count, run))| json!({ "cause": cause, "count": count, "id": run.id, "date": run.date(), "detail": run.verdict.detail })).collect::<Vec<_>>(),
        "agent_seconds": median(by_agent().filter_map(|run| run.seconds)),
        "agent_tokens": median(by_agent().filter_map(|run| Some(run.tokens? as f64))).map(|tokens| tokens as u64),
        "replay_seconds": median(replays.filter_map(|run| run.seconds)),
        "script_seconds": history.test_timing(name)?.map(|script| script.seconds),
    }))
}

fn day_json(number: i64, all: &[&RunSummary]) -> Value {
    let runs = || all.iter().filter(move |run| run.day() == number);
    let passed = || runs().filter(|run| run.verdict.passed);
    json!({
        "date": Timestamp::from_second(number * 86_400).unwrap_or_default().strftime("%b %-d").to_string(),
        "runs": runs().count(),
        "green": passed().filter(|run| run.verdict.is_verified()).count(),
        "claimed": passed().filter(|run| !run.verdict.is_verified()).count(),
        "failed": runs().filter(|run| run.counts_as_failed()).count(),
        "excused": runs().filter(|run| run.excuse.is_some()).count(),
        "steps": median(runs().filter_map(|run| Some(run.steps? as f64))).map(|steps| steps as u64),
        "seconds": median(runs().filter_map(|run| run.seconds)),
    })
}

fn heal_json(heal: &HealLogEntry, is_pending: bool, root: &Path) -> Value {
    let repair = &heal.repair;
    let is_written = repair.edits.iter().all(|edit| {
        files::read_text(&root.join(&edit.file)).is_ok_and(|text| text.contains(&edit.new))
    });
    let status = if RepairStore::new(root).rejection_path(&repair.id).exists() {
        "rejected"
    } else if is_pending {
        "pending"
    } else if is_written {
        "written"
    } else {
        "superseded"
    };
    let screenshot = |screenshot: &Option<Screenshot>| {
        let Screenshot { jpeg, mark } = screenshot.as_ref()?;
        let is_base64 = jpeg.bytes().all(|c| c.is_ascii_alphanumeric() || b"+/=".contains(&c));
        is_base64.then(|| json!({ "jpeg": jpeg, "mark": mark }))
    };
    json!({
        "place": format!("{}:{}", repair.file, repair.line),
        "date": heal.time.strftime("%Y-%m-%d").to_string(),
        "status": status,
        "old": repair.old,
        "new": repair.new,
        "reason": format!("{}: {}", capitalize(&repair.element), repair.reason),
        "doubt": repair.doubt,
        "id": repair.id,
        "held": repair.held.as_ref().filter(|why| **why != repair.reason),
        "alternatives": Vec::from_iter(repair.alternatives.iter().map(|it| json!({ "element": it.element, "locator": it.locator, "has_edit": !it.edits.is_empty() }))),
        "pictures": [
            { "caption": "Before: where the locator broke, with the element found", "picture": screenshot(&heal.screenshots[0]) },
            { "caption": "After: the page once the repaired step had run", "picture": screenshot(&heal.screenshots[1]) },
        ],
    })
}
