//! Two corrections to a recording: adds a search's missing Enter key press, and drops a visit to
//! another origin.

use tenure_core::dom::Snapshot;
use tenure_core::flow::{Action, ElementAction, Step, Target, url};

use super::act::UpcomingSteps;
use super::{Replay, ReplayError, StepFailure};

impl Replay<'_> {
    /// An MCP session omits calls that threw, and Enter in a search box often throws after it has
    /// worked. Presses Enter if the page that the agent saw next has the search in its URLs and the
    /// live page does not. A search form only reads, so this changes no data.
    pub(super) async fn submit_omitted_search(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<(), ReplayError> {
        let (Some(last), Some(seen)) = (self.executed_steps.last(), &step.snapshot_before) else {
            return Ok(());
        };
        let Action::On(field, ElementAction::Fill(text)) = &last.action else { return Ok(()) };
        let [element] = self.page.query(&field.locator).await.unwrap_or_default()[..] else {
            return Ok(());
        };
        let live = &last.effect.after;
        let Some(name) = live.find_handle(element).and_then(|id| live[id].attribute("name")) else {
            return Ok(());
        };
        let query =
            ::url::form_urlencoded::Serializer::new(String::new()).append_pair(name, text).finish();
        let has_searched = |page: &Snapshot| {
            let links = page.nodes.iter().filter_map(|node| node.attribute("href"));
            links
                .chain([page.url.as_str()])
                .any(|address| address.replace("%20", "+").contains(&query))
        };
        if action.is_navigation()
            || !has_searched(seen)
            || has_searched(live)
            || !self.page.inspect(element).await?.is_search
        {
            return Ok(());
        }
        let enter =
            Action::On(field.locator.clone().into(), ElementAction::Press("Enter".to_owned()));
        let supplied = Step { call: last.call, snapshot_before: None, ..step.clone() };
        Box::pin(self.act(&supplied, &enter, UpcomingSteps { steps: &[], flag_checks: &[] }))
            .await?;
        if let Some(added) = self.executed_steps.last_mut() {
            added.notes.push(
                "the recording lacks this key press, but its next snapshot shows the search done"
                    .to_owned(),
            );
        }
        self.finish_step(Some(seen)).await
    }

    /// A link to another origin is never followed, so clicking one was the agent's mistake. Returns
    /// true if `action` only went back and has been handled here. Does not apply to specs.
    pub(super) async fn return_from_other_origin(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<bool, ReplayError> {
        const WHY: &str = "left the app, and came back";
        let only_left = self.executed_steps.len() > 1
            && self.executed_steps.last().is_some_and(|last| last.effect.is_read_only());
        if matches!(action, Action::Tab(_)) {
            return Ok(false);
        }
        if self.ensure_on_app_origin().is_ok()
            || !only_left
            || self.context.flow.source.is_spec()
            || !matches!(action, Action::Back | Action::Goto(_))
        {
            return self.ensure_on_app_origin().map(|()| false);
        }
        self.dropped.extend(self.executed_steps.pop().map(|left| left.to_dropped(WHY)));
        if *action == Action::Back {
            self.page.navigate_history(-1).await?;
            self.page.wait_until_settled(Default::default(), self.context.timeout).await?;
            self.drop_action(step, action, WHY);
        }
        Ok(*action == Action::Back)
    }

    pub(super) fn ensure_on_app_origin(&self) -> Result<(), ReplayError> {
        let abroad = url::origin(&self.page.url())
            .filter(|origin| !url::same_app(origin, self.context.origin));
        let (Some(abroad), Some(last)) = (abroad, self.executed_steps.last()) else {
            return Ok(());
        };
        let problem =
            format!("it leads to {abroad}, and a replay acts only on {}", self.context.origin);
        Err(StepFailure {
            call: Some(last.call),
            step: last.summary(),
            problem,
            ..StepFailure::default()
        }
        .into())
    }
}
