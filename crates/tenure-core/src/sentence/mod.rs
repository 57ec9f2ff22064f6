//! Reads one line of a spec. What fits no form is unclear, and nothing is made of it.

mod element;
mod forms;
mod meaning;
mod quotes;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;
use std::time::Duration;

use forms::{Form, Grammar};
use meaning::Parts;
use quotes::{Quotes, is_quote};

use crate::flow::named_wait::Waits;
use crate::flow::{Action, Check, Click, Gesture, Op, State};
use crate::locator::Match;
use crate::locator::mention::{Kind, Mention};
use crate::secrets::Secrets;
use crate::text::pattern;

const MOST_CLAUSES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Said {
    Op(Op),
    /// A control to click whenever it appears.
    Optional(crate::flow::Target),
    /// The spec says for itself what must not be seen.
    Forbidden,
    NoErrorAlert,
}

#[derive(Debug, Default, PartialEq)]
pub struct Sentence {
    pub said: Vec<Said>,
    /// How long its checks may take.
    pub within: Option<Duration>,
    /// The environment variables that it names.
    pub variables: Vec<String>,
}

/// What the spec around a sentence settles.
#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    /// tenure wrote it, so "Type" is key by key.
    pub is_graduated: bool,
    /// Those that the overview declares.
    pub variables: &'a [String],
    pub values: &'a Secrets,
    pub waits: &'a Waits,
    /// The code block under the sentence.
    pub code: Option<&'a str>,
}

impl Dialect<'_> {
    /// For a sentence on its own.
    pub fn plain() -> Dialect<'static> {
        static NOTHING: LazyLock<(Secrets, Waits)> = LazyLock::new(Default::default);
        Dialect {
            is_graduated: false,
            variables: &[],
            values: &NOTHING.0,
            waits: &NOTHING.1,
            code: None,
        }
    }
}

/// What a sentence that fits no form offers to be typed or chosen.
pub fn values_in(text: &str, dialect: &Dialect) -> (Vec<String>, Vec<String>) {
    let Some(quotes) = Quotes::take(text, dialect.variables, dialect.values) else {
        return Default::default();
    };
    let bare = pattern!(r"(?i)\bas ([\w.@-]+\w)|([\w.-]*[\d@][\w.@-]*\w|\d)")
        .captures_iter(&quotes.skeleton);
    let bare = bare.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    let values =
        quotes.skeleton.matches(is_quote).chain(bare).filter_map(|part| quotes.typed(part));
    (values.collect(), quotes.variables())
}

/// `is_expectation` if it stands where checks do, and so must not act.
pub fn read(text: &str, is_expectation: bool, dialect: &Dialect) -> Option<Sentence> {
    // Bold is a name in `Click **Save**`, and mere stress in `**Click** "Save"`.
    let unstressed = pattern!(r"\*\*|(^|\s)[*_]+(\S[^*_]*)[*_]+").replace_all(text, "$1$2");
    [text, &unstressed].iter().find_map(|text| {
        let quotes = Quotes::take(text, dialect.variables, dialect.values)?;
        Reader { quotes: &quotes, dialect, is_expectation }.sentence()
    })
}

#[cfg(test)]
pub fn mention(words: &str) -> Option<Mention> {
    let quotes = Quotes::take(words, &[], &Secrets::default())?;
    element::mention(&quotes.skeleton, &quotes)
}

struct Reader<'a> {
    quotes: &'a Quotes,
    dialect: &'a Dialect<'a>,
    is_expectation: bool,
}

