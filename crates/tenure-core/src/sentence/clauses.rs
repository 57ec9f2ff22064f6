//! Splits a sentence into clauses, and reads each with the grammar. A clause may leave out what the
//! one before it said: `Fill "A" with "1" and "B" with "2"`.

use std::collections::HashSet;

use super::Clause;
use super::actions::click;
use super::element::to_exact;
use super::form::{Parts, form};
use super::grammar::{ACTION_FORMS, CHECK_FORMS, forms_for};
use super::quotes::{Quotes, is_quote};
use super::values::Reader;
use super::words::{self, Words, is_japanese};
use crate::flow::{Action, Check, Op, State};
use crate::locator::TextMatch;
use crate::mention::{ElementMention, MentionKind};
use crate::text::pattern;

const MAX_CLAUSES: usize = 16;
const VERBS: [&str; 21] = [
    "CLICK",
    "DOUBLE_CLICK",
    "RIGHT_CLICK",
    "OPEN",
    "GO",
    "RELOAD",
    "WAIT",
    "ACCEPT",
    "DISMISS",
    "HOVER",
    "UPLOAD",
    "TYPE",
    "ENTER",
    "SET",
    "CLEAR",
    "SELECT",
    "TICK",
    "UNTICK",
    "VERIFY",
    "SIGN_IN",
    "REMEMBER",
];

/// A clause, and what the next one can take over from it.
#[derive(Clone, Default)]
pub struct Read {
    pub clauses: Vec<Clause>,
    beginnings: Vec<String>,
    /// What "it" stands for.
    element: Option<String>,
    /// From "In the dialog, …".
    scope: Option<String>,
    is_check: bool,
}

impl Read {
    fn new(clauses: Vec<Clause>, parts: &Parts, is_check: bool) -> Self {
        let mut beginnings = parts.beginnings();
        beginnings.truncate(if is_check { usize::MAX } else { 1 });
        beginnings.extend(
            parts
                .get("element")
                .filter(|_| is_check && parts.has("BE"))
                .map(|subject| format!("{subject} is")),
        );
        Self {
            clauses,
            beginnings,
            element: parts.get("element").map(str::to_owned),
            scope: None,
            is_check,
        }
    }
}

/// Explanatory words are ignored, so they must not contain a step or a check.
pub fn has_step_or_check(text: &str) -> bool {
    let words = Words::new(text);
    words.has_word(&["and", "then", ",", ";"]) && text.contains(is_quote)
        || words.contains("VERIFY")
            && words.has_word(&["that", "verify", "check", "expect", "ensure", "assert", "sure"])
        || words.has_word(&["see", "should", "must", "is", "are", "not"])
}

/// Where a clause may end, and where the next then starts.
struct Joint {
    end: usize,
    next: usize,
    /// It ends a sentence.
    is_stop: bool,
}

fn joints(text: &str, quotes: &Quotes) -> Vec<Joint> {
    let joint = pattern!(
        r"(?i)[,;.]? (?:and then|then|and|but|while) |[,;.:] |[\x{F0000}-\x{F00FF}]() (?-i:\p{Lu})| ()with the (?:message|error)| [-–—] | ?(?:->|=>|→) ?|(?:入力|クリック|選択|チェック|押下|タップ|アクセス|検索|押|外)して?()、?|(?:開いて|開き|選んで|選び|入れて?|(?:クリック|押下|選択|入力)する|押す)()(?:と、?|、)?|[、。]"
    );
    let to_joint = |found: regex::Captures| {
        let whole = found.get_match();
        if let Some(next) = found.get(2) {
            return Some(Joint { end: whole.start(), next: next.start(), is_stop: false });
        }
        let Some(end) = found.get(1) else {
            let end = found.get(3).or(found.get(4)).unwrap_or(whole).start();
            let is_abbreviation =
                pattern!(r"(\be\.g|\bi\.e|\b\p{Lu}|\b(Mr|Mrs|Dr|Rs))$").is_match(&text[..end]);
            let is_stop = whole.as_str().contains(['.', ';', '。', '>', '→']) && !is_abbreviation;
            return Some(Joint { end, next: whole.end(), is_stop });
        };
        // A sentence may end inside its last quote.
        let is_stop = quotes.text(&text[whole.start()..end.start()])?.ends_with(['.', '?', '!']);
        is_stop.then(|| Joint { end: end.start(), next: end.start() + 1, is_stop })
    };
    // Do not split before the inflected ending of a Japanese verb.
    let is_ending = pattern!("^(ま[すせで]|る|た|こと|よう|な[いく]|い[るなま]|くださ|$)");
    let all = joint
        .captures_iter(text)
        .filter_map(to_joint)
        .filter(|joint| !is_ending.is_match(&text[joint.next..]));
    all.take(MAX_CLAUSES)
        .chain([Joint { end: text.len(), next: text.len(), is_stop: true }])
        .collect()
}

