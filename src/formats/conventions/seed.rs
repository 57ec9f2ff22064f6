//! Reads the project's seed test: where it imports `test` from, its sign-in and its first actions.

use std::path::{Path, PathBuf};

use tenure_core::flow::{Action, Op};
use tenure_core::text::{js, pattern};

use crate::syntax::snippet::{self, LoweredStep};
use crate::syntax::source::SourceCache;
use crate::sys::files;

const PLAYWRIGHT: &str = "@playwright/test";

#[derive(Clone, Debug)]
pub struct SeedTest {
    pub path: PathBuf,
    /// How it imports `test` and `expect`.
    imports: [SeedImport; 2],
    /// The `storageState` path in its `test.use`.
    pub storage_state: Option<String>,
    /// Whether its relative imports include the `.js` extension.
    pub has_extensions: bool,
    /// `None` if it has code that only its own file can run.
    pub actions: Option<Vec<Op>>,
}

#[derive(Clone, Debug)]
struct SeedImport {
    /// `test`, or `appTest as test`. `None` for the default export.
    binding: Option<String>,
    from: String,
}

impl SeedImport {
    fn find(text: &str, name: &str) -> Self {
        let statements = pattern!(
            r#"(?m)^\s*(?:import|const)\s+(\w+)?[\s,]*(?:\{([^}]*)\})?\s*(?:from|=\s*require\()\s*['"]([^'"]+)['"]"#
        );
        let found = statements.captures_iter(text).find_map(|found| {
            let named = found.get(2).into_iter().flat_map(|names| names.as_str().split(','));
            let mut named = named.map(|binding| binding.trim().replace(':', " as"));
            let binding = named.find(|binding| binding.rsplit(' ').next() == Some(name));
            let is_default = found.get(1).is_some_and(|default| default.as_str() == name);
            (binding.is_some() || is_default).then(|| Self { binding, from: found[3].to_owned() })
        });
        let standard = Self { binding: Some(name.to_owned()), from: PLAYWRIGHT.to_owned() };
        found
            .filter(|import| ![PLAYWRIGHT, "playwright/test"].contains(&&*import.from))
            .unwrap_or(standard)
    }
}

impl SeedTest {
    pub fn read(path: &Path) -> Option<Self> {
        let text = files::read_text(path).ok()?;
        let state =
            pattern!(r#"test\.use\(\{[^}]*storageState:\s*['"]([^'"]+)['"]"#).captures(&text);
        Some(Self {
            path: path.to_owned(),
            imports: ["expect", "test"].map(|name| SeedImport::find(&text, name)),
            storage_state: state.map(|found| found[1].to_owned()),
            has_extensions: pattern!(r#"from\s*['"]\.[^'"]*\.[cm]?js['"]"#).is_match(&text),
            actions: parse_actions(path, &text),
        })
    }

    pub fn has_custom_test(&self) -> bool {
        self.imports[1].from != PLAYWRIGHT
    }

    /// The statements that import the seed's `test` and `expect` into the file `test`.
    pub fn imports(&self, test: &Path) -> Vec<String> {
        let Self { imports: [expect, own], path, .. } = self;
        let from = |import: &SeedImport| {
            let is_beside = path.parent() == test.parent() || !import.from.starts_with('.');
            let target = files::normalize_path(&path.with_file_name(&import.from));
            let moved = || super::import_specifier(&target, test, import.from.ends_with("js"));
            js::string(&if is_beside { import.from.clone() } else { moved() })
        };
        let line = |import: &SeedImport, name: &str| match &import.binding {
            Some(binding) => format!("import {{ {binding} }} from {};", from(import)),
            None => format!("import {name} from {};", from(import)),
        };
        match (&expect.binding, &own.binding) {
            (Some(first), Some(second)) if expect.from == own.from => {
                vec![format!("import {{ {first}, {second} }} from {};", from(own))]
            }
            _ => vec![line(expect, "expect"), line(own, "test")],
        }
    }
}

fn parse_actions(path: &Path, text: &str) -> Option<Vec<Op>> {
    let sources = SourceCache::new();
    let module = sources.parse_module(path, text.as_bytes().to_vec()).ok()?;
    let Some(test) = module.tests().next() else { return Some(Vec::new()) };
    let body = module.code(&test.body.span).split_once("=>")?.1.trim();
    // Strip TypeScript syntax such as `process.env.NAME!`, which is not valid JavaScript.
    let body =
        pattern!(r"(process\.env\.\w+)(!| as string| \?\? ''| \|\| '')").replace_all(body, "$1");
    let mut ops = Vec::new();
    for step in snippet::lower_code(&format!("async (page) => {body}")).ok()? {
        match step {
            LoweredStep::Op(Op::Act(Action::Code(_))) => return None,
            LoweredStep::Op(Op::Expect(_) | Op::Await(_)) | LoweredStep::Scroll(_) => {}
            LoweredStep::Op(op) => ops.push(op),
        }
    }
    Some(ops)
}
