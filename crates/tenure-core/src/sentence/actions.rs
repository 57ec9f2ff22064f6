//! Turns a clause that matches an action's form into steps.

use std::time::Duration;

use super::Clause;
use super::element::ordinal;
use super::form::{Parts, form};
use super::grammar::Verb;
use super::quotes::is_quote;
use super::values::{Generated, Reader, number};
use super::words::{self, Words, is_japanese};
use crate::dom::roles;
use crate::flow::{
    Action, Check, Click, DialogAnswer, ElementAction, Op, OptionChoice, Parameter,
    ParameterSource, State, TabAction, Target, url,
};
use crate::locator::{JsRegex, TextMatch};
use crate::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::secrets;
use crate::text::{self, pattern};

pub(super) fn act(element: ElementMention, gesture: ElementAction) -> Clause {
    Clause::Op(Op::Act(Action::On(element.into(), gesture)))
}

pub(super) fn click(element: ElementMention) -> Clause {
    act(element, ElementAction::Click(Click::default()))
}

impl Reader<'_> {
    /// The clause's element, inside its scope if it has one.
    pub(super) fn element(&self, parts: &Parts) -> Option<ElementMention> {
        self.within(self.mention(parts.get("element")?)?, parts.get("scope"))
    }

    pub(super) fn within(
        &self,
        inner: ElementMention,
        scope: Option<&str>,
    ) -> Option<ElementMention> {
        let Some(scope) = scope.filter(|scope| !super::element::is_whole_page(scope)) else {
            return Some(inner);
        };
        let mut outer = self.mention(scope)?;
        let is_near = words::groups("NEAR")
            .iter()
            .flatten()
            .any(|near| self.quotes.skeleton.contains(&format!("{near} {scope}")));
        outer.segments.last_mut()?.is_landmark = is_near;
        let words = format!("{} in {}", inner.words, outer.words);
        Some(ElementMention { segments: [outer.segments, inner.segments].concat(), words })
    }

    fn typed(&self, parts: &Parts) -> Option<String> {
        self.input(parts.get("value").or(parts.get("text")).or(parts.all("word").last())?)
    }

    fn listed(&self, parts: &Parts) -> Vec<String> {
        parts.get("texts").map_or(Vec::from_iter(parts.get("word").map(str::to_owned)), |list| {
            self.quotes.texts(list)
        })
    }

    pub(super) fn to_action(&self, verb: Verb, parts: &Parts) -> Option<Vec<Clause>> {
        if parts.get("purpose").is_some_and(super::clauses::has_step_or_check) {
            return None;
        }
        let only = |op: Op| Some(vec![Clause::Op(op)]);
        let on = |gesture| Some(Action::On(self.element(parts)?.into(), gesture));
        let answer = |accept, text| only(Op::Answer(DialogAnswer { accept, text }));
        let tab = || (number(parts.get("number")?)? as usize).checked_sub(1);
        let action = match verb {
            Verb::Nothing => return Some(Vec::new()),
            Verb::Forbidden => return Some(vec![Clause::Forbidden]),
            Verb::Optional => return Some(vec![Clause::Optional(self.element(parts)?.into())]),
            Verb::Accept => return answer(true, None),
            Verb::Dismiss => return answer(false, None),
            Verb::Answer => return answer(true, self.typed(parts)),
            Verb::Files => {
                let are_files = self
                    .listed(parts)
                    .iter()
                    .all(|name| pattern!(r"\.[a-zA-Z]\w{0,4}$").is_match(name));
                return only(Op::Choose(self.listed(parts))).filter(|_| are_files);
            }
            Verb::Sleep => return only(Op::Sleep(duration(parts.get("words")?)?)),
            Verb::Wait => return self.wait(parts.get("words")?),
            // Playwright scrolls by itself, so this only checks that the element is there.
            Verb::Find => {
                return self
                    .presence(parts.get("element")?, None, State::Visible)
                    .map(|check| vec![check]);
            }
            Verb::Remember => return self.remember(parts),
            Verb::Search => {
                let field = if parts.has("element") {
                    self.element(parts)?
                } else {
                    ElementMention::new(MentionKind::Search, None)
                };
                let gestures = [
                    ElementAction::Fill(self.typed(parts)?),
                    ElementAction::Press("Enter".to_owned()),
                ];
                return Some(gestures.map(|each| act(field.clone(), each)).into());
            }
            Verb::SignIn => return self.sign_in(parts),
            Verb::SignOut => {
                return Some(vec![click(any_of(
                    MentionKind::Any,
                    "sign out",
                    "(sign|log) ?(out|off)",
                ))]);
            }
            Verb::Code => Action::Code(self.context.code?.to_owned()),
            Verb::Script => on(ElementAction::Evaluate(self.context.code?.to_owned()))?,
            Verb::Open
                if parts.get("words").is_some_and(|words| {
                    words.contains(is_quote) || Words::new(words).contains("AND")
                }) =>
            {
                return None;
            }
            Verb::Open => Action::Goto(
                self.quotes.input_text(parts.get("url")?).filter(|address| is_url(address))?,
            ),
            Verb::Home => Action::Goto(url::HOME.to_owned()),
            Verb::Back => Action::Back,
            Verb::Forward => Action::Forward,
            Verb::Reload => Action::Reload,
            Verb::Resize => {
                let size = pattern!(r"^(\d+) ?(?:by|x|×) ?(\d+)$").captures(parts.get("words")?)?;
                Action::Resize { width: size[1].parse().ok()?, height: size[2].parse().ok()? }
            }
            Verb::NewTab => Action::Tab(TabAction::New),
            Verb::SwitchTab => Action::Tab(TabAction::Select(tab()?)),
            Verb::CloseTab => Action::Tab(TabAction::Close(tab())),
            Verb::ReturnToTab => Action::Tab(TabAction::Return(tab()?)),
            Verb::Click | Verb::DoubleClick | Verb::RightClick | Verb::MiddleClick => {
                on(ElementAction::Click(click_options(verb, parts)?))?
            }
            Verb::Reveal | Verb::Follow | Verb::Sort | Verb::Close | Verb::Choose => {
                return Some(vec![click(self.clicked(verb, parts)?)]);
            }
            Verb::Hover => on(ElementAction::Hover)?,
            Verb::Focus => {
                parts
                    .get("element")
                    .filter(|words| words.starts_with(is_quote) || words.starts_with("the "))?;
                on(ElementAction::Focus)?
            }
            Verb::Drag => {
                let mut ends =
                    parts.all("element").map(|words| self.mention(words).map(Target::from));
                Action::Drag(ends.next()??, ends.next()??)
            }
            Verb::Upload => on(ElementAction::Upload(self.listed(parts)))?,
            Verb::Press if parts.has("element") => on(ElementAction::Press(self.keys(parts)?))?,
            Verb::Press => Action::Press(self.keys(parts)?),
            Verb::Type if !parts.has("element") => Action::Type(
                self.typed(parts)
                    .filter(|_| self.unique(parts.get("value").unwrap_or_default()).is_none())?,
            ),
            Verb::Type if self.context.is_graduated => on(ElementAction::Type(self.typed(parts)?))?,
            Verb::TypeSlowly => on(ElementAction::Type(self.typed(parts)?))?,
            Verb::Type | Verb::Fill => return self.fill(parts).map(|clause| vec![clause]),
            Verb::Labelled => {
                let (label, value) = (parts.get("element")?, parts.get("value")?);
                let is_field = label.split(' ').count() <= 3
                    && !form!("(TYPE | ENTER) <word> <words>").is_match(label)
                    && !label.contains(|c: char| c.is_ascii_digit());
                let is_value = !value.contains(' ')
                    || self.is_proper_name(value)
                    || !label.contains([' '])
                        && !label.contains(is_quote)
                        && !value.contains(" - ");
                return self
                    .fill(parts)
                    .filter(|_| is_field && is_value)
                    .map(|clause| vec![clause]);
            }
            Verb::SelectNamed => {
                let field = self.element(parts).filter(|it| {
                    it.segments.len() == 1
                        && it.subject().kind == MentionKind::Any
                        && !it.words.contains([' ', '"'])
                })?;
                let option = parts.get("word").filter(|it| it.starts_with(is_quote))?;
                Action::On(
                    field.into(),
                    ElementAction::Select(vec![OptionChoice::ValueOrLabel(
                        self.quotes.text(option)?,
                    )]),
                )
            }
            Verb::Clear if parts.words.has_word(&["cache", "cookies", "storage", "history"]) => {
                return None;
            }
            Verb::Clear => {
                Action::On(self.field(parts)?.into(), ElementAction::Fill(String::new()))
            }
            Verb::SelectNothing => on(ElementAction::Select(Vec::new()))?,
            Verb::SelectNth => on(ElementAction::Select(vec![OptionChoice::Index(ordinal(
                parts.get("ORDINAL")?,
            )?
                as u32)]))?,
            Verb::Select => {
                // Unlike typed text, an option in lower case is not a description.
                let plain = || {
                    parts.get("value").filter(|it| {
                        pattern!(r"^\w[\w -]*$").is_match(it)
                            && !Words::new(it).contains("ARTICLE")
                            && !Words::new(it).starts_with("VAGUE")
                            && ordinal(it.split(' ').next().unwrap_or_default()).is_none()
                    })
                };
                let options = if parts.has("texts") {
                    self.listed(parts)
                } else {
                    vec![self.typed(parts).or(plain().map(str::to_owned))?]
                };
                let list = self.element(parts)?;
                let holder = list.subject();
                // What is chosen in a menu or a sidebar is clicked. A menu with a name is opened first.
                if holder.is_place()
                    && !matches!(
                        holder.role(),
                        Some("list" | "listbox" | "radiogroup" | "group" | "dialog")
                    )
                {
                    let is_closed = holder.role() == Some("menu") && holder.name.is_some();
                    let choice = |text: &String| {
                        self.within(
                            ElementMention::new(MentionKind::Choice, Some(text)),
                            parts.get("element").filter(|_| !is_closed),
                        )
                        .map(click)
                    };
                    return is_closed
                        .then(|| Some(click(list.clone())))
                        .into_iter()
                        .chain(options.iter().map(choice))
                        .collect();
                }
                on(ElementAction::Select(
                    options.into_iter().map(OptionChoice::ValueOrLabel).collect(),
                ))?
            }
            Verb::Tick | Verb::Untick => {
                // "Check the results" is no step.
                let element = self
                    .element(parts)
                    .filter(|it| !it.subject().is_place() || it.subject().is_item())?;
                Action::On(element.into(), ElementAction::SetChecked(verb == Verb::Tick))
            }
            Verb::Submit => {
                return Some(vec![click(ElementMention::new(MentionKind::Submit, None))]);
            }
        };
        only(Op::Act(action))
    }

    /// What is filled in is a field, so in "the title" the noun is a name.
    fn field(&self, parts: &Parts) -> Option<ElementMention> {
        let mut field = self.element(parts)?;
        let own = field.segments.last_mut()?;
        let is_other_noun = own
            .role()
            .map_or(matches!(own.kind, MentionKind::Text | MentionKind::Message), |role| {
                !roles::takes_input(role)
            });
        if own.is_only_role("search") {
            own.kind = MentionKind::Search;
        } else if let Some(name) = own.whole_name.take_if(|_| is_other_noun) {
            (own.kind, own.name) =
                (MentionKind::Any, Some(MentionName::Visible(TextMatch::Loose(name))));
        }
        Some(field)
    }

    fn fill(&self, parts: &Parts) -> Option<Clause> {
        let field = match parts.get("element") {
            // `Enter a value "x"` names no field.
            Some(words)
                if words::is("ARTICLE", words)
                    || form!("[ARTICLE | more] (WORDING | characters)").is_match(words)
                        && !parts.has("value") =>
            {
                return None;
            }
            Some(_) => self.field(parts)?,
            None if parts.has("word") => ElementMention::new(
                MentionKind::Any,
                Some(if parts.words.has_word(&["title"]) { "Title" } else { "Name" }),
            ),
            None => ElementMention::new(
                MentionKind::Field,
                Some(&self.unique(parts.get("value")?)?.label),
            ),
        };
        // In "Enter the title Tea", only a quote, a number or an address shows where the value starts.
        let is_apart = |word: &str| {
            word.contains(|c: char| is_quote(c) || c.is_ascii_digit() || c == '@')
                || words::is("VAGUE_VALUE", field.words.trim_start_matches("the "))
        };
        let is_apart = |word: &str| is_apart(word) && field.segments.len() == 1;
        if !parts.has("value")
            && !is_japanese(parts.words.text)
            && parts.has("element")
            && !parts.get("word").is_none_or(is_apart)
        {
            return None;
        }
        Some(act(field, ElementAction::Fill(self.typed(parts)?)))
    }

    /// The element of a verb that comes down to a click.
    fn clicked(&self, verb: Verb, parts: &Parts) -> Option<ElementMention> {
        let mut element = self.element(parts)?;
        let subject = element.segments.last_mut()?;
        let has_role = |roles: &[&str]| matches!(&subject.kind, MentionKind::Role(role) if roles.contains(&&**role));
        match verb {
            Verb::Choose if subject.kind == MentionKind::Any || has_role(&["option"]) => {
                subject.kind = MentionKind::Choice
            }
            Verb::Sort => subject.kind = MentionKind::Role("columnheader".to_owned()),
            Verb::Follow => {
                let name = parts.get("element").filter(|name| {
                    !name.contains(is_quote) && !Words::new(name).contains("ARTICLE")
                });
                name.is_none_or(|name| {
                    form!("<word> [<word>]").is_match(name)
                        && !Words::new(name).starts_with("ORDINAL")
                        && !parts.words.has_word(&["directly"])
                })
                .then_some(())?;
                return name.map_or(Some(element).filter(|it| it.words.contains('"')), |name| {
                    Some(ElementMention::new(MentionKind::Role("link".to_owned()), Some(name)))
                });
            }
            Verb::Close
                if subject.kind == MentionKind::Message
                    || has_role(&["dialog", "alertdialog", "region", "alert"]) =>
            {
                element
                    .segments
                    .push(MentionSegment { kind: MentionKind::Close, ..MentionSegment::default() });
                element.words = format!("the close button of {}", element.words);
            }
            Verb::Close => return None,
            Verb::Reveal => {
                let given = parts.get("element")?;
                let is_named = given.contains(is_quote)
                    || given.starts_with(char::is_uppercase)
                    || form!("the <word> [<word>] | the <words> NOUN").is_match(given)
                        && given.get(4..).is_some_and(|name| name.starts_with(char::is_uppercase));
                // "Open posts" and "Open the posts collection" name a link, and "Open the form" does not.
                let is_plain = subject.kind == MentionKind::Any
                    && form!("<word> | the <word> <word>").is_match(given);
                (!form!("the [<word>] (url | address)").is_match(given)).then_some(())?;
                (is_named
                    || is_plain
                    || has_role(&["tab", "menu", "link", "combobox"])
                    || subject.is_item() && subject.description.is_empty())
                .then_some(())?;
            }
            _ => {}
        }
        Some(element)
    }

    fn keys(&self, parts: &Parts) -> Option<String> {
        let given = parts.get("key")?;
        let chord = self.quotes.text(given)?;
        // `Press "Delete"` and `Press the "+"` are buttons.
        let is_key = !given.starts_with(is_quote)
            || parts.words.has_word(&["key", "キ"])
            || pattern!(r"(?i)^(enter|tab|escape)$|\w\+\w").is_match(&chord);
        Some(
            chord
                .split('+')
                .map(key_name)
                .collect::<Option<Vec<_>>>()
                .filter(|_| is_key)?
                .join("+"),
        )
    }

    fn sign_in(&self, parts: &Parts) -> Option<Vec<Clause>> {
        let label = parts.get("element");
        let is_account = |label: &str| {
            form!("email [address] | e-mail [address] | username | user name | login | メール [アドレス] | ユーザー [名 | id]").is_match(label)
        };
        label
            .is_none_or(|label| {
                is_account(label)
                    || form!("[<word>] (user | superuser | admin | account)").is_match(label)
            })
            .then_some(())?;
        let user = label
            .filter(|label| is_account(label))
            .map_or(ElementMention::new(MentionKind::Account, None), |name| {
                ElementMention::new(MentionKind::Field, Some(name))
            });
        // People say "log in" whatever the button calls it.
        let button = MentionKind::Role("button".to_owned());
        let (password, button) = match parts.get("SIGN_UP") {
            Some(verb) => ("Password", ElementMention::new(button, Some(verb))),
            None if is_japanese(parts.words.text) => {
                ("パスワード", any_of(button, "ログイン", "(ログイン|サインイン)(する)?"))
            }
            None => ("Password", any_of(button, "sign in", "(sign|log) ?(in|on)")),
        };
        let opening = parts
            .get("url")
            .and_then(|url| self.quotes.input_text(url))
            .map(|url| Clause::Op(Op::Act(Action::Goto(url))));
        Some(
            opening
                .into_iter()
                .chain([
                    act(user, ElementAction::Fill(self.input(parts.get("word")?)?)),
                    act(
                        ElementMention::new(MentionKind::Field, Some(password)),
                        ElementAction::Fill(self.quotes.input_text(parts.get("text")?)?),
                    ),
                    click(button),
                ])
                .collect(),
        )
    }

    fn wait(&self, given: &str) -> Option<Vec<Clause>> {
        let name = self.quotes.text(given.strip_prefix("the wait ").unwrap_or(given));
        if let Some(code) = name.and_then(|name| self.context.waits.code(&name)) {
            return Some(vec![Clause::Op(Op::Await(Check::Code(code)))]);
        }
        let shown = || self.presence(given, None, State::Visible).map(|check| vec![check]);
        self.read_check(given).map(|read| read.clauses).or_else(shown)
    }

    fn remember(&self, parts: &Parts) -> Option<Vec<Clause>> {
        // "Note the Save button" only points it out.
        let has_value = |it: &ElementMention| {
            parts.has("word")
                || !it.subject().role().is_some_and(roles::is_clickable)
                    && !it.subject().is_place()
                    && !pattern!(r"[^su]s$").is_match(&it.words)
        };
        let element = self.element(parts).filter(has_value)?;
        let own = parts.get("word").and_then(|name| self.quotes.input_text(name));
        let own = own.map(|name| secrets::placeholders(&name).next().unwrap_or(name.clone()));
        let name = secrets::variable_from_label(
            &own.unwrap_or(element.words.trim_start_matches("the ").to_owned()),
        )?;
        let parameter = Parameter {
            name: name.clone(),
            value: String::new(),
            serial: None,
            source: ParameterSource::Page,
        };
        self.generated.borrow_mut().push(Generated::Parameter(parameter));
        let target = Target { mention: Some(element.into()), ..Target::default() };
        Some(vec![Clause::Op(Op::Expect(Check::That(target, State::Remember(name))))])
    }
}

