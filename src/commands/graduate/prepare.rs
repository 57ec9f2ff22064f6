//! Finds what a flow needs before its first replay: its environment, and how its files are written.

use std::cell::RefCell;
use std::path::Path;

use tenure_core::flow::{Check, Flow, Target};
use tenure_core::secrets::Secrets;

use super::uploads::CopiedUploads;
use super::{FlowName, GraduateOptions, SpecChecks};
use crate::formats::conventions::{ProjectConventions, SeedTest};
use crate::formats::emit::{OutputPaths, Templates};
use crate::runtime::environment::{Environment, Project};
use crate::runtime::replay::ProjectData;
use crate::store::Baseline;
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::ui::Ui;

/// What all flows of one recording or spec share.
pub struct Prepared<'a> {
    options: &'a GraduateOptions,
    ui: &'a dyn Ui,
    pub env: Environment,
    pub paths: OutputPaths,
    pub templates: Templates,
    pub conventions: ProjectConventions,
    pub project_data: ProjectData,
}

/// The state for turning one flow into a test. `generate` has one for each scenario.
pub struct FlowJob<'a> {
    pub options: &'a GraduateOptions,
    pub ui: &'a dyn Ui,
    pub env: &'a Environment,
    pub prepared: &'a Prepared<'a>,
    pub secrets: &'a RefCell<Secrets>,
    pub flow: Flow,
    pub name: FlowName,
    pub paths: OutputPaths,
    /// The test that the new one is modeled on.
    pub seed: Option<SeedTest>,
    /// The checks from the command line.
    pub flag_checks: Vec<Check<Target>>,
    /// `None` unless the flow is a spec's scenario.
    pub spec_checks: Option<SpecChecks>,
    pub(super) copied_uploads: CopiedUploads,
}

impl<'a> Prepared<'a> {
    /// `file` is the path of the recording or spec in the project.
    pub async fn new(
        flow: &mut Flow,
        name: &FlowName,
        file: String,
        options: &'a GraduateOptions,
        ui: &'a dyn Ui,
    ) -> Result<Self> {
        let (settings, anchors) = (options.environment.clone(), options.anchors.clone());
        let project = Project::find(&settings.folder, settings.runner.config.as_deref())?;
        let root = project.root.clone();
        let templates = options.templates.clone().unwrap_or(root.join(".tenure/templates"));
        let templates = Templates::load(&templates)?;
        let env = Environment::for_new_test(project, flow, &name.test_file(), settings, ui).await?;

        let test_dir = &env.selected[0].test_dir;
        let test = test_dir.join(name.test_file());
        let conventions = ProjectConventions::detect(&root, test_dir, &test);
        let seed = conventions.seed.as_ref().map(|seed| seed.path.clone());
        let paths = OutputPaths {
            spec: format!("specs/{}.md", name.stem),
            test: files::relative(&test, &root),
            has_seed: seed.is_some(),
            seed: files::relative(&seed.unwrap_or(test_dir.join("seed.spec.ts")), &root),
        };
        let project_data = ProjectData {
            // Loaded now, so that a damaged one is reported before the replay.
            baseline: Baseline::load(&root)?,
            file,
            anchors,
            precedents: Default::default(),
            members: conventions.page_object_members.clone(),
            model: None,
        };
        Ok(Self { options, ui, env, paths, templates, conventions, project_data })
    }

    /// A job whose flow is still to be set.
    pub fn job(&'a self, name: FlowName, secrets: &'a RefCell<Secrets>) -> FlowJob<'a> {
        FlowJob {
            options: self.options,
            ui: self.ui,
            env: &self.env,
            prepared: self,
            secrets,
            flow: Flow::default(),
            name,
            paths: self.paths.clone(),
            seed: self.conventions.seed.clone(),
            flag_checks: self.options.oracle.checks(),
            spec_checks: None,
            copied_uploads: CopiedUploads::default(),
        }
    }
}

impl FlowJob<'_> {
    pub fn root(&self) -> &Path {
        &self.env.project.root
    }
}
