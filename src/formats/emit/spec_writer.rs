//! Writes a graduated spec's sentences. Each is parsed back, and gets a link definition with its
//! code if the sentence alone would give different code.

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
use crate::formats::spec::{exact_code, qualified_sentence};

/// The indentation of a code block under a step. Under an expectation it is one more.
const CODE_INDENT: usize = 5;

pub struct SpecWriter<'a> {
    input: &'a TestFileInput<'a>,
    /// Writes code without page objects, which a spec cannot refer to.
    code: StatementWriter<'a>,
    sentences: Vec<String>,
    /// The link definitions of the sentences that need one.
    pub definitions: Vec<String>,
}

impl<'a> SpecWriter<'a> {
    pub fn new(input: &'a TestFileInput<'a>) -> Self {
        let code = StatementWriter::new(input.variables, input.origin, &[]);
        Self { input, code, sentences: Vec::new(), definitions: Vec::new() }
    }

    fn parse_sentence(&self, sentence: &str, is_expectation: bool) -> Option<Op> {
        let is_same_element = self.input.variables.declared().into_iter().map(|each| each.name);
        exact_code::parse_sentence(sentence, is_expectation, &Vec::from_iter(is_same_element))
    }

    /// `statement` is given if the sentence does not parse back to the same code.
    fn write_sentence(&mut self, sentence: &str, statement: Option<String>) -> String {
        if let Some(statement) = statement {
            let label = exact_code::label(sentence, &self.sentences);
            let code = self.input.variables.inline_constants(&statement);
            self.definitions.push(exact_code::format_definition(&label, &code));
        }
        self.sentences.push(sentence.to_owned());
        markdown::escape_inline(sentence)
    }

    fn with_code(&self, sentence: &str, code: &str, indent: usize) -> String {
        let code = self.input.variables.inline_constants(&self.code.sanitize(code));
        markdown::escape_inline(sentence) + &markdown::code_block(&code, "js", indent)
    }

    pub fn write_step(&mut self, step: &OutputStep) -> String {
        let sentence = self.input.variables.to_prose(&step.sentence);
        let click = ElementAction::Click(Click::default());
        let clicked = step.optional.map(|control| Action::On(control.clone(), click));
        let Some(action) = step.executed.map(|executed| &executed.action).or(clicked.as_ref())
        else {
            return markdown::escape_inline(&sentence);
        };
        if let Action::Code(code) | Action::On(_, ElementAction::Evaluate(code)) = action {
            return self.with_code(&sentence, code, CODE_INDENT);
        }
        let reads_back = match self.parse_sentence(&sentence, false) {
            Some(Op::Act(parsed)) => self.is_same_action(parsed, action, step.executed),
            _ => false,
        };
        let statement = (!reads_back).then(|| self.code.plain_action(action).concat());
        self.write_sentence(&sentence, statement)
    }

    fn is_same_action(
        &self,
        mut parsed: Action<Target>,
        action: &Action<LocatedElement>,
        executed: Option<&ExecutedStep>,
    ) -> bool {
        let quote = |text: &str| {
            let prose = self.input.variables.to_prose(text);
            let pieces = secrets::split_at_placeholders(&prose).into_iter();
            let named = pieces.map(|it| it.map_or_else(|name| format!("${name}"), str::to_owned));
            js::string(&named.collect::<String>())
        };
        if let Action::On(_, ElementAction::Select(choices)) = &mut parsed {
            for choice in choices {
                *choice = OptionChoice::Label(choice.text().unwrap_or_default().to_owned());
            }
        }
        let calls = CallFormatter { quote: &quote };
        let element_action =
            if let Action::On(_, element_action) = action { Some(element_action) } else { None };
        let is_same_element =
            |(target, located): (&Target, &LocatedElement)| match (&target.mention, executed) {
                (Some(mention), Some(executed)) if !mention.uses_selector() => {
                    let page = &executed.effect.before;
                    let resolver = MentionResolver {
                        page,
                        test_id_attribute: self.input.test_id_attribute,
                        is_lenient: false,
                    };
                    let has_role =
                        |node: usize| located.role.as_ref().is_none_or(|it| *it == page[node].role);
                    let found = resolver.find(mention, MentionAction::from_gesture(element_action));
                    matches!(found[..], [only] if has_role(only))
                        && !located.locator.uses_selector()
                }
                _ => target.literal_locator() == located.locator,
            };
        calls.format_action(&parsed, &|_| String::new())
            == calls.format_action(action, &|_| String::new())
            && parsed.targets().into_iter().zip(action.targets()).all(is_same_element)
    }

    pub fn write_expectation(&mut self, expectation: &Expectation) -> String {
        let sentence = self.input.variables.to_prose(&qualified_sentence(expectation));
        let statement = |check: Check<LocatedElement>| {
            self.code.expectation(&Expectation::new(check, expectation.basis)).concat()
        };
        let mut check = expectation.check.clone();
        match &mut check {
            Check::Code(code) if named_wait::name(code).is_none() => {
                return self.with_code(&sentence, code, CODE_INDENT + 1);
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
            Some(Op::Expect(parsed)) => parsed.interpretations(),
            _ => Vec::new(),
        };
        // Drop the broadest reading: it is used only if no narrower one holds, which needs the
        // page.
        readings.truncate(readings.len().saturating_sub(1).max(1));
        let expected = statement(check);
        let reads_back = readings
            .iter()
            .any(|reading| statement(reading.map(|locator| locator.clone().into())) == expected);
        let definition = (!reads_back).then(|| statement(expectation.check.clone()));
        self.write_sentence(&sentence, definition)
    }
}
