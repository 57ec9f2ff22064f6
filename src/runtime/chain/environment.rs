//! The environment of a page inspector.

use tenure_core::flow::Flow;

use super::ChainOptions;
use crate::runtime::environment::{AppUnderTest, Environment, EnvironmentOptions, Project};
use crate::sys::error::Result;
use crate::sys::ui::Ui;

pub struct ChainEnvironment(Environment);

impl std::ops::Deref for ChainEnvironment {
    type Target = Environment;

    fn deref(&self) -> &Environment {
        &self.0
    }
}

impl ChainEnvironment {
    pub async fn prepare(
        project: Project,
        flow: &Flow,
        options: &ChainOptions,
        ui: &dyn Ui,
    ) -> Result<Self> {
        let options = EnvironmentOptions { reset: None, ..options.environment() };
        Environment::for_chain(project, flow, options, ui).await.map(Self)
    }

    pub async fn fresh_app(&self, _: &ChainOptions, ui: &dyn Ui) -> Result<AppUnderTest> {
        let app = self.0.fresh_app(ui).await?;
        self.run_setup(&app, ui).await?;
        Ok(app)
    }
}
