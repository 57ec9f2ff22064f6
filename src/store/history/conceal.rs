//! Takes the secrets out of a run before it is stored. There is no page to ask, so a password is
//! told by whatever the recording knows of its field.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tenure_core::flow::{Action, Check, Gesture, Op, Step, Target};
use tenure_core::secrets::{self, Origin, Secret, Secrets, may_name_a_secret, names_a_user};
use tenure_core::text::pattern;

#[derive(Default)]
pub struct Concealer(Secrets);

fn all_said_of(target: &Target) -> String {
    let witnesses = target.witnesses.iter().flat_map(|each| {
        each.name.iter().cloned().chain(each.locators.iter().take(3).map(ToString::to_string))
    });
    let own = target.locator.iter().map(|locator| {
        locator
            .subject()
            .cloned()
            .map(tenure_core::locator::Locator::from)
            .unwrap_or_default()
            .to_string()
    });
    witnesses.chain(own).chain(target.description.clone()).collect::<Vec<_>>().join(" ")
}

impl Concealer {
    /// Swaps each secret in `steps` for the placeholder of a variable.
    pub fn of(steps: &mut [Step], further: &[String]) -> Self {
        let (mut own, mut user, mut field) = (Self::default(), None::<String>, String::new());
        for step in steps.iter_mut() {
            if let Op::Act(Action::On(target, _)) = &step.op {
                field = all_said_of(target);
            }
            match &mut step.op {
                // What follows a user's name is its password.
                Op::Act(Action::Press(key) | Action::On(_, Gesture::Press(key)))
                    if key == "Tab" =>
                {
                    field = if names_a_user(&field) || may_name_a_secret(&field) {
                        "password".to_owned()
                    } else {
                        String::new()
                    };
                }
                Op::Act(
                    Action::Type(text) | Action::On(_, Gesture::Fill(text) | Gesture::Type(text)),
                ) if !text.is_empty() => match may_name_a_secret(&field) {
                    true if secrets::placeholders(text).next().is_none() => {
                        *text = own.add(text, user.as_deref())
                    }
                    false if names_a_user(&field) => user = Some(text.clone()),
                    _ => {}
                },
                Op::Act(Action::Code(code)) | Op::Expect(Check::Code(code)) => {
                    secrets::spelled_in(code)
                        .for_each(|value| drop(own.add(value, user.as_deref())));
                }
                Op::Act(Action::Goto(url)) => {
                    let found = pattern!(r"(?i)://[^/@:]*:([^/@]+)@|[?&#][\w-]*(?:token|secret|password|api_?key|signature)=([^&#]{6,})").captures_iter(url);
                    for value in found.filter_map(|found| found.get(1).or(found.get(2))) {
                        own.add_as("URL_SECRET", value.as_str(), false);
                    }
                }
                _ => {}
            }
        }
        let named = crate::formats::recording::placeholders(steps);
        for (name, value) in std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        {
            match crate::sys::env::read_placeholder(&name) {
                Ok(secret) if named.contains(&name) => own.0.add(secret),
                Ok(secret)
                    if secrets::is_secret_variable(&name, &value)
                        && value.contains(|c: char| !c.is_alphabetic()) =>
                {
                    own.0.add(secret)
                }
                _ => {}
            }
        }
        further.iter().for_each(|value| drop(own.add(value, None)));
        for step in steps {
            step.op = own.marked(&step.op).unwrap_or(Op::Sleep(Default::default()));
        }
        own
    }

    /// Under the name that a graduated test would give it.
    fn add(&mut self, value: &str, user: Option<&str>) -> String {
        self.add_as(&secrets::password_variable(user, value), value, user == Some(value))
    }

    fn add_as(&mut self, stem: &str, value: &str, is_public: bool) -> String {
        if let Some(known) = self.0.iter().find(|secret| secret.value == value) {
            return secrets::mark(&known.key);
        }
        let mut names =
            [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        let key =
            names.find(|name| self.0.iter().all(|secret| secret.key != *name)).unwrap_or_default();
        self.0.add(Secret {
            key: key.clone(),
            value: value.to_owned(),
            origin: Origin::Placeholder,
            is_public,
        });
        secrets::mark(&key)
    }

    /// With a placeholder for each secret in any of its texts.
    pub fn marked<T: Serialize + DeserializeOwned>(&self, item: &T) -> Option<T> {
        fn visit(value: &mut Value, all: &Secrets) {
            match value {
                Value::String(text) => {
                    *text = all.replace(text, |secret| secrets::mark(&secret.key))
                }
                Value::Array(items) => items.iter_mut().for_each(|item| visit(item, all)),
                Value::Object(fields) => fields.values_mut().for_each(|field| visit(field, all)),
                _ => {}
            }
        }
        let mut value = serde_json::to_value(item).ok()?;
        visit(&mut value, &self.0);
        serde_json::from_value(value).ok()
    }

    /// A prompt may spell out a password that the run never typed.
    pub fn prose(&self, text: &str) -> String {
        let told = pattern!(
            r#"(?i)((?:pass(?:word|phrase|code)|secret|token|api.?key|パスワード)(?: is|は)?[ :="'`]+|(?:sign|log).?in as \S+ / )([^\s"'`,]*[0-9_!@#$%^&*+-][^\s"'`,]*)"#
        );
        told.replace_all(&self.0.scrub(text), "$1***").into_owned()
    }
}

/// A chain's JSON with a placeholder for each secret. `steps` are the same chain's.
pub fn without_secrets(chain: &Value, steps: &[Step]) -> Value {
    // A short or common password is not searched for, so it is hidden where it is typed.
    fn hide_typed(value: &mut Value) {
        if let Value::String(text) = value {
            *text = secrets::mask_spelled(text).into_owned();
        }
        let fields =
            ["element", "name", "target", "ref"].map(|key| value[key].as_str().unwrap_or_default());
        let is_hidden = may_name_a_secret(&fields.join(" "));
        for (key, inner) in value.as_object_mut().into_iter().flatten() {
            let is_plain =
                inner.as_str().is_some_and(|text| secrets::placeholders(text).next().is_none());
            if is_hidden && is_plain && matches!(key.as_str(), "text" | "value") {
                *inner = "***".into();
            }
            hide_typed(inner);
        }
        value.as_array_mut().into_iter().flatten().for_each(hide_typed);
    }
    let mut chain = Concealer::of(&mut steps.to_vec(), &[]).marked(chain).unwrap_or_default();
    hide_typed(&mut chain);
    chain
}
