//! What is left for a person, and why.

use super::diagnose::Scene;
use super::healer::Healer;
use crate::flow::secrets::names_a_password;
use crate::flow::url;
use crate::locator::{Locator, Match, Part, RoleOption};
use crate::matching::Painter;
use crate::snapshot::roles;
use crate::suite::{Fault, Line, Pulse, Usage};
use crate::text::{self, pattern};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Cause {
    Gone,
    Ambiguous,
    BehindMenu,
    Expectation,
    Timing,
    NetworkOrSession,
    NotALocator,
    NoSafeEdit,
    Rejected,
    /// Between shards.
    Conflict,
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Self::Gone => "element gone",
            Self::Ambiguous => "ambiguous",
            Self::BehindMenu => "probably behind a closed menu",
            Self::Expectation => "changed expectation",
            Self::Timing => "timing",
            Self::NetworkOrSession => "network or session",
            Self::NotALocator => "not a locator failure",
            Self::NoSafeEdit => "no safe edit",
            Self::Rejected => "repair rejected",
            Self::Conflict => "shards conflict",
        }
    }

    /// For a test whose locators all resolved.
    pub(super) fn of_error(error: &str) -> (Self, String) {
        let is_sign_in = pattern!(r"(?i)Received string: +.*(log-?in|sign-?in)").is_match(error)
            && !error.contains(".not.");
        let cause = match () {
            () if pattern!(r"net::ERR_|NS_ERROR_|ECONNRE|ENOTFOUND|socket hang up")
                .is_match(error)
                || is_sign_in =>
            {
                Self::NetworkOrSession
            }
            () if error.contains("strict mode violation") => Self::Ambiguous,
            () if error.contains("element(s) not found") => Self::Gone,
            () if error.contains("expect(") || error.contains("\nExpected") => Self::Expectation,
            () if error.contains("element is not visible") => Self::BehindMenu,
            () if pattern!(
                "not enabled|not editable|intercepts pointer|did not find some options"
            )
            .is_match(error) =>
            {
                Self::NotALocator
            }
            () if pattern!(r"(?i)timeout.* exceeded").is_match(error) => Self::Timing,
            () => Self::NotALocator,
        };
        (cause, crate::suite::gist(error))
    }
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Leftover {
    /// Relative to the project.
    pub file: String,
    pub line: usize,
    pub cause: Cause,
    pub detail: String,
    pub locator: Option<String>,
    /// Where the locator is defined, if that is elsewhere.
    pub defined_at: Option<(String, usize)>,
    pub suggestion: Option<String>,
    pub tests: std::collections::BTreeSet<String>,
}

impl Leftover {
    /// One for each place and cause, in the order of the files.
    pub(super) fn merged(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = std::collections::BTreeMap::new();
        for leftover in all {
            let place = (leftover.file.clone(), leftover.line, leftover.cause);
            merged.entry(place).or_insert(leftover.clone()).tests.extend(leftover.tests);
        }
        merged.into_values().collect()
    }
    pub(super) fn scrubbed(mut self, scrub: impl Fn(&str) -> String) -> Self {
        let texts =
            [&mut self.detail].into_iter().chain(&mut self.locator).chain(&mut self.suggestion);
        texts.for_each(|text| *text = scrub(text));
        Self { tests: self.tests.iter().map(|test| scrub(test)).collect(), ..self }
    }
    pub(super) fn suggesting(self, locator: Option<Locator>) -> Self {
        Self { suggestion: locator.map(|locator| locator.to_string()), ..self }
    }
}

