//! Loads and renders the built-in templates, or a project's overrides of them.

use std::path::{Path, PathBuf};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};
use tenure_core::text::js;

use crate::sys::error::{Error, Result};
use crate::sys::files;

const SPEC: (&str, &str) = ("spec.md.jinja", include_str!("../../../templates/spec.md.jinja"));
const TEST: (&str, &str) =
    ("test.spec.ts.jinja", include_str!("../../../templates/test.spec.ts.jinja"));
const CONFIG: (&str, &str) =
    ("playwright.config.ts.jinja", include_str!("../../../templates/playwright.config.ts.jinja"));

pub struct Templates {
    environment: Environment<'static>,
    folder: PathBuf,
}

impl Templates {
    /// A file in `folder` with a built-in template's name replaces it.
    pub fn load(folder: &Path) -> Result<Self> {
        let mut templates = Self::empty(folder)?;
        for (name, built_in) in [SPEC, TEST] {
            let path = folder.join(name);
            let source = if path.exists() { files::read_text(&path)? } else { built_in.to_owned() };
            templates
                .environment
                .add_template_owned(name, source)
                .map_err(|error| template_error(folder, &error))?;
        }
        Ok(templates)
    }

    fn empty(folder: &Path) -> Result<Self> {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build();
        environment.set_syntax(syntax.map_err(|error| template_error(folder, &error))?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        Ok(Self { environment, folder: folder.to_owned() })
    }

    pub(super) fn single_test_error(&self) -> Error {
        let fix = "Loop over `suites` in it, as the built-in one does, or give each scenario its own File.";
        Error::input(
            &self.folder.join(TEST.0),
            None,
            "the template writes one test, and the spec has several for one file",
            fix,
        )
    }

    /// Returns the text of the spec and of the test.
    pub(super) fn render(&self, context: &impl serde::Serialize) -> Result<(String, String)> {
        let render = |name| {
            let rendered = self
                .environment
                .get_template(name)
                .and_then(|template| template.render(Serde(context)));
            rendered.map_err(|error| template_error(&self.folder, &error))
        };
        Ok((render(SPEC.0)?, render(TEST.0)?))
    }
}

/// `system_browser` is the path of a browser that Playwright would not find by itself.
pub fn minimal_config(base_url: &str, system_browser: Option<&Path>) -> Result<String> {
    let base_url = js::string(base_url);
    let system_browser = system_browser.map(|path| js::string(&path.to_string_lossy()));
    let templates = Templates::empty(Path::new(""))?;
    let rendered = templates.environment.render_named_str(
        CONFIG.0,
        CONFIG.1,
        context! { base_url, system_browser },
    );
    rendered.map_err(|error| template_error(&templates.folder, &error))
}

fn template_error(folder: &Path, error: &minijinja::Error) -> Error {
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    let fix = "Repair the template; docs/reference.md lists what it can use.";
    Error::input(
        &folder.join(error.name().unwrap_or_default()),
        error.line(),
        format!("{}{detail}", error.kind()),
        fix,
    )
}
