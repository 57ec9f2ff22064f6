//! Turns a revised locator into edits: of the literals where that will do, else of the call.

use tenure_core::locator::call::Value;
use tenure_core::locator::{Locator, Match, Part, Pattern, Revision};
use tenure_core::text::{self, js};

use super::Sources;
use super::chain::{Chain, Content, Slot, Traced};
use super::change::{Change, Meaning, Splice};
use super::outline::takes_selector;
use super::trace::{Literal, Piece, Tracer};

/// They enclose the code of a caller's value in the text of a rewritten call.
const OPEN: char = '\u{1}';
const CLOSE: char = '\u{2}';

impl Chain {
    /// The edits that make this chain read as revised, given those already made. `None` if there
    /// are no safe ones: a parameter would be lost, or the text also serves as something else.
    pub fn rewrite(
        &self,
        revision: &Revision,
        made: &[Change],
        sources: &Sources,
    ) -> Option<Vec<Change>> {
        let may_edit = |change: &Change| {
            sources.get(&change.splice.file).is_some_and(|file| file.may_edit(&change.splice.range))
        };
        let mut link = self.link_of(revision.part, made)?;
        if let Some(inner) = revision.inner {
            link = link.nested().first()?.link_of(inner, made)?;
        }
        if made.iter().any(|change| link.is_replaced_by(change)) {
            return None;
        }
        if let Some(removal) = link.position_removed(&revision.parts) {
            return Some(vec![removal]).filter(|changes| may_edit(&changes[0]));
        }
        let old = link.extend(Locator::default(), made)?.0.into_iter().next()?;
        let tracer = Tracer::new(sources);
        let changes = match &revision.parts[..] {
            [new] => link.reworded(&old, new, &tracer),
            _ => None,
        };
        // A caller's value that is spelled out would hold for that caller alone.
        let before = Locator::from(old).to_string();
        let after = Locator(revision.parts.clone()).to_string();
        if self.parameters().iter().any(|value| {
            value.len() > 2 && after.matches(value).count() > before.matches(value).count()
        }) {
            return None;
        }
        let changes = changes.or_else(|| Some(vec![link.replaced(&revision.parts, &tracer)?]))?;
        let is_free =
            |change: &Change| !made.iter().any(|other| other.splice.overlaps(&change.splice));
        (!changes.is_empty() && changes.iter().all(|change| is_free(change) && may_edit(change)))
            .then_some(changes)
    }

    /// As `rewrite`, but `page.click('css')` may also become a locator and its action.
    pub fn respell(
        &self,
        revision: &Revision,
        made: &[Change],
        sources: &Sources,
    ) -> Option<Vec<Change>> {
        let link = self.link_of(revision.part, made)?;
        let has_no_twin = matches!(&*link.method, "waitForSelector" | "dragAndDrop")
            || link.method.starts_with('$');
        if !takes_selector(&link.method) || has_no_twin {
            return self.rewrite(revision, made, sources);
        }
        let (file, call) = link.site.as_ref()?;
        let marked =
            link.keeping(link.arguments.first()?, revision.parts.clone(), &Tracer::new(sources))?;
        let range = call.span.start
            ..call.arguments.get(1).map_or(call.span.end - 1, |next| next.span.start);
        let between =
            outside_arguments(&file.text, &range, call.arguments.iter().map(|each| &each.span));
        let is_plain =
            !between.contains('/') && !file.text[range.end..call.span.end].contains("strict");
        let text = format!("{}.{}(", spell(&marked, file.quote()), link.method);
        let splice = Splice { file: file.path.clone(), range, text };
        let change = Change {
            splice,
            is_shared: false,
            subject: call.span.clone(),
            meaning: Meaning::Calls(marked),
        };
        (is_plain
            && file.may_edit(&change.splice.range)
            && !made.iter().any(|other| other.splice.overlaps(&change.splice)))
        .then(|| vec![change])
    }
}

