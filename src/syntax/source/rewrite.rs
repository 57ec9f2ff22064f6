//! Turns a revised locator into source edits: of its literals if possible, or else of the call.

use tenure_core::locator::call::ArgValue;
use tenure_core::locator::{JsRegex, Locator, LocatorPart, LocatorRevision, TextMatch};
use tenure_core::text::{self, js};

use super::call_chain::{ArgumentContent, CallChain, SourceCall, TracedArgument};
use super::change::{EditEffect, LocatorEdit, Splice};
use super::outline::OutlineCall;
use super::trace::{StringPiece, TracedLiteral, Tracer, split_by};
use super::{SourceCache, SourceFile, Span};
use crate::syntax::methods::takes_selector;

/// These two delimit a placeholder: the code of a caller's value inside a rewritten call's text.
const PLACEHOLDER_START: char = '\u{1}';
const PLACEHOLDER_END: char = '\u{2}';

impl CallChain {
    /// The edits that apply `revision` to this chain, on top of the edits in `made`. `None` if no
    /// edit is safe: a parameter would be lost, or the text is also used for something else.
    pub fn rewrite(
        &self,
        revision: &LocatorRevision,
        made: &[LocatorEdit],
        sources: &SourceCache,
    ) -> Option<Vec<LocatorEdit>> {
        let mut traced = self.call_for_part(revision.part, made)?;
        if let Some(inner) = revision.inner {
            traced = traced.nested_chains().first()?.call_for_part(inner, made)?;
        }
        if made.iter().any(|edit| traced.is_replaced_by(edit)) {
            return None;
        }
        if let Some(removal) = traced.remove_position(&revision.parts) {
            return may_edit(&removal, &[], sources).then(|| vec![removal]);
        }
        let old = traced.extend(Locator::default(), made)?.0.into_iter().next()?;
        let tracer = Tracer::new(sources);
        let edits = match &revision.parts[..] {
            [new] => traced.edit_literals(&old, new, &tracer),
            _ => None,
        };
        // Hard-coding one caller's value would break the other callers.
        let before = Locator::from(old).to_string();
        let after = Locator(revision.parts.clone()).to_string();
        if self.parameter_values().iter().any(|value| {
            value.len() > 2 && after.matches(value).count() > before.matches(value).count()
        }) {
            return None;
        }
        let edits = edits.or_else(|| Some(vec![traced.replace_call(&revision.parts, &tracer)?]))?;
        let is_allowed = edits.iter().all(|edit| may_edit(edit, made, sources));
        (is_allowed && !edits.is_empty()).then_some(edits)
    }

    /// Like `rewrite`, but may also turn `page.click('css')` into a locator followed by `.click()`.
    pub fn rewrite_with_shorthand(
        &self,
        revision: &LocatorRevision,
        made: &[LocatorEdit],
        sources: &SourceCache,
    ) -> Option<Vec<LocatorEdit>> {
        let traced = self.call_for_part(revision.part, made)?;
        let is_page_only = matches!(&*traced.method, "waitForSelector" | "dragAndDrop")
            || traced.method.starts_with('$');
        if !takes_selector(&traced.method) || is_page_only {
            return self.rewrite(revision, made, sources);
        }
        let (file, call) = traced.site.as_ref()?;
        let selector = traced.arguments.first()?;
        let marked =
            traced.insert_placeholders(selector, revision.parts.clone(), &Tracer::new(sources))?;
        let range = call.span.start
            ..call.arguments.get(1).map_or(call.span.end - 1, |next| next.span.start);
        let between = outside_arguments(file, call, &range);
        let is_plain =
            !between.contains('/') && !file.text[range.end..call.span.end].contains("strict");
        let text = format!("{}.{}(", to_code(&marked, file.preferred_quote()), traced.method);
        let edit = call_edit(file, call, range, text, marked);
        (is_plain && may_edit(&edit, made, sources)).then(|| vec![edit])
    }
}

/// Whether an edit is to the user's own text, and clear of the edits in `made`.
fn may_edit(edit: &LocatorEdit, made: &[LocatorEdit], sources: &SourceCache) -> bool {
    let splice = &edit.splice;
    !made.iter().any(|other| other.splice.overlaps(splice))
        && sources.get(&splice.file).is_some_and(|file| file.may_edit(&splice.range))
}

