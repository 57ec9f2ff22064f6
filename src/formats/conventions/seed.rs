//! The project's seed test: where it gets `test` from, how it signs in and what it does first.

use std::path::{Path, PathBuf};

use tenure_core::flow::{Action, Op};
use tenure_core::text::{js, pattern};

use crate::syntax::snippet::{self, Lowered};
use crate::syntax::source::Sources;
use crate::sys::files;

const PLAYWRIGHT: &str = "@playwright/test";

#[derive(Clone, Debug)]
pub struct Seed {
    pub path: PathBuf,
    /// How it imports `test` and `expect`.
    imports: [Import; 2],
    /// As its `test.use` has it.
    pub storage_state: Option<String>,
    /// Its own imports spell out `.js`.
    pub has_extensions: bool,
    /// `None` if it has code that only its own file can run.
    pub actions: Option<Vec<Op>>,
}

#[derive(Clone, Debug)]
struct Import {
    /// `test`, or `appTest as test`. `None` for the default export.
    binding: Option<String>,
    from: String,
}

impl Import {
    fn standard(name: &str) -> Self {
        Self { binding: Some(name.to_owned()), from: PLAYWRIGHT.to_owned() }
    }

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
        found.filter(|import| import.from != PLAYWRIGHT).unwrap_or(Self::standard(name))
    }
}

impl Seed {
    pub fn read(path: &Path) -> Option<Self> {
        let text = files::read_text(path).ok()?;
        let state =
            pattern!(r#"test\.use\(\{[^}]*storageState:\s*['"]([^'"]+)['"]"#).captures(&text);
        Some(Self {
            path: path.to_owned(),
            imports: ["expect", "test"].map(|name| Import::find(&text, name)),
            storage_state: state.map(|found| found[1].to_owned()),
            has_extensions: pattern!(r#"from\s*['"]\.[^'"]*\.[cm]?js['"]"#).is_match(&text),
            actions: actions(path, &text),
        })
    }

    pub fn has_custom_test(&self) -> bool {
        self.imports[1].from != PLAYWRIGHT
    }

    /// The statements that give the file `test` both names as the seed has them.
    pub fn imports(&self, test: &Path) -> Vec<String> {
        let Self { imports: [expect, own], path, .. } = self;
        let from = |import: &Import| {
            let is_beside = path.parent() == test.parent() || !import.from.starts_with('.');
            let target = files::tidied(&path.with_file_name(&import.from));
            let moved = || super::specifier(&target, test, import.from.ends_with("js"));
            js::string(&if is_beside { import.from.clone() } else { moved() })
        };
        let line = |import: &Import, name: &str| match &import.binding {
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

fn actions(path: &Path, text: &str) -> Option<Vec<Op>> {
    let sources = Sources::new();
    let module = sources.module(path, text.as_bytes().to_vec()).ok()?;
    let Some(test) = module.tests().next() else { return Some(Vec::new()) };
    let body = module.code(&test.body.span).split_once("=>")?.1.trim();
    // TypeScript's `process.env.NAME!` is no JavaScript.
    let body =
        pattern!(r"(process\.env\.\w+)(!| as string| \?\? ''| \|\| '')").replace_all(body, "$1");
    let each = snippet::lower_code(&format!("async (page) => {body}")).ok()?.into_iter();
    let ops =
        each.filter_map(|lowered| if let Lowered::Op(op) = lowered { Some(op) } else { None });
    let acting = ops.filter(|op| !matches!(op, Op::Expect(_) | Op::Await(_)));
    acting.map(|op| (!matches!(op, Op::Act(Action::Code(_)))).then_some(op)).collect()
}
