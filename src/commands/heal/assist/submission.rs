//! Validates a repair that a coding agent submits.

use std::cell::RefCell;
use std::rc::Rc;

use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::{ActionKind, MatchContext, MatchOutcome, Safety};
use tenure_core::text::{pattern, pluralize};

use super::{Assistant, Pick};
use crate::commands::heal::PageResult;
use crate::commands::heal::diagnose::{BreakContext, FrameSegment};
use crate::commands::heal::healer::Healer;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::syntax::snippet;
use crate::sys::secrets;

const AGENT: &str = "the coding agent";
const NOT_AN_OPENER: &str = "a step can be inserted only before an action, and only to open a closed menu marked with aria-expanded, aria-haspopup or <summary>";

#[derive(Debug)]
pub struct AgentSubmission {
    /// The file that creates or uses the locator, relative to the project root.
    pub file: String,
    pub old: Locator,
    new: Option<Locator>,
    opener: Option<Locator>,
    /// Why it was rejected. Set when the test reaches the broken locator.
    pub rejection: RefCell<Option<String>>,
}

impl AgentSubmission {
    /// The `reason` of every submitted repair starts with this.
    pub const AUTHOR: &str = AGENT;

    /// Parses Playwright code or a bare selector. The error says why it is not a valid repair.
    pub fn parse_locator(text: &str) -> Result<Locator, String> {
        let code =
            pattern!(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"#).replace_all(text, "''");
        let is_code = pattern!(r"^\s*(await|page|test|expect|const)\b|(getBy\w+|[lL]ocator)\(|;")
            .is_match(&code);
        if let Some(locator) = snippet::parse_locator(text).filter(|it| !it.0.is_empty()) {
            return Ok(locator);
        }
        if !is_code && !text.trim().is_empty() {
            return Ok(LocatorPart::Selector(text.trim().to_owned()).into());
        }
        let weakenings = [
            (pattern!(r"\b(skip|fixme|fail)\b"), "it skips the test"),
            (pattern!(r"\bforce\b"), "it forces an action"),
            (pattern!(r"(?i)timeout"), "it adds a sleep or changes a timeout"),
            (pattern!(r"\bexpect\b|\.to[A-Z]|\bcatch\b"), "it rewrites an assertion"),
        ];
        let weakening = weakenings.iter().find(|(sign, _)| sign.is_match(&code));
        let what = weakening.map_or("it is not just a locator", |each| each.1);
        Err(format!("{what}, and a repair changes only how an element is found"))
    }

    pub fn new(
        file: String,
        old: Locator,
        new: Option<Locator>,
        opener: Option<Locator>,
    ) -> Result<Self, String> {
        let is_picking = |part: &LocatorPart| match part {
            LocatorPart::Selector(selector) => pattern!(r"nth=|:nth-match").is_match(selector),
            other => matches!(other, LocatorPart::Nth(_)),
        };
        let adds = |test: &dyn Fn(&LocatorPart) -> bool| {
            !old.any(test) && new.iter().chain(&opener).any(|each| each.any(test))
        };
        let problem = if new.is_none() && opener.is_none() {
            "it has neither a new locator nor a menu to open"
        } else if adds(&is_picking) {
            "it picks by position, which hides an ambiguity; name the element or its row"
        } else if adds(&|part| matches!(part, LocatorPart::Or(_))) {
            "with or() it would pass on either of two elements, which weakens the test"
        } else {
            return Ok(Self { file, old, new, opener, rejection: RefCell::default() });
        };
        Err(problem.to_owned())
    }

    pub(super) async fn validate(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        outcome: &MatchOutcome,
        may_open: bool,
    ) -> PageResult<Option<(Pick, Assistant)>> {
        let opener = self.opener.as_ref().filter(|_| may_open);
        let Some(locator) = opener.or(self.new.as_ref()) else { return Ok(None) };
        let BreakContext { call, snapshot, case, .. } = *broken;
        let local = FrameSegment::last(locator).local;
        let found = worker.query(snapshot, std::slice::from_ref(&local)).await?.concat();
        let pick = match snapshot.node_ids(&found).first().copied() {
            _ if found.len() != 1 => {
                let count = pluralize(found.len(), "element");
                Err(format!("{local} finds {count} where the test breaks, and must find one"))
            }
            None => Err(format!("{local} finds only a hidden element where the test breaks")),
            Some(id) if opener.is_none() => {
                rejection_reason(case, outcome, &local, id).map_or(Ok(Pick::Element(id)), Err)
            }
            Some(id) if case.is_disclosure_control(id) && !call.is_assertion => {
                Ok(Pick::Opener(id))
            }
            Some(_) => Err(NOT_AN_OPENER.to_owned()),
        };
        let is_assertion = case.intent.action_kind.is_assertion() || call.is_assertion;
        let review_reason = (is_assertion && !matches!(outcome, MatchOutcome::Safe(_)))
            .then(|| format!("only {AGENT} says that the assertion is still about the same thing"));
        if let Err(reason) = &pick {
            self.rejection.replace(Some(reason.clone()));
        }
        let assistant = Assistant { name: AGENT.to_owned(), review_reason, locator: Some(local) };
        Ok(pick.ok().map(|pick| (pick, assistant)))
    }
}

fn rejection_reason(
    case: &MatchContext,
    outcome: &MatchOutcome,
    new: &Locator,
    id: NodeId,
) -> Option<String> {
    let (intent, page) = (case.intent, case.fingerprinter.page);
    let element = case.fingerprinter.describe_in_context(id);
    let lines = page.subtree(id).skip(1).filter(|it| page[*it].block && !page.text(*it).is_empty());
    let is_region =
        roles::is_region(&page[id].role) && !matches!(&*page[id].role, "status" | "alert");
    let weakens = |how: &str| Some(format!("it weakens the assertion: {how}"));
    match outcome {
        _ if !intent.assertion_preserved_by(&new.steps(), &page.text(id)) => {
            match intent.asserts_own_text() {
                true => weakens("the text in the old locator is what the test expects"),
                false => weakens(
                    "it drops a state that the locator asks for, or finds the element by the text that is checked",
                ),
            }
        }
        MatchOutcome::Safe(matched) if matched.elements == [id] => None,
        MatchOutcome::Safe(matched) => Some(format!(
            "it finds {element}, but the old element is {}",
            case.fingerprinter.describe_in_context(matched.elements[0])
        )),
        _ if intent.is_list => weakens("a list cannot be replaced by one element"),
        _ if intent.action_kind == ActionKind::Presence => weakens(&format!(
            "the test checks that the old element is present, and {element} is a different one"
        )),
        _ if intent.action_kind == ActionKind::Text && (lines.count() > 1 || is_region) => {
            weakens("it finds a whole region of the page, so the text could be anywhere in it")
        }
        _ => Some(case.judge_element(id, None))
            .filter(|judged| judged.safety == Safety::RuledOut)
            .map(|judged| format!("it finds {element}, but {}", judged.reason)),
    }
}

impl Healer<'_> {
    pub(super) fn submission_for(&self, call: &LocatorCall) -> Option<Rc<AgentSubmission>> {
        let places = || call.stack.iter().chain([&call.created_at]);
        let is_in = |file: &str| places().any(|place| self.context.relative(&place.file) == file);
        let is_for = |each: &&Rc<AgentSubmission>| {
            each.old.to_string() == secrets::redact_message(&call.locator.to_string())
                && is_in(&each.file)
        };
        self.assistance.submissions.iter().rfind(is_for).cloned()
    }
}
