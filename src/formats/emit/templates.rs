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
const SIGN_IN: (&str, &str) =
    ("sign-in.setup.ts.jinja", include_str!("../../../templates/sign-in.setup.ts.jinja"));

pub struct Templates {
    environment: Environment<'static>,
    folder: PathBuf,
}

impl Templates {
    /// A file in `folder` with a built-in template's name replaces it.
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |(name, built_in): (&str, &str)| {
            let path = folder.join(name);
            if path.exists() { files::read_text(&path) } else { Ok(built_in.to_owned()) }
        };
        Self::with_sources(folder, [read(SPEC)?, read(TEST)?])
    }

    pub fn built_in() -> Result<Self> {
        Self::with_sources(Path::new(""), [SPEC.1.to_owned(), TEST.1.to_owned()])
    }

    fn with_sources(folder: &Path, sources: [String; 2]) -> Result<Self> {
        let mut environment = new_environment().map_err(|error| template_error(folder, &error))?;
        for (name, source) in [SPEC.0, TEST.0].into_iter().zip(sources) {
            let added = environment.add_template_owned(name, source);
            added.map_err(|error| template_error(folder, &error))?;
        }
        Ok(Self { environment, folder: folder.to_owned() })
    }

    pub(super) fn single_test_error(&self) -> Error {
        let fix = "Loop over `suites` in it, as the built-in one does, or give each scenario its own File.";
        let problem = "the template writes one test, and the spec has several for one file";
        Error::input(&self.folder.join(TEST.0), None, problem, fix)
    }

    /// Returns the text of the spec and of the test.
    pub(super) fn render(&self, context: &impl serde::Serialize) -> Result<(String, String)> {
        let render = |name| self.environment.get_template(name)?.render(Serde(context));
        let invalid = |error| template_error(&self.folder, &error);
        Ok((render(SPEC.0).map_err(invalid)?, render(TEST.0).map_err(invalid)?))
    }
}

/// `system_browser` is the path of a browser that Playwright would not find by itself.
pub fn minimal_config(base_url: &str, system_browser: Option<&Path>) -> Result<String> {
    let base_url = js::string(base_url);
    let system_browser = system_browser.map(|path| js::string(&path.to_string_lossy()));
    render_built_in(CONFIG, context! { base_url, system_browser })
}

pub(super) fn sign_in_setup(flow: &impl serde::Serialize, state_file: &str) -> Result<String> {
    render_built_in(SIGN_IN, context! { flow => Serde(flow), state_file => js::string(state_file) })
}

fn render_built_in((name, source): (&str, &str), values: minijinja::Value) -> Result<String> {
    let rendered = new_environment().and_then(|it| it.render_named_str(name, source, values));
    rendered.map_err(|error| template_error(Path::new(""), &error))
}

fn new_environment() -> std::result::Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(
        syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    Ok(environment)
}

fn template_error(folder: &Path, error: &minijinja::Error) -> Error {
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    let fix = "Repair the template; docs/reference.md lists what it can use.";
    let path = folder.join(error.name().unwrap_or_default());
    Error::input(&path, error.line(), format!("{}{detail}", error.kind()), fix)
}
