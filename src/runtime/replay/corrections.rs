//! Corrections to a recording: adds a search's missing Enter key press and the hover that opens a
//! menu, and drops a visit to another origin.

use ::url::form_urlencoded::Serializer;
use tenure_core::dom::Snapshot;
use tenure_core::flow::{Action, ElementAction, Step, StepFailure, Target, UpcomingSteps, url};
use tenure_core::locator::{Locator, LocatorPart, RoleOption};
use tenure_core::timeouts;

use super::locate::element_handle;
use super::{Replay, ReplayResult};
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    /// An MCP session omits calls that threw, and Enter in a search box often throws after it has
    /// worked. Presses Enter if the page that the agent saw next has the search in its URLs and the
    /// live page does not. A search form only reads, so this changes no data.
    pub(super) async fn submit_omitted_search(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> ReplayResult<()> {
        let (Some(last), Some(seen)) = (self.steps.last(), &step.snapshot_before) else {
            return Ok(());
        };
        let Action::On(field, ElementAction::Fill(text)) = &last.action else { return Ok(()) };
        let [element] = self.page.query(&field.locator).await.unwrap_or_default()[..] else {
            return Ok(());
        };
        let live = &last.effect.after;
        let name = live.find_handle(element).and_then(|id| live[id].attribute("name"));
        let Some(name) = name else { return Ok(()) };
        let query = Serializer::new(String::new()).append_pair(name, text).finish();
        let has_searched = |page: &Snapshot| {
            let links = page.nodes.iter().filter_map(|node| node.attribute("href"));
            links.chain([&*page.url]).any(|address| address.replace("%20", "+").contains(&query))
        };
        if action.is_navigation()
            || !has_searched(seen)
            || has_searched(live)
            || !self.page.inspect(element).await?.is_search
        {
            return Ok(());
        }
        let enter = Action::On(field.locator.clone().into(), ElementAction::Press("Enter".into()));
        let supplied = Step { call: last.call, snapshot_before: None, ..step.clone() };
        Box::pin(self.act(&supplied, &enter, UpcomingSteps::default())).await?;
        let note =
            "the recording lacks this key press, but its next snapshot shows the search done";
        self.add_notes([note.to_owned()]);
        self.finish_step(Some(seen)).await
    }

    /// A recorder notes no hover, so its click may be in a menu that opens under the pointer. Adds
    /// that hover as a step, and returns true, if it reveals something around the hidden element.
    pub(super) async fn hover_to_reveal(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> ReplayResult<bool> {
        let Ok(Some(opener)) = self.find_hover_opener(action).await else { return Ok(false) };
        let hover = Action::On(opener.into(), ElementAction::Hover);
        let supplied = Step { snapshot_before: None, ..step.clone() };
        Box::pin(self.act(&supplied, &hover, UpcomingSteps::default())).await?;
        self.add_notes(["the recording lacks this hover, which the next step needs".to_owned()]);
        Ok(true)
    }

    async fn find_hover_opener(&self, action: &Action<Target>) -> BrowserResult<Option<Locator>> {
        let Action::On(Target { locator: Some(locator), .. }, _) = action else { return Ok(None) };
        let mut locator = locator.clone();
        for part in &mut locator.0 {
            if let LocatorPart::Role { options, .. } = part {
                options.push(RoleOption::State("includeHidden".to_owned(), true));
            }
        }
        let [hidden] = self.page.query(&locator).await?[..] else { return Ok(None) };
        let Some(around) = self.page.visible_ancestor(hidden).await? else { return Ok(None) };
        if self.page.inspect(hidden).await?.visible {
            return Ok(None);
        }
        let page = self.snapshot().await?;
        let Some(id) = page.find_handle(around) else { return Ok(None) };
        let (opener, chosen) = self.locate_for_pointer(&page, id).await?;
        let activity = self.page.sample_activity().await?;
        self.page.hover(element_handle(&page, opener)?).await?;
        self.page.wait_until_settled(activity, timeouts::FIRST_SNAPSHOT).await?;
        let has_opened = self.page.inspect(hidden).await?.visible
            || self.page.visible_ancestor(hidden).await? != Some(around);
        Ok(has_opened.then_some(chosen.located.locator))
    }

    /// A link to another origin is never followed, so clicking one was the agent's mistake. Returns
    /// true if `action` only went back and has been handled here. Does not apply to specs.
    pub(super) async fn return_from_other_origin(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> ReplayResult<bool> {
        const WHY: &str = "left the app, and came back";
        if matches!(action, Action::Tab(_)) {
            return Ok(false);
        }
        let only_left = matches!(&self.steps[..], [_, .., last] if last.effect.is_read_only());
        let returns = matches!(action, Action::Back | Action::Goto(_));
        let on_origin = self.ensure_on_app_origin();
        if on_origin.is_ok() || !only_left || !returns || self.is_spec() {
            return on_origin.map(|()| false);
        }
        self.dropped.extend(self.steps.pop().map(|left| left.to_dropped(WHY)));
        if *action == Action::Back {
            self.page.navigate_history(-1).await?;
            self.page.wait_until_settled(Default::default(), self.context.timeout).await?;
            self.drop_action(step, action, WHY);
        }
        Ok(*action == Action::Back)
    }

    pub(super) fn ensure_on_app_origin(&self) -> ReplayResult<()> {
        let app = self.context.origin;
        if let (Some(origin), Some(last)) = (url::origin(&self.page.url()), self.steps.last())
            && !url::same_app(&origin, app)
            && !self.context.flow.allows(&origin)
        {
            let problem = format!("it leads to {origin}, and a replay acts only on {app}");
            let failure = StepFailure::new(last.call, last.summary()).because(problem);
            return Err(StepFailure { other_origin: Some(origin), ..failure }.into());
        }
        Ok(())
    }
}
