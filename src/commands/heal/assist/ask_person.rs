//! `heal --interactive`: while a test is paused at a break that is not safe, a person chooses its
//! element. The test goes on with it, and the repair is proven like any other.

use std::cell::{Cell, RefCell};

use tenure_core::locator_gen::enclosing_control;
use tenure_core::matcher::{ElementMatch, MatchOutcome, Safety};
use tenure_core::timeouts;

use crate::commands::heal::diagnose::{BreakContext, Diagnosis};
use crate::commands::heal::finish::NOT_PROVEN;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::Repair;
use crate::commands::heal::{Cause, PageResult};
use crate::runtime::playwright::WorkerConnection;
use crate::store::{PendingRepair, RepairStore, StoreLock};
use crate::sys::error::Result;
use crate::sys::ui::Ui;

/// Why a choice is pending after its run was interrupted.
const INTERRUPTED: &str = "you chose it, and the run ended before its proof";

/// One key for each.
const MAX_CANDIDATES: usize = 9;

pub struct Person<'a> {
    ui: &'a dyn Ui,
    /// The browser has a window.
    can_click: bool,
    decisions: RefCell<Vec<Decision>>,
    /// No further question is asked.
    pub is_done: Cell<bool>,
}

struct Decision {
    /// The broken locator, and the element that the baseline has for it.
    locator: String,
    recorded: Option<String>,
    /// `None` if it was skipped.
    element: Option<String>,
}

impl<'a> Person<'a> {
    /// The choices of an interrupted run still hold.
    pub fn new(ui: &'a dyn Ui, can_click: bool, store: &RepairStore) -> Result<Self> {
        let kept = store
            .pending()?
            .into_iter()
            .filter(|repair| repair.held.as_deref() == Some(INTERRUPTED));
        let decisions =
            kept.map(|it| Decision { locator: it.old, recorded: None, element: Some(it.element) });
        Ok(Self {
            ui,
            can_click,
            decisions: RefCell::new(decisions.collect()),
            is_done: Cell::new(false),
        })
    }

    /// `Some(None)` if this break was skipped before.
    fn earlier_decision(&self, locator: &str, recorded: &Option<String>) -> Option<Option<String>> {
        let is_same = |it: &&Decision| {
            it.locator == locator || recorded.is_some() && it.recorded == *recorded
        };
        self.decisions.borrow().iter().rfind(is_same).map(|it| it.element.clone())
    }

    async fn ask(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        candidates: &[ElementMatch],
    ) -> PageResult<Option<ElementMatch>> {
        let mut keys = Vec::from_iter(('1'..='9').take(candidates.len()));
        let mut offers = Vec::from_iter(keys.iter().map(|key| format!("[{key}]")));
        if self.can_click && !broken.call.is_list {
            keys.push('c');
            offers.push("[c]lick it in the browser".to_owned());
        }
        keys.extend(['s', 'q']);
        let question = format!("{}, [s]kip, or [q]uit asking?", offers.join(", "));
        worker.wait_for_person().await?;
        loop {
            match self.ui.choose(&question, &keys) {
                Some('c') => {
                    if let Some(clicked) = self.await_click(worker, broken).await? {
                        return Ok(Some(clicked));
                    }
                }
                Some('s') => return Ok(None),
                Some(digit @ '1'..='9') => {
                    return Ok(candidates.get(digit as usize - '1' as usize).cloned());
                }
                _ => {
                    self.is_done.set(true);
                    return Ok(None);
                }
            }
        }
    }

    async fn await_click(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
    ) -> PageResult<Option<ElementMatch>> {
        self.ui.announce(
            "Click the element, or press Escape in the page. The page does not get that click.",
        );
        let BreakContext { call, snapshot, case, .. } = *broken;
        let numbers = loop {
            match worker.picked_element(snapshot).await? {
                Some(numbers) => break numbers,
                None => tokio::time::sleep(timeouts::SNAPSHOT_POLL).await,
            }
        };
        let Some(id) = snapshot.node_ids(&numbers).first().copied() else { return Ok(None) };
        let id = if call.acts_on_element() { enclosing_control(&snapshot.page, id) } else { id };
        let clicked = case.judge_element(id, broken.ambiguous());
        if !case.intent.action_kind.applies_to(&snapshot.page[id]) {
            self.ui.announce(&format!("That is {}, but {}", clicked.description, clicked.reason));
            return Ok(None);
        }
        Ok(Some(clicked))
    }
}