/// An element whose name is any of a few spellings.
fn any_of(kind: MentionKind, usual: &str, spellings: &str) -> ElementMention {
    let mut element = ElementMention::new(kind, Some(usual));
    let either = JsRegex { source: format!("^{spellings}$"), flags: "i".to_owned() };
    element.segments[0].name = Some(MentionName::Visible(TextMatch::Pattern(either)));
    element
}

fn click_options(verb: Verb, parts: &Parts) -> Option<Click> {
    let mut pixels = parts.all("number").filter_map(number);
    let button = [(Verb::RightClick, "right"), (Verb::MiddleClick, "middle")]
        .into_iter()
        .find(|it| it.0 == verb);
    Some(Click {
        double: verb == Verb::DoubleClick,
        button: button.map(|it| it.1.to_owned()),
        modifiers: parts
            .get("key")
            .into_iter()
            .flat_map(|held| held.split('+'))
            .map(key_name)
            .collect::<Option<_>>()?,
        position: pixels.next().zip(pixels.next()),
    })
}

/// Waiting for the page to load takes no time, since every step does that.
fn duration(given: &str) -> Option<Duration> {
    if form!("[until] the page (to [finish] (load | loading | reload) | loads | reloads | is loaded | has loaded)").is_match(given) {
        return Some(Duration::ZERO);
    }
    let found = pattern!(r"(?i)^([\d.]+|[a-z]+ ) ?(ms|milliseconds|s|secs?|seconds?|秒間?)$")
        .captures(given)?;
    let scale = if found[2].starts_with('m') { 1e-3 } else { 1.0 };
    Duration::try_from_secs_f64(number(found[1].trim())? * scale).ok()
}

pub(super) fn is_url(text: &str) -> bool {
    pattern!(r"^(https?://|\.?/|[?#]|localhost|127\.0\.0\.1|<secret>)|^[\w./-]+\.(html?|php)\b")
        .is_match(text)
}

/// Playwright's name for a key.
fn key_name(word: &str) -> Option<String> {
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
    let is_own = pattern!(r"^([^\p{Han}]|F\d\d?|Key[A-Z]|Digit\d)$").is_match(word);
    known.or(everyday).or(is_own.then_some(word)).map(text::normalize)
}
