//! Suggests a step that a test now needs: a click that opens a menu or a tab, closes a dialog, or
//! opens a list that was a `<select>`. Each is explored while the page's requests are held, and is
//! never written without a person.

mod statement;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use statement::Statement;
use tenure_core::dom::{ElementHandle, NodeId};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::matcher::{MatchContext, openers};
use tenure_core::page::settle::{SettleState, SettleWait};
use tenure_core::page::trial::Trial;
use tenure_core::text::{self, js, quoted};
use tenure_core::timeouts::{self, WaitLimits};

use super::diagnose::{BreakContext, FrameSegment, new_locators, read_page};
use super::healer::Healer;
use super::state::{Choice, Repair, call_key};
use super::{Cause, PageResult, Unresolved};
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, Obstacle, WorkerConnection};

const NEEDS_A_PERSON: &str = "a step is added";

/// What came of the steps that were tried.
pub enum Steps {
    /// The call can go on, with this locator.
    LeadTo(Locator),
    /// This option is to be clicked instead of selected.
    LeadToOption(Locator),
    Declined(Unresolved),
}

/// An element, with its locator and that locator's code at the statement.
struct Target {
    locator: Locator,
    code: String,
    description: String,
}

/// The page after a click. `sent` says what the click tried to send, which was aborted.
struct Explored {
    snapshot: FrameSnapshot,
    sent: Option<String>,
}

struct Explorer<'a> {
    healer: &'a Healer<'a>,
    worker: &'a mut WorkerConnection,
    call: &'a LocatorCall,
    /// The call's locator with the repairs so far.
    locator: Locator,
    statement: Statement,
}

impl Healer<'_> {
    pub(super) fn statement(&self, call: &LocatorCall) -> Option<Statement> {
        let place = call.stack.first().filter(|_| !self.is_for_chain)?;
        Statement::at(self.context.sources.get(&place.file)?, place, self.context.playwright.get())
    }

    fn explorer<'a>(
        &'a self,
        worker: &'a mut WorkerConnection,
        call: &'a LocatorCall,
    ) -> Option<Explorer<'a>> {
        // A test that is on trial must do nothing but its own steps.
        let is_busy = self.pending_openers.borrow().contains_key(&call_key(call))
            || self.state().trials.iter().any(|it| it.call.test == call.test);
        if !call.acts_on_element() || call.is_retried || is_busy {
            return None;
        }
        let (statement, locator) = (self.statement(call)?, self.repaired_locator(call));
        Some(Explorer { healer: self, worker, call, locator, statement })
    }

    /// For a locator that finds nothing. `None` if no step brings its element onto the page.
    pub async fn find_steps(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
    ) -> PageResult<Option<Steps>> {
        let BreakContext { call, snapshot, case, .. } = *broken;
        let Some(mut explorer) = self.explorer(worker, call) else { return Ok(None) };
        if let Some(id) = case.select_replacement()
            && let Some(list) = explorer.target(snapshot, id).await?
        {
            return explorer.pick_option(list).await.map(Some);
        }
        explorer.reveal(snapshot, case).await
    }

    /// For a locator that finds its element. `None` if nothing keeps the call from acting on it.
    pub async fn clear_obstacle(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
    ) -> Option<Steps> {
        let mut explorer = self.explorer(worker, call)?;
        let wait = call.timeout.unwrap_or(Duration::MAX).min(timeouts::MAX_ELEMENT_WAIT);
        let obstacle = explorer.worker.obstacle(locator, wait).await?;
        let snapshot = explorer.worker.snapshot(locator).await?;
        let id = *snapshot.found.first()?;
        match obstacle {
            Obstacle::Covered => explorer.uncover(&snapshot, id).await.ok()?,
            Obstacle::NotASelect => {
                let code = explorer.statement.own_code()?.to_owned();
                let description = call.fingerprinter(&snapshot.page).features(id).describe();
                let list = Target { locator: locator.clone(), code, description };
                openers::opens_options(&snapshot.page[id]).then_some(())?;
                explorer.pick_option(list).await.ok()
            }
        }
    }

    /// Runs after the call has ended. Keeps the added step only if the call then passed.
    pub fn finish_opener(&self, call: &LocatorCall, has_helped: bool) {
        let pending = self.pending_openers.borrow_mut().remove(&call_key(call));
        let Some(mut repair) = pending.filter(|_| has_helped) else { return };
        let repairs = &mut self.state_mut().repairs;
        match repairs.iter_mut().find(|known| known.choices == repair.choices) {
            Some(known) => drop(known.needed_by.insert(call.test.clone())),
            None => {
                repair.needed_by.insert(call.test.clone());
                repairs.push(repair);
            }
        }
    }
}