impl Traced {
    /// For a part that differs only in its strings.
    fn reworded(&self, old: &Part, new: &Part, tracer: &Tracer) -> Option<Vec<Change>> {
        let blank = |part: &Part| part.map_texts(&|_| String::new());
        let role = |part: &Part| {
            if let Part::Role { role, .. } = part { role.clone() } else { String::new() }
        };
        let mut same_role = new.clone();
        if let Part::Role { role: own, .. } = &mut same_role {
            *own = role(old);
        }
        if blank(old) != blank(&same_role) {
            return None;
        }
        let first = self.arguments.first()?;
        let is_selector = self.takes_selector() || self.method == "getByTestId";
        let pairs = match new {
            Part::Selector(selector) => vec![(first, selector.as_str())],
            Part::By(_, text) | Part::TestId(text) => vec![(first, text.literal()?)],
            Part::Role { role, name, .. } => {
                let named = name
                    .as_ref()
                    .and_then(Match::literal)
                    .map(|name| Some((self.option("name")?, name)));
                [Some((first, role.as_str()))].into_iter().chain(named).collect::<Option<_>>()?
            }
            _ => return None,
        };
        let mut changes = Vec::new();
        for (slot, value) in pairs {
            for (literal, text) in distribute(slot.pieces(), value)? {
                // Any other call with the same role constant means another element.
                let is_role = self.method == "getByRole" && std::ptr::eq(slot, first);
                (tracer.is_editable(
                    literal,
                    is_selector
                        && (slot.pieces().len() == 1 || literal.text.contains(['#', '.', '['])),
                ) && (literal.is_inline || !is_role))
                    .then_some(())?;
                changes.push(edit(literal, text, self.takes_selector()));
            }
        }
        Some(changes)
    }

    /// For `.nth(1)` and its kin, if the place is spelled out.
    fn position_removed(&self, parts: &[Part]) -> Option<Change> {
        let (file, call) = self.site.as_ref().filter(|_| parts.is_empty())?;
        let range = call.receiver_end..call.span.end;
        text::pattern!(r"^\s*\.(first\(|last\(|nth\(-?\d+)\)$")
            .is_match(file.text.get(range.clone())?)
            .then(|| Change {
                splice: Splice { file: file.path.clone(), range, text: String::new() },
                is_shared: false,
                subject: call.span.clone(),
                meaning: Meaning::Calls(Vec::new()),
            })
    }

    fn option(&self, key: &str) -> Option<&Slot> {
        let Content::Options(options) = &self.arguments.get(1)?.content else { return None };
        options.iter().find(|option| option.0 == key).map(|option| &option.1)
    }

    /// Other calls in the place of this one.
    fn replaced(&self, parts: &[Part], tracer: &Tracer) -> Option<Change> {
        let (file, call) = self.site.as_ref()?;
        let is_maker = self.method == "locator" || self.method.starts_with("getBy");
        let needs_page =
            |part: &Part| matches!(part, Part::Has { .. } | Part::And(_) | Part::Or(_));
        if !is_maker || parts.iter().any(needs_page) {
            return None;
        }
        let filter = call.arguments.get(1).filter(|_| self.method == "locator");
        let slots =
            if filter.is_some() { self.arguments.iter().take(1).collect() } else { self.slots() };
        let mut marked = parts.to_vec();
        for slot in slots {
            marked = self.keeping(slot, marked, tracer)?;
        }
        let mut range = call.span.start..filter.map_or(call.span.end, |options| options.span.start);
        let mut code =
            spell(&marked, file.quote()) + if filter.is_some() { ".filter(" } else { "" };
        if parts.is_empty() {
            (call.is_continued && filter.is_none()).then_some(())?;
            (range, code) = (call.receiver_end..call.span.end, String::new());
        }
        let between =
            outside_arguments(&file.text, &range, call.arguments.iter().map(|each| &each.span));
        let has_comment = text::pattern!(r"(?m)(^|[\s,{(])(//|/\*)");
        let options = call.arguments.iter().skip(1).filter(|_| filter.is_none());
        let options = options.filter_map(|each| file.text.get(each.span.clone()));
        if has_comment.is_match(&between)
            || options.into_iter().any(|code| has_comment.is_match(code))
        {
            return None;
        }
        let splice = Splice { file: file.path.clone(), range, text: code };
        Some(Change {
            splice,
            is_shared: false,
            subject: call.span.clone(),
            meaning: Meaning::Calls(marked),
        })
    }

