//! Turns what happened in a browser into a flow's steps. Tools do one step in many ways: a field
//! may be clicked, cleared and typed into key by key, or be set by a script. Each becomes one fill.

use serde::Deserialize;

use super::{
    Action, Certainty, Click, DialogAnswer, ElementAction, Op, OptionChoice, Point,
    RecordedSelectors, Step, TabAction, Target,
};
use crate::locator::{Locator, LocatorPart};

/// The window that a test has unless its config says otherwise.
pub const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);

/// An element, as `js/page/recorder.js` describes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SeenElement {
    /// A label has its field's.
    pub id: String,
    pub role: String,
    pub name: String,
    pub selectors: Vec<String>,
    /// The position of each frame that it is in, from the top down.
    pub frames: Vec<usize>,
    /// `password`, or the field's `autocomplete`.
    pub purpose: String,
    pub viewport: Option<(u32, u32)>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum PageEvent {
    Click {
        element: SeenElement,
        button: Option<String>,
        modifiers: Vec<String>,
        offset: Option<Point>,
    },
    DoubleClick,
    Hover {
        element: SeenElement,
    },
    Drag {
        from: SeenElement,
        to: SeenElement,
    },
    Fill {
        element: SeenElement,
        value: String,
    },
    /// The last Enter only began a new line.
    LineBreak,
    Select {
        element: SeenElement,
        labels: Vec<String>,
    },
    Check {
        element: SeenElement,
        checked: bool,
    },
    Key {
        element: Option<SeenElement>,
        key: String,
    },
    /// The page has clicked a file input itself.
    ChooserOpened,
    Upload {
        element: SeenElement,
        names: Vec<String>,
    },
    /// The rest come from the browser, and not from the page.
    #[serde(skip)]
    Navigation(Action<Target>),
    #[serde(skip)]
    Answer(DialogAnswer),
    #[serde(skip)]
    FilesChosen(Vec<String>),
}

impl SeenElement {
    /// What to call it if what is typed into it is a secret, whatever its label says.
    pub fn secret_kind(&self) -> Option<&'static str> {
        match self.purpose.rsplit(' ').next()? {
            "password" | "current-password" | "new-password" => Some("password"),
            "cc-number" => Some("card number"),
            "cc-csc" => Some("card security code"),
            "one-time-code" => Some("one-time code"),
            _ => None,
        }
    }

    fn to_target(&self, offset: Option<Point>) -> Target {
        let frame = |index: &usize| {
            let any = LocatorPart::Selector("iframe, frame".to_owned());
            [any, LocatorPart::Nth(*index as i64), LocatorPart::ContentFrame]
        };
        let frames = Locator(self.frames.iter().flat_map(frame).collect());
        let own = self.selectors.iter().filter_map(|selector| Locator::from_selector(selector));
        let selectors = RecordedSelectors {
            locators: own.map(|locator| frames.join(&locator)).collect(),
            name: Some(self.name.clone()).filter(|name| !name.is_empty()),
            role: Some(self.role.clone()).filter(|role| !role.is_empty()),
            offset,
        };
        Target { description: self.secret_kind().map(str::to_owned), ..selectors.into() }
    }
}

struct CapturedStep {
    op: Op,
    certainty: Certainty,
    /// The id of its element, or empty.
    element: String,
}

#[derive(Default)]
pub struct CapturedSteps {
    steps: Vec<CapturedStep>,
    /// The open tabs that the flow has used or opened, in the order that a replay will have them.
    tabs: Vec<String>,
    current: Option<String>,
    /// Closing a tab is a step only if the flow goes on after it.
    closed: Vec<TabAction>,
    viewport: Option<(u32, u32)>,
    has_opened_chooser: bool,
}

impl CapturedSteps {
    pub fn count(&self) -> usize {
        self.steps.len()
    }

