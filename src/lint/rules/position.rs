use tenure_core::dom::roles;
use tenure_core::locator::structure::Constraint;
use tenure_core::text::pattern;

use super::{LintContext, Rule, Severity, Violation};
use crate::lint::AnalyzedLocator;
use crate::syntax::source::ParsedModule;

pub const RULE: Rule = Rule {
    name: "position",
    severity: Severity::Warning,
    about: "`first()`, `last()` and `nth()` turn Playwright's strictness off: when a second match \
        appears, the test uses whichever element is at that position. They are not reported on the \
        unnamed items of a list, with an index that the test computes, or after `or()`.",
    help: "Make the locator unique: scope it to its row, dialog or form, or filter it by text.",
    bad: "await page.getByRole('button', { name: 'Delete' }).first().click();",
    good: "await page.getByRole('row', { name: 'Ada' }).getByRole('button', { name: 'Delete' }).click();\n\
        await page.getByRole('listitem').first().click();",
    check: Some(check),
};

const MESSAGE: &str = "selecting by position hides that the locator is ambiguous";

fn check(context: &LintContext) -> Vec<Violation> {
    let module = context.module;
    let mut all = Vec::new();
    for analyzed in &context.locators {
        for index in analyzed.site.call_range.clone() {
            let call = &module.calls()[index];
            let is_fixed = match (&*call.name, &call.arguments[..]) {
                ("first" | "last", _) => true,
                ("nth", [place]) => module.code(&place.span).parse::<i64>().is_ok(),
                _ => false,
            };
            let follows_or = || {
                module.receiver_call(index).is_some_and(|(on, _)| module.calls()[on].name == "or")
            };
            if is_fixed && !follows_or() && !follows_items(module, analyzed, index) {
                all.push(Violation::new(&call.span, MESSAGE));
            }
        }
        let by_engine = analyzed.site.queries.iter().find(|query| {
            let text = &query.value.text;
            text.contains("nth=")
                && pattern!(r">> *nth=-?[0-9]").is_match(text)
                && !selects_list_items(analyzed, query.call.saturating_sub(1))
        });
        all.extend(by_engine.map(|query| Violation::for_query(query, MESSAGE)));
    }
    all
}

/// Without a query before the call at `index`, only the receiver's name tells.
fn follows_items(module: &ParsedModule, analyzed: &AnalyzedLocator, index: usize) -> bool {
    if analyzed.site.queries.iter().any(|query| query.call > index) {
        return selects_list_items(analyzed, index);
    }
    let name = module.site_receiver(analyzed.site).name();
    name.is_none_or(|name| name.ends_with('s') || is_item_name(name))
}

fn is_item_name(name: &str) -> bool {
    pattern!(r"(?-u)((?i:^|[-_])(?i:item|row|card|result|option|cell|entry|tile)|Item|Row|Card|Result|Option|Cell|Entry|Tile)s?$").is_match(name)
}

/// Whether the call before the one at `index` selects a list's items without filtering by text.
fn selects_list_items(analyzed: &AnalyzedLocator, index: usize) -> bool {
    let Some((last, steps)) = analyzed.queries().filter(|(query, _)| query.call > index).last()
    else {
        return false;
    };
    let own: Vec<Constraint> = match steps.last() {
        Some(step) => step.constraints().cloned().collect(),
        None => analyzed
            .constraints()
            .into_iter()
            .filter(|(query, _)| query.call == last.call)
            .map(|each| each.1)
            .collect(),
    };
    let is_item = |constraint: &Constraint| match constraint {
        Constraint::Role(role) => {
            roles::is_item(role)
                || matches!(&**role, "cell" | "gridcell" | "columnheader" | "rowgroup")
        }
        Constraint::Tag(tag) => matches!(&**tag, "li" | "tr" | "td" | "th" | "option" | "article"),
        Constraint::Attribute { value, .. } => is_item_name(value),
        _ => false,
    };
    own.iter().any(is_item)
        && !own
            .iter()
            .any(|constraint| matches!(constraint, Constraint::Wording(_) | Constraint::Content(_)))
}
