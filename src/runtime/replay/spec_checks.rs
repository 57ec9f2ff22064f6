//! Runs a spec's checks, and gives each the locator that its test will use.

use std::time::{Duration, Instant};

use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::flow::executed::ExpectationSource::RecordedCheck;
use tenure_core::flow::executed::{AlreadyHeld, Expectation, LocatedElement};
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::flow::{Check, PageCheck, State, StepFailure, Target, named_wait};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::locator_gen::LocatorCandidate;
use tenure_core::matcher::identify::MentionAction;
use tenure_core::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use tenure_core::text::{self, pattern};
use tenure_core::timeouts;

use super::locate::{ChosenLocator, LocatedCheck, element_handle};
use super::{Replay, ReplayError, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected, Stale};
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    pub(super) async fn run_spec_check(
        &mut self,
        line: usize,
        check: &Check<Target>,
        may_wait: bool,
    ) -> ReplayResult<()> {
        let failure = StepFailure::of_check(Some(line), check);
        self.context.ui.progress(&failure.step);
        // An absence is checked only after the page has had time to show the element.
        let is_of_any_page = matches!(check, Check::That(_, state) if state.is_of_list() || matches!(state, State::Remember(_)));
        if check.is_absence()
            || is_of_any_page
            || matches!(check, Check::Download(_) | Check::Page(_))
        {
            self.finish_step(None).await?;
        }
        let spec_timeout = self.context.flow.check_timeouts.get(&line).copied();
        let (started, mut waited) = (Instant::now(), Duration::ZERO);
        let (mut located, notes) = loop {
            self.follow_closed_tab().await?;
            match self.interpret_check(check).await {
                Ok(found) => break found,
                Err(NotReady(_) | Stale)
                    if may_wait && self.wait_to_retry(started).await
                        || spec_timeout.is_some_and(|limit| started.elapsed() < limit) =>
                {
                    waited = started.elapsed()
                }
                Err(error) => return Err(ReplayError::at(failure, error)),
            }
        };
        self.find_member_for_check(&mut located).await;
        let already_held = match check {
            Check::That(_, State::Remember(_)) | Check::Page(PageCheck::NoConsoleErrors) => {
                AlreadyHeld { at_start: true, before_action: true }
            }
            _ => self.already_held(check),
        };
        if let Some(last) = self.steps.last_mut() {
            last.notes.extend(notes);
            if matches!(located, Check::Download(_)) {
                last.expectations.retain(|each| !matches!(each.check, Check::Download(_)));
            }
            let expectation = Expectation::new(located, RecordedCheck);
            last.expectations.push(Expectation {
                slow: waited > timeouts::SLOW_THRESHOLD,
                spec_timeout,
                line: Some(line),
                already_held,
                ..expectation
            });
        }
        Ok(())
    }

    /// Returns the check as it will appear in the test, if it holds now.
    async fn interpret_check(&mut self, check: &Check<Target>) -> BrowserResult<LocatedCheck> {
        // A locator that missed the element while it was present cannot prove that it is gone.
        if let Some(gone) = self.disappearing_locator(check) {
            self.verify_check(&Check::That(gone.located.locator.clone().into(), State::Hidden))
                .await?;
            return Ok(gone.into_check(State::Hidden));
        }
        match check {
            Check::Page(own) => return Ok((self.interpret_page_check(own).await?, Vec::new())),
            Check::That(Target { mention: Some(mention), .. }, state)
                if mention.subject().kind == MentionKind::Record
                    || mention.subject().is_item()
                        && mention.subject().position.is_some()
                        && state.is_text()
                        && mention.subject().name.is_none()
                        && mention.subject().filters.is_empty() =>
            {
                return self.check_records(mention, state).await;
            }
            Check::That(Target { mention: Some(mention), .. }, State::Visible)
                if let Some(kind) = message_kind(mention) =>
            {
                return self.check_new_message(kind).await;
            }
            _ => {}
        }
        let mut problem = None;
        for mut reading in check.interpretations() {
            match self.verify_reading(&reading).await {
                Err(NotReady(instead)) => problem = Some(instead),
                Err(error) => return Err(error),
                Ok(()) => {
                    if let Check::That(Target { mention: Some(mention), .. }, _) = check {
                        reading = self.validate_absence_check(mention, reading).await?;
                    }
                    return Ok((self.make_strict(reading).await?, Vec::new()));
                }
            }
        }
        match check {
            Check::That(Target { mention: Some(mention), .. }, state)
                if state.is_of_list() || state.is_absence() =>
            {
                self.check_as_records(mention, state)
                    .await?
                    .ok_or(NotReady(problem.unwrap_or_default()))
            }
            Check::That(Target { mention: Some(mention), .. }, state) => {
                match self.check_by_search(mention, state, problem).await {
                    Err(NotReady(problem) | Rejected(problem))
                        if let Some(found) = self.check_text_in_place(mention, state).await? =>
                    {
                        tracing::debug!("{problem}; the text is looked for instead");
                        Ok(found)
                    }
                    other => other,
                }
            }
            _ => Err(NotReady(problem.unwrap_or_default())),
        }
    }

    /// "The list shows X" holds if X is in what a person would call the list, whatever its markup.
    /// The test then checks the element that has the text.
    async fn check_text_in_place(
        &self,
        mention: &ElementMention,
        state: &State,
    ) -> BrowserResult<Option<LocatedCheck>> {
        let subject = mention.subject();
        let (mut segments, sought) = match (state, &subject.name) {
            (State::ContainsText(part), _) => {
                (mention.segments.clone(), TextMatch::Loose(part.clone()))
            }
            // "The total is 3" is shown as "Total: 3".
            (
                State::Text(TextMatch::Exact(value)),
                Some(MentionName::Visible(TextMatch::Loose(label))),
            ) if let Some(text) = labelled_value(&*self.snapshot().await?, label, value) => {
                (mention.segments[..mention.segments.len() - 1].to_vec(), TextMatch::Exact(text))
            }
            (State::Text(whole), _) => (mention.segments.clone(), whole.clone()),
            (State::Visible, Some(MentionName::Visible(name)))
                if matches!(
                    subject.kind,
                    MentionKind::Any | MentionKind::Text | MentionKind::Message
                ) =>
            {
                (mention.segments[..mention.segments.len() - 1].to_vec(), name.clone())
            }
            _ => return Ok(None),
        };
        segments.push(MentionSegment {
            kind: MentionKind::Text,
            name: Some(MentionName::Visible(sought.clone())),
            ..MentionSegment::default()
        });
        let page = self.snapshot().await?;
        let mut found = self.find_mention(
            &page,
            &ElementMention { segments, words: sought.describe() },
            MentionAction::Inspect,
        );
        found.retain(|id| sought.is_match(&page.text(*id)));
        found.sort_by_key(|id| self.was_there(&page, *id));
        let Some(&id) = found.first() else { return Ok(None) };
        if self.page.is_busy().await {
            return Ok(None);
        }
        let exact = sought.literal().map(|text| TextMatch::Exact(text.to_owned()));
        // A word is easily part of another: "Open" of "Reopened".
        let own = exact
            .filter(|it| it.is_match(&page.text(id)))
            .into_iter()
            .chain([sought])
            .map(Locator::text);
        let candidates =
            Vec::from_iter(own.flat_map(|own| self.generator(&page).with_scopes(id, &own)));
        if self.first_exact(&candidates, &[element_handle(&page, id)?]).await?.is_none() {
            let own = Vec::from_iter(candidates.into_iter().take(1));
            return Ok(Some(self.choose_locator(&page, id, own).await?.into_check(State::Visible)));
        }
        Ok(Some(self.choose_locator(&page, id, candidates).await?.into_check(State::Visible)))
    }

    /// "A success message" is a new one that is no error.
    async fn check_new_message(&self, kind: MessageKind) -> BrowserResult<LocatedCheck> {
        let page = self.snapshot().await?;
        let earlier = self
            .steps
            .iter()
            .rev()
            .find(|done| done.action.is_interaction())
            .map(|done| &*done.effect.before);
        let messages = changes::new_messages(earlier.unwrap_or(&Snapshot::default()), &page);
        let fits = |it: &&changes::PageMessage| match it.kind {
            MessageKind::Announcement if changes::is_rejection_text(&it.text) => {
                kind == MessageKind::Error
            }
            own => own == kind,
        };
        let message =
            messages.iter().find(fits).ok_or(NotReady("the page shows no new one".to_owned()))?;
        let mut candidates = self.generator(&page).for_action(message.node);
        // A locator for the place alone would find the next error too.
        candidates.sort_by_key(|it| it.locator.subject().and_then(LocatorPart::text).is_none());
        Ok(self.choose_locator(&page, message.node, candidates).await?.into_check(State::Visible))
    }

    async fn interpret_page_check(
        &self,
        check: &PageCheck,
    ) -> BrowserResult<Check<LocatedElement>> {
        let now = self.page.url();
        let before = self.steps.last().map_or("", |last| &last.effect.before.url);
        let address = |url| Ok(Check::Url { url, negated: false });
        match check {
            PageCheck::Same if url::path(before) == url::path(&now) => {
                address(UrlMatch::Path(url::path(&now)))
            }
            PageCheck::Same => {
                Err(NotReady(format!("the URL is now {}", text::quoted(&url::relative(&now)))))
            }
            PageCheck::Named(name) => {
                let plain = |text: &str| {
                    pattern!(r"(sign|log)\W?(in|on)")
                        .replace_all(&text.to_lowercase(), "login")
                        .into_owned()
                };
                let wanted = plain(name);
                let has_name = |text: &str| {
                    wanted.split(' ').all(|word| plain(text).contains(word.trim_end_matches('s')))
                };
                let (page, title) = (self.snapshot().await?, self.page.title().await?);
                let heading =
                    page.ids().find(|id| page[*id].role == "heading" && has_name(&page[*id].name));
                let is_home = pattern!("^(home ?(page)?|start|front)$").is_match(&wanted)
                    && url::path(&now) == "/";
                let by_address = UrlMatch::from_navigation(before, &now, |_| false)
                    .or(UrlMatch::from_navigation("about:blank", &now, |_| false));
                match (by_address, heading) {
                    (Some(url), _) if is_home || has_name(&url::relative(&now)) => address(url),
                    (_, Some(id)) => {
                        Ok(Check::That(self.locate(&page, id).await?.located, State::Visible))
                    }
                    _ if has_name(&title) => Ok(Check::Title(TextMatch::Exact(title))),
                    _ => Err(NotReady(
                        "neither the URL, the title nor a heading has that name".to_owned(),
                    )),
                }
            }
            PageCheck::Response { method, path, status } => {
                let requests = self
                    .steps
                    .iter()
                    .flat_map(|done| done.effect.reads.iter().chain(&done.effect.writes));
                let latest = requests.rev().find(|it| {
                    it.url.contains(path)
                        && method.as_ref().is_none_or(|method| *method == it.method)
                });
                // The replay does not keep every request, so the proof judges the others.
                match latest.and_then(|it| it.status).filter(|found| found != status) {
                    Some(other) => Err(Rejected(format!("it returned {other}"))),
                    None => Ok(Check::Page(check.clone())),
                }
            }
            PageCheck::NoConsoleErrors => Ok(Check::Page(check.clone())),
        }
    }

    /// The element may be in a frame, or of a different kind than the sentence says. `problem` is
    /// why the literal readings failed.
    async fn check_by_search(
        &mut self,
        mention: &ElementMention,
        state: &State,
        mut problem: Option<String>,
    ) -> BrowserResult<LocatedCheck> {
        let page = self.snapshot().await?;
        let is_read = state.is_text() || matches!(state, State::Number { .. } | State::Remember(_));
        let (id, in_row) = match self.resolve_mention(mention, &page, MentionAction::Inspect).await
        {
            // "The Status column" names its header.
            Ok(id)
                if is_read
                    && page[id].role == "columnheader"
                    && mention.subject().role().is_none() =>
            {
                return Err(NotReady(
                    problem.unwrap_or("it names a column, and no row".to_owned()),
                ));
            }
            Err(NotReady(_))
                if is_read
                    && let Some((id, locator)) = self.mention_finder(&page).find_cell(mention) =>
            {
                let caveat = Some("only its position tells its column".to_owned());
                (id, Some(LocatorCandidate { locator, caveat }))
            }
            Err(NotReady(missing)) => return Err(NotReady(problem.unwrap_or(missing))),
            found => (found?, None),
        };
        let state = state_for_element(state, &page, id);
        if let State::Remember(name) = &state {
            let element = self.page.inspect(element_handle(&page, id)?).await?;
            let own = text::normalize(&element.value.unwrap_or(element.text));
            self.remembered.insert(
                name.clone(),
                Some(own).filter(|it| !it.is_empty()).ok_or(NotReady("it is empty".to_owned()))?,
            );
        }
        let ChosenLocator { mut located, notes } = if is_read {
            let own = self.generator(&page).for_text_assertion(id);
            self.choose_locator(&page, id, in_row.into_iter().chain(own).collect()).await?
        } else {
            self.locate(&page, id).await?
        };
        located.has_value = matches!(&*page[id].tag, "input" | "textarea" | "select");
        // A locator may have a wildcard in place of a number that the sentence asserts.
        let is_pattern = |part: &LocatorPart| matches!(part.text(), Some(TextMatch::Pattern(_)));
        if state == State::Visible
            && located.locator.any(&is_pattern)
            && let Some(problem) = problem
        {
            return Err(NotReady(problem));
        }
        for reading in Check::That(Target::from(located.locator.clone()), state).interpretations() {
            match self.verify_reading(&reading).await {
                Ok(()) => return Ok((reading.map(|_| located.clone()), notes)),
                Err(NotReady(instead)) => problem = Some(instead),
                Err(error) => return Err(error),
            }
        }
        Err(NotReady(problem.unwrap_or_default()))
    }

    async fn verify_reading(&mut self, reading: &Check<Locator>) -> BrowserResult<()> {
        let download = self.steps.last().and_then(|last| last.effect.download.as_deref());
        match reading {
            Check::Code(code) => {
                let timeout = named_wait::timeout(code).unwrap_or(self.context.timeout);
                self.run_code(code, timeout).await.map(drop)
            }
            Check::Download(name) => match download {
                Some(file) if name.is_match(file) => Ok(()),
                Some(file) => Err(Rejected(format!("the file is named {}", text::quoted(file)))),
                None => Err(Rejected("nothing was downloaded".to_owned())),
            },
            _ => self.verify_check(&reading.map(|locator| locator.clone().into())).await,
        }
    }

    /// Playwright's assertions need a single element, whereas a sentence accepts any match.
    async fn make_strict(&self, check: Check<Locator>) -> BrowserResult<Check<LocatedElement>> {
        let Check::That(locator, state) = check else {
            return Ok(check.map(|_| LocatedElement::default()));
        };
        let found = self.page.query(&locator).await?;
        if matches!(state, State::AtMost(_)) && found.is_empty() {
            return Err(NotReady("none is found, so there could never be too many".to_owned()));
        }
        let shown = locator.clone().with(LocatorPart::Visible(true));
        let (locator, state) = match state {
            State::Hidden if found.len() > 1 => (shown, State::Count(0)),
            State::Visible if found.len() > 1 && self.filter_visible(&found).await?.len() == 1 => {
                (shown, state)
            }
            State::Visible if found.len() > 1 => (locator, State::SomeVisible),
            state => (locator, state),
        };
        self.ensure_baseline_entry(&*self.snapshot().await?, &locator).await;
        Ok(Check::That(locator.into(), state))
    }
}

