//! Takes the sign-in out of a test, so that it starts from a stored state: the project's own, or
//! one that a new setup file stores.

use std::path::PathBuf;

use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource};
use tenure_core::flow::{Action, Check, Op, State, url};
use tenure_core::oracle::Oracle;
use tenure_core::secrets::{self, is_password_label, is_username_label};

use super::prove::Attempt;
use super::{FlowJob, ReplayedFlow};
use crate::formats::emit::{InitialStorageState, TestInput, TestVariables};
use crate::runtime::environment::Environment;
use crate::runtime::replay::ReplayPlan;
use crate::syntax::setup_project::add_setup_project;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::temp::HiddenFile;

/// Where Playwright's manual keeps stored sign-ins.
const STATE_FOLDER: &str = "playwright/.auth";
const CONFIG_FIX: &str = "Add a project with testMatch: /\\.setup\\.ts$/, name it in the \
    dependencies of the others, and run again.";

/// What a project needs so that its tests can start from a stored sign-in.
#[derive(Clone)]
pub struct SharedSignIn {
    /// The setup file and its code, unless another flow has written it.
    setup: Option<(PathBuf, String)>,
    /// The config's new text, unless it has a setup project.
    pub config: Option<String>,
    /// The names and values of the variables that the setup file reads.
    pub variables: Vec<(String, String)>,
}

impl SharedSignIn {
    /// Prepares a proof, for which the setup file has a hidden name.
    pub fn stage(&self, env: &Environment) -> Result<Option<HiddenFile>> {
        // The state has the session's cookies.
        let ignore = env.project.root.join(STATE_FOLDER).join(".gitignore");
        if !ignore.exists() {
            files::write(&ignore, "*\n")?;
        }
        let Some((path, code)) = &self.setup else { return Ok(None) };
        env.runner.folder.write_hidden(path.parent().unwrap_or(path), ".setup.ts", code).map(Some)
    }

    /// Returns the files that it wrote.
    pub fn write(&self, env: &Environment) -> Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        if let Some((path, code)) = &self.setup {
            files::write(path, code)?;
            written.push(path.clone());
        }
        if let (Some(text), Some(path)) = (&self.config, &env.project.config_file) {
            files::write_preserving_encoding(path, text.as_bytes())?;
            written.push(path.clone());
        }
        Ok(written)
    }
}

impl FlowJob<'_> {
    /// `attempt` without its steps up to `last`, which sign in.
    pub(super) async fn share_sign_in(
        &self,
        attempt: &Attempt,
        last: usize,
        replayed: &ReplayedFlow,
        variables: &TestVariables,
    ) -> Result<Attempt> {
        let mut shared = attempt.clone();
        let test = &mut shared.tests[0];
        let sign_in: Vec<ExecutedStep> = test.steps.drain(..=last).collect();
        let is_resize = |step: &&ExecutedStep| matches!(step.action, Action::Resize { .. });
        let mut opening: Vec<ExecutedStep> = sign_in.iter().filter(is_resize).cloned().collect();
        if !matches!(test.steps[0].action, Action::Goto(_)) {
            let ExecutedStep { call, effect, reserve, .. } = sign_in[last].clone();
            let landing = Action::Goto(url::relative(&effect.after.url));
            opening.push(ExecutedStep { reserve, ..ExecutedStep::new(call, landing, effect) });
        }
        test.steps.splice(0..0, opening);

        if self.has_stored_sign_in() {
            test.start = self.start_state(ReplayPlan::default());
            shared.notes.push(
                "The test starts from the project's stored sign-in, whichever user that is".into(),
            );
            let why = "the project has a stored sign-in";
            shared.dropped.extend(sign_in.iter().map(|step| step.to_dropped(why)));
            return Ok(shared);
        }
        let password = sign_in.iter().rfind(|step| step.effect.typed_password);
        let variable = password.and_then(|step| variables.name_of(step.action.typed_text()?));
        let user = variable
            .unwrap_or("user".into())
            .to_lowercase()
            .replace("_password", "")
            .replace('_', "-");
        let state_file = format!("{STATE_FOLDER}/{user}.json");
        test.start = InitialStorageState::FromFile(state_file.clone());

        // The state is stored only once the form has gone.
        let mut oracle = Oracle::default();
        if let Some(Action::On(field, _)) = password.map(|step| &step.action) {
            let check = Check::That(field.clone(), State::Hidden);
            oracle.success.push(Expectation::new(check, ExpectationSource::Standard));
        }
        let title = format!("Sign in as {user}");
        let script = [TestInput {
            title: &title,
            steps: &sign_in,
            oracle: &oracle,
            ..self.script(replayed)
        }];
        let rendered = self.file_input(&script, variables).render_sign_in(&state_file)?;
        let project = &self.env.selected[0];
        let path = project
            .setup_dir
            .as_ref()
            .unwrap_or(&project.test_dir)
            .join(format!("sign-in-{user}.setup.ts"));
        let (code, _) = self.apply_style(&rendered.test).await?;
        let why = "the setup project signs in";
        shared.dropped.extend(sign_in.iter().map(|step| step.to_dropped(why)));
        shared.shared_sign_in = Some(SharedSignIn {
            setup: (!path.exists()).then_some((path, code)),
            config: project.setup_dir.is_none().then(|| self.config_with_setup()).transpose()?,
            variables: rendered.variables,
        });
        Ok(shared)
    }

    fn config_with_setup(&self) -> Result<String> {
        let env = self.env;
        let path = env.project.config_file.clone().unwrap_or_default();
        let dependents =
            [env.selected_names(), env.config.unproven_projects(&env.selected)].concat();
        let problem = "--share-sign-in needs a setup project, and cannot add one to this config";
        add_setup_project(&files::read_raw_text(&path)?, &dependents)
            .ok_or(Error::input(&path, None, problem, CONFIG_FIX))
    }

    /// The passwords that the flow spells out, under the names that a setup file written for
    /// another flow reads them from. A variable that is set is left out.
    pub(super) fn passwords_for_setup(&self) -> Vec<(String, String)> {
        let (mut user, mut all) = (None, Vec::new());
        for step in &self.flow.steps {
            let Op::Act(Action::On(field, gesture)) = &step.op else { continue };
            let Some(typed) = gesture.typed_text() else { continue };
            if is_password_label(&field.describe()) && secrets::placeholders(typed).next().is_none()
            {
                let name = secrets::password_variable(user, typed);
                // A password that is typed again was wrong the first time.
                all.retain(|(known, _)| *known != name);
                all.push((name, typed.to_owned()));
            } else if is_username_label(&field.describe()) {
                user = Some(typed);
            }
        }
        all.retain(|(name, _)| std::env::var_os(name).is_none());
        all
    }
}
