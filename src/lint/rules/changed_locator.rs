use tenure_core::text::js;

use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::{DYNAMIC_MARKER, LocatorSite, ParsedModule};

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
    let (module, verified) = (context.module, context.verified);
    if verified.is_empty() {
        return Vec::new();
    }
    let spelled: Vec<Option<String>> =
        module.sites.iter().map(|site| baseline_code(module, site)).collect();
    let mut fresh: Vec<(&LocatorSite, &str)> = module
        .sites
        .iter()
        .zip(&spelled)
        .filter_map(|(site, calls)| Some((site, calls.as_deref()?)))
        .collect();
    fresh.retain(|(_, calls)| !verified.iter().any(|each| each.locator.contains(calls)));
    let is_made_here = |code: &str| {
        module.sites.iter().zip(&spelled).any(|(site, calls)| {
            calls
                .as_ref()
                .map_or_else(|| may_produce(site, code), |calls| ends_with_calls(code, calls))
        })
    };
    let mut all = Vec::new();
    let orphans = verified.iter().filter(|each| !fresh.is_empty() && !is_made_here(&each.locator));
    for old in orphans.take(MAX_PAIRS / fresh.len().max(1)).collect::<Vec<_>>() {
        let likeness = |calls: &str| {
            similar::TextDiff::from_chars(&old.locator[4.min(old.locator.len())..], calls).ratio()
        };
        let nearest = fresh
            .iter()
            .map(|(_, calls)| likeness(calls))
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((index, _)) =
            nearest.filter(|(_, likeness)| *likeness >= MIN_SIMILARITY || fresh.len() == 1)
        {
            let message =
                format!("this locator has changed since it was last verified, as {}", old.locator);
            all.push(Violation::new(&fresh.remove(index).0.span, message));
        }
    }
    for test in module.tests().filter(|test| !test.is_skipped) {
        let Some(title) = test.title.text().map(|title| format!(" › {title}")) else { continue };
        if verified.iter().flat_map(|each| &each.tests).any(|name| name.ends_with(&title)) {
            let own = fresh.iter().filter(|(site, _)| {
                test.body.span.contains(&site.span.start) && would_be_recorded(module, site)
            });
            all.extend(own.map(|(site, _)| {
                Violation::new(
                    &site.span,
                    "this locator was not in the test when that was last verified",
                )
            }));
        }
    }
    all
}

/// The site's calls as a baseline formats them, from the first dot. `None` if an argument is known
/// only at run time.
fn baseline_code(module: &ParsedModule, site: &LocatorSite) -> Option<String> {
    let parts = module
        .site_calls(site)
        .map(|call| module.locator_parts(call))
        .collect::<Option<Vec<_>>>()?;
    let locator =
        parts.iter().fold(tenure_core::locator::Locator::default(), |all, next| all.join(next));
    Some(format!(".{}", locator.to_call_chain(&js::string, &js::string)))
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
        text.split(DYNAMIC_MARKER)
            .all(|stretch| code.contains(&js::escape_for_quote('\'', stretch)))
    };
    let is_told =
        site.queries.iter().any(|query| query.value.text.chars().any(|c| c != DYNAMIC_MARKER));
    site.queries
        .iter()
        .all(|query| query.value.is_alternative || query.is_pattern || fits(&query.value.text))
        && (is_told || !site.queries.is_empty() || code.ends_with(')'))
}

/// A baseline omits code that a run may skip, and elements that are not displayed.
fn would_be_recorded(module: &ParsedModule, site: &LocatorSite) -> bool {
    let last = site.call_range.start;
    let user = match module.assertion_ending_at(site.span.end) {
        Some(assertion) => assertion.matcher,
        None if module.is_shorthand(&module.calls()[last]) => last,
        None => last.saturating_sub(1),
    };
    site.expectation == crate::syntax::source::MatchExpectation::Presence
        && !module.is_conditional(site.span.start)
        && matches!(
            &*module.calls()[user].name,
            "click"
                | "dblclick"
                | "tap"
                | "hover"
                | "fill"
                | "check"
                | "uncheck"
                | "selectOption"
                | "toBeVisible"
        )
}
