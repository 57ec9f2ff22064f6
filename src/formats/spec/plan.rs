//! Converts a scenario to a flow that can be replayed. Each step's `call` is its line number.

use tenure_core::flow::{
    Action, Certainty, Flow, FlowSource, Op, Parameter, ParameterSource, Step,
};
use tenure_core::secrets::{Secret, SecretOrigin, Secrets};
use tenure_core::text::pattern;
use tenure_core::unique::TypedValue;

use super::sentence::{self, Clause, Generated, SentenceContext};
use super::{NamedWaits, Scenario, Spec, SpecItem, SpecStep, exact_code};

#[derive(Debug, Default)]
pub struct ScenarioPlan {
    pub flow: Flow,
    pub unclear: Vec<UnclearSentence>,
    /// The line of each of the flow's optional controls.
    pub optional_lines: Vec<usize>,
    /// The lines that require no error alert. The actual check depends on the final page.
    pub no_error_alert: Vec<usize>,
    /// The spec has its own step for the forbidden states.
    pub has_forbidden_step: bool,
    pub is_signed_out: bool,
    /// The values that must differ on each run.
    unique: Vec<TypedValue>,
}

#[derive(Clone, Debug)]
pub struct UnclearSentence {
    pub line: usize,
    pub text: String,
    pub is_expectation: bool,
}

impl ScenarioPlan {
    pub fn starts_with_navigation(&self) -> bool {
        let mut ops = self.flow.steps.iter().map(|step| &step.op);
        let first = ops.find(|op| !matches!(op, Op::Act(Action::Resize { .. } | Action::Code(_))));
        matches!(first, Some(Op::Act(Action::Goto(_))))
    }

    fn push(&mut self, call: usize, op: Op) {
        self.flow.steps.push(Step { call, op, certainty: Certainty::Done, snapshot_before: None });
    }

    fn add_item(&mut self, item: &SpecItem, is_expectation: bool, context: &SentenceContext) {
        let code = item.code.as_deref();
        let fills = || {
            self.flow.steps.iter().filter_map(|step| match &step.op {
                Op::Act(Action::On(field, gesture)) => {
                    Some((field.describe(), gesture.typed_text()?))
                }
                _ => None,
            })
        };
        let own = self.flow.steps.iter().filter(|step| match step.op.action() {
            Some(Action::On(target, gesture)) => {
                gesture.typed_text().is_none()
                    && target
                        .mention
                        .as_ref()
                        .is_some_and(|it| it.subject().role().is_none() || gesture.sets_value())
            }
            other => other.is_some(),
        });
        let named = own
            .flat_map(|step| step.op.texts())
            .flat_map(|text| [text.rsplit('/').next().map(str::to_owned), Some(text)])
            .flatten();
        let named =
            named.filter(|text| !text.contains(' ') && !text.starts_with(char::is_uppercase));
        let typed = Vec::from_iter(fills().map(|fill| fill.1.to_owned()).chain(named));
        let is_name = |(field, value): &(String, &str)| {
            self.unique.first().is_some_and(|it| it.text == *value)
                || pattern!(r"(?i)\b(name|title|subject)\b").is_match(field) && !value.is_empty()
        };
        let from_page = self.flow.parameters.iter().filter(|it| it.source == ParameterSource::Page);
        let remembered = Vec::from_iter(from_page.map(|it| it.name.clone()));
        let variables = [context.variables, &remembered].concat();
        let record_name = fills().rfind(is_name).map(|fill| fill.1);
        let context = &SentenceContext {
            code,
            typed: &typed,
            fields: &Vec::from_iter(fills()),
            record_name,
            remembered: &remembered,
            variables: &variables,
            ..*context
        };
        let mut sentence = sentence::parse(&item.text, is_expectation, context);
        if let Some(exact) = exact_code::parse_op(item) {
            let clauses = &mut sentence.get_or_insert_default().clauses;
            clauses.truncate(1);
            match (clauses.first_mut(), exact) {
                (Some(Clause::Op(op)), exact) => exact_code::apply(op, exact),
                (Some(Clause::Optional(target)), Op::Act(Action::On(exact, _))) => *target = exact,
                (_, exact) => clauses.push(Clause::Op(exact)),
            }
        }
        let Some(sentence) = sentence else {
            self.unclear.push(UnclearSentence {
                line: item.line,
                text: item.text.clone(),
                is_expectation,
            });
            let (values, variables) = sentence::extract_values(&item.text, context);
            self.flow.placeholders.extend(variables);
            let op = Op::Unclear { sentence: item.text.clone(), values, is_check: is_expectation };
            return self.push(item.line, op);
        };
        self.flow.placeholders.extend(sentence.variables);
        for each in sentence.generated {
            match each {
                Generated::Unique(value) => self.unique.push(value),
                Generated::Parameter(own) if !self.flow.parameters.contains(&own) => {
                    self.flow.parameters.push(own)
                }
                Generated::Parameter(_) => {}
            }
        }
        self.flow.check_timeouts.extend(sentence.timeout.map(|within| (item.line, within)));
        for clause in sentence.clauses {
            match clause {
                Clause::Op(op) => self.push(item.line, op),
                Clause::Optional(target) => {
                    self.flow.optional.push(target);
                    self.optional_lines.push(item.line);
                }
                Clause::Forbidden => self.has_forbidden_step = true,
                Clause::NoErrorAlert => self.no_error_alert.push(item.line),
            }
        }
    }
}

impl Spec {
    /// `secrets` has the variables' values. A first call without them finds out which are needed.
    pub fn plan(&self, scenario: &Scenario, waits: &NamedWaits, secrets: &Secrets) -> ScenarioPlan {
        let mut plan = ScenarioPlan::default();
        plan.flow.source = FlowSource { format: FlowSource::SPEC, ..FlowSource::default() };
        let mut variables = Vec::new();
        let mut values = secrets.clone();
        let parameter = pattern!(
            r#"^Unless (\w+) is set, it is "(.*?)"(?:, with the time in place of "(\d+)")?\.$"#
        );
        for setting in self.settings() {
            if let Some(found) = parameter.captures(setting) {
                let [name, value] = [1, 2].map(|group| found[group].to_owned());
                let serial = found
                    .get(3)
                    .and_then(|it| value.rfind(it.as_str()).map(|at| at..at + it.len()));
                let origin = SecretOrigin::Parameter { default: String::new() };
                values.add(Secret {
                    key: name.clone(),
                    value: value.clone(),
                    origin,
                    is_public: true,
                });
                variables.push(name.clone());
                plan.flow.parameters.push(Parameter {
                    name,
                    value,
                    serial,
                    ..Parameter::default()
                });
            } else if let Some(found) = pattern!(r#"stored in "(.+)""#).captures(setting) {
                plan.flow.storage_state = Some(found[1].into());
            } else if let Some(found) = pattern!(r"^The test reads (.+) from").captures(setting) {
                variables.extend(found[1].split(", ").map(str::to_owned));
            }
            plan.is_signed_out |= setting == "It starts signed out.";
        }
        let context = SentenceContext {
            is_graduated: self.is_graduated(),
            variables: &variables,
            values: &values,
            waits,
            today: jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now()).date(),
            ..SentenceContext::standalone()
        };
        for (item, is_expectation) in scenario.steps.iter().flat_map(SpecStep::sentences) {
            plan.add_item(item, is_expectation, &context);
        }
        for value in &plan.unique {
            plan.flow.make_unique(value);
        }
        plan
    }
}
