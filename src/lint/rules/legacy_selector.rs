use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch, test_id_attributes};
use tenure_core::text::{js, pattern};

use super::{Exemption, LintContext, Rule, Severity, Violation};
use crate::lint::{CrossFileCondition, Fix};
use crate::syntax::source::{OutlineCall, Splice};

pub const RULE: Rule = Rule {
    name: "legacy-selector",
    severity: Severity::Warning,
    about: "A `getBy…` call finds exactly what this selector finds, and is easier to read. `--fix` \
        makes the edit. A quoted `text=\"Save\"` is not reported: it matches an element's own text \
        nodes, while `getByText` matches all of its text. A test id selector is rewritten only if \
        the source shows which attribute `getByTestId` reads.",
    help: "Run `tenure check --fix`.",
    bad: "await page.locator('[data-testid=\"save\"]').click();\nawait page.locator('text=Done').click();",
    good: "await page.getByTestId('save').click();\nawait page.getByText('Done').click();",
    check: Some(check),
};

/// A file other than the config changes the attribute that `getByTestId` reads.
pub const SETS_TEST_ID_ATTRIBUTE: Exemption = Exemption {
    pattern: "estIdAttribute",
    applies: |module| {
        let is_config =
            module.file.path.file_stem().is_some_and(|stem| stem == "playwright.config");
        !is_config && module.file.text.contains("estIdAttribute")
    },
};

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let calls = module.sites.iter().flat_map(|site| module.site_calls(site));
    calls.filter_map(|call| check_call(context, call)).collect()
}

/// The `getBy…` part that finds exactly what a selector finds.
fn equivalent(selector: &str, test_id_attribute: Option<&str>) -> Option<LocatorPart> {
    if let Some(text) = selector.strip_prefix("text=").map(str::trim) {
        let is_plain =
            !text.is_empty() && !text.starts_with(['"', '\'', '/']) && !text.contains(['\\', '>']);
        return is_plain.then(|| LocatorPart::By(GetBy::Text, TextMatch::Loose(text.to_owned())));
    }
    if !selector.starts_with("[data-") {
        return None;
    }
    let one =
        pattern!(r#"^\[([a-z-]+)=(?:"([^"\\\n]+)"|'([^'\\\n]+)'|([a-zA-Z][a-zA-Z0-9_-]*))\]$"#);
    let (_, [attribute, id]) = one.captures(selector)?.extract();
    // With a list of attributes, `getByTestId` finds more than a selector for one of them.
    test_id_attributes(test_id_attribute?)
        .all(|name| name == attribute)
        .then(|| LocatorPart::TestId(TextMatch::Exact(id.to_owned())))
}

fn check_call(context: &LintContext, call: &OutlineCall) -> Option<Violation> {
    let module = context.module;
    let ("locator", [argument]) = (&*call.name, &call.arguments[..]) else { return None };
    let selector = argument.text()?;
    let part = equivalent(selector, context.test_id_attribute)?;
    // A comment between the brackets would be lost, and the name must be the plain `.locator`.
    let around = [call.span.start..argument.span.start, argument.span.end..call.span.end];
    let around: String =
        around.iter().flat_map(|span| module.code(span).split_whitespace()).collect();
    let quote = module.code(&argument.span).chars().next().filter(|c| "'\"`".contains(*c))?;
    let code = module.code(&call.span);
    // The decoded text differs from the file's bytes where those are invalid UTF-8.
    let is_utf8 = module.file.bytes.get(call.span.clone())? == code.as_bytes();
    if !is_utf8 || !matches!(&*around, "locator()" | "locator(,)") {
        return None;
    }

    let is_test_id = matches!(part, LocatorPart::TestId(_));
    let [old, new] = [LocatorPart::Selector(selector.to_owned()), part].map(Locator::from);
    let string = |text: &str| format!("{quote}{}{quote}", js::escape_for_quote(quote, text));
    let text = new.to_call_chain(&string, &string);
    let mut violation = Violation::new(&call.span, format!("{text} finds the same elements"));
    let splice = Splice { file: module.file.path.clone(), range: call.span.clone(), text };
    let calls = [old, new].map(|each| each.to_call_chain(&js::string, &js::string));
    let details = violation.details_mut();
    details.fix = Some(Fix { splice, old: code.to_owned(), calls }.into());
    details.condition = is_test_id.then_some(CrossFileCondition::Exempt(&SETS_TEST_ID_ATTRIBUTE));
    Some(violation)
}

#[test]
fn a_selector_for_one_of_several_test_id_attributes_is_not_rewritten() {
    assert!(equivalent("[data-qa=pay]", Some("data-qa")).is_some());
    assert_eq!(equivalent("[data-qa=pay]", Some("data-qa, data-pw")), None);
}
