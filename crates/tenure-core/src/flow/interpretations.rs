//! Lists the checks that a spec sentence could mean. The first that holds on the page is used.

use super::url::UrlMatch;
use super::{Check, Condition, State, Target};
use crate::locator::{GetBy, JsRegex, Locator, LocatorPart, TextMatch};
use crate::mention::{ElementMention, MentionKind};

impl Check<Target> {
    pub fn from_mention(reference: ElementMention, state: State) -> Self {
        let needs_no_element = state == State::Hidden || state.is_of_list();
        let is_text = state == State::Visible
            && matches!(reference.subject().kind, MentionKind::Any | MentionKind::Message);
        let needs_page = reference.subject().kind == MentionKind::Record
            || matches!(state, State::Number { .. });
        let has_locator = (reference.is_literal() || needs_no_element || is_text) && !needs_page;
        let locator = has_locator.then(|| reference.to_locator());
        let target =
            |locator| Target { locator, mention: Some(reference.into()), ..Target::default() };
        // `toBeHidden` fails on several matches, which a text or a bare role may well have.
        match (locator.as_ref().and_then(Locator::subject), state) {
            (Some(LocatorPart::By(GetBy::Text, _)), State::Hidden) => Self::That(
                target(locator.map(|text| text.with(LocatorPart::Visible(true)))),
                State::Count(0),
            ),
            (Some(LocatorPart::Role { name: None, .. }), State::Hidden) => {
                Self::That(target(locator), State::Count(0))
            }
            (_, state) => Self::That(target(locator), state),
        }
    }

    /// The most specific first. Empty if the element can only be identified on the live page.
    pub fn interpretations(&self) -> Vec<Check<Locator>> {
        if matches!(self, Self::That(Target { locator: None, .. }, _)) {
            return Vec::new();
        }
        let literal = self.map(Target::literal_locator);
        let fillings: &[(&str, &str)] = match &literal {
            check if check.is_absence() => &[(".+", "")],
            Check::Url { .. } => &[
                (r"\d+", "$"),
                (r"\d+", "[?#]"),
                ("[^/]+", "$"),
                ("[^/]+", "[?#]"),
                (r"\d+", ""),
                (".+", ""),
            ],
            _ => &[(r"\d+", ""), (".+", "")],
        };
        let mut all: Vec<_> =
            fillings.iter().map(|filling| fill_gaps(&literal, *filling)).collect();
        all.dedup();
        if let Check::That(field, State::Is(Condition::Invalid)) = literal {
            all.push(Check::That(field, State::Is(Condition::Unacceptable)));
        }
        all
    }
}

fn fill_gaps(check: &Check<Locator>, (gap, ending): (&str, &str)) -> Check<Locator> {
    let pattern = |pattern: &JsRegex| match pattern.source.contains(JsRegex::GAP) {
        true => JsRegex::new(pattern.source.replace(JsRegex::GAP, gap) + ending),
        false => pattern.clone(),
    };
    let text = |text: &TextMatch| {
        if let TextMatch::Pattern(own) = text {
            TextMatch::Pattern(pattern(own))
        } else {
            text.clone()
        }
    };
    match check
        .map(|locator| Locator(locator.0.iter().map(|part| part.map_matches(&text)).collect()))
    {
        Check::That(locator, State::Text(whole)) => Check::That(locator, State::Text(text(&whole))),
        Check::Url { url: UrlMatch::Pattern(own), negated } => {
            Check::Url { url: UrlMatch::Pattern(pattern(&own)), negated }
        }
        Check::Title(title) => Check::Title(text(&title)),
        Check::Download(name) => Check::Download(text(&name)),
        other => other,
    }
}
