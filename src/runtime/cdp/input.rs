//! Real pointer and keyboard input, after the checks that Playwright makes before it acts.

use std::path::PathBuf;
use std::time::Duration;

use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};
use serde::Deserialize;
use serde_json::{Value, json};
use tenure_core::dom::Handle;
use tenure_core::flow::{Choice, Click, Point};

use super::{Fault, Outcome, Page};

const SHIFT: i64 = 8;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attempt {
    obstacle: Option<String>,
    x: f64,
    y: f64,
    needs_input: bool,
    options: Vec<SelectOption>,
    selected: Vec<SelectOption>,
}

#[derive(Clone, Deserialize)]
struct SelectOption {
    label: String,
    value: String,
}

impl Attempt {
    fn succeeded(self) -> Outcome<Self> {
        self.obstacle.clone().map_or(Ok(self), |obstacle| Err(Fault::Obstacle(obstacle)))
    }
}

impl Page {
    async fn attempt(
        &self,
        element: Handle,
        method: &str,
        arguments: &[Value],
    ) -> Outcome<Attempt> {
        let arguments = [&[element.element.into()], arguments].concat();
        self.ask(element.context, method, arguments.into()).await
    }

    /// A point of the window at which the pointer hits `element`.
    async fn aim(
        &self,
        element: Handle,
        must_be_enabled: bool,
        position: Option<Point>,
    ) -> Outcome<Point> {
        let mut last = Attempt::default();
        // A sticky header may cover it at one scroll position and not at another.
        for block in ["nearest", "center", "end", "start"] {
            last = self
                .attempt(element, "aim", &[must_be_enabled.into(), block.into(), json!(position)])
                .await?;
            for iframe in std::iter::successors(self.owner(element), |inner| self.owner(*inner)) {
                if last.obstacle.is_none() {
                    last = self
                        .attempt(iframe, "throughFrame", &[json!({ "x": last.x, "y": last.y })])
                        .await?;
                }
            }
            if last.obstacle.is_none() {
                break;
            }
        }
        last.succeeded().map(|point| (point.x, point.y))
    }

    /// Input that reached the page must never be sent again, even if the page left meanwhile.
    async fn dispatch(&self, method: &'static str, params: Value) -> Outcome<()> {
        match self.session.send(method, params).await {
            Ok(_) | Err(Fault::Stale) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    pub async fn hover(&self, element: Handle) -> Outcome<()> {
        self.move_to(self.aim(element, false, None).await?).await
    }

    async fn move_to(&self, (x, y): Point) -> Outcome<()> {
        self.dispatch("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": x, "y": y }))
            .await
    }

    /// In one move, as Playwright's `dragTo` does it.
    pub async fn drag(&self, from: Handle, to: Handle) -> Outcome<()> {
        // Once the button is down nothing may be tried again, so both ends are checked first.
        let fallback = self.aim(to, false, None).await?;
        self.hover(from).await?;
        let start = self.aim(from, false, None).await?;
        let mouse = |kind: &str, (x, y): Point| {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.dispatch("Input.dispatchMouseEvent", event)
        };
        self.dispatch("Input.setInterceptDrags", json!({ "enabled": true })).await?;
        mouse("mousePressed", start).await?;
        let end = self.aim(to, false, None).await.unwrap_or(fallback);
        mouse("mouseMoved", end).await?;
        // The browser reports the start of a native drag a moment after the move that causes it.
        tokio::time::sleep(Duration::from_millis(100)).await;
        self.dispatch("Input.setInterceptDrags", json!({ "enabled": false })).await?;
        let Some(data) = self.activity().observed.dragged.take() else {
            return mouse("mouseReleased", end).await;
        };
        for kind in ["dragEnter", "dragOver", "drop"] {
            let event = json!({ "type": kind, "x": end.0, "y": end.1, "data": data });
            self.dispatch("Input.dispatchDragEvent", event).await?;
        }
        Ok(())
    }

    pub async fn upload(&self, input: Handle, files: &[PathBuf]) -> Outcome<()> {
        let order = json!({ "files": files, "objectId": self.object(input).await? });
        self.session.send("DOM.setFileInputFiles", order).await.map(drop)
    }

    /// For the file chooser that the last action opened.
    pub async fn choose_files(&self, files: &[PathBuf]) -> Outcome<()> {
        let input = self.activity().observed.chooser.take();
        let input = input.ok_or_else(|| Fault::Obstacle("no file chooser opened".to_owned()))?;
        self.dispatch("DOM.setFileInputFiles", json!({ "files": files, "backendNodeId": input }))
            .await
    }