    /// `parts` with a mark wherever they hold what the caller put into `slot`.
    fn keeping(&self, slot: &Slot, parts: Vec<Part>, tracer: &Tracer) -> Option<Vec<Part>> {
        let mark = |code: &str| format!("{OPEN}{code}{CLOSE}");
        let map = |parts: &[Part], change: &dyn Fn(&str) -> String| -> Vec<Part> {
            parts.iter().map(|part| part.map_texts(change)).collect()
        };
        let whole = match slot.value(&[])? {
            Value::Text(whole) => whole,
            Value::Pattern(pattern) if !slot.code.starts_with('/') => {
                let marked = parts.iter().map(|part| {
                    part.map_matches(&|each| match each {
                        Match::Pattern(own) if *own == pattern => {
                            Match::Pattern(Pattern::new(mark(&slot.code)))
                        }
                        other => other.clone(),
                    })
                });
                return Some(marked.collect())
                    .filter(|marked| *marked != parts && !slot.code.is_empty());
            }
            Value::Locator(_) => return None,
            // A flag that the caller decides cannot be spelled as a literal.
            _ => {
                return text::pattern!(r"^(true|false|\d+|/.*)$")
                    .is_match(&slot.code)
                    .then_some(parts);
            }
        };
        if matches!(slot.pieces(), [Piece::Literal(only)] if only.is_inline && slot.code.len() == only.span.len() + 2)
        {
            return Some(parts);
        }
        let kept =
            map(&parts, &|each| if each == whole { mark(&slot.code) } else { each.to_owned() });
        if kept != parts && !slot.code.is_empty() {
            return Some(kept);
        }
        slot.pieces().iter().try_fold(parts, |parts, piece| match piece {
            // A ternary has other callers' values, and a constant is edited where it is defined.
            Piece::Literal(literal) if literal.is_inline => {
                slot.code.starts_with('`').then_some(parts)
            }
            Piece::Literal(literal) => {
                let is_text = !self.takes_selector()
                    && self.method != "getByTestId"
                    && text::pattern!(r"^[\w.]+$").is_match(&slot.code)
                    && !literal.is_chosen;
                (is_text && !literal.names.is_empty() && !tracer.is_editable(literal, false))
                    .then_some(parts)
            }
            Piece::Hole { code, value } => {
                let kept = map(&parts, &|each| replace_whole(each, value, &mark(code)));
                (kept != parts && !code.is_empty()).then_some(kept)
            }
        })
    }
}

fn outside_arguments<'a>(
    text: &str,
    range: &std::ops::Range<usize>,
    arguments: impl Iterator<Item = &'a std::ops::Range<usize>> + Clone,
) -> String {
    let is_outside = |at: &usize| !arguments.clone().any(|argument| argument.contains(at));
    range.clone().filter(is_outside).map(|at| char::from(text.as_bytes()[at])).collect()
}

fn replace_whole(text: &str, value: &str, with: &str) -> String {
    let joins = |c: char| c.is_ascii_alphanumeric();
    let mut found =
        text.match_indices(value).map(|(at, _)| (&text[..at], &text[at + value.len()..]));
    let is_apart = |(before, after): &(&str, &str)| {
        !before.ends_with(joins)
            && !after.starts_with(joins)
            && before.rfind(OPEN) <= before.rfind(CLOSE)
    };
    match found.find(is_apart).filter(|_| !value.is_empty()) {
        Some((before, after)) => format!("{before}{with}{after}"),
        None => text.to_owned(),
    }
}

/// The literals that must change for `pieces` to add up to `value`, with their new texts.
fn distribute<'a>(pieces: &'a [Piece], value: &str) -> Option<Vec<(&'a Literal, String)>> {
    let joined = |some: &[Piece]| some.iter().map(Piece::value).collect::<String>();
    if joined(pieces) == value {
        return Some(Vec::new());
    }
    let literal = |index: usize| {
        if let Piece::Literal(literal) = &pieces[index] { Some(literal) } else { None }
    };
    let alone = (0..pieces.len()).filter_map(|index| {
        let rest = value.strip_prefix(&joined(&pieces[..index]))?;
        Some((literal(index)?, rest.strip_suffix(&joined(&pieces[index + 1..]))?.to_owned()))
    });
    if let Some(one) = alone.max_by_key(|(literal, _)| !literal.text.is_empty()) {
        return Some(vec![one]);
    }
    // The literals of the outermost template may change, and all between them must stay.
    let outermost = (0..pieces.len()).filter_map(literal).map(|each| each.names.len()).min()?;
    let free = |index: usize| literal(index).filter(|literal| literal.names.len() == outermost);
    let part = |index: usize| match free(index) {
        Some(_) => "(.*)".to_owned(),
        None => format!("({})", regex::escape(pieces[index].value())),
    };
    let pattern = format!("(?s)^{}$", (0..pieces.len()).map(part).collect::<String>());
    let found = regex::Regex::new(&pattern).ok()?.captures(value)?;
    let texts =
        (0..pieces.len()).filter_map(|index| Some((free(index)?, found[index + 1].to_owned())));
    Some(texts.filter(|(literal, text)| literal.text != *text).collect())
}