impl Reader<'_> {
    fn sentence(&self) -> Option<Sentence> {
        let text = self.quotes.skeleton.trim_end_matches(['.', '。', '!', ' ']);
        let remark = pattern!(
            r"(?i)^(.+?)\.? \(((?:you|this|it|which|note|because|so)\b[^()\d\x{F0000}-\x{F00FF}]+)\)$"
        );
        let remark = remark.captures(text).filter(|found| !meaning::has_more_to_say(&found[2]));
        let text = remark.and_then(|found| found.get(1)).map_or(text, |rest| rest.as_str());
        let limit = pattern!(r"(?i),? within (\d{1,3}) ?s(?:ec(?:ond)?s?)?$|(\d{1,3})秒以内に、?");
        let seconds = limit
            .captures(text)
            .and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
        let said = self.clauses(&limit.replace(text, ""))?;
        Some(Sentence {
            said,
            variables: self.quotes.variables(),
            within: seconds.filter(|seconds| *seconds > 0).map(Duration::from_secs),
        })
    }

    /// A joint may also be part of a name, as in "Save and continue", so the shortest clause that
    /// leaves a readable rest is not always right: one ends only where a verb or a quote follows.
    fn clauses(&self, text: &str) -> Option<Vec<Said>> {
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
            // A Japanese verb's own ending begins no clause.
            .filter(|(_, next)| {
                !pattern!("^(ま[すせで]|る|た|こと|よう|な[いく]|い[るなま]|くださ|$)")
                    .is_match(&text[*next..])
            })
            .take(MOST_CLAUSES)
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
                Some((self.clause(words).or_else(|| self.elliptic(words, verb))?, *next))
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

    /// After another clause: `… and "City" with "Oslo"`, or a button by its name, `… and save`.
    fn elliptic(&self, words: &str, verb: &str) -> Option<Vec<Said>> {
        if pattern!(r"[にへ] ?[\x{F0000}-\x{F00FF}]$").is_match(words) && !self.is_expectation {
            return self.clause(&format!("{words}を入力"));
        }
        if verb.is_empty() || self.is_expectation {
            return None;
        }
        if words.contains(is_quote) {
            return self.clause(&format!("{verb} {words}"));
        }
        let button =
            Mention::of(Kind::Role("button".to_owned()), Some(words.trim_end_matches(" it")));
        let click = Action::On(button.into(), Gesture::Click(Click::default()));
        pattern!(r"^[a-zA-Z]+( (in|up|out|it))?$")
            .is_match(words)
            .then(|| vec![Said::Op(Op::Act(click))])
    }

    fn clause(&self, words: &str) -> Option<Vec<Said>> {
        let opening = pattern!(
            r"(?i)^(次に|まず|最後に|その後|そして|続けて|ブラウザで|前提 |もし|かつ|ならば|何も入力せずに?)、? ?|^((given|when|then|and|but|now|next|first|finally|please|try to|try),? )*((i|you|we|the user|user) )?"
        );
        let words = opening.replace(words.trim(), "");
        let scoped = pattern!(
            r"(?i)^(?:in|on|within|inside) (.+?), ((?:click|tap|press|check|tick|uncheck|hover) .+)$"
        );
        if let Some(found) = scoped.captures(&words) {
            return self.clause(&format!("{} in {}", &found[2], &found[1]));
        }
        let objects = pattern!(
            r"(?i)^((?:.+ )?(?:sees?|shows?|lists?|contains?|displays?|includes?)) (?:both )?([\x{F0000}-\x{F00FF}](?:(?:,? and |, )[\x{F0000}-\x{F00FF}])+)$"
        );
        if let Some(found) = objects.captures(&words) {
            return self.clause_for_each(&found[2], |quote| format!("{} {quote}", &found[1]));
        }
        let several = pattern!(
            r"(?i)^(?:both )?([\x{F0000}-\x{F00FF}](?:(?:と|、|,? and |, )[\x{F0000}-\x{F00FF}])+)( ?(?:[がは]|are |should ).+)$"
        );
        if let Some(found) = several.captures(&words) {
            return self.clause_for_each(&found[1], |quote| format!("{quote}{}", &found[2]));
        }
        let asking = pattern!(
            r"(?i)^(?:expect(?:ed|s)?|verif(?:y|ies)|check|ensure|assert|confirm|make sure|validate|observe)(?: that|:)? (?:(?:i|you|the user|user) )?(.+)$|^(.+?)(?:こと)?(?:を(?:確認|検証)(?:する|します|して?)?|こと)$"
        );
        let asked = asking.captures(&words).and_then(|found| found.get(1).or(found.get(2)));

        let checked = asked.and_then(|claim| self.check(claim.as_str())).map(|check| vec![check]);
        let only_looks =
            |said: &Vec<Said>| matches!(said[..], [Said::Op(Op::Await(_) | Op::Expect(_))]);
        let must_not_act =
            self.is_expectation || pattern!("(?i)^check (that|if|whether) ").is_match(&words);
        let acted = || self.action(&words).filter(|said| !must_not_act || only_looks(said));
        let shown = || {
            let thing = asked.map_or(&*words, |claim| claim.as_str());
            (self.is_expectation || asked.is_some())
                .then(|| self.check(&format!("{thing} is visible")))
                .flatten()
                .filter(|_| thing.contains(is_quote) && !thing.contains(['が', 'は', 'を']))
        };
        checked
            .or_else(acted)
            .or_else(|| self.check(&words).or_else(shown).map(|check| vec![check]))
    }

    /// What is said of a list of quotes is said of each.
    fn clause_for_each(&self, list: &str, worded: impl Fn(&str) -> String) -> Option<Vec<Said>> {
        let each = list.matches(is_quote).map(|quote| self.clause(&worded(quote)));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    fn fitting<'w>(
        &'w self,
        words: &'w str,
        forms: impl Fn(&'static Grammar) -> &'static forms::Forms,
    ) -> impl Iterator<Item = (Form, Parts<'w>)> {
        let japanese = element::is_japanese(words).then_some(&*forms::JAPANESE);
        let all = japanese.into_iter().chain([&*forms::ENGLISH]).flat_map(forms);
        all.filter_map(move |(form, regex)| {
            Some((
                *form,
                Parts {
                    regex,
                    found: regex.captures(words)?,
                    quotes: self.quotes,
                    dialect: self.dialect,
                },
            ))
        })
    }

    fn action(&self, words: &str) -> Option<Vec<Said>> {
        self.fitting(words, |grammar| &grammar.actions).find_map(|(form, parts)| match form {
            Form::Wait => {
                let named = parts.awaited().filter(|said| matches!(said, Said::Op(Op::Await(_))));
                Some(vec![
                    named.or_else(|| self.check(parts.get("w")?)).or_else(|| parts.awaited())?,
                ])
            }
            form => parts.action(form),
        })
    }

    fn check(&self, words: &str) -> Option<Said> {
        let found =
            pattern!(r"(?i)^(.+?)(?: by default| initially| again| as well| too)?( at least once)?( \(exactly\))?$")
                .captures(words)?;
        let claim = found.get(1)?.as_str();
        let mut said = self
            .fitting(claim, |grammar| &grammar.checks)
            .find_map(|(form, parts)| parts.check(form))?;
        if let Said::Op(Op::Expect(Check::That(target, state))) = &mut said {
            if found.get(2).is_some() && *state == State::Visible {
                *state = State::SomeVisible;
            }
            if let State::ContainsText(part) = state
                && found.get(3).is_some()
                && !self.dialect.is_graduated
            {
                *state = State::Text(Match::Exact(part.clone()));
                return Some(said);
            }
            let subject = target
                .locator
                .iter_mut()
                .flat_map(|locator| &mut locator.0)
                .rfind(|part| !part.is_filter());
            if let Some(subject) = subject.filter(|_| found.get(3).is_some()) {
                *subject = subject.map_matches(&element::exact);
            }
        }
        Some(said)
    }
}