    pub fn current_tab(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// Call when a page opens another tab.
    pub fn add_popup(&mut self, tab: &str, opener: &str) {
        if self.tabs.iter().any(|known| known == opener) {
            self.tabs.push(tab.to_owned());
        }
    }

    pub fn close_tab(&mut self, tab: &str, is_by_agent: bool) {
        let Some(index) = self.tabs.iter().position(|known| known == tab) else { return };
        self.tabs.remove(index);
        // A flow that closes its only tab and opens another goes on in the same one.
        if is_by_agent && !self.tabs.is_empty() {
            self.closed.push(TabAction::Close(Some(index)));
        }
        if self.current_tab() == Some(tab) {
            self.current = self.tabs.get(index).or(self.tabs.last()).cloned();
        }
    }

    pub fn switch_to(&mut self, tab: &str) {
        let mut changes = std::mem::take(&mut self.closed);
        match self.tabs.iter().position(|known| known == tab) {
            _ if self.current_tab() == Some(tab) => {}
            Some(index) => changes.push(TabAction::Select(index)),
            None => {
                changes.extend((!self.tabs.is_empty()).then_some(TabAction::New));
                self.tabs.push(tab.to_owned());
            }
        }
        self.current = Some(tab.to_owned());
        changes.into_iter().for_each(|it| self.push(Op::Act(Action::Tab(it)), Certainty::Done, ""));
    }

    pub fn add(&mut self, tab: &str, event: PageEvent) {
        self.switch_to(tab);
        match event {
            PageEvent::Click { element, button, modifiers, offset } => {
                self.has_opened_chooser = false;
                let click = Click { button, modifiers, ..Click::default() };
                self.act(&element, offset, ElementAction::Click(click), Certainty::Done);
            }
            PageEvent::DoubleClick => self.join_clicks(),
            PageEvent::Hover { element } => {
                let why = Certainty::LikelyRedundant("only moved the pointer");
                self.act(&element, None, ElementAction::Hover, why);
            }
            PageEvent::Drag { from, to } => {
                self.steps.pop_if(|last| last.element == from.id);
                let drag = Action::Drag(from.to_target(None), to.to_target(None));
                self.push(Op::Act(drag), Certainty::Done, "");
            }
            PageEvent::Fill { element, value } => self.set(&element, ElementAction::Fill(value)),
            PageEvent::LineBreak => {
                drop(self.steps.pop_if(|last| {
                    matches!(last.op, Op::Act(Action::On(_, ElementAction::Press(_))))
                }))
            }
            PageEvent::Select { element, labels } => {
                let options = labels.into_iter().map(OptionChoice::Label).collect();
                self.set(&element, ElementAction::Select(options));
            }
            PageEvent::Check { element, checked } => {
                self.set(&element, ElementAction::SetChecked(checked));
            }
            // Each later step names its element, so it need not get the focus.
            PageEvent::Key { key, .. } if key.ends_with("Tab") => {
                let why = Certainty::LikelyRedundant("only moved the focus");
                self.push(Op::Act(Action::Press(key)), why, "");
            }
            PageEvent::Key { element: Some(element), key } => {
                self.act(&element, None, ElementAction::Press(key), Certainty::Done);
            }
            PageEvent::Key { element: None, key } => {
                self.push(Op::Act(Action::Press(key)), Certainty::Done, "");
            }
            PageEvent::ChooserOpened => self.has_opened_chooser = true,
            PageEvent::FilesChosen(paths) => self.push(Op::Choose(paths), Certainty::Done, ""),
            PageEvent::Upload { element, names } => {
                let paths = match self.steps.pop_if(|last| matches!(last.op, Op::Choose(_))) {
                    Some(CapturedStep { op: Op::Choose(paths), .. }) => paths,
                    _ => names,
                };
                if self.has_opened_chooser {
                    self.push(Op::Choose(paths), Certainty::Done, "");
                } else if !self.steps.last().is_some_and(|last| last.uploads_to(&element)) {
                    self.set(&element, ElementAction::Upload(paths));
                }
            }
            PageEvent::Navigation(action) => self.push(Op::Act(action), Certainty::Done, ""),
            PageEvent::Answer(answer) => self.push(Op::Answer(answer), Certainty::Done, ""),
        }
    }

    fn push(&mut self, op: Op, certainty: Certainty, element: &str) {
        self.steps.push(CapturedStep { op, certainty, element: element.to_owned() });
    }

    fn act(
        &mut self,
        on: &SeenElement,
        offset: Option<Point>,
        action: ElementAction,
        certainty: Certainty,
    ) {
        let known = self.viewport.unwrap_or(DEFAULT_VIEWPORT);
        if let Some((width, height)) = on.viewport.filter(|size| *size != known) {
            self.viewport = on.viewport;
            let why = Certainty::LikelyRedundant("only sized the window");
            self.push(Op::Act(Action::Resize { width, height }), why, "");
        }
        self.push(Op::Act(Action::On(on.to_target(offset), action)), certainty, &on.id);
    }

    /// Gives a field its value, in place of the clicks, keys and earlier values that led there.
    fn set(&mut self, field: &SeenElement, action: ElementAction) {
        let is_typed = matches!(action, ElementAction::Fill(_));
        while let Some(last) = self.steps.last_mut().filter(|last| last.element == field.id) {
            let Op::Act(Action::On(_, earlier)) = &last.op else { break };
            match earlier {
                // Enter may have added what was typed so far to a list.
                ElementAction::Press(_) if is_typed => break,
                // A field may open a list, or become editable, only when it is clicked.
                ElementAction::Click(_) if is_typed => {
                    last.certainty = Certainty::LikelyRedundant("only put the focus in a field");
                    break;
                }
                // Each tick may have been saved.
                ElementAction::SetChecked(_) if *earlier != action => break,
                _ => drop(self.steps.pop()),
            }
        }
        self.act(field, None, action, Certainty::Done);
    }

    fn join_clicks(&mut self) {
        if let [.., first, second] = &self.steps[..]
            && first.element == second.element
            && matches!(first.op, Op::Act(Action::On(_, ElementAction::Click(_))))
        {
            self.steps.pop();
        }
        if let Some(CapturedStep {
            op: Op::Act(Action::On(_, ElementAction::Click(click))), ..
        }) = self.steps.last_mut()
        {
            click.double = true;
        }
    }

    pub fn into_steps(self) -> Vec<Step> {
        let step = |(CapturedStep { op, certainty, .. }, call)| Step {
            call,
            op,
            certainty,
            snapshot_before: None,
        };
        self.steps.into_iter().zip(1..).map(step).collect()
    }
}

impl CapturedStep {
    /// One upload fires two events.
    fn uploads_to(&self, input: &SeenElement) -> bool {
        self.element == input.id
            && matches!(self.op, Op::Act(Action::On(_, ElementAction::Upload(_))))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each event is `TAB TYPE ELEMENT VALUE`. Returns the steps that are not spare.
    fn steps(events: &[&str]) -> Vec<String> {
        let mut captured = CapturedSteps::default();
        for event in events {
            let words: Vec<&str> = event.split(' ').chain(["", ""]).collect();
            let element = json!({ "id": words[2], "name": words[2] });
            let value = words[3];
            let json = json!({
                "type": words[1], "element": element, "modifiers": [], "value": value, "key": value,
                "labels": [value], "checked": value == "on", "names": [value],
            });
            match words[1] {
                "opens" => captured.add_popup(words[2], words[0]),
                "closes" => captured.close_tab(words[0], true),
                _ => captured.add(words[0], serde_json::from_value(json).unwrap()),
            }
        }
        let needed = captured.into_steps().into_iter().filter(|it| it.certainty == Certainty::Done);
        let summary = |step: Step| {
            let action = step.op.action().unwrap();
            action.summary(Target::describe) + action.typed_text().unwrap_or_default()
        };
        needed.map(summary).collect()
    }

    #[test]
    fn however_a_value_is_entered_it_is_one_step() {
        let typed =
            ["a click Town", "a fill Town ", "a fill Town R", "a fill Town Ry", "a key Town Tab"];
        assert_eq!(steps(&typed), steps(&["a fill Town Ry"]));
        let by_keys =
            ["a click Size", "a key Size ArrowDown", "a select Size M", "a select Size L"];
        assert_eq!(steps(&by_keys), [r#"Select in "Size""#]);
        assert_eq!(
            steps(&["a click Gift", "a check Gift on", "a check Gift on"]),
            [r#"Check "Gift""#]
        );
        assert_eq!(
            steps(&["a click Row", "a click Row", "a doubleClick"]),
            [r#"Double-click "Row""#]
        );
    }

    #[test]
    fn enter_is_a_step_unless_it_only_begins_a_line() {
        assert_eq!(steps(&["a fill Tag x", "a key Tag Enter", "a fill Tag y"]).len(), 3);
        assert_eq!(
            steps(&["a fill Bio x", "a key Bio Enter", "a lineBreak", "a fill Bio xy"]),
            [r#"Fill "Bio"xy"#]
        );
    }

    #[test]
    fn tabs_are_numbered_as_a_replay_opens_them_and_the_last_need_not_be_closed() {
        let events = [
            "a click Help",
            "a opens b",
            "b click Ok",
            "b closes",
            "a click Save",
            "c click New",
            "c closes",
            "a closes",
        ];
        let expected = [
            r#"Click "Help""#,
            "Switch to tab 2",
            r#"Click "Ok""#,
            "Close tab 2",
            r#"Click "Save""#,
            "Open a new tab",
            r#"Click "New""#,
        ];
        assert_eq!(steps(&events), expected);
    }
}