    pub async fn click(&self, element: Handle, click: &Click) -> Outcome<()> {
        self.move_to(self.aim(element, true, click.position).await?).await?;
        // The pointer's arrival may have moved the element, or put another over it.
        let (x, y) = self.aim(element, true, click.position).await?;
        let held = click.modifiers.iter().map(|name| key(name)).collect::<Outcome<Vec<_>>>()?;
        let modifiers = self.hold(&held).await?;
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
        self.release(&held, modifiers).await
    }

    pub async fn focus(&self, element: Handle) -> Outcome<()> {
        self.ask(element.context, "focus", json!([element.element])).await
    }

    pub async fn fill(&self, element: Handle, text: &str) -> Outcome<()> {
        match self.attempt(element, "fill", &[text.into()]).await?.succeeded()?.needs_input {
            false => Ok(()),
            true if text.is_empty() => self.press("Delete").await,
            true => self.dispatch("Input.insertText", json!({ "text": text })).await,
        }
    }

    /// Returns the same options by what a person sees, since values are often database ids.
    pub async fn select(&self, element: Handle, choices: &[Choice]) -> Outcome<Vec<Choice>> {
        let done = self.attempt(element, "select", &[json!(choices)]).await?.succeeded()?;
        let by_label = |option: &SelectOption| {
            let is_unique =
                done.options.iter().filter(|other| other.label == option.label).count() == 1;
            let is_counted = tenure_core::text::pattern!(r"\(\d+\)$").is_match(&option.label);
            if is_unique && !is_counted {
                Choice::Label(option.label.clone())
            } else {
                Choice::Value(option.value.clone())
            }
        };
        Ok(done.selected.iter().map(by_label).collect())
    }

    /// Key by key, into whatever has the focus.
    pub async fn type_text(&self, text: &str) -> Outcome<()> {
        for character in text.chars().map(String::from) {
            match key(&character) {
                Ok(_) => self.press(&character).await?,
                Err(_) => self.dispatch("Input.insertText", json!({ "text": character })).await?,
            }
        }
        Ok(())
    }

    /// A key or a chord, spelled as Playwright does: `Enter`, `Control+a`, `Shift++`.
    pub async fn press(&self, chord: &str) -> Outcome<()> {
        let names: Vec<&str> = match chord.strip_suffix('+') {
            Some(rest) => rest.split('+').filter(|name| !name.is_empty()).chain(["+"]).collect(),
            None => chord.split('+').collect(),
        };
        let keys = names.into_iter().map(key).collect::<Outcome<Vec<_>>>()?;
        let modifiers = self.hold(&keys).await?;
        self.release(&keys, modifiers).await
    }

    async fn hold(&self, keys: &[&KeyDefinition]) -> Outcome<i64> {
        let mut modifiers = 0;
        for key in keys {
            modifiers |= modifier(key);
            let mut event = key_event(key, "rawKeyDown", modifiers);
            let typed = key.text.or((key.key.len() == 1).then_some(key.key));
            if let Some(text) = typed.filter(|_| modifiers & !SHIFT == 0) {
                event["type"] = "keyDown".into();
                event["text"] = text.into();
            }
            self.dispatch("Input.dispatchKeyEvent", event).await?;
        }
        Ok(modifiers)
    }

    async fn release(&self, keys: &[&KeyDefinition], mut modifiers: i64) -> Outcome<()> {
        for key in keys.iter().rev() {
            modifiers &= !modifier(key);
            self.dispatch("Input.dispatchKeyEvent", key_event(key, "keyUp", modifiers)).await?;
        }
        Ok(())
    }
}

fn key(name: &str) -> Outcome<&'static KeyDefinition> {
    let name = match name {
        "ControlOrMeta" if cfg!(target_os = "macos") => "Meta",
        "ControlOrMeta" => "Control",
        "\n" | "\r" => "Enter",
        name => name,
    };
    let main_keys = || USKEYBOARD_LAYOUT.iter().filter(|key| !key.code.starts_with("Numpad"));
    let found = main_keys()
        .find(|key| key.key == name)
        .or_else(|| USKEYBOARD_LAYOUT.iter().find(|key| key.code == name || key.key == name));
    found.ok_or_else(|| {
        Fault::Rejected(format!("there is no key {}", tenure_core::text::quoted(name)))
    })
}

fn modifier(key: &KeyDefinition) -> i64 {
    match key.key {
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
