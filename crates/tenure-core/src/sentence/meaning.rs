//! What each form of sentence means.

use std::time::Duration;

use regex::{Captures, Regex};

use super::element::{is_japanese, mention};
use super::forms::Form;
use super::quotes::{Quotes, is_quote};
use super::{Dialect, Said};
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Action, Answer, Check, Choice, Click, Gesture, Op, State, Tab, Target};
use crate::locator::mention::{Kind, Link, Mention, Name};
use crate::locator::{Match, Part, Pattern, RoleOption};
use crate::text::{self, js, pattern};

/// A sentence that fits a form.
pub struct Parts<'a> {
    pub regex: &'a Regex,
    pub found: Captures<'a>,
    pub quotes: &'a Quotes,
    pub dialect: &'a Dialect<'a>,
}

impl Parts<'_> {
    pub fn get(&self, name: &str) -> Option<&str> {
        let groups = self.regex.capture_names().flatten();
        let mut own =
            groups.filter(|group| group.rsplit_once('_').is_some_and(|(own, _)| own == name));
        own.find_map(|group| self.found.name(group)).map(|part| part.as_str())
    }

    fn is_negated(&self) -> bool {
        ["not", "never", "none"].iter().any(|name| self.get(name).is_some())
    }

    fn number(&self) -> Option<f64> {
        let word = self.get("n").or(self.get("w"))?.to_lowercase();
        let spelled =
            [&["no"][..], &["one", "once"], &["two", "twice"], &["three"], &["four"], &["five"]];
        let place = spelled.iter().position(|words| words.contains(&&*word));
        word.parse().ok().or(place.map(|place| place as f64))
    }

    fn tab(&self) -> Option<usize> {
        (self.number()? as usize).checked_sub(1)
    }

    /// "Enter something" names no value.
    fn value(&self) -> Option<String> {
        let given = self.get("v").or(self.get("w"))?;
        let is_vague = pattern!(
            r"(?i)^(it|some\w*|any\w*|text|values?|data|details|credentials|password|username|e-?mail|name)$|^(任意|適当|正しい|有効な|無効な|誤った|パスワード$|メールアドレス$)"
        );
        self.quotes.typed(given).filter(|_| !is_vague.is_match(given))
    }

    fn shown_value(&self) -> Option<String> {
        self.value().and(self.quotes.text(self.get("v").or(self.get("w"))?))
    }

    /// Where both are there, `u` holds `t`.
    fn mention(&self) -> Option<Mention> {
        let of =
            |words| mention(pattern!("^(?i)(in|within) ").replace(words, "").as_ref(), self.quotes);
        let (Some(inner), Some(outer)) = (self.get("t"), self.get("u")) else {
            return of(self.get("t").or(self.get("u"))?);
        };
        let (inner, outer) = (of(inner)?, of(outer)?);
        let words = format!("{} in {}", inner.words, outer.words);
        Some(Mention { links: [outer.links, inner.links].concat(), words })
    }

    fn on(&self, gesture: Gesture) -> Option<Action<Target>> {
        Some(Action::On(self.mention()?.into(), gesture))
    }

    fn click(&self, double: bool, button: Option<&str>) -> Option<Action<Target>> {
        let pixels = |name| self.get(name)?.parse().ok();
        let modifiers = self.get("held").into_iter().flat_map(|held| held.split('+')).map(key);
        self.on(Gesture::Click(Click {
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

    pub fn action(&self, form: Form) -> Option<Vec<Said>> {
        if self.get("why").is_some_and(has_more_to_say) {
            return None;
        }
        let only = |op: Op| Some(vec![Said::Op(op)]);
        let answer = |accept, text| only(Op::Answer(Answer { accept, text }));
        let action = match form {
            Form::Heading => return Some(Vec::new()),
            Form::Forbidden => return Some(vec![Said::Forbidden]),
            Form::Optional => return Some(vec![Said::Optional(self.mention()?.into())]),
            Form::Accept => return answer(true, None),
            Form::Dismiss => return answer(false, None),
            Form::Answer => return answer(true, self.value()),
            Form::Files => {
                let are_files =
                    self.list().iter().all(|name| pattern!(r"\.[a-zA-Z]\w{0,4}$").is_match(name));
                return only(Op::Choose(self.list())).filter(|_| are_files);
            }
            Form::Sleep => {
                let scale = if self.get("unit").is_some_and(|unit| unit.starts_with('m')) {
                    1e-3
                } else {
                    1.0
                };
                return only(Op::Sleep(
                    Duration::try_from_secs_f64(self.number().unwrap_or(0.0) * scale).ok()?,
                ));
            }
            Form::Search => {
                let field = if self.get("t").is_some() {
                    self.mention()?
                } else {
                    Mention::of(Kind::Search, None)
                };
                let gestures = [Gesture::Fill(self.value()?), Gesture::Press("Enter".to_owned())];
                return Some(
                    gestures
                        .map(|each| Said::Op(Op::Act(Action::On(field.clone().into(), each))))
                        .into(),
                );
            }
            // Playwright scrolls by itself, so all that is left is that it is there.
            Form::Scroll => {
                return only(Op::Expect(Check::of_mention(self.mention()?, State::Visible)));
            }
            Form::SignIn => {
                let verb = self.get("w")?;
                let (password, either) = if is_japanese(verb) {
                    ("パスワード", "^(ログイン|サインイン)(する)?$")
                } else {
                    ("Password", "^(sign|log) ?(in|on)$")
                };
                let user = self.get("t").map_or(Mention::of(Kind::Account, None), |name| {
                    Mention::of(Kind::Field, Some(name))
                });
                // People say "log in" whatever the button calls it.
                let mut button = Mention::of(Kind::Role("button".to_owned()), Some(verb));
                if !verb.to_lowercase().ends_with("up") {
                    let source = either.to_owned();
                    let either = Match::Pattern(Pattern { source, flags: "i".to_owned() });
                    button.links[0].name = Some(Name::Shown(either));
                }
                let steps = [
                    (user, Gesture::Fill(self.value()?)),
                    (
                        Mention::of(Kind::Field, Some(password)),
                        Gesture::Fill(self.quotes.typed(self.get("u")?)?),
                    ),
                    (button, Gesture::Click(Click::default())),
                ];
                return Some(
                    steps
                        .map(|(element, gesture)| {
                            Said::Op(Op::Act(Action::On(element.into(), gesture)))
                        })
                        .into(),
                );
            }
            Form::Labelled => self.on(Gesture::Fill(self.value()?))?,
            Form::Code => Action::Code(self.dialect.code?.to_owned()),
            Form::Script => self.on(Gesture::Evaluate(self.dialect.code?.to_owned()))?,
            Form::Open => Action::Goto(self.value().filter(|address| is_address(address))?),
            Form::Home => Action::Goto(url::HOME.to_owned()),
            Form::Back => Action::Back,
            Form::Forward => Action::Forward,
            Form::Reload => Action::Reload,
            Form::Resize => Action::Resize {
                width: self.number()? as u32,
                height: self.get("m")?.parse().ok()?,
            },
            Form::NewTab => Action::Tab(Tab::New),
            Form::SwitchTab => Action::Tab(Tab::Select(self.tab()?)),
            Form::CloseTab => Action::Tab(Tab::Close(self.tab())),
            Form::ReturnToTab => Action::Tab(Tab::Return(self.tab()?)),
            Form::Click => self.click(false, None)?,
            Form::DoubleClick => self.click(true, None)?,
            Form::RightClick => self.click(false, Some("right"))?,
            Form::MiddleClick => self.click(false, Some("middle"))?,
            Form::Hover => self.on(Gesture::Hover)?,
            Form::Focus => self.on(Gesture::Focus)?,
            Form::Drag => {
                let end = |name| mention(self.get(name)?, self.quotes).map(Target::from);
                Action::Drag(end("t")?, end("u")?)
            }
            Form::Upload => self.on(Gesture::Upload(self.list()))?,
            Form::Press => {
                let given = self.get("key")?;
                let chord = self.quotes.text(given)?;
                // `Press "Delete"` is a button.
                if given.starts_with(is_quote)
                    && !self.found[0].to_lowercase().contains(" key")
                    && !pattern!(r"(?i)^(enter|tab|escape)$|\w\+\w").is_match(&chord)
                {
                    return None;
                }
                let chord = chord.split('+').map(key).collect::<Option<Vec<_>>>()?.join("+");
                if self.get("t").is_some() {
                    self.on(Gesture::Press(chord))?
                } else {
                    Action::Press(chord)
                }
            }
            Form::Type if self.get("t").is_none() => Action::Type(self.value()?),
            Form::Type if self.dialect.is_graduated => self.on(Gesture::Type(self.value()?))?,
            Form::Keys => self.on(Gesture::Type(self.value()?))?,
            Form::Type | Form::Fill => self.on(Gesture::Fill(self.value()?))?,
            Form::Clear => self.on(Gesture::Fill(String::new()))?,
            Form::SelectNothing => self.on(Gesture::Select(Vec::new()))?,
            Form::Select => {
                let options =
                    if self.get("qs").is_some() { self.list() } else { vec![self.value()?] };
                self.on(Gesture::Select(options.into_iter().map(Choice::ValueOrLabel).collect()))?
            }
            Form::Choose => {
                let mut choice = self.mention()?;
                let subject = choice.links.last_mut()?;
                if subject.kind == Kind::Any || subject.kind == Kind::Role("option".to_owned()) {
                    subject.kind = Kind::Choice;
                }
                Action::On(choice.into(), Gesture::Click(Click::default()))
            }
            Form::Tick => self.on(Gesture::SetChecked(true))?,
            Form::Untick => self.on(Gesture::SetChecked(false))?,
            Form::Submit => {
                Action::On(Mention::of(Kind::Submit, None).into(), Gesture::Click(Click::default()))
            }
            _ => return None,
        };
        only(Op::Act(action))
    }

    pub fn check(&self, form: Form) -> Option<Said> {
        let negated = self.is_negated();
        let of = |check| Some(Said::Op(Op::Expect(check)));
        let about = |mention, state| of(Check::of_mention(self.within_panels(mention), state));
        let address = |url| of(Check::Url { url, negated });
        let given = || self.get("v").or(self.get("w"));
        let whole = || Some(super::element::exact(&self.quotes.sought(given()?)?));
        let shown = if negated { State::Hidden } else { State::Visible };
        let state = match form {
            Form::TitleContains
            | Form::UrlPath
            | Form::UrlContains
            | Form::UrlEnds
            | Form::UrlMatches
                if self.quotes.holds_a_secret(given()?) =>
            {
                return None;
            }
            Form::NoErrorAlert => return Some(Said::NoErrorAlert),
            Form::CheckCode => return of(Check::Code(self.dialect.code?.to_owned())),
            Form::Title if !negated => return of(Check::Title(whole()?)),
            Form::TitleContains if !negated => {
                return of(Check::Title(Match::Pattern(Pattern::new(js::regex_text(
                    &self.shown_value()?,
                )))));
            }
            Form::Selected => return self.selected(!negated).and_then(of),
            Form::Contains
                if !negated
                    && self.mention()?.subject().kind == Kind::Role("combobox".to_owned())
                    && !self.found[0].contains("contain") =>
            {
                State::Text(whole()?)
            }
            Form::Download if !negated => return of(Check::Download(whole()?)),
            Form::UrlPath => return address(UrlMatch::Path(self.shown_value()?)),
            Form::UrlContains => {
                return address(UrlMatch::Contains(url::relative(&self.shown_value()?)));
            }
            Form::UrlEnds => {
                return address(UrlMatch::Pattern(Pattern::new(
                    js::regex_text(&self.shown_value()?) + "$",
                )));
            }
            Form::UrlIs | Form::UrlMatches => {
                let text = self.shown_value()?;
                let pieces: Vec<String> =
                    url::relative(&text).split('…').map(js::regex_text).collect();
                if text.contains(['…', '*']) && self.quotes.holds_a_secret(given()?) {
                    return None;
                }
                return address(match self.quotes.pattern(given()?) {
                    Some(pattern) => UrlMatch::Pattern(pattern),
                    None if pieces.len() > 1 => {
                        UrlMatch::Pattern(Pattern::new(pieces.join(Pattern::GAP)))
                    }
                    None if form == Form::UrlMatches || text.contains('*') => {
                        UrlMatch::given(&text)
                    }
                    None => UrlMatch::Exact(url::relative(&url::with_scheme(
                        Some(&text).filter(|text| is_address(text))?,
                    ))),
                });
            }
            Form::PageShows => return about(self.text_in(None)?, shown),
            Form::Contains if negated => {
                return about(self.text_in(self.mention())?, shown);
            }
            Form::Count
                if !negated && self.get("w").is_none() && !self.found[0].contains(" time") =>
            {
                return about(self.members()?, State::Count(self.number()? as usize));
            }
            Form::Visible => shown,
            Form::Checked => State::Checked(!negated),
            Form::Enabled => State::Enabled(!negated),
            Form::Disabled => State::Enabled(negated),
            _ if negated => return None,
            Form::Hidden => State::Hidden,
            Form::Unchecked => State::Checked(false),
            Form::Count => State::Count(self.number()? as usize),
            Form::Idle => State::Idle,
            Form::Empty => State::Value(String::new()),
            Form::Value => State::Value(self.value()?),
            Form::Reads => State::Text(whole()?),
            Form::Contains => match self.quotes.sought(
                given()
                    .filter(|word| word.contains(|c: char| is_quote(c) || c.is_ascii_digit()))?,
            )? {
                Match::Loose(part) => State::ContainsText(part),
                pattern => State::Text(pattern),
            },
            _ => return None,
        };
        // What the forms above have declined to say of the address is not said of an element.
        let is_the_address =
            |words| pattern!(r"(?i)^(the )?((current |page )?url|page title)$").is_match(words);
        let mut mention = self.mention().filter(|_| !self.get("t").is_some_and(is_the_address))?;
        // A page has many headings, and the sentence says that one of them reads so.
        if let (State::Text(whole), [only]) = (&state, &mut mention.links[..])
            && only.is_bare("heading")
            && !self.dialect.is_graduated
        {
            only.name = Some(Name::Shown(whole.clone()));
            return about(mention, State::Visible);
        }
        // A person's "list" may be a table, and nothing is ever in a list that is not there.
        if state == State::Hidden
            && mention.links.len() > 1
            && mention.links[0].is_bare("list")
            && !self.dialect.is_graduated
        {
            mention.links.remove(0);
        }
        // "The product is not shown" would hold whatever the page has.
        let is_guess = mention.subject().name.is_some()
            && !self.get("t").or(self.get("u"))?.contains(is_quote)
            && matches!(mention.subject().kind, Kind::Any | Kind::Message | Kind::Text);
        let is_about_presence = matches!(state, State::Visible | State::Hidden | State::Count(_));
        // "Emma is in the table" has a proper name and a place, and fails if it is misread.
        let is_placed_name = state == State::Visible
            && mention.links.len() > 1
            && self.get("t").is_some_and(|name| pattern!(r"^(\p{Lu}\w+ ?)+$").is_match(name));
        about(mention, state).filter(|_| is_placed_name || !(is_guess && is_about_presence))
    }

    /// What a person sees "in a tab" is in its panel.
    fn within_panels(&self, mut mention: Mention) -> Mention {
        let scopes = mention.links.iter_mut().rev().skip(1).filter(|_| !self.dialect.is_graduated);
        for link in scopes.filter(|link| link.kind == Kind::Role("tab".to_owned())) {
            link.kind = Kind::Role("tabpanel".to_owned());
        }
        mention
    }

    fn text_in(&self, scope: Option<Mention>) -> Option<Mention> {
        let mut text = mention(self.get("v")?, self.quotes)?;
        text.links[0].kind = Kind::Text;
        let is_open = self.get("t").is_some() && !scope.as_ref()?.is_literal();
        text.links.splice(0..0, scope.into_iter().flat_map(|scope| scope.links));
        (!is_open).then_some(text)
    }

    fn selected(&self, is_so: bool) -> Option<Check<Target>> {
        let mention = self.mention()?;
        if !matches!(&mention.subject().kind, Kind::Role(role) if role == "tab") {
            return Some(Check::of_mention(mention, State::Checked(is_so)))
                .filter(|_| !self.found[0].ends_with("active"));
        }
        let mut locator = mention.locator();
        if let Some(Part::Role { options, .. }) =
            locator.0.iter_mut().rfind(|part| !part.is_filter())
        {
            options.push(RoleOption::State("selected".to_owned(), is_so));
        }
        // Its words alone would find the tab in either state.
        Some(Check::That(locator.into(), State::Visible))
    }

    /// "The table has 3 rows" does not count its header.
    fn members(&self) -> Option<Mention> {
        let noun = self.get("t")?;
        if pattern!("(表|テーブル|一覧)$").is_match(noun) {
            let rows = mention("行", self.quotes)?.links.into_iter().map(with_cells);
            let table = mention(&noun.replace("の表", "表").replace("一覧", "表"), self.quotes)?;
            return Some(Mention { links: table.links.into_iter().chain(rows).collect(), ..table });
        }
        let mut members = mention(noun.strip_suffix('s').unwrap_or(noun), self.quotes)?;
        members.links = members.links.into_iter().map(with_cells).collect();
        if let Some(holder) =
            self.get("u").filter(|words| !pattern!("(?i)^(the )?page$").is_match(words))
        {
            members
                .links
                .splice(0..0, mention(holder, self.quotes).filter(Mention::is_literal)?.links);
        }
        Some(members)
    }
    /// What "Wait for …" waits for, where that is not a whole check.
    pub fn awaited(&self) -> Option<Said> {
        let words = self.get("w")?;
        let name = self.quotes.text(pattern!("(?i)^the wait ").replace(words, "").as_ref());
        if let Some(code) = name.and_then(|name| self.dialect.waits.code(&name)) {
            return Some(Said::Op(Op::Await(Check::Code(code))));
        }
        let mention = mention(words, self.quotes)
            .filter(|each| each.is_literal() || words.contains(is_quote))?;
        Some(Said::Op(Op::Expect(Check::of_mention(mention, State::Visible))))
    }
}

/// Words that only explain are passed over, so they must not hold a step or a check of their own.
pub fn has_more_to_say(words: &str) -> bool {
    pattern!(
        r"(?i)(\band\b|\bthen\b|[,;]).*[\x{F0000}-\x{F00FF}]|\b(verify|see|check|expect|ensure|assert|should|must|make sure|is|are)\b"
    )
    .is_match(words)
}

fn with_cells(mut link: Link) -> Link {
    let cells = Part::Has { inner: Part::role("cell", None).into(), negated: false };
    link.filters.extend((link.kind == Kind::Role("row".to_owned())).then_some(cells));
    link
}

fn is_address(text: &str) -> bool {
    pattern!(r"^(https?://|\.?/|[?#]|localhost|127\.0\.0\.1|<secret>)|^[\w./-]+\.(html?|php)\b")
        .is_match(text)
}

/// A key by Playwright's name for it.
fn key(word: &str) -> Option<String> {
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
