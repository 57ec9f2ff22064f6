//! Finds where a page shows what a flow has saved: the values that it entered or chose, and the
//! state that its action brought about. A test asserts those, or it would not notice a save that
//! answers "OK" and loses data.

use std::collections::BTreeSet;

use ValueKind::{Chosen, File, Typed};

use super::failure_signs;
use crate::dom::changes;
use crate::dom::{NodeId, Snapshot, roles};
use crate::flow::executed::{ExecutedStep, LocatedElement};
use crate::flow::responses::{carries, submitted_write};
use crate::flow::{Action, Check, ElementAction, State, sign_in, url};
use crate::locator::{JsRegex, Locator, LocatorPart, TextMatch};
use crate::secrets;
use crate::text::volatile::{self, BrowserTime, VolatileKind};
use crate::text::{self, js, pattern};

/// A shorter text is on most pages by chance.
const MIN_VALUE_LEN: usize = 3;
const MAX_QUOTE_LEN: usize = 80;
const MAX_STATE_LEN: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct SavedValue {
    /// Empty for a box that was ticked.
    pub text: String,
    pub kind: ValueKind,
    /// That its field has it. That shows something only once the page has been loaded again.
    pub in_field: Option<Check<LocatedElement>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Typed,
    /// From what the app offers, so other records may have it too.
    Chosen,
    /// The name of an uploaded file, to which the app may add a suffix.
    File,
}

/// Whether the last step saved something, other than by signing in.
fn has_saved(steps: &[ExecutedStep]) -> bool {
    let Some(last) = steps.len().checked_sub(1) else { return false };
    submitted_write(steps, last).is_some_and(|write| write.status < Some(400))
        && sign_in::last_step(steps) < Some(last)
        && !steps[last].effect.typed_password
        && steps[last].effect.status < 400
        && failure_signs(steps).is_empty()
}

/// What the last step saved: all that was entered since the save before it.
pub fn values(steps: &[ExecutedStep]) -> Vec<SavedValue> {
    if !has_saved(steps) {
        return Vec::new();
    }
    let last = steps.len() - 1;
    // A form that the app turns down may come back as a new page, with its values still in it.
    let is_boundary = |index: &usize| match submitted_write(steps, *index) {
        Some(_) => has_saved(&steps[..=*index]),
        None => steps[*index].effect.loaded_page,
    };
    let start = (0..last).rfind(is_boundary).max(sign_in::last_step(steps)).map_or(0, |it| it + 1);
    let mut all = Vec::new();
    for index in start..=last {
        let is_set_again =
            steps[index + 1..].iter().any(|later| match (&steps[index].action, &later.action) {
                (Action::On(field, _), Action::On(other, gesture)) => {
                    field == other && gesture.sets_value()
                }
                _ => false,
            });
        all.extend(entered(steps, index).into_iter().filter(|_| !is_set_again));
    }
    all.retain(|value| secrets::placeholders(&value.text).next().is_none());
    all
}

fn entered(steps: &[ExecutedStep], index: usize) -> Vec<SavedValue> {
    let step = &steps[index];
    let value =
        |text: &str, kind| SavedValue { text: text.to_owned(), kind, in_field: field_check(step) };
    let file = |path: &String| value(path.rsplit(['/', '\\']).next().unwrap_or(path), File);
    if let Some(typed) = step.action.typed_text() {
        // A filter's text is not sent. The body of a form with files cannot be read.
        let writes = steps[index..].iter().flat_map(|later| &later.effect.writes);
        let is_sent = writes.clone().any(|write| write.body.is_empty() || carries(write, typed))
            || typed.chars().count() < MIN_VALUE_LEN;
        return Vec::from_iter(is_sent.then(|| value(typed, Typed)));
    }
    match &step.action {
        _ if let Some(paths) = &step.chosen_files => paths.iter().map(file).collect(),
        Action::On(_, ElementAction::Upload(paths) | ElementAction::DropFiles(paths)) => {
            paths.iter().map(file).collect()
        }
        Action::On(_, ElementAction::Select(choices)) => {
            choices.iter().filter_map(|choice| Some(value(choice.text()?, Chosen))).collect()
        }
        Action::On(_, ElementAction::SetChecked(true))
            if step.effect.element.is_some_and(|id| step.effect.before[id].role == "radio") =>
        {
            vec![value(&step.element_label(), Chosen)]
        }
        Action::On(_, ElementAction::SetChecked(_)) => vec![value("", Chosen)],
        Action::On(_, ElementAction::Click(_)) => {
            Vec::from_iter(picked_option(steps, index).map(|text| value(&text, Chosen)))
        }
        _ => Vec::new(),
    }
}

