use super::{LintContext, Rule, Severity, Violation};
use crate::lint::CrossFileCondition;
use crate::syntax::source::{Assertion, MatchExpectation, ParsedModule};

pub const RULE: Rule = Rule {
    name: "never-matched",
    severity: Severity::Warning,
    about: "An assertion that an element is absent also passes when the locator is misspelled or \
        out of date. A locator is not reported if each text, id and class that it uses is in the \
        baseline, or is acted on or asserted to be present anywhere in the suite. A role without a \
        name is not reported, and neither are the forbidden states of a graduated test.",
    help: "Assert that the element is present before it disappears, or in a test where it should appear.",
    bad: "await expect(page.getByText('Lodaing')).toBeHidden();",
    good: "await expect(page.getByText('Loading')).toBeVisible();\nawait expect(page.getByText('Loading')).toBeHidden();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let absences =
        module.assertions.iter().filter(|each| each.expectation == MatchExpectation::Absence);
    absences.filter_map(|each| check_assertion(module, each)).collect()
}

fn check_assertion(module: &ParsedModule, assertion: &Assertion) -> Option<Violation> {
    let subject = &module.calls()[assertion.expect].arguments[0];
    let step = module.file.enclosing_step(subject.span.start);
    step.is_none_or(|(title, ..)| title != crate::formats::emit::FORBIDDEN_STEP).then_some(())?;
    let ending = |end: usize| {
        let after = module.sites.partition_point(|site| site.span.start < end);
        module.sites[..after].iter().rev().take(16).find(|site| site.span.end == end)
    };
    let local = module.local_locator(subject).and_then(|span| ending(span.end));
    let condition = match ending(assertion.subject_end).or(local) {
        Some(site) => CrossFileCondition::for_absent_locator(module, site, None)?,
        None => match &module.resolve_locators(subject)[..] {
            [(module, site)] => {
                CrossFileCondition::for_absent_locator(module, site, subject.name())?
            }
            // A plain name that is not declared with a locator is a parameter.
            _ if !module.code(&subject.span).contains('.') => return None,
            _ => CrossFileCondition::for_field(subject.name()?),
        },
    };
    let message =
        "nothing shows that this locator can match, so the assertion may pass for the wrong reason";
    Some(Violation::new(&subject.span, message).unless(condition))
}
