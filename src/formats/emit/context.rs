//! Builds the template context, listed in `docs/reference.md`. Text is already escaped.

use std::time::Duration;

use serde::Serialize;
use tenure_core::flow::Action;
use tenure_core::flow::executed::ExpectationSource;
use tenure_core::text::{self, js, markdown};

use super::spec_writer::SpecWriter;
use super::statements::StatementWriter;
use super::steps::{self, OutputStep};
use super::variables::VariableDeclaration;
use super::{InferredWait, InitialStorageState, RenderedFiles, TestFileInput, TestInput};
use crate::formats::conventions::PageObjectClass;

/// The total wait that fits within the timeout of `test.slow()`.
const SLOW_TEST_BUDGET: Duration = Duration::from_secs(45);

#[derive(Serialize)]
pub struct TemplateContext<'a> {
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
    suites: Vec<SuiteContext>,
    /// The first test, for templates that support only one.
    #[serde(flatten)]
    first: TestContext,
}

#[derive(Serialize)]
struct SuiteContext {
    title_literal: String,
    storage_state: Option<String>,
    tests: Vec<TestContext>,
}

#[derive(Clone, Default, Serialize)]
struct TestContext {
    title_literal: String,
    storage_state: Option<String>,
    is_slow: bool,
    timeout: Option<String>,
    variables: Vec<VariableDeclaration>,
    parameters: Vec<VariableDeclaration>,
    page_objects: Vec<String>,
    /// Link definitions with the code that its sentences cannot fully express.
    #[serde(skip)]
    definitions: Vec<String>,
    steps: Vec<StepContext>,
}

#[derive(Clone, Serialize)]
struct StepContext {
    sentence: String,
    title_literal: String,
    expectations: Vec<String>,
    statements: Vec<String>,
}

impl TemplateContext<'_> {
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let tests = self.suites.iter().flat_map(|suite| &suite.tests);
        tests.flat_map(|test| &test.parameters).map(|each| &*each.name)
    }
}

/// Returns the context, and a `RenderedFiles` with everything but the files' text filled in.
pub fn build<'a>(input: &TestFileInput<'a>) -> (TemplateContext<'a>, RenderedFiles) {
    let (mut rendered, mut suites, mut classes) =
        (RenderedFiles::default(), Vec::<SuiteContext>::new(), Vec::new());
    for script in input.tests {
        let test = build_test(input, script, &mut rendered, &mut classes);
        let (title_literal, storage_state) = (js::string(script.suite), test.storage_state.clone());
        match suites.last_mut().filter(|last| {
            last.title_literal == title_literal && last.storage_state == storage_state
        }) {
            Some(last) => last.tests.push(test),
            None => suites.push(SuiteContext { title_literal, storage_state, tests: vec![test] }),
        }
    }
    let path = input.root.join(&input.paths.test);
    let has_extensions = input.seed.is_some_and(|seed| seed.has_extensions);
    let custom = input.seed.filter(|seed| seed.has_custom_test());
    let mut imports = custom.map(|seed| seed.imports(&path)).unwrap_or_default();
    imports.extend(classes.iter().map(|class| class.import_statement(&path, has_extensions)));
    rendered.uses_page_objects = !classes.is_empty();
    let first = suites[0].tests[0].clone();
    let context = TemplateContext {
        name: input.name,
        title: markdown::escape_inline(input.tests[0].title).replace('#', "\\#"),
        spec_path: &input.paths.spec,
        test_path: &input.paths.test,
        seed_path: &input.paths.seed,
        has_seed: input.paths.has_seed,
        overview: build_overview(&input.tests[0], &first, &rendered.notes),
        has_custom_test: custom.is_some(),
        has_variables: !rendered.variables.is_empty(),
        is_typescript: input.paths.test.ends_with("ts"),
        imports,
        suites,
        first,
    };
    (context, rendered)
}