/// That the step's field has the value that the step gave it.
pub fn field_check(step: &ExecutedStep) -> Option<Check<LocatedElement>> {
    let Action::On(field, gesture) = &step.action else { return None };
    let page = &step.effect.before;
    let state = match gesture {
        ElementAction::Fill(text) if !step.effect.typed_password => State::Value(text.clone()),
        ElementAction::SetChecked(on) => State::Checked(*on),
        ElementAction::Select(choices) if choices.len() == 1 => {
            let label = choices[0].text()?;
            let mut options =
                page.subtree(step.effect.element?).filter(|id| page[*id].tag == "option");
            let option = options.find(|id| page.label(*id) == label);
            State::Value(option.and_then(|id| page[id].attribute("value")).unwrap_or(label).into())
        }
        _ => return None,
    };
    Some(Check::That(field.clone(), state))
}

/// The text of a click's element, if that is an entry of a custom list: the click before it
/// brought it up, and the form or the page after the save shows its text in another place.
fn picked_option(steps: &[ExecutedStep], index: usize) -> Option<String> {
    let (step, save) = (&steps[index], steps.last()?);
    let (page, id) = (&step.effect.before, step.effect.element?);
    let text = shown_texts(page, id)
        .map(|it| text::readable(&page[it].name))
        .find(|it| text::has_letters(it))?;
    if page
        .self_and_ancestors(id)
        .any(|above| matches!(&*page[above].role, "option" | "menuitemradio" | "menuitemcheckbox"))
    {
        return Some(text);
    }
    let is_click =
        |earlier: &&ExecutedStep| matches!(earlier.action, Action::On(_, ElementAction::Click(_)));
    let opener = steps[..index].iter().rfind(is_click)?;
    let count = |page: &Snapshot| {
        shown_texts(page, 0).filter(|it| text::readable(&page[*it].name) == text).count()
    };
    let shows_it_elsewhere = |later: &Snapshot| {
        let entry =
            page[id].handle.and_then(|it| later.find_handle(it)).filter(|it| !later[*it].unseen);
        count(later) > if entry.is_some() { count(page) } else { count(&opener.effect.before) }
    };
    let is_save = index + 1 == steps.len();
    (!step.effect.navigated()
        && !opener.effect.navigated()
        && count(page) > count(&opener.effect.before)
        && (!is_save && shows_it_elsewhere(&save.effect.before)
            || shows_it_elsewhere(&save.effect.after)))
    .then_some(text)
}

/// The text nodes under `root` that a user sees, outside frames.
fn shown_texts(page: &Snapshot, root: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    page.subtree(root).filter(|id| {
        page[*id].is_text()
            && !page.parent(*id).is_some_and(|parent| page[parent].unseen)
            && !page.is_inside(*id, &["iframe"])
    })
}

/// Those that show data. A field has what was typed whether or not it was saved, and a message
/// only repeats it for a moment.
fn data_texts(page: &Snapshot, root: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    shown_texts(page, root).filter(|id| {
        let is_field = |above: NodeId| {
            roles::takes_input(&page[above].role)
                || page[above].attribute("contenteditable").is_some_and(|it| it != "false")
        };
        !page.ancestors(*id).any(is_field) && !is_notice(page, *id)
    })
}

/// Badges and the entries of a list have the classes of notices too, such as `success`.
fn is_notice(page: &Snapshot, id: NodeId) -> bool {
    let is_badge = !page[id].name.trim().contains(' ') && !page.is_inside(id, &["status", "alert"]);
    changes::is_announced(page, id) && !is_badge && !page.is_inside(id, &["row", "article"])
}

/// The texts by which the flow knows its own record: what it typed, and rows that it clicked.
fn record_keys(steps: &[ExecutedStep]) -> Vec<String> {
    let start = sign_in::last_step(steps).map_or(0, |last| last + 1);
    let key = |step: &ExecutedStep| {
        let page = &step.effect.before;
        let in_row = step
            .effect
            .element
            .filter(|id| page.is_inside(*id, &["row"]) && page[*id].role != "button");
        step.action.typed_text().map(text::normalize).or(in_row.map(|id| page.label(id)))
    };
    let keys = steps[start..].iter().filter_map(key);
    keys.filter(|key| key.chars().count() > MIN_VALUE_LEN && text::has_letters(key)).collect()
}

