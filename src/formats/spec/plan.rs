//! A scenario as a flow to replay. Each step's `call` is its line.

use tenure_core::flow::{Action, Certainty, Flow, Op, Parameter, Source, Step};
use tenure_core::secrets::{Origin, Secret, Secrets};
use tenure_core::text::pattern;

use super::sentence::{self, Dialect, Said};
use super::{Exact, Item, Scenario, Spec, Waits};

#[derive(Debug, Default)]
pub struct Plan {
    pub flow: Flow,
    pub unclear: Vec<Unclear>,
    /// The line of each of the flow's optional controls.
    pub optional_lines: Vec<usize>,
    /// The lines that rule out an error alert on the last page, whatever that takes there.
    pub no_error_alert: Vec<usize>,
    /// It has its own step for the forbidden states.
    pub forbids: bool,
    pub is_signed_out: bool,
}

#[derive(Clone, Debug)]
pub struct Unclear {
    pub line: usize,
    pub text: String,
}

impl Plan {
    pub fn opens_a_page(&self) -> bool {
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
            seen_before: None,
        });
    }

    fn add(&mut self, item: &Item, is_expectation: bool, dialect: &Dialect) {
        let code = item.code.as_deref();
        let mut sentence =
            sentence::read(&item.text, is_expectation, &Dialect { code, ..*dialect });
        if let Some(exact) = Exact::op(item) {
            let said = &mut sentence.get_or_insert_default().said;
            match (said.first_mut(), exact) {
                (Some(Said::Op(op)), exact) => Exact::refine(op, exact),
                (Some(Said::Optional(target)), Op::Act(Action::On(exact, _))) => *target = exact,
                (_, exact) => said.push(Said::Op(exact)),
            }
        }
        let Some(sentence) = sentence else {
            self.unclear.push(Unclear { line: item.line, text: item.text.clone() });
            let (values, variables) = sentence::values_in(&item.text, dialect);
            self.flow.placeholders.extend(variables);
            return self.push(
                item.line,
                Op::Unclear { sentence: item.text.clone(), values, is_check: is_expectation },
            );
        };
        self.flow.placeholders.extend(sentence.variables);
        self.flow.patience.extend(sentence.within.map(|within| (item.line, within)));
        for said in sentence.said {
            match said {
                Said::Op(op) => self.push(item.line, op),
                Said::Optional(target) => {
                    self.flow.optional.push(target);
                    self.optional_lines.push(item.line);
                }
                Said::Forbidden => self.forbids = true,
                Said::NoErrorAlert => self.no_error_alert.push(item.line),
            }
        }
    }
}

impl Spec {
    /// `secrets` has the values of the variables, once an earlier plan has said which they are.
    pub fn plan(&self, scenario: &Scenario, waits: &Waits, secrets: &Secrets) -> Plan {
        let mut plan = Plan::default();
        plan.flow.source = Source { format: Source::SPEC, ..Source::default() };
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
                origin: Origin::Parameter { default: String::new() },
                is_public: true,
            });
        }
        let dialect = Dialect {
            is_graduated: self.is_graduated(),
            variables: &variables,
            values: &values,
            waits,
            code: None,
        };
        for step in &scenario.steps {
            for (item, is_expectation) in step.items().skip(usize::from(step.only_introduces())) {
                plan.add(item, is_expectation, &dialect);
            }
        }
        plan
    }
}
