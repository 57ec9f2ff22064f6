use super::{Reading, Remark, Rule, Severity};
use crate::lint::Excuse;
use crate::syntax::source::{Assertion, Demand, Module};

pub const RULE: Rule = Rule {
    name: "never-matched",
    severity: Severity::Warning,
    about: "An assertion that an element is absent also passes when the locator is misspelled or \
        out of date. A locator counts as seen if each text, id and class that it asks for is in the \
        baseline, or is acted on or asserted to be there anywhere in the suite. A bare role is left \
        alone, and so are the forbidden states of a graduated test.",
    help: "Assert that it is there before it goes, or in a test where it should appear.",
    bad: "await expect(page.getByText('Lodaing')).toBeHidden();",
    good: "await expect(page.getByText('Loading')).toBeVisible();\nawait expect(page.getByText('Loading')).toBeHidden();",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    let module = reading.module;
    let absences = module.assertions.iter().filter(|each| each.demand == Demand::Absence);
    absences.filter_map(|each| remark(module, each)).collect()
}

fn remark(module: &Module, assertion: &Assertion) -> Option<Remark> {
    let subject = &module.calls()[assertion.expect].arguments[0];
    let step = module.file.step_around(subject.span.start);
    step.is_none_or(|(title, ..)| title != crate::formats::emit::FORBIDDEN_STEP).then_some(())?;
    let ending = |end: usize| {
        let after = module.sites.partition_point(|site| site.span.start < end);
        module.sites[..after].iter().rev().take(16).find(|site| site.span.end == end)
    };
    let local = module.local_locator(subject).and_then(|span| ending(span.end));
    let excuse = match ending(assertion.subject_end).or(local) {
        Some(site) => Excuse::matched(module, site, None)?,
        None => match &module.origins(subject)[..] {
            [(module, site)] => Excuse::matched(module, site, subject.name())?,
            // A plain name that is not declared with a locator is a parameter.
            _ if !module.code(&subject.span).contains('.') => return None,
            _ => Excuse::of_field(subject.name()?),
        },
    };
    let message =
        "nothing shows that this locator can match, so the assertion may pass for the wrong reason";
    Some(Remark::new(&subject.span, message).unless(excuse))
}