impl Reader<'_> {
    pub(super) fn read_sentence(&self, text: &str, is_expectation: bool) -> Option<Vec<Clause>> {
        let sentence = SentenceParts { text, joints: joints(text, self.quotes), is_expectation };
        let read = self.read_from(&sentence, 0, &Read::default(), &mut HashSet::new());
        read.filter(|_| !text.is_empty()).or_else(|| {
            // A label may be a sentence itself.
            let label =
                form!("CLICK <words>").extract(text, "words").filter(|_| !is_expectation)?;
            let is_label = pattern!(r"^\p{Lu}[\w'’]*( [\w'’]+){1,5}\??$").is_match(&label)
                && !Words::new(&label)
                    .has_word(&["and", "or", "if", "then", "than", "until", "when"]);
            is_label.then(|| vec![click(ElementMention::new(MentionKind::Any, Some(&label)))])
        })
    }

    /// A joint may be part of a name, as in "Save and continue". So a clause ends at the first joint
    /// that a whole clause follows, or else is the longest that lets the rest be read.
    fn read_from(
        &self,
        sentence: &SentenceParts,
        start: usize,
        last: &Read,
        failed: &mut HashSet<usize>,
    ) -> Option<Vec<Clause>> {
        let text = sentence.text;
        if start == text.len() {
            return Some(Vec::new());
        }
        let later = sentence.joints.iter().filter(|joint| joint.end > start);
        let stop = later.clone().find(|joint| joint.is_stop).map_or(text.len(), |joint| joint.end);
        let ends_clause = |joint: &&Joint| {
            let own = &text[start..joint.end];
            let mut ends = sentence.joints.iter().filter(|later| later.end > joint.next);
            let is_whole = |later: &Joint| {
                self.read_placed(&strip_opening(&text[joint.next..later.end]), None, false)
                    .is_some()
            };
            !own.chars().all(is_quote) && (joint.is_stop || is_japanese(own) || ends.any(is_whole))
        };
        let (near, far): (Vec<&Joint>, Vec<&Joint>) = later.partition(|joint| joint.end <= stop);
        let found = near
            .iter()
            .copied()
            .filter(ends_clause)
            .chain(near.iter().copied().rev())
            .chain(far)
            .find_map(|joint| {
                (!failed.contains(&joint.next)).then_some(())?;
                let mut read =
                    self.read_after(&text[start..joint.end], last, sentence.is_expectation)?;
                if joint.is_stop {
                    (read.beginnings, read.scope) = (Vec::new(), None);
                }
                Some(
                    [read.clauses.clone(), self.read_from(sentence, joint.next, &read, failed)?]
                        .concat(),
                )
            });
        failed.extend(found.is_none().then_some(start));
        found
    }

    /// Reads a clause by itself, or else with what `last` lends it.
    fn read_after(&self, given: &str, last: &Read, is_expectation: bool) -> Option<Read> {
        let own = pattern!(r"(?i)\b(you|we)['’]re\b").replace(given, "$1 are");
        let own = strip_opening(&pattern!(r"\bit['’]s\b").replace(&own, "it is"));
        // What follows a page or an element may go on to say what is there.
        let goes_on = form!("(with | which SHOW | which is | which READ | looking at) <words>")
            .extract(&own, "words");
        let own = match goes_on
            .filter(|_| !last.clauses.is_empty() && (last.is_check || own.starts_with("which")))
        {
            Some(things) => format!("it shows {things}"),
            None => with_pronouns(&own, last),
        };
        let placed = |text: &str| self.read_placed(text, last.scope.as_deref(), is_expectation);
        let has_object = own.contains(is_quote)
            || last.is_check
            || own.starts_with(char::is_uppercase)
            || Words::new(&own).has_word(&["with", "to", "as", "in", "into", "for", "of", "the"]);
        let continued = || {
            // After "to", a verb would be read as a reason, and left out.
            let may_be_verb = own.starts_with(char::is_lowercase)
                && own.contains(" the ")
                && !Words::new(&own).starts_with("ARTICLE");
            let mut beginnings = last
                .beginnings
                .iter()
                .filter(|it| has_object && !(may_be_verb && it.ends_with(" to")));
            beginnings.find_map(|beginning| {
                let whole = format!("{beginning} {own}");
                if last.is_check {
                    self.read_check(&whole)
                } else {
                    placed(&whole).filter(|read| !read.is_check)
                }
            })
        };
        let as_check = || self.read_check(&own).filter(|_| last.is_check);
        // A bare name belongs to the verb before it.
        let is_bare = own.contains(is_quote)
            && !Words::new(&own).starts_with("VERIFY")
            && self.read_action(&own).is_none()
            && self.read_check(&own).is_none();
        let read = as_check()
            .or_else(|| continued().filter(|_| is_bare))
            .or_else(|| placed(&own))
            .or_else(continued);
        let read = read.or_else(|| self.read_verbless(&own, last).filter(|_| !is_expectation))?;
        Some(Read { element: read.element.clone().or(last.element.clone()), ..read })
    }

    /// A Japanese value whose verb comes later, or the name of a button: "… and save".
    fn read_verbless(&self, own: &str, last: &Read) -> Option<Read> {
        if form!("<words> (に | へ) <text>").is_match(own) {
            return self.read_clause(&format!("{own}を入力"), false);
        }
        let name = form!("<word> [in | up | out] [it | them]")
            .read(&Words::new(own), |_| Some(own.trim_end_matches(" it")))?;
        let button = ElementMention::new(MentionKind::Role("button".to_owned()), Some(name));
        let follows_action = matches!(last.clauses.last(), Some(Clause::Op(Op::Act(_))))
            && !Words::new(name).starts_with("VAGUE")
            && !words::is("NOUN", name)
            || form!("save | submit").is_match(name);
        let is_label = name.chars().all(|c| c.is_ascii_alphabetic() || c == ' ')
            && !form!("verify | wait | observe | check").is_match(name);
        (follows_action && is_label)
            .then(|| Read { clauses: vec![click(button)], ..Read::default() })
    }

    /// Reads "In the dialog, click Save". The scope holds for the sentence's later actions too, as
    /// long as nothing was clicked, which may have opened something else.
    fn read_placed(
        &self,
        text: &str,
        inherited: Option<&str>,
        is_expectation: bool,
    ) -> Option<Read> {
        let in_scope = |scope: &str, rest: &str| {
            let mut read = self.read_placed(rest, None, is_expectation)?;
            for target in read.clauses.iter_mut().flat_map(Clause::targets_mut) {
                let Some(own) = target.mention.as_deref() else { continue };
                let (had_locator, mention) =
                    (target.locator.is_some(), self.within(own.clone(), Some(scope))?);
                let visible = target
                    .literal_locator()
                    .0
                    .split_off(own.to_locator().0.len().min(target.literal_locator().0.len()));
                target.locator = had_locator
                    .then(|| mention.to_locator().join(&crate::locator::Locator(visible)));
                target.mention = Some(mention.into());
            }
            let has_clicked = VERBS[..4].iter().any(|verb| Words::new(rest).starts_with(verb));
            Some(Read {
                scope: Some(scope.to_owned()).filter(|_| !has_clicked && !read.is_check),
                ..read
            })
        };
        if let Some(scope) = inherited.filter(|_| {
            !Words::new(text).starts_with("CLICK") && !Words::new(text).starts_with("VERIFY")
        }) {
            return in_scope(scope, text)
                .filter(|read| !read.is_check)
                .or_else(|| self.read_clause(text, is_expectation));
        }
        let leading =
            form!("[back] (IN | NEAR | at) <scope> [, | :] <words> | SOMEWHERE [,] <words>");
        let whole = || self.read_clause(text, is_expectation);
        let placed = || {
            leading.read(&Words::new(text), |parts| {
                let rest = parts.get("words")?;
                let is_apart = text[..text.len() - rest.len()].trim_end().ends_with([',', ':'])
                    || VERBS.iter().any(|verb| Words::new(rest).starts_with(verb));
                match parts.get("scope") {
                    Some(address)
                        if address.starts_with('/')
                            && !address.contains(' ')
                            && is_apart
                            && !is_expectation =>
                    {
                        let read = self.read_clause(&strip_opening(rest), false)?;
                        let opening = Clause::Op(Op::Act(Action::Goto(address.to_owned())));
                        Some(Read { clauses: [vec![opening], read.clauses].concat(), ..read })
                    }
                    // "In tab 2" may be the browser's tab or the page's.
                    Some(scope) if form!("(tab | window) <number>").is_match(scope) => None,
                    Some(scope) => in_scope(scope, &strip_opening(rest)).filter(|_| is_apart),
                    None => self.read_clause(rest, is_expectation),
                }
            })
        };
        // "In the Title field, type" and "For Size, choose" have forms of their own.
        self.read_action(text)
            .filter(|_| !is_expectation)
            .and_then(|_| whole())
            .or_else(placed)
            .or_else(whole)
    }

    fn read_clause(&self, text: &str, is_expectation: bool) -> Option<Read> {
        // A choice or a doubt is no instruction.
        let is_open = pattern!(r"\b([Mm]ay|might|could|either)\b \p{Ll}| or (an? |\p{Ll}\S* \S)")
            .is_match(text)
            && !Words::new(text).has_word(&["not", "no"]);
        // What "can be cleared" need not be empty now.
        (!is_open && !pattern!(r" (can|cannot|can't) be \p{Ll}").is_match(text)).then_some(())?;
        let main = form!("<words> [,] ASIDE <purpose>").read(&Words::new(text), |parts| {
            let is_aside = |why: &&str| !why.contains(is_quote);
            parts.get("purpose").filter(is_aside).and(parts.get("words")).map(str::to_owned)
        });
        let text = main.as_deref().unwrap_or(text);
        let asking = form!(
            "VERIFY [that | :] [PERSON] <words> | <words> ([こと] を (確認 | 検証) [SURU] | こと)"
        );
        let asked = asking.extract(text, "words");
        let only_looks = |read: &Read| {
            read.clauses.iter().all(|it| matches!(it, Clause::Op(Op::Await(_) | Op::Expect(_))))
                && !read.clauses.is_empty()
        };
        let must_not_act =
            is_expectation || form!("check (that | if | whether) <words>").is_match(text);
        let acted = || self.read_action(text).filter(|read| !must_not_act || only_looks(read));
        let shown = || {
            let thing = asked.as_deref().unwrap_or(text);
            let is_thing = (is_expectation || asked.is_some())
                && thing.contains(is_quote)
                && !thing.contains(['が', 'は', 'を']);
            self.read_check(&format!("{} is visible", thing.strip_prefix("for ").unwrap_or(thing)))
                .filter(|_| is_thing)
        };
        let checked = asked.as_deref().and_then(|claim| self.read_check(claim));
        checked.or_else(acted).or_else(|| self.read_check(text)).or_else(shown)
    }

    fn read_action(&self, text: &str) -> Option<Read> {
        let read = |text: &str| {
            let words = Words::new(text);
            forms_for(&ACTION_FORMS, &words).find_map(|(verb, form)| {
                form.read(&words, |parts| {
                    Some(Read::new(self.to_action(*verb, parts)?, parts, false))
                })
            })
        };
        let explained = || without_purpose(text).and_then(|own| read(&own));
        // "Click Try again" has no adverb.
        let is_apart = |own: &String| {
            own.ends_with(is_quote)
                || !form!("CLICK <word>").is_match(own)
                || form!("PRESS (enter | tab | escape)").is_match(own)
                || self.context.typed.iter().any(|it| own.ends_with(it))
        };
        let plain = || {
            form!("<words> AGAIN")
                .extract(text, "words")
                .filter(|own| is_apart(own) && !Words::new(own).starts_with("REMEMBER"))
                .and_then(|own| read(&own))
        };
        explained().or_else(plain).or_else(|| read(text))
    }

    pub(super) fn read_check(&self, text: &str) -> Option<Read> {
        let qualified = form!(r"[PERSON] <words> [AGAIN] [at least once] [ \( exactly \) ]");
        let mut read = qualified.read(&Words::new(text), |parts| {
            let words = Words::new(parts.get("words")?);
            // In "The user name is Ada", the user does nothing.
            (!parts.has("PERSON") || !words.starts_with("NOUN") && !words.text.starts_with("name"))
                .then_some(())?;
            forms_for(&CHECK_FORMS, &words).find_map(|(claim, form)| {
                form.read(&words, |parts| {
                    Some(Read::new(self.to_check(*claim, parts)?, parts, true))
                })
            })
        })?;
        for clause in &mut read.clauses {
            let Clause::Op(Op::Expect(Check::That(target, state))) = clause else { continue };
            if text.contains(" at least once") && *state == State::Visible {
                *state = State::SomeVisible;
            }
            let subject = target
                .locator
                .iter_mut()
                .flat_map(|locator| &mut locator.0)
                .rfind(|part| !part.is_filter());
            match (&*state, subject) {
                _ if !text.ends_with("(exactly)") => {}
                (State::ContainsText(part), _) if !self.context.is_graduated => {
                    *state = State::Text(TextMatch::Exact(part.clone()))
                }
                (_, Some(subject)) => *subject = subject.map_matches(&to_exact),
                _ => {}
            }
        }
        Some(read)
    }
}

