//! Real pointer and keyboard input, after the checks that Playwright makes before it acts.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use tenure_core::dom::ElementHandle;
use tenure_core::flow::{Click, OptionChoice, Point};
use tenure_core::timeouts;

use super::keys::KeyDefinition;
use super::{BrowserError, BrowserResult, Page};

const SHIFT: i64 = 8;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InputAttempt {
    obstacle: Option<String>,
    x: f64,
    y: f64,
    needs_input: bool,
    options: Vec<SelectOption>,
    selected: Vec<SelectOption>,
}

#[derive(Deserialize)]
struct SelectOption {
    label: String,
    value: String,
}

impl Page {
    /// Fails with `NotReady` if the probe reports an obstacle.
    async fn attempt_input(
        &self,
        element: ElementHandle,
        method: &str,
        arguments: &[Value],
    ) -> BrowserResult<InputAttempt> {
        let arguments = [&[element.element.into()], arguments].concat();
        match self.call_probe(element.context, method, arguments.into()).await? {
            InputAttempt { obstacle: Some(obstacle), .. } => Err(BrowserError::NotReady(obstacle)),
            attempt => Ok(attempt),
        }
    }

    /// A point in the viewport at which the pointer hits `element`.
    async fn pointer_position(
        &self,
        element: ElementHandle,
        must_be_enabled: bool,
        position: Option<Point>,
    ) -> BrowserResult<Point> {
        let scrolled_to = async |block: &str| -> BrowserResult<Point> {
            let arguments = [must_be_enabled.into(), block.into(), json!(position)];
            let mut hit = self.attempt_input(element, "pointerPosition", &arguments).await?;
            for iframe in self.iframes_around(element) {
                let point = json!({ "x": hit.x, "y": hit.y });
                hit = self.attempt_input(iframe, "toParentPoint", &[point]).await?;
            }
            Ok((hit.x, hit.y))
        };
        // A sticky header may cover it at one scroll position and not at another.
        for block in ["nearest", "center", "end"] {
            match scrolled_to(block).await {
                Err(BrowserError::NotReady(_)) => {}
                outcome => return outcome,
            }
        }
        scrolled_to("start").await
    }

