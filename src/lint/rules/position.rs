use tenure_core::dom::roles;
use tenure_core::locator::anatomy::Trait;
use tenure_core::text::pattern;

use super::{Reading, Remark, Rule, Severity};
use crate::lint::Sought;

pub const RULE: Rule = Rule {
    name: "position",
    severity: Severity::Warning,
    about: "`first()`, `last()` and `nth()` turn Playwright's strictness off: when a second match \
        appears, the test uses whichever stands there. They are left alone on the unnamed items of \
        a list, with an index that the test computes, and after `or()`.",
    help: "Say which one is meant: scope it to its row, dialog or form, or filter it by a text.",
    bad: "await page.getByRole('button', { name: 'Delete' }).first().click();",
    good: "await page.getByRole('row', { name: 'Ada' }).getByRole('button', { name: 'Delete' }).click();\n\
        await page.getByRole('listitem').first().click();",
    check: Some(check),
};

const MESSAGE: &str =
    "a position picks among several matches, and hides that the locator is ambiguous";

fn check(reading: &Reading) -> Vec<Remark> {
    let (module, mut all) = (reading.module, Vec::new());
    for sought in &reading.sought {
        for index in sought.site.links.clone() {
            let call = &module.calls()[index];
            let is_fixed = match (&*call.name, &call.arguments[..]) {
                ("first" | "last", _) => true,
                ("nth", [place]) => module.code(&place.span).parse::<i64>().is_ok(),
                _ => false,
            };
            let follows_or =
                || module.made_on(index).is_some_and(|(on, _)| module.calls()[on].name == "or");
            let is_of_items = || match sought.site.seeks.iter().any(|seek| seek.call > index) {
                true => seeks_items(sought, index),
                false => module
                    .base(sought.site)
                    .name()
                    .is_none_or(|name| name.ends_with('s') || names_an_item(name)),
            };
            all.extend(
                (is_fixed && !follows_or() && !is_of_items())
                    .then(|| Remark::new(&call.span, MESSAGE)),
            );
        }
        let by_engine = sought.site.seeks.iter().find(|seek| {
            let text = &seek.spelling.text;
            text.contains("nth=")
                && pattern!(r">> *nth=-?[0-9]").is_match(text)
                && !seeks_items(sought, seek.call.saturating_sub(1))
        });
        all.extend(by_engine.map(|seek| Remark::about(seek, MESSAGE)));
    }
    all
}

fn names_an_item(name: &str) -> bool {
    pattern!(r"(?-u)((?i:^|[-_])(?i:item|row|card|result|option|cell|entry|tile)|Item|Row|Card|Result|Option|Cell|Entry|Tile)s?$").is_match(name)
}

/// Whether the last call before the one at `index` seeks the like items of a list, by no wording.
fn seeks_items(sought: &Sought, index: usize) -> bool {
    let Some((last, steps)) = sought.seeks().filter(|(seek, _)| seek.call > index).last() else {
        return false;
    };
    let own: Vec<Trait> = match steps.last() {
        Some(step) => step.traits().cloned().collect(),
        None => sought
            .traits()
            .into_iter()
            .filter(|(seek, _)| seek.call == last.call)
            .map(|each| each.1)
            .collect(),
    };
    let is_item = |asks: &Trait| match asks {
        Trait::Role(role) => {
            roles::is_item(role)
                || matches!(&**role, "cell" | "gridcell" | "columnheader" | "rowgroup")
        }
        Trait::Tag(tag) => matches!(&**tag, "li" | "tr" | "td" | "th" | "option" | "article"),
        Trait::Mark { value, .. } => names_an_item(value),
        _ => false,
    };
    own.iter().any(is_item)
        && !own.iter().any(|asks| matches!(asks, Trait::Wording(_) | Trait::Content(_)))
}