impl Healer<'_> {
    /// `None` if nobody decided, so that the matcher's outcome applies.
    pub(super) async fn ask_person(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        outcome: &MatchOutcome,
    ) -> PageResult<Option<Diagnosis>> {
        let BreakContext { call, segment, case, .. } = *broken;
        let Some(person) = self.person.as_ref().filter(|person| !person.is_done.get()) else {
            return Ok(None);
        };
        let mut candidates = match outcome {
            // What a test expects is never healed.
            _ if case.intent.asserts_own_text() => return Ok(None),
            MatchOutcome::Safe(_) => return Ok(None),
            MatchOutcome::Suggested(all) => all.clone(),
            MatchOutcome::Gone(_) => Vec::new(),
        };
        if call.acts_on_element() && !call.is_list {
            let mut others = case.suggestable_controls(broken.ambiguous());
            others.retain(|id| candidates.iter().all(|known| known.elements != [*id]));
            candidates.extend(
                others
                    .iter()
                    .take(MAX_CANDIDATES)
                    .map(|id| case.judge_element(*id, broken.ambiguous())),
            );
        }
        candidates.truncate(MAX_CANDIDATES);

        let locator = segment.with_local(&segment.local).to_string();
        let recorded = case.baseline_entry.map(|entry| entry.element.features.describe());
        let describe = |it: &ElementMatch| case.fingerprinter.features(it.elements[0]).describe();
        let earlier = person.earlier_decision(&locator, &recorded);
        let alike =
            Vec::from_iter(candidates.iter().filter(|it| earlier == Some(Some(describe(it)))));
        let chosen = match alike[..] {
            [same] => Some(same.clone()),
            _ if earlier == Some(None) || candidates.is_empty() && !person.can_click => None,
            _ => {
                person.ui.announce(&self.describe_break(broken, recorded.as_deref(), &candidates));
                person.ask(worker, broken, &candidates).await?
            }
        };
        person.decisions.borrow_mut().push(Decision {
            locator,
            recorded,
            element: chosen.as_ref().map(describe),
        });
        let Some(chosen) = chosen else { return Ok(None) };

        let chosen = ElementMatch {
            safety: Safety::Equivalent,
            reason: format!("you chose it: {}", chosen.reason),
            ..chosen
        };
        let diagnosis = self.build_repair(worker, broken, &[chosen], None).await?;
        match &diagnosis {
            Diagnosis::Repaired => {
                let repair = self.state_mut().repairs.last_mut().map(|repair| {
                    repair.is_chosen = true;
                    repair.clone()
                });
                if let Some(Err(error)) = repair.map(|repair| self.keep_choice(&repair)) {
                    person.ui.announce(&format!("An interrupt would lose this choice: {error}"));
                }
            }
            Diagnosis::Unwritable(_, why) | Diagnosis::Declined(why) => {
                person.ui.announce(&format!("It cannot be written: {}", why.detail))
            }
            Diagnosis::Steps(_) => {}
        }
        Ok(Some(diagnosis))
    }

    fn describe_break(
        &self,
        broken: &BreakContext<'_>,
        recorded: Option<&str>,
        candidates: &[ElementMatch],
    ) -> String {
        let (call, place) = (broken.call, self.unresolved(broken.call, Cause::Gone, String::new()));
        let problem = if broken.ambiguous().is_some() { "several elements" } else { "nothing" };
        let mut lines = vec![
            format!("\n{}:{}, in {}", place.file, place.line, call.test_name),
            format!("  {} finds {problem}", call.locator),
        ];
        lines.extend(recorded.map(|element| format!("  It was {element}")));
        lines.extend(
            candidates
                .iter()
                .zip(1..)
                .map(|(it, key)| format!("  [{key}] {}: {}", it.description, it.reason)),
        );
        lines.join("\n")
    }

    /// Stores it at once. The end of the run replaces it with the proven repair.
    fn keep_choice(&self, repair: &Repair) -> Result<()> {
        let pending = PendingRepair {
            held: Some(INTERRUPTED.to_owned()),
            doubt: Some(NOT_PROVEN.to_owned()),
            tests: [repair.call.test_name.clone()].into(),
            ..self.pending_repair(repair, self.stored_edits(repair))
        };
        let _lock = StoreLock::acquire(self.context.root())?;
        RepairStore::new(self.context.root()).save_pending(&pending)
    }

    /// Whether it is a choice that this run has made again, and so reports anew.
    pub fn supersedes_choice(&self, earlier: &PendingRepair) -> bool {
        earlier.held.as_deref() == Some(INTERRUPTED)
            && self.state().repairs.iter().any(|repair| repair.id == earlier.id)
    }
}
