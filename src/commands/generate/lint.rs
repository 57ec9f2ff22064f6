//! `generate --lint`: reads each line of a spec, with no browser.

use std::collections::BTreeMap;
use std::path::Path;

use tenure_core::flow::{Action, ElementAction, Op, Target};
use tenure_core::secrets::{self, Secrets, secrets_in_prose};
use tenure_core::sentence::manual;
use tenure_core::text::{self, pattern};

use crate::formats::spec::{Spec, waits};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::secrets::remember_password;

pub struct LineReading {
    pub line: usize,
    pub text: String,
    /// Its steps, in words.
    pub steps: Vec<String>,
    /// If it cannot be read, the nearest sentence that can.
    pub nearest: Option<String>,
}

pub fn lint(path: &Path) -> Result<Vec<LineReading>> {
    let spec = Spec::parse(path, &files::read_text(path)?)?;
    let waits = waits::load_near(path)?;
    let mut all = BTreeMap::new();
    for scenario in &spec.scenarios {
        let plan = spec.plan(scenario, &waits, &Secrets::default());
        let passwords = plan.unclear.iter().flat_map(|each| secrets_in_prose(&each.text));
        passwords.filter(|it| !it.starts_with('$')).for_each(remember_password);
        for (item, _) in
            scenario.steps.iter().flat_map(|step| step.items()).filter(|it| it.0.text != "-")
        {
            let own = plan.flow.steps.iter().filter(|step| step.call == item.line);
            let mut steps = Vec::from_iter(own.filter_map(|step| describe(&step.op)));
            steps.extend(
                plan.no_error_alert
                    .contains(&item.line)
                    .then(|| "An error alert is not shown".to_owned()),
            );
            steps.extend(
                plan.optional_lines
                    .contains(&item.line)
                    .then(|| "Click it whenever it appears".to_owned()),
            );
            let unclear = plan.unclear.iter().find(|it| {
                it.line == item.line
                    && (it.text == item.text
                        || !scenario
                            .steps
                            .iter()
                            .any(|step| step.items().any(|other| other.0.text == it.text)))
            });
            let nearest = unclear.map(|it| manual::nearest(&it.text, it.is_expectation));
            let text = unclear.map_or(&item.text, |it| &it.text).clone();
            all.insert(
                (item.line, item.text.clone()),
                LineReading { line: item.line, text, steps, nearest },
            );
        }
    }
    Ok(all.into_values().collect())
}

fn describe(op: &Op) -> Option<String> {
    let element = |target: &Target| {
        target.mention.as_ref().map_or_else(|| target.describe(), |mention| mention.explain())
    };
    let words = match op {
        Op::Act(action @ Action::On(field, gesture)) => {
            let value = match gesture {
                ElementAction::Fill(text) | ElementAction::Type(text) => {
                    let is_secret = secrets::is_password_label(&field.describe())
                        && !text.contains("<secret>")
                        && !text.is_empty();
                    is_secret.then(|| remember_password(text));
                    format!(": {}", text::quoted(if is_secret { "***" } else { text }))
                }
                ElementAction::Press(key) => format!(": {key}"),
                ElementAction::Select(choices) => choices
                    .iter()
                    .map(|it| {
                        format!(": {}", it.text().map_or("by position".to_owned(), text::quoted))
                    })
                    .collect(),
                _ => String::new(),
            };
            action.summary(element) + &value
        }
        Op::Act(Action::Press(key)) => format!("Press {key}"),
        Op::Act(action) => action.summary(element),
        Op::Expect(check) | Op::Await(check) => format!("Check: {}", check.sentence(element)),
        Op::Sleep(_) => "Wait for the page".to_owned(),
        Op::Answer(answer) | Op::Prepare { answer, .. } => {
            format!("{} the dialog", if answer.accept { "Accept" } else { "Dismiss" })
        }
        Op::Choose(paths) => format!("Choose {}", paths.join(", ")),
        Op::Unclear { .. } => return None,
    };
    Some(pattern!(r#""?<secret>(\w+)</secret>"?"#).replace_all(&words, "$$$1").into_owned())
}