/// The row or card around `id` that has one of `keys`, and a locator for it.
fn own_record(page: &Snapshot, id: NodeId, keys: &[String]) -> Option<(String, Locator)> {
    page.ancestors(id).filter(|above| roles::is_item(&page[*above].role)).find_map(|item| {
        let content = page.text(item);
        let key = text::truncate(
            keys.iter().find(|key| text::contains_word(&content, key))?,
            MAX_QUOTE_LEN,
        );
        Some((key.to_owned(), item_with(&page[item].role, key)))
    })
}

fn item_with(role: &str, key: &str) -> Locator {
    let key = TextMatch::Loose(key.to_owned());
    match role {
        "row" => LocatorPart::role(role, Some(key)).into(),
        _ => Locator(vec![LocatorPart::role(role, None), LocatorPart::has_text(key)]),
    }
}

impl SavedValue {
    /// Locators for the places where the last step's page shows it, best first. `is_later` says
    /// that it was saved by an earlier step.
    pub fn locators(
        &self,
        steps: &[ExecutedStep],
        is_later: bool,
        today: BrowserTime,
    ) -> Vec<Locator> {
        let Some(page) = steps.last().map(|last| &last.effect.after) else { return Vec::new() };
        let keys = record_keys(steps);
        // A page may echo a search for the value, or have the same choice for other reasons.
        let times_typed =
            steps.iter().filter(|it| it.action.typed_text() == Some(&self.text)).count();
        let needs_record =
            is_later && (self.kind == Chosen || times_typed > 1 || !text::has_letters(&self.text));
        let (mut in_record, mut elsewhere) = (Vec::new(), Vec::new());
        for id in data_texts(page, 0) {
            let Some(wording) = self.wording(&text::readable(&page[id].name), today) else {
                continue;
            };
            match own_record(page, id, &keys) {
                Some((key, record)) if wording.literal().is_some_and(|it| key.starts_with(it)) => {
                    in_record.push(record)
                }
                Some((_, record)) => in_record.push(record.join(&Locator::text(wording))),
                None if needs_record
                    || self.kind == Chosen && page.is_inside(id, &["row", "button", "tab"]) => {}
                None if page.is_inside(id, &["heading"]) => {
                    elsewhere.insert(0, LocatorPart::role("heading", Some(wording)).into())
                }
                None => elsewhere.push(Locator::text(wording)),
            }
        }
        // A picture has its file's name only as a label.
        let labelled = page.ids().filter(|id| {
            self.kind == File && matches!(&*page[*id].role, "img" | "link" | "button")
        });
        for id in labelled {
            let Some(wording) = self.wording(&page[id].name, today) else { continue };
            let own = LocatorPart::role(&page[id].role, Some(wording));
            match own_record(page, id, &keys) {
                Some((_, record)) => in_record.push(record.with(own)),
                None => elsewhere.extend((!needs_record).then(|| own.into())),
            }
        }
        [in_record, elsewhere].concat()
    }

    /// A match for the value, if `shown` has it.
    fn wording(&self, shown: &str, today: BrowserTime) -> Option<TextMatch> {
        if self.kind == Chosen {
            let is_same = shown.to_lowercase() == text::readable(&self.text).to_lowercase();
            let is_usable =
                shown.chars().count() >= MIN_VALUE_LEN && volatile::tokens(shown).is_empty();
            return (is_same && is_usable).then(|| TextMatch::Exact(shown.to_owned()));
        }
        if self.kind == File && !shown.contains(&self.text) {
            let (stem, extension) = self.text.rsplit_once('.')?;
            let source =
                format!(r"{}[\w-]+\.{}", js::escape_regex(stem), js::escape_regex(extension));
            return Some(TextMatch::Pattern(JsRegex::new(source))).filter(|it| it.is_match(shown));
        }
        if let Some(date) = pattern!(r"^(\d{4})-(\d\d)-(\d\d)").captures(&self.text) {
            let day =
                BrowserTime { month: date[2].parse().ok()?, day: date[3].parse().ok()?, minute: 0 };
            let dates =
                volatile::tokens(shown).into_iter().filter(|it| it.kind == VolatileKind::Date);
            // Today's date may be the day on which the record was made.
            let is_it = |it: &&str| it.contains(&date[1]) && day.matches(it) && !today.matches(it);
            return dates
                .map(|it| &shown[it.range])
                .find(is_it)
                .map(|it| TextMatch::Loose(it.into()));
        }
        let mut lines = self.text.lines().map(text::normalize);
        let line = lines
            .find(|it| it.chars().count() >= MIN_VALUE_LEN && text::contains_word(shown, it))?;
        Some(TextMatch::Loose(text::truncate(&line, MAX_QUOTE_LEN).to_owned()))
    }
}

