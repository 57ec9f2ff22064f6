//! Finds what a flow needs before its first replay: its environment, and how its files are written.

use tenure_core::flow::Flow;

use super::{FlowName, GraduateOptions};
use crate::formats::conventions::ProjectConventions;
use crate::formats::emit::{OutputPaths, Templates};
use crate::runtime::environment::{Environment, Project};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::ui::Ui;

/// Where a flow's spec and test go, and what they look like.
pub struct OutputSettings {
    pub paths: OutputPaths,
    pub templates: Templates,
    pub conventions: ProjectConventions,
}

pub async fn prepare(
    flow: &mut Flow,
    name: &FlowName,
    options: &GraduateOptions,
    ui: &dyn Ui,
) -> Result<(Environment, OutputSettings)> {
    let project = Project::find(&options.folder, options.runner.config.as_deref())?;
    let root = project.root.clone();
    let templates = options.templates.clone().unwrap_or_else(|| root.join(".tenure/templates"));
    let templates = Templates::load(&templates)?;
    let test_file = name.test_file();
    let env =
        Environment::for_new_test(project, flow, &test_file, options.environment(), ui).await?;

    let test_dir = &env.selected[0].test_dir;
    let conventions = ProjectConventions::detect(&root, test_dir, &test_dir.join(&test_file));
    let seed =
        conventions.seed.as_ref().map_or(test_dir.join("seed.spec.ts"), |seed| seed.path.clone());
    let paths = OutputPaths {
        spec: format!("specs/{}.md", name.stem),
        test: files::relative(&test_dir.join(&test_file), &root),
        seed: files::relative(&seed, &root),
        has_seed: conventions.seed.is_some(),
    };
    Ok((env, OutputSettings { paths, templates, conventions }))
}