/// Writes `text` over `range`, so that `call` produces `parts`.
fn call_edit(
    file: &SourceFile,
    call: &OutlineCall,
    range: Span,
    text: String,
    parts: Vec<LocatorPart>,
) -> LocatorEdit {
    LocatorEdit {
        splice: Splice { file: file.path.clone(), range, text },
        is_shared: false,
        replaced_range: call.span.clone(),
        effect: EditEffect::Calls(parts),
    }
}

impl SourceCall {
    /// Edits only the literals, for a part that differs only in its strings.
    fn edit_literals(
        &self,
        old: &LocatorPart,
        new: &LocatorPart,
        tracer: &Tracer,
    ) -> Option<Vec<LocatorEdit>> {
        let without_texts = |part: &LocatorPart| part.map_texts(&|_| String::new());
        let mut same_role = new.clone();
        if let (LocatorPart::Role { role, .. }, LocatorPart::Role { role: was, .. }) =
            (&mut same_role, old)
        {
            role.clone_from(was);
        }
        if without_texts(old) != without_texts(&same_role) {
            return None;
        }
        let first = self.arguments.first()?;
        let pairs = match new {
            LocatorPart::Selector(selector) => vec![(first, selector.as_str())],
            LocatorPart::By(_, text) | LocatorPart::TestId(text) => vec![(first, text.literal()?)],
            LocatorPart::Role { role, name, .. } => {
                let mut pairs = vec![(first, role.as_str())];
                if let Some(name) = name.as_ref().and_then(TextMatch::literal) {
                    pairs.push((self.option("name")?, name));
                }
                pairs
            }
            _ => return None,
        };
        let mut edits = Vec::new();
        for (argument, value) in pairs {
            for (literal, text) in distribute_over_literals(argument.pieces(), value)? {
                // A shared role constant is not edited: its other uses refer to other elements.
                let is_role = self.method == "getByRole" && std::ptr::eq(argument, first);
                let is_selector = self.takes_selector_or_test_id()
                    && (argument.pieces().len() == 1 || literal.text.contains(['#', '.', '[']));
                if is_role && !literal.is_inline || !tracer.is_editable(literal, is_selector) {
                    return None;
                }
                edits.push(literal_edit(literal, text, self.takes_selector()));
            }
        }
        Some(edits)
    }

    /// Removes `.first()`, `.last()`, or `.nth()` with a literal index.
    fn remove_position(&self, parts: &[LocatorPart]) -> Option<LocatorEdit> {
        let (file, call) = self.site.as_ref().filter(|_| parts.is_empty())?;
        let range = call.receiver_end..call.span.end;
        text::pattern!(r"^\s*\.(first\(|last\(|nth\(-?\d+)\)$")
            .is_match(file.code(&range))
            .then(|| call_edit(file, call, range, String::new(), Vec::new()))
    }

    fn option(&self, key: &str) -> Option<&TracedArgument> {
        let ArgumentContent::Options(options) = &self.arguments.get(1)?.content else {
            return None;
        };
        options.iter().find(|option| option.0 == key).map(|option| &option.1)
    }

    /// Replaces this call with the calls that produce `parts`.
    fn replace_call(&self, parts: &[LocatorPart], tracer: &Tracer) -> Option<LocatorEdit> {
        let (file, call) = self.site.as_ref()?;
        let is_query = self.method == "locator" || self.method.starts_with("getBy");
        let needs_page = |part: &LocatorPart| {
            matches!(part, LocatorPart::Has { .. } | LocatorPart::And(_) | LocatorPart::Or(_))
        };
        if !is_query || parts.iter().any(needs_page) {
            return None;
        }
        let filter = call.arguments.get(1).filter(|_| self.method == "locator");
        let arguments = if filter.is_some() {
            self.arguments.iter().take(1).collect()
        } else {
            self.flat_arguments()
        };
        let mut marked = parts.to_vec();
        for argument in arguments {
            marked = self.insert_placeholders(argument, marked, tracer)?;
        }
        let mut range = call.span.start..filter.map_or(call.span.end, |options| options.span.start);
        let mut code = to_code(&marked, file.preferred_quote())
            + if filter.is_some() { ".filter(" } else { "" };
        if parts.is_empty() {
            (call.is_continued && filter.is_none()).then_some(())?;
            (range, code) = (call.receiver_end..call.span.end, String::new());
        }
        let comment = text::pattern!(r"(?m)(^|[\s,{(])(//|/\*)");
        let mut options = call.arguments.iter().skip(1).filter(|_| filter.is_none());
        let has_comment = comment.is_match(&outside_arguments(file, call, &range))
            || options.any(|each| comment.is_match(file.code(&each.span)));
        (!has_comment).then(|| call_edit(file, call, range, code, marked))
    }

