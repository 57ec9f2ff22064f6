//! Two places where a replay must part from the letter of the recording.

use tenure_core::dom::Snapshot;
use tenure_core::flow::{Action, Gesture, Step, Target, url};

use super::act::Upcoming;
use super::{Replay, Stop, Stumble};

impl Replay<'_> {
    /// A session leaves out calls that threw, and Enter in a search box is one that often throws
    /// after it has worked. If the page that the agent saw next carries the search in its URLs and
    /// the live one does not, Enter is pressed. Such a form only reads, so this changes no data.
    pub(super) async fn supply_omitted_search(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<(), Stop> {
        let (Some(last), Some(seen)) = (self.moves.last(), &step.seen_before) else {
            return Ok(());
        };
        let Action::On(field, Gesture::Fill(text)) = &last.action else { return Ok(()) };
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
        let enter = Action::On(field.locator.clone().into(), Gesture::Press("Enter".to_owned()));
        let supplied = Step { call: last.call, seen_before: None, ..step.clone() };
        Box::pin(self.act(&supplied, &enter, Upcoming { steps: &[], flagged: &[] })).await?;
        if let Some(added) = self.moves.last_mut() {
            added.notes.push(
                "the recording lacks this key press, but its next snapshot shows the search done"
                    .to_owned(),
            );
        }
        self.close_move(Some(seen)).await
    }

    /// A link to another site is never followed, so it can only have been a wrong turn. True if
    /// `action` was the way back, and is done with. A spec has no wrong turns.
    pub(super) async fn return_from_abroad(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<bool, Stop> {
        const WHY: &str = "left the app, and came back";
        let only_left =
            self.moves.len() > 1 && self.moves.last().is_some_and(|last| last.effect.is_harmless());
        if matches!(action, Action::Tab(_)) {
            return Ok(false);
        }
        if self.ensure_at_home().is_ok()
            || !only_left
            || self.stage.flow.source.is_spec()
            || !matches!(action, Action::Back | Action::Goto(_))
        {
            return self.ensure_at_home().map(|()| false);
        }
        self.dropped.extend(self.moves.pop().map(|left| left.dropped(WHY)));
        if *action == Action::Back {
            self.page.traverse(-1).await?;
            self.page.settle(Default::default(), self.stage.timeout).await?;
            self.drop_action(step, action, WHY);
        }
        Ok(*action == Action::Back)
    }

    pub(super) fn ensure_at_home(&self) -> Result<(), Stop> {
        let abroad = url::origin(&self.page.url())
            .filter(|origin| !url::same_app(origin, self.stage.origin));
        let (Some(abroad), Some(last)) = (abroad, self.moves.last()) else { return Ok(()) };
        let problem =
            format!("it leads to {abroad}, and a replay acts only on {}", self.stage.origin);
        Err(Stumble { call: Some(last.call), step: last.summary(), problem, ..Stumble::default() }
            .into())
    }
}
