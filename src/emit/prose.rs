//! A graduated spec's lines. Each is read back here, and gets its code if words do not say all.

use super::Sheet;
use super::calls::Calls;
use super::lines::Line;
use super::statements::Statements;
use crate::flow::course::{Expectation, Located, Move};
use crate::flow::{Action, Check, Choice, Click, Gesture, Op, State, Target, named_wait, secrets};
use crate::identify::{Seeker, Use};
use crate::locator::Part;
use crate::spec::{self, Exact};
use crate::text::{js, markdown};

/// Of the text of a step, and of an expectation.
const MARGINS: [usize; 2] = [5, 6];

pub struct Prose<'a> {
    sheet: &'a Sheet<'a>,
    /// A spec knows no page objects.
    code: Statements<'a>,
}

impl<'a> Prose<'a> {
    pub fn new(sheet: &'a Sheet<'a>) -> Self {
        Self { sheet, code: Statements::new(sheet.variables, sheet.origin, &[]) }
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

    fn commented(&self, sentence: &str, statement: &str) -> String {
        format!(
            "{} {}",
            markdown::inline(sentence),
            Exact::comment(sentence, &self.sheet.variables.spelled_out(statement))
        )
    }

    fn with_code(&self, sentence: &str, code: &str, margin: usize) -> String {
        markdown::inline(sentence)
            + &markdown::fenced(&self.sheet.variables.spelled_out(&self.code.cleaned(code)), margin)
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
        match self.reading(&sentence, false) {
            Some(Op::Act(said)) if self.says(&said, action, line.done) => {
                markdown::inline(&sentence)
            }
            _ => self.commented(&sentence, &self.code.plain_action(action).concat()),
        }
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
        let readings = match self.reading(&sentence, true) {
            Some(Op::Expect(said)) => said.readings(),
            _ => Vec::new(),
        };
        let meant = statement(check);
        match readings
            .iter()
            .any(|reading| statement(reading.map(|locator| locator.clone().into())) == meant)
        {
            true => markdown::inline(&sentence),
            false => self.commented(&sentence, &statement(expectation.check.clone())),
        }
    }
}
