//! Explains why an element is missing: it is hidden, behind a new menu or gone, or its page did not
//! load.

use tenure_core::dom::roles;
use tenure_core::locator::{Locator, LocatorPart, RoleOption, TextMatch};
use tenure_core::matcher::MatchOutcome;
use tenure_core::page::failure::FailureEvidence;
use tenure_core::secrets::is_password_label;
use tenure_core::text::lexicon::{SIGN_IN, USERNAME};
use tenure_core::text::{self, pattern};

use super::diagnose::{BreakContext, Diagnosis};
use super::healer::Healer;
use super::state::{Repair, call_key};
use super::{Cause, PageResult, Unresolved};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

const CONFIDENT_SUGGESTION: f64 = 0.9;

impl Healer<'_> {
    /// Finds the most likely reason why the page does not show the element.
    pub async fn explain_missing(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        outcome: &MatchOutcome,
    ) -> PageResult<Diagnosis> {
        let BreakContext { call, segment, snapshot, case, .. } = *broken;
        let (intent, is_action) = (case.intent, !case.intent.action_kind.is_assertion());
        let with_hidden = |part: &LocatorPart| match part.clone() {
            LocatorPart::Role { role, name, mut options } => {
                options.push(RoleOption::State("includeHidden".into(), true));
                LocatorPart::Role { role, name, options }
            }
            other => other,
        };
        let recorded = case.baseline_entry.map(|entry| entry.element.features.title());
        let recorded = recorded.filter(|title| text::has_letters(title));
        let wording = intent.subject().wording().and_then(TextMatch::literal).or(recorded);
        let scope = intent.steps[..case.working_steps].last();
        let scope = scope.map(|step| segment.local.up_to_step(step)).unwrap_or_default();
        let mut wanted = vec![Locator(segment.local.0.iter().map(with_hidden).collect())];
        if is_action && let Some(text) = wording {
            wanted.push(scope.join(&Locator::text(TextMatch::Exact(text.into()))));
        }
        let found = worker.query(snapshot, &wanted).await?;
        let is_hidden = |number: &u32| {
            snapshot.node_ids(&[*number]).first().is_none_or(|id| snapshot.page[*id].unseen)
        };
        let nearest = match outcome {
            MatchOutcome::Gone(nearest) => nearest.clone(),
            _ => outcome
                .best()
                .map(|it| format!("the closest match is {}, but {}", it.description, it.reason)),
        };
        let may_have_moved = is_action && (nearest.is_none() || case.baseline_entry.is_some());
        let detail = nearest.unwrap_or("no similar element is on the page".to_owned());
        let is_on_page = is_action
            && found.iter().any(|numbers| !numbers.is_empty() && numbers.iter().all(is_hidden));
        let menu = find_new_menu(broken, outcome).filter(|_| may_have_moved);
        let evidence = FailureEvidence {
            is_missing: true,
            is_hidden: is_on_page || menu.is_some(),
            is_asserted_text: intent.asserts_own_text()
                && !intent.role().is_some_and(roles::is_control),
            ..FailureEvidence::default()
        };
        let detail = if is_on_page {
            "it is on the page, but hidden; a step to reveal it is missing".to_owned()
        } else if let Some(menu) = menu {
            format!("{menu} opens a menu where the element is expected; {detail}")
        } else if evidence.is_asserted_text {
            format!("the test asserts this text, and it is not on the page; {detail}")
        } else {
            detail
        };
        Ok(self.decline(call, evidence.classify().0.into(), detail))
    }

    /// Changes the cause to network, session or timing if the page did not load properly.
    pub async fn refine_cause(
        &self,
        unresolved: Unresolved,
        call: &LocatorCall,
        is_loading: bool,
        worker: &mut WorkerConnection,
    ) -> Unresolved {
        let is_missing = matches!(unresolved.cause, Cause::Gone | Cause::Expectation)
            && unresolved.suggestion.is_none();
        // An error page has buttons too, but none that fits well.
        let is_weak = |it: &Repair| it.confidence < CONFIDENT_SUGGESTION;
        let is_doubtful = unresolved.cause == Cause::Suggested
            && self.state().suggestions.get(&call_key(call)).is_some_and(is_weak);
        if !is_missing && !is_doubtful {
            return unresolved;
        }
        let sign_in = pattern!(&format!("(?i){SIGN_IN}|{USERNAME}"));
        let signs_in = |code: &str| sign_in.is_match(code) || is_password_label(code);
        let is_own = |each: &&LocatorCall| each.test == call.test;
        let expects_sign_in =
            self.state().calls.values().filter(is_own).any(|it| signs_in(&it.locator.to_string()));
        let password = Locator::from(LocatorPart::Selector("input[type=password]:visible".into()));
        let mut snapshot = None;
        if worker.is_password(&password).await {
            snapshot = worker.snapshot(&Locator::default()).await;
        }
        let evidence = FailureEvidence {
            failed_request: worker.requests.likely_failure_cause(),
            page: snapshot.as_ref().map(|snapshot| &snapshot.page),
            expects_sign_in,
            is_loading,
            ..FailureEvidence::default()
        };
        match evidence.classify() {
            (kind, Some(detail)) => {
                Unresolved { cause: kind.into(), detail, suggestion: None, ..unresolved }
            }
            (_, None) => unresolved,
        }
    }
}

/// A closed menu in the locator's scope that the baseline did not record beside the element.
fn find_new_menu(broken: &BreakContext, outcome: &MatchOutcome) -> Option<String> {
    let (case, page) = (broken.case, &broken.snapshot.page);
    let is_closed = |id: &usize| {
        page[*id].attribute("aria-haspopup").is_some_and(|kind| matches!(kind, "true" | "menu"))
            && page[*id].attribute("aria-expanded") != Some("true")
    };
    let is_near = |id: &usize| match case.baseline_entry {
        Some(entry) => {
            let menu = case.fingerprinter.fingerprint(*id);
            let old = &entry.element;
            let is_beside = menu.before == old.before
                || menu.after == old.after
                || !old.row_title.is_empty() && menu.row_title == old.row_title;
            is_beside
                && !entry
                    .lookalikes
                    .iter()
                    .any(|lookalike| lookalike.features.title() == menu.features.title())
        }
        None => {
            !page.ancestors(*id).any(|above| matches!(&*page[above].role, "banner" | "navigation"))
        }
    };
    let is_other =
        |id: &usize| case.is_in_scope(*id) && outcome.best().is_none_or(|it| it.elements != [*id]);
    let menu = page.ids().filter(is_closed).filter(is_other).find(is_near)?;
    Some(case.fingerprinter.features(menu).describe())
}
