use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch};
use tenure_core::text::{js, pattern};

use super::{LintContext, Rule, Severity, Violation};
use crate::lint::{CrossFileCondition, FindingDetails, Fix};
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

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let calls = module.sites.iter().flat_map(|site| module.site_calls(site));
    calls
        .filter(|call| call.name == "locator")
        .filter_map(|call| check_call(context, call))
        .collect()
}

fn check_call(context: &LintContext, call: &OutlineCall) -> Option<Violation> {
    let ([argument], module) = (&call.arguments[..], context.module) else { return None };
    let selector =
        argument.text().filter(|text| text.starts_with("text=") || text.starts_with("[data-"))?;
    let part = match selector.strip_prefix("text=") {
        Some(text) => {
            let is_plain = !text.trim_start().starts_with(['"', '\'', '/'])
                && !text.contains(['\\', '>'])
                && !text.trim().is_empty();
            is_plain
                .then(|| LocatorPart::By(GetBy::Text, TextMatch::Loose(text.trim().to_owned())))?
        }
        None => {
            let one = pattern!(
                r#"^\[([a-z-]+)=(?:"([^"\\\n]+)"|'([^'\\\n]+)'|([a-zA-Z][a-zA-Z0-9_-]*))\]$"#
            );
            let (_, [attribute, id]) = one.captures(selector)?.extract();
            (context.test_id_attribute == Some(attribute))
                .then(|| LocatorPart::TestId(TextMatch::Exact(id.to_owned())))?
        }
    };
    // A comment between the brackets would be lost, and the name must be the plain `.locator`.
    let around = [call.span.start..argument.span.start, argument.span.end..call.span.end];
    let around: String =
        around.iter().flat_map(|span| module.code(span).split_whitespace()).collect();
    let quote = module.code(&argument.span).chars().next().filter(|c| "'\"`".contains(*c))?;
    matches!(&*around, "locator()" | "locator(,)").then_some(())?;
    // Skip invalid UTF-8, where the decoded text differs from the file's bytes.
    (module.file.bytes.get(call.span.clone())? == module.code(&call.span).as_bytes())
        .then_some(())?;

    let condition =
        matches!(part, LocatorPart::TestId(_)).then_some(CrossFileCondition::SetsTestIdAttribute);
    let (old, new) =
        (Locator::from(LocatorPart::Selector(selector.to_owned())), Locator::from(part));
    let string = |text: &str| format!("{quote}{}{quote}", js::escape_for_quote(quote, text));
    let text = new.to_call_chain(&string, &string);
    let violation = Violation::new(&call.span, format!("{text} finds the same elements"));
    let splice = Splice { file: module.file.path.clone(), range: call.span.clone(), text };
    let calls = [old, new].map(|each| each.to_call_chain(&js::string, &js::string));
    Some(violation.with_details(FindingDetails {
        fix: Some(Fix { splice, old: module.code(&call.span).to_owned(), calls }.into()),
        condition,
        ..FindingDetails::default()
    }))
}