struct SentenceParts<'a> {
    text: &'a str,
    joints: Vec<Joint>,
    is_expectation: bool,
}

/// Leaves out "… to open the menu", which only says why. In "Click Add to cart" it is part of the name.
fn without_purpose(text: &str) -> Option<String> {
    form!("<words> [,] ([in order] to | so that | so) <purpose>").read(&Words::new(text), |parts| {
        let (own, why) = (parts.get("words")?, parts.get("purpose")?);
        let needs_more = form!("(WAIT | UPLOAD | drag) <words>").is_match(own)
            || form!("SET <words>").is_match(own) && !own.contains(" to ");
        let is_set_off = own.contains(is_quote)
            || Words::new(why).has_word(&["the", "it", "them", "a", "an", "every", "all"])
            || form!("PRESS [the] <key> [key] | <words> NOUN").is_match(own);
        let is_set_off = is_set_off
            || own.contains(" the ") && VERBS.iter().any(|verb| Words::new(why).starts_with(verb));
        let starts_with_verb =
            why.starts_with(char::is_lowercase) && !Words::new(why).starts_with("ARTICLE");
        (is_set_off && starts_with_verb && !needs_more && !has_step_or_check(why))
            .then(|| own.to_owned())
    })
}

/// Leaves out "Then I" and the like.
fn strip_opening(text: &str) -> String {
    let words = Words::new(text.trim());
    let mut at = 0;
    // In "First name is empty" and "That tab is shown", the word belongs to the subject.
    let is_subject = |end: usize| {
        words.len() > end + 1
            && matches!(&*words.lower[end - 1], "first" | "next" | "that")
            && !words.has_word(&[","])
            && !VERBS
                .iter()
                .chain(&["ARTICLE", "PERSON"])
                .any(|token| words.ends(token, end).next().is_some())
            && !matches!(&*words.lower[end], "it" | "there" | "no" | "only")
            && !words.lower[end].starts_with(is_quote)
            && words.text.starts_with(char::is_uppercase)
    };
    while let Some(end) =
        words.ends("OPENING", at).next().filter(|end| *end < words.len() && !is_subject(*end))
    {
        at = end + usize::from(matches!(&*words.lower[end], "," | "、"));
    }
    let acts = |end: &usize| {
        VERBS
            .iter()
            .chain(&[
                "BE", "MODAL", "DO_NOT", "ARRIVE", "STILL", "FILL", "SIGN_OUT", "REVEAL", "TURN",
            ])
            .any(|token| words.ends(token, *end).next().is_some())
            || words.lower.get(*end).is_some_and(|word| {
                pattern!("^(see|search|submit|leave|drag|close|answer|focus|do|resize|replace)")
                    .is_match(word)
            })
    };
    let at = words.ends("PERSON", at).find(acts).unwrap_or(at);
    words.slice(at.min(words.len())..words.len()).to_owned()
}

/// Puts the element of the last clause in place of "it".
fn with_pronouns(text: &str, last: &Read) -> String {
    // After an action, "It says" is about the page.
    let element =
        last.element.as_deref().filter(|_| last.is_check || !form!("it <words>").is_match(text));
    let Some(element) = element.filter(|element| !words::is("PERSON", element)) else {
        return text.to_owned();
    };
    if let Some(rest) = form!("CLICK its <words>").extract(text, "words") {
        return format!("click the {rest} in {element}");
    }
    let pronoun = pattern!(
        r"(?i)^(it)\b|^(?:click|click on|open|tick|untick|check|uncheck|clear|select|hover over) (it)$|\b(?:in|into|inside|on|to|under) (it|that row)$"
    );
    match pronoun.captures(text).and_then(|found| found.iter().skip(1).flatten().next()) {
        Some(found) => format!("{}{element}{}", &text[..found.start()], &text[found.end()..]),
        None => text.to_owned(),
    }
}
