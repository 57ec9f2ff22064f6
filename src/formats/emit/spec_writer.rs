//! Writes a graduated spec's sentences. Each is parsed back, and gets a link definition with its
//! code if the sentence alone would give different code.

use std::cell::RefCell;

use tenure_core::flow::calls::CallFormatter;
use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement};
use tenure_core::flow::{
    Action, Check, Click, ElementAction, Op, OptionChoice, State, Target, named_wait,
};
use tenure_core::locator::LocatorPart;
use tenure_core::matcher::identify::{MentionAction, MentionResolver};
use tenure_core::secrets;
use tenure_core::text::{js, markdown};

use super::TestFileInput;
use super::statements::StatementWriter;
use super::steps::OutputStep;
use crate::formats::spec::{self, ExactCode};

/// The indentation of a code block under a step, and under an expectation.
const CODE_INDENTS: [usize; 2] = [5, 6];

pub struct SpecWriter<'a> {
    input: &'a TestFileInput<'a>,
    /// Writes code without page objects, which a spec cannot refer to.
    code: StatementWriter<'a>,
    /// The sentences so far, and the definitions for those that need one.
    output: RefCell<(Vec<String>, Vec<String>)>,
}

impl<'a> SpecWriter<'a> {
    pub fn new(input: &'a TestFileInput<'a>) -> Self {
        Self {
            input,
            code: StatementWriter::new(input.variables, input.origin, &[]),
            output: RefCell::default(),
        }
    }

    pub fn take_definitions(&self) -> Vec<String> {
        self.output.take().1
    }

    fn parse_sentence(&self, sentence: &str, is_expectation: bool) -> Option<Op> {
        let variables = self.input.variables;
        let names: Vec<String> = [variables.declarations(), variables.parameters()]
            .concat()
            .into_iter()
            .map(|each| each.name)
            .collect();
        ExactCode::parse_sentence(sentence, is_expectation, &names)
    }

    /// `statement` is given if the sentence does not parse back to the same code.
    fn write_sentence(&self, sentence: &str, statement: Option<String>) -> String {
        let (earlier, definitions) = &mut *self.output.borrow_mut();
        let label = ExactCode::label(sentence, earlier);
        definitions.extend(statement.map(|code| {
            ExactCode::format_definition(&label, &self.input.variables.inline_constants(&code))
        }));
        earlier.push(sentence.to_owned());
        markdown::escape_inline(sentence)
    }

    fn with_code(&self, sentence: &str, code: &str, margin: usize) -> String {
        markdown::escape_inline(sentence)
            + &markdown::code_block(
                &self.input.variables.inline_constants(&self.code.sanitize(code)),
                "js",
                margin,
            )
    }

    pub fn write_step(&self, worker: &OutputStep) -> String {
        let sentence = self.input.variables.to_prose(&worker.sentence);
        let clicked = worker
            .optional
            .map(|control| Action::On(control.clone(), ElementAction::Click(Click::default())));
        let Some(action) = worker.executed.map(|done| &done.action).or(clicked.as_ref()) else {
            return markdown::escape_inline(&sentence);
        };
        if let Action::Code(code) | Action::On(_, ElementAction::Evaluate(code)) = action {
            return self.with_code(&sentence, code, CODE_INDENTS[0]);
        }
        let reads_back = matches!(self.parse_sentence(&sentence, false), Some(Op::Act(said)) if self.is_same_action(&said, action, worker.executed));
        self.write_sentence(
            &sentence,
            (!reads_back).then(|| self.code.plain_action(action).concat()),
        )
    }

    fn is_same_action(
        &self,
        said: &Action<Target>,
        action: &Action<LocatedElement>,
        done: Option<&ExecutedStep>,
    ) -> bool {
        let quote = |text: &str| {
            let named = secrets::split_at_placeholders(&self.input.variables.to_prose(text))
                .into_iter()
                .map(|piece| piece.map_or_else(|name| format!("${name}"), str::to_owned))
                .collect::<String>();
            js::string(&named)
        };
        let mut said = said.clone();
        if let Action::On(_, ElementAction::Select(choices)) = &mut said {
            choices.iter_mut().for_each(|choice| {
                *choice = OptionChoice::Label(choice.text().unwrap_or_default().to_owned())
            });
        }
        let calls = CallFormatter { quote: &quote };
        let purpose = MentionAction::from_gesture(if let Action::On(_, gesture) = action {
            Some(gesture)
        } else {
            None
        });
        let names = |(target, located): (&Target, &LocatedElement)| match (&target.mention, done) {
            (Some(reference), Some(done)) if !reference.uses_selector() => {
                let resolver = MentionResolver {
                    page: &done.effect.before,
                    test_id_attribute: self.input.test_id_attribute,
                };
                matches!(resolver.find(reference, purpose)[..], [only] if located.role.as_ref().is_none_or(|role| *role == resolver.page[only].role))
                    && !located.locator.uses_selector()
            }
            _ => target.literal_locator() == located.locator,
        };
        calls.format_action(&said, &|_| String::new())
            == calls.format_action(action, &|_| String::new())
            && said.targets().into_iter().zip(action.targets()).all(names)
    }

    pub fn write_expectation(&self, expectation: &Expectation) -> String {
        let sentence = self.input.variables.to_prose(&spec::qualified_sentence(expectation));
        let statement = |check: Check<LocatedElement>| {
            self.code.expectation(&Expectation::new(check, expectation.basis)).concat()
        };
        let mut check = expectation.check.clone();
        match &mut check {
            Check::Code(code) if named_wait::name(code).is_none() => {
                return self.with_code(&sentence, code, CODE_INDENTS[1]);
            }
            Check::Code(_) | Check::Download(_) => return markdown::escape_inline(&sentence),
            Check::That(LocatedElement { description: Some(words), .. }, _)
                if words.ends_with("error alert") =>
            {
                return markdown::escape_inline(&sentence);
            }
            // Generating from the spec adds this filter again if the page has hidden duplicates.
            Check::That(located, State::Visible) => {
                drop(located.locator.0.pop_if(|part| *part == LocatorPart::Visible(true)))
            }
            _ => {}
        }
        let mut readings = match self.parse_sentence(&sentence, true) {
            Some(Op::Expect(said)) => said.interpretations(),
            _ => Vec::new(),
        };
        // Drop the broadest reading: it is used only if no narrower one holds, which needs the
        // page.
        readings.truncate(readings.len().saturating_sub(1).max(1));
        let meant = statement(check);
        let reads_back = readings
            .iter()
            .any(|reading| statement(reading.map(|locator| locator.clone().into())) == meant);
        self.write_sentence(&sentence, (!reads_back).then(|| statement(expectation.check.clone())))
    }
}
