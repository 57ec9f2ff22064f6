//! The checks that a spec's sentence may stand for. The first that holds on the page is taken.

use super::url::UrlMatch;
use super::{Check, State, Target};
use crate::locator::mention::{Kind, Mention};
use crate::locator::{Attribute, Locator, Match, Part, Pattern};

impl Check<Target> {
    pub fn of_mention(mention: Mention, state: State) -> Self {
        let needs_no_element = matches!(state, State::Hidden | State::Count(_));
        let is_text =
            state == State::Visible && matches!(mention.subject().kind, Kind::Any | Kind::Message);
        let locator =
            (mention.is_literal() || needs_no_element || is_text).then(|| mention.locator());
        let target =
            |locator| Target { locator, mention: Some(mention.into()), ..Target::default() };
        // `toBeHidden` fails on several matches, which a text or a bare role may well have.
        match (locator.as_ref().and_then(Locator::subject), state) {
            (Some(Part::By(Attribute::Text, _)), State::Hidden) => Self::That(
                target(locator.map(|text| text.with(Part::Visible(true)))),
                State::Count(0),
            ),
            (Some(Part::Role { name: None, .. }), State::Hidden) => {
                Self::That(target(locator), State::Count(0))
            }
            (_, state) => Self::That(target(locator), state),
        }
    }

    /// The narrowest first. Empty if only the page can say which element is meant.
    pub fn readings(&self) -> Vec<Check<Locator>> {
        if matches!(self, Self::That(Target { locator: None, .. }, _)) {
            return Vec::new();
        }
        let literal = self.map(Target::literal);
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
        let mut all: Vec<_> = fillings.iter().map(|filling| filled(&literal, *filling)).collect();
        all.dedup();
        all
    }
}

fn filled(check: &Check<Locator>, (gap, ending): (&str, &str)) -> Check<Locator> {
    let pattern = |pattern: &Pattern| match pattern.source.contains(Pattern::GAP) {
        true => Pattern::new(pattern.source.replace(Pattern::GAP, gap) + ending),
        false => pattern.clone(),
    };
    let text = |text: &Match| {
        if let Match::Pattern(own) = text { Match::Pattern(pattern(own)) } else { text.clone() }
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