fn edit(literal: &Literal, mut text: String, is_selector: bool) -> Change {
    // A selector takes either quote, so it gets the one that needs no backslash.
    if is_selector && literal.quote == '"' && !literal.text.contains('"') && !text.contains('\'') {
        text = text.replace('"', "'");
    }
    let spelled = js::between(literal.quote, &text);
    let splice =
        Splice { file: literal.file.path.clone(), range: literal.span.clone(), text: spelled };
    Change {
        splice,
        is_shared: !literal.is_inline,
        subject: literal.span.clone(),
        meaning: Meaning::Text(text),
    }
}

/// Alternately text and code, starting with text.
fn stretches(marked: &str) -> Vec<&str> {
    marked.split([OPEN, CLOSE]).collect()
}

fn spell(parts: &[Part], quote: char) -> String {
    let string = |text: &str| match stretches(text)[..] {
        [plain] => {
            let quote = if plain.contains(quote)
                && !plain.contains(['\'', '"'].map(|q| if q == quote { '\0' } else { q }))
            {
                if quote == '"' { '\'' } else { '"' }
            } else {
                quote
            };
            format!("{quote}{}{quote}", js::between(quote, plain))
        }
        ["", code, ""] => code.to_owned(),
        ref all => {
            let each = all.iter().enumerate().map(|(index, stretch)| match index % 2 {
                0 => js::template_text(stretch),
                _ => format!("${{{stretch}}}"),
            });
            format!("`{}`", each.collect::<String>())
        }
    };
    let code = Locator(parts.to_vec()).calls(&string, &string);
    let code = code.replace(&format!("/{OPEN}"), "").replace(&format!("{CLOSE}/"), "");
    text::pattern!(r"\{ name: name([ ,])").replace_all(&code, "{ name$1").into_owned()
}

/// A rewritten call's parts, with the values that `link`'s caller gave in the place of the marks.
pub(super) fn filled(parts: &[Part], link: &Traced, changes: &[Change]) -> Option<Vec<Part>> {
    let value_of = |code: &str| {
        let slots = link.slots();
        let whole =
            slots.iter().find(|slot| slot.code == code).and_then(|slot| slot.value(changes));
        let mut holes = slots.iter().flat_map(|slot| slot.pieces());
        let hole =
            holes.find(|piece| matches!(piece, Piece::Hole { code: own, .. } if own == code));
        whole.or(hole.map(|hole| Value::Text(hole.value().to_owned())))
    };
    let fill = |text: &str| {
        let each =
            stretches(text).into_iter().enumerate().map(|(index, stretch)| match index % 2 {
                0 => stretch.to_owned(),
                _ => {
                    value_of(stretch).and_then(|value| value.interpolated()).unwrap_or(OPEN.into())
                }
            });
        each.collect::<String>()
    };
    let whole = |each: &Match| {
        let text = if let Match::Pattern(pattern) = each {
            &pattern.source
        } else {
            each.literal().unwrap_or_default()
        };
        let given = if let ["", code, ""] = stretches(text)[..] { value_of(code) } else { None };
        given
            .and_then(|value| value.matcher(matches!(each, Match::Exact(_))))
            .unwrap_or(each.clone())
    };
    let parts =
        Locator(parts.iter().map(|part| part.map_matches(&whole).map_texts(&fill)).collect());
    (!parts.calls(&str::to_owned, &str::to_owned).contains(OPEN)).then_some(parts.0)
}
