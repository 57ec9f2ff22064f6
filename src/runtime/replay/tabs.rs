//! Follows a flow from tab to tab, numbered as Playwright numbers them.

use std::sync::Arc;

use tenure_core::flow::course::{Effect, Move};
use tenure_core::flow::{Action, Tab};

use super::{Replay, Stop};
use crate::runtime::cdp::{Fault, Outcome, Page};

pub(super) struct Tabs {
    /// Their targets, in the order in which they opened.
    order: Vec<String>,
    /// Those that the flow has been on, apart from the present one.
    visited: Vec<Page>,
}

impl Tabs {
    pub fn of(page: &Page) -> Self {
        Self { order: vec![page.target.clone()], visited: Vec::new() }
    }
}

impl Replay<'_> {
    /// Done after each move that opens a tab, since the browser does not say which came first.
    pub(super) async fn count_tabs(&mut self) -> Outcome<()> {
        let mut open = self.page.open_tabs().await?;
        self.tabs.order.retain(|known| open.contains(known) || *known == self.page.target);
        open.retain(|target| !self.tabs.order.contains(target));
        self.tabs.order.extend(open);
        Ok(())
    }

    /// Returns the action as the test will have it.
    pub(super) async fn change_tab(&mut self, change: Tab) -> Outcome<Tab> {
        self.count_tabs().await?;
        let present = self.present_tab();
        match change {
            Tab::New => {
                self.tabs.order.push(self.page.create_tab().await?);
                self.switch_to(self.tabs.order.len() - 1).await?;
            }
            Tab::Select(index) | Tab::Return(index) => self.switch_to(index).await?,
            Tab::Close(Some(other)) if other != present => {
                self.page.close_tab(&self.tab(other)?).await?;
                self.tabs.order.remove(other);
            }
            Tab::Close(_) if self.tabs.order.len() == 1 => {
                return Err(Fault::Rejected("it is the only tab".to_owned()));
            }
            Tab::Close(_) => {
                self.page.close_tab(&self.page.target).await?;
                self.leave_closed_tab().await?;
                return Ok(Tab::Close(None));
            }
        }
        Ok(change)
    }

    /// A popup that has done its job often closes itself, and the flow goes on in another tab.
    pub(super) async fn follow_closed_tab(&mut self) -> Result<(), Stop> {
        let Some(call) = self.moves.last().map(|last| last.call).filter(|_| self.page.is_closed())
        else {
            return Ok(());
        };
        self.close_move(None).await?;
        let index = self.leave_closed_tab().await?;
        let (before, open) = (self.look().await?, self.open_move(0).await?);
        let effect = Effect { after: Arc::clone(&before), before, ..Effect::default() };
        self.moves.push(Move::new(call, Action::Tab(Tab::Return(index)), effect));
        Ok(self.watch(open).await?)
    }

    /// For the tab that takes its place, or else the last.
    async fn leave_closed_tab(&mut self) -> Outcome<usize> {
        let closed = self.present_tab();
        self.tabs.order.remove(closed);
        let index = closed.min(self.tabs.order.len().saturating_sub(1));
        self.switch_to(index).await.map(|()| index)
    }

    fn present_tab(&self) -> usize {
        self.tabs.order.iter().position(|target| *target == self.page.target).unwrap_or(0)
    }

    fn tab(&self, index: usize) -> Outcome<String> {
        let missing = || Fault::Obstacle(format!("there is no tab {}", index + 1));
        self.tabs.order.get(index).cloned().ok_or_else(missing)
    }

    async fn switch_to(&mut self, index: usize) -> Outcome<()> {
        let target = self.tab(index)?;
        if target != self.page.target {
            let page = match self.tabs.visited.iter().position(|page| page.target == target) {
                Some(known) => self.tabs.visited.remove(known),
                None => self.page.adopt(&target).await?,
            };
            self.tabs.visited.push(std::mem::replace(&mut self.page, page));
        }
        self.page.start_observing();
        self.page.bring_to_front().await
    }
}
