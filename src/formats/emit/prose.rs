//! A graduated spec's lines. Each is read back here, and gets its code if words do not say all.

use std::cell::RefCell;

use tenure_core::flow::calls::Calls;
use tenure_core::flow::course::{Expectation, Located, Move};
use tenure_core::flow::{Action, Check, Choice, Click, Gesture, Op, State, Target, named_wait};
use tenure_core::locator::Part;
use tenure_core::matcher::identify::{Seeker, Use};
use tenure_core::secrets;
use tenure_core::text::{js, markdown};

use super::Sheet;
use super::lines::Line;
use super::statements::Statements;
use crate::formats::spec::{self, Exact};

/// Of the text of a step, and of an expectation.
const MARGINS: [usize; 2] = [5, 6];

pub struct Prose<'a> {
    sheet: &'a Sheet<'a>,
    /// A spec knows no page objects.
    code: Statements<'a>,
    /// The sentences so far, and the definitions for those that need one.
    said: RefCell<(Vec<String>, Vec<String>)>,
}

impl<'a> Prose<'a> {
    pub fn new(sheet: &'a Sheet<'a>) -> Self {
        Self {
            sheet,
            code: Statements::new(sheet.variables, sheet.origin, &[]),
            said: RefCell::default(),
        }
    }

    pub fn definitions(&self) -> Vec<String> {
        self.said.take().1
    }

    fn reading(&self, sentence: &str, is_expectation: bool) -> Option<Op> {
        let variables = self.sheet.variables;
        let names: Vec<String> = [variables.declarations(), variables.parameters()]
            .concat()
            .into_iter()
            .map(|each| each.name)
            .collect();
        Exact::reading(sentence, is_expectation, &names)
    }

    /// `statement` is for a sentence that does not read back as its code.
    fn written(&self, sentence: &str, statement: Option<String>) -> String {
        let (earlier, definitions) = &mut *self.said.borrow_mut();
        let label = Exact::label(sentence, earlier);
        definitions.extend(
            statement
                .map(|code| Exact::definition(&label, &self.sheet.variables.spelled_out(&code))),
        );
        earlier.push(sentence.to_owned());
        markdown::inline(sentence)
    }

    fn with_code(&self, sentence: &str, code: &str, margin: usize) -> String {
        markdown::inline(sentence)
            + &markdown::fenced(
                &self.sheet.variables.spelled_out(&self.code.cleaned(code)),
                "js",
                margin,
            )
    }

    pub fn step(&self, line: &Line) -> String {
        let sentence = self.sheet.variables.prose(&line.sentence);
        let clicked = line
            .optional
            .map(|control| Action::On(control.clone(), Gesture::Click(Click::default())));
        let Some(action) = line.done.map(|done| &done.action).or(clicked.as_ref()) else {
            return markdown::inline(&sentence);
        };
        if let Action::Code(code) | Action::On(_, Gesture::Evaluate(code)) = action {
            return self.with_code(&sentence, code, MARGINS[0]);
        }
        let reads_back = matches!(self.reading(&sentence, false), Some(Op::Act(said)) if self.says(&said, action, line.done));
        self.written(&sentence, (!reads_back).then(|| self.code.plain_action(action).concat()))
    }

    fn says(&self, said: &Action<Target>, action: &Action<Located>, done: Option<&Move>) -> bool {
        let quote = |text: &str| {
            let named = secrets::split_at_placeholders(&self.sheet.variables.prose(text))
                .into_iter()
                .map(|piece| piece.map_or_else(|name| format!("${name}"), str::to_owned))
                .collect::<String>();
            js::string(&named)
        };
        let mut said = said.clone();
        if let Action::On(_, Gesture::Select(choices)) = &mut said {
            choices.iter_mut().for_each(|choice| {
                *choice = Choice::Label(choice.text().unwrap_or_default().to_owned())
            });
        }
        let calls = Calls { quote: &quote };
        let purpose =
            Use::of(if let Action::On(_, gesture) = action { Some(gesture) } else { None });
        let names = |(target, located): (&Target, &Located)| match (&target.mention, done) {
            (Some(mention), Some(done)) if !mention.uses_selector() => {
                let seeker = Seeker {
                    page: &done.effect.before,
                    test_id_attribute: self.sheet.test_id_attribute,
                };
                matches!(seeker.find(mention, purpose)[..], [only] if located.role.as_ref().is_none_or(|role| *role == seeker.page[only].role))
                    && !located.locator.uses_selector()
            }
            _ => target.literal() == located.locator,
        };
        calls.action(&said, &|_| String::new()) == calls.action(action, &|_| String::new())
            && said.targets().into_iter().zip(action.targets()).all(names)
    }

    pub fn expectation(&self, expectation: &Expectation) -> String {
        let sentence = self.sheet.variables.prose(&spec::qualified(expectation));
        let statement = |check: Check<Located>| {
            self.code.expectation(&Expectation::new(check, expectation.basis)).concat()
        };
        let mut check = expectation.check.clone();
        match &mut check {
            Check::Code(code) if named_wait::name(code).is_none() => {
                return self.with_code(&sentence, code, MARGINS[1]);
            }
            Check::Code(_) | Check::Download(_) => return markdown::inline(&sentence),
            Check::That(Located { wording: Some(words), .. }, _)
                if words.ends_with("error alert") =>
            {
                return markdown::inline(&sentence);
            }
            // The page shows again whether there are hidden twins.
            Check::That(located, State::Visible) => {
                drop(located.locator.0.pop_if(|part| *part == Part::Visible(true)))
            }
            _ => {}
        }
        let mut readings = match self.reading(&sentence, true) {
            Some(Op::Expect(said)) => said.readings(),
            _ => Vec::new(),
        };
        // The widest is taken only where no narrower one holds, which nothing here can know.
        readings.truncate(readings.len().saturating_sub(1).max(1));
        let meant = statement(check);
        let reads_back = readings
            .iter()
            .any(|reading| statement(reading.map(|locator| locator.clone().into())) == meant);
        self.written(&sentence, (!reads_back).then(|| statement(expectation.check.clone())))
    }
}
