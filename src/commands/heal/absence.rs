//! Why an element is not on the page: hidden, behind a new menu, gone, or its page never came.

use tenure_core::dom::roles;
use tenure_core::flow::url;
use tenure_core::locator::{Locator, Match, Part, RoleOption};
use tenure_core::matcher::Painter;
use tenure_core::secrets::names_a_password;
use tenure_core::text::{self, pattern};

use super::diagnose::Scene;
use super::healer::Healer;
use super::{Cause, Leftover};
use crate::runtime::playwright::{Fault, Line, Pulse, Usage};

impl Healer<'_> {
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