    /// `parts` with a placeholder wherever they contain a value that the caller passed in `argument`.
    fn insert_placeholders(
        &self,
        argument: &TracedArgument,
        parts: Vec<LocatorPart>,
        tracer: &Tracer,
    ) -> Option<Vec<LocatorPart>> {
        let mark = |code: &str| format!("{PLACEHOLDER_START}{code}{PLACEHOLDER_END}");
        let map = |parts: &[LocatorPart], edit: &dyn Fn(&str) -> String| -> Vec<LocatorPart> {
            parts.iter().map(|part| part.map_texts(edit)).collect()
        };
        let whole = match argument.value(&[])? {
            ArgValue::Text(whole) => whole,
            ArgValue::Pattern(pattern) if !argument.code.starts_with('/') => {
                let marked = parts.iter().map(|part| {
                    part.map_matches(&|each| match each {
                        TextMatch::Pattern(own) if *own == pattern => {
                            TextMatch::Pattern(JsRegex::new(mark(&argument.code)))
                        }
                        other => other.clone(),
                    })
                });
                return Some(marked.collect())
                    .filter(|marked| *marked != parts && !argument.code.is_empty());
            }
            ArgValue::Locator(_) => return None,
            // A flag that the caller supplies cannot be replaced with a literal.
            _ => {
                return text::pattern!(r"^(true|false|\d+|/.*)$")
                    .is_match(&argument.code)
                    .then_some(parts);
            }
        };
        if matches!(argument.pieces(), [StringPiece::Literal(only)] if only.is_inline && argument.code.len() == only.span.len() + 2)
        {
            return Some(parts);
        }
        let kept =
            map(&parts, &|each| if each == whole { mark(&argument.code) } else { each.to_owned() });
        if kept != parts && !argument.code.is_empty() {
            return Some(kept);
        }
        argument.pieces().iter().try_fold(parts, |parts, piece| match piece {
            // A ternary's other branch serves other callers. A constant is edited at its
            // definition.
            StringPiece::Literal(literal) if literal.is_inline => {
                argument.code.starts_with('`').then_some(parts)
            }
            StringPiece::Literal(literal) => {
                let is_text = !self.takes_selector_or_test_id()
                    && text::pattern!(r"^[\w.]+$").is_match(&argument.code)
                    && !literal.is_alternative;
                (is_text && !literal.names.is_empty() && !tracer.is_editable(literal, false))
                    .then_some(parts)
            }
            StringPiece::Dynamic { code, value } => {
                let kept = map(&parts, &|each| replace_whole_word(each, value, &mark(code)));
                (kept != parts && !code.is_empty()).then_some(kept)
            }
        })
    }
}

fn outside_arguments(file: &SourceFile, call: &OutlineCall, range: &Span) -> String {
    let is_outside = |at: &usize| !call.arguments.iter().any(|each| each.span.contains(at));
    range.clone().filter(is_outside).map(|at| char::from(file.text.as_bytes()[at])).collect()
}

fn replace_whole_word(text: &str, value: &str, with: &str) -> String {
    let joins = |c: char| c.is_ascii_alphanumeric();
    let mut found =
        text.match_indices(value).map(|(at, _)| (&text[..at], &text[at + value.len()..]));
    let is_apart = |(before, after): &(&str, &str)| {
        !before.ends_with(joins)
            && !after.starts_with(joins)
            && before.rfind(PLACEHOLDER_START) <= before.rfind(PLACEHOLDER_END)
    };
    match found.find(is_apart).filter(|_| !value.is_empty()) {
        Some((before, after)) => format!("{before}{with}{after}"),
        None => text.to_owned(),
    }
}

/// The literals that must change for `pieces` to concatenate to `value`, with their new texts.
fn distribute_over_literals<'a>(
    pieces: &'a [StringPiece],
    value: &str,
) -> Option<Vec<(&'a TracedLiteral, String)>> {
    let joined = |some: &[StringPiece]| some.iter().map(StringPiece::value).collect::<String>();
    if joined(pieces) == value {
        return Some(Vec::new());
    }
    let literal = |index: usize| pieces[index].literal();
    let alone = (0..pieces.len()).filter_map(|index| {
        let rest = value.strip_prefix(&joined(&pieces[..index]))?;
        Some((literal(index)?, rest.strip_suffix(&joined(&pieces[index + 1..]))?.to_owned()))
    });
    if let Some(one) = alone.max_by_key(|(literal, _)| !literal.text.is_empty()) {
        return Some(vec![one]);
    }
    // The outermost template's literals may change; the pieces between them must not.
    let outermost = (0..pieces.len()).filter_map(literal).map(|each| each.names.len()).min()?;
    let free = |index: usize| literal(index).filter(|literal| literal.names.len() == outermost);
    let pattern =
        |index: usize| free(index).map_or(regex::escape(pieces[index].value()), |_| ".*".into());
    let parts = split_by((0..pieces.len()).map(pattern), value)?.into_iter().enumerate();
    let texts = parts.filter_map(|(index, part)| Some((free(index)?, part.to_owned())));
    Some(texts.filter(|(literal, text)| literal.text != *text).collect())
}

