//! What templates see; `docs/reference.md` lists it. Text is already escaped for its file.

use std::time::Duration;

use serde::Serialize;
use tenure_core::flow::Action;
use tenure_core::flow::course::Basis;
use tenure_core::text::{self, js, markdown};

use super::lines::{self, Line};
use super::prose::Prose;
use super::statements::Statements;
use super::variables::Declaration;
use super::{InferredWait, Rendered, Script, Sheet, Start};
use crate::formats::conventions::Class;

/// What `test.slow()` leaves room for.
const PATIENT: Duration = Duration::from_secs(45);

#[derive(Serialize)]
pub struct Context<'a> {
    name: &'a str,
    title: String,
    spec_path: &'a str,
    test_path: &'a str,
    seed_path: &'a str,
    has_seed: bool,
    overview: Vec<String>,
    pub imports: Vec<String>,
    has_custom_test: bool,
    has_variables: bool,
    is_typescript: bool,
    suites: Vec<Suite>,
    /// For a template that knows of one test only.
    #[serde(flatten)]
    first: Test,
}

#[derive(Serialize)]
struct Suite {
    title_literal: String,
    storage_state: Option<String>,
    tests: Vec<Test>,
}

#[derive(Clone, Default, Serialize)]
struct Test {
    title_literal: String,
    storage_state: Option<String>,
    is_slow: bool,
    timeout: Option<String>,
    variables: Vec<Declaration>,
    parameters: Vec<Declaration>,
    page_objects: Vec<String>,
    /// The code that its sentences do not say in full.
    #[serde(skip)]
    definitions: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Clone, Serialize)]
struct Step {
    sentence: String,
    title_literal: String,
    expectations: Vec<String>,
    statements: Vec<String>,
}

impl Context<'_> {
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let tests = self.suites.iter().flat_map(|suite| &suite.tests);
        tests.flat_map(|test| &test.parameters).map(|each| &*each.name)
    }
}

/// With all that is known of the files but their text.
pub fn of<'a>(sheet: &Sheet<'a>) -> (Context<'a>, Rendered) {
    let (mut rendered, mut suites, mut classes) =
        (Rendered::default(), Vec::<Suite>::new(), Vec::new());
    for script in sheet.scripts {
        let test = test(sheet, script, &mut rendered, &mut classes);
        let (title_literal, storage_state) = (js::string(script.suite), test.storage_state.clone());
        match suites.last_mut().filter(|last| {
            last.title_literal == title_literal && last.storage_state == storage_state
        }) {
            Some(last) => last.tests.push(test),
            None => suites.push(Suite { title_literal, storage_state, tests: vec![test] }),
        }
    }
    let path = sheet.root.join(&sheet.paths.test);
    let has_extensions = sheet.seed.is_some_and(|seed| seed.has_extensions);
    let custom = sheet.seed.filter(|seed| seed.has_custom_test());
    let mut imports = custom.map(|seed| seed.imports(&path)).unwrap_or_default();
    imports.extend(classes.iter().map(|class| class.import(&path, has_extensions)));
    rendered.uses_page_objects = !classes.is_empty();
    let first = suites[0].tests[0].clone();
    let context = Context {
        name: sheet.name,
        title: markdown::inline(sheet.scripts[0].title).replace('#', "\\#"),
        spec_path: &sheet.paths.spec,
        test_path: &sheet.paths.test,
        seed_path: &sheet.paths.seed,
        has_seed: sheet.paths.has_seed,
        overview: overview(&sheet.scripts[0], &first, &rendered.notes),
        has_custom_test: custom.is_some(),
        has_variables: !rendered.variables.is_empty(),
        is_typescript: sheet.paths.test.ends_with("ts"),
        imports,
        suites,
        first,
    };
    (context, rendered)
}

