//! `tenure doctor`: prints the result of each setup check.

use std::path::Path;

use serde_json::json;

use super::args::DoctorArguments;
use super::output::Output;
use super::settings;
use crate::commands::doctor::{self, DoctorCheck, Health};
use crate::runtime::environment::Project;
use crate::runtime::playwright::RunnerArguments;
use crate::sys::error::Result;

pub async fn run(flags: &DoctorArguments, folder: &Path) -> Result<Output> {
    let runner = RunnerArguments::parse(&flags.playwright);
    let project = Project::find_existing(folder, runner.config.as_deref())?;
    let file = settings::validate_file(&project.root, folder).map(|has_one| {
        if has_one { "tenure.toml" } else { "no tenure.toml; using the defaults" }.to_owned()
    });
    let mut all = vec![DoctorCheck::from_result("settings", file)];
    all.extend(doctor::run_checks(&project, &runner).await);
    let mut lines = Vec::new();
    let mut checks = Vec::new();
    for DoctorCheck { subject, health, detail, next_step } in &all {
        let status = match health {
            Health::Ok => "ok",
            Health::Warning => "warning",
            Health::Broken => "error",
        };
        lines.push(format!("{status:8}{subject:13}{detail}"));
        lines.extend(next_step.iter().map(|step| format!("{:21}{step}", "")));
        checks.push(json!({ "subject": subject, "status": status, "detail": detail, "next_step": next_step }));
    }
    let is_broken = all.iter().any(|each| each.health == Health::Broken);
    Ok(Output::new(&[lines], json!({ "checks": checks })).failing_if(is_broken))
}
