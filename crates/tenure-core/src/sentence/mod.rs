//! Parses one sentence of a spec. A sentence that matches no form is unclear and gives `None`.

mod element;
mod form_match;
mod forms;
mod quotes;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;
use std::time::Duration;

use form_match::FormMatch;
use forms::{Grammar, SentenceForm};
use quotes::{Quotes, is_quote};

use crate::flow::named_wait::NamedWaits;
use crate::flow::{Action, Check, Click, ElementAction, Op, State};
use crate::locator::TextMatch;
use crate::locator::mention::{ElementMention, MentionKind};
use crate::secrets::Secrets;
use crate::text::pattern;

const MAX_CLAUSES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    Op(Op),
    /// A control to click whenever it appears.
    Optional(crate::flow::Target),
    /// The spec lists its own forbidden states.
    Forbidden,
    NoErrorAlert,
}

#[derive(Debug, Default, PartialEq)]
pub struct Sentence {
    pub clauses: Vec<Clause>,
    /// How long its checks may take.
    pub timeout: Option<Duration>,
    /// The environment variables that it names.
    pub variables: Vec<String>,
}

/// What the surrounding spec contributes to parsing a sentence.
#[derive(Clone, Copy)]
pub struct SentenceContext<'a> {
    /// The spec was written by tenure, so "Type" means key by key.
    pub is_graduated: bool,
    /// The variables that the spec's overview declares.
    pub variables: &'a [String],
    pub values: &'a Secrets,
    pub waits: &'a NamedWaits,
    /// The code block under the sentence.
    pub code: Option<&'a str>,
}

impl SentenceContext<'_> {
    /// The context for a sentence outside any spec.
    pub fn standalone() -> SentenceContext<'static> {
        static NOTHING: LazyLock<(Secrets, NamedWaits)> = LazyLock::new(Default::default);
        SentenceContext {
            is_graduated: false,
            variables: &[],
            values: &NOTHING.0,
            waits: &NOTHING.1,
            code: None,
        }
    }
}

/// The values that an unclear sentence may type or select, and the variables that it names.
pub fn extract_values(text: &str, dialect: &SentenceContext) -> (Vec<String>, Vec<String>) {
    let Some(quotes) = Quotes::extract(text, dialect.variables, dialect.values) else {
        return Default::default();
    };
    let bare = pattern!(r"(?i)\bas ([\w.@-]+\w)|([\w.-]*[\d@][\w.@-]*\w|\d)")
        .captures_iter(&quotes.skeleton);
    let bare = bare.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    let values =
        quotes.skeleton.matches(is_quote).chain(bare).filter_map(|part| quotes.input_text(part));
    (values.collect(), quotes.variables())
}

/// If `is_expectation`, the sentence is listed as an expectation and must not be an action.
pub fn parse(text: &str, is_expectation: bool, dialect: &SentenceContext) -> Option<Sentence> {
    // Bold marks a name in `Click **Save**`, but is only emphasis in `**Click** "Save"`.
    let unstressed = pattern!(r"\*\*|(^|\s)[*_]+(\S[^*_]*)[*_]+").replace_all(text, "$1$2");
    [text, &unstressed].iter().find_map(|text| {
        let quotes = Quotes::extract(text, dialect.variables, dialect.values)?;
        SentenceParser { quotes: &quotes, dialect, is_expectation }.parse_sentence()
    })
}

#[cfg(test)]
pub fn parse_mention(words: &str) -> Option<ElementMention> {
    let quotes = Quotes::extract(words, &[], &Secrets::default())?;
    element::parse_mention(&quotes.skeleton, &quotes)
}

struct SentenceParser<'a> {
    quotes: &'a Quotes,
    dialect: &'a SentenceContext<'a>,
    is_expectation: bool,
}