impl Explorer<'_> {
    /// Tries each menu and tab that the element may have moved into.
    async fn reveal(
        &mut self,
        first: &FrameSnapshot,
        case: &MatchContext<'_>,
    ) -> PageResult<Option<Steps>> {
        let visible = first.page.nodes.iter().filter(|node| !node.unseen);
        let shown: HashSet<ElementHandle> = visible.filter_map(|node| node.handle).collect();
        let mut all = Vec::new();
        for id in case.likely_openers() {
            all.extend(self.target(first, id).await?);
        }
        for opener in all {
            let Some(Explored { snapshot, sent }) = self.click(&opener).await? else { continue };
            let mut edits = vec![self.statement.click_first(&opener.code)];
            let visible = self.locator.clone().with(LocatorPart::Visible(true));
            let counts = self.worker.count(&[self.locator.clone(), visible]).await?;
            let mut locator = self.locator.clone();
            if !counts.iter().all(|count| self.call.accepts_count(*count)) {
                let moved = case.moved_element(&self.call.fingerprinter(&snapshot.page), &shown);
                let target = match moved {
                    Some(id) => self.target(&snapshot, id).await?,
                    None => None,
                };
                match target.and_then(|it| Some((self.statement.replace_locator(&it.code)?, it))) {
                    Some((edit, target)) => {
                        edits.push(edit);
                        locator = target.locator;
                    }
                    // The page stays held.
                    None if sent.is_some() => break,
                    None => {
                        self.worker.press_escape().await?;
                        continue;
                    }
                }
            }
            let reason = format!("the element is there after a click on {}", opener.description);
            return Ok(Some(
                self.suggest(&opener, edits, reason, sent, Steps::LeadTo(locator)).await,
            ));
        }
        Ok(None)
    }

    /// Tries the buttons that close a dialog or a banner.
    async fn uncover(&mut self, snapshot: &FrameSnapshot, id: NodeId) -> PageResult<Option<Steps>> {
        for button in openers::dismiss_buttons(&snapshot.page, id) {
            let Some(button) = self.target(snapshot, button).await? else { continue };
            let Some(Explored { sent, .. }) = self.click(&button).await? else { continue };
            if self.worker.obstacle(&self.locator, timeouts::MIN_ELEMENT_WAIT).await.is_none() {
                let edits = vec![self.statement.click_first(&button.code)];
                let reason =
                    format!("the element is covered until {} is clicked", button.description);
                let next = Steps::LeadTo(self.locator.clone());
                return Ok(Some(self.suggest(&button, edits, reason, sent, next).await));
            }
            if sent.is_some() {
                break;
            }
        }
        Ok(None)
    }

    /// Opens a list that was a `<select>`, and finds the option that the call selects.
    async fn pick_option(&mut self, list: Target) -> PageResult<Steps> {
        let change = format!("the select is now {}, which opens a list", list.description);
        let (healer, call) = (self.healer, self.call);
        let decline = |why: &str| {
            let detail = format!("{change}, and {why}");
            Ok(Steps::Declined(healer.unresolved(call, Cause::NoSafeEdit, detail)))
        };
        let [value] = &call.values[..] else { return decline("the call names no single option") };
        let Some(Explored { snapshot, sent }) = self.click(&list).await? else {
            return decline("it could not be opened");
        };
        let Some(id) = openers::option_for(&snapshot.page, value) else {
            return decline(&format!("it has no option {}", quoted(value)));
        };
        let name = text::readable(&snapshot.page[id].name);
        let option =
            LocatorPart::role(&snapshot.page[id].role, Some(TextMatch::Exact(name.clone())));
        let locator = FrameSegment::last(&self.locator).with_local(&option.into());
        let mut code = self.statement.code_from_page(&locator);
        if let Some(variable) = self.statement.variable_argument() {
            if name != *value {
                return decline("its options' texts are not the values that the test passes");
            }
            for mark in ['\'', '"'] {
                let literal = format!("name: {mark}{}{mark}", js::escape_for_quote(mark, &name));
                code = code.replace(&literal, &format!("name: {variable}"));
            }
        }
        let Some(click) = self.statement.replace_with_click(&code) else {
            return decline("this call cannot be turned into two clicks");
        };
        let edits = vec![self.statement.click_first(&list.code), click];
        Ok(self.suggest(&list, edits, change.clone(), sent, Steps::LeadToOption(locator)).await)
    }

    /// Prefers the scope of the call's own locator, which may be a caller's row.
    async fn target(&mut self, snapshot: &FrameSnapshot, id: NodeId) -> PageResult<Option<Target>> {
        let (segment, node) = (FrameSegment::last(&self.locator), &snapshot.page[id]);
        let parameters = self.call.chain.parameter_values();
        let scope = segment.local.prefix(segment.local.0.len().saturating_sub(1));
        let name = text::readable(&node.name);
        let is_fixed = !name.is_empty() && !parameters.iter().any(|it| name.contains(it));
        let names = [TextMatch::Loose(name.clone()), TextMatch::Exact(name)].map(Some);
        let names = names.into_iter().filter(|_| is_fixed).chain([None]);
        let mut all: Vec<(Locator, String)> = Vec::new();
        for name in names.filter(|_| !scope.0.is_empty() && !node.role.is_empty()) {
            let own = LocatorPart::role(&node.role, name).into();
            all.extend(self.statement.code_in_scope(&own).map(|code| (scope.join(&own), code)));
        }
        for local in new_locators(self.call, snapshot, id, &parameters) {
            let code = self.statement.code_from_page(&segment.before.join(&local));
            all.push((local, code));
        }
        let locals = Vec::from_iter(all.iter().map(|each| each.0.clone()));
        let unique = self.worker.first_unique(snapshot, &locals, id).await?;
        Ok(all.into_iter().find(|each| Some(&each.0) == unique.as_ref()).map(|(local, code)| {
            Target {
                locator: segment.before.join(&local),
                code,
                description: self.call.fingerprinter(&snapshot.page).features(id).describe(),
            }
        }))
    }

    /// Clicks while only reads are let through. `None` if that cannot be done.
    async fn click(&mut self, target: &Target) -> PageResult<Option<Explored>> {
        tracing::info!(element = target.description, "exploring with the requests held");
        let traffic = &self.healer.context.traffic;
        let id = traffic.start_trial(&self.call.test, Trial::exploring);
        let has_clicked =
            self.worker.hold_requests().await && self.worker.click(&target.locator).await.is_ok();
        let limits = WaitLimits::for_element(timeouts::HEAL_QUIET, timeouts::TRIAL_REQUEST);
        let (started, mut wait) = (Instant::now(), SettleWait::default());
        while has_clicked
            && let Ok(activity) = self.worker.activity().await
            && let SettleState::Wait(pause) = wait.update(started.elapsed(), &activity, &limits)
        {
            tokio::time::sleep(pause).await;
        }
        traffic.trial(id).end_step();
        let sent = traffic.trial(id).failure.clone();
        if sent.is_none() {
            self.healer.await_release(self.worker, self.call).await;
        }
        let snapshot = read_page(self.worker, &FrameSegment::last(&self.locator).before).await?;
        Ok(has_clicked.then_some(Explored { snapshot, sent }))
    }

    /// The test goes on with `next`, unless the click tried to send something.
    async fn suggest(
        &mut self,
        first: &Target,
        edits: Choice,
        reason: String,
        sent: Option<String>,
        next: Steps,
    ) -> Steps {
        let (healer, call) = (self.healer, self.call);
        let (then, is_option) = match &next {
            Steps::LeadTo(locator) => (locator, ""),
            Steps::LeadToOption(locator) => (locator, ".click()"),
            Steps::Declined(_) => return next,
        };
        let subject = format!("{} {}", call.locator, first.description);
        let id = healer.repair_id(&edits[0], &subject, &call.chain.parameter_values());
        if healer.rejected.contains(&id) {
            let detail =
                format!("{reason}, but that step was rejected (.tenure/rejected/{id}.json)");
            return Steps::Declined(healer.unresolved(call, Cause::Rejected, detail));
        }
        let repair = Repair {
            element: first.description.clone(),
            reason: reason.clone(),
            confidence: 0.5,
            steps: Some(format!("{}.click(), then {then}{is_option}", first.locator)),
            held_because: Some(NEEDS_A_PERSON.to_owned()),
            screenshots: [healer.take_screenshot(self.worker, Some(then)).await, None],
            needed_by: [call.test.clone()].into(),
            ..Repair::new(id, vec![edits], call)
        };
        let Some(sent) = sent else {
            healer.pending_openers.borrow_mut().insert(call_key(call), repair);
            return next;
        };
        let reason = format!("{reason}, which {sent}");
        let repair = Repair { suggested_because: Some(reason.clone()), ..repair };
        healer.state_mut().suggestions.insert(call_key(call), repair);
        Steps::Declined(healer.unresolved(call, Cause::Suggested, reason))
    }
}