/// A locator for the state that the last step's write brought about on the same page: a word that
/// echoes its control, as "Closed" does "Close issue", or one that took the place of another.
pub fn new_state(steps: &[ExecutedStep]) -> Option<Locator> {
    let step = steps.last().filter(|_| has_saved(steps))?;
    let (before, after) = (&*step.effect.before, &*step.effect.after);
    if url::path(&before.url) != url::path(&after.url) || before.nodes.is_empty() {
        return None;
    }
    let (old_root, new_root, scope) =
        step.effect.element.and_then(|id| same_item(before, id, after)).unwrap_or_default();
    let texts = |page, root| {
        BTreeSet::from_iter(shown_texts(page, root).map(|id| text::readable(&page[id].name)))
    };
    let (old_texts, new_texts) = (texts(before, old_root), texts(after, new_root));
    let gone =
        Vec::from_iter(state_texts(before, old_root).filter(|(_, it)| !new_texts.contains(it)));
    let label = step.element_label().to_lowercase();
    let verb = label.split(' ').next().unwrap_or_default();
    let stem = verb.trim_end_matches(['e', 'y']);
    let mut fresh =
        Vec::from_iter(state_texts(after, new_root).filter(|(_, it)| !old_texts.contains(it)));
    let echoes = |shown: &str| {
        stem.len() > 2 && !shown.contains(' ') && shown.to_lowercase().starts_with(stem)
    };
    let has_values = values(steps).iter().any(|value| !value.text.is_empty());
    fresh.retain(|(id, shown)| {
        echoes(shown)
            || !has_values && gone.iter().any(|(old, _)| place(before, *old) == place(after, *id))
    });
    let (_, shown) = fresh.into_iter().min_by_key(|(_, shown)| !echoes(shown))?;
    Some(scope.join(&Locator::text(TextMatch::Exact(shown))))
}

/// The row around `id`, the same row on the page `after`, and a locator for it.
fn same_item(before: &Snapshot, id: NodeId, after: &Snapshot) -> Option<(NodeId, NodeId, Locator)> {
    let title = |page: &Snapshot, item| {
        let mut texts = data_texts(page, item).map(|it| text::readable(&page[it].name));
        texts.find(|it| text::has_letters(it) && !volatile::looks_random(it))
    };
    let old = before.row(id)?;
    let (role, key) = (&before[old].role, title(before, old)?);
    let new = after
        .ids()
        .find(|it| after[*it].role == *role && title(after, *it).as_ref() == Some(&key))?;
    Some((old, new, item_with(role, &key)))
}

/// The short texts that could name a state, such as a badge's.
fn state_texts(page: &Snapshot, root: NodeId) -> impl Iterator<Item = (NodeId, String)> + '_ {
    let texts = data_texts(page, root).map(|id| (id, text::readable(&page[id].name)));
    texts.filter(|(id, shown)| {
        shown.chars().count() <= MAX_STATE_LEN
            && shown.chars().all(|c| c.is_alphabetic() || c == ' ')
            && !shown.is_empty()
            && !page
                .is_inside(*id, &["button", "link", "tab", "columnheader", "term", "navigation"])
            && !changes::is_progress_text(shown)
    })
}

/// The tags above a node, each with its place among its siblings.
fn place(page: &Snapshot, id: NodeId) -> Vec<(&str, usize)> {
    let step = |above: NodeId| {
        let mut siblings =
            page.children(page.parent(above)?).filter(|it| page[*it].tag == page[above].tag);
        Some((&*page[above].tag, siblings.position(|it| it == above)?))
    };
    page.ancestors(id).take(4).filter_map(step).collect()
}
