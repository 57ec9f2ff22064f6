//! Two corrections to a recording: adds a search's missing Enter key press, and drops a visit to
//! another origin.

use ::url::form_urlencoded::Serializer;
use tenure_core::dom::Snapshot;
use tenure_core::flow::{Action, ElementAction, Step, StepFailure, Target, UpcomingSteps, url};

use super::{Replay, ReplayResult};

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
        {
            let problem = format!("it leads to {origin}, and a replay acts only on {app}");
            return Err(StepFailure::new(last.call, last.summary()).because(problem).into());
        }
        Ok(())
    }
}
