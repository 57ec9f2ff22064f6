//! Loads a chain file, builds its script, and runs it in a Node process.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::json;
use tenure_core::flow::{Action, ElementAction, Flow, Op};
use tenure_core::secrets::is_password_label;
use tenure_core::text::pattern;

use super::{ChainOptions, ChainRun, ChainRunResult, ChainScript, Interceptor, player};
use crate::formats::recording::{self, ChainStep};
use crate::runtime::environment::{Environment, Project, find_upload};
use crate::runtime::playwright::{
    LocatorCall, PlaywrightProcess, RpcServer, RunContext, WorkerConnection,
};
use crate::store::Baseline;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::process::node_command;
use crate::sys::secrets;
use crate::sys::ui::Ui;

const SCRIPTS: [(&str, &str); 3] = [
    ("player.cjs", include_str!("../../../js/chain/player.cjs")),
    ("operations.cjs", include_str!("../../../js/chain/operations.cjs")),
    ("evidence.cjs", include_str!("../../../js/chain/evidence.cjs")),
];

/// The script must stay small enough for `syntax::source` to edit.
const MAX_CHAIN_BYTES: usize = 4 << 20;

pub struct LoadedChain<'a> {
    pub options: &'a ChainOptions,
    pub ui: &'a dyn Ui,
    pub script: ChainScript,
    pub context: RunContext,
    pub baseline: Rc<Baseline>,
    /// The chain's path in the project.
    pub file: String,
    pub(super) env: Rc<Environment>,
    pub(super) flow: Flow,
}

impl<'a> LoadedChain<'a> {
    pub async fn open(path: &Path, options: &'a ChainOptions, ui: &'a dyn Ui) -> Result<Self> {
        let text = files::read_raw_text(path)?;
        if text.len() > MAX_CHAIN_BYTES {
            let fix = "Keep one flow in a chain.";
            return Err(Error::input(path, None, "the chain is larger than 4 MB", fix));
        }
        let parsed = parse_chain(path, &text)?;
        let project = Project::find(
            &options.environment.folder,
            options.environment.runner.config.as_deref(),
        )?;
        let baseline = Rc::new(Baseline::load(&project.root)?);
        for key in &parsed.0.placeholders {
            secrets::read_placeholder(key)?;
        }
        let env =
            Environment::for_chain(project, &parsed.0, options.environment.clone(), ui).await?;
        let path = path.real_path().map_err(Error::file("read", path))?;
        let loaded = Self::new(&path, text, parsed, Rc::new(env), baseline, options, ui)?;
        loaded.env.project.clear_evidence(&loaded.evidence_name());
        Ok(loaded)
    }

    /// A copy of this chain with edited text that is not on disk.
    pub fn with_text(&self, text: String) -> Result<Self> {
        let Self { script, env, baseline, options, ui, .. } = self;
        let parsed = parse_chain(&script.path, &text)?;
        Self::new(&script.path, text, parsed, env.clone(), baseline.clone(), options, *ui)
    }

    fn new(
        path: &Path,
        text: String,
        (mut flow, mut calls): (Flow, Vec<ChainStep>),
        env: Rc<Environment>,
        baseline: Rc<Baseline>,
        options: &'a ChainOptions,
        ui: &'a dyn Ui,
    ) -> Result<Self> {
        let root = &env.project.root;
        let uploads = calls.iter_mut().zip(1..).filter(|(call, _)| call.tool == "file_upload");
        for (call, number) in uploads {
            for upload in call.ops.iter_mut().flat_map(Op::uploads) {
                let found = find_upload(upload, number, path, &options.environment.folder, root)?;
                *upload = root.join(found).display().to_string();
            }
        }
        flow.allowed_origins = options.environment.allowed_origins.clone();
        let checks = options.oracle.checks();
        let script = ChainScript::build(path, text, &flow, &calls, &env.origin, &checks)?;
        let context = RunContext::new(root, &[], &options.anchors);
        context.sources.add(Rc::clone(&script.source));
        // Register passwords now, so that a run that stops before typing one still redacts it.
        typed_passwords(&flow).for_each(|(_, password)| secrets::remember_password(password));
        Ok(Self { options, ui, file: context.relative(path), script, context, baseline, env, flow })
    }

