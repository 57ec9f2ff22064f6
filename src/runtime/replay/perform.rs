//! Performs each kind of action on the live page, and returns it as it will appear in the test.

use tenure_core::dom::{ElementHandle, NodeId, Snapshot, roles};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Action, Click, ElementAction, OptionChoice, Point, Target};

use super::Replay;
use super::locate::{ChosenLocator, element_handle, is_user_facing};
use crate::runtime::cdp::{BrowserError, BrowserResult};

pub(super) struct PerformedAction {
    pub action: Action<LocatedElement>,
    pub notes: Vec<String>,
    pub typed_password: bool,
}

impl From<Action<LocatedElement>> for PerformedAction {
    fn from(action: Action<LocatedElement>) -> Self {
        Self { action, notes: Vec::new(), typed_password: false }
    }
}

impl Replay<'_> {
    pub(super) async fn perform(
        &mut self,
        action: &Action<Target>,
        page: &Snapshot,
        elements: &[NodeId],
    ) -> BrowserResult<PerformedAction> {
        Ok(match action {
            Action::Goto(address) => {
                let whole = ::url::Url::parse(self.context.base_url)
                    .and_then(|base| base.join(&self.reveal_secrets(address)));
                self.page
                    .goto(
                        whole.map_err(|error| BrowserError::Rejected(error.to_string()))?.as_str(),
                    )
                    .await?;
                Action::Goto(address.clone()).into()
            }
            Action::Back => self.page.navigate_history(-1).await.map(|()| Action::Back)?.into(),
            Action::Forward => {
                self.page.navigate_history(1).await.map(|()| Action::Forward)?.into()
            }
            Action::Reload => self.page.reload().await.map(|()| Action::Reload)?.into(),
            &Action::Resize { width, height } => self
                .page
                .resize(width, height)
                .await
                .map(|()| Action::Resize { width, height })?
                .into(),
            Action::On(_, gesture) => self.perform_on(page, elements[0], gesture).await?,
            Action::Drag(..) => self.drag(page, elements[0], elements[1]).await?,
            Action::ClickAt(point, click) => self.click_at(page, *point, click).await?,
            Action::Tab(change) => Action::Tab(self.change_tab(*change).await?).into(),
            Action::Press(key) => {
                self.perform_on_focused(page, &ElementAction::Press(key.clone())).await?
            }
            Action::Type(text) => {
                self.perform_on_focused(page, &ElementAction::Type(text.clone())).await?
            }
            Action::Code(code) => {
                let passwords = self.run_code(code, self.context.timeout).await?;
                let code = self.redact_passwords_in_code(code, &passwords);
                let typed_password = !passwords.is_empty();
                let note = "this code could not be lowered to steps, so it is kept verbatim, with its \
                    own locators";
                PerformedAction {
                    action: Action::Code(code),
                    notes: vec![note.to_owned()],
                    typed_password,
                }
            }
        })
    }

    async fn drag(
        &self,
        page: &Snapshot,
        from: NodeId,
        to: NodeId,
    ) -> BrowserResult<PerformedAction> {
        let (start, end) = (self.locate(page, from).await?, self.locate(page, to).await?);
        self.page.drag(element_handle(page, from)?, element_handle(page, to)?).await?;
        let notes = [start.notes, end.notes].concat();
        Ok(PerformedAction { notes, ..Action::Drag(start.located, end.located).into() })
    }

    /// Allowed only in a canvas. Elsewhere a point may hit any element, so a locator is needed.
    async fn click_at(
        &mut self,
        page: &Snapshot,
        point: Point,
        click: &Click,
    ) -> BrowserResult<PerformedAction> {
        let hit = self.page.element_at(point).await?;
        let hit = hit.and_then(|(element, position)| Some((page.find_handle(element)?, position)));
        let Some((canvas, (x, y))) = hit.filter(|(id, _)| page[*id].tag == "canvas") else {
            return Err(BrowserError::NotReady("a click by coordinates is allowed only inside a canvas, and there is none at that point".to_owned()));
        };
        let click = Click { position: Some((x.round(), y.round())), ..click.clone() };
        self.perform_on(page, canvas, &ElementAction::Click(click)).await
    }

    async fn perform_on(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &ElementAction,
    ) -> BrowserResult<PerformedAction> {
        let (id, ChosenLocator { mut located, mut notes }) = match gesture {
            ElementAction::Click(Click { position: None, .. }) | ElementAction::Hover => {
                self.locate_for_pointer(page, id).await?
            }
            _ => (id, self.locate(page, id).await?),
        };
        let element = element_handle(page, id)?;
        self.find_member(&mut located, element).await;
        let mut done = gesture.clone();
        let typed_password = self.redact_password(page, id, &mut done).await?;
        match gesture {
            ElementAction::Click(click) => {
                if click.position.is_some() && matches!(&*page[id].tag, "body" | "html") {
                    return Err(BrowserError::Rejected(
                        "a click by coordinates is allowed only inside a canvas".to_owned(),
                    ));
                }
                notes.extend(click.position.map(|_| format!("this is a click by coordinates inside a <{}>, so nothing shows that it still hits the same thing", page[id].tag)));
                let was = self
                    .page
                    .inspect(element)
                    .await?
                    .checked
                    .filter(|_| roles::is_checkable(&page[id].role) && click.is_plain());
                self.page.click(element, click).await?;
                // `check()` says more than `click()`, but fails if the box is gone afterwards.
                if let Some(was) = was
                    && self.has_checked_state(&located, element, !was).await
                {
                    done = ElementAction::SetChecked(!was);
                }
            }
            ElementAction::SetChecked(wanted) => {
                let was = self.page.inspect(element).await?.checked;
                if was.ok_or(BrowserError::Rejected(
                    "it is not a checkbox or radio button".to_owned(),
                ))? != *wanted
                {
                    self.page.click(element, &Default::default()).await?;
                }
            }
            ElementAction::Hover => self.page.hover(element).await?,
            ElementAction::Focus => self.page.focus(element).await?,
            ElementAction::Upload(paths) => {
                // Playwright accepts a label in place of its input.
                let is_input = |inner: &NodeId| page[*inner].attribute("type") == Some("file");
                let input = page.subtree(id).find(is_input).unwrap_or(id);
                self.page.upload(element_handle(page, input)?, &self.resolve_paths(paths)).await?
            }
            // Chrome's Recorder uses the same step type for filling and selecting.
            ElementAction::Fill(value) if page[id].tag == "select" => {
                done = ElementAction::Select(
                    self.page.select(element, &[OptionChoice::ValueOrLabel(value.clone())]).await?,
                )
            }
            ElementAction::Fill(text) => {
                self.page.fill(element, &self.reveal_secrets(text)).await?
            }
            ElementAction::Type(_) | ElementAction::Press(_) => {
                self.page.focus(element).await?;
                self.use_keyboard(gesture).await?;
            }
            ElementAction::Select(choices) => {
                done = ElementAction::Select(self.page.select(element, choices).await?)
            }
            ElementAction::Evaluate(function) => {
                self.run_code(
                    &format!("await {}.evaluate({function});", located.locator),
                    self.context.timeout,
                )
                .await?;
                notes.push("this script is kept verbatim".to_owned());
            }
        }
        Ok(PerformedAction { action: Action::On(located, done), notes, typed_password })
    }

    async fn has_checked_state(
        &self,
        located: &LocatedElement,
        element: ElementHandle,
        wanted: bool,
    ) -> bool {
        let is_checked =
            self.page.inspect(element).await.is_ok_and(|facts| facts.checked == Some(wanted));
        is_checked && self.page.query(&located.locator).await.is_ok_and(|found| found == [element])
    }

    /// Sends keys through a locator where possible, so the test shows where it types and waits for
    /// that element. After Tab no locator is used, since where the focus went is being tested.
    async fn perform_on_focused(
        &mut self,
        page: &Snapshot,
        gesture: &ElementAction,
    ) -> BrowserResult<PerformedAction> {
        let focused = self.page.focused(page).await?.and_then(|element| page.find_handle(element));
        let follows_tab = self.executed_steps.last().is_some_and(|last| {
            matches!(&last.action, Action::Press(key) | Action::On(_, ElementAction::Press(key)) if key.ends_with("Tab"))
        });
        let (mut done, mut typed_password) = (gesture.clone(), false);
        if let Some(id) = focused {
            let is_field = roles::takes_input(&page[id].role);
            if is_field
                && !follows_tab
                && is_user_facing(&self.locate(page, id).await?.located.locator)
            {
                return self.perform_on(page, id, gesture).await;
            }
            typed_password = self.redact_password(page, id, &mut done).await?;
        }
        self.use_keyboard(gesture).await?;
        let action = match done {
            ElementAction::Type(text) => Action::Type(text),
            ElementAction::Press(key) => Action::Press(key),
            _ => return Err(BrowserError::Rejected("it needs an element".to_owned())),
        };
        Ok(PerformedAction { typed_password, ..action.into() })
    }

    async fn use_keyboard(&self, gesture: &ElementAction) -> BrowserResult<()> {
        match gesture {
            ElementAction::Press(key) => self.page.press(key).await,
            ElementAction::Type(text) => self.page.type_text(&self.reveal_secrets(text)).await,
            _ => Ok(()),
        }
    }
}