fn test<'a>(
    sheet: &Sheet<'a>,
    script: &Script,
    rendered: &mut Rendered,
    all_classes: &mut Vec<&'a Class>,
) -> Test {
    // A page object would go on with the first tab.
    let has_tabs = script.moves.iter().any(|done| matches!(done.action, Action::Tab(_)));
    let variables = sheet.variables;
    let code = Statements::new(variables, sheet.origin, if has_tabs { &[] } else { sheet.members });
    let lines = lines::of(script, &code);
    let classes = code.classes();
    let unknown: Vec<&Class> =
        classes.iter().copied().filter(|class| !all_classes.contains(class)).collect();
    all_classes.extend(unknown);

    let expectations = || lines.iter().flat_map(|line| &line.expectations);
    let waits = expectations().filter(|each| each.basis == Basis::Inferred);
    rendered.inferred.extend(waits.map(|wait| InferredWait {
        check: wait.check.clone(),
        statement: code.expectation(wait).concat(),
    }));
    let place = |index: usize| match script.passages {
        [] => format!("Step {}", index + 1 + script.optional.len()),
        _ if script.moves[index].call == 0 => "The seed".to_owned(),
        _ => format!("Line {}", script.moves[index].call),
    };
    let own_notes = script.moves.iter().enumerate().flat_map(|(index, done)| {
        done.notes.iter().map(move |note| format!("{}: {note}", place(index)))
    });
    rendered
        .notes
        .extend(own_notes.chain(script.notes.iter().cloned()).map(|note| variables.prose(&note)));
    rendered.notes.dedup();
    rendered.steps.extend(lines.iter().map(|line| variables.prose(&line.sentence)));

    let all_code: String = lines
        .iter()
        .flat_map(|line| &line.statements)
        .map(|statement| format!("{statement}\n"))
        .collect();
    let used = |all: Vec<Declaration>| -> Vec<Declaration> {
        all.into_iter().filter(|each| text::has_whole(&all_code, &each.constant)).collect()
    };
    let (secrets, parameters) = (used(variables.declarations()), used(variables.parameters()));
    for Declaration { name, value, .. } in &secrets {
        rendered.variables.extend(
            rendered
                .variables
                .iter()
                .all(|each| each.0 != *name)
                .then(|| (name.clone(), value.clone())),
        );
    }
    let timeouts = || expectations().filter_map(|each| each.timeout());
    let prose = Prose::new(sheet);
    let step = |line: &Line| Step {
        sentence: if script.passages.is_empty() { prose.step(line) } else { String::new() },
        title_literal: js::string(&variables.prose(&line.sentence)),
        expectations: line
            .expectations
            .iter()
            .filter(|_| script.passages.is_empty())
            .map(|each| prose.expectation(each))
            .collect(),
        statements: line.statements.clone(),
    };
    Test {
        title_literal: js::string(script.title),
        storage_state: match script.start {
            Start::AsConfigured => None,
            Start::FromFile(path) => Some(js::string(path)),
            Start::SignedOut => Some("{ cookies: [], origins: [] }".to_owned()),
        },
        is_slow: script.moves.len() > 60 || timeouts().any(|timeout| timeout > PATIENT / 3),
        timeout: timeouts()
            .any(|timeout| timeout > PATIENT)
            .then(|| js::number(timeouts().chain([PATIENT]).sum::<Duration>().as_secs() * 1000)),
        variables: secrets,
        parameters,
        page_objects: classes
            .iter()
            .map(|class| format!("const {} = new {}(page);", class.instance(), class.name))
            .collect(),
        steps: lines.iter().map(step).collect(),
        definitions: prose.definitions(),
    }
}

/// `generate` reads the sentences on variables and on the start again.
fn overview(script: &Script, test: &Test, notes: &[String]) -> Vec<String> {
    let tenure_core::flow::Source { file_name, format, calls, history, .. } = script.source;
    let recording =
        || format!("{}, a {format} of {}", text::quoted(file_name), text::counted(*calls, "call"));
    let source = history.clone().unwrap_or_else(recording);
    let mut facts = vec![format!(
        "Provenance: graduated by tenure from {source}. Success comes from {}.",
        script.oracle.source()
    )];
    let names: Vec<&str> = test.variables.iter().map(|variable| &*variable.name).collect();
    facts.extend(
        (!names.is_empty())
            .then(|| format!("The test reads {} from the environment.", names.join(", "))),
    );
    facts.extend(match script.start {
        Start::AsConfigured => None,
        Start::FromFile(path) => {
            Some(format!("It starts from the sign-in state stored in {}.", text::quoted(path)))
        }
        Start::SignedOut => Some("It starts signed out.".to_owned()),
    });
    let parameters = test.parameters.iter().map(|each| {
        let serial =
            each.serial.as_ref().map(|serial| format!(", with the time in place of \"{serial}\""));
        format!(
            "Unless {} is set, it is {}{}.",
            each.name,
            text::quoted(&each.value),
            serial.unwrap_or_default()
        )
    });
    let notes = notes.iter().map(|note| format!("Note: {note}."));
    [facts.join(" ")]
        .into_iter()
        .chain(parameters)
        .chain(notes)
        .map(|paragraph| markdown::inline(&paragraph))
        .chain((!test.definitions.is_empty()).then(|| test.definitions.join("\n")))
        .collect()
}
