//! Validates a repair that a coding agent submits.

use std::cell::RefCell;
use std::rc::Rc;

use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::{ActionKind, MatchOutcome};
use tenure_core::text::{pattern, pluralize};

use super::{Assistant, AssistedPick};
use crate::commands::heal::diagnose::{BreakContext, FrameSegment};
use crate::commands::heal::healer::Healer;
use crate::runtime::playwright::{LocatorCall, PageError, WorkerConnection};
use crate::syntax::snippet;
use crate::sys::secrets;

const AGENT: &str = "the coding agent";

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
        let parsed = snippet::parse_locator(text).filter(|locator| !locator.0.is_empty());
        if let Some(locator) = parsed.or((!is_code && !text.trim().is_empty())
            .then(|| LocatorPart::Selector(text.trim().to_owned()).into()))
        {
            return Ok(locator);
        }
        let weakenings = [
            (pattern!(r"\b(skip|fixme|fail)\b"), "it skips the test"),
            (pattern!(r"\bforce\b"), "it forces an action"),
            (pattern!(r"(?i)timeout"), "it adds a sleep or changes a timeout"),
            (pattern!(r"\bexpect\b|\.to[A-Z]|\bcatch\b"), "it rewrites an assertion"),
        ];
        let what = weakenings
            .iter()
            .find(|(sign, _)| sign.is_match(&code))
            .map_or("it is not just a locator", |each| each.1);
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
        match () {
            () if new.is_none() && opener.is_none() => {
                Err("it has neither a new locator nor a menu to open".to_owned())
            }
            () if adds(&is_picking) => {
                Err("it picks by position, which hides an ambiguity; name the element or its row"
                    .to_owned())
            }
            () if adds(&|part| matches!(part, LocatorPart::Or(_))) => {
                Err("with or() it would pass on either of two elements, which weakens the test"
                    .to_owned())
            }
            () => Ok(Self { file, old, new, opener, rejection: RefCell::default() }),
        }
    }

    pub(super) async fn validate(
        &self,
        worker: &mut WorkerConnection,
        break_context: &BreakContext<'_>,
        verdict: &MatchOutcome,
        may_open: bool,
    ) -> Result<Option<(AssistedPick, Assistant)>, PageError> {
        let opener = self.opener.as_ref().filter(|_| may_open);
        let Some(local) =
            opener.or(self.new.as_ref()).map(|locator| FrameSegment::last(locator).local)
        else {
            return Ok(None);
        };
        let found =
            worker.query(break_context.snapshot, std::slice::from_ref(&local)).await?.concat();
        let judged = match break_context.snapshot.node_ids(&found)[..] {
            [id] if found.len() == 1 && opener.is_some() => match break_context.case.is_disclosure_control(id) && !break_context.call.is_assertion {
                true => Ok(AssistedPick::Opener(id)),
                false => Err("a step can be inserted only before an action, and only to open a closed menu marked with aria-expanded, aria-haspopup or <summary>".to_owned()),
            },
            [id] if found.len() == 1 => rejection_reason(break_context, verdict, &local, id).map_or(Ok(AssistedPick::Element(id)), Err),
            [] if found.len() == 1 => Err(format!("{local} finds only a hidden element where the test breaks")),
            _ => Err(format!("{local} finds {} where the test breaks, and must find one", pluralize(found.len(), "element"))),
        };
        let is_unbacked =
            break_context.case.intent.action_kind.is_assertion() || break_context.call.is_assertion;
        let review_reason = (is_unbacked && !matches!(verdict, MatchOutcome::Found(_)))
            .then(|| format!("only {AGENT} says that the assertion is still about the same thing"));
        if let Err(reason) = &judged {
            self.rejection.replace(Some(reason.clone()));
        }
        Ok(judged.ok().map(|pick| {
            (pick, Assistant { name: AGENT.to_owned(), review_reason, locator: Some(local) })
        }))
    }
}

fn rejection_reason(
    break_context: &BreakContext,
    verdict: &MatchOutcome,
    new: &Locator,
    id: NodeId,
) -> Option<String> {
    let (case, page) = (break_context.case, &break_context.snapshot.page);
    let (intent, element) = (case.intent, case.fingerprinter.describe_in_context(id));
    let lines = page
        .subtree(id)
        .skip(1)
        .filter(|inner| page[*inner].block && !page.text(*inner).is_empty());
    let weakens = |how: &str| Some(format!("it weakens the assertion: {how}"));
    match verdict {
        _ if !intent.assertion_preserved_by(&new.steps(), &page.text(id)) => {
            match intent.asserts_own_text() {
                true => weakens("the text in the old locator is what the test expects"),
                false => weakens(
                    "it drops a state that the locator asks for, or finds the element by the text that is checked",
                ),
            }
        }
        MatchOutcome::Found(element_match) if element_match.elements == [id] => None,
        MatchOutcome::Found(element_match) => Some(format!(
            "it finds {element}, but the evidence points at {}",
            case.fingerprinter.describe_in_context(element_match.elements[0])
        )),
        _ if intent.is_list => weakens("a list cannot be replaced by one element"),
        _ if intent.action_kind == ActionKind::Presence => weakens(&format!(
            "the test checks that the old element is present, and {element} is a different one"
        )),
        _ if intent.action_kind == ActionKind::Text
            && (lines.count() > 1
                || roles::is_region(&page[id].role)
                    && !matches!(&*page[id].role, "status" | "alert")) =>
        {
            weakens("it finds a whole region of the page, so the text could be anywhere in it")
        }
        _ => case.veto_suggestion(id).map(|why| format!("it finds {element}, but {why}")),
    }
}

impl Healer<'_> {
    pub(super) fn submission_for(&self, call: &LocatorCall) -> Option<Rc<AgentSubmission>> {
        let is_in = |file: &str| {
            call.stack
                .iter()
                .chain([&call.created_at])
                .any(|place| self.context.relative(&place.file) == file)
        };
        let is_for = |each: &&Rc<AgentSubmission>| {
            each.old.to_string() == secrets::redact_message(&call.locator.to_string())
                && is_in(&each.file)
        };
        self.assistance.submissions.iter().rfind(is_for).cloned()
    }
}
