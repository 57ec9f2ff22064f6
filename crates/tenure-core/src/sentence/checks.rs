//! Turns a clause that matches a check's form into checks. Words that would give a check that
//! cannot fail give none.

use super::Clause;
use super::actions::is_url;
use super::element::{is_whole_page, to_exact};
use super::form::{Parts, form};
use super::grammar::Claim;
use super::quotes::is_quote;
use super::values::{Reader, number, split_list};
use super::words::{self, Words};
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Check, Comparison, Condition, Op, PageCheck, State, Target};
use crate::locator::{JsRegex, LocatorPart, RoleOption, TextMatch};
use crate::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::text::{js, pattern};

pub(super) fn expect(check: Check<Target>) -> Clause {
    Clause::Op(Op::Expect(check))
}

pub(super) fn is_negated(parts: &Parts) -> bool {
    ["NOT", "BE_NOT", "DO_NOT", "INAI"].iter().any(|token| parts.has(token))
}

pub(super) fn comparison(parts: &Parts) -> Comparison {
    use Comparison::*;
    let all = [("AT_LEAST", AtLeast), ("AT_MOST", AtMost), ("MORE", More), ("FEWER", Fewer)];
    all.into_iter().find(|each| parts.has(each.0)).map_or(Equal, |each| each.1)
}

fn given<'a>(parts: &Parts<'a>) -> Option<&'a str> {
    ["url", "text", "value", "word"].iter().find_map(|slot| parts.get(slot))
}

