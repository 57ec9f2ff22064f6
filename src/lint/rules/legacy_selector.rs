use tenure_core::locator::{Attribute, Locator, Match, Part};
use tenure_core::text::{js, pattern};

use super::{Reading, Remark, Rule, Severity};
use crate::lint::{Details, Excuse, Fix};
use crate::syntax::source::{Call, Splice};

pub const RULE: Rule = Rule {
    name: "legacy-selector",
    severity: Severity::Warning,
    about: "A call of Playwright's finds exactly what this selector finds, and reads better. \
        `--fix` makes the edit. `text=\"Save\"` in quotes is left alone: it reads an element's own \
        text nodes, and `getByText` all of its text. A test id is respelled only if the source shows \
        which attribute `getByTestId` reads.",
    help: "Run `tenure check --fix`.",
    bad: "await page.locator('[data-testid=\"save\"]').click();\nawait page.locator('text=Done').click();",
    good: "await page.getByTestId('save').click();\nawait page.getByText('Done').click();",
    check: Some(check),
};

fn check(reading: &Reading) -> Vec<Remark> {
    let module = reading.module;
    let calls = module.sites.iter().flat_map(|site| module.links(site));
    calls
        .filter(|call| call.name == "locator")
        .filter_map(|call| respelled(reading, call))
        .collect()
}

fn respelled(reading: &Reading, call: &Call) -> Option<Remark> {
    let ([argument], module) = (&call.arguments[..], reading.module) else { return None };
    let selector =
        argument.text().filter(|text| text.starts_with("text=") || text.starts_with("[data-"))?;
    let part = match selector.strip_prefix("text=") {
        Some(text) => {
            let is_plain = !text.trim_start().starts_with(['"', '\'', '/'])
                && !text.contains(['\\', '>'])
                && !text.trim().is_empty();
            is_plain.then(|| Part::By(Attribute::Text, Match::Loose(text.trim().to_owned())))?
        }
        None => {
            let one = pattern!(
                r#"^\[([a-z-]+)=(?:"([^"\\\n]+)"|'([^'\\\n]+)'|([a-zA-Z][a-zA-Z0-9_-]*))\]$"#
            );
            let (_, [attribute, id]) = one.captures(selector)?.extract();
            (reading.test_id_attribute == Some(attribute))
                .then(|| Part::TestId(Match::Exact(id.to_owned())))?
        }
    };
    // A comment between the brackets would be lost, and the name must be the plain `.locator`.
    let around = [call.span.start..argument.span.start, argument.span.end..call.span.end];
    let around: String =
        around.iter().flat_map(|span| module.code(span).split_whitespace()).collect();
    let quote = module.code(&argument.span).chars().next().filter(|c| "'\"`".contains(*c))?;
    matches!(&*around, "locator()" | "locator(,)").then_some(())?;
    // Bytes that are not UTF-8 read as other characters.
    (module.file.bytes.get(call.span.clone())? == module.code(&call.span).as_bytes())
        .then_some(())?;

    let excuse = matches!(part, Part::TestId(_)).then_some(Excuse::SetsTestIdAttribute);
    let (old, new) = (Locator::from(Part::Selector(selector.to_owned())), Locator::from(part));
    let string = |text: &str| format!("{quote}{}{quote}", js::between(quote, text));
    let text = new.calls(&string, &string);
    let remark = Remark::new(&call.span, format!("{text} finds the same"));
    let splice = Splice { file: module.file.path.clone(), range: call.span.clone(), text };
    let calls = [old, new].map(|each| each.calls(&js::string, &js::string));
    Some(remark.with(Details {
        fix: Some(Fix { splice, old: module.code(&call.span).to_owned(), calls }.into()),
        excuse,
        ..Details::default()
    }))
}
