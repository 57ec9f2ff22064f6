//! Converts a scenario to a flow that can be replayed. Each step's `call` is its line number.

use tenure_core::flow::{Action, Certainty, Flow, FlowSource, Op, Parameter, Step};
use tenure_core::secrets::{Secret, SecretOrigin, Secrets};
use tenure_core::text::pattern;

use super::sentence::{self, Clause, SentenceContext};
use super::{ExactCode, NamedWaits, Scenario, Spec, SpecItem};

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
}

#[derive(Clone, Debug)]
pub struct UnclearSentence {
    pub line: usize,
    pub text: String,
}

impl ScenarioPlan {
    pub fn starts_with_navigation(&self) -> bool {
        let mut actions =
            self.flow.steps.iter().filter(|step| {
                !matches!(step.op, Op::Act(Action::Resize { .. } | Action::Code(_)))
            });
        actions.next().is_some_and(|step| matches!(step.op, Op::Act(Action::Goto(_))))
    }

    fn push(&mut self, line: usize, op: Op) {
        self.flow.steps.push(Step {
            call: line,
            op,
            certainty: Certainty::Done,
            snapshot_before: None,
        });
    }

    fn add_item(&mut self, item: &SpecItem, is_expectation: bool, dialect: &SentenceContext) {
        let code = item.code.as_deref();
        let mut sentence =
            sentence::parse(&item.text, is_expectation, &SentenceContext { code, ..*dialect });
        if let Some(exact) = ExactCode::parse_op(item) {
            let said = &mut sentence.get_or_insert_default().clauses;
            match (said.first_mut(), exact) {
                (Some(Clause::Op(op)), exact) => ExactCode::apply(op, exact),
                (Some(Clause::Optional(target)), Op::Act(Action::On(exact, _))) => *target = exact,
                (_, exact) => said.push(Clause::Op(exact)),
            }
        }
        let Some(sentence) = sentence else {
            self.unclear.push(UnclearSentence { line: item.line, text: item.text.clone() });
            let (values, variables) = sentence::extract_values(&item.text, dialect);
            self.flow.placeholders.extend(variables);
            return self.push(
                item.line,
                Op::Unclear { sentence: item.text.clone(), values, is_check: is_expectation },
            );
        };
        self.flow.placeholders.extend(sentence.variables);
        self.flow.check_timeouts.extend(sentence.timeout.map(|within| (item.line, within)));
        for said in sentence.clauses {
            match said {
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
        for setting in self.settings() {
            let stored = pattern!(r#"stored in "(.+)""#).captures(setting);
            if let Some(found) = pattern!(
                r#"^Unless (\w+) is set, it is "(.*?)"(?:, with the time in place of "(\d+)")?\.$"#
            )
            .captures(setting)
            {
                let serial = found.get(3).and_then(|serial| {
                    found[2].rfind(serial.as_str()).map(|at| at..at + serial.len())
                });
                plan.flow.parameters.push(Parameter {
                    name: found[1].to_owned(),
                    value: found[2].to_owned(),
                    serial,
                });
            } else if let Some(found) = stored {
                plan.flow.storage_state = Some(found[1].into());
            }
            plan.is_signed_out |= setting == "It starts signed out.";
            let names = pattern!(r"^The test reads (.+) from|^Unless (\w+)").captures(setting);
            let names = names.iter().filter_map(|found| found.get(1).or(found.get(2)));
            variables.extend(names.flat_map(|names| names.as_str().split(", ")).map(str::to_owned));
        }
        let mut values = secrets.clone();
        for Parameter { name, value, .. } in plan.flow.parameters.iter().cloned() {
            values.add(Secret {
                key: name,
                value,
                origin: SecretOrigin::Parameter { default: String::new() },
                is_public: true,
            });
        }
        let dialect = SentenceContext {
            is_graduated: self.is_graduated(),
            variables: &variables,
            values: &values,
            waits,
            code: None,
        };
        for step in &scenario.steps {
            for (item, is_expectation) in step.items().skip(usize::from(step.is_list_intro())) {
                plan.add_item(item, is_expectation, &dialect);
            }
        }
        plan
    }
}
