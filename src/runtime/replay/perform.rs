//! Performs each kind of action on the live page, and returns it as it will appear in the test.

use ::url::Url;
use tenure_core::dom::{ElementHandle, NodeId, Snapshot, calendar, roles};
use tenure_core::flow::calls::CallFormatter;
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Action, Click, ElementAction, OptionChoice, Point, Target};
use tenure_core::text::js;

use super::Replay;
use super::locate::{ChosenLocator, element_handle};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected};
use crate::runtime::cdp::BrowserResult;

const VERBATIM_NOTE: &str =
    "this code could not be lowered to steps, so it is kept verbatim, with its own locators";
const CANVAS_ONLY: &str = "a click by coordinates is allowed only inside a canvas";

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
        let tab = &self.page;
        let done = match action {
            Action::Goto(address) => {
                let url = Url::parse(self.context.base_url)
                    .and_then(|base| base.join(&self.reveal_secrets(address)))
                    .map_err(|error| Rejected(error.to_string()))?;
                tab.goto(url.as_str()).await?;
                Action::Goto(address.clone())
            }
            Action::Back => tab.navigate_history(-1).await.map(|()| Action::Back)?,
            Action::Forward => tab.navigate_history(1).await.map(|()| Action::Forward)?,
            Action::Reload => tab.reload().await.map(|()| Action::Reload)?,
            &Action::Resize { width, height } => {
                tab.resize(width, height).await.map(|()| Action::Resize { width, height })?
            }
            Action::Tab(change) => Action::Tab(self.change_tab(*change).await?),
            Action::On(target, gesture) => {
                return self.perform_on(page, elements[0], gesture, target).await;
            }
            Action::Drag(..) => return self.drag(page, elements[0], elements[1]).await,
            Action::ClickAt(point, click) => return self.click_at(page, *point, click).await,
            Action::Press(key) => {
                return self.perform_on_focused(page, &ElementAction::Press(key.clone())).await;
            }
            Action::Type(text) => {
                return self.perform_on_focused(page, &ElementAction::Type(text.clone())).await;
            }
            Action::Code(code) => return self.perform_code(code).await,
        };
        Ok(done.into())
    }

    async fn perform_code(&mut self, code: &str) -> BrowserResult<PerformedAction> {
        let passwords = self.run_code(code, self.context.timeout).await?;
        let code = self.redact_passwords_in_code(code, &passwords);
        let action = Action::Code(self.pass_secrets_as_arguments(&code));
        let (notes, typed_password) = (vec![VERBATIM_NOTE.into()], !passwords.is_empty());
        Ok(PerformedAction { action, notes, typed_password })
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
            return Err(NotReady(format!("{CANVAS_ONLY}, and there is none at that point")));
        };
        let click = Click { position: Some((x.round(), y.round())), ..click.clone() };
        self.perform_on(page, canvas, &ElementAction::Click(click), &Target::default()).await
    }

    /// `recorded` is what the recording knows of the element.
    async fn perform_on(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &ElementAction,
        recorded: &Target,
    ) -> BrowserResult<PerformedAction> {
        let (id, ChosenLocator { mut located, mut notes }) = match gesture {
            _ if let Some(chosen) = self.locate_by_position(page, id, recorded).await? => {
                (id, chosen)
            }
            ElementAction::Click(Click { position: None, .. }) | ElementAction::Hover => {
                self.locate_for_pointer(page, id).await?
            }
            _ => (id, self.locate(page, id).await?),
        };
        let element = element_handle(page, id)?;
        self.find_member(&mut located, element).await;
        let mut done = gesture.clone();
        let typed_password = self.redact_typed(page, id, &mut done).await?;
        match gesture {
            ElementAction::Click(click) => {
                let offset = recorded.selectors.as_ref().and_then(|selectors| selectors.offset);
                let position = click.position.or(offset.filter(|_| page[id].tag == "canvas"));
                let click = Click { position, ..click.clone() };
                notes.extend(position_note(&click, &page[id].tag)?);
                done = self.click(page, id, &located, click).await?;
            }
            ElementAction::SetChecked(wanted) => match self.page.inspect(element).await?.checked {
                None => return Err(Rejected("it is not a checkbox or radio button".to_owned())),
                Some(was) if was == *wanted => {}
                Some(_) => self.page.click(element, &Click::default()).await?,
            },
            ElementAction::Hover => self.page.hover(element).await?,
            ElementAction::Focus => self.page.focus(element).await?,
            ElementAction::Upload(paths) => {
                // Playwright accepts a label in place of its input.
                let is_input = |inner: &NodeId| page[*inner].attribute("type") == Some("file");
                let input = page.subtree(id).find(is_input).unwrap_or(id);
                self.page.upload(element_handle(page, input)?, &self.resolve_paths(paths)).await?
            }
            ElementAction::DropFiles(_) => {
                let action = Action::On(&located.locator, gesture.clone());
                let calls = CallFormatter { quote: &js::string };
                let code = calls.format_action(&action, &ToString::to_string).concat();
                self.run_code(&code, self.context.timeout).await?;
            }
            // Chrome's Recorder uses the same step type for filling and selecting.
            ElementAction::Fill(value) if page[id].tag == "select" => {
                let choice = OptionChoice::ValueOrLabel(value.clone());
                done = ElementAction::Select(self.page.select(element, &[choice]).await?);
            }
            ElementAction::Fill(text) => {
                let by_keys = self.fill(element, &self.reveal_secrets(text), recorded).await?;
                if let (true, Some(redacted)) = (by_keys, done.typed_text()) {
                    done = ElementAction::Type(redacted.to_owned());
                }
            }
            ElementAction::Type(_) | ElementAction::Press(_) => {
                self.page.focus(element).await?;
                self.use_keyboard(gesture).await?;
            }
            ElementAction::Select(choices) => {
                done = ElementAction::Select(self.page.select(element, choices).await?)
            }
            ElementAction::Evaluate(function) => {
                let code = format!("await {}.evaluate({function});", located.locator);
                let performed = self.perform_code(&code).await?;
                // A secret has to be passed as an argument, which only plain code can do.
                if performed.action != Action::Code(code) {
                    return Ok(performed);
                }
                notes.push("this script is kept verbatim".to_owned());
            }
        }
        Ok(PerformedAction { action: Action::On(located, done), notes, typed_password })
    }

    /// `check()` says more than `click()`, but fails if the box is gone afterwards.
    async fn click(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        located: &LocatedElement,
        click: Click,
    ) -> BrowserResult<ElementAction> {
        let element = element_handle(page, id)?;
        let toggles = roles::is_checkable(&page[id].role) && click.is_plain();
        let was = self.page.inspect(element).await?.checked.filter(|_| toggles);
        self.page.click(element, &click).await?;
        self.picked_days.extend(calendar::day_of(page, id));
        if let Some(was) = was
            && self.page.inspect(element).await.is_ok_and(|now| now.checked == Some(!was))
            && self.page.query(&located.locator).await.is_ok_and(|found| found == [element])
        {
            return Ok(ElementAction::SetChecked(!was));
        }
        Ok(ElementAction::Click(click))
    }

    /// Recorders note only the value that a field ended with, and a masked field takes nothing but
    /// key presses. Returns whether the text had to be typed key by key.
    async fn fill(
        &self,
        element: ElementHandle,
        text: &str,
        recorded: &Target,
    ) -> BrowserResult<bool> {
        if recorded.selectors.is_none() || text.is_empty() {
            return self.page.fill(element, text).await.map(|()| false);
        }
        let value = async || self.page.inspect(element).await.ok().and_then(|field| field.value);
        let before = value().await.filter(|before| before != text);
        if !self.plan.types_key_by_key {
            self.page.fill(element, text).await?;
            if before.is_none() || value().await != before {
                return Ok(false);
            }
        } else if before.is_none_or(|before| before.contains(char::is_alphanumeric)) {
            return self.page.fill(element, text).await.map(|()| false);
        }
        self.page.focus(element).await?;
        self.page.type_text(text).await.map(|()| true)
    }

    /// Sends keys through a locator where possible, so the test shows where it types and waits for
    /// that element. After Tab no locator is used, since where the focus went is being tested.
    async fn perform_on_focused(
        &mut self,
        page: &Snapshot,
        gesture: &ElementAction,
    ) -> BrowserResult<PerformedAction> {
        let focused = self.page.focused(page).await?.and_then(|element| page.find_handle(element));
        let follows_tab = match self.steps.last().map(|last| &last.action) {
            Some(Action::Press(key) | Action::On(_, ElementAction::Press(key))) => {
                key.ends_with("Tab")
            }
            _ => false,
        };
        let (mut done, mut typed_password) = (gesture.clone(), false);
        if let Some(id) = focused {
            let is_field = roles::takes_input(&page[id].role);
            if is_field && !follows_tab && self.locate(page, id).await?.is_user_facing() {
                return self.perform_on(page, id, gesture, &Target::default()).await;
            }
            typed_password = self.redact_typed(page, id, &mut done).await?;
        }
        self.use_keyboard(gesture).await?;
        let action = match done {
            ElementAction::Type(text) => Action::Type(text),
            ElementAction::Press(key) => Action::Press(key),
            _ => return Err(Rejected("it needs an element".to_owned())),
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

/// A click at a position is refused on the page as a whole, and noted anywhere else.
fn position_note(click: &Click, tag: &str) -> BrowserResult<Option<String>> {
    if click.position.is_some() && matches!(tag, "body" | "html") {
        return Err(Rejected(CANVAS_ONLY.to_owned()));
    }
    let risk = "nothing shows that it still hits the same thing";
    Ok(click
        .position
        .map(|_| format!("this is a click by coordinates inside a <{tag}>, so {risk}")))
}
