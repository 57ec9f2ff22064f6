//! Converts a matched sentence form to actions and checks.

use std::time::Duration;

use regex::{Captures, Regex};

use super::element::{is_japanese, parse_mention};
use super::forms::SentenceForm;
use super::quotes::{Quotes, is_quote};
use super::{Clause, SentenceContext};
use crate::flow::url::{self, UrlMatch};
use crate::flow::{
    Action, Check, Click, DialogAnswer, ElementAction, Op, OptionChoice, State, TabAction, Target,
};
use crate::locator::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::locator::{JsRegex, LocatorPart, RoleOption, TextMatch};
use crate::text::{self, js, pattern};

/// The captured parts of a sentence that matches a form.
pub struct FormMatch<'a> {
    pub regex: &'a Regex,
    pub captures: Captures<'a>,
    pub quotes: &'a Quotes,
    pub dialect: &'a SentenceContext<'a>,
}

impl FormMatch<'_> {
    pub fn get(&self, name: &str) -> Option<&str> {
        let groups = self.regex.capture_names().flatten();
        let mut own =
            groups.filter(|group| group.rsplit_once('_').is_some_and(|(own, _)| own == name));
        own.find_map(|group| self.captures.name(group)).map(|part| part.as_str())
    }

    fn is_negated(&self) -> bool {
        ["not", "never", "none"].iter().any(|name| self.get(name).is_some())
    }

    fn number(&self) -> Option<f64> {
        let word = self.get("n").or(self.get("w"))?.to_lowercase();
        let ordinals =
            [&["no"][..], &["one", "once"], &["two", "twice"], &["three"], &["four"], &["five"]];
        let place = ordinals.iter().position(|words| words.contains(&&*word));
        word.parse().ok().or(place.map(|place| place as f64))
    }

    fn tab_index(&self) -> Option<usize> {
        (self.number()? as usize).checked_sub(1)
    }

    /// `None` for a vague value, as in "Enter something".
    fn value(&self) -> Option<String> {
        let given = self.get("v").or(self.get("w"))?;
        let is_vague = pattern!(
            r"(?i)^(it|some\w*|any\w*|text|values?|data|details|credentials|password|username|e-?mail|name)$|^(任意|適当|正しい|有効な|無効な|誤った|パスワード$|メールアドレス$)"
        );
        self.quotes.input_text(given).filter(|_| !is_vague.is_match(given))
    }

    fn displayed_value(&self) -> Option<String> {
        self.value().and(self.quotes.text(self.get("v").or(self.get("w"))?))
    }

    /// The element that the sentence names. If both `t` and `u` matched, `t` is inside `u`.
    fn mention(&self) -> Option<ElementMention> {
        let of = |words| {
            parse_mention(pattern!("^(?i)(in|within) ").replace(words, "").as_ref(), self.quotes)
        };
        let (Some(inner), Some(outer)) = (self.get("t"), self.get("u")) else {
            return of(self.get("t").or(self.get("u"))?);
        };
        let (inner, outer) = (of(inner)?, of(outer)?);
        let words = format!("{} in {}", inner.words, outer.words);
        Some(ElementMention { segments: [outer.segments, inner.segments].concat(), words })
    }

    fn element_action(&self, gesture: ElementAction) -> Option<Action<Target>> {
        Some(Action::On(self.mention()?.into(), gesture))
    }

    fn click(&self, double: bool, button: Option<&str>) -> Option<Action<Target>> {
        let pixels = |name| self.get(name)?.parse().ok();
        let modifiers =
            self.get("held").into_iter().flat_map(|held| held.split('+')).map(normalize_key);
        self.element_action(ElementAction::Click(Click {
            double,
            button: button.map(str::to_owned),
            modifiers: modifiers.collect::<Option<_>>()?,
            position: pixels("x").zip(pixels("y")),
        }))
    }

    fn list(&self) -> Vec<String> {
        self.get("qs").map_or(Vec::from_iter(self.get("w").map(str::to_owned)), |list| {
            self.quotes.texts(list)
        })
    }

    pub fn to_action(&self, form: SentenceForm) -> Option<Vec<Clause>> {
        if self.get("why").is_some_and(contains_step_or_check) {
            return None;
        }
        let only = |op: Op| Some(vec![Clause::Op(op)]);
        let answer = |accept, text| only(Op::Answer(DialogAnswer { accept, text }));
        let action = match form {
            SentenceForm::Heading => return Some(Vec::new()),
            SentenceForm::Forbidden => return Some(vec![Clause::Forbidden]),
            SentenceForm::Optional => return Some(vec![Clause::Optional(self.mention()?.into())]),
            SentenceForm::Accept => return answer(true, None),
            SentenceForm::Dismiss => return answer(false, None),
            SentenceForm::Answer => return answer(true, self.value()),
            SentenceForm::Files => {
                let are_files =
                    self.list().iter().all(|name| pattern!(r"\.[a-zA-Z]\w{0,4}$").is_match(name));
                return only(Op::Choose(self.list())).filter(|_| are_files);
            }
            SentenceForm::Sleep => {
                let scale = if self.get("unit").is_some_and(|unit| unit.starts_with('m')) {
                    1e-3
                } else {
                    1.0
                };
                return only(Op::Sleep(
                    Duration::try_from_secs_f64(self.number().unwrap_or(0.0) * scale).ok()?,
                ));
            }
            SentenceForm::Search => {
                let field = if self.get("t").is_some() {
                    self.mention()?
                } else {
                    ElementMention::new(MentionKind::Search, None)
                };
                let gestures =
                    [ElementAction::Fill(self.value()?), ElementAction::Press("Enter".to_owned())];
                return Some(
                    gestures
                        .map(|each| Clause::Op(Op::Act(Action::On(field.clone().into(), each))))
                        .into(),
                );
            }
            // Playwright scrolls automatically, so only check that the element is visible.
            SentenceForm::Scroll => {
                return only(Op::Expect(Check::from_mention(self.mention()?, State::Visible)));
            }
            SentenceForm::SignIn => {
                let verb = self.get("w")?;
                let (password, either) = if is_japanese(verb) {
                    ("パスワード", "^(ログイン|サインイン)(する)?$")
                } else {
                    ("Password", "^(sign|log) ?(in|on)$")
                };
                let user =
                    self.get("t").map_or(ElementMention::new(MentionKind::Account, None), |name| {
                        ElementMention::new(MentionKind::Field, Some(name))
                    });
                // People say "log in" whatever the button calls it.
                let mut button =
                    ElementMention::new(MentionKind::Role("button".to_owned()), Some(verb));
                if !verb.to_lowercase().ends_with("up") {
                    let source = either.to_owned();
                    let either = TextMatch::Pattern(JsRegex { source, flags: "i".to_owned() });
                    button.segments[0].name = Some(MentionName::Visible(either));
                }
                let steps = [
                    (user, ElementAction::Fill(self.value()?)),
                    (
                        ElementMention::new(MentionKind::Field, Some(password)),
                        ElementAction::Fill(self.quotes.input_text(self.get("u")?)?),
                    ),
                    (button, ElementAction::Click(Click::default())),
                ];
                return Some(
                    steps
                        .map(|(element, gesture)| {
                            Clause::Op(Op::Act(Action::On(element.into(), gesture)))
                        })
                        .into(),
                );
            }
            SentenceForm::Labelled => self.element_action(ElementAction::Fill(self.value()?))?,
            SentenceForm::Code => Action::Code(self.dialect.code?.to_owned()),
            SentenceForm::Script => {
                self.element_action(ElementAction::Evaluate(self.dialect.code?.to_owned()))?
            }
            SentenceForm::Open => Action::Goto(self.value().filter(|address| is_url(address))?),
            SentenceForm::Home => Action::Goto(url::HOME.to_owned()),
            SentenceForm::Back => Action::Back,
            SentenceForm::Forward => Action::Forward,
            SentenceForm::Reload => Action::Reload,
            SentenceForm::Resize => Action::Resize {
                width: self.number()? as u32,
                height: self.get("m")?.parse().ok()?,
            },
            SentenceForm::NewTab => Action::Tab(TabAction::New),
            SentenceForm::SwitchTab => Action::Tab(TabAction::Select(self.tab_index()?)),
            SentenceForm::CloseTab => Action::Tab(TabAction::Close(self.tab_index())),
            SentenceForm::ReturnToTab => Action::Tab(TabAction::Return(self.tab_index()?)),
            SentenceForm::Click => self.click(false, None)?,
            SentenceForm::DoubleClick => self.click(true, None)?,
            SentenceForm::RightClick => self.click(false, Some("right"))?,
            SentenceForm::MiddleClick => self.click(false, Some("middle"))?,
            SentenceForm::Hover => self.element_action(ElementAction::Hover)?,
            SentenceForm::Focus => self.element_action(ElementAction::Focus)?,
            SentenceForm::Drag => {
                let end = |name| parse_mention(self.get(name)?, self.quotes).map(Target::from);
                Action::Drag(end("t")?, end("u")?)
            }
            SentenceForm::Upload => self.element_action(ElementAction::Upload(self.list()))?,
            SentenceForm::Press => {
                let given = self.get("key")?;
                let chord = self.quotes.text(given)?;
                // `Press "Delete"` is a button.
                if given.starts_with(is_quote)
                    && !self.captures[0].to_lowercase().contains(" key")
                    && !pattern!(r"(?i)^(enter|tab|escape)$|\w\+\w").is_match(&chord)
                {
                    return None;
                }
                let chord =
                    chord.split('+').map(normalize_key).collect::<Option<Vec<_>>>()?.join("+");
                if self.get("t").is_some() {
                    self.element_action(ElementAction::Press(chord))?
                } else {
                    Action::Press(chord)
                }
            }
            SentenceForm::Type if self.get("t").is_none() => Action::Type(self.value()?),
            SentenceForm::Type if self.dialect.is_graduated => {
                self.element_action(ElementAction::Type(self.value()?))?
            }
            SentenceForm::TypeSlowly => self.element_action(ElementAction::Type(self.value()?))?,
            SentenceForm::Type | SentenceForm::Fill => {
                self.element_action(ElementAction::Fill(self.value()?))?
            }
            SentenceForm::Clear => self.element_action(ElementAction::Fill(String::new()))?,
            SentenceForm::SelectNothing => {
                self.element_action(ElementAction::Select(Vec::new()))?
            }
            SentenceForm::Select => {
                let options =
                    if self.get("qs").is_some() { self.list() } else { vec![self.value()?] };
                self.element_action(ElementAction::Select(
                    options.into_iter().map(OptionChoice::ValueOrLabel).collect(),
                ))?
            }
            SentenceForm::Choose => {
                let mut choice = self.mention()?;
                let subject = choice.segments.last_mut()?;
                if subject.kind == MentionKind::Any
                    || subject.kind == MentionKind::Role("option".to_owned())
                {
                    subject.kind = MentionKind::Choice;
                }
                Action::On(choice.into(), ElementAction::Click(Click::default()))
            }
            SentenceForm::Check => self.element_action(ElementAction::SetChecked(true))?,
            SentenceForm::Uncheck => self.element_action(ElementAction::SetChecked(false))?,
            SentenceForm::Submit => Action::On(
                ElementMention::new(MentionKind::Submit, None).into(),
                ElementAction::Click(Click::default()),
            ),
            _ => return None,
        };
        only(Op::Act(action))
    }

    pub fn to_check(&self, form: SentenceForm) -> Option<Clause> {
        let negated = self.is_negated();
        let of = |check| Some(Clause::Op(Op::Expect(check)));
        let about =
            |reference, state| of(Check::from_mention(self.scope_to_tab_panels(reference), state));
        let address = |url| of(Check::Url { url, negated });
        let given = || self.get("v").or(self.get("w"));
        let whole = || Some(super::element::to_exact(&self.quotes.text_match(given()?)?));
        let shown = if negated { State::Hidden } else { State::Visible };
        let state = match form {
            SentenceForm::TitleContains
            | SentenceForm::UrlPath
            | SentenceForm::UrlContains
            | SentenceForm::UrlEnds
            | SentenceForm::UrlMatches
                if self.quotes.contains_secret(given()?) =>
            {
                return None;
            }
            SentenceForm::NoErrorAlert => return Some(Clause::NoErrorAlert),
            SentenceForm::CheckCode => return of(Check::Code(self.dialect.code?.to_owned())),
            SentenceForm::Title if !negated => return of(Check::Title(whole()?)),
            SentenceForm::TitleContains if !negated => {
                return of(Check::Title(TextMatch::Pattern(JsRegex::new(js::escape_regex(
                    &self.displayed_value()?,
                )))));
            }
            SentenceForm::Selected => return self.selected_check(!negated).and_then(of),
            SentenceForm::Contains
                if !negated
                    && self.mention()?.subject().kind
                        == MentionKind::Role("combobox".to_owned())
                    && !self.captures[0].contains("contain") =>
            {
                State::Text(whole()?)
            }
            SentenceForm::Download if !negated => return of(Check::Download(whole()?)),
            SentenceForm::UrlPath => return address(UrlMatch::Path(self.displayed_value()?)),
            SentenceForm::UrlContains => {
                return address(UrlMatch::Contains(url::relative(&self.displayed_value()?)));
            }
            SentenceForm::UrlEnds => {
                return address(UrlMatch::Pattern(JsRegex::new(
                    js::escape_regex(&self.displayed_value()?) + "$",
                )));
            }
            SentenceForm::UrlIs | SentenceForm::UrlMatches => {
                let text = self.displayed_value()?;
                let pieces: Vec<String> =
                    url::relative(&text).split('…').map(js::escape_regex).collect();
                if text.contains(['…', '*']) && self.quotes.contains_secret(given()?) {
                    return None;
                }
                return address(match self.quotes.pattern(given()?) {
                    Some(pattern) => UrlMatch::Pattern(pattern),
                    None if pieces.len() > 1 => {
                        UrlMatch::Pattern(JsRegex::new(pieces.join(JsRegex::GAP)))
                    }
                    None if form == SentenceForm::UrlMatches || text.contains('*') => {
                        UrlMatch::try_parse(&text).ok()?
                    }
                    None => UrlMatch::Exact(url::relative(&url::with_scheme(
                        Some(&text).filter(|text| is_url(text))?,
                    ))),
                });
            }
            SentenceForm::PageShows => return about(self.text_mention(None)?, shown),
            SentenceForm::Contains if negated => {
                return about(self.text_mention(self.mention())?, shown);
            }
            SentenceForm::Count
                if !negated && self.get("w").is_none() && !self.captures[0].contains(" time") =>
            {
                return about(self.counted_elements()?, State::Count(self.number()? as usize));
            }
            SentenceForm::Visible => shown,
            SentenceForm::Checked => State::Checked(!negated),
            SentenceForm::Enabled => State::Enabled(!negated),
            SentenceForm::Disabled => State::Enabled(negated),
            _ if negated => return None,
            SentenceForm::Hidden => State::Hidden,
            SentenceForm::Unchecked => State::Checked(false),
            SentenceForm::Count => State::Count(self.number()? as usize),
            SentenceForm::Idle => State::Idle,
            SentenceForm::Empty => State::Value(String::new()),
            SentenceForm::Value => State::Value(self.value()?),
            SentenceForm::HasText => State::Text(whole()?),
            SentenceForm::Contains => match self.quotes.text_match(
                given()
                    .filter(|word| word.contains(|c: char| is_quote(c) || c.is_ascii_digit()))?,
            )? {
                TextMatch::Loose(part) => State::ContainsText(part),
                pattern => State::Text(pattern),
            },
            _ => return None,
        };
        // A URL or title check that was rejected above must not be parsed as an element check.
        let is_the_address =
            |words| pattern!(r"(?i)^(the )?((current |page )?url|page title)$").is_match(words);
        let mut reference =
            self.mention().filter(|_| !self.get("t").is_some_and(is_the_address))?;
        // A page has many headings, so check that one with this text is visible.
        if let (State::Text(whole), [only]) = (&state, &mut reference.segments[..])
            && only.is_only_role("heading")
            && !self.dialect.is_graduated
        {
            only.name = Some(MentionName::Visible(whole.clone()));
            return about(reference, State::Visible);
        }
        // A "list" may really be a table, and an absence check in a missing list always passes.
        if state == State::Hidden
            && reference.segments.len() > 1
            && reference.segments[0].is_only_role("list")
            && !self.dialect.is_graduated
        {
            reference.segments.remove(0);
        }
        // Reject a guess such as "The product is not shown", which would pass on any page.
        let is_guess = reference.subject().name.is_some()
            && !self.get("t").or(self.get("u"))?.contains(is_quote)
            && matches!(
                reference.subject().kind,
                MentionKind::Any | MentionKind::Message | MentionKind::Text
            );
        let is_about_presence = matches!(state, State::Visible | State::Hidden | State::Count(_));
        // Allow "Emma is in the table": it has a proper name and a scope, and fails if misparsed.
        let is_placed_name = state == State::Visible
            && reference.segments.len() > 1
            && self.get("t").is_some_and(|name| pattern!(r"^(\p{Lu}\w+ ?)+$").is_match(name));
        about(reference, state).filter(|_| is_placed_name || !(is_guess && is_about_presence))
    }

    /// In a hand-written spec, "in a tab" means in that tab's panel.
    fn scope_to_tab_panels(&self, mut reference: ElementMention) -> ElementMention {
        let scopes =
            reference.segments.iter_mut().rev().skip(1).filter(|_| !self.dialect.is_graduated);
        for segment in scopes.filter(|segment| segment.kind == MentionKind::Role("tab".to_owned()))
        {
            segment.kind = MentionKind::Role("tabpanel".to_owned());
        }
        reference
    }

    fn text_mention(&self, scope: Option<ElementMention>) -> Option<ElementMention> {
        let mut text = parse_mention(self.get("v")?, self.quotes)?;
        text.segments[0].kind = MentionKind::Text;
        let is_open = self.get("t").is_some() && !scope.as_ref()?.is_literal();
        text.segments.splice(0..0, scope.into_iter().flat_map(|scope| scope.segments));
        (!is_open).then_some(text)
    }

    fn selected_check(&self, is_so: bool) -> Option<Check<Target>> {
        let reference = self.mention()?;
        if !matches!(&reference.subject().kind, MentionKind::Role(role) if role == "tab") {
            return Some(Check::from_mention(reference, State::Checked(is_so)))
                .filter(|_| !self.captures[0].ends_with("active"));
        }
        let mut locator = reference.to_locator();
        if let Some(LocatorPart::Role { options, .. }) =
            locator.0.iter_mut().rfind(|part| !part.is_filter())
        {
            options.push(RoleOption::State("selected".to_owned(), is_so));
        }
        // Use the locator, since the mention would match the tab whether selected or not.
        Some(Check::That(locator.into(), State::Visible))
    }

    /// The elements that a count refers to. "The table has 3 rows" excludes the header row.
    fn counted_elements(&self) -> Option<ElementMention> {
        let noun = self.get("t")?;
        if pattern!("(表|テーブル|一覧)$").is_match(noun) {
            let rows =
                parse_mention("行", self.quotes)?.segments.into_iter().map(exclude_header_rows);
            let table =
                parse_mention(&noun.replace("の表", "表").replace("一覧", "表"), self.quotes)?;
            return Some(ElementMention {
                segments: table.segments.into_iter().chain(rows).collect(),
                ..table
            });
        }
        let mut members = parse_mention(noun.strip_suffix('s').unwrap_or(noun), self.quotes)?;
        members.segments = members.segments.into_iter().map(exclude_header_rows).collect();
        if let Some(holder) =
            self.get("u").filter(|words| !pattern!("(?i)^(the )?page$").is_match(words))
        {
            members.segments.splice(
                0..0,
                parse_mention(holder, self.quotes).filter(ElementMention::is_literal)?.segments,
            );
        }
        Some(members)
    }
    /// Parses the object of "Wait for …" when it is a named wait or an element, not a full check.
    pub fn to_wait(&self) -> Option<Clause> {
        let words = self.get("w")?;
        let name = self.quotes.text(pattern!("(?i)^the wait ").replace(words, "").as_ref());
        if let Some(code) = name.and_then(|name| self.dialect.waits.code(&name)) {
            return Some(Clause::Op(Op::Await(Check::Code(code))));
        }
        let reference = parse_mention(words, self.quotes)
            .filter(|each| each.is_literal() || words.contains(is_quote))?;
        Some(Clause::Op(Op::Expect(Check::from_mention(reference, State::Visible))))
    }
}

