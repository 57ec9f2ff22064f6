//! Runs a project's whole suite, or a part of it, against a freshly reset app.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::{pattern, pluralize};
use tokio::process::Command;

use crate::runtime::environment::{Environment, EnvironmentOptions};
use crate::runtime::playwright::{
    ConfigMode, PlaywrightInstallation, RpcServer, RunContext, RunPlan, SuiteOptions, SuiteResults,
    TestPlace, TestResult, WorkerConnection,
};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::ui::Ui;

pub struct Suite<'a> {
    pub env: Environment,
    pub installation: PlaywrightInstallation,
    pub options: &'a SuiteOptions,
    pub ui: &'a dyn Ui,
    /// The tests to run in place of those that the user's filters select.
    selection: RefCell<Option<Vec<TestPlace>>>,
}

impl<'a> Suite<'a> {
    pub async fn open(options: &'a SuiteOptions, ui: &'a dyn Ui) -> Result<Self> {
        let env = Environment::for_suite(EnvironmentOptions {
            folder: options.folder.clone(),
            reset: options.reset.clone(),
            runner: options.runner.clone(),
            ..EnvironmentOptions::default()
        })
        .await?;
        Ok(Self {
            installation: env.runner.installation.clone(),
            env,
            options,
            ui,
            selection: RefCell::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.env.project.root
    }

    pub fn relative(&self, file: &Path) -> String {
        files::project_relative(file, self.root())
    }

    /// Every test of the project, whatever the filters. None is run.
    pub async fn list_all(&self) -> Result<SuiteResults> {
        let mut command = self.env.runner.command(None)?;
        command.arg("--list").envs(self.options.environment.iter().cloned());
        if self.options.runner.config.is_some() {
            command.current_dir(&self.options.folder);
        }
        self.env.runner.run_tests(command, None, || {}).await
    }

    /// From now on, runs the `listed` tests with these `ids`, whatever the filters.
    pub fn select_instead(&self, listed: &SuiteResults, ids: &BTreeSet<String>) {
        let place = |test: &TestResult| {
            let mut in_file =
                listed.tests.iter().filter(|it| it.file == test.file && it.project == test.project);
            // A test that a helper declares has no line in its own file.
            let is_whole = in_file.clone().all(|it| ids.contains(&it.id))
                || in_file.any(|it| it.place.file != it.file);
            (test.file.clone(), (!is_whole).then_some(test.place.line))
        };
        let places = BTreeSet::from_iter(
            listed.tests.iter().filter(|test| ids.contains(&test.id)).map(place),
        );
        self.selection.replace(Some(places.into_iter().collect()));
    }

    /// Runs the tests without observing them.
    pub async fn run(&self, plan: &RunPlan) -> Result<SuiteResults> {
        self.run_command(self.command(plan, None)?, || {}).await
    }

    /// Calls `observe` with a connection for each locator call, which is paused until resumed.
    pub async fn run_observed(
        &self,
        plan: &RunPlan,
        context: &RunContext,
        observe: impl AsyncFn(WorkerConnection),
    ) -> Result<SuiteResults> {
        let runner = &self.env.runner;
        context.playwright.set(self.installation.minor_version());
        let server = RpcServer::start().await?;
        let observer = server.observer_settings(runner, plan.watches_pages, self.ui).await?;
        let has_begun = Cell::new(false);
        let begin = || has_begun.set(has_begun.get() || runner.report_start(context, self.ui));
        let saw_a_call = Cell::new(false);
        let run = self.run_command(self.command(plan, Some(observer))?, begin);
        let results = server
            .serve(run, &context.traffic, async |worker| {
                saw_a_call.set(true);
                begin();
                observe(worker).await
            })
            .await?;
        let failed_on_a_locator =
            |test: &TestResult| pattern!(r"waiting for (getBy\w+|locator)\(").is_match(&test.error);
        if !saw_a_call.get() && results.tests.iter().any(failed_on_a_locator) {
            let reason = "the tests used locators, and tenure saw none".to_owned();
            return Err(runner.installation.unsupported(reason));
        }
        Ok(results)
    }

    async fn run_command(&self, mut command: Command, on_tick: impl Fn()) -> Result<SuiteResults> {
        let runner = &self.env.runner;
        let app = self.env.reset_for_suite(self.ui).await?;
        command.envs(app.variables.iter().cloned());
        let mode = app.has_servers().then_some(ConfigMode::WithoutServers);
        let on_tick = || {
            on_tick();
            if let Some((ended, all)) = runner.progress() {
                self.ui.progress(&format!("{ended} of {} done", pluralize(all, "test")));
            }
        };
        let results = runner.run_tests(command, mode, on_tick).await;
        app.stop().await;
        results
    }

    fn command(&self, plan: &RunPlan, observer: Option<Value>) -> Result<Command> {
        let runner = &self.env.runner;
        let overlay =
            runner.overlay(plan.overlay.iter().map(|(file, text)| (file, text.as_ref())))?;
        let mut command =
            runner.command(Some(json!({ "overlay": overlay, "observer": observer })))?;
        command.args(self.options.arguments(plan, self.selection.borrow().as_deref()));
        if self.options.runner.config.is_some() {
            command.current_dir(&self.options.folder);
        }
        command.envs(self.options.environment.iter().cloned());
        Ok(command)
    }
}