impl SentenceParser<'_> {
    fn parse_sentence(&self) -> Option<Sentence> {
        let text = self.quotes.skeleton.trim_end_matches(['.', '。', '!', ' ']);
        let remark = pattern!(
            r"(?i)^(.+?)\.? \(((?:you|this|it|which|note|because|so)\b[^()\d\x{F0000}-\x{F00FF}]+)\)$"
        );
        let remark =
            remark.captures(text).filter(|found| !form_match::contains_step_or_check(&found[2]));
        let text = remark.and_then(|found| found.get(1)).map_or(text, |rest| rest.as_str());
        let limit = pattern!(r"(?i),? within (\d{1,3}) ?s(?:ec(?:ond)?s?)?$|(\d{1,3})秒以内に、?");
        let seconds = limit
            .captures(text)
            .and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
        let clauses = self.parse_clauses(&limit.replace(text, ""))?;
        Some(Sentence {
            clauses,
            variables: self.quotes.variables(),
            timeout: seconds.filter(|seconds| *seconds > 0).map(Duration::from_secs),
        })
    }

    /// Splits at separators such as "and". A separator may be part of a name ("Save and continue"),
    /// so one followed by a verb is preferred. Otherwise the longest clause that parses is used.
    fn parse_clauses(&self, text: &str) -> Option<Vec<Clause>> {
        let joint = pattern!(
            r"(?i)[,;.]? (?:and then|then|and) |[,;.] | ?(?:->|=>|→) ?|(?:入力|クリック|選択|チェック|押下|タップ|アクセス|検索|押|外)して?()、?|(?:開いて|開き|選んで|選び|入れて?|(?:クリック|押下|選択|入力)する|押す)()(?:と、?|、)?|[、。]"
        );
        let joints: Vec<(usize, usize)> = joint
            .captures_iter(text)
            .map(|found| {
                (
                    found.get(1).or(found.get(2)).unwrap_or(found.get_match()).start(),
                    found.get_match().end(),
                )
            })
            // Do not split before the inflected ending of a Japanese verb.
            .filter(|(_, next)| {
                !pattern!("^(ま[すせで]|る|た|こと|よう|な[いく]|い[るなま]|くださ|$)")
                    .is_match(&text[*next..])
            })
            .take(MAX_CLAUSES)
            .chain([(text.len(), text.len())])
            .collect();
        let (mut said, mut start, mut verb) = (Vec::new(), 0, "");
        while start < text.len() {
            let later = joints.iter().filter(|(end, _)| *end > start);
            let opens_clause = |(end, next): &&(usize, usize)| {
                pattern!(r"(?i)^(then |i |the user )?(click|tap|press|hit|fill|enter|type|select|choose|pick|check|uncheck|tick|open|go|wait|verify|expect|confirm|accept|dismiss|answer|hover|upload|submit|search|set|clear)s? ").is_match(&text[*next..])
                    || element::is_japanese(&text[start..*end]) || pattern!("(?i)^after ").is_match(&text[start..*end]) || pattern!("->|=>|→").is_match(&text[*end..*next])
            };
            let is_list = |(end, _): &&(usize, usize)| {
                *end < text.len()
                    && pattern!(r"^[\x{F0000}-\x{F00FF}]$").is_match(&text[start..*end])
            };
            let later = later.filter(|joint| !is_list(joint));
            let mut ends = later.clone().filter(opens_clause).chain(later.rev());
            let (clause, next) = ends.find_map(|(end, next)| {
                let words = &text[start..*end];
                Some((
                    self.parse_clause(words).or_else(|| self.parse_verbless_clause(words, verb))?,
                    *next,
                ))
            })?;
            if verb.is_empty()
                || !text[start..].starts_with(is_quote) && !text[start..].starts_with("the ")
            {
                verb = text[start..].split(' ').next().unwrap_or_default();
            }
            said.extend(clause);
            start = next;
        }
        (!text.is_empty()).then_some(said)
    }

    /// A clause that reuses the last verb (`… and "City" with "Oslo"`) or names a button (`…
    /// and save`).
    fn parse_verbless_clause(&self, words: &str, verb: &str) -> Option<Vec<Clause>> {
        if pattern!(r"[にへ] ?[\x{F0000}-\x{F00FF}]$").is_match(words) && !self.is_expectation {
            return self.parse_clause(&format!("{words}を入力"));
        }
        if verb.is_empty() || self.is_expectation {
            return None;
        }
        if words.contains(is_quote) {
            return self.parse_clause(&format!("{verb} {words}"));
        }
        let button = ElementMention::new(
            MentionKind::Role("button".to_owned()),
            Some(words.trim_end_matches(" it")),
        );
        let click = Action::On(button.into(), ElementAction::Click(Click::default()));
        pattern!(r"^[a-zA-Z]+( (in|up|out|it))?$")
            .is_match(words)
            .then(|| vec![Clause::Op(Op::Act(click))])
    }

    fn parse_clause(&self, words: &str) -> Option<Vec<Clause>> {
        let opening = pattern!(
            r"(?i)^(次に|まず|最後に|その後|そして|続けて|ブラウザで|前提 |もし|かつ|ならば|何も入力せずに?)、? ?|^((given|when|then|and|but|now|next|first|finally|please|try to|try),? )*((i|you|we|the user|user) )?"
        );
        let words = opening.replace(words.trim(), "");
        let scoped = pattern!(
            r"(?i)^(?:in|on|within|inside) (.+?), ((?:click|tap|press|check|tick|uncheck|hover) .+)$"
        );
        if let Some(found) = scoped.captures(&words) {
            return self.parse_clause(&format!("{} in {}", &found[2], &found[1]));
        }
        let objects = pattern!(
            r"(?i)^((?:.+ )?(?:sees?|shows?|lists?|contains?|displays?|includes?)) (?:both )?([\x{F0000}-\x{F00FF}](?:(?:,? and |, )[\x{F0000}-\x{F00FF}])+)$"
        );
        if let Some(found) = objects.captures(&words) {
            return self.parse_for_each_quote(&found[2], |quote| format!("{} {quote}", &found[1]));
        }
        let several = pattern!(
            r"(?i)^(?:both )?([\x{F0000}-\x{F00FF}](?:(?:と|、|,? and |, )[\x{F0000}-\x{F00FF}])+)( ?(?:[がは]|are |should ).+)$"
        );
        if let Some(found) = several.captures(&words) {
            return self.parse_for_each_quote(&found[1], |quote| format!("{quote}{}", &found[2]));
        }
        let asking = pattern!(
            r"(?i)^(?:expect(?:ed|s)?|verif(?:y|ies)|check|ensure|assert|confirm|make sure|validate|observe)(?: that|:)? (?:(?:i|you|the user|user) )?(.+)$|^(.+?)(?:こと)?(?:を(?:確認|検証)(?:する|します|して?)?|こと)$"
        );
        let asked = asking.captures(&words).and_then(|found| found.get(1).or(found.get(2)));

        let checked =
            asked.and_then(|claim| self.parse_check(claim.as_str())).map(|check| vec![check]);
        let only_looks =
            |said: &Vec<Clause>| matches!(said[..], [Clause::Op(Op::Await(_) | Op::Expect(_))]);
        let must_not_act =
            self.is_expectation || pattern!("(?i)^check (that|if|whether) ").is_match(&words);
        let acted = || self.parse_action(&words).filter(|said| !must_not_act || only_looks(said));
        let shown = || {
            let thing = asked.map_or(&*words, |claim| claim.as_str());
            (self.is_expectation || asked.is_some())
                .then(|| self.parse_check(&format!("{thing} is visible")))
                .flatten()
                .filter(|_| thing.contains(is_quote) && !thing.contains(['が', 'は', 'を']))
        };
        checked
            .or_else(acted)
            .or_else(|| self.parse_check(&words).or_else(shown).map(|check| vec![check]))
    }

    /// Parses the clause once for each quote in `list`.
    fn parse_for_each_quote(
        &self,
        list: &str,
        worded: impl Fn(&str) -> String,
    ) -> Option<Vec<Clause>> {
        let each = list.matches(is_quote).map(|quote| self.parse_clause(&worded(quote)));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    fn matching_forms<'w>(
        &'w self,
        words: &'w str,
        forms: impl Fn(&'static Grammar) -> &'static forms::CompiledForms,
    ) -> impl Iterator<Item = (SentenceForm, FormMatch<'w>)> {
        let japanese = element::is_japanese(words).then_some(&*forms::JAPANESE);
        let all = japanese.into_iter().chain([&*forms::ENGLISH]).flat_map(forms);
        all.filter_map(move |(form, regex)| {
            Some((
                *form,
                FormMatch {
                    regex,
                    captures: regex.captures(words)?,
                    quotes: self.quotes,
                    dialect: self.dialect,
                },
            ))
        })
    }

    fn parse_action(&self, words: &str) -> Option<Vec<Clause>> {
        self.matching_forms(words, |grammar| &grammar.actions).find_map(
            |(form, parts)| match form {
                SentenceForm::Wait => {
                    let named =
                        parts.to_wait().filter(|said| matches!(said, Clause::Op(Op::Await(_))));
                    Some(vec![
                        named
                            .or_else(|| self.parse_check(parts.get("w")?))
                            .or_else(|| parts.to_wait())?,
                    ])
                }
                form => parts.to_action(form),
            },
        )
    }

    fn parse_check(&self, words: &str) -> Option<Clause> {
        let found =
            pattern!(r"(?i)^(.+?)(?: by default| initially| again| as well| too)?( at least once)?( \(exactly\))?$")
                .captures(words)?;
        let claim = found.get(1)?.as_str();
        let mut said = self
            .matching_forms(claim, |grammar| &grammar.checks)
            .find_map(|(form, parts)| parts.to_check(form))?;
        if let Clause::Op(Op::Expect(Check::That(target, state))) = &mut said {
            if found.get(2).is_some() && *state == State::Visible {
                *state = State::SomeVisible;
            }
            if let State::ContainsText(part) = state
                && found.get(3).is_some()
                && !self.dialect.is_graduated
            {
                *state = State::Text(TextMatch::Exact(part.clone()));
                return Some(said);
            }
            let subject = target
                .locator
                .iter_mut()
                .flat_map(|locator| &mut locator.0)
                .rfind(|part| !part.is_filter());
            if let Some(subject) = subject.filter(|_| found.get(3).is_some()) {
                *subject = subject.map_matches(&element::to_exact);
            }
        }
        Some(said)
    }
}
