//! `tenure doctor`.

use std::path::Path;

use serde_json::json;

use super::arguments::DoctorArguments;
use super::output::{Output, join};
use super::settings;
use crate::commands::doctor::{self, Health, Verdict};
use crate::runtime::project::{Project, RunnerArguments};
use crate::sys::error::Result;

pub async fn run(flags: &DoctorArguments, folder: &Path) -> Result<Output> {
    let runner = RunnerArguments::parse(&flags.playwright);
    let project = Project::find_existing(folder, runner.config.as_deref())?;
    let file = settings::verify(&project.root, folder).map(|has_one| {
        if has_one { "tenure.toml" } else { "no tenure.toml, so the defaults" }.to_owned()
    });
    let mut all = vec![Verdict::of("settings", file)];
    all.extend(doctor::examine(&project, &runner).await);
    let word = |health| match health {
        Health::Fine => "ok",
        Health::Doubtful => "warning",
        Health::Broken => "error",
    };
    let lines = all.iter().flat_map(|each| {
        let next = each.next_step.iter().map(|step| format!("{:21}{step}", ""));
        [format!("{:8}{:13}{}", word(each.health), each.subject, each.detail)]
            .into_iter()
            .chain(next)
    });
    let checks = all.iter().map(|each| json!({ "subject": each.subject, "status": word(each.health), "detail": each.detail, "next_step": each.next_step }));
    Ok(Output {
        text: join(&[lines.collect()]),
        json: json!({ "checks": checks.collect::<Vec<_>>() }),
        code: u8::from(all.iter().any(|each| each.health == Health::Broken)),
        ..Output::default()
    })
}
