use tenure_core::text::js;

use super::{Reading, Remark, Rule, Severity};
use crate::syntax::source::{HOLE, Module, Site};

pub const RULE: Rule = Rule {
    name: "changed-locator",
    severity: Severity::Warning,
    about: "The file has a baseline from `tenure record`, and this locator is not in it: it stands \
        where a recorded one has gone, or a recorded test now acts on it. Nothing shows that it \
        finds the element that was meant, and `heal` knows nothing of it. The example's baseline has \
        the good line.",
    help: "Run `tenure record` with this file's tests green, and commit the baseline.",
    bad: "await page.getByRole('button', { name: 'Save draft' }).click();",
    good: "await page.getByRole('button', { name: 'Save' }).click();",
    check: Some(check),
};

/// Of two spellings, for one to be taken for an edit of the other.
const LEAST_LIKENESS: f32 = 0.5;

/// Pairing is quadratic, and past this many the file was rewritten.
const MOST_PAIRS: usize = 2000;

fn check(reading: &Reading) -> Vec<Remark> {
    let (module, verified) = (reading.module, reading.verified);
    if verified.is_empty() {
        return Vec::new();
    }
    let spelled: Vec<Option<String>> =
        module.sites.iter().map(|site| calls(module, site)).collect();
    let mut fresh: Vec<(&Site, &str)> = module
        .sites
        .iter()
        .zip(&spelled)
        .filter_map(|(site, calls)| Some((site, calls.as_deref()?)))
        .collect();
    fresh.retain(|(_, calls)| !verified.iter().any(|each| each.locator.contains(calls)));
    let is_made_here = |code: &str| {
        module.sites.iter().zip(&spelled).any(|(site, calls)| {
            calls.as_ref().map_or_else(|| may_make(site, code), |calls| ends_in(code, calls))
        })
    };
    let mut all = Vec::new();
    let orphans = verified.iter().filter(|each| !fresh.is_empty() && !is_made_here(&each.locator));
    for old in orphans.take(MOST_PAIRS / fresh.len().max(1)).collect::<Vec<_>>() {
        let likeness = |calls: &str| {
            similar::TextDiff::from_chars(&old.locator[4.min(old.locator.len())..], calls).ratio()
        };
        let nearest = fresh
            .iter()
            .map(|(_, calls)| likeness(calls))
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((index, _)) =
            nearest.filter(|(_, likeness)| *likeness >= LEAST_LIKENESS || fresh.len() == 1)
        {
            let message =
                format!("this locator has changed since it was last verified, as {}", old.locator);
            all.push(Remark::new(&fresh.remove(index).0.span, message));
        }
    }
    for test in module.tests().filter(|test| !test.is_skipped) {
        let Some(title) = test.title.text().map(|title| format!(" › {title}")) else { continue };
        if verified.iter().flat_map(|each| &each.tests).any(|name| name.ends_with(&title)) {
            let own = fresh.iter().filter(|(site, _)| {
                test.body.span.contains(&site.span.start) && would_be_recorded(module, site)
            });
            all.extend(own.map(|(site, _)| {
                Remark::new(
                    &site.span,
                    "this locator was not in the test when that was last verified",
                )
            }));
        }
    }
    all
}

/// As a baseline spells them, from the dot on. `None` if only a run knows an argument.
fn calls(module: &Module, site: &Site) -> Option<String> {
    let parts = module.links(site).map(|call| module.parts(call)).collect::<Option<Vec<_>>>()?;
    let locator =
        parts.iter().fold(tenure_core::locator::Locator::default(), |all, next| all.join(next));
    Some(format!(".{}", locator.calls(&js::string, &js::string)))
}

/// A loop over `all()` adds a position that the source does not have.
fn ends_in(code: &str, calls: &str) -> bool {
    code.rsplit_once(calls).is_some_and(|(_, rest)| {
        rest.is_empty()
            || rest == ".first()"
            || rest.starts_with(".nth(") && rest.matches('(').count() == 1
    })
}

fn may_make(site: &Site, code: &str) -> bool {
    let fits =
        |text: &str| text.split(HOLE).all(|stretch| code.contains(&js::between('\'', stretch)));
    let is_told = site.seeks.iter().any(|seek| seek.spelling.text.chars().any(|c| c != HOLE));
    site.seeks
        .iter()
        .all(|seek| seek.spelling.is_chosen || seek.is_pattern || fits(&seek.spelling.text))
        && (is_told || !site.seeks.is_empty() || code.ends_with(')'))
}

/// A baseline lacks what a run may pass over, and elements that are not displayed.
fn would_be_recorded(module: &Module, site: &Site) -> bool {
    let last = site.links.start;
    let user = match module.assertion_about(site.span.end) {
        Some(assertion) => assertion.matcher,
        None if module.is_shorthand(&module.calls()[last]) => last,
        None => last.saturating_sub(1),
    };
    site.demand == crate::syntax::source::Demand::Presence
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