impl Healer<'_> {
    pub fn leftover(&self, usage: &Usage, cause: Cause, detail: String) -> Leftover {
        let used = usage.stack.first().unwrap_or(&usage.made_at);
        let (file, line) = (self.witness.relative(&used.file), used.line);
        let subject = usage.locator.steps().last().map_or(0, |step| step.parts.start);
        let defined = usage
            .chain
            .definition(subject, &[])
            .map(|(source, offset)| (self.witness.relative(&source.path), source.line_of(offset)));
        Leftover {
            defined_at: defined.filter(|defined| *defined != (file.clone(), line)),
            locator: Some(usage.locator.to_string()),
            tests: [usage.test_name.clone()].into(),
            suggestion: None,
            file,
            line,
            cause,
            detail,
        }
    }

    /// For an element that the page does not show.
    pub async fn absence(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
        nearest: Option<String>,
    ) -> Result<Leftover, Fault> {
        let Scene { usage, framed, view, case } = *scene;
        let intent = case.intent;
        let with_hidden = |part: &Part| match part.clone() {
            Part::Role { role, name, mut options } => {
                options.push(RoleOption::State("includeHidden".into(), true));
                Part::Role { role, name, options }
            }
            other => other,
        };
        let recorded = case
            .sighting
            .map(|sighting| sighting.element.look.title())
            .filter(|title| text::has_letters(title));
        let wording = intent
            .subject()
            .wording()
            .and_then(Match::literal)
            .or(recorded)
            .filter(|_| !intent.purpose.is_assertion());
        let scope = case
            .working_steps
            .checked_sub(1)
            .map(|last| framed.local.through(&intent.steps[last]))
            .unwrap_or_default();
        let mut sought = vec![Locator(framed.local.0.iter().map(with_hidden).collect())];
        sought.extend(wording.map(|text| scope.join(&Locator::text(Match::Exact(text.into())))));
        let found = line.query(view, &sought).await?;
        let is_hidden =
            |number: &u32| view.ids(&[*number]).first().is_none_or(|id| view.page[*id].unseen);
        let may_have_moved =
            !intent.purpose.is_assertion() && (nearest.is_none() || case.sighting.is_some());
        let detail = nearest.unwrap_or("nothing on the page is like it".to_owned());
        if found.iter().any(|numbers| !numbers.is_empty() && numbers.iter().all(is_hidden))
            && !intent.purpose.is_assertion()
        {
            return Ok(self.leftover(
                usage,
                Cause::BehindMenu,
                "it is on the page, but hidden; a step to reveal it is missing".into(),
            ));
        }
        if let Some(menu) = new_menu(scene).filter(|_| may_have_moved) {
            return Ok(self.leftover(
                usage,
                Cause::BehindMenu,
                format!("{menu} opens a menu where it would be; {detail}"),
            ));
        }
        let is_text = intent.asserts_its_wording() && !intent.role().is_some_and(roles::is_control);
        Ok(match is_text {
            true => self.leftover(
                usage,
                Cause::Expectation,
                format!("the text sought is what the test asserts, and it is not there; {detail}"),
            ),
            false => self.leftover(usage, Cause::Gone, detail),
        })
    }

    /// An element is not gone if its page never came.
    pub async fn in_light_of(
        &self,
        leftover: Leftover,
        usage: &Usage,
        pulse: &Pulse,
        is_still: bool,
        line: &mut Line,
    ) -> Leftover {
        if !matches!(leftover.cause, Cause::Gone | Cause::Expectation)
            || leftover.suggestion.is_some()
        {
            return leftover;
        }
        let is_own = |address: &str| {
            url::origin(address) == url::origin(&pulse.url) || !pulse.url.starts_with("http")
        };
        let failed = pulse.failed.iter().rfind(|each| {
            is_own(&each.url) && (each.is_page || matches!(each.status, 0 | 401 | 403 | 500..))
        });
        let signs_in = pattern!(r"(?i)log.?(in|on)|sign.?(in|on)|user|mail|auth");
        let is_about_it = |text: &str| signs_in.is_match(text) || names_a_password(text);
        let has_signed_in = self
            .findings
            .borrow()
            .uses
            .values()
            .any(|each| each.test == usage.test && is_about_it(&each.locator.to_string()));
        let password = Locator::from(Part::Selector("input[type=password]:visible".into()));
        let is_signed_out = pattern!(r"(?i)log.?in|sign.?in|auth|session")
            .is_match(&url::path(&pulse.url))
            && !has_signed_in
            && line.is_password(&password).await;
        let (cause, detail) = match failed {
            Some(request) if request.status == 0 => {
                (Cause::NetworkOrSession, format!("{} did not answer", url::path(&request.url)))
            }
            Some(request) => (
                Cause::NetworkOrSession,
                format!("{} answered {}", url::path(&request.url), request.status),
            ),
            None if is_signed_out => (
                Cause::NetworkOrSession,
                format!("the app asks to sign in, at {}", url::path(&pulse.url)),
            ),
            None if !is_still => {
                (Cause::Timing, "the page was still loading when the wait ended".to_owned())
            }
            None => return leftover,
        };
        Leftover { cause, detail, ..leftover }
    }
}

/// A closed menu within the locator's scope that did not stand beside the recorded element.
fn new_menu(scene: &Scene) -> Option<String> {
    let (case, page) = (scene.case, &scene.view.page);
    let painter: &Painter = case.painter;
    let is_closed = |id: &usize| {
        page[*id].attribute("aria-haspopup").is_some_and(|kind| matches!(kind, "true" | "menu"))
            && page[*id].attribute("aria-expanded") != Some("true")
    };
    let is_near = |id: &usize| match case.sighting {
        Some(sighting) => {
            let menu = painter.portrait(*id);
            let old = &sighting.element;
            let is_beside = menu.before == old.before
                || menu.after == old.after
                || !old.record.is_empty() && menu.record == old.record;
            is_beside
                && !sighting.rivals.iter().any(|rival| rival.look.title() == menu.look.title())
        }
        None => {
            !page.ancestors(*id).any(|above| matches!(&*page[above].role, "banner" | "navigation"))
        }
    };
    let is_within = |id: &usize| {
        case.scope.is_empty() || case.scope.iter().any(|scope| page.subtree(*scope).contains(id))
    };
    page.ids().filter(is_closed).filter(is_within).find(is_near).map(|id| painter.look(id).phrase())
}