/// A text of the page that is just this label and this value.
fn labelled_value(page: &Snapshot, label: &str, value: &str) -> Option<String> {
    let has_both = |text: &String| {
        let own = text.strip_suffix(value).map(|rest| rest.trim_end_matches([':', ' ']));
        own.is_some_and(|own| own.eq_ignore_ascii_case(label))
    };
    page.ids()
        .filter(|id| !page[*id].is_text() && page.subtree(*id).len() < 10)
        .map(|id| page.text(id))
        .find(has_both)
}

/// The kind of message that the words ask for, if they give no text and say which.
fn message_kind(mention: &ElementMention) -> Option<MessageKind> {
    let [only] = &mention.segments[..] else { return None };
    let says = |words: &[&str]| {
        only.is_unnamed() && only.description.iter().any(|word| words.contains(&&**word))
    };
    let kinds = [
        (&["success", "confirmation"][..], MessageKind::Announcement),
        (&["error", "validation"], MessageKind::Error),
    ];
    kinds
        .into_iter()
        .find(|each| only.kind == MentionKind::Message && says(each.0))
        .map(|each| each.1)
}

/// The state that Playwright can assert on this kind of element.
fn state_for_element(state: &State, page: &Snapshot, id: NodeId) -> State {
    use State::{ContainsText, Text, Value};
    match (state, page[id].tag.as_str()) {
        (Text(TextMatch::Exact(value)) | ContainsText(value), "input" | "textarea") => {
            Value(value.clone())
        }
        // A sentence gives the selected option's label, but Playwright asserts its value.
        (Text(TextMatch::Exact(label)) | ContainsText(label) | Value(label), "select") => {
            let option =
                page.subtree(id).find(|id| page[*id].tag == "option" && page.label(*id) == *label);
            Value(option.and_then(|id| page[id].attributes.get("value")).unwrap_or(label).clone())
        }
        (Value(value), _) if value.is_empty() && !roles::takes_input(&page[id].role) => {
            Text(TextMatch::Exact(String::new()))
        }
        _ => state.clone(),
    }
}