/// Explanatory words are ignored, so they must not contain a step or a check.
pub fn contains_step_or_check(words: &str) -> bool {
    pattern!(
        r"(?i)(\band\b|\bthen\b|[,;]).*[\x{F0000}-\x{F00FF}]|\b(verify|see|check|expect|ensure|assert|should|must|make sure|is|are)\b"
    )
    .is_match(words)
}

fn exclude_header_rows(mut segment: MentionSegment) -> MentionSegment {
    let cells = LocatorPart::Has { inner: LocatorPart::role("cell", None).into(), negated: false };
    segment.filters.extend((segment.kind == MentionKind::Role("row".to_owned())).then_some(cells));
    segment
}

fn is_url(text: &str) -> bool {
    pattern!(r"^(https?://|\.?/|[?#]|localhost|127\.0\.0\.1|<secret>)|^[\w./-]+\.(html?|php)\b")
        .is_match(text)
}

/// Playwright's name for a key.
fn normalize_key(word: &str) -> Option<String> {
    const NAMES: &str = "Enter Tab Escape Space Backspace Delete Insert Home End PageUp PageDown ArrowUp \
        ArrowDown ArrowLeft ArrowRight Shift Control Alt Meta ControlOrMeta";
    let known = NAMES.split(' ').find(|name| name.eq_ignore_ascii_case(word));
    let everyday = match &*word.to_lowercase() {
        "return" | "エンター" => Some("Enter"),
        "esc" => Some("Escape"),
        "ctrl" => Some("Control"),
        "cmd" => Some("Meta"),
        _ => None,
    };
    let is_own = pattern!(r"^(.|F\d\d?|Key[A-Z]|Digit\d)$").is_match(word);
    known.or(everyday).or(is_own.then_some(word)).map(text::normalize)
}
