//! Judges checks on the live page: at the start, just before their action, and when they are due.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::dom::{Handle, Snapshot};
use tenure_core::flow::course::{Basis, Expectation, Held};
use tenure_core::flow::{Action, Check, Op, State, Target, named_wait, url};
use tenure_core::locator::Match;
use tenure_core::text::{self, volatile};

use super::act::Upcoming;
use super::lasting::sought_text;
use super::locate::{Chosen, handle, is_plain};
use super::resolve::sought_role;
use super::waits::SLOW;
use super::{Replay, Stop, Stumble};
use crate::runtime::cdp::{Fault, Outcome};

/// Verbatim checks retry until a timeout, so asking whether one holds now needs a short one.
const GLANCE: Duration = Duration::from_millis(300);

/// A check as it stood before its action.
pub(super) struct Preview {
    pub check: Check<Target>,
    held: bool,
    /// A locator for an element that is expected to go, taken while it is still there.
    pub leaving: Option<Chosen>,
}

impl Replay<'_> {
    /// Notes which checks hold already, just before `action` is performed on `page`.
    pub(super) async fn preview(
        &mut self,
        call: usize,
        action: &Action<Target>,
        page: &Arc<Snapshot>,
        upcoming: Upcoming<'_>,
    ) -> Outcome<()> {
        let check_of = |op: &Op| {
            if let Op::Expect(check) | Op::Await(check) = op { Some(check.clone()) } else { None }
        };
        // The flow starts with what it first does on a page; if it only travels, with its first page.
        let does_something = |action: &Action<Target>| {
            !action.is_navigation() && !matches!(action, Action::Resize { .. })
        };
        let only_travels = !upcoming
            .steps
            .iter()
            .any(|step| matches!(&step.op, Op::Act(later) if does_something(later)));
        // A seed's steps, on line 0, come before the flow.
        let is_seeds = self.stage.flow.source.is_spec() && call == 0;
        let is_open = url::origin(&page.url).is_some() && !is_seeds;
        if self.start.is_none()
            && is_open
            && (does_something(action) || only_travels && action.is_navigation())
        {
            let mut all: Vec<Check<Target>> =
                upcoming.steps.iter().filter_map(|step| check_of(&step.op)).collect();
            all.extend(
                all.iter()
                    .filter_map(|check| self.loosened(check))
                    .map(|(loose, _)| loose)
                    .collect::<Vec<_>>(),
            );
            for check in all.into_iter().chain(upcoming.flagged.iter().cloned()) {
                let held = match &check {
                    Check::Code(code) => {
                        self.run_code(&named_wait::at_once(code), GLANCE).await.is_ok()
                    }
                    check => self.holds(check).await?,
                };
                self.held_at_start.extend(held.then_some(check));
            }
            self.start = Some(Arc::clone(page));
        }
        self.previews.clear();
        let is_last = !upcoming.steps.iter().any(|step| matches!(step.op, Op::Act(_)));
        let flagged = upcoming.flagged.iter().filter(|_| is_last).cloned();
        let after_reply = upcoming.reply().into_iter().flat_map(|(_, rest)| rest.following());
        for check in upcoming.following().chain(after_reply).filter_map(check_of).chain(flagged) {
            let mut leaving = None;
            if let Check::That(target @ Target { locator: Some(locator), .. }, state) = &check
                && state.is_absence()
                && !is_plain(locator)
                && let [element] = self.elements(target).await.unwrap_or_default()[..]
                && let Some(id) = page.find_handle(element)
            {
                leaving = Some(self.locate(page, id).await?);
            }
            let mut held = self.holds(&check).await?;
            if let Check::That(Target { mention: Some(mention), .. }, state) = &check {
                leaving = None;
                if let (true, [id]) = (
                    held && state.is_absence(),
                    &self.seek(page, mention, tenure_core::matcher::identify::Use::Look)[..],
                ) {
                    (leaving, held) = (Some(self.locate(page, *id).await?), false);
                }
            }
            self.previews.push(Preview { held, check, leaving });
        }
        Ok(())
    }

    /// Waits for a check to hold, then pins it down as the test will have it.
    pub(super) async fn expect(
        &mut self,
        call: Option<usize>,
        check: &Check<Target>,
        basis: Basis,
    ) -> Result<(Expectation, Vec<String>), Stop> {
        let stumble = |problem| {
            let role = if let Check::That(target, _) = check { sought_role(target) } else { None };
            Stumble {
                call,
                step: check.sentence(Target::phrase),
                problem,
                is_check: true,
                role,
                is_unclear: false,
            }
        };
        self.progress(&stumble(String::new()).step);
        let loose = self
            .loosened(check)
            .filter(|(loose, _)| basis != Basis::Flag && !self.held_at_start.contains(loose));
        let age = self.open.as_ref().map_or(Duration::ZERO, |open| open.age());
        let mut may_heal = basis != Basis::Flag;
        let (waiting, mut waited) = (Instant::now(), Duration::ZERO);
        let (pinned, notes) = loop {
            self.follow_closed_tab().await?;
            let attempt = async {
                if let Check::Code(code) = check {
                    let named = named_wait::timeout(code);
                    self.run_code(code, named.unwrap_or(self.stage.timeout)).await?;
                    let note = "a check could not be lowered, so it is kept verbatim";
                    return Ok((
                        Check::Code(code.clone()),
                        Vec::from_iter(named.is_none().then(|| note.to_owned())),
                    ));
                }
                if let Some((loose, values)) = &loose
                    && self.holds(loose).await?
                    && self.are_products(loose, values).await?
                {
                    let (pinned, mut notes) = self.pin(loose).await?;
                    notes.extend(values.iter().map(|(kind, value)| {
                        format!(
                            "the recorded check had {} ({value}); the test takes any",
                            kind.noun()
                        )
                    }));
                    return Ok((pinned, notes));
                }
                self.judge(check).await?;
                let (pinned, mut notes) = self.pin(check).await?;
                notes.extend(self.data_caveat(check));
                Ok((pinned, notes))
            };
            match attempt.await {
                Ok(done) => break done,
                Err(Fault::Fatal(error)) => return Err(error.into()),
                Err(Fault::Rejected(problem)) => return Err(stumble(problem).into()),
                // A forbidden state is judged on the settled page, and is not waited away.
                Err(Fault::Obstacle(problem)) if basis == Basis::Flag && check.is_absence() => {
                    return Err(stumble(problem).into());
                }
                Err(Fault::Obstacle(_)) if may_heal && self.is_confirmed_missing(waiting).await => {
                    may_heal = false;
                    if let Some((healed, note, held_at_start)) =
                        self.healed_check(call.unwrap_or_default(), check).await
                    {
                        self.held_at_start.extend(held_at_start.then(|| healed.clone()));
                        let (expectation, notes) =
                            Box::pin(self.expect(call, &healed, basis)).await?;
                        return Ok((expectation, [vec![note], notes].concat()));
                    }
                }
                Err(_) if self.may_wait(waiting).await => waited = waiting.elapsed(),
                Err(Fault::Obstacle(problem)) => return Err(stumble(problem).into()),
                Err(Fault::Stale) => {
                    return Err(stumble("the page kept changing".to_owned()).into());
                }
            }
        };
        let held = Held {
            at_start: self.held_at_start.contains(check),
            before_its_action: self.held_before(check),
        };
        let was_slow =
            self.moves.last().is_some_and(|last| last.expectations.iter().any(|other| other.slow));
        Ok((
            Expectation {
                slow: was_slow || age + waited > SLOW,
                held,
                ..Expectation::new(pinned, basis)
            },
            notes,
        ))
    }

    pub(super) fn leaving(&self, check: &Check<Target>) -> Option<Chosen> {
        self.previews.iter().find(|preview| preview.check == *check)?.leaving.clone()
    }

    /// Whether it held just before the last action.
    pub(super) fn held_before(&self, check: &Check<Target>) -> bool {
        self.previews.iter().any(|preview| preview.check == *check && preview.held)
    }

    fn data_caveat(&self, check: &Check<Target>) -> Option<String> {
        let sought = sought_text(check)?;
        let is_given = |token: &volatile::Token| self.was_typed(&sought[token.range.clone()]);
        let token = volatile::tokens(sought).into_iter().find(|token| !is_given(token))?;
        Some(format!(
            "the expected {} holds {}, so the test depends on the same data",
            text::quoted(sought),
            token.kind.noun()
        ))
    }

    pub(super) async fn holds(&self, check: &Check<Target>) -> Outcome<bool> {
        match self.judge(check).await {
            Err(Fault::Fatal(error)) => Err(error.into()),
            verdict => Ok(verdict.is_ok()),
        }
    }

    /// An obstacle says what the page has instead.
    pub(super) async fn judge(&self, check: &Check<Target>) -> Outcome<()> {
        let shown = |found: &str| {
            text::quoted(&text::excerpt(&self.stage.secrets.borrow().scrub(found), 120))
        };
        let (holds, instead) = match check {
            Check::Url { url, negated } => {
                let now = self.page.url();
                (
                    url.is_match(&now) != *negated,
                    format!("the URL is {}", shown(&url::relative(&now))),
                )
            }
            Check::Title(title) => {
                let now = self.page.title().await?;
                (title.is_match(&now), format!("the title is {}", shown(&now)))
            }
            Check::Download(_) | Check::Code(_) => (false, String::new()),
            Check::That(target, state) => {
                let found = self.elements(target).await?;
                let visible = self.visible(&found).await?.len();
                let facts = match found[..] {
                    [only] => Some(self.page.inspect(only).await?),
                    _ => None,
                };
                match (state, facts) {
                    (State::Visible | State::SomeVisible, _) => {
                        (visible > 0, "the page does not show it".to_owned())
                    }
                    (State::Hidden, _) => (visible == 0, "the page shows it".to_owned()),
                    (State::Count(count), _) => {
                        (found.len() == *count, format!("{} found", found.len()))
                    }
                    (_, None) => {
                        (false, format!("{} found", text::counted(found.len(), "element")))
                    }
                    (State::Text(whole), Some(facts)) => {
                        let is_pattern = matches!(whole, Match::Pattern(_));
                        (
                            whole.is_match(&facts.text)
                                || (is_pattern && whole.is_match(facts.text.trim())),
                            format!("it reads {}", shown(&text::normalize(&facts.text))),
                        )
                    }
                    (State::ContainsText(part), Some(facts)) => {
                        let now = text::normalize(&facts.text);
                        (now.contains(&text::normalize(part)), format!("it reads {}", shown(&now)))
                    }
                    (State::Value(value), Some(facts)) => {
                        let now = facts.value.unwrap_or_default();
                        (
                            now == self.reveal(value),
                            format!(
                                "its value is {}",
                                if facts.is_password { "another".to_owned() } else { shown(&now) }
                            ),
                        )
                    }
                    (State::Checked(on), Some(facts)) => {
                        (facts.checked == Some(*on), "it is the other way".to_owned())
                    }
                    (State::Enabled(on), Some(facts)) => {
                        (facts.enabled == *on, "it is the other way".to_owned())
                    }
                    (State::Idle, Some(_)) => (true, String::new()),
                }
            }
        };
        if holds { Ok(()) } else { Err(Fault::Obstacle(instead)) }
    }

    pub(super) async fn elements(&self, target: &Target) -> Outcome<Vec<Handle>> {
        let Some(locator) = target.locator.as_ref().filter(|_| target.sighting.is_none()) else {
            let page = self.look().await?;
            return Ok(vec![handle(&page, self.resolve(target, &page, None).await?)?]);
        };
        let mut found = self.page.query(locator).await?;
        if target.in_any_frame && self.visible(&found).await?.is_empty() {
            let page = self.look().await?;
            for iframe in
                page.ids().filter(|id| page[*id].role == "iframe" && page.subtree(*id).len() > 1)
            {
                let inside = self.frame(&page, iframe).await?.located.locator.join(locator);
                found = self.page.query(&inside).await?;
                if !self.visible(&found).await?.is_empty() {
                    break;
                }
            }
        }
        found.truncate(if target.takes_first { 1 } else { found.len() });
        Ok(found)
    }

    pub(super) async fn visible(&self, elements: &[Handle]) -> Outcome<Vec<Handle>> {
        let mut visible = Vec::new();
        for element in elements {
            if self.page.inspect(*element).await?.visible {
                visible.push(*element);
            }
        }
        Ok(visible)
    }
}
