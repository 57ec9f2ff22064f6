//! Follows a flow from tab to tab, numbered as Playwright numbers them.

use tenure_core::flow::executed::{ExecutedStep, StepEffect};
use tenure_core::flow::{Action, TabAction};

use super::{Replay, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected};
use crate::runtime::cdp::{BrowserResult, Page};

pub(super) struct Tabs {
    /// CDP target ids, in the order in which the tabs opened.
    order: Vec<String>,
    /// The tabs that the flow has visited, apart from the current one.
    visited: Vec<Page>,
}

impl Tabs {
    pub fn new(page: &Page) -> Self {
        Self { order: vec![page.target.clone()], visited: Vec::new() }
    }
}

impl Replay<'_> {
    /// Call after each step that opens a tab, since the browser does not report the tabs' order.
    pub(super) async fn refresh_tabs(&mut self) -> BrowserResult<()> {
        let mut open = self.page.open_tabs().await?;
        self.tabs.order.retain(|known| open.contains(known) || *known == self.page.target);
        open.retain(|target| !self.tabs.order.contains(target));
        self.tabs.order.extend(open);
        Ok(())
    }

    /// Returns the action as it will appear in the test.
    pub(super) async fn change_tab(&mut self, change: TabAction) -> BrowserResult<TabAction> {
        self.refresh_tabs().await?;
        let present = self.current_tab();
        match change {
            TabAction::New => {
                self.tabs.order.push(self.page.create_tab().await?);
                self.switch_to(self.tabs.order.len() - 1).await?;
            }
            TabAction::Select(index) | TabAction::Return(index) => self.switch_to(index).await?,
            TabAction::Close(Some(other)) if other != present => {
                self.page.close_tab(&self.tab_target(other)?).await?;
                self.tabs.order.remove(other);
            }
            TabAction::Close(_) if self.tabs.order.len() == 1 => {
                return Err(Rejected("it is the only tab".to_owned()));
            }
            TabAction::Close(_) => {
                self.page.close_tab(&self.page.target).await?;
                self.leave_closed_tab().await?;
                return Ok(TabAction::Close(None));
            }
        }
        Ok(change)
    }

    /// A popup that has done its job often closes itself, and the flow goes on in another tab.
    pub(super) async fn follow_closed_tab(&mut self) -> ReplayResult<()> {
        let Some(last) = self.steps.last().filter(|_| self.page.is_closed()) else { return Ok(()) };
        let call = last.call;
        self.finish_step(None).await?;
        let action = Action::Tab(TabAction::Return(self.leave_closed_tab().await?));
        let effect = StepEffect::pending(self.snapshot().await?);
        let pending = self.begin_step(0).await?;
        self.steps.push(ExecutedStep::new(call, action, effect));
        Ok(self.observe_step(pending).await?)
    }

    /// Switches to the tab that now has the closed tab's index, or else to the last one.
    async fn leave_closed_tab(&mut self) -> BrowserResult<usize> {
        let closed = self.current_tab();
        self.tabs.order.remove(closed);
        let index = closed.min(self.tabs.order.len().saturating_sub(1));
        self.switch_to(index).await.map(|()| index)
    }

    fn current_tab(&self) -> usize {
        self.tabs.order.iter().position(|target| *target == self.page.target).unwrap_or(0)
    }

    fn tab_target(&self, index: usize) -> BrowserResult<String> {
        let missing = || NotReady(format!("there is no tab {}", index + 1));
        self.tabs.order.get(index).cloned().ok_or_else(missing)
    }

    async fn switch_to(&mut self, index: usize) -> BrowserResult<()> {
        let target = self.tab_target(index)?;
        if target != self.page.target {
            let page = match self.tabs.visited.iter().position(|page| page.target == target) {
                Some(known) => self.tabs.visited.remove(known),
                None => self.page.attach_to_tab(&target).await?,
            };
            self.tabs.visited.push(std::mem::replace(&mut self.page, page));
        }
        self.page.start_observing();
        self.page.bring_to_front().await
    }
}
