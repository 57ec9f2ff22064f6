//! A coding agent's repair, and the reasons to turn it down.

use std::cell::RefCell;
use std::rc::Rc;

use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::{Locator, Part};
use tenure_core::matcher::{Purpose, Verdict};
use tenure_core::text::{counted, pattern};

use super::{Adviser, Pick};
use crate::commands::heal::diagnose::{Framed, Scene};
use crate::commands::heal::healer::Healer;
use crate::runtime::playwright::{Fault, Line, Usage};
use crate::syntax::snippet;

const AGENT: &str = "the coding agent";

#[derive(Debug)]
pub struct Submission {
    /// From the project's root. The locator is made or used there.
    pub file: String,
    pub old: Locator,
    new: Option<Locator>,
    opener: Option<Locator>,
    /// Why it was turned down, where the locator broke.
    pub rejection: RefCell<Option<String>>,
}

impl Submission {
    /// How the reason of each such repair begins.
    pub const AUTHOR: &str = AGENT;
    /// Playwright code, or a bare selector. The error is why it is no repair.
    pub fn locator(text: &str) -> Result<Locator, String> {
        let code =
            pattern!(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"#).replace_all(text, "''");
        let is_code = pattern!(r"^\s*(await|page|test|expect|const)\b|(getBy\w+|[lL]ocator)\(|;")
            .is_match(&code);
        let parsed = snippet::parse_locator(text).filter(|locator| !locator.0.is_empty());
        if let Some(locator) = parsed.or((!is_code && !text.trim().is_empty())
            .then(|| Part::Selector(text.trim().to_owned()).into()))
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
            .map_or("it is not a locator alone", |each| each.1);
        Err(format!("{what}, and a repair changes only how an element is found"))
    }

    pub fn new(
        file: String,
        old: Locator,
        new: Option<Locator>,
        opener: Option<Locator>,
    ) -> Result<Self, String> {
        let is_picking = |part: &Part| match part {
            Part::Selector(selector) => pattern!(r"nth=|:nth-match").is_match(selector),
            other => matches!(other, Part::Nth(_)),
        };
        let adds = |test: &dyn Fn(&Part) -> bool| {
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
            () if adds(&|part| matches!(part, Part::Or(_))) => {
                Err("with or() it would pass on either of two elements, which weakens the test"
                    .to_owned())
            }
            () => Ok(Self { file, old, new, opener, rejection: RefCell::default() }),
        }
    }

    pub(super) async fn judge(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
        verdict: &Verdict,
        may_open: bool,
    ) -> Result<Option<(Pick, Adviser)>, Fault> {
        let opener = self.opener.as_ref().filter(|_| may_open);
        let Some(local) = opener.or(self.new.as_ref()).map(|locator| Framed::last(locator).local)
        else {
            return Ok(None);
        };
        let found = line.query(scene.view, std::slice::from_ref(&local)).await?.concat();
        let judged = match scene.view.ids(&found)[..] {
            [id] if found.len() == 1 && opener.is_some() => match scene.case.only_discloses(id) && !scene.usage.is_assertion {
                true => Ok(Pick::Opener(id)),
                false => Err("only an action may get a step before it, on a closed menu that says so with aria-expanded, aria-haspopup or <summary>".to_owned()),
            },
            [id] if found.len() == 1 => objection(scene, verdict, &local, id).map_or(Ok(Pick::Element(id)), Err),
            [] if found.len() == 1 => Err(format!("{local} finds only a hidden element where the test breaks")),
            _ => Err(format!("{local} finds {} where the test breaks, and must find one", counted(found.len(), "element"))),
        };
        let is_unbacked = scene.case.intent.purpose.is_assertion() || scene.usage.is_assertion;
        let held = (is_unbacked && !matches!(verdict, Verdict::Found(_)))
            .then(|| format!("only {AGENT} says that the assertion is still about the same thing"));
        if let Err(reason) = &judged {
            self.rejection.replace(Some(reason.clone()));
        }
        Ok(judged
            .ok()
            .map(|pick| (pick, Adviser { name: AGENT.to_owned(), held, locator: Some(local) })))
    }
}

fn objection(scene: &Scene, verdict: &Verdict, new: &Locator, id: NodeId) -> Option<String> {
    let (case, page) = (scene.case, &scene.view.page);
    let (intent, element) = (case.intent, case.painter.place(id));
    let lines = page
        .subtree(id)
        .skip(1)
        .filter(|inner| page[*inner].block && !page.text(*inner).is_empty());
    let weakens = |how: &str| Some(format!("it weakens the assertion: {how}"));
    match verdict {
        _ if !intent.claim_is_kept_by(&new.steps(), &page.text(id)) => {
            match intent.asserts_its_wording() {
                true => weakens("the text that the locator seeks is what the test expects"),
                false => weakens(
                    "it drops a state that the locator asks for, or finds the element by the text that is checked",
                ),
            }
        }
        Verdict::Found(finding) if finding.elements == [id] => None,
        Verdict::Found(finding) => Some(format!(
            "it finds {element}, but the evidence points at {}",
            case.painter.place(finding.elements[0])
        )),
        _ if intent.is_list => weakens("a list cannot be replaced by one element"),
        _ if intent.purpose == Purpose::Presence => weakens(&format!(
            "the test expects the old element to be there, and {element} being there says something else"
        )),
        _ if intent.purpose == Purpose::Text
            && (lines.count() > 1
                || roles::is_region(&page[id].role)
                    && !matches!(&*page[id].role, "status" | "alert")) =>
        {
            weakens("it finds a whole part of the page, where the text could be anywhere")
        }
        _ => case.objection_to_advice(id).map(|why| format!("it finds {element}, but {why}")),
    }
}

impl Healer<'_> {
    pub(super) fn submitted_for(&self, usage: &Usage) -> Option<Rc<Submission>> {
        let is_in = |file: &str| {
            usage
                .stack
                .iter()
                .chain([&usage.made_at])
                .any(|place| self.witness.relative(&place.file) == file)
        };
        let is_for = |each: &&Rc<Submission>| {
            each.old.to_string() == self.witness.scrub(&usage.locator.to_string())
                && is_in(&each.file)
        };
        self.advice.submissions.iter().rfind(is_for).cloned()
    }
}