    pub fn root(&self) -> &Path {
        &self.env.project.root
    }

    pub fn origin(&self) -> &str {
        &self.env.origin
    }

    pub fn playwright_version(&self) -> &str {
        &self.env.runner.installation.version
    }

    /// The test name under which the baseline stores a step.
    pub fn step_name(&self, number: usize) -> String {
        format!("{} › step {number}", self.file)
    }

    fn evidence_name(&self) -> String {
        let name = pattern!(r"[^\w.-]+|^\.+").replace_all(self.file.trim_end_matches(".json"), "-");
        format!("{}.chain", name.trim_matches('-'))
    }

    pub(super) fn save_evidence(&self, name: &str, content: Vec<u8>) -> Result<PathBuf> {
        let path = self.env.project.evidence_path(&self.evidence_name())?.join(name);
        files::write(&path, content).map(|()| path)
    }

    pub(super) fn parse_call(&self, worker: &WorkerConnection, step: usize) -> Option<LocatorCall> {
        let mut call = self.context.parse_call(worker)?;
        call.test_name = self.step_name(step);
        call.title = self.flow.name.clone().unwrap_or_default();
        if let Some(step) = self.script.step(step) {
            call.anchors = call.anchors.merged_with(&step.anchors);
        }
        Some(call)
    }

    /// Runs the whole chain in a new browser, against a freshly prepared app.
    pub async fn run(&self, interceptor: &impl Interceptor) -> Result<ChainRunResult> {
        let runner = &self.env.runner;
        let server = RpcServer::start().await?;
        let observer =
            server.observer_settings(runner, interceptor.tracks_timers(), self.ui).await?;
        let app = self.env.fresh_app(self.ui).await?;
        self.env.run_setup(&app, &[], self.ui).await?;
        let mut chain = player::settings(&self.env, self.options.timeout)?;
        chain["file"] = json!(self.script.path);
        chain["script"] = json!(self.script.source.text);
        runner.write_settings("settings.json", json!({ "observer": observer, "chain": chain }))?;
        for (name, source) in SCRIPTS {
            runner.folder.write(name, source)?;
        }

        let mut node = node_command("node")?;
        node.arg(runner.folder.join("player.cjs")).current_dir(&self.options.environment.folder);
        let mut player = PlaywrightProcess::spawn(node)?;
        let chain_run = ChainRun::new(self);
        let handle = async |worker| chain_run.handle_connection(worker, interceptor).await;
        server.serve(player.wait(), &self.context.traffic, handle).await;
        let output = player.log.tail();
        drop(player);
        app.stop().await;
        runner.ensure_supported()?;
        if let Some(outcome) = chain_run.outcome.take() {
            return outcome;
        }
        if let Some(line) = output.lines().find(|line| line.contains("browserType.launch")) {
            return Err(Error::NoBrowser(line.trim().to_owned()));
        }
        Err(Error::Playwright(format!("Playwright exited while running the chain:\n{output}")))
    }
}

fn parse_chain(path: &Path, text: &str) -> Result<(Flow, Vec<ChainStep>)> {
    recording::read_chain(path, text.trim_start_matches('\u{feff}'))
}

/// The step number and value of each input to a field that is named like a password.
pub(super) fn typed_passwords(flow: &Flow) -> impl Iterator<Item = (usize, &str)> {
    flow.steps.iter().filter_map(|step| match &step.op {
        Op::Act(Action::On(field, ElementAction::Fill(text) | ElementAction::Type(text))) => {
            let description = field.description.as_deref().unwrap_or_default();
            let words = format!("{} {description}", field.describe());
            is_password_label(&words).then_some((step.call, text.as_str()))
        }
        _ => None,
    })
}