fn literal_edit(literal: &TracedLiteral, mut text: String, is_selector: bool) -> LocatorEdit {
    // A selector accepts either quote, so use the one that needs no escaping.
    if is_selector && literal.quote == '"' && !literal.text.contains('"') && !text.contains('\'') {
        text = text.replace('"', "'");
    }
    let escaped = js::escape_for_quote(literal.quote, &text);
    let splice =
        Splice { file: literal.file.path.clone(), range: literal.span.clone(), text: escaped };
    LocatorEdit {
        splice,
        is_shared: !literal.is_inline,
        replaced_range: literal.span.clone(),
        effect: EditEffect::Text(text),
    }
}

/// Splits into alternating text and placeholder code, starting with text.
fn split_placeholders(marked: &str) -> Vec<&str> {
    marked.split([PLACEHOLDER_START, PLACEHOLDER_END]).collect()
}

fn map_placeholders(
    marked: &str,
    plain: impl Fn(&str) -> String,
    code: impl Fn(&str) -> String,
) -> String {
    let parts = split_placeholders(marked).into_iter().enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { plain(part) } else { code(part) }).collect()
}

fn to_code(parts: &[LocatorPart], quote: char) -> String {
    let string = |text: &str| match split_placeholders(text)[..] {
        [plain] => {
            let other = if quote == '"' { '\'' } else { '"' };
            let quote = if plain.contains(quote) && !plain.contains(other) { other } else { quote };
            format!("{quote}{}{quote}", js::escape_for_quote(quote, plain))
        }
        ["", code, ""] => code.to_owned(),
        _ => format!(
            "`{}`",
            map_placeholders(text, js::escape_template, |code| format!("${{{code}}}"))
        ),
    };
    let code = Locator(parts.to_vec()).to_call_chain(&string, &string);
    let code = code
        .replace(&format!("/{PLACEHOLDER_START}"), "")
        .replace(&format!("{PLACEHOLDER_END}/"), "");
    text::pattern!(r"\{ name: name([ ,])").replace_all(&code, "{ name$1").into_owned()
}

/// A rewritten call's parts, with each placeholder replaced by the value that `traced` was passed.
pub(super) fn fill_placeholders(
    parts: &[LocatorPart],
    traced: &SourceCall,
    edits: &[LocatorEdit],
) -> Option<Vec<LocatorPart>> {
    let value_of = |code: &str| {
        let arguments = traced.flat_arguments();
        let whole = arguments
            .iter()
            .find(|argument| argument.code == code)
            .and_then(|argument| argument.value(edits));
        let mut pieces = arguments.iter().flat_map(|argument| argument.pieces());
        let dynamic = pieces
            .find(|piece| matches!(piece, StringPiece::Dynamic { code: own, .. } if own == code));
        whole.or(dynamic.map(|dynamic| ArgValue::Text(dynamic.value().to_owned())))
    };
    let text_of = |code: &str| {
        value_of(code)
            .and_then(|value| value.to_template_text())
            .unwrap_or(PLACEHOLDER_START.into())
    };
    let fill = |text: &str| map_placeholders(text, str::to_owned, text_of);
    let whole = |each: &TextMatch| {
        let text = if let TextMatch::Pattern(pattern) = each {
            &pattern.source
        } else {
            each.literal().unwrap_or_default()
        };
        let given =
            if let ["", code, ""] = split_placeholders(text)[..] { value_of(code) } else { None };
        given
            .and_then(|value| value.to_match(matches!(each, TextMatch::Exact(_))))
            .unwrap_or(each.clone())
    };
    let parts =
        Locator(parts.iter().map(|part| part.map_matches(&whole).map_texts(&fill)).collect());
    (!parts.to_call_chain(&str::to_owned, &str::to_owned).contains(PLACEHOLDER_START))
        .then_some(parts.0)
}
