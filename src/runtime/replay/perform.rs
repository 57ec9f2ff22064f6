//! Each kind of action, done on the live page and restated as the test will have it.

use tenure_core::dom::{Handle, NodeId, Snapshot, roles};
use tenure_core::flow::course::Located;
use tenure_core::flow::{Action, Choice, Click, Gesture, Point, Target};

use super::Replay;
use super::locate::{Chosen, handle, is_plain};
use crate::runtime::cdp::{Fault, Outcome};

pub(super) struct Done {
    pub action: Action<Located>,
    pub notes: Vec<String>,
    pub typed_password: bool,
}

impl From<Action<Located>> for Done {
    fn from(action: Action<Located>) -> Self {
        Self { action, notes: Vec::new(), typed_password: false }
    }
}

impl Replay<'_> {
    pub(super) async fn perform(
        &mut self,
        action: &Action<Target>,
        page: &Snapshot,
        elements: &[NodeId],
    ) -> Outcome<Done> {
        Ok(match action {
            Action::Goto(address) => {
                let whole = ::url::Url::parse(self.stage.base_url)
                    .and_then(|base| base.join(&self.reveal(address)));
                self.page
                    .goto(whole.map_err(|error| Fault::Rejected(error.to_string()))?.as_str())
                    .await?;
                Action::Goto(address.clone()).into()
            }
            Action::Back => self.page.traverse(-1).await.map(|()| Action::Back)?.into(),
            Action::Forward => self.page.traverse(1).await.map(|()| Action::Forward)?.into(),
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
                self.perform_on_focused(page, &Gesture::Press(key.clone())).await?
            }
            Action::Type(text) => {
                self.perform_on_focused(page, &Gesture::Type(text.clone())).await?
            }
            Action::Code(code) => {
                let passwords = self.run_code(code, self.stage.timeout).await?;
                let code = self.with_passwords_marked(code, &passwords);
                let typed_password = !passwords.is_empty();
                let note = "this code could not be lowered to steps, so it is kept verbatim, with its \
                    own locators";
                Done { action: Action::Code(code), notes: vec![note.to_owned()], typed_password }
            }
        })
    }

    async fn drag(&self, page: &Snapshot, from: NodeId, to: NodeId) -> Outcome<Done> {
        let (start, end) = (self.locate(page, from).await?, self.locate(page, to).await?);
        self.page.drag(handle(page, from)?, handle(page, to)?).await?;
        let notes = [start.notes, end.notes].concat();
        Ok(Done { notes, ..Action::Drag(start.located, end.located).into() })
    }

    /// Elsewhere than in a canvas there are elements to name, and a point may hit any of them.
    async fn click_at(&mut self, page: &Snapshot, point: Point, click: &Click) -> Outcome<Done> {
        let hit = self.page.element_at(point).await?;
        let hit = hit.and_then(|(element, position)| Some((page.find_handle(element)?, position)));
        let Some((canvas, (x, y))) = hit.filter(|(id, _)| page[*id].tag == "canvas") else {
            return Err(Fault::Obstacle("a click by coordinates is allowed only inside a canvas, and there is none at that point".to_owned()));
        };
        let click = Click { position: Some((x.round(), y.round())), ..click.clone() };
        self.perform_on(page, canvas, &Gesture::Click(click)).await
    }

    async fn perform_on(
        &mut self,
        page: &Snapshot,
        id: NodeId,
        gesture: &Gesture,
    ) -> Outcome<Done> {
        let (id, Chosen { mut located, mut notes }) = match gesture {
            Gesture::Click(Click { position: None, .. }) | Gesture::Hover => {
                self.locate_for_pointer(page, id).await?
            }
            _ => (id, self.locate(page, id).await?),
        };
        let element = handle(page, id)?;
        self.find_member(&mut located, element).await;
        let mut done = gesture.clone();
        let typed_password = self.conceal_password(page, id, &mut done).await?;
        match gesture {
            Gesture::Click(click) => {
                if click.position.is_some() && matches!(&*page[id].tag, "body" | "html") {
                    return Err(Fault::Rejected(
                        "a click by coordinates is allowed only inside a canvas".to_owned(),
                    ));
                }
                notes.extend(click.position.map(|_| format!("this is a click by coordinates inside a <{}>, so nothing shows that it still hits the same thing", page[id].tag)));
                let was = self
                    .page
                    .inspect(element)
                    .await?
                    .checked
                    .filter(|_| roles::is_tickable(&page[id].role) && click.is_plain());
                self.page.click(element, click).await?;
                // `check()` says more than `click()`, but fails if the box is gone afterwards.
                if let Some(was) = was
                    && self.is_left_checked(&located, element, !was).await
                {
                    done = Gesture::SetChecked(!was);
                }
            }
            Gesture::SetChecked(wanted) => {
                let was = self.page.inspect(element).await?.checked;
                if was.ok_or(Fault::Rejected("it is not a checkbox or radio button".to_owned()))?
                    != *wanted
                {
                    self.page.click(element, &Default::default()).await?;
                }
            }
            Gesture::Hover => self.page.hover(element).await?,
            Gesture::Focus => self.page.focus(element).await?,
            Gesture::Upload(paths) => {
                // Playwright takes a label for its field.
                let is_input = |inner: &NodeId| page[*inner].attribute("type") == Some("file");
                let input = page.subtree(id).find(is_input).unwrap_or(id);
                self.page.upload(handle(page, input)?, &self.files(paths)).await?
            }
            // Chrome's Recorder has one step for both.
            Gesture::Fill(value) if page[id].tag == "select" => {
                done = Gesture::Select(
                    self.page.select(element, &[Choice::ValueOrLabel(value.clone())]).await?,
                )
            }
            Gesture::Fill(text) => self.page.fill(element, &self.reveal(text)).await?,
            Gesture::Type(_) | Gesture::Press(_) => {
                self.page.focus(element).await?;
                self.use_keyboard(gesture).await?;
            }
            Gesture::Select(choices) => {
                done = Gesture::Select(self.page.select(element, choices).await?)
            }
            Gesture::Evaluate(function) => {
                self.run_code(
                    &format!("await {}.evaluate({function});", located.locator),
                    self.stage.timeout,
                )
                .await?;
                notes.push("this script is kept verbatim".to_owned());
            }
        }
        Ok(Done { action: Action::On(located, done), notes, typed_password })
    }

    async fn is_left_checked(&self, located: &Located, element: Handle, wanted: bool) -> bool {
        let is_checked =
            self.page.inspect(element).await.is_ok_and(|facts| facts.checked == Some(wanted));
        is_checked && self.page.query(&located.locator).await.is_ok_and(|found| found == [element])
    }

    /// A key goes to a named element where there is one: the test then says where it types, and
    /// waits for that element. After Tab, where the focus went is the point, so it stays unnamed.
    async fn perform_on_focused(&mut self, page: &Snapshot, gesture: &Gesture) -> Outcome<Done> {
        let focused = self.page.focused(page).await?.and_then(|element| page.find_handle(element));
        let follows_tab = self.moves.last().is_some_and(|last| {
            matches!(&last.action, Action::Press(key) | Action::On(_, Gesture::Press(key)) if key.ends_with("Tab"))
        });
        let (mut done, mut typed_password) = (gesture.clone(), false);
        if let Some(id) = focused {
            let is_field = roles::takes_input(&page[id].role);
            if is_field && !follows_tab && is_plain(&self.locate(page, id).await?.located.locator) {
                return self.perform_on(page, id, gesture).await;
            }
            typed_password = self.conceal_password(page, id, &mut done).await?;
        }
        self.use_keyboard(gesture).await?;
        let action = match done {
            Gesture::Type(text) => Action::Type(text),
            Gesture::Press(key) => Action::Press(key),
            _ => return Err(Fault::Rejected("it needs an element".to_owned())),
        };
        Ok(Done { typed_password, ..action.into() })
    }

    async fn use_keyboard(&self, gesture: &Gesture) -> Outcome<()> {
        match gesture {
            Gesture::Press(key) => self.page.press(key).await,
            Gesture::Type(text) => self.page.type_text(&self.reveal(text)).await,
            _ => Ok(()),
        }
    }
}
