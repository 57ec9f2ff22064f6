use tenure_core::locator::structure::{Constraint, LocatorStep};
use tenure_core::text::{pattern, quoted};

use super::{LintContext, Rule, Severity, Violation};
use crate::syntax::source::DYNAMIC_MARKER;

pub const RULE: Rule = Rule {
    name: "generated-name",
    severity: Severity::Warning,
    about: "An id or a class that a framework or a bundler generates can change with the next \
        build, or with the order in which components render.",
    help: "Find the element by its role and name, or give it a test id.",
    bad: "await page.locator('#mui-12 .css-1x2y3z').click();",
    good: "await page.getByRole('combobox', { name: 'Country' }).click();",
    check: Some(check),
};

fn check(context: &LintContext) -> Vec<Violation> {
    context.check_queries(|query, steps| {
        steps.iter().flat_map(LocatorStep::constraints).find_map(|constraint| {
            let Constraint::Attribute { attribute, value } = constraint else { return None };
            let name = match &**attribute {
                "id" | "for" | "class" => {
                    value.split(' ').find(|name| is_generated(name, attribute != "class"))?
                }
                _ if attribute.starts_with("data-v-") && is_hash(&attribute[7..]) => attribute,
                _ => return None,
            };
            let message =
                format!("{} looks generated, and may differ in the next build", quoted(name));
            Some(Violation::for_query(query, message))
        })
    })
}

/// Stricter than the healer's heuristic, where a false positive is harmless.
fn is_generated(name: &str, is_id: bool) -> bool {
    let framework = pattern!(
        r"(?x-u) ^(: r[0-9a-z]+ : | _r_[0-9a-z]+_) | -:[rR][0-9a-zA-Z]+: | -_r_[0-9a-z]+_
        | ^(jss|ember|ext-gen|ext-comp-|gwt-uid-|yui_|j_idt?|mui-|emotion-|rc_select_|el-id-|pv_id_|pr_id_|downshift-|react-select-|react-aria|ui-id-|jsx-) [0-9]
        | ^(makeStyles|mat|cdk|headlessui|rc)- [\w-]* [a-zA-Z]-[0-9]+$ | ^ng-tns-c[0-9]
        | ^(css|svelte|astro)- ([a-z]*[0-9][a-z0-9]* | [a-z]*[b-df-hj-np-tv-xz]{4}[a-z]*) (-|$)
        | ^sc-[a-z]+[A-Z] | ^_[a-zA-Z]+_[a-z0-9]{5}_[0-9]+$"
    );
    // A CSS modules suffix: `Button_root__a8Fk2`, but not `card__title2`.
    let is_suffix = |end: &str| {
        let is_word =
            pattern!(r"(?-u)^[A-Z]?[a-z]+([A-Z][a-z]{2,}|-[a-z]+)*[0-9]{0,2}$").is_match(end);
        (5..=6).contains(&end.len()) && !is_word && !end.contains(DYNAMIC_MARKER)
    };
    let is_numbered = || {
        name.split(|c: char| !c.is_ascii_digit())
            .any(|digits| digits.len() > 4 || digits.len() == 4 && !digits.starts_with("20"))
    };
    name.starts_with('«')
        || framework.is_match(name)
        || name.rsplit_once("__").is_some_and(|(_, end)| is_suffix(end.trim_start_matches('_')))
        || name.split(['-', '_']).any(is_hash)
        || is_id && is_numbered()
}

/// Letters and digits alternate more often than in `i18nKey` or `oauth2Login`.
fn is_hash(part: &str) -> bool {
    let pairs = part.as_bytes().windows(2);
    let turns = pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    part.len() >= 5 && part.bytes().all(|c| c.is_ascii_alphanumeric()) && turns.count() >= 3
}