    /// Input that reached the page must never be sent again, even if the page navigated meanwhile.
    async fn dispatch(&self, method: &'static str, params: Value) -> BrowserResult<()> {
        match self.session.send(method, params).await {
            Ok(_) | Err(BrowserError::Stale) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub async fn hover(&self, element: ElementHandle) -> BrowserResult<()> {
        self.move_to(self.pointer_position(element, false, None).await?).await
    }

    pub fn pointer(&self) -> Point {
        self.tracker().pointer
    }

    async fn move_to(&self, (x, y): Point) -> BrowserResult<()> {
        self.tracker().pointer = (x, y);
        let event = json!({ "type": "mouseMoved", "x": x, "y": y });
        self.dispatch("Input.dispatchMouseEvent", event).await
    }

    /// Drags with a single mouse move, as Playwright's `dragTo` does.
    pub async fn drag(&self, from: ElementHandle, to: ElementHandle) -> BrowserResult<()> {
        // Once the button is down nothing may be tried again, so both ends are checked first.
        let fallback = self.pointer_position(to, false, None).await?;
        self.hover(from).await?;
        let start = self.pointer_position(from, false, None).await?;
        let mouse = |kind: &str, (x, y): Point| {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.dispatch("Input.dispatchMouseEvent", event)
        };
        self.dispatch("Input.setInterceptDrags", json!({ "enabled": true })).await?;
        mouse("mousePressed", start).await?;
        let end = self.pointer_position(to, false, None).await.unwrap_or(fallback);
        mouse("mouseMoved", end).await?;
        tokio::time::sleep(timeouts::DRAG_START).await;
        self.dispatch("Input.setInterceptDrags", json!({ "enabled": false })).await?;
        let Some(data) = self.tracker().observed.dragged.take() else {
            return mouse("mouseReleased", end).await;
        };
        for kind in ["dragEnter", "dragOver", "drop"] {
            let event = json!({ "type": kind, "x": end.0, "y": end.1, "data": data });
            self.dispatch("Input.dispatchDragEvent", event).await?;
        }
        Ok(())
    }

    pub async fn upload(&self, input: ElementHandle, files: &[PathBuf]) -> BrowserResult<()> {
        let params = json!({ "files": files, "objectId": self.object_id(input).await? });
        self.session.send("DOM.setFileInputFiles", params).await.map(drop)
    }

    /// Sets the files of the file chooser that the last action opened.
    pub async fn choose_files(&self, files: &[PathBuf]) -> BrowserResult<()> {
        let input = self.tracker().observed.file_chooser.take();
        let input =
            input.ok_or_else(|| BrowserError::NotReady("no file chooser opened".to_owned()))?;
        self.dispatch("DOM.setFileInputFiles", json!({ "files": files, "backendNodeId": input }))
            .await
    }

    pub async fn click(&self, element: ElementHandle, click: &Click) -> BrowserResult<()> {
        self.move_to(self.pointer_position(element, true, click.position).await?).await?;
        // The pointer's arrival may have moved the element, or put another over it.
        let (x, y) = self.pointer_position(element, true, click.position).await?;
        let held = key_definitions(&click.modifiers)?;
        let modifiers = self.keys_down(&held).await?;
        let button = click.button.as_deref().unwrap_or("left");
        for count in 1..=1 + u8::from(click.double) {
            for kind in ["mousePressed", "mouseReleased"] {
                let event = json!({
                    "type": kind, "x": x, "y": y,
                    "button": button, "clickCount": count, "modifiers": modifiers,
                });
                self.dispatch("Input.dispatchMouseEvent", event).await?;
            }
        }
        self.keys_up(&held, modifiers).await
    }

    pub async fn focus(&self, element: ElementHandle) -> BrowserResult<()> {
        self.call_probe(element.context, "focus", json!([element.element])).await
    }

    pub async fn fill(&self, element: ElementHandle, text: &str) -> BrowserResult<()> {
        match self.attempt_input(element, "fill", &[text.into()]).await?.needs_input {
            false => Ok(()),
            true if text.is_empty() => self.press("Delete").await,
            true => self.dispatch("Input.insertText", json!({ "text": text })).await,
        }
    }

    /// Returns the selected options by label where possible, since values are often database ids.
    pub async fn select(
        &self,
        element: ElementHandle,
        choices: &[OptionChoice],
    ) -> BrowserResult<Vec<OptionChoice>> {
        let done = self.attempt_input(element, "select", &[json!(choices)]).await?;
        let by_label = |option: &SelectOption| {
            let is_unique =
                done.options.iter().filter(|other| other.label == option.label).count() == 1;
            let is_counted = tenure_core::text::pattern!(r"\(\d+\)$").is_match(&option.label);
            if is_unique && !is_counted {
                OptionChoice::Label(option.label.clone())
            } else {
                OptionChoice::Value(option.value.clone())
            }
        };
        Ok(done.selected.iter().map(by_label).collect())
    }

    /// Types key by key into the focused element.
    pub async fn type_text(&self, text: &str) -> BrowserResult<()> {
        for character in text.chars().map(String::from) {
            match key_definition(&character) {
                Ok(_) => self.press(&character).await?,
                Err(_) => self.dispatch("Input.insertText", json!({ "text": character })).await?,
            }
        }
        Ok(())
    }

    /// Presses a key or a chord in Playwright's notation: `Enter`, `Control+a`, `Shift++`.
    pub async fn press(&self, chord: &str) -> BrowserResult<()> {
        let names: Vec<&str> = match chord.strip_suffix('+') {
            Some(rest) => rest.split('+').filter(|name| !name.is_empty()).chain(["+"]).collect(),
            None => chord.split('+').collect(),
        };
        let keys = key_definitions(&names)?;
        let modifiers = self.keys_down(&keys).await?;
        self.keys_up(&keys, modifiers).await
    }

    async fn keys_down(&self, keys: &[&KeyDefinition]) -> BrowserResult<i64> {
        let mut modifiers = 0;
        for key in keys {
            modifiers |= modifier_bit(key);
            let mut event = key_event(key, "rawKeyDown", modifiers);
            if let Some(text) = key.text().filter(|_| modifiers & !SHIFT == 0) {
                event["type"] = "keyDown".into();
                event["text"] = text.into();
            }
            self.dispatch("Input.dispatchKeyEvent", event).await?;
        }
        Ok(modifiers)
    }

    async fn keys_up(&self, keys: &[&KeyDefinition], mut modifiers: i64) -> BrowserResult<()> {
        for key in keys.iter().rev() {
            modifiers &= !modifier_bit(key);
            self.dispatch("Input.dispatchKeyEvent", key_event(key, "keyUp", modifiers)).await?;
        }
        Ok(())
    }
}

fn key_definitions(names: &[impl AsRef<str>]) -> BrowserResult<Vec<&'static KeyDefinition>> {
    names.iter().map(|name| key_definition(name.as_ref())).collect()
}

fn key_definition(name: &str) -> BrowserResult<&'static KeyDefinition> {
    KeyDefinition::find(name).ok_or_else(|| {
        BrowserError::Rejected(format!("there is no key {}", tenure_core::text::quoted(name)))
    })
}

fn modifier_bit(key: &KeyDefinition) -> i64 {
    match &*key.key {
        "Alt" => 1,
        "Control" => 2,
        "Meta" => 4,
        "Shift" => SHIFT,
        _ => 0,
    }
}

fn key_event(key: &KeyDefinition, kind: &str, modifiers: i64) -> Value {
    json!({ "type": kind, "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code, "modifiers": modifiers })
}
