//! `tenure doctor`: prints the result of each setup check.

use std::path::Path;

use serde_json::json;

use super::args::DoctorArguments;
use super::output::{Output, join_blocks};
use super::settings;
use crate::commands::doctor::{self, DoctorCheck, Health};
use crate::runtime::project::{Project, RunnerArguments};
use crate::sys::error::Result;

pub async fn run(flags: &DoctorArguments, folder: &Path) -> Result<Output> {
    let runner = RunnerArguments::parse(&flags.playwright);
    let project = Project::find_existing(folder, runner.config.as_deref())?;
    let file = settings::validate_file(&project.root, folder).map(|has_one| {
        if has_one { "tenure.toml" } else { "no tenure.toml; using the defaults" }.to_owned()
    });
    let mut all = vec![DoctorCheck::from_result("settings", file)];
    all.extend(doctor::run_checks(&project, &runner).await);
    let word = |health| match health {
        Health::Ok => "ok",
        Health::Warning => "warning",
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
        text: join_blocks(&[lines.collect()]),
        json: json!({ "checks": checks.collect::<Vec<_>>() }),
        exit_code: u8::from(all.iter().any(|each| each.health == Health::Broken)),
        ..Output::default()
    })
}
