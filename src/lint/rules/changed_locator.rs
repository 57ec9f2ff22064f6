use similar::TextDiff;
use tenure_core::text::js;

use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::{DYNAMIC_MARKER, LocatorSite, MatchExpectation, ParsedModule};

pub const RULE: Rule = Rule {
    name: "changed-locator",
    severity: Severity::Warning,
    about: "The file has a baseline from `tenure record`, but this locator is not in it: it replaces \
        a recorded locator, or was added to a recorded test. It has not been verified to find the \
        intended element, and `heal` has no record of it. In the example, the baseline contains the \
        good line.",
    help: "Run `tenure record` while this file's tests pass, and commit the baseline.",
    bad: "await page.getByRole('button', { name: 'Save draft' }).click();",
    good: "await page.getByRole('button', { name: 'Save' }).click();",
    check: Some(check),
};

/// How similar two locators must be for one to count as an edit of the other.
const MIN_SIMILARITY: f32 = 0.5;

/// Pairing is quadratic, and a file with more pairs than this was rewritten anyway.
const MAX_PAIRS: usize = 2000;

fn check(context: &LintContext) -> Vec<Violation> {
    let LintContext { module, verified, .. } = *context;
    if verified.is_empty() {
        return Vec::new();
    }
    // Each site's calls from the first dot, unless an argument is known only at run time.
    let calls_of = |site: &LocatorSite| Some(format!(".{}", module.resolved_code(site)?));
    let sites: Vec<_> = module.sites.iter().map(|site| (site, calls_of(site))).collect();
    let mut unverified: Vec<(&LocatorSite, &str)> =
        sites.iter().filter_map(|(site, calls)| Some((*site, calls.as_deref()?))).collect();
    unverified.retain(|(_, calls)| !verified.iter().any(|each| each.locator.contains(calls)));
    if unverified.is_empty() {
        return Vec::new();
    }
    let is_in_source = |code: &str| {
        sites.iter().any(|(site, calls)| match calls {
            Some(calls) => ends_with_calls(code, calls),
            None => may_produce(site, code),
        })
    };

    let mut all = Vec::new();
    let missing = verified.iter().map(|each| &each.locator).filter(|code| !is_in_source(code));
    for old in missing.take(MAX_PAIRS / unverified.len()) {
        let old_calls = old.get("page".len()..).unwrap_or_default();
        let similarities =
            unverified.iter().map(|(_, calls)| TextDiff::from_chars(old_calls, *calls).ratio());
        if let Some((index, similarity)) =
            similarities.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
            && (similarity >= MIN_SIMILARITY || unverified.len() == 1)
        {
            let message = format!("this locator has changed since it was last verified, as {old}");
            all.push(Violation::new(&unverified.remove(index).0.span, message));
        }
    }
    for test in module.tests().filter(|test| !test.is_skipped) {
        let Some(title) = test.title.text().map(|title| format!(" › {title}")) else { continue };
        if !verified.iter().flat_map(|each| &each.tests).any(|name| name.ends_with(&title)) {
            continue;
        }
        for (site, _) in &unverified {
            if test.body.span.contains(&site.span.start) && would_be_recorded(module, site) {
                let message = "this locator was not in the test when that was last verified";
                all.push(Violation::new(&site.span, message));
            }
        }
    }
    all
}

/// A loop over `all()` adds a position that the source does not have.
fn ends_with_calls(code: &str, calls: &str) -> bool {
    code.rsplit_once(calls).is_some_and(|(_, rest)| {
        rest.is_empty()
            || rest == ".first()"
            || rest.starts_with(".nth(") && rest.matches('(').count() == 1
    })
}

fn may_produce(site: &LocatorSite, code: &str) -> bool {
    let fits = |text: &str| {
        text.split(DYNAMIC_MARKER).all(|part| code.contains(&js::escape_for_quote('\'', part)))
    };
    let mut fixed =
        site.queries.iter().filter(|query| !query.value.is_alternative && query.pattern.is_none());
    fixed.all(|query| fits(&query.value.text)) && (!site.queries.is_empty() || code.ends_with(')'))
}

/// A baseline omits code that a run may skip, and elements that are not displayed.
fn would_be_recorded(module: &ParsedModule, site: &LocatorSite) -> bool {
    let last = site.call_range.start;
    let user = match module.assertion_ending_at(site.span.end) {
        Some(assertion) => assertion.matcher,
        None if module.is_shorthand(&module.calls()[last]) => last,
        None => last.saturating_sub(1),
    };
    let method = &*module.calls()[user].name;
    let needs_visible = matches!(method, "click" | "dblclick" | "tap" | "hover" | "toBeVisible")
        || matches!(method, "fill" | "check" | "uncheck" | "selectOption");
    needs_visible
        && site.expectation == MatchExpectation::Presence
        && !module.is_conditional(site.span.start)
}