fn build_test<'a>(
    input: &TestFileInput<'a>,
    script: &TestInput,
    rendered: &mut RenderedFiles,
    all_classes: &mut Vec<&'a PageObjectClass>,
) -> TestContext {
    // A page object would keep using the first tab, so none are used if the flow has tab changes.
    let has_tabs = script.steps.iter().any(|done| matches!(done.action, Action::Tab(_)));
    let variables = input.variables;
    let code = StatementWriter::new(
        variables,
        input.origin,
        if has_tabs { &[] } else { input.page_object_members },
    );
    let workers = steps::build(script, &code);
    let classes = code.used_classes();
    let unknown: Vec<&PageObjectClass> =
        classes.iter().copied().filter(|class| !all_classes.contains(class)).collect();
    all_classes.extend(unknown);

    let expectations = || workers.iter().flat_map(|worker| &worker.expectations);
    let waits = expectations().filter(|each| each.basis == ExpectationSource::Inferred);
    rendered.inferred_waits.extend(waits.map(|wait| InferredWait {
        check: wait.check.clone(),
        statement: code.expectation(wait).concat(),
    }));
    let place = |index: usize| match script.spec_steps {
        [] => format!("Step {}", index + 1 + script.optional.len()),
        _ if script.steps[index].call == 0 => "The seed".to_owned(),
        _ => format!("Line {}", script.steps[index].call),
    };
    let own_notes = script.steps.iter().enumerate().flat_map(|(index, done)| {
        done.notes.iter().map(move |note| format!("{}: {note}", place(index)))
    });
    rendered.notes.extend(
        own_notes.chain(script.notes.iter().cloned()).map(|note| variables.to_prose(&note)),
    );
    rendered.notes.dedup();
    rendered.steps.extend(workers.iter().map(|worker| variables.to_prose(&worker.sentence)));

    let all_code: String = workers
        .iter()
        .flat_map(|worker| &worker.statements)
        .map(|statement| format!("{statement}\n"))
        .collect();
    let used = |all: Vec<VariableDeclaration>| -> Vec<VariableDeclaration> {
        all.into_iter().filter(|each| text::contains_word(&all_code, &each.constant)).collect()
    };
    let (secrets, parameters) = (used(variables.declarations()), used(variables.parameters()));
    for VariableDeclaration { name, value, .. } in &secrets {
        rendered.variables.extend(
            rendered
                .variables
                .iter()
                .all(|each| each.0 != *name)
                .then(|| (name.clone(), value.clone())),
        );
    }
    let timeouts = || expectations().filter_map(|each| each.timeout());
    let writer = SpecWriter::new(input);
    let step = |worker: &OutputStep| StepContext {
        sentence: if script.spec_steps.is_empty() {
            writer.write_step(worker)
        } else {
            String::new()
        },
        title_literal: js::string(&variables.to_prose(&worker.sentence)),
        expectations: worker
            .expectations
            .iter()
            .filter(|_| script.spec_steps.is_empty())
            .map(|each| writer.write_expectation(each))
            .collect(),
        statements: worker.statements.clone(),
    };
    TestContext {
        title_literal: js::string(script.title),
        storage_state: match script.start {
            InitialStorageState::AsConfigured => None,
            InitialStorageState::FromFile(path) => Some(js::string(path)),
            InitialStorageState::SignedOut => Some("{ cookies: [], origins: [] }".to_owned()),
        },
        is_slow: script.steps.len() > 60
            || timeouts().any(|timeout| timeout > SLOW_TEST_BUDGET / 3),
        timeout: timeouts().any(|timeout| timeout > SLOW_TEST_BUDGET).then(|| {
            js::number(timeouts().chain([SLOW_TEST_BUDGET]).sum::<Duration>().as_secs() * 1000)
        }),
        variables: secrets,
        parameters,
        page_objects: classes
            .iter()
            .map(|class| format!("const {} = new {}(page);", class.instance_name(), class.name))
            .collect(),
        steps: workers.iter().map(step).collect(),
        definitions: writer.take_definitions(),
    }
}

/// `generate` parses the sentences about variables and sign-in state, so their wording matters.
fn build_overview(script: &TestInput, test: &TestContext, notes: &[String]) -> Vec<String> {
    let tenure_core::flow::FlowSource { file_name, format, calls, history, .. } = script.source;
    let recording = || {
        format!("{}, a {format} of {}", text::quoted(file_name), text::pluralize(*calls, "call"))
    };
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
        InitialStorageState::AsConfigured => None,
        InitialStorageState::FromFile(path) => {
            Some(format!("It starts from the sign-in state stored in {}.", text::quoted(path)))
        }
        InitialStorageState::SignedOut => Some("It starts signed out.".to_owned()),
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
        .map(|paragraph| markdown::escape_inline(&paragraph))
        .chain((!test.definitions.is_empty()).then(|| test.definitions.join("\n")))
        .collect()
}
