//! Lists the texts, ids and test ids that a test file needs the app to have.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tenure_core::locator::TextMatch;
use tenure_core::locator::structure::Constraint;
use tenure_core::text::{js, pattern};

use super::need::{Kind, Need};
use super::{pieces, strings};
use crate::lint::{Fix, LintContext};
use crate::syntax::source::{
    DYNAMIC_MARKER, LocatorQuery, MatchExpectation, ParsedModule, QueryKind, Span, Splice,
};

/// The lines on each side of a locator that are taken to be about the same part of the app.
const NEARBY_LINES: usize = 12;

pub struct ValueUse {
    pub need: Need,
    pub query: LocatorQuery,
    /// The test is there to see this value, so only a person may change it.
    pub is_expected: bool,
}

pub fn find(module: &ParsedModule) -> Vec<ValueUse> {
    let mut all = Vec::new();
    let context = LintContext::new(module);
    let is_needed = |expectation| {
        !matches!(expectation, MatchExpectation::Absence | MatchExpectation::Optional)
    };
    for analyzed in context.locators.iter().filter(|it| is_needed(it.site.expectation)) {
        let constraints = analyzed.constraints();
        let is_asserted = module.assertion_ending_at(analyzed.site.span.end).is_some();
        let is_acted_on = analyzed.site.expectation == MatchExpectation::Presence
            && !is_asserted
            && !module.code(&analyzed.site.span).contains("waitFor")
            && !module.file.text[analyzed.site.span.end..].trim_start().starts_with(".waitFor");
        let is_control = constraints.iter().any(|(query, constraint)| {
            matches!(constraint, Constraint::Role(role) if tenure_core::dom::roles::is_control(role)) || matches!(&*module.calls()[query.call].name, "getByLabel" | "getByPlaceholder")
        });
        for (query, constraint) in constraints {
            let to_use = |need: Need| ValueUse {
                is_expected: need.kind.is_text() && !is_acted_on && (is_asserted || !is_control),
                query: query.clone(),
                need,
            };
            all.extend(required_value(module, query, constraint).map(to_use));
        }
    }
    for assertion in &module.assertions {
        let matcher = &module.calls()[assertion.matcher];
        let is_negated = module
            .receiver_call(assertion.matcher)
            .is_some_and(|(_, between)| between.contains(".not"));
        let kind = match &*matcher.name {
            _ if is_negated || matcher.option("ignoreCase").is_some() => continue,
            "toContainText" => Kind::CasedText,
            "toHaveText" => Kind::WholeText,
            _ => continue,
        };
        for (argument, value) in matcher
            .arguments
            .iter()
            .take(1)
            .flat_map(|it| module.static_texts(it).into_iter().map(move |value| (it, value)))
        {
            let need = Need::new(&value.text, kind);
            let query = LocatorQuery {
                kind: QueryKind::Text,
                call: assertion.matcher,
                span: argument.span.clone(),
                value,
                pattern: None,
            };
            all.push(ValueUse { need, query, is_expected: true });
        }
    }
    // What a test hands to a helper or serves itself, such as the name of a new record, is its own data.
    let brings = module.calls().iter().filter(|call| {
        pattern!(
            r"^(fill|type|pressSeq|setContent|fulfill|create|seed|add|make|insert|rename|enter)"
        )
        .is_match(&call.name)
    });
    let brought = Vec::from_iter(
        brings
            .flat_map(|call| call.arguments.iter().skip(usize::from(module.is_shorthand(call))))
            .map(|value| module.code(&value.span)),
    );
    all.retain(|it| {
        it.need.value.len() > 1
            && !it.need.value.contains(DYNAMIC_MARKER)
            && !brought.iter().any(|code| {
                code.contains(&it.need.value) && (it.need.kind.is_text() || code.contains('<'))
            })
    });
    all
}

fn required_value(
    module: &ParsedModule,
    query: &LocatorQuery,
    constraint: Constraint,
) -> Option<Need> {
    let is_partial = || pattern!(r"[*^$|~]=|contains\(@|starts-with\(").is_match(&query.value.text);
    let is_exact = module.has_option(&module.calls()[query.call], "exact", "true");
    Some(match constraint {
        Constraint::Attribute { .. } if is_partial() => return None,
        Constraint::Attribute { attribute, value } if attribute == "id" => {
            Need::new(&value, Kind::Id)
        }
        Constraint::Attribute { attribute, value } if pieces::is_test_id_attribute(&attribute) => {
            Need::new(&value, Kind::TestId)
        }
        Constraint::Attribute { attribute, value }
            if matches!(&*attribute, "title" | "placeholder" | "aria-label" | "alt") =>
        {
            Need::new(&value, Kind::WholeText)
        }
        Constraint::Wording(text) | Constraint::Content(Some(text)) => match text {
            TextMatch::Loose(text) if !is_exact => Need::new(&text, Kind::Text),
            TextMatch::Loose(text) | TextMatch::Exact(text) => Need::new(&text, Kind::WholeText),
            TextMatch::Pattern(pattern) => {
                Need::new(&pattern.source.trim_matches(['^', '$']).replace('\\', ""), Kind::Text)
            }
        },
        _ => return None,
    })
}

impl ValueUse {
    /// The constant that it comes from.
    pub fn definition(&self) -> Option<(PathBuf, Span)> {
        self.query.value.definition.as_ref().map(|(file, span)| (file.path.clone(), span.clone()))
    }

    /// The other strings around it, in lower case.
    pub fn neighbours(&self, module: &ParsedModule) -> BTreeSet<String> {
        let line = module.file.line_of(self.query.span.start);
        let nearby = module
            .file
            .text
            .lines()
            .skip(line.saturating_sub(NEARBY_LINES + 1))
            .take(2 * NEARBY_LINES + 1);
        let mut all = BTreeSet::new();
        nearby.for_each(|line| {
            strings::for_each_fragment(line, |piece| {
                all.insert(piece.replace('\\', "").to_lowercase());
            })
        });
        all.retain(|value| value.len() > 3 && *value != self.need.value.to_lowercase());
        all
    }

    /// The edit that puts `new` in its place, if one string literal spells it out once.
    pub fn rename(&self, module: &ParsedModule, new: &str) -> Option<Fix> {
        let (file, span) = self
            .query
            .value
            .definition
            .clone()
            .unwrap_or((module.file.clone(), self.query.span.clone()));
        let (code, value) = (file.code(&span), &self.need.value);
        let quote = code
            .chars()
            .next()
            .filter(|quote| "'\"`".contains(*quote) && code.ends_with(*quote))?;
        // Inside a selector, a quote or a dot would need escapes of its own.
        let is_selector = self.query.kind == QueryKind::Selector;
        let is_plain = !is_selector
            || pattern!(r"^[\w-]+$").is_match(new)
            || self.need.kind.is_text() && pattern!(r"^[\w !?.-]+$").is_match(new);
        let [old_code, new_code] = [value, new].map(|text| js::escape_for_quote(quote, text));
        (is_plain
            && code.matches(&old_code).count() == 1
            && file.bytes.get(span.clone())? == code.as_bytes())
        .then_some(())?;
        let whole = &self.query.value.text;
        Some(Fix {
            splice: Splice {
                file: file.path.clone(),
                range: span,
                text: code.replace(&old_code, &new_code),
            },
            old: code.to_owned(),
            calls: [js::string(whole), js::string(&whole.replace(value, new))],
        })
    }
}