impl Reader<'_> {
    pub(super) fn to_check(&self, claim: Claim, parts: &Parts) -> Option<Vec<Clause>> {
        let negated = is_negated(parts);
        if let Some(check) = self.page_check(claim, parts, negated) {
            return Some(vec![check]);
        }
        if matches!(
            claim,
            Claim::Count | Claim::Position | Claim::Only | Claim::Order | Claim::Options
        ) {
            return self.list_check(claim, parts, negated);
        }
        // "A and B are shown" is a check of each.
        let subject = parts.get("element")?;
        let each = |words: &str| self.element_check(claim, words, parts, negated);
        let subjects = split_list(subject.strip_prefix("both ").unwrap_or(subject));
        // In "A, and B is shown", the comma ends an earlier clause.
        let is_list = subjects.len() > 1 + usize::from(subject.contains(", and "))
            && (negated || !subject.contains(" or "));
        each(subject).or_else(|| {
            Some(
                subjects
                    .into_iter()
                    .map(each)
                    .collect::<Option<Vec<_>>>()
                    .filter(|_| is_list)?
                    .concat(),
            )
        })
    }

    fn page_check(&self, claim: Claim, parts: &Parts, negated: bool) -> Option<Clause> {
        // A test reads a secret from its variable, so it cannot be part of a pattern.
        let public = || {
            self.quotes
                .text(self.shown(given(parts)?)?)
                .filter(|_| !given(parts).is_some_and(|it| self.quotes.contains_secret(it)))
        };
        let whole = || Some(to_exact(&self.quotes.text_match(given(parts)?)?));
        let address = |url| Check::Url { url, negated };
        Some(expect(match claim {
            Claim::UrlPath => address(UrlMatch::Path(public()?)),
            Claim::UrlContains => address(UrlMatch::Contains(url::relative(&public()?))),
            Claim::UrlEnds => {
                address(UrlMatch::Pattern(JsRegex::new(js::escape_regex(&public()?) + "$")))
            }
            Claim::UrlMatches => address(public().and(self.address(given(parts)?, true))?),
            Claim::UrlIs
                if parts.get("words").is_some_and(|words| {
                    words.contains(is_quote) || Words::new(words).contains("AND")
                }) =>
            {
                return None;
            }
            Claim::UrlIs => address(self.address(given(parts)?, false)?),
            Claim::NoErrorAlert => return Some(Clause::NoErrorAlert),
            Claim::SamePage if parts.words.has_word(&["change"]) || !negated => {
                Check::Page(PageCheck::Same)
            }
            _ if negated => return None,
            Claim::NoConsoleErrors => Check::Page(PageCheck::NoConsoleErrors),
            Claim::Code => Check::Code(self.context.code?.to_owned()),
            Claim::Title => Check::Title(whole()?),
            Claim::TitleContains => {
                Check::Title(TextMatch::Pattern(JsRegex::new(js::escape_regex(&public()?))))
            }
            Claim::Download => Check::Download(whole()?),
            Claim::Response => {
                let method = parts
                    .get("word")
                    .filter(|word| !matches!(*word, "request" | "call" | "API"))
                    .map(str::to_uppercase);
                method
                    .as_ref()
                    .is_none_or(|it| matches!(&**it, "GET" | "POST" | "PUT" | "PATCH" | "DELETE"))
                    .then_some(())?;
                let status = parts
                    .get("number")?
                    .parse()
                    .ok()
                    .filter(|status| (100..600).contains(status))?;
                Check::Page(PageCheck::Response { method, path: url::relative(&public()?), status })
            }
            Claim::Page if matches!(&*parts.words.lower[0], "navigate" | "go" | "return") => {
                return None;
            }
            Claim::Page => {
                let name = parts.get("words")?;
                let name = name.trim_end_matches(" form").trim_end_matches(" list");
                let words = Words::new(name);
                let is_plain = words.len() <= 3
                    && words
                        .lower
                        .iter()
                        .all(|word| word.chars().all(|c| c.is_alphanumeric() || c == '-'))
                    && !["VAGUE", "RELATIVE", "ARTICLE", "PAGE", "AND", "LOOK", "FINITE"]
                        .iter()
                        .any(|token| words.contains(token))
                    && !words.has_word(&["or"]);
                (is_plain || name.chars().all(is_quote)).then_some(())?;
                Check::Page(PageCheck::Named(self.quotes.text(name)?))
            }
            _ => return None,
        }))
    }

    fn address(&self, given: &str, is_pattern: bool) -> Option<UrlMatch> {
        let text = self.quotes.text(given)?;
        let gaps = pattern!(r"\{[\w-]+\}|<[\w-]+>$").replace_all(&text, "…");
        let gaps = if text.contains("<secret>") { &text } else { &*gaps };
        let pieces: Vec<String> = url::relative(gaps).split('…').map(js::escape_regex).collect();
        if text.contains(['…', '*']) && self.quotes.contains_secret(given) {
            return None;
        }
        Some(match self.quotes.pattern(given) {
            Some(pattern) => UrlMatch::Pattern(pattern),
            None if pieces.len() > 1 => UrlMatch::Pattern(JsRegex::new(pieces.join(JsRegex::GAP))),
            None if is_pattern || text.contains('*') => UrlMatch::try_parse(&text).ok()?,
            None => UrlMatch::Exact(url::relative(&url::with_scheme(
                Some(&text).filter(|text| is_url(text))?,
            ))),
        })
    }

    fn element_check(
        &self,
        claim: Claim,
        subject: &str,
        parts: &Parts,
        negated: bool,
    ) -> Option<Vec<Clause>> {
        let shown = || self.shown(given(parts)?);
        let state = match claim {
            Claim::Visible => {
                let state = if negated { State::Hidden } else { State::Visible };
                let own = self.presence(subject, parts.get("scope"), state);
                let Some(things) = parts.get("things").filter(|_| !negated) else {
                    return Some(vec![own?]).filter(|_| !parts.has("things"));
                };
                // What it shows is the check, and is inside it.
                let is_text = subject.contains(is_quote) || self.new_record(subject).is_some();
                let holder = match parts.get("scope") {
                    Some(scope) if !is_text && !self.is_message_or_page(subject) => {
                        format!("{subject} in {scope}")
                    }
                    _ => subject.to_owned(),
                };
                return Some(
                    [Vec::from_iter(own.filter(|_| is_text)), self.shows(&holder, things, false)?]
                        .concat(),
                );
            }
            Claim::Shows
                if !negated
                    && self
                        .mention(subject)
                        .is_some_and(|it| it.subject().role() == Some("combobox"))
                    && !parts.words.has_word(&["contain", "contains"])
                    && parts.get("things").is_some_and(|it| it.chars().all(is_quote)) =>
            {
                State::Text(to_exact(&self.quotes.text_match(parts.get("things")?)?))
            }
            Claim::Shows => {
                return self.shows(subject, parts.get("things").or(parts.get("text"))?, negated);
            }
            Claim::Says => {
                let is_prose = |it: &&str| {
                    it.starts_with(char::is_lowercase)
                        && it.split(' ').count() > 3
                        && !Words::new(it).has_word(&[",", "and", "or", "with"])
                        && !negated
                };
                let said =
                    parts.get("words").filter(|it| is_prose(it) && self.mention(it).is_none())?;
                // The page may use any kind of quotation mark.
                let piece = |c: char| {
                    if is_quote(c) {
                        Some(format!(
                            r"\W?{}\W?",
                            js::escape_regex(&self.quotes.text(&c.to_string())?)
                        ))
                    } else {
                        Some(js::escape_regex(&c.to_string()))
                    }
                };
                let source =
                    said.chars().map(piece).collect::<Option<String>>()?.replace(' ', r"\s+");
                let mut text =
                    ElementMention::new(MentionKind::Text, Some(&self.quotes.restore(said)));
                text.segments[0].name = Some(MentionName::Visible(TextMatch::Pattern(JsRegex {
                    source,
                    flags: "i".to_owned(),
                })));
                let has_secret =
                    said.matches(is_quote).any(|quote| self.quotes.contains_secret(quote));
                let text = self
                    .within(text, Some(subject).filter(|it| !self.is_message_or_page(it)))
                    .filter(|_| !has_secret)?;
                return Some(vec![self.about(text, State::Visible)]);
            }
            Claim::Absent => {
                let is_text = subject.contains(is_quote)
                    || self.is_proper_name(subject)
                    || self.quotes.skeleton.contains(&format!(", {subject} "));
                return self
                    .shows_one(None, subject, negated)
                    .filter(|_| is_text && (negated || parts.has("STILL")))
                    .map(|check| vec![check]);
            }
            Claim::Selected => {
                return self.selected(subject, parts, !negated).map(|check| vec![expect(check)]);
            }
            Claim::Checked => State::Checked(!negated),
            Claim::Enabled => State::Enabled(!negated),
            Claim::Disabled => State::Enabled(negated),
            Claim::Valid | Claim::Invalid => State::Is(if negated == (claim == Claim::Valid) {
                Condition::Invalid
            } else {
                Condition::Valid
            }),
            Claim::Empty if negated => State::Is(Condition::Filled),
            _ if negated => return None,
            Claim::Hidden => {
                return self
                    .presence(subject, parts.get("scope"), State::Hidden)
                    .map(|check| vec![check]);
            }
            Claim::Times => {
                let state = State::count(comparison(parts), number(parts.get("number")?)? as usize);
                return self.presence(subject, None, state).map(|check| vec![check]);
            }
            Claim::Unchecked => State::Checked(false),
            Claim::Idle => State::Idle,
            Claim::Focused => State::Is(Condition::Focused),
            Claim::Required => State::Is(Condition::Required),
            Claim::ReadOnly => State::Is(Condition::ReadOnly),
            Claim::Empty if form!("[the] [<word>] (list | table | results)").is_match(subject) => {
                return self.no_records(subject);
            }
            Claim::Empty => State::Value(String::new()),
            Claim::Value => State::Value(self.input(given(parts)?)?),
            Claim::Compare => State::Number {
                comparison: comparison(parts),
                operand: self.operand(given(parts)?)?,
                offset: 0.0,
            },
            Claim::Changes => {
                let sign = if parts.words.has_word(&["down", "decrease", "decreases", "decreased"])
                {
                    -1.0
                } else {
                    1.0
                };
                State::Number {
                    comparison: Comparison::Equal,
                    operand: self.operand(given(parts)?)?,
                    offset: sign * number(parts.get("number")?)?,
                }
            }
            Claim::Reads | Claim::Is if let Some(date) = self.date(given(parts)?) => {
                State::Text(TextMatch::Exact(date))
            }
            // "The page is slow" gives no value.
            Claim::Is => {
                let is_figure = |it: &str| {
                    !it.contains(' ')
                        && it.starts_with(|c: char| {
                            is_quote(c) || c.is_ascii_digit() || "$€£¥".contains(c)
                        })
                };
                let is_name = |it: &str| {
                    self.is_proper_name(it) && it.contains(char::is_lowercase) && !it.contains('/')
                };
                return self
                    .element_check(Claim::Reads, subject, parts, false)
                    .filter(|_| given(parts).is_some_and(|it| is_figure(it) || is_name(it)));
            }
            Claim::Reads
                if self.is_message_or_page(subject)
                    || split_list(shown()?).len() > 1 && !parts.has("word") =>
            {
                return self.shows(subject, shown()?, false);
            }
            Claim::Reads => State::Text(to_exact(&self.quotes.text_match(shown()?)?)),
            _ => return None,
        };
        let mut element = self.subject(subject)?;
        // A page has many headings, so check that one with this text is visible.
        if let (State::Text(whole), [only]) = (&state, &mut element.segments[..])
            && only.is_only_role("heading")
            && !self.context.is_graduated
        {
            only.name = Some(MentionName::Visible(whole.clone()));
            return Some(vec![self.about(element, State::Visible)]);
        }
        Some(vec![self.about(element, state)])
    }

    /// A number, or the placeholder of a remembered one.
    fn operand(&self, given: &str) -> Option<String> {
        let text = self.quotes.input_text(given)?;
        let digits = text.trim_matches(['$', '€', '£', '¥', '%']).replace(',', "");
        if text.starts_with("<secret>") {
            Some(text)
        } else {
            number(&digits).filter(|it| it.is_finite()).map(|it| it.to_string())
        }
    }

    /// A check of the address or the title that was rejected must not become one of an element.
    pub(super) fn subject(&self, given: &str) -> Option<ElementMention> {
        let is_of_page =
            form!("{address} | {title} | PERSON | there").is_match(given) || is_whole_page(given);
        self.new_record(given).or_else(|| self.mention(given).filter(|_| !is_of_page))
    }

    /// "The new milestone" is the text that the scenario typed as its name.
    pub(super) fn new_record(&self, given: &str) -> Option<ElementMention> {
        let noun = form!("(the (new | newly created | created) | your) <word> | the <word> (you | i | we) (typed | entered)").extract(given, "word")?;
        let typed = self.context.fields.iter().rfind(|(field, value)| {
            crate::text::contains_word(&field.to_lowercase(), &noun) && !value.contains("<secret>")
        });
        if let Some((_, value)) = typed {
            return Some(ElementMention::new(MentionKind::Text, Some(value)));
        }
        given.starts_with("the ").then_some(())?;
        let is_thing = self.mention(&noun).is_some_and(|it| {
            it.subject().kind == MentionKind::Any || it.subject().is_item() || noun == "label"
        });
        Some(ElementMention::new(MentionKind::Text, Some(self.context.record_name?)))
            .filter(|_| is_thing && !noun.contains(is_quote))
    }

    pub(super) fn is_message_or_page(&self, given: &str) -> bool {
        let is_message = |it: &MentionSegment| {
            it.name.is_none()
                && (it.kind == MentionKind::Message
                    || it.description.last().is_some_and(|noun| noun == "banner"))
        };
        // "A bar" is whatever has appeared.
        let is_new_thing = form!("(a | an) <word> [<word>]").is_match(given)
            && self.mention(given).is_none()
            && !given.contains(is_quote);
        is_whole_page(given)
            || is_new_thing
            || words::is("PERSON", given)
            || self
                .mention(given)
                .is_some_and(|it| it.segments.len() == 1 && is_message(it.subject()))
    }

    /// In a hand-written spec, "in a tab" means in that tab's panel.
    pub(super) fn about(&self, mut element: ElementMention, state: State) -> Clause {
        let scopes =
            element.segments.iter_mut().rev().skip(1).filter(|_| !self.context.is_graduated);
        for segment in scopes.filter(|segment| segment.kind == MentionKind::Role("tab".to_owned()))
        {
            segment.kind = MentionKind::Role("tabpanel".to_owned());
        }
        expect(Check::from_mention(element, state))
    }

    fn selected(&self, subject: &str, parts: &Parts, is_so: bool) -> Option<Check<Target>> {
        let element = self.subject(subject)?;
        if element.subject().kind != MentionKind::Role("tab".to_owned()) {
            return Some(Check::from_mention(element, State::Checked(is_so)))
                .filter(|_| !parts.words.has_word(&["active"]));
        }
        let mut locator = element.to_locator();
        if let Some(LocatorPart::Role { options, .. }) =
            locator.0.iter_mut().rfind(|part| !part.is_filter())
        {
            options.push(RoleOption::State("selected".to_owned(), is_so));
        }
        // Use the locator, since the mention would match the tab whether selected or not.
        Some(Check::That(locator.into(), State::Visible))
    }
}
