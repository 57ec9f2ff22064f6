//! Builds the template context, listed in `docs/reference.md`. Text is already escaped.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;
use tenure_core::flow::{Action, FlowSource};
use tenure_core::text::{self, js, markdown};
use tenure_core::timeouts;

use super::helpers::{self, HelperCall};
use super::spec_writer::SpecWriter;
use super::statements::StatementWriter;
use super::variables::VariableDeclaration;
use super::{InitialStorageState, RenderedCheck, RenderedFiles, TestFileInput, TestInput, steps};
use crate::formats::conventions::PageObjectClass;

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
    /// The lines of each function.
    pub helpers: Vec<Vec<String>>,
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
    /// The names that it declares, each with whether it is a constant string.
    #[serde(skip)]
    constants: Vec<(String, bool)>,
    steps: Vec<StepContext>,
}

#[derive(Clone, Default, Serialize)]
struct StepContext {
    sentence: String,
    title_literal: String,
    expectations: Vec<String>,
    statements: Vec<String>,
    #[serde(skip)]
    call: Option<HelperCall>,
}

impl TemplateContext<'_> {
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let tests = self.suites.iter().flat_map(|suite| &suite.tests);
        tests.flat_map(|test| &test.parameters).map(|each| &*each.name)
    }
}

/// Returns the context, and a `RenderedFiles` with everything but the files' text filled in.
pub fn build<'a>(
    input: &TestFileInput<'a>,
    with_helpers: bool,
) -> (TemplateContext<'a>, RenderedFiles) {
    let mut rendered = RenderedFiles::default();
    let mut suites: Vec<SuiteContext> = Vec::new();
    let mut classes = Vec::new();
    for test_input in input.tests {
        let test = build_test(input, test_input, &mut rendered, &mut classes);
        let title_literal = js::string(test_input.suite);
        let storage_state = test.storage_state.clone();
        match suites.last_mut() {
            Some(last)
                if last.title_literal == title_literal && last.storage_state == storage_state =>
            {
                last.tests.push(test)
            }
            _ => suites.push(SuiteContext { title_literal, storage_state, tests: vec![test] }),
        }
    }
    let path = input.root.join(&input.paths.test);
    let has_extensions = input.seed.is_some_and(|seed| seed.has_extensions);
    let custom = input.seed.filter(|seed| seed.has_custom_test());
    let mut imports = custom.map(|seed| seed.imports(&path)).unwrap_or_default();
    imports.extend(classes.iter().map(|class| class.import_statement(&path, has_extensions)));
    rendered.uses_page_objects = !classes.is_empty();
    let is_typescript = input.paths.test.ends_with("ts");
    let all = || suites.iter().flat_map(|suite| &suite.tests);
    let constants =
        Vec::from_iter(BTreeSet::from_iter(all().flat_map(|test| test.constants.clone())));
    let steps =
        suites.iter_mut().flat_map(|suite| &mut suite.tests).flat_map(|test| &mut test.steps);
    let calls = steps.filter_map(|step| {
        Some((step.call.as_ref().filter(|_| with_helpers)?, &mut step.statements))
    });
    let helpers = helpers::extract(calls.collect(), &constants, is_typescript);
    let first = suites[0].tests[0].clone();
    let context = TemplateContext {
        name: input.name,
        title: markdown::escape_inline(input.tests[0].title).replace('#', "\\#"),
        spec_path: &input.paths.spec,
        test_path: &input.paths.test,
        seed_path: &input.paths.seed,
        has_seed: input.paths.has_seed,
        overview: build_overview(input, &first, &rendered.notes),
        has_custom_test: custom.is_some(),
        has_variables: !rendered.variables.is_empty(),
        is_typescript,
        helpers,
        imports,
        suites,
        first,
    };
    (context, rendered)
}

fn build_test<'a>(
    input: &TestFileInput<'a>,
    test_input: &TestInput,
    rendered: &mut RenderedFiles,
    all_classes: &mut Vec<&'a PageObjectClass>,
) -> TestContext {
    // A page object would keep using the first tab, so none are used if the flow has tab changes.
    let has_tabs = test_input.steps.iter().any(|step| matches!(step.action, Action::Tab(_)));
    let variables = input.variables;
    let members = if has_tabs { &[] } else { input.page_object_members };
    let code = StatementWriter::new(variables, input.origin, members);
    let steps = steps::build(test_input, input.conditions, &code);
    let classes = code.used_classes();
    for class in &classes {
        if !all_classes.contains(class) {
            all_classes.push(class);
        }
    }

    let expectations = || steps.iter().flat_map(|step| &step.expectations);
    let mut progress = Vec::new();
    for (number, step) in steps.iter().enumerate() {
        progress.push(step.progress.max(progress.last().copied().unwrap_or(0)));
        rendered.checks.extend(step.expectations.iter().enumerate().map(|(index, each)| {
            RenderedCheck {
                expectation: each.clone(),
                statement: code.expectation(each).concat(),
                place: (number, index),
            }
        }));
    }
    rendered.progress.push(progress);
    for (index, step) in test_input.steps.iter().enumerate() {
        let place = match test_input.spec_steps {
            [] => format!("Step {}", index + 1 + test_input.optional.len()),
            _ if step.call == 0 => "The seed".to_owned(),
            _ => format!("Line {}", step.call),
        };
        let notes = step.notes.iter().map(|note| variables.to_prose(&format!("{place}: {note}")));
        rendered.notes.extend(notes);
    }
    rendered.notes.extend(test_input.notes.iter().map(|note| variables.to_prose(note)));
    rendered.notes.dedup();
    rendered.steps.extend(steps.iter().map(|step| variables.to_prose(&step.sentence)));

    let all_code = Vec::from_iter(steps.iter().map(|step| step.statements.join("\n"))).join("\n");
    let mut used = variables.declared();
    used.retain(|each| text::contains_word(&all_code, &each.constant));
    let others = classes
        .iter()
        .map(|class| class.instance_name())
        .chain(["consoleErrors", "responses", "numberIn"].map(str::to_owned));
    let constants = used
        .iter()
        .map(|each| (each.constant.clone(), !each.is_remembered))
        .chain(others.map(|name| (name, false)))
        .collect();
    let remembered = Vec::from_iter(
        used.extract_if(.., |each| each.is_remembered)
            .map(|each| format!("let {} = '';", each.constant)),
    );
    let (secrets, parameters): (Vec<_>, Vec<_>) =
        used.into_iter().partition(|each| each.default.is_none());
    for secret in &secrets {
        if rendered.variables.iter().all(|(name, _)| *name != secret.name) {
            rendered.variables.push((secret.name.clone(), secret.value.clone()));
        }
    }

    let mut writer = SpecWriter::new(input);
    let mut step_contexts = Vec::new();
    for step in &steps {
        let mut context = StepContext { statements: step.statements.clone(), ..Default::default() };
        if test_input.spec_steps.is_empty() {
            context.sentence = writer.write_step(step);
        }
        context.call = step.reused.map(|reuse| HelperCall {
            name: helpers::identifier(&reuse.name, "run"),
            arguments: reuse
                .arguments
                .iter()
                .map(|(name, value)| {
                    (helpers::identifier(name, "the"), variables.expression(value))
                })
                .collect(),
        });
        context.title_literal = js::string(&variables.to_prose(&step.sentence));
        if test_input.spec_steps.is_empty() {
            context.expectations =
                step.expectations.iter().map(|each| writer.write_expectation(each)).collect();
        }
        step_contexts.push(context);
    }
    let longest_wait = expectations().filter_map(|each| each.timeout()).max().unwrap_or_default();
    let total_wait: Duration = expectations().filter_map(|each| each.timeout()).sum();
    TestContext {
        title_literal: js::string(test_input.title),
        storage_state: match test_input.start {
            InitialStorageState::AsConfigured => None,
            InitialStorageState::FromFile(path) => Some(js::string(path)),
            InitialStorageState::SignedOut => Some("{ cookies: [], origins: [] }".to_owned()),
        },
        is_slow: test_input.steps.len() > 60 || longest_wait > timeouts::SLOW_TEST_BUDGET / 3,
        timeout: (longest_wait > timeouts::SLOW_TEST_BUDGET)
            .then(|| js::number((total_wait + timeouts::SLOW_TEST_BUDGET).as_secs() * 1000)),
        variables: secrets,
        parameters,
        page_objects: classes
            .iter()
            .map(|class| format!("const {} = new {}(page);", class.instance_name(), class.name))
            .chain(remembered)
            .chain(helpers::declarations(&all_code, input.paths.test.ends_with("ts")))
            .collect(),
        constants,
        steps: step_contexts,
        definitions: writer.definitions,
    }
}

/// `generate` parses the sentences about variables and sign-in state, so their wording matters.
fn build_overview(input: &TestFileInput, test: &TestContext, notes: &[String]) -> Vec<String> {
    let test_input = &input.tests[0];
    let FlowSource { file_name, format, calls, history, .. } = test_input.source;
    let calls = text::pluralize(*calls, "call");
    let source =
        history.clone().unwrap_or(format!("{}, a {format} of {calls}", text::quoted(file_name)));
    let oracle = test_input.oracle.source();
    let mut facts =
        format!("Provenance: graduated by tenure from {source}. Success comes from {oracle}.");
    let names: Vec<&str> = test.variables.iter().map(|variable| &*variable.name).collect();
    if !names.is_empty() {
        facts += &format!(" The test reads {} from the environment.", names.join(", "));
    }
    match test_input.start {
        InitialStorageState::AsConfigured => {}
        InitialStorageState::FromFile(path) => {
            facts += &format!(" It starts from the sign-in state stored in {}.", text::quoted(path))
        }
        InitialStorageState::SignedOut => facts += " It starts signed out.",
    }
    let mut paragraphs = vec![facts];
    if !test_input.catches.is_empty() {
        let catches = input.variables.to_prose(&test_input.catches.join(", and when "));
        paragraphs.push(format!("The test was seen to fail when {catches}."));
    }
    for VariableDeclaration { name, value, serial, .. } in &test.parameters {
        let serial = serial.as_ref().map(|it| format!(", with the time in place of \"{it}\""));
        let value = text::quoted(value) + &serial.unwrap_or_default();
        paragraphs.push(format!("Unless {name} is set, it is {value}."));
    }
    paragraphs.extend(notes.iter().map(|note| format!("Note: {note}.")));
    let definitions = (!test.definitions.is_empty()).then(|| test.definitions.join("\n"));
    paragraphs.iter().map(|text| markdown::escape_inline(text)).chain(definitions).collect()
}
